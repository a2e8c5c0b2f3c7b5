//! Public data of the kinds that the paper uses. Its own are not shared.

use foreshock::Result;
use foreshock::datasets;
use foreshock::eval::protocols::{Count, Kind, Protocol, Source, Split, Test};
use foreshock::table::{Columns, ReadOptions, Table};

/// The random splits of an outlier set.
const SEEDS: Count = Count { full: 3, quick: 1 };
pub const COVER: Protocol = Protocol { name: "cover", splits: SEEDS, load: |source| tabular(source, "10_cover.npz") };
pub const HTTP: Protocol = Protocol { name: "http", splits: SEEDS, load: |source| tabular(source, "16_http.npz") };
pub const SATELLITE: Protocol =
    Protocol { name: "satellite", splits: SEEDS, load: |source| tabular(source, "30_satellite.npz") };
/// The 30 sags at the PMU B90. Every other event's lead-in is for training, and the other events are scored.
pub const SAGS: Protocol = Protocol { name: "pmu-lbnl", splits: Count { full: 2, quick: 2 }, load: sags };

/// The rows before a predictor with the default settings has a say. They are scored, but not counted.
const WARMING: usize = 8;
/// The last row of a file that is surely before its sag.
const LAST_QUIET_ROW: usize = 58;
/// The first row that counts as part of the sag.
const SAG_ONSET: usize = 61;
const LAST_SCORED_ROW: usize = 80;
/// The most rows that ADBench draws from a set.
const MOST_DRAWN: usize = 10_000;

/// The PMU's voltages, its currents, and its powers. Its angles turn with the grid's frequency, and are left out.
pub fn pmu_regions() -> [Vec<String>; 3] {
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
    let mut splits = Vec::new();
    for seed in 1..=source.choose(SEEDS) {
        let mut rng = fastrand::Rng::with_seed(seed as u64);
        let mut drawn: Vec<usize> = (0..labels.len()).collect();
        rng.shuffle(&mut drawn);
        let (outliers, others): (Vec<_>, Vec<_>) = drawn.into_iter().take(MOST_DRAWN).partition(|&row| labels[row]);
        let mut training = Vec::new();
        let mut test = Vec::new();
        for class in [outliers, others] {
            let (for_training, for_test) = class.split_at(class.len() * 7 / 10);
            training.extend(for_training);
            test.extend(for_test);
        }
        // In the files outliers follow outliers, and a predictor would read the labels from that order.
        rng.shuffle(&mut training);
        rng.shuffle(&mut test);

        let scored = table(&[&training[..WARMING], &test].concat())?;
        let faulty = test.iter().map(|&row| labels[row]).collect();
        let tests = vec![Test { kind: Kind::Fault(seed), table: scored, lead_in: WARMING, faulty }];
        splits.push(Split::new(table(&training)?, tests));
    }
    Ok(splits)
}

fn sags(source: &Source) -> Result<Vec<Split>> {
    let folder = source.folder("pmu-lbnl")?;
    let names = pmu_regions().concat();
    let mut paths: Vec<_> = datasets::find("pmu-lbnl")?.files.into_iter().map(|file| file.path).collect();
    paths.retain(|path| path.ends_with("B90_raw_data.csv"));
    paths.sort_by_key(|path| path.split('/').nth(1).map(str::to_owned));
    let options = ReadOptions { columns: Columns::Named(names.clone()), ..ReadOptions::default() };
    let events = paths.iter().map(|path| Table::read(folder.join(path), &options)).collect::<Result<Vec<_>, _>>()?;
    let first_rows = |event: &Table, rows: usize| event.values()[..rows * names.len()].to_vec();

    let mut splits = Vec::new();
    for half in 0..2 {
        let mut training_values = Vec::new();
        let mut training_streams = Vec::new();
        let mut tests = Vec::new();
        for (number, event) in (1..).zip(&events) {
            if number % 2 == half {
                training_values.append(&mut first_rows(event, LAST_QUIET_ROW));
                training_streams.extend(vec![format!("{number:02}"); LAST_QUIET_ROW]);
                continue;
            }
            for (kind, rows) in [(Kind::Normal, LAST_QUIET_ROW), (Kind::Fault(number), LAST_SCORED_ROW)] {
                let table = Table::new(names.clone(), first_rows(event, rows))?;
                tests.push(Test::new(kind, table, WARMING + 1, Some(SAG_ONSET)));
            }
        }
        let training = Table::new(names.clone(), training_values)?.with_streams(training_streams)?;
        splits.push(Split::new(training, tests));
    }
    Ok(splits)
}
