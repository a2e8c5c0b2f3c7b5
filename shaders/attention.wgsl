// Causal attention over a band: output[t] = Σ_s softmax_s(query[t] · key[s] / √n) value[s], where s runs over row t
// and the `context - 1` rows of its run before it. The softmax runs along, so no score is stored.
//
// queries, output: rows x n, n within QUADS quads.  keys, values: rings of n columns.
// summary: rows x 2, the log of the softmax's denominator and the number of earlier rows seen, for the gradient.
// A team does QUERIES adjacent rows of one stream, and its members take the keys in turn, four at a time.
// With SHUFFLE a team is one invocation, and the whole workgroup goes through the same keys.

struct Params {
    queries: View,
    keys: View,
    values: View,
    output: View,
    summary: View,
    context: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> places: array<vec4f>;
@group(0) @binding(2) var<storage> queries: array<vec4f>;
@group(0) @binding(3) var<storage> keys: array<vec4f>;
@group(0) @binding(4) var<storage> values: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> output: array<vec4f>;
@group(0) @binding(6) var<storage, read_write> summary: array<vec4f>;

const LOWEST = -3e38f;
// The rows that go through the same keys.
const TOGETHER = select(1, GROUP, SHUFFLE) * QUERIES;

var<private> query: array<array<vec4f, QUERIES>, QUADS>;
var<private> mixed: array<array<vec4f, QUERIES>, QUADS>;
var<private> seen: array<u32, QUERIES>;
var<private> peak: array<f32, QUERIES>;
var<private> mass: array<f32, QUERIES>;

// One quad of four rows. With SHUFFLE, the first of `rows` is the one that this invocation loads.
fn four_keys(rows: vec4u, quad: u32) -> mat4x4f {
    if SHUFFLE {
        return from_four(keys[rows.x + quad]);
    }
    return mat4x4f(keys[rows.x + quad], keys[rows.y + quad], keys[rows.z + quad], keys[rows.w + quad]);
}

fn four_values(rows: vec4u, quad: u32) -> mat4x4f {
    if SHUFFLE {
        return from_four(values[rows.x + quad]);
    }
    return mat4x4f(values[rows.x + quad], values[rows.y + quad], values[rows.z + quad], values[rows.w + quad]);
}

// Takes in the four keys from `back` rows before `place`, which is that of the last of the TOGETHER rows. This
// invocation's rows begin `within` rows after their first.
fn attend(part: u32, place: Place, back: u32, within: u32) {
    let loaded = back + within / QUERIES % 4;
    var scores: array<vec4f, QUERIES>;
    let key = four_rows(params.keys, part, place, loaded);
    for (var d = 0u; d < QUADS; d++) {
        let block = four_keys(key, d);
        for (var q = 0u; q < QUERIES; q++) {
            scores[q] += query[d][q] * block;
        }
    }
    var kept: array<f32, QUERIES>;
    for (var q = 0u; q < QUERIES; q++) {
        // A key after the query wraps to a huge lag.
        let visible = vec4u(back + within + q + 1 - TOGETHER) + vec4u(0, 1, 2, 3) <= vec4u(seen[q]);
        let score = select(vec4f(LOWEST), scores[q], visible);
        let highest = max(peak[q], max(max(score.x, score.y), max(score.z, score.w)));
        kept[q] = decay(vec4f(peak[q] - highest)).x;
        scores[q] = select(vec4f(), decay(score - highest), visible);
        mass[q] = mass[q] * kept[q] + total(scores[q]);
        peak[q] = highest;
    }
    let value = four_rows(params.values, part, place, loaded);
    for (var d = 0u; d < QUADS; d++) {
        let block = four_values(value, d);
        for (var q = 0u; q < QUERIES; q++) {
            mixed[d][q] = mixed[d][q] * kept[q] + block * scores[q];
        }
    }
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let member = member_of(group, local);
    let part = group.z;
    let first = member.job * QUERIES;
    let last = params.queries.rows - 1;
    for (var q = 0u; q < QUERIES; q++) {
        seen[q] = min(place_of(places[min(first + q, last)]).earlier, params.context - 1);
        peak[q] = LOWEST;
    }
    for (var d = 0u; d < QUADS; d++) {
        for (var q = 0u; q < QUERIES; q++) {
            query[d][q] = queries[at(params.queries, part, min(first + q, last), d)] / sqrt(f32(params.queries.columns));
        }
    }

    let within = first % TOGETHER;
    var place = place_of(places[min(first - within, last)]);
    place.slot += TOGETHER - 1;
    let span = select(0, min(place.earlier, params.context - 1) + TOGETHER, first - within <= last);
    for (var back = 4 * member.lane; back < span; back += 4 * TEAM) {
        attend(part, place, back, within);
    }

    var share: array<f32, QUERIES>;
    for (var q = 0u; q < QUERIES; q++) {
        let highest = team_max(member, peak[q]);
        let kept = decay(vec4f(peak[q] - highest)).x;
        let whole = team_sum(member, vec4f(mass[q] * kept)).x;
        share[q] = kept / whole;
        if member.lane == 0 && first + q <= last {
            summary[at(params.summary, part, first + q, 0)] = vec4f(highest + log(whole), f32(seen[q]), 0, 0);
        }
    }
    for (var d = 0u; d < QUADS; d++) {
        for (var q = 0u; q < QUERIES; q++) {
            let value = team_sum(member, mixed[d][q] * share[q]);
            if member.lane == 0 && first + q <= last {
                output[at(params.output, part, first + q, d)] = value;
            }
        }
    }
}
