//! Turns a network's layers into the stages that the kernels run.

use std::ops::Range;

use super::activation::Function;
use super::convolution::Convolution;
use super::dense::Dense;
use super::dropout::DropoutStage;
use super::pooling::{self, Pooling};
use crate::Workload;
use crate::kernels::Windows;
use diagnostic::{Diagnostic, diagnostic};
use models::{Activation, Layer, LayerKind};

/// The most samples in one piece of a batch, and the most activations that they may take in all.
const PIECE_SAMPLES_MAX: usize = 256;
const PIECE_ELEMENTS_MAX: usize = 1 << 22;

/// The stages of a network. Between stages, images have their channels last.
#[derive(Debug)]
pub struct Program {
    pub stages: Vec<Stage>,
    /// The elements of one sample before each stage, then after the last.
    pub widths: Vec<usize>,
    /// The first stage with a weight to train, where the backward pass stops.
    pub first_trained: usize,
    /// A larger batch is taken in pieces, which bounds a thread's memory.
    pub samples_max: usize,
}

#[derive(Debug)]
pub enum Stage {
    Dense(Dense),
    Convolution(Box<Convolution>),
    Pooling(Pooling),
    Activation(Function),
    Dropout(DropoutStage),
    /// Transposes each sample from these rows and columns, to move its channels.
    Transpose([usize; 2]),
}

/// A tensor's place, and whether it is trained.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub place: Range<usize>,
    pub trained: bool,
}

/// A layer's weight and bias.
#[derive(Clone, Debug)]
pub struct Parameters {
    pub weight: Parameter,
    pub bias: Option<Parameter>,
}

impl Parameters {
    /// The bias's place if there is one to train.
    pub fn trained_bias(&self) -> Option<Range<usize>> {
        self.bias.as_ref().filter(|bias| bias.trained).map(|bias| bias.place.clone())
    }

    /// The bias's values, if there is one.
    pub fn bias<'a>(&self, weights: &'a [f32]) -> Option<&'a [f32]> {
        self.bias.as_ref().map(|bias| &weights[bias.place.clone()])
    }
}

impl Program {
    pub fn new(workload: &Workload) -> Result<Self, Diagnostic> {
        let network = workload.network();
        if let Some(name) = network.module() {
            return Err(diagnostic!(
                "model (module `{name}`): the native backend cannot run a burn module"
            ));
        }
        Self::of_layers(workload, 0..network.layers().len())
    }

    /// Some of the layers, with places that count from their first weight. What enters and leaves
    /// them is in PyTorch's order.
    pub fn of_layers(workload: &Workload, layers: Range<usize>) -> Result<Self, Diagnostic> {
        let network = workload.network();
        let layers = &network.layers()[layers];
        let elements = network.layers().iter().map(|layer| layer.input.iter().product::<usize>());
        let elements = elements.sum::<usize>() + network.outputs();
        let samples_max = (PIECE_ELEMENTS_MAX / elements).clamp(1, PIECE_SAMPLES_MAX);
        let widths = vec![layers[0].input.iter().product()];
        let program = Self { stages: Vec::new(), widths, first_trained: 0, samples_max };
        let first_weight = layers[0].weights.start;
        let mut builder = Builder { workload, program, channels_last: None, first_weight };
        for layer in layers {
            builder.add(layer)?;
        }
        builder.leave_image_layers();
        let mut program = builder.program;
        let trains = |it: &Parameters| it.weight.trained || it.trained_bias().is_some();
        let untrained = program.stages.iter().take_while(|stage| match stage {
            Stage::Dense(dense) => !trains(&dense.parameters),
            Stage::Convolution(convolution) => !trains(&convolution.parameters),
            _ => true,
        });
        program.first_trained = untrained.count();
        Ok(program)
    }
}

struct Builder<'a> {
    workload: &'a Workload,
    program: Program,
    /// The channels and pixels of the activations so far, if they are not in PyTorch's order.
    channels_last: Option<[usize; 2]>,
    first_weight: usize,
}

