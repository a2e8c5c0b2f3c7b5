//! A monitor's record in an engineer's terms: faults caught, the warning before each, and false call-outs a week.
//!
//! A call-out is an event that opens. It catches a fault if it opens during it, or within the warning time before it.
//! Any other is false. So an alarm that always stands catches nothing, and its share of the time is counted too.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::Serialize;

use crate::monitor::Judged;
use crate::plant::Span;
use crate::table::{Clock, DAY, Period, Time};
use crate::{Error, Result, Status, Table};

const WEEK: i64 = 7 * DAY;
/// By default, a [`Fault`] may be foretold by a week, but by no more than this share of its run. Over a longer time a
/// call-out by chance would too often pass for a warning.
const FORETOLD_SHARE: f64 = 0.25;

/// A known fault: the time of a failure, or a [`Span`]. It parses as the latter does.
#[derive(Clone, Debug)]
pub struct Fault {
    span: Span,
    /// The time of a failure, if it was given as one time. That may lie between two rows.
    instant: Option<Time>,
    asset: Option<String>,
}

impl FromStr for Fault {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (when, asset) = match text.split_once(" of ") {
            Some((when, asset)) => (when, Some(asset.trim().to_owned())),
            None => (text, None),
        };
        let is_one_time = when.contains(':') && !when.contains('/');
        let instant = if is_one_time { when.trim().parse().ok() } else { None };
        Ok(Self { span: text.parse()?, instant, asset })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.span.fmt(f)
    }
}

impl Fault {
    /// Whether the row at `index` of a `table` lies in it.
    pub fn covers(&self, table: &Table, index: usize) -> bool {
        self.span.holds(table, index)
    }

    /// Whether its instant came between the row at `index` and the asset's row before, which had `previous_time`.
    fn came_just_before(&self, table: &Table, index: usize, previous_time: Option<Time>) -> bool {
        let has_come = |time: Option<Time>| time?.has_reached(self.instant?);
        has_come(previous_time) == Some(false)
            && has_come(table.time(index)) == Some(true)
            && self.concerns(table.stream(index).unwrap_or_default())
    }

    fn concerns(&self, asset: &str) -> bool {
        self.asset.as_deref().is_none_or(|own| own == asset)
    }
}

/// What became of one fault in one asset.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Catch {
    /// The fault as it was given, or where its label begins.
    pub fault: String,
    /// Empty if the rows name none.
    pub asset: String,
    /// Whether an event opened during it, or within the warning time before it.
    pub caught: bool,
    /// The time or the row at which the first such event opened.
    pub called_out: Option<String>,
    /// By how many rows that came before the fault began. It is negative for one that came later.
    pub warning_rows: Option<i64>,
    /// The same in seconds, if the rows have dates or times of day.
    pub warning_seconds: Option<f64>,
    /// Whether an event stood when it began, whenever that had opened.
    pub event_stood: bool,
    /// The rows in which the plant ran and an event that opened would have caught it.
    pub rows_to_catch: usize,
}

/// The record of one or more runs.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct CallOuts {
    /// Each fault of each asset.
    pub faults: Vec<Catch>,
    /// Those that were caught.
    pub caught: usize,
    /// How many would be caught, on average, by call-outs that came at random at the rate of the false ones.
    pub caught_by_chance: Option<f64>,
    /// The events that opened in normal time, which is all but the faults and the warning time before them.
    pub false_call_outs: usize,
    /// The same for a week of one asset, if the rows have times.
    pub false_call_outs_a_week: Option<f64>,
    /// The rows of normal time in which the plant ran and gave readings.
    pub normal_rows: usize,
    /// The length of normal time, with its stops and without its gaps.
    pub normal_weeks: f64,
    /// The share of those rows that alarmed.
    pub false_alarm_rate: Option<f64>,
    /// The share that lay in an event.
    pub share_in_events: Option<f64>,
}

/// The time of the row at `index`, as it was written, or else its number.
pub(super) fn row_name(table: &Table, index: usize) -> String {
    table.time_text(index).map_or_else(|| format!("row {}", table.row_number(index)), str::to_owned)
}

/// What is kept of one row.
#[derive(Clone, Copy)]
struct RowRecord {
    /// In nanoseconds, or in rows if its run has no times.
    moment: i64,
    /// Whether the plant ran and gave readings.
    is_judged: bool,
    follows_gap: bool,
    alarms: bool,
    is_in_event: bool,
    /// Whether it is neither normal nor a fault.
    is_set_aside: bool,
}

/// The opening of an event.
struct Opening {
    /// The index of its row in the [`AssetLog`].
    row: usize,
    /// That row's time or number.
    name: String,
}

/// How a fault is known.
#[derive(Clone, Copy, PartialEq)]
enum KnownFrom {
    Label,
    /// The [`Fault`] with this index.
    Fault(usize),
}

/// The rows that one fault lasted.
struct FaultStretch {
    name: String,
    known_from: KnownFrom,
    rows: RangeInclusive<usize>,
    /// The moment at which it began.
    onset: i64,
}

