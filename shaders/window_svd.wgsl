// The singular values, largest first, of each row's trailing window after its column means are removed:
// output[t] = σ(window) scale + shift.
//
// ring: slots x n.  output: rows x n.  affine: 2 x n, scale and shift.  unconverged: set to 1 if the sweeps run out.
// lib/svd.wgsl has the method, and says what an invocation and a workgroup do.
//! include window_fold

struct Params {
    places: View,
    ring: View,
    output: View,
    affine: View,
    window: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> places: array<u32>;
@group(0) @binding(2) var<storage> ring: array<f32>;
@group(0) @binding(3) var<storage> affine: array<f32>;
@group(0) @binding(4) var<storage, read_write> output: array<f32>;
@group(0) @binding(5) var<storage, read_write> unconverged: array<f32>;

fn put_singular_value(window: u32, rank: u32, value: f32) {
    if first_matrix + window < params.output.rows {
        let scale = affine[4 * at(params.affine, 0, 0, 0) + rank];
        let shift = affine[4 * at(params.affine, 0, 1, 0) + rank];
        output[4 * at(params.output, 0, first_matrix + window, 0) + rank] = value * scale + shift;
    }
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let worker = begin(group, local, params.ring.columns);
    fold_windows(worker, CENTRED);
    if !orthogonalise(worker) {
        unconverged[0] = 1;
    }
    rank_values(worker);
}
