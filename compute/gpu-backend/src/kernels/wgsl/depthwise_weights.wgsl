// One workgroup finds the gradient of one tap of one channel. The bias counts as one more tap.
fn run(group: u32) {
    let channel = group / (KERNEL_AREA + 1u);
    let tap = group % (KERNEL_AREA + 1u);
    let is_bias = tap == KERNEL_AREA;
    if channel >= CHANNELS || !select(TRAINS_WEIGHT, TRAINS_BIAS, is_bias) {
        return;
    }
    var sum = 0.0;
    for (var number = thread; number < job.rows * OUT_AREA; number += THREADS) {
        let at = (number / OUT_AREA * CHANNELS + channel) * OUT_AREA + number % OUT_AREA;
        sum += load(args.output_gradient + at) * select(tapped(at, tap), 1.0, is_bias);
    }
    sum = total(vec4f(sum)).x;
    if thread == 0u {
        let place = select(args.weight + channel * KERNEL_AREA + tap, args.bias + channel, is_bias);
        put_weight_gradient(place, sum, weight_prior(place));
    }
}
