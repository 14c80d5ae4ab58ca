//! Turns requests to train and score into jobs.

use std::cell::RefCell;
use std::rc::Rc;

use smallvec::{SmallVec, smallvec};

use super::{Accountant, Aggregator, Catalog, JobLog, Work};
use crate::tensor::age::Age;
use crate::tensor::facts::Facts;
use crate::tensor::kinds::Frozen;
use crate::tensor::statistics::Share;
use crate::training::TrainingSchedule;
use crate::{Model, Optimizer, Protection, Samples, Scalar, Tensor, TrainOptions, Training};
use jobs::{Draw, Metric, Op, OptimizerState, Phase, SampleSet, Terms, Train};

/// A backward pass costs about twice a forward pass.
const PASSES_IN_A_STEP: u64 = 3;

/// Makes the jobs that involve the model.
pub struct Learner {
    pub job_log: JobLog,
    /// How the device whose hook is running trains.
    pub training: Training,
    /// The model and the data.
    pub catalog: Rc<dyn Catalog>,
    /// The model whose frozen layers every drawn one gets; `None` if no layer is frozen.
    pub frozen_from: Option<Model>,
    /// `Some` if the scenario has `privacy`.
    pub accountant: Option<Rc<RefCell<Accountant>>>,
    pub aggregator: Rc<RefCell<Aggregator>>,
}

impl Learner {
    /// A learner with an empty job log. `any_compresses` says whether any device does.
    pub fn new(training: Training, catalog: Box<dyn Catalog>, any_compresses: bool) -> Self {
        let aggregator = Rc::default();
        let job_log = JobLog::new(&*catalog, any_compresses, &aggregator);
        Self {
            job_log,
            training,
            catalog: catalog.into(),
            frozen_from: None,
            accountant: None,
            aggregator,
        }
    }

    pub fn samples(&self, set: SampleSet) -> Samples {
        Samples::new(set, Rc::clone(&self.catalog))
    }

    /// The weights that all devices start from: these very ones, or newly drawn.
    pub fn shared_start(&self, weights: Option<std::sync::Arc<[f32]>>, draw: Draw) -> Model {
        let op = weights.map_or(Op::Initialize(draw), Op::Literal);
        self.job_log.make(op, &[], 0, self.job_log.model_facts(Frozen::Shared))
    }

    /// Newly drawn weights, around the frozen layers that all share. Trained layers on top of
    /// different frozen ones could not be averaged.
    pub fn initialize(&self, draw: Draw) -> Model {
        let facts = self.job_log.model_facts(Frozen::Shared);
        let mut model = self.job_log.make(Op::Initialize(draw), &[], 0, facts.clone());
        if let Some(shared) = &self.frozen_from {
            let frozen = &self.catalog.outline().frozen;
            model = model.put_flat(frozen, &shared.pick_flat(frozen), facts);
        }
        model.descended_from(&[])
    }

    /// The shared start after training all its layers, frozen ones too, on the samples set aside for
    /// that. Schedules start afresh afterwards.
    pub fn pretrain(&self, start: &Model, options: &TrainOptions, draw: Draw) -> Model {
        let samples = self.samples(SampleSet::Pretrain);
        let schedule = self.training.training_schedule(options, [samples.len(); 2], 0.0);
        let work = self.work(schedule.steps, schedule.samples_seen);
        let train = self.describe(schedule, &samples, options, draw);
        let is_frozen = !self.catalog.outline().frozen.is_empty();
        let op = if is_frozen { Op::TrainUnfrozen(train) } else { Op::Train(train) };
        self.job_log.output(self.job_log.add(op, &[start], work).output(0), start.facts())
    }

    /// What fine-tunes a model on these samples to be scored; `None` if there are none.
    pub fn tuning(&self, set: SampleSet, options: &TrainOptions, draw: Draw) -> Option<Train> {
        let samples = self.samples(set);
        let schedule = self.training.training_schedule(options, [samples.len(); 2], 0.0);
        (schedule.steps > 0).then(|| self.describe(schedule, &samples, options, draw))
    }

    /// A training with no terms, which keeps no state.
    fn describe(
        &self,
        schedule: TrainingSchedule,
        on: &Samples,
        options: &TrainOptions,
        draw: Draw,
    ) -> Train {
        Train {
            samples: on.set.clone(),
            phases: schedule.phases,
            optimizer: options.optimizer.unwrap_or_else(|| self.training.update_rule()),
            weight_decay: self.training.decay() as f32,
            clip_norm: self.training.clip_norm.map(|norm| norm as f32),
            state: OptimizerState::Discard,
            draw,
            terms: Terms::default(),
        }
    }

