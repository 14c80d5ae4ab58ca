// One step of the job's optimizer. `is_trainable` is generated. record.rs explains the settings.

fn setting(number: u32) -> f32 {
    return tabled(record + SETTINGS_WORD + number);
}

// Moves the running mean at `place` towards `value`, and returns it.
fn running_mean(place: u32, value: f32, kept: f32) -> f32 {
    let mean = fma(kept, load(place), (1.0 - kept) * value);
    save(place, mean);
    return mean;
}

fn run(group: u32) {
    let at = group * THREADS + thread;
    if !has(OPTIMIZES) || !is_trainable(at) {
        return;
    }
    var weight = load(at);
    var change = load(args.gradient + at);
    if has(CLIPS) {
        let scale = job.clip_norm / (load(args.norm) + 1e-6);
        change *= select(scale, 1.0, scale > 1.0);
    }
    change = fma(job.decay, weight, change);

    let first = args.state + at;
    let second = args.second_state + at;
    if job.rule == MOMENTUM || job.rule == NESTEROV {
        let velocity = fma(setting(0u), load(first), change);
        save(first, velocity);
        change = select(velocity, fma(setting(0u), velocity, change), job.rule == NESTEROV);
    } else if job.rule == ADAM {
        let square = running_mean(second, change * change, setting(1u));
        change = running_mean(first, change, setting(0u));
        change /= fma(sqrt(square), setting(3u), setting(2u));
        weight *= setting(4u);
    } else if job.rule == ADADELTA {
        let square = running_mean(first, change * change, setting(0u));
        change *= sqrt((load(second) + setting(1u)) / (square + setting(1u)));
        running_mean(second, change * change, setting(0u));
    }
    save(at, fma(change, -job.rate, weight));
}
