//! Chooses rows by their time.

use super::ReadOptions;
use super::clock::{self, Moment, Order};
use super::record::Record;
use super::source::Opener;
use crate::table::{Problem, TableError};

/// A range of time that includes its start and not its end.
pub struct Period {
    from: Option<Moment>,
    until: Option<Moment>,
    time: Vec<usize>,
    order: Option<Order>,
    /// Whether the last row with a time was within the range.
    under_way: bool,
    /// The first and the last time, as written.
    seen: [String; 2],
}

impl Period {
    /// The period that `options` ask for, over the columns `time`.
    pub fn new(options: &ReadOptions, time: &[usize], again: Option<&Opener>) -> Result<Option<Period>, TableError> {
        let bound = |text: &String| {
            let moment = Moment::parse(text, Order::DayFirst).filter(|moment| !moment.needs_order);
            moment.ok_or_else(|| Problem::BadBound(text.clone()))
        };
        let from = options.from.as_ref().map(bound).transpose()?;
        let until = options.until.as_ref().map(bound).transpose()?;
        if from.is_none() && until.is_none() {
            return Ok(None);
        }
        if time.is_empty() {
            return Err(Problem::NoTimes.into());
        }
        let order = again.map(|again| again()).transpose()?.and_then(|table| clock::find_order(table, time));
        let under_way = from.is_none();
        Ok(Some(Period { from, until, time: time.to_vec(), order, under_way, seen: Default::default() }))
    }

    /// Whether the record is within the period. One without a time goes with the row before it.
    pub fn holds(&mut self, record: &Record) -> Result<bool, Problem> {
        let cell = record.joined(&self.time);
        if cell.is_empty() {
            return Ok(self.under_way);
        }
        let read = |order| Moment::parse(&cell, order).ok_or_else(|| Problem::BadTime(cell.to_string()));
        let within = match (self.order, read(self.order.unwrap_or(Order::DayFirst))) {
            (Some(_), moment) => self.contains(moment?, &cell)?,
            (None, Ok(moment)) if !moment.needs_order => self.contains(moment, &cell)?,
            _ => {
                // While the order is not known, both readings have to agree.
                self.order = clock::shown_order(&cell);
                let [one, other] = [Order::DayFirst, Order::MonthFirst].map(|order| self.order.unwrap_or(order));
                let within = self.contains(read(one)?, &cell)?;
                if within != self.contains(read(other)?, &cell)? {
                    return Err(Problem::AmbiguousDate(cell.into_owned()));
                }
                within
            }
        };
        let end = usize::from(!self.seen[0].is_empty());
        self.seen[end..].iter_mut().for_each(|seen| (*cell).clone_into(seen));
        self.under_way = within;
        Ok(within)
    }

    fn contains(&self, moment: Moment, cell: &str) -> Result<bool, Problem> {
        let reached = |bound: Moment| match (moment.offset, bound.offset) {
            _ if moment.dated != bound.dated => Err(Problem::UnlikeBound(cell.to_owned())),
            (Some(_), Some(_)) => Ok(moment.instant() >= bound.instant()),
            _ => Ok(moment.wall >= bound.wall),
        };
        Ok(self.from.map_or(Ok(true), reached)? && !self.until.map_or(Ok(false), reached)?)
    }

    pub fn is_under_way(&self) -> bool {
        self.under_way
    }

    /// The error for a period that held no row.
    pub fn empty(&self) -> Problem {
        let [first, last] = self.seen.clone();
        Problem::EmptyPeriod { first, last }
    }
}
