//! The SQLite database in the state folder. Every change is on the disk when its call returns.

use std::path::Path;

use rusqlite::types::{FromSql, Type};
use rusqlite::{Connection, OptionalExtension, Result, Row, ToSql, params};

use super::message::Message;
use super::record::{EventRecord, Mute};

/// That of the [`SCHEMA`].
const VERSION: i64 = 1;
const SCHEMA: &str = "
    BEGIN;
    CREATE TABLE facts (name TEXT PRIMARY KEY, value ANY NOT NULL) STRICT;
    CREATE TABLE journal (
        id INTEGER PRIMARY KEY AUTOINCREMENT, asset TEXT, tag TEXT, arrived INTEGER NOT NULL, body BLOB NOT NULL
    ) STRICT;
    CREATE TABLE events (id INTEGER PRIMARY KEY, asset TEXT NOT NULL, open INTEGER NOT NULL, record TEXT NOT NULL) STRICT;
    CREATE INDEX events_of_asset ON events (asset, id);
    CREATE TABLE outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, sink TEXT NOT NULL, asset TEXT NOT NULL, body TEXT NOT NULL) STRICT;
    CREATE INDEX outbox_of_sink ON outbox (sink, id);
    CREATE TABLE mutes (asset TEXT, sensor TEXT, until INTEGER NOT NULL, PRIMARY KEY (asset, sensor)) STRICT;
    INSERT INTO facts VALUES ('identity', lower(hex(randomblob(6)))), ('snapshot', 0), ('saved', 0), ('recorded', 0);
    PRAGMA user_version = 1;
    COMMIT;
";

/// The latest events that are kept, besides older ones that are open, and the latest notices that wait.
pub const MOST_KEPT: i64 = 100_000;

/// Where notices go.
#[derive(Clone, Copy)]
pub enum Sink {
    Webhook,
    Mqtt,
}

impl Sink {
    /// Its name in the database and in the metrics.
    pub fn name(self) -> &'static str {
        match self {
            Sink::Webhook => "webhook",
            Sink::Mqtt => "mqtt",
        }
    }
}

/// That an event has opened, worsened or closed.
pub struct Notice {
    pub asset: String,
    /// As JSON.
    pub body: String,
}

/// The model and the options by which a snapshot was made, and by which the journal after it is judged.
pub struct SavedSetup {
    pub model: Vec<u8>,
    /// As JSON.
    pub format: String,
}

/// How far the state folder has come.
pub struct Progress {
    /// The number of the latest snapshot, or 0.
    pub snapshot: i64,
    /// The last message that the snapshot holds.
    pub last_saved: i64,
    /// The last message whose events are in the database.
    pub last_recorded: i64,
}

/// Which events to give.
pub struct EventQuery {
    /// Only those of this asset.
    pub asset: Option<String>,
    /// Only those that are open, or closed.
    pub open: Option<bool>,
    /// Only those with a lower id.
    pub before: i64,
    /// At most so many.
    pub limit: i64,
}

impl EventQuery {
    /// Every event.
    pub const ALL: Self = Self { asset: None, open: None, before: i64::MAX, limit: i64::MAX };
}

/// The connection to the database.
pub struct Store(Connection);

impl Store {
    /// Opens the database, or makes a new one.
    pub fn open(path: &Path) -> crate::Result<Self> {
        let connection = Connection::open(path)?;
        connection
            .execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY;")?;
        match connection.query_row("PRAGMA user_version", [], |row| row.get(0))? {
            0 => connection.execute_batch(SCHEMA)?,
            VERSION => {}
            _ => return Err("it was written by a later release of Foreshock; use that one".into()),
        }
        Ok(Self(connection))
    }

    /// One of the named values that the folder has one of.
    fn fact<T: FromSql>(&self, name: &str) -> Result<T> {
        self.0.query_row("SELECT value FROM facts WHERE name = ?", [name], |row| row.get(0))
    }

    fn set_fact(&self, name: &str, value: impl ToSql) -> Result<()> {
        self.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", params![name, value]).map(drop)
    }

    fn execute(&self, statement: &str, parameters: &[&dyn ToSql]) -> Result<usize> {
        self.0.prepare_cached(statement)?.execute(parameters)
    }

    /// Makes all of some `changes` or none.
    fn atomically<T>(&self, changes: impl FnOnce() -> Result<T>) -> Result<T> {
        let transaction = self.0.unchecked_transaction()?;
        let outcome = changes()?;
        transaction.commit().map(|()| outcome)
    }

    /// A random word that tells this folder from any other.
    pub fn identity(&self) -> Result<String> {
        self.fact("identity")
    }

    /// How far the state folder has come.
    pub fn progress(&self) -> Result<Progress> {
        Ok(Progress {
            snapshot: self.fact("snapshot")?,
            last_saved: self.fact("saved")?,
            last_recorded: self.fact("recorded")?,
        })
    }

    /// That of the latest snapshot. A new folder has none.
    pub fn setup(&self) -> Result<Option<SavedSetup>> {
        let Some(model) = self.fact("model").optional()? else { return Ok(None) };
        Ok(Some(SavedSetup { model, format: self.fact("format")? }))
    }

    /// Makes a snapshot the one to start from. It holds the messages up to `saved`, and may have a new `setup`.
    pub fn adopt_snapshot(&self, snapshot: i64, saved: i64, setup: Option<&SavedSetup>) -> Result<()> {
        self.atomically(|| {
            self.set_fact("snapshot", snapshot)?;
            self.set_fact("saved", saved)?;
            if let Some(setup) = setup {
                self.set_fact("model", &setup.model)?;
                self.set_fact("format", &setup.format)?;
            }
            Ok(())
        })
    }

