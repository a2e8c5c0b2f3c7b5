// The weights of a KAN layer's product: base, then coefficient_b * scale for each B-spline. With BACKWARD, the
// gradients of those three from the gradient of the product's weights.
//
// base, scale: n x outputs.  coefficients: BASES groups of n rows.  All three lie in `weights`, and their gradients
// at the same places in `result`.
// combined: (1 + BASES) groups of n rows, each padded to a multiple of four. It lies in `result`; its gradient
// lies in `incoming`, in `slices` terms that are `slice_step` quads apart.
// An invocation does one quad of `base`.

struct Params {
    base: View,
    scale: View,
    coefficients: View,
    combined: View,
    slices: u32,
    slice_step: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> weights: array<vec4f>;
@group(0) @binding(2) var<storage> incoming: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> result: array<vec4f>;

fn at_combined(cell: Cell, term: u32) -> u32 {
    return at(params.combined, cell.part, term * params.combined.rows / (BASES + 1) + cell.row, cell.quad);
}

fn combined_gradient(cell: Cell, term: u32) -> vec4f {
    var sum = vec4f();
    for (var slice = 0u; slice < params.slices; slice++) {
        sum += incoming[at_combined(cell, term) + slice * params.slice_step];
    }
    return sum;
}

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let cell = cell_of(params.base, group, local);
    if cell.row >= params.base.rows {
        return;
    }
    let scale = weights[at_cell(params.scale, cell)];
    var scale_gradient = vec4f();
    for (var b = 0u; b < BASES; b++) {
        let index = at(params.coefficients, cell.part, b * params.base.rows + cell.row, cell.quad);
        if BACKWARD == 1 {
            let gradient = combined_gradient(cell, b + 1);
            result[index] = gradient * scale;
            scale_gradient += gradient * weights[index];
        } else {
            result[at_combined(cell, b + 1)] = weights[index] * scale;
        }
    }
    if BACKWARD == 1 {
        result[at_cell(params.base, cell)] = combined_gradient(cell, 0);
        result[at_cell(params.scale, cell)] = scale_gradient;
    } else {
        result[at_combined(cell, 0)] = weights[at_cell(params.base, cell)];
    }
}
