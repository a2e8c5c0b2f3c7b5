// lagged[t] = row t, row t - 1, ... side by side, with zeros before the start of the run.
//
// ring: slots x n.  lagged: rows x (window n).  An invocation does one quad of `lagged`.

struct Params {
    ring: View,
    lagged: View,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> places: array<vec4f>;
@group(0) @binding(2) var<storage> ring: array<f32>;
@group(0) @binding(3) var<storage, read_write> lagged: array<vec4f>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let cell = cell_of(params.lagged, group, local);
    if cell.row >= params.lagged.rows {
        return;
    }
    let place = place_of(places[cell.row]);
    var value = vec4f();
    for (var i = 0u; i < 4; i++) {
        let back = (4 * cell.quad + i) / params.ring.columns;
        let column = 4 * cell.quad + i - back * params.ring.columns;
        let start = at(params.ring, cell.part, ring_row(params.ring, place, back), 0);
        value[i] = select(0, ring[4 * start + column], back <= place.earlier);
    }
    lagged[at_cell(params.lagged, cell)] = trimmed(params.lagged, cell.quad, value);
}
