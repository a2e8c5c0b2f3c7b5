// The singular values of a centred window of the including shader's `ring`, which has COLUMNS columns. That shader
// also has `params.ring` and `params.window`.
//
// Householder reflections fold the window, 4 or 16 rows at a time, into a triangle, whose rows one-sided Jacobi rotations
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
// The quads of rows that are folded at a time. With many columns in registers, more would take long to compile.
const DEPTH = select(4u, 1u, OWNED > 6);

alias Column = array<vec4f, DEPTH>;

// An including shader may switch the centring off, and have each owned column read from further along the row.
var<private> uncentred: bool;
var<private> scattered: bool;
var<private> displaced: array<u32, OWNED>;

// A row with a smaller squared length is only the rounding left over from others, and never becomes orthogonal to them.
var<private> negligible: f32;
var<private> block: array<Column, OWNED>;
var<private> own_triangle: array<array<f32, select(1, COLUMNS, TEAM == 1)>, select(1, COLUMNS, TEAM == 1)>;
var<workgroup> shared_triangle: array<array<f32, COLUMNS>, COLUMNS>;
var<workgroup> shared_pivot: Column;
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

fn inner(a: Column, b: Column) -> f32 {
    var sum = a[0] * b[0];
    if DEPTH == 4 {
        sum = (sum + a[1 % DEPTH] * b[1 % DEPTH]) + (a[2 % DEPTH] * b[2 % DEPTH] + a[3 % DEPTH] * b[3 % DEPTH]);
    }
    return total(sum);
}

// The reflection that folds `pivot` into the diagonal entry `top` >= 0, keeping it so.
struct Reflection {
    pivot: Column,
    top: f32,
    norm: f32,
}

fn reflection(top: f32, pivot: Column) -> Reflection {
    return Reflection(pivot, top, sqrt(top * top + inner(pivot, pivot)));
}

// Reflects owned column `i`, whose entry in the pivot's row of the triangle is `above`, and returns the new entry.
fn reflect_column(by: Reflection, i: u32, above: f32) -> f32 {
    let live = by.norm > 1e-15;
    let reflected = select(above, (by.top * above + inner(by.pivot, block[i])) / by.norm, live);
    let factor = (above + reflected) * select(0, 1 / (by.top + by.norm), live);
    var pivot = by.pivot;
    for (var d = 0u; d < DEPTH; d++) {
        block[i][d] -= pivot[d] * factor;
    }
    return reflected;
}

// Loads the block of rows from `back` rows before `place`, with zeros past the window, and returns their column of ones.
fn load_block(place: Place, back: u32, count: u32, lane: u32) -> Column {
    var ones: Column;
    for (var d = 0u; d < DEPTH; d++) {
        let inside = back + 4 * d + vec4u(0, 1, 2, 3) < vec4u(count);
        let start = four_rows(params.ring, 0, place, back + 4 * d);
        ones[d] = select(vec4f(), vec4f(f32(!uncentred)), inside);
        var quads: mat4x4f;
        for (var i = 0u; i < OWNED; i++) {
            let column = i * TEAM + lane + displaced[i];
            let index = start + column / 4;
            var values: vec4f;
            if TEAM > 1 || scattered {
                values = vec4f(ring[index.x][column % 4], ring[index.y][column % 4], ring[index.z][column % 4], ring[index.w][column % 4]);
            } else {
                if i % 4 == 0 {
                    quads = transpose(mat4x4f(ring[index.x], ring[index.y], ring[index.z], ring[index.w]));
                }
                values = quads[i % 4];
            }
            block[i][d] = select(vec4f(), values, inside);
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
    for (var back = 0u; back < count; back += 4 * DEPTH) {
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

// The rows move round past fixed tables, so that every index is a constant and the triangle stays in registers.
fn sweep_alone() -> bool {
    const MOVING = PLAYERS - 1;
    var turned = false;
    // This is MOVING, hidden from the driver so that it compiles one stage.
    for (var stage = 0u; stage < params.ring.columns + COLUMNS % 2 - 1; stage++) {
        for (var row = 0u; row < COLUMNS; row++) {
            if row < COLUMNS / 2 {
                turned |= rotate(row, select(MOVING - 1 - row, COLUMNS - 1, 2 * row + 1 == MOVING));
            }
        }
        var before = own_triangle;
        for (var row = 0u; row < COLUMNS; row++) {
            own_triangle[row] = before[select((row + 1) % MOVING, row, row == MOVING)];
        }
    }
    return turned;
}

fn sweep(lane: u32) -> bool {
    if TEAM == 1 {
        return sweep_alone();
    }
    var turned = false;
    for (var stage = 0u; stage < columns() + COLUMNS % 2 - 1; stage++) {
        let p = (stage + lane) % (PLAYERS - 1);
        let q = select((stage + PLAYERS - 1 - lane) % (PLAYERS - 1), PLAYERS - 1, lane == 0);
        if lane < PLAYERS / 2 && q < COLUMNS {
            turned |= rotate(p, q);
        }
        meet();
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
