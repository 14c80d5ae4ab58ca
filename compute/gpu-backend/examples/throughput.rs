//! Measures the backend alone, on random images of MNIST's size, batched and not.
//!
//! `cargo run --release -p swarm-sim-gpu-backend --features wgpu --example throughput -- MODEL JOBS
//! STEPS BATCH_SIZE ROUNDS`, where `MODEL` is a scenario's `model` section, such as
//! `'{"kind": "lenet"}'`. In each round every job averages its model with a neighbour's, and trains.

use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

use gpu_backend::{GpuBackend, GpuOptions};
use jobs::{Backend, Draw, Metric, Op, Phase, SampleSet, Split, Task, Values};
use keyed_random::Random;
use models::Network;
use models::data::{Dataset, Features, Goal, Partition, Samples, Targets};
use native::{Loss, Workload};
use smallvec::smallvec;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn main() -> Outcome {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [model, jobs, steps, batch_size, rounds] = &arguments[..] else {
        return Err("give MODEL JOBS STEPS BATCH_SIZE ROUNDS".into());
    };
    let (jobs, rounds): (u32, u32) = (jobs.parse()?, rounds.parse()?);
    let phase =
        Phase { steps: steps.parse()?, batch_size: batch_size.parse()?, learning_rate: 0.01 };
    let workload = Arc::new(workload(model, jobs, phase.steps * phase.batch_size)?);
    for batched in [true, false] {
        let started = Instant::now();
        let options = GpuOptions { batched, ..GpuOptions::default() };
        let backend = GpuBackend::new(Arc::clone(&workload), options)?;
        println!("{}, batched: {batched}", backend.hardware());
        println!("  opening: {:.3?}", started.elapsed());
        let model: Values = smallvec![workload.initial_weights(Draw::default()).into()];
        let mut models = vec![model; jobs as usize];
        let steps = u64::from(jobs * phase.steps);
        measure(&backend, "first round", steps, "step", || round(&backend, &mut models, phase))?;
        let rounds = if batched { rounds } else { rounds.div_ceil(jobs) };
        measure(&backend, "later rounds", steps * u64::from(rounds), "step", || {
            (0..rounds).try_for_each(|_| round(&backend, &mut models, phase))
        })?;
        for name in ["first scores", "later scores"] {
            measure(&backend, name, jobs.into(), "model", || score(&backend, &models))?;
        }
        measure(&backend, "reading", jobs.into(), "model", || {
            Ok(models.iter().try_for_each(|model| model[0].to_host().map(drop))?)
        })?;
    }
    Ok(())
}

/// Runs `work` to its end, and prints what each of its `count` units cost.
fn measure(
    backend: &GpuBackend,
    name: &str,
    count: u64,
    unit: &str,
    work: impl FnOnce() -> Outcome,
) -> Outcome {
    let (started, before) = (Instant::now(), backend.counters());
    work()?;
    let after = backend.counters();
    backend.first_non_finite()?;
    let (elapsed, count) = (started.elapsed(), count as f64);
    print!("  {name}: {elapsed:.3?}; a {unit}: {:.2} µs", elapsed.as_secs_f64() * 1e6 / count);
    for ((counter, after), (_, before)) in after.into_iter().zip(before).take(3) {
        print!(", {:.3} {counter}", (after - before) as f64 / count);
    }
    println!();
    Ok(())
}

fn round(backend: &GpuBackend, models: &mut Vec<Values>, phase: Phase) -> Outcome {
    let pairs = models.iter().zip(models.iter().cycle().skip(1));
    let means = pairs.map(|(own, other)| Task {
        job: None,
        op: Op::Combine(smallvec![0.5, 0.5]),
        inputs: smallvec![own[0].clone(), other[0].clone()],
    });
    let means = backend.run_batch(0, means.collect())?;
    let trainings = (0..).zip(means).map(|(device, inputs)| {
        let draw = Draw { device, counter: 0 };
        let train = backend_conformance::sgd(SampleSet::Share(device), &[phase], draw);
        Task { job: None, op: Op::Train(train), inputs }
    });
    *models = backend.run_batch(0, trainings.collect())?;
    Ok(())
}

fn score(backend: &GpuBackend, models: &[Values]) -> Outcome {
    let metrics = smallvec![Metric::Loss, Metric::Accuracy];
    let op = Op::Score { samples: SampleSet::Whole(Split::Test), metrics };
    let tasks =
        models.iter().map(|model| Task { job: None, op: op.clone(), inputs: model.clone() });
    for scores in backend.run_batch(0, tasks.collect())? {
        scores[0].to_host()?;
    }
    Ok(())
}

fn workload(model: &str, jobs: u32, share: u32) -> Outcome<Workload> {
    const TRAIN_ROWS: u32 = 60_000;
    let mut random = Random::shared(1, "images");
    let mut samples = |count: usize| Samples {
        count,
        features: Features::Bytes(
            (0..count * 196).flat_map(|_| random.bits().to_le_bytes()).collect(),
        ),
        targets: Targets::Labels((0..count).map(|_| random.below(10) as u32).collect()),
    };
    let dataset = Dataset {
        shape: vec![1, 28, 28],
        goal: Goal::Classes((0..10).map(|label| label.to_string()).collect()),
        train: samples(TRAIN_ROWS as usize),
        validation: samples(0),
        test: samples(1000),
    };
    let mut partition = Partition::default();
    for device in 0..jobs {
        partition.train.push((0..share).map(|row| (device * share + row) % TRAIN_ROWS));
    }
    let network = Network::new(&serde_json::from_str(model)?, &dataset.shape, 10)?;
    Ok(Workload::new(network, dataset.into(), partition.into(), Loss::CrossEntropy, &[], 1)?)
}
