// Functions that stay finite under fast math, for any finite argument.

fn sigmoid(x: vec4f) -> vec4f {
    return 1 / (1 + exp(-clamp(x, vec4f(-60), vec4f(60))));
}

// exp(x) for x <= 0.
fn decay(x: vec4f) -> vec4f {
    return exp(clamp(x, vec4f(-80), vec4f(0)));
}
