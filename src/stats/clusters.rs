//! Clusters that grow one vector at a time.

use serde::{Deserialize, Serialize};

/// Clusters of directions. Each is represented by the unit vector that founded it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Clusters(Vec<Vec<f32>>);

impl Clusters {
    /// Clusters with these unit vectors as centres.
    pub fn around<'a>(centres: impl Iterator<Item = &'a [f32]>) -> Self {
        Self(centres.map(<[f32]>::to_vec).collect())
    }

    /// The centres, oldest first.
    pub fn centres(&self) -> &[Vec<f32>] {
        &self.0
    }

    /// The index of the cluster nearest to the direction of `vector`, if that is within `radius`. Otherwise it founds
    /// a new one, or belongs to none if there are `most` already.
    pub fn assign(&mut self, vector: &[f32], radius: f64, most: usize) -> Option<usize> {
        let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        let unit: Vec<f32> = vector.iter().map(|value| value / length).collect();
        let distances = self.0.iter().map(|centre| distance(centre, &unit));
        match distances.enumerate().min_by(|(_, one), (_, other)| one.total_cmp(other)) {
            Some((index, distance)) if f64::from(distance) < radius => Some(index),
            _ if self.0.len() >= most => None,
            _ => {
                self.0.push(unit);
                Some(self.0.len() - 1)
            }
        }
    }
}

/// The Euclidean distance.
fn distance(one: &[f32], other: &[f32]) -> f32 {
    one.iter().zip(other).map(|(one, other)| (one - other).powi(2)).sum::<f32>().sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vector_joins_the_nearest_cluster_or_founds_one() {
        let mut clusters = Clusters::default();
        let vectors = [[2.0, 0.0], [1.0, 1.0], [9.0, 5.0], [5.0, 1.0], [-1.0, 0.0], [0.0, -1.0]];
        let indices = vectors.map(|vector| clusters.assign(&vector, 0.7, 3));
        assert_eq!(indices, [Some(0), Some(1), Some(1), Some(0), Some(2), None]);
    }
}
