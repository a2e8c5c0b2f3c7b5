//! A request's body or an MQTT payload, and its way through the decoder that `watch` uses.

use std::io::{Cursor, Read};
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::Args;
use foreshock::Model;
use foreshock::table::{Batch, DateOrder, Decimal, Decoder, Period, ReadOptions};
use hyper::body::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::refusal::Refusal;

/// The most rows or single readings in one message.
const MOST_ENTRIES: usize = 10_000;
/// The longest name of an asset, in bytes.
const LONGEST_NAME: usize = 256;
/// A message whose keys change on every line is slow to decode.
const DECODING_TIME: Duration = Duration::from_secs(10);
/// The entries that are decoded between two looks at these limits.
const DECODING_STEP: usize = 64;
/// The keys under which a reading gets the tag from its topic, and the time of its arrival if it has no other.
const TAG_KEY: &str = "tag of the topic";
const TIME_KEY: &str = "time";

/// How messages are read.
#[derive(Args, Clone, PartialEq, Serialize, Deserialize)]
pub struct MessageFormat {
    /// The column or key that names the asset of each row
    #[arg(long, value_name = "NAME")]
    stream: Option<String>,
    /// The column or key of times [default: the one that looks like a time]
    #[arg(long, value_name = "NAME")]
    time: Option<String>,
    /// The column or key that names the sensor of a single reading [default: by the message's structure]
    #[arg(long, value_name = "NAME")]
    tag: Option<String>,
    /// The column or key that holds a single reading [default: by the message's structure]
    #[arg(long, value_name = "NAME")]
    value: Option<String>,
    /// The order of dates such as 01/02/03: day-first, month-first or year-first
    #[arg(long, value_name = "ORDER")]
    dates: Option<DateOrder>,
    /// The decimal mark in CSV: point or comma
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
    /// Put the readings on a grid with this period, such as 10s [default: the model's]
    #[arg(long, value_name = "PERIOD")]
    pub every: Option<Period>,
    /// Keep every Nth row, after a low-pass filter [default: as when the model was fitted]
    #[arg(long, value_name = "N")]
    pub decimate: Option<usize>,
}

impl MessageFormat {
    /// The decoder's options for the sensors of a `model`.
    pub fn options(&self, model: &Model) -> ReadOptions {
        let Self { stream, time, tag, value, dates, decimal, every, decimate } = self.clone();
        ReadOptions { stream, time, tag, value, dates, decimal, every, decimate, ..model.read_options() }
    }
}

/// What has arrived, as the journal keeps it.
#[derive(Clone)]
pub struct Message {
    /// The asset that its address names.
    pub asset: Option<String>,
    /// The sensor that its topic names.
    pub tag: Option<String>,
    /// In milliseconds of Unix time.
    pub arrived: i64,
    /// When its connection began, if the broker may have kept it from before then. The journal does not need that.
    pub may_have_waited_until: Option<i64>,
    pub body: Bytes,
}

/// A message with its rows.
#[derive(Clone)]
pub struct Decoded {
    pub message: Message,
    pub batch: Batch,
    pub notes: Vec<String>,
    /// Whether it is a single reading with no time of its own.
    pub is_timed_by_arrival: bool,
    /// What it was decoded by. After a change of model, it must be decoded again.
    pub options: Arc<ReadOptions>,
}

/// A message whose first line has been read.
struct OpenedMessage {
    decoder: Decoder,
    is_timed_by_arrival: bool,
}

impl Message {
    /// One that arrives now.
    pub fn new(asset: Option<String>, tag: Option<String>, body: Bytes) -> Self {
        Self { asset, tag, arrived: jiff::Timestamp::now().as_millisecond(), may_have_waited_until: None, body }
    }

    /// All of its rows, or none.
    pub fn decode(self, options: Arc<ReadOptions>) -> Result<Decoded, Refusal> {
        let OpenedMessage { decoder, is_timed_by_arrival } = self.open(&options)?;
        let mut decoder = decoder.strict();
        let mut batch = Batch::new(decoder.names().len());
        let mut notes = Vec::new();
        let started = Instant::now();
        while let Some(part) = decoder.next_batch(DECODING_STEP).map_err(Refusal::bad)? {
            batch.append(&part, self.asset.as_deref()).map_err(Refusal::bad)?;
            notes.extend_from_slice(part.notes());
            if batch.len() > MOST_ENTRIES {
                return Err(Refusal::too_large(format!("a message holds at most {MOST_ENTRIES} rows or readings")));
            }
            if started.elapsed() > DECODING_TIME {
                return Err(Refusal::too_large("the message takes too long to decode"));
            }
        }
        if batch.streams().any(|name| name.len() > LONGEST_NAME) {
            return Err(Refusal::bad(format!("an asset's name has at most {LONGEST_NAME} bytes; shorten it")));
        }
        if decoder.has_streams() && batch.streams().any(str::is_empty) {
            return Err(Refusal::bad("a row does not name its asset; fill in the column that --stream names"));
        }
        Ok(Decoded { message: self, batch, notes, is_timed_by_arrival, options })
    }

    fn open(&self, options: &ReadOptions) -> Result<OpenedMessage, Refusal> {
        let mut options = options.clone();
        if self.asset.is_some() {
            // An empty name says that no column names the asset.
            options.stream = Some(String::new());
        }
        match &self.tag {
            Some(tag) => self.open_reading(tag, options),
            None => Ok(OpenedMessage { decoder: open_text(self.body.clone(), &options)?, is_timed_by_arrival: false }),
        }
    }

    /// Reads a bare value, or an object with a value, as a line of a long table.
    fn open_reading(&self, tag: &str, mut options: ReadOptions) -> Result<OpenedMessage, Refusal> {
        let value_key = options.value.get_or_insert_with(|| "value".to_owned()).clone();
        options.tag = Some(TAG_KEY.to_owned());
        let mut line = match serde_json::from_slice(&self.body) {
            Ok(Value::Object(object)) => object,
            Err(cause) if self.body.trim_ascii().starts_with(b"{") => {
                return Err(Refusal::bad(format!("the message is not valid JSON: {cause}")));
            }
            Ok(bare) => Map::from_iter([(value_key, bare)]),
            Err(_) => Map::from_iter([(value_key, String::from_utf8_lossy(&self.body).into())]),
        };
        line.insert(TAG_KEY.to_owned(), tag.into());
        let text = |line: &Map<String, Value>| Bytes::from(Value::from(line.clone()).to_string());
        if let Some(decoder) = open_text(text(&line), &options).ok().filter(Decoder::has_time) {
            return Ok(OpenedMessage { decoder, is_timed_by_arrival: false });
        }
        let arrived = jiff::Timestamp::from_millisecond(self.arrived).map_err(Refusal::bad)?;
        line.insert(TIME_KEY.to_owned(), arrived.to_string().into());
        options.time = Some(TIME_KEY.to_owned());
        Ok(OpenedMessage { decoder: open_text(text(&line), &options)?, is_timed_by_arrival: true })
    }
}

fn open_text(text: Bytes, options: &ReadOptions) -> Result<Decoder, Refusal> {
    // A message is whole, so its last line is not one that is still being written.
    Decoder::new(Cursor::new(text).chain(&b"\n"[..]), "the message", options).map_err(Refusal::bad)
}
