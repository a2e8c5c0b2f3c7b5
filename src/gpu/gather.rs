//! Gathering a program's outputs on a GPU, so that they come back in one copy.

use super::shaders::gather::Arguments;
use super::{Buffer, GpuResult, Grid, Recording};

/// The buffers that one dispatch takes.
const AT_ONCE: usize = 7;

/// These stand before the outputs. Each read-back starts at the next of them in turn, so one that a watchdog cut short
/// leaves the wrong one in front.
pub(super) const MARKERS: [f32; 4] = [1.0, 2.0, 3.0, 4.0];

/// Records copies of `outputs` into one buffer, after the markers.
pub(super) fn gather(recording: &mut Recording, outputs: &[&Buffer]) -> GpuResult<Buffer> {
    let gathered = &recording.gpu().buffer(MARKERS.len() + outputs.iter().map(|output| output.len()).sum::<usize>())?;
    gathered.write(0, &MARKERS)?;
    let mut start = MARKERS.len() / 4;
    for group in outputs.chunks(AT_ONCE) {
        // A buffer that is not needed is bound to the first, with no quads to copy.
        let [a, b, c, d, e, f, g] = std::array::from_fn(|index| *group.get(index).unwrap_or(&group[0]));
        let quads: [_; AT_ONCE] = std::array::from_fn(|index| group.get(index).map_or(0, |buffer| buffer.len() / 4));
        let [a_quads, b_quads, c_quads, d_quads, e_quads, f_quads, g_quads] = quads;
        let total = quads.iter().sum();
        Arguments {
            a,
            b,
            c,
            d,
            e,
            f,
            g,
            a_quads,
            b_quads,
            c_quads,
            d_quads,
            e_quads,
            f_quads,
            g_quads,
            start,
            gathered,
        }
        .dispatch(recording, Grid::invocations(total, 1))?;
        start += total;
    }
    Ok(gathered.clone())
}
