//! Turns a graph into stages: it moves images' channels last, and fuses what the kernels can.

use std::ops::Range;

use models::{Activation, Node, Primitive, Statistics, ValueId};

use super::activation::Function;
use super::convolution::Convolution;
use super::dense::Dense;
use super::dropout::DropoutStage;
use super::lstm::Lstm;
use super::normalization::Normalization;
use super::pooling::{self, Pooling};
use super::program::{Parameter, Parameters, Program, Stage, Step};
use crate::Workload;
use crate::kernels::Windows;

/// The most samples in one piece of a batch, and the most activations that they may take in all.
const PIECE_SAMPLES_MAX: usize = 256;
const PIECE_ELEMENTS_MAX: usize = 1 << 22;

/// Some of the layers, with places that count from their first weight. What enters and leaves them is in
/// PyTorch's order. Unless they start the model, their input gets a gradient.
pub fn lower(workload: &Workload, layers: Range<usize>) -> Program {
    let network = workload.network();
    let elements = network.graph().nodes().iter().map(held_elements).sum::<usize>();
    let samples_max =
        (PIECE_ELEMENTS_MAX / (elements + network.outputs())).clamp(1, PIECE_SAMPLES_MAX);
    let (first, graph) = (&network.layers()[layers.start], network.graph_of(layers.clone()));
    let mut builder = Builder {
        workload,
        steps: Vec::new(),
        widths: vec![first.input.iter().product()],
        is_shared: vec![false],
        samples_max,
        first_weight: first.weights.start,
    };
    let (consumers, mut values) = (graph.consumers(), vec![Laid { id: 0, channels_last: None }]);
    builder.is_shared[0] = consumers[0].len() > 1;
    for (node, consumers) in graph.nodes().iter().zip(&consumers[1..]) {
        let inputs = Vec::from_iter(node.inputs.iter().map(|&input| values[input]));
        let output = builder.add(node, &inputs, consumers);
        builder.is_shared[output.id] |= consumers.len() > 1;
        values.push(output);
    }
    builder.channels_first(values[graph.nodes().len()]);
    Program::of_steps(builder.steps, builder.widths, samples_max, layers.start > 0)
}

/// About what a pass holds for this node and one sample.
fn held_elements(node: &Node) -> usize {
    let of_steps = match &node.primitive {
        Primitive::Lstm(lstm) => node.input[0] * lstm.units * 8,
        _ => 0,
    };
    node.input.iter().product::<usize>() + of_steps
}

/// A value of the graph as the stages have it.
#[derive(Clone, Copy)]
struct Laid {
    id: ValueId,
    /// Its channels and pixels, if it is not in PyTorch's order.
    channels_last: Option<[usize; 2]>,
}

/// With one channel or one pixel, the two orders are the same.
fn channels_and_pixels(shape: &[usize]) -> Option<[usize; 2]> {
    Some([shape[0], shape[1..].iter().product()]).filter(|sizes| !sizes.contains(&1))
}

struct Builder<'a> {
    workload: &'a Workload,
    steps: Vec<Step>,
    widths: Vec<usize>,
    /// Whether several nodes take a value, which then cannot be fused away.
    is_shared: Vec<bool>,
    samples_max: usize,
    first_weight: usize,
}

