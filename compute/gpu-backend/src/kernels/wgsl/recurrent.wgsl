// An element is one unit of one sample at step `args.time`. Gates are [row, step, gate, unit], in
// PyTorch's order; states are [row, step, unit]. A GRU has three gates, and its fourth is unused.

const GATE_OFFSETS = UNITS * min(vec4u(0u, 1u, 2u, 3u), vec4u(GATES - 1u));

fn state_at(at: u32) -> u32 {
    return (at / UNITS * STEPS + args.time) * UNITS + at % UNITS;
}

fn gates_at(at: u32) -> u32 {
    return (at / UNITS * STEPS + args.time) * GATES * UNITS + at % UNITS;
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
    if GATES == 4u {
        save(at.w, gates.w);
    }
}

fn is_last_step() -> bool {
    return args.time == STEPS - 1u;
}

// An LSTM's memory is its cell. A GRU's is the hidden state's part of the new gate.
fn memory_before(at: u32) -> f32 {
    if args.time == 0u {
        return 0.0;
    }
    return load(args.memories + state_at(at) - UNITS);
}