    /// Adds messages to the journal, and gives the number of the last.
    ///
    /// Twice as many of those that a snapshot holds are deleted, since deleting them all at once would hold up the rows.
    pub fn journal<'a>(&self, messages: impl Iterator<Item = &'a Message>) -> Result<i64> {
        self.atomically(|| {
            let mut count = 0;
            for Message { asset, tag, arrived, body, .. } in messages {
                let insert = "INSERT INTO journal (asset, tag, arrived, body) VALUES (?, ?, ?, ?)";
                self.execute(insert, params![asset, tag, arrived, &body[..]])?;
                count += 1;
            }
            let last = self.0.last_insert_rowid();
            self.prune_journal(2 * count).map(|()| last)
        })
    }

    /// Deletes up to `most` of the messages that a snapshot holds.
    pub fn prune_journal(&self, most: i64) -> Result<()> {
        let delete = "DELETE FROM journal
            WHERE id <= min((SELECT value FROM facts WHERE name = 'saved'), (SELECT min(id) FROM journal) + ?)";
        self.execute(delete, params![most]).map(drop)
    }

    /// The journal's message after the one with this number, with its own number.
    pub fn message_after(&self, number: i64) -> Result<Option<(i64, Message)>> {
        let select = "SELECT id, asset, tag, arrived, body FROM journal WHERE id > ? ORDER BY id LIMIT 1";
        let numbered = |row: &Row| {
            let body = row.get::<_, Vec<u8>>(4)?.into();
            Ok((row.get(0)?, Message { arrived: row.get(3)?, ..Message::new(row.get(1)?, row.get(2)?, body) }))
        };
        self.0.prepare_cached(select)?.query_row([number], numbered).optional()
    }

    /// Writes events as they stand after the message `recorded`, and queues their notices for each of the `sinks`.
    /// Gives the number of old notices that made room for them.
    pub fn save_events<'a>(
        &self,
        events: impl Iterator<Item = &'a EventRecord>,
        notices: &[Notice],
        sinks: &[Sink],
        recorded: i64,
    ) -> Result<usize> {
        self.atomically(|| {
            for event in events {
                let record = serde_json::json!(event).to_string();
                let insert = "INSERT OR REPLACE INTO events VALUES (?, ?, ?, ?)";
                self.execute(insert, params![event.id, event.asset, event.open, record])?;
            }
            for Notice { asset, body } in notices {
                for sink in sinks {
                    let insert = "INSERT INTO outbox (sink, asset, body) VALUES (?, ?, ?)";
                    self.execute(insert, params![sink.name(), asset, body])?;
                }
            }
            self.set_fact("recorded", recorded)?;
            self.execute(
                "DELETE FROM events WHERE id <= (SELECT max(id) FROM events) - ? AND NOT open",
                params![MOST_KEPT],
            )?;
            self.execute("DELETE FROM outbox WHERE id <= (SELECT max(id) FROM outbox) - ?", params![MOST_KEPT])
        })
    }

    /// The events that a query asks for, the newest first.
    pub fn events(&self, EventQuery { asset, open, before, limit }: &EventQuery) -> Result<Vec<EventRecord>> {
        let of_asset = if asset.is_some() { "asset = ?1" } else { "?1 IS NULL" };
        let select = format!(
            "SELECT record FROM events WHERE {of_asset} AND (?2 IS NULL OR open = ?2) AND id < ?3 ORDER BY id DESC LIMIT ?4"
        );
        let record = |row: &Row| {
            serde_json::from_str(&row.get::<_, String>(0)?)
                .map_err(|cause| rusqlite::Error::FromSqlConversionFailure(0, Type::Text, cause.into()))
        };
        self.0.prepare_cached(&select)?.query_map(params![asset, open, before, limit], record)?.collect()
    }

    /// The oldest notice that waits for a `sink`, with its number.
    pub fn next_notice(&self, sink: Sink) -> Result<Option<(i64, Notice)>> {
        let select = "SELECT id, asset, body FROM outbox WHERE sink = ? ORDER BY id LIMIT 1";
        let numbered = |row: &Row| Ok((row.get(0)?, Notice { asset: row.get(1)?, body: row.get(2)? }));
        self.0.prepare_cached(select)?.query_row([sink.name()], numbered).optional()
    }

    /// Takes the notice with this number out of the outbox.
    pub fn mark_delivered(&self, notice: i64) -> Result<()> {
        self.execute("DELETE FROM outbox WHERE id = ?", params![notice]).map(drop)
    }

    /// The number of notices that a `sink` has not taken yet.
    pub fn waiting_notices(&self, sink: Sink) -> Result<i64> {
        self.0.query_row("SELECT count(*) FROM outbox WHERE sink = ?", [sink.name()], |row| row.get(0))
    }

    /// All mutes, some of which may be over.
    pub fn mutes(&self) -> Result<Vec<Mute>> {
        let mute = |row: &Row| Ok(Mute { asset: row.get(0)?, sensor: row.get(1)?, until: row.get(2)? });
        self.0.prepare("SELECT asset, sensor, until FROM mutes")?.query_map([], mute)?.collect()
    }

    /// Replaces any mute of the same sensor, and deletes those that are over.
    pub fn set_mute(&self, Mute { asset, sensor, until }: &Mute) -> Result<()> {
        self.atomically(|| {
            self.execute("INSERT OR REPLACE INTO mutes VALUES (?, ?, ?)", params![asset, sensor, until])?;
            self.execute("DELETE FROM mutes WHERE until <= unixepoch()", params![]).map(drop)
        })
    }
}
