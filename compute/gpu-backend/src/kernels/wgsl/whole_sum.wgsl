// A sum or a dot product, from the sums of span_sums.wgsl.
fn run(group: u32) {
    var sums = vec4f();
    for (var span = thread; span < div_ceil(args.len, SPAN); span += THREADS) {
        let at = args.sums + 4u * span;
        sums += vec4f(load(at), load(at + 1u), load(at + 2u), load(at + 3u));
    }
    sums = total(sums);
    let finite = shifted(sums.x, -SHIFT) + sums.y + shifted(sums.z, SHIFT);
    if thread == 0u {
        save(args.output, select(sums.w, finite, size_bits(sums.w) == 0u));
    }
}
