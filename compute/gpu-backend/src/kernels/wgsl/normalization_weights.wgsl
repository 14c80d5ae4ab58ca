// One workgroup finds the gradient of one channel's scale and shift.
fn run(channel: u32) {
    if channel >= CHANNELS {
        return;
    }
    var sums = vec2f();
    for (var number = thread; number < channel_len(); number += THREADS) {
        let at = channel_member(channel, number);
        sums += load(args.output_gradient + at) * vec2f(load(args.normalized + at), 1.0);
    }
    sums = total(sums.xyxy).xy;
    if thread == 0u && TRAINS_WEIGHT {
        put_weight_gradient(args.weight + channel, sums.x, weight_prior(args.weight + channel));
    }
    if thread == 0u && TRAINS_BIAS {
        put_weight_gradient(args.bias + channel, sums.y, weight_prior(args.bias + channel));
    }
}
