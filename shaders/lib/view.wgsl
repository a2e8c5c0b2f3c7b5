// Where a matrix lies in its buffer. A buffer is an array of quads, four adjacent columns of one row, and the
// columns that pad a row's last quad hold zeros. A view has one or more parts of one shape, which a kernel treats
// alike in one dispatch, a part for each z.

struct View {
    offset: u32,
    // Quads from one row to the next, and from one part to the next.
    stride: u32,
    step: u32,
    parts: u32,
    // Part i of the view is part (i + turn) mod parts of the buffer.
    turn: u32,
    rows: u32,
    columns: u32,
    // If not zero, only this many diagonals are stored: the main one and those below it.
    band: u32,
}

fn quads(view: View) -> u32 {
    return (view.columns + 3) / 4;
}

fn at(view: View, part: u32, row: u32, quad: u32) -> u32 {
    let turned = part + view.turn;
    return view.offset + select(turned, turned - view.parts, turned >= view.parts) * view.step + row * view.stride + quad;
}

// `value` with zeros in the columns that pad the row.
fn trimmed(view: View, quad: u32, value: vec4f) -> vec4f {
    return select(vec4f(), value, vec4u(4 * quad) + vec4u(0, 1, 2, 3) < vec4u(view.columns));
}

fn total(value: vec4f) -> f32 {
    return (value.x + value.y) + (value.z + value.w);
}

// A dispatch may have only 65,535 workgroups in x, so the host folds long ones into y.
fn workgroup_number(group: vec3u) -> u32 {
    return group.y * 32768 + group.x;
}

struct Cell {
    part: u32,
    row: u32,
    quad: u32,
}

// For kernels with an invocation for each quad of `view`, 64 to a workgroup. The row may be past the last.
fn cell_of(view: View, group: vec3u, local: u32) -> Cell {
    let number = workgroup_number(group) * 64 + local;
    let row = number / quads(view);
    return Cell(group.z, row, number - row * quads(view));
}

fn at_cell(view: View, cell: Cell) -> u32 {
    return at(view, cell.part, cell.row, cell.quad);
}
