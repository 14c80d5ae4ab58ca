fn element(at: u32) {
    var sum = 0.0;
    if HAS_BIAS {
        sum = load(args.bias + at / OUT_AREA % CHANNELS);
    }
    for (var tap = 0u; tap < KERNEL_AREA; tap++) {
        sum += tapped(at, tap) * weight_of(at / OUT_AREA, tap);
    }
    put_output(at, sum);
}
