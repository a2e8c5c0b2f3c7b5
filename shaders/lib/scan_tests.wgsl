// Likelihood ratio tests on each residual, over windows of 1 to `params.longest` blocks. For the best window of each
// kind it also weighs whether what it found is still going on, or ended some blocks ago. The fitted means and variances
// are uncertain too, and `params.uncertainty` caps what a long window can prove.
//
// The including shader gives a block's sums by `block_at` and the scales by `scale_at`, and takes the results in
// `put_evidence`. On a GPU, TESTERS adjacent invocations share a quad: one for each kind, and one for the last rows.
//! include scan scan_recent team
//! share GPU_TESTERS

const GPU_TESTERS = KINDS + 1;
const TESTERS = select(GPU_TESTERS, 1, NATIVE);

// The log likelihood ratio of a larger variance is half of (rise - ln(1 + rise)) for each independent value. Sums of
// four overlap, so eleven of them are worth four independent ones.
const VARIANCE_WEIGHT = 0.5;
const SLOW_VARIANCE_WEIGHT = 2.0 / 11;

// These decide only when a long window lets go of a cause that has ended, and never raise an alarm. They keep
// the promise that an alarm clears within 20 rows, while a weak fault that goes on stays in alarm.
//
// An offset that has ended also looks like slow variance, so this share of its square is taken out of that test.
const OFFSET_IN_SLOW_VARIANCE = 0.7;
// The factor by which slow variance, whose evidence comes in bursts, is favoured to be going on.
const SLOW_VARIANCE_FAVOUR = 1.2;
// A window of NEUTRAL_BLOCKS is as likely to go on as to end, and each BLOCKS_PER_NAT more add 1 to the log odds. So a
// short event is let go easily, and a long, weak fault reluctantly.
const NEUTRAL_BLOCKS = 4.0;
const BLOCKS_PER_NAT = 3.0;

var<private> found: array<vec4f, EVIDENCE>;

fn note(part: u32, value: vec4f) {
    found[part] = max(found[part], value);
}

// The log likelihood ratio for each row of a window, from the mean of its terms.
fn ratio(kind: u32, mean: vec4f) -> vec4f {
    if kind == MEAN {
        return mean * mean / 2;
    }
    let rise = max(mean, vec4f());
    return select(VARIANCE_WEIGHT, SLOW_VARIANCE_WEIGHT, kind == SLOW_VARIANCE) * (rise - log(1 + rise));
}

fn test_windows(kind: u32, quad: u32) {
    let weight = 1 / scale_at(DISCOUNTS + kind, quad);
    var sum = vec4f();
    var shift_sum = vec4f();
    var best = vec4f(-1);
    var best_sum = vec4f();
    var best_rows = vec4f();
    var best_shift = vec4f();
    for (var age = 0u; age < params.longest; age++) {
        let rows = f32((age + 1) * BLOCK);
        sum += block_at(kind, age, quad);
        let test = ratio(kind, sum * (1 / rows)) * (1 / (1 / rows + params.uncertainty));
        if age == 0 {
            note(NEAR, test * weight);
        }
        let is_better = test > best;
        best = max(best, test);
        best_sum = select(best_sum, sum, is_better);
        best_rows = select(best_rows, vec4f(rows), is_better);
        if kind == SLOW_VARIANCE {
            shift_sum += block_at(MEAN, age, quad);
            best_shift = select(best_shift, shift_sum * (1 / rows), is_better);
        }
    }
    note(FAR, best * weight);
    if kind == MEAN {
        note(SHIFTED, best * weight);
    }

    let mean = best_sum / best_rows - OFFSET_IN_SLOW_VARIANCE * best_shift * best_shift / scale_at(SLOW, quad);
    let reluctance = (best_rows / f32(BLOCK) - NEUTRAL_BLOCKS) / BLOCKS_PER_NAT;
    note(GOING, select(1, SLOW_VARIANCE_FAVOUR, kind == SLOW_VARIANCE) * best_rows * ratio(kind, mean) + reluctance);
    for (var age = 0u; age + 1 < params.longest; age++) {
        best_sum -= block_at(kind, age, quad);
        let rows = max(best_rows - f32((age + 1) * BLOCK), vec4f());
        note(ENDED, rows * ratio(kind, best_sum / max(rows, vec4f(1))));
    }
}

// The tests on residuals that are not clipped: for a shifted mean in the last row or the last four, and on the last block.
fn test_last_rows(quad: u32) {
    let newest = residual_at(0, quad);
    let four = (newest + residual_at(1, quad)) + (residual_at(2, quad) + residual_at(3, quad));
    let latest = max(newest * newest, four * four * (0.25 / scale_at(SLOW, quad))) / (2 * scale_at(BURST, quad));
    note(NEAR, latest);
    note(FAR, latest);
    note(SHIFTED, latest);
    var sum = vec4f();
    var squares = vec4f();
    for (var back = 0u; back < BLOCK; back++) {
        let residual = residual_at(back, quad);
        sum += residual;
        squares += residual * residual;
    }
    // Half the squares stand for noise or a spike, which must not pass for an offset.
    note(ALONE, max(sum * sum / f32(BLOCK), squares / 2) / 2);
    note(TOTAL, sum);
}

// The whole workgroup must call it. An invocation that is not `is_wanted` only keeps step.
fn test_quad(quad: u32, is_wanted: bool, local: u32) {
    let tester = local % TESTERS;
    for (var part = 0u; part < EVIDENCE; part++) {
        found[part] = vec4f(-1e30);
    }
    note(GOING, vec4f(-1));
    note(ENDED, vec4f());
    // FXC drops a branch early only if its whole condition is a constant.
    if NATIVE {
        if is_wanted {
            // With its kind a constant, each loop is compiled for that kind alone.
            test_windows(MEAN, quad);
            test_windows(VARIANCE, quad);
            test_windows(SLOW_VARIANCE, quad);
        }
    } else if is_wanted & (tester < KINDS) {
        test_windows(tester, quad);
    }
    if is_wanted & (tester == TESTERS - 1) {
        test_last_rows(quad);
    }
    for (var part = 0u; part < EVIDENCE; part++) {
        exchange(local, found[part]);
        for (var other = 1u; other < TESTERS; other++) {
            note(part, exchanged[local - tester + other]);
        }
        if is_wanted & (tester == 0) {
            put_evidence(part, quad, found[part]);
        }
    }
}
