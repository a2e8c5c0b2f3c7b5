// gradient *= activation'(x), which turns the gradient of an activation's output into that of its input.
//
// output, gradient: rows x n.  An invocation does one quad.

struct Params {
    output: View,
    gradient: View,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> output: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> gradient: array<vec4f>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let cell = cell_of(params.output, group, local);
    if cell.row < params.output.rows {
        gradient[at_cell(params.gradient, cell)] *= slope(output[at_cell(params.output, cell)]);
    }
}
