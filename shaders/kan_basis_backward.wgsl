// dx += silu'(x) dbasis₀ + Σ_b B'_b(x) dbasis_b.
//
// x, x_gradient: rows x n.  basis_gradient: as `basis` in kan_basis.wgsl.  An invocation does one span of x.
//! include lanes spline

struct Params {
    x: View,
    basis_gradient: View,
    x_gradient: View,
    grid: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<vec4f>;
@group(0) @binding(2) var<storage> basis_gradient: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> x_gradient: array<vec4f>;

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let span = span_of(params.x, group, local);
    for (var quad = span.first; (quad < span.end) & (span.row < params.x.rows); quad += LANE_QUADS) {
        let input = x[at(params.x, span.part, span.row, quad)];
        let first = spline_at(input, params.grid);
        let start = at(params.basis_gradient, span.part, span.row, quad);
        let gate = sigmoid(input);
        var sum = basis_gradient[start] * gate * (1 + input * (1 - gate));
        for (var b = 0u; b < params.grid + ORDER; b++) {
            sum += basis_gradient[start + (b + 1) * quads(params.x)] * spline_basis(first, b, SLOPE);
        }
        x_gradient[at(params.x_gradient, span.part, span.row, quad)] += trimmed(params.x, quad, sum);
    }
}
