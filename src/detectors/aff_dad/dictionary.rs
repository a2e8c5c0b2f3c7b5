//! K-SVD: the device codes all signals, and the host then refits each atom to the signals that use it.

use nalgebra::{DMatrix, DVector};

use crate::Result;
use crate::detectors::conversion::by_columns;
use crate::gpu::{Gpu, Recording};
use crate::kernels::{Matrix, pursuit};
use crate::stats::random::normal;

/// The steps towards the first singular vectors of an atom's error. They start from the last round's.
const POWER_STEPS: usize = 3;
/// Two atoms with a larger inner product are one.
const ALIKE: f64 = 0.99;

/// The sizes of a dictionary and of its training.
pub(super) struct KSvd {
    /// The dictionary's columns, each of unit length.
    pub atoms: usize,
    /// The most atoms that fit one signal.
    pub sparsity: usize,
    /// The times that all signals are coded and all atoms refitted.
    pub rounds: usize,
}

impl KSvd {
    /// Learns the dictionary for the columns of `signals`. Its atoms start as randomly chosen signals.
    pub fn learn(&self, gpu: &Gpu, signals: &DMatrix<f64>, rng: &mut fastrand::Rng) -> Result<DMatrix<f64>> {
        let (size, count) = signals.shape();
        let mut dictionary = DMatrix::zeros(size, self.atoms);
        for mut atom in dictionary.column_iter_mut() {
            atom.copy_from(&direction(signals.column(rng.usize(..count)).into(), rng));
        }

        // On the device, signals and atoms are rows.
        let signal_rows = Matrix::from_rows(gpu, size, &by_columns(signals))?;
        let atom_rows = Matrix::zeros(gpu, self.atoms, size)?;
        let mut recording = Recording::new(gpu);
        let code_rows = pursuit(&mut recording, &signal_rows, &atom_rows, self.sparsity)?;
        let mut program = recording.finish(&[code_rows.buffer()])?;
        for _ in 0..self.rounds {
            atom_rows.write(&by_columns(&dictionary))?;
            program.run()?;
            let codes = DMatrix::from_vec(self.atoms, count, code_rows.unpack(program.output(0), count)).cast::<f64>();
            refit(&mut dictionary, signals, &codes, rng);
        }
        Ok(dictionary)
    }
}

/// Makes each atom the best single direction for the error that its signals would have without it (Equation 13).
fn refit(dictionary: &mut DMatrix<f64>, signals: &DMatrix<f64>, codes: &DMatrix<f64>, rng: &mut fastrand::Rng) {
    let mut residuals = signals - &*dictionary * codes;
    let mut misfits = DVector::from_iterator(signals.ncols(), residuals.column_iter().map(|residual| residual.norm()));
    for index in 0..dictionary.ncols() {
        let users: Vec<usize> = (0..codes.ncols()).filter(|&signal| codes[(index, signal)] != 0.0).collect();
        let mut atom = dictionary.column(index).into_owned();
        let errors = residuals.select_columns(&users) + &atom * codes.row(index).select_columns(&users);
        for _ in 0..POWER_STEPS {
            atom = (&errors * errors.tr_mul(&atom)).try_normalize(1e-100).unwrap_or(atom);
        }
        let remaining = &errors - &atom * atom.tr_mul(&errors);
        for (&signal, residual) in users.iter().zip(remaining.column_iter()) {
            residuals.set_column(signal, &residual);
        }

        // An idle atom, or the double of another, starts again as the signal that is fitted worst.
        let is_double = dictionary.column_iter().take(index).any(|other| other.dot(&atom).abs() > ALIKE);
        if users.is_empty() || is_double {
            let worst = misfits.imax();
            atom = direction(signals.column(worst).into(), rng);
            misfits[worst] = 0.0;
        }
        dictionary.set_column(index, &atom);
    }
}

/// The direction of `signal`, nudged so that equal signals give different atoms, and a zero one gives some.
fn direction(signal: DVector<f64>, rng: &mut fastrand::Rng) -> DVector<f64> {
    let nudge = 0.01 * signal.amax().max(1e-6);
    signal.map(|value| value + nudge * normal(rng)).normalize()
}
