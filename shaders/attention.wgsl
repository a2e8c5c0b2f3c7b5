// Causal attention for consecutive rows of one stream: output[t] = Σ_s softmax_s(query[t] · key[s] / √n) value[s],
// where s runs over row t and the `context - 1` rows of its run before it.
//
// queries, output: rows x n.  keys, values: rings of n columns.  summary: rows x 2, for the gradient.
// A workgroup does QUERIES adjacent rows and SLAB quads of their output; z counts slabs, then parts. It goes through
// their keys KEYS at a time, and stages each tile of keys or values in workgroup memory with coalesced loads. Of the
// READERS of a query, each scores four keys of a tile, and then mixes two quads of its values.
//! include ring softmax
//! shape Shared (gpu): GROUP = 128
//! share QUERIES SLAB

struct Params {
    places: View,
    queries: View,
    keys: View,
    values: View,
    output: View,
    summary: View,
    context: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> places: array<u32>;
@group(0) @binding(2) var<storage> queries: array<vec4f>;
@group(0) @binding(3) var<storage> keys: array<vec4f>;
@group(0) @binding(4) var<storage> values: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> output: array<vec4f>;
@group(0) @binding(6) var<storage, read_write> summary: array<vec4f>;

const QUERIES = 16u;
const READERS = GROUP / QUERIES;
const KEYS = 4 * READERS;
const SLAB = 2 * READERS;
// One more than a slab, so that the keys of a tile start in different banks.
const PITCH = SLAB + 1;

var<workgroup> tile: array<vec4f, KEYS * PITCH>;
var<workgroup> tile_scores: array<vec4f, GROUP>;

const OF_KEYS = false;
const OF_VALUES = true;

// Stages one slab of the keys or the values that start `back` rows before the cursor.
fn stage(of_values: bool, part: u32, cursor: Cursor, back: u32, first_quad: u32, local: u32) {
    workgroupBarrier();
    let quad = min(first_quad + local % SLAB, quads(params.queries) - 1);
    for (var key = local / SLAB; key < KEYS; key += GROUP / SLAB) {
        let slot = slot_before(cursor, min(back + key, cursor.slots - 1));
        if of_values {
            tile[key * PITCH + local % SLAB] = values[at(params.values, part, slot, quad)];
        } else {
            tile[key * PITCH + local % SLAB] = keys[at(params.keys, part, slot, quad)];
        }
    }
    workgroupBarrier();
}

// One quad of the four keys or values that a reader scores.
fn four_of_tile(reader: u32, quad: u32) -> mat4x4f {
    const APART = READERS * PITCH;
    let first = reader * PITCH + quad;
    return mat4x4f(tile[first], tile[first + APART], tile[first + 2 * APART], tile[first + 3 * APART]);
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let width = quads(params.queries);
    let slabs = (width + SLAB - 1) / SLAB;
    let part = group.z / slabs;
    let own_slab = group.z % slabs * SLAB;
    let reader = local % READERS;
    let wanted = workgroup_number(group) * QUERIES + local / READERS;
    let last = min(workgroup_number(group) * QUERIES + QUERIES, params.queries.rows) - 1;
    let row = min(wanted, last);
    let seen = rows_within(place_of(row), params.context);
    let cursor = cursor_of(params.keys, place_of(last));

    var running = Running(LOWEST, 0);
    var first_mix = vec4f();
    var second_mix = vec4f();
    for (var back = 0u; back < params.context + QUERIES - 1; back += KEYS) {
        var scores = vec4f();
        for (var slab = 0u; slab < width; slab += SLAB) {
            stage(OF_KEYS, part, cursor, back, slab, local);
            for (var quad = 0u; quad < min(SLAB, width - slab); quad++) {
                scores += queries[at(params.queries, part, row, slab + quad)] * four_of_tile(reader, quad);
            }
        }
        tile_scores[local] = scores * inverseSqrt(f32(params.queries.columns));
        stage(OF_VALUES, part, cursor, back, own_slab, local);
        for (var other = 0u; other < READERS; other++) {
            // A key after the query wraps to a huge lag.
            let lags = back + other + READERS * lane_numbers() - (last - row);
            let absorbed = absorb(running, tile_scores[local - reader + other], lags < vec4u(seen));
            running = absorbed.running;
            first_mix = first_mix * absorbed.kept + four_of_tile(other, reader) * absorbed.weights;
            second_mix = second_mix * absorbed.kept + four_of_tile(other, reader + READERS) * absorbed.weights;
        }
    }

    let quad = own_slab + reader;
    if (wanted == row) & (quad < width) {
        output[at(params.output, part, row, quad)] = first_mix / running.mass;
    }
    if (wanted == row) & (quad + READERS < width) {
        output[at(params.output, part, row, quad + READERS)] = second_mix / running.mass;
    }
    if (wanted == row) & (quad == 0) {
        summary[at(params.summary, part, row, 0)] = summary_of(running, seen);
    }
}
