// The triangle R with RᵀR = WᵀW, for each row's trailing window W, which is not centred.
//
// ring: slots x n.  folded: (rows n) x n, one triangle below another.
// lib/svd.wgsl has the method, and says what an invocation and a workgroup do.
//! include window_fold

struct Params {
    places: View,
    ring: View,
    folded: View,
    window: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> places: array<u32>;
@group(0) @binding(2) var<storage> ring: array<f32>;
@group(0) @binding(3) var<storage, read_write> folded: array<f32>;

// This kernel stops at the triangle.
fn put_singular_value(window: u32, rank: u32, value: f32) {}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let worker = begin(group, local, params.ring.columns);
    fold_windows(worker, UNCENTRED);
    for (var window = 0u; (window < WINDOWS) & (first_matrix + window < params.places.rows); window++) {
        for (var row = 0u; row < matrix_columns; row++) {
            let start = 4 * at(params.folded, 0, (first_matrix + window) * matrix_columns + row, 0);
            for (var column = worker.member; column < matrix_columns; column += MEMBERS) {
                folded[start + column] = of_window(triangles[entry(worker.crew, row, column)], window);
            }
        }
    }
}
