// The core of every matrix product: sum[i, j] = Σₖ A[i, k] B[k, j], handed quad by quad to the including shader's
// `finish`. That shader also has the buffers `a` and `b`, and the views `params.a`, `params.b` and `params.c`.
//
// TRANSPOSE_A, TRANSPOSE_B  the operand is stored transposed
// BAND_A, BAND_C            the operand or the result is a band, and work outside it is skipped
// HIGH, WIDE                an invocation keeps HIGH x WIDE blocks of 4 x 4 sums in registers
// TEAM                      1: each of a workgroup's GROUP invocations has its own tile and reads memory itself.
//                           Otherwise its TEAM x TEAM invocations share a tile, and the operands pass through
//                           workgroup memory, DEEP blocks of k at a time.
// SHUFFLE                   with TEAM = 1 and HIGH > 1: the workgroup shares its loads of B, as shuffle.wgsl says
//
// A block is a mat4x4f whose four vectors are rows. Every shape adds the terms in the same order.

const DEEP = 4u;
// The blocks of rows that go through the same range of k together.
const DOWN = select(TEAM, GROUP, SHUFFLE) * HIGH;

var<workgroup> staged_a: array<mat4x4f, DEEP * TEAM * HIGH>;
var<workgroup> staged_b: array<mat4x4f, DEEP * TEAM * WIDE>;
var<private> sums: array<array<mat4x4f, WIDE>, HIGH>;
var<private> blocks_a: array<mat4x4f, HIGH>;
var<private> blocks_b: array<mat4x4f, WIDE>;

// The first quad that `row` of a band stores. It wraps below zero in the first rows.
fn band_start(view: View, row: u32) -> u32 {
    return u32((i32(row) + 1 - i32(view.band)) >> 2);
}

fn band_holds(view: View, row: u32, quad: u32) -> bool {
    return quad - band_start(view, row) <= row / 4 - band_start(view, row);
}

// Only terms past the end of k need a mask: whatever else lies outside an operand goes to sums that are dropped.
fn quad_a(part: u32, row: u32, quad: u32) -> vec4f {
    var held = TRANSPOSE_A == 0 | row < params.a.rows;
    var stored = quad;
    if BAND_A == 1 {
        held &= band_holds(params.a, row, quad);
        stored -= band_start(params.a, row);
    }
    return select(vec4f(), a[at(params.a, part, row, stored)], held);
}

fn quad_b(part: u32, row: u32, quad: u32) -> vec4f {
    return select(vec4f(), b[at(params.b, part, row, quad)], TRANSPOSE_B == 1 | row < params.b.rows);
}

fn block_a(part: u32, i: u32, k: u32) -> mat4x4f {
    let row = 4 * select(i, k, TRANSPOSE_A == 1);
    let quad = select(k, i, TRANSPOSE_A == 1);
    let block = mat4x4f(
        quad_a(part, row, quad), quad_a(part, row + 1, quad), quad_a(part, row + 2, quad), quad_a(part, row + 3, quad));
    if TRANSPOSE_A == 1 {
        return transpose(block);
    }
    return block;
}

fn block_b(part: u32, k: u32, j: u32, local: u32) -> mat4x4f {
    let row = 4 * select(k, j, TRANSPOSE_B == 1);
    let quad = select(j, k, TRANSPOSE_B == 1);
    var block: mat4x4f;
    if SHUFFLE {
        block = from_four(quad_b(part, row + local % 4, quad));
    } else {
        block = mat4x4f(
            quad_b(part, row, quad), quad_b(part, row + 1, quad), quad_b(part, row + 2, quad), quad_b(part, row + 3, quad));
    }
    if TRANSPOSE_B == 1 {
        return transpose(block);
    }
    return block;
}

fn add_row(sum: vec4f, row: vec4f, block: mat4x4f) -> vec4f {
    return fma(row.wwww, block[3], fma(row.zzzz, block[2], fma(row.yyyy, block[1], fma(row.xxxx, block[0], sum))));
}

fn accumulate() {
    for (var i = 0u; i < HIGH; i++) {
        for (var j = 0u; j < WIDE; j++) {
            let sum = sums[i][j];
            let left = blocks_a[i];
            let right = blocks_b[j];
            sums[i][j] = mat4x4f(
                add_row(sum[0], left[0], right), add_row(sum[1], left[1], right),
                add_row(sum[2], left[2], right), add_row(sum[3], left[3], right));
        }
    }
}

