// The gradient of the batch's mean loss at one prediction's outputs.
fn element(row: u32) {
    var highest = 0.0;
    var sums = vec2f(1.0);
    if CROSS_ENTROPY {
        highest = predicted(row, first_highest(row));
        sums = softmax_sums(row, highest);
    }
    for (var column = 0u; column < OUTPUTS; column++) {
        let output = predicted(row, column);
        let goal = wanted(row, column);
        var gradient = 2.0 * (output - goal) / f32(OUTPUTS);
        if CROSS_ENTROPY {
            gradient = exp(output - highest) / sums.x * sums.y - goal;
        } else if BINARY {
            let positive = class_weight(column) * goal;
            gradient = ((positive + (1.0 - goal)) * sigmoid(output) - positive) / f32(OUTPUTS);
        }
        gradient /= tabled(record + DIVISOR_WORD);
        put_input_gradient(row * OUTPUTS + column, select(0.0, gradient, counts(row)));
    }
}
