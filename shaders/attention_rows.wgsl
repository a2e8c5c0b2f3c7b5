// The attention of attention.wgsl for rows that share no keys, as in a fleet, or for very few rows.
//
// queries, output: rows x n.  keys, values: rings of n columns, perhaps packed.  summary: rows x 2, for the gradient.
// key_units, value_units: the same two buffers, as single numbers.
// A workgroup does one row of one part, as lib/attend.wgsl says.
//! include lanes attend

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
@group(0) @binding(3) var<storage> keys: array<vec4u>;
@group(0) @binding(4) var<storage> values: array<vec4u>;
@group(0) @binding(5) var<storage> key_units: array<f32>;
@group(0) @binding(6) var<storage> value_units: array<f32>;
@group(0) @binding(7) var<storage, read_write> output: array<vec4f>;
@group(0) @binding(8) var<storage, read_write> summary: array<vec4f>;

const_assert GROUP == ATTENDERS;

var<private> query_start: u32;
var<private> output_start: u32;

fn query_quad(quad: u32) -> vec4f {
    return queries[query_start + quad];
}

fn ring_words(of_values: bool, index: u32) -> vec4u {
    if of_values {
        return values[index];
    }
    return keys[index];
}

fn ring_unit(of_values: bool, word: u32) -> f32 {
    if of_values {
        return value_units[word];
    }
    return key_units[word];
}

fn put_attended(quad: u32, value: vec4f) {
    output[output_start + quad] = value;
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let row = workgroup_number(group);
    let part = group.z;
    if row >= params.queries.rows {
        return;
    }
    query_start = at(params.queries, part, row, 0);
    output_start = at(params.output, part, row, 0);
    let place = place_of(row);
    let seen = rows_within(place, params.context);
    let longest = select(params.context, seen, NATIVE);
    let context = Context(params.keys, part, params.values, part, cursor_of(params.keys, place), seen, longest);
    for (var slab = 0u; slab < quads(params.queries); slab += SLAB) {
        let running = attend(context, slab, local);
        // The `cpu` adapter's gradient finds the softmax again.
        if !NATIVE {
            if local == 0 {
                summary[at(params.summary, part, row, 0)] = summary_of(running, seen);
            }
        }
    }
}
