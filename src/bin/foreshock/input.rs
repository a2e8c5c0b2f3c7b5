//! Reading tables: whole, or a chunk at a time while earlier chunks are scored.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};

use foreshock::Table;
use foreshock::table::{Batch, Decoder, ReadOptions, Reader, TableError};

use crate::{Result, terminal};

/// The values that are read and scored at a time, in chunks of at least and at most so many rows.
const CHUNK_VALUES: usize = 1 << 18;
const FEWEST_CHUNK_ROWS: usize = 256;
const MOST_CHUNK_ROWS: usize = 1 << 14;
/// The chunks that may wait to be scored.
const CHUNKS_AHEAD: usize = 2;

fn chunk_rows(sensors: usize) -> usize {
    (CHUNK_VALUES / sensors).clamp(FEWEST_CHUNK_ROWS, MOST_CHUNK_ROWS).next_power_of_two()
}

/// Reads a file into memory, and shows its notes.
pub fn read_table(path: &Path, options: &ReadOptions) -> Result<Table> {
    let table = Table::read(path, options)?;
    terminal::notes(table.notes());
    Ok(table)
}

/// Reads each of some files, as [`read_table`] does.
pub fn read_whole(paths: &[PathBuf], options: &ReadOptions) -> Result<Vec<Table>> {
    paths.iter().map(|path| read_table(path, options)).collect()
}

/// What is known of an input once it is open.
#[derive(Clone, Copy)]
pub struct InputLayout {
    pub has_time: bool,
    pub has_streams: bool,
    pub is_json: bool,
    /// Whether its rows had to be sorted.
    pub is_reordered: bool,
}

/// An input that is read on another thread, so that reading and scoring overlap.
pub struct Input<T> {
    layout: Receiver<Result<InputLayout, TableError>>,
    /// They end with the input, or after an error.
    pub chunks: Receiver<Result<T, TableError>>,
}

impl<T: Send + 'static> Input<T> {
    /// Calls `open` on a new thread, and then the function that it gives until that has no more chunks.
    fn spawn<F>(open: impl FnOnce() -> Result<(InputLayout, F), TableError> + Send + 'static) -> Self
    where
        F: FnMut() -> Result<Option<T>, TableError>,
    {
        let (send_layout, layout) = mpsc::sync_channel(1);
        let (send_chunk, chunks) = mpsc::sync_channel(CHUNKS_AHEAD);
        std::thread::spawn(move || {
            let (layout, mut next_chunk) = match open() {
                Ok(opened) => opened,
                Err(error) => {
                    send_layout.send(Err(error)).ok();
                    return;
                }
            };
            send_layout.send(Ok(layout)).ok();
            while let Some(chunk) = next_chunk().transpose() {
                let is_last = chunk.is_err();
                if send_chunk.send(chunk).is_err() || is_last {
                    break;
                }
            }
        });
        Self { layout, chunks }
    }

    /// Waits until the input is open. It answers only once.
    pub fn layout(&self) -> Result<InputLayout> {
        Ok(self.layout.recv()??)
    }
}

impl Input<Table> {
    /// Starts to read a file.
    pub fn file(path: &Path, options: ReadOptions) -> Self {
        let path = path.to_owned();
        Self::spawn(move || {
            let mut reader = Reader::open(path, &options)?;
            let rows = chunk_rows(reader.names().len());
            let layout = InputLayout {
                has_time: reader.has_time(),
                has_streams: reader.has_streams(),
                is_json: reader.is_json_lines(),
                is_reordered: reader.is_reordered(),
            };
            Ok((layout, move || reader.next_chunk(rows)))
        })
    }
}

impl Input<Batch> {
    /// Starts to read a live feed on standard input. A chunk is whatever has arrived.
    pub fn live(options: ReadOptions) -> Self {
        Self::spawn(move || {
            let mut decoder = Decoder::new(io::stdin(), "standard input", &options)?;
            let most_rows = chunk_rows(decoder.names().len());
            let layout = InputLayout {
                has_time: decoder.has_time(),
                has_streams: decoder.has_streams(),
                is_json: decoder.is_json(),
                is_reordered: false,
            };
            Ok((layout, move || decoder.next_batch(most_rows)))
        })
    }
}
