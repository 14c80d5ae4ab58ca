//! Works out each layer's nodes, shapes, tensors and cost, and refuses what cannot work.

use std::ops::Range;

use diagnostic::{Diagnostic, diagnostic};

use crate::{
    Activation, Dropout, Graph, Initialization, Layer, LayerSpec, Layout, Lstm, Node,
    Normalization, Primitive, Statistics, Tensor, ValueId, Window, elements,
};

/// One GiB of weights, of which every device holds a copy.
pub(crate) const WEIGHTS_MAX: usize = 1 << 28;
/// The most elements that one layer may hold for one sample.
pub(crate) const ACTIVATIONS_MAX: usize = 1 << 24;
const LAYERS_MAX: usize = 2000;

/// A layer's last primitive and output shape, or what is wrong and the remedy.
type Resolved = Result<(Primitive, Vec<usize>), Diagnostic>;

/// Gathers the nodes, the tensors and the cost of the layers that it resolves.
#[derive(Default)]
pub(crate) struct Resolver {
    pub graph: Graph,
    pub layout: Layout,
    pub forward_flops: u64,
    outputs: usize,
    /// The preset that the layers come from, which errors then name in place of a list.
    preset: Option<&'static str>,
    layers: usize,
    dropouts: u32,
    /// What the next layer takes.
    current: ValueId,
}

impl Resolver {
    pub fn new(outputs: usize, preset: Option<&'static str>) -> Self {
        Self { outputs, preset, ..Self::default() }
    }

    /// Resolves the list at scenario key `key`, whose PyTorch names start with `prefix`.
    pub fn sequence(
        &mut self,
        specs: &[LayerSpec],
        input: &[usize],
        key: &str,
        prefix: &str,
    ) -> Result<Vec<Layer>, Diagnostic> {
        let mut layers: Vec<Layer> = Vec::new();
        for (position, spec) in specs.iter().enumerate() {
            let (key, name) = (format!("{key}[{position}]"), format!("{prefix}{position}"));
            let label = spec.kind();
            let place = match self.preset {
                Some(preset) => format!("model ({preset}), layer {name} ({label})"),
                None => format!("{key} ({label})"),
            };
            let input = layers.last().map_or(input, |layer| &layer.output).to_vec();
            let (start, flops_before) = (self.layout.len(), self.forward_flops);
            let (first_node, mut inputs) = (self.graph.nodes().len(), vec![self.current]);
            let mut inner = Vec::new();
            let resolved = match spec {
                LayerSpec::Residual { layers, shortcut } => {
                    let (entry, mut shapes) = (inputs.remove(0), Vec::new());
                    for (specs, field, module) in
                        [(layers, "layers", "body"), (shortcut, "shortcut", "shortcut")]
                    {
                        self.current = entry;
                        let (key, prefix) = (format!("{key}.{field}"), format!("{name}.{module}."));
                        let branch = self.sequence(specs, &input, &key, &prefix)?;
                        shapes.push(branch.last().map_or(&input, |last| &last.output).clone());
                        inputs.push(self.current);
                        inner.extend(branch);
                    }
                    sum(&shapes[0], &shapes[1])
                }
                _ => self.single(spec, &input, &name),
            };
            let (primitive, output) = resolved
                .and_then(|(kind, output)| self.check_size(&output).map(|()| (kind, output)))
                .map_err(|problem| {
                    problem.at_key(&place).about(if self.preset.is_some() { "model" } else { &key })
                })?;
            let taken = if primitive == Primitive::Add { &output } else { &input }.clone();
            let node = Node { primitive, inputs, input: taken, output: output.clone(), place };
            self.current = self.graph.push(node);
            let (weights, flops) = (start..self.layout.len(), self.forward_flops - flops_before);
            let nodes = first_node..self.current;
            layers.push(Layer { name, label, input, output, weights, flops, nodes, inner });
        }
        Ok(layers)
    }

