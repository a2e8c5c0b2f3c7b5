// The softmax between the two library products of attention for a block of consecutive rows. The scores become their
// weights. With BACKWARD, `gradients` holds those of the weights, which become those of the scores.
//
// scores, gradients: keys x queries, where query j is key j + `lead`, and the columns are padded to whole vectors.
// places: a row for each query.  An invocation does a vector of queries.
//! include ring softmax
//! shape Sixteen (cpu): LANES = 16

struct Params {
    places: View,
    scores: View,
    gradients: View,
    context: u32,
    lead: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> places: array<u32>;
@group(0) @binding(2) var<storage, read_write> scores: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> gradients: array<vec4f>;

override BACKWARD: bool;

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let first_query = invocation_number(group, local) * LANES;
    let quad = first_query / 4;
    // Each query sees the keys from `oldest` to `own`. One that only pads the vector sees the first key.
    var oldest = vec4i();
    var own = vec4i();
    for (var lane = 0u; lane < min(LANES, params.places.rows - first_query); lane++) {
        own[lane] = i32(first_query + lane + params.lead);
        oldest[lane] = own[lane] + 1 - i32(rows_within(place_of(first_query + lane), params.context));
    }

    var peak = vec4f(LOWEST);
    for (var key = 0u; key < params.scores.rows; key++) {
        let is_seen = (vec4i(i32(key)) >= oldest) & (vec4i(i32(key)) <= own);
        peak = max(peak, select(vec4f(LOWEST), scores[at(params.scores, 0, key, quad)], is_seen));
    }
    var mass = vec4f();
    var weighted = vec4f();
    for (var key = 0u; key < params.scores.rows; key++) {
        let index = at(params.scores, 0, key, quad);
        let share = share_of(scores[index], peak, (vec4i(i32(key)) >= oldest) & (vec4i(i32(key)) <= own));
        scores[index] = share;
        mass += share;
        if BACKWARD {
            weighted += share * gradients[at(params.gradients, 0, key, quad)];
        }
    }
    let inverse = 1 / mass;
    for (var key = 0u; key < params.scores.rows; key++) {
        let index = at(params.scores, 0, key, quad);
        let weight = scores[index] * inverse;
        scores[index] = weight;
        if BACKWARD {
            let gradient_index = at(params.gradients, 0, key, quad);
            gradients[gradient_index] = score_gradient(weight, gradients[gradient_index], weighted * inverse);
        }
    }
}
