//! How the engine takes a snapshot, and the changes that need one: a new model, and an asset that is forgotten.

use std::time::Instant;

use foreshock::{Gpu, Model, Monitor};

use super::Engine;
use super::schedule::Writing;
use crate::serve::judging::follow_open_events;
use crate::serve::log::Part;
use crate::serve::message::MessageFormat;
use crate::serve::store::SavedSetup;
use crate::{Result, terminal};

/// A monitor for a `model` and messages in this `format`, which goes on from a `checkpoint` if there is one.
pub fn open_monitor(gpu: &Gpu, model: &Model, format: &MessageFormat, checkpoint: Option<&[u8]>) -> Result<Monitor> {
    let mut monitor = match checkpoint {
        Some(checkpoint) => Monitor::resume(gpu, model, checkpoint)?,
        None => Monitor::new(gpu, model)?,
    };
    monitor.keep_expected(true);
    monitor.set_pace(format.every, format.decimate)?;
    Ok(monitor)
}

/// A model and a format as the database keeps them.
pub fn saved_setup(model: &Model, format: &MessageFormat) -> Result<SavedSetup> {
    Ok(SavedSetup { model: model.to_bytes()?, format: serde_json::to_string(format)? })
}

impl Engine {
    /// Adopts a snapshot that has been written, or starts one that is due.
    pub(super) fn save_if_due(&mut self) {
        let outcome = match &self.schedule.writing {
            Some(writing) if writing.thread.is_finished() => self.finish_writing(),
            None if self.schedule.is_due(self.last_judged) => self.start_writing(),
            _ => Ok(()),
        };
        if let Err(cause) = outcome {
            self.service.log().fail(Part::Snapshot, format!("no snapshot can be saved, so the journal grows: {cause}"));
        }
    }

    fn start_writing(&mut self) -> Result {
        let started = Instant::now();
        let checkpoint = self.monitor.checkpoint()?;
        let held_up = started.elapsed();
        let file = self.folder.snapshot(self.schedule.latest + 1);
        let thread = std::thread::spawn(move || file.write(&checkpoint));
        self.schedule.begin(Writing { thread, last_message: self.last_judged }, held_up);
        Ok(())
    }

    fn finish_writing(&mut self) -> Result {
        let Some(Writing { thread, last_message }) = self.schedule.writing.take() else { return Ok(()) };
        thread.join().map_err(|_| "its thread has failed")??;
        self.adopt(last_message, None)
    }

    /// Has the database name the next snapshot, which holds the messages up to `last_message`.
    fn adopt(&mut self, last_message: i64, setup: Option<&SavedSetup>) -> Result {
        // Those messages will not be judged again, so their events must be safe first.
        self.save_events()?;
        self.service.store().adopt_snapshot(self.schedule.latest + 1, last_message, setup)?;
        self.schedule.latest += 1;
        self.schedule.last_saved = last_message;
        self.folder.snapshot(self.schedule.latest).remove_others();
        self.service.log().recover(Part::Snapshot);
        Ok(())
    }

    /// Makes a `checkpoint` of the present the snapshot, before anything more is judged.
    fn save_now(&mut self, checkpoint: &[u8], setup: Option<&SavedSetup>) -> Result {
        self.finish_writing().ok();
        self.folder.snapshot(self.schedule.latest + 1).write(checkpoint)?;
        self.adopt(self.last_judged, setup)
    }

    /// Leaves nothing in the journal.
    pub(super) fn save_and_wait(&mut self) -> Result {
        self.save_now(&self.monitor.checkpoint()?, None)?;
        Ok(self.service.store().prune_journal(self.last_judged)?)
    }

    /// Goes over to the model in the file and the format that was asked for, or says why not.
    pub(super) fn take_up_model(&mut self) {
        match self.change_setup() {
            Ok(()) => self.service.log().recover(Part::Model),
            Err(cause) => {
                let path = self.model_file.path().display();
                self.service
                    .log()
                    .fail(Part::Model, format!("{path} is refused, and the earlier model goes on: {cause}"));
            }
        }
    }

    fn change_setup(&mut self) -> Result {
        let model = self.model_file.load()?;
        let setup = saved_setup(&model, &self.asked_format)?;
        if self.format == self.asked_format && setup.model == self.monitor.model().to_bytes()? {
            return Ok(());
        }
        let monitor = open_monitor(&self.gpu, &model, &self.asked_format, Some(&self.monitor.checkpoint()?))?;
        self.save_now(&monitor.checkpoint()?, Some(&setup)).inspect_err(|_| self.model_file.try_again())?;
        self.monitor = monitor;
        terminal::notes(&self.monitor.take_notes());
        self.format = self.asked_format.clone();
        self.service.set_options(self.format.options(&model));
        self.service.fleet().change_model(model);
        self.reconcile_events();
        terminal::say(format_args!("note: took up the model in {}", self.model_file.path().display()));
        Ok(())
    }

    /// Drops an asset, and takes a snapshot without it, since the journal would bring it back.
    pub(super) fn forget_stream(&mut self, stream: usize, asset: &str) -> Result {
        self.monitor.forget(stream)?;
        self.service.fleet().assets.remove(asset);
        self.service.log().recover(Part::Assets);
        self.reconcile_events();
        self.save_now(&self.monitor.checkpoint()?, None)
    }

    /// Makes the ledger's open events those of the monitor, after a change that no row brought.
    pub(super) fn reconcile_events(&self) {
        let fleet = self.service.fleet();
        let mut ledger = self.service.ledger();
        for asset in ledger.troubled_assets().iter().filter(|asset| !fleet.assets.contains_key(*asset)) {
            ledger.close(asset, |_| true);
        }
        for (stream, asset) in self.monitor.streams() {
            follow_open_events(&self.monitor, stream, asset, &mut ledger);
        }
    }
}
