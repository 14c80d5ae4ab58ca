// A block has THREADS elements. One whose elements are all alike draws nothing, so the room has for each
// block whether it draws, and then how many before it do.

var<workgroup> ends: array<vec2f, THREADS>;

// The least and the greatest of this block.
fn bounds(group: u32) -> vec2f {
    let value = load(min(group * THREADS + thread, job.rows - 1u));
    ends[thread] = vec2f(select(value, load(group * THREADS), is_nan(value)));
    for (var half = THREADS / 2u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if thread < half {
            let other = ends[thread + half];
            ends[thread] = vec2f(min(ends[thread].x, other.x), max(ends[thread].y, other.y));
        }
    }
    workgroupBarrier();
    return ends[0];
}

fn mark_blocks(group: u32) {
    if group * THREADS >= job.rows {
        return;
    }
    let range = bounds(group);
    if thread == 0u {
        save(room(group), f32(range.x < range.y));
    }
}

fn number_blocks(group: u32) {
    let blocks = div_ceil(job.rows, THREADS);
    let first = thread * div_ceil(blocks, THREADS);
    let end = min(first + div_ceil(blocks, THREADS), blocks);
    var own = 0u;
    for (var block = first; block < end; block++) {
        own += u32(load(room(block)));
    }
    var before = tally(own).x;
    for (var block = first; block < end; block++) {
        let draws = u32(load(room(block)));
        save(room(block), f32(before));
        before += draws;
    }
}

fn quantize(group: u32) {
    if group * THREADS >= job.rows {
        return;
    }
    let range = bounds(group);
    storageBarrier();
    let at = group * THREADS + thread;
    if at < job.rows && range.x < range.y && !is_nan(load(at)) {
        let spacing = (range.y - range.x) / setting();
        let exact = (load(at) - range.x) / spacing;
        let chance = f32(drawn(u32(load(room(group))) * THREADS + thread) >> 8u) / 16777216.0;
        let level = floor(exact) + f32(fract(exact) + chance >= 1.0);
        save(at, range.x + spacing * min(level, setting()));
    }
}
