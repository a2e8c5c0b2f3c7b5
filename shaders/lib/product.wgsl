// The core of every matrix product on a GPU: sum[i, j] = Σₖ A[i, k] B[k, j], handed quad by quad to the including
// shader's `finish`. That shader sets `job`, and reads its buffers in `load_a` and `load_b`.
//
// BAND_C      its constant: whether the result is a band, outside which work is skipped
// HIGH, WIDE  an invocation keeps HIGH x WIDE blocks of 4 x 4 sums in registers
// SIDE        1: each invocation has its own tile and reads memory itself. Otherwise a workgroup's SIDE x SIDE
//             invocations share a tile, and the operands pass through workgroup memory, DEEP blocks of k at a time.
//
// A block is a mat4x4f whose four vectors are rows. Every shape adds the terms in the same order.
//! shape Small (gpu): HIGH = 1, WIDE = 1, SIDE = 1, GROUP = 32
//! shape Staged (gpu): HIGH = 1, WIDE = 1, SIDE = 8, GROUP = 64
//! shape StagedLarge (gpu): HIGH = 2, WIDE = 1, SIDE = 8, GROUP = 64
//! share TRANSPOSE_A TRANSPOSE_B BAND_A SUMS_OF_B

struct Job {
    a: View,
    b: View,
    c: View,
    // The tiles in a row of tiles.
    across: u32,
    // The range of k is cut into this many slices, each with its own sums.
    slices: u32,
    // A band stores only this many diagonals: the main one and those below it.
    diagonals: u32,
    flags: u32,
}

// The flags: an operand is stored transposed, A is a band, and a transposed A has one more column, of ones.
const TRANSPOSE_A = 1u;
const TRANSPOSE_B = 2u;
const BAND_A = 4u;
const SUMS_OF_B = 8u;

const DEEP = 4u;
// The blocks of a tile, down and across.
const DOWN = SIDE * HIGH;
const ACROSS = SIDE * WIDE;

var<workgroup> staged_a: array<mat4x4f, DEEP * DOWN>;
var<workgroup> staged_b: array<mat4x4f, DEEP * ACROSS>;
var<private> job: Job;
var<private> sums: array<array<mat4x4f, WIDE>, HIGH>;

fn has(flag: u32) -> bool {
    return (job.flags & flag) != 0;
}

fn result_rows() -> u32 {
    return job.c.rows + u32(has(SUMS_OF_B));
}

// The first quad that `row` of the band stores. It wraps below zero in the first rows.
fn band_start(row: u32) -> u32 {
    return u32((i32(row) + 1 - i32(job.diagonals)) >> 2);
}

fn band_holds(row: u32, quad: u32) -> bool {
    return quad - band_start(row) <= row / 4 - band_start(row);
}

// Only terms past the end of k need a mask: whatever else lies outside an operand goes to sums that are dropped.
fn quad_a(part: u32, row: u32, quad: u32) -> vec4f {
    let is_held = (!has(TRANSPOSE_A) | (row < job.a.rows)) & (!has(BAND_A) | band_holds(row, quad));
    let value = load_a(at(job.a, part, row, quad - select(0, band_start(row), has(BAND_A))));
    let is_one = vec4(has(SUMS_OF_B)) & (lane_numbers() + 4 * quad == vec4u(job.a.columns));
    return select(vec4f(), select(value, vec4f(1), is_one), is_held);
}

fn quad_b(part: u32, row: u32, quad: u32) -> vec4f {
    return select(vec4f(), load_b(at(job.b, part, row, quad)), has(TRANSPOSE_B) | (row < job.b.rows));
}

fn block_a(part: u32, i: u32, k: u32) -> mat4x4f {
    let row = 4 * select(i, k, has(TRANSPOSE_A));
    let quad = select(k, i, has(TRANSPOSE_A));
    let block = mat4x4f(
        quad_a(part, row, quad), quad_a(part, row + 1, quad), quad_a(part, row + 2, quad), quad_a(part, row + 3, quad));
    if has(TRANSPOSE_A) {
        return transpose(block);
    }
    return block;
}

fn block_b(part: u32, k: u32, j: u32) -> mat4x4f {
    let row = 4 * select(k, j, has(TRANSPOSE_B));
    let quad = select(j, k, has(TRANSPOSE_B));
    let block = mat4x4f(
        quad_b(part, row, quad), quad_b(part, row + 1, quad), quad_b(part, row + 2, quad), quad_b(part, row + 3, quad));
    if has(TRANSPOSE_B) {
        return transpose(block);
    }
    return block;
}

