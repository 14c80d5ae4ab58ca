//! What a run in this process records, with the built-in algorithms.

use pools::ShuffledPool;
use sim_core::{MessageRecord, Outcome, Record, SimEvent};
use swarm_sim::App;
use swarm_sim::internal::{BackendOptions, Experiment};

use crate::test_dir::TestDir;

impl TestDir {
    pub fn outcome(&self) -> Outcome {
        self.simulate(&App::new()).unwrap().0
    }

    pub fn records(&self) -> Vec<Record> {
        self.simulate(&App::new()).unwrap().1
    }

    pub fn messages(&self) -> Vec<MessageRecord> {
        let message = |record| match record {
            Record::Event(SimEvent::Message(message)) => Some(message),
            _ => None,
        };
        self.records().into_iter().filter_map(message).collect()
    }

    pub fn messages_of_kind(&self, kind: &str) -> Vec<MessageRecord> {
        self.messages().into_iter().filter(|message| message.kind == Some(kind)).collect()
    }

    pub fn job_count(&self) -> usize {
        self.records().iter().filter(|it| matches!(it, Record::Event(SimEvent::Job(..)))).count()
    }
}

/// Runs it on a pool that takes the jobs in an order drawn from `seed`.
pub fn shuffled(experiment: &Experiment, seed: u64) -> (Outcome, Vec<Record>) {
    let backend = experiment.backend(&BackendOptions::default()).unwrap().backend;
    let mut records = Vec::new();
    (experiment.simulate(&mut ShuffledPool::new(backend, seed), &mut records).unwrap(), records)
}
