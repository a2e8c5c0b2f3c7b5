// Likelihood ratio tests on each residual, over windows of 1 to `longest` blocks: for a shifted mean, a larger
// variance and a larger slow variance. It also weighs, for the best window of each kind, whether what it found is
// still going on or ended some blocks ago.
//
// blocks: slots x n and brief: rows x n, in three parts.  scales: 5 x n.
// evidence: rows x n in five parts.  An invocation does one quad.

struct Params {
    blocks: View,
    brief: View,
    scales: View,
    evidence: View,
    longest: u32,
    // The fitted means and variances are uncertain too, which caps what a long window can prove.
    uncertainty: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> places: array<vec4f>;
@group(0) @binding(2) var<storage> blocks: array<vec4f>;
@group(0) @binding(3) var<storage> brief: array<vec4f>;
@group(0) @binding(4) var<storage> scales: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> evidence: array<vec4f>;

// The log likelihood ratio for each row of a window, from the mean of its terms.
fn ratio(kind: u32, mean: vec4f) -> vec4f {
    if kind == 0 {
        return mean * mean / 2;
    }
    // Sums of four overlap, so eleven of them are worth four independent ones.
    let rise = max(mean, vec4f());
    return select(0.5, 2.0 / 11, kind == 2) * (rise - log(1 + rise));
}

fn block(kind: u32, place: Place, age: u32, quad: u32) -> vec4f {
    let back = age * BLOCK;
    return select(vec4f(), blocks[at(params.blocks, kind, ring_row(params.blocks, place, back), quad)], back <= place.earlier);
}

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let cell = cell_of(params.brief, group, local);
    if cell.row >= params.brief.rows {
        return;
    }
    let place = place_of(places[cell.row]);
    var sums: array<vec4f, 3>;
    var newest: array<vec4f, 3>;
    var best = array(vec4f(-1), vec4f(-1), vec4f(-1));
    var best_sum: array<vec4f, 3>;
    var best_rows: array<vec4f, 3>;
    var shift_of_slow = vec4f();
    for (var age = 0u; age < params.longest; age++) {
        let rows = f32((age + 1) * BLOCK);
        for (var kind = 0u; kind < 3; kind++) {
            sums[kind] += block(kind, place, age, cell.quad);
            let test = ratio(kind, sums[kind] * (1 / rows)) * (1 / (1 / rows + params.uncertainty));
            let better = test > best[kind];
            newest[kind] = select(newest[kind], test, age == 0);
            best[kind] = max(best[kind], test);
            best_sum[kind] = select(best_sum[kind], sums[kind], better);
            best_rows[kind] = select(best_rows[kind], vec4f(rows), better);
            if kind == 2 {
                shift_of_slow = select(shift_of_slow, sums[0] * (1 / rows), better);
            }
        }
    }

    var near = brief[at(params.brief, LATEST, cell.row, cell.quad)];
    var far = vec4f();
    var going = vec4f(-1);
    for (var kind = 0u; kind < 3; kind++) {
        let discount = scales[at(params.scales, 0, DISCOUNTS + kind, cell.quad)];
        near = max(near, newest[kind] / discount);
        far = max(far, best[kind] / discount);
        if kind == 0 {
            evidence[at(params.evidence, SHIFTED, cell.row, cell.quad)] = max(near, far);
        }
        var mean = best_sum[kind] / best_rows[kind];
        var weight = best_rows[kind];
        if kind == 2 {
            // An offset that has ended also looks like slow variance, and must not be kept alive as that.
            mean -= 0.7 * shift_of_slow * shift_of_slow / scales[at(params.scales, 0, SLOW, cell.quad)];
            weight *= 1.2;
        }
        // A short event is let go easily, and a long, weak fault reluctantly.
        going = max(going, weight * ratio(kind, mean) + (best_rows[kind] / f32(BLOCK) - 4) / 3);
    }
    var ended = vec4f();
    for (var age = 0u; age + 1 < params.longest; age++) {
        for (var kind = 0u; kind < 3; kind++) {
            best_sum[kind] -= block(kind, place, age, cell.quad);
            let rows = max(best_rows[kind] - f32((age + 1) * BLOCK), vec4f());
            ended = max(ended, rows * ratio(kind, best_sum[kind] / max(rows, vec4f(1))));
        }
    }
    evidence[at(params.evidence, NEAR, cell.row, cell.quad)] = near;
    evidence[at(params.evidence, FAR, cell.row, cell.quad)] = max(near, far);
    evidence[at(params.evidence, GOING, cell.row, cell.quad)] = going;
    evidence[at(params.evidence, ENDED, cell.row, cell.quad)] = ended;
}
