//! The data that `chart.js` draws, in the shapes that its head describes.

use serde::Serialize;

use super::asset::{Asset, Listed, PageBudget, add_drawn};
use super::steps::{Extremes, Step, Steps};
use crate::monitor::Role;
use crate::{Expected, Model, Monitor};

/// A number with no more digits than a chart shows, or the two ends of a range. NaN becomes null.
#[derive(Serialize)]
#[serde(untagged)]
enum Value {
    One(f32),
    Range([f32; 2]),
}

impl Value {
    fn of(Extremes { low, high }: Extremes, base: f64) -> Self {
        let ends = [short(low - base), short(high - base)];
        if ends[0] < ends[1] { Self::Range(ends) } else { Self::One(ends[0]) }
    }
}

/// Five significant digits.
fn short(number: f64) -> f32 {
    format!("{:.4e}", number.clamp(-1e37, 1e37)).parse().unwrap_or(f32::NAN)
}

/// A time axis.
#[derive(Serialize)]
pub(super) struct Axis<'a> {
    width: u64,
    rows: Vec<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    times: Option<Vec<&'a str>>,
    pub marks: Vec<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    modes: Option<Vec<Option<usize>>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    scores: Vec<Value>,
}

impl<'a> Axis<'a> {
    /// Without scores, and with modes if there are several.
    pub fn of(steps: &'a Steps, modes: usize) -> Self {
        let all = || steps.all.iter();
        Self {
            width: steps.width,
            rows: all().map(|step| step.number).collect(),
            times: all().any(|step| !step.time.is_empty()).then(|| all().map(|step| step.time.as_str()).collect()),
            marks: all().map(Step::marks).collect(),
            modes: (modes > 1).then(|| all().map(|step| step.worst.mode).collect()),
            scores: Vec::new(),
        }
    }
}

/// A range of steps to tint.
#[derive(Clone, Serialize)]
pub(super) struct Tint {
    pub from: usize,
    pub to: usize,
    pub colour: &'static str,
    pub text: String,
    /// The sensors that show it best.
    pub sensors: Vec<String>,
}

/// A sensor over an [`Axis`].
#[derive(Default, Serialize)]
pub(super) struct Trace<'a> {
    /// Its index among the model's sensors.
    sensor: usize,
    name: &'a str,
    unit: Option<&'a str>,
    pub note: String,
    /// What has been taken off its readings, so that few digits show what moves.
    base: f64,
    low: Option<f64>,
    high: Option<f64>,
    actual: Vec<Value>,
    range: Vec<Value>,
    expected: Vec<f32>,
    band: Vec<f32>,
    blame: Vec<u8>,
    pub periods: Vec<Tint>,
}

impl<'a> Trace<'a> {
    /// All readings of a `sensor`, with nothing to hold them against.
    pub fn of(steps: &Steps, model: &'a Model, sensor: usize) -> Self {
        let known = &model.sensors()[sensor];
        let note = match known.role {
            Role::Steps => "wanders, so its band is wide",
            Role::Constant => "never changed in training",
            Role::Counter => "a counter",
            Role::Input => "an input",
            _ => "",
        };
        Self {
            sensor,
            name: &known.name,
            unit: model.unit(sensor),
            note: note.to_owned(),
            base: known.mean,
            low: known.low,
            high: known.high,
            actual: steps.all.iter().map(|step| Value::of(step.readings[sensor], known.mean)).collect(),
            ..Self::default()
        }
    }

    /// Shows each step's worst row against what was `expected` in it, and the other rows as a range behind that.
    fn against(mut self, steps: &Steps, expected: &[Vec<Expected>]) -> Self {
        let sensor = self.sensor;
        if steps.width > 1 {
            let worst = steps.all.iter().map(|step| Value::One(short(step.worst.readings[sensor] - self.base)));
            self.range = std::mem::replace(&mut self.actual, worst.collect());
        }
        for (step, expected) in steps.all.iter().zip(expected) {
            let Expected { value, band } =
                expected.get(sensor).copied().unwrap_or(Expected { value: f64::NAN, band: 0.0 });
            let suspect = step.worst.suspects.iter().find(|suspect| suspect.sensor == sensor);
            self.expected.push(short(value - self.base));
            self.band.push(short(band));
            self.blame.push(suspect.map_or(0, |suspect| (100.0 * suspect.share).round() as u8));
        }
        self
    }
}

/// Charts over one axis.
#[derive(Serialize)]
pub(super) struct Picture<'a> {
    pub steps: Axis<'a>,
    pub sensors: Vec<Trace<'a>>,
}

impl<'a> Picture<'a> {
    fn of(monitor: &'a Monitor, stream: usize, steps: &'a Steps, sensors: &[usize]) -> Self {
        let model = monitor.model();
        let expected_in = |Step { worst, .. }: &Step| match worst.score.is_nan() {
            true => Vec::new(),
            false => monitor.expected(stream, &worst.readings, &worst.suspects).unwrap_or_default(),
        };
        let expected: Vec<_> = steps.all.iter().map(expected_in).collect();
        let scores = steps.all.iter().map(|step| Value::of(step.scores, 0.0)).collect();
        Self {
            steps: Axis { scores, ..Axis::of(steps, model.mode_shares().len()) },
            sensors: sensors.iter().map(|&sensor| Trace::of(steps, model, sensor).against(steps, &expected)).collect(),
        }
    }
}

/// What to show when an event is chosen.
#[derive(Serialize)]
struct Focus {
    /// The index of the finest picture that holds it.
    picture: usize,
    /// Its steps there.
    from: usize,
    to: usize,
    sensors: Vec<usize>,
}

/// All charts of one asset.
#[derive(Serialize)]
pub(super) struct Charts<'a> {
    /// That of the whole run, and then the close-ups.
    pictures: Vec<Picture<'a>>,
    /// One for each listed event.
    events: Vec<Focus>,
}

/// What a picture is to show.
struct PlannedPicture<'a> {
    steps: &'a Steps,
    sensors: Vec<usize>,
}

impl<'a> Charts<'a> {
    pub fn of(monitor: &'a Monitor, stream: usize, asset: &'a Asset, room: PageBudget) -> Self {
        let mut used = vec![PlannedPicture { steps: &asset.steps, sensors: asset.drawn_sensors(room.sensors) }];
        let mut events = Vec::new();
        for listed in &asset.listed {
            let sensors: Vec<usize> = listed.event.suspects().iter().map(|suspect| suspect.sensor).collect();
            let steps = finest(asset, listed);
            let picture = used.iter().position(|other| std::ptr::eq(other.steps, steps)).unwrap_or(used.len());
            if picture == used.len() {
                used.push(PlannedPicture { steps, sensors: Vec::new() });
            }
            add_drawn(&mut used[picture].sensors, sensors.iter().copied(), room.sensors);
            let held = steps.holding(&listed.rows());
            events.push(Focus { picture, from: held.start, to: held.end, sensors });
        }
        let pictures = used.iter().map(|plan| Picture::of(monitor, stream, plan.steps, &plan.sensors)).collect();
        Self { pictures, events }
    }
}

/// The narrowest steps that hold all of an event.
fn finest<'a>(asset: &'a Asset, listed: &Listed) -> &'a Steps {
    let holds_it = |steps: &&Steps| steps.rows.start <= listed.event.start && listed.event.end < steps.rows.end;
    let close_ups = asset.close_ups.all().filter(holds_it).filter(|steps| steps.width < asset.steps.width);
    close_ups.min_by_key(|steps| steps.width).unwrap_or(&asset.steps)
}
