// Sums the squares of each SPAN of a vector. Squares of large and small numbers are out of an f32's
// range, so those are scaled and summed apart; root.wgsl joins the three sums.
fn run(group: u32) {
    if group >= div_ceil(args.len, SPAN) {
        return;
    }
    let end = min((group + 1u) * SPAN, args.len);
    var sums = vec4f();
    for (var at = group * SPAN + thread; at < end; at += THREADS) {
        let size = abs(load(args.input + at));
        // Scaling by 2⁸⁰ is done on the bits, or a compiler might move it after the squaring.
        if size > 0x1p40f {
            let scaled = bitcast<f32>(bitcast<u32>(size) - (80u << 23u));
            sums.z += scaled * scaled;
        } else if size < 0x1p-40f {
            let scaled = bitcast<f32>(bitcast<u32>(size) + (80u << 23u));
            sums.x += select(0.0, scaled * scaled, size >= 0x1p-126f);
        } else {
            sums.y += size * size;
        }
    }
    sums = total(sums);
    if thread < 3u {
        save(args.sums + 3u * group + thread, sums[thread]);
    }
}
