// Finds the least size that is kept, byte by byte from the highest. The state has its bytes so far, and how
// many of the elements that begin with those are kept. The room has each span's count of every next byte.

var<workgroup> bins: array<atomic<u32>, THREADS>;

fn found_bytes() -> u32 {
    return select(load_whole(state(2u)), 0u, args.byte == 3u);
}

fn count_bins(group: u32) {
    if group >= spans() {
        return;
    }
    atomicStore(&bins[thread], 0u);
    workgroupBarrier();
    let shift = 8u * args.byte;
    for (var at = group * SPAN + thread; at < min((group + 1u) * SPAN, job.rows); at += THREADS) {
        let high = size_bits(load(at)) >> shift;
        if high >> 8u == found_bytes() {
            atomicAdd(&bins[high & 0xffu], 1u);
        }
    }
    workgroupBarrier();
    save(room(group * THREADS + thread), f32(atomicLoad(&bins[thread])));
}

fn choose_bin(group: u32) {
    let bin = 255u - thread;
    let found = found_bytes();
    let kept = select(load_whole(state(4u)), field(COUNTED_WORD), args.byte == 3u);
    var count = 0u;
    for (var span = 0u; span < spans(); span++) {
        count += u32(load(room(span * THREADS + bin)));
    }
    storageBarrier();
    let larger = tally(count).x;
    if select(larger < kept && kept <= larger + count, thread == 0u, kept == 0u) {
        save_whole(state(2u), (found << 8u) | bin);
        save_whole(state(4u), kept - larger);
    }
}

// Of equal sizes the earlier are kept, so each thread takes neighbours.
fn keep_largest(group: u32) {
    if group >= spans() {
        return;
    }
    let least = load_whole(state(2u));
    var earlier = 0u;
    for (var span = thread; span < group; span += THREADS) {
        earlier += u32(load(room(span * THREADS + (least & 0xffu))));
    }
    let first = group * SPAN + thread * (SPAN / THREADS);
    let end = min(first + SPAN / THREADS, job.rows);
    var own = 0u;
    for (var at = first; at < end; at++) {
        own += u32(size_bits(load(at)) == least);
    }
    var ties = tally(earlier).y + tally(own).x;
    for (var at = first; at < end; at++) {
        let size = size_bits(load(at));
        ties += u32(size == least);
        if size < least || (size == least && ties > load_whole(state(4u))) {
            save(at, 0.0);
        }
    }
}
