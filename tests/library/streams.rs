use foreshock::{Gpu, Method, Model, Monitor, Verdict, wgpu};

use crate::support::*;

/// A run with a fault, a lost sensor and an empty row.
fn eventful(seed: u64, rows: usize) -> Vec<f64> {
    let mut values = stationary(seed, rows, SENSORS);
    change(&mut values, 2, rows / 2..rows, |x| x + 6.0);
    change(&mut values, 4, rows / 4..rows / 3, |_| f64::NAN);
    (0..SENSORS).for_each(|sensor| change(&mut values, sensor, rows / 5..rows / 5 + 1, |_| f64::NAN));
    values
}

#[test]
fn scores_do_not_depend_on_how_rows_are_grouped() {
    let values = eventful(2, 1100);
    for model in MODELS.iter() {
        let mut monitor = Monitor::new(&GPU, model).unwrap();
        let mut rest = &values[..];
        let mut found = Vec::new();
        for rows in [1, 1, 3, 700, 1, 16, 1, 1, 376] {
            found.append(&mut monitor.score(rest.split_off(..rows * SENSORS).unwrap()).unwrap());
        }
        assert_same(model, &found, &score(model, &values));
        monitor.restart(0).unwrap();
        assert_same(model, &monitor.score(&values[..20 * SENSORS]).unwrap(), &found[..20]);
    }
}

#[test]
fn a_checkpoint_resumes_with_the_same_scores() {
    let values = eventful(3, 900);
    for model in MODELS.iter() {
        let mut monitor = Monitor::new(&GPU, model).unwrap();
        let mut rest = &values[..];
        let mut found = Vec::new();
        for rows in [2, 798, 100] {
            found.append(&mut monitor.score(rest.split_off(..rows * SENSORS).unwrap()).unwrap());
            monitor = Monitor::resume(&GPU, model, &monitor.checkpoint().unwrap()).unwrap();
        }
        assert_same(model, &found, &score(model, &values));
    }
    let checkpoint = Monitor::new(&GPU, &MODELS[0]).unwrap().checkpoint().unwrap();
    let mut carried = Monitor::resume(&GPU, &MODELS[1], &checkpoint).unwrap();
    assert!(carried.take_notes()[0].contains("over to the new model"));
}

#[test]
fn a_stream_in_a_fleet_of_a_thousand_scores_as_it_does_alone() {
    let runs: Vec<_> = (0..1000).map(|stream| eventful(stream, 60)).collect();
    let watched = [0, 1, 17, 999];
    for model in MODELS.iter() {
        // The default monitor's fleet grows as streams arrive.
        let room = if model.config().methods.len() > 1 { 1 } else { 1000 };
        let mut fleet = Monitor::fleet(&GPU, model, room).unwrap();
        let mut found: Vec<Vec<Verdict>> = vec![Vec::new(); 1000];
        // Every stream gives two rows, and a few go on at their own pace.
        let everyone: Vec<usize> = (0..2000).map(|turn| turn % 1000).collect();
        for turns in [everyone, watched.repeat(8), watched.iter().flat_map(|&stream| [stream; 50]).collect()] {
            let mut next: Vec<usize> = found.iter().map(Vec::len).collect();
            let mut readings = Vec::new();
            for &stream in &turns {
                assert_eq!(fleet.stream(&format!("pump {stream}")).unwrap(), stream);
                readings.extend_from_slice(&runs[stream][next[stream] * SENSORS..][..SENSORS]);
                next[stream] += 1;
            }
            turns
                .iter()
                .zip(fleet.tick(&turns, &readings).unwrap())
                .for_each(|(&stream, verdict)| found[stream].push(verdict));
        }
        watched.iter().for_each(|&stream| assert_same(model, &found[stream], &score(model, &runs[stream])));
    }
}

