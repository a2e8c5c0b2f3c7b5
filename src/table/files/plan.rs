//! Which cells of a record are read, and as what.

use std::collections::HashMap;
use std::ops::ControlFlow::{Break, Continue};

use super::cells::CellReader;
use super::choice::{Choice, Chosen, ColumnList};
use super::keys::Keys;
use super::long::Tags;
use super::own_times::OwnTimes;
use super::quality::{Quality, is_quality_name};
use super::source::{Head, Opener};
use super::structure::{LongColumns, Structure, TimedSample};
use super::time_scan::{TimeScan, timed_rows};
use super::words::Words;
use super::{Columns, ReadOptions};
use crate::table::names::{self, column, key, list, quote};
use crate::table::roles::ColumnRole;
use crate::table::rows::Extras;
use crate::table::{Problem, TableError};

/// How the records of one input become entries.
#[derive(Clone)]
pub struct Plan {
    /// The name of every column.
    pub header: Vec<String>,
    pub keys: Keys,
    pub labels: Labels,
    /// One for each sensor.
    pub readers: Vec<CellReader>,
    pub layout: Layout,
}

/// What one record holds.
#[derive(Clone)]
pub enum Layout {
    /// A record is a row.
    Wide(Vec<SensorColumn>),
    /// A record has a time for each sensor or group of them.
    OwnTimes(Vec<SensorColumn>),
    /// A record is one reading.
    Long(Box<Tags>),
}

/// Where one sensor of a wide table is.
#[derive(Clone)]
pub struct SensorColumn {
    /// The column of its readings. It is beyond the last one for a sensor that the input lacks.
    pub value: usize,
    pub quality: Option<Quality>,
    /// Its column of times, if the sensors have their own.
    pub time: usize,
}

/// What marks the faulty rows.
#[derive(Clone)]
pub enum Labels {
    None,
    /// The column that was asked for.
    Column(usize),
    /// Columns that are named like labels. A cell that is not 1 marks nothing.
    Guessed(Vec<usize>),
    /// A tag of a long table.
    Tag,
}

/// What more than its sample can be known of a file.
#[derive(Clone, Copy)]
pub struct WholeFile<'a> {
    pub open: &'a Opener<'a>,
    pub time_scan: &'a TimeScan,
}

impl Plan {
    /// Plans how to read the columns of `head`, and adds to `notes` what it leaves out or assumes.
    pub fn new(
        head: &Head,
        keys: Keys,
        file: Option<WholeFile>,
        options: &ReadOptions,
        notes: &mut Vec<String>,
    ) -> Result<Plan, TableError> {
        let cross_section = match file {
            Some(file) => file.time_scan.cross_section(head, &keys, file.open)?,
            None => timed_rows(head, &keys, options.dates),
        };
        let runs_one_way = file.is_none_or(|file| file.time_scan.runs_one_way);
        // The chosen rows of a file that is sorted by asset may be those of one.
        let is_one_series = !runs_one_way && file.is_some_and(|file| file.time_scan.always_rises());
        let open = file.map(|file| file.open);
        match TimedSample::new(head, &keys, options, &cross_section, runs_one_way).structure()? {
            Structure::Mixed(key) if !is_one_series => Err(Problem::MixedAssets(head.columns[key].name.clone()).into()),
            Structure::Wide | Structure::Mixed(_) => Plan::wide(head, keys, open, options, notes),
            Structure::Long(columns) => Plan::long(head, keys, columns, open, options, notes),
        }
    }

    fn wide(
        head: &Head,
        keys: Keys,
        open: Option<&Opener>,
        options: &ReadOptions,
        notes: &mut Vec<String>,
    ) -> Result<Plan, TableError> {
        let header = head.names();
        let labels = Labels::find(head, options, notes)?;
        let own_times = OwnTimes::find(head).filter(|_| options.time.is_none());
        let qualities = qualities(&header, options);
        let mut reserved: Vec<usize> = keys.columns().chain(labels.columns().iter().copied()).collect();
        reserved.extend(own_times.iter().flat_map(|own| &own.columns).chain(qualities.values()));
        let words = open.map(|open| count_words(head, open, options)).transpose()?.unwrap_or_default();
        let sensors = Choice { head, options, reserved: &reserved, words: &words }.sensors(notes)?;

        if let [time] = keys.time[..]
            && head.columns[time].role == ColumnRole::Elapsed
            && options.columns == Columns::Sensors
        {
            notes.push(format!("read as the time: {}", column(&header[time])));
        }
        let locate = |sensor: &Chosen| {
            let value = sensor.column.unwrap_or(usize::MAX);
            let quality = |&at: &usize| Quality::new(at, &header[at], head.sample.iter().map(|row| row[at].as_str()));
            let time = own_times.as_ref().and_then(|own| own.of(value)).unwrap_or(0);
            SensorColumn { value, quality: qualities.get(&value).map(quality), time }
        };
        let sensor_columns = sensors.iter().map(locate).collect();
        let layout = if own_times.is_some() {
            notes.push("the sensors have columns of times of their own, and are joined by time".into());
            Layout::OwnTimes(sensor_columns)
        } else {
            Layout::Wide(sensor_columns)
        };
        Ok(Plan { header, keys, labels, readers: sensors.into_iter().map(|sensor| sensor.reader).collect(), layout })
    }

