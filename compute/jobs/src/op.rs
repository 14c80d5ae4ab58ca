//! The algebra of jobs.
//!
//! The lineage stores these types by variant position, so new variants go last.

use std::ops::Range;
use std::sync::Arc;

use keyed_random::Draw;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{
    Binary, Clipping, Compressor, OptimizerState, Ranking, Step, Train, Tuned, Unary, Weighing,
};

/// What a job computes. Each variant states `inputs → outputs`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Op {
    /// `→ model`: freshly drawn weights.
    Initialize(Draw),
    /// `→ tensor`: these very numbers.
    Literal(Arc<[f32]>),
    /// `→ tensor`: one number, repeated.
    Fill {
        /// The number of elements.
        len: u32,
        /// Each element.
        value: f32,
    },
    /// `→ tensor`: elements drawn uniformly from [0, 1).
    Uniform {
        /// The number of elements.
        len: u32,
        /// The stream to draw from.
        draw: Draw,
    },
    /// `model [, optimizer state] [, terms…] → model [, optimizer state]`, as [`Train::state`] and
    /// [`Train::terms`] say.
    Train(Train),
    /// `model → gradient` of the mean loss over one batch, in training mode and without weight
    /// decay or clipping. It is zero at frozen weights and running statistics, and for no samples.
    Gradient {
        /// What the batch is drawn from.
        samples: SampleSet,
        /// The batch is the first that [`Op::Train`] would take with this size and draw.
        batch_size: u32,
        /// The stream of the batch order and dropout masks.
        draw: Draw,
    },
    /// `model → one element for each metric`, in inference mode. Each is NaN for no samples.
    Score {
        /// What the model is scored on.
        samples: SampleSet,
        /// What to report.
        metrics: SmallVec<[Metric; 8]>,
    },
    /// `x₀, x₁, … → Σ wᵢ xᵢ`: w₀x₀, then one fused multiply-add for each further input, in order.
    Combine(SmallVec<[f32; 4]>),
    /// `a, b → a ⊙ b`.
    Multiply,
    /// `tensor → scalar`: the Euclidean norm.
    Norm,
    /// `left, right, a, b → a` if scalar `left` is less than scalar `right`, else `b`. NaN counts as
    /// greater than every number, so that a diverged candidate never wins and is always replaced.
    ChooseIfLess,
    /// `→ tensor`: elements drawn from the standard normal distribution.
    Normal {
        /// The number of elements.
        len: u32,
        /// The stream to draw from.
        draw: Draw,
    },
    /// `tensor → tensor`, element by element.
    Map(Unary),
    /// `a, b → tensor`, element by element. A scalar `b` is paired with every element of `a`.
    Zip(Binary),
    /// `tensor → scalar`: the sum of the elements.
    Sum,
    /// `a, b → scalar`: Σ aᵢbᵢ.
    Dot,
    /// `tensor → tensor`: the elements at these places, which ascend and do not overlap.
    Pick(Arc<[Range<u32>]>),
    /// `tensor, values → tensor` with `values` at these places, as [`Op::Pick`] would take them.
    Put(Arc<[Range<u32>]>),
    /// `x₀, x₁, … → tensor`: all of them, end to end.
    Join,
    /// `weights, gradient [, optimizer state] → weights [, optimizer state]`.
    Step(Step),
    /// `weights [, activations] → activations` that leave the last of the layers.
    Forward(Passage),
    /// `weights [, activations], gradient of the output → gradient of the weights [, gradient of the
    /// activations]`. It repeats the forward pass, in training mode. No running statistic moves.
    Backward(Passage),
    /// `outputs → gradient` of the mean loss over these samples, for which a model gave `outputs`.
    LossGradient(SampleSet),
    /// `outputs → probabilities`: the softmax of each prediction or, for a binary loss, each sigmoid.
    Softmax,
    /// `tensor → tensor [, scalar]`: what is left of it after compression.
    Compress(Compressor, Draw),
    /// `x₀, x₁, … → tensor`: a user's function.
    Function {
        /// The name under which the program registered it.
        name: Arc<str>,
        /// The number of elements that it gives.
        len: u32,
    },
    /// `base, values, mask → tensor`: `values` where `mask` is not zero, and `base` elsewhere.
    Overlay,
    /// As [`Op::Train`], with no layer frozen.
    TrainUnfrozen(Train),
    /// `model → gradient`. It is zero at frozen weights.
    ClippedGradient(Clipping),
    /// `model → what the observation gives`.
    Tuned(Box<Tuned>),
    /// `x₀, x₁, … → [from, inputs]`: squared Euclidean distances. One that is not finite is infinite.
    Distances {
        /// From so many of the first inputs, to each.
        from: u32,
    },
    /// `squared distances [, scalar] → one share for each point`.
    Weigh(Weighing),
    /// `shares, x₀, x₁, … → Σ shareᵢ xᵢ` over those whose share is not zero, whatever the others hold.
    Mix,
    /// `shares, x₀, x₁, … → tensor`: in each coordinate, a mean of those whose share is not zero.
    Ranked(Ranking),
}

