// The function that the constant ACTIVATION chooses, and its slope in terms of its output.

const SIGMOID = 1u;
const RELU = 2u;
const SQUARE = 3u;
const CLAMP = 4u;
const ROOT = 5u;

fn activate_as(kind: u32, x: vec4f) -> vec4f {
    if kind == SIGMOID {
        return sigmoid(x);
    }
    if kind == RELU {
        return max(x, vec4f());
    }
    if kind == SQUARE {
        return x * x;
    }
    if kind == CLAMP {
        return clamp(x, vec4f(-1e4), vec4f(1e4));
    }
    if kind == ROOT {
        return sqrt(max(x, vec4f()));
    }
    return x;
}

fn activate(x: vec4f) -> vec4f {
    return activate_as(ACTIVATION, x);
}

// Only the sigmoid and the ReLU are trained through: the host refuses to ask for another's.
fn slope(output: vec4f) -> vec4f {
    if ACTIVATION == SIGMOID {
        return output * (1 - output);
    }
    return select(vec4f(), vec4f(1), output > vec4f());
}
