// means[t] = the mean of row t and the `window - 1` rows of its run before it, or as many as there are.
//
// ring: slots x n.  means: rows x n.  An invocation does one quad.

struct Params {
    ring: View,
    means: View,
    window: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> places: array<vec4f>;
@group(0) @binding(2) var<storage> ring: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> means: array<vec4f>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let cell = cell_of(params.means, group, local);
    if cell.row >= params.means.rows {
        return;
    }
    let place = place_of(places[cell.row]);
    let count = min(place.earlier + 1, params.window);
    var sum = vec4f();
    for (var back = 0u; back < count; back++) {
        sum += ring[at(params.ring, cell.part, ring_row(params.ring, place, back), cell.quad)];
    }
    means[at_cell(params.means, cell)] = sum / f32(count);
}
