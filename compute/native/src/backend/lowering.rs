//! Turns a graph into stages: it moves images' channels last, and fuses what the kernels can.

use std::ops::Range;

use models::{Activation, Node, Primitive, Statistics, ValueId, Window};

use super::activation::Function;
use super::convolution::{Convolution, Depthwise, Tiled};
use super::dense::Dense;
use super::dropout::DropoutStage;
use super::embedding::Embedding;
use super::moving::{Movement, Runs};
use super::normalization::Normalization;
use super::pooling::{self, Pooling};
use super::products::{Product, Projection};
use super::program::{Parameter, Parameters, Program, Stage, Step};
use super::recurrent::Recurrent;
use super::softmax::Softmax;
use crate::Workload;
use crate::kernels::Windows;

/// The most samples in one piece of a batch, and the most activations that they may take in all.
pub const PIECE_SAMPLES_MAX: usize = 256;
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
        first_weight: first.weights.start,
    };
    let (consumers, mut values) = (graph.consumers(), vec![Laid { id: 0, channels_last: None }]);
    let shape = |value: usize| {
        value.checked_sub(1).map_or(&first.input[..], |it| &graph.nodes()[it].output)
    };
    builder.is_shared[0] = consumers[0].len() > 1;
    for (node, consumers) in graph.nodes().iter().zip(&consumers[1..]) {
        let inputs = Vec::from_iter(node.inputs.iter().map(|&input| (values[input], shape(input))));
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
        Primitive::Recurrent(it) => node.input[0] * it.units * 8,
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
    first_weight: usize,
}

