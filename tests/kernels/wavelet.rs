//! Causal wavelet denoising.

use foreshock::kernels::internal::denoise;
use foreshock::kernels::{Places, Ring, Room};
use nalgebra::DMatrix;

use crate::support::*;

#[test]
fn denoising_shrinks_the_haar_details_of_the_past_alone() {
    on_every_adapter(|| {
        let rows = random(1, [1, 40, 5], 1.0);
        let thresholds = DMatrix::from_row_slice(1, 5, &[0.0, 0.1, 0.3, 0.5, 9.0]);
        let ring = Ring::new(&GPU, Room { streams: 1, chunk: 40 }, 1, 5, 8).unwrap();
        let places = Places::new(&GPU, 40, 1).unwrap();
        places.follow(0).unwrap();
        let denoised = run(|recording| {
            ring.push(recording, &places, &upload(&rows))?;
            denoise(recording, &places, &ring, &upload(std::slice::from_ref(&thresholds)))
        });
        let expected = DMatrix::from_fn(40, 5, |row, column| {
            let mean = |level: i32| {
                let count = (1 << level).min(row + 1);
                rows[0].view((row + 1 - count, column), (count, 1)).mean()
            };
            let shrunk = |level: i32| {
                let detail = mean(level) - mean(level + 1);
                let threshold = thresholds[column] / 2f64.powi(level).sqrt();
                detail.signum() * (detail.abs() - threshold).max(0.0)
            };
            mean(3) + (0..3).map(shrunk).sum::<f64>()
        });
        assert_close("denoised", &download(&denoised), &[expected]);
    });
}
