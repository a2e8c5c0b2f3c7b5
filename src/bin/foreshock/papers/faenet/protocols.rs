//! The paper's transfer tasks. The target data are the training rows, so no row that is scored is among them.

use std::ops::Range;

use foreshock::eval::protocols::{Count, Kind, Protocol, Source, Split, Test, closed_loop_with, read_rows};
use foreshock::table::{Columns, ReadOptions, Table};
use foreshock::{Result, Transfer};

/// Faults 3, 9 and 15 of the closed-loop plant, with fault 2 as the source.
pub const FROM_2: Protocol =
    Protocol { name: "tep-closed-loop, source 2", splits: Count::ONE, load: |source| plant(source, 2, [3, 9, 15]) };
/// Faults 5, 16 and 21, with fault 4 as the source.
pub const FROM_4: Protocol =
    Protocol { name: "tep-closed-loop, source 4", splits: Count::ONE, load: |source| plant(source, 4, [5, 16, 21]) };
/// The bearing at 0 HP: the defect at 3:00, with the one at 6:00 as the source.
pub const BEARING: Protocol = Protocol { name: "cwru", splits: Count::ONE, load: bearing };

fn plant(source: &Source, known: usize, targets: [usize; 3]) -> Result<Vec<Split>> {
    let path = source.folder("tep-closed-loop")?.join(format!("fault{known:02}.csv"));
    let mut split = closed_loop_with(source, "201-", &targets[..source.choose(Count { full: 3, quick: 1 })])?;
    let normal = vec![read_rows(&path, "501-2000")?];
    let faulty = vec![read_rows(&path, "2001-")?];
    split.transfer = Transfer { normal, faulty, target: vec![split.training.clone()] };
    Ok(vec![split])
}

fn bearing(source: &Source) -> Result<Vec<Split>> {
    let folder = source.folder("cwru")?;
    let names = vec!["DE_time".to_owned(), "FE_time".to_owned()];
    let options = |decimate| ReadOptions { columns: Columns::Named(names.clone()), decimate, ..ReadOptions::default() };
    // The normal record has four times the rate of the others.
    let normal = Table::read(folder.join("97_Normal_0.mat"), &options(Some(4)))?;
    let known = Table::read(folder.join("294_0.mat"), &options(None))?;
    let unknown = Table::read(folder.join("298_0.mat"), &options(None))?;
    let joined = |parts: &[(&Table, Range<usize>)]| {
        let rows = parts.iter().flat_map(|(table, rows)| rows.clone().flat_map(|row| table.row(row)));
        Table::new(names.clone(), rows.copied().collect())
    };
    let training = joined(&[(&normal, 0..4000)])?;
    let transfer = Transfer {
        normal: vec![joined(&[(&normal, 4000..8000)])?],
        faulty: vec![joined(&[(&known, 0..4000)])?],
        target: vec![training.clone()],
    };
    let fault = |number, rows| -> Result<Test> {
        Ok(Test::new(Kind::Fault(number), joined(&[(&normal, 8000..10_000), (&unknown, 0..rows)])?, 1, Some(2001)))
    };
    let normal_end = source.choose(Count { full: 30_000, quick: 14_000 });
    let tests = vec![
        fault(1, 2000)?,
        fault(2, 20_000)?,
        Test::new(Kind::Normal, joined(&[(&normal, 10_000..normal_end)])?, 1, None),
    ];
    Ok(vec![Split { training, tests, transfer }])
}
