//! Walks through the graph, giving out places and collecting kernels.

use models::{Activation, Flow, Graph, Node, Primitive};
use native::Workload;

use super::clipping::RowClipping;
use super::{Mode, Purpose, head};
use crate::kernels::{Kernel, Place, THREADS, Tiling, wgsl};

/// What a node gives: `len` elements for each row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tensor {
    pub values: Place,
    pub len: usize,
    /// `None` if no weight before it trains.
    pub gradient: Option<Place>,
    /// The slope of a ReLU that its layer applied on the way out. The gradient is from before that.
    pub rectifier: Option<f32>,
    /// Whether the node that is given this adds to the gradient, rather than overwriting it.
    pub adds: bool,
}

type BackwardPass<'a> = Box<dyn FnOnce(&mut Builder<'a>) + 'a>;

pub(super) struct Builder<'a> {
    pub workload: &'a Workload,
    mode: Mode,
    pub tiling: Tiling,
    pub kernels: Vec<Kernel>,
    /// See [`Program::sums`](super::Program::sums).
    pub sums: Place,
    pub sums_len: usize,
    /// The first place that is not given out.
    pub end: Place,
    /// Whether a layer mixes samples, so that a batch cannot be cut into passes.
    pub needs_whole_batch: bool,
    pub has_ties: bool,
    pub clipping: Option<RowClipping>,
    backward_passes: Vec<BackwardPass<'a>>,
}

impl<'a> Builder<'a> {
    pub fn new(workload: &'a Workload, mode: Mode, is_compact: bool) -> Self {
        let weights = workload.network().len();
        let mut builder = Self {
            workload,
            mode,
            tiling: Tiling { typical_rows: if mode.is_wide { 128 } else { 16 }, is_compact },
            kernels: Vec::new(),
            sums: Place::default(),
            sums_len: 0,
            end: Place::default(),
            needs_whole_batch: false,
            has_ties: workload.network().graph().has_ties(),
            clipping: None,
            backward_passes: Vec::new(),
        };
        builder.fixed(if builder.runs_model() {
            weights + workload.network().base().len()
        } else {
            0
        });
        builder.sums_len = match mode.purpose {
            Purpose::Score => head::totals_len(workload),
            _ if builder.has_gradients() => weights,
            _ => 0,
        };
        builder.sums = builder.fixed(builder.sums_len);
        builder.clipping = (mode.purpose == Purpose::Clip)
            .then(|| RowClipping { factors: builder.per_row(1), deferred: Vec::new() });
        builder
    }

    pub fn runs_model(&self) -> bool {
        !matches!(self.mode.purpose, Purpose::LossGradient | Purpose::Probabilities)
    }

    /// Whether its layers are in training mode.
    pub fn trains(&self) -> bool {
        self.has_gradients()
            || matches!(self.mode.purpose, Purpose::Forward { is_training: true, .. })
    }

    pub fn has_gradients(&self) -> bool {
        matches!(self.mode.purpose, Purpose::Train | Purpose::Clip | Purpose::Backward { .. })
    }

    /// Whether the tensor at `place` in the model needs a gradient.
    pub fn needs_gradient(&self, place: &std::ops::Range<usize>) -> bool {
        self.has_gradients() && self.workload.is_trainable(place)
    }

    /// Room for `len` words. What follows stays on a 128-byte line.
    pub fn fixed(&mut self, len: usize) -> Place {
        let place = self.end;
        self.end.fixed += len.next_multiple_of(32);
        place
    }

    /// Room for `len` words for each row.
    pub fn per_row(&mut self, len: usize) -> Place {
        let place = self.end;
        self.end.per_row += len.next_multiple_of(4);
        place
    }

    pub fn tensor(&mut self, len: usize, has_gradient: bool, rectifier: Option<f32>) -> Tensor {
        let values = self.per_row(len);
        Tensor {
            values,
            len,
            gradient: has_gradient.then(|| self.per_row(len)),
            rectifier,
            adds: false,
        }
    }

    /// Has `build` called when the gradient at `output` is complete, if it has one.
    pub fn on_backward(&mut self, output: Tensor, build: impl FnOnce(&mut Self, Place) + 'a) {
        if let Some(gradient) = output.gradient {
            self.backward_passes.push(Box::new(move |builder| build(builder, gradient)));
        }
    }

    pub fn build_backward(&mut self) {
        if self.has_ties {
            let (len, clear) = (
                self.sums_len,
                Kernel::new("clear", wgsl!("clear")).argument("gradient", self.sums),
            );
            self.kernels.push(clear.count("LEN", len).groups(move |_| len.div_ceil(THREADS)));
        }
        while let Some(build) = self.backward_passes.pop() {
            build(self);
        }
    }

    /// Adds `kernel`, which calls `put_output`.
    pub fn write_output(&mut self, kernel: Kernel, output: Tensor) {
        let kernel = kernel.code(wgsl!("output")).argument("output", output.values);
        self.kernels.push(rectifying(kernel, output));
    }

