//! Finding what in a history is not normal operation, before anything is learnt from it.
//!
//! Single readings come first: error codes and frozen stretches become missing values. Then whole rows: stops,
//! start-ups and excursions that happened only once are left out, and those that recur are kept.

mod deviations;
mod episodes;
pub(crate) mod finding;
mod judgement;
pub(crate) mod readings;

use self::episodes::Episode;
use self::finding::{Finding, FindingKind, Treatment};
use super::fit::MIN_ROWS;
use super::history::{Row, Selection, Thinned, thinned};
use super::instructions::Instructions;
use super::rows::Rows;
use super::sensors::{Watching, describe};
use crate::Result;

/// This many rows in a row without any reading are left out. Fewer are filled in, which keeps their run unbroken.
const EMPTY_ROWS: usize = 3;
/// The same for rows in which most sensors gave no value. It spares tags that are logged less often than the others.
const SPARSE_ROWS: usize = 30;

/// A history after screening.
#[derive(Default)]
pub(crate) struct Screened<'a> {
    /// The rows to learn from.
    pub rows: Vec<Row<'a>>,
    /// Usable rows beyond the number that was asked for.
    pub spare: Vec<Row<'a>>,
    /// For each sensor, the readings that stand for "no value" wherever they come.
    pub codes: Vec<Vec<f64>>,
    pub findings: Vec<Finding>,
}

/// Screens a `history` of the sensors of the `instructions`, and keeps about `most` of its rows. Single readings are judged as
/// they came, and whole rows after a call to `adjust`.
pub(crate) fn screen_history<'a>(
    mut history: Vec<Row<'a>>,
    instructions: &Instructions,
    most: usize,
    adjust: impl FnOnce(&mut [Row]) -> Result<()>,
) -> Result<Screened<'a>> {
    let mut findings = Vec::new();
    for (selection, kind) in [(Selection::Excluded, FindingKind::Excluded), (Selection::Off, FindingKind::Off)] {
        let unwanted: Vec<bool> = history.iter().map(|row| row.selection == selection).collect();
        findings.extend(leave_out(&mut history, &unwanted, kind));
    }
    let labelled: Vec<bool> = history.iter().map(Row::is_labelled_faulty).collect();
    findings.extend(leave_out(&mut history, &labelled, FindingKind::Labelled));
    let Screened { mut rows, codes, findings: mut more, .. } = usable_rows(history, &instructions.names);
    adjust(&mut rows)?;
    findings.append(&mut more);
    let Thinned { kept: mut rows, spare } = thinned(rows, most);
    if rows.len() >= MIN_ROWS {
        leave_out_episodes(&mut rows, instructions, &mut findings)?;
    }
    Ok(Screened { rows, spare, codes, findings })
}

/// The part of screening that suits faulty runs too: it blanks bad readings, and leaves out empty stretches.
pub(crate) fn usable_rows<'a>(mut rows: Vec<Row<'a>>, names: &[String]) -> Screened<'a> {
    let mut findings = Vec::new();
    let codes = readings::blank_bad_readings(&mut rows, names, &mut findings);
    let empty = empty_stretches(&rows);
    findings.extend(leave_out(&mut rows, &empty, FindingKind::Empty));
    Screened { rows, spare: Vec::new(), codes, findings }
}

fn leave_out(history: &mut Vec<Row>, unwanted: &[bool], kind: FindingKind) -> Option<Finding> {
    let rows = (0..history.len()).filter(|&row| unwanted[row]);
    let finding = Finding::of(kind, Treatment::LeftOut, Vec::new(), history, rows);
    let mut unwanted = unwanted.iter();
    history.retain(|_| unwanted.next() == Some(&false));
    (finding.rows > 0).then_some(finding)
}

/// Which rows lie in a stretch that has too few readings to learn from.
fn empty_stretches(history: &[Row]) -> Vec<bool> {
    let share_present = |row: &Row| {
        row.readings.iter().filter(|reading| reading.is_finite()).count() as f64 / row.readings.len() as f64
    };
    let shares: Vec<f64> = history.iter().map(share_present).collect();
    let in_stretches = |below: f64, length: usize| {
        let stretches = shares.chunk_by(move |a, b| (*a < below) == (*b < below));
        stretches.flat_map(move |rows| std::iter::repeat_n(rows[0] < below && rows.len() >= length, rows.len()))
    };
    // Where every row is sparse, as when each tag has its own times, sparse rows are all that there is to learn from.
    let some_are_full = 10 * shares.iter().filter(|&&share| share >= 0.5).count() >= shares.len();
    let empty = in_stretches(f64::MIN_POSITIVE, EMPTY_ROWS);
    empty.zip(in_stretches(0.5, SPARSE_ROWS)).map(|(empty, sparse)| empty || (sparse && some_are_full)).collect()
}

fn leave_out_episodes(history: &mut Vec<Row>, instructions: &Instructions, findings: &mut Vec<Finding>) -> Result<()> {
    // Screening goes by levels: among steps, every switch of an on/off signal would be an outlier.
    let sensors = describe(history, &[], instructions, Watching::Levels);
    let scored: Vec<&String> =
        sensors.iter().filter(|sensor| sensor.role.is_scored()).map(|sensor| &sensor.name).collect();
    if scored.is_empty() {
        return Ok(());
    }
    let mut levels = Rows::new(history, &sensors);
    levels.fill_from_other_sensors()?;
    let mut episodes = episodes::find(&levels)?;
    let mut kept = episodes::kept_rows(&episodes, history.len()).into_iter();
    for episode in &mut episodes {
        let called_normal = history[episode.rows.clone()].iter().filter(|row| row.selection == Selection::Kept).count();
        if 2 * called_normal > episode.rows.len() {
            // The detectors are spared it if it would blunt them, but the model remembers it as a precedent.
            episode.kind = FindingKind::Accepted;
            episode.treatment = Treatment::Kept;
        }
    }

    let finding = |episodes: &[&Episode]| {
        let mut involved: Vec<usize> = Vec::new();
        for &sensor in episodes.iter().flat_map(|episode| &episode.sensors) {
            if !involved.contains(&sensor) {
                involved.push(sensor);
            }
        }
        let names = involved.iter().map(|&sensor| scored[sensor].clone()).collect();
        let rows = episodes.iter().flat_map(|episode| episode.rows.clone());
        Finding::of(episodes[0].kind, episodes[0].treatment, names, history, rows)
    };
    let together = [FindingKind::StartUp, FindingKind::Outliers, FindingKind::Recurring, FindingKind::Accepted];
    findings.extend(episodes.iter().filter(|episode| !together.contains(&episode.kind)).map(|one| finding(&[one])));
    for kind in together {
        let alike: Vec<&Episode> = episodes.iter().filter(|episode| episode.kind == kind).collect();
        findings.extend((!alike.is_empty()).then(|| finding(&alike)));
    }
    history.retain(|_| kept.next() == Some(true));
    Ok(())
}
