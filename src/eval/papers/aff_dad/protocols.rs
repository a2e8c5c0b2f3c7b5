//! Public data of the kinds that the paper uses. Its own are not shared.

use crate::Result;
use crate::datasets;
use crate::eval::protocols::{Kind, Protocol, Source, Split, Test};
use crate::table::{Columns, ReadOptions, Table};

const SEEDS: [usize; 2] = [3, 1];
pub(super) const COVER: Protocol = Protocol { name: "cover", splits: SEEDS, load: |s| tabular(s, "10_cover.npz") };
pub(super) const HTTP: Protocol = Protocol { name: "http", splits: SEEDS, load: |s| tabular(s, "16_http.npz") };
pub(super) const SATELLITE: Protocol =
    Protocol { name: "satellite", splits: SEEDS, load: |s| tabular(s, "30_satellite.npz") };
/// The 30 sags at the PMU B90. Every other event's lead-in is for training, and the other events are scored.
pub(super) const SAGS: Protocol = Protocol { name: "pmu-lbnl", splits: [2, 2], load: sags };

/// The rows before a predictor with the default settings has a say. They are scored, but not counted.
const WARMING: usize = 8;
/// The last row of a file that is surely before its sag, the first that may not be, and the last that is scored.
const SAG_ROWS: [usize; 3] = [58, 61, 80];

/// The PMU's voltages, its currents, and its powers. Its angles turn with the grid's frequency, and are left out.
pub(super) fn pmu_regions() -> [Vec<String>; 3] {
    let phases = |name: fn(usize) -> String| (1..=3).map(name).collect::<Vec<_>>();
    let powers = [
        phases(|phase| format!("Active-Power-{phase} [W]")),
        phases(|phase| format!("Reactive-Power-{phase} [VAR]")),
        phases(|phase| format!("Apparent-Power-{phase} [VA]")),
    ];
    [phases(|phase| format!("L{phase}-Mag [Vrms]")), phases(|phase| format!("C{phase}-Mag [Arms]")), powers.concat()]
}

/// ADBench's protocol: at most 10,000 rows drawn at random, 70% of each class for training, outliers included.
fn tabular(source: &Source, file: &str) -> Result<Vec<Split>> {
    let options = ReadOptions { label: Some("y".to_owned()), ..ReadOptions::default() };
    let all = Table::read(source.folder("tabular")?.join(file), &options)?;
    let labels = all.labels().unwrap_or_default();
    let table =
        |rows: &[usize]| Table::new(all.names().to_vec(), rows.iter().flat_map(|&row| all.row(row)).copied().collect());
    let split = |seed: usize| {
        let (mut rng, mut rows) = (fastrand::Rng::with_seed(seed as u64), (0..labels.len()).collect::<Vec<_>>());
        rng.shuffle(&mut rows);
        let classes: (Vec<_>, Vec<_>) = rows.into_iter().take(10_000).partition(|&row| labels[row]);
        let [outliers, others] = [&classes.0, &classes.1].map(|class| class.split_at(class.len() * 7 / 10));
        // In the files outliers follow outliers, and a predictor would read the labels from that order.
        let [training, test] = [[outliers.0, others.0], [outliers.1, others.1]].map(|classes| {
            let mut rows = classes.concat();
            rng.shuffle(&mut rows);
            rows
        });
        let (scored, faulty) = (table(&[&training[..WARMING], &test].concat())?, test.iter().map(|&row| labels[row]));
        let tests = vec![Test { kind: Kind::Fault(seed), table: scored, lead_in: WARMING, faulty: faulty.collect() }];
        Ok(Split::new(table(&training)?, tests))
    };
    (1..=source.choose(SEEDS)).map(split).collect()
}

fn sags(source: &Source) -> Result<Vec<Split>> {
    let (folder, names, [quiet, onset, last]) = (source.folder("pmu-lbnl")?, pmu_regions().concat(), SAG_ROWS);
    let mut paths: Vec<_> = datasets::find("pmu-lbnl")?.files.into_iter().map(|file| file.path).collect();
    paths.retain(|path| path.ends_with("B90_raw_data.csv"));
    paths.sort_by_key(|path| path.split('/').nth(1).map(str::to_owned));
    let options = ReadOptions { columns: Columns::Named(names.clone()), ..ReadOptions::default() };
    let events = paths.iter().map(|path| Table::read(folder.join(path), &options)).collect::<Result<Vec<_>, _>>()?;
    let first = |event: &Table, rows: usize| event.values()[..rows * names.len()].to_vec();
    let split = |half: usize| {
        let (mut values, mut streams, mut tests) = (Vec::new(), Vec::new(), Vec::new());
        for (number, event) in (1..).zip(&events) {
            if number % 2 == half {
                values.append(&mut first(event, quiet));
                streams.extend(vec![format!("{number:02}"); quiet]);
            } else {
                for (kind, rows) in [(Kind::Normal, quiet), (Kind::Fault(number), last)] {
                    tests.push(Test::new(
                        kind,
                        Table::new(names.clone(), first(event, rows))?,
                        WARMING + 1,
                        Some(onset),
                    ));
                }
            }
        }
        let training = Table::new(names.clone(), values)?.with_streams(streams)?;
        Ok(Split::new(training, tests))
    };
    (0..2).map(split).collect()
}
