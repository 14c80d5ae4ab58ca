// The gates come in as the input's part of their sums, and leave activated. `earlier` is the hidden
// state that each step starts from.
fn element(at: u32) {
    let unit = at % UNITS;
    let of_input = load_gates(args.gates + gates_at(at));
    let bias = load_gates(args.hidden_bias + unit);
    var of_hidden = vec4f();
    if args.time == 0u {
        save(args.earlier + state_at(at), 0.0);
    } else {
        of_hidden = load_gates(args.recurrent + at / UNITS * GATES * UNITS + unit);
    }
    let sums = of_input + bias + of_hidden;
    var gates = vec4f(sigmoid(sums.x), sigmoid(sums.y), 0.0, sigmoid(sums.w));
    var memory = bias.z + of_hidden.z;
    var hidden = 0.0;
    if GATES == 4u {
        gates.z = precise_tanh(sums.z);
        memory = gates.y * memory_before(at) + gates.x * gates.z;
        hidden = gates.w * precise_tanh(memory);
    } else {
        gates.z = precise_tanh(of_input.z + gates.x * memory);
        hidden = gates.z + gates.y * (load(args.earlier + state_at(at)) - gates.z);
    }
    save_gates(args.gates + gates_at(at), gates);
    save(args.memories + state_at(at), memory);
    if !is_last_step() {
        save(args.earlier + state_at(at) + UNITS, hidden);
    }
    if SEQUENCE || is_last_step() {
        save(args.output + select(at, state_at(at), SEQUENCE), hidden);
    }
}
