//! The jobs that a device can ask for.

use crate::{
    Aggregation, Context, Device, KeptState, Model, Samples, Scalar, Stepper, Tensor, Time,
    TrainOptions, Training,
};
use jobs::Metric;

/// Arithmetic. Each call charges simulated time and returns at once.
impl<D: Device> Context<'_, D> {
    /// The scenario's `training` section.
    pub fn training(&self) -> &Training {
        &self.simulator.learner().training
    }

    /// The weights to start from: the same for all devices, unless the scenario or the algorithm's
    /// [`Plan`](crate::Plan) says otherwise.
    pub fn initial_model(&mut self) -> Model {
        self.simulator.initial_model()
    }

    /// Newly drawn weights, with the frozen layers of the start.
    pub fn random_model(&mut self) -> Model {
        let draw = self.simulator.next_draw();
        self.simulator.learner().initialize(draw)
    }

    /// `model` after the scenario's training on this device's samples. With none, it is unchanged.
    #[track_caller]
    pub fn train(&mut self, model: &Model) -> Model {
        self.train_with(model, &TrainOptions::default())
    }

    /// As [`Context::train`], with some of the scenario's settings replaced.
    #[track_caller]
    pub fn train_with(&mut self, model: &Model, options: &TrainOptions) -> Model {
        let (own, draw) = (self.samples(), self.simulator.next_draw());
        // Another optimizer could not make sense of the scenario's optimizer's state.
        let keeps =
            self.training().optimizer_state == KeptState::Keep && options.optimizer.is_none();
        let mut state = keeps.then(|| self.simulator.optimizer_state().take());
        let trained = self.simulator.learner().train(model, &own, options, draw, state.as_mut());
        if let Some(state) = state {
            *self.simulator.optimizer_state() = state;
        }
        self.simulator.note_training(model, &trained);
        trained
    }

    /// As [`Context::train_with`], but the optimizer goes on from `state` (zeros for `None`) and
    /// leaves its new state there, to be kept or sent with the model. Plain SGD has none.
    #[track_caller]
    pub fn train_with_state(
        &mut self,
        model: &Model,
        options: &TrainOptions,
        state: &mut Option<Tensor>,
    ) -> Model {
        let (own, draw) = (self.samples(), self.simulator.next_draw());
        let trained = self.simulator.learner().train(model, &own, options, draw, Some(state));
        self.simulator.note_training(model, &trained);
        trained
    }

    /// How long [`Context::train`] would keep this device busy with `model`.
    pub fn training_time(&self, model: &Model) -> Time {
        self.simulator.work_time(self.simulator.learner().training_work(model, &self.samples()))
    }

    /// The gradient of the loss on one random batch of this device's samples. It counts as a step,
    /// and carries the running statistics that the batch leaves.
    #[track_caller]
    pub fn gradient(&mut self, model: &Model) -> Tensor {
        let (own, draw) = (self.samples(), self.simulator.next_draw());
        let batch_size = self.training().batch_at(own.len(), model.age_epochs());
        self.simulator.learner().gradient(model, &own, batch_size, draw)
    }

    /// The gradient of the mean loss on all of `batch`; zeros if that is empty. It counts as a step. Under DP-SGD, a
    /// range of shuffled samples stands for a Poisson batch of that size.
    #[track_caller]
    pub fn gradient_on(&mut self, model: &Model, batch: &Samples) -> Tensor {
        let draw = self.simulator.next_draw();
        self.simulator.learner().gradient(model, batch, batch.len(), draw)
    }

    /// `weights`, a model or a slice of one, after one step of `stepper` against `gradient`.
    /// `epochs` is how far training had come before this step, which the rate's schedule runs on.
    /// The result has the running statistics that the gradient carries.
    ///
    /// # Panics
    /// If the lengths differ.
    #[track_caller]
    pub fn apply_gradient(
        &mut self,
        stepper: &mut Stepper,
        weights: &Tensor,
        gradient: &Tensor,
        epochs: f64,
    ) -> Tensor {
        let stepped = stepper.step(self.simulator.learner(), weights, gradient, epochs);
        self.simulator.note_training(weights, &stepped);
        stepped
    }

    /// What `rule` makes of these tensors, whatever the scenario's `aggregation` is. It keeps no cache.
    ///
    /// # Panics
    /// If there are none, their lengths differ, or the rule lacks a setting or has one that it would ignore.
    #[track_caller]
    pub fn aggregate(&mut self, rule: &Aggregation, tensors: &[&Tensor]) -> Tensor {
        assert!(!tensors.is_empty(), "a rule needs at least one tensor");
        assert!(rule.cache.is_none(), "cache: a rule that is called keeps none; remove it");
        rule.check(usize::MAX).unwrap_or_else(|fault| panic!("{fault}"));
        self.simulator.prepare_aggregator();
        let terms =
            Vec::from_iter(tensors.iter().map(|&tensor| (1.0 / tensors.len() as f32, tensor)));
        self.simulator.learner().aggregator.borrow_mut().aggregate(rule, &terms, false)
    }

    /// Whether a mean is only that: the scenario has neither an `aggregation` rule nor a server's noise. If not,
    /// write whatever averages received tensors with [`Tensor::mean`] or [`Tensor::weighted_mean`].
    pub fn means_are_plain(&self) -> bool {
        self.simulator.learner().aggregator.borrow().is_plain()
    }

    /// Takes the time of so many floating-point operations, for work that is modelled and not done.
    pub fn spend(&mut self, flops: u64) {
        self.simulator.learner().job_log.charge(flops);
    }

    /// The mean loss on this device's samples; NaN if it has none.
    #[track_caller]
    pub fn loss(&mut self, model: &Model) -> Scalar {
        self.score(model, Metric::Loss, &self.samples())
    }

    /// Any metric on any samples that this device can reach; NaN if there are none.
    #[track_caller]
    pub fn score(&mut self, model: &Model, metric: Metric, samples: &Samples) -> Scalar {
        self.simulator.learner().score(model, metric, samples)
    }

    /// The number itself. This takes no simulated time, but the whole event loop waits until the
    /// pool has computed it, so read late, or choose with [`Scalar::if_less`].
    pub fn read(&mut self, scalar: &Scalar) -> f32 {
        scalar.0.job_log().note_read(&scalar.0);
        self.simulator.read(scalar.0.id())
    }
}
