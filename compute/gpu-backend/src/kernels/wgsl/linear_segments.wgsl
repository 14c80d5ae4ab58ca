// Adds up the segments of a weight gradient. Each weight has LANES threads, which take turns.

const WIDTH = THREADS / LANES;
var<workgroup> lane_sums: array<f32, THREADS>;

fn run(group: u32) {
    let at = group * WIDTH + thread % WIDTH;
    let exists = at < UNITS * COLUMNS;
    let segments = select(0u, div_ceil(images() * OUT_AREA, SEGMENT), exists);
    var sum = 0.0;
    for (var segment = thread / WIDTH; segment < segments; segment += LANES) {
        sum += load(args.segments + segment * UNITS * COLUMNS + at);
    }
    lane_sums[thread] = sum;
    workgroupBarrier();
    if thread < WIDTH && exists {
        for (var lane = 1u; lane < LANES; lane++) {
            sum += lane_sums[lane * WIDTH + thread];
        }
        let unit = at / COLUMNS;
        let tap = at % COLUMNS;
        put_parameter_gradient(unit, tap, sum, weight_prior(parameter_at(unit, tap)));
    }
}
