// FiLM, a residual and layer norm:
//
//   mixed  = (1 + γ) features + β + attended      (without FILM, γ = β = 0)
//   normal = (mixed - mean) / √(variance + 1e-5)  (over the row)
//   output = normal gain + shift
//
// features, attended, output: rows x n.  film: rows x (γ, β), each padded to whole quads.
// affine: 2 x n, gain and shift.  saved, written with SAVE: rows x (normal, then a quad of 1 / deviation).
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
@group(0) @binding(2) var<storage> attended: array<vec4f>;
@group(0) @binding(3) var<storage> film: array<vec4f>;
@group(0) @binding(4) var<storage> affine: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> output: array<vec4f>;
@group(0) @binding(6) var<storage, read_write> saved: array<vec4f>;

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let member = member_of(group, local);
    let view = params.features;
    let width = quads(view);
    var mixed: array<vec4f, HELD>;
    var sum = vec4f();
    for (var i = 0u; i < HELD; i++) {
        let cell = Cell(group.z, member.job, i * TEAM + member.lane);
        var value = features[at_cell(view, cell)];
        if FILM == 1 {
            let index = at_cell(params.film, cell);
            value = (1 + film[index]) * value + film[index + width];
        }
        mixed[i] = trimmed(view, cell.quad, value + attended[at_cell(params.attended, cell)]);
        sum += mixed[i];
    }
    let mean = total(team_sum(member, sum)) / f32(view.columns);
    var squares = vec4f();
    for (var i = 0u; i < HELD; i++) {
        mixed[i] = trimmed(view, i * TEAM + member.lane, mixed[i] - mean);
        squares += mixed[i] * mixed[i];
    }
    let inverse = inverseSqrt(total(team_sum(member, squares)) / f32(view.columns) + 1e-5);
    if member.job >= view.rows {
        return;
    }
    for (var i = 0u; i < HELD; i++) {
        let cell = Cell(group.z, member.job, i * TEAM + member.lane);
        if cell.quad < width {
            let normal = mixed[i] * inverse;
            let gain = at(params.affine, cell.part, 0, cell.quad);
            output[at_cell(params.output, cell)] = normal * affine[gain] + affine[gain + params.affine.stride];
            if SAVE == 1 {
                saved[at_cell(params.saved, cell)] = normal;
            }
        }
    }
    if SAVE == 1 && member.lane == 0 {
        saved[at(params.saved, group.z, member.job, width)] = vec4f(inverse);
    }
}
