// For each row and residual u, three sums over the block that ends at the row, each of mean 0 in normal operation:
//
//   Σ c,   Σ (c² - 1),   Σ (s² / slow - 1),   where c is u clipped and s is half the sum of the last four c,
//
// and `brief`, which is not clipped. Its LATEST is the larger log likelihood ratio for a shifted mean over the last
// row or the last four.
// A residual of exactly 0 is one that was not measured, and adds nothing.
//
// ring: slots x n.  scales: 5 x n.  blocks: slots x n and brief: rows x n, in three parts.  An invocation does one quad.

struct Params {
    ring: View,
    scales: View,
    blocks: View,
    brief: View,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> places: array<vec4f>;
@group(0) @binding(2) var<storage> ring: array<vec4f>;
@group(0) @binding(3) var<storage> scales: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> blocks: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> brief: array<vec4f>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let cell = cell_of(params.brief, group, local);
    if cell.row >= params.brief.rows {
        return;
    }
    let place = place_of(places[cell.row]);
    var u: array<vec4f, BLOCK + 3>;
    for (var back = 0u; back < BLOCK + 3; back++) {
        u[back] = select(vec4f(), ring[at(params.ring, 0, ring_row(params.ring, place, back), cell.quad)], back <= place.earlier);
    }
    let slow = 0.25 / scales[at(params.scales, 0, SLOW, cell.quad)];
    let four = (u[0] + u[1]) + (u[2] + u[3]);
    let burst = scales[at(params.scales, 0, BURST, cell.quad)];
    var total = vec4f();
    var squares = vec4f();
    for (var back = 0u; back < BLOCK; back++) {
        total += u[back];
        squares += u[back] * u[back];
    }
    brief[at(params.brief, LATEST, cell.row, cell.quad)] = max(u[0] * u[0], four * four * slow) / (2 * burst);
    brief[at(params.brief, TOTAL, cell.row, cell.quad)] = total;
    // Half the squares stand for noise or a spike, which must not pass for an offset.
    brief[at(params.brief, ALONE, cell.row, cell.quad)] = max(total * total / f32(BLOCK), squares / 2) / 2;

    for (var back = 0u; back < BLOCK + 3; back++) {
        u[back] = select(clamp(u[back], vec4f(-CLIP), vec4f(CLIP)), vec4f(), abs(u[back]) > vec4f(WILD));
    }
    var sums: array<vec4f, 3>;
    for (var back = 0u; back < BLOCK; back++) {
        let c = u[back];
        let s = (c + u[back + 1]) + (u[back + 2] + u[back + 3]);
        sums[0] += c;
        sums[1] += select(c * c - 1, vec4f(), c == vec4f());
        sums[2] += select(min(s * s * slow, vec4f(CLIP * CLIP)) - 1, vec4f(), c == vec4f());
    }
    for (var kind = 0u; kind < 3; kind++) {
        blocks[at(params.blocks, kind, ring_row(params.blocks, place, 0), cell.quad)] = sums[kind];
    }
}
