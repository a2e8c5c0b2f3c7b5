// Puts each row's residuals in their ring: residual / (1 + doubt²), or 0 in the first `warming` rows of a run.
// The doubt is how far estimates of missing values may have moved the residual.
//
// predicted: rows x n in two parts, residuals and doubts.  ring: slots x n.  An invocation does one quad.

struct Params {
    predicted: View,
    ring: View,
    warming: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> places: array<vec4f>;
@group(0) @binding(2) var<storage> predicted: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> ring: array<vec4f>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let cell = cell_of(params.predicted, group, local);
    if cell.row >= params.predicted.rows {
        return;
    }
    let place = place_of(places[cell.row]);
    let doubt = predicted[at(params.predicted, 1, cell.row, cell.quad)];
    let residual = clamp(predicted[at_cell(params.predicted, cell)], vec4f(-1e8), vec4f(1e8)) / (1 + doubt * doubt);
    let counts = doubt < vec4f(100) & vec4(place.earlier >= params.warming);
    ring[at(params.ring, 0, ring_row(params.ring, place, 0), cell.quad)] = select(vec4f(), residual, counts);
}
