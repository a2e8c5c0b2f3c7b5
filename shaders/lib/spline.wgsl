// B-splines of degree ORDER on a uniform grid of spans over [-1, 1], extended by ORDER spans on each side.
// There are grid + ORDER of them, and at any x only ORDER + 1 are not zero.
//! include math
//! share MAX_ORDER

override ORDER: u32;

const MAX_ORDER = 7u;

// The values and the slopes of the bases that are not zero, as `spline_at` left them.
var<private> spline_values: array<vec4f, MAX_ORDER + 1>;
var<private> spline_slopes: array<vec4f, MAX_ORDER + 1>;

// The recurrence of Cox and de Boor within one span. Returns the number of the first basis that is not zero.
fn spline_at(x: vec4f, grid: u32) -> vec4f {
    let spans_per_unit = f32(grid) / 2;
    let position = clamp((x + 1) * spans_per_unit, vec4f(-1 - f32(ORDER)), vec4f(f32(grid + ORDER) + 1));
    let first = floor(position);
    let t = position - first;
    for (var i = 0u; i <= ORDER; i++) {
        spline_values[i] = vec4f(f32(i == 0));
    }
    for (var degree = 1u; degree <= ORDER; degree++) {
        let inverse = 1 / f32(degree);
        var below = vec4f();
        // The values past the degree stay zero. A GPU goes through them too, so that the loop unrolls into registers.
        for (var i = 0u; i <= select(ORDER, degree, NATIVE); i++) {
            let here = spline_values[i];
            spline_values[i] = ((t + (f32(degree) - f32(i))) * below + (f32(i + 1) - t) * here) * inverse;
            spline_slopes[i] = (below - here) * spans_per_unit;
            below = here;
        }
    }
    return first;
}

const VALUE = false;
const SLOPE = true;

// The VALUE or the SLOPE of basis number `basis`, given the `first` that is not zero.
fn spline_basis(first: vec4f, basis: u32, of_slopes: bool) -> vec4f {
    let number = f32(basis) - first;
    var value = vec4f();
    for (var i = 0u; i <= ORDER; i++) {
        value = select(value, select(spline_values[i], spline_slopes[i], of_slopes), number == vec4f(f32(i)));
    }
    return value;
}

fn silu(x: vec4f) -> vec4f {
    return x * sigmoid(x);
}
