// Copies each row of a chunk to its slot in a ring.
//
// rows: rows x n.  ring: slots x n.  An invocation does one quad.

struct Params {
    rows: View,
    ring: View,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> places: array<vec4f>;
@group(0) @binding(2) var<storage> rows: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> ring: array<vec4f>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let cell = cell_of(params.rows, group, local);
    if cell.row < params.rows.rows {
        let row = ring_row(params.ring, place_of(places[cell.row]), 0);
        ring[at(params.ring, cell.part, row, cell.quad)] = rows[at_cell(params.rows, cell)];
    }
}
