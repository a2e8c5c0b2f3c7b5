//! Choosing the tiles of a GPU's matrix products by measurement. No choice changes a result.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use super::{Matmul, Tile};
use crate::Draft;
use crate::gpu::{Gpu, GpuResult, Matrix, Program, Recording, TileChoice};

/// The sizes of a product of a rows x depth matrix and a depth x columns one.
struct ProductSize {
    rows: usize,
    depth: usize,
    columns: usize,
}

/// The product that stands for those below a million results, and the one that stands for the others.
const SMALL_PRODUCT: ProductSize = ProductSize { rows: 2048, depth: 192, columns: 64 };
const LARGE_PRODUCT: ProductSize = ProductSize { rows: 8192, depth: 64, columns: 128 };
/// The products in one timed program. On a GPU a single one is over before its submission is.
const REPEATS: usize = 32;
/// An idle GPU takes about this long to raise its clock.
const WARM_UP: Duration = Duration::from_millis(100);
/// The times that each tile is run.
const ROUNDS: usize = 5;

/// Times every tile on a hardware GPU, which takes about a second, and has `gpu` use the fastest from now on. The
/// choice is kept in the user's cache folder, if there is one that can be written. Other adapters keep their defaults.
///
/// Returns the tile for small products, and the one for large.
pub fn measure_tiles(gpu: &Gpu) -> GpuResult<[Tile; 2]> {
    if !gpu.adapter().is_hardware() {
        return Ok([Tile::STAGED, Tile::STAGED_LARGE]);
    }
    let choice = TileChoice { small: fastest(gpu, SMALL_PRODUCT)?, large: fastest(gpu, LARGE_PRODUCT)? };
    gpu.prefer_tiles(choice);
    if let Some(path) = cache_file(gpu) {
        std::fs::create_dir_all(path.parent().unwrap_or(Path::new("."))).ok();
        Draft::write_whole(path, format!("[{}, {}]", choice.small, choice.large).as_bytes()).ok();
    }
    Ok([Tile::ALL[choice.small], Tile::ALL[choice.large]])
}

/// Has a hardware GPU use the tiles that were measured on it and its driver, and measures them if none were.
pub fn use_measured_tiles(gpu: &Gpu) -> GpuResult<()> {
    if !gpu.adapter().is_hardware() {
        return Ok(());
    }
    let cached = cache_file(gpu).and_then(|path| serde_json::from_slice(&std::fs::read(path).ok()?).ok());
    match cached.filter(|choice: &[usize; 2]| choice.iter().all(|&index| index < Tile::ALL.len())) {
        Some([small, large]) => gpu.prefer_tiles(TileChoice { small, large }),
        None => drop(measure_tiles(gpu)?),
    }
    Ok(())
}

fn cache_file(gpu: &Gpu) -> Option<PathBuf> {
    let key = Sha256::digest(format!("{} {} {:?}", env!("CARGO_PKG_VERSION"), gpu.adapter(), Tile::ALL));
    let name: String = key[..8].iter().map(|byte| format!("{byte:02x}")).collect();
    Some(crate::cache::folder()?.join(format!("tiles-{name}.json")))
}

fn fastest(gpu: &Gpu, ProductSize { rows, depth, columns }: ProductSize) -> GpuResult<usize> {
    let a = Matrix::zeros(gpu, rows, depth)?;
    let b = Matrix::zeros(gpu, depth, columns)?;
    let c = Matrix::zeros(gpu, rows, columns)?;
    let record = |tile| {
        let mut recording = Recording::new(gpu);
        (0..REPEATS).try_for_each(|_| Matmul::new(&a, &b).tile(tile).record(&mut recording, &c))?;
        recording.finish(&[])
    };
    let mut programs: Vec<Program> = Tile::ALL.into_iter().map(record).collect::<GpuResult<_>>()?;
    race(programs.len(), |index| {
        let started = Instant::now();
        programs[index].run().map(|()| started.elapsed())
    })
}

/// The fastest of some candidates, each of which `time` runs once. They warm the device up first, and then take turns,
/// so that none has an advantage from its place in the order.
fn race(candidates: usize, mut time: impl FnMut(usize) -> GpuResult<Duration>) -> GpuResult<usize> {
    let mut warmed = Duration::ZERO;
    while warmed < WARM_UP {
        warmed += time(0)?.max(Duration::from_micros(1));
    }
    let mut best = (Duration::MAX, 0);
    for index in (0..candidates).cycle().take(ROUNDS * candidates) {
        best = best.min((time(index)?, index));
    }
    Ok(best.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_that_is_still_rising_does_not_decide_the_race() {
        let mut elapsed = Duration::ZERO;
        let time = |index: usize| {
            let slowness = 1.0 + 9.0 * (1.0 - elapsed.div_duration_f64(WARM_UP)).max(0.0);
            let taken = Duration::from_micros([500, 510, 520][index]).mul_f64(slowness);
            elapsed += taken;
            Ok(taken)
        };
        assert_eq!(race(3, time).unwrap(), 0);
    }
}
