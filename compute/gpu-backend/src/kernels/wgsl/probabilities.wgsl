// One prediction's softmax, or its sigmoids.
fn element(row: u32) {
    let highest = predicted(row, first_highest(row));
    var sum = 0.0;
    for (var column = 0u; column < OUTPUTS; column++) {
        sum += exp(predicted(row, column) - highest);
    }
    for (var column = 0u; column < OUTPUTS; column++) {
        let output = predicted(row, column);
        save(args.output + row * OUTPUTS + column, select(exp(output - highest) / sum, sigmoid(output), BINARY));
    }
}
