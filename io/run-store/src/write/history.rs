//! The records of which a run has millions, each kind in a list of its own.

use jobs::Job;
use sim_core::{DeviceState, MessageRecord, Origin, Record, SimEvent, WorkRecord};

use super::encounters::ClosedEncounters;

/// A batch outgrows the processor's caches, so it is sorted out in one pass, into lists that are used again.
#[derive(Default)]
pub(super) struct History {
    pub encounters: ClosedEncounters,
    pub messages: Vec<MessageRecord>,
    pub states: Vec<DeviceState>,
    pub work: Vec<WorkRecord>,
    pub jobs: Vec<(Job, Origin)>,
}

impl History {
    /// Keeps a record of these kinds, and gives back any other.
    pub fn take(&mut self, record: Record) -> Option<Record> {
        match record {
            Record::Event(SimEvent::Encounter(row)) => self.encounters.push(row),
            Record::Event(SimEvent::Message(row)) => self.messages.push(row),
            Record::Event(SimEvent::State(row)) => self.states.push(row),
            Record::Event(SimEvent::Work(row)) => self.work.push(row),
            Record::Event(SimEvent::Job(job, origin)) => self.jobs.push((job, origin)),
            other => return Some(other),
        }
        None
    }

    /// Leaves the jobs and the encounters, which go to the store at a pace of their own.
    pub fn clear_rows(&mut self) {
        self.messages.clear();
        self.states.clear();
        self.work.clear();
    }
}
