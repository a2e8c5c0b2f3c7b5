// gram[i, j] = k(other[i], own[j]) - row_offsets[i] - column_offsets[j].
//
// other: m x d.  own: n x d, transposed.  gram: m x n.  row_offsets: m x 1.  column_offsets: 1 x n.
// An invocation owns columns of `gram` (see lib/pairs.wgsl), so that a workgroup writes adjacent quads.
//! include pairs

struct Params {
    other: View,
    kernel: KernelParams,
    walk: Walk,
    gram: View,
    row_offsets: View,
    column_offsets: View,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> own: array<vec4f>;
@group(0) @binding(2) var<storage> other: array<f32>;
@group(0) @binding(3) var<storage> row_offsets: array<f32>;
@group(0) @binding(4) var<storage> column_offsets: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> gram: array<vec4f>;

fn visit(quad: u32, row: u32, k: vec4f) {
    let value = k - column_offsets[at(params.column_offsets, 0, 0, quad)] - row_offsets[4 * at(params.row_offsets, 0, row, 0)];
    gram[at(params.gram, 0, row, quad)] = trimmed(params.gram, quad, value);
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    visit_pairs(assignment_of(group, local), local);
}
