// Folds each row's trailing window into a triangle. The including shader has the array<f32> `ring`, `params.ring` and
// `params.window`.
//! include svd_batch ring

// Loads BLOCK_ROWS of one window into the block, from `back` rows before its newest.
fn load_block(worker: Worker, window: u32, cursor: Cursor, count: u32, back: u32) {
    for (var row = 0u; row < BLOCK_ROWS; row++) {
        let start = 4 * at(params.ring, 0, slot_before(cursor, min(back + row, count - 1)), 0);
        for (var turn = 0u; turn < turns(); turn++) {
            let column = worker.member + turn;
            if column < matrix_columns {
                set_sample(column, row, window, ring[start + column]);
            }
        }
    }
}

// Whether `fold_windows` takes the columns' means away.
const CENTRED = true;
const UNCENTRED = false;

// A leading column of ones does the centring: its row of the triangle takes the columns' means away with it.
fn fold_windows(worker: Worker, is_centred: bool) {
    let real_windows = min(WINDOWS, max(params.places.rows, first_matrix + 1) - first_matrix);
    var cursors: array<Cursor, WINDOWS>;
    var counts = Value();
    for (var window = 0u; window < real_windows; window++) {
        let place = place_of(min(first_matrix + window, params.places.rows - 1));
        cursors[window] = cursor_of(params.ring, place);
        counts = with_window(counts, window, f32(rows_within(place, params.window)));
    }

    var scaled_means: array<Value, CAPACITY / MEMBERS>;
    for (var back = 0u; back < params.window; back += BLOCK_ROWS) {
        for (var window = 0u; window < WINDOWS; window++) {
            if window < real_windows {
                load_block(worker, window, cursors[window], u32(of_window(counts, window)), back);
            }
        }
        for (var row = 0u; row < BLOCK_ROWS; row++) {
            pivot[row] = select(Value(), Value(1), Value(f32(back + row)) < counts);
        }
        find_reflection(sqrt(min(Value(f32(back)), counts)));
        for (var turn = 0u; turn < turns(); turn++) {
            let column = worker.member + turn;
            if column < matrix_columns {
                for (var row = 0u; row < BLOCK_ROWS; row++) {
                    block[owned(column)][row] *= pivot[row];
                }
                if is_centred {
                    scaled_means[owned(column)] = reflect_column(column, scaled_means[owned(column)]);
                }
            }
        }
        fold_block(worker);
    }
}
