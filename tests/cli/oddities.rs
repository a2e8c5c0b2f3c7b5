//! Rarer forms of dirt, each of which would leave a model blind or in endless alarm.

use foreshock::stats::random::normal;

use crate::dirt::{alarm_rate, fill, raised, training, with_column};
use crate::feeds::*;
use crate::support::Folder;

#[test]
fn a_wrong_first_stamp_does_not_make_replays_of_all_later_rows() {
    let mut samples = faulty(2);
    samples[0].milliseconds += 365 * 86_400_000;
    assert_finds_the_fault(&Folder::fitted_on_clean_rows().watch(&wide(&samples), "").rows());
}

#[test]
fn a_backlog_that_overtakes_the_live_rows_judges_none_twice() {
    let samples = history(900, 2, 60);
    let arrived = [&samples[..300], &samples[700..800], &samples[300..]].concat();
    let verdicts = Folder::fitted_on_clean_rows().watch(&wide(&arrived), "").rows();
    let mut times = column(&verdicts, "time");
    times.sort_unstable();
    assert_eq!(times, samples.iter().map(Sample::time).collect::<Vec<_>>());
}

#[test]
fn unix_milliseconds_are_the_time_under_any_name() {
    let layout = |samples: &[Sample]| {
        lines("tagid,floatvalue,dataintegrity,logged", melted(samples, 0), |reading| {
            format!("{},{},192,{}", reading.name(), cell(reading.value), 1_780_000_000_000 + reading.milliseconds)
        })
    };
    let folder = Folder::fitted(&layout(&training()), "");
    assert_finds_the_fault(&folder.detect(&layout(&faulty(2)), "").rows());
}

#[test]
fn tags_with_two_measures_and_times_of_their_own_are_refused_and_not_read_as_wide() {
    let text = lines("Timestamp,Tag,Avg,Min", melted(&training(), 59_000), |reading| {
        let lowest = reading.value - (reading.milliseconds % 97) as f64 / 100.0;
        format!("{},{},{},{}", reading.time(), reading.name(), cell(reading.value), cell(lowest))
    });
    let folder = Folder::new();
    folder.write("train.csv", &text);
    folder.feed("fit train.csv --method scan -o model", "").fails("Tag");
    assert!(folder.feed("fit train.csv --method scan -o model --value Avg", "").says("8 sensor(s)").success);
}

#[test]
fn rows_of_zeros_here_and_there_do_not_hide_one_another() {
    let mut samples = training();
    let mut rng = fastrand::Rng::with_seed(1);
    for row in (0..60).map(|_| rng.usize(..2000)) {
        fill(&mut samples, row..row + 1, 0.0);
    }
    let folder = Folder::new();
    folder.write("train.csv", wide(&samples));
    assert!(folder.feed("fit train.csv --method mahalanobis -o model", "").success);
    let verdicts = folder.detect(&wide(&raised(3.0)), "").rows();
    assert!(alarm_rate(&verdicts[..500]) <= 0.03 && alarm_rate(&verdicts[500..]) >= 0.95);
}

#[test]
fn a_countdown_and_a_noisy_totaliser_never_alarm_for_counting_but_are_watched() {
    for (rate, noise) in [(-1.8, 0.0), (1.8, 1.0)] {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut count = |row: usize| 1e5 + rate * row as f64 + noise * normal(&mut rng);
        let folder = Folder::fitted(&with_column(&training(), "Total", |row, _| cell(count(row))), "");
        let leaping = |row, _: &Sample| cell(count(9000 + row) + if row < 900 { 0.0 } else { 1000.0 * rate });
        let verdicts = folder.detect(&with_column(&raised(0.0), "Total", leaping), "").rows();
        assert!(alarm_rate(&verdicts[..900]) <= 0.02, "{rate}: {}", alarm_rate(&verdicts));
        assert_eq!([&verdicts[900]["alarm"], &verdicts[900]["sensor_1"]], ["1", "Total"]);
    }
}

#[test]
fn readings_in_steps_that_are_no_power_of_ten_raise_no_event() {
    let head = |sample: &Sample| 2.97 + 0.001 * (sample.values[FEED] - 50.0);
    let folder = Folder::fitted(&with_column(&training(), "Head", |_, sample| format!("{:.6}", head(sample))), "");
    for step in [0.004, 0.005] {
        let stepped = |_, sample: &Sample| format!("{:.3}", (head(sample) / step).round() * step);
        let verdicts = folder.detect(&with_column(&raised(0.0), "Head", stepped), "").rows();
        assert!(alarm_rate(&verdicts) <= 0.05, "{step}: {}", alarm_rate(&verdicts));
    }
}
