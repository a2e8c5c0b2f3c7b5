//! Having the monitor judge the messages of many senders at once, and giving each its own verdicts.

use std::collections::{BTreeMap, HashMap};

use foreshock::monitor::Judged;
use foreshock::table::Batch;
use foreshock::{Event, Model, Monitor};
use hyper::StatusCode;

use super::ledger::Ledger;
use super::message::Decoded;
use super::record::EventRecord;
use super::refusal::Refusal;
use super::service::{Answer, Service};
use crate::Result;
use crate::output::{Format, Origin, OutputLayout, VerdictWriter};

/// One sender's messages, and what has come of them.
pub struct Delivery {
    pub messages: Vec<Decoded>,
    pub answer: Answer,
    pub refusal: Option<Refusal>,
    /// Its verdicts so far, if it is to be told them.
    lines: Option<VerdictWriter<Vec<u8>>>,
}

impl Delivery {
    /// Messages that are still to be judged.
    pub fn new(messages: Vec<Decoded>, answer: Answer) -> Self {
        Self { messages, answer, refusal: None, lines: None }
    }

    /// What the sender is told.
    pub fn outcome(self) -> Result<Vec<u8>, Refusal> {
        if let Some(refusal) = self.refusal {
            return Err(refusal);
        }
        let Some(lines) = self.lines else { return Ok(Vec::new()) };
        lines.finish().map_err(|cause| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, cause))
    }
}

/// Whether the ledger is still to hear of the events of some messages. After a restart it has heard of some.
#[derive(Clone, Copy, PartialEq)]
pub enum Events {
    New,
    Recorded,
}

/// Messages that share one call of the monitor.
struct Round {
    batch: Batch,
    /// The delivery that each asset's rows came with.
    senders: HashMap<String, usize>,
}

/// Cuts the deliveries' messages into rounds, in their order.
///
/// An asset has one sender in a round, so that its verdicts find their way back. A message of the asset without a name
/// ends its round, because the monitor takes nothing after a row at which it refuses that asset's pace.
fn rounds(deliveries: &[Delivery], sensors: usize) -> Result<Vec<Round>> {
    let mut rounds: Vec<Round> = Vec::new();
    for (sender, delivery) in deliveries.iter().enumerate() {
        for Decoded { batch, .. } in &delivery.messages {
            let can_join = |round: &Round| {
                let is_free = |asset: &str| round.senders.get(asset).is_none_or(|&other| other == sender);
                !round.senders.contains_key("") && batch.streams().all(is_free)
            };
            let last = rounds.pop_if(|round| can_join(round));
            let mut round = last.unwrap_or_else(|| Round { batch: Batch::new(sensors), senders: HashMap::new() });
            round.batch.append(batch, None)?;
            round.senders.extend(batch.streams().map(|asset| (asset.to_owned(), sender)));
            rounds.push(round);
        }
    }
    Ok(rounds)
}

/// Judges the deliveries' messages, the last of which has this `number` in the journal.
///
/// # Errors
/// The device has failed.
pub fn judge(
    monitor: &mut Monitor,
    service: &Service,
    deliveries: &mut [Delivery],
    number: i64,
    events: Events,
) -> Result {
    let mut judged_rounds = Vec::new();
    for round in rounds(deliveries, monitor.model().sensors().len())? {
        let mut judged = monitor.judge(&round.batch)?;
        if let (Some(cause), Some(&sender)) = (judged.stopped.take(), round.senders.get("")) {
            let refusal = Refusal::new(StatusCode::UNPROCESSABLE_ENTITY, format!("{cause}; the rest was not taken"));
            service.count_refusal(&refusal);
            deliveries[sender].refusal = Some(refusal);
        }
        show(&round, &judged, service);
        // The expected values are for the page alone.
        judged.verdicts.iter_mut().for_each(|verdict| verdict.expected.clear());
        answer(&round, &judged, monitor.model(), deliveries)?;
        judged_rounds.push(judged);
    }
    if events == Events::New {
        // Under one lock, so that the ledger is never saved with a part of these messages' events.
        let mut ledger = service.ledger();
        record(&judged_rounds, monitor, &mut ledger);
        ledger.last_recorded = number;
    }
    Ok(())
}

/// The asset of a judged row.
fn asset<'a>(judged: &'a Judged, index: usize) -> &'a str {
    judged.rows.stream(index).unwrap_or_default()
}

/// Writes each verdict for its sender, in the columns of `detect`.
fn answer(round: &Round, judged: &Judged, model: &Model, deliveries: &mut [Delivery]) -> Result {
    for (index, verdict) in judged.verdicts.iter().enumerate() {
        let stream = asset(judged, index);
        let delivery = round.senders.get(stream).map(|&sender| &mut deliveries[sender]);
        let Some(delivery) = delivery.filter(|delivery| delivery.answer == Answer::Verdicts) else { continue };
        let lines = match &mut delivery.lines {
            Some(lines) => lines,
            none => none.insert(VerdictWriter::new(Vec::new(), &layout(model))?),
        };
        lines.write(verdict, Origin { row: verdict.row, time: judged.rows.time_text(index), stream })?;
    }
    Ok(())
}

fn layout(model: &Model) -> OutputLayout {
    OutputLayout {
        format: Format::Jsonl,
        sensors: model.names(),
        has_time: true,
        has_streams: true,
        has_shares: false,
        has_expected: false,
        has_clusters: model.sorts_events(),
    }
}

/// Gives the rows to the page, the metrics and the log.
fn show(round: &Round, judged: &Judged, service: &Service) {
    let mut fleet = service.fleet();
    round.senders.keys().for_each(|asset| fleet.add_if_new(asset));
    for (index, verdict) in judged.verdicts.iter().enumerate() {
        fleet.push(asset(judged, index), judged.rows.time_text(index), judged.rows.row(index), verdict);
    }
    service.counters.rows.inc_by(judged.verdicts.len() as u64);
    judged.rows.notes().iter().for_each(|note| service.log().note(note));
}

/// Tells the ledger of the events that the rows closed, and of those that their assets now have.
fn record(judged_rounds: &[Judged], monitor: &Monitor, ledger: &mut Ledger) {
    let mut assets_with_rows = BTreeMap::new();
    for judged in judged_rounds {
        for (index, verdict) in judged.verdicts.iter().enumerate() {
            let asset = asset(judged, index);
            if assets_with_rows.insert(verdict.stream, asset).is_none() {
                ledger.close(asset, EventRecord::is_silence);
            }
            verdict.ended_events().for_each(|event| ledger.follow_ended(asset, event, monitor.model()));
        }
    }
    for (stream, asset) in assets_with_rows {
        follow_open_events(monitor, stream, asset, ledger);
    }
}

/// Makes the ledger's open events of an `asset` those of its `stream`.
pub fn follow_open_events(monitor: &Monitor, stream: usize, asset: &str, ledger: &mut Ledger) {
    let open: Vec<&Event> = monitor.open_events(stream).collect();
    ledger.follow_open(asset, &open, monitor.model());
}
