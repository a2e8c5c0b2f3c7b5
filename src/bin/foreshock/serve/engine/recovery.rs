//! Going on from the state folder: the snapshot, then the journal after it, and only then any new model or options.

use foreshock::{Error, Gpu, Model};

use super::backlog::Backlog;
use super::saving::{open_monitor, saved_setup};
use super::schedule::Schedule;
use super::{Engine, GROUP_ROWS, ServiceLimits};
use crate::serve::fleet::Fleet;
use crate::serve::judging::{self, Delivery, Events};
use crate::serve::ledger::Ledger;
use crate::serve::message::MessageFormat;
use crate::serve::model_file::WatchedModel;
use crate::serve::service::{Answer, Service};
use crate::serve::snapshot::StateFolder;
use crate::serve::store::{Progress, Sink};
use crate::{Result, terminal};

impl Engine {
    /// An engine that has judged all that was ever acknowledged from this `folder`.
    pub fn start(
        gpu: Gpu,
        folder: StateFolder,
        mut model_file: WatchedModel,
        asked_format: MessageFormat,
        sinks: Vec<Sink>,
        limits: ServiceLimits,
    ) -> Result<Self> {
        let store = folder.open_store()?;
        let progress = store.progress()?;
        let has_had_rows = progress.last_saved > 0 || store.message_after(0)?.is_some();
        let saved = store.setup()?.filter(|_| has_had_rows);
        let (model, format) = match &saved {
            Some(saved) => (Model::from_bytes(&saved.model)?, serde_json::from_str(&saved.format)?),
            None => (model_file.load()?, asked_format.clone()),
        };
        let path = folder.snapshot(progress.snapshot).path();
        let resume = || open_monitor(&gpu, &model, &format, Some(&std::fs::read(&path)?));
        let monitor = match progress.last_saved {
            0 => open_monitor(&gpu, &model, &format, None)?,
            _ => resume().map_err(|cause| Error::in_file(&path, cause))?,
        };
        if saved.is_none() {
            store.adopt_snapshot(progress.snapshot, 0, Some(&saved_setup(&model, &format)?))?;
        }

        let mut fleet = Fleet::new(model.clone());
        monitor.streams().for_each(|(_, name)| fleet.add_if_new(name));
        let ledger = Ledger::load(&store, sinks)?;
        let (service, jobs) = Service::new(fleet, ledger, store, format.options(&model));
        let schedule = Schedule::new(&progress);
        let last_judged = progress.last_saved;
        let mut engine = Self {
            gpu,
            monitor,
            format,
            asked_format,
            model_file,
            limits,
            folder,
            schedule,
            backlog: Backlog::default(),
            last_judged,
            service,
            jobs,
        };
        engine.replay(&progress)?;
        engine.reconcile_events();
        if saved.is_some() {
            terminal::say(format_args!("note: going on after row {}", engine.monitor.rows()));
            engine.take_up_model();
        }
        engine.save_events().ok();
        Ok(engine)
    }

    /// Judges the journal's messages that came after the snapshot.
    fn replay(&mut self, progress: &Progress) -> Result {
        loop {
            let events = if self.last_judged < progress.last_recorded { Events::Recorded } else { Events::New };
            let last_of_kind = if events == Events::Recorded { progress.last_recorded } else { i64::MAX };
            let mut messages = Vec::new();
            let mut rows = 0;
            while rows < GROUP_ROWS && self.last_judged < last_of_kind {
                let Some((number, message)) = self.service.store().message_after(self.last_judged)? else { break };
                self.schedule.count(message.body.len());
                let decoded = message.decode(self.service.options()).map_err(|refusal| {
                    format!("message {number} of the state folder's journal cannot be read again: {}", refusal.reason)
                })?;
                rows += decoded.batch.len();
                messages.push(decoded);
                self.last_judged = number;
            }
            if messages.is_empty() {
                return Ok(());
            }
            let mut deliveries = [Delivery::new(messages, Answer::Nothing)];
            judging::judge(&mut self.monitor, &self.service, &mut deliveries, self.last_judged, events)?;
        }
    }
}
