//! Named arrays, side by side as the columns of a table.

use std::rc::Rc;

use super::timestamps;
use crate::table::error::Location;
use crate::table::files::record::{Cell, Record};
use crate::table::files::source::{Alias, Input, Opened, Opener, Source, Step, Wait};
use crate::table::files::{Columns, MAX_COLUMNS, ReadOptions};
use crate::table::names::{key, list};
use crate::table::{Problem, TableError};

/// What the bytes of an element mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ElementKind {
    Bool,
    Signed,
    Unsigned,
    Float,
    /// Steps of this many nanoseconds since 1970.
    Time(i128),
}

/// The type of an array's elements.
#[derive(Clone, Copy)]
pub struct ElementType {
    pub kind: ElementKind,
    /// 1, 2, 4 or 8.
    pub bytes: usize,
    pub big_endian: bool,
}

impl ElementType {
    /// The bits of the element that starts `data`.
    pub fn bits(self, data: &[u8]) -> u64 {
        let bytes = data[..self.bytes].iter();
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        if self.big_endian { bytes.fold(0, append) } else { bytes.rev().fold(0, append) }
    }

    /// Appends the element that starts `data` to the `record`.
    fn push(self, data: &[u8], record: &mut Record) {
        let bits = self.bits(data);
        // Shifting up and back spreads the sign over the bits that the element does not have.
        let unused = 64 - 8 * self.bytes;
        let signed = i128::from((bits << unused).cast_signed() >> unused);
        match (self.kind, self.bytes) {
            (ElementKind::Bool, _) => record.push_bool(bits != 0),
            (ElementKind::Signed, _) => record.push_integer(signed),
            (ElementKind::Unsigned, _) => record.push_integer(bits.into()),
            (ElementKind::Float, 2) => record.push(Cell::Number(half::f16::from_bits(bits as u16).into())),
            (ElementKind::Float, 4) => record.push(Cell::Number(f32::from_bits(bits as u32).into())),
            (ElementKind::Float, _) => record.push(Cell::Number(f64::from_bits(bits))),
            // This is NumPy's `NaT`.
            (ElementKind::Time(_), _) if signed == i64::MIN.into() => record.push(Cell::EMPTY),
            (ElementKind::Time(step), _) => timestamps::push_time(record, signed * step, timestamps::Form::Local),
        }
    }
}

/// The order in which a matrix's elements are stored.
#[derive(Clone, Copy)]
pub enum Order {
    /// Row after row, as in C.
    RowMajor,
    /// Column after column, as in Fortran and MATLAB.
    ColumnMajor,
}

/// A vector or a matrix, as it was stored.
pub struct StoredMatrix {
    element: ElementType,
    data: Vec<u8>,
    rows: usize,
    columns: usize,
    order: Order,
}

impl StoredMatrix {
    /// `None` unless `shape` has at most two dimensions longer than 1, and `data` has just those elements.
    pub fn new(element: ElementType, shape: &[usize], order: Order, data: Vec<u8>) -> Option<StoredMatrix> {
        let lengths: Vec<usize> = shape.iter().copied().filter(|&length| length != 1).collect();
        let rows = lengths.first().copied().unwrap_or(1);
        let columns = lengths.get(1).copied().unwrap_or(1);
        let bytes = rows.checked_mul(columns)?.checked_mul(element.bytes)?;
        let fits = lengths.len() <= 2 && bytes == data.len() && !data.is_empty();
        fits.then_some(StoredMatrix { element, data, rows, columns, order })
    }

    pub fn bytes(&self) -> u64 {
        self.data.len() as u64
    }

    /// A vector stays a column.
    fn transpose(&mut self) {
        if self.columns > 1 {
            std::mem::swap(&mut self.rows, &mut self.columns);
            self.order = match self.order {
                Order::RowMajor => Order::ColumnMajor,
                Order::ColumnMajor => Order::RowMajor,
            };
        }
    }

    /// Appends the elements of one `row` to the `record`.
    fn push_row(&self, row: usize, record: &mut Record) {
        for column in 0..self.columns {
            let index = match self.order {
                Order::RowMajor => row * self.columns + column,
                Order::ColumnMajor => column * self.rows + row,
            };
            self.element.push(&self.data[index * self.element.bytes..], record);
        }
    }
}

