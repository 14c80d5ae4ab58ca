// The Euclidean norm, from the sums of squares.wgsl.
fn run(group: u32) {
    var sums = vec4f();
    for (var span = thread; span < div_ceil(args.len, SPAN); span += THREADS) {
        let at = args.sums + 3u * span;
        sums += vec4f(load(at), load(at + 1u), load(at + 2u), 0.0);
    }
    let roots = sqrt(total(sums).xyz) * vec3f(0x1p-80f, 1.0, 0x1p80f);
    let largest = max(roots.x, max(roots.y, roots.z));
    // Zero, an infinity and a NaN come out right as a plain sum.
    var norm = roots.x + roots.y + roots.z;
    if norm > largest && largest < 0x1p126f {
        norm = largest * length(roots / largest);
    }
    if thread == 0u {
        save(args.output, norm);
    }
}
