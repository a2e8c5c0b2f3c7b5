//! The plant file, set against the sensors and the rows of one fit.

use std::borrow::Cow;

use super::columns::measured_sensors;
use super::history::{Row, Selection, rows_of};
use crate::monitor::model::plant::running::{RunCondition, RunState};
use crate::monitor::model::sensors::{Role, Sensor};
use crate::plant::{Purpose, SensorSettings, Span};
use crate::table::{Period, Table, matching_names, plain_name};
use crate::{Config, Error, Result};

/// What a fit has been told.
#[derive(Clone)]
pub(crate) struct Instructions<'a> {
    pub config: &'a Config,
    /// The model's sensors.
    pub names: Vec<String>,
    /// One for each of them.
    pub settings: Vec<SensorSettings>,
    pub running: Option<RunCondition>,
    pub period: Option<Period>,
}

impl<'a> Instructions<'a> {
    /// For data with these `columns`, of which the `measured` ones have enough readings, in rows a `period` apart.
    fn new(config: &'a Config, columns: &[String], measured: &[String], period: Option<Period>) -> Result<Self> {
        let find = |key: &str, name: &str| {
            matching_names(name, columns).map_err(|cause| Error::Setting(format!("under `{key}`: {cause}")))
        };
        let mut entries = Vec::new();
        for (name, settings) in &config.sensors {
            entries.push((find("sensors", name)?, name, settings));
        }
        // The narrower name has the last word.
        entries.sort_by_key(|(found, name, _)| (std::cmp::Reverse(found.len()), !name.contains('*'), name.len()));
        let mut all_settings = vec![SensorSettings::default(); columns.len()];
        for (found, _, settings) in entries {
            found.into_iter().for_each(|column| all_settings[column].override_with(settings));
        }

        let switch = match config.running.as_ref().map(|running| find("running", &running.sensor)).transpose()? {
            Some(found) if found.len() > 1 => {
                return Err(Error::Setting(format!("`running` needs one sensor, and its name fits {}", found.len())));
            }
            found => found.map(|found| &columns[found[0]]),
        };
        let mut instructions = Self { config, names: Vec::new(), settings: Vec::new(), running: None, period };
        for (name, settings) in columns.iter().zip(all_settings) {
            settings.check(name)?;
            let is_needed = switch == Some(name) || settings.low.or(settings.high).is_some();
            if is_needed || (measured.contains(name) && settings.role != Some(Purpose::Ignore)) {
                let role = if measured.contains(name) { settings.role } else { Some(Purpose::Ignore) };
                instructions.names.push(name.clone());
                instructions.settings.push(SensorSettings { role, ..settings });
            }
        }
        if (0..instructions.names.len()).all(|sensor| instructions.unwatched_role(sensor).is_some()) {
            return Err(Error::Setting("every sensor is an input or is ignored, so there is nothing to watch".into()));
        }
        if let Some((running, sensor)) =
            config.running.as_ref().zip(instructions.names.iter().position(|n| Some(n) == switch))
        {
            instructions.running = Some(RunCondition::new(running, sensor, period)?);
        }
        Ok(instructions)
    }

    /// The same, for `runs` at one pace. Sensors that hardly ever gave a value get a note.
    pub fn for_runs(
        config: &'a Config,
        runs: &[Table],
        period: Option<Period>,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let measured = measured_sensors(runs, notes)?;
        Self::new(config, runs[0].names(), &measured, period)
    }

    /// The role of a sensor that the plant file keeps from the detectors.
    pub fn unwatched_role(&self, sensor: usize) -> Option<Role> {
        match self.settings[sensor].role? {
            Purpose::Input => Some(Role::Input),
            Purpose::Ignore => Some(Role::Ignored),
            Purpose::Level | Purpose::Steps => None,
        }
    }

    /// Gives the `sensors` their units and hard limits.
    pub fn annotate(&self, sensors: &mut [Sensor]) {
        for (sensor, settings) in sensors.iter_mut().zip(&self.settings) {
            sensor.unit.clone_from(&settings.unit);
            sensor.low = settings.low;
            sensor.high = settings.high;
        }
    }

