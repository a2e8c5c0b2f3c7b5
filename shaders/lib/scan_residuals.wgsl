// A row's residuals, given what was measured.
//
// They are linear in the row's window x, the row beside those that predict it. Where cells S of the window are
// masked, they move to their conditional mean given all the others, by the shift s that solves
//
//   (Λ[S, S] + D) s = -Λ[S, :] (x - mean),
//
// where Λ is the window's precision, and D holds (1 - mask value) / mask value: 0 for a missing value, and the precision of one
// that is only roughly known. Each residual is then its own expectation given what was measured, so it loses only the
// evidence that the cells held. Conjugate gradients find s. Where they cannot, as across a gap or with too many cells,
// a residual is divided by 1 + bound², and the error bound is how far the masked cells may have moved it.
//
// A workgroup does one row, and its invocations share the cells. The including shader gives the row by `predicted_at`
// and `lagged_at`, each with its values and then its error bounds or mask as parts, and gives the model by `precision_quad`
// and `weight_quad`. Λ has the mean as one more row.
//! include team
//! share MOST_CELLS

// The most masked cells that are solved for.
const MOST_CELLS = 192u;
// A bound on the work for one row, in multiply-adds of quads.
const BUDGET = 60000u;
// The squared gradient, in deviations, at which the search stops, and the most at which its result is trusted.
const SETTLED = 1e-6;
const TRUSTED = 1e-3;
// A smaller residual is that of a missing value itself, and counts as not measured.
const NOTHING = 0.01;
// With this error bound a residual says nothing, and counts as not measured.
const USELESS = 100.0;
// A residual with less of its variance left is mostly the error of the fit, and is not scaled up any further.
const LEAST_VARIANCE = 0.25;

// What the search keeps of a masked cell.
struct Unknown {
    column: u32,
    shift: f32,
    gradient: f32,
    direction: f32,
    product: f32,
}

var<workgroup> unknowns: array<Unknown, MOST_CELLS>;
var<workgroup> agreed: f32;

// The sum over the workgroup, as a value on which its barriers may depend.
fn workgroup_sum(local: u32, value: f32) -> f32 {
    exchange(local, team_sum(Member(0, local % TEAM, local), vec4f(value)));
    if local == 0 {
        agreed = exchanged_sum(0, TEAM, GROUP / TEAM).x;
    }
    return workgroupUniformLoad(&agreed);
}

fn precision_at(row: u32, column: u32) -> f32 {
    return precision_quad(row, column / 4)[column % 4];
}

// The entry of D for a masked column.
fn own_precision(column: u32) -> f32 {
    return 1 / lagged_at(1, column / 4)[column % 4] - 1;
}

fn diagonal(cell: u32) -> f32 {
    let column = unknowns[cell].column;
    return precision_at(column, column) + own_precision(column);
}

// The masked cells in one quad. One above 1 tells of a gap, and counts as too many.
fn masked_cells_in(quad: u32) -> f32 {
    let mask = lagged_at(1, quad);
    return total(select(vec4f(mask > vec4f()), vec4f(f32(MOST_CELLS + 1)), mask > vec4f(1)));
}

// Lists the masked cells of a window of `width` quads, and returns their number, or 0 if there are too many.
fn list_cells(width: u32, local: u32) -> u32 {
    var own = 0.0;
    for (var quad = local; quad < width; quad += GROUP) {
        own += masked_cells_in(quad);
    }
    let cells = u32(workgroup_sum(local, own));
    var counted = 0u;
    var before = 0.0;
    for (var quad = local; (quad < width) & (cells <= MOST_CELLS); quad += GROUP) {
        for (; counted < quad; counted++) {
            before += masked_cells_in(counted);
        }
        var cell = u32(before);
        for (var lane = 0u; lane < 4; lane++) {
            if lagged_at(1, quad)[lane] > 0 {
                unknowns[cell].column = 4 * quad + lane;
                cell++;
            }
        }
    }
    workgroupBarrier();
    return select(0, cells, cells <= MOST_CELLS);
}

// -Λ[column, :] (x - mean)
fn pull(column: u32, window: u32) -> f32 {
    var sum = vec4f();
    for (var quad = 0u; 4 * quad < window; quad++) {
        sum += precision_quad(column, quad) * (precision_quad(window, quad) - lagged_at(0, quad));
    }
    return total(sum);
}

