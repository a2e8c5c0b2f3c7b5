//! All that is learnt before any detector is: the sensors, their habits, and the rows, screened and filled in.

use std::borrow::Cow;

use super::columns::with_columns;
use super::fit::MIN_ROWS;
use super::habits::learn_habits;
use super::history::Row;
use super::instructions::Instructions;
use super::pace::at_one_pace;
use super::rows::Rows;
use super::screening::finding::{Finding, FindingKind, Treatment, notes_on};
use super::screening::{Screened, screen_history};
use super::sensors::{Watching, describe};
use super::wander::give_bands;
use crate::detectors::Gaps;
use crate::monitor::model::habits::Habit;
use crate::monitor::model::impute::Imputer;
use crate::monitor::model::plant::adjustment::Adjustment;
use crate::monitor::model::sensors::{Role, Sensor};
use crate::monitor::model::words::listed;
use crate::{Config, Error, Result, Table};

/// All that is learnt before any detector is.
pub(crate) struct Training {
    pub sensors: Vec<Sensor>,
    pub habits: Vec<Habit>,
    pub imputer: Imputer,
    pub rows: Rows,
    pub adjustment: Adjustment,
    /// What screening found. Each has its sentence among the notes.
    pub findings: Vec<Finding>,
}

impl Training {
    /// Screens a `history` of the sensors of the `instructions`. The rows that are left are as they came.
    pub fn screen<'a>(history: Vec<Row<'a>>, instructions: &Instructions) -> Result<Screened<'a>> {
        let mut first = Adjustment::default();
        let adjust = |rows: &mut [Row]| Adjustment::learn(rows, &mut [], instructions).map(|learnt| first = learnt);
        let mut screened = screen_history(history, instructions, instructions.config.max_rows, adjust)?;
        // What screening has left out had a part in the first adjustment.
        if !first.is_empty() {
            screened.rows.iter_mut().chain(&mut screened.spare).for_each(Row::unadjust);
        }
        Ok(screened)
    }

    /// Learns from what is left.
    pub fn learn(screened: Screened, instructions: &Instructions, notes: &mut Vec<String>) -> Result<Self> {
        let Screened { rows: mut history, mut spare, codes, mut findings } = screened;
        let adjustment = Adjustment::learn(&mut history, &mut spare, instructions)?;
        let mut sensors = describe(&history, &spare, instructions, Watching::LevelsOrSteps);
        instructions.annotate(&mut sensors);
        let with_role = |role: Role| -> Vec<String> {
            sensors.iter().filter(|sensor| sensor.role == role).map(|sensor| sensor.name.clone()).collect()
        };
        let counters = with_role(Role::Counter);
        if !counters.is_empty() {
            findings.push(Finding::of(FindingKind::Counter, Treatment::Kept, counters, &[], 0..0));
        }
        notes.append(&mut notes_on(&findings));
        if history.len() < MIN_ROWS {
            let count = history.len();
            return Err(Error::Data(format!(
                "too few rows: a fit needs {MIN_ROWS} usable rows, and the data have {count}{}",
                notes.iter().map(|note| format!("; {note}")).collect::<String>()
            )));
        }
        if !sensors.iter().any(|sensor| sensor.role.is_scored()) {
            return Err(Error::Data("every sensor is constant or a counter, so there is nothing to learn".to_owned()));
        }
        if !spare.is_empty() {
            let count = history.len();
            notes.push(format!("learnt from {count} rows in evenly spread stretches; `max_rows` sets how many"));
        }
        let constant = with_role(Role::Constant);
        if !constant.is_empty() {
            notes.push(format!("constant in training, so any change will alarm: {}", listed(&constant)));
        }
        notes.append(&mut adjustment.notes(instructions));
        notes.extend(give_bands(&mut sensors, &instructions.config.calibration));
        let mut rows = Rows::new(&history, &sensors);
        rows.fill_from_neighbours()?;
        let imputer = Imputer::of(rows.all_runs(Gaps::Closed).lagged_moments(0))?;
        history.iter_mut().filter(|_| !adjustment.is_empty()).for_each(Row::unadjust);
        let habits = learn_habits(&history, &sensors, codes, &imputer);
        Ok(Self { sensors, habits, imputer, rows, adjustment, findings })
    }

    /// The same for separate `runs`, without the notes.
    pub fn from_tables(runs: &[Table], config: &Config) -> Result<Self> {
        let notes = &mut Vec::new();
        let mut recipe = None;
        let runs = &*at_one_pace(runs, &mut recipe, notes)?;
        let instructions = Instructions::for_runs(config, runs, recipe.and_then(|recipe| recipe.period), notes)?;
        let runs = with_columns(runs, &instructions.names)?;
        let screened = Self::screen(instructions.training_rows(&runs, notes)?, &instructions)?;
        Self::learn(screened, &instructions, notes)
    }

    /// Other normal `tables` of the same sensors, screened and put on the scale of the training rows.
    pub fn validation_rows(
        &mut self,
        tables: &[Cow<Table>],
        instructions: &Instructions,
        notes: &mut Vec<String>,
    ) -> Result<Rows> {
        let adjust = |rows: &mut [Row]| {
            self.adjustment.apply(rows);
            Ok(())
        };
        let screened = screen_history(instructions.other_rows(tables), instructions, usize::MAX, adjust)?;
        notes.extend(notes_on(&screened.findings).iter().map(|note| format!("validation data: {note}")));
        let mut rows = Rows::new(&screened.rows, &self.sensors);
        rows.fill(&mut self.imputer);
        Ok(rows)
    }
}
