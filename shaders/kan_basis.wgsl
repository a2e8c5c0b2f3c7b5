// The inputs of a KAN layer's product: silu(x), then each B-spline of x.
//
// x: rows x n.  basis: rows x (1 + bases) groups of n columns, each padded to whole quads.
// An invocation does one span of x.
//! include lanes spline

struct Params {
    x: View,
    basis: View,
    grid: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> basis: array<vec4f>;

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let span = span_of(params.x, group, local);
    for (var quad = span.first; (quad < span.end) & (span.row < params.x.rows); quad += LANE_QUADS) {
        let input = x[at(params.x, span.part, span.row, quad)];
        let first = spline_at(input, params.grid);
        let start = at(params.basis, span.part, span.row, quad);
        basis[start] = silu(input);
        for (var b = 0u; b < params.grid + ORDER; b++) {
            basis[start + (b + 1) * quads(params.x)] = trimmed(params.x, quad, spline_basis(first, b, VALUE));
        }
    }
}
