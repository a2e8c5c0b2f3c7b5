//! The part of `foreshock evaluate` that counts events, in words and tables.

use foreshock::eval::call_outs::{CallOuts, Catch};
use foreshock::eval::walk::Leg;
use foreshock::table::Period;

use crate::terminal::{self, percent};

/// The most faults in a table. JSON has all.
const MOST_LISTED: usize = 50;
/// The share of the catches from which it is said that chance would give so many.
const NOTABLE_CHANCE: f64 = 0.5;
const WEEK_NANOSECONDS: f64 = 7.0 * 86_400e9;

/// Each fault with its warning, and then the sum of it all.
pub fn record(record: &CallOuts) -> String {
    if record.faults.is_empty() {
        return false_call_outs(record);
    }
    let row = |catch: &Catch| {
        let is_named = catch.asset.is_empty() || catch.fault.ends_with(&catch.asset);
        let fault = if is_named { catch.fault.clone() } else { format!("{} of {}", catch.fault, catch.asset) };
        vec![fault, catch.called_out.clone().unwrap_or("-".to_owned()), warning(catch)]
    };
    let table = terminal::table(&["fault", "called out", "warning"], record.faults.iter().take(MOST_LISTED).map(row));
    let caught = format!("Caught {} of {} fault(s).", record.caught, record.faults.len());
    format!("{table}\n{caught} {}{}", false_call_outs(record), cautions(record))
}

/// What could make the count of faults caught mislead.
fn cautions(record: &CallOuts) -> String {
    let mut text = String::new();
    let is_notable = |chance: &f64| record.caught > 0 && *chance >= NOTABLE_CHANCE * record.caught as f64;
    if let Some(chance) = record.caught_by_chance.filter(is_notable) {
        text += &format!(
            "Call-outs at that rate would catch {chance:.1} by chance. Check in the report that the events blame the \
             right sensors.\n"
        );
    }
    if record.faults.iter().any(|catch| !catch.caught && catch.event_stood) {
        text += "An event that opened before the warning time counts as false. If it was the warning, give a longer \
                 --warning.\n";
    }
    text
}

/// How long before a fault it was called out.
fn warning(catch: &Catch) -> String {
    let Some(rows) = catch.warning_rows else {
        return if catch.event_stood { "missed: an earlier event stood" } else { "missed" }.to_owned();
    };
    let time = catch.warning_seconds.and_then(|seconds| Period::new((1e9 * seconds.abs()) as i64));
    let length = time.map_or(format!("{} row(s)", rows.abs()), Period::roughly);
    let is_late = catch.warning_seconds.unwrap_or(rows as f64) < 0.0;
    format!("{length} {}", if is_late { "late" } else { "early" })
}

/// How often false call-outs come.
fn rate(record: &CallOuts) -> String {
    match record.false_call_outs_a_week {
        Some(rate) => format!("{rate:.1} a week"),
        None => format!("{:.1} in 1,000 rows", 1e3 * record.false_call_outs as f64 / record.normal_rows.max(1) as f64),
    }
}

fn false_call_outs(record: &CallOuts) -> String {
    if record.normal_rows == 0 {
        return "There is no normal time in which to count false call-outs.\n".to_owned();
    }
    let time = Period::new((record.normal_weeks * WEEK_NANOSECONDS) as i64);
    format!(
        "{} false call-out(s) in {} of normal running: {}. Events covered {} of it.\n",
        record.false_call_outs,
        time.map_or(format!("{} rows", record.normal_rows), Period::roughly),
        rate(record),
        percent(record.share_in_events),
    )
}

/// The `legs` of a walk forward, and what the `whole` of it leads one to expect.
pub fn walk(legs: &[Leg], whole: &CallOuts) -> String {
    let row = |Leg { training_rows, from, call_outs, .. }: &Leg| {
        vec![
            from.clone(),
            training_rows.to_string(),
            call_outs.normal_rows.to_string(),
            percent(call_outs.false_alarm_rate),
            call_outs.false_call_outs.to_string(),
        ]
    };
    let header = ["scored from", "rows before", "normal rows", "in alarm", "call-outs"];
    let worst = legs.iter().filter_map(|leg| leg.call_outs.false_alarm_rate).reduce(f64::max);
    format!(
        "{}\n{}Expect call-outs at {}, and alarms on {} of rows; the worst stretch had {}.\n\
         A real fault that was not named counts here as false.\n",
        terminal::table(&header, legs.iter().map(row)),
        record(whole),
        rate(whole),
        percent(whole.false_alarm_rate),
        percent(worst),
    )
}
