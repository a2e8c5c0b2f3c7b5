//! Drawing the missing values of training rows, so that they have the relations and the memory of measured ones.
//!
//! Values and their covariance are estimated in turn: first from the other sensors of each row, and then from the rows
//! around it too. A value drawn from its own row alone is far rougher than a slow sensor, and would blunt a predictor.

use super::rows::Rows;
use crate::Result;
use crate::monitor::model::impute::Imputer;
use crate::stats::moments::Moments;

/// Values and their covariance settle within this many rounds.
const ROUNDS: usize = 6;
/// The most rows on each side that a value is drawn from, and the most values in such a window.
const MOST_NEIGHBOURS: usize = 2;
const WIDEST_WINDOW: usize = 512;
/// The windows that a covariance needs for each of its values.
const WINDOWS_PER_VALUE: usize = 5;

impl Rows {
    /// Draws each missing value given the other sensors in its row.
    pub fn fill_from_other_sensors(&mut self) -> Result<()> {
        self.draw(0)
    }

    /// Draws each missing value given its row and the rows around it.
    pub fn fill_from_neighbours(&mut self) -> Result<()> {
        self.draw(0)?;
        let widest = WIDEST_WINDOW.min(self.count() / WINDOWS_PER_VALUE);
        let neighbours = (1..=MOST_NEIGHBOURS).rfind(|neighbours| (2 * neighbours + 1) * self.sensors <= widest);
        neighbours.map_or(Ok(()), |neighbours| self.draw(neighbours))
    }

    fn draw(&mut self, neighbours: usize) -> Result<()> {
        let is_whole: Vec<bool> =
            (0..self.count()).map(|row| self.mask(row).iter().all(|&mask_value| mask_value == 0.0)).collect();
        let length = 2 * neighbours + 1;
        let width = length * self.sensors;
        let lasts = (0..self.count()).filter(|&last| self.positions[last].earlier + 1 >= length);
        let firsts: Vec<usize> = lasts.map(|last| last + 1 - length).collect();
        let wanting: Vec<usize> = firsts.iter().copied().filter(|first| !is_whole[first + neighbours]).collect();
        if wanting.is_empty() || (neighbours > 0 && firsts.len() < WINDOWS_PER_VALUE * width) {
            return Ok(());
        }
        let whole: Vec<usize> =
            firsts.iter().copied().filter(|&first| !is_whole[first..][..length].contains(&false)).collect();
        let enough_are_whole = whole.len() >= WINDOWS_PER_VALUE * width;

        let mut rng = fastrand::Rng::with_seed(0);
        let mut window = vec![0.0; 2 * width];
        let middle = neighbours * self.sensors..(neighbours + 1) * self.sensors;
        for round in 0..ROUNDS {
            // Whole windows give a start that no estimate has touched. They may not be typical, so all rows follow.
            let starts_from_whole = enough_are_whole && round < ROUNDS / 2;
            let mut moments = self.window_moments(if starts_from_whole { &whole } else { &firsts }, length);
            if round == 0 && neighbours == 0 && !starts_from_whole {
                // From no relation at all, the rounds come to the true one from its safe side.
                moments.covariance.fill_with_identity();
            }
            let mut imputer = Imputer::of(moments)?;
            for &first in &wanting {
                for (values, row) in window[..width].chunks_mut(self.sensors).zip(first..) {
                    values.copy_from_slice(self.values(row));
                }
                window[width..][middle.clone()].copy_from_slice(self.mask(first + neighbours));
                imputer.draw(&mut window, &mut rng);
                self.values_mut(first + neighbours).copy_from_slice(&window[middle.clone()]);
            }
        }
        Ok(())
    }

    /// The moments of the windows of `length` rows that begin at `firsts`, or of evenly spread ones if they are many.
    fn window_moments(&self, firsts: &[usize], length: usize) -> Moments {
        let width = length * self.sensors;
        let chosen = firsts.iter().step_by((firsts.len() / (100 * width).max(4096)) | 1);
        let windows: Vec<f32> =
            chosen.flat_map(|&first| (first..first + length).flat_map(|row| self.values(row))).copied().collect();
        let mut moments = Moments::of(width, windows.chunks(width));
        moments.covariance = self.traits.regularised(moments.covariance);
        moments
    }
}
