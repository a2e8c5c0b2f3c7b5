// The patches that a convolution's kernel covers, a row each, so that the convolution is a matrix product:
// patches[(sample, patch, lane), (tap, channel)] = signal[sample, first + patch stride + tap, lane, channel].
// With BACKWARD, `input` is the gradient of the patches, and each value of the signal's adds up its places there.
//
// signal: samples x length x lanes x channels, in that order, in rows of any width.
// patches: (samples count lanes) x (taps channels).  An invocation does one span of `output`.

struct Params {
    input: View,
    output: View,
    length: u32,
    lanes: u32,
    channels: u32,
    first: u32,
    taps: u32,
    stride: u32,
    count: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> input: array<f32>;
@group(0) @binding(2) var<storage, read_write> output: array<f32>;

override BACKWARD: bool;

// Copies some columns of one patch. Dividing costs more than all the rest, so it is done once for each tap.
fn copy_patch(row: u32, first: u32, end: u32) {
    let number = row / params.lanes;
    let first_position = number / params.count * params.length + params.first + number % params.count * params.stride;
    let start = 4 * at(params.output, 0, row, 0);
    var column = first;
    for (var tap = first / params.channels; column < end; tap++) {
        let channel = column - tap * params.channels;
        let index = ((first_position + tap) * params.lanes + row % params.lanes) * params.channels + channel;
        var signal_row = index / params.input.columns;
        var signal_column = index % params.input.columns;
        for (; column < min((tap + 1) * params.channels, end); column++) {
            output[start + column] = input[4 * at(params.input, 0, signal_row, 0) + signal_column];
            signal_column++;
            if signal_column == params.input.columns {
                signal_row++;
                signal_column = 0;
            }
        }
    }
}

// The gradient of the signal's value number `index`, over the patches that cover it.
fn signal_gradient(index: u32) -> f32 {
    let channel = index % params.channels;
    let lane = index / params.channels % params.lanes;
    let position = index / (params.channels * params.lanes);
    let sample = position / params.length;
    if position % params.length < params.first {
        return 0;
    }
    let reached = position % params.length - params.first;
    var sum = 0.0;
    // The number wraps around below the first.
    var patch_number = min(reached / params.stride, params.count - 1);
    for (; (patch_number < params.count) & (reached - patch_number * params.stride < params.taps); patch_number--) {
        let row = (sample * params.count + patch_number) * params.lanes + lane;
        sum += input[4 * at(params.input, 0, row, 0) + (reached - patch_number * params.stride) * params.channels + channel];
    }
    return sum;
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let span = span_of(params.output, group, local);
    if span.row >= params.output.rows {
        return;
    }
    let end = min(4 * span.end, params.output.columns);
    if !BACKWARD {
        copy_patch(span.row, 4 * span.first, end);
        return;
    }
    for (var column = 4 * span.first; column < end; column++) {
        output[4 * at(params.output, 0, span.row, 0) + column] += signal_gradient(span.row * params.output.columns + column);
    }
}
