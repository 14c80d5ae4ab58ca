// What every kernel starts with. Its constants, and the struct `Arguments`, are generated above this.
// A kernel defines `run(group)`, which each workgroup of each job enters with THREADS threads.
// A large grid is rounded up to whole rows and nothing checks bounds, so `run` must check `group`.

// One job's part in a dispatch. `Record` in record.rs has the same fields and explains them.
struct Job {
    slot: u32,
    rows: u32,
    list: u32,
    split: u32,
    batch_rows: u32,
    rows_before: u32,
    step: u32,
    flags: u32,
    rule: u32,
    rate: f32,
    decay: f32,
    clip_norm: f32,
}

// Each job works in its own slot of this; places in `args` count from the slot's start.
@group(0) @binding(0) var<storage, read_write> work: array<f32>;
@group(0) @binding(1) var<storage, read> table: array<u32>;
@group(0) @binding(2) var<storage, read_write> non_finite: array<atomic<u32>>;
@group(1) @binding(0) var<storage, read_write> outside: array<u32>;
var<immediate> args: Arguments;

var<private> job: Job;
var<private> thread: u32;
// Where this job's record starts in `table`.
var<private> record: u32;

fn load(place: u32) -> f32 {
    return work[job.slot + place];
}

fn save(place: u32, value: f32) {
    work[job.slot + place] = value;
}

fn tabled(at: u32) -> f32 {
    return bitcast<f32>(table[at]);
}

// A field of the record that `Job` lacks.
fn field(word: u32) -> u32 {
    return table[record + word];
}

fn has(flag: u32) -> bool {
    return (job.flags & flag) != 0u;
}

// Shader compilers may assume that there are no NaNs, so only a look at the bits finds one.
fn is_nan(value: f32) -> bool {
    return (bitcast<u32>(value) & 0x7fffffffu) > 0x7f800000u;
}

fn div_ceil(a: u32, b: u32) -> u32 {
    return (a + b - 1u) / b;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) index: u32) {
    let at = args.records + id.z * RECORD_WORDS;
    record = at;
    job = Job(
        table[at], table[at + 1u], table[at + 2u], table[at + 3u], table[at + 4u], table[at + 5u],
        table[at + 6u], table[at + 7u], table[at + 8u], tabled(at + 9u), tabled(at + 10u),
        tabled(at + 11u),
    );
    thread = index;
    run(id.y * GRID_WIDTH + id.x);
}
