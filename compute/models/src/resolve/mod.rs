//! Turns each layer into nodes, with its shapes, tensors and cost, and refuses what cannot work.

mod attention;
mod dense;
mod described;
mod images;
mod normalization;
mod sequences;

use std::ops::Range;

use diagnostic::{Diagnostic, diagnostic};

use crate::{
    Activation, Cell, Dropout, Graph, Initialization, Layer, LayerSpec, Layout, Node, Outputs,
    Primitive, Tensor, ValueId, elements,
};

/// One GiB of weights, of which every device holds a copy.
pub(crate) const WEIGHTS_MAX: usize = 1 << 28;
/// The most elements that one node may give for one sample.
pub(crate) const ACTIVATIONS_MAX: usize = 1 << 24;
const LAYERS_MAX: usize = 2000;
const NODES_MAX: usize = 20_000;

/// A value of the graph, with one sample's shape.
#[derive(Clone)]
pub(crate) struct Value {
    pub id: ValueId,
    pub shape: Vec<usize>,
}

/// A layer's output, or what is wrong and the remedy.
type Resolved = Result<Value, Diagnostic>;

/// Gathers the nodes, the tensors and the cost of the layers that it resolves.
#[derive(Default)]
pub(crate) struct Resolver {
    pub graph: Graph,
    pub layout: Layout,
    pub forward_flops: u64,
    outputs: Outputs,
    /// The preset that the layers come from, which errors then name in place of a list.
    preset: Option<&'static str>,
    layers: usize,
    dropouts: u32,
    /// That of the layer whose nodes are being added.
    place: String,
}

impl Resolver {
    pub fn new(outputs: Outputs, preset: Option<&'static str>) -> Self {
        Self { outputs, preset, ..Self::default() }
    }

    /// Resolves the list at scenario key `key`, whose PyTorch names start with `prefix`, and gives its output.
    pub fn sequence(
        &mut self,
        specs: &[LayerSpec],
        mut value: Value,
        [key, prefix]: [&str; 2],
        layers: &mut Vec<Layer>,
    ) -> Resolved {
        for (position, spec) in specs.iter().enumerate() {
            let (key, name) = (format!("{key}[{position}]"), format!("{prefix}{position}"));
            let label = spec.kind();
            let place = match self.preset {
                Some(preset) => format!("model ({preset}), layer {name} ({label})"),
                None => format!("{key} ({label})"),
            };
            let (start, flops_before) = (self.layout.len(), self.forward_flops);
            let (first_node, mut inner) = (self.graph.nodes().len(), Vec::new());
            let around = std::mem::replace(&mut self.place, place.clone());
            let output =
                self.layer(spec, &value, [&key, &name], &mut inner).map_err(|problem| {
                    // One from a layer within this one names that already.
                    match problem.key() {
                        Some(_) => problem,
                        None => problem.at_key(&place).about(if self.preset.is_some() {
                            "model"
                        } else {
                            &key
                        }),
                    }
                })?;
            self.place = around;
            layers.push(Layer {
                name,
                label,
                input: std::mem::replace(&mut value, output).shape,
                output: value.shape.clone(),
                weights: start..self.layout.len(),
                flops: self.forward_flops - flops_before,
                nodes: first_node..self.graph.nodes().len(),
                inner,
            });
        }
        Ok(value)
    }

