//! A log of jobs, with reference counts.

use std::cell::RefCell;
use std::ops::Sub;
use std::rc::{Rc, Weak};

use smallvec::SmallVec;

use super::{Aggregator, Catalog};
use crate::tensor::facts::{Facts, Role};
use crate::tensor::kinds::{Frozen, Kinds, Layout};
use crate::{Keys, Tensor};
use jobs::{Job, JobId, Op, ValueId};

/// Arithmetic that costs simulated time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    pub steps: u64,
    /// Floating-point operations, those of the steps included.
    pub flops: u64,
    /// How far those steps fall short of whole ones, as a pipeline stage's do, in billionths of a step.
    pub spared: u64,
}

impl Work {
    const PARTS_OF_A_STEP: f64 = 1e9;

    /// So many operations, outside any training step.
    pub fn arithmetic(flops: u64) -> Self {
        Self { flops, ..Self::default() }
    }

    /// A step that does only this share of a whole one's work.
    pub(crate) fn partial_step(share: f64, flops: u64) -> Self {
        Self { steps: 1, flops, spared: ((1.0 - share) * Self::PARTS_OF_A_STEP).round() as u64 }
    }

    /// How many whole steps it amounts to.
    pub fn whole_steps(&self) -> f64 {
        self.steps as f64 - self.spared as f64 / Self::PARTS_OF_A_STEP
    }
}

impl Sub for Work {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        Self {
            steps: self.steps - earlier.steps,
            flops: self.flops.wrapping_sub(earlier.flops),
            spared: self.spared.wrapping_sub(earlier.spared),
        }
    }
}

/// What all clones of one handle share.
pub(crate) struct Entry {
    pub id: ValueId,
    pub facts: Facts,
    pub job_log: JobLog,
    /// The arithmetic on the longest chain of jobs that leads to it.
    pub chain_flops: u64,
    /// Whether a device's update is in it without the server's noise.
    pub is_exposed: bool,
    /// Its place among the live values, or else the entry that has that.
    slot: Result<u32, Rc<Entry>>,
}

impl Drop for Entry {
    fn drop(&mut self) {
        let Ok(slot) = self.slot else { return };
        let mut log = self.job_log.0.borrow_mut();
        log.live[slot as usize] = VACANT;
        log.vacant.push(slot);
        log.live_elements -= u64::from(self.facts.len);
        log.released.push(self.id);
    }
}

const VACANT: ValueId = ValueId(u64::MAX);

/// One run's jobs and live values. Clones share it.
#[derive(Clone, Default)]
pub struct JobLog(Rc<RefCell<State>>);

#[derive(Default)]
struct State {
    model_len: u32,
    model_layout: Option<Rc<Layout>>,
    private: Keys,
    /// It holds tensors, which hold this.
    aggregator: Weak<RefCell<Aggregator>>,
    mean_share: f32,
    /// Whether tensors keep what compression must know of their descent.
    tracks_provenance: bool,
    jobs_made: u64,
    work: Work,
    new_jobs: Vec<Job>,
    released: Vec<ValueId>,
    live: Vec<ValueId>,
    vacant: Vec<u32>,
    live_elements: u64,
    /// Those of the inputs and outputs of the last job, and of the largest.
    job_elements: u64,
    job_elements_max: u64,
    /// Those of the last job's inputs that its outputs have not yet matched.
    unmatched_elements: u64,
    grown_elements: u64,
    /// The longest chain that leads to the last job, to any job, and to any value that was read.
    job_chain_flops: u64,
    job_is_exposed: bool,
    chain_flops_max: u64,
    read_chain_flops: u64,
}

impl JobLog {
    pub(crate) fn new(
        catalog: &dyn Catalog,
        tracks_provenance: bool,
        aggregator: &Rc<RefCell<Aggregator>>,
    ) -> Self {
        let (model_len, model) = (catalog.weights(), catalog.outline());
        let model_layout =
            Layout::new(model_len as usize, model.statistics.clone(), model.frozen.clone());
        let mean_share = catalog.mean_share() as f32;
        let (private, aggregator) = (model.private.clone(), Rc::downgrade(aggregator));
        let log = State {
            model_len,
            model_layout,
            private,
            aggregator,
            mean_share,
            tracks_provenance,
            ..State::default()
        };
        Self(Rc::new(RefCell::new(log)))
    }

    pub(crate) fn mean_share(&self) -> f32 {
        self.0.borrow().mean_share
    }

    pub(crate) fn aggregator(&self) -> Option<Rc<RefCell<Aggregator>>> {
        self.0.borrow().aggregator.upgrade()
    }

    pub(crate) fn private(&self) -> Keys {
        self.0.borrow().private.clone()
    }

    /// Takes simulated time, with no job.
    pub(crate) fn charge(&self, flops: u64) {
        let work = &mut self.0.borrow_mut().work;
        work.flops = work.flops.wrapping_add(flops);
    }

    /// The jobs that `code` makes take no simulated time.
    pub fn for_free<T>(&self, code: impl FnOnce() -> T) -> T {
        let (before, result) = (self.work(), code());
        self.0.borrow_mut().work = before;
        result
    }

    /// Of an untrained model.
    pub(crate) fn model_facts(&self, frozen: Frozen) -> Facts {
        let log = self.0.borrow();
        let kinds = log.model_layout.clone().map(|layout| Kinds::of_model(layout, frozen));
        Facts { len: log.model_len, role: Role::MODEL, start: Some(0), kinds, ..Facts::default() }
    }

    pub(crate) fn tracks_provenance(&self) -> bool {
        self.0.borrow().tracks_provenance
    }

    /// Whether the two are of one run.
    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    /// # Panics
    /// If the tensor is another run's.
    pub fn assert_owns(&self, tensor: &Tensor) {
        assert!(self.is(&tensor.job_log()), "a tensor from another run cannot be used in this one");
    }

