//! Scoring the level of each wandering sensor against its band.

use crate::monitor::model::sensors::Sensor;

struct Band {
    /// The sensor's index among all.
    sensor: usize,
    /// Its index among those that the detectors see.
    column: usize,
    mean: f64,
    /// The inverse of the band's reach.
    scale: f64,
}

impl Band {
    /// The square of a reading's distance from the mean, in bands; 0 if it is missing.
    fn score(&self, readings: &[f64]) -> f64 {
        let reading = readings[self.sensor];
        if reading.is_finite() { ((reading - self.mean) * self.scale).powi(2) } else { 0.0 }
    }
}

/// The bands of a model's wandering sensors.
pub(crate) struct Bands {
    bands: Vec<Band>,
    contributions: Vec<f32>,
}

impl Bands {
    /// For the `sensors`, of which the detectors see the `varying` ones.
    pub fn new(sensors: &[Sensor], varying: &[usize]) -> Self {
        let band = |(column, &sensor): (usize, &usize)| {
            Some(Band { sensor, column, mean: sensors[sensor].mean, scale: sensors[sensor].band?.recip() })
        };
        Self { bands: varying.iter().enumerate().filter_map(band).collect(), contributions: vec![0.0; varying.len()] }
    }

    /// The highest score of any of them, which exceeds 1 outside a band.
    pub fn score(&self, readings: &[f64]) -> f64 {
        self.bands.iter().map(|band| band.score(readings)).fold(0.0, f64::max)
    }

    /// Each varying sensor's part in that score.
    pub fn contributions(&mut self, readings: &[f64]) -> &[f32] {
        for band in &self.bands {
            // Squared once more, so that a sensor well within its band has next to no share.
            self.contributions[band.column] = band.score(readings).powi(2).min(1e30) as f32;
        }
        &self.contributions
    }
}
