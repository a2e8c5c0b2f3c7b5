// The singular values of a matrix of many rows and at most CAPACITY columns.
//
// Householder reflections fold the rows, a block at a time, into a triangle, whose rows one-sided Jacobi rotations then
// make orthogonal. No Gram matrix is formed, so small values survive, and nothing is carried from one window to the next.
//
// A crew of MEMBERS adjacent invocations shares a triangle in workgroup memory, and a workgroup has CREWS of them. On a
// GPU each member has one column of the block in registers. On the cpu adapter one member has them all. A Value is a
// number for each of WINDOWS matrices, as one_window.wgsl or many_windows.wgsl says. The whole workgroup must call
// each function here, with the same number of columns.
//! share MAX_COLUMNS

const MAX_COLUMNS = 32u;
// The most sweeps of rotations, and the rows that are folded in at a time.
const SWEEPS = 24u;
const BLOCK_ROWS = 16u;
// One more than a row, so that the members' rows start in different banks.
const TRIANGLE_PITCH = CAPACITY + 1;

alias Column = array<Value, BLOCK_ROWS>;

var<workgroup> triangles: array<Value, CREWS * CAPACITY * TRIANGLE_PITCH>;
var<workgroup> pivots: array<Column, CREWS>;
var<workgroup> has_turned: u32;
var<private> block: array<Column, CAPACITY / MEMBERS>;

// An invocation's place among the crews.
struct Worker {
    crew: u32,
    // The first column that it owns. An invocation that is in no crew owns none.
    member: u32,
}

// This is no field of Worker, because FXC takes a whole struct to vary if one field does, and barriers depend on it.
var<private> matrix_columns: u32;

fn worker_of(local: u32, columns: u32) -> Worker {
    let crew = local / MEMBERS;
    matrix_columns = columns;
    return Worker(min(crew, CREWS - 1), select(CAPACITY, local % MEMBERS, crew < CREWS));
}

// The columns that a member owns, which are adjacent. Every member takes as many turns, even one that owns none: FXC
// refuses a barrier near a loop whose count varies and that it could unroll.
fn turns() -> u32 {
    return select(1, matrix_columns, MEMBERS == 1);
}

// Where a column's owner keeps it.
fn owned(column: u32) -> u32 {
    return select(0, column, MEMBERS == 1);
}

// The index in `triangles` of one entry of a crew's triangle.
fn entry(crew: u32, row: u32, column: u32) -> u32 {
    return (crew * CAPACITY + row) * TRIANGLE_PITCH + column;
}

fn clear_triangle(worker: Worker) {
    for (var turn = 0u; turn < turns(); turn++) {
        let column = worker.member + turn;
        if column < matrix_columns {
            for (var row = 0u; row < matrix_columns; row++) {
                triangles[entry(worker.crew, row, column)] = Value();
            }
        }
    }
}

// The reflection that folds the crew's pivot into a diagonal entry `top` >= 0, which becomes `norm`.
struct Reflection {
    top: Value,
    norm: Value,
}

var<private> reflection: Reflection;
// This is no field of Reflection, because FXC cannot assign by index to an array in a struct.
var<private> pivot: Column;

// Sets `reflection` for the `pivot`, which is the column of the block below the diagonal entry `top`.
fn find_reflection(top: Value) {
    var even = top * top;
    var odd = Value();
    for (var row = 0u; row < BLOCK_ROWS; row += 2) {
        even += pivot[row] * pivot[row];
        odd += pivot[row + 1] * pivot[row + 1];
    }
    reflection.top = top;
    reflection.norm = sqrt(even + odd);
}

// Reflects a column of the block whose entry beside the top is `above`, and returns the new entry.
fn reflect_column(column: u32, above: Value) -> Value {
    var even = reflection.top * above;
    var odd = Value();
    for (var row = 0u; row < BLOCK_ROWS; row += 2) {
        even += pivot[row] * block[owned(column)][row];
        odd += pivot[row + 1] * block[owned(column)][row + 1];
    }
    let is_live = reflection.norm > Value(1e-15);
    let reflected = select(above, (even + odd) / reflection.norm, is_live);
    let factor = (above + reflected) * select(Value(), 1 / (reflection.top + reflection.norm), is_live);
    for (var row = 0u; row < BLOCK_ROWS; row++) {
        block[owned(column)][row] -= pivot[row] * factor;
    }
    return reflected;
}