/// All that code outside a backend's arithmetic must know of an [`Op`].
#[derive(Clone, Copy, Debug)]
pub struct Description<'a> {
    /// What transcripts and messages call it.
    pub name: &'a str,
    /// How many values it makes.
    pub outputs: usize,
    /// Whether it takes samples or activations through layers.
    pub runs_model: bool,
    /// The samples that it can carry into a model.
    pub learns_from: Option<&'a SampleSet>,
    /// The stream of its batches, which names the device that trains.
    pub batch_draw: Option<Draw>,
    /// How many of its first inputs only choose among the others.
    pub selectors: usize,
    /// Whether a NaN or an infinity in its outputs is its own doing, and a divergence.
    pub can_diverge: bool,
}

impl Op {
    /// The one place that tells the kinds of job apart, for all but the backends.
    #[inline]
    pub fn describe(&self) -> Description<'_> {
        let plain = |name| Description {
            name,
            outputs: 1,
            runs_model: false,
            learns_from: None,
            batch_draw: None,
            selectors: 0,
            can_diverge: true,
        };
        let on_model =
            |name, learns_from| Description { runs_model: true, learns_from, ..plain(name) };
        let two_if = |has_second| if has_second { 2 } else { 1 };
        match self {
            Self::Initialize(_) => plain("initialize"),
            Self::Literal(_) => plain("literal"),
            Self::Fill { .. } => plain("fill"),
            Self::Uniform { .. } => plain("uniform"),
            Self::Train(train) | Self::TrainUnfrozen(train) => {
                let name = if matches!(self, Self::Train(_)) { "train" } else { "train_unfrozen" };
                Description {
                    outputs: two_if(!matches!(train.state, OptimizerState::Discard)),
                    batch_draw: Some(train.draw),
                    ..on_model(name, (!train.phases.is_empty()).then_some(&train.samples))
                }
            }
            Self::Gradient { samples, draw, .. } => {
                Description { batch_draw: Some(*draw), ..on_model("gradient", Some(samples)) }
            }
            Self::Score { .. } => Description { can_diverge: false, ..on_model("score", None) },
            Self::Combine(_) => plain("combine"),
            Self::Multiply => plain("multiply"),
            Self::Norm => plain("norm"),
            Self::ChooseIfLess => {
                Description { selectors: 2, can_diverge: false, ..plain("choose_if_less") }
            }
            Self::Normal { .. } => plain("normal"),
            Self::Map(_) => plain("map"),
            Self::Zip(_) => plain("zip"),
            Self::Sum => plain("sum"),
            Self::Dot => plain("dot"),
            Self::Pick(_) => plain("pick"),
            Self::Put(_) => plain("put"),
            Self::Join => plain("join"),
            Self::Step(Step { state, .. }) => {
                Description { outputs: two_if(*state != OptimizerState::Discard), ..plain("step") }
            }
            Self::Forward(Passage { samples, .. }) => on_model("forward", samples.as_ref()),
            Self::Backward(Passage { samples, .. }) => Description {
                outputs: two_if(samples.is_none()),
                ..on_model("backward", samples.as_ref())
            },
            Self::LossGradient(samples) => {
                Description { learns_from: Some(samples), ..plain("loss_gradient") }
            }
            Self::Softmax => plain("softmax"),
            Self::Compress(compressor, _) => Description {
                outputs: two_if(matches!(compressor, Compressor::Threshold(_))),
                ..plain("compress")
            },
            Self::Function { name, .. } => plain(name),
            Self::Overlay => plain("overlay"),
            Self::ClippedGradient(Clipping { samples, draw, .. }) => Description {
                batch_draw: Some(*draw),
                ..on_model("clipped_gradient", Some(samples))
            },
            Self::Tuned(_) => Description { can_diverge: false, ..on_model("tuned", None) },
            Self::Distances { .. } => Description { can_diverge: false, ..plain("distances") },
            Self::Weigh(_) => plain("weigh"),
            Self::Mix => Description { selectors: 1, ..plain("mix") },
            Self::Ranked(_) => Description { selectors: 1, ..plain("ranked") },
        }
    }

    /// The samples that it reads.
    pub fn samples_mut(&mut self) -> Option<&mut SampleSet> {
        match self {
            Self::Train(Train { samples, .. })
            | Self::TrainUnfrozen(Train { samples, .. })
            | Self::ClippedGradient(Clipping { samples, .. })
            | Self::Gradient { samples, .. }
            | Self::Score { samples, .. }
            | Self::LossGradient(samples) => Some(samples),
            Self::Forward(passage) | Self::Backward(passage) => passage.samples.as_mut(),
            _ => None,
        }
    }

    /// The position of the input that [`Op::ChooseIfLess`] passes on, given its two scalars.
    pub fn choice(left: f32, right: f32) -> usize {
        if left < right || (right.is_nan() && !left.is_nan()) { 2 } else { 3 }
    }

    /// How many values the job makes.
    pub fn outputs(&self) -> usize {
        self.describe().outputs
    }
}

