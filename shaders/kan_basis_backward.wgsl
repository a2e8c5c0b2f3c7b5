// dx += silu'(x) dbasis₀ + Σ_b B'_b(x) dbasis_b.
//
// x, x_gradient: rows x n.  basis_gradient: as `basis` in kan_basis.wgsl.  An invocation does one quad of x.

struct Params {
    x: View,
    basis_gradient: View,
    x_gradient: View,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<vec4f>;
@group(0) @binding(2) var<storage> basis_gradient: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> x_gradient: array<vec4f>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let cell = cell_of(params.x, group, local);
    if cell.row >= params.x.rows {
        return;
    }
    let input = x[at_cell(params.x, cell)];
    let spline = spline_at(input);
    let start = at_cell(params.basis_gradient, cell);
    let gate = sigmoid(input);
    var sum = basis_gradient[start] * gate * (1 + input * (1 - gate));
    for (var b = 0u; b < BASES; b++) {
        sum += basis_gradient[start + (b + 1) * quads(params.x)] * piece(spline.first, spline.slopes, b);
    }
    x_gradient[at_cell(params.x_gradient, cell)] += trimmed(params.x, cell.quad, sum);
}
