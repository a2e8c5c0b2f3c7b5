//! The part of `foreshock evaluate` that counts rows: scoring files against the truth, and their tables.

use std::path::{Path, PathBuf};

use foreshock::eval::call_outs::{Fault, Tally};
use foreshock::eval::metrics::{Metrics, Run};
use foreshock::table::ReadOptions;
use foreshock::{Error, Gpu, Model, Monitor, Status};
use serde::Serialize;

use crate::Result;
use crate::input::Input;
use crate::terminal::{self, percent};

/// Where some files' faults are, if no label says.
#[derive(Clone, Copy, Default)]
pub struct Truth<'a> {
    /// The first faulty row.
    pub onset: Option<u64>,
    pub faults: &'a [Fault],
}

/// The figures of one file.
#[derive(Serialize)]
pub struct FileFigures {
    file: String,
    #[serde(flatten)]
    metrics: Metrics,
}

/// The figures of some files.
pub struct Figures {
    pub files: Vec<FileFigures>,
    /// Of all their rows together, if there is any file.
    pub pooled: Option<Metrics>,
}

/// One model, tried on file after file.
pub struct Evaluator<'a> {
    gpu: &'a Gpu,
    model: &'a Model,
    /// The call-outs in all of them.
    pub tally: Tally,
    files_so_far: usize,
}

impl<'a> Evaluator<'a> {
    /// One that has seen no file yet.
    pub fn new(gpu: &'a Gpu, model: &'a Model, tally: Tally) -> Self {
        Self { gpu, model, tally, files_so_far: 0 }
    }

    /// Scores each file from a fresh start.
    pub fn measure(&mut self, paths: &[PathBuf], options: &ReadOptions, truth: Truth) -> Result<Figures> {
        let mut files = Vec::new();
        let mut all = Vec::new();
        for path in paths {
            let streams = self.score_file(path, options, truth)?;
            let metrics = Metrics::pooled(&streams)?;
            if let Some(onset) = truth.onset.filter(|_| metrics.faulty_rows == 0) {
                let problem = format!("the rows end before the onset at row {onset}, or have no readings from there");
                return Err(Error::in_file(path, problem).into());
            }
            files.push(FileFigures { file: path.display().to_string(), metrics });
            all.extend(streams);
        }
        let pooled = match &files[..] {
            [] => None,
            [only] => Some(only.metrics.clone()),
            _ => Some(Metrics::pooled(&all)?),
        };
        Ok(Figures { files, pooled })
    }

    /// The rows of each of a file's streams.
    fn score_file(&mut self, path: &Path, options: &ReadOptions, truth: Truth) -> Result<Vec<Run>> {
        let Truth { onset, faults } = truth;
        let mut monitor = Monitor::new(self.gpu, self.model)?;
        let input = Input::file(path, options.clone());
        if input.layout()?.is_reordered && onset.is_some() {
            let problem = "the rows are not in time order, so `--onset` does not say which are faulty; use `--label`";
            return Err(Error::in_file(path, problem).into());
        }
        let counter = terminal::row_counter();
        let mut streams = Vec::<Run>::new();
        let mut idle_rows = 0;
        for table in input.chunks {
            let table = table?;
            let judged = monitor.judge_table(&table)?;
            let rows = &*judged.rows;
            terminal::notes(rows.notes());
            let is_labelled = |row: usize| match rows.labels() {
                Some(labels) => labels[row],
                None => onset.is_some_and(|onset| rows.row_number(row) as u64 >= onset),
            };
            self.tally.add(self.files_so_far, &judged, faults, is_labelled);
            for (row, verdict) in judged.verdicts.iter().enumerate() {
                streams.resize_with(streams.len().max(verdict.stream + 1), Run::default);
                let stream = &mut streams[verdict.stream];
                if matches!(verdict.status, Status::NoData | Status::Off) {
                    idle_rows += 1;
                } else {
                    stream.scores.push(verdict.score);
                    stream.alarms.push(verdict.alarm);
                    stream.faulty.push(is_labelled(row) || faults.iter().any(|fault| fault.covers(rows, row)));
                }
            }
            counter.inc(table.rows() as u64);
        }
        if idle_rows > 0 {
            let path = path.display();
            terminal::say(format_args!(
                "note: {path}: {idle_rows} row(s) without any reading, or off, are not counted"
            ));
        }
        self.files_so_far += 1;
        Ok(streams)
    }
}

struct Column {
    name: &'static str,
    cell: fn(&Metrics) -> String,
}

const ROWS: Column = Column { name: "rows", cell: |metrics| metrics.rows.to_string() };
const FALSE_ALARMS: Column = Column { name: "false alarms", cell: |metrics| percent(metrics.false_alarm_rate) };
const WITH_FAULTS: [Column; 10] = [
    ROWS,
    Column { name: "faulty", cell: |metrics| metrics.faulty_rows.to_string() },
    Column { name: "detection", cell: |metrics| percent(metrics.detection_rate) },
    FALSE_ALARMS,
    Column { name: "missed", cell: |metrics| percent(metrics.missed_rate) },
    Column { name: "delay", cell: |metrics| figure(metrics.delay, 1) },
    Column { name: "to 5 in a row", cell: |metrics| figure(metrics.sustained_delay, 1) },
    Column { name: "F1", cell: |metrics| figure(metrics.f1, 3) },
    Column { name: "ROC area", cell: |metrics| figure(metrics.roc_area, 3) },
    Column { name: "PR area", cell: |metrics| figure(metrics.pr_area, 3) },
];

fn figure(value: Option<f64>, decimals: usize) -> String {
    value.map_or("-".to_owned(), |value| format!("{value:.decimals$}"))
}

impl Figures {
    /// The table of runs with faults, if there are any.
    pub fn faulty_table(&self) -> Option<String> {
        self.table("file", &WITH_FAULTS)
    }

    /// The table of runs without faults, if there are any.
    pub fn normal_table(&self) -> Option<String> {
        self.table("normal run", &[ROWS, FALSE_ALARMS])
    }

    fn table(&self, first_column: &str, columns: &[Column]) -> Option<String> {
        let pooled = self.pooled.as_ref()?;
        let row = |name: &str, metrics: &Metrics| {
            let mut row = vec![name.to_owned()];
            row.extend(columns.iter().map(|column| (column.cell)(metrics)));
            row
        };
        let mut rows: Vec<_> = self.files.iter().map(|figures| row(&figures.file, &figures.metrics)).collect();
        if rows.len() > 1 {
            rows.push(row("pooled", pooled));
        }
        let mut header = vec![first_column];
        header.extend(columns.iter().map(|column| column.name));
        Some(terminal::table(&header, rows))
    }
}