fn add_row(sum: vec4f, row: vec4f, block: mat4x4f) -> vec4f {
    return fma(row.wwww, block[3], fma(row.zzzz, block[2], fma(row.yyyy, block[1], fma(row.xxxx, block[0], sum))));
}

fn add_block(sum: mat4x4f, left: mat4x4f, right: mat4x4f) -> mat4x4f {
    return mat4x4f(
        add_row(sum[0], left[0], right), add_row(sum[1], left[1], right),
        add_row(sum[2], left[2], right), add_row(sum[3], left[3], right));
}

// Entry n of a stage of `side` blocks by DEEP, as its position along the side and along k. Adjacent invocations take
// blocks that are adjacent in memory.
fn staged_position(n: u32, side: u32, k_is_adjacent: bool) -> vec2u {
    return select(vec2u(n % side, n / side), vec2u(n / DEEP, n % DEEP), k_is_adjacent);
}

fn sum_in_stages(part: u32, corner: vec2u, depth: vec2u, local: u32) {
    for (var first = depth.x; first < depth.y; first += DEEP) {
        if local < DEEP * DOWN {
            let position = staged_position(local, DOWN, !has(TRANSPOSE_A));
            staged_a[position.y * DOWN + position.x] = block_a(part, corner.y + position.x, first + position.y);
        }
        if GROUP - 1 - local < DEEP * ACROSS {
            let position = staged_position(GROUP - 1 - local, ACROSS, has(TRANSPOSE_B));
            staged_b[position.y * ACROSS + position.x] = block_b(part, first + position.y, corner.x + position.x);
        }
        workgroupBarrier();
        for (var k = 0u; k < min(DEEP, depth.y - first); k++) {
            for (var j = 0u; j < WIDE; j++) {
                let right = staged_b[k * ACROSS + j * SIDE + local % SIDE];
                for (var i = 0u; i < HIGH; i++) {
                    sums[i][j] = add_block(sums[i][j], staged_a[k * DOWN + i * SIDE + local / SIDE], right);
                }
            }
        }
        workgroupBarrier();
    }
}

fn finish_row(part: u32, slice: u32, row: u32, quad: u32, sum: vec4f) {
    if (row < result_rows()) & (quad < quads(job.c)) & (!BAND_C | band_holds(row, quad)) {
        finish(Cell(part, row, quad), slice, sum);
    }
}

// Does one workgroup's share of the job. `layer` counts its slices, and then its parts.
fn product(workgroup: u32, layer: u32, local: u32) {
    let tile = select(workgroup, workgroup * GROUP + local, SIDE == 1);
    let part = layer / job.slices;
    let slice = layer % job.slices;

    // In blocks: the tile's first column and row, and its range of k.
    var corner = vec2u(tile % job.across * ACROSS, tile / job.across * DOWN);
    let blocks = (select(job.a.columns, job.a.rows, has(TRANSPOSE_A)) + 3) / 4;
    let share = (blocks + job.slices - 1) / job.slices;
    var depth = vec2u(slice * share, min(slice * share + share, blocks));
    let leftmost = u32(max(i32(band_start(4 * corner.y)), 0));
    if BAND_C {
        corner.x += leftmost;
    }
    if has(BAND_A) & has(TRANSPOSE_A) {
        depth = vec2u(corner.y, min(corner.y + DOWN + (job.diagonals + 2) / 4, blocks));
    } else if has(BAND_A) {
        depth = vec2u(leftmost, min(corner.y + DOWN, blocks));
    }
    if 4 * corner.y >= result_rows() {
        depth.y = depth.x;
    }

    if SIDE == 1 {
        for (var k = depth.x; k < depth.y; k++) {
            sums[0][0] = add_block(sums[0][0], block_a(part, corner.y, k), block_b(part, k, corner.x));
        }
    } else {
        sum_in_stages(part, corner, depth, local);
    }
    for (var i = 0u; i < HIGH; i++) {
        for (var j = 0u; j < WIDE; j++) {
            let block = corner + vec2u(j, i) * SIDE + vec2u(local % SIDE, local / SIDE % SIDE);
            for (var row = 0u; row < 4; row++) {
                finish_row(part, slice, 4 * block.y + row, block.x, sums[i][j][row]);
            }
        }
    }
}
