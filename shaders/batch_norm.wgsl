// Batch normalisation of each column, and a ReLU. `stage` chooses:
//
// CENTRE     output = x - mean
// NORMALISE  output = max((x - mean) / √(variance + ε) gain + shift, 0)
// BACKWARD   output += the gradient of x, where `x` is centred and `dy` has passed back through the ReLU
//
// x, dy, output: rows x n.  moments: 2 x n, the mean and the variance once multiplied by `scale`.
// affine, daffine: 2 x n, gain and shift.  totals: 2 x n, Σ dy x and Σ dy.  An invocation does one quad.
//! share CENTRE NORMALISE BACKWARD

struct Params {
    x: View,
    moments: View,
    affine: View,
    output: View,
    dy: View,
    totals: View,
    daffine: View,
    scale: f32,
    stage: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> x: array<vec4f>;
@group(0) @binding(2) var<storage> moments: array<vec4f>;
@group(0) @binding(3) var<storage> affine: array<vec4f>;
@group(0) @binding(4) var<storage> dy: array<vec4f>;
@group(0) @binding(5) var<storage> totals: array<vec4f>;
@group(0) @binding(6) var<storage, read_write> output: array<vec4f>;
@group(0) @binding(7) var<storage, read_write> daffine: array<vec4f>;

const CENTRE = 0u;
const NORMALISE = 1u;
const BACKWARD = 2u;

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let cell = cell_of(params.x, group, local);
    if cell.row >= params.x.rows {
        return;
    }
    let value = x[at_cell(params.x, cell)];
    let mean = params.scale * moments[at(params.moments, 0, 0, cell.quad)];
    let inverse = inverseSqrt(params.scale * moments[at(params.moments, 0, 1, cell.quad)] + 1e-5);
    let gain = inverse * affine[at(params.affine, 0, 0, cell.quad)];
    let index = at_cell(params.output, cell);
    if params.stage == CENTRE {
        output[index] = value - mean;
    } else if params.stage == NORMALISE {
        output[index] = max((value - mean) * gain + affine[at(params.affine, 0, 1, cell.quad)], vec4f());
    } else {
        let dgain = inverse * totals[at(params.totals, 0, 0, cell.quad)];
        let dshift = totals[at(params.totals, 0, 1, cell.quad)];
        output[index] += gain * (dy[at_cell(params.dy, cell)] - params.scale * (dshift + value * inverse * dgain));
        if cell.row == 0 {
            daffine[at(params.daffine, 0, 0, cell.quad)] = dgain;
            daffine[at(params.daffine, 0, 1, cell.quad)] = dshift;
        }
    }
}
