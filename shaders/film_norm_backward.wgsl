// The gradient of film_norm.wgsl. With g = doutput gain, and means over the row:
//
//   dmixed = (g - mean(g) - normal mean(g normal)) / deviation
//   dfeatures += (1 + γ) dmixed    dattended += dmixed    dγ = dmixed features    dβ = dmixed
//
// Each gradient lies in its buffer as its matrix does in its own, so they share a view.
// A team does one row, and each member keeps HELD quads of it in registers.

struct Params {
    features: View,
    attended: View,
    film: View,
    affine: View,
    output: View,
    saved: View,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> features: array<vec4f>;
@group(0) @binding(2) var<storage> film: array<vec4f>;
@group(0) @binding(3) var<storage> affine: array<vec4f>;
@group(0) @binding(4) var<storage> saved: array<vec4f>;
@group(0) @binding(5) var<storage> output_gradient: array<vec4f>;
@group(0) @binding(6) var<storage, read_write> features_gradient: array<vec4f>;
@group(0) @binding(7) var<storage, read_write> attended_gradient: array<vec4f>;
@group(0) @binding(8) var<storage, read_write> film_gradient: array<vec4f>;

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let member = member_of(group, local);
    let view = params.features;
    let width = quads(view);
    var scaled: array<vec4f, HELD>;
    var normal: array<vec4f, HELD>;
    var sums = vec4f();
    for (var i = 0u; i < HELD; i++) {
        let cell = Cell(group.z, member.job, i * TEAM + member.lane);
        let gain = affine[at(params.affine, cell.part, 0, cell.quad)];
        scaled[i] = trimmed(view, cell.quad, output_gradient[at_cell(params.output, cell)] * gain);
        normal[i] = trimmed(view, cell.quad, saved[at_cell(params.saved, cell)]);
        sums += vec4f(total(scaled[i]), dot(scaled[i], normal[i]), 0, 0);
    }
    let means = team_sum(member, sums) / f32(view.columns);
    if member.job >= view.rows {
        return;
    }
    let inverse = saved[at(params.saved, group.z, member.job, width)];
    for (var i = 0u; i < HELD; i++) {
        let cell = Cell(group.z, member.job, i * TEAM + member.lane);
        if cell.quad < width {
            let mixed = trimmed(view, cell.quad, (scaled[i] - means.x - normal[i] * means.y) * inverse);
            var gain = vec4f(1);
            if FILM == 1 {
                let index = at_cell(params.film, cell);
                gain += film[index];
                film_gradient[index] = mixed * features[at_cell(view, cell)];
                film_gradient[index + width] = mixed;
            }
            features_gradient[at_cell(view, cell)] += gain * mixed;
            attended_gradient[at_cell(params.attended, cell)] += mixed;
        }
    }
}
