// The singular values of a centred window of the including shader's `ring`, which has COLUMNS columns. That shader
// also has `params.ring` and `params.window`.
//
// Householder reflections fold the window, 16 rows at a time, into a triangle, whose rows one-sided Jacobi rotations
// then make orthogonal. No Gram matrix is formed, so small values survive, and nothing is carried from one window to
// the next. A leading column of ones does the centring.
//
// With TEAM = 1 an invocation does one window in registers. Otherwise a workgroup does, a member for each column.

const SWEEPS = 24u;
const QUADS = (COLUMNS + 3) / 4;
// The columns that one member looks after.
const OWNED = (COLUMNS + TEAM - 1) / TEAM;
// Jacobi pairs rows as in a round-robin tournament, which needs an even number.
const PLAYERS = COLUMNS + COLUMNS % 2;

// An including shader may switch the centring off, and have each owned column read from further along the row.
var<private> uncentred: bool;
var<private> displaced: array<u32, OWNED>;

// A row with a smaller squared length is only the rounding left over from others, and never becomes orthogonal to them.
var<private> negligible: f32;
var<private> block: array<mat4x4f, OWNED>;
var<private> own_triangle: array<array<f32, select(1, COLUMNS, TEAM == 1)>, select(1, COLUMNS, TEAM == 1)>;
var<workgroup> shared_triangle: array<array<f32, COLUMNS>, COLUMNS>;
var<workgroup> shared_pivot: mat4x4f;
var<workgroup> shared_turned: u32;

// COLUMNS, hidden from the driver when it is large, so that it does not spend seconds unrolling nested loops.
fn columns() -> u32 {
    return select(params.ring.columns, COLUMNS, TEAM == 1);
}

fn entry(row: u32, column: u32) -> f32 {
    if TEAM == 1 {
        return own_triangle[row][column];
    }
    return shared_triangle[row][column];
}

fn set_entry(row: u32, column: u32, value: f32) {
    if TEAM == 1 {
        own_triangle[row][column] = value;
    } else {
        shared_triangle[row][column] = value;
    }
}

fn meet() {
    if TEAM > 1 {
        workgroupBarrier();
    }
}

fn inner(a: mat4x4f, b: mat4x4f) -> f32 {
    return total((a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3]));
}

// The reflection that folds `pivot` into the diagonal entry `top` >= 0, keeping it so.
struct Reflection {
    pivot: mat4x4f,
    top: f32,
    norm: f32,
}

fn reflection(top: f32, pivot: mat4x4f) -> Reflection {
    return Reflection(pivot, top, sqrt(top * top + inner(pivot, pivot)));
}

// Reflects owned column `i`, whose entry in the pivot's row of the triangle is `above`, and returns the new entry.
fn reflect_column(by: Reflection, i: u32, above: f32) -> f32 {
    let live = by.norm > 1e-15;
    let reflected = select(above, (by.top * above + inner(by.pivot, block[i])) / by.norm, live);
    block[i] -= by.pivot * select(0, (above + reflected) / (by.top + by.norm), live);
    return reflected;
}

// Loads the 16 rows from `back` rows before `place`, with zeros past the window, and returns their column of ones.
fn load_block(place: Place, back: u32, count: u32, lane: u32) -> mat4x4f {
    var ones: mat4x4f;
    for (var r = 0u; r < 16; r++) {
        let inside = back + r < count;
        let start = at(params.ring, 0, ring_row(params.ring, place, back + r), 0);
        ones[r / 4][r % 4] = f32(inside & !uncentred);
        for (var i = 0u; i < OWNED; i++) {
            let column = i * TEAM + lane + displaced[i];
            block[i][r / 4][r % 4] = select(0, ring[start + column / 4][column % 4], inside);
        }
    }
    return ones;
}

