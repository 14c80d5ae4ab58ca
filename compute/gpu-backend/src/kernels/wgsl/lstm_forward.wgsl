// The gates come in as the input's share, and leave activated. `earlier` is the hidden state that
// each step starts from.
fn element(at: u32) {
    let unit = at % UNITS;
    var sums = load_gates(gates_at(at)) + load_gates(args.hidden_bias + unit);
    if args.time == 0u {
        save(args.earlier + state_at(at), 0.0);
    } else {
        sums += load_gates(args.recurrent + at / UNITS * 4u * UNITS + unit);
    }
    let gates = vec4f(sigmoid(sums.x), sigmoid(sums.y), precise_tanh(sums.z), sigmoid(sums.w));
    let cell = gates.y * cell_before(at) + gates.x * gates.z;
    let hidden = gates.w * precise_tanh(cell);
    save_gates(gates_at(at), gates);
    save(args.cells + state_at(at), cell);
    if !is_last_step() {
        save(args.earlier + state_at(at) + UNITS, hidden);
    }
    if SEQUENCE || is_last_step() {
        save(args.output + select(at, state_at(at), SEQUENCE), hidden);
    }
}
