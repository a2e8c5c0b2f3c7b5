//! Which columns, or which tags of a long table, are the sensors.

use super::cells::CellReader;
use super::source::Head;
use super::value::switch;
use super::words::Words;
use super::{Columns, ReadOptions};
use crate::table::names::{self, list, quote};
use crate::table::roles::ColumnRole;
use crate::table::timeline::WrittenRange;
use crate::table::{Problem, States};

/// The columns from which sensors are chosen. For a long table they are its time, its stream and its tags.
pub struct Choice<'a> {
    pub head: &'a Head,
    pub options: &'a ReadOptions,
    /// The times, the stream, the labels and the qualities.
    pub reserved: &'a [usize],
    /// What the whole file has in each column that starts without numbers; empty for a live stream.
    pub words: &'a [Option<Words>],
}

/// A sensor and where it is read from.
pub struct Chosen {
    /// `None` for a model's sensor that the input lacks so far.
    pub column: Option<usize>,
    pub reader: CellReader,
}

impl Choice<'_> {
    /// The sensors that the options ask for. What is left out or assumed is added to `notes`.
    pub fn sensors(&self, notes: &mut Vec<String>) -> Result<Vec<Chosen>, Problem> {
        let all = self.head.names();
        let columns: Vec<Option<usize>> = match &self.options.columns {
            Columns::Sensors => self.likely_sensors(notes).into_iter().map(Some).collect(),
            Columns::Listed(text) => {
                let ColumnList { chosen, unwanted } = ColumnList::parse(text, self.head, self.reserved)?;
                let chosen = chosen.unwrap_or_else(|| self.likely_sensors(notes));
                chosen.into_iter().filter(|at| !unwanted.contains(at)).map(Some).collect()
            }
            Columns::Named(wanted) => self.named(wanted, &all, notes)?,
        };
        if columns.is_empty() {
            return Err(Problem::NoSensors(std::mem::take(notes)));
        }
        let names: Vec<String> = match &self.options.columns {
            Columns::Named(wanted) => wanted.clone(),
            _ => columns.iter().flatten().map(|&at| all[at].clone()).collect(),
        };
        names::check_distinct(&names)?;
        columns.iter().flatten().try_for_each(|&at| self.check(at))?;
        let mut sensors = Vec::new();
        for (column, name) in columns.into_iter().zip(names) {
            let surveyed = column.map(|at| &self.head.columns[at]);
            let states = column.and_then(|at| self.states(at));
            sensors.push(Chosen { column, reader: CellReader::new(name, surveyed, states, &self.options.like)? });
        }
        Ok(sensors)
    }

    /// The columns of a model's sensors.
    fn named(&self, wanted: &[String], all: &[String], notes: &mut Vec<String>) -> Result<Vec<Option<usize>>, Problem> {
        let most_missing = if self.head.open_ended {
            wanted.len().saturating_sub(1)
        } else if self.options.may_lack_columns && self.head.has_header {
            names::most_missing(wanted)
        } else {
            0
        };
        let columns = names::find_all_but(all, wanted, most_missing)?;
        let absent = names::absent(wanted, &columns);
        if !absent.is_empty() && self.head.open_ended {
            notes.push(format!("not in the input so far, and missing until they come: {}", list(&absent)));
        } else if !absent.is_empty() {
            notes.push(names::gone_note(&absent));
        }
        let are_first_columns = columns.iter().copied().eq((0..wanted.len()).map(Some));
        let has_further_sensors = self.with_role(ColumnRole::Sensor).any(|at| at >= wanted.len());
        if !self.head.has_header && are_first_columns && has_further_sensors {
            notes.push(format!(
                "there are {} columns and no header; the first {} are taken as the sensors",
                all.len(),
                wanted.len()
            ));
        }
        let is_unwatched = |at: &usize| !columns.contains(&Some(*at)) && !self.reserved.contains(at);
        let unwatched = self.head.new_columns.iter().copied().filter(is_unwatched);
        self.note(notes, unwatched, "not watched, since the model has no such sensor");
        Ok(columns)
    }

    /// The columns with this role that are not reserved.
    fn with_role(&self, role: ColumnRole) -> impl Iterator<Item = usize> + Clone {
        let columns = &self.head.columns;
        (0..columns.len()).filter(move |&at| columns[at].role == role && !self.reserved.contains(&at))
    }

    /// Adds a note that says `what` holds for the columns at `positions`, if there are any.
    fn note(&self, notes: &mut Vec<String>, positions: impl Iterator<Item = usize>, what: &str) {
        let names: Vec<String> = positions.map(|at| self.head.columns[at].name.clone()).collect();
        if !names.is_empty() {
            notes.push(format!("{what}: {}", names::columns(&names)));
        }
    }

    /// The two words that a column has in place of 0 and 1, if it does.
    fn states(&self, at: usize) -> Option<States> {
        self.words.get(at)?.as_ref()?.states(&self.head.columns[at].name)
    }

    /// Every column but times, row numbers, labels and text.
    fn likely_sensors(&self, notes: &mut Vec<String>) -> Vec<usize> {
        let columns = &self.head.columns;
        // A number anywhere shows a sensor that was off at first. In a live stream, one may yet come.
        let has_number =
            |at: usize| self.words.get(at).is_none_or(|words| words.as_ref().is_some_and(Words::has_number));
        let (sensors_by_words, text): (Vec<usize>, Vec<usize>) =
            self.with_role(ColumnRole::Text).partition(|&at| has_number(at) || self.states(at).is_some());
        self.note(notes, self.with_role(ColumnRole::Counter), "left out as row numbers or parts of a date");
        self.note(notes, self.with_role(ColumnRole::Label), "left out as labels");
        self.note(
            notes,
            self.with_role(ColumnRole::Timestamp).chain(self.with_role(ColumnRole::Elapsed)),
            "left out as further times",
        );
        let example = text.iter().map(|&at| &columns[at].example).find(|example| !example.is_empty());
        let instead = example.map_or(String::new(), |example| format!(" (only text such as {})", quote(example)));
        self.note(notes, text.iter().copied(), &format!("left out for having no numbers{instead}"));
        let switches = self
            .with_role(ColumnRole::Sensor)
            .filter(|&at| columns[at].on_off && switch(&columns[at].example).is_some());
        self.note(notes, switches, "read as on/off signals");
        for &at in &sensors_by_words {
            if let Some(States { off, on }) = self.states(at) {
                let what = format!("read with 0 for {} and 1 for {}", quote(&off), quote(&on));
                self.note(notes, std::iter::once(at), &what);
            }
        }
        let mut sensors: Vec<usize> = self.with_role(ColumnRole::Sensor).chain(sensors_by_words).collect();
        sensors.sort_unstable();
        sensors
    }

    /// Refuses the time, the label or the stream as a sensor: most often the user did not count the time as column 1.
    fn check(&self, at: usize) -> Result<(), Problem> {
        let column = &self.head.columns[at];
        // A model's sensor stays one, however it behaves in this file.
        let elapsed = column.role == ColumnRole::Elapsed && !matches!(self.options.columns, Columns::Named(_));
        if elapsed || column.role == ColumnRole::Timestamp || self.reserved.contains(&at) {
            return Err(Problem::NotASensor { position: at + 1, name: column.name.clone() });
        }
        Ok(())
    }
}

