//! `foreshock detect`

use std::io;
use std::path::PathBuf;

use clap::Args;
use foreshock::Monitor;
use foreshock::monitor::Judged;

use crate::input::Input;
use crate::options::{Device, Scoring};
use crate::output::{Destination, EventWriter, OutputLayout, VerdictWriter, each_verdict, format_of, is_standard};
use crate::{Result, terminal};

#[derive(Args)]
pub struct Detect {
    #[command(flatten)]
    scoring: Scoring,
    /// The file to score; - is standard input
    data: PathBuf,
    /// The file to write, whose ending gives its format; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Also write a line for each event to this file; with -, they take the place of the rows on standard output
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
}

impl Detect {
    pub fn run(self, device: &Device) -> Result {
        let inputs = [&self.scoring.model.path, &self.data];
        let format = format_of(&self.output, self.scoring.format)?;
        let events_only = is_standard(&self.output) && self.events.as_deref().is_some_and(is_standard);
        let verdict_file = if events_only { None } else { Some(Destination::open(&self.output, inputs)?) };
        let mut event_file = None;
        if let Some(path) = &self.events {
            let format = format_of(path, self.scoring.format)?;
            event_file = Some((Destination::open(path, inputs.into_iter().chain([&self.output]))?, format));
        }

        let model = self.scoring.model.load()?;
        let input = Input::file(&self.data, self.scoring.reading.options(model.read_options()));
        let mut monitor = Monitor::new(&device.open()?, &model)?;
        monitor.keep_shares(self.scoring.shares);
        monitor.keep_expected(self.scoring.expected);
        let layout = self.scoring.layout(&model, input.layout()?, format);
        let mut outputs = Outputs { verdicts: None, events: None };
        if let Some(file) = verdict_file {
            outputs.verdicts = Some(VerdictWriter::new(file, &layout)?);
        }
        if let Some((file, format)) = event_file {
            outputs.events = Some(EventWriter::new(file, &OutputLayout { format, ..layout }, &model)?);
        }

        let counter = (!is_standard(&self.output)).then(terminal::row_counter);
        for table in input.chunks {
            let table = table.inspect_err(|_| outputs.flush_before_error())?;
            outputs.write(&monitor.judge_table(&table)?)?;
            if let Some(counter) = &counter {
                counter.inc(table.rows() as u64);
            }
        }
        Ok(outputs.finish(&monitor)?)
    }
}

/// The outputs that were asked for.
struct Outputs {
    verdicts: Option<VerdictWriter<Destination>>,
    events: Option<EventWriter<Destination>>,
}

impl Outputs {
    fn write(&mut self, judged: &Judged) -> io::Result<()> {
        each_verdict(judged, |verdict, origin| {
            if let Some(events) = &mut self.events {
                events.write_ended(verdict, origin.stream)?;
            }
            if let Some(verdicts) = &mut self.verdicts {
                verdicts.write(verdict, origin)?;
            }
            Ok(())
        })
    }

    /// On standard output, the rows before an error are answered. A file is never given its name.
    fn flush_before_error(&mut self) {
        if let Some(verdicts) = &mut self.verdicts {
            verdicts.flush().ok();
        }
    }

    /// Adds the events that are still open. Neither file gets its name until both are whole.
    fn finish(mut self, monitor: &Monitor) -> io::Result<()> {
        if let Some(events) = &mut self.events {
            events.write_open(monitor)?;
        }
        let verdict_file = self.verdicts.map(VerdictWriter::finish).transpose()?;
        let event_file = self.events.map(EventWriter::finish).transpose()?;
        verdict_file.into_iter().chain(event_file).try_for_each(Destination::commit)
    }
}
