//! The update rules of `Workload::optimize`, as operations on whole vectors that stay on the GPU.

use burn::tensor::{Bool, Tensor};
use jobs::{Optimizer, Train};
use native::workload::Batch;

use super::sums::norm;

/// A model in training.
pub(super) struct Trainee {
    pub weights: Tensor<1>,
    /// [`Optimizer::state_vectors`] vectors.
    pub state: Vec<Tensor<1>>,
}

impl Trainee {
    /// `fixed` marks the weights that must not move, if there are any. Their gradient is zero.
    pub fn optimize(
        &mut self,
        train: &Train,
        batch: &Batch,
        mut gradient: Tensor<1>,
        fixed: Option<&Tensor<1, Bool>>,
    ) {
        if let Some(limit) = train.clip_norm {
            gradient = gradient.clone() * ((norm(gradient) + 1e-6).recip() * limit).clamp_max(1.0);
        }
        let mut weights = self.weights.clone();
        if matches!(train.optimizer, Optimizer::Adam { decoupled: true, .. }) {
            weights = weights * (1.0 - batch.learning_rate * train.weight_decay);
        } else if train.weight_decay != 0.0 {
            gradient = gradient + weights.clone() * train.weight_decay;
            if let Some(fixed) = fixed {
                gradient = gradient.mask_fill(fixed.clone(), 0.0);
            }
        }
        let weights = weights - self.direction(train, batch.step, gradient) * batch.learning_rate;
        self.weights = match fixed {
            Some(fixed) => weights.mask_where(fixed.clone(), self.weights.clone()),
            None => weights,
        };
    }

    /// Updates the state, and gives what the rate multiplies.
    fn direction(&mut self, train: &Train, step: u64, gradient: Tensor<1>) -> Tensor<1> {
        match train.optimizer {
            Optimizer::Sgd => gradient,
            Optimizer::Momentum { momentum, nesterov } => {
                self.state[0].inplace(|velocity| velocity * momentum + gradient.clone());
                let velocity = self.state[0].clone();
                if nesterov { velocity * momentum + gradient } else { velocity }
            }
            Optimizer::Adam { beta1, beta2, epsilon, .. } => {
                let steps = train.state.steps_before().saturating_add(step + 1);
                let correction = |beta: f32| 1.0 - libm::pow(f64::from(beta), steps as f64);
                let mean = self.running_mean(0, gradient.clone(), beta1) / correction(beta1);
                let square = self.running_mean(1, gradient.square(), beta2) / correction(beta2);
                mean / (square.sqrt() + epsilon)
            }
            Optimizer::Adadelta { rho, epsilon } => {
                let square = self.running_mean(0, gradient.clone().square(), rho);
                let change =
                    ((self.state[1].clone() + epsilon) / (square + epsilon)).sqrt() * gradient;
                self.running_mean(1, change.clone().square(), rho);
                change
            }
            other => unreachable!("{other:?} is missing from this backend"),
        }
    }

    fn running_mean(&mut self, vector: usize, value: Tensor<1>, kept: f32) -> Tensor<1> {
        self.state[vector].inplace(|mean| mean * kept + value * (1.0 - kept));
        self.state[vector].clone()
    }
}
