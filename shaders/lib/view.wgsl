// Where a matrix lies in its buffer. A buffer is an array of quads, four adjacent columns of one row, and the
// columns that pad a row's last quad hold zeros. A view has one or more parts of one shape, which a kernel treats
// alike in one dispatch, a part for each z. Every kernel includes this file.
//
// The build declares three constants before it:
//
// NATIVE  whether the kernel is being translated for the cpu adapter
// GROUP   the invocations in a workgroup: 64 unless the shape says otherwise, and always 1 on the cpu adapter
// LANES   the lanes of a vec4: 4, or 16 in a wide shape of the cpu adapter, where one load takes four adjacent quads
//! share NATIVE_SPAN

struct View {
    // The quad at which it starts.
    offset: u32,
    // Quads from one row to the next, and from one part to the next.
    stride: u32,
    step: u32,
    parts: u32,
    // Part i of the view is part (i + turn) mod parts of the buffer.
    turn: u32,
    rows: u32,
    columns: u32,
    // In a ring, the rows that belong to one stream. Otherwise all rows.
    slots: u32,
}

const LANE_QUADS = LANES / 4;

// Only these three functions may look across the lanes of a vector in a wide shape.

fn total(value: vec4f) -> f32 {
    return (value.x + value.y) + (value.z + value.w);
}

fn highest(value: vec4f) -> f32 {
    return max(max(value.x, value.y), max(value.z, value.w));
}

fn lane_numbers() -> vec4u {
    return vec4u(0, 1, 2, 3);
}

// The quads in a row of one part.
fn quads(view: View) -> u32 {
    return (view.columns + 3) / 4;
}

// The index of one quad in the view's buffer.
fn at(view: View, part: u32, row: u32, quad: u32) -> u32 {
    let turned = part + view.turn;
    return view.offset + select(turned, turned - view.parts, turned >= view.parts) * view.step + row * view.stride + quad;
}

// `value` with zeros in the columns that pad the row.
fn trimmed(view: View, quad: u32, value: vec4f) -> vec4f {
    return select(vec4f(), value, vec4i(lane_numbers() + 4 * quad) < vec4i(i32(view.columns)));
}

// A dispatch may have only 65,535 workgroups in x, so the host folds long ones into y.
fn workgroup_number(group: vec3u) -> u32 {
    return group.y * 32768 + group.x;
}

fn invocation_number(group: vec3u, local: u32) -> u32 {
    return workgroup_number(group) * GROUP + local;
}

// One quad of a view.
struct Cell {
    part: u32,
    row: u32,
    quad: u32,
}

// For kernels with an invocation for each quad of `view`. The row may be past the last.
fn cell_of(view: View, group: vec3u, local: u32) -> Cell {
    let number = invocation_number(group, local);
    let row = number / quads(view);
    return Cell(group.z, row, number - row * quads(view));
}

fn at_cell(view: View, cell: Cell) -> u32 {
    return at(view, cell.part, cell.row, cell.quad);
}

// The quads of a row that one invocation does: one on a GPU, and on a processor a stretch that repays finding it.
struct Span {
    part: u32,
    row: u32,
    first: u32,
    end: u32,
}

const NATIVE_SPAN = 256u;

// For kernels with an invocation for each span of `view`. A row's last span takes what is left over, and the row
// may be past the last.
fn span_of(view: View, group: vec3u, local: u32) -> Span {
    return span_number(view, group.z, invocation_number(group, local));
}

fn span_number(view: View, part: u32, number: u32) -> Span {
    const LENGTH = select(1, NATIVE_SPAN, NATIVE);
    let in_a_row = max(quads(view) / LENGTH, 1);
    let row = number / in_a_row;
    let index = number - row * in_a_row;
    let end = select(index * LENGTH + LENGTH, quads(view), NATIVE & (index + 1 == in_a_row));
    return Span(part, row, index * LENGTH, end);
}
