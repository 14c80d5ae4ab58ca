// Replaces one step's gates by the gradient of the input's part of their sums. In a GRU that of the
// hidden state's part differs, and goes to `hidden_gates`. `carried` passes by the gates.
fn element(at: u32) {
    var later = 0.0;
    var carried = 0.0;
    if SEQUENCE || is_last_step() {
        later = load(args.output_gradient + select(at, state_at(at), SEQUENCE));
    }
    if !is_last_step() {
        later += load(args.hidden_gradient + at);
        carried = load(args.carried + at);
    }
    let gates = load_gates(args.gates + gates_at(at));
    let memory = load(args.memories + state_at(at));
    var slopes = gates * (1.0 - gates);
    slopes.z = 1.0 - gates.z * gates.z;
    if GATES == 4u {
        let squashed = precise_tanh(memory);
        carried += later * gates.w * (1.0 - squashed * squashed);
        save(args.carried + at, carried * gates.y);
        let through_cell = carried * vec3f(gates.z, memory_before(at), gates.x);
        save_gates(args.gates + gates_at(at), vec4f(through_cell, later * squashed) * slopes);
    } else {
        later += carried;
        save(args.carried + at, later * gates.y);
        let of_new = later * (1.0 - gates.y) * slopes.z;
        let of_update = later * (load(args.earlier + state_at(at)) - gates.z) * slopes.y;
        let of_sums = vec4f(of_new * memory * slopes.x, of_update, of_new, 0.0);
        save_gates(args.gates + gates_at(at), of_sums);
        save_gates(args.hidden_gates + gates_at(at), of_sums * vec4f(1.0, 1.0, gates.x, 1.0));
    }
}
