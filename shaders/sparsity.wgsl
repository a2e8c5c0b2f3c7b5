// The sparse autoencoder's penalty on each latent unit's mean activation m, and its gradient:
//
//   penalty = weight (ρ log(ρ / m) + (1 - ρ) log((1 - ρ) / (1 - m)))
//   gradient += weight ((1 - ρ) / (1 - m) - ρ / m) / rows
//
// latent, gradient: rows x n.  penalty: 1 x n.  A team does one quad of all rows.
//! include team

struct Params {
    latent: View,
    gradient: View,
    penalty: View,
    sparsity: f32,
    weight: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> latent: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> gradient: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> penalty: array<vec4f>;

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let member = member_of(group, local);
    let view = params.latent;
    let quad = member.job;
    let rows = select(0, view.rows, quad < quads(view));
    var sum = vec4f();
    for (var row = member.lane; row < rows; row += TEAM) {
        sum += latent[at(view, 0, row, quad)];
    }
    let mean = clamp(team_sum(member, sum) / f32(view.rows), vec4f(1e-6), vec4f(1 - 1e-6));
    let active_ratio = params.sparsity / mean;
    let idle_ratio = (1 - params.sparsity) / (1 - mean);
    let slope = trimmed(view, quad, params.weight * (idle_ratio - active_ratio) / f32(view.rows));
    for (var row = member.lane; row < rows; row += TEAM) {
        gradient[at(params.gradient, 0, row, quad)] += slope;
    }
    if (member.lane == 0) & (rows > 0) {
        let divergence = params.sparsity * log(active_ratio) + (1 - params.sparsity) * log(idle_ratio);
        penalty[at(params.penalty, 0, 0, quad)] = trimmed(view, quad, params.weight * divergence);
    }
}
