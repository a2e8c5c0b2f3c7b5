//! K-SVD: the device codes all signals, and the host then refits each atom to the signals that use it.

use nalgebra::{DMatrix, DVector};

use crate::Result;
use crate::gpu::{Gpu, Recording};
use crate::kernels::{Matrix, pursuit};
use crate::stats::random::normal;

/// The steps towards the first singular vectors of an atom's error. They start from the last round's.
const POWER_STEPS: usize = 3;
/// Two atoms with a larger inner product are one.
const ALIKE: f64 = 0.99;

/// Learns `atoms` unit columns, of which `sparsity` at a time fit each column of `signals`.
pub(super) fn learn(
    gpu: &Gpu,
    signals: &DMatrix<f64>,
    [atoms, sparsity, rounds]: [usize; 3],
    rng: &mut fastrand::Rng,
) -> Result<DMatrix<f64>> {
    let (size, count) = signals.shape();
    let mut dictionary = DMatrix::zeros(size, atoms);
    for mut atom in dictionary.column_iter_mut() {
        atom.copy_from(&direction(signals.column(rng.usize(..count)).into(), rng));
    }
    // A column-major matrix lies in memory as its transpose does on the device.
    let singles = |matrix: &DMatrix<f64>| matrix.iter().map(|&value| value as f32).collect::<Vec<_>>();
    let (rows, on_device) = (Matrix::from_rows(gpu, size, &singles(signals))?, Matrix::zeros(gpu, atoms, size)?);
    let mut recording = Recording::new(gpu);
    let coded = pursuit(&mut recording, &rows, &on_device, sparsity)?;
    let mut program = recording.finish(&[coded.buffer()])?;
    for _ in 0..rounds {
        on_device.write(&singles(&dictionary))?;
        program.run()?;
        let codes = DMatrix::from_vec(atoms, count, coded.unpack(program.output(0), count)).cast::<f64>();
        refit(&mut dictionary, signals, &codes, rng);
    }
    Ok(dictionary)
}

/// Makes each atom the best single direction for the error that its signals would have without it (Equation 13).
fn refit(dictionary: &mut DMatrix<f64>, signals: &DMatrix<f64>, codes: &DMatrix<f64>, rng: &mut fastrand::Rng) {
    let mut residuals = signals - &*dictionary * codes;
    let mut misfits = DVector::from_iterator(signals.ncols(), residuals.column_iter().map(|left| left.norm()));
    for index in 0..dictionary.ncols() {
        let users: Vec<usize> = (0..codes.ncols()).filter(|&signal| codes[(index, signal)] != 0.0).collect();
        let mut atom = dictionary.column(index).into_owned();
        let errors = residuals.select_columns(&users) + &atom * codes.row(index).select_columns(&users);
        for _ in 0..POWER_STEPS {
            atom = (&errors * errors.tr_mul(&atom)).try_normalize(1e-100).unwrap_or(atom);
        }
        let left = &errors - &atom * atom.tr_mul(&errors);
        users.iter().zip(left.column_iter()).for_each(|(&signal, left)| residuals.set_column(signal, &left));

        // An idle atom, or the double of another, starts again as the signal that is fitted worst.
        if users.is_empty() || dictionary.column_iter().take(index).any(|other| other.dot(&atom).abs() > ALIKE) {
            let worst = misfits.imax();
            (atom, misfits[worst]) = (direction(signals.column(worst).into(), rng), 0.0);
        }
        dictionary.set_column(index, &atom);
    }
}

/// The direction of `signal`, nudged so that equal signals give different atoms, and a zero one gives some.
fn direction(signal: DVector<f64>, rng: &mut fastrand::Rng) -> DVector<f64> {
    let nudge = 0.01 * signal.amax().max(1e-6);
    signal.map(|value| value + nudge * normal(rng)).normalize()
}
