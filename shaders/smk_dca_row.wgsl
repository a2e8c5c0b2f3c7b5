// SMK-DCA for one row, whole, in one dispatch: features, window singular values, the folded network, error and blame.
// A GPU's live tick is bound by the number of dispatches, and this takes the place of some twenty-five. Its formulas are
// those of the batch kernels, from the same libraries.
//
// weights: every map, each followed by its row of biases.  row: 1 x sensors.
// recent: a ring of the four process statistics.  memory: a ring in three parts.  blames: a ring of sensors.
// statistics: 1 x 2, the index and its gate.  contributions: 1 x sensors.
//
// The one workgroup does the stages in turn, and all that passes between them lies in `work`: the features from
// quad 0, and then the regions that the parameters give.
//! include dense spline svd one_window attend remember layer_norm window_average
//! shape Whole (gpu): GROUP = 192, WORK = 640, CAPACITY = 4, MEMBERS = 4, CREWS = 16

struct Params {
    places: View,
    row: View,
    recent: View,
    memory: View,
    blames: View,
    maps: SmkDcaMaps,
    regions: SmkDcaRegions,
    window: u32,
    context: u32,
    averaged: u32,
    grid: u32,
    // The index that says that the singular values did not converge.
    failure: f32,
}

struct SmkDcaMaps {
    projection: View,
    sums: View,
    singular_scaling: View,
    gate: View,
    blame: View,
    embed_raw: View,
    embed_statistics: View,
    embed_singular: View,
    kan: View,
    query: View,
    film: View,
    norm: View,
    encode: View,
    output: View,
    error_weights: View,
}