#[test]
fn a_tick_can_be_polled_for_on_another_thread() {
    let model = default_model();
    let values = eventful(4, 1500);
    let mut monitor = Monitor::new(&GPU, model).unwrap();
    let streams = vec![monitor.stream("").unwrap(); 1500];
    monitor.submit(&streams, &values).unwrap();
    assert!(monitor.push(&values[..SENSORS]).unwrap_err().to_string().contains("poll"));
    let polled = std::thread::spawn(move || std::iter::repeat_with(|| monitor.poll().unwrap()).flatten().next());
    assert_same(model, &polled.join().unwrap().unwrap(), &score(model, &values));
}

fn callers_device() -> (wgpu::Device, wgpu::Queue) {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    pollster::block_on(adapter.request_device(&Default::default())).unwrap()
}

#[test]
fn a_callers_device_and_buffer_serve_and_its_loss_is_an_error_to_resume_from() {
    if DRIVER.is_none() {
        return;
    }
    let model = default_model();
    let values = eventful(5, 100);
    let expected = score(model, &values);
    let (device, queue) = callers_device();
    let (early, late) = values.split_at(50 * SENSORS);
    let centred: Vec<f32> =
        early.iter().zip(model.sensors().iter().cycle()).map(|(x, s)| (x - s.mean) as f32).collect();
    let usage = wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST;
    let buffer =
        device.create_buffer(&wgpu::BufferDescriptor { label: None, size: 4096, usage, mapped_at_creation: false });
    queue.write_buffer(&buffer, 16, bytemuck::cast_slice(&centred));
    let mut monitor = Monitor::new(&Gpu::from_device(device.clone(), queue), model).unwrap();
    let streams = [monitor.stream("").unwrap(); 50];
    assert!(monitor.tick_buffer(&streams, &buffer, 4000).is_err());
    let mut found = monitor.tick_buffer(&streams, &buffer, 16).unwrap();
    device.destroy();
    for _ in 0..2 {
        assert!(matches!(monitor.score(late), Err(foreshock::Error::Gpu(_))));
    }
    found.append(&mut Monitor::resume(&GPU, model, &monitor.checkpoint().unwrap()).unwrap().score(late).unwrap());
    assert_same(model, &found, &expected);
}

#[test]
fn rows_with_times_that_a_lost_device_did_not_judge_are_no_replay_afterwards() {
    if DRIVER.is_none() {
        return;
    }
    let minutes = |rows: std::ops::Range<usize>| {
        let times = rows.clone().map(|row| format!("2026-03-01T{:02}:{:02}", row / 60, row % 60)).collect();
        table(SENSORS, stationary(1, rows.len(), SENSORS)).with_times(times).unwrap()
    };
    let model = Model::fit(&GPU, &[minutes(0..300)], &quick(&[Method::Pca])).unwrap();
    let (device, queue) = callers_device();
    let mut monitor = Monitor::new(&Gpu::from_device(device.clone(), queue), &model).unwrap();
    monitor.judge_table(&minutes(300..320)).unwrap();
    device.destroy();
    let later = minutes(320..340);
    assert!(monitor.judge_table(&later).is_err());
    let mut resumed = Monitor::resume(&GPU, &model, &monitor.checkpoint().unwrap()).unwrap();
    assert!(resumed.judge_table(&later).unwrap().verdicts.iter().map(|verdict| verdict.row).eq(21..=40));
}

#[test]
fn rows_of_the_wrong_length_are_refused_and_change_nothing() {
    let mut monitor = Monitor::new(&GPU, default_model()).unwrap();
    for values in [0, SENSORS - 1, 2 * SENSORS] {
        assert!(monitor.push(&vec![100.0; values]).unwrap_err().to_string().contains("6 sensors"));
    }
    assert!(monitor.tick(&[7], &[100.0; SENSORS]).unwrap_err().to_string().contains("no stream 7"));
    assert_eq!(monitor.score(&[]).unwrap(), []);
    assert_eq!(monitor.push(&[100.0; SENSORS]).unwrap().row, 1);
}
