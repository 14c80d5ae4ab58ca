//! One step of each update rule.

use jobs::{Optimizer, Step};

use super::Workload;

impl Workload {
    /// Clips `gradient`, applies weight decay and moves the trainable ones among `weights`, which
    /// begin at [`Step::start`]. `state` is [`Optimizer::state_vectors`] such vectors, end to end.
    ///
    /// # Panics
    /// If a slice is shorter than that.
    pub fn optimize(&self, step: &Step, weights: &mut [f32], gradient: &[f32], state: &mut [f32]) {
        let len = weights.len();
        let within = move |at: usize| at.saturating_sub(step.start as usize).min(len);
        let ranges = || self.trainable.iter().map(|range| within(range.start)..within(range.end));
        let scale = step.clip_norm.map_or(1.0, |limit| {
            let squares: f64 =
                ranges().map(|range| self.instructions.sum_of_squares(&gradient[range])).sum();
            let scale = limit / (squares.sqrt() as f32 + 1e-6);
            if scale > 1.0 { 1.0 } else { scale }
        });
        let update = Update {
            optimizer: step.optimizer,
            rate: step.learning_rate,
            decay: step.weight_decay,
            scale,
            number: step.state.steps_before() as f64 + 1.0,
        };
        let (first, second) = state.split_at_mut(len.min(state.len()));
        for range in ranges() {
            let state =
                [&mut *first, &mut *second].map(|it| it.get_mut(range.clone()).unwrap_or_default());
            let (weights, gradient) = (&mut weights[range.clone()], &gradient[range]);
            self.instructions.vectorized(
                #[inline(always)]
                move || update.apply(weights, gradient, state),
            );
        }
    }
}

#[derive(Clone, Copy)]
struct Update {
    optimizer: Optimizer,
    rate: f32,
    decay: f32,
    /// What clipping multiplies the gradient by.
    scale: f32,
    /// Counted from 1 since the state was zeros.
    number: f64,
}

impl Update {
    #[inline(always)]
    fn apply(self, weights: &mut [f32], gradient: &[f32], [first, second]: [&mut [f32]; 2]) {
        let Self { rate, decay, scale, .. } = self;
        let pairs = weights.iter_mut().zip(gradient);
        match self.optimizer {
            Optimizer::Sgd => {
                for (weight, gradient) in pairs {
                    *weight = decay.mul_add(*weight, gradient * scale).mul_add(-rate, *weight);
                }
            }
            Optimizer::Momentum { momentum, nesterov } => {
                for ((weight, gradient), velocity) in pairs.zip(first) {
                    let gradient = decay.mul_add(*weight, gradient * scale);
                    *velocity = flush_to_zero(momentum.mul_add(*velocity, gradient));
                    let change =
                        if nesterov { momentum.mul_add(*velocity, gradient) } else { *velocity };
                    *weight = change.mul_add(-rate, *weight);
                }
            }
            Optimizer::Adam { beta1, beta2, epsilon, decoupled } => {
                let correction = |beta: f32| 1.0 - libm::pow(f64::from(beta), self.number);
                let step_size = (f64::from(rate) / correction(beta1)) as f32;
                let root_correction = (1.0 / correction(beta2).sqrt()) as f32;
                let (decay, shrink) =
                    if decoupled { (0.0, 1.0 - rate * decay) } else { (decay, 1.0) };
                for (((weight, gradient), mean), square) in pairs.zip(first).zip(second) {
                    let gradient = decay.mul_add(*weight, gradient * scale);
                    *mean = running_mean(*mean, gradient, beta1);
                    *square = running_mean(*square, gradient * gradient, beta2);
                    let change = *mean / square.sqrt().mul_add(root_correction, epsilon);
                    *weight = change.mul_add(-step_size, *weight * shrink);
                }
            }
            Optimizer::Adadelta { rho, epsilon } => {
                for (((weight, gradient), square), moved) in pairs.zip(first).zip(second) {
                    let gradient = decay.mul_add(*weight, gradient * scale);
                    *square = running_mean(*square, gradient * gradient, rho);
                    let change = ((*moved + epsilon) / (*square + epsilon)).sqrt() * gradient;
                    *moved = running_mean(*moved, change * change, rho);
                    *weight = change.mul_add(-rate, *weight);
                }
            }
            other => unreachable!("{other:?} is missing from this backend"),
        }
    }
}

#[inline(always)]
fn running_mean(mean: f32, value: f32, kept: f32) -> f32 {
    flush_to_zero(kept.mul_add(mean, (1.0 - kept) * value))
}

/// State that gets no gradient decays until it sticks among the subnormal numbers, which many
/// processors compute with a hundred times more slowly. This sends it to zero first.
#[inline(always)]
fn flush_to_zero(value: f32) -> f32 {
    if value.abs() < 1e-35 { 0.0 } else { value }
}
