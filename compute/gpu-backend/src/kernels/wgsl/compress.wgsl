// What the compression schemes share, and the simple ones. The tensor has `job.rows` elements, and starts the slot.
// The state has the sum of its sizes, how many exceed the threshold, and two whole numbers.

fn state(word: u32) -> u32 {
    return job.rows + word;
}

fn room(word: u32) -> u32 {
    return job.rows + STATE_WORDS + word;
}

// In two halves, since some bits are no float that a driver must keep.
fn save_whole(place: u32, number: u32) {
    save(place, f32(number >> 16u));
    save(place + 1u, f32(number & 0xffffu));
}

fn load_whole(place: u32) -> u32 {
    return (u32(load(place)) << 16u) | u32(load(place + 1u));
}

fn setting() -> f32 {
    return tabled(record + SETTINGS_WORD);
}

fn drawn(position: u32) -> u32 {
    var words = chacha8(position / 16u, vec2u());
    return words[position % 16u / 4u][position % 4u];
}

fn spans() -> u32 {
    return div_ceil(job.rows, SPAN);
}

var<workgroup> tallies: array<u32, THREADS>;

// The sum of the earlier threads' `count`, and that of all. All threads must call it.
fn tally(count: u32) -> vec2u {
    workgroupBarrier();
    tallies[thread] = count;
    workgroupBarrier();
    var sums = vec2u();
    for (var other = 0u; other < THREADS; other++) {
        sums += tallies[other] * vec2u(u32(other < thread), 1u);
    }
    return sums;
}

fn is_above(value: f32) -> bool {
    return is_nan(value) || is_less(setting(), from_bits(size_bits(value)));
}

fn sum_spans(group: u32) {
    if group >= spans() {
        return;
    }
    var sums = vec4f();
    for (var at = group * SPAN + thread; at < min((group + 1u) * SPAN, job.rows); at += THREADS) {
        sums += vec4f(abs(load(at)), f32(is_above(load(at))), 0.0, 0.0);
    }
    sums = total(sums);
    if thread < 2u {
        save(room(2u * group + thread), sums[thread]);
    }
}

fn sum_all(group: u32) {
    var sizes = vec4f();
    var above = 0u;
    for (var span = thread; span < spans(); span += THREADS) {
        sizes.x += load(room(2u * span));
        above += u32(load(room(2u * span + 1u)));
    }
    let sums = vec2f(total(sizes).x, f32(tally(above).y));
    if thread < 2u {
        save(state(thread), sums[thread]);
    }
}

fn keep_signs(group: u32) {
    let at = group * THREADS + thread;
    if at < job.rows {
        save(at, select(1.0, -1.0, is_less(load(at), 0.0)) * (load(state(0u)) / f32(job.rows)));
    }
}

fn keep_above(group: u32) {
    let at = group * THREADS + thread;
    if at < job.rows && !is_above(load(at)) {
        save(at, 0.0);
    }
}

fn keep_masked(group: u32) {
    let at = group * THREADS + thread;
    if at < job.rows && load(room(at)) == 0.0 {
        save(at, 0.0);
    }
}
