// Judges each row x against the mode with the nearest centre c, whose precision is P. A sensor's residual is
//
//   z[i] = (P (x - c))[i] / sqrt(P[i, i]) + how far x[i] lies outside its bounds,
//
// and the statistic is the mean over the sensors of (weight[i] * the mean of z[i] over the window)². That mean leaves
// out the largest of the earlier residuals, so that a spike counts in its own row and not in a whole window.
//
// Masked values first move towards their conditional mean within the mode. An offset in one sensor also shifts the
// residuals of those that it explains, so the sensor with the largest mean residual contributes all that correcting
// it would remove, and the others what would be left.
//
// masked: rows x n in two parts, values and mask.  modes: k x n in two parts, centres and 1 / sqrt(P[i, i]).
// precisions: k m x n, where m is n in whole quads.  sensors: 3 x n.  ring: slots x n.
// statistics: rows x 2, the statistic and the mode.  contributions: rows x n.
// A team does one row. A window reads the residuals of other rows, so only a lone row can take both stages at once.
//! include team ring

struct Params {
    places: View,
    masked: View,
    modes: View,
    precisions: View,
    sensors: View,
    ring: View,
    statistics: View,
    contributions: View,
    window: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage> places: array<u32>;
@group(0) @binding(2) var<storage> masked: array<vec4f>;
@group(0) @binding(3) var<storage> modes: array<vec4f>;
@group(0) @binding(4) var<storage> precisions: array<vec4f>;
@group(0) @binding(5) var<storage> sensors: array<vec4f>;
@group(0) @binding(6) var<storage, read_write> ring: array<vec4f>;
@group(0) @binding(7) var<storage, read_write> statistics: array<vec4f>;
@group(0) @binding(8) var<storage, read_write> contributions: array<vec4f>;

// The stages: putting the residuals in the ring, and weighing their windows.
override PUSHES: bool;
override WEIGHS: bool;

// The parts of `masked` and of `modes`, and the rows of `sensors`.
const VALUES = 0u;
const MASK = 1u;
const CENTRES = 0u;
const DEVIATIONS = 1u;
const WEIGHTS = 0u;
const LOWEST = 1u;
const HIGHEST = 2u;

// The Gauss-Seidel sweeps over a row's masked values, and the loop iterations that they may take.
const SWEEPS = 6u;
const BUDGET = 30000u;

fn value_at(row: u32, quad: u32) -> vec4f {
    return masked[at(params.masked, VALUES, row, quad)];
}

fn mask_at(row: u32, quad: u32) -> vec4f {
    return masked[at(params.masked, MASK, row, quad)];
}

fn centre(mode: u32, quad: u32) -> vec4f {
    return modes[at(params.modes, CENTRES, mode, quad)];
}

fn deviation(mode: u32, quad: u32) -> vec4f {
    return modes[at(params.modes, DEVIATIONS, mode, quad)];
}

fn precision_at(mode: u32, sensor: u32, quad: u32) -> u32 {
    return at(params.precisions, 0, 4 * quads(params.masked) * mode + sensor, quad);
}

// A row's place in `contributions`, which holds x - c, then the window's mean residuals, and last the result.
fn scratch_at(row: u32, quad: u32) -> u32 {
    return at(params.contributions, 0, row, quad);
}

fn within_bounds(value: vec4f, quad: u32) -> vec4f {
    return clamp(value, sensors[at(params.sensors, 0, LOWEST, quad)], sensors[at(params.sensors, 0, HIGHEST, quad)]);
}

// Missing values have no say, and a wild one no more than one at its bound.
fn nearest_mode(member: Member, row: u32, end: u32) -> u32 {
    var nearest = 0u;
    var least = 3e38;
    for (var mode = 0u; mode < params.modes.rows && params.modes.rows > 1; mode++) {
        var squares = vec4f();
        for (var quad = member.lane; quad < end; quad += TEAM) {
            let offset = within_bounds(value_at(row, quad), quad) - centre(mode, quad);
            squares += select(offset * offset, vec4f(), mask_at(row, quad) == vec4f(1));
        }
        let distance = total(team_sum(member, squares));
        nearest = select(nearest, mode, distance < least);
        least = min(least, distance);
    }
    return nearest;
}

// Moves one masked value to its likeliest, given the others and a reading of precision 1 / mask value - 1.
fn relax(row: u32, mode: u32, sensor: u32, mask_value: f32) {
    var gradient = vec4f();
    for (var quad = 0u; quad < quads(params.masked); quad++) {
        gradient += precisions[precision_at(mode, sensor, quad)] * contributions[scratch_at(row, quad)];
    }
    let quad = sensor / 4;
    let offsets = contributions[scratch_at(row, quad)];
    let moved = (offsets - (value_at(row, quad) - centre(mode, quad)))[sensor % 4];
    let reading_precision = 1 / mask_value - 1;
    let shift = (total(gradient) + reading_precision * moved) / (precisions[precision_at(mode, sensor, quad)][sensor % 4] + reading_precision);
    contributions[scratch_at(row, quad)] = offsets - select(vec4f(), vec4f(shift), lane_numbers() == vec4u(sensor % 4));
}

fn estimate_masked(row: u32, mode: u32) {
    var counts = vec4f();
    for (var quad = 0u; quad < quads(params.masked); quad++) {
        counts += select(vec4f(), vec4f(1), mask_at(row, quad) > vec4f());
    }
    let count = u32(total(counts));
    let sweeps = min(SWEEPS, BUDGET / (params.masked.columns + count * quads(params.masked)));
    for (var sweep = 0u; sweep < sweeps && count > 0; sweep++) {
        for (var sensor = 0u; sensor < params.masked.columns; sensor++) {
            let mask_value = mask_at(row, sensor / 4)[sensor % 4];
            if mask_value > 0 && mask_value <= 1 {
                relax(row, mode, sensor, mask_value);
            }
        }
    }
}

// A value that is missing, or follows a gap, has a residual of 0.
fn residual(row: u32, mode: u32, quad: u32) -> vec4f {
    var gradient = vec4f();
    let stride = params.precisions.stride;
    for (var other = 0u; other < quads(params.masked); other++) {
        let offsets = contributions[scratch_at(row, other)];
        let first = precision_at(mode, 4 * other, quad);
        gradient += (offsets.x * precisions[first] + offsets.y * precisions[first + stride])
            + (offsets.z * precisions[first + 2 * stride] + offsets.w * precisions[first + 3 * stride]);
    }
    let value = value_at(row, quad);
    let sum = gradient * deviation(mode, quad) + (value - within_bounds(value, quad));
    return select(sum, vec4f(), mask_at(row, quad) >= vec4f(1));
}

// Puts the row's residuals in the ring, and returns its mode. The team's quads stop at `end`.
fn push_residuals(member: Member, row: u32, end: u32) -> u32 {
    let mode = nearest_mode(member, row, end);
    for (var quad = member.lane; quad < end; quad += TEAM) {
        contributions[scratch_at(row, quad)] = value_at(row, quad) - centre(mode, quad);
    }
    storageBarrier();
    if member.lane == 0 && end > 0 {
        estimate_masked(row, mode);
    }
    storageBarrier();
    let slot = cursor_of(params.ring, place_of(row)).newest;
    for (var quad = member.lane; quad < end; quad += TEAM) {
        ring[at(params.ring, 0, slot, quad)] = residual(row, mode, quad);
    }
    storageBarrier();
    return mode;
}

fn window_mean(place: Place, quad: u32) -> vec4f {
    let cursor = cursor_of(params.ring, place);
    var sum = ring[at(params.ring, 0, cursor.newest, quad)];
    var spike = vec4f();
    for (var back = 1u; back < rows_within(place, params.window); back++) {
        let earlier = ring[at(params.ring, 0, slot_before(cursor, back), quad)];
        let is_larger = abs(earlier) > abs(spike);
        sum += select(earlier, spike, is_larger);
        spike = select(spike, earlier, is_larger);
    }
    return sum / f32(params.window);
}

// Writes the row's contributions, and returns its statistic.
fn weigh_window(member: Member, row: u32, end: u32, mode: u32) -> f32 {
    let place = place_of(row);
    var own_peak = 0.0;
    var own_leader = 0u;
    var own_mean = 0.0;
    for (var quad = member.lane; quad < end; quad += TEAM) {
        let mean = window_mean(place, quad);
        contributions[scratch_at(row, quad)] = mean;
        if highest(abs(mean)) > own_peak {
            own_peak = highest(abs(mean));
            let index = u32(highest(select(vec4f(), vec4f(0, 1, 2, 3), abs(mean) == vec4f(own_peak))));
            own_leader = 4 * quad + index;
            own_mean = mean[index];
        }
    }
    let peak = team_max(member, vec4f(own_peak)).x;
    let leader = u32(team_max(member, vec4f(select(0, f32(own_leader), own_peak == peak))).x);
    let leading_mean = team_sum(member, vec4f(select(0, own_mean, own_leader == leader))).x;
    let correction = leading_mean * deviation(mode, leader / 4)[leader % 4];

    var before = vec4f();
    var after = vec4f();
    for (var quad = member.lane; quad < end; quad += TEAM) {
        let weight = sensors[at(params.sensors, 0, WEIGHTS, quad)];
        let mean = contributions[scratch_at(row, quad)];
        let left = weight * (mean - correction * precisions[precision_at(mode, leader, quad)] * deviation(mode, quad));
        contributions[scratch_at(row, quad)] = left * left;
        before += (weight * mean) * (weight * mean);
        after += left * left;
    }
    let sums = team_sum(member, vec4f(total(before), total(after), 0, 0));
    let squares_before = sums.x;
    let squares_after = sums.y;
    if end > 0 && (leader / 4) % TEAM == member.lane {
        let is_leader = lane_numbers() == vec4u(leader % 4);
        contributions[scratch_at(row, leader / 4)] += select(vec4f(), vec4f(max(squares_before - squares_after, 0)), is_leader);
    }
    return squares_before / f32(params.masked.columns);
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let member = member_of(group, local);
    let row = min(member.job, params.masked.rows - 1);
    // A team without a real row has no quads, and only keeps the others company at the barriers.
    let end = select(0, quads(params.masked), (member.job == row) & place_of(row).is_real);
    let output = at(params.statistics, 0, row, 0);
    var mode = 0u;
    if PUSHES {
        mode = push_residuals(member, row, end);
    } else if end > 0 {
        mode = u32(statistics[output].y);
    }
    var statistic = 0.0;
    if WEIGHS {
        statistic = weigh_window(member, row, end, mode);
    }
    if member.lane == 0 && end > 0 {
        statistics[output] = vec4f(statistic, f32(mode), 0, 0);
    }
}
