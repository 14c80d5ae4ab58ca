// One workgroup takes the gradient back through one set.

fn normalized_gradient(at: u32) -> f32 {
    return load(args.output_gradient + at) * load(args.weight + channel_of(at));
}

fn run(group: u32) {
    if group >= set_count() {
        return;
    }
    let len = set_len();
    var sums = vec2f();
    for (var number = thread; number < len; number += THREADS) {
        let at = set_member(group, number);
        sums += normalized_gradient(at) * vec2f(1.0, load(args.normalized + at));
    }
    let means = select(total(sums.xyxy).xy / f32(len), vec2f(), is_lone());
    let inverse_deviation = load(args.inverse_deviation + group);
    for (var number = thread; number < len; number += THREADS) {
        let at = set_member(group, number);
        let through_statistics = means.x + load(args.normalized + at) * means.y;
        put_input_gradient(at, (normalized_gradient(at) - through_statistics) * inverse_deviation);
    }
}
