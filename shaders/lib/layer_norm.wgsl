// FiLM, and layer norm over a row whose quads the including shader gives by `before_norm`.
//! include team

fn modulated(features: vec4f, gamma: vec4f, beta: vec4f) -> vec4f {
    return (1 + gamma) * features + beta;
}

struct Spread {
    mean: f32,
    // 1 / √(variance + 1e-5)
    inverse: f32,
}

// The mean and the spread of a row. The whole workgroup must call it.
fn spread_of(member: Member, row: View) -> Spread {
    var sum = vec4f();
    for (var quad = member.lane; quad < quads(row); quad += TEAM_STEP) {
        sum += trimmed(row, quad, before_norm(quad));
    }
    let mean = total(team_sum(member, sum)) / f32(row.columns);
    var squares = vec4f();
    for (var quad = member.lane; quad < quads(row); quad += TEAM_STEP) {
        let centred = trimmed(row, quad, before_norm(quad) - mean);
        squares += centred * centred;
    }
    return Spread(mean, inverseSqrt(total(team_sum(member, squares)) / f32(row.columns) + 1e-5));
}

fn normalised(spread: Spread, row: View, quad: u32) -> vec4f {
    return trimmed(row, quad, (before_norm(quad) - spread.mean) * spread.inverse);
}
