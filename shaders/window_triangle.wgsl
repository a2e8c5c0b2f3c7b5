// The triangle R with RᵀR = WᵀW, for each row's trailing window W, which is not centred.
//
// ring: slots x COLUMNS.  triangles: (rows COLUMNS) x COLUMNS, one below another.
// lib/svd.wgsl has the method, and says what an invocation and a workgroup do.

struct Params {
    ring: View,
    triangles: View,
    window: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> places: array<vec4f>;
@group(0) @binding(2) var<storage> ring: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> triangles: array<vec4f>;

@compute @workgroup_size(select(TEAM, 32, TEAM == 1))
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let window = window_of(group, local);
    if window * COLUMNS >= params.triangles.rows {
        return;
    }
    uncentred = true;
    triangulate(place_of(places[window]), local % TEAM);
    for (var row = local % TEAM; row < columns(); row += TEAM) {
        for (var quad = 0u; quad < QUADS; quad++) {
            let c = min(vec4u(0, 1, 2, 3) + 4 * quad, vec4u(COLUMNS - 1));
            let entries = vec4f(entry(row, c.x), entry(row, c.y), entry(row, c.z), entry(row, c.w));
            triangles[at(params.triangles, 0, window * COLUMNS + row, quad)] = trimmed(params.triangles, quad, entries);
        }
    }
}
