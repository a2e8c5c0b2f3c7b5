// The scan's statistic: the strongest evidence of any residual. When the best explanation over all residuals is that
// the cause has ended, the long windows are left out. A sensor's contribution is the sum for its two residuals.
//
// An offset in one sensor also shifts the residuals of those that it predicts, often by more than its own. So where
// an offset explains the last block better than any one residual does, its sensor takes the evidence for a shift.
//
// evidence and brief: rows x n in parts, each sensor's first residual and then, from a new quad, each one's second.
// offsets: rows x sensors, the squared block sums of each sensor's filter for an offset.
// statistics: rows x 1.  contributions: rows x sensors.  A team does one row.

struct Params {
    evidence: View,
    brief: View,
    offsets: View,
    statistics: View,
    contributions: View,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> evidence: array<vec4f>;
@group(0) @binding(2) var<storage> brief: array<vec4f>;
@group(0) @binding(3) var<storage> offsets: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> statistics: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> contributions: array<vec4f>;

// The log likelihood ratio that an offset must reach, and how far behind the best it may be and still take a part.
const CLEAR = 12.0;
const DOUBT = 4.0;

fn offset(row: u32, quad: u32) -> vec4f {
    return offsets[at(params.offsets, 0, row, quad)] / f32(2 * BLOCK);
}

fn highest(member: Member, value: vec4f) -> f32 {
    return team_max(member, max(max(value.x, value.y), max(value.z, value.w)));
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let member = member_of(group, local);
    let row = min(member.job, params.evidence.rows - 1);
    let half = quads(params.contributions);
    var going = vec4f(-1);
    var ended = vec4f();
    var shifted = vec4f();
    var best = vec4f(CLEAR);
    for (var quad = member.lane; quad < 2 * half; quad += TEAM) {
        going = max(going, evidence[at(params.evidence, GOING, row, quad)]);
        ended = max(ended, evidence[at(params.evidence, ENDED, row, quad)]);
        shifted = max(shifted, evidence[at(params.evidence, SHIFTED, row, quad)]);
        best = max(best, max(brief[at(params.brief, ALONE, row, quad)], offset(row, quad % half)));
    }
    let shift = highest(member, shifted);
    let bar = highest(member, best);
    let start = at(params.evidence, select(FAR, NEAR, highest(member, ended) > highest(member, going)), row, 0);
    var strongest = vec4f();
    for (var quad = member.lane; quad < half && member.job == row; quad += TEAM) {
        let first = evidence[start + quad];
        let second = evidence[start + half + quad];
        strongest = max(strongest, max(first, second));
        let taken = 4 * shift * saturate(1 + (offset(row, quad) - bar) / DOUBT);
        contributions[at(params.contributions, 0, row, quad)] = first + second + taken;
    }
    let statistic = highest(member, strongest);
    if member.lane == 0 && member.job == row {
        statistics[at(params.statistics, 0, row, 0)] = vec4f(statistic, 0, 0, 0);
    }
}