/// Consecutive layers, and the samples that go through them.
///
/// The job's inputs start with the weights of those layers alone and then, unless the layers start
/// the model, the activations that enter them: `[samples, …]` in PyTorch's element order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Passage {
    /// Positions in the model's list of layers. A user's module counts as one layer.
    pub layers: Range<u32>,
    /// What enters the first layer of the model; `None` for layers that come later.
    pub samples: Option<SampleSet>,
    /// The stream of the dropout masks in training mode; `None` for inference mode.
    pub draw: Option<Draw>,
}

/// Samples that a job reads.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SampleSet {
    /// The training samples of the device with this number; none for a server.
    Share(u32),
    /// The samples that this device holds out from training; none for a server.
    HeldOut(u32),
    /// All devices' training samples, in device order.
    Pooled,
    /// The samples set aside for pre-training.
    Pretrain,
    /// A whole split of the data set.
    Whole(Split),
    /// These rows of a split.
    Rows(Split, Arc<[u32]>),
}

/// A part of a data set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Split {
    /// What the devices' shares are drawn from.
    Train,
    /// What settings are tuned on.
    Validation,
    /// What results are reported on.
    Test,
}

/// A measure of a model on some samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    /// The mean of the training loss.
    Loss,
    /// The share of labels or tokens that have the first highest output. With several labels for a sample,
    /// the share of outputs on the right side of zero. NaN in regression.
    Accuracy,
    /// The mean F1 score over the labels that occur or are predicted. NaN in regression.
    MacroF1,
    /// The mean squared error over samples and outputs; labels count as one-hot targets.
    Mse,
    /// The mean absolute error, likewise.
    Mae,
    /// The exponential of the mean cross-entropy, without smoothing or weights. NaN with another loss.
    Perplexity,
}

impl Metric {
    /// Every one.
    #[doc(hidden)]
    pub const ALL: [Self; 6] =
        [Self::Loss, Self::Accuracy, Self::MacroF1, Self::Mse, Self::Mae, Self::Perplexity];
    /// The metric's name in results and in the store.
    pub fn name(self) -> &'static str {
        match self {
            Self::Loss => "loss",
            Self::Accuracy => "accuracy",
            Self::MacroF1 => "macro_f1",
            Self::Mse => "mse",
            Self::Mae => "mae",
            Self::Perplexity => "perplexity",
        }
    }
}
