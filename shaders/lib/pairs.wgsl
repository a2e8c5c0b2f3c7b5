// The core of everything done with a Gram matrix: k(own[i], other[j]) for all pairs, handed to the including shader's
// `visit` and never stored. That shader also has the buffers `own` and `other`, and `params.own`, `params.other`,
// `params.kernel` and `params.share`.
//
// An invocation owns HIGH blocks of four rows, and meets the `share` other rows of one slice, BATCH at a time. Its
// whole workgroup meets the same ones.
//
// HELD    if not zero, the quads in a row, and the own rows stay in registers throughout
// SHUFFLE the workgroup shares its loads of the other rows, as shuffle.wgsl says
// STAGED  the other rows pass through workgroup memory, STAGE quads of each at a time; GROUP is BATCH x STAGE
//
// A squared distance is a sum of squared differences. Unlike |x|² + |y|² - 2 x·y it cannot be negative, and keeps its
// digits for rows that are nearly the same. Every shape adds the terms in the same order.

const STAGE = 8u;

var<workgroup> staged: array<vec4f, BATCH * STAGE>;
var<private> held: array<array<mat4x4f, HIGH>, max(HELD, 1)>;
var<private> squares: array<array<vec4f, HIGH>, BATCH>;
var<private> inners: array<array<vec4f, HIGH>, BATCH>;
var<private> shuffled: mat4x4f;
// Which of four shared loads this invocation makes.
var<private> turn: u32;

// The first of an invocation's blocks.
fn first_block(group: vec3u, local: u32) -> u32 {
    return (workgroup_number(group) * GROUP + local) * HIGH;
}

// One quad of four own rows, with a vector for each column.
fn own_block(block: u32, quad: u32) -> mat4x4f {
    let first = at(params.own, 0, 4 * block, quad);
    let stride = params.own.stride;
    return transpose(mat4x4f(own[first], own[first + stride], own[first + 2 * stride], own[first + 3 * stride]));
}

fn add_squares(sum: vec4f, block: mat4x4f, quad: vec4f) -> vec4f {
    let gaps = mat4x4f(block[0] - quad.x, block[1] - quad.y, block[2] - quad.z, block[3] - quad.w);
    return sum + (fma(gaps[0], gaps[0], gaps[1] * gaps[1]) + fma(gaps[2], gaps[2], gaps[3] * gaps[3]));
}

fn add_quad(block: u32, first: u32, quad: u32) {
    var blocks: array<mat4x4f, HIGH>;
    for (var i = 0u; i < HIGH; i++) {
        if HELD > 0 {
            blocks[i] = held[quad][i];
        } else {
            blocks[i] = own_block(block + i, quad);
        }
    }
    for (var j = 0u; j < BATCH; j++) {
        var values: vec4f;
        if STAGED == 1 {
            values = staged[j * STAGE + quad % STAGE];
        } else if SHUFFLE {
            // Four quads of one row, or one quad of four.
            let index = select(j, quad, HELD > 0) % 4;
            if index == 0 {
                shuffled = from_four(other[at(params.other, 0, first + j + select(turn, 0, HELD > 0), quad + select(0, turn, HELD > 0))]);
            }
            values = shuffled[index];
        } else {
            values = other[at(params.other, 0, first + j, quad)];
        }
        for (var i = 0u; i < HIGH; i++) {
            if NEEDS_DISTANCE {
                squares[j][i] = add_squares(squares[j][i], blocks[i], values);
            }
            if NEEDS_INNER {
                inners[j][i] += blocks[i] * values;
            }
        }
    }
}

// Calls visit(i, block, j, k) with the four values k of the invocation's i-th block and the other row j. The block may
// lie past the last own row.
fn meet(block: u32, slice: u32, local: u32) {
    turn = local % 4;
    for (var quad = 0u; quad < HELD; quad++) {
        for (var i = 0u; i < HIGH; i++) {
            held[quad][i] = own_block(block + i, quad);
        }
    }
    let depth = select(quads(params.own), HELD, HELD > 0);
    let end = min(slice * params.share + params.share, params.other.rows);
    for (var first = slice * params.share; first < end; first += BATCH) {
        squares = array<array<vec4f, HIGH>, BATCH>();
        inners = array<array<vec4f, HIGH>, BATCH>();
        for (var quad = 0u; quad < depth; quad++) {
            if STAGED == 1 && quad % STAGE == 0 {
                workgroupBarrier();
                staged[local] = other[at(params.other, 0, first + local / STAGE, quad + local % STAGE)];
                workgroupBarrier();
            }
            add_quad(block, first, quad);
        }
        for (var j = 0u; j < BATCH; j++) {
            if BATCH == 1 || first + j < end {
                for (var i = 0u; i < HIGH; i++) {
                    visit(i, block + i, first + j, kernel_of(params.kernel, squares[j][i], inners[j][i]));
                }
            }
        }
    }
}