    /// Adds `kernel`, which calls `put_input_gradient`, if `input` needs a gradient.
    pub fn write_input_gradient(&mut self, kernel: Kernel, input: Tensor) {
        let Some(gradient) = input.gradient else { return };
        let kernel = kernel.code(wgsl!("input_gradient")).flag("ADDS", input.adds);
        let kernel = rectifying(kernel, input).argument("input", input.values);
        self.kernels.push(kernel.argument("input_gradient", gradient));
    }

    /// Adds `kernel`, which calls `put_weight_gradient`. That may change the weights, so it must be
    /// their layer's last kernel that uses them.
    pub fn write_weight_gradient(&mut self, kernel: Kernel) {
        let kernel = kernel.code(wgsl!("weight_gradient")).flag("HAS_TIES", self.has_ties);
        let kernels = self.clipping.as_mut().map_or(&mut self.kernels, |it| &mut it.deferred);
        kernels.push(kernel.argument("gradient", self.sums));
    }

    /// Adds the nodes of `graph`, and returns what the last one gives.
    pub fn graph(&mut self, graph: &'a Graph, input: Tensor) -> Tensor {
        let backward = graph.backward(|place| self.needs_gradient(place), input.gradient.is_some());
        let (consumers, mut values) = (graph.consumers(), vec![input]);
        for (index, node) in graph.nodes().iter().enumerate() {
            let taken = |(&value, &flow): (&usize, &Flow)| Tensor {
                adds: flow == Flow::Add,
                ..values[value]
            };
            let inputs: Vec<Tensor> =
                node.inputs.iter().zip(backward.flows(index)).map(taken).collect();
            let is_done = match node.primitive {
                Primitive::Reshape => true,
                Primitive::Dropout(_) => !self.trains(),
                _ => node.inputs.first().and_then(|it| it.checked_sub(1)).is_some_and(|earlier| {
                    rectifier(&graph.nodes()[earlier], &consumers[earlier + 1]).is_some()
                }),
            };
            if is_done {
                values.push(values[node.inputs[0]]);
                continue;
            }
            let (len, has_gradient) =
                (node.output.iter().product(), backward.has_gradient(index + 1));
            let output = self.tensor(len, has_gradient, rectifier(node, &consumers[index + 1]));
            self.node(node, &inputs, output);
            values.push(output);
        }
        values[graph.nodes().len()]
    }

    fn node(&mut self, node: &'a Node, inputs: &[Tensor], output: Tensor) {
        let (input, both) = (|| inputs[0], || [inputs[0], inputs[1]]);
        match node.primitive {
            Primitive::Dense { ref weight, ref bias, is_transposed } => {
                self.dense(node, (weight, bias), is_transposed, input(), output)
            }
            Primitive::Convolution { window, is_depthwise, ref weight, ref bias } => {
                match is_depthwise {
                    true => self.depthwise(node, window, (weight, bias), input(), output),
                    false => self.convolution(node, window, (weight, bias), input(), output),
                }
            }
            Primitive::MaxPool(window) => self.pool(node, window, true, input(), output),
            Primitive::AveragePool(window) => self.pool(node, window, false, input(), output),
            Primitive::Reshape => unreachable!("it needs no kernel"),
            Primitive::Dropout(dropout) => self.dropout(dropout, input(), output),
            Primitive::Activation { function, slope } => {
                self.activation(function, slope, input(), output)
            }
            Primitive::Normalization(ref it) => self.normalization(it, input(), output),
            Primitive::Add => self.zip("+", both(), output),
            Primitive::Recurrent(ref it) => self.recurrent(it, node.input[0], input(), output),
            Primitive::Multiply => self.zip("*", both(), output),
            Primitive::Map(map) => self.map(map, input(), output),
            Primitive::Sum { axis } => self.sum(node, axis, input(), output),
            Primitive::Product => self.product(node, both(), output),
            Primitive::Softmax { scale, is_causal, is_log } => {
                self.softmax(node, scale, [is_causal, is_log], input(), output)
            }
            Primitive::Embedding { ref weight } => self.embedding(weight, input(), output),
            Primitive::Parameter(ref place) => self.parameter(place, output),
            Primitive::Constant(ref numbers) => self.constant(numbers, output),
            Primitive::Transpose { axis } => self.transpose(node, axis, input(), output),
            Primitive::Slice { axis, start } => self.slice(node, [axis, start], input(), output),
            Primitive::Join { axis } => self.join(node, axis, inputs, output),
            Primitive::Repeat { axis } => self.repeat(node, axis, input(), output),
        }
    }
}

/// The slope below zero of a ReLU that `node` applies on the way out, which costs nothing. It must be the
/// only consumer, and its output must tell which side its input was on.
fn rectifier(node: &Node, consumers: &[&Node]) -> Option<f32> {
    use Primitive::{Add, Convolution, Dense, Normalization};
    let [only] = consumers else { return None };
    match (&node.primitive, &only.primitive) {
        (
            Dense { .. } | Convolution { .. } | Normalization(_) | Add,
            &Primitive::Activation { function: Activation::Relu | Activation::LeakyRelu, slope },
        ) => (slope >= 0.0).then_some(slope),
        _ => None,
    }
}

fn rectifying(kernel: Kernel, tensor: Tensor) -> Kernel {
    let slope = tensor.rectifier;
    kernel.flag("RECTIFIES", slope.is_some()).number("SLOPE", slope.unwrap_or_default())
}
