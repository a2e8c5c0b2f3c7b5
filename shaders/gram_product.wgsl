// product[i, c] = Σⱼ (k(own[i], other[j]) - shift) weights[j, c], without storing the Gram matrix.
//
// own: m x d.  other: n x d.  weights: n x p.  product: m x p, once for each slice of j, `slice_step` quads apart.
// An invocation sums WIDE quads of its own rows (see lib/pairs.wgsl). z counts slices, then groups of WIDE quads.

struct Params {
    own: View,
    other: View,
    kernel: Kernel,
    weights: View,
    product: View,
    share: u32,
    slices: u32,
    slice_step: u32,
    shift: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> own: array<vec4f>;
@group(0) @binding(2) var<storage> other: array<vec4f>;
@group(0) @binding(3) var<storage> weights: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> product: array<vec4f>;

var<private> first_quad: u32;
var<private> sums: array<array<mat4x4f, WIDE>, HIGH>;
var<private> row_weights: array<mat4x4f, (WIDE + 3) / 4>;

fn load_weights(row: u32) {
    for (var quad = 0u; quad < WIDE; quad++) {
        let index = at(params.weights, 0, row, first_quad + quad);
        if !SHUFFLE {
            row_weights[quad / 4][quad % 4] = weights[index];
        } else if quad % 4 == 0 {
            row_weights[quad / 4] = from_four(weights[index + turn]);
        }
    }
}

fn visit(i: u32, block: u32, row: u32, value: vec4f) {
    if i == 0 {
        load_weights(row);
    }
    let k = value - params.shift;
    for (var quad = 0u; quad < WIDE; quad++) {
        let w = row_weights[quad / 4][quad % 4];
        let sum = sums[i][quad];
        sums[i][quad] =
            mat4x4f(fma(k.xxxx, w, sum[0]), fma(k.yyyy, w, sum[1]), fma(k.zzzz, w, sum[2]), fma(k.wwww, w, sum[3]));
    }
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let block = first_block(group, local);
    let slice = group.z % params.slices;
    first_quad = group.z / params.slices * WIDE;
    meet(block, slice, local);
    for (var i = 0u; i < HIGH; i++) {
        for (var quad = 0u; quad < WIDE; quad++) {
            for (var lane = 0u; lane < 4; lane++) {
                let cell = Cell(0, 4 * (block + i) + lane, first_quad + quad);
                if cell.row < params.product.rows & cell.quad < quads(params.product) {
                    product[at_cell(params.product, cell) + slice * params.slice_step] = sums[i][quad][lane];
                }
            }
        }
    }
}
