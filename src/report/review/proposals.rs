//! Which of screening's findings to propose for `exclude`.

use crate::monitor::{Finding, FindingKind, Stretch, Treatment};
use crate::plant::Span;
use crate::table::plain_name;
use crate::{Result, Table};

/// A fit has to guess, and learns an episode that it is unsure of. A review is read by someone who knows, so it proposes
/// such an episode too, unless it has over this share of the rows.
const LONGEST_DOUBTED: f64 = 0.05;
/// The most stretches of one finding that are proposed: the longest.
const MOST_STRETCHES: usize = 30;

/// A period that may not be normal.
pub(super) struct Proposal {
    pub span: Span,
    pub stretch: Stretch,
    /// What it looks like.
    pub reason: String,
    /// The sensors that show it best.
    pub sensors: Vec<String>,
    /// Whether the plant file excludes it. Otherwise it has it as a comment.
    pub is_excluded: bool,
}

/// The proposals for these `findings` in the `runs`, in the order of their rows.
pub(super) fn of(findings: &[Finding], runs: &[Table]) -> Result<Vec<Proposal>> {
    let all_rows: usize = runs.iter().map(Table::rows).sum();
    let mut proposals = Vec::new();
    for finding in findings {
        let sensors = finding.sensors.iter().take(3).map(|name| plain_name(name)).collect::<Vec<_>>().join(", ");
        let is_sure = finding.treatment == Treatment::LeftOut;
        let is_short = finding.rows as f64 <= LONGEST_DOUBTED * all_rows as f64;
        let reason = match finding.kind {
            FindingKind::StartUp => "a start-up transient".to_owned(),
            FindingKind::Stop if is_sure || is_short => {
                "a stop: most sensors are far from their usual values".to_owned()
            }
            FindingKind::Excursion if is_sure => format!("likely an old fault, in {sensors}"),
            FindingKind::Excursion if is_short => format!("perhaps an old fault, in {sensors}"),
            FindingKind::Stop | FindingKind::Excursion => format!("a mode, a drift or a long fault, in {sensors}"),
            FindingKind::Recurring => "unusual, but its like recurs".to_owned(),
            _ => continue,
        };
        let is_excluded = finding.kind != FindingKind::Recurring && (is_sure || is_short);
        let mut stretches: Vec<&Stretch> = finding.stretches.iter().collect();
        stretches.sort_by_key(|stretch| std::cmp::Reverse(stretch.last_row.abs_diff(stretch.first_row)));
        for stretch in stretches.into_iter().take(MOST_STRETCHES) {
            let span = Span::of(stretch, runs)?;
            let sensors = finding.sensors.clone();
            proposals.push(Proposal { span, stretch: stretch.clone(), reason: reason.clone(), sensors, is_excluded });
        }
    }
    proposals.sort_by_key(|proposal| (proposal.stretch.table, proposal.stretch.first_row));
    Ok(proposals)
}
