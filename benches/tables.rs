//! Reading tables, from the file to rows in time order: `cargo bench --bench tables`.
#![allow(missing_docs)]

use std::fmt::Write;
use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use foreshock::table::{Clock, ReadOptions, Reader, Time};

/// The readings in each file.
const READINGS: usize = 1_000_000;

/// The Unix time of the first row.
const FIRST_SECOND: i64 = 1_780_000_000;

/// How a file is written.
#[derive(Clone, Copy, Debug)]
enum Layout {
    Wide,
    NewestFirst,
    Long,
    JsonLines,
}

/// A table with a row for each second, and readings such as `52.871`.
fn text(layout: Layout, sensors: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(1);
    let names: Vec<String> = (1..=sensors).map(|number| format!("sensor_{number}")).collect();
    let mut text = match layout {
        Layout::Wide | Layout::NewestFirst => format!("time,{}\n", names.join(",")),
        Layout::Long => "time,tag,value\n".to_owned(),
        Layout::JsonLines => String::new(),
    };
    for row in 0..(READINGS / sensors) as i64 {
        let second = FIRST_SECOND + if matches!(layout, Layout::NewestFirst) { -row } else { row };
        let time = Time::new(Clock::Calendar, second * 1_000_000_000).unwrap();
        let cells = names.iter().map(|name| {
            let value = 100.0 * rng.f64();
            match layout {
                Layout::Wide | Layout::NewestFirst => format!(",{value:.3}"),
                Layout::Long => format!("{time},{name},{value:.3}\n"),
                Layout::JsonLines => format!(",\"{name}\":{value:.3}"),
            }
        });
        let cells: String = cells.collect();
        match layout {
            Layout::Wide | Layout::NewestFirst => writeln!(text, "{time}{cells}"),
            Layout::Long => write!(text, "{cells}"),
            Layout::JsonLines => writeln!(text, "{{\"time\":\"{time}\"{cells}}}"),
        }
        .unwrap();
    }
    text
}

fn reading(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("read");
    group.throughput(Throughput::Elements(READINGS as u64)).sample_size(10);
    group.warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1));
    let wide = [5, 33, 500].map(|sensors| (Layout::Wide, sensors));
    let others = [Layout::NewestFirst, Layout::Long, Layout::JsonLines].map(|layout| (layout, 33));
    for (layout, sensors) in wide.into_iter().chain(others) {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text(layout, sensors)).unwrap();
        group.bench_function(format!("{layout:?}, {sensors} sensors"), |bencher| {
            bencher.iter(|| {
                let mut reader = Reader::open(&file, &ReadOptions::default()).unwrap();
                while reader.next_chunk(4096).unwrap().is_some() {}
            });
        });
    }
}

criterion_group!(benches, reading);
criterion_main!(benches);
