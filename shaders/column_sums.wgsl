// sums[j] = Σᵢ values[i, j], or with WEIGHTED, Σᵢ values[i, j] weights[i, j].
//
// values, weights: rows x n.  sums: 1 x n, once for each slice of the rows, `slice_step` quads apart.
// A team does one quad of one slice.

struct Params {
    values: View,
    weights: View,
    sums: View,
    slices: u32,
    slice_step: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> values: array<vec4f>;
@group(0) @binding(2) var<storage> weights: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> sums: array<vec4f>;

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let member = member_of(group, local);
    let quad = member.job % quads(params.values);
    let slice = member.job / quads(params.values);
    let share = (params.values.rows + params.slices - 1) / params.slices;
    var sum = vec4f();
    for (var row = slice * share + member.lane; row < min(slice * share + share, params.values.rows); row += TEAM) {
        var value = values[at(params.values, group.z, row, quad)];
        if WEIGHTED == 1 {
            value *= weights[at(params.weights, group.z, row, quad)];
        }
        sum += value;
    }
    sum = team_sum(member, sum);
    if member.lane == 0 && slice < params.slices {
        sums[at(params.sums, group.z, 0, quad) + slice * params.slice_step] = sum;
    }
}
