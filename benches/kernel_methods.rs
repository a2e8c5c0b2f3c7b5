//! A Gaussian Gram matrix of 4000 x 33 in `f32`, products with it, and its leading components.
//! `peers/kernel_methods.py` times scikit-learn on the same.

use criterion::Criterion;
use foreshock::detectors::{KernelComponents, Kpca};
use foreshock::gpu::{Gpu, Recording};
use foreshock::kernels::{Gram, Matrix};
use foreshock::stats::random::normal;

const ROWS: usize = 4000;
const SENSORS: usize = 33;

fn main() -> foreshock::Result<()> {
    let (gpu, mut rng) = (Gpu::new()?, fastrand::Rng::with_seed(1));
    let mut noise = |columns: usize| (0..ROWS * columns).map(|_| normal(&mut rng) as f32).collect::<Vec<_>>();
    let (values, mut settings) = (noise(SENSORS), Kpca::default());
    (settings.theta, settings.components, settings.landmarks) = (Some(4.0), 32, ROWS);
    let rows = Matrix::from_rows(&gpu, SENSORS, &values)?;
    let gram = Gram::new(settings.kernel_for(SENSORS), &rows, &rows);

    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group("gram");
    // The results stay on the device, as scikit-learn's stay where it computes them.
    let mut recording = Recording::new(&gpu);
    gram.record(&mut recording, &Matrix::zeros(&gpu, ROWS, ROWS)?)?;
    let mut programs = vec![("stored".to_owned(), recording.finish(&[])?)];
    for columns in [1, 16] {
        let mut recording = Recording::new(&gpu);
        gram.product(&mut recording, 0.0, &Matrix::from_rows(&gpu, columns, &noise(columns))?)?;
        programs.push((format!("product of {columns}"), recording.finish(&[])?));
    }
    for (name, mut program) in programs {
        group.bench_function(name, |bencher| bencher.iter(|| program.run().unwrap()));
    }
    group.bench_function("components", |bencher| {
        bencher.iter(|| KernelComponents::fit(&gpu, &settings, SENSORS, &values).unwrap());
    });
    group.finish();
    criterion.final_summary();
    Ok(())
}
