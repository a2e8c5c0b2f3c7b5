use foreshock::datasets::Store;
use foreshock::eval::Lab;
use foreshock::eval::protocols::{Source, TEP};
use foreshock::{Config, Method};

use crate::support::GPU;

#[test]
#[ignore = "needs FORESHOCK_DATA"]
fn the_defaults_find_the_faults_of_tep_with_few_false_alarms() {
    let mut lab = Lab::new(&GPU, Source { store: Store::from_env().unwrap(), quick: false });
    for (method, least) in [(Method::Kpca, 0.82), (Method::Kica, 0.78)] {
        let outcome = lab.run(TEP, &Config::with_methods(&[method])).unwrap();
        let plain = outcome.faults().filter(|(fault, _)| ![3, 9, 15].contains(fault));
        let detection = plain.map(|(_, run)| run.metrics.detection_rate.unwrap()).sum::<f64>() / 18.0;
        let false_alarms = outcome.normal_mean().unwrap();
        println!("{method}: {detection} at {false_alarms}, worst run {:?}", outcome.normal_worst());
        assert!(detection >= least && false_alarms <= 0.02, "{method}: {detection} at {false_alarms}");
        for (fault, sensor) in [(4, "XMV10"), (7, "XMV4")] {
            let blamed = &outcome.fault(fault).unwrap().blamed;
            assert!(blamed.iter().any(|name| name == sensor), "{method} blames {blamed:?} for fault {fault}");
        }
    }
}
