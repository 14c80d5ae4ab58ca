//! Runs a scenario twice, side by side on different pools, and finds where the two diverge.

mod hashing;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use jobs::{Job, Op};
use pools::{MemoryBudget, ShuffledPool, ThreadPool};
use serde::Serialize;
use sim_core::{Event, Origin, Pool, Record, Recorder, RunError, SimEvent, Simulation, Telemetry};

use self::hashing::HashingBackend;
use crate::experiment::InputCache;
use crate::loading::{Choice, Source};
use crate::running::spill_for;
use crate::{BackendOptions, Cancel, Error, Registry};

/// How far one run may get ahead of the other.
const STEPS_AHEAD_MAX: usize = 1024;

#[derive(Default, Serialize)]
pub struct Verdict {
    /// On threads, and on one thread in a shuffled order.
    pub digests: [String; 2],
    /// How many events the two had in common, up to any in which they acted differently.
    pub events: u64,
    /// The first event that differs in any way, as each run had it; null where a run had ended.
    pub first_difference: Option<[Option<Event>; 2]>,
    /// The first in which a device acted differently, if only its state differed before.
    pub first_action: Option<[Option<Event>; 2]>,
    /// The first job that gave different numbers for the same inputs.
    pub impure_job: Option<String>,
    /// The first device whose state differed only in the order of a map's keys.
    pub unordered_state: Option<String>,
    #[serde(skip)]
    acted_differently: bool,
    /// Of the jobs that both asked for alike: the hook, and the name of a user's function.
    #[serde(skip)]
    same_jobs: Vec<(Origin, Option<Arc<str>>)>,
}

impl Verdict {
    /// Even if the difference happens not to reach the digest this time.
    pub fn runs_differ(&self) -> bool {
        self.digests[0] != self.digests[1] || self.acted_differently || self.impure_job.is_some()
    }
}

pub struct Verification<'a> {
    pub registry: &'a Registry,
    pub source: &'a Source<'a>,
    pub backend: &'a BackendOptions,
    pub threads: NonZeroUsize,
    pub cancel: &'a Cancel,
}

/// An event, and its jobs in full.
struct Step {
    event: Event,
    jobs: Vec<(Job, Origin)>,
}

struct StepSender {
    steps: SyncSender<Step>,
    jobs: Vec<(Job, Origin)>,
    cancel: Cancel,
}

impl Recorder for StepSender {
    fn record(&mut self, record: Record) -> Result<(), RunError> {
        match record {
            Record::Event(SimEvent::Job(job, origin)) => self.jobs.push((job, origin)),
            // Nobody listens once the runs have diverged, but their digests are still wanted.
            Record::Telemetry(Telemetry::Transcript(event)) => {
                _ = self.steps.send(Step { event: *event, jobs: std::mem::take(&mut self.jobs) })
            }
            Record::Telemetry(Telemetry::Progress { .. }) if self.cancel.is_cancelled() => {
                return Err(RunError::Interrupted);
            }
            _ => {}
        }
        Ok(())
    }
}

/// The result of one of the two runs.
struct Trial {
    digest: String,
    hashes: Vec<u64>,
    contacts: Arc<sim_core::Contacts>,
}

