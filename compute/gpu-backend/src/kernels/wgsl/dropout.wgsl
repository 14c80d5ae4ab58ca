// Element i of a batch takes word i of a ChaCha8 stream. Each thread makes one block of 16 words.

fn run(group: u32) {
    // `rows_before × PER_ROW` words are behind us, a number that may not fit in 32 bits.
    let odd_words = job.rows_before % 16u * PER_ROW;
    let block = group * THREADS + thread;
    var words = chacha8(job.rows_before / 16u * PER_ROW + odd_words / 16u + block, vec2u(args.layer, job.step));
    for (var word = 0u; word < 16u; word++) {
        let at = block * 16u + word - odd_words % 16u;
        if at < job.rows * PER_ROW {
            let factor = select(0.0, SCALE, words[word / 4u][word % 4u] >= THRESHOLD);
            save(args.output + at, load(args.input + at) * factor);
            save(args.factors + at, factor);
        }
    }
}
