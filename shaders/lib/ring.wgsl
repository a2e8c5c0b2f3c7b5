// A ring holds the recent rows of one or more streams, interleaved, in a power of two of slots. The `places` buffer
// has a quad for each row of the chunk.

struct Place {
    slot: u32,
    // How many rows of its run came before it.
    earlier: u32,
    // The slots from one row of a stream to the next.
    streams: u32,
}

fn place_of(entry: vec4f) -> Place {
    return Place(u32(entry.x), u32(entry.y), u32(entry.z));
}

// The slot of the row that came `back` rows before `place` in its stream.
fn ring_row(ring: View, place: Place, back: u32) -> u32 {
    return (place.slot - back * place.streams) & (0xffffffffu >> countLeadingZeros(max(ring.rows, 2) - 1));
}

// Where a part starts in each of the four rows from `back` rows before `place`.
fn four_rows(ring: View, part: u32, place: Place, back: u32) -> vec4u {
    let rows = vec4u(
        ring_row(ring, place, back), ring_row(ring, place, back + 1),
        ring_row(ring, place, back + 2), ring_row(ring, place, back + 3));
    return at(ring, part, 0, 0) + min(rows, vec4u(ring.rows - 1)) * ring.stride;
}
