// A count sketch. Floats cannot be added atomically in any fixed order, so a counter is two whole numbers: of
// coarse units, 2³⁰ of which make the sum of all sizes, and of fine ones for the rest.

@group(1) @binding(0) var<storage, read_write> counters: array<atomic<i32>>;

// The power of two that turns an element into coarse units.
fn coarse() -> i32 {
    return 29 - parts_of(load(state(0u))).exponent;
}

// How many fine units make a coarse one. No sum of the rests can overflow.
fn fine() -> f32 {
    return f32(1u << (30u - firstLeadingBit(job.rows)));
}

// The counter of an element in a row, and its sign.
fn hashed(at: u32, row: u32) -> vec2i {
    let word = drawn(at * field(LISTS_WORD) + row);
    let columns = field(LISTS_WORD + 1u);
    // The high half of a product of 64 bits.
    let a = vec2u(word & 0xfffeu, word >> 16u);
    let b = vec2u(columns & 0xffffu, columns >> 16u);
    let middle = a.y * b.x + ((a.x * b.x) >> 16u);
    let column = a.y * b.y + (middle >> 16u) + ((a.x * b.y + (middle & 0xffffu)) >> 16u);
    return vec2i(i32(job.list + 2u * (row * columns + column)), 1 - 2 * i32(word & 1u));
}

fn add_to_counters(group: u32) {
    let at = group * THREADS + thread;
    if at >= job.rows || is_special(load(state(0u))) {
        return;
    }
    let units = shifted(load(at), coarse());
    let parts = vec2i(i32(round(units)), i32(round((units - round(units)) * fine())));
    for (var row = 0u; row < field(LISTS_WORD); row++) {
        let place = hashed(at, row);
        atomicAdd(&counters[place.x], place.y * parts.x);
        atomicAdd(&counters[place.x + 1], place.y * parts.y);
    }
}

fn estimate(group: u32) {
    let at = group * THREADS + thread;
    if at >= job.rows {
        return;
    }
    if is_special(load(state(0u))) {
        save(at, load(state(0u)));
        return;
    }
    let rows = field(LISTS_WORD);
    var sorted: array<f32, 15>;
    for (var row = 0u; row < rows; row++) {
        let place = hashed(at, row);
        let units = f32(atomicLoad(&counters[place.x])) + f32(atomicLoad(&counters[place.x + 1])) / fine();
        var rising = f32(place.y) * units;
        for (var earlier = 0u; earlier < row; earlier++) {
            let other = sorted[earlier];
            sorted[earlier] = min(other, rising);
            rising = max(other, rising);
        }
        sorted[row] = rising;
    }
    save(at, shifted(sorted[(rows - 1u) / 2u] + sorted[rows / 2u], -coarse() - 1));
}
