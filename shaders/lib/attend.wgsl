// Attention for one query, by a crew of ATTENDERS adjacent invocations. The including shader gives the query by
// `query_quad`, reads its rings in `ring_words` and `ring_unit`, and takes the result in `put_attended`.
//
// The crew is KEY_LANES x COLUMN_LANES. Adjacent invocations take adjacent quads of the same keys, so their loads are
// coalesced, and each keeps only HELD vectors of the result. Each key lane takes a vector's worth of keys at a time and
// runs a softmax of its own, and these are merged at the end.
//! include ring softmax packed team

const COLUMN_LANES = select(4u, 1u, NATIVE);
const KEY_LANES = select(16u, 1u, NATIVE);
const ATTENDERS = COLUMN_LANES * KEY_LANES;
// The quads from one that an invocation takes to its next.
const COLUMN_STEP = COLUMN_LANES * LANE_QUADS;
// The quads of the result that are mixed in one pass over the keys.
const SLAB = 16u;
const HELD = SLAB / COLUMN_STEP;

// Which of the two rings a function reads.
const OF_KEYS = false;
const OF_VALUES = true;

// One query's rings, and its place in them.
struct Context {
    keys: View,
    key_part: u32,
    values: View,
    value_part: u32,
    cursor: Cursor,
    // The rows that it sees, and the most that any query of the workgroup does.
    seen: u32,
    longest: u32,
}

// The slots of the keys at hand.
var<private> key_slots: array<u32, LANES>;
var<private> mixed: array<vec4f, HELD>;

// One vector of a row that starts at `start`, in units. Callers make `is_packed` a constant.
fn ring_vector(of_values: bool, ring: View, start: u32, quad: u32, is_packed: bool) -> vec4f {
    if is_packed {
        let is_second = quad >= word_quads(ring);
        return half_of(ring_words(of_values, start + quad - select(0, word_quads(ring), is_second)), u32(is_second));
    }
    return bitcast<vec4f>(ring_words(of_values, start + quad));
}

// The unit of each key or value at hand: 1, unless the ring is packed.
fn units_of(of_values: bool, ring: View, part: u32, is_packed: bool) -> vec4f {
    var units = vec4f(1);
    for (var key = 0u; key < select(0, LANES, is_packed); key++) {
        units = select(units, vec4f(ring_unit(of_values, unit_word(ring, part, key_slots[key]))), lane_numbers() == vec4u(key));
    }
    return units;
}

// This invocation's share of the inner products of the query with the keys at hand.
fn partial_scores(context: Context, column_lane: u32, is_packed: bool) -> vec4f {
    let ring = context.keys;
    var sums: array<vec4f, LANES>;
    for (var quad = column_lane; quad < quads(ring); quad += COLUMN_STEP) {
        let query = query_quad(quad);
        for (var key = 0u; key < LANES; key++) {
            sums[key] += query * ring_vector(OF_KEYS, ring, at(ring, context.key_part, key_slots[key], 0), quad, is_packed);
        }
    }
    var products = vec4f();
    for (var key = 0u; key < LANES; key++) {
        products = select(products, vec4f(total(sums[key])), lane_numbers() == vec4u(key));
    }
    return products * units_of(OF_KEYS, ring, context.key_part, is_packed);
}

// Adds the values at hand, with their weights, to `mixed`.
fn mix_values(context: Context, first_quad: u32, absorbed: Absorbed, is_packed: bool) {
    let ring = context.values;
    let weights = absorbed.weights * units_of(OF_VALUES, ring, context.value_part, is_packed);
    for (var i = 0u; i < HELD; i++) {
        mixed[i] *= absorbed.kept;
    }
    for (var key = 0u; key < LANES; key++) {
        let start = at(ring, context.value_part, key_slots[key], 0);
        for (var i = 0u; i < HELD; i++) {
            let quad = min(first_quad + i * COLUMN_STEP, quads(ring) - LANE_QUADS);
            mixed[i] += weights[key] * ring_vector(OF_VALUES, ring, start, quad, is_packed);
        }
    }
}

// Goes through this key lane's keys, and returns its softmax.
fn run_along_keys(context: Context, first_quad: u32, local: u32, is_packed: bool) -> Running {
    let column_lane = local % COLUMN_LANES;
    var running = Running(LOWEST, 0);
    for (var first = 0u; first < context.longest; first += LANES * KEY_LANES) {
        let back = first + LANES * (local % ATTENDERS / COLUMN_LANES);
        for (var key = 0u; key < LANES; key++) {
            key_slots[key] = slot_before(context.cursor, min(back + key, context.seen - 1));
        }
        exchange(local, partial_scores(context, column_lane, is_packed));
        let scores = exchanged_sum(local - column_lane, 1, COLUMN_LANES) * inverseSqrt(f32(context.keys.columns));
        let absorbed = absorb(running, scores, vec4i(back + lane_numbers()) < vec4i(i32(context.seen)));
        mix_values(context, first_quad + column_lane, absorbed, is_packed);
        running = absorbed.running;
    }
    return running;
}

// Mixes the slab of the result from `first_quad`, and returns the whole softmax. The whole workgroup must call it.
fn attend(context: Context, first_quad: u32, local: u32) -> Running {
    mixed = array<vec4f, HELD>();
    var running: Running;
    // To the cpu adapter an override is a variable. This makes it a constant within the loops.
    if PACKED {
        running = run_along_keys(context, first_quad, local, true);
    } else {
        running = run_along_keys(context, first_quad, local, false);
    }

    // The peers have the same columns and other keys. Their softmaxes are merged.
    let first_peer = local - local % ATTENDERS + local % COLUMN_LANES;
    exchange(local, vec4f(running.peak));
    var peak = LOWEST;
    for (var lane = 0u; lane < KEY_LANES; lane++) {
        peak = max(peak, highest(exchanged[first_peer + lane * COLUMN_LANES]));
    }
    let kept = decay(vec4f(running.peak - peak));
    exchange(local, running.mass * kept);
    let mass = highest(exchanged_sum(first_peer, COLUMN_LANES, KEY_LANES));
    for (var i = 0u; i < HELD; i++) {
        exchange(local, mixed[i] * kept);
        let quad = first_quad + i * COLUMN_STEP + local % COLUMN_LANES;
        if (local == first_peer) & (quad < quads(context.values)) {
            put_attended(quad, exchanged_sum(first_peer, COLUMN_LANES, KEY_LANES) / mass);
        }
    }
    return Running(peak, mass);
}
