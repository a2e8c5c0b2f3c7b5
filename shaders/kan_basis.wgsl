// The inputs of a KAN layer's product: silu(x), then each B-spline of x.
//
// x: rows x n.  basis: rows x (1 + BASES) groups of n columns, each padded to whole quads.
// An invocation does one quad of x.

struct Params {
    x: View,
    basis: View,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> basis: array<vec4f>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let cell = cell_of(params.x, group, local);
    if cell.row >= params.x.rows {
        return;
    }
    let input = x[at_cell(params.x, cell)];
    let spline = spline_at(input);
    let start = at_cell(params.basis, cell);
    basis[start] = input * sigmoid(input);
    for (var b = 0u; b < BASES; b++) {
        basis[start + (b + 1) * quads(params.x)] = trimmed(params.x, cell.quad, piece(spline.first, spline.values, b));
    }
}
