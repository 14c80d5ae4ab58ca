//! An optimizer that is handed its gradients.

use serde::Serialize;
use smallvec::SmallVec;

use crate::engine::{Learner, Work};
use crate::tensor::age::Age;
use crate::tensor::facts::Facts;
use crate::{Optimizer, Tensor};
use jobs::{Op, OptimizerState, Step};

/// An optimizer and its state, for [`Context::apply_gradient`](crate::Context::apply_gradient).
///
/// The default is the scenario's, with its rate, schedule, weight decay and clipping. Keep one for
/// each model or slice that is stepped.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Stepper {
    #[serde(skip)]
    rule: Option<(Optimizer, f64)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<Tensor>,
}

impl Stepper {
    /// This update rule at this constant rate, without weight decay or clipping.
    pub fn with_rule(optimizer: Optimizer, learning_rate: f64) -> Self {
        Self { rule: Some((optimizer, learning_rate)), state: None }
    }

    #[track_caller]
    pub(crate) fn step(
        &mut self,
        learner: &Learner,
        weights: &Tensor,
        gradient: &Tensor,
        epochs: f64,
    ) -> Tensor {
        let (len, given) = (weights.elements(), gradient.elements());
        assert!(len == given, "a gradient of {given} elements does not fit {len} weights");
        let is_whole = len == learner.catalog.weights() as usize;
        let Some(start) = is_whole.then_some(0).or(weights.facts().start) else {
            panic!("a gradient applies to a model or a slice of one; these {len} are neither");
        };
        let step = self.describe(learner, start, epochs);
        let vectors = step.optimizer.state_vectors();
        let inputs: SmallVec<[_; 3]> = [weights, gradient].into_iter().chain(&self.state).collect();
        let fits = self.state.as_ref().is_none_or(|state| state.elements() == len * vectors);
        assert!(fits, "this stepper has stepped other weights; keep one for each slice");

        let work = Work::arithmetic((2 + 4 * vectors as u64) * len as u64);
        let job = learner.job_log.add(Op::Step(step), &inputs, work);
        drop(inputs);
        if vectors > 0 {
            let facts = Facts::optimizer_state(len * vectors, step.state.steps_before() + 1);
            self.state = Some(learner.job_log.output(job.output(1), facts));
        }
        let age =
            Age { steps: weights.age_steps() + 1, epochs, samples: learner.job_log.mean_share() };
        let stepped = learner.job_log.output(job.output(0), Facts { age, ..weights.facts() });
        stepped.descended_from(&[weights]).with_statistics_of(gradient)
    }

    fn describe(&self, learner: &Learner, start: u32, epochs: f64) -> Step {
        let training = &learner.training;
        let (optimizer, rate, decay, clip_norm) = match self.rule {
            Some((optimizer, rate)) => (optimizer, rate, 0.0, None),
            None => (
                training.update_rule(),
                training.rate_at(epochs),
                training.decay(),
                training.clip_norm,
            ),
        };
        let state = match &self.state {
            Some(state) => OptimizerState::Continue { steps_before: state.age_steps() },
            None if optimizer.state_vectors() > 0 => OptimizerState::Start,
            None => OptimizerState::Discard,
        };
        let (learning_rate, weight_decay) = (rate as f32, decay as f32);
        let clip_norm = clip_norm.map(|norm| norm as f32);
        Step { start, optimizer, learning_rate, weight_decay, clip_norm, state }
    }
}
