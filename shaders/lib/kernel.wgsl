// The sixteen kernel functions. FUNCTION is the number of one.
// Every value is finite for any finite rows: powers are held within LARGEST. With LOWERED, the exponentials and the
// Cauchy kernel come less 1, computed so that a wide kernel keeps its digits.
//! include math
//! share GAUSSIAN CAUCHY RATIONAL_QUADRATIC T_STUDENT LAPLACIAN EXPONENTIAL POLYNOMIAL MULTIQUADRIC
//! share INVERSE_MULTIQUADRIC POWER LOG NNK13 RBF_POLY NNK10 NNK12 NNK11

struct KernelParams {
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

const GAUSSIAN = 0u;
const CAUCHY = 1u;
const RATIONAL_QUADRATIC = 2u;
const T_STUDENT = 3u;
const LAPLACIAN = 4u;
const EXPONENTIAL = 5u;
const POLYNOMIAL = 6u;
const MULTIQUADRIC = 7u;
const INVERSE_MULTIQUADRIC = 8u;
const POWER = 9u;
const LOG = 10u;
const NNK13 = 11u;
const RBF_POLY = 12u;
const NNK10 = 13u;
const NNK12 = 14u;
const NNK11 = 15u;

override FUNCTION: u32;
override LOWERED: bool;

fn needs_inner() -> bool {
    return (FUNCTION == POLYNOMIAL) | (FUNCTION == RBF_POLY);
}

fn needs_distance() -> bool {
    return FUNCTION != POLYNOMIAL;
}

// base^exponent for base >= 0 and exponent > 0.
fn power(base: vec4f, exponent: f32) -> vec4f {
    let logarithm = clamp(exponent * log2(max(base, vec4f(1e-37))), vec4f(-120), vec4f(log2(LARGEST)));
    return select(vec4f(), exp2(logarithm), base > vec4f());
}

// exp(x) for x <= 0, less 1 with LOWERED.
fn falling_exp(x: vec4f) -> vec4f {
    if !LOWERED {
        return decay(x);
    }
    let s = max(x, vec4f(-0.25));
    let series = s + s * s * (0.5 + s * (1.0 / 6 + s * (1.0 / 24 + s * (1.0 / 120 + s * (1.0 / 720)))));
    return select(decay(x) - 1, series, x > vec4f(-0.25));
}

fn polynomial(kernel: KernelParams, inner: vec4f) -> vec4f {
    let base = kernel.slope * inner + kernel.offset;
    let odd = kernel.degree % 2 == 1;
    return power(abs(base), kernel.degree) * select(vec4f(1), sign(base), odd);
}

// The function as the survey prints it, before its sign.
fn printed_kernel(kernel: KernelParams, squared: vec4f, inner: vec4f) -> vec4f {
    let half_inverse_square = 0.5 * kernel.inverse * kernel.inverse;
    let distance = sqrt(squared);
    let r = min(distance * kernel.inverse, vec4f(1e5));
    switch FUNCTION {
        case GAUSSIAN: { return falling_exp(-squared * half_inverse_square); }
        case CAUCHY, RATIONAL_QUADRATIC: { return select(vec4f(kernel.theta), -squared, LOWERED) / (kernel.theta + squared); }
        case T_STUDENT: { return 1 / (1 + power(squared, 0.5 * kernel.theta)); }
        case LAPLACIAN: { return falling_exp(-r); }
        case EXPONENTIAL: { return falling_exp(-distance * half_inverse_square); }
        case POLYNOMIAL: { return polynomial(kernel, inner); }
        case MULTIQUADRIC: { return sqrt(squared + kernel.theta * kernel.theta); }
        case INVERSE_MULTIQUADRIC: { return inverseSqrt(squared + kernel.theta * kernel.theta); }
        case POWER: { return -power(squared, 0.5 * kernel.theta); }
        case LOG: { return -log(1 + power(squared, 0.5 * kernel.theta)); }
        case NNK13: { return 1 - sin(1.5707964 * min(r, vec4f(1))); }
        case RBF_POLY: {
            return mix(falling_exp(-squared * half_inverse_square), polynomial(kernel, inner), kernel.weight);
        }
        case NNK10: { return 1 + r * (1 + r * (0.25 * r - 0.5)); }
        case NNK12: { return 1 / (1 + r) - 1 / (1 + r * r) + 1 / (1 + r * r * r); }
        default: { return 1 + r * (1 + r * (0.5 * r - 1)); }
    }
}

// The kernel's value for four pairs of rows, from their squared distances and their inner products.
fn kernel_of(kernel: KernelParams, squared: vec4f, inner: vec4f) -> vec4f {
    return kernel.sign * printed_kernel(kernel, squared, inner);
}
