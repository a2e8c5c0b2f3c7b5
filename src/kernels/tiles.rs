//! Choosing the tiles of matrix products for an adapter by measurement. No choice changes a result.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use super::{Matmul, Matrix, Tile};
use crate::Draft;
use crate::gpu::{Gpu, GpuResult, Recording, Tuning};

/// Rows, depth and columns of a product that stands for those below a million results, and for the others.
const SIZES: [[usize; 3]; 2] = [[2048, 192, 64], [8192, 64, 128]];

/// Times every tile, which takes about a second, and has `gpu` use the fastest from now on. The choice is kept in the
/// user's cache folder, if there is one that can be written.
pub fn measure_tiles(gpu: &Gpu) -> GpuResult<[Tile; 2]> {
    let choice = [fastest(gpu, SIZES[0])?, fastest(gpu, SIZES[1])?];
    gpu.prefer_tiles(choice);
    if let Some(path) = cache_file(gpu) {
        std::fs::create_dir_all(path.parent().unwrap_or(Path::new("."))).ok();
        Draft::write_whole(path, format!("{choice:?}").as_bytes()).ok();
    }
    Ok(choice.map(|index| Tile::ALL[index]))
}

/// Has `gpu` use the tiles that were measured on its adapter and driver. If none were, a hardware adapter is measured
/// now; a software one, where that is slow and the default is known to be good, is left as it is.
pub fn use_measured_tiles(gpu: &Gpu) -> GpuResult<()> {
    let cached = cache_file(gpu).and_then(|path| serde_json::from_slice(&std::fs::read(path).ok()?).ok());
    match cached.filter(|choice: &[usize; 2]| choice.iter().all(|&index| index < Tile::ALL.len())) {
        Some(choice) => gpu.prefer_tiles(choice),
        None if gpu.tuning() == Tuning::Hardware => drop(measure_tiles(gpu)?),
        None => {}
    }
    Ok(())
}

fn cache_file(gpu: &Gpu) -> Option<PathBuf> {
    let key = Sha256::digest(format!("{} {} {:?}", env!("CARGO_PKG_VERSION"), gpu.adapter(), Tile::ALL));
    let name: String = key[..8].iter().map(|byte| format!("{byte:02x}")).collect();
    Some(crate::cache::folder(std::env::consts::OS, |name| std::env::var_os(name))?.join(format!("tiles-{name}.json")))
}

fn fastest(gpu: &Gpu, [rows, depth, columns]: [usize; 3]) -> GpuResult<usize> {
    let (a, b, c) =
        (Matrix::zeros(gpu, rows, depth)?, Matrix::zeros(gpu, depth, columns)?, Matrix::zeros(gpu, rows, columns)?);
    let mut best = (Duration::MAX, 0);
    for (index, tile) in Tile::ALL.into_iter().enumerate() {
        // On a GPU one product is over before the submission is.
        let (mut recording, repeats) = (Recording::new(gpu), if gpu.tuning() == Tuning::Hardware { 32 } else { 1 });
        (0..repeats).try_for_each(|_| Matmul::new(&a, &b).tile(tile).record(&mut recording, &c))?;
        let mut program = recording.finish(&[])?;
        for _ in 0..5 {
            let started = Instant::now();
            program.run()?;
            best = best.min((started.elapsed(), index));
        }
    }
    Ok(best.1)
}
