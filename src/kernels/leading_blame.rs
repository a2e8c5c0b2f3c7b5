//! Choosing each row's blame among several charts, so that the others' contributions can stay on the device.

use super::Matrix;
use super::launch::{each_quad, require, require_shapes};
use crate::gpu::shaders::leading_blame::{Arguments, NAME};
use crate::gpu::{GpuResult, Recording};

/// A column of statistics, and the value above which it alarms.
#[derive(Clone, Copy)]
pub struct Threshold {
    /// The column.
    pub column: usize,
    /// The value.
    pub limit: f32,
}

/// A chart that may give a row its blame.
pub struct Contender<'a> {
    /// rows x at most 4
    pub statistics: &'a Matrix,
    /// The chart's own statistic among them.
    pub own: Threshold,
    /// One that must be exceeded too.
    pub gate: Option<Threshold>,
    /// A factor on both limits for each mode. The last serves any later mode too.
    pub allowances: &'a [f32],
    /// Whether it leads the others whenever it alarms.
    pub is_preferred: bool,
    /// rows x sensors
    pub contributions: Matrix,
}

/// For each row, the contributions of the one of the `contenders` that is farthest above its limit. A row's mode is in
/// the `mode_column` of `modes`. Where every statistic is 0, the row is left as it was.
pub fn leading_blame(
    recording: &mut Recording,
    contenders: &[Contender],
    modes: &Matrix,
    mode_column: usize,
    blame: &Matrix,
) -> GpuResult<()> {
    let gpu = &recording.gpu().clone();
    let rows = blame.rows();
    let mut earlier_leads = Matrix::zeros(gpu, rows, 2)?;
    for Contender { statistics, own, gate, allowances, is_preferred, contributions } in contenders {
        let gate = gate.unwrap_or(*own);
        let columns_fit = own.column.max(gate.column).max(mode_column) < 4;
        require(NAME, columns_fit && statistics.rows() == rows && modes.rows() == rows, "the statistics do not fit")?;
        require_shapes(NAME, &[("contributions", contributions, blame.shape())])?;
        let leads = Matrix::zeros(gpu, rows, 2)?;
        let arguments = Arguments {
            statistics,
            modes,
            allowances: &Matrix::from_rows(gpu, 1, allowances)?,
            contributions,
            earlier_leads: &earlier_leads,
            leads: &leads,
            blame,
            column: own.column,
            gate_column: gate.column,
            mode_column,
            limit: own.limit,
            gate_limit: gate.limit,
            preferred_above: if *is_preferred { 1.0 } else { f32::MAX },
        };
        arguments.dispatch(recording, each_quad(blame))?;
        earlier_leads = leads;
    }
    Ok(())
}