impl Verification<'_> {
    pub fn run(&self) -> Result<Verdict, Error> {
        let (mut verdict, [one, other]) = std::thread::scope(|scope| {
            let [(first, one), (second, other)] = [false, true].map(|is_shuffled| {
                let (sender, receiver) = sync_channel(STEPS_AHEAD_MAX);
                (scope.spawn(move || self.trial(is_shuffled, sender)), receiver)
            });
            let verdict = Verdict::of([one, other]);
            let trials = [first, second]
                .map(|trial| trial.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            (verdict, trials)
        });
        let (one, other) = (one?, other?);
        let outputs = one.hashes.iter().zip(&other.hashes);
        let impure = verdict.same_jobs.iter().zip(outputs).find(|(_, (one, other))| one != other);
        verdict.impure_job = impure.map(|((origin, function), _)| {
            let place = origin.describe(|device| one.contacts.label(device));
            let job = function
                .as_ref()
                .map_or("a job".to_owned(), |name| format!("the function `{name}`"));
            format!("{place}: {job}")
        });
        Ok(Verdict { digests: [one.digest, other.digest], ..verdict })
    }

    fn trial(&self, is_shuffled: bool, steps: SyncSender<Step>) -> Result<Trial, Error> {
        let experiment =
            self.source.prepare(self.registry, &Choice::default(), &mut InputCache::default())?;
        if !is_shuffled {
            for warning in &experiment.loaded_inputs.warnings {
                tracing::warn!("{warning}");
            }
        }
        let backend = Arc::new(HashingBackend::new(experiment.backend(self.backend)?.backend));
        let mut pool: Box<dyn Pool> = match is_shuffled {
            true => Box::new(ShuffledPool::new(backend.clone(), experiment.scenario.seed)),
            false => {
                let spill = spill_for(None, &MemoryBudget::of_this_machine());
                Box::new(ThreadPool::spilling(backend.clone(), self.threads, Some(spill))?)
            }
        };
        let simulation = Simulation { is_transcribed: true, ..experiment.simulation() };
        let digest = simulation
            .run(
                &mut *pool,
                &mut StepSender { steps, jobs: Vec::new(), cancel: self.cancel.clone() },
            )?
            .digest;
        Ok(Trial { digest, hashes: backend.take(), contacts: experiment.loaded_inputs.contacts })
    }
}

impl Verdict {
    fn of(runs: [Receiver<Step>; 2]) -> Self {
        let mut verdict = Self::default();
        loop {
            let steps = runs.each_ref().map(|run| run.recv().ok());
            let is_same_action = match &steps {
                [None, None] => return verdict,
                [Some(one), Some(other)] => verdict.add(one, other),
                _ => false,
            };
            if !is_same_action {
                verdict.acted_differently = true;
                let events = steps.map(|step| step.map(|step| step.event));
                match verdict.first_difference {
                    None => verdict.first_difference = Some(events),
                    Some(_) => verdict.first_action = Some(events),
                }
                return verdict;
            }
        }
    }

    /// Whether the device acted alike.
    fn add(&mut self, one: &Step, other: &Step) -> bool {
        // By their bytes, since a NaN equals nothing.
        let bytes = |job: &(Job, Origin)| postcard::to_stdvec(job).unwrap_or_default();
        let pairs = one.jobs.iter().zip(&other.jobs);
        let same =
            pairs.take_while(|(one, other)| one == other || bytes(one) == bytes(other)).count();
        self.same_jobs.extend(one.jobs[..same].iter().map(|(job, origin)| match &job.op {
            Op::Function { name, .. } => (*origin, Some(Arc::clone(name))),
            _ => (*origin, None),
        }));
        let has_same_jobs = same == one.jobs.len().max(other.jobs.len());
        let (one, other) = (&one.event, &other.event);
        let bits = |event: &Event| event.reads.iter().map(|x| x.to_bits()).collect::<Vec<_>>();
        let is_same_action = has_same_jobs
            && (one.time, &one.device, &one.hook) == (other.time, &other.device, &other.hook)
            && (&one.sent, &one.timers, bits(one)) == (&other.sent, &other.timers, bits(other));
        if !is_same_action {
            return false;
        }
        self.events += 1;
        if one.state != other.state {
            self.first_difference
                .get_or_insert_with(|| [one, other].map(|event| Some(event.clone())));
        } else if self.unordered_state.is_none() {
            let [text, other_text] = [one, other].map(|event| event.state.to_string());
            self.unordered_state = (text != other_text).then(|| one.device.clone());
        }
        true
    }
}

#[cfg(test)]
mod tests;