    fn training_schedule(
        &self,
        options: &TrainOptions,
        samples: &Samples,
        model: &Model,
    ) -> TrainingSchedule {
        let (own, mean) = (samples.len(), self.catalog.mean_share());
        let is_share = matches!(samples.set, SampleSet::Share(_));
        let sizes = [own, if is_share { mean } else { own.max(mean) }];
        self.training.training_schedule(options, sizes, model.age_epochs())
    }

    /// With `kept`, the optimizer's state is taken from it, if it holds one, and put back.
    #[track_caller]
    pub(crate) fn train(
        &self,
        model: &Model,
        own: &Samples,
        options: &TrainOptions,
        draw: Draw,
        kept: Option<&mut Option<Tensor>>,
    ) -> Model {
        self.assert_is_model(model);
        let samples = options.samples.as_ref().unwrap_or(own);
        samples.assert_whole();
        let schedule = self.training_schedule(options, samples, model);
        let is_client = self.protection() == Some(Protection::Client);
        if schedule.steps == 0 || is_client && self.spend(draw, 1.0, 1) == 0 {
            return model.clone();
        }
        let optimizer = options.optimizer.unwrap_or_else(|| self.training.update_rule());
        let kept = kept.filter(|_| optimizer.state_vectors() > 0);
        let mut inputs: SmallVec<[&Tensor; 2]> = smallvec![model];
        let (state, steps_before) = match kept.as_deref() {
            None => (OptimizerState::Discard, 0),
            Some(None) => (OptimizerState::Start, 0),
            Some(Some(state)) => {
                let wanted = model.elements() * optimizer.state_vectors();
                assert!(state.elements() == wanted, "this is not the state of this optimizer");
                inputs.push(state);
                let steps_before = state.age_steps();
                (OptimizerState::Continue { steps_before }, steps_before)
            }
        };
        let (mut steps, epochs) = (schedule.steps, schedule.epochs_after);
        let work = self.work(steps, schedule.samples_seen);
        let terms = self.terms(options, samples, &mut inputs);
        let train = Train { state, terms, ..self.describe(schedule, samples, options, draw) };
        let frozen = model.kinds().and_then(|kinds| kinds.frozen);
        let facts = |steps: u64| {
            let age =
                Age { steps: model.age_steps() + steps, epochs, samples: samples.len() as f32 };
            Facts { age, ..self.job_log.model_facts(frozen.unwrap_or(Frozen::Own)) }
        };
        let (trained, new_state);
        if self.protection() == Some(Protection::DpSgd) {
            let weights;
            (weights, new_state, steps) = self.train_by_dp_sgd(&train, samples, &inputs);
            trained = if steps > 0 {
                self.job_log.alias(&weights, facts(steps)).descended_from(&[model])
            } else {
                model.clone()
            };
        } else {
            let job = self.job_log.add(Op::Train(train), &inputs, work);
            let state_facts = Facts::optimizer_state(
                model.elements() * optimizer.state_vectors(),
                steps_before + steps,
            );
            new_state = (state != OptimizerState::Discard)
                .then(|| self.job_log.output(job.output(1), state_facts));
            trained = self.job_log.output(job.output(0), facts(steps)).descended_from(&[model]);
        }
        drop(inputs);
        kept.into_iter().for_each(|kept| kept.clone_from(&new_state));
        if is_client { self.released(&trained, Some(model), draw) } else { trained }
    }

    /// Also appends the terms' tensors to `inputs`.
    #[track_caller]
    fn terms<'a>(
        &self,
        options: &'a TrainOptions,
        samples: &Samples,
        inputs: &mut SmallVec<[&'a Tensor; 2]>,
    ) -> Terms {
        let TrainOptions { proximal, correction, soft_targets, .. } = options;
        for tensor in proximal.iter().map(|(_, anchor)| anchor).chain(correction) {
            self.assert_is_model(tensor);
            inputs.push(tensor);
        }
        if let Some((_, targets)) = soft_targets {
            self.assert_are_outputs(targets, samples);
            inputs.push(targets);
        }
        Terms {
            proximal: proximal.as_ref().map(|&(mu, _)| mu),
            correction: correction.is_some(),
            soft_targets: soft_targets.as_ref().map(|&(share, _)| share),
        }
    }

