// An element is one unit of one sample at step `args.time`. Gates are [row, step, gate, unit], in
// the order input, forget, cell, output; states are [row, step, unit].

const GATE_OFFSETS = UNITS * vec4u(0u, 1u, 2u, 3u);

fn state_at(at: u32) -> u32 {
    return (at / UNITS * STEPS + args.time) * UNITS + at % UNITS;
}

fn gates_at(at: u32) -> u32 {
    return args.gates + (at / UNITS * STEPS + args.time) * 4u * UNITS + at % UNITS;
}

fn load_gates(first: u32) -> vec4f {
    let at = first + GATE_OFFSETS;
    return vec4f(load(at.x), load(at.y), load(at.z), load(at.w));
}

fn save_gates(first: u32, gates: vec4f) {
    let at = first + GATE_OFFSETS;
    save(at.x, gates.x);
    save(at.y, gates.y);
    save(at.z, gates.z);
    save(at.w, gates.w);
}

fn cell_before(at: u32) -> f32 {
    if args.time == 0u {
        return 0.0;
    }
    return load(args.cells + state_at(at) - UNITS);
}

fn is_last_step() -> bool {
    return args.time == STEPS - 1u;
}
