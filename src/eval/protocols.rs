//! What to fit on, what to score and which rows count, for each benchmark. A [`Lab`](super::Lab) runs them.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::inverter::{self, Scenario};
use crate::datasets::{self, Store};
use crate::table::{Columns, ReadOptions, Table};
use crate::{Result, Transfer};

/// A number that is smaller in a quick run.
#[derive(Clone, Copy, Debug)]
pub struct Count {
    /// In a full run.
    pub full: usize,
    /// In a quick run.
    pub quick: usize,
}

impl Count {
    /// One in either.
    pub const ONE: Self = Self { full: 1, quick: 1 };
}

/// A benchmark.
#[derive(Clone, Copy, Debug)]
pub struct Protocol {
    /// Its name, which no other protocol has.
    pub name: &'static str,
    /// The number of its splits, and so of its fits.
    pub splits: Count,
    /// Reads or simulates them.
    pub load: fn(&Source) -> Result<Vec<Split>>,
}

/// Tennessee Eastman's usual 33 variables: 21 faults, the twins of faults 3 and 9, and 12 normal runs.
pub const TEP: Protocol = Protocol { name: "tep", splits: Count::ONE, load: tep };
/// Each of Tennessee Eastman's 12 normal runs in turn for training, and the others for false alarms.
pub const TEP_EACH_NORMAL_RUN: Protocol =
    Protocol { name: "tep, each normal run", splits: TEP_NORMAL_RUNS, load: tep_each_normal_run };
/// The revised plant under Ricker's control: 8 faults and 2 normal runs, fitted after the start-up transient.
pub const CLOSED_LOOP: Protocol =
    Protocol { name: "tep-closed-loop", splits: Count::ONE, load: |source| closed_loop(source, "201-") };
/// The same with the transient left in the training rows.
pub const CLOSED_LOOP_WITH_TRANSIENT: Protocol =
    Protocol { name: "tep-closed-loop with transient", splits: Count::ONE, load: |source| closed_loop(source, "1-") };
/// SKAB's 34 experiments, each fitted on its first 400 rows. It has no separate normal runs.
pub const SKAB: Protocol =
    Protocol { name: "skab", splits: Count { full: 34, quick: 34usize.div_ceil(SKAB_STEP.quick) }, load: skab };
/// The real plant: a week for training, the next day as the normal run, and the fault on the morning after.
pub const PLANT: Protocol = Protocol { name: "plant", splits: Count::ONE, load: plant };
/// The simulated inverter under a steady load: fault 1 and a normal run.
pub const INVERTER_STATIONARY: Protocol = Protocol {
    name: "simulated inverter, stationary",
    splits: Count::ONE,
    load: |source| simulated(source, Scenario::Stationary, 1),
};
/// The simulated inverter under a ramping load: fault 2 and a normal run.
pub const INVERTER_NON_STATIONARY: Protocol = Protocol {
    name: "simulated inverter, non-stationary",
    splits: Count::ONE,
    load: |source| simulated(source, Scenario::NonStationary, 2),
};

const TEP_NORMAL_RUNS: Count = Count { full: 12, quick: 3 };
const CLOSED_LOOP_NORMAL_RUNS: Count = Count { full: 2, quick: 1 };
/// The step from one experiment of SKAB that is taken to the next.
const SKAB_STEP: Count = Count { full: 1, quick: 9 };
const INVERTER_ROWS: Count = Count { full: inverter::ROWS, quick: 1000 };

// Rows are numbered from 1, as in the files.
const TEP_ONSET: usize = 161;
/// The first row after the start-up transient of a closed-loop run has died away.
const CLOSED_LOOP_SETTLED: usize = 501;
const CLOSED_LOOP_ONSET: usize = 2001;
/// 06:00 on 2018-01-02.
const PLANT_ONSET: usize = 2665;

/// Where a protocol gets its data, and how much of it.
#[derive(Clone, Debug)]
pub struct Source {
    /// The data sets.
    pub store: Store,
    /// Whether to take only a few of the runs.
    pub quick: bool,
}

