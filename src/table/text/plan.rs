//! Which columns to read, and as what.

use super::layout::Layout;
use super::options::ends;
use super::survey::{self, Column, Role};
use super::value::has_clock;
use super::{Columns, ReadOptions};
use crate::table::names::{self, list, quote};
use crate::table::{Problem, TableError};

/// The columns to read, by position from 0.
pub struct Plan {
    /// Every column of the file.
    pub columns: Vec<Column>,
    pub sensors: Vec<usize>,
    /// The sensors' names.
    pub names: Vec<String>,
    /// None, one, or a date and a time of day.
    pub time: Vec<usize>,
    pub label: Option<usize>,
}

impl Plan {
    /// Picks the columns, and adds what it left out to `notes`.
    ///
    /// `only_text` is given the columns with no number in the sample, and keeps those that have none further on.
    pub fn new(
        layout: &Layout,
        options: &ReadOptions,
        notes: &mut Vec<String>,
        only_text: impl FnOnce(&mut Vec<usize>) -> Result<(), TableError>,
    ) -> Result<Plan, TableError> {
        let columns = survey::columns(layout, options.decimal);
        if let Some(tag) = survey::tag_column(layout, &columns) {
            return Err(Problem::LongTable(columns[tag].name.clone()).into());
        }
        let all: Vec<String> = columns.iter().map(|column| column.name.clone()).collect();
        let label = names::find(&all, options.label.as_slice())?.pop();
        let mut plan = Plan { columns, sensors: Vec::new(), names: Vec::new(), time: Vec::new(), label };
        plan.sensors = match &options.columns {
            Columns::Sensors => plan.likely_sensors(notes, only_text)?,
            Columns::Listed(text) => listed(text, &all)?,
            Columns::Named(wanted) => names::find(&all, wanted)?,
        };
        if plan.sensors.is_empty() {
            return Err(Problem::NoSensors(std::mem::take(notes)).into());
        }
        plan.names = plan.sensors.iter().map(|&position| all[position].clone()).collect();
        if let Columns::Named(wanted) = &options.columns {
            plan.names.clone_from(wanted);
            let leading = plan.sensors.iter().copied().eq(0..wanted.len());
            if layout.header_line.is_none() && leading && plan.with(Role::Sensor).any(|at| at >= wanted.len()) {
                let (width, used) = (all.len(), wanted.len());
                notes.push(format!(
                    "there are {width} columns and no header; the first {used} are taken as the sensors"
                ));
            }
        }
        names::check_distinct(&plan.names)?;
        plan.check_sensors(&options.columns)?;
        plan.time = plan.time_columns();
        if options.columns == Columns::Sensors {
            let times = plan.with(Role::Stamp).chain(plan.with(Role::Elapsed));
            plan.note(notes, times.filter(|at| !plan.time.contains(at)), "left out as further times");
            plan.note(notes, plan.with(Role::Elapsed).filter(|at| plan.time.contains(at)), "read as the time");
        }
        Ok(plan)
    }

    /// The columns with this role, apart from the label.
    fn with(&self, role: Role) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(move |&at| self.columns[at].role == role && self.label != Some(at))
    }

    fn note(&self, notes: &mut Vec<String>, positions: impl Iterator<Item = usize>, what: &str) {
        let names: Vec<String> = positions.map(|at| self.columns[at].name.clone()).collect();
        if !names.is_empty() {
            notes.push(format!("{what}: {} {}", if names.len() == 1 { "column" } else { "columns" }, list(&names)));
        }
    }

    fn likely_sensors(
        &self,
        notes: &mut Vec<String>,
        only_text: impl FnOnce(&mut Vec<usize>) -> Result<(), TableError>,
    ) -> Result<Vec<usize>, TableError> {
        let mut text: Vec<usize> = self.with(Role::Text).collect();
        only_text(&mut text)?;
        self.note(notes, self.with(Role::Counter), "left out as row numbers or parts of a date");
        self.note(notes, self.with(Role::Label), "left out as labels");
        let example = text.iter().map(|&at| &self.columns[at].example).find(|example| !example.is_empty());
        let instead = example.map_or(String::new(), |example| format!(" (only text such as {})", quote(example)));
        self.note(notes, text.iter().copied(), &format!("left out for want of numbers{instead}"));
        let late = self.with(Role::Text).filter(|at| text.binary_search(at).is_err());
        let mut sensors: Vec<usize> = self.with(Role::Sensor).chain(late).collect();
        sensors.sort_unstable();
        Ok(sensors)
    }

    /// Refuses the time or the label as a sensor: most often the user did not count the time as column 1.
    fn check_sensors(&self, choice: &Columns) -> Result<(), Problem> {
        for &at in &self.sensors {
            let column = &self.columns[at];
            // A model's sensor stays one, however it behaves in this file.
            let elapsed = column.role == Role::Elapsed && !matches!(choice, Columns::Named(_));
            if elapsed || column.role == Role::Stamp || self.label == Some(at) {
                return Err(Problem::NotASensor { position: at + 1, name: column.name.clone() });
            }
        }
        Ok(())
    }

    fn time_columns(&self) -> Vec<usize> {
        let example = |at: usize| self.columns[at].example.as_str();
        let date = self.with(Role::Stamp).find(|&at| !has_clock(example(at)));
        let clock = self.with(Role::Stamp).find(|&at| has_clock(example(at)));
        let starts_with_clock = |at| example(at).find(':').is_some_and(|colon| colon <= 2);
        match (date, clock) {
            (Some(date), Some(clock)) if starts_with_clock(clock) => vec![date, clock],
            _ => Vec::from_iter(
                clock.or(date).or_else(|| self.with(Role::Elapsed).find(|at| !self.sensors.contains(at))),
            ),
        }
    }
}

/// The columns of a list such as `1-22,42-52,Flow`.
fn listed(text: &str, all: &[String]) -> Result<Vec<usize>, Problem> {
    let by_name = |name: &str| names::find(all, &[name.trim().to_owned()]);
    if text.contains(',')
        && let Ok(one) = by_name(text)
    {
        return Ok(one);
    }
    let mut positions = Vec::new();
    for item in text.split(',').map(str::trim).filter(|item| !item.is_empty()) {
        let outside = || Problem::BadColumns { item: item.to_owned(), columns: all.len() };
        match ends(item).map(|(first, last)| (first, last.unwrap_or(all.len()))) {
            Some((first, last)) if 1 <= first && first <= last && last <= all.len() => {
                positions.extend(first - 1..last)
            }
            Some(_) => positions.extend(by_name(item).map_err(|_| outside())?),
            None => positions.extend(by_name(item)?),
        }
    }
    if positions.is_empty() {
        return Err(Problem::BadColumns { item: text.to_owned(), columns: all.len() });
    }
    Ok(positions)
}
