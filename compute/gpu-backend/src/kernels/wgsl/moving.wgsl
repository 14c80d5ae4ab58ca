// Where elements come from, in nodes that only move them. Sizes that a kernel has no use for are 1.

// A part lies in its whole as runs of RUN elements, PITCH apart, from `args.start` on.
fn in_whole(at: u32) -> u32 {
    return at / RUN * PITCH + args.start + at % RUN;
}

// What a part has at this element of its whole, or else zero.
fn of_part(part: u32, at: u32) -> f32 {
    let within = at % PITCH - args.start;
    if within >= RUN {
        return 0.0;
    }
    return load(part + at / PITCH * RUN + within);
}

// From [_, second, first, RUN] to [_, first, second, RUN].
fn unswapped(at: u32, first: u32, second: u32) -> u32 {
    let run = at / RUN;
    let pair = run % (first * second);
    return (run - pair + pair % first * second + pair / first) * RUN + at % RUN;
}

// The sum of the copies of an element, whose runs are repeated until they fill PITCH.
fn of_copies(copies: u32, at: u32) -> f32 {
    var sum = 0.0;
    for (var copy = 0u; copy < PITCH; copy += RUN) {
        sum += load(copies + in_whole(at) + copy);
    }
    return sum;
}