fn sum_directly(part: u32, corner: vec2u, depth: vec2u, local: u32) {
    for (var k = depth.x; k < depth.y; k++) {
        for (var i = 0u; i < HIGH; i++) {
            blocks_a[i] = block_a(part, corner.y + i, k);
        }
        for (var j = 0u; j < WIDE; j++) {
            blocks_b[j] = block_b(part, k, corner.x + j, local);
        }
        accumulate();
    }
}

fn sum_in_stages(part: u32, corner: vec2u, depth: vec2u, local: u32) {
    for (var first = depth.x; first < depth.y; first += DEEP) {
        for (var n = local; n < DEEP * TEAM * HIGH; n += GROUP) {
            staged_a[n] = block_a(part, corner.y + n % (TEAM * HIGH), first + n / (TEAM * HIGH));
        }
        for (var n = local; n < DEEP * TEAM * WIDE; n += GROUP) {
            staged_b[n] = block_b(part, first + n / (TEAM * WIDE), corner.x + n % (TEAM * WIDE), local);
        }
        workgroupBarrier();
        for (var k = 0u; k < min(DEEP, depth.y - first); k++) {
            for (var i = 0u; i < HIGH; i++) {
                blocks_a[i] = staged_a[(k * HIGH + i) * TEAM + local / TEAM];
            }
            for (var j = 0u; j < WIDE; j++) {
                blocks_b[j] = staged_b[(k * WIDE + j) * TEAM + local % TEAM];
            }
            accumulate();
        }
        workgroupBarrier();
    }
}

fn finish_row(part: u32, slice: u32, row: u32, quad: u32, sum: vec4f) {
    if row < params.c.rows & quad < quads(params.c) & (BAND_C == 0 | band_holds(params.c, row, quad)) {
        finish(Cell(part, row, quad), slice, sum);
    }
}

// `across` is the number of tiles in a row of tiles. The range of k is cut into `slices`, each with its own sums.
fn product(group: vec3u, local: u32, across: u32, slices: u32) {
    var tile = vec2u(workgroup_number(group) % across, workgroup_number(group) / across);
    var within = vec2u();
    if TEAM > 1 {
        within = vec2u(local % TEAM, local / TEAM);
    } else if HIGH > 1 {
        // The workgroup goes down a column of tiles, so that all of it reads B at one index.
        tile.y = tile.y * GROUP + local;
    } else {
        let number = workgroup_number(group) * GROUP + local;
        tile = vec2u(number % across, number / across);
    }
    let part = group.z / slices;
    let slice = group.z % slices;

    // In blocks: the tile's first column and row, and its range of k.
    var corner = tile * vec2u(WIDE, HIGH) * TEAM;
    let top = corner.y - select(0, local * HIGH, SHUFFLE);
    let blocks = (select(params.a.columns, params.a.rows, TRANSPOSE_A == 1) + 3) / 4;
    let share = (blocks + slices - 1) / slices;
    var depth = vec2u(slice * share, min(slice * share + share, blocks));
    if BAND_C == 1 {
        corner.x += u32(max(i32(band_start(params.c, 4 * top)), 0));
    }
    if BAND_A == 1 && TRANSPOSE_A == 0 {
        depth = vec2u(u32(max(i32(band_start(params.a, 4 * top)), 0)), min(top + DOWN, blocks));
    }
    if BAND_A == 1 && TRANSPOSE_A == 1 {
        depth = vec2u(top, min(top + DOWN + (params.a.band + 2) / 4, blocks));
    }
    if 4 * top >= params.c.rows {
        return;
    }

    if TEAM == 1 {
        sum_directly(part, corner, depth, local);
    } else {
        sum_in_stages(part, corner, depth, local);
    }
    for (var i = 0u; i < HIGH; i++) {
        for (var j = 0u; j < WIDE; j++) {
            let block = corner + vec2u(j, i) * TEAM + within;
            for (var row = 0u; row < 4; row++) {
                finish_row(part, slice, 4 * block.y + row, block.x, sums[i][j][row]);
            }
        }
    }
}
