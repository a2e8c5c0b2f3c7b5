// The core of everything done with a Gram matrix: k(own[i], other[j]) for all pairs, handed to the including shader's
// `visit` and never stored. That shader has the buffers `own` and `other`, and `params.other`, `params.kernel` and
// `params.walk`.
//
// An invocation owns a vector of rows, and meets the `share` other rows of one slice, BATCH at a time. `own` is the
// output of gram_transpose.wgsl, so a column of its rows is one load, adjacent to those of its neighbours. A workgroup
// meets the same other rows, and on a GPU shares them through workgroup memory, STAGE columns at a time.
//
// A squared distance is a sum of squared differences. Unlike |x|² + |y|² - 2 x·y it cannot be negative, and keeps its
// digits for rows that are nearly the same. Every shape adds the terms in the same order.
//! include lanes kernel transposed
//! share LONGEST_BATCH

// How one dispatch goes through the pairs.
struct Walk {
    // The range of quads of own rows.
    first_quad: u32,
    end_quad: u32,
    // The workgroups that cover it, for each slice.
    workgroups: u32,
    // The other rows in a slice.
    share: u32,
}

// On a GPU, a longer batch would take too many registers.
const LONGEST_BATCH = 8u;
const BATCH = select(4u, LONGEST_BATCH, NATIVE);
const STAGE = select(32u, 8192u, NATIVE);

var<workgroup> staged: array<f32, select(STAGE * BATCH, 1, NATIVE)>;
var<private> squares: array<vec4f, BATCH>;
var<private> inners: array<vec4f, BATCH>;

// An invocation's first quad of own rows, which may be past the last, and its slice of the others.
struct Assignment {
    quad: u32,
    slice: u32,
}

fn assignment_of(group: vec3u, local: u32) -> Assignment {
    let slice = workgroup_number(group) / params.walk.workgroups;
    let workgroup = workgroup_number(group) - slice * params.walk.workgroups;
    return Assignment(params.walk.first_quad + (workgroup * GROUP + local) * LANE_QUADS, slice);
}

fn other_at(row: u32, column: u32) -> f32 {
    return other[4 * at(params.other, 0, min(row, params.other.rows - 1), 0) + column];
}

// The terms that `add_columns` can add.
const SQUARED_DIFFERENCES = false;
const PRODUCTS = true;

// Adds the terms of some columns for the BATCH other rows from `first`.
fn add_columns(quad: u32, first: u32, first_column: u32, end_column: u32, is_inner: bool) {
    var sums = squares;
    if is_inner {
        sums = inners;
    }
    for (var column = first_column; column < end_column; column++) {
        let mine = own[transposed_index(quad, column, params.other.columns)];
        for (var j = 0u; j < BATCH; j++) {
            var theirs: f32;
            if NATIVE {
                theirs = other_at(first + j, column);
            } else {
                theirs = staged[(column - first_column) * BATCH + j];
            }
            if is_inner {
                sums[j] += mine * theirs;
            } else {
                sums[j] += (mine - theirs) * (mine - theirs);
            }
        }
    }
    if is_inner {
        inners = sums;
    } else {
        squares = sums;
    }
}

// Calls visit(quad, j, k) with the values k of the invocation's rows and the other row j.
fn visit_pairs(assigned: Assignment, local: u32) {
    let quad = min(assigned.quad, params.walk.end_quad - LANE_QUADS);
    let columns = params.other.columns;
    let end = min((assigned.slice + 1) * params.walk.share, params.other.rows);
    for (var first = assigned.slice * params.walk.share; first < end; first += BATCH) {
        squares = array<vec4f, BATCH>();
        inners = array<vec4f, BATCH>();
        for (var column = 0u; column < columns; column += STAGE) {
            if !NATIVE {
                workgroupBarrier();
                for (var n = local; n < STAGE * BATCH; n += GROUP) {
                    staged[n % STAGE * BATCH + n / STAGE] = other_at(first + n / STAGE, min(column + n % STAGE, columns - 1));
                }
                workgroupBarrier();
            }
            if needs_distance() {
                add_columns(quad, first, column, min(column + STAGE, columns), SQUARED_DIFFERENCES);
            }
            if needs_inner() {
                add_columns(quad, first, column, min(column + STAGE, columns), PRODUCTS);
            }
        }
        for (var j = 0u; j < BATCH; j++) {
            if (first + j < end) & (assigned.quad == quad) {
                visit(quad, first + j, kernel_of(params.kernel, squares[j], inners[j]));
            }
        }
    }
}
