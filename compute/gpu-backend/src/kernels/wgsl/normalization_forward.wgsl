// One workgroup normalises one set.

fn blend(place: u32, value: f32) {
    save(place, (1.0 - BLEND) * load(place) + BLEND * value);
}

fn run(group: u32) {
    if group >= set_count() {
        return;
    }
    let len = set_len();
    var sum = 0.0;
    for (var number = thread; number < len; number += THREADS) {
        sum += load(args.input + set_member(group, number));
    }
    var mean = total(vec4f(sum)).x / f32(len);
    sum = 0.0;
    for (var number = thread; number < len; number += THREADS) {
        let deviation = load(args.input + set_member(group, number)) - mean;
        sum = fma(deviation, deviation, sum);
    }
    let squares = total(vec4f(sum)).x;
    var variance = squares / f32(len);
    if is_lone() {
        mean = load(args.mean + group);
        variance = load(args.variance + group);
    } else if OVER_BATCH && thread == 0u {
        blend(args.mean + group, mean);
        blend(args.variance + group, squares / f32(len - 1u));
    }

    let inverse_deviation = 1.0 / sqrt(variance + EPSILON);
    if SAVES && thread == 0u {
        save(args.inverse_deviation + group, inverse_deviation);
    }
    for (var number = thread; number < len; number += THREADS) {
        let at = set_member(group, number);
        let normalized = (load(args.input + at) - mean) * inverse_deviation;
        put_output(at, scaled(at, normalized));
        if SAVES {
            save(args.normalized + at, normalized);
        }
    }
}
