//! The thread that has the monitor. Nothing that it does waits for a client, the broker or the webhook.

mod backlog;
mod recovery;
mod saving;
mod schedule;

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use foreshock::table::Period;
use foreshock::{Gpu, Monitor};
use hyper::StatusCode;
use tokio::sync::mpsc::Receiver;

use self::backlog::Backlog;
use self::schedule::Schedule;
use super::judging::{self, Delivery, Events};
use super::log::Part;
use super::message::{Decoded, Message, MessageFormat};
use super::model_file::WatchedModel;
use super::refusal::Refusal;
use super::service::{EngineJob, Service, Submission};
use super::snapshot::StateFolder;
use super::store::MOST_KEPT;
use crate::{Result, terminal};

/// No more jobs join a group that has this many rows, so that each group is answered soon.
const GROUP_ROWS: usize = 4096;
/// How often it looks for silent feeds and a new model, and saves the progress of open events.
const HOUSEKEEPING: Duration = Duration::from_millis(500);
/// Unless the user says otherwise, a feed is silent after this many periods.
const SILENT_PERIODS: i64 = 10;
/// But not sooner than this.
const LEAST_SILENCE: Duration = Duration::from_secs(60);
/// The period that is assumed where a model has none.
const USUAL_PERIOD: Duration = Duration::from_secs(60);

/// What the user has set.
pub struct ServiceLimits {
    /// How long an asset may go without a row.
    pub silence: Option<Period>,
    /// The most assets.
    pub assets: usize,
}

/// The monitor, with all that it needs to judge messages and to save its state.
pub struct Engine {
    gpu: Gpu,
    monitor: Monitor,
    /// How the journal's messages are read.
    format: MessageFormat,
    /// How the user has asked for messages to be read. It takes over at the next snapshot.
    asked_format: MessageFormat,
    model_file: WatchedModel,
    limits: ServiceLimits,
    folder: StateFolder,
    schedule: Schedule,
    backlog: Backlog,
    /// The number in the journal of the last message that the monitor has had.
    last_judged: i64,
    service: Arc<Service>,
    jobs: Receiver<EngineJob>,
}

impl Engine {
    /// What the transports hand their messages to.
    pub fn service(&self) -> Arc<Service> {
        self.service.clone()
    }

    /// Works until `stop` is set.
    ///
    /// # Errors
    /// The device has failed. The journal has every row that was acknowledged, for the next start.
    pub fn run(mut self, stop: &AtomicBool) -> Result {
        let mut last_housekeeping = Instant::now();
        while !stop.load(Ordering::Relaxed) {
            self.work()?;
            if last_housekeeping.elapsed() >= HOUSEKEEPING {
                self.keep_house();
                last_housekeeping = Instant::now();
            }
        }
        self.jobs.close();
        match self.save_and_wait() {
            Ok(()) => terminal::say("Stopped, with everything saved."),
            Err(cause) => terminal::say(format_args!(
                "warning: stopped without a snapshot ({cause}); nothing is lost, since the next start reads the journal"
            )),
        }
        Ok(())
    }

    /// Waits for a job, and does it together with those that have come meanwhile. They share one write to the disk.
    fn work(&mut self) -> Result {
        let mut group = Vec::new();
        let mut rows = 0;
        let mut next = self.jobs.blocking_recv();
        while let Some(job) = next {
            match job {
                EngineJob::Judge(submission) => {
                    rows += submission.messages.iter().map(|decoded| decoded.batch.len().max(1)).sum::<usize>();
                    group.push(submission);
                }
                EngineJob::Forget { asset, reply } => {
                    self.take(group)?;
                    reply.send(self.forget(&asset).map(|()| Vec::new())).ok();
                    return Ok(());
                }
                EngineJob::Tick => {}
            }
            next = if rows < GROUP_ROWS { self.jobs.try_recv().ok() } else { None };
        }
        self.take(group)
    }

    /// Writes submissions to the journal, judges them, and replies.
    fn take(&mut self, group: Vec<Submission>) -> Result {
        let mut newcomers = HashSet::new();
        let mut deliveries = Vec::new();
        let mut replies = Vec::new();
        for Submission { messages, answer, reply } in group {
            let mut delivery = Delivery::new(Vec::new(), answer);
            for decoded in messages {
                match self.admit(decoded, &mut newcomers) {
                    Ok(decoded) if decoded.batch.is_empty() => {}
                    Ok(decoded) => delivery.messages.push(decoded),
                    Err(refusal) => {
                        self.service.count_refusal(&refusal);
                        delivery.refusal = Some(refusal);
                    }
                }
            }
            deliveries.push(delivery);
            replies.push(reply);
        }
        match self.journal(&deliveries) {
            Ok(()) => judging::judge(&mut self.monitor, &self.service, &mut deliveries, self.last_judged, Events::New)?,
            Err(refusal) => deliveries.iter_mut().for_each(|delivery| delivery.refusal = Some(refusal.clone())),
        }
        if self.service.ledger().has_news() {
            self.save_events().ok();
        }
        for (delivery, reply) in deliveries.into_iter().zip(replies) {
            reply.send(delivery.outcome()).ok();
        }
        Ok(())
    }

