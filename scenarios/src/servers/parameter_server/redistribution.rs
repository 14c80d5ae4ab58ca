//! Sharing out the samples before training, for `balance`, `steal` and `colocate`.
//!
//! ```text
//! coordinator ◄── its samples, and its time for a batch ── each worker
//! coordinator ── a new share, a backup of the next worker's ──► each worker
//! ```
//!
//! All samples pass through the coordinator, since workers need not be linked to each other, and
//! each crossing is paid for. A device that starts without samples gets none.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use device_api::{Context, Random, Samples, Time};

use super::ParameterServer;
use super::messages::Upload;
use super::shard::ranges;
use crate::pooling::pooled;

/// Gives each worker its share, and its batches in a step. Those left with none are left out.
pub(super) fn redistribute(
    cx: &mut Context<ParameterServer>,
    mut uploads: Vec<Upload>,
) -> Vec<(Upload, u32)> {
    let settings = cx.settings();
    uploads.retain(|upload| !upload.samples.is_empty());
    let mut loads = vec![settings.batches_per_step; uploads.len()];
    if settings.balance && !uploads.is_empty() {
        let idle: Vec<_> = uploads.iter().map(|upload| (upload.batch_time, 0)).collect();
        let round = uploads.len() as u64 * u64::from(settings.batches_per_step);
        loads = loads_by_speed(&idle, round, &mut cx.random());
        let pool = pooled(&uploads, |upload| &upload.samples);
        for (upload, positions) in uploads.iter_mut().zip(cut(pool.len(), &loads)) {
            upload.samples = pool.range(positions);
        }
    }
    if settings.colocate && !uploads.is_empty() {
        place_by_keys(cx, &mut uploads);
    }
    uploads.into_iter().zip(loads).filter(|(upload, _)| !upload.samples.is_empty()).collect()
}

/// Cuts `0..count` in these proportions.
fn cut(count: usize, weights: &[u32]) -> impl Iterator<Item = std::ops::Range<usize>> {
    let total: u128 = weights.iter().map(|&weight| u128::from(weight)).sum();
    let place = move |before: u128| (count as u128 * before / total) as usize;
    weights.iter().scan(0, move |before, &weight| {
        let start = place(*before);
        *before += u128::from(weight);
        Some(start..place(*before))
    })
}

/// The loads of workers, each with its time for a batch and its load so far, after `batches` more.
/// Each goes to the worker that would end it first, then to the less loaded, and then at random.
pub(super) fn loads_by_speed(
    workers: &[(Time, u32)],
    batches: u64,
    random: &mut Random,
) -> Vec<u32> {
    let mut loads: Vec<u32> = workers.iter().map(|&(_, load)| load).collect();
    let mut next_end = |worker: usize, load: u32| {
        Reverse((workers[worker].0 * u64::from(load + 1), load, random.bits(), worker))
    };
    let mut ends: BinaryHeap<_> = (0..loads.len()).map(|it| next_end(it, loads[it])).collect();
    for _ in 0..batches {
        let Some(Reverse((.., worker))) = ends.pop() else { break };
        loads[worker] += 1;
        ends.push(next_end(worker, loads[worker]));
    }
    loads
}

/// Gives each sample to a worker of the shard whose weights it touches most, while those have
/// room. A worker belongs to the shard on its host or, without one, to each shard in turn.
fn place_by_keys(cx: &Context<ParameterServer>, uploads: &mut [Upload]) {
    let (pool, shards) = (pooled(uploads, |upload| &upload.samples), cx.servers().len());
    let shard_of = |(turn, upload): (usize, &Upload)| {
        let is_local = |server| cx.host_of(server) == cx.host_of(upload.owner);
        cx.servers().position(is_local).unwrap_or(turn % shards)
    };
    let shard_of: Vec<usize> = uploads.iter().enumerate().map(shard_of).collect();
    let sizes: Vec<usize> = cut(pool.len(), &vec![1; uploads.len()]).map(|it| it.len()).collect();
    let mut room = vec![0; shards];
    shard_of.iter().zip(&sizes).for_each(|(&shard, size)| room[shard] += size);

    let mut placed = vec![Vec::new(); shards];
    for (sample, touches) in touches_by_need(cx, &pool) {
        let open = (0..shards).filter(|&shard| placed[shard].len() < room[shard]);
        let best = open.max_by_key(|&shard| (touches[shard], Reverse(shard)));
        placed[best.expect("there is room for every sample")].push(sample);
    }
    for ((upload, shard), size) in uploads.iter_mut().zip(shard_of).zip(sizes) {
        let left = placed[shard].len() - size;
        upload.samples = pool.select(placed[shard].drain(left..));
    }
}

/// How many weights of each shard each sample touches, beyond those that any sample does. The
/// samples with the most to lose in another shard come first.
fn touches_by_need(cx: &Context<ParameterServer>, pool: &Samples) -> Vec<(usize, Vec<usize>)> {
    let weights = cx.model_outline().layers.iter().map(|layer| layer.weights.end).max();
    let ranges = ranges(cx, weights.unwrap_or(0));
    let count = |samples: Samples| {
        let keys = samples.touched_weights();
        ranges.iter().map(move |range| keys.within(range.clone()).len())
    };
    let always: Vec<usize> = count(pool.range(0..0)).collect();
    let of_sample = |sample| {
        let touches = count(pool.select([sample])).zip(&always).map(|(all, always)| all - always);
        (sample, touches.collect::<Vec<_>>())
    };
    let mut samples: Vec<_> = (0..pool.len()).map(of_sample).collect();
    samples
        .sort_by_key(|(_, it)| Reverse(it.iter().max().zip(it.iter().min()).map(|(a, b)| a - b)));
    samples
}
