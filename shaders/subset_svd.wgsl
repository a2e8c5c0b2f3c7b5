// The singular values, largest first, of some subsets of the columns of each row's triangle.
//
// ring: the triangles of window_triangle.wgsl, each a `window` of rows, in a view that claims COLUMNS columns.
// subsets: a row of COLUMNS column numbers for each.  output: rows x COLUMNS, a part for each subset.
// unconverged: set to 1 if the sweeps run out.  lib/svd.wgsl says what an invocation and a workgroup do.

struct Params {
    ring: View,
    subsets: View,
    output: View,
    window: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> ring: array<vec4f>;
@group(0) @binding(2) var<storage> subsets: array<f32>;
@group(0) @binding(3) var<storage, read_write> output: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> unconverged: f32;

@compute @workgroup_size(select(TEAM, 32, TEAM == 1))
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let row = window_of(group, local);
    let lane = local % TEAM;
    if row >= params.output.rows {
        return;
    }
    uncentred = true;
    scattered = true;
    for (var i = 0u; i < OWNED; i++) {
        let column = min(i * TEAM + lane, COLUMNS - 1);
        displaced[i] = u32(subsets[4 * at(params.subsets, 0, group.z, 0) + column]) - column;
    }
    let converged = decompose(Place((row + 1) * params.window - 1, params.window, 1), lane);
    if lane == 0 {
        var sorted = sorted_values();
        for (var quad = 0u; quad < QUADS; quad++) {
            output[at(params.output, group.z, row, quad)] = sorted[quad];
        }
        if !converged {
            unconverged = 1;
        }
    }
}
