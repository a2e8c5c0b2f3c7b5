//! Rows and single readings as they arrived.

use super::entry::{Entry, Origin, Readings};
use crate::table::rows::Extras;
use crate::table::texts::Texts;
use crate::table::{Problem, TableError, Time};

/// Rows and single readings of a live feed, for [`Monitor::judge`](crate::Monitor::judge).
///
/// A `Decoder` makes batches from CSV or JSON, and a transport that has typed values fills one itself.
///
/// ```
/// use foreshock::table::Batch;
///
/// let mut batch = Batch::new(2);
/// batch.push_row("pump 7", Some("2026-10-24T12:00Z".parse()?), &[0.25, 2704.4])?;
/// batch.push_reading("pump 8", "2026-10-24T12:00:01Z".parse()?, 1, 2706.2)?;
/// assert_eq!(batch.len(), 2);
/// # Ok::<(), foreshock::table::TableError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Batch {
    sensors: usize,
    entries: Vec<StoredEntry>,
    values: Vec<f64>,
    /// The times as they were written.
    time_texts: Texts,
    streams: Texts,
    pub(crate) extras: Extras,
    pub(crate) notes: Vec<String>,
}

/// An entry without its values and its texts.
#[derive(Clone, Debug)]
struct StoredEntry {
    number: usize,
    time: Option<Time>,
    /// Where its values start.
    start: usize,
    /// The sensor of a single reading.
    sensor: Option<u32>,
    faulty: bool,
}

impl Batch {
    /// An empty batch for a model of this many sensors.
    pub fn new(sensors: usize) -> Batch {
        Batch {
            sensors,
            entries: Vec::new(),
            values: Vec::new(),
            time_texts: Texts::default(),
            streams: Texts::default(),
            extras: Extras::default(),
            notes: Vec::new(),
        }
    }

    /// Adds a row of `stream`, with a value or NaN for each sensor in the model's order.
    ///
    /// # Errors
    /// There is not one value for each sensor.
    pub fn push_row(&mut self, stream: &str, time: Option<Time>, values: &[f64]) -> Result<(), TableError> {
        if values.len() != self.sensors {
            return Err(Problem::Shape { values: values.len(), columns: self.sensors }.into());
        }
        self.push_typed(stream, time, Readings::Row(values));
        Ok(())
    }

    /// Adds one reading of the `sensor` with this index in the model. NaN says that the sensor has failed.
    ///
    /// # Errors
    /// The model has no such sensor.
    pub fn push_reading(&mut self, stream: &str, time: Time, sensor: usize, value: f64) -> Result<(), TableError> {
        if sensor >= self.sensors {
            return Err(Problem::BadColumns { item: (sensor + 1).to_string(), columns: self.sensors }.into());
        }
        self.push_typed(stream, Some(time), Readings::One { sensor, value });
        Ok(())
    }

    /// Adds all that `other` holds but for its notes, so that many messages share one call of the monitor. With a
    /// `stream`, they go to that one in place of their own.
    ///
    /// # Errors
    /// `other` is for another number of sensors.
    pub fn append(&mut self, other: &Batch, stream: Option<&str>) -> Result<(), TableError> {
        if other.sensors != self.sensors {
            return Err(Problem::Shape { values: other.sensors, columns: self.sensors }.into());
        }
        self.extras.times |= other.extras.times;
        self.extras.streams |= other.extras.streams || stream.is_some();
        for Entry { origin, readings } in (0..other.len()).map(|index| other.entry(index)) {
            self.push(&Entry { origin: Origin { stream: stream.unwrap_or(origin.stream), ..origin }, readings });
        }
        Ok(())
    }

    /// The stream of each row and single reading.
    pub fn streams(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|index| self.streams.get(index))
    }

    /// Adds an entry whose time was never text.
    fn push_typed(&mut self, stream: &str, time: Option<Time>, readings: Readings) {
        self.extras.times |= time.is_some();
        self.extras.streams |= !stream.is_empty();
        let text = time.map(|time| time.to_string()).unwrap_or_default();
        let origin = Origin { number: self.len() + 1, time, text: &text, stream, faulty: false };
        self.push(&Entry { origin, readings });
    }

    /// The rows and single readings.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// What the decoder skipped or assumed, in sentences for the user.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub(crate) fn sensors(&self) -> usize {
        self.sensors
    }

    /// About how much memory the entries take.
    #[cfg(feature = "files")]
    pub(crate) fn bytes(&self) -> usize {
        const TEXT_BYTES_PER_ENTRY: usize = 64;
        size_of_val(&self.values[..]) + self.len() * (size_of::<StoredEntry>() + TEXT_BYTES_PER_ENTRY)
    }

    pub(crate) fn push(&mut self, Entry { origin, readings }: &Entry) {
        let start = self.values.len();
        let sensor = match *readings {
            Readings::Row(values) => {
                self.values.extend_from_slice(values);
                None
            }
            Readings::One { sensor, value } => {
                self.values.push(value);
                Some(sensor as u32)
            }
        };
        self.entries.push(StoredEntry {
            number: origin.number,
            time: origin.time,
            start,
            sensor,
            faulty: origin.faulty,
        });
        self.time_texts.push(origin.text);
        self.streams.push(origin.stream);
    }

    pub(crate) fn entry(&self, index: usize) -> Entry<'_> {
        let StoredEntry { number, time, start, sensor, faulty } = self.entries[index];
        let readings = match sensor {
            Some(sensor) => Readings::One { sensor: sensor as usize, value: self.values[start] },
            None => Readings::Row(&self.values[start..][..self.sensors]),
        };
        let origin = Origin { number, time, text: self.time_texts.get(index), stream: self.streams.get(index), faulty };
        Entry { origin, readings }
    }
}
