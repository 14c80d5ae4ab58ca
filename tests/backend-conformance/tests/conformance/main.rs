//! The native backend passes the suite, and a backend with a flaw does not.

use std::collections::HashSet;
use std::mem::{Discriminant, discriminant};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use jobs::{Backend, JobError, JobId, Op, Task, Values};
use native::{Instructions, NativeBackend, Workload};
use serde::Deserialize;
use serde::de::value::{Error, U32Deserializer};

#[test]
fn native_passes_every_case() {
    let report = backend_conformance::run(|workload| {
        NativeBackend::new(workload).map(|backend| Arc::new(backend) as Arc<dyn Backend>)
    });
    assert_eq!(report.declined, []);
}

#[test]
fn every_instruction_set_gives_the_same_bits_on_random_graphs() {
    for seed in 0..300 {
        let (workload, weights) = backend_conformance::random_graph(seed);
        let bits = |set| {
            let native =
                NativeBackend::new(Arc::new(Workload::clone(&workload).with_instructions(set)));
            let outcomes = backend_conformance::outcomes(&native.unwrap(), &weights).concat();
            Vec::from_iter(outcomes.into_iter().map(f32::to_bits))
        };
        let all = Vec::from_iter(Instructions::available().into_iter().map(bits));
        assert!(all.iter().all(|it| *it == all[0]), "seed {seed}\n{}", workload.network());
    }
}

/// The native backend, with each task tampered with first.
struct Flawed {
    native: NativeBackend,
    tamper: fn(&mut Task),
}

impl Backend for Flawed {
    fn name(&self) -> &'static str {
        "flawed"
    }

    fn hardware(&self) -> String {
        self.native.hardware()
    }

    fn run(&self, mut task: Task) -> Result<Values, JobError> {
        (self.tamper)(&mut task);
        self.native.run(task)
    }

    fn first_non_finite(&self) -> Result<Option<JobId>, JobError> {
        self.native.first_non_finite()
    }
}

fn run_flawed(case: &str, tamper: fn(&mut Task)) {
    let _ = backend_conformance::run_matching(case, |workload| {
        NativeBackend::new(workload).map(|native| Arc::new(Flawed { native, tamper }) as _)
    });
}

#[test]
fn every_operation_has_a_case() {
    static SEEN: LazyLock<Mutex<HashSet<Discriminant<Op>>>> = LazyLock::new(Mutex::default);
    run_flawed("", |task| _ = SEEN.lock().unwrap().insert(discriminant(&task.op)));
    // serde refuses the position after the last variant as no "variant index".
    let next = Op::deserialize(U32Deserializer::<Error>::new(SEEN.lock().unwrap().len() as u32));
    let is_past_the_last = next.is_err_and(|error| error.to_string().contains("variant index"));
    assert!(is_past_the_last, "give the new operation a case, as in `src/vectors.rs`");
}

#[test]
#[should_panic(
    expected = "optimizer/adamw: job 3 (train), model, `0.weight` (stride 1) against PyTorch"
)]
fn a_weight_decay_that_is_a_tenth_off_is_caught() {
    run_flawed("optimizer/adamw", |task| {
        if let Op::Train(train) = &mut task.op {
            train.weight_decay *= 1.1;
        }
    });
}

#[test]
#[should_panic(expected = "train gives other bits")]
fn a_last_bit_that_depends_on_earlier_jobs_is_caught() {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    run_flawed("dense/linear", |task| {
        if let Op::Train(train) = &mut task.op {
            train.phases[0].learning_rate += 3e-8 * CALLS.fetch_add(1, Ordering::Relaxed) as f32;
        }
    });
}

#[test]
#[should_panic(expected = "after a non-finite literal, first_non_finite is Ok(None)")]
fn an_unreported_nan_is_caught() {
    run_flawed("edges/non_finite_is_reported", |task| task.job = None);
}
