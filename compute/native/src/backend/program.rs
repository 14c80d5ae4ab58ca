//! The stages that the kernels run, and the buffers of their gradients.

use std::ops::Range;
use std::sync::Arc;

use models::{Backward, Flow, Link, Map, ModelFile, ValueId};

use super::activation::Function;
use super::convolution::{Convolution, Depthwise, Tiled};
use super::dense::Dense;
use super::dropout::DropoutStage;
use super::embedding::Embedding;
use super::moving::Movement;
use super::normalization::Normalization;
use super::pooling::Pooling;
use super::products::{Product, Projection};
use super::recurrent::Recurrent;
use super::softmax::Softmax;

/// The buffer for a part of a gradient that is then added to the rest.
pub const SPARE: usize = 0;

/// A graph after fusing. Between stages, images have their channels last.
#[derive(Debug)]
pub struct Program {
    pub steps: Vec<Step>,
    /// The elements of each value for one sample.
    pub widths: Vec<usize>,
    pub backward: Backward,
    /// The buffer that holds each value's gradient.
    pub gradient_buffers: Vec<usize>,
    /// A larger batch is taken in pieces, which bounds a thread's memory.
    pub samples_max: usize,
    /// Unless it is for training, and a stage mixes samples.
    needs_whole_batch: bool,
}

#[derive(Debug)]
pub struct Step {
    pub stage: Stage,
    pub inputs: Vec<ValueId>,
    /// Whether any tensor of its own is trained.
    pub trains: bool,
}

#[derive(Debug)]
pub enum Stage {
    Dense(Dense),
    Convolution(Box<Convolution>),
    Tiled(Box<Tiled>),
    Pooling(Pooling),
    Activation(Function),
    Dropout(DropoutStage),
    Normalization(Normalization),
    Recurrent(Box<Recurrent>),
    Depthwise(Depthwise),
    Projection(Projection),
    Product(Product),
    Softmax(Softmax),
    Embedding(Embedding),
    Movement(Movement),
    /// With a ReLU after it, if it `rectifies`.
    Add {
        rectifies: bool,
    },
    Multiply,
    Map(Map),
    Constant(Vec<f32>),
    Parameter(Parameter),
}

/// A tensor's place, and whether it is trained.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub place: Range<usize>,
    pub trained: bool,
    /// If the place is in the base of this file, and not in the weights.
    pub file: Option<Arc<ModelFile>>,
}

/// A layer's weight and bias.
#[derive(Clone, Debug)]
pub struct Parameters {
    pub weight: Parameter,
    pub bias: Option<Parameter>,
}

impl Parameter {
    pub fn of<'a>(&'a self, weights: &'a [f32]) -> &'a [f32] {
        &self.file.as_ref().map_or(weights, |file| &file.base)[self.place.clone()]
    }
}

impl Parameters {
    /// The bias's values, if there is one.
    pub fn bias<'a>(&'a self, weights: &'a [f32]) -> Option<&'a [f32]> {
        self.bias.as_ref().map(|bias| bias.of(weights))
    }
}

impl Program {
    pub fn of_steps(
        steps: Vec<Step>,
        widths: Vec<usize>,
        samples_max: usize,
        wants_input: bool,
    ) -> Self {
        let links =
            steps.iter().map(|it| Link { inputs: &it.inputs, trains: it.trains, is_view: false });
        let backward = Backward::derive(&Vec::from_iter(links), wants_input);
        let mixes_samples =
            |step: &Step| matches!(&step.stage, Stage::Normalization(it) if it.is_over_batch());
        Self {
            needs_whole_batch: steps.iter().any(mixes_samples),
            gradient_buffers: gradient_buffers(&steps, &backward),
            steps,
            widths,
            backward,
            samples_max,
        }
    }

    /// The most samples that one pass takes.
    pub fn piece_len(&self, is_training: bool) -> usize {
        if is_training && self.needs_whole_batch { usize::MAX } else { self.samples_max }
    }

    /// Whether every stage that trains can tell the norm of each sample's gradient.
    pub fn measures_samples(&self) -> bool {
        self.steps.iter().filter(|step| step.trains).all(|step| match &step.stage {
            Stage::Dense(stage) => stage.measures_samples(),
            Stage::Convolution(stage) => stage.measures_samples(),
            _ => false,
        })
    }

    /// The last value.
    pub fn output(&self) -> ValueId {
        self.steps.len()
    }
}

/// A buffer is used again once its step has passed the gradient on, so a chain takes turns with two.
fn gradient_buffers(steps: &[Step], backward: &Backward) -> Vec<usize> {
    let (mut buffers, mut vacant, mut count) =
        (vec![SPARE; steps.len() + 1], Vec::new(), SPARE + 1);
    buffers[steps.len()] = count;
    for (index, Step { stage, inputs, .. }) in steps.iter().enumerate().rev() {
        let mut own = backward.has_gradient(index + 1).then_some(buffers[index + 1]);
        // A sum's gradient is its terms', so one of them can keep the buffer.
        let can_hand_on = matches!(stage, Stage::Add { .. }) && inputs[0] != inputs[1];
        for (&input, _) in
            inputs.iter().zip(backward.flows(index)).filter(|it| *it.1 == Flow::Write)
        {
            buffers[input] =
                own.take_if(|_| can_hand_on).or_else(|| vacant.pop()).unwrap_or_else(|| {
                    count += 1;
                    count
                });
        }
        vacant.extend(own);
    }
    buffers
}