    /// Adds a job, each of whose outputs then needs a [handle](Self::output).
    pub fn add(&self, op: Op, inputs: &[&Tensor], work: Work) -> JobId {
        inputs.iter().for_each(|input| self.assert_owns(input));
        let mut log = self.0.borrow_mut();
        let id = JobId(log.jobs_made);
        log.jobs_made += 1;
        log.work.steps += work.steps;
        log.work.flops = log.work.flops.wrapping_add(work.flops);
        log.work.spared = log.work.spared.wrapping_add(work.spared);
        log.job_elements = inputs.iter().map(|input| input.elements() as u64).sum();
        log.unmatched_elements = distinct_elements(inputs);
        let before =
            inputs.iter().map(|input| input.chain_flops()).fold(log.read_chain_flops, u64::max);
        log.job_is_exposed = inputs.iter().any(|input| input.is_exposed());
        log.job_chain_flops = before.saturating_add(work.flops);
        log.chain_flops_max = log.chain_flops_max.max(log.job_chain_flops);
        let inputs = inputs.iter().map(|input| input.id()).collect();
        log.new_jobs.push(Job { id, op, inputs, flops: work.flops });
        id
    }

    /// Adds a job with one output.
    pub fn make(&self, op: Op, inputs: &[&Tensor], flops: u64, facts: Facts) -> Tensor {
        self.output(self.add(op, inputs, Work::arithmetic(flops)).output(0), facts)
    }

    pub(crate) fn fill(&self, facts: Facts, value: f32) -> Tensor {
        self.make(Op::Fill { len: facts.len, value }, &[], 0, facts)
    }

    /// The handle to an output of the last job.
    pub fn output(&self, id: ValueId, facts: Facts) -> Tensor {
        let mut log = self.0.borrow_mut();
        let slot = log.vacant.pop().unwrap_or_else(|| {
            log.live.push(VACANT);
            log.live.len() as u32 - 1
        });
        log.live[slot as usize] = id;
        log.live_elements += u64::from(facts.len);
        log.job_elements += u64::from(facts.len);
        log.job_elements_max = log.job_elements_max.max(log.job_elements);
        let matched = log.unmatched_elements.min(facts.len.into());
        log.unmatched_elements -= matched;
        log.grown_elements += u64::from(facts.len) - matched;
        let (job_log, chain_flops) = (self.clone(), log.job_chain_flops);
        Tensor::new(Entry {
            id,
            facts,
            job_log,
            chain_flops,
            is_exposed: log.job_is_exposed,
            slot: Ok(slot),
        })
    }

    /// Another handle to the value of `tensor`, which says other things of it. It takes no job.
    pub(crate) fn alias(&self, tensor: &Tensor, facts: Facts) -> Tensor {
        self.alias_exposed(tensor, facts, tensor.is_exposed())
    }

    pub(crate) fn alias_exposed(&self, tensor: &Tensor, facts: Facts, is_exposed: bool) -> Tensor {
        let (id, chain_flops) = (tensor.id(), tensor.chain_flops());
        Tensor::new(Entry {
            id,
            facts,
            job_log: self.clone(),
            chain_flops,
            is_exposed,
            slot: Err(tensor.entry()),
        })
    }

    /// No later job can start before this value is computed.
    pub(crate) fn note_read(&self, value: &Tensor) {
        let mut log = self.0.borrow_mut();
        log.read_chain_flops = log.read_chain_flops.max(value.chain_flops());
    }

    /// The arithmetic of all jobs so far, over that of the longest chain among them.
    pub fn parallelism(&self) -> f64 {
        let log = self.0.borrow();
        log.work.flops.max(1) as f64 / log.chain_flops_max.max(1) as f64
    }

    #[inline]
    pub fn jobs_made(&self) -> u64 {
        self.0.borrow().jobs_made
    }

    /// The work of all jobs so far. Subtract an earlier total to get the work in between.
    #[inline]
    pub fn work(&self) -> Work {
        self.0.borrow().work
    }

    /// The size of the inputs and outputs of the largest job since the last call.
    pub fn take_largest_job_bytes(&self) -> u64 {
        std::mem::take(&mut self.0.borrow_mut().job_elements_max) * size_of::<f32>() as u64
    }

    /// By how much jobs' outputs have exceeded their inputs since the last call. It follows from the
    /// sizes alone, so that no kind of job can be forgotten.
    #[inline]
    pub fn take_grown_bytes(&self) -> u64 {
        std::mem::take(&mut self.0.borrow_mut().grown_elements) * size_of::<f32>() as u64
    }

    /// Moves out the jobs made, and the values whose last handle went, since the last call.
    #[inline]
    pub fn drain(&self, jobs: &mut Vec<Job>, released: &mut Vec<ValueId>) {
        let mut log = self.0.borrow_mut();
        jobs.append(&mut log.new_jobs);
        released.append(&mut log.released);
    }

    /// Every value that has a handle, in ascending order.
    pub fn live_values(&self) -> Vec<ValueId> {
        let mut live = self.0.borrow().live.clone();
        live.retain(|&id| id != VACANT);
        live.sort_unstable();
        live
    }

    /// The size of those values.
    #[inline]
    pub fn live_bytes(&self) -> u64 {
        self.0.borrow().live_elements * size_of::<f32>() as u64
    }
}

/// An input that is named twice is in memory once.
fn distinct_elements(inputs: &[&Tensor]) -> u64 {
    let mut sizes: SmallVec<[_; 4]> =
        inputs.iter().map(|input| (input.id(), input.elements() as u64)).collect();
    sizes.sort_unstable();
    sizes.dedup();
    sizes.iter().map(|(_, elements)| elements).sum()
}
