//! A first pass over a file's times alone, which costs a fraction of reading it.

use std::ops::ControlFlow::{Break, Continue};

use super::ReadOptions;
use super::keys::Keys;
use super::record::Record;
use super::source::{Head, Opener, SAMPLE_CELLS};
use crate::table::time::{OrderVote, TimeParser};
use crate::table::timeline::{Entry, Origin, Readings, Rhythm, Selection};
use crate::table::{DateOrder, TableError, Time};

/// The different times of the sample that a cross-section spans.
const SECTION_TIMES: usize = 60;

/// What a file's times show.
pub struct TimeScan {
    /// The order of its dates, if they need one.
    pub dates: Option<DateOrder>,
    /// Whether the times run one way through the whole file, so that any stretch of it has every series.
    pub runs_one_way: bool,
    /// The rhythm of the chosen rows, which knows nothing of their readings; `None` if that could say nothing.
    pub rhythm: Option<Rhythm>,
}

/// A row of a cross-section.
pub struct TimedRow {
    pub time: Time,
    pub cells: Vec<String>,
}

impl TimeScan {
    /// Reads the file through for its times, unless its sample shows enough.
    pub fn of(head: &Head, keys: &Keys, open: &Opener, options: &ReadOptions) -> Result<TimeScan, TableError> {
        let mut scan = TimeScan { dates: None, runs_one_way: true, rhythm: None };
        if keys.time.is_empty() {
            return Ok(scan);
        }
        let selection = options.selection()?;
        let sample = timed_rows(head, keys, None);
        scan.dates = options.dates;
        if scan.dates.is_none() && sample.iter().any(|row| row.time.ambiguous_date().is_some()) {
            let vote = vote_on_dates(keys, open)?;
            // Only a choice of rows by time can be harmed by a wrong order that gives the evenest pace.
            let likeliest = vote.best().filter(|_| !selection.goes_by_time());
            scan.dates = if vote.is_sure() { vote.best() } else { options.like.dates.or(likeliest) };
        }
        // Where the times of the sample come again and again, it is a cross-section already.
        let ties = sample.windows(2).filter(|pair| pair[0].time == pair[1].time).count();
        let is_cross_section = keys.stream.is_none() && 2 * ties > sample.len() && options.rows.is_none();
        if !is_cross_section {
            scan.follow_times(keys, open, selection)?;
        }
        Ok(scan)
    }

    /// Finds which way the file's times run, and the rhythm of the rows in the `selection`.
    fn follow_times(&mut self, keys: &Keys, open: &Opener, mut selection: Selection) -> Result<(), TableError> {
        let mut rhythm = Rhythm::default();
        let mut parser = TimeParser::new(self.dates);
        let mut last: Option<Time> = None;
        let mut rises = false;
        let mut falls = false;
        let mut number = 0;
        open()?.scan(keys.width(), |record| {
            let text = record.joined(&keys.time);
            let time = parser.parse(&text);
            if let Some(time) = time
                && let Some(last) = last.replace(time)
            {
                let step = time.nanoseconds_since(last);
                rises |= step > 0;
                falls |= step < 0;
            }
            number += 1;
            if selection.holds(number, time, &text).unwrap_or(true) {
                let stream = record.joined(keys.stream.as_slice());
                let origin = Origin { number, time, text: &text, stream: &stream, faulty: false };
                rhythm.add(&Entry { origin, readings: Readings::Row(&[]) });
            }
            Continue(())
        });
        self.runs_one_way = !(rises && falls);
        self.rhythm = Some(rhythm);
        Ok(())
    }

    /// Whether each stream's time moves on with every chosen row.
    pub fn always_rises(&self) -> bool {
        self.rhythm.as_ref().is_some_and(Rhythm::always_rises)
    }

    /// The rows of a short stretch of time, wherever in the file they stand, in time order. It shows how the series
    /// of a file interleave, even if that is sorted by tag or by asset.
    pub fn cross_section(&self, head: &Head, keys: &Keys, open: &Opener) -> Result<Vec<TimedRow>, TableError> {
        let mut rows = timed_rows(head, keys, self.dates);
        if self.runs_one_way || rows.is_empty() {
            return Ok(rows);
        }
        let mut times: Vec<i64> = rows.iter().map(|row| row.time.nanoseconds()).collect();
        times.dedup();
        let stretch = times[0]..=times[times.len().min(SECTION_TIMES) - 1];
        let mut parser = TimeParser::new(self.dates);
        let width = head.columns.len();
        let cells = |record: &Record| (0..width).map(|at| record.get(at).text().into_owned()).collect();
        rows.clear();
        open()?.scan(width, |record| {
            let time = parser.parse(&record.joined(&keys.time)).filter(|time| stretch.contains(&time.nanoseconds()));
            rows.extend(time.map(|time| TimedRow { time, cells: cells(record) }));
            if rows.len() * width < SAMPLE_CELLS { Continue(()) } else { Break(()) }
        });
        rows.sort_by_key(|row| row.time.nanoseconds());
        Ok(rows)
    }
}

/// What all the file's dates say of their order.
fn vote_on_dates(keys: &Keys, open: &Opener) -> Result<OrderVote, TableError> {
    let mut parser = TimeParser::new(None);
    let mut vote = OrderVote::default();
    open()?.scan(keys.width(), |record| {
        if let Some(time) = parser.parse(&record.joined(&keys.time)) {
            vote.add(time);
        }
        Continue(())
    });
    Ok(vote)
}

/// The rows of the sample that have a time, in time order.
pub fn timed_rows(head: &Head, keys: &Keys, dates: Option<DateOrder>) -> Vec<TimedRow> {
    let mut parser = TimeParser::new(dates);
    let timed = |cells: &Vec<String>| {
        let parts: Vec<&str> = keys.time.iter().map(|&at| cells[at].as_str()).collect();
        Some(TimedRow { time: parser.parse(parts.join(" ").trim())?, cells: cells.clone() })
    };
    let mut rows: Vec<TimedRow> = head.sample.iter().filter_map(timed).collect();
    rows.sort_by_key(|row| row.time.nanoseconds());
    rows
}
