//! The plant file that a review proposes.

use std::fmt::Display;

use super::Review;
use super::modes::rounded;
use crate::monitor::{Finding, FindingKind, Role};
use crate::plant::Running;

/// A sensor with such a word in its name is likely to drive the plant, and not to be driven by it.
const INPUT_WORDS: [&str; 6] = ["ambient", "outdoor", "outside", "weather", "load", "demand"];
/// Unless it has one of these too, as an outdoor air damper does. That can stick, and an input is never blamed.
const ACTUATOR_WORDS: [&str; 6] = ["damper", "valve", "signal", "command", "position", "fan"];

pub(super) fn write(review: &Review) -> String {
    let head = "# A plant file, proposed by `foreshock review`. Correct it from what you know, and then:\n\
                #     foreshock fit HISTORY --config THIS_FILE -o plant.model\n";
    [head.to_owned(), periods(review), running(review), remarks(review), sensors(review)].join("\n")
}

/// The text of one comment, whatever the names in it hold.
fn comment(text: impl Display) -> String {
    format!("# {}\n", text.to_string().replace(char::is_control, " "))
}

/// A TOML string, which is a JSON string with one more escape.
fn quoted(text: impl Display) -> String {
    serde_json::Value::from(text.to_string()).to_string().replace('\u{7f}', "\\u007f")
}

fn periods(review: &Review) -> String {
    let lines = review.proposals.iter().map(|proposal| {
        let switch = if proposal.is_excluded { "" } else { "# " };
        format!("    {switch}{},  {}", quoted(&proposal.span), comment(&proposal.reason))
    });
    format!(
        "# Periods that are never learnt. Move one that was healthy to `keep`. One behind a # is learnt: remove the #\n\
         # if it was a fault.\nexclude = [\n{}]\n\n# Periods that were normal, whatever screening thinks.\nkeep = []\n",
        lines.collect::<String>()
    )
}

fn running(review: &Review) -> String {
    let meaning =
        "# Rows outside the run condition, or within `settle` of a start, are off: not learnt, and never in alarm.\n";
    let Some(switch) = &review.switch else {
        let example = "# running = { sensor = \"Speed\", above = 100, settle = \"15m\" }";
        return format!("{meaning}# No sensor plainly shows stops. If one does, write it so:\n{example}\n");
    };
    let Running { sensor, above, settle, .. } = &switch.running;
    format!(
        "{meaning}{}running = {{ sensor = {}, above = {:?}, settle = {} }}\n",
        comment(switch.evidence()),
        quoted(sensor),
        above.unwrap_or_default(),
        settle.map_or(0.into(), serde_json::Value::from),
    )
}

/// The sentences for what needs no setting.
pub(super) fn handled_by_fit(review: &Review) -> Vec<String> {
    let is_proposed = |finding: &&Finding| {
        matches!(
            finding.kind,
            FindingKind::StartUp | FindingKind::Stop | FindingKind::Excursion | FindingKind::Recurring
        )
    };
    review.findings.iter().filter(|finding| !is_proposed(finding)).map(Finding::to_string).collect()
}

fn remarks(review: &Review) -> String {
    let section = |heading: &str, lines: Vec<String>| match lines.is_empty() {
        true => String::new(),
        false => comment(heading) + &lines.iter().map(|line| comment(format_args!("  - {line}"))).collect::<String>(),
    };
    let modes = review.modes.iter().map(ToString::to_string).collect();
    section("Screening sees to these by itself, in every fit:", handled_by_fit(review))
        + &section("Operating modes, which a fit learns by itself. Exclude one that was a fault:", modes)
}

fn sensors(review: &Review) -> String {
    let mut text = "# Each sensor may have a `role` (input, level, steps or ignore), a `unit`, and hard limits `low` and `high`.\n\
                    # An input, such as load or weather, explains the others and is never blamed. Names take *.\n"
        .to_owned();
    for (index, sensor) in review.model.sensors().iter().enumerate() {
        let mean = rounded(sensor.mean);
        let habit = match sensor.role {
            Role::Constant => format!("always {mean}, so any change alarms"),
            Role::Counter => "a counter, so only a fall or a leap alarms".to_owned(),
            Role::Steps => format!("wanders around {mean}, so its steps are watched"),
            _ => format!("{mean}, give or take {}", rounded(sensor.deviation)),
        };
        let unit = review.model.unit(index).map_or(String::new(), |unit| format!("; in {unit}"));
        text += &comment(format_args!("[sensors.{}]  # {habit}{unit}", quoted(&sensor.name)));
        let is_in_name = |word: &&str| sensor.name.to_lowercase().contains(word);
        if INPUT_WORDS.iter().any(is_in_name) && !ACTUATOR_WORDS.iter().any(is_in_name) {
            text += "# role = \"input\"  # by its name\n";
        }
    }
    text
}