impl Builder<'_> {
    fn add(&mut self, node: &Node, given: &[(Laid, &[usize])], consumers: &[&Node]) -> Laid {
        use Primitive as P;
        let wants_channels_last = match &node.primitive {
            P::Convolution { .. } | P::MaxPool(_) | P::AveragePool(_) => true,
            P::Normalization(it) => it.over != Statistics::Layer,
            P::Dropout(_)
            | P::Activation { .. }
            | P::Add
            | P::Multiply
            | P::Map(_)
            | P::Slice { axis: 0, .. }
            | P::Join { axis: 0 } => given.iter().any(|(input, _)| input.channels_last.is_some()),
            P::Dense { .. }
            | P::Reshape
            | P::Recurrent(_)
            | P::Product
            | P::Softmax { .. }
            | P::Embedding { .. }
            | P::Parameter(_)
            | P::Constant(_)
            | P::Sum { .. }
            | P::Transpose { .. }
            | P::Slice { .. }
            | P::Join { .. }
            | P::Repeat { .. } => false,
        };
        let mut inputs =
            Vec::from_iter(given.iter().map(|&(input, shape)| match wants_channels_last {
                true => self.channels_last(input, shape),
                false => self.channels_first(input),
            }));
        let channels_last = channels_and_pixels(&node.output).filter(|_| wants_channels_last);
        let (width, last) = (node.output.iter().product(), node.output[node.output.len() - 1]);
        // The elements from one place on this axis to the next.
        let run = |axis: usize| {
            if wants_channels_last { 1 } else { node.output[axis + 1..].iter().product() }
        };
        let stage = match &node.primitive {
            P::Reshape => return Laid { id: inputs[0], channels_last },
            &P::MaxPool(window) => {
                let padded = self.padded(inputs[0], node, window, f32::NEG_INFINITY);
                let id = self.add_max_pool(pooling::windows(node, window), padded, width);
                return Laid { id, channels_last };
            }
            &P::AveragePool(window) => {
                inputs[0] = self.padded(inputs[0], node, window, 0.0);
                Stage::Pooling(Pooling::Average(pooling::windows(node, window)))
            }
            P::Dense { weight, bias, is_transposed } => {
                let (parameters, features) =
                    (self.parameters(weight, bias.as_ref()), weight.len() / last);
                match is_transposed {
                    true => Stage::Dense(Dense::new([width / last, features, last], parameters)),
                    false => Stage::Projection(Projection::new(features, last, parameters)),
                }
            }
            P::Convolution { window, is_depthwise: true, weight, bias } => Stage::Depthwise(
                Depthwise::new(node, *window, self.parameters(weight, bias.as_ref())),
            ),
            P::Convolution { window, is_depthwise: false, weight, bias } => {
                // What comes back from these has no zeros to skip.
                let is_gradient_dense = (consumers.iter()).any(|it| {
                    matches!(it.primitive, P::Normalization(_) | P::Add | P::Join { .. })
                });
                let parameters = self.parameters(weight, bias.as_ref());
                if is_gradient_dense && Tiled::suits(node, *window) {
                    Stage::Tiled(Box::new(Tiled::new(node, *window, parameters)))
                } else {
                    Stage::Convolution(Box::new(Convolution::new(
                        node,
                        *window,
                        parameters,
                        is_gradient_dense,
                    )))
                }
            }
            &P::Dropout(dropout) => Stage::Dropout(DropoutStage { dropout, channels_last }),
            P::Activation { function: Activation::Relu, .. } if self.rectify(inputs[0]) => {
                return Laid { id: inputs[0], channels_last };
            }
            &P::Activation { function, slope } => Stage::Activation(Function { function, slope }),
            P::Normalization(it) => {
                Stage::Normalization(Normalization::new(it, width, |place| self.parameter(place)))
            }
            P::Recurrent(it) => {
                Stage::Recurrent(Box::new(Recurrent::new(it, &node.input, |place| {
                    self.parameter(place)
                })))
            }
            P::Add => Stage::Add { rectifies: false },
            P::Multiply => Stage::Multiply,
            &P::Map(map) => Stage::Map(map),
            P::Product => Stage::Product(Product::new([node.input[1], node.input[2], last])),
            &P::Softmax { scale, is_causal, is_log } => {
                Stage::Softmax(Softmax { width: last, scale, is_causal, is_log })
            }
            P::Embedding { weight } => {
                Stage::Embedding(Embedding { weight: self.parameter(weight), units: last })
            }
            P::Parameter(place) => Stage::Parameter(self.parameter(place)),
            P::Constant(numbers) => Stage::Constant(numbers.clone()),
            &P::Sum { axis } => {
                Stage::Movement(Movement::Sum { run: run(axis), count: node.input[axis] })
            }
            &P::Transpose { axis } => Stage::Movement(Movement::Transpose(
                [node.input[axis], node.input[axis + 1]],
                run(axis + 1),
            )),
            &P::Slice { axis, start } => {
                let [start, len, pitch] =
                    [start, node.output[axis], node.input[axis]].map(|it| it * run(axis));
                Stage::Movement(Movement::Slice(Runs { start, len, pitch }))
            }
            &P::Join { axis } => {
                let (mut end, pitch) = (0, node.output[axis] * run(axis));
                let runs = given.iter().map(|(_, shape)| shape[axis] * run(axis)).map(|len| {
                    end += len;
                    Runs { start: end - len, len, pitch }
                });
                Stage::Movement(Movement::Join(runs.collect()))
            }
            &P::Repeat { axis } => {
                Stage::Movement(Movement::Repeat { run: run(axis), count: node.output[axis] })
            }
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
        let network = self.workload.network();
        let file = network.file().filter(|_| place.start >= network.len()).cloned();
        let first = if file.is_some() { network.len() } else { self.first_weight };
        Parameter {
            place: place.start - first..place.end - first,
            trained: self.workload.is_trainable(place),
            file,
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
        self.push_untrained(
            Stage::Movement(Movement::Transpose(sizes, 1)),
            value,
            sizes[0] * sizes[1],
        )
    }

    /// An image whose channels are last, with the window's padding of `number` around it.
    fn padded(&mut self, image: ValueId, node: &Node, window: Window, number: f32) -> ValueId {
        let ([down, across], channels) = (window.padding, node.input[0]);
        if window.padding == [0, 0] {
            return image;
        }
        let (len, pitch) = (node.input[2] * channels, (node.input[2] + 2 * across) * channels);
        let pad =
            Movement::Pad(Runs { start: down * pitch + across * channels, len, pitch }, number);
        self.push_untrained(Stage::Movement(pad), image, (node.input[1] + 2 * down) * pitch)
    }

    /// The stage that has just made `value`, if nothing else takes that.
    fn fusable(&mut self, value: ValueId) -> Option<&mut Stage> {
        let is_free = value == self.steps.len() && !self.is_shared[value];
        self.steps.last_mut().filter(|_| is_free).map(|step| &mut step.stage)
    }

    /// Has the stage that made `value` apply a ReLU too, if it can. That spares several trips through memory.
    fn rectify(&mut self, value: ValueId) -> bool {
        match self.fusable(value) {
            Some(
                Stage::Normalization(Normalization { rectifies, .. }) | Stage::Add { rectifies },
            ) => *rectifies = true,
            _ => return false,
        }
        true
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
