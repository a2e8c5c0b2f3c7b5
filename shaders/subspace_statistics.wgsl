// The charts of a subspace of a kernel's feature space, from a row's scores t and its mean kernel value:
//
//   T²    = Σ (scale t)²
//   SPE   = |k(x, x) - 2 (mean + grand_mean) + grand_mean - Σ t²| / variance
//   third = max(0, of_t2 T² + of_spe SPE + of_extra extra + constant)
//
// projected: rows x (1 + r), the mean and then the scores.  scales: 1 x (1 + r).  diagonal, extra: rows x 1.
// statistics: rows x 3.  An invocation does one row.

struct Params {
    projected: View,
    scales: View,
    diagonal: View,
    extra: View,
    statistics: View,
    grand_mean: f32,
    variance: f32,
    of_t2: f32,
    of_spe: f32,
    of_extra: f32,
    constant: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> projected: array<vec4f>;
@group(0) @binding(2) var<storage> scales: array<vec4f>;
@group(0) @binding(3) var<storage> diagonal: array<vec4f>;
@group(0) @binding(4) var<storage> extra: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> statistics: array<vec4f>;

fn square(x: vec4f) -> vec4f {
    let held = min(abs(x), vec4f(1e10));
    return held * held;
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let cell = cell_of(params.statistics, group, local);
    if cell.row >= params.statistics.rows {
        return;
    }
    var whitened = vec4f();
    var explained = vec4f();
    for (var quad = 0u; quad < quads(params.projected); quad++) {
        let scores = projected[at(params.projected, 0, cell.row, quad)] * vec4f(f32(quad > 0), 1, 1, 1);
        whitened += square(scores * scales[at(params.scales, 0, 0, quad)]);
        explained += square(scores);
    }
    let mean = projected[at(params.projected, 0, cell.row, 0)].x;
    let whole = diagonal[at(params.diagonal, 0, cell.row, 0)].x - 2 * mean - params.grand_mean;
    let t2 = total(whitened);
    // A kernel that is not positive definite can leave a negative remainder, which is as strange as a positive one.
    let spe = min(abs(whole - total(explained)), 1e20 * params.variance) / params.variance;
    let other = params.of_extra * extra[at(params.extra, 0, cell.row, 0)].x + params.constant;
    statistics[at_cell(params.statistics, cell)] = vec4f(t2, spe, max(params.of_t2 * t2 + params.of_spe * spe + other, 0), 0);
}