// One entry of (Λ[S, S] + D) times the direction.
fn times_direction(cell: u32, cells: u32) -> f32 {
    let column = unknowns[cell].column;
    var sum = own_precision(column) * unknowns[cell].direction;
    for (var other = 0u; other < cells; other++) {
        sum += precision_at(column, unknowns[other].column) * unknowns[other].direction;
    }
    return sum;
}

// Finds the shifts by conjugate gradients with a diagonal preconditioner, and says whether they can be trusted.
fn solve(cells: u32, window: u32, steps: u32, local: u32) -> bool {
    var own = 0.0;
    for (var cell = local; cell < cells; cell += GROUP) {
        let gradient = pull(unknowns[cell].column, window);
        unknowns[cell].shift = 0;
        unknowns[cell].gradient = gradient;
        unknowns[cell].direction = gradient / diagonal(cell);
        own += gradient * unknowns[cell].direction;
    }
    var error = workgroup_sum(local, own);
    for (var done = 0u; (done < steps) & (error > SETTLED); done++) {
        own = 0;
        for (var cell = local; cell < cells; cell += GROUP) {
            unknowns[cell].product = times_direction(cell, cells);
            own += unknowns[cell].product * unknowns[cell].direction;
        }
        let curvature = workgroup_sum(local, own);
        let stride = select(0, error / curvature, curvature > 0);
        own = 0;
        for (var cell = local; cell < cells; cell += GROUP) {
            unknowns[cell].shift += stride * unknowns[cell].direction;
            unknowns[cell].gradient -= stride * unknowns[cell].product;
            own += unknowns[cell].gradient * unknowns[cell].gradient / diagonal(cell);
        }
        let previous_error = error;
        error = workgroup_sum(local, own);
        for (var cell = local; cell < cells; cell += GROUP) {
            let descent = unknowns[cell].gradient / diagonal(cell);
            unknowns[cell].direction = descent + error / previous_error * unknowns[cell].direction;
        }
        workgroupBarrier();
    }
    return error < TRUSTED;
}

// Estimates the masked cells of a window of this many columns, or of none. Returns how many it has shifted, for
// `residual_of`. The whole workgroup must call it.
fn estimate_masked(window: u32, residual_quads: u32, local: u32) -> u32 {
    // Every cell of the window has a part in the first sensor's second residual, so any mask shows in its error bound.
    if local == 0 {
        agreed = predicted_at(1, residual_quads / 2).x;
    }
    var shifted = 0u;
    if (workgroupUniformLoad(&agreed) > 0) & (window > 0) {
        let window_quads = (window + 3) / 4;
        let cells = list_cells(window_quads, local);
        let fixed_cost = window + (cells + 2) * (window_quads + residual_quads + 4);
        if (cells > 0) & (fixed_cost <= BUDGET) {
            let steps = min(3 * cells, (BUDGET - fixed_cost) / ((cells + 1) * (cells / 4 + 5)));
            shifted = select(0, cells, solve(cells, window, steps, local));
        }
    }
    return shifted;
}

fn bounded(residual: vec4f) -> vec4f {
    return clamp(residual, vec4f(-1e8), vec4f(1e8));
}

fn residual_of(quad: u32, shifted: u32) -> vec4f {
    var residual = predicted_at(0, quad);
    if shifted == 0 {
        let error_bound = predicted_at(1, quad);
        return select(vec4f(), bounded(residual) / (1 + error_bound * error_bound), error_bound < vec4f(USELESS));
    }
    var lost = vec4f();
    for (var cell = 0u; cell < shifted; cell++) {
        let weight = weight_quad(unknowns[cell].column, quad);
        residual += unknowns[cell].shift * weight;
        lost = max(lost, weight * weight / diagonal(cell));
    }
    // The cells took at least this much of the residual's variance with them, and the tests expect a variance of 1.
    let restored = residual / sqrt(max(1 - lost, vec4f(LEAST_VARIANCE)));
    return select(bounded(restored), vec4f(), abs(residual) < vec4f(NOTHING));
}
