// The singular values, largest first, of each row's trailing window after its column means are removed:
// output[t] = σ(window) scale + shift.
//
// ring: slots x COLUMNS.  output: rows x COLUMNS.  affine: 2 x COLUMNS, scale and shift.
// unconverged: set to 1 if the sweeps run out.
// lib/svd.wgsl has the method, and says what an invocation and a workgroup do.

struct Params {
    ring: View,
    output: View,
    affine: View,
    window: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> places: array<vec4f>;
@group(0) @binding(2) var<storage> ring: array<vec4f>;
@group(0) @binding(3) var<storage> affine: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> output: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> unconverged: f32;

@compute @workgroup_size(select(TEAM, 32, TEAM == 1))
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let window = window_of(group, local);
    let lane = local % TEAM;
    if window >= params.output.rows {
        return;
    }
    let converged = decompose(place_of(places[window]), lane);
    if lane == 0 {
        var sorted = sorted_values();
        for (var quad = 0u; quad < QUADS; quad++) {
            let scale = at(params.affine, 0, 0, quad);
            let shift = scale + params.affine.stride;
            output[at(params.output, 0, window, quad)] = sorted[quad] * affine[scale] + affine[shift];
        }
        if !converged {
            unconverged = 1;
        }
    }
}