    /// A layer that is one node.
    fn single(&mut self, spec: &LayerSpec, input: &[usize], name: &str) -> Resolved {
        let same_shape = |kind| Ok((kind, input.to_vec()));
        let activation = |function, slope| same_shape(Primitive::Activation { function, slope });
        let pool = |kernel, stride: Option<u32>, kind: fn(Window) -> Primitive| {
            self.pool(input, square(kernel, stride.unwrap_or(kernel), 0), kind)
        };
        match *spec {
            LayerSpec::Dense { units, bias } => {
                self.dense(name, input, units.map_or(self.outputs, |units| units as usize), bias)
            }
            LayerSpec::Convolution { channels, kernel, stride, padding, bias } => self.convolution(
                name,
                input,
                channels as usize,
                square(kernel, stride, padding),
                bias,
            ),
            LayerSpec::MaxPool { kernel, stride } => pool(kernel, stride, Primitive::MaxPool),
            LayerSpec::AveragePool { kernel, stride } => {
                pool(kernel, stride, Primitive::AveragePool)
            }
            LayerSpec::GlobalMaxPool {} => self.global_pool(input, Primitive::MaxPool),
            LayerSpec::GlobalAveragePool {} => self.global_pool(input, Primitive::AveragePool),
            LayerSpec::Flatten {} => Ok((Primitive::Reshape, vec![elements(input)])),
            LayerSpec::Reshape { ref shape } => reshape(input, shape),
            LayerSpec::Dropout { probability } => self.dropout(probability).and_then(same_shape),
            LayerSpec::BatchNorm { momentum } => same_shape(self.batch_norm(name, input, momentum)),
            LayerSpec::GroupNorm { groups } => {
                self.group_norm(name, input[0], groups as usize).and_then(same_shape)
            }
            LayerSpec::LayerNorm {} => {
                let shape = if let [_steps, features] = input { &[*features] } else { input };
                same_shape(self.normalization(name, shape, |_| Statistics::Layer))
            }
            LayerSpec::Relu {} => activation(Activation::Relu, 0.0),
            LayerSpec::LeakyRelu { slope } => activation(Activation::LeakyRelu, slope as f32),
            LayerSpec::Sigmoid {} => activation(Activation::Sigmoid, 0.0),
            LayerSpec::Tanh {} => activation(Activation::Tanh, 0.0),
            LayerSpec::Gelu {} => activation(Activation::Gelu, 0.0),
            LayerSpec::Elu {} => activation(Activation::Elu, 0.0),
            LayerSpec::Silu {} => activation(Activation::Silu, 0.0),
            LayerSpec::Residual { .. } => unreachable!("it has branches"),
            LayerSpec::Lstm { units, sequence } => self.lstm(name, input, units as usize, sequence),
        }
    }

    fn check_size(&mut self, output: &[usize]) -> Result<(), Diagnostic> {
        self.layers += 1;
        if self.layers > LAYERS_MAX {
            Err(diagnostic!("a model may have {LAYERS_MAX} layers"; "use fewer"))
        } else if self.layout.len() > WEIGHTS_MAX {
            Err(diagnostic!(
                "it brings the model to {} weights, and the most is {WEIGHTS_MAX}",
                self.layout.len(); "make it or its input smaller"
            ))
        } else if !(1..=ACTIVATIONS_MAX).contains(&elements(output)) {
            Err(diagnostic!(
                "it gives {output:?} for each sample; size it to give from 1 to {ACTIVATIONS_MAX} \
                 elements"
            ))
        } else {
            Ok(())
        }
    }

    /// Counts two operations for each multiply-add of a product with these dimensions.
    fn count_product(&mut self, dimensions: &[usize]) {
        let flops = (elements(dimensions) as u64).saturating_mul(2);
        self.forward_flops = self.forward_flops.saturating_add(flops);
    }

    /// The weight of this shape, `[out, …]`, and its bias, both drawn as PyTorch does.
    fn weight_and_bias(
        &mut self,
        name: &str,
        shape: &[usize],
        bias: bool,
    ) -> (Range<usize>, Option<Range<usize>>) {
        let start = Initialization::for_fan_in(elements(&shape[1..]));
        let weight = Tensor::new(format!("{name}.weight"), shape, start);
        let weight = self.layout.push(Tensor { transposed: shape.len() == 2, ..weight });
        let bias = bias.then(|| Tensor::new(format!("{name}.bias"), &shape[..1], start));
        (weight, bias.map(|bias| self.layout.push(bias)))
    }

    fn dense(&mut self, name: &str, input: &[usize], units: usize, bias: bool) -> Resolved {
        let [features] = *input else {
            return Err(diagnostic!(
                "it needs a flat input but gets {input:?}";
                "put {{\"kind\": \"flatten\"}} before it"
            ));
        };
        self.count_product(&[units, features]);
        let (weight, bias) = self.weight_and_bias(name, &[units, features], bias);
        Ok((Primitive::Dense { weight, bias }, vec![units]))
    }

    fn convolution(
        &mut self,
        name: &str,
        input: &[usize],
        channels: usize,
        window: Window,
        bias: bool,
    ) -> Resolved {
        let [height, width] = self.slide(input, window)?;
        let shape = [channels, input[0], window.size[0], window.size[1]];
        self.count_product(&[elements(&shape), height, width]);
        let (weight, bias) = self.weight_and_bias(name, &shape, bias);
        Ok((Primitive::Convolution { window, weight, bias }, vec![channels, height, width]))
    }

    fn pool(&self, input: &[usize], window: Window, kind: fn(Window) -> Primitive) -> Resolved {
        let [height, width] = self.slide(input, window)?;
        Ok((kind(window), vec![input[0], height, width]))
    }

    fn global_pool(&self, input: &[usize], kind: fn(Window) -> Primitive) -> Resolved {
        self.pool(input, Window { size: image_size(input)?, stride: 1, padding: 0 }, kind)
    }

