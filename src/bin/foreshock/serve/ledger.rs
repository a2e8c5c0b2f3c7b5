//! The open events, what people have said of them, and when a notice is due. The monitor decides what is an event.

use std::collections::{BTreeMap, HashMap};

use foreshock::{Event, EventKind, Model};
use serde_json::json;

use super::record::{EventRecord, Mute, now};
use super::refusal::Refusal;
use super::store::{EventQuery, Notice, Sink, Store};

/// An event has worsened when its peak is this many times what its last notice said.
const WORSENING: f32 = 2.0;

/// The events that are open, in memory, with the changes that are still to be saved.
pub struct Ledger {
    /// By asset, oldest first.
    open: HashMap<String, Vec<EventRecord>>,
    /// By asset and sensor, when each mute ends.
    mutes: HashMap<String, HashMap<String, i64>>,
    last_id: i64,
    sinks: Vec<Sink>,
    /// The last message of the journal whose events it has taken in.
    pub last_recorded: i64,
    /// What the store does not have yet.
    unsaved: BTreeMap<i64, EventRecord>,
    notices: Vec<Notice>,
    /// Whether that is more than the progress of open events.
    has_news: bool,
}

impl Ledger {
    /// Takes the open events and the mutes from the `store`. Notices will go to the `sinks`.
    pub fn load(store: &Store, sinks: Vec<Sink>) -> rusqlite::Result<Self> {
        let newest = store.events(&EventQuery { limit: 1, ..EventQuery::ALL })?;
        let mut ledger = Self {
            open: HashMap::new(),
            mutes: HashMap::new(),
            last_id: newest.first().map_or(0, |record| record.id),
            sinks,
            last_recorded: store.progress()?.last_recorded,
            unsaved: BTreeMap::new(),
            notices: Vec::new(),
            has_news: false,
        };
        for record in store.events(&EventQuery { open: Some(true), ..EventQuery::ALL })?.into_iter().rev() {
            ledger.open.entry(record.asset.clone()).or_default().push(record);
        }
        for Mute { asset, sensor, until } in store.mutes()? {
            ledger.mutes.entry(asset).or_default().insert(sensor, until);
        }
        Ok(ledger)
    }

    /// Where notices go.
    pub fn sinks(&self) -> &[Sink] {
        &self.sinks
    }

    /// An asset's, the oldest first.
    pub fn open_events(&self, asset: &str) -> &[EventRecord] {
        self.open.get(asset).map_or(&[], Vec::as_slice)
    }

    /// The assets that have an open event.
    pub fn troubled_assets(&self) -> Vec<String> {
        self.open.keys().cloned().collect()
    }

    /// Takes in an `event` that a row has closed. It may have opened in the same message.
    pub fn follow_ended(&mut self, asset: &str, event: &Event, model: &Model) {
        self.follow(asset, event, model);
        self.close(asset, |record| record.event == Some(event.number));
    }

    /// Makes an asset's open events those that the monitor has.
    pub fn follow_open(&mut self, asset: &str, events: &[&Event], model: &Model) {
        let is_gone = |number: u64| events.iter().all(|event| event.number != number);
        self.close(asset, |record| record.event.is_some_and(is_gone));
        events.iter().for_each(|event| self.follow(asset, event, model));
    }

    /// Brings the record of an `event` up to date, or begins one.
    fn follow(&mut self, asset: &str, event: &Event, model: &Model) {
        let known = self.open_events(asset).iter().find(|record| record.event == Some(event.number)).cloned();
        let mut record = known.unwrap_or_else(|| self.begin(asset));
        record.describe(event, model);
        self.update(record);
    }

    fn begin(&mut self, asset: &str) -> EventRecord {
        self.last_id += 1;
        self.has_news = true;
        EventRecord::opening(self.last_id, asset)
    }

    /// Opens an event for a feed that has stopped, unless it has one. `last_time` is that of its last row.
    pub fn open_silence(&mut self, asset: &str, summary: &str, last_time: Option<&str>) {
        if !self.open_events(asset).iter().any(EventRecord::is_silence) {
            let start_time = last_time.map(str::to_owned);
            let record =
                EventRecord { kind: EventKind::Sensor, summary: summary.to_owned(), start_time, ..self.begin(asset) };
            self.update(record);
        }
    }

