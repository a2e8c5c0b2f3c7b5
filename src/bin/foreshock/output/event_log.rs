//! The events of a live feed, written as they close, in the columns of `detect --events`.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use foreshock::monitor::Judged;
use foreshock::{Error, Model, Monitor};

use super::columns::{EventWriter, OutputLayout};
use super::destination::{ending, format_of, is_standard};
use super::sheet::Format;
use crate::Result;

/// A file that grows by whole lines, so that it can be read meanwhile and outlasts a kill.
pub struct EventLog {
    out: Box<dyn Write>,
    layout: OutputLayout,
    model: Model,
    header: Vec<u8>,
}

impl EventLog {
    /// The format of a log at `path`, which is the one that was `asked` for or else its ending's.
    pub fn format(path: &Path, asked: Option<Format>) -> Result<Format> {
        let format = format_of(path, asked)?;
        if format == Format::Json || ending(path) == "gz" {
            let problem = "live events are written line by line; choose csv, tsv or jsonl, without .gz";
            return Err(Error::in_file(path, problem).into());
        }
        Ok(format)
    }

    /// Starts the file anew, or for a `monitor` that goes on from a checkpoint, adds to it.
    pub fn open(path: &Path, layout: OutputLayout, monitor: &Monitor) -> Result<Self> {
        let model = monitor.model().clone();
        let header = EventWriter::new(Vec::new(), &layout, &model)?.finish()?;
        let goes_on = monitor.rows() > 0 && path.metadata().is_ok_and(|metadata| metadata.len() > 0);
        let open = || -> io::Result<Box<dyn Write>> {
            if goes_on {
                return Ok(Box::new(File::options().append(true).open(path)?));
            }
            let mut out: Box<dyn Write> =
                if is_standard(path) { Box::new(io::stdout()) } else { Box::new(File::create(path)?) };
            out.write_all(&header)?;
            Ok(out)
        };
        let out = open().map_err(|cause| Error::in_file(path, cause))?;
        Ok(Self { out, layout, model, header })
    }

    /// Writes the events that some rows closed.
    pub fn write_ended(&mut self, judged: &Judged) -> io::Result<()> {
        if judged.verdicts.iter().all(|verdict| verdict.ended.is_none()) {
            return Ok(());
        }
        self.append(|events| {
            let mut verdicts = judged.verdicts.iter().enumerate();
            verdicts.try_for_each(|(index, verdict)| {
                events.write_ended(verdict, judged.rows.stream(index).unwrap_or_default())
            })
        })
    }

    /// Writes those that are still open.
    pub fn write_open(&mut self, monitor: &Monitor) -> io::Result<()> {
        self.append(|events| events.write_open(monitor))
    }

    /// Has the lines written to memory, and adds them in one piece, without their header.
    fn append(&mut self, write: impl FnOnce(&mut EventWriter<Vec<u8>>) -> io::Result<()>) -> io::Result<()> {
        let mut events = EventWriter::new(Vec::new(), &self.layout, &self.model)?;
        write(&mut events)?;
        self.out.write_all(&events.finish()?[self.header.len()..])?;
        self.out.flush()
    }
}