    fn long(
        head: &Head,
        keys: Keys,
        columns: LongColumns,
        open: Option<&Opener>,
        options: &ReadOptions,
        notes: &mut Vec<String>,
    ) -> Result<Plan, TableError> {
        let header = head.names();
        let label_column = names::find(&header, options.label.as_slice()).unwrap_or_default().pop();
        let used: Vec<usize> = keys.columns().chain(columns.all()).chain(label_column).collect();
        let unused: Vec<String> =
            (0..header.len()).filter(|at| !used.contains(at)).map(|at| header[at].clone()).collect();
        let tag_names: Vec<String> = columns.tag.iter().map(|&at| header[at].clone()).collect();
        notes.push(format!(
            "read as a long table, with a sensor for each tag in column {} and its values in {}",
            list(&tag_names),
            quote(&header[columns.value])
        ));
        if !unused.is_empty() {
            notes.push(format!("left out of the long table: {}", names::columns(&unused)));
        }

        let mut tags = Box::new(Tags::new(head, columns));
        let wide = tags.widen(head, &keys, open, options)?;
        let label_tags = match label_column {
            Some(_) => Vec::new(),
            None => Labels::find(&wide.head, options, notes)?.columns().to_vec(),
        };
        let label_tag = label_tags.first().and_then(|column| column.checked_sub(wide.key_columns));
        let reserved: Vec<usize> = (0..wide.key_columns).chain(label_tags).collect();
        let sensors = Choice { head: &wide.head, options, reserved: &reserved, words: &wide.words }.sensors(notes)?;
        for (index, sensor) in sensors.iter().enumerate() {
            if let Some(column) = sensor.column {
                tags.route(column - wide.key_columns, index);
            }
        }
        let labels = match (label_column, label_tag) {
            (Some(column), _) => Labels::Column(column),
            (None, Some(tag)) => {
                tags.route(tag, sensors.len());
                Labels::Tag
            }
            (None, None) => Labels::None,
        };
        let readers = sensors.into_iter().map(|sensor| sensor.reader).collect();
        Ok(Plan { header, keys, labels, readers, layout: Layout::Long(tags) })
    }

    /// The sensors' names.
    pub fn names(&self) -> Vec<String> {
        self.readers.iter().map(|reader| reader.name.clone()).collect()
    }

    pub fn extras(&self) -> Extras {
        let labels = !matches!(self.labels, Labels::None);
        Extras { times: !self.keys.time.is_empty(), labels, streams: self.keys.stream.is_some() }
    }

    /// Whether a record is a row.
    pub fn is_wide(&self) -> bool {
        matches!(self.layout, Layout::Wide(_))
    }
}

impl Labels {
    fn find(head: &Head, options: &ReadOptions, notes: &mut Vec<String>) -> Result<Labels, Problem> {
        if let Some(column) = names::find(&head.names(), options.label.as_slice())?.pop() {
            return Ok(Labels::Column(column));
        }
        if !options.guess_label {
            return Ok(Labels::None);
        }
        let is_label = |&at: &usize| head.columns[at].role == ColumnRole::Label && head.columns[at].on_off;
        // A column that is asked for as a sensor is no label.
        let is_asked = |&at: &usize| match &options.columns {
            Columns::Sensors => false,
            Columns::Listed(text) => {
                ColumnList::parse(text, head, &[]).is_ok_and(|list| list.chosen.is_some_and(|all| all.contains(&at)))
            }
            Columns::Named(wanted) => wanted.iter().any(|name| key(name) == key(&head.columns[at].name)),
        };
        let guessed: Vec<usize> = (0..head.columns.len()).filter(|at| is_label(at) && !is_asked(at)).collect();
        if guessed.is_empty() {
            return Ok(Labels::None);
        }
        let names: Vec<String> = guessed.iter().map(|&at| head.columns[at].name.clone()).collect();
        notes.push(format!("read as labels, in which a 1 marks a faulty row: {}", list(&names)));
        Ok(Labels::Guessed(guessed))
    }

    fn columns(&self) -> &[usize] {
        match self {
            Labels::Column(column) => std::slice::from_ref(column),
            Labels::Guessed(columns) => columns,
            Labels::None | Labels::Tag => &[],
        }
    }
}

/// For each column with a quality beside it, as `Flow` has in `Flow.quality`, the column of that quality.
fn qualities(header: &[String], options: &ReadOptions) -> HashMap<usize, usize> {
    let positions: HashMap<String, usize> = header.iter().enumerate().map(|(at, name)| (key(name), at)).collect();
    let mut qualities = HashMap::new();
    for (at, name) in header.iter().enumerate() {
        let Some((owner, last_word)) = name.trim_end_matches([')', ']']).rsplit_once(['.', '_', ' ', '(', '[']) else {
            continue;
        };
        // `Motor Q` is more likely a flow or a reactive power.
        if !is_quality_name(last_word) || last_word.len() <= 1 {
            continue;
        }
        let is_sensor = match &options.columns {
            Columns::Sensors => false,
            Columns::Listed(text) => text.split(',').any(|item| key(item) == key(name)),
            Columns::Named(wanted) => wanted.iter().any(|sensor| key(sensor) == key(name)),
        };
        if !is_sensor && let Some(&owner) = positions.get(&key(owner)) {
            qualities.insert(owner, at);
        }
    }
    qualities
}

/// The words of the columns that start without numbers, unless the model knows what they are.
fn count_words(head: &Head, open: &Opener, options: &ReadOptions) -> Result<Vec<Option<Words>>, TableError> {
    let mut words: Vec<Option<Words>> = vec![None; head.columns.len()];
    let mut without_numbers: Vec<usize> =
        (0..words.len()).filter(|&at| head.columns[at].role == ColumnRole::Text).collect();
    if let Some(&last) = without_numbers.last().filter(|_| !matches!(options.columns, Columns::Named(_))) {
        open()?.scan(last + 1, |record| {
            without_numbers.retain(|&at| {
                let words = words[at].get_or_insert_default();
                words.add(record.get(at));
                !words.has_number()
            });
            if without_numbers.is_empty() { Break(()) } else { Continue(()) }
        });
    }
    Ok(words)
}