/// The columns of a list such as `1-22,42-52,Flow*,!Flow 3`.
pub struct ColumnList {
    /// `None` if it only leaves columns out.
    pub chosen: Option<Vec<usize>>,
    /// Those with `!` before them.
    pub unwanted: Vec<usize>,
}

impl ColumnList {
    /// Wildcards fit neither the `reserved` columns of the `head`, nor its times and labels.
    pub fn parse(text: &str, head: &Head, reserved: &[usize]) -> Result<ColumnList, Problem> {
        let finder = ColumnFinder { head, names: head.names(), reserved };
        // The whole text may be one name that holds a comma.
        if text.contains(',')
            && let Ok(columns) = finder.by_name(text)
        {
            return Ok(ColumnList { chosen: Some(columns), unwanted: Vec::new() });
        }
        let mut list = ColumnList { chosen: None, unwanted: Vec::new() };
        for item in text.split(',').map(str::trim).filter(|item| !item.is_empty()) {
            match (finder.by_item(item), item.strip_prefix(['!', '-'])) {
                (Err(_), Some(unwanted)) => list.unwanted.extend(finder.by_item(unwanted.trim())?),
                (columns, _) => list.chosen.get_or_insert_default().extend(columns?),
            }
        }
        if list.chosen.is_none() && list.unwanted.is_empty() {
            return Err(finder.bad_item(text));
        }
        Ok(list)
    }
}

/// Finds the columns that one item of a list stands for.
struct ColumnFinder<'a> {
    head: &'a Head,
    names: Vec<String>,
    reserved: &'a [usize],
}

impl ColumnFinder<'_> {
    /// A position or a range of them, or else a name.
    fn by_item(&self, item: &str) -> Result<Vec<usize>, Problem> {
        let Some(WrittenRange { first, last }) = WrittenRange::parse(item) else { return self.by_name(item) };
        let last = last.unwrap_or(self.names.len());
        if 1 <= first && first <= last && last <= self.names.len() {
            return Ok((first - 1..last).collect());
        }
        self.by_name(item).map_err(|_| self.bad_item(item))
    }

    /// A column's name, a pattern with wildcards, or the name of a variable.
    fn by_name(&self, name: &str) -> Result<Vec<usize>, Problem> {
        let may_be_sensor = |at: usize| {
            matches!(self.head.columns[at].role, ColumnRole::Sensor | ColumnRole::Text) && !self.reserved.contains(&at)
        };
        names::matching_among(name.trim(), &self.names, may_be_sensor).or_else(|problem| {
            let alias = self.head.aliases.iter().find(|alias| names::key(&alias.name) == names::key(name));
            alias.map(|alias| alias.columns.clone().collect()).ok_or(problem)
        })
    }

    fn bad_item(&self, item: &str) -> Problem {
        Problem::BadColumns { item: item.to_owned(), columns: self.names.len() }
    }
}