    fn layer(
        &mut self,
        spec: &LayerSpec,
        x: &Value,
        [key, name]: [&str; 2],
        inner: &mut Vec<Layer>,
    ) -> Resolved {
        self.layers += 1;
        if self.layers > LAYERS_MAX {
            return Err(diagnostic!("a model may have {LAYERS_MAX} layers"; "use fewer"));
        }
        let mut branch = |this: &mut Self, specs, field: &str, module: &str| {
            let (key, prefix) = (format!("{key}.{field}"), format!("{name}.{module}."));
            this.sequence(specs, x.clone(), [&key, &prefix], inner)
        };
        match spec {
            LayerSpec::Dense(dense) => self.dense_layer(name, x, dense),
            LayerSpec::Convolution(convolution) => self.convolution(name, x, convolution),
            LayerSpec::MaxPool(pool) => self.pool(x, pool, Primitive::MaxPool),
            LayerSpec::AveragePool(pool) => self.pool(x, pool, Primitive::AveragePool),
            LayerSpec::GlobalMaxPool {} => self.global_pool(x, Primitive::MaxPool),
            LayerSpec::GlobalAveragePool {} => self.global_pool(x, Primitive::AveragePool),
            LayerSpec::Flatten {} => self.reshape(x, &[elements(&x.shape)]),
            LayerSpec::Reshape { shape } => {
                self.reshape(x, &Vec::from_iter(shape.iter().map(|&size| size as usize)))
            }
            LayerSpec::Transpose {} => {
                sequences::steps_and_features(x)?;
                self.transpose(x, 0)
            }
            &LayerSpec::Dropout { probability, channels: false } => self.dropout(x, probability),
            &LayerSpec::Dropout { probability, channels: true } => {
                self.channel_dropout(x, probability)
            }
            &LayerSpec::BatchNorm { momentum } => self.batch_norm(name, x, momentum),
            &LayerSpec::GroupNorm { groups } => self.group_norm(name, x, groups as usize),
            LayerSpec::LayerNorm {} => self.layer_norm(name, x),
            LayerSpec::Relu {} => self.activation(x, Activation::Relu),
            &LayerSpec::LeakyRelu { slope } => self.map(
                x,
                Primitive::Activation { function: Activation::LeakyRelu, slope: slope as f32 },
            ),
            LayerSpec::Sigmoid {} => self.activation(x, Activation::Sigmoid),
            LayerSpec::Tanh {} => self.activation(x, Activation::Tanh),
            LayerSpec::Gelu {} => self.activation(x, Activation::Gelu),
            LayerSpec::Elu {} => self.activation(x, Activation::Elu),
            LayerSpec::Silu {} => self.activation(x, Activation::Silu),
            LayerSpec::Residual { layers, shortcut } => {
                let body = branch(self, layers, "layers", "body")?;
                let shortcut = branch(self, shortcut, "shortcut", "shortcut")?;
                if body.shape != shortcut.shape {
                    return Err(diagnostic!(
                        "its layers give {:?} and its shortcut {:?}, which cannot be added", body.shape, shortcut.shape;
                        "pad the convolutions, or give a `shortcut` that makes the same shape"
                    ));
                }
                self.add(&body, &shortcut)
            }
            LayerSpec::Concatenate { branches } => {
                let mut outputs = Vec::new();
                for (at, specs) in branches.iter().enumerate() {
                    outputs.push(branch(
                        self,
                        specs,
                        &format!("branches[{at}]"),
                        &format!("branches.{at}"),
                    )?);
                }
                // A sequence's features come last, and an image's channels first.
                self.join(
                    &outputs,
                    usize::from(outputs.first().is_some_and(|it| it.shape.len() == 2)),
                )
            }
            LayerSpec::Lstm(it) => self.recurrent(name, x, Cell::Lstm, it),
            LayerSpec::Gru(it) => self.recurrent(name, x, Cell::Gru, it),
            &LayerSpec::Embedding { vocabulary, units } => {
                self.embedding(name, x, vocabulary, units as usize)
            }
            LayerSpec::Positions {} => self.positions(name, x),
            LayerSpec::ClassToken {} => self.class_token(name, x),
            &LayerSpec::Step { index } => self.step(x, index),
            LayerSpec::Attention(it) => self.attention(name, x, it),
            LayerSpec::Transformer(it) => self.transformer(name, x, it),
        }
    }

    fn node(&mut self, primitive: Primitive, inputs: &[&Value], shape: &[usize]) -> Resolved {
        if self.graph.nodes().len() == NODES_MAX {
            Err(
                diagnostic!("a model may have {NODES_MAX} operations"; "use fewer layers or groups"),
            )
        } else if self.layout.len() > WEIGHTS_MAX {
            Err(diagnostic!(
                "it brings the model to {} weights, and the most is {WEIGHTS_MAX}",
                self.layout.len(); "make it or its input smaller"
            ))
        } else if !(1..=ACTIVATIONS_MAX).contains(&elements(shape)) {
            Err(diagnostic!(
                "it gives {shape:?} for each sample; size it to give from 1 to {ACTIVATIONS_MAX} \
                 elements"
            ))
        } else {
            let id = self.graph.push(Node {
                primitive,
                inputs: inputs.iter().map(|input| input.id).collect(),
                input: inputs.first().map(|input| input.shape.clone()).unwrap_or_default(),
                output: shape.to_vec(),
                place: self.place.clone(),
            });
            Ok(Value { id, shape: shape.to_vec() })
        }
    }