/// An array of a file.
pub struct Variable {
    pub name: String,
    /// The name for its columns, which is empty for the one array of a file.
    pub stem: String,
    /// `None` if it is not a vector or a matrix of real numbers.
    pub matrix: Option<StoredMatrix>,
}

/// A variable that has the table's number of rows.
struct KeptVariable {
    name: String,
    stem: String,
    matrix: StoredMatrix,
}

/// Joins the variables of one length: that of a variable which `options` name, or else that of the largest.
pub fn opener(mut variables: Vec<Variable>, options: &ReadOptions) -> Result<Opener<'_>, TableError> {
    if options.transpose {
        variables.iter_mut().flat_map(|variable| &mut variable.matrix).for_each(StoredMatrix::transpose);
    }
    let rows = table_length(&variables, options).ok_or(Problem::NoArrays)?;
    let mut kept = Vec::new();
    let mut left_out = Vec::new();
    for Variable { name, stem, matrix } in variables {
        match matrix.filter(|matrix| matrix.rows == rows) {
            Some(matrix) => kept.push(KeptVariable { name, stem, matrix }),
            None => left_out.push(name),
        }
    }
    if kept.iter().map(|variable| variable.matrix.columns).sum::<usize>() > MAX_COLUMNS {
        return Err(Problem::TooManyColumns(MAX_COLUMNS).into());
    }
    // A lone matrix comes first and goes by position, as it would in a file of its own.
    kept.sort_by_key(|variable| variable.matrix.columns == 1);
    let has_lone_matrix = kept.iter().filter(|variable| variable.matrix.columns > 1).count() == 1;
    let mut header = Vec::new();
    let mut aliases = Vec::new();
    for KeptVariable { name, stem, matrix } in &kept {
        aliases.push(Alias { name: name.clone(), columns: header.len()..header.len() + matrix.columns });
        header.extend((1..=matrix.columns).map(|column| match matrix.columns {
            1 => stem.clone(),
            _ if has_lone_matrix => String::new(),
            _ => format!("{stem}_{column}"),
        }));
    }
    let matrices: Rc<[StoredMatrix]> = kept.into_iter().map(|variable| variable.matrix).collect();
    let note =
        (!left_out.is_empty()).then(|| format!("left out for not being {rows} rows of numbers: {}", list(&left_out)));
    Ok(Box::new(move || {
        let source = Rows { matrices: matrices.clone(), rows, row: 0 };
        let mut opened = Opened::sampled(&header, source, Input::File, None)?;
        opened.head.aliases.clone_from(&aliases);
        opened.head.notes.extend(note.clone());
        Ok(opened)
    }))
}

/// The rows of the largest variable among those that `options` name, or else among all.
fn table_length(variables: &[Variable], options: &ReadOptions) -> Option<usize> {
    let asked: Vec<String> = match &options.columns {
        Columns::Sensors => Vec::new(),
        Columns::Listed(text) => text.split(',').map(key).collect(),
        Columns::Named(names) => names.iter().map(|name| key(name)).collect(),
    };
    let is_asked = |variable: &Variable| asked.contains(&key(&variable.name)) || asked.contains(&key(&variable.stem));
    let candidates = variables.iter().filter_map(|variable| Some((variable, variable.matrix.as_ref()?)));
    let (_, best) = candidates
        .filter(|(_, matrix)| matrix.rows > 1)
        .max_by_key(|(variable, matrix)| (is_asked(variable), matrix.rows * matrix.columns, matrix.rows))?;
    Some(best.rows)
}

/// The source of records for arrays.
struct Rows {
    matrices: Rc<[StoredMatrix]>,
    rows: usize,
    /// The next row, from 0.
    row: usize,
}

impl Source for Rows {
    fn next(&mut self, record: &mut Record, _: &mut Vec<String>, _: Wait) -> Result<Step, TableError> {
        if self.row == self.rows {
            return Ok(Step::End);
        }
        record.start(Location::Row(self.row + 1));
        for matrix in self.matrices.iter() {
            matrix.push_row(self.row, record);
        }
        self.row += 1;
        Ok(Step::Row)
    }
}
