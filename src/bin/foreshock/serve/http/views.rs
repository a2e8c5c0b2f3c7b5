//! The JSON about assets and events, and what people say of them.

use std::collections::HashMap;
use std::fmt::Display;
use std::str::FromStr;

use foreshock::table::Period;
use foreshock::{EventKind, Model};
use serde::Serialize;
use serde_json::{Value, json};

use crate::serve::fleet::{Asset, Fleet};
use crate::serve::ledger::Ledger;
use crate::serve::record::{EventRecord, Mute};
use crate::serve::refusal::Refusal;
use crate::serve::service::Service;
use crate::serve::store::EventQuery;

/// The events in one answer, unless fewer are asked for.
const MOST_EVENTS: u32 = 1000;
/// The sensors whose recent readings are given for an asset.
const SHOWN_SENSORS: usize = 3;

/// The parameters in a request's address.
pub struct Query(HashMap<String, String>);

impl Query {
    /// From what follows the `?`.
    pub fn new(text: Option<&str>) -> Self {
        Self(form_urlencoded::parse(text.unwrap_or_default().as_bytes()).into_owned().collect())
    }

    /// The parameter with this name, if it is given.
    pub fn optional<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, Refusal> {
        let parsed = self.0.get(name).map(|text| text.parse()).transpose();
        parsed.map_err(|cause| Refusal::bad(format!("the parameter `{name}` is wrong: {cause}")))
    }

    /// The same, for one that must be.
    pub fn required<T: FromStr<Err: Display>>(&self, name: &str) -> Result<T, Refusal> {
        self.optional(name)?.ok_or_else(|| Refusal::bad(format!("the address lacks the parameter `{name}`")))
    }
}

/// How bad an asset is, by the worst of its open events.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Condition {
    Normal,
    Muted,
    Sensor,
    Fault,
}

impl Condition {
    fn of(record: &EventRecord, ledger: &Ledger) -> Self {
        match record.kind {
            _ if ledger.is_muted(record) => Self::Muted,
            EventKind::Sensor => Self::Sensor,
            _ => Self::Fault,
        }
    }
}

/// An asset in the ranking.
#[derive(Serialize)]
struct RankedAsset {
    asset: String,
    condition: Condition,
    /// Of its worst open event.
    summary: Option<String>,
    peak: Option<f32>,
    open_events: usize,
    unacknowledged: usize,
    /// Of its latest row since the service started.
    row: Option<u64>,
    time: Option<String>,
    score: Option<f32>,
    status: Option<&'static str>,
    silent_seconds: u64,
}

impl RankedAsset {
    fn new(name: &str, asset: &Asset, ledger: &Ledger) -> Self {
        let open = ledger.open_events(name);
        let condition = |record: &EventRecord| Condition::of(record, ledger);
        let worst = open.iter().max_by(|a, b| condition(a).cmp(&condition(b)).then(a.peak.total_cmp(&b.peak)));
        let latest = asset.recent.back();
        Self {
            asset: name.to_owned(),
            condition: worst.map_or(Condition::Normal, condition),
            summary: worst.map(|record| record.summary.clone()),
            peak: worst.map(|record| record.peak),
            open_events: open.len(),
            unacknowledged: open.iter().filter(|record| record.acknowledged_at.is_none()).count(),
            row: latest.map(|recent_row| recent_row.row),
            time: latest.and_then(|recent_row| recent_row.time()).map(str::to_owned),
            score: latest.map(|recent_row| recent_row.score),
            status: latest.map(|recent_row| recent_row.status.name()),
            silent_seconds: asset.last_heard.elapsed().as_secs(),
        }
    }
}

/// The assets, the worst first. Those without an event are in the order of their names.
pub fn assets(service: &Service, query: &Query) -> Result<Value, Refusal> {
    let mut ranking: Vec<RankedAsset> = {
        let fleet = service.fleet();
        let ledger = service.ledger();
        fleet.assets.iter().map(|(name, asset)| RankedAsset::new(name, asset, &ledger)).collect()
    };
    let total = ranking.len();
    let name_part = query.optional::<String>("named")?.unwrap_or_default().to_lowercase();
    ranking.retain(|ranked| ranked.asset.to_lowercase().contains(&name_part));
    let peak = |ranked: &RankedAsset| ranked.peak.unwrap_or_default();
    ranking.sort_by(|a, b| b.condition.cmp(&a.condition).then(peak(b).total_cmp(&peak(a))));
    ranking.truncate(query.optional("limit")?.unwrap_or(usize::MAX));
    Ok(json!({ "assets": ranking, "total": total, "problems": service.log().problems() }))
}