struct SmkDcaRegions {
    // A quad for each four sensors.
    blame: u32,
    // The three streams after the KAN layer, and last the reconstruction.
    enhanced: u32,
    // The three streams as they are embedded, then attended to, and then normalised.
    small: u32,
    // In turn: the squared projections, the queries, FiLM's scales and shifts, and the latent code.
    large: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> places: array<u32>;
@group(0) @binding(2) var<storage> row: array<vec4f>;
@group(0) @binding(3) var<storage> weights: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> recent: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> memory: array<vec4u>;
@group(0) @binding(6) var<storage, read_write> blames: array<vec4f>;
@group(0) @binding(7) var<storage, read_write> statistics: array<vec4f>;
@group(0) @binding(8) var<storage, read_write> contributions: array<vec4f>;

const STREAMS = 3u;
const_assert GROUP == STREAMS * ATTENDERS;
// The quads of the features.
const STATISTICS = 0u;
const SINGULAR = 1u;
const RAW = 2u;

var<workgroup> work: array<vec4f, WORK>;
var<workgroup> singular_values: array<f32, CAPACITY>;
// The stream or branch that the invocation is working on.
var<private> branch: u32;
var<private> averages_blame: bool;

fn width() -> u32 {
    return quads(params.memory);
}

fn put_singular_value(window: u32, rank: u32, value: f32) {
    singular_values[rank] = value;
}

fn to_remember(part: u32, quad: u32) -> vec4f {
    return work[params.regions.enhanced + part * width() + quad];
}

fn query_quad(quad: u32) -> vec4f {
    return work[params.regions.large + branch * width() + quad];
}

fn ring_words(of_values: bool, index: u32) -> vec4u {
    return memory[index];
}

fn ring_unit(of_values: bool, word: u32) -> f32 {
    return bitcast<f32>(memory[word / 4][word % 4]);
}

fn put_attended(quad: u32, value: vec4f) {
    work[params.regions.small + branch * width() + quad] = value;
}

fn before_norm(quad: u32) -> vec4f {
    let film = params.regions.large + 2 * branch * width() + quad;
    return modulated(to_remember(branch, quad), work[film], work[film + width()]);
}

fn averaged_quad(index: u32) -> vec4f {
    if averages_blame {
        return blames[index];
    }
    return recent[index];
}

fn recent_at(cursor: Cursor, back: u32) -> vec4f {
    return recent[at(params.recent, 0, slot_before(cursor, back), 0)];
}

// Fills the crew's block with its share of the centred window, from `first` rows back.
fn take_window_rows(worker: Worker, cursor: Cursor, count: u32, first: u32, mean: vec4f) {
    for (var i = 0u; i < BLOCK_ROWS; i++) {
        let back = first + worker.crew * BLOCK_ROWS + i;
        let centred = select(vec4f(), recent_at(cursor, min(back, count - 1)) - mean, back < count);
        set_sample(worker.member, i, 0, centred[worker.member % CAPACITY]);
    }
}

// Fills the crew's block with the triangles of the next three crews that are `apart`.
fn take_triangles(worker: Worker, apart: u32) {
    for (var i = 0u; i < BLOCK_ROWS; i++) {
        let crew = min(worker.crew + i / CAPACITY * apart, CREWS - 1);
        let other = entry(crew, i % CAPACITY, worker.member % CAPACITY);
        set_sample(worker.member, i, 0, select(0, triangles[other], i >= CAPACITY));
    }
}

// Each crew folds some blocks of the centred window, and then the crews merge their triangles, four into one.
fn decompose_window(place: Place, member: Member) -> bool {
    let cursor = cursor_of(params.recent, place);
    let count = rows_within(place, params.window);
    var sum = vec4f();
    for (var back = member.lane; back < count; back += TEAM) {
        sum += recent_at(cursor, back);
    }
    let mean = team_sum(member, sum) / f32(count);

    var worker = worker_of(member.local, CAPACITY);
    clear_triangle(worker);
    var first = 0u;
    var apart = 1u;
    while apart < CREWS {
        if first < params.window {
            take_window_rows(worker, cursor, count, first, mean);
            first += CREWS * BLOCK_ROWS;
        } else {
            worker.member = select(CAPACITY, worker.member, worker.crew % (4 * apart) == 0);
            take_triangles(worker, apart);
            apart *= 4;
        }
        fold_block(worker);
    }
    let has_converged = orthogonalise(worker);
    rank_values(worker);
    workgroupBarrier();
    return has_converged;
}

// From the small region to the enhanced one. Only the weights of the bases that are not zero are read.
fn kan(local: u32) {
    let map = params.maps.kan;
    let bases = f32(params.grid + ORDER);
    // What one quad of the input expands to: silu, the first basis, and the values of the bases from there.
    let expanded = ORDER + 3;
    for (var quad = local; quad < STREAMS * width(); quad += GROUP) {
        let input = work[params.regions.small + quad];
        let first = spline_at(input, params.grid);
        let start = params.regions.large + quad * expanded;
        work[start] = silu(input);
        work[start + 1] = first;
        for (var i = 0u; i <= ORDER; i++) {
            let basis = first + f32(i);
            work[start + 2 + i] = select(vec4f(), spline_values[i], (basis >= vec4f()) & (basis < vec4f(bases)));
        }
    }
    workgroupBarrier();
    for (var first = 0u; first < STREAMS * quads(map); first += GROUP) {
        let task = task_of(map, first, local);
        var sum = vec4f();
        for (var k = first_block(task, width()); k < width(); k += task.slices) {
            let start = params.regions.large + (task.part * width() + k) * expanded;
            let index = at(map, task.part, 4 * k, task.quad) + lane_numbers() * map.stride;
            sum += four_weights(index) * work[start];
            for (var i = 0u; i <= ORDER; i++) {
                let term = vec4u(vec4i(clamp(work[start + 1] + f32(i + 1), vec4f(), vec4f(bases))));
                sum += four_weights(index + term * (4 * width() * map.stride)) * work[start + 2 + i];
            }
        }
        finish_round(map, task, sum, params.regions.enhanced, IDENTITY, local);
    }
    workgroupBarrier();
}

// From the queries in the large region to the mixed values in the small one. A branch has the next stream as its keys
// and the last as its values.
fn attend_in_branches(place: Place, local: u32) {
    let ring = params.memory;
    let cursor = cursor_of(ring, place);
    let seen = rows_within(place, params.context);
    branch = local / ATTENDERS;
    let context = Context(ring, (branch + 1) % STREAMS, ring, (branch + 2) % STREAMS, cursor, seen, params.context);
    for (var slab = 0u; slab < width(); slab += SLAB) {
        attend(context, slab, local);
    }
}

// From the enhanced region and the modulation in the large one to the small one, a team for each branch.
fn normalise_branches(member: Member) {
    let affine = params.maps.norm;
    branch = min(member.job, STREAMS - 1);
    let spread = spread_of(member, affine);
    for (var quad = member.lane; (quad < width()) & (member.job == branch); quad += TEAM) {
        let normal = normalised(spread, affine, quad);
        put_attended(quad, normal * weights[at(affine, branch, 0, quad)] + weights[at(affine, branch, 1, quad)]);
    }
}

fn squared_error(quad: u32) -> vec4f {
    let error = work[params.regions.enhanced + quad] - work[quad];
    return error * error;
}

// Puts the row's statistics in their ring, and the window's singular values among the features.
fn add_singular_values(place: Place, member: Member) -> bool {
    if member.local == 0 {
        recent[at(params.recent, 0, cursor_of(params.recent, place).newest, 0)] = work[STATISTICS];
    }
    storageBarrier();
    let has_converged = decompose_window(place, member);
    if member.local == 0 {
        let scaling = params.maps.singular_scaling;
        let values = vec4f(singular_values[0], singular_values[1], singular_values[2], singular_values[3]);
        work[SINGULAR] = values * weights[at(scaling, 0, 0, 0)] + weights[at(scaling, 0, 1, 0)];
    }
    return has_converged;
}

// The dense layers, in order. They run in a loop because compilers copy `dense` into each place that calls it, and
// ten copies take FXC seconds.
const LAYERS = 10u;
const PROJECTION_LAYER = 0u;
const STATISTICS_LAYER = 1u;
const BLAME_LAYER = 2u;
const RAW_EMBEDDING_LAYER = 3u;
const STATISTICS_EMBEDDING_LAYER = 4u;
const LAST_EMBEDDING_LAYER = 5u;
const QUERY_LAYER = 6u;
const FILM_LAYER = 7u;
const ENCODING_LAYER = 8u;

struct Layer {
    map: View,
    input: u32,
    output: u32,
    activation: u32,
}

fn layer_at(number: u32) -> Layer {
    let maps = params.maps;
    let regions = params.regions;
    switch number {
        case PROJECTION_LAYER: { return Layer(maps.projection, RAW, regions.large, SQUARE); }
        case STATISTICS_LAYER: { return Layer(maps.sums, regions.large, STATISTICS, CLAMP); }
        case BLAME_LAYER: { return Layer(maps.blame, RAW, regions.blame, SQUARE); }
        case RAW_EMBEDDING_LAYER: { return Layer(maps.embed_raw, RAW, regions.small, IDENTITY); }
        case STATISTICS_EMBEDDING_LAYER: { return Layer(maps.embed_statistics, STATISTICS, regions.small + width(), IDENTITY); }
        case LAST_EMBEDDING_LAYER: { return Layer(maps.embed_singular, SINGULAR, regions.small + 2 * width(), IDENTITY); }
        case QUERY_LAYER: { return Layer(maps.query, regions.enhanced, regions.large, IDENTITY); }
        case FILM_LAYER: { return Layer(maps.film, regions.small, regions.large, IDENTITY); }
        case ENCODING_LAYER: { return Layer(maps.encode, regions.small, regions.large, SIGMOID); }
        default: { return Layer(maps.output, regions.large, regions.enhanced, IDENTITY); }
    }
}

// From the raw features to their reconstruction, in the enhanced region. Says whether the singular values converged.
fn reconstruct(place: Place, member: Member) -> bool {
    var has_converged = true;
    for (var number = 0u; number < LAYERS; number++) {
        let layer = layer_at(number);
        dense(layer.map, layer.input, layer.output, layer.activation, member.local);
        if number == STATISTICS_LAYER {
            has_converged = add_singular_values(place, member);
        } else if number == LAST_EMBEDDING_LAYER {
            kan(member.local);
            remember(member, params.memory, cursor_of(params.memory, place).newest, member.job == 0);
            storageBarrier();
        } else if number == QUERY_LAYER {
            attend_in_branches(place, member.local);
        } else if number == FILM_LAYER {
            normalise_branches(member);
        }
    }
    return has_converged;
}

@compute @workgroup_size(GROUP)
fn main(@builtin(local_invocation_index) local: u32) {
    let member = Member(local / TEAM, local % TEAM, local);
    let place = place_of(0);
    let maps = params.maps;
    let sensors = quads(params.row);
    for (var quad = local; quad < sensors; quad += GROUP) {
        work[RAW + quad] = row[at(params.row, 0, 0, quad)];
    }
    let has_converged = reconstruct(place, member);

    var errors = vec4f();
    for (var quad = member.lane; quad < RAW + sensors; quad += TEAM) {
        errors += squared_error(quad) * weights[at(maps.error_weights, 0, 0, quad)];
    }
    let index = total(team_sum(member, errors));
    let count = rows_within(place, params.averaged);
    if local == GROUP - 1 {
        let mean = window_average(params.recent, 0, cursor_of(params.recent, place), count, 0);
        let gate = four_weights(maps.gate.offset + lane_numbers()) * mean + weights[at(maps.gate, 0, 4, 0)];
        statistics[0] = vec4f(select(params.failure, index, has_converged), max(gate.y, 0), 0, 0);
    }
    averages_blame = true;
    let blame_cursor = cursor_of(params.blames, place);
    for (var quad = local; quad < sensors; quad += GROUP) {
        blames[at(params.blames, 0, blame_cursor.newest, quad)] = work[params.regions.blame + quad] + squared_error(RAW + quad);
        contributions[quad] = window_average(params.blames, 0, blame_cursor, count, quad);
    }
}
