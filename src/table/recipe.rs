//! How a table was read, which a model remembers so that later data are read alike.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Clock, DateOrder, Period, Problem, TableError};

/// The pace of a table's rows, and what was needed to read them.
///
/// For later data the pace and the decimation are binding. The rest serves where it fits, so that a model fitted on
/// one kind of export still scores another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Recipe {
    /// The time from one row to the next, after any decimation.
    pub period: Option<Period>,
    /// What the times count from. Elapsed time has no known unit, so its period holds for elapsed time alone.
    pub clock: Option<Clock>,
    /// Whether slower rows do no harm, because the model judges each row by itself.
    pub allows_slower: bool,
    /// The factor of decimation, if one was asked for.
    pub decimate: Option<usize>,
    /// The sensors that are logged only when they change.
    pub on_change: BTreeSet<String>,
    /// The unit that a sensor's cells shared.
    pub units: BTreeMap<String, String>,
    /// The words that a sensor's cells held in place of 0 and 1.
    pub states: BTreeMap<String, States>,
    /// The column of times, if it was named.
    pub time: Option<String>,
    /// The columns of a long table's tags.
    pub tag: Option<String>,
    /// The column of a long table's values.
    pub value: Option<String>,
    /// The column that names each row's asset.
    pub stream: Option<String>,
    /// The order of the dates, if it was given.
    pub dates: Option<DateOrder>,
    /// The decimal mark, if it was given.
    pub decimal: Option<Decimal>,
    /// The lines that were skipped before the header.
    pub skip: usize,
    /// The columns of a file without a header, which show whether another is to be read the same way round.
    pub width: Option<usize>,
    /// Whether the file had a row for each sensor.
    pub transpose: bool,
    /// The sheet of a workbook, if it was named.
    pub sheet: Option<String>,
}

impl Recipe {
    /// The recipe of a model which knows nothing of its rows' pace, and so takes them as they come.
    pub(crate) fn unknown() -> Recipe {
        Recipe { allows_slower: true, ..Recipe::default() }
    }

    /// Its period, unless that is one of elapsed time, whose unit is not known.
    pub fn dated_period(&self) -> Option<Period> {
        self.period.filter(|_| self.clock != Some(Clock::Elapsed))
    }

    /// Whether its period can be compared with the steps between times on `clock`.
    pub(crate) fn suits(&self, clock: Clock) -> bool {
        self.clock.is_none_or(|own| (own == Clock::Elapsed) == (clock == Clock::Elapsed))
    }

    /// The recipe for data that are to be put on a grid of `every` and decimated by `decimate`, where those are given.
    pub(crate) fn overridden(&self, every: Option<Period>, decimate: Option<usize>) -> Result<Recipe, Problem> {
        let decimate = decimate.or(self.decimate);
        let factor = decimate.unwrap_or(1).max(1) as f64;
        // `every` is the period before decimation, and a recipe's is the one after.
        let period = every.and_then(|every| every.scaled(factor));
        if let Some(asked) = every
            && let Some(expected) = self.period
            && period != self.period
        {
            return Err(Problem::OtherPeriod { asked, expected: expected.scaled(factor.recip()).unwrap_or(expected) });
        }
        let allows_slower = self.allows_slower && (self.period.is_some() || every.is_none());
        Ok(Recipe { period: self.period.or(period), decimate, allows_slower, ..self.clone() })
    }

    /// The pace in a sentence for the user, if the rows had one.
    pub fn pace(&self) -> Option<String> {
        let decimated = self.decimate.filter(|&factor| factor > 1).map(|factor| format!("decimated by {factor}"));
        match (self.period, decimated) {
            (Some(period), Some(decimated)) => Some(format!("Its rows are {period} apart, once {decimated}.")),
            (Some(period), None) => Some(format!("Its rows are {period} apart.")),
            (None, decimated) => decimated.map(|decimated| format!("Its rows are {decimated}.")),
        }
    }
}

/// The two words of a signal such as OPEN and CLOSED, in lower case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct States {
    /// The word that is read as 0.
    pub off: String,
    /// The word that is read as 1.
    pub on: String,
}

/// The mark between a number's whole part and its fraction. Parses from `point`, `comma`, `.` or `,`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decimal {
    /// As in `1,234.5`.
    Point,
    /// As in `1.234,5`.
    Comma,
}

impl FromStr for Decimal {
    type Err = TableError;

    fn from_str(text: &str) -> Result<Decimal, TableError> {
        match text.trim().to_lowercase().as_str() {
            "point" | "." => Ok(Decimal::Point),
            "comma" | "," => Ok(Decimal::Comma),
            _ => Err(Problem::BadDecimal(text.to_owned()).into()),
        }
    }
}
