//! Which columns to read, and as what.

use std::ops::Range;

use super::options::ends;
use super::source::Head;
use super::survey::{self, Column, Role};
use super::value::switch;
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
    pub stream: Option<usize>,
}

impl Plan {
    /// Picks the columns, and adds what it left out to `notes`.
    ///
    /// `only_text` is given the columns with no number in the sample, and keeps those that have none further on.
    pub fn new(
        head: &Head,
        options: &ReadOptions,
        notes: &mut Vec<String>,
        only_text: impl FnOnce(&mut Vec<usize>) -> Result<(), TableError>,
    ) -> Result<Plan, TableError> {
        let (columns, all) = (head.columns.clone(), head.names());
        let label = names::find(&all, options.label.as_slice())?.pop();
        let stream = names::find(&all, options.stream.as_slice())?.pop();
        let mut plan = Plan { columns, sensors: Vec::new(), names: Vec::new(), time: Vec::new(), label, stream };
        plan.sensors = match &options.columns {
            Columns::Sensors => plan.likely_sensors(notes, only_text)?,
            Columns::Listed(text) => listed(text, &all, &head.variables)?,
            Columns::Named(wanted) => names::find(&all, wanted)?,
        };
        if plan.sensors.is_empty() {
            return Err(Problem::NoSensors(std::mem::take(notes)).into());
        }
        plan.names = plan.sensors.iter().map(|&position| all[position].clone()).collect();
        if let Columns::Named(wanted) = &options.columns {
            plan.names.clone_from(wanted);
            let leading = plan.sensors.iter().copied().eq(0..wanted.len());
            if !head.has_header && leading && plan.with(Role::Sensor).any(|at| at >= wanted.len()) {
                let (width, used) = (all.len(), wanted.len());
                notes.push(format!(
                    "there are {width} columns and no header; the first {used} are taken as the sensors"
                ));
            }
        }
        names::check_distinct(&plan.names)?;
        plan.check_sensors(&options.columns)?;
        let mut others = vec![true; all.len()];
        plan.sensors.iter().chain(&label).chain(&stream).for_each(|&at| others[at] = false);
        plan.time = survey::time_columns(&plan.columns, (0..all.len()).filter(|&at| others[at]));
        if options.columns == Columns::Sensors {
            let times = plan.with(Role::Stamp).chain(plan.with(Role::Elapsed));
            plan.note(notes, times.filter(|at| !plan.time.contains(at)), "left out as further times");
            plan.note(notes, plan.with(Role::Elapsed).filter(|at| plan.time.contains(at)), "read as the time");
            let switches = plan.with(Role::Sensor).filter(|&at| switch(&plan.columns[at].example).is_some());
            plan.note(notes, switches.filter(|&at| plan.columns[at].on_off), "read as on/off signals");
        }
        Ok(plan)
    }

    /// The columns with this role, apart from the label and the stream.
    fn with(&self, role: Role) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(move |&at| self.columns[at].role == role && !self.is_reserved(at))
    }

    fn is_reserved(&self, at: usize) -> bool {
        [self.label, self.stream].contains(&Some(at))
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

    /// Refuses the time, the label or the stream as a sensor: most often the user did not count the time as column 1.
    fn check_sensors(&self, choice: &Columns) -> Result<(), Problem> {
        for &at in &self.sensors {
            let column = &self.columns[at];
            // A model's sensor stays one, however it behaves in this file.
            let elapsed = column.role == Role::Elapsed && !matches!(choice, Columns::Named(_));
            if elapsed || column.role == Role::Stamp || self.is_reserved(at) {
                return Err(Problem::NotASensor { position: at + 1, name: column.name.clone() });
            }
        }
        Ok(())
    }
}

/// The columns of a list such as `1-22,42-52,Flow`.
fn listed(text: &str, all: &[String], variables: &[(String, Range<usize>)]) -> Result<Vec<usize>, Problem> {
    let by_name = |name: &str| {
        names::find(all, &[name.trim().to_owned()]).or_else(|problem| {
            let variable = variables.iter().find(|(variable, _)| names::key(variable) == names::key(name));
            variable.map(|(_, columns)| columns.clone().collect()).ok_or(problem)
        })
    };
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
