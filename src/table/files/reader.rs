//! The rows of a file or a live stream, in time order and at one pace, a chunk at a time.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use tempfile::{NamedTempFile, TempPath};

use super::keys::Keys;
use super::plan::{Labels, Layout, Plan, WholeFile};
use super::source::{Head, Step, Wait};
use super::time_scan::TimeScan;
use super::{Decoder, MAX_LOADED_BYTES, ReadOptions, formats};
use crate::table::timeline::{Entry, Ordered, Pacing, Rhythm, Stage, Timeline};
use crate::table::{Batch, Problem, Recipe, Table, TableError, share};

impl Table {
    /// Reads a whole file, or the rows and columns of it that `options` choose. [`Reader::open`] lists the formats.
    ///
    /// # Errors
    /// The file cannot be read, is not a table, is ambiguous, or lacks those rows or columns.
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Table, TableError> {
        let mut reader = Reader::open(&path, options)?;
        let table = reader.next_chunk(usize::MAX)?;
        let mut table = table.ok_or_else(|| TableError::from(Problem::NoRows).in_file(&reader.name))?;
        // An error comes after the rows before it.
        reader.next_chunk(1)?;
        table.source.0 = path.as_ref().file_name().map(|name| name.to_string_lossy().into_owned());
        let is_mostly_ones = |labels: &mut Vec<bool>| 2 * labels.iter().filter(|&&label| label).count() >= labels.len();
        if options.label.is_none() && table.labels.take_if(is_mostly_ones).is_some() {
            table.notes.push(
                "most rows have a 1 there, so it is not heeded as a label; say `--label` if it is one".to_owned(),
            );
        }
        Ok(table)
    }
}

/// Reads a table in chunks. For text, JSON Lines and Parquet in time order, memory does not grow with the input.
pub struct Reader {
    name: String,
    decoder: Decoder,
    /// All entries of a file that is not in time order.
    sorted: Option<Sorted>,
    timeline: Timeline,
    /// The rows that have come out of the timeline and have not been handed out.
    ready: Table,
    /// How the input ended, once it has. An error waits here until the rows before it have been taken.
    end: Option<Result<(), TableError>>,
    /// Whether the columns are as many as those that the model was fitted on, or have names.
    has_known_shape: bool,
    /// The copy of a pipe, which is removed with the reader.
    _copy: Option<TempPath>,
}

/// A file that is held in memory, to be read in time order.
struct Sorted {
    entries: Batch,
    order: Ordered,
    /// The entries that have gone to the timeline.
    taken: usize,
}

impl Reader {
    /// Opens a file in the format that its name gives: `.xlsx`, `.parquet`, `.npy`, `.npz`, `.mat`, or else JSON or
    /// delimited text. The last two are decompressed if `.gz` follows. A pipe, or `-` for standard input, is first
    /// copied to a temporary file.
    ///
    /// # Errors
    /// The file cannot be read, is not a table, lacks the columns that `options` choose, mixes assets, or is slower
    /// than their period.
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Reader, TableError> {
        let path = path.as_ref();
        let name = if path == "-" { "standard input".to_owned() } else { path.display().to_string() };
        let open = || {
            let copy = copy_of_pipe(path)?;
            let reader = Reader::laid_out_as_known(copy.as_deref().unwrap_or(path), options)?;
            Ok(Reader { name: name.clone(), _copy: copy, ..reader })
        };
        open().map_err(|error: TableError| error.in_file(&name))
    }

    /// Reads the file as it stands, unless it fits the model only if it is read as the training file was.
    fn laid_out_as_known(path: &Path, options: &ReadOptions) -> Result<Reader, TableError> {
        let like = &options.like;
        let sheet = options.sheet.clone().or_else(|| like.sheet.clone());
        if sheet == options.sheet && like.skip == 0 && !like.transpose {
            return Reader::of_file(path, options);
        }
        let same_sheet = ReadOptions { sheet, ..options.clone() };
        let skip = if options.skip > 0 { options.skip } else { like.skip };
        let same_layout = ReadOptions { skip, transpose: options.transpose || like.transpose, ..same_sheet.clone() };
        for remembered in [&same_sheet, &same_layout] {
            if let Ok(reader) = Reader::of_file(path, remembered)
                && reader.has_known_shape
            {
                return Ok(reader);
            }
        }
        Reader::of_file(path, options)
    }

