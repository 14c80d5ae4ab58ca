// One workgroup sums one element's gradient over the samples.
fn run(at: u32) {
    if at >= LEN {
        return;
    }
    var sum = 0.0;
    for (var row = thread; row < job.rows; row += THREADS) {
        sum += load(args.output_gradient + row * LEN + at);
    }
    sum = total(vec4f(sum)).x;
    if thread == 0u {
        put_weight_gradient(args.weight + at, sum, weight_prior(args.weight + at));
    }
}
