//! Telling the user of rows that were not judged as they came, without a note for each.

use strum::EnumCount;

use super::entry::Origin;
use crate::table::names::quote;

/// What was odd about a row.
#[derive(Clone, Copy, EnumCount)]
pub(super) enum Irregularity {
    /// It has an earlier row's time and readings.
    Repeated,
    /// It is older than its stream's latest.
    Late,
    /// The clock starts again with it.
    Restarted,
    /// It shares its time with other readings.
    Tied,
    /// It came before the next row was due.
    Early,
    /// It is one of many that come too seldom.
    Slow,
    /// Its time could not be read.
    Untimed,
}

impl Irregularity {
    /// What such rows do, and what becomes of them.
    fn meaning(self, pace: &str) -> String {
        match self {
            Irregularity::Repeated => {
                "rows that repeat an earlier row's time and readings are dropped as duplicates".into()
            }
            Irregularity::Late => "rows older than their stream's latest are dropped, as replayed or too late".into(),
            Irregularity::Restarted => "where the clock starts again, rows are judged as after a gap".into(),
            Irregularity::Tied => "rows that share a time are taken in the order in which they come; \
                             if they are different assets', name their column with `--stream`"
                .into(),
            Irregularity::Early => format!("rows that come faster than {pace} are thinned to that pace"),
            Irregularity::Slow => format!("rows that keep coming slower than {pace} are each judged as after a gap"),
            Irregularity::Untimed => {
                "rows whose time cannot be read are taken where they stand, and tags without a time \
                                are dropped"
                    .into()
            }
        }
    }
}

/// How often each irregularity has come.
#[derive(Clone, Default)]
pub(super) struct Tallies {
    counts: [u64; Irregularity::COUNT],
    /// The counts of which the user knows.
    told: [u64; Irregularity::COUNT],
}

impl Tallies {
    /// Counts a row, and gives a note for the first of its kind. An endless feed gets one at each power of ten too.
    pub fn count(
        &mut self,
        irregularity: Irregularity,
        origin: &Origin,
        live: bool,
        pace: impl Fn() -> String,
    ) -> Option<String> {
        let count = &mut self.counts[irregularity as usize];
        let told = &mut self.told[irregularity as usize];
        *count += 1;
        let next_due = (10 * *told).max(100);
        if *count > 1 && !(live && *count == next_due) {
            return None;
        }
        *told = *count;
        let stream = if origin.stream.is_empty() { String::new() } else { format!(" of {}", quote(origin.stream)) };
        let which = if *count == 1 { "the first is".to_owned() } else { format!("there are {count} so far, the last") };
        Some(format!(
            "{}; {which} row {}{stream}, at {}",
            irregularity.meaning(&pace()),
            origin.number,
            quote(origin.text)
        ))
    }

    /// The totals of dropped rows that have not been told.
    pub fn totals(&mut self) -> Option<String> {
        let dropped = [Irregularity::Repeated, Irregularity::Late].map(|irregularity| irregularity as usize);
        let total: u64 = dropped.iter().map(|&kind| self.counts[kind]).sum();
        let is_news = dropped.iter().any(|&kind| self.counts[kind] > self.told[kind]);
        for kind in dropped {
            self.told[kind] = self.counts[kind];
        }
        is_news.then(|| format!("{total} repeated, replayed or late rows were dropped in all"))
    }
}