    fn of_file(path: &Path, options: &ReadOptions) -> Result<Reader, TableError> {
        let open = formats::opener(path, options)?;
        let mut opened = open()?;
        let head = &mut opened.head;
        let mut notes = std::mem::take(&mut head.notes);
        let keys = Keys::find(head, options)?;
        let time_scan = TimeScan::of(head, &keys, &open, options)?;
        let plan = Plan::new(head, keys, Some(WholeFile { open: &open, time_scan: &time_scan }), options, &mut notes)?;
        let width = (!head.has_header).then_some(head.columns.len());

        // The scan saw only the times. Where rows repeat or come in parts, the rhythm depends on their readings too.
        let mut rhythm = time_scan.rhythm.clone().unwrap_or_default();
        let times_suffice = plan.is_wide() && time_scan.always_rises() && !is_sparse(head, &plan);
        let needs_sorting_anyway = plan.is_wide() && !rhythm.is_in_order() && !time_scan.runs_one_way;
        if plan.extras().times && !times_suffice && !needs_sorting_anyway {
            rhythm = rhythm_of(Decoder::planned(open()?, plan.clone(), time_scan.dates, options)?);
        }

        let mut decoder = Decoder::planned(opened, plan.clone(), time_scan.dates, options)?;
        decoder.notes = notes;
        let sorted = if rhythm.is_in_order() { None } else { Some(Sorted::load(&mut decoder)?) };
        let rhythm = sorted.as_ref().map_or(&rhythm, |sorted| &sorted.order.rhythm);
        let mut recipe = Recipe { width, ..recipe(&plan, options)? };
        rhythm.complete(&mut recipe, &plan.names())?;

        let mut reader = Reader::new(decoder, recipe, options)?;
        if !plan.is_wide() {
            reader.timeline.choose(options.selection()?);
        }
        Ok(Reader { sorted, has_known_shape: width.is_none() || width == options.like.width, ..reader })
    }

    /// Reads delimited text or JSON as it is written, as a [`Decoder`] does, and waits here for its first data row.
    ///
    /// Its period is that of `options`. To keep the streams' state over a restart, give a decoder's batches to
    /// [`Monitor::judge`](crate::Monitor::judge) instead.
    ///
    /// # Errors
    /// The stream cannot be read, is empty, or lacks the columns that `options` choose.
    pub fn live(input: impl Read + 'static, source: &str, options: &ReadOptions) -> Result<Reader, TableError> {
        let decoder = Decoder::new(input, source, options)?;
        let in_source = |problem: Problem| TableError::from(problem).in_file(source);
        let recipe = recipe(&decoder.converter.plan, options).map_err(in_source)?;
        let reader = Reader::new(decoder, recipe, options).map_err(in_source)?;
        Ok(Reader { name: source.to_owned(), ..reader })
    }

    fn new(decoder: Decoder, recipe: Recipe, options: &ReadOptions) -> Result<Reader, Problem> {
        let plan = &decoder.converter.plan;
        let timeline = Timeline::new(Pacing {
            label_is_tag: matches!(plan.labels, Labels::Tag),
            live: decoder.is_live(),
            decimation_is_remembered: options.decimate.is_none(),
            ..Pacing::new(&recipe, &plan.names())
        })?;
        let mut ready = Table::empty(plan.names(), plan.extras());
        ready.recipe = Some(recipe);
        Ok(Reader {
            name: String::new(),
            decoder,
            sorted: None,
            timeline,
            ready,
            end: None,
            has_known_shape: true,
            _copy: None,
        })
    }

    /// The sensors' names, as every chunk has them.
    pub fn names(&self) -> &[String] {
        self.ready.names()
    }

    /// Whether the chunks have times.
    pub fn has_time(&self) -> bool {
        self.decoder.has_time()
    }

    /// Whether the chunks name each row's asset.
    pub fn has_streams(&self) -> bool {
        self.decoder.has_streams()
    }

    /// Whether the input is JSON.
    pub fn is_json_lines(&self) -> bool {
        self.decoder.is_json()
    }

    /// Whether the rows had to be sorted, so that their numbers do not rise with their times.
    pub fn is_reordered(&self) -> bool {
        self.sorted.is_some() && self.decoder.converter.plan.is_wide()
    }

    /// The next rows, at least one and otherwise at most `max_rows`, or `None` at the end.
    ///
    /// A live reader waits for one row, and adds those that have already arrived. Each note comes with one chunk only.
    ///
    /// # Errors
    /// The input cannot be read, lacks the chosen rows, or is a file with a bad line. The rows before it come first.
    pub fn next_chunk(&mut self, max_rows: usize) -> Result<Option<Table>, TableError> {
        let max_rows = max_rows.max(1);
        // A file is read up to the row after the chunk, so that the last chunk can tell of a footer.
        let wanted = if self.decoder.is_live() { max_rows } else { max_rows.saturating_add(1) };
        while self.end.is_none() && self.ready.rows() < wanted {
            match self.step() {
                Ok(Step::Row) => {}
                Ok(Step::Pending) => break,
                Ok(Step::End) => self.end = Some(self.timeline.finish(&mut self.ready).map_err(Into::into)),
                Err(error) => self.end = Some(Err(error)),
            }
        }
        if self.ready.rows() == 0 {
            // An error is given once, and after it the reader is simply at its end.
            return match self.end.replace(Ok(())) {
                Some(Err(error)) => Err(error.in_file(&self.name)),
                _ => Ok(None),
            };
        }
        let mut chunk = self.ready.take_first(max_rows);
        chunk.notes.splice(..0, self.decoder.notes.drain(..));
        Ok(Some(chunk))
    }

