//! What can be counted without a clock: dispatches, copies, submissions, bytes and allocations. The default monitor on
//! 33 sensors must stay within these, on a GPU or on lavapipe in its place.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::LazyLock;

use foreshock::gpu::Gpu;
use foreshock::gpu::internal::Traffic;
use foreshock::{Config, Fit, Method, Model, Monitor};

use crate::support::*;

const PLANT_SENSORS: usize = 33;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn fitted(gpu: &Gpu, methods: &[Method], epochs: usize) -> Model {
    let mut config = Config::with_methods(methods);
    config.epochs = Some(epochs);
    Fit::new(gpu, &config).run(&[table(PLANT_SENSORS, stationary(1, 2000, PLANT_SENSORS))]).unwrap()
}

static MODEL: LazyLock<Model> = LazyLock::new(|| fitted(&native(), &Config::default().methods, 1));

fn native() -> Gpu {
    Gpu::with_adapter("cpu").unwrap()
}

/// A device that no other test uses, so that its counts are this test's.
fn own_driver() -> Option<Gpu> {
    DRIVER.as_ref().map(|gpu| Gpu::with_adapter(&gpu.adapter().name).unwrap())
}

fn traffic_of(gpu: &Gpu, work: impl FnOnce()) -> Traffic {
    let before = gpu.traffic();
    work();
    let mut traffic = gpu.traffic();
    traffic.dispatches -= before.dispatches;
    traffic.copies -= before.copies;
    traffic.submissions -= before.submissions;
    traffic
}

fn named_streams(monitor: &mut Monitor, count: usize) -> Vec<usize> {
    (0..count).map(|stream| monitor.stream(&stream.to_string()).unwrap()).collect()
}

#[test]
fn a_sample_is_one_upload_a_dispatch_for_each_method_and_one_read_back() {
    let Some(gpu) = own_driver() else { return };
    let mut monitor = Monitor::new(&gpu, &MODEL).unwrap();
    let row = stationary(2, 1, PLANT_SENSORS);
    monitor.push(&row).unwrap();
    let traffic = traffic_of(&gpu, || drop(monitor.push(&row).unwrap()));
    assert!(traffic.dispatches <= MODEL.config().methods.len() as u64 + 1, "{traffic:?}");
    assert_eq!((traffic.copies, traffic.submissions), (2, 1));
}

#[test]
fn a_quiet_sample_allocates_nothing_on_the_native_adapter() {
    assert_quiet_rows_allocate_nothing(&MODEL);
}

#[test]
fn nor_does_it_under_a_plant_file() {
    let plant = r#"{
        "methods": ["scan"], "baselines": "own", "keep": ["1-20"], "running": { "sensor": "s1", "above": -1e9 },
        "sensors": { "s0": { "role": "input" }, "s2": { "high": 1e9 } }
    }"#;
    let history = table(PLANT_SENSORS, stationary(1, 1000, PLANT_SENSORS));
    let model = Model::fit(&native(), &[history], &foreshock::Config::from_json(plant).unwrap()).unwrap();
    assert_quiet_rows_allocate_nothing(&model);
}

fn assert_quiet_rows_allocate_nothing(model: &Model) {
    let mut monitor = Monitor::new(&native(), model).unwrap();
    let mut quiet_rows = 0;
    let mut was_quiet = false;
    for row in stationary(2, 200, PLANT_SENSORS).chunks(PLANT_SENSORS) {
        let before = ALLOCATIONS.get();
        let verdict = monitor.push(row).unwrap();
        let is_quiet = !verdict.alarm && verdict.event.is_none();
        if is_quiet && was_quiet {
            assert_eq!(ALLOCATIONS.get(), before, "row {}", verdict.row);
            quiet_rows += 1;
        }
        was_quiet = is_quiet;
    }
    assert!(quiet_rows > 150, "{quiet_rows}");
}

#[test]
fn a_training_step_takes_at_most_40_dispatches() {
    let Some(gpu) = own_driver() else { return };
    let [short, long] = [1, 2].map(|epochs| traffic_of(&gpu, || drop(fitted(&gpu, &[Method::SmkDca], epochs))));
    let dispatches = (long.dispatches - short.dispatches) / (long.submissions - short.submissions);
    assert!((10..=40).contains(&dispatches), "{short:?} and {long:?}");
}

#[test]
fn a_stream_of_a_large_fleet_takes_at_most_275_kilobytes_with_its_rows_for_checkpoints() {
    let bytes = Monitor::fleet(&native(), &MODEL, 256).unwrap().bytes_per_stream();
    assert!((100_000..=275_000).contains(&bytes), "{bytes}");
}

#[test]
#[ignore = "takes 1.5 GB; scripts/test-portability runs it"]
fn a_tick_of_10_000_streams_is_one_submission() {
    let Some(gpu) = own_driver() else { return };
    let mut monitor = Monitor::fleet(&gpu, &MODEL, 10_000).unwrap();
    let streams = named_streams(&mut monitor, 10_000);
    let rows = stationary(2, streams.len(), PLANT_SENSORS);
    let traffic = traffic_of(&gpu, || drop(monitor.tick(&streams, &rows).unwrap()));
    assert_eq!(traffic.submissions, 1);
    assert!(gpu.memory().is_none_or(|bytes| bytes <= 1_500_000_000), "{:?}", gpu.memory());
}