/// The rows of one asset in one run.
#[derive(Default)]
struct AssetLog {
    /// The faults that were named for its run.
    faults: Vec<Fault>,
    rows: Vec<RowRecord>,
    last_time: Option<Time>,
    /// The number of the event that opened last.
    latest_event: u64,
    openings: Vec<Opening>,
    stretches: Vec<FaultStretch>,
}

impl AssetLog {
    /// Notes that the latest row is faulty. A named fault has one stretch, and each unbroken run of labels has its own.
    fn mark_faulty(&mut self, known_from: KnownFrom, onset: i64, name: impl FnOnce() -> String) {
        let row = self.rows.len() - 1;
        let latest = self.stretches.iter_mut().rev().find(|stretch| stretch.known_from == known_from);
        match latest {
            Some(stretch) if known_from != KnownFrom::Label || stretch.rows.end() + 1 == row => {
                stretch.rows = *stretch.rows.start()..=row;
            }
            _ => self.stretches.push(FaultStretch { name: name(), known_from, rows: row..=row, onset }),
        }
    }

    fn moment(&self, row: usize) -> i64 {
        self.rows[row].moment
    }

    /// What became of a `stretch` of the `asset`, which events may catch from `first_row` on.
    fn catch(&self, asset: &str, stretch: &FaultStretch, first_row: usize) -> Catch {
        let next_opening = self.openings.get(self.openings.partition_point(|opening| opening.row < first_row));
        let opening = next_opening.filter(|opening| opening.row <= *stretch.rows.end());
        let seconds_early = |opening: &Opening| (stretch.onset - self.moment(opening.row)) as f64 / 1e9;
        Catch {
            fault: stretch.name.clone(),
            asset: asset.to_owned(),
            caught: opening.is_some(),
            called_out: opening.map(|opening| opening.name.clone()),
            warning_rows: opening.map(|opening| *stretch.rows.start() as i64 - opening.row as i64),
            warning_seconds: opening.filter(|_| self.last_time.is_some()).map(seconds_early),
            event_stood: self.rows[*stretch.rows.start()].is_in_event,
            rows_to_catch: self.rows[first_row..=*stretch.rows.end()].iter().filter(|row| row.is_judged).count(),
        }
    }
}

/// Counts call-outs as rows are judged.
#[derive(Default)]
pub struct Tally {
    warning: Option<Period>,
    set_aside: Vec<Span>,
    /// By run and asset.
    logs: BTreeMap<(usize, String), AssetLog>,
}

impl Tally {
    /// A tally in which an event may open this much of `warning` before a fault. The default is none for a label,
    /// which marks an onset, and for a [`Fault`] a week or a quarter of its run, whichever is less.
    pub fn new(warning: Option<Period>) -> Self {
        Self { warning, ..Self::default() }
    }

    /// Takes these periods for neither normal nor faulty.
    pub fn set_aside(&mut self, periods: Vec<Span>) {
        self.set_aside = periods;
    }

    /// Says that the next rows come from a new monitor, whose events count from 1 again.
    pub fn restart(&mut self) {
        for log in self.logs.values_mut() {
            log.latest_event = 0;
        }
    }

    /// Takes in the next rows of the `run` with this number, which has the same `faults` in every call. `is_faulty`
    /// gives the label of the row at an index.
    pub fn add(&mut self, run: usize, judged: &Judged, faults: &[Fault], is_faulty: impl Fn(usize) -> bool) {
        let table = &*judged.rows;
        let mut first_index = 0;
        for verdicts in judged.verdicts.chunk_by(|a, b| a.stream == b.stream) {
            let asset = table.stream(first_index).unwrap_or_default().to_owned();
            let new_log = || AssetLog { faults: faults.to_vec(), ..AssetLog::default() };
            let log = self.logs.entry((run, asset)).or_insert_with(new_log);
            for (index, verdict) in (first_index..).zip(verdicts) {
                let time = table.time(index).filter(|time| time.clock() != Clock::Elapsed).or(log.last_time);
                let moment = time.map_or(log.rows.len() as i64, Time::nanoseconds);
                if let Some(event) = verdict.event.filter(|&event| event > log.latest_event) {
                    log.latest_event = event;
                    log.openings.push(Opening { row: log.rows.len(), name: row_name(table, index) });
                }
                log.rows.push(RowRecord {
                    moment,
                    is_judged: !matches!(verdict.status, Status::NoData | Status::Off),
                    follows_gap: table.follows_gap(index) || log.last_time.is_none(),
                    alarms: verdict.alarm,
                    is_in_event: verdict.event.is_some(),
                    is_set_aside: self.set_aside.iter().any(|period| period.holds(table, index)),
                });
                if is_faulty(index) {
                    log.mark_faulty(KnownFrom::Label, moment, || format!("from {}", row_name(table, index)));
                }
                for (number, fault) in faults.iter().enumerate() {
                    if fault.covers(table, index) || fault.came_just_before(table, index, log.last_time) {
                        let since_failure = time.zip(fault.instant).map_or(0, |(time, at)| time.nanoseconds_since(at));
                        let onset = moment - since_failure.clamp(0, WEEK);
                        log.mark_faulty(KnownFrom::Fault(number), onset, || fault.to_string());
                    }
                }
                log.last_time = time;
            }
            first_index += verdicts.len();
        }
    }

