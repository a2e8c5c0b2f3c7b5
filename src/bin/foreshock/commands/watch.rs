//! `foreshock watch`

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use clap::Args;
use foreshock::monitor::{CheckpointFile, Idle, Judged, MAX_STREAMS};
use foreshock::table::Batch;
use foreshock::{Gpu, Model, Monitor};

use crate::input::Input;
use crate::options::{Device, Scoring};
use crate::output::{EventLog, Format, Origin, VerdictWriter, each_verdict, is_standard, keep_apart};
use crate::{Result, signals, terminal};

/// How long to wait for input before looking for a signal to stop.
const LONGEST_WAIT: Duration = Duration::from_millis(100);
/// The next save waits for this many times as long as the last one took. So a slow feed is saved after every row.
const SAVING_PAUSE: u32 = 10;

#[derive(Args)]
pub struct Watch {
    /// Keep each asset's recent rows and open events in this file, and go on from it if it exists
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Also write a line to this file when an event closes; with -, they take the place of the rows on standard output
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// Forget an asset that has been silent for this long (7d), by the others' times, or for this many of their rows
    #[arg(long, value_name = "TIME|ROWS")]
    forget_after: Option<Idle>,
    #[command(flatten)]
    scoring: Scoring,
}

impl Watch {
    pub fn run(self, device: &Device) -> Result {
        let model = self.scoring.model.load()?;
        let options = self.scoring.reading.options(model.read_options());
        self.check_outputs()?;
        let event_format =
            self.events.as_deref().map(|path| EventLog::format(path, self.scoring.format)).transpose()?;
        let checkpoint = self.checkpoint.as_ref().map(CheckpointFile::lock).transpose()?;
        let mut monitor = start(&device.open()?, &model, checkpoint.as_ref())?;
        monitor.keep_shares(self.scoring.shares);
        monitor.keep_expected(self.scoring.expected);
        monitor.set_pace(options.every, options.decimate)?;
        monitor.forget_after(self.forget_after);

        let input = Input::live(options);
        let layout = input.layout()?;
        let format = self.scoring.format.unwrap_or(if layout.is_json { Format::Jsonl } else { Format::Csv });
        let open_log = |(path, format)| EventLog::open(path, self.scoring.layout(&model, layout, format), &monitor);
        let events = self.events.as_deref().zip(event_format).map(open_log).transpose()?;
        let events_only = self.events.as_deref().is_some_and(is_standard);
        let out: Box<dyn Write> = if events_only { Box::new(io::sink()) } else { Box::new(io::stdout()) };
        let mut verdicts = VerdictWriter::new(out, &self.scoring.layout(&model, layout, format))?;
        verdicts.flush()?;
        let mut session = Session {
            last_row: Some(monitor.rows()).filter(|&rows| rows > 0),
            monitor,
            verdicts,
            events,
            checkpoint,
            has_unsaved_rows: false,
            next_save: Instant::now(),
            refused_rows: 0,
        };
        // Whatever ends the input, the rows before it are answered and saved.
        let outcome = session.follow(&input);
        let ending = session.end();
        outcome.and(ending)
    }

    /// Refuses an output that would replace the model, or the other output.
    fn check_outputs(&self) -> Result {
        let model = &self.scoring.model.path;
        if let Some(path) = &self.checkpoint {
            keep_apart(path, [model])?;
        }
        if let Some(path) = &self.events {
            keep_apart(path, self.checkpoint.iter().chain([model]))?;
        }
        Ok(())
    }
}

/// A monitor that goes on from the checkpoint if there is one, which is saved at once to show that it can be.
fn start(gpu: &Gpu, model: &Model, checkpoint: Option<&CheckpointFile>) -> Result<Monitor> {
    let Some(file) = checkpoint else { return Ok(Monitor::new(gpu, model)?) };
    let mut monitor = match file.resume(gpu, model)? {
        Some(resumed) => {
            terminal::say(format_args!("note: going on after row {}", resumed.rows()));
            resumed
        }
        None => Monitor::new(gpu, model)?,
    };
    terminal::notes(&monitor.take_notes());
    file.save(&monitor)?;
    Ok(monitor)
}

/// A feed that is being watched.
struct Session {
    monitor: Monitor,
    verdicts: VerdictWriter<Box<dyn Write>>,
    events: Option<EventLog>,
    /// After a restart, the number of the last row. Rows are then counted on, and not numbered as in the input.
    last_row: Option<u64>,
    checkpoint: Option<CheckpointFile>,
    has_unsaved_rows: bool,
    next_save: Instant,
    /// The rows of streams past the limit.
    refused_rows: usize,
}

impl Session {
    /// Answers the input until it ends or fails, or a signal comes.
    fn follow(&mut self, input: &Input<Batch>) -> Result {
        let stop = if self.checkpoint.is_some() { signals::stop_flag()? } else { Default::default() };
        while !stop.load(Ordering::Relaxed) {
            let until_save = self.next_save.saturating_duration_since(Instant::now());
            if until_save.is_zero() {
                self.save()?;
            }
            match input.chunks.recv_timeout(if self.has_unsaved_rows {
                until_save.min(LONGEST_WAIT)
            } else {
                LONGEST_WAIT
            }) {
                Ok(batch) => {
                    let judged = self.monitor.judge(&batch?)?;
                    self.has_unsaved_rows = self.checkpoint.is_some();
                    self.answer(judged)?;
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        Ok(())
    }

    fn answer(&mut self, judged: Judged) -> Result {
        self.refused_rows += judged.refused;
        each_verdict(&judged, |verdict, origin| {
            self.last_row = self.last_row.map(|row| row + 1);
            self.verdicts.write(verdict, Origin { row: self.last_row.unwrap_or(origin.row), ..origin })
        })?;
        if let Some(events) = &mut self.events {
            events.write_ended(&judged)?;
        }
        self.verdicts.flush()?;
        match judged.stopped {
            Some(cause) => Err(cause.into()),
            None => Ok(()),
        }
    }

    fn save(&mut self) -> Result {
        let Some(file) = self.checkpoint.as_ref().filter(|_| self.has_unsaved_rows) else { return Ok(()) };
        let started = Instant::now();
        file.save(&self.monitor)?;
        self.has_unsaved_rows = false;
        self.next_save = started + SAVING_PAUSE * started.elapsed();
        Ok(())
    }

    /// Saves the state, or else judges the readings that are still waiting, and ends the output.
    fn end(mut self) -> Result {
        self.save()?;
        if self.checkpoint.is_none() {
            let judged = self.monitor.flush()?;
            self.answer(judged)?;
        } else if self.monitor.waiting_streams() > 0 {
            terminal::say("note: the last readings wait in the checkpoint for the rest of their row");
        }
        terminal::notes(self.monitor.dropped_note().as_slice());
        if let Some(events) = &mut self.events {
            events.write_open(&self.monitor)?;
        }
        self.verdicts.finish()?.flush()?;
        if self.refused_rows > 0 {
            let advice = "`--forget-after` makes room by forgetting idle ones";
            return Err(format!(
                "{} row(s) were refused, of streams past the limit of {MAX_STREAMS}; {advice}",
                self.refused_rows
            )
            .into());
        }
        Ok(())
    }
}
