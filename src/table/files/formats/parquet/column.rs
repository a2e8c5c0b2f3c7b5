//! The values of one Parquet column, as cells.

use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::page::PageReader;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::errors::Result;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use crate::table::error::Location;
use crate::table::files::formats::timestamps::{self, DAY, Form, MICROSECOND, MILLISECOND};
use crate::table::files::record::{Cell, Record};

/// What the stored integers or bytes stand for.
#[derive(Clone, Copy)]
enum Meaning {
    Plain,
    Unsigned,
    Half,
    /// With this many digits after the point.
    Decimal(i32),
    /// Steps of this many nanoseconds since midnight.
    Clock(i128),
    /// Steps of this many nanoseconds since 1970.
    Time(i128, Form),
}

/// Decodes one column of a row group.
pub struct ColumnDecoder {
    reader: ColumnReader,
    meaning: Meaning,
    /// The definition level of a value that is not null.
    present: i16,
    /// The batch, down the column.
    pub cells: Record,
}

impl ColumnDecoder {
    pub fn new(column: ColumnDescPtr, pages: Box<dyn PageReader>) -> ColumnDecoder {
        ColumnDecoder {
            meaning: Meaning::of(&column),
            present: column.max_def_level(),
            reader: get_column_reader(column, pages),
            cells: Record::default(),
        }
    }

    /// Decodes up to `rows` cells, and returns how many there were.
    pub fn fill(&mut self, rows: usize) -> Result<usize> {
        self.cells.start(Location::default());
        let meaning = self.meaning;
        let request = Request { rows, present: self.present, cells: &mut self.cells };
        match &mut self.reader {
            ColumnReader::BoolColumnReader(reader) => request.read(reader, |cells, &value| cells.push_bool(value)),
            ColumnReader::Int32ColumnReader(reader) => request
                .read(reader, |cells, &value| meaning.push_integer(cells, value.into(), value.cast_unsigned().into())),
            ColumnReader::Int64ColumnReader(reader) => {
                request.read(reader, |cells, &value| meaning.push_integer(cells, value.into(), value.cast_unsigned()))
            }
            ColumnReader::Int96ColumnReader(reader) => {
                request.read(reader, |cells, value| timestamps::push_time(cells, value.to_nanos().into(), Form::Local))
            }
            ColumnReader::FloatColumnReader(reader) => {
                request.read(reader, |cells, &value| cells.push(Cell::Number(value.into())))
            }
            ColumnReader::DoubleColumnReader(reader) => {
                request.read(reader, |cells, &value| cells.push(Cell::Number(value)))
            }
            ColumnReader::ByteArrayColumnReader(reader) => {
                request.read(reader, |cells, value| meaning.push_bytes(cells, value.data()))
            }
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                request.read(reader, |cells, value| meaning.push_bytes(cells, value.data()))
            }
        }
    }
}

/// How many rows to decode, and where to.
struct Request<'a> {
    rows: usize,
    present: i16,
    cells: &'a mut Record,
}

impl Request<'_> {
    /// Lets `push` append each value, appends an empty cell for each null, and returns the rows.
    fn read<T: DataType>(self, reader: &mut ColumnReaderImpl<T>, push: impl Fn(&mut Record, &T::T)) -> Result<usize> {
        let mut levels = Vec::new();
        let mut values = Vec::new();
        let (rows, ..) = reader.read_records(self.rows, Some(&mut levels), None, &mut values)?;
        let mut values = values.iter();
        for row in 0..rows {
            // A column that cannot be null has no levels.
            let is_present = levels.get(row).is_none_or(|&level| level == self.present);
            let value = if is_present { values.next() } else { None };
            match value {
                Some(value) => push(self.cells, value),
                None => self.cells.push(Cell::EMPTY),
            }
        }
        Ok(rows)
    }
}

impl Meaning {
    fn of(column: &ColumnDescriptor) -> Meaning {
        use ConvertedType as Old;
        let step = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => MILLISECOND,
            TimeUnit::MICROS => MICROSECOND,
            TimeUnit::NANOS => 1,
        };
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(time)), _) => {
                Meaning::Time(step(&time.unit), if time.is_adjusted_to_u_t_c { Form::Utc } else { Form::Local })
            }
            (Some(LogicalType::Time(time)), _) => Meaning::Clock(step(&time.unit)),
            (Some(LogicalType::Float16), _) => Meaning::Half,
            (_, Old::TIMESTAMP_MILLIS) => Meaning::Time(MILLISECOND, Form::Utc),
            (_, Old::TIMESTAMP_MICROS) => Meaning::Time(MICROSECOND, Form::Utc),
            (_, Old::TIME_MILLIS) => Meaning::Clock(MILLISECOND),
            (_, Old::TIME_MICROS) => Meaning::Clock(MICROSECOND),
            (_, Old::DATE) => Meaning::Time(DAY, Form::Date),
            (_, Old::DECIMAL) => Meaning::Decimal(column.type_scale()),
            (_, Old::UINT_8 | Old::UINT_16 | Old::UINT_32 | Old::UINT_64) => Meaning::Unsigned,
            _ => Meaning::Plain,
        }
    }

    /// Appends a stored integer, which is `signed` or `unsigned` as its bits are read.
    fn push_integer(self, cells: &mut Record, signed: i128, unsigned: u64) {
        match self {
            Meaning::Unsigned => cells.push_integer(unsigned.into()),
            Meaning::Decimal(scale) => cells.push(Cell::Number(signed as f64 / 10f64.powi(scale))),
            Meaning::Clock(step) => {
                let since_midnight = jiff::SignedDuration::from_nanos((signed * step % DAY) as i64);
                cells.push_written(jiff::civil::Time::midnight().wrapping_add(since_midnight));
            }
            Meaning::Time(step, form) => timestamps::push_time(cells, signed * step, form),
            Meaning::Plain | Meaning::Half => cells.push_integer(signed),
        }
    }

    fn push_bytes(self, cells: &mut Record, bytes: &[u8]) {
        match (self, bytes) {
            (Meaning::Half, &[low, high]) => cells.push(Cell::Number(half::f16::from_le_bytes([low, high]).into())),
            (Meaning::Decimal(scale), [first, rest @ ..]) => {
                let whole =
                    rest.iter().fold(i128::from(first.cast_signed()), |whole, &byte| whole << 8 | i128::from(byte));
                Meaning::Decimal(scale).push_integer(cells, whole, 0);
            }
            _ => cells.push(Cell::Text(String::from_utf8_lossy(bytes).trim())),
        }
    }
}
