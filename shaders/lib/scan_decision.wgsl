// The scan's statistic: the strongest evidence of any residual. When the best explanation over all residuals is that
// the cause has ended, the long windows are left out. A sensor's contribution is the sum for its two residuals.
//
// An offset in one sensor also shifts the residuals of those that it predicts, often by more than its own. So where
// an offset explains the last block better than any one residual does, its sensor takes the evidence for a shift.
//
// The including shader gives the evidence by `evidence_at`, and by `offset_at` the squared block sums of each sensor's
// filter for an offset. It takes the contributions in `put_contribution`.
//! include scan team

// The log likelihood ratio that an offset must reach, and how far behind the best it may be and still take a part.
const CLEAR = 12.0;
const LEEWAY = 4.0;
// Such a sensor takes this many times the evidence for a shift, which outweighs the residuals that it disturbs.
const OFFSET_BLAME = 4.0;

fn offset_ratio(quad: u32) -> vec4f {
    return offset_at(quad) / f32(2 * BLOCK);
}

fn team_highest(member: Member, value: vec4f) -> f32 {
    return highest(team_max(member, value));
}

// A team decides one row of `half` quads of sensors. The whole workgroup must call it.
fn decide(member: Member, half: u32, is_wanted: bool) -> f32 {
    var going = vec4f(-1);
    var ended = vec4f();
    var shifted = vec4f();
    var best = vec4f(CLEAR);
    for (var quad = member.lane; quad < 2 * half; quad += TEAM) {
        going = max(going, evidence_at(GOING, quad));
        ended = max(ended, evidence_at(ENDED, quad));
        shifted = max(shifted, evidence_at(SHIFTED, quad));
        best = max(best, max(evidence_at(ALONE, quad), offset_ratio(quad - select(0, half, quad >= half))));
    }
    let shift = team_highest(member, shifted);
    let bar = team_highest(member, best);
    let part = select(FAR, NEAR, team_highest(member, ended) > team_highest(member, going));
    var strongest = vec4f();
    for (var quad = member.lane; (quad < half) & is_wanted; quad += TEAM) {
        let first = evidence_at(part, quad);
        let second = evidence_at(part, half + quad);
        strongest = max(strongest, max(first, second));
        let taken = OFFSET_BLAME * shift * saturate(1 + (offset_ratio(quad) - bar) / LEEWAY);
        put_contribution(quad, first + second + taken);
    }
    return team_highest(member, strongest);
}
