// diagonal[i] = k(rows[i], rows[i]).
//
// rows: m x d.  diagonal: m x 1.  An invocation does one row.
//! include kernel

struct Params {
    rows: View,
    diagonal: View,
    kernel: KernelParams,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> rows: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> diagonal: array<vec4f>;

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let cell = cell_of(params.diagonal, group, local);
    if cell.row >= params.diagonal.rows {
        return;
    }
    var inner = 0.0;
    for (var quad = 0u; needs_inner() & (quad < quads(params.rows)); quad++) {
        let values = rows[at(params.rows, 0, cell.row, quad)];
        inner += dot(values, values);
    }
    diagonal[at_cell(params.diagonal, cell)] = vec4f(kernel_of(params.kernel, vec4f(), vec4f(inner)).x, 0, 0, 0);
}