    /// How many places the window takes, down and across.
    fn slide(&self, input: &[usize], window: Window) -> Result<[usize; 2], Diagnostic> {
        let Window { size, stride, padding } = window;
        let padded = image_size(input)?.map(|side| side + 2 * padding);
        if stride == 0 || size.contains(&0) {
            return Err(diagnostic!("`kernel` and `stride` must be at least 1"));
        }
        if elements(&[input[0], padded[0], padded[1]]) > ACTIVATIONS_MAX {
            return Err(
                diagnostic!("a padding of {padding} makes its input too large"; "use less"),
            );
        }
        if padded[0] < size[0] || padded[1] < size[1] {
            let remedy = match self.preset {
                Some(_) => {
                    "these images are too small for this model, so use `mlp` or your own `layers`"
                }
                None => "use a smaller `kernel`, or pool less and pad more on the way here",
            };
            return Err(diagnostic!(
                "its {}×{} window does not fit its input of {input:?}", size[0], size[1]; "{remedy}"
            ));
        }
        Ok([0, 1].map(|axis| (padded[axis] - size[axis]) / stride + 1))
    }

    fn dropout(&mut self, probability: f64) -> Result<Primitive, Diagnostic> {
        if !(0.0..1.0).contains(&probability) {
            return Err(diagnostic!(
                "its probability is {probability}"; "give one from 0 to below 1"
            ));
        }
        self.dropouts += 1;
        Ok(Primitive::Dropout(Dropout { index: self.dropouts - 1, probability }))
    }

    fn constant(
        &mut self,
        name: String,
        shape: &[usize],
        value: f32,
        statistic: bool,
    ) -> Range<usize> {
        let tensor = Tensor::new(name, shape, Initialization::Constant(value));
        self.layout.push(Tensor { statistic, ..tensor })
    }

    fn normalization(
        &mut self,
        name: &str,
        shape: &[usize],
        over: impl FnOnce(&mut Self) -> Statistics,
    ) -> Primitive {
        let weight = self.constant(format!("{name}.weight"), shape, 1.0, false);
        let bias = self.constant(format!("{name}.bias"), shape, 0.0, false);
        Primitive::Normalization(Normalization { over: over(self), weight, bias })
    }

    fn batch_norm(&mut self, name: &str, input: &[usize], momentum: f64) -> Primitive {
        let channels = &input[..1];
        self.normalization(name, channels, |this| Statistics::Batch {
            momentum: momentum as f32,
            mean: this.constant(format!("{name}.running_mean"), channels, 0.0, true),
            variance: this.constant(format!("{name}.running_var"), channels, 1.0, true),
        })
    }

    fn group_norm(
        &mut self,
        name: &str,
        channels: usize,
        groups: usize,
    ) -> Result<Primitive, Diagnostic> {
        if !channels.is_multiple_of(groups) {
            return Err(diagnostic!(
                "{channels} channels do not split into {groups} equal groups";
                "make the channels a multiple of the groups"
            ));
        }
        Ok(self.normalization(name, &[channels], |_| Statistics::Groups(groups)))
    }

    fn lstm(&mut self, name: &str, input: &[usize], units: usize, sequence: bool) -> Resolved {
        let [steps, features] = *input else {
            return Err(diagnostic!(
                "it needs [steps, features] but gets {input:?}";
                "put a `reshape` before it, or set `sequence` on the LSTM before it"
            ));
        };
        self.count_product(&[steps, 4 * units, features + units]);
        let mut tensor = |suffix: &str, shape: &[usize]| {
            let start = Initialization::for_fan_in(units);
            self.layout.push(Tensor::new(format!("{name}.{suffix}_l0"), shape, start))
        };
        let lstm = Lstm {
            units,
            sequence,
            input_weight: tensor("weight_ih", &[4 * units, features]),
            hidden_weight: tensor("weight_hh", &[4 * units, units]),
            input_bias: tensor("bias_ih", &[4 * units]),
            hidden_bias: tensor("bias_hh", &[4 * units]),
        };
        Ok((Primitive::Lstm(lstm), if sequence { vec![steps, units] } else { vec![units] }))
    }
}

fn square(kernel: u32, stride: u32, padding: u32) -> Window {
    Window { size: [kernel as usize; 2], stride: stride as usize, padding: padding as usize }
}

fn image_size(input: &[usize]) -> Result<[usize; 2], Diagnostic> {
    match *input {
        [_channels, height, width] => Ok([height, width]),
        _ => Err(diagnostic!(
            "it needs [channels, height, width] but gets {input:?}"; "put a `reshape` before it"
        )),
    }
}

fn reshape(input: &[usize], shape: &[u32]) -> Resolved {
    let output: Vec<usize> = shape.iter().map(|&size| size as usize).collect();
    if output.is_empty() || elements(&output) != elements(input) {
        return Err(diagnostic!(
            "it gets {input:?} and cannot make {output:?} of that";
            "give a `shape` whose product is {}", elements(input)
        ));
    }
    Ok((Primitive::Reshape, output))
}

fn sum(output: &[usize], other: &[usize]) -> Resolved {
    if output != other {
        return Err(diagnostic!(
            "its layers give {output:?} and its shortcut {other:?}, which cannot be added";
            "pad the convolutions, or give a `shortcut` that makes the same shape"
        ));
    }
    Ok((Primitive::Add, output.to_vec()))
}
