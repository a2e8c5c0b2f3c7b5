// SMK-DCA for one row, whole, in one dispatch: features, window singular values, the folded network, error and blame.
// A live tick is bound by the number of dispatches, and this takes the place of some twenty-five.
//
// weights: every map, each followed by its row of biases.  rows: 1 x sensors.
// ring: the four process statistics.  memory: three parts of WIDTH quads.  blames: sensors.
// statistics: 1 x 2, the index and its witness.  contributions: 1 x sensors.
//
// The one workgroup of GROUP does the stages in turn, and all that passes between them lies in `work`: the features
// from quad 0, then regions from the constants BLAME, ENHANCED, SMALL, LARGE and PARTIAL up to END.

struct Params {
    projection: View,
    sums: View,
    singular_scaling: View,
    witness: View,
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
    ring: View,
    memory: View,
    blames: View,
    window: u32,
    context: u32,
    recent: u32,
    // The bits of the index that says that the singular values did not converge.
    failure: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> places: array<vec4f>;
@group(0) @binding(2) var<storage> rows: array<vec4f>;
@group(0) @binding(3) var<storage> weights: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> ring: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> memory: array<vec4f>;
@group(0) @binding(6) var<storage, read_write> blames: array<vec4f>;
@group(0) @binding(7) var<storage, read_write> statistics: vec4f;
@group(0) @binding(8) var<storage, read_write> contributions: array<vec4f>;

const COLUMNS = 4u;
const TEAM = 1u;
const ACTIVATION = 0u;
// The quads of the features.
const STATISTICS = 0u;
const SINGULAR = 1u;
const RAW = 2u;
// What one quad of a KAN layer's input expands to: silu, the first basis, and the values of the bases from there.
const EXPANDED = ORDER + 3;

var<workgroup> work: array<vec4f, END>;
var<private> lane: u32;

// A long sum for each of `jobs` quads is cut into this many slices, so that no invocation is idle.
fn slices_for(jobs: u32) -> u32 {
    return max(GROUP / jobs, 1);
}

// Adds up the slices of a job, once all have been written to PARTIAL.
fn gathered(job: u32, jobs: u32) -> vec4f {
    var sum = vec4f();
    for (var n = job; n < jobs * slices_for(jobs); n += jobs) {
        sum += work[PARTIAL + n];
    }
    return sum;
}

fn gather(jobs: u32, output: u32) {
    workgroupBarrier();
    for (var job = lane; job < jobs; job += GROUP) {
        work[output + job] = gathered(job, jobs);
    }
    workgroupBarrier();
}

// work[output..] = activation(work[input..] map + bias), part by part. The two may overlap.
fn dense(map: View, input: u32, output: u32, activation: u32) {
    let jobs = map.parts * quads(map);
    let blocks = (map.rows + 3) / 4;
    let slices = slices_for(jobs);
    for (var n = lane; n < jobs * slices; n += GROUP) {
        let x = input + n % jobs / quads(map) * blocks;
        var sum = vec4f();
        for (var k = n / jobs; k < blocks; k += slices) {
            let w = map.offset + n % jobs + 4 * k * map.stride;
            sum += mat4x4f(weights[w], weights[w + map.stride], weights[w + 2 * map.stride], weights[w + 3 * map.stride]) * work[x + k];
        }
        work[PARTIAL + n] = sum;
    }
    workgroupBarrier();
    for (var job = lane; job < jobs; job += GROUP) {
        work[output + job] = activate_as(activation, gathered(job, jobs) + weights[map.offset + map.rows * map.stride + job]);
    }
    workgroupBarrier();
}

// From SMALL to ENHANCED. Only the weights of the bases that are not zero are read.
fn kan() {
    const JOBS = 3 * WIDTH;
    for (var n = lane; n < JOBS; n += GROUP) {
        let input = work[SMALL + n];
        let spline = spline_at(input);
        work[LARGE + n * EXPANDED] = input * sigmoid(input);
        work[LARGE + n * EXPANDED + 1] = spline.first;
        for (var i = 0u; i <= ORDER; i++) {
            let basis = spline.first + f32(i);
            work[LARGE + n * EXPANDED + 2 + i] = select(vec4f(), spline.values[i], basis >= vec4f() & basis < vec4f(f32(BASES)));
        }
    }
    workgroupBarrier();
    for (var n = lane; n < JOBS * slices_for(JOBS); n += GROUP) {
        var sum = vec4f();
        for (var k = n / JOBS; k < WIDTH; k += slices_for(JOBS)) {
            let x = LARGE + (n % JOBS / WIDTH * WIDTH + k) * EXPANDED;
            let base = params.kan.offset + n % JOBS + (4 * k + vec4u(0, 1, 2, 3)) * JOBS;
            sum += four_weights(base) * work[x];
            let first = work[x + 1];
            for (var i = 0u; i <= ORDER; i++) {
                let group = vec4u(clamp(first + f32(i + 1), vec4f(), vec4f(f32(BASES))));
                sum += four_weights(base + group * 4 * WIDTH * JOBS) * work[x + 2 + i];
            }
        }
        work[PARTIAL + n] = sum;
    }
    gather(JOBS, ENHANCED);
}

fn four_weights(index: vec4u) -> mat4x4f {
    return mat4x4f(weights[index.x], weights[index.y], weights[index.z], weights[index.w]);
}

// One quad of four rows of the memory, whose starts are `start`.
fn remembered(start: vec4u, quad: u32) -> mat4x4f {
    return mat4x4f(memory[start.x + quad], memory[start.y + quad], memory[start.z + quad], memory[start.w + quad]);
}

// From the queries in SMALL to the mixed values there. Branch a has the next stream as keys and the last as values.
fn attend(place: Place) {
    const JOBS = 3 * WIDTH;
    let count = min(place.earlier + 1, params.context);
    let blocks = (count + 3) / 4;
    for (var n = lane; n < 3 * blocks; n += GROUP) {
        let branch = n / blocks;
        let start = four_rows(params.memory, (branch + 1) % 3, place, n % blocks * 4);
        var score = vec4f();
        for (var d = 0u; d < WIDTH; d++) {
            score += work[SMALL + branch * WIDTH + d] * remembered(start, d);
        }
        let visible = n % blocks * 4 + vec4u(0, 1, 2, 3) < vec4u(count);
        work[LARGE + n] = select(vec4f(-3e38), score / sqrt(f32(4 * WIDTH)), visible);
    }
    workgroupBarrier();
    if lane < 3 {
        let first = LARGE + lane * blocks;
        var peaks = vec4f(-3e38);
        for (var n = first; n < first + blocks; n++) {
            peaks = max(peaks, work[n]);
        }
        let peak = max(max(peaks.x, peaks.y), max(peaks.z, peaks.w));
        var mass = vec4f();
        for (var n = first; n < first + blocks; n++) {
            let share = select(vec4f(), decay(work[n] - peak), work[n] > vec4f(-3e38));
            work[n] = share;
            mass += share;
        }
        work[SMALL + lane] = vec4f(1 / total(mass));
    }
    workgroupBarrier();
    for (var n = lane; n < JOBS * slices_for(JOBS); n += GROUP) {
        let branch = n % JOBS / WIDTH;
        var sum = vec4f();
        for (var k = n / JOBS; k < blocks; k += slices_for(JOBS)) {
            sum += remembered(four_rows(params.memory, (branch + 2) % 3, place, 4 * k), n % WIDTH) * work[LARGE + branch * blocks + k];
        }
        work[PARTIAL + n] = sum * work[SMALL + branch];
    }
    gather(JOBS, SMALL);
}

// From ENHANCED and the modulation in LARGE to SMALL, an invocation for each branch.
fn film_norm() {
    if lane < 3 {
        let own = lane * WIDTH;
        var sum = vec4f();
        for (var d = own; d < own + WIDTH; d++) {
            work[SMALL + d] = (1 + work[LARGE + own + d]) * work[ENHANCED + d] + work[LARGE + own + d + WIDTH];
            sum += work[SMALL + d];
        }
        let mean = total(sum) / f32(4 * WIDTH);
        var squares = vec4f();
        for (var d = own; d < own + WIDTH; d++) {
            let centred = work[SMALL + d] - mean;
            squares += centred * centred;
        }
        let inverse = inverseSqrt(total(squares) / f32(4 * WIDTH) + 1e-5);
        for (var d = own; d < own + WIDTH; d++) {
            let gain = params.norm.offset + d;
            work[SMALL + d] = (work[SMALL + d] - mean) * inverse * weights[gain] + weights[gain + params.norm.stride];
        }
    }
    workgroupBarrier();
}

@compute @workgroup_size(GROUP)
fn main(@builtin(local_invocation_index) local: u32) {
    lane = local;
    let place = place_of(places[0]);
    let sensors = quads(params.blames);
    let recent = min(place.earlier + 1, params.recent);
    for (var quad = lane; quad < sensors; quad += GROUP) {
        work[RAW + quad] = rows[quad];
    }
    workgroupBarrier();
    dense(params.projection, RAW, LARGE, SQUARE);
    dense(params.sums, LARGE, STATISTICS, CLAMP);
    var converged = true;
    var witness = 0.0;
    if lane == 0 {
        ring[ring_row(params.ring, place, 0)] = work[STATISTICS];
        converged = decompose(place, 0);
        let scale = params.singular_scaling.offset;
        work[SINGULAR] = sorted_values()[0] * weights[scale] + weights[scale + 1];
        var sum = vec4f();
        for (var back = 0u; back < recent; back++) {
            sum += ring[ring_row(params.ring, place, back)];
        }
        let map = params.witness.offset;
        witness = (four_weights(map + vec4u(0, 1, 2, 3)) * (sum / f32(recent)) + weights[map + 4]).y;
    }
    dense(params.blame, RAW, BLAME, SQUARE);
    dense(params.embed_raw, RAW, SMALL, 0);
    dense(params.embed_statistics, STATISTICS, SMALL + WIDTH, 0);
    dense(params.embed_singular, SINGULAR, SMALL + 2 * WIDTH, 0);
    kan();
    for (var n = lane; n < 3 * WIDTH; n += GROUP) {
        memory[ring_row(params.memory, place, 0) * 3 * WIDTH + n] = work[ENHANCED + n];
    }
    storageBarrier();
    dense(params.query, ENHANCED, SMALL, 0);
    attend(place);
    dense(params.film, SMALL, LARGE, 0);
    film_norm();
    dense(params.encode, SMALL, LARGE, SIGMOID);
    dense(params.output, LARGE, LARGE, 0);

    for (var quad = lane; quad < sensors; quad += GROUP) {
        let error = work[LARGE + RAW + quad] - work[RAW + quad];
        blames[ring_row(params.blames, place, 0) * sensors + quad] = work[BLAME + quad] + error * error;
        var sum = vec4f();
        for (var back = 0u; back < recent; back++) {
            sum += blames[ring_row(params.blames, place, back) * sensors + quad];
        }
        contributions[quad] = sum / f32(recent);
    }
    if lane == 0 {
        var index = 0.0;
        for (var quad = 0u; quad < RAW + sensors; quad++) {
            let error = work[LARGE + quad] - work[quad];
            index += dot(error, error) / select(f32(params.blames.columns), 4, quad < RAW);
        }
        statistics = vec4f(select(bitcast<f32>(params.failure), index, converged), max(witness, 0), 0, 0);
    }
}
