// The patches that a convolution's kernel covers, a row each, so that the convolution is a matrix product:
// patches[(sample, place, lane), (tap, channel)] = signal[sample, FIRST + place STRIDE + tap, lane, channel].
// With BACKWARD, `input` is the gradient of the patches, and each value of the signal's adds up its places there.
//
// signal: samples x LENGTH x LANES x CHANNELS, in that order, in rows of any WIDTH.
// patches: (samples COUNT LANES) x (TAPS CHANNELS).  An invocation does one quad of `output`.
// The sizes are constants, because dividing by a variable would cost more than all the rest.

struct Params {
    input: View,
    output: View,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> input: array<f32>;
@group(0) @binding(2) var<storage, read_write> output: array<vec4f>;

fn input_at(row: u32, column: u32) -> f32 {
    return input[4 * at(params.input, 0, row, 0) + column];
}

fn patch_value(row: u32, column: u32) -> f32 {
    let position = row / (COUNT * LANES) * LENGTH + FIRST + row / LANES % COUNT * STRIDE + column / CHANNELS;
    let index = (position * LANES + row % LANES) * CHANNELS + column % CHANNELS;
    return input_at(index / WIDTH, index % WIDTH);
}

fn signal_gradient(row: u32, column: u32) -> f32 {
    let index = row * WIDTH + column;
    let lane = index / CHANNELS % LANES;
    let position = index / (CHANNELS * LANES);
    var sum = 0.0;
    for (var place = 0u; place < COUNT; place++) {
        // It wraps around before the patch.
        let tap = position % LENGTH - FIRST - place * STRIDE;
        if tap < TAPS {
            sum += input_at((position / LENGTH * COUNT + place) * LANES + lane, tap * CHANNELS + index % CHANNELS);
        }
    }
    return sum;
}

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    const QUADS = (select(TAPS * CHANNELS, WIDTH, BACKWARD == 1) + 3) / 4;
    let number = workgroup_number(group) * 64 + local;
    let cell = Cell(0, number / QUADS, number % QUADS);
    if cell.row >= params.output.rows {
        return;
    }
    var value = vec4f();
    for (var i = 0u; i < 4; i++) {
        if BACKWARD == 1 {
            value[i] = output[at_cell(params.output, cell)][i] + signal_gradient(cell.row, 4 * cell.quad + i);
        } else {
            value[i] = patch_value(cell.row, 4 * cell.quad + i);
        }
    }
    output[at_cell(params.output, cell)] = trimmed(params.output, cell.quad, value);
}