impl Builder<'_> {
    fn add(&mut self, node: &Node, inputs: &[Laid], consumers: &[&Node]) -> Laid {
        let wants_channels_last = match &node.primitive {
            Primitive::Dense { .. } | Primitive::Reshape | Primitive::Lstm(_) => false,
            Primitive::Convolution { .. } | Primitive::MaxPool(_) | Primitive::AveragePool(_) => {
                true
            }
            Primitive::Normalization(it) => it.over != Statistics::Layer,
            Primitive::Dropout(_) | Primitive::Activation { .. } | Primitive::Add => {
                inputs.iter().any(|input| input.channels_last.is_some())
            }
        };
        let inputs = Vec::from_iter(inputs.iter().map(|&input| match wants_channels_last {
            true => self.channels_last(input, &node.input),
            false => self.channels_first(input),
        }));
        let channels_last = channels_and_pixels(&node.output).filter(|_| wants_channels_last);
        let width = node.output.iter().product();
        let stage = match &node.primitive {
            Primitive::Reshape => return Laid { id: inputs[0], channels_last },
            Primitive::MaxPool(window) => {
                let id = self.add_max_pool(pooling::windows(node, *window), inputs[0], width);
                return Laid { id, channels_last };
            }
            Primitive::AveragePool(window) => {
                Stage::Pooling(Pooling::Average(pooling::windows(node, *window)))
            }
            Primitive::Dense { weight, bias } => {
                let parameters = self.parameters(weight, bias.as_ref());
                Stage::Dense(Dense::new(node.input[0], width, parameters, self.samples_max))
            }
            Primitive::Convolution { window, weight, bias } => {
                // What comes back from these has no zeros to skip.
                let is_gradient_dense = (consumers.iter())
                    .any(|it| matches!(it.primitive, Primitive::Normalization(_) | Primitive::Add));
                let parameters = self.parameters(weight, bias.as_ref());
                let convolution = Convolution::new(node, *window, parameters, is_gradient_dense);
                Stage::Convolution(Box::new(convolution))
            }
            &Primitive::Dropout(dropout) => Stage::Dropout(DropoutStage { dropout, channels_last }),
            &Primitive::Activation { function, slope } => {
                Stage::Activation(Function { function, slope })
            }
            Primitive::Normalization(it) => {
                Stage::Normalization(Normalization::new(it, width, |place| self.parameter(place)))
            }
            Primitive::Lstm(it) => {
                Stage::Lstm(Box::new(Lstm::new(it, &node.input, |place| self.parameter(place))))
            }
            Primitive::Add => Stage::Add,
        };
        let trains = node.primitive.parameters().into_iter().any(|it| self.parameter(it).trained);
        Laid { id: self.push(Step { stage, inputs, trains }, width), channels_last }
    }

    fn push(&mut self, step: Step, width: usize) -> ValueId {
        self.steps.push(step);
        self.widths.push(width);
        self.is_shared.push(false);
        self.steps.len()
    }

    fn push_untrained(&mut self, stage: Stage, input: ValueId, width: usize) -> ValueId {
        self.push(Step { stage, inputs: vec![input], trains: false }, width)
    }

    fn parameter(&self, place: &Range<usize>) -> Parameter {
        Parameter {
            place: place.start - self.first_weight..place.end - self.first_weight,
            trained: self.workload.is_trainable(place),
        }
    }

    fn parameters(&self, weight: &Range<usize>, bias: Option<&Range<usize>>) -> Parameters {
        Parameters { weight: self.parameter(weight), bias: bias.map(|bias| self.parameter(bias)) }
    }

    fn channels_last(&mut self, value: Laid, shape: &[usize]) -> ValueId {
        match (value.channels_last, channels_and_pixels(shape)) {
            (None, Some(sizes)) => self.transposed(value.id, sizes),
            _ => value.id,
        }
    }

    fn channels_first(&mut self, value: Laid) -> ValueId {
        match value.channels_last {
            Some([channels, pixels]) => self.transposed(value.id, [pixels, channels]),
            None => value.id,
        }
    }

    fn transposed(&mut self, value: ValueId, sizes: [usize; 2]) -> ValueId {
        self.push_untrained(Stage::Transpose(sizes), value, sizes[0] * sizes[1])
    }

    /// The stage that has just made `value`, if nothing else takes that.
    fn fusable(&mut self, value: ValueId) -> Option<&mut Stage> {
        let is_free = value == self.steps.len() && !self.is_shared[value];
        self.steps.last_mut().filter(|_| is_free).map(|step| &mut step.stage)
    }

    /// Pools before a ReLU rather than after it, which changes no value and no gradient, and as
    /// part of a convolution, whose whole output then never leaves the cache.
    fn add_max_pool(&mut self, windows: Windows, mut input: ValueId, width: usize) -> ValueId {
        let mut relu = None;
        if let Some(Stage::Activation(Function { function: Activation::Relu, .. })) =
            self.fusable(input)
        {
            let Step { stage, inputs, .. } = self.steps.pop().expect("it is the last");
            self.widths.pop();
            self.is_shared.pop();
            (relu, input) = (Some(stage), inputs[0]);
        }
        let pooled = match self.fusable(input) {
            Some(Stage::Convolution(convolution)) if convolution.can_pool(&windows) => {
                convolution.pool = Some(windows);
                self.widths[input] = width;
                input
            }
            _ => self.push_untrained(Stage::Pooling(Pooling::Max(windows)), input, width),
        };
        relu.map_or(pooled, |relu| self.push_untrained(relu, pooled, width))
    }
}
