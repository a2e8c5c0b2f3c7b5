//! Each kernel, and a training step, a batch and one sample of the default methods.

use std::time::Duration;

use criterion::{Criterion, Throughput};
use foreshock::bench::{KERNELS, Sizes, readings, training_steps};
use foreshock::{Config, Gpu, Model, Monitor};

fn main() -> foreshock::Result<()> {
    let criterion = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(500));
    let mut criterion = criterion.measurement_time(Duration::from_secs(2)).configure_from_args();
    let gpu = Gpu::new()?;
    println!("{}", gpu.adapter());
    for workload in KERNELS {
        // Criterion skips the closure of a benchmark that was not asked for, and so its check too.
        let mut program = None;
        criterion.bench_function(workload.name, |bencher| {
            let program = program.get_or_insert_with(|| workload.checked(&gpu).unwrap());
            bencher.iter(|| program.run().unwrap());
        });
    }

    let Sizes { sensors, training_rows, batch_rows, .. } = Sizes::default();
    let history = readings(1, training_rows, sensors)?;
    let batch = readings(2, batch_rows, sensors)?;
    let mut config = Config::default();
    criterion.bench_function("smk-dca/training step", |bencher| {
        bencher.iter_custom(|steps| {
            Duration::from_secs_f64(training_steps(&gpu, &config, &history, steps as usize).unwrap().iter().sum())
        })
    });
    for method in Config::default().methods {
        config.methods = vec![method];
        config.epochs = Some(1);
        let mut monitor = Monitor::new(&gpu, &Model::fit(&gpu, std::slice::from_ref(&history), &config)?)?;
        let mut group = criterion.benchmark_group(method.name());
        let mut rows = batch.values().chunks(sensors).cycle();
        group.bench_function("one sample", |bencher| bencher.iter(|| monitor.push(rows.next().unwrap()).unwrap()));
        group.throughput(Throughput::Elements(batch_rows as u64));
        group.bench_function("batch", |bencher| bencher.iter(|| monitor.score(batch.values()).unwrap()));
    }
    criterion.final_summary();
    Ok(())
}