    /// Closes those of an asset's events that are over.
    pub fn close(&mut self, asset: &str, is_over: impl Fn(&EventRecord) -> bool) {
        let Some(records) = self.open.get_mut(asset) else { return };
        let closed: Vec<EventRecord> = records.extract_if(.., |record| is_over(record)).collect();
        if records.is_empty() {
            self.open.remove(asset);
        }
        for mut record in closed {
            record.open = false;
            record.closed_at = Some(now());
            // Whoever heard that it opened hears that it closed, muted or not.
            if record.notices > 0 {
                self.notify(&mut record, "closed");
            }
            self.has_news = true;
            self.unsaved.insert(record.id, record);
        }
    }

    /// Keeps an open event as it now is, with any notice that is due.
    fn update(&mut self, mut record: EventRecord) {
        if !self.is_muted(&record) {
            if record.notices == 0 {
                self.notify(&mut record, "opened");
            } else if record.kind != EventKind::Sensor && record.peak / WORSENING > record.notified_peak {
                record.acknowledged_at = None;
                self.notify(&mut record, "worsened");
            }
        }
        let records = self.open.entry(record.asset.clone()).or_default();
        match records.iter_mut().find(|known| known.id == record.id) {
            Some(known) if *known == record => return,
            Some(known) => known.clone_from(&record),
            None => records.push(record.clone()),
        }
        self.unsaved.insert(record.id, record);
    }

    /// Queues a notice that an event has `opened`, `worsened` or `closed`.
    fn notify(&mut self, record: &mut EventRecord, change: &str) {
        record.notices += 1;
        record.notified_peak = record.peak;
        let mut body = json!(record);
        body["change"] = change.into();
        body["notice"] = format!("{}-{}", record.id, record.notices).into();
        self.notices.push(Notice { asset: record.asset.clone(), body: body.to_string() });
        self.has_news = true;
    }

    /// The sensors of an asset that are muted now, with the end of each mute in Unix time.
    pub fn mutes(&self, asset: &str) -> BTreeMap<&str, i64> {
        let mutes = self.mutes.get(asset).into_iter().flatten();
        let lasting = mutes.filter(|&(_, &until)| until > jiff::Timestamp::now().as_second());
        lasting.map(|(sensor, &until)| (sensor.as_str(), until)).collect()
    }

    /// Whether all the sensors that an event is about are muted.
    pub fn is_muted(&self, record: &EventRecord) -> bool {
        let mutes = self.mutes(&record.asset);
        !record.sensors.is_empty() && record.subjects().all(|sensor| mutes.contains_key(sensor.as_str()))
    }

    /// Saves a mute, and then heeds it.
    pub fn set_mute(&mut self, mute: Mute, store: &Store) -> Result<(), Refusal> {
        store.set_mute(&mute)?;
        self.mutes.entry(mute.asset).or_default().insert(mute.sensor, mute.until);
        Ok(())
    }

    /// Notes that someone has seen the event with this `id`, open or closed.
    pub fn acknowledge(&mut self, id: i64, store: &Store) -> Result<EventRecord, Refusal> {
        self.save(store)?;
        let newest = store.events(&EventQuery { before: id.saturating_add(1), limit: 1, ..EventQuery::ALL })?.pop();
        let found = newest.filter(|record| record.id == id);
        let mut record = found.ok_or_else(|| Refusal::not_found(format!("there is no event with the id {id}")))?;
        record.acknowledged_at.get_or_insert_with(now);
        store.save_events([&record].into_iter(), &[], &[], self.last_recorded)?;
        let mut open = self.open.get_mut(&record.asset).into_iter().flatten();
        if let Some(known) = open.find(|known| known.id == id) {
            known.clone_from(&record);
        }
        Ok(record)
    }

    /// Whether an event has opened, worsened or closed since the last save.
    pub fn has_news(&self) -> bool {
        self.has_news
    }

    /// Writes what has changed, and gives the number of undelivered notices that had to make room.
    pub fn save(&mut self, store: &Store) -> rusqlite::Result<usize> {
        if self.unsaved.is_empty() {
            return Ok(0);
        }
        let dropped = store.save_events(self.unsaved.values(), &self.notices, &self.sinks, self.last_recorded)?;
        self.unsaved.clear();
        self.notices.clear();
        self.has_news = false;
        Ok(dropped)
    }
}
