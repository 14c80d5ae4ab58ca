// Replaces one step's gates by the gradient of their sums.
fn element(at: u32) {
    var hidden_gradient = 0.0;
    var cell_gradient = 0.0;
    if SEQUENCE || is_last_step() {
        hidden_gradient = load(args.output_gradient + select(at, state_at(at), SEQUENCE));
    }
    if !is_last_step() {
        hidden_gradient += load(args.hidden_gradient + at);
        cell_gradient = load(args.cell_gradient + at);
    }
    let gates = load_gates(gates_at(at));
    let squashed = precise_tanh(load(args.cells + state_at(at)));
    cell_gradient += hidden_gradient * gates.w * (1.0 - squashed * squashed);
    save(args.cell_gradient + at, cell_gradient * gates.y);

    var slopes = gates * (1.0 - gates);
    slopes.z = 1.0 - gates.z * gates.z;
    let through_cell = cell_gradient * vec3f(gates.z, cell_before(at), gates.x);
    save_gates(gates_at(at), vec4f(through_cell, hidden_gradient * squashed) * slopes);
}
