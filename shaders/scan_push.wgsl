// Puts each row's residuals, as lib/scan_residuals.wgsl finds them, in their ring, or 0 in the first `warming` rows of
// a run. With KEEPS_HISTORY they also go in the ring that scan_recomputed.wgsl reads.
//
// predicted: rows x n in two parts, residuals and error bounds.  lagged: rows x w in two parts, windows and mask.
// precisions: (w + 1) x w.  weights: w x n.  residuals: slots x n.  history: slots x n / 2.  A workgroup does one row.
//! include ring scan_residuals scan_history

struct Params {
    places: View,
    predicted: View,
    lagged: View,
    precisions: View,
    weights: View,
    residuals: View,
    history: View,
    warming: u32,
    // w, or 0 if only the error bounds are to be used.
    window: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> places: array<u32>;
@group(0) @binding(2) var<storage> predicted: array<vec4f>;
@group(0) @binding(3) var<storage> lagged: array<vec4f>;
@group(0) @binding(4) var<storage> precisions: array<vec4f>;
@group(0) @binding(5) var<storage> weights: array<vec4f>;
@group(0) @binding(6) var<storage, read_write> residuals: array<vec4f>;
@group(0) @binding(7) var<storage, read_write> history: array<vec4u>;

override KEEPS_HISTORY: bool;

var<private> row: u32;

fn predicted_at(part: u32, quad: u32) -> vec4f {
    return predicted[at(params.predicted, part, row, quad)];
}

fn lagged_at(part: u32, quad: u32) -> vec4f {
    return lagged[at(params.lagged, part, row, quad)];
}

fn precision_quad(column: u32, quad: u32) -> vec4f {
    return precisions[at(params.precisions, 0, column, quad)];
}

fn weight_quad(column: u32, quad: u32) -> vec4f {
    return weights[at(params.weights, 0, column, quad)];
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    row = workgroup_number(group);
    if row >= params.predicted.rows {
        return;
    }
    let half = quads(params.predicted) / 2;
    let shifted = estimate_masked(params.window, 2 * half, local);
    let place = place_of(row);
    let start = at(params.residuals, 0, cursor_of(params.residuals, place).newest, 0);
    for (var quad = local; (quad < half) & place.is_real; quad += GROUP) {
        let first = select(vec4f(), residual_of(quad, shifted), place.earlier >= params.warming);
        let second = select(vec4f(), residual_of(half + quad, shifted), place.earlier >= params.warming);
        residuals[start + quad] = first;
        residuals[start + half + quad] = second;
        if KEEPS_HISTORY {
            history[at(params.history, 0, cursor_of(params.history, place).newest, quad)] = to_history(first, second);
        }
    }
}
