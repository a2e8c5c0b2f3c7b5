// B-splines of degree ORDER on a uniform grid of GRID spans over [-1, 1], extended by ORDER spans on each side.
// There are BASES of them, and at any x only ORDER + 1 are not zero.

const BASES = GRID + ORDER;

struct Spline {
    // The number of the first basis that is not zero.
    first: vec4f,
    values: array<vec4f, ORDER + 1>,
    slopes: array<vec4f, ORDER + 1>,
}

// The recurrence of Cox and de Boor within one span, for four inputs at once.
fn spline_at(x: vec4f) -> Spline {
    const SPANS_PER_UNIT = f32(GRID) / 2;
    let position = clamp((x + 1) * SPANS_PER_UNIT, vec4f(-1 - f32(ORDER)), vec4f(f32(BASES) + 1));
    var spline: Spline;
    spline.first = floor(position);
    let t = position - spline.first;
    spline.values[0] = vec4f(1);
    for (var degree = 1u; degree <= ORDER; degree++) {
        var below = vec4f();
        for (var i = 0u; i <= ORDER; i++) {
            let here = spline.values[i];
            spline.values[i] = ((t + f32(degree) - f32(i)) * below + (f32(i) + 1 - t) * here) / f32(degree);
            spline.slopes[i] = (below - here) * SPANS_PER_UNIT;
            below = here;
        }
    }
    return spline;
}

// The entry of `pieces` that belongs to basis number `basis`, or zero.
fn piece(first: vec4f, pieces: array<vec4f, ORDER + 1>, basis: u32) -> vec4f {
    var value = vec4f();
    for (var i = 0u; i <= ORDER; i++) {
        value = select(value, pieces[i], first + f32(i) == vec4f(f32(basis)));
    }
    return value;
}