    /// Checks that a message is decoded for the model in use, and that there is room for its assets, besides the
    /// `newcomers` of the same group.
    fn admit(&mut self, mut decoded: Decoded, newcomers: &mut HashSet<String>) -> Result<Decoded, Refusal> {
        let options = self.service.options();
        if !Arc::ptr_eq(&decoded.options, &options) {
            decoded = decoded.message.decode(options.clone())?;
        }
        if let Some(arrived) =
            self.period().and_then(|period| self.backlog.earlier_time(&decoded, &self.monitor, period))
        {
            decoded = Message { arrived, ..decoded.message }.decode(options)?;
        }
        decoded.notes.iter().for_each(|note| self.service.log().note(note));
        let fleet = self.service.fleet();
        let is_new = |asset: &&str| !fleet.assets.contains_key(*asset) && !newcomers.contains(*asset);
        let new: HashSet<&str> = decoded.batch.streams().filter(is_new).collect();
        let most = self.limits.assets;
        if !new.is_empty() && fleet.assets.len() + newcomers.len() + new.len() > most {
            let reason = format!("there is room for {most} assets; forget some, or raise --max-assets");
            self.service.log().fail(Part::Assets, format!("messages with a new asset are refused: {reason}"));
            return Err(Refusal::new(StatusCode::TOO_MANY_REQUESTS, reason));
        }
        newcomers.extend(new.into_iter().map(str::to_owned));
        Ok(decoded)
    }

    /// Writes the messages to the disk, all or none.
    fn journal(&mut self, deliveries: &[Delivery]) -> Result<(), Refusal> {
        let messages = || deliveries.iter().flat_map(|delivery| &delivery.messages).map(|decoded| &decoded.message);
        if messages().next().is_none() {
            return Ok(());
        }
        let written = self.service.store().journal(messages()).map_err(Refusal::from);
        self.last_judged = written.inspect_err(|refusal| self.service.log().fail(Part::Journal, &refusal.reason))?;
        self.service.log().recover(Part::Journal);
        self.schedule.count(messages().map(|message| message.body.len()).sum());
        Ok(())
    }

    /// Writes the ledger's changes. If that fails, they wait in memory, and the journal can give them again.
    fn save_events(&self) -> rusqlite::Result<()> {
        let saved = self.service.ledger().save(&self.service.store());
        let mut log = self.service.log();
        match &saved {
            Ok(0) => log.recover(Part::Events),
            Ok(_) => log.note(&format!("{MOST_KEPT} notices are undelivered, so the oldest are dropped")),
            Err(cause) => log.fail(Part::Events, format!("events cannot be saved, so their notices wait: {cause}")),
        }
        saved.map(drop)
    }

    fn keep_house(&mut self) {
        self.find_silences();
        self.save_events().ok();
        if self.model_file.has_changed() {
            self.take_up_model();
        }
        self.save_if_due();
    }

    /// The time from row to row, if it is known.
    fn period(&self) -> Option<Period> {
        self.format.every.or(self.monitor.model().recipe().period)
    }

    /// Opens an event for each asset whose feed has stopped.
    fn find_silences(&self) {
        let step = self.period().map_or(USUAL_PERIOD.as_nanos() as i64, Period::nanoseconds);
        let usual = Period::new(step.saturating_mul(SILENT_PERIODS).max(LEAST_SILENCE.as_nanos() as i64));
        let Some(silence) = self.limits.silence.or(usual) else { return };
        let longest_wait = Duration::from_nanos(silence.nanoseconds().unsigned_abs());
        let summary = format!("The feed has given no new row for more than {silence}");
        let fleet = self.service.fleet();
        for (name, asset) in fleet.assets.iter().filter(|(_, asset)| asset.last_heard.elapsed() > longest_wait) {
            self.service.ledger().open_silence(
                name,
                &summary,
                asset.recent.back().and_then(|recent_row| recent_row.time()),
            );
        }
    }

    /// Drops an asset that is gone for good, and closes its events.
    fn forget(&mut self, asset: &str) -> Result<(), Refusal> {
        let stream = self.monitor.streams().find(|&(_, name)| name == asset).map(|(stream, _)| stream);
        let stream = stream.ok_or_else(|| Refusal::not_found(format!("there is no asset {asset:?}")))?;
        self.forget_stream(stream, asset).map_err(|cause| Refusal::new(StatusCode::INSUFFICIENT_STORAGE, cause))
    }
}
