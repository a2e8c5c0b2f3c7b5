// The gradient of film_norm.wgsl. With g = doutput gain, and means over the row:
//
//   dmixed = (g - mean(g) - normal mean(g normal)) / deviation
//   dfeatures += (1 + γ) dmixed    dattended += dmixed    dγ = dmixed features    dβ = dmixed
//
// Each buffer has the shape that it has in film_norm.wgsl, and each gradient that of its buffer.  A team does one row.
//! include lanes team

struct Params {
    features: View,
    film: View,
    affine: View,
    saved: View,
    output_gradient: View,
    features_gradient: View,
    attended_gradient: View,
    film_gradient: View,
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

override MODULATED: bool;

fn scaled_gradient(cell: Cell) -> vec4f {
    return output_gradient[at_cell(params.output_gradient, cell)] * affine[at(params.affine, cell.part, 0, cell.quad)];
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let member = member_of(group, local);
    let view = params.features;
    let width = quads(view);
    let row = min(member.job, view.rows - 1);
    var sum = vec4f();
    var weighted = vec4f();
    for (var quad = member.lane; quad < width; quad += TEAM_STEP) {
        let cell = Cell(group.z, row, quad);
        sum += scaled_gradient(cell);
        weighted += scaled_gradient(cell) * saved[at_cell(params.saved, cell)];
    }
    let mean = total(team_sum(member, sum)) / f32(view.columns);
    let weighted_mean = total(team_sum(member, weighted)) / f32(view.columns);
    let inverse = saved[at(params.saved, group.z, row, width)];
    for (var quad = member.lane; (quad < width) & (member.job == row); quad += TEAM_STEP) {
        let cell = Cell(group.z, row, quad);
        let normal = saved[at_cell(params.saved, cell)];
        let mixed = trimmed(view, quad, (scaled_gradient(cell) - mean - normal * weighted_mean) * inverse);
        var gain = vec4f(1);
        if MODULATED {
            gain += film[at_cell(params.film, cell)];
            let index = at_cell(params.film_gradient, cell);
            film_gradient[index] = mixed * features[at_cell(view, cell)];
            film_gradient[index + width] = mixed;
        }
        features_gradient[at_cell(params.features_gradient, cell)] += gain * mixed;
        attended_gradient[at_cell(params.attended_gradient, cell)] += mixed;
    }
}
