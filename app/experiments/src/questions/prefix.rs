//! Finds the last checkpoint of a run up to which a variation of it computes the same.
//!
//! Both replay their hooks with no arithmetic. A job is a pure function, so while they ask for the same
//! jobs on the same samples, they have the same values.

use std::collections::{BTreeMap, BTreeSet};

use device_api::DeviceId;
use jobs::{Floats, Op, SampleSet, ValueId};
use pools::IdlePool;
use run_store::{Run, Store};
use sim_core::{
    LatestSaved, Record, Recorder, Resumption, RunError, Saved, SimEvent, Simulation, Stepwise,
};

use crate::scenario::Scenario;
use crate::{Cancel, Error, Experiment};

/// The hash of what was computed, up to a number that was read or a checkpoint.
type Mark = [u8; 16];

/// `None` if all must be computed anew.
pub(super) fn find(
    mut store: Store,
    run: &Run,
    [parent, child]: [&Experiment; 2],
    latest: &LatestSaved,
    cancel: &Cancel,
) -> Result<Option<Resumption>, Error> {
    let other_data = &child.loaded_inputs.without_data - &parent.loaded_inputs.without_data;
    let mut stored = BTreeMap::from_iter(store.checkpoints(run)?);
    // The last is taken after the end, which a variation does not share.
    stored.pop_last();
    let Some((&last, _)) =
        stored.last_key_value().filter(|_| scores_carry_over(run, parent, child))
    else {
        return Ok(None);
    };
    let (reads, mut marks) = (store.reads(run)?, Vec::new());
    replay(parent, reads.clone(), &BTreeSet::new(), cancel, |mark, checkpoint| {
        marks.push(mark);
        checkpoint.is_none_or(|(number, _)| number < last)
    })?;
    let (mut marks, mut shared) = (marks.into_iter(), Vec::new());
    replay(child, reads, &other_data, cancel, |mark, checkpoint| {
        let is_same = marks.next() == Some(mark);
        let kept = checkpoint.filter(|(number, jobs)| is_same && stored.get(number) == Some(jobs));
        shared.extend(kept.map(|(number, _)| number));
        is_same && marks.len() > 0
    })?;
    Ok(store.fork(run, &shared, latest)?)
}

/// Whether the child's scores of the same models, and what it decides by them, follow from those stored.
fn scores_carry_over(run: &Run, parent: &Experiment, child: &Experiment) -> bool {
    let [before, after] = [parent, child]
        .map(|it| (&it.loaded_inputs.left_out.devices, &it.loaded_inputs.without_data));
    let (plan, stops_by_score) =
        (&child.evaluation_plan, child.scenario.stop.is_some_and(|it| it.score.is_some()));
    let mut of_servers = plan.views.iter().filter(|view| view.server.is_some());
    let is_on_training_samples =
        |set: usize| matches!(plan.sets[set].samples, SampleSet::Rows(jobs::Split::Train, _));
    // Of a server that is scored on each device's samples, only the mean is stored.
    let is_stored = of_servers.all(|view| match view.candidates[..] {
        [(device, set)] if Some(device) == view.server => {
            before == after || !is_on_training_samples(set)
        }
        _ => false,
    });
    // Attacks, rules and noise go by more than the jobs show, and these scores by more than the models.
    let Scenario { aggregation, privacy, evaluation, .. } = &child.scenario;
    let is_plain = aggregation.is_none()
        && privacy.is_none()
        && child.scenario.attacks().next().is_none()
        && evaluation.fine_tune.is_none()
        && !evaluation.membership_audit;
    is_plain && is_stored && (before == after || !stops_by_score) && run.devices_diverged.is_none()
}

/// Replays for as long as `see` returns true. It gets each mark, and a checkpoint's number and jobs.
fn replay(
    experiment: &Experiment,
    reads: Vec<f32>,
    other_data: &BTreeSet<DeviceId>,
    cancel: &Cancel,
    see: impl FnMut(Mark, Option<(u32, u64)>) -> bool,
) -> Result<(), Error> {
    let resumption = Resumption {
        checkpoint: u32::MAX,
        saved: Box::new(NeverReached),
        reads: reads.into_iter(),
        non_finite_job: None,
        non_finite_score_time: None,
        parent: None,
    };
    let simulation = Simulation { resumption: Some(resumption), ..experiment.simulation() };
    let (mut pool, mut marker) =
        (IdlePool::default(), Marker { hasher: Default::default(), other_data, see });
    // Whatever ends a replay only ends what is shared. A real fault comes again in the run.
    if let Ok(mut run) = Stepwise::start(simulation, &mut pool, &mut marker) {
        while !cancel.is_cancelled() && run.step() == Ok(true) {}
    }
    if cancel.is_cancelled() { Err(Error::Interrupted) } else { Ok(()) }
}

struct Marker<'a, F> {
    hasher: blake3::Hasher,
    /// A job on these devices' samples is another than the parent's, however alike they look.
    other_data: &'a BTreeSet<DeviceId>,
    see: F,
}

impl<F: FnMut(Mark, Option<(u32, u64)>) -> bool> Recorder for Marker<'_, F> {
    fn record(&mut self, record: Record) -> Result<(), RunError> {
        let Record::Event(event) = record else { return Ok(()) };
        let (bytes, checkpoint) = match &event {
            SimEvent::Job(job, _) if self.reads_other_data(&job.op) => {
                return Err(RunError::Interrupted);
            }
            SimEvent::Job(..) | SimEvent::Read(_) => (postcard::to_stdvec(&event), None),
            SimEvent::State(it) => (
                postcard::to_stdvec(&("state", it.device, it.time, it.encounter_index, it.model)),
                None,
            ),
            SimEvent::Round(it) => (postcard::to_stdvec(&("round", it.time, it.round)), None),
            SimEvent::Checkpoint(it) => {
                let facts =
                    ("checkpoint", it.ids_hash, it.position.time, it.position.encounter_index);
                (postcard::to_stdvec(&facts), Some((it.number, it.jobs)))
            }
            _ => return Ok(()),
        };
        self.hasher.update(&bytes.expect("events can be serialized"));
        let is_marked = checkpoint.is_some() || matches!(event, SimEvent::Read(_));
        let mark =
            || *self.hasher.finalize().as_bytes().first_chunk().expect("a hash has 32 bytes");
        if is_marked && !(self.see)(mark(), checkpoint) {
            Err(RunError::Interrupted)
        } else {
            Ok(())
        }
    }
}

impl<F> Marker<'_, F> {
    fn reads_other_data(&self, op: &Op) -> bool {
        let samples = if let Op::Score { samples, .. } = op {
            Some(samples)
        } else {
            op.describe().learns_from
        };
        match samples {
            Some(&SampleSet::Share(device)) => self.other_data.contains(&DeviceId(device)),
            Some(SampleSet::Pooled) => !self.other_data.is_empty(),
            _ => false,
        }
    }
}

struct NeverReached;

impl Saved for NeverReached {
    fn jobs(&self) -> u64 {
        u64::MAX
    }

    fn load(&mut self, _: ValueId) -> Result<Floats, RunError> {
        Err(RunError::Interrupted)
    }
}
