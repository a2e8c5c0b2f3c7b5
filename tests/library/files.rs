use foreshock::{Config, Model, Monitor};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;

#[test]
fn one_seed_gives_one_file_which_loads_whole() {
    let model = default_model();
    let values = stationary(2, 50, SENSORS);
    let bytes = model.to_bytes().unwrap();
    assert!(bytes == fit(&Config::default().methods, stationary(1, 1000, SENSORS)).to_bytes().unwrap());
    for model in MODELS.iter() {
        let loaded = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        assert_eq!(score(&loaded, &values), score(model, &values));
    }
}

/// Overwrites a byte, most often in the header, or cuts the file short.
fn damaged(bytes: &[u8], place: f64, with: Option<u8>) -> Vec<u8> {
    let index = (place.powi(4) * bytes.len() as f64) as usize;
    with.map_or(bytes[..index].to_vec(), |byte| [&bytes[..index], &[byte], &bytes[index + 1..]].concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_model_is_refused_or_unharmed(place in 0.0..1.0, with: Option<u8>) {
        let bytes = default_model().to_bytes().unwrap();
        if let Ok(model) = Model::from_bytes(&damaged(&bytes, place, with)) {
            prop_assert!(model.to_bytes().unwrap() == bytes);
        }
    }

    #[test]
    fn a_damaged_checkpoint_is_refused_or_unharmed(place in 0.0..1.0, with: Option<u8>) {
        static BYTES: std::sync::LazyLock<Vec<u8>> = std::sync::LazyLock::new(|| {
            let mut monitor = Monitor::new(&GPU, default_model()).unwrap();
            monitor.score(&stationary(2, 20, SENSORS)).unwrap();
            monitor.checkpoint().unwrap()
        });
        if let Ok(monitor) = Monitor::resume(&GPU, default_model(), &damaged(&BYTES, place, with)) {
            prop_assert!(monitor.checkpoint().unwrap() == *BYTES);
        }
    }
}
