// destination = factor source, or with ACCUMULATE, destination = factor source + keep destination.
//
// source, destination: rows x n.  An invocation does one quad.

struct Params {
    source: View,
    destination: View,
    factor: f32,
    keep: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> source: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> destination: array<vec4f>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let cell = cell_of(params.source, group, local);
    if cell.row >= params.source.rows {
        return;
    }
    var value = params.factor * source[at_cell(params.source, cell)];
    if ACCUMULATE == 1 {
        value += params.keep * destination[at_cell(params.destination, cell)];
    }
    destination[at_cell(params.destination, cell)] = value;
}
