// Copies the first stream's rows to every other stream of a ring, so that all start from one history.
//
// ring: slots x n.  An invocation does one quad.

struct Params {
    ring: View,
    streams: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> ring: array<vec4f>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let cell = cell_of(params.ring, group, local);
    let stream = cell.row % params.streams;
    if cell.row < params.ring.rows && stream > 0 {
        ring[at_cell(params.ring, cell)] = ring[at(params.ring, cell.part, cell.row - stream, cell.quad)];
    }
}
