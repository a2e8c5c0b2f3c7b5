// One step of Adam, with β₁ = 0.9, β₂ = 0.999 and ε = 1e-8:
//
//   m += (1 - β₁)(g - m)    v += (1 - β₂)(g² - v)    weight -= step.x m / (√v step.y + ε)
//
// weights: 1 x n.  gradients: slices x n, summed here in order.  moments: 2 x n.
// step: the learning rate over 1 - β₁ᵗ, and 1 / √(1 - β₂ᵗ).  An invocation does one quad.

struct Params {
    weights: View,
    gradients: View,
    moments: View,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> step: vec4f;
@group(0) @binding(2) var<storage> gradients: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> weights: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> moments: array<vec4f>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let cell = cell_of(params.weights, group, local);
    if cell.row > 0 {
        return;
    }
    var gradient = vec4f();
    for (var slice = 0u; slice < params.gradients.rows; slice++) {
        gradient += gradients[at(params.gradients, 0, slice, cell.quad)];
    }
    let index = at_cell(params.moments, cell);
    let mean = 0.9 * moments[index] + 0.1 * gradient;
    let square = 0.999 * moments[index + params.moments.stride] + 0.001 * gradient * gradient;
    moments[index] = mean;
    moments[index + params.moments.stride] = square;
    weights[at_cell(params.weights, cell)] -= step.x * mean / (sqrt(square) * step.y + 1e-8);
}
