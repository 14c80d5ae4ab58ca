// A sample is a repetition of CHANNELS stretches of INNER elements, each with one scale and shift.
// A set shares a mean and a variance: a channel OVER_BATCH, or else a RUN of neighbours.

fn channel_of(at: u32) -> u32 {
    return at / INNER % CHANNELS;
}

fn channel_len() -> u32 {
    return job.rows * (PER_ROW / CHANNELS);
}

fn channel_member(channel: u32, number: u32) -> u32 {
    return (number / INNER * CHANNELS + channel) * INNER + number % INNER;
}

fn set_count() -> u32 {
    return select(job.rows * (PER_ROW / RUN), CHANNELS, OVER_BATCH);
}

fn set_len() -> u32 {
    return select(RUN, channel_len(), OVER_BATCH);
}

fn set_member(which: u32, number: u32) -> u32 {
    return select(which * RUN + number, channel_member(which, number), OVER_BATCH);
}

// One value has no variance, so the running statistics stand in.
fn is_lone() -> bool {
    return OVER_BATCH && set_len() == 1u;
}

fn scaled(at: u32, normalized: f32) -> f32 {
    return normalized * load(args.weight + channel_of(at)) + load(args.bias + channel_of(at));
}