fn triangulate(place: Place, lane: u32) {
    if TEAM > 1 && lane < COLUMNS {
        for (var row = 0u; row < columns(); row++) {
            set_entry(row, lane, 0);
        }
    }
    let count = min(place.earlier + 1, params.window);
    var scaled_means: array<f32, OWNED>;
    for (var back = 0u; back < count; back += 16) {
        let centring = reflection(sqrt(f32(back)), load_block(place, back, count, lane));
        for (var i = 0u; i < OWNED; i++) {
            scaled_means[i] = reflect_column(centring, i, scaled_means[i]);
        }
        for (var row = 0u; row < columns(); row++) {
            var pivot = block[select(0, row, TEAM == 1)];
            if TEAM > 1 && lane == row {
                shared_pivot = pivot;
            }
            meet();
            if TEAM > 1 {
                pivot = shared_pivot;
            }
            let by = reflection(entry(row, row), pivot);
            meet();
            for (var i = 0u; i < OWNED; i++) {
                let column = i * TEAM + lane;
                if column == row {
                    set_entry(row, row, by.norm);
                } else if column > row && column < COLUMNS {
                    set_entry(row, column, reflect_column(by, i, entry(row, column)));
                }
            }
        }
        meet();
    }
}

// The two rows' squared lengths and their inner product.
fn products(p: u32, q: u32) -> vec3f {
    var sums = vec3f();
    for (var column = 0u; column < COLUMNS; column++) {
        let pair = vec2f(entry(p, column), entry(q, column));
        sums += pair.xyx * pair.xyy;
    }
    return sums;
}

// Makes rows p and q orthogonal, and says whether they needed it.
fn rotate(p: u32, q: u32) -> bool {
    let sums = products(p, q);
    let needed = abs(sums.z) > 2e-6 * sqrt(sums.x) * sqrt(sums.y) & min(sums.x, sums.y) > negligible;
    let cotangent = clamp((sums.y - sums.x) / select(1, 2 * sums.z, needed), -1e18, 1e18);
    let tangent = select(0, select(-1.0, 1.0, cotangent >= 0) / (abs(cotangent) + sqrt(1 + cotangent * cotangent)), needed);
    let cosine = 1 / sqrt(1 + tangent * tangent);
    for (var column = 0u; column < COLUMNS; column++) {
        let pair = vec2f(entry(p, column), entry(q, column));
        set_entry(p, column, cosine * (pair.x - tangent * pair.y));
        set_entry(q, column, cosine * (pair.y + tangent * pair.x));
    }
    return needed;
}

fn sweep(lane: u32) -> bool {
    var turned = false;
    for (var stage = 0u; stage < columns() + COLUMNS % 2 - 1; stage++) {
        for (var i = 0u; i < (PLAYERS / 2 + TEAM - 1) / TEAM; i++) {
            let table = i * TEAM + lane;
            let p = (stage + table) % (PLAYERS - 1);
            let q = select((stage + PLAYERS - 1 - table) % (PLAYERS - 1), PLAYERS - 1, table == 0);
            if table < PLAYERS / 2 && q < COLUMNS {
                turned |= rotate(p, q);
            }
        }
        meet();
    }
    if TEAM == 1 {
        return turned;
    }
    if lane == 0 {
        shared_turned = 0;
    }
    meet();
    if turned {
        shared_turned = 1;
    }
    return workgroupUniformLoad(&shared_turned) == 1;
}

// After `decompose`: the singular values, largest first.
fn sorted_values() -> array<vec4f, QUADS> {
    var lengths: array<f32, COLUMNS>;
    for (var row = 0u; row < columns(); row++) {
        lengths[row] = sqrt(products(row, row).x);
    }
    var sorted: array<vec4f, QUADS>;
    for (var row = 0u; row < columns(); row++) {
        var rank = 0u;
        for (var other = 0u; other < columns(); other++) {
            rank += u32(lengths[other] > lengths[row] | (lengths[other] == lengths[row] & other < row));
        }
        for (var quad = 0u; quad < QUADS; quad++) {
            sorted[quad] = select(sorted[quad], vec4f(lengths[row]), vec4u(0, 1, 2, 3) + 4 * quad == vec4u(rank));
        }
    }
    return sorted;
}

// For kernels of 32 invocations, or one team, a workgroup: the window that an invocation works on.
fn window_of(group: vec3u, local: u32) -> u32 {
    if TEAM == 1 {
        return workgroup_number(group) * 32 + local;
    }
    return workgroup_number(group);
}

// Decomposes the window that ends at `place`, and says whether it converged. The whole team must call it.
fn decompose(place: Place, lane: u32) -> bool {
    triangulate(place, lane);
    negligible = 1e-30;
    for (var row = 0u; row < columns(); row++) {
        negligible = max(negligible, 1e-16 * products(row, row).x);
    }
    meet();
    var turned = true;
    for (var count = 0u; count < SWEEPS && turned; count++) {
        turned = sweep(lane);
    }
    return !turned;
}