    /// How long before a fault an event counts as its warning, in the units of a `log`'s moments.
    fn warning_time(&self, log: &AssetLog, known_from: KnownFrom) -> i64 {
        match (self.warning, known_from) {
            (Some(period), _) => period.nanoseconds(),
            (None, KnownFrom::Label) => 0,
            (None, KnownFrom::Fault(_)) => {
                let run_length = log.moment(log.rows.len() - 1) - log.moment(0);
                WEEK.min((FORETOLD_SHARE * run_length as f64) as i64)
            }
        }
    }

    /// The failures that came after a `log`'s last row, but soon enough to have been foretold in it.
    fn failures_soon_after(&self, asset: &str, log: &AssetLog) -> Vec<FaultStretch> {
        let last_row = log.rows.len() - 1;
        let mut failures = Vec::new();
        for (number, fault) in log.faults.iter().enumerate() {
            let Some((instant, last_time)) = fault.instant.zip(log.last_time) else { continue };
            let known_from = KnownFrom::Fault(number);
            let wait = instant.nanoseconds_since(last_time);
            if fault.concerns(asset) && (1..=self.warning_time(log, known_from)).contains(&wait) {
                let onset = log.moment(last_row) + wait;
                failures.push(FaultStretch { name: fault.to_string(), known_from, rows: last_row..=last_row, onset });
            }
        }
        failures
    }

    /// Whether a `fault` lies in any of the rows so far, or soon after them.
    pub fn has_seen(&self, fault: &Fault) -> bool {
        let name = fault.to_string();
        self.logs.iter().any(|((_, asset), log)| {
            log.stretches.iter().chain(&self.failures_soon_after(asset, log)).any(|stretch| stretch.name == name)
        })
    }

    /// Adds what became of each of an asset's faults to `catches`, and gives which of its rows are normal time.
    fn judge_faults(&self, asset: &str, log: &AssetLog, catches: &mut Vec<Catch>) -> Vec<bool> {
        let mut is_normal: Vec<bool> = log.rows.iter().map(|row| !row.is_set_aside).collect();
        let mut after_previous_fault = 0;
        for stretch in log.stretches.iter().chain(&self.failures_soon_after(asset, log)) {
            let start = *stretch.rows.start();
            let earliest = stretch.onset - self.warning_time(log, stretch.known_from);
            let warning_rows = log.rows[..start].iter().rev().take_while(|row| row.moment >= earliest).count();
            // What an earlier fault raised is no warning of this one.
            let first_row = (start - warning_rows).max(after_previous_fault.min(start));
            after_previous_fault = stretch.rows.end() + 1;
            is_normal[first_row..after_previous_fault].fill(false);
            catches.push(log.catch(asset, stretch, first_row));
        }
        is_normal
    }

    /// The record of all rows so far.
    ///
    /// # Errors
    /// A warning time was given for rows without times.
    pub fn call_outs(&self) -> Result<CallOuts> {
        let mut record = CallOuts::default();
        let mut rows_in_alarm = 0;
        let mut rows_in_events = 0;
        for ((_, asset), log) in &self.logs {
            if self.warning.is_some() && log.last_time.is_none() {
                let problem = "a warning time needs rows with dates or times of day, and these have none; leave it out";
                return Err(Error::Setting(problem.to_owned()));
            }
            let is_normal = self.judge_faults(asset, log, &mut record.faults);
            record.false_call_outs += log.openings.iter().filter(|opening| is_normal[opening.row]).count();
            for (index, row) in log.rows.iter().enumerate().filter(|(index, _)| is_normal[*index]) {
                if row.is_judged {
                    record.normal_rows += 1;
                    rows_in_alarm += usize::from(row.alarms);
                    rows_in_events += usize::from(row.is_in_event);
                }
                if !row.follows_gap {
                    record.normal_weeks += (row.moment - log.moment(index - 1)).max(0) as f64 / WEEK as f64;
                }
            }
        }
        record.caught = record.faults.iter().filter(|fault| fault.caught).count();
        if record.normal_weeks > 0.0 {
            record.false_call_outs_a_week = Some(record.false_call_outs as f64 / record.normal_weeks);
        }
        if record.normal_rows > 0 {
            let call_outs_a_row = record.false_call_outs as f64 / record.normal_rows as f64;
            let chance = |fault: &Catch| 1.0 - (-call_outs_a_row * fault.rows_to_catch as f64).exp();
            record.caught_by_chance = Some(record.faults.iter().map(chance).sum());
            record.false_alarm_rate = Some(rows_in_alarm as f64 / record.normal_rows as f64);
            record.share_in_events = Some(rows_in_events as f64 / record.normal_rows as f64);
        }
        Ok(record)
    }
}
