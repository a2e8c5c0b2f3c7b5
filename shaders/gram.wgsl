// gram[i, j] = k(other[i], own[j]), less row_offsets[i] with ROW_OFFSETS and column_offsets[j] with COLUMN_OFFSETS.
//
// other: m x d.  own: n x d.  gram: m x n.  row_offsets: m x 1.  column_offsets: 1 x n.
// An invocation owns columns of `gram` (see lib/pairs.wgsl), so that a workgroup writes adjacent quads. z is the slice.

struct Params {
    own: View,
    other: View,
    kernel: Kernel,
    gram: View,
    row_offsets: View,
    column_offsets: View,
    share: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> own: array<vec4f>;
@group(0) @binding(2) var<storage> other: array<vec4f>;
@group(0) @binding(3) var<storage> row_offsets: array<vec4f>;
@group(0) @binding(4) var<storage> column_offsets: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> gram: array<vec4f>;

var<private> offsets: array<vec4f, HIGH>;

fn visit(i: u32, block: u32, row: u32, k: vec4f) {
    var value = k - offsets[i];
    if ROW_OFFSETS == 1 {
        value -= row_offsets[at(params.row_offsets, 0, row, 0)].x;
    }
    if block < quads(params.gram) {
        gram[at(params.gram, 0, row, block)] = trimmed(params.gram, block, value);
    }
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let block = first_block(group, local);
    for (var i = 0u; i < HIGH * COLUMN_OFFSETS; i++) {
        offsets[i] = column_offsets[at(params.column_offsets, 0, 0, block + i)];
    }
    meet(block, group.z, local);
}