impl Builder<'_> {
    fn add(&mut self, layer: &Layer) -> Result<(), Diagnostic> {
        let width = layer.output.iter().product();
        match &layer.kind {
            LayerKind::Dense { weight, bias } => {
                let parameters = self.parameters(weight, bias);
                let dense = Dense::new(layer.input[0], width, parameters, self.program.samples_max);
                self.push(Stage::Dense(dense), width);
            }
            LayerKind::Convolution { window, weight, bias } => {
                self.enter_image_layer(layer);
                let convolution = Convolution::new(layer, *window, self.parameters(weight, bias));
                self.push(Stage::Convolution(Box::new(convolution)), width);
            }
            LayerKind::MaxPool(window) => {
                self.enter_image_layer(layer);
                self.add_max_pool(pooling::windows(layer, *window), width);
            }
            LayerKind::AveragePool(window) => {
                self.enter_image_layer(layer);
                let windows = pooling::windows(layer, *window);
                self.push(Stage::Pooling(Pooling::Average(windows)), width);
            }
            LayerKind::Reshape => self.leave_image_layers(),
            LayerKind::Dropout(dropout) => {
                let stage = DropoutStage { dropout: *dropout, channels_last: self.channels_last };
                self.push(Stage::Dropout(stage), width);
            }
            &LayerKind::Activation { function, slope } => {
                self.push(Stage::Activation(Function { function, slope }), width);
            }
            LayerKind::Normalization(_) | LayerKind::Residual { .. } | LayerKind::Lstm(_) => {
                return Err(diagnostic!(
                    "{}: the native backend does not have this layer",
                    layer.place
                ));
            }
        }
        Ok(())
    }

    fn push(&mut self, stage: Stage, width: usize) {
        self.program.stages.push(stage);
        self.program.widths.push(width);
    }

    fn parameters(&self, weight: &Range<usize>, bias: &Option<Range<usize>>) -> Parameters {
        let parameter = |place: &Range<usize>| Parameter {
            place: place.start - self.first_weight..place.end - self.first_weight,
            trained: self.workload.is_trainable(place),
        };
        Parameters { weight: parameter(weight), bias: bias.as_ref().map(parameter) }
    }

    /// Puts the channels of the layer's input last, and notes that those of its output will be.
    fn enter_image_layer(&mut self, layer: &Layer) {
        // With one channel or one pixel, the two orders are the same.
        let distinct = |shape: &[usize]| {
            Some([shape[0], shape[1] * shape[2]]).filter(|sizes| !sizes.contains(&1))
        };
        if let (None, Some([channels, pixels])) = (self.channels_last, distinct(&layer.input)) {
            self.push(Stage::Transpose([channels, pixels]), channels * pixels);
        }
        self.channels_last = distinct(&layer.output);
    }

    /// Puts the activations back in PyTorch's order.
    fn leave_image_layers(&mut self) {
        if let Some([channels, pixels]) = self.channels_last.take() {
            self.push(Stage::Transpose([pixels, channels]), channels * pixels);
        }
    }

    /// Pools before a ReLU rather than after it, which changes no value and no gradient, and as
    /// part of a convolution, whose whole output then never leaves the cache.
    fn add_max_pool(&mut self, windows: Windows, width: usize) {
        let Program { stages, widths, .. } = &mut self.program;
        let relu = stages.pop_if(|stage| {
            matches!(stage, Stage::Activation(Function { function: Activation::Relu, .. }))
        });
        widths.truncate(stages.len() + 1);
        match stages.last_mut() {
            Some(Stage::Convolution(convolution)) if convolution.can_pool(&windows) => {
                convolution.pool = Some(windows);
                widths[stages.len()] = width;
            }
            _ => self.push(Stage::Pooling(Pooling::Max(windows)), width),
        }
        if let Some(relu) = relu {
            self.push(relu, width);
        }
    }
}
