// For each own row, over the other rows of a slice, with e = k - shift and the distance d in the feature space,
// d² = k(own, own) + k(other, other) - 2 k: the six parts Σ e, Σ e², Σ |e|, Σ d, min d and max d.
//
// own: m x d, and own_diagonal: m x 1, both transposed.  other: n x d.  other_diagonal: n x 1.
// moments: slices x m, in six parts.  lib/pairs.wgsl says what an invocation does.
//! include pairs
//! share SUM SQUARES MAGNITUDES DISTANCES NEAREST FARTHEST MOMENTS

struct Params {
    other: View,
    kernel: KernelParams,
    walk: Walk,
    other_diagonal: View,
    moments: View,
    shift: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> own: array<vec4f>;
@group(0) @binding(2) var<storage> other: array<f32>;
@group(0) @binding(3) var<storage> own_diagonal: array<vec4f>;
@group(0) @binding(4) var<storage> other_diagonal: array<f32>;
@group(0) @binding(5) var<storage, read_write> moments: array<vec4f>;

const SUM = 0u;
const SQUARES = 1u;
const MAGNITUDES = 2u;
const DISTANCES = 3u;
const NEAREST = 4u;
const FARTHEST = 5u;
const MOMENTS = 6u;

var<private> found: array<vec4f, MOMENTS>;

fn visit(quad: u32, row: u32, k: vec4f) {
    let excess = k - params.shift;
    let square = (own_diagonal[transposed_index(quad, 0, 1)] - k) + (other_diagonal[4 * at(params.other_diagonal, 0, row, 0)] - k);
    // A kernel that is not positive definite can give a negative square.
    let distance = sqrt(max(square, vec4f()));
    found[SUM] += excess;
    found[SQUARES] += excess * excess;
    found[MAGNITUDES] += abs(excess);
    found[DISTANCES] += distance;
    found[NEAREST] = min(found[NEAREST], distance);
    found[FARTHEST] = max(found[FARTHEST], distance);
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let assigned = assignment_of(group, local);
    found[NEAREST] = vec4f(LARGEST);
    visit_pairs(assigned, local);
    if (assigned.quad < params.walk.end_quad) & (assigned.slice < params.moments.rows) {
        for (var part = 0u; part < MOMENTS; part++) {
            moments[at(params.moments, part, assigned.slice, assigned.quad)] = trimmed(params.moments, assigned.quad, found[part]);
        }
    }
}
