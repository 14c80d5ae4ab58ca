// Calls `element` for each of the PER_ROW elements of each of the job's rows.
fn run(group: u32) {
    let at = group * THREADS + thread;
    if at < job.rows * PER_ROW {
        element(at);
    }
}
