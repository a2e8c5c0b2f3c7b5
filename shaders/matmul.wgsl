// C = activation(A B + bias), or C += A B.
//
// a: m x k.  b: k x n.  bias: 1 x n.  c: m x n, once for each slice of k, `slice_step` quads apart.
// lib/product.wgsl says what an invocation and a workgroup do.

struct Params {
    a: View,
    b: View,
    c: View,
    bias: View,
    across: u32,
    slices: u32,
    slice_step: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> a: array<vec4f>;
@group(0) @binding(2) var<storage> b: array<vec4f>;
@group(0) @binding(3) var<storage> bias: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> c: array<vec4f>;

const BAND_C = 0u;

fn finish(cell: Cell, slice: u32, sum: vec4f) {
    let index = at_cell(params.c, cell) + slice * params.slice_step;
    var value = sum;
    if BIAS == 1 {
        value += bias[at(params.bias, cell.part, 0, cell.quad)];
    }
    value = activate(value);
    if ACCUMULATE == 1 {
        value += c[index];
    }
    c[index] = trimmed(params.c, cell.quad, value);
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    product(group, local, params.across, params.slices);
}
