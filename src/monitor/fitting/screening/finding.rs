//! What screening found, as data and in words.

use std::fmt;

use serde::Serialize;

use crate::monitor::fitting::history::Row;
use crate::monitor::model::words::listed;

/// The stretches that a sentence names.
const NAMED_STRETCHES: usize = 5;
/// The findings of one kind that get a note each.
const NOTED_FINDINGS: usize = 10;

/// What was found in a history.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FindingKind {
    /// The plant file excludes the rows.
    Excluded,
    /// The run condition of the plant file is not met, or the plant is settling.
    Off,
    /// Unusual rows that the plant file says to keep.
    Accepted,
    /// A label calls the rows faulty.
    Labelled,
    /// Most sensors gave no value.
    Empty,
    /// One exact value, far from a sensor's others, such as -9999.
    Code(f64),
    /// Readings that no instrument could give, such as 6.4e29.
    Wild,
    /// A reading was repeated for far longer than its sensor usually does.
    Frozen,
    /// A transient at the start of a run.
    StartUp,
    /// Most sensors were far from their usual values at once.
    Stop,
    /// Some sensors were far from where the rest of the history puts them, as in an old fault.
    Excursion,
    /// Single rows that are far from the rest.
    Outliers,
    /// Unusual stretches that resemble one another, such as a daily start or a pump that seldom runs.
    Recurring,
    /// A counter or a totaliser: it only rises, or starts again.
    Counter,
}

/// What a fit does about a [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Treatment {
    /// The rows are not learnt.
    LeftOut,
    /// The sensors' readings count as missing, and the rest of each row is learnt.
    Blanked,
    /// The rows are learnt as normal.
    Kept,
}

/// Consecutive rows of one run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Stretch {
    /// The index of its table among those that were given.
    pub table: usize,
    /// Its asset, if the table has streams.
    pub stream: Option<String>,
    /// The number of its first row in the file.
    pub first_row: usize,
    /// That of its last row.
    pub last_row: usize,
    /// The time of its first row, if the table has times.
    pub from: Option<String>,
    /// That of its last row.
    pub until: Option<String>,
}

impl Stretch {
    fn between(first: &Row, last: &Row) -> Self {
        Self {
            table: first.file,
            stream: first.table.streams().map(|streams| streams[first.position].clone()),
            first_row: first.table.row_number(first.position),
            last_row: last.table.row_number(last.position),
            from: first.time(),
            until: last.time(),
        }
    }
}

impl fmt::Display for Stretch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_single = self.first_row == self.last_row;
        match is_single {
            true => write!(f, "row {}", self.first_row)?,
            false => write!(f, "rows {}-{}", self.first_row, self.last_row)?,
        }
        if let Some(stream) = &self.stream {
            write!(f, " of {stream}")?;
        }
        if self.table > 0 {
            write!(f, " in file {}", self.table + 1)?;
        }
        match (&self.from, &self.until) {
            (Some(from), _) if is_single => write!(f, " ({from})"),
            (Some(from), Some(until)) => write!(f, " ({from} to {until})"),
            _ => Ok(()),
        }
    }
}

/// Something in a history that is not plain normal operation. It displays as a sentence for the user.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What it is.
    pub kind: FindingKind,
    /// What a fit does about it.
    pub treatment: Treatment,
    /// The sensors that show it. There are none if it concerns whole rows.
    pub sensors: Vec<String>,
    /// Where it lies. There are none if it concerns a sensor throughout.
    pub stretches: Vec<Stretch>,
    /// The rows in those stretches.
    pub rows: usize,
}

impl Finding {
    /// A finding on these `rows` of a `history`, given in order.
    pub(crate) fn of(
        kind: FindingKind,
        treatment: Treatment,
        sensors: Vec<String>,
        history: &[Row],
        rows: impl Iterator<Item = usize>,
    ) -> Self {
        let rows: Vec<usize> = rows.collect();
        let stretches = rows.chunk_by(|&a, &b| a + 1 == b && history[a].run == history[b].run);
        let stretches = stretches.map(|rows| Stretch::between(&history[rows[0]], &history[rows[rows.len() - 1]]));
        Self { kind, treatment, sensors, stretches: stretches.collect(), rows: rows.len() }
    }

    fn places(&self) -> String {
        let named: Vec<String> = self.stretches.iter().take(NAMED_STRETCHES).map(Stretch::to_string).collect();
        match self.stretches.len() - named.len() {
            0 => named.join(", "),
            more => format!("{} and {more} more", named.join(", ")),
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let rows = self.rows;
        let places = self.places();
        let sensors = listed(&self.sensors);
        match self.kind {
            FindingKind::Excluded => write!(f, "left out {rows} row(s) under `exclude`: {places}"),
            FindingKind::Off => write!(f, "left out {rows} row(s) in which the plant was off or settling: {places}"),
            FindingKind::Accepted => {
                write!(f, "took {rows} unusual row(s) as normal, since they are under `keep`: {places}")
            }
            FindingKind::Labelled => write!(f, "left out {rows} row(s) labelled as faulty: {places}"),
            FindingKind::Empty => write!(f, "left out {rows} row(s) in which most sensors gave no value: {places}"),
            FindingKind::Code(code) => {
                let code = if code.abs() < 1e15 { code.to_string() } else { format!("{code:e}") };
                write!(f, "took {code} in {sensors} for an error code, and so as missing: {places}")
            }
            FindingKind::Wild => write!(f, "took {rows} wild reading(s) of {sensors} as missing: {places}"),
            FindingKind::Frozen => write!(f, "took the frozen readings of {sensors} as missing: {places}"),
            FindingKind::StartUp => write!(f, "left out {rows} rows at the start as a start-up transient: {places}"),
            FindingKind::Stop | FindingKind::Excursion if self.treatment == Treatment::Kept => write!(
                f,
                "learnt {places} as a mode of the plant, though {sensors} behaved there as nowhere else; \
                 if that was a fault, put it under `exclude` in a plant file"
            ),
            FindingKind::Stop => {
                write!(f, "left out {places} as a stop: most sensors were far from their usual values")
            }
            FindingKind::Excursion => {
                write!(f, "left out {places} as a one-off excursion or an old fault, in {sensors}")
            }
            FindingKind::Outliers => write!(f, "left out {rows} row(s) as outliers: {places}"),
            FindingKind::Recurring => {
                write!(f, "learnt unusual values of {sensors} as normal, since they recur: {places}")
            }
            FindingKind::Counter => write!(f, "counting in training, so only a fall or a leap will alarm: {sensors}"),
        }
    }
}

/// A sentence for each of the `findings`, or one for the rest where there are many of a kind.
pub(crate) fn notes_on(findings: &[Finding]) -> Vec<String> {
    let mut notes = Vec::new();
    for alike in findings.chunk_by(|a, b| std::mem::discriminant(&a.kind) == std::mem::discriminant(&b.kind)) {
        let (named, rest) = alike.split_at(alike.len().min(NOTED_FINDINGS));
        notes.extend(named.iter().map(Finding::to_string));
        if !rest.is_empty() {
            let rows: usize = rest.iter().map(|finding| finding.rows).sum();
            notes.push(format!("found {} more like the last, with {rows} rows in all", rest.len()));
        }
    }
    notes
}
