//! Walks through the layers, giving out places and collecting kernels.

use models::{Activation, Layer, LayerKind};
use native::Workload;

use super::{Mode, head};
use crate::kernels::{Kernel, Place, Tiling, wgsl};

/// What a layer gives: `len` elements for each row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tensor {
    pub values: Place,
    pub len: usize,
    /// `None` if no weight before it trains.
    pub gradient: Option<Place>,
    /// The slope of a ReLU that its layer applied on the way out. The gradient is from before that.
    pub rectifier: Option<f32>,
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
    backward_passes: Vec<BackwardPass<'a>>,
    written_gradients: Vec<Place>,
}

impl<'a> Builder<'a> {
    pub fn new(workload: &'a Workload, mode: Mode, is_compact: bool) -> Self {
        let weights = workload.network().len();
        let mut builder = Self {
            workload,
            mode,
            tiling: Tiling {
                typical_rows: if mode == Mode::Narrow { 16 } else { 128 },
                is_compact,
            },
            kernels: Vec::new(),
            sums: Place::default(),
            sums_len: if mode == Mode::Score { head::totals_len(workload) } else { weights },
            end: Place::default(),
            needs_whole_batch: false,
            backward_passes: Vec::new(),
            written_gradients: Vec::new(),
        };
        builder.fixed(weights);
        builder.sums = builder.fixed(builder.sums_len);
        builder
    }

    pub fn trains(&self) -> bool {
        self.mode != Mode::Score
    }

    /// Whether the tensor at `place` in the model needs a gradient.
    pub fn needs_gradient(&self, place: &std::ops::Range<usize>) -> bool {
        self.trains() && self.workload.is_trainable(place)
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
        Tensor { values, len, gradient: has_gradient.then(|| self.per_row(len)), rectifier }
    }

    /// Has `build` called when the gradient at `output` is complete, if it has one.
    pub fn on_backward(&mut self, output: Tensor, build: impl FnOnce(&mut Self, Place) + 'a) {
        if let Some(gradient) = output.gradient {
            self.backward_passes.push(Box::new(move |builder| build(builder, gradient)));
        }
    }

    pub fn build_backward(&mut self) {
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
        let adds = self.written_gradients.contains(&gradient);
        self.written_gradients.push(gradient);
        self.kernels.push(writing_input_gradient(kernel, input, gradient, adds));
    }

    /// Adds `kernel`, which calls `put_weight_gradient`. That may change the weights, so it must be
    /// their layer's last kernel that uses them.
    pub fn write_weight_gradient(&mut self, kernel: Kernel) {
        self.kernels.push(kernel.code(wgsl!("weight_gradient")).argument("gradient", self.sums));
    }

    /// Adds `layers`, and returns what the last one gives.
    pub fn sequence(&mut self, layers: &'a [Layer], mut tensor: Tensor) -> Tensor {
        let mut layers = layers.iter().peekable();
        while let Some(layer) = layers.next() {
            // A ReLU costs nothing as part of the kernel before it.
            let mut rectifier = || layers.next_if(|next| slope(next).is_some()).and_then(slope);
            tensor = match &layer.kind {
                LayerKind::Dense { weight, bias } => {
                    self.linear(layer, None, (weight, bias), tensor, rectifier())
                }
                LayerKind::Convolution { window, weight, bias } => {
                    self.linear(layer, Some(*window), (weight, bias), tensor, rectifier())
                }
                LayerKind::MaxPool(window) => self.pool(layer, *window, true, tensor),
                LayerKind::AveragePool(window) => self.pool(layer, *window, false, tensor),
                LayerKind::Reshape => tensor,
                LayerKind::Dropout(dropout) => self.dropout(*dropout, tensor),
                LayerKind::Activation { function, slope } => {
                    self.activation(*function, *slope, tensor)
                }
                LayerKind::Normalization(normalization) => {
                    self.normalization(normalization, tensor, rectifier())
                }
                LayerKind::Residual { body, shortcut } => {
                    let branches = [body, shortcut].map(|branch| self.sequence(branch, tensor));
                    self.add(branches, rectifier())
                }
                LayerKind::Lstm(lstm) => self.lstm(lstm, layer.input[0], tensor),
            };
        }
        tensor
    }
}

/// The slope below zero, if `layer` is a ReLU whose output tells which side its input was on.
fn slope(layer: &Layer) -> Option<f32> {
    match layer.kind {
        LayerKind::Activation { function: Activation::Relu | Activation::LeakyRelu, slope } => {
            (slope >= 0.0).then_some(slope)
        }
        _ => None,
    }
}

fn rectifying(kernel: Kernel, tensor: Tensor) -> Kernel {
    let slope = tensor.rectifier;
    kernel.flag("RECTIFIES", slope.is_some()).number("SLOPE", slope.unwrap_or_default())
}

/// Lets `kernel` call `put_input_gradient`, which overwrites `gradient` or `adds` to it.
pub(super) fn writing_input_gradient(
    kernel: Kernel,
    input: Tensor,
    gradient: Place,
    adds: bool,
) -> Kernel {
    let kernel = kernel.code(wgsl!("input_gradient")).flag("ADDS", adds);
    rectifying(kernel, input).argument("input", input.values).argument("input_gradient", gradient)
}
