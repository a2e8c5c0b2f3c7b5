// For each own row, over the other rows of a slice, with e = k - shift and the distance d in the feature space,
// d² = k(own, own) + k(other, other) - 2 k: the six parts Σ e, Σ e², Σ |e|, Σ d, min d and max d.
//
// own: m x d.  other: n x d.  own_diagonal: m x 1.  other_diagonal: n x 1.  moments: slices x m, in six parts.
// lib/pairs.wgsl says what an invocation does. z is the slice.

struct Params {
    own: View,
    other: View,
    kernel: Kernel,
    moments: View,
    share: u32,
    shift: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> own: array<vec4f>;
@group(0) @binding(2) var<storage> other: array<vec4f>;
@group(0) @binding(3) var<storage> own_diagonal: array<vec4f>;
@group(0) @binding(4) var<storage> other_diagonal: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> moments: array<vec4f>;

var<private> diagonals: array<vec4f, HIGH>;
var<private> sums: array<array<vec4f, 6>, HIGH>;

fn visit(i: u32, block: u32, row: u32, k: vec4f) {
    let excess = k - params.shift;
    // A kernel that is not positive definite can give a negative square.
    let distance = sqrt(max((diagonals[i] - k) + (other_diagonal[row].x - k), vec4f()));
    sums[i][0] += excess;
    sums[i][1] += excess * excess;
    sums[i][2] += abs(excess);
    sums[i][3] += distance;
    sums[i][4] = min(sums[i][4], distance);
    sums[i][5] = max(sums[i][5], distance);
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let block = first_block(group, local);
    for (var i = 0u; i < HIGH; i++) {
        let row = 4 * (block + i);
        diagonals[i] =
            vec4f(own_diagonal[row].x, own_diagonal[row + 1].x, own_diagonal[row + 2].x, own_diagonal[row + 3].x);
        sums[i][4] = vec4f(LARGEST);
    }
    meet(block, group.z, local);
    for (var i = 0u; i < HIGH; i++) {
        if block + i < quads(params.moments) {
            for (var part = 0u; part < 6; part++) {
                moments[at(params.moments, part, group.z, block + i)] = trimmed(params.moments, block + i, sums[i][part]);
            }
        }
    }
}
