// The gradient of the batch's mean loss at one sample's outputs.
fn element(row: u32) {
    var highest = 0.0;
    var denominator = 1.0;
    if CROSS_ENTROPY {
        highest = predicted(row, first_highest(row));
        denominator = softmax_denominator(row, highest);
    }
    for (var column = 0u; column < OUTPUTS; column++) {
        let output = predicted(row, column);
        var gradient = 2.0 * (output - wanted(row, column)) / f32(OUTPUTS);
        if CROSS_ENTROPY {
            gradient = exp(output - highest) / denominator - wanted(row, column);
        }
        put_input_gradient(row * OUTPUTS + column, gradient / f32(job.batch_rows));
    }
}
