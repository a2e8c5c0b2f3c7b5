// The sparse autoencoder's penalty on each latent unit's mean activation m, and its gradient:
//
//   penalty = weight (ρ log(ρ / m) + (1 - ρ) log((1 - ρ) / (1 - m)))
//   gradient += weight ((1 - ρ) / (1 - m) - ρ / m) / rows
//
// sums: slices x n, the units' sums over each slice of the rows.  gradient: rows x n.  penalty: 1 x n.
// An invocation does one quad of the gradient.

struct Params {
    sums: View,
    gradient: View,
    penalty: View,
    sparsity: f32,
    weight: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> sums: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> gradient: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> penalty: array<vec4f>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let view = params.gradient;
    let cell = cell_of(view, group, local);
    if cell.row >= view.rows {
        return;
    }
    var sum = vec4f();
    for (var slice = 0u; slice < params.sums.rows; slice++) {
        sum += sums[at(params.sums, 0, slice, cell.quad)];
    }
    let mean = clamp(sum / f32(view.rows), vec4f(1e-6), vec4f(1 - 1e-6));
    let on = params.sparsity / mean;
    let off = (1 - params.sparsity) / (1 - mean);
    gradient[at_cell(view, cell)] += trimmed(view, cell.quad, params.weight * (off - on) / f32(view.rows));
    if cell.row == 0 {
        let divergence = params.sparsity * log(on) + (1 - params.sparsity) * log(off);
        penalty[at_cell(params.penalty, cell)] = trimmed(view, cell.quad, params.weight * divergence);
    }
}
