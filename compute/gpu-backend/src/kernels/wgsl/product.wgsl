// A tiled matrix product: result(i, j) = Σ left(i, k) × right(j, k). The including kernel defines
// `extent`, `left`, `right`, `prior` and `finish`; product.rs generates the unrolled parts. A sum
// STARTS_FROM_PRIOR, or else `finish` gets the prior beside it.
//
// Here the result's sides are called m and n, with m the one that is contiguous in memory. A quad
// is four rows, a quarter of a tile apart. Each thread sums a quad of m by a quad of n, over every
// SLICES-th k of one SEGMENT of k.

const QUADS_M = TILE_M / 4u;
const QUADS_N = TILE_N / 4u;
// One spare quad for each k spreads a column over the memory banks.
const PITCH_M = QUADS_M + 1u;
const PITCH_N = QUADS_N + 1u;
const START_N = DEPTH * PITCH_M;

var<workgroup> tiles: array<vec4f, max(DEPTH * (PITCH_M + PITCH_N), 4u * THREADS)>;
var<private> sums: mat4x4f;
var<private> corner: vec2u;
var<private> size: vec2u;
var<private> k_end: u32;

fn oriented(pair: vec2u) -> vec2u {
    return select(pair, pair.yx, SWAPPED);
}

// Which quad and which k a load covers, so that neighbouring threads read neighbouring words.
fn assignment(number: u32, quads: u32, along_k: bool) -> vec2u {
    if along_k {
        return vec2u(number / DEPTH % quads, number % DEPTH);
    }
    return vec2u(number % quads, number / quads % DEPTH);
}

// Rows beyond the edge repeat the last one, and their sums are never written.
fn quad_rows(first: u32, quads: u32, count: u32) -> vec4u {
    return min(first + quads * vec4u(0u, 1u, 2u, 3u), vec4u(count - 1u));
}

fn fetch_m(number: u32, k_start: u32) -> vec4f {
    let place = assignment(number, QUADS_M, M_ALONG_K);
    let m = quad_rows(corner.x + place.x, QUADS_M, size.x);
    let k = min(k_start + place.y, k_end - 1u);
    let quad = vec4f(operand_m(m.x, k), operand_m(m.y, k), operand_m(m.z, k), operand_m(m.w, k));
    return select(vec4f(), quad, k_start + place.y < k_end);
}

fn fetch_n(number: u32, k_start: u32) -> vec4f {
    let place = assignment(number, QUADS_N, N_ALONG_K);
    let n = quad_rows(corner.y + place.x, QUADS_N, size.y);
    let k = min(k_start + place.y, k_end - 1u);
    let quad = vec4f(operand_n(n.x, k), operand_n(n.y, k), operand_n(n.z, k), operand_n(n.w, k));
    return select(vec4f(), quad, k_start + place.y < k_end);
}

fn stash_m(number: u32, quad: vec4f) {
    let place = assignment(number, QUADS_M, M_ALONG_K);
    if QUADS_M * DEPTH >= THREADS || number < QUADS_M * DEPTH {
        tiles[place.y * PITCH_M + place.x] = quad;
    }
}

fn stash_n(number: u32, quad: vec4f) {
    let place = assignment(number, QUADS_N, N_ALONG_K);
    if QUADS_N * DEPTH >= THREADS || number < QUADS_N * DEPTH {
        tiles[START_N + place.y * PITCH_N + place.x] = quad;
    }
}

// This thread's quad of m, quad of n and slice.
fn own() -> vec3u {
    return vec3u(thread % QUADS_M, thread / QUADS_M % QUADS_N, thread / (QUADS_M * QUADS_N));
}

fn multiply(turn: u32) {
    let k = own().z + turn * SLICES;
    let m = tiles[k * PITCH_M + own().x];
    let n = tiles[START_N + k * PITCH_N + own().y];
    sums[0] = fma(m, n.xxxx, sums[0]);
    sums[1] = fma(m, n.yyyy, sums[1]);
    sums[2] = fma(m, n.zzzz, sums[2]);
    sums[3] = fma(m, n.wwww, sums[3]);
}

fn prior_at(m: u32, n: u32) -> f32 {
    let at = oriented(min(vec2u(m, n), size - 1u));
    return prior(at.x, at.y);
}

fn priors(m: vec4u, n: u32) -> vec4f {
    return vec4f(prior_at(m.x, n), prior_at(m.y, n), prior_at(m.z, n), prior_at(m.w, n));
}

fn finish_at(m: u32, n: u32, segment: u32, sum: f32, before: f32) {
    if m < size.x && n < size.y {
        let at = oriented(vec2u(m, n));
        finish(at.x, at.y, segment, sum, before);
    }
}

fn run(group: u32) {
    size = oriented(extent().xy);
    let across = div_ceil(size.x, TILE_M);
    let down = div_ceil(size.y, TILE_N);
    let segment = group / (across * down);
    if segment >= div_ceil(extent().z, SEGMENT) {
        return;
    }
    corner = vec2u(group % across * TILE_M, group / across % down * TILE_N);
    let k_start = segment * SEGMENT;
    k_end = min(k_start + SEGMENT, extent().z);

    if STARTS_FROM_PRIOR && own().z == 0u {
        let m = quad_rows(corner.x + own().x, QUADS_M, size.x);
        let n = quad_rows(corner.y + own().y, QUADS_N, size.y);
        sums = mat4x4f(priors(m, n.x), priors(m, n.y), priors(m, n.z), priors(m, n.w));
    }

    // The next tiles are on their way from memory while these are multiplied.
    for (var k = k_start; ; k += DEPTH) {
        if k < k_end {
            fetch_tiles(k);
        }
        if k > k_start {
            multiply_tiles();
        }
        workgroupBarrier();
        if k >= k_end {
            break;
        }
        stash_tiles();
        workgroupBarrier();
    }

    let mine = (own().z * TILE_N + own().y) * QUADS_M + own().x;
    tiles[mine] = sums[0];
    tiles[mine + QUADS_N * QUADS_M] = sums[1];
    tiles[mine + 2u * QUADS_N * QUADS_M] = sums[2];
    tiles[mine + 3u * QUADS_N * QUADS_M] = sums[3];
    workgroupBarrier();
    for (var quad = thread; quad < TILE_N * QUADS_M; quad += THREADS) {
        var sum = tiles[quad];
        for (var slice = 1u; slice < SLICES; slice++) {
            sum += tiles[slice * TILE_N * QUADS_M + quad];
        }
        let m = corner.x + quad % QUADS_M + QUADS_M * vec4u(0u, 1u, 2u, 3u);
        let n = corner.y + quad / QUADS_M;
        let before = priors(m, n);
        finish_at(m.x, n, segment, sum.x, before.x);
        finish_at(m.y, n, segment, sum.y, before.y);
        finish_at(m.z, n, segment, sum.z, before.z);
        finish_at(m.w, n, segment, sum.w, before.w);
    }
}