    /// Counts two operations for each multiply-add of a product with these dimensions.
    fn count_product(&mut self, dimensions: &[usize]) {
        let flops = (elements(dimensions) as u64).saturating_mul(2);
        self.forward_flops = self.forward_flops.saturating_add(flops);
    }

    fn tensor(&mut self, name: String, shape: &[usize], start: Initialization) -> Range<usize> {
        self.layout.push(Tensor::new(name, shape, start))
    }

    /// A node that keeps the shape.
    fn map(&mut self, x: &Value, primitive: Primitive) -> Resolved {
        self.node(primitive, &[x], &x.shape)
    }

    fn activation(&mut self, x: &Value, function: Activation) -> Resolved {
        let slope =
            if function == Activation::LeakyRelu { crate::spec::leaky_relu_slope() } else { 0.0 };
        self.map(x, Primitive::Activation { function, slope: slope as f32 })
    }

    fn add(&mut self, left: &Value, right: &Value) -> Resolved {
        self.node(Primitive::Add, &[left, right], &left.shape)
    }

    fn reshape(&mut self, x: &Value, shape: &[usize]) -> Resolved {
        if shape.is_empty() || elements(shape) != elements(&x.shape) {
            return Err(diagnostic!(
                "it gets {:?} and cannot make {shape:?} of that", x.shape;
                "give a `shape` whose product is {}", elements(&x.shape)
            ));
        }
        self.node(Primitive::Reshape, &[x], shape)
    }

    fn transpose(&mut self, x: &Value, axis: usize) -> Resolved {
        let mut shape = x.shape.clone();
        shape.swap(axis, axis + 1);
        self.node(Primitive::Transpose { axis }, &[x], &shape)
    }

    fn slice(&mut self, x: &Value, axis: usize, range: Range<usize>) -> Resolved {
        let shape = with_size(&x.shape, axis, range.len());
        self.node(Primitive::Slice { axis, start: range.start }, &[x], &shape)
    }

    fn repeat(&mut self, x: &Value, axis: usize, count: usize) -> Resolved {
        self.node(Primitive::Repeat { axis }, &[x], &with_size(&x.shape, axis, count))
    }

    fn join(&mut self, parts: &[Value], axis: usize) -> Resolved {
        let first = parts.first().ok_or_else(|| diagnostic!("it has no branches"; "give some"))?;
        let fits = |part: &&Value| {
            part.shape.len() == first.shape.len()
                && with_size(&part.shape, axis, first.shape[axis]) == first.shape
        };
        if let Some(odd) = parts.iter().find(|part| !fits(part)) {
            return Err(diagnostic!(
                "its branches give {:?} and {:?}, which cannot be joined", first.shape, odd.shape;
                "let them differ only in their channels or features"
            ));
        }
        let shape = with_size(&first.shape, axis, parts.iter().map(|part| part.shape[axis]).sum());
        self.node(Primitive::Join { axis }, &Vec::from_iter(parts), &shape)
    }

    fn dropout(&mut self, x: &Value, probability: f64) -> Resolved {
        if !(0.0..1.0).contains(&probability) {
            return Err(diagnostic!(
                "its probability is {probability}"; "give one from 0 to below 1"
            ));
        }
        self.dropouts += 1;
        self.map(x, Primitive::Dropout(Dropout { index: self.dropouts - 1, probability }))
    }

    fn channel_dropout(&mut self, x: &Value, probability: f64) -> Resolved {
        let ones = self.node(Primitive::Constant(vec![1.0]), &[], &[x.shape[0], 1])?;
        let mask = self.dropout(&ones, probability)?;
        let mask = self.repeat(&mask, 1, elements(&x.shape[1..]))?;
        let mask = self.reshape(&mask, &x.shape)?;
        self.node(Primitive::Multiply, &[x, &mask], &x.shape)
    }
}

fn with_size(shape: &[usize], axis: usize, size: usize) -> Vec<usize> {
    let mut shape = shape.to_vec();
    shape[axis] = size;
    shape
}

/// One of so many equal parts of a tensor's place.
fn part_of(place: &Range<usize>, part: usize, parts: usize) -> Range<usize> {
    let len = place.len() / parts;
    place.start + part * len..place.start + (part + 1) * len
}
