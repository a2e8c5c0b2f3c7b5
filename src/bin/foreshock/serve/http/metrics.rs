//! `/metrics`, in the OpenMetrics text that Prometheus reads.

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::serve::fleet::Asset;
use crate::serve::refusal::Refusal;
use crate::serve::service::{Counters, Service};

/// That of the [`text`].
pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Gauges that differ in one label.
type Gauges = Family<[(&'static str, String); 1], Gauge<f64, std::sync::atomic::AtomicU64>>;

/// What is given of one asset.
struct AssetGauges {
    name: String,
    /// It has none until it has had a row since the start.
    score: Option<f32>,
    open_events: usize,
    silent_seconds: f64,
}

/// Copies the figures out, so that the engine does not wait while they are encoded.
fn asset_gauges(service: &Service) -> Vec<AssetGauges> {
    let fleet = service.fleet();
    let ledger = service.ledger();
    let of_asset = |(name, asset): (&String, &Asset)| AssetGauges {
        name: name.clone(),
        score: asset.recent.back().map(|recent_row| recent_row.score),
        open_events: ledger.open_events(name).iter().filter(|record| !ledger.is_muted(record)).count(),
        silent_seconds: asset.last_heard.elapsed().as_secs_f64(),
    };
    fleet.assets.iter().map(of_asset).collect()
}

/// The text of all metrics.
pub fn text(service: &Service) -> Result<String, Refusal> {
    let Counters { rows, refused, latency } = &service.counters;
    let mut registry = Registry::with_prefix("foreshock");
    registry.register("rows", "Rows judged", rows.clone());
    registry.register("refused_messages", "Messages that were not taken", refused.clone());
    registry.register("verdict_seconds", "Time from the end of a request to its verdicts", latency.clone());
    // Registers a family, and gives the function that sets one of its gauges.
    let mut gauges = |name: &str, help: &str, label: &'static str| {
        let family = Gauges::default();
        registry.register(name, help, family.clone());
        move |key: &str, value: f64| _ = family.get_or_create(&[(label, key.to_owned())]).set(value)
    };
    let score = gauges("score", "The latest score, which alarms above 1", "asset");
    let open_events = gauges("open_events", "Open events that are not muted", "asset");
    let silence = gauges("silent_seconds", "Time since the latest row", "asset");
    let waiting = gauges("waiting_notices", "Notices that are not yet delivered", "sink");
    let failing = gauges("failing", "1 for a part of the service that fails", "part");

    for asset in asset_gauges(service) {
        if let Some(latest) = asset.score {
            score(&asset.name, latest.into());
        }
        open_events(&asset.name, asset.open_events as f64);
        silence(&asset.name, asset.silent_seconds);
    }
    let sinks = service.ledger().sinks().to_vec();
    for sink in sinks {
        waiting(sink.name(), service.store().waiting_notices(sink)? as f64);
    }
    for part in service.log().problems().keys() {
        failing(serde_json::json!(part).as_str().unwrap_or_default(), 1.0);
    }
    let mut text = String::new();
    encode(&mut text, &registry).map_err(|cause| Refusal::new(hyper::StatusCode::INTERNAL_SERVER_ERROR, cause))?;
    Ok(text)
}
