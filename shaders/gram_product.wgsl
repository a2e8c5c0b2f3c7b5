// product[i, c] = Σⱼ (k(own[i], other[j]) - shift) weights[j, c], without storing the Gram matrix.
//
// own: m x d, transposed.  other: n x d.  weights: n x p.  product: m x p, once for each slice of j, `slice_step`
// quads apart.  An invocation sums WIDE quads of its own rows (see lib/pairs.wgsl), and z counts such groups of quads.
//! include pairs
//! only gpu
//! share WIDE

struct Params {
    other: View,
    kernel: KernelParams,
    walk: Walk,
    weights: View,
    product: View,
    slice_step: u32,
    shift: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> own: array<vec4f>;
@group(0) @binding(2) var<storage> other: array<f32>;
@group(0) @binding(3) var<storage> weights: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> product: array<vec4f>;

const WIDE = 4u;

var<private> first_quad: u32;
// For each quad of the product, its four own rows.
var<private> products: array<array<vec4f, 4>, WIDE>;

fn visit(quad: u32, row: u32, value: vec4f) {
    let k = value - params.shift;
    for (var i = 0u; i < WIDE; i++) {
        let weight = weights[at(params.weights, 0, row, min(first_quad + i, quads(params.weights) - 1))];
        for (var lane = 0u; lane < 4; lane++) {
            products[i][lane] += k[lane] * weight;
        }
    }
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let assigned = assignment_of(group, local);
    first_quad = group.z * WIDE;
    visit_pairs(assigned, local);
    let is_a_slice = assigned.slice * params.walk.share < params.other.rows;
    for (var i = 0u; i < WIDE; i++) {
        for (var lane = 0u; lane < 4; lane++) {
            let cell = Cell(0, 4 * assigned.quad + lane, first_quad + i);
            if is_a_slice & (cell.row < params.product.rows) & (cell.quad < quads(params.product)) {
                product[at_cell(params.product, cell) + assigned.slice * params.slice_step] = products[i][lane];
            }
        }
    }
}
