//! A sensor's cells to its readings.

use super::Decimal;
use super::record::{Cell, Record};
use super::source::Head;
use super::survey::Column;
use super::value::{self, CellKind};
use crate::table::names::{column, quote};
use crate::table::roles::ColumnRole;
use crate::table::{Problem, Recipe, States};

/// The sensors that start without numbers and get a note of their own about it.
const NOTED_SENSORS: usize = 5;

/// What all sensors of an input share.
#[derive(Clone)]
pub struct CellContext {
    /// The decimal mark, once a number after the sample has shown it.
    mark: Option<Decimal>,
    /// The mark that was given when the model was fitted.
    remembered_mark: Option<Decimal>,
    /// Whether a point may set thousands apart.
    point_may_mark_thousands: bool,
    /// The notes so far on text where a number should be.
    texts_noted: usize,
}

impl CellContext {
    pub fn new(head: &Head, like: &Recipe) -> CellContext {
        CellContext {
            mark: None,
            remembered_mark: like.decimal,
            point_may_mark_thousands: head.point_may_mark_thousands,
            texts_noted: 0,
        }
    }

    /// Starts again for the rows under `head`. With another separator, `1,234` may mean something else.
    pub fn forget_decimal_mark(&mut self, head: &Head) {
        self.mark = None;
        self.point_may_mark_thousands = head.point_may_mark_thousands;
    }
}

/// Reads one sensor's cells.
#[derive(Clone)]
pub struct CellReader {
    pub name: String,
    pub unit: Option<String>,
    pub states: Option<States>,
    /// Its decimal mark, once that is known.
    mark: Option<Decimal>,
    /// Whether it has shown no number but 0 and 1.
    on_off: bool,
    /// Whether the sample had no number for it, and the user has not been told.
    starts_as_text: bool,
}

impl CellReader {
    /// For a sensor in `column`, with the `states` that the file shows. Those of `like` take precedence.
    pub fn new(name: String, column: Option<&Column>, states: Option<States>, like: &Recipe) -> Result<Self, Problem> {
        let found = column.and_then(|column| column.unit.clone());
        let expected = like.units.get(&name).cloned();
        if let Some(found) = &found
            && let Some(expected) = &expected
            && found != expected
        {
            return Err(Problem::OtherUnit { sensor: name, found: found.clone(), expected: expected.clone() });
        }
        let states = like.states.get(&name).cloned().or(states);
        Ok(CellReader {
            unit: found.or(expected),
            mark: column.and_then(|column| column.mark),
            on_off: column.is_none_or(|column| column.on_off),
            starts_as_text: states.is_none() && column.is_none_or(|column| column.role == ColumnRole::Text),
            states,
            name,
        })
    }

    /// The reading in the cell `at`, or NaN.
    #[inline(always)]
    pub fn read(
        &mut self,
        record: &Record,
        at: usize,
        context: &mut CellContext,
        notes: &mut Vec<String>,
    ) -> Result<f64, Problem> {
        let reading = match record.get(at) {
            Cell::Number(number) if number.is_finite() => number,
            Cell::Number(_) | Cell::Text("") => return Ok(f64::NAN),
            Cell::Text(text) => match self.mark.and_then(|mark| value::plain(text, mark)) {
                Some(number) => number,
                None => self.read_slowly(text, record, context, notes)?,
            },
        };
        if self.on_off {
            self.on_off = reading == 0.0 || reading == 1.0 || reading.is_nan();
        }
        Ok(reading)
    }

    /// The reading in a cell that is not a plain number: a state, a number with a unit or in groups, or none.
    #[inline(never)]
    fn read_slowly(
        &mut self,
        text: &str,
        record: &Record,
        context: &mut CellContext,
        notes: &mut Vec<String>,
    ) -> Result<f64, Problem> {
        if let Some(States { off, on }) = &self.states {
            let is_word = |word: &str| text.chars().flat_map(char::to_lowercase).eq(word.chars());
            if is_word(off) {
                return Ok(0.0);
            } else if is_word(on) {
                return Ok(1.0);
            }
        }
        // A sensor that has had no number yet may show its unit now.
        if self.unit.is_none() && self.on_off && value::is_measure(text) {
            self.unit = value::quantity(text).map(|quantity| quantity.unit.to_owned());
        }
        let digits = value::without_unit(text, self.unit.as_deref());
        let mark = match self.mark.or(context.mark) {
            Some(mark) => *self.mark.insert(mark),
            None => self.settle_mark(digits, record, context, notes)?,
        };
        let switch = || value::switch(text).filter(|_| self.on_off).map(f64::from);
        let reading = value::number(digits, mark).or_else(switch);
        if reading.is_none() {
            self.note_text(text, record, context, notes);
        }
        Ok(reading.unwrap_or(f64::NAN))
    }

    /// The decimal mark for a cell while no number has shown one. The first that does settles it for good.
    fn settle_mark(
        &self,
        cell: &str,
        record: &Record,
        context: &mut CellContext,
        notes: &mut Vec<String>,
    ) -> Result<Decimal, Problem> {
        if !cell.contains(['.', ',']) || CellKind::of(cell) != CellKind::Number {
            return Ok(Decimal::Point);
        }
        let shown = value::shown_mark(cell).or_else(|| record.texts().find_map(|cell| value::shown_mark(&cell)));
        let is_ambiguous = cell.contains(',') || context.point_may_mark_thousands;
        let mark = match shown.or(context.remembered_mark.filter(|_| is_ambiguous)) {
            Some(mark) => mark,
            None if cell.contains(',') => {
                return Err(Problem::AmbiguousNumber { column: self.name.clone(), cell: cell.to_owned() });
            }
            None => {
                if is_ambiguous {
                    notes.push(format!(
                        "{}: the point of {} in {} is read as a decimal point; \
                         if it marks thousands, say `--decimal comma`",
                        record.location,
                        quote(cell),
                        column(&self.name)
                    ));
                }
                Decimal::Point
            }
        };
        Ok(*context.mark.insert(mark))
    }

    /// Tells of the first text, and of a few sensors that start with nothing else.
    fn note_text(&mut self, cell: &str, record: &Record, context: &mut CellContext, notes: &mut Vec<String>) {
        let may_be_no_sensor = std::mem::take(&mut self.starts_as_text) && context.texts_noted < NOTED_SENSORS;
        if may_be_no_sensor || context.texts_noted == 0 {
            let expected = match (&self.states, &self.unit) {
                (Some(States { off, on }), _) => format!("{} or {}", quote(off), quote(on)),
                (None, Some(unit)) => format!("a number of {}", quote(unit)),
                (None, None) => "a number".to_owned(),
            };
            notes.push(format!(
                "{}: {} in {} is not {expected}; such cells are missing values",
                record.location,
                quote(cell),
                column(&self.name)
            ));
            context.texts_noted += 1;
        }
    }
}
