// The sixteen kernel functions. The constant FUNCTION is the number of one in `kernels::Function`'s list.
// Every value is finite for any finite rows: powers are held within LARGEST. With LOWERED, the exponentials and the
// Cauchy kernel come less 1, computed so that a wide kernel keeps its digits.

struct Kernel {
    theta: f32,
    // 1 / theta
    inverse: f32,
    // The polynomial (slope x·y + offset)^degree, and its weight beside the Gaussian.
    slope: f32,
    offset: f32,
    degree: f32,
    weight: f32,
    // A factor on the whole function.
    sign: f32,
    unused: f32,
}

const LARGEST = 1e15;
const NEEDS_INNER = FUNCTION == 7 || FUNCTION == 13;
const NEEDS_DISTANCE = FUNCTION != 7;

// base^exponent for base >= 0 and exponent > 0.
fn power(base: vec4f, exponent: f32) -> vec4f {
    let logarithm = clamp(exponent * log2(max(base, vec4f(1e-37))), vec4f(-120), vec4f(log2(LARGEST)));
    return select(vec4f(), exp2(logarithm), base > vec4f());
}

// exp(x) - LOWERED for x <= 0.
fn fade(x: vec4f) -> vec4f {
    if LOWERED == 0 {
        return decay(x);
    }
    let s = max(x, vec4f(-0.25));
    let series = s + s * s * (0.5 + s * (1.0 / 6 + s * (1.0 / 24 + s * (1.0 / 120 + s * (1.0 / 720)))));
    return select(decay(x) - 1, series, x > vec4f(-0.25));
}

fn polynomial(kernel: Kernel, inner: vec4f) -> vec4f {
    let base = kernel.slope * inner + kernel.offset;
    let odd = kernel.degree % 2 == 1;
    return power(abs(base), kernel.degree) * select(vec4f(1), sign(base), odd);
}

fn printed_kernel(kernel: Kernel, squared: vec4f, inner: vec4f) -> vec4f {
    let half_inverse_square = 0.5 * kernel.inverse * kernel.inverse;
    let distance = sqrt(squared);
    let r = min(distance * kernel.inverse, vec4f(1e5));
    switch FUNCTION {
        case 1: { return fade(-squared * half_inverse_square); }
        case 2, 3: { return select(vec4f(kernel.theta), -squared, LOWERED == 1) / (kernel.theta + squared); }
        case 4: { return 1 / (1 + power(squared, 0.5 * kernel.theta)); }
        case 5: { return fade(-r); }
        case 6: { return fade(-distance * half_inverse_square); }
        case 7: { return polynomial(kernel, inner); }
        case 8: { return sqrt(squared + kernel.theta * kernel.theta); }
        case 9: { return inverseSqrt(squared + kernel.theta * kernel.theta); }
        case 10: { return -power(squared, 0.5 * kernel.theta); }
        case 11: { return -log(1 + power(squared, 0.5 * kernel.theta)); }
        case 12: { return 1 - sin(1.5707964 * min(r, vec4f(1))); }
        case 13: {
            return mix(fade(-squared * half_inverse_square), polynomial(kernel, inner), kernel.weight);
        }
        case 14: { return 1 + r * (1 + r * (0.25 * r - 0.5)); }
        case 15: { return 1 / (1 + r) - 1 / (1 + r * r) + 1 / (1 + r * r * r); }
        default: { return 1 + r * (1 + r * (0.5 * r - 1)); }
    }
}

// The kernel's value for four pairs of rows, from their squared distances and their inner products.
fn kernel_of(kernel: Kernel, squared: vec4f, inner: vec4f) -> vec4f {
    return kernel.sign * printed_kernel(kernel, squared, inner);
}