impl Source {
    /// The verified folder of a data set, which is fetched if need be.
    pub fn folder(&self, name: &str) -> Result<PathBuf> {
        Ok(self.store.fetch(&datasets::find(name)?, &mut |_, _| ())?)
    }

    /// The number for this kind of run.
    pub fn choose(&self, count: Count) -> usize {
        if self.quick { count.quick } else { count.full }
    }
}

/// The data of one fit, and the runs that its model scores.
#[derive(Clone, Debug)]
pub struct Split {
    /// Normal operation: all that the fit sees.
    pub training: Table,
    /// The runs to score, each from a fresh start.
    pub tests: Vec<Test>,
    /// What `faenet` learns its features from. No row that is scored is in it.
    pub transfer: Transfer,
}

impl Split {
    /// A split without transfer data.
    pub fn new(training: Table, tests: Vec<Test>) -> Self {
        Self { training, tests, transfer: Transfer::default() }
    }
}

/// What a run is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It holds the fault with this number.
    Fault(usize),
    /// It has the noise of that fault's run, but no fault.
    Twin(usize),
    /// It has no fault.
    Normal,
}

/// A run to score.
#[derive(Clone, Debug)]
pub struct Test {
    /// What it is for.
    pub kind: Kind,
    /// Its rows.
    pub table: Table,
    /// The rows at its start that are scored but not counted.
    pub lead_in: usize,
    /// Whether each row after those is faulty.
    pub faulty: Vec<bool>,
}

impl Test {
    /// A run that counts from row `first` and is faulty from row `onset`, both numbered as in its file.
    pub fn new(kind: Kind, table: Table, first: usize, onset: Option<usize>) -> Self {
        let rows = first.max(table.first_row())..table.first_row() + table.rows();
        let faulty: Vec<_> = rows.map(|row| onset.is_some_and(|onset| row >= onset)).collect();
        Self { kind, lead_in: table.rows() - faulty.len(), table, faulty }
    }
}

/// The `rows` of a file, written as in `201-` or `1-400`.
pub fn read_rows(path: &Path, rows: &str) -> Result<Table> {
    Ok(Table::read(path, &ReadOptions { rows: Some(rows.parse()?), ..ReadOptions::default() })?)
}

/// The usual 33 variables of a Tennessee Eastman file, under their names.
pub fn read_tep(path: &Path) -> Result<Table> {
    let options = ReadOptions { columns: Columns::Listed("1-22,42-52".to_owned()), ..ReadOptions::default() };
    let named = |stem: &'static str, numbers: RangeInclusive<u8>| numbers.map(move |number| format!("{stem}{number}"));
    let names = named("XMEAS", 1..=22).chain(named("XMV", 1..=11)).collect();
    Ok(Table::new(names, Table::read(path, &options)?.values().to_vec())?)
}

fn tep_normal_runs(source: &Source) -> Result<Vec<Test>> {
    let folder = source.folder("tep-controls")?;
    let run = |number| Ok(Test::new(Kind::Normal, read_tep(&folder.join(format!("normal{number:02}.dat")))?, 1, None));
    (1..=source.choose(TEP_NORMAL_RUNS)).map(run).collect()
}

fn tep(source: &Source) -> Result<Vec<Split>> {
    let folder = source.folder("tep")?;
    let controls = source.folder("tep-controls")?;
    let faults = if source.quick { vec![3, 4, 9, 15] } else { (1..=21).collect() };
    let mut tests = tep_normal_runs(source)?;
    for fault in faults {
        let table = read_tep(&folder.join(format!("d{fault:02}_te.dat")))?;
        tests.push(Test::new(Kind::Fault(fault), table, 1, Some(TEP_ONSET)));
    }
    for fault in [3, 9] {
        let table = read_tep(&controls.join(format!("twin{fault:02}.dat")))?;
        tests.push(Test::new(Kind::Twin(fault), table, TEP_ONSET, None));
    }
    Ok(vec![Split::new(read_tep(&folder.join("d00_te.dat"))?, tests)])
}

