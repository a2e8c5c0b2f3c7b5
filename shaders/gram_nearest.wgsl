// residuals[i] = (rows[i] - landmarks[j])², column by column, for the first j with the largest gram[i, j] + bias[j].
//
// gram: m x n.  bias: 1 x n.  rows, residuals: m x d.  landmarks: n x d.  A team does one row.

struct Params {
    gram: View,
    bias: View,
    rows: View,
    landmarks: View,
    residuals: View,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> gram: array<vec4f>;
@group(0) @binding(2) var<storage> bias: array<vec4f>;
@group(0) @binding(3) var<storage> rows: array<vec4f>;
@group(0) @binding(4) var<storage> landmarks: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> residuals: array<vec4f>;

const LOWEST = -1e30;

fn highest(values: vec4f) -> f32 {
    return max(max(values.x, values.y), max(values.z, values.w));
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let member = member_of(group, local);
    let row = min(member.job, params.gram.rows - 1);
    var best = vec4f(LOWEST);
    var places = vec4f();
    for (var quad = member.lane; quad < quads(params.gram); quad += TEAM) {
        let columns = vec4u(4 * quad) + vec4u(0, 1, 2, 3);
        let values = gram[at(params.gram, 0, row, quad)] + bias[at(params.bias, 0, 0, quad)];
        let better = (values > best) & (columns < vec4u(params.gram.columns));
        best = select(best, values, better);
        places = select(places, vec4f(columns), better);
    }
    let top = team_max(member, highest(best));
    let nearest = u32(-team_max(member, highest(select(vec4f(LOWEST), -places, best == vec4f(top)))));
    for (var quad = member.lane; quad < quads(params.rows) && member.job == row; quad += TEAM) {
        let gap = rows[at(params.rows, 0, row, quad)] - landmarks[at(params.landmarks, 0, nearest, quad)];
        residuals[at(params.residuals, 0, row, quad)] = gap * gap;
    }
}
