//! The jobs that move weights.

use keyed_random::Draw;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{Metric, Op, Passage, SampleSet};

/// A stretch of training.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Train {
    /// What it trains on. With no samples there are no phases, and the model comes back as it was.
    pub samples: SampleSet,
    /// The steps to take, with schedules already worked out.
    pub phases: SmallVec<[Phase; 1]>,
    /// The update rule.
    pub optimizer: Optimizer,
    /// As in PyTorch: added to the gradient after clipping, but decoupled for AdamW. Zero is off.
    pub weight_decay: f32,
    /// As PyTorch's `clip_grad_norm_`: scales the gradient by min(1, this / (norm + 10⁻⁶)).
    pub clip_norm: Option<f32>,
    /// Where the optimizer's state comes from and goes.
    pub state: OptimizerState,
    /// The stream of the batch order and dropout masks.
    pub draw: Draw,
    /// What changes the loss.
    pub terms: Terms,
}

/// Changes to the loss of a [`Train`] job. Each that is set takes one more input, in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    /// With an anchor, this times (weights − anchor) is added to each gradient, before clipping.
    pub proximal: Option<f32>,
    /// A model-sized correction is added to each gradient, before clipping.
    pub correction: bool,
    /// With `[samples, outputs]` targets in the order of the samples, each sample's target is this
    /// share of its given one, plus the rest of its own.
    pub soft_targets: Option<f32>,
}

impl Terms {
    /// How many inputs they take.
    pub fn inputs(self) -> usize {
        self.are_set().into_iter().filter(|&is_set| is_set).count()
    }

    /// Takes the anchor, the correction and the targets off the end of a job's checked inputs.
    pub fn take<T>(self, mut pop: impl FnMut() -> Option<T>) -> [Option<T>; 3] {
        let mut taken = [None, None, None];
        for (place, is_set) in taken.iter_mut().zip(self.are_set()).rev() {
            *place = if is_set { pop() } else { None };
        }
        taken
    }

    fn are_set(self) -> [bool; 3] {
        [self.proximal.is_some(), self.correction, self.soft_targets.is_some()]
    }
}

/// One step of an optimizer with a given gradient, on a model or on consecutive weights of one.
/// Frozen weights and running statistics stay as they are.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// Where the weights start in the model.
    pub start: u32,
    /// The update rule. Its state vectors are as long as the weights.
    pub optimizer: Optimizer,
    /// The learning rate.
    pub learning_rate: f32,
    /// As [`Train::weight_decay`].
    pub weight_decay: f32,
    /// As [`Train::clip_norm`], by the norm of this gradient alone.
    pub clip_norm: Option<f32>,
    /// Where the optimizer's state comes from and goes.
    pub state: OptimizerState,
}

impl Train {
    /// The number of steps in all phases.
    pub fn steps(&self) -> u64 {
        self.phases.iter().map(|phase| u64::from(phase.steps)).sum()
    }
}

/// Steps with one rate and one batch size. The samples are shuffled when a phase starts and whenever
/// they run out; the last batch before that may be short.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Phase {
    /// The number of steps.
    pub steps: u32,
    /// From 1 to the number of samples.
    pub batch_size: u32,
    /// The learning rate.
    pub learning_rate: f32,
}

/// An update rule, each as `torch.optim` defines it. A variant keeps its fields, so that it can be
/// written out; a rule with more options will be a new variant.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[serde(rename_all = "snake_case")]
pub enum Optimizer {
    /// Plain stochastic gradient descent.
    Sgd,
    /// SGD with a velocity, without dampening.
    Momentum {
        /// How much of the velocity is kept in each step.
        momentum: f32,
        /// Whether to look ahead.
        nesterov: bool,
    },
    /// Adam or AdamW.
    Adam {
        /// The decay of the first moment.
        beta1: f32,
        /// The decay of the second moment.
        beta2: f32,
        /// Added to the denominator.
        epsilon: f32,
        /// Whether weight decay bypasses the moments, which makes it AdamW.
        decoupled: bool,
    },
    /// Adadelta.
    Adadelta {
        /// The decay of both running means.
        rho: f32,
        /// Added under both roots.
        epsilon: f32,
    },
}

impl Optimizer {
    /// The state is this many model-sized vectors, end to end: the velocity; the first and second
    /// moments; or the mean squared gradient and the mean squared update. It starts as zeros.
    #[doc(hidden)]
    pub fn state_vectors(self) -> usize {
        match self {
            Self::Sgd => 0,
            Self::Momentum { .. } => 1,
            Self::Adam { .. } | Self::Adadelta { .. } => 2,
        }
    }
}

/// What a job does with the optimizer's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum OptimizerState {
    /// Starts from zeros and throws the state away.
    Discard,
    /// Starts from zeros; the state is the second output.
    Start,
    /// The state is an input, and the second output.
    Continue {
        /// The steps that the state has seen, for Adam's bias correction.
        steps_before: u64,
    },
}

impl OptimizerState {
    /// The steps that the state has seen.
    pub fn steps_before(self) -> u64 {
        match self {
            Self::Continue { steps_before } => steps_before,
            Self::Discard | Self::Start => 0,
        }
    }
}

/// One piece of a step of DP-SGD: the sum of some samples' gradients, each clipped, and noise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clipping {
    /// What the batch is drawn from.
    pub samples: SampleSet,
    /// The chance of each to be in the batch.
    pub rate: f64,
    /// Each gradient is scaled by min(1, this / (its norm + 10⁻⁶)), as in Opacus.
    pub clip_norm: f32,
    /// That of the normal noise on each trained element.
    pub deviation: f32,
    /// Which piece of the batch it takes, from 0.
    pub piece: u32,
    /// How many there are, so that several threads can share a step.
    pub pieces: u32,
    /// The stream of the batch, which all its pieces share.
    pub draw: Draw,
}

/// A model that is trained only to be looked at.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tuned {
    /// It has no terms, and keeps no state.
    pub train: Train,
    /// What is then done with it.
    pub observation: Observation,
}

/// Each is its namesake in [`Op`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Observation {
    Score(SampleSet, SmallVec<[Metric; 8]>),
    Forward(Passage),
}

impl From<Observation> for Op {
    fn from(observation: Observation) -> Self {
        match observation {
            Observation::Score(samples, metrics) => Self::Score { samples, metrics },
            Observation::Forward(passage) => Self::Forward(passage),
        }
    }
}
