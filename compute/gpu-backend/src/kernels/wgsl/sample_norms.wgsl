// Adds the squared norm of each row's gradient in one layer to `squares`, and never writes that gradient.
// A workgroup takes a row. The bias counts as one more tap, whose input is always 1.

const POSITIONS = IMAGES_PER_ROW * OUT_AREA;
const FIRST_TAP = TAPS * u32(!TRAINS_WEIGHT);
const COLUMNS = TAPS + u32(TRAINS_BIAS);

fn entering(position: u32, tap: u32) -> f32 {
    return select(1.0, tapped(position, min(tap, TAPS - 1u)), tap < TAPS);
}

fn error_at(position: u32, unit: u32) -> f32 {
    return load(args.output_gradient + output_at(position, unit));
}

fn run(row: u32) {
    let exists = row < job.rows;
    var sums = vec4f();
    if exists && POSITIONS == 1u {
        // The gradient is an outer product, whose norm is that of its two sides.
        for (var tap = FIRST_TAP + thread; tap < COLUMNS; tap += THREADS) {
            sums.x += entering(row, tap) * entering(row, tap);
        }
        for (var unit = thread; unit < UNITS; unit += THREADS) {
            sums.y += error_at(row, unit) * error_at(row, unit);
        }
    } else if exists {
        for (var at = FIRST_TAP * UNITS + thread; at < COLUMNS * UNITS; at += THREADS) {
            var gradient = 0.0;
            for (var position = row * POSITIONS; position < (row + 1u) * POSITIONS; position++) {
                gradient = fma(entering(position, at / UNITS), error_at(position, at % UNITS), gradient);
            }
            sums.z += gradient * gradient;
        }
    }
    sums = total(sums);
    if exists && thread == 0u {
        let earlier = select(load(args.squares + row), 0.0, IS_FIRST);
        save(args.squares + row, earlier + sums.x * sums.y + sums.z);
    }
}