    /// Sends one record through the timeline.
    fn step(&mut self) -> Result<Step, TableError> {
        let wait = if self.decoder.is_live() && self.ready.rows() > 0 { Wait::No } else { Wait::Yes };
        let mut sink = |entry: &Entry| self.timeline.push(entry, Stage::Raw, &mut self.ready);
        match &mut self.sorted {
            None => self.decoder.step(wait, &mut sink),
            Some(sorted) if sorted.taken == sorted.order.len() => Ok(Step::End),
            Some(sorted) => {
                sink(&sorted.order.entry(sorted.taken, |index| sorted.entries.entry(index)))?;
                sorted.taken += 1;
                Ok(Step::Row)
            }
        }
    }
}

impl Sorted {
    fn load(decoder: &mut Decoder) -> Result<Sorted, TableError> {
        let mut entries = Batch::new(decoder.converter.plan.readers.len());
        let mut keep = |entry: &Entry| {
            entries.push(entry);
            if entries.bytes() > MAX_LOADED_BYTES { Err(Problem::TooLargeToSort(MAX_LOADED_BYTES)) } else { Ok(()) }
        };
        while decoder.step(Wait::Yes, &mut keep)? == Step::Row {}
        let order = Ordered::new(entries.len(), |index| entries.entry(index))?;
        if decoder.converter.plan.is_wide() && order.moves_rows() {
            decoder.notes.push("the rows are not in time order, and are sorted; they keep their numbers".to_owned());
        }
        Ok(Sorted { entries, order, taken: 0 })
    }
}

/// The rhythm of all entries, or of those up to the first that is out of order. A bad line is reported when the rows
/// are read.
fn rhythm_of(mut decoder: Decoder) -> Rhythm {
    let mut rhythm = Rhythm::default();
    while rhythm.is_in_order() {
        let mut add = |entry: &Entry| {
            rhythm.add(entry);
            Ok(())
        };
        if !matches!(decoder.step(Wait::Yes, &mut add), Ok(Step::Row)) {
            break;
        }
    }
    rhythm
}

/// Whether many rows of the sample lack half of the sensors, so that the readings may have times of their own.
fn is_sparse(head: &Head, plan: &Plan) -> bool {
    let Layout::Wide(columns) = &plan.layout else { return true };
    let is_sparse_row = |row: &&Vec<String>| {
        let filled = columns.iter().filter(|column| row.get(column.value).is_some_and(|cell| !cell.is_empty()));
        2 * filled.count() <= columns.len()
    };
    share(head.sample.iter().filter(is_sparse_row).count(), head.sample.len()) > 0.25
}

/// How the input is read, as far as that is known without its times.
fn recipe(plan: &Plan, options: &ReadOptions) -> Result<Recipe, Problem> {
    let names = |columns: &[usize]| columns.iter().map(|&at| plan.header[at].as_str()).collect::<Vec<_>>().join(",");
    let long = if let Layout::Long(tags) = &plan.layout { Some(&tags.columns) } else { None };
    let units = plan.readers.iter().filter_map(|reader| Some((reader.name.clone(), reader.unit.clone()?)));
    let states = plan.readers.iter().filter_map(|reader| Some((reader.name.clone(), reader.states.clone()?)));
    Ok(Recipe {
        units: units.collect(),
        states: states.collect(),
        time: options.time.clone().or_else(|| options.like.time.clone()),
        tag: long.map(|long| names(&long.tag)),
        value: long.map(|long| names(&[long.value])),
        stream: plan.keys.stream.map(|at| names(&[at])).or_else(|| options.is_one_series().then(String::new)),
        dates: options.dates.or(options.like.dates),
        decimal: options.decimal.or(options.like.decimal),
        skip: options.skip,
        transpose: options.transpose,
        sheet: options.sheet.clone(),
        ..options.like.overridden(options.every, options.decimate)?
    })
}

/// A copy of what can be read only once, under the same ending.
fn copy_of_pipe(path: &Path) -> io::Result<Option<TempPath>> {
    let mut input: Box<dyn Read> = if path == "-" {
        Box::new(io::stdin())
    } else if path.is_file() {
        return Ok(None);
    } else {
        Box::new(File::open(path)?)
    };
    let mut copy = NamedTempFile::with_suffix(path.file_name().unwrap_or_default())?;
    io::copy(&mut input, &mut copy)?;
    Ok(Some(copy.into_temp_path()))
}
