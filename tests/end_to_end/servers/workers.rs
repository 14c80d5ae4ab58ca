//! Four workers of a parameter server, and what the records say that they did.

use jobs::{Op, SampleSet};
use serde_json::{Value, json};
use sim_core::{Record, SimEvent};

use crate::test_dir::TestDir;

/// Each has 30 samples in six batches, and takes 1 s for a batch.
pub fn equal_workers(algorithm: Value) -> TestDir {
    TestDir::on("star", 4)
        .with("training.batch_size", 5)
        .with("hardware.seconds_per_step", 1)
        .with("algorithm", algorithm)
        .with("algorithm.kind", "parameter-server")
}

/// Worker 2 takes 4 s.
pub fn with_a_straggler(algorithm: Value) -> TestDir {
    let slow = json!({ "devices": ["2"], "hardware": { "speed": 0.25 } });
    equal_workers(algorithm).with("groups", json!({ "slow": slow }))
}

/// When each round ended.
pub fn round_ends(records: &[Record]) -> Vec<f64> {
    let end = |record: &Record| match record {
        Record::Event(SimEvent::Round(position)) if position.round > Some(0) => {
            Some(position.time.seconds())
        }
        _ => None,
    };
    records.iter().filter_map(end).collect()
}

/// The worker and the rows of each gradient, in the order in which they were begun.
pub fn batches(records: &[Record]) -> Vec<(usize, Vec<u32>)> {
    let batch = |record: &Record| {
        let Record::Event(SimEvent::Job(job, origin)) = record else { return None };
        let Op::Gradient { samples: SampleSet::Rows(_, rows), .. } = &job.op else { return None };
        Some((origin.device?.index(), rows.to_vec()))
    };
    records.iter().filter_map(batch).collect()
}

/// The server's weights after running the test folder's scenario with these flags.
pub fn final_weights(dir: &TestDir, flags: &str) -> Vec<f32> {
    dir.run(flags);
    dir.model("latest --device server").into_values().flatten().collect()
}