/// The events, the newest first.
pub fn events(service: &Service, query: &Query) -> Result<Value, Refusal> {
    let query = EventQuery {
        asset: query.optional("asset")?,
        open: query.optional("open")?,
        before: query.optional("before")?.unwrap_or(i64::MAX),
        limit: query.optional("limit")?.unwrap_or(MOST_EVENTS).min(MOST_EVENTS).into(),
    };
    let records = service.store().events(&query)?;
    let ledger = service.ledger();
    let shown = |record: &EventRecord| {
        let mut value = json!(record);
        value["muted"] = (record.open && ledger.is_muted(record)).into();
        value
    };
    Ok(json!({ "events": records.iter().map(shown).collect::<Vec<_>>() }))
}

fn find_asset<'a>(fleet: &'a Fleet, name: &str) -> Result<&'a Asset, Refusal> {
    fleet.assets.get(name).ok_or_else(|| Refusal::not_found(format!("there is no asset {name:?}")))
}

fn find_sensor(model: &Model, name: &str) -> Result<usize, Refusal> {
    let index = model.sensors().iter().position(|sensor| sensor.name == name);
    index.ok_or_else(|| Refusal::not_found(format!("the model has no sensor {name:?}")))
}

/// An asset's recent scores, and the readings and expected values of the sensor that is asked for and those that its
/// open events blame, or else of the first.
pub fn recent(service: &Service, query: &Query) -> Result<Value, Refusal> {
    let name: String = query.required("asset")?;
    let fleet = service.fleet();
    let model = fleet.model.clone();
    let asset = find_asset(&fleet, &name)?.clone();
    drop(fleet);
    let asked = query.optional::<String>("sensor")?.map(|sensor| find_sensor(&model, &sensor)).transpose()?;
    let mut shown = Vec::from_iter(asked);
    let ledger = service.ledger();
    let blamed = ledger.open_events(&name).iter().rev().flat_map(EventRecord::subjects);
    for sensor in blamed.filter_map(|sensor| find_sensor(&model, sensor).ok()) {
        if !shown.contains(&sensor) && shown.len() < SHOWN_SENSORS {
            shown.push(sensor);
        }
    }
    let mutes = json!(ledger.mutes(&name));
    drop(ledger);
    if shown.is_empty() {
        shown.push(0);
    }

    let mut rows = Vec::new();
    for recent_row in &asset.recent {
        let against = |&sensor: &usize| recent_row.comparison(sensor, &model);
        rows.push(json!({
            "row": recent_row.row,
            "time": recent_row.time(),
            "score": recent_row.score,
            "alarm": recent_row.alarm,
            "status": recent_row.status.name(),
            "in_event": recent_row.in_event,
            "readings": shown.iter().map(against).collect::<Vec<_>>(),
        }));
    }
    let described = |&sensor: &usize| json!({ "name": model.sensors()[sensor].name, "unit": model.unit(sensor) });
    let shown: Vec<Value> = shown.iter().map(described).collect();
    Ok(json!({ "asset": name, "sensors": model.names(), "shown": shown, "rows": rows, "mutes": mutes }))
}

/// Marks an event as seen.
pub fn acknowledge(service: &Service, query: &Query) -> Result<Value, Refusal> {
    let id = query.required("id")?;
    Ok(json!(service.ledger().acknowledge(id, &service.store())?))
}

/// Holds back the notices about one of an asset's sensors, for a time.
pub fn mute(service: &Service, query: &Query) -> Result<Value, Refusal> {
    let seconds = query.required::<Period>("for")?.nanoseconds() / 1_000_000_000;
    mute_until(service, query, jiff::Timestamp::now().as_second() + seconds)
}

/// Ends a mute.
pub fn unmute(service: &Service, query: &Query) -> Result<Value, Refusal> {
    mute_until(service, query, 0)
}

/// `until` is in seconds of Unix time.
fn mute_until(service: &Service, query: &Query, until: i64) -> Result<Value, Refusal> {
    let mute = Mute { asset: query.required("asset")?, sensor: query.required("sensor")?, until };
    {
        let fleet = service.fleet();
        find_asset(&fleet, &mute.asset)?;
        find_sensor(&fleet.model, &mute.sensor)?;
    }
    service.ledger().set_mute(mute.clone(), &service.store())?;
    Ok(json!(mute))
}
