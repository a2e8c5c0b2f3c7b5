// The innovation scan for one row, whole, in one dispatch of a GPU, from the same libraries as its batch kernels.
//
// weights: every map, each followed by its row of biases.  masked: 1 x sensors in two parts, values and mask.
// recent: a ring of those.  residuals: a ring of n.  blocks: a ring of n, in a part for each kind.
// statistics: 1 x 1.  contributions: 1 x sensors.
//
// The one workgroup does the stages in turn, and all that passes between them lies in `work`: the window and its mask
// from quad 0, and then the regions that the parameters give.
//! include dense unfold scan_residuals scan_storing scan_tests scan_decision
//! shape Whole (gpu): GROUP = 128, WORK = 640

struct Params {
    places: View,
    masked: View,
    recent: View,
    residuals: View,
    blocks: View,
    maps: ScanMaps,
    regions: ScanRegions,
    warming: u32,
    // The columns of a window, or 0 if only the error bounds are to be used.
    window: u32,
    longest: u32,
    uncertainty: f32,
}

struct ScanMaps {
    predictor: View,
    error_bounds: View,
    precisions: View,
    scales: View,
    offsets: View,
}

struct ScanRegions {
    mask: u32,
    // The residuals, and then the error bounds.
    predicted: u32,
    evidence: u32,
    offsets: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> places: array<u32>;
@group(0) @binding(2) var<storage> masked: array<f32>;
@group(0) @binding(3) var<storage> weights: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> recent: array<f32>;
@group(0) @binding(5) var<storage, read_write> residuals: array<vec4f>;
@group(0) @binding(6) var<storage, read_write> blocks: array<vec4f>;
@group(0) @binding(7) var<storage, read_write> statistics: array<vec4f>;
@group(0) @binding(8) var<storage, read_write> contributions: array<vec4f>;

var<workgroup> work: array<vec4f, WORK>;
var<private> unfolded: vec4f;

fn width() -> u32 {
    return quads(params.residuals);
}

fn put_lagged(part: u32, column: u32, value: f32) {
    unfolded = select(unfolded, vec4f(value), lane_numbers() == vec4u(column % 4));
}

fn lagged_at(part: u32, quad: u32) -> vec4f {
    return work[part * params.regions.mask + quad];
}

fn predicted_at(part: u32, quad: u32) -> vec4f {
    return work[params.regions.predicted + part * width() + quad];
}

fn precision_quad(column: u32, quad: u32) -> vec4f {
    return weights[at(params.maps.precisions, 0, column, quad)];
}

fn weight_quad(column: u32, quad: u32) -> vec4f {
    return weights[at(params.maps.predictor, 0, column, quad)];
}

fn scale_at(row: u32, quad: u32) -> vec4f {
    return weights[at(params.maps.scales, 0, row, quad)];
}

fn put_evidence(part: u32, quad: u32, value: vec4f) {
    work[params.regions.evidence + part * width() + quad] = value;
}

fn evidence_at(part: u32, quad: u32) -> vec4f {
    return work[params.regions.evidence + part * width() + quad];
}

fn offset_at(quad: u32) -> vec4f {
    return work[params.regions.offsets + quad];
}

fn put_contribution(quad: u32, value: vec4f) {
    contributions[quad] = value;
}

// Puts the row in its ring, and its window at the start of `work`.
fn load_window(local: u32) {
    let slot = cursor_of(params.recent, place).newest;
    for (var part = 0u; part < 2; part++) {
        for (var column = local; column < params.masked.columns; column += GROUP) {
            recent[4 * at(params.recent, part, slot, 0) + column] = masked[4 * at(params.masked, part, 0, 0) + column];
        }
    }
    storageBarrier();
    for (var n = local; n < 2 * params.regions.mask; n += GROUP) {
        let part = u32(n >= params.regions.mask);
        let first = 4 * (n - part * params.regions.mask);
        unfolded = vec4f();
        unfold(params.recent, part, place, first, min(first + 4, params.maps.predictor.rows));
        work[n] = unfolded;
    }
}

@compute @workgroup_size(GROUP)
fn main(@builtin(local_invocation_index) local: u32) {
    let regions = params.regions;
    go_to_row(0);
    go_to_blocks();
    load_window(local);
    dense(params.maps.predictor, 0, regions.predicted, IDENTITY, local);
    dense(params.maps.error_bounds, regions.mask, regions.predicted + width(), IDENTITY, local);
    let shifted = estimate_masked(params.window, width(), local);
    for (var quad = local; quad < width(); quad += GROUP) {
        let residual = select(vec4f(), residual_of(quad, shifted), place.earlier >= params.warming);
        residuals[at(params.residuals, 0, residual_cursor.newest, quad)] = residual;
        store_block(quad);
    }
    storageBarrier();
    for (var first = 0u; first < width(); first += GROUP / TESTERS) {
        let quad = first + local / TESTERS;
        test_quad(quad, quad < width(), local);
    }
    dense(params.maps.offsets, regions.evidence + TOTAL * width(), regions.offsets, SQUARE, local);
    let statistic = decide(Member(local / TEAM, local % TEAM, local), width() / 2, local < TEAM);
    if local == 0 {
        statistics[0] = vec4f(statistic, 0, 0, 0);
    }
}
