//! The host's work on a row before the device's: it is checked, adjusted, scaled and filled in.

use super::admission::Pause;
use super::health::{Health, Inspection, Inspector};
use super::tick::{Portion, Tick};
use crate::monitor::model::Model;
use crate::monitor::model::impute::Imputer;
use crate::monitor::model::row::vectorised;
use crate::monitor::model::scaler::Scaler;

/// The mask value of every value in a row that follows a gap in time.
const GAP_MASK: f32 = 2.0;

/// What that work remembers of a stream. It runs ahead of the stream's verdicts.
#[derive(Default)]
pub(crate) struct InputState {
    pub health: Health,
    /// The row before the next, if there is one and steps are watched.
    previous: Vec<f64>,
}

/// One thread's share of a chunk.
pub(crate) struct Preparation<'a> {
    pub model: &'a Model,
    pub inspector: &'a Inspector,
    pub scaler: &'a Scaler,
    pub imputer: &'a mut Imputer,
    pub portion: Portion<'a, InputState>,
    /// For each row of the part, its values and then their mask.
    pub masked: &'a mut [f32],
    pub inspection: &'a mut [Inspection],
}

impl Preparation<'_> {
    pub fn run(self, tick: Tick) {
        vectorised(
            #[inline(always)]
            || self.prepare(tick),
        );
    }

    #[inline(always)]
    fn prepare(self, tick: Tick) {
        let Self { model, inspector, scaler, imputer, mut portion, masked, inspection } = self;
        let varying = scaler.varying.len();
        let plant = Some(model.plant()).filter(|plant| plant.shapes_rows());
        for ((entry, masked), inspection) in portion.entries.iter().zip(masked.chunks_mut(2 * varying)).zip(inspection)
        {
            let input = portion.state_of(entry);
            let readings = tick.row(entry.index, model.sensors().len());
            let mut follows_gap = tick.follows_gap(entry.index);
            let some_are_rounded;
            if plant.is_some_and(|plant| input.health.situation.is_off(plant, readings, tick.is_replay)) {
                // A stopped plant's sensors stand still or fall silent, and are none the worse for it.
                some_are_rounded = false;
                inspection.clear();
                inspection.admission.pause(Pause::Off, readings.len());
            } else {
                some_are_rounded = inspector.check(model, &mut input.health, readings, inspection);
                if let Some(plant) = plant {
                    inspection.admit(plant, &mut input.health.situation, readings, tick, entry.index);
                }
            }
            follows_gap |= inspection.admission.pause.is_some();
            let readings = inspection.checked(readings).readings;

            if follows_gap {
                input.previous.clear();
            }
            let some_are_missing = scaler.scale(readings, &input.previous, masked);
            if scaler.watches_steps() {
                readings.clone_into(&mut input.previous);
            }

            if some_are_rounded {
                input.health.mask_rounded(model, &scaler.varying, &mut masked[varying..]);
            }
            if some_are_missing || some_are_rounded {
                imputer.fill(masked);
            }
            // The mask keeps a predictor from trusting what it makes of this row and the next few.
            if follows_gap {
                masked[varying..].fill(GAP_MASK);
            }
        }
    }
}