// Folds the block into the crew's triangle.
fn fold_block(worker: Worker) {
    for (var row = 0u; row < matrix_columns; row++) {
        let is_owner = worker.member == row % MEMBERS;
        if MEMBERS == 1 {
            pivot = block[owned(row)];
        } else {
            if is_owner {
                pivots[worker.crew] = block[0];
            }
            workgroupBarrier();
            pivot = pivots[worker.crew];
        }
        find_reflection(triangles[entry(worker.crew, row, row)]);
        workgroupBarrier();
        if is_owner {
            triangles[entry(worker.crew, row, row)] = reflection.norm;
        }
        for (var turn = 0u; turn < turns(); turn++) {
            let column = worker.member + turn;
            if (column > row) & (column < matrix_columns) {
                let index = entry(worker.crew, row, column);
                triangles[index] = reflect_column(column, triangles[index]);
            }
        }
    }
    workgroupBarrier();
}

fn squared_length(worker: Worker, row: u32) -> Value {
    var sum = Value();
    for (var column = 0u; column < matrix_columns; column++) {
        let value = triangles[entry(worker.crew, row, column)];
        sum += value * value;
    }
    return sum;
}

// Makes rows p and q orthogonal, and returns the size of the tangent by which they turned. A row whose squared length
// is `negligible` is only the rounding left over from others, and never becomes orthogonal to them.
fn rotate(worker: Worker, p: u32, q: u32, negligible: Value) -> Value {
    let first = entry(worker.crew, p, 0);
    let second = entry(worker.crew, q, 0);
    var first_square = Value();
    var second_square = Value();
    var inner = Value();
    for (var column = 0u; column < matrix_columns; column++) {
        let x = triangles[first + column];
        let y = triangles[second + column];
        first_square += x * x;
        second_square += y * y;
        inner += x * y;
    }
    let is_oblique = abs(inner) > 2e-6 * sqrt(first_square) * sqrt(second_square);
    let is_needed = is_oblique & (min(first_square, second_square) > negligible);
    let cotangent = clamp((second_square - first_square) / select(Value(1), 2 * inner, is_needed), Value(-1e18), Value(1e18));
    let size = select(Value(), 1 / (abs(cotangent) + sqrt(1 + cotangent * cotangent)), is_needed);
    let tangent = select(-size, size, cotangent >= Value());
    let cosine = 1 / sqrt(1 + size * size);
    for (var column = 0u; column < matrix_columns; column++) {
        let x = triangles[first + column];
        let y = triangles[second + column];
        triangles[first + column] = cosine * (x - tangent * y);
        triangles[second + column] = cosine * (y + tangent * x);
    }
    return size;
}

// Rotates every pair of rows once, as in a round-robin tournament, and says whether any turned.
fn sweep(worker: Worker, negligible: Value) -> bool {
    // With an odd number of rows, the one that stands still is missing.
    let moving = matrix_columns + matrix_columns % 2 - 1;
    var turned = Value();
    for (var stage = 0u; stage < moving; stage++) {
        for (var turn = 0u; 2 * turn < turns(); turn++) {
            let pair = worker.member + turn;
            let p = stage + pair - select(0, moving, stage + pair >= moving);
            let q = select(stage - pair + select(0, moving, pair > stage), moving, pair == 0);
            if (2 * pair < moving) & (q < matrix_columns) {
                turned = max(turned, rotate(worker, p, q, negligible));
            }
        }
        has_turned = 0;
        workgroupBarrier();
    }
    if of_any_window(turned) > 0 {
        has_turned = 1;
    }
    return workgroupUniformLoad(&has_turned) == 1;
}

// Makes the triangle's rows orthogonal, so that their lengths are the singular values. Says whether that converged.
fn orthogonalise(worker: Worker) -> bool {
    var negligible = Value(1e-30);
    for (var row = 0u; row < matrix_columns; row++) {
        negligible = max(negligible, 1e-16 * squared_length(worker, row));
    }
    workgroupBarrier();
    var is_turning = true;
    for (var count = 0u; (count < SWEEPS) & is_turning; count++) {
        is_turning = sweep(worker, negligible);
    }
    return !is_turning;
}

// Hands each singular value and its rank, from 0 for the largest, to the including shader's `put_singular_value`.
fn rank_values(worker: Worker) {
    // Each row's length goes in the entry that pads it.
    for (var turn = 0u; turn < turns(); turn++) {
        let row = worker.member + turn;
        if row < matrix_columns {
            triangles[entry(worker.crew, row, CAPACITY)] = sqrt(squared_length(worker, row));
        }
    }
    workgroupBarrier();
    for (var turn = 0u; turn < turns(); turn++) {
        let row = worker.member + turn;
        if row < matrix_columns {
            let own = triangles[entry(worker.crew, row, CAPACITY)];
            var rank = Value();
            for (var other = 0u; other < matrix_columns; other++) {
                let rival = triangles[entry(worker.crew, other, CAPACITY)];
                let ties_ahead = select(Value(), Value(f32(other < row)), rival == own);
                rank += select(ties_ahead, Value(1), rival > own);
            }
            for (var window = 0u; window < WINDOWS; window++) {
                put_singular_value(window, u32(of_window(rank, window)), of_window(own, window));
            }
        }
    }
}