    /// The rows of the training `tables`, each with what is said of it. A period that holds none gets a note.
    pub fn training_rows<'t>(&self, tables: &'t [Cow<Table>], notes: &mut Vec<String>) -> Result<Vec<Row<'t>>> {
        let tables: &[&Table] = &tables.iter().map(AsRef::as_ref).collect::<Vec<_>>();
        let mut rows = rows_of(tables.iter().copied());
        for (key, span, selection) in self.spans() {
            check_span(key, span, tables)?;
            let is_concerned = |(file, table): (usize, &&Table)| span.concerns(table, Some(file));
            if !select(&mut rows, span, selection, &tables.iter().enumerate().map(is_concerned).collect::<Vec<_>>()) {
                notes.push(format!("no training row lies in \"{span}\", which is under `{key}`"));
            }
        }
        select_off(&mut rows, self.running.as_ref());
        self.note_breaches(&rows, notes);
        Ok(rows)
    }

    /// The same for other `tables` of normal operation, to which row numbers apply only by a file's name.
    pub fn other_rows<'t>(&self, tables: &'t [Cow<Table>]) -> Vec<Row<'t>> {
        let mut rows = rows_of(tables.iter().map(AsRef::as_ref));
        for (_, span, selection) in self.spans() {
            select(
                &mut rows,
                span,
                selection,
                &tables.iter().map(|table| span.concerns(table, None)).collect::<Vec<_>>(),
            );
        }
        select_off(&mut rows, self.running.as_ref());
        rows
    }

    /// The rows of the training `tables`, of which nothing is said but that some are kept.
    pub fn kept_among<'t>(&self, tables: &'t [Cow<Table>]) -> Vec<Row<'t>> {
        let mut rows = rows_of(tables.iter().map(AsRef::as_ref));
        for span in &self.config.keep {
            let concerns: Vec<bool> =
                tables.iter().enumerate().map(|(file, table)| span.concerns(table, Some(file))).collect();
            select(&mut rows, span, Selection::Kept, &concerns);
        }
        rows
    }

    /// Each period with its key. The later ones prevail.
    fn spans(&self) -> impl Iterator<Item = (&'static str, &Span, Selection)> {
        let kept = self.config.keep.iter().map(|span| ("keep", span, Selection::Kept));
        kept.chain(self.config.exclude.iter().map(|span| ("exclude", span, Selection::Excluded)))
    }

    fn note_breaches(&self, rows: &[Row], notes: &mut Vec<String>) {
        for (sensor, SensorSettings { low, high, .. }) in self.settings.iter().enumerate() {
            if low.or(*high).is_none() {
                continue;
            }
            let is_beyond =
                |reading: f64| low.is_some_and(|low| reading < low) || high.is_some_and(|high| reading > high);
            let used = rows.iter().filter(|row| matches!(row.selection, Selection::Ordinary | Selection::Kept));
            let count = used.filter(|row| is_beyond(row.readings[sensor])).count();
            if count > 0 {
                let name = plain_name(&self.names[sensor]);
                notes.push(format!("{name} is beyond its hard limit in {count} training row(s); such rows will alarm"));
            }
        }
    }
}

/// Refuses a period that could not mean what it was meant to in these `tables`.
fn check_span(key: &str, span: &Span, tables: &[&Table]) -> Result<()> {
    let cause = if span.needs_one_file() && tables.len() > 1 {
        format!(
            "there are {} files; say which, as in \"{span} in {}\"",
            tables.len(),
            tables[0].source().unwrap_or("file 1")
        )
    } else if span.is_timed() && tables.iter().all(|table| table.times().is_none()) {
        "the data have no times; give rows, as in \"901-940\"".to_owned()
    } else if span.file().is_some() && !tables.iter().enumerate().any(|(file, table)| span.concerns(table, Some(file)))
    {
        let names: Vec<&str> = tables.iter().filter_map(|table| table.source()).collect();
        format!("none of the {} training file(s) is called so: {}", tables.len(), names.join(", "))
    } else {
        return Ok(());
    };
    Err(Error::Setting(format!("`{key}` has \"{span}\", but {cause}")))
}

/// Says something of the `rows` that lie in a `span` and in a file that it `concerns`. Returns whether there are any.
fn select(rows: &mut [Row], span: &Span, selection: Selection, concerns: &[bool]) -> bool {
    let within = rows.iter_mut().filter(|row| concerns[row.file] && span.holds(row.table, row.position));
    within.map(|row| row.selection = selection).count() > 0
}

/// Finds the `rows` that are off under a run `condition`.
pub(crate) fn select_off(rows: &mut [Row], condition: Option<&RunCondition>) {
    let Some(condition) = condition else { return };
    for run in rows.chunk_by_mut(|a, b| a.run == b.run) {
        let mut state = RunState::default();
        run.iter_mut()
            .filter(|row| !state.follow(condition, &row.readings))
            .for_each(|row| row.selection = Selection::Off);
    }
}