    pub(crate) fn training_work(&self, model: &Model, own: &Samples) -> Work {
        let schedule = self.training_schedule(&TrainOptions::default(), own, model);
        self.work(schedule.steps, schedule.samples_seen)
    }

    #[track_caller]
    pub(crate) fn gradient(
        &self,
        model: &Model,
        samples: &Samples,
        batch_size: usize,
        draw: Draw,
    ) -> Tensor {
        self.assert_is_model(model);
        samples.assert_whole();
        if samples.is_empty() {
            return model.filled_like(0.0);
        }
        match self.protection() {
            None => self.plain_gradient(model, samples, batch_size, draw),
            Some(Protection::Client) if self.spend(draw, 1.0, 1) == 1 => {
                self.released(&self.plain_gradient(model, samples, batch_size, draw), None, draw)
            }
            Some(Protection::Client) => model.filled_like(0.0),
            Some(Protection::DpSgd) => {
                // Any random batch becomes a Poisson batch, which is what the accountant assumes.
                let drawn_from = samples.drawn_from.clone().map(|set| self.samples(set));
                let source = drawn_from.as_ref().unwrap_or(samples);
                if self.spend(draw, batch_size as f64 / source.len() as f64, 1) == 0 {
                    return model.filled_like(0.0);
                }
                self.assert_distinct(source);
                self.noisy_gradient(model, (source, batch_size as u32), &[], draw)
            }
        }
    }

    pub(super) fn gradient_facts(&self) -> Facts {
        self.job_log.model_facts(Frozen::Shared).of_update()
    }

    fn plain_gradient(
        &self,
        model: &Model,
        samples: &Samples,
        batch_size: usize,
        draw: Draw,
    ) -> Tensor {
        let (samples, batch_size) = (samples.set.clone(), batch_size as u32);
        let work = self.work(1, batch_size.into());
        let mut facts = self.gradient_facts();
        let statistics = &self.catalog.outline().statistics;
        if statistics.is_empty() {
            let job = self.job_log.add(Op::Gradient { samples, batch_size, draw }, &[model], work);
            return self.job_log.output(job.output(0), facts);
        }
        // One pass gives both: a step of no length moves the statistics, and its velocity is the gradient.
        let step = Train {
            samples,
            phases: smallvec![Phase { steps: 1, batch_size, learning_rate: 0.0 }],
            optimizer: Optimizer::Momentum { momentum: 0.0, nesterov: false },
            weight_decay: 0.0,
            clip_norm: None,
            state: OptimizerState::Start,
            draw,
            terms: Terms::default(),
        };
        let job = self.job_log.add(Op::Train(step), &[model], work);
        let [moved, gradient] =
            [0, 1].map(|at| self.job_log.output(job.output(at), Facts::plain(model.elements())));
        facts.kinds.iter_mut().for_each(|kinds| kinds.statistics = Some(Share::WHOLE));
        gradient.put_flat(statistics, &moved.pick_flat(statistics), facts)
    }

    #[track_caller]
    pub(crate) fn score(&self, model: &Model, metric: Metric, samples: &Samples) -> Scalar {
        self.assert_is_model(model);
        samples.assert_whole();
        let op = Op::Score { samples: samples.set.clone(), metrics: smallvec![metric] };
        let flops = self.catalog.forward_flops().saturating_mul(samples.len() as u64);
        Scalar(self.job_log.make(op, &[model], flops, Facts::plain(1)))
    }

    pub(super) fn work(&self, steps: u64, samples_seen: u64) -> Work {
        let flops = (PASSES_IN_A_STEP * self.catalog.forward_flops()).saturating_mul(samples_seen);
        Work { steps, ..Work::arithmetic(flops) }
    }

    #[track_caller]
    pub(crate) fn assert_are_outputs(&self, tensor: &Tensor, samples: &Samples) {
        let (given, count, each) =
            (tensor.elements(), samples.len(), self.catalog.outline().outputs());
        assert!(
            given == count * each,
            "{given} elements are not {each} outputs for each of {count} samples"
        );
    }

    #[track_caller]
    pub(crate) fn assert_is_model(&self, model: &Model) {
        let (given, wanted) = (model.elements(), self.catalog.weights() as usize);
        assert!(given == wanted, "a tensor of {given} elements is no model: a model has {wanted}");
    }
}