fn tep_each_normal_run(source: &Source) -> Result<Vec<Split>> {
    let runs = tep_normal_runs(source)?;
    let split = |index: usize| {
        let mut tests = runs.clone();
        Split::new(tests.remove(index).table, tests)
    };
    Ok((0..runs.len()).map(split).collect())
}

fn closed_loop(source: &Source, training_rows: &str) -> Result<Vec<Split>> {
    let faults: &[usize] = if source.quick { &[3, 9] } else { &[2, 3, 4, 5, 9, 15, 16, 21] };
    Ok(vec![closed_loop_with(source, training_rows, faults)?])
}

/// The closed-loop plant with some of its `faults`, fitted on these rows of `train.csv`.
pub fn closed_loop_with(source: &Source, training_rows: &str, faults: &[usize]) -> Result<Split> {
    let folder = source.folder("tep-closed-loop")?;
    let mut tests = Vec::new();
    for &fault in faults {
        let table = read_rows(&folder.join(format!("fault{fault:02}.csv")), "1-")?;
        tests.push(Test::new(Kind::Fault(fault), table, CLOSED_LOOP_SETTLED, Some(CLOSED_LOOP_ONSET)));
    }
    for number in 1..=source.choose(CLOSED_LOOP_NORMAL_RUNS) {
        let table = read_rows(&folder.join(format!("normal{number}.csv")), "1-")?;
        tests.push(Test::new(Kind::Normal, table, CLOSED_LOOP_SETTLED, None));
    }
    Ok(Split::new(read_rows(&folder.join("train.csv"), training_rows)?, tests))
}

fn skab(source: &Source) -> Result<Vec<Split>> {
    let folder = source.folder("skab")?;
    let files = datasets::find("skab")?.files;
    let labelled = files.iter().filter(|file| file.path.ends_with(".csv") && !file.path.starts_with("anomaly-free"));
    let test_rows =
        ReadOptions { rows: Some("401-".parse()?), label: Some("anomaly".to_owned()), ..ReadOptions::default() };
    let mut splits = Vec::new();
    for (number, file) in (1..).zip(labelled).step_by(source.choose(SKAB_STEP)) {
        let path = folder.join(&file.path);
        let table = Table::read(&path, &test_rows)?;
        let faulty = table.labels().unwrap_or_default().to_vec();
        let test = Test { kind: Kind::Fault(number), table, lead_in: 0, faulty };
        splits.push(Split::new(read_rows(&path, "1-400")?, vec![test]));
    }
    Ok(splits)
}

/// Row 145 is 2017-12-24 12:00, row 2305 is 2018-01-01 00:00, and rows 2665-2701 are 06:00-09:00 on the day after.
fn plant(source: &Source) -> Result<Vec<Split>> {
    let path = source.folder("plant")?.join("real_process_data.csv");
    let training = read_rows(&path, "145-2305")?;
    let normal = Test::new(Kind::Normal, read_rows(&path, "2306-2593")?, 1, None);
    let fault = Test::new(Kind::Fault(1), read_rows(&path, "2306-2701")?, PLANT_ONSET, Some(PLANT_ONSET));
    Ok(vec![Split::new(training, vec![normal, fault])])
}

/// Three runs of the inverter, each with a seed of its own. The faulty one is so in its second half.
fn simulated(source: &Source, scenario: Scenario, fault: usize) -> Result<Vec<Split>> {
    let rows = source.choose(INVERTER_ROWS);
    let onset = Some(rows / 2 + 1);
    let run = |onset, seed| Table::new(inverter::feature_names(), inverter::simulate(scenario, rows, onset, seed));
    let training = run(None, 1)?;
    let normal = Test::new(Kind::Normal, run(None, 2)?, 1, None);
    let faulty = Test::new(Kind::Fault(fault), run(onset, 3)?, 1, onset);
    Ok(vec![Split::new(training, vec![normal, faulty])])
}
