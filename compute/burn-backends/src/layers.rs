//! A model's graph as burn operations. Between nodes a batch is `[samples, elements]`. burn's own autodiff
//! takes it back, which checks the other backends' derivatives.

use std::f64::consts::FRAC_1_SQRT_2;
use std::ops::Range;
use std::sync::Arc;

use burn::tensor::ops::{AvgPoolOptions, ConvOptions, MaxPoolOptions};
use burn::tensor::{Device, Tensor, activation, module};
use models::{Activation, Graph, Map, Node, Normalization, Primitive, Statistics, Window};
use native::Workload;

use crate::learner::{Model, Prediction, upload};
use crate::pass::Pass;
use crate::recurrent;

pub(crate) struct Layers {
    workload: Arc<Workload>,
    /// Where each tensor starts in the flat vector, which is how a layer names it.
    starts: Vec<usize>,
    /// The tensors of the frozen base, with their starts.
    base: Vec<(usize, Tensor<1>)>,
}

impl Layers {
    pub fn new(workload: Arc<Workload>, device: &Device) -> Self {
        let network = workload.network();
        let starts = network.layout().tensors().map(|(_, place)| place.start).collect();
        let uploaded = |(_, place): (_, Range<usize>)| {
            (
                place.start,
                upload(
                    network.base()[place.start - network.len()..][..place.len()].to_vec(),
                    [place.len()],
                    device,
                ),
            )
        };
        Self { starts, base: network.layout().base().map(uploaded).collect(), workload }
    }
}

impl Model for Layers {
    fn predict(
        &self,
        weights: &mut [Tensor<1>],
        samples: Tensor<2>,
        _targets: Option<Tensor<2>>,
        pass: &mut Pass,
    ) -> Prediction {
        let mut forward = Forward { starts: &self.starts, weights, base: &self.base, pass };
        Prediction {
            outputs: forward.graph(self.workload.network().graph(), samples),
            own_loss: None,
        }
    }

    fn run_layers(
        &self,
        layers: Range<usize>,
        weights: &mut [Tensor<1>],
        input: Tensor<2>,
        pass: &mut Pass,
    ) -> Tensor<2> {
        let network = self.workload.network();
        let first_weight = network.layers()[layers.start].weights.start;
        let earlier = self.starts.partition_point(|&start| start < first_weight);
        Forward { starts: &self.starts[earlier..], weights, base: &self.base, pass }
            .graph(&network.graph_of(layers), input)
    }
}

struct Forward<'a, 'b> {
    starts: &'a [usize],
    weights: &'a mut [Tensor<1>],
    base: &'a [(usize, Tensor<1>)],
    pass: &'a mut Pass<'b>,
}

impl Forward<'_, '_> {
    fn slot(&mut self, place: &Range<usize>) -> &mut Tensor<1> {
        &mut self.weights[self.starts.partition_point(|&start| start < place.start)]
    }

    fn tensor(&mut self, place: &Range<usize>) -> Tensor<1> {
        let (start, whole) = match self.base.partition_point(|(start, _)| *start <= place.start) {
            0 => {
                let at = self.starts.partition_point(|&start| start <= place.start) - 1;
                (self.starts[at], self.weights[at].clone())
            }
            after => self.base[after - 1].clone(),
        };
        if whole.dims() == [place.len()] {
            whole
        } else {
            whole.narrow(0, place.start - start, place.len())
        }
    }

    fn graph(&mut self, graph: &Graph, input: Tensor<2>) -> Tensor<2> {
        // A copy for each consumer, so that the last finds the value unshared and can overwrite it.
        let copies = |value, count: usize| vec![value; count.max(1)];
        let (consumers, [samples, _], device) = (graph.consumers(), input.dims(), input.device());
        let mut values = vec![copies(input, consumers[0].len())];
        for (node, consumers) in graph.nodes().iter().zip(&consumers[1..]) {
            let inputs = node.inputs.iter().filter_map(|&input| values[input].pop()).collect();
            let len = node.output.iter().product();
            let output = match &node.primitive {
                Primitive::Parameter(place) => {
                    self.tensor(place).reshape([1, len]).repeat_dim(0, samples)
                }
                Primitive::Constant(numbers) => upload(
                    numbers.iter().copied().cycle().take(samples * len).collect(),
                    [samples, len],
                    &device,
                ),
                _ => self.node(node, inputs),
            };
            values.push(copies(output, consumers.len()));
        }
        values.into_iter().flatten().next_back().expect("nobody has taken the output")
    }

    fn node(&mut self, node: &Node, mut inputs: Vec<Tensor<2>>) -> Tensor<2> {
        let (Node { input, output, .. }, x) = (node, inputs.remove(0));
        let ([samples, elements], last) = (x.dims(), output[output.len() - 1]);
        let images = |x: Tensor<2>| x.reshape([samples, input[0], input[1], input[2]]);
        let of_samples = [samples, output.iter().product()];
        // As `[all before, this axis, all after]`.
        let around = |x: Tensor<2>, axis: usize| {
            let (before, after) = (
                output[..axis].iter().product::<usize>(),
                output[axis + 1..].iter().product::<usize>(),
            );
            let [_, elements] = x.dims();
            x.reshape([samples * before, elements / (before * after), after])
        };
        match &node.primitive {
            Primitive::Dense { weight, bias, is_transposed } => {
                let features = weight.len() / last;
                let weight = match is_transposed {
                    true => self.tensor(weight).reshape([features, last]),
                    false => self.tensor(weight).reshape([last, features]).transpose(),
                };
                let rows = x.reshape([samples * elements / features, features]);
                module::linear(rows, weight, bias.as_ref().map(|bias| self.tensor(bias)))
                    .reshape(of_samples)
            }
            &Primitive::Convolution {
                window: Window { size, stride, padding, dilation },
                is_depthwise,
                ref weight,
                ref bias,
            } => {
                let groups = if is_depthwise { input[0] } else { 1 };
                let weight =
                    self.tensor(weight).reshape([output[0], input[0] / groups, size[0], size[1]]);
                let bias = bias.as_ref().map(|bias| self.tensor(bias));
                let options = ConvOptions::new(stride, padding, dilation, groups);
                module::conv2d(images(x), weight, bias, options).flatten(1, 3)
            }
            &Primitive::MaxPool(Window { size, stride, padding, .. }) => {
                let options = MaxPoolOptions::new(size).with_stride(stride).with_padding(padding);
                module::max_pool2d(images(x), options).flatten(1, 3)
            }
            &Primitive::AveragePool(Window { size, stride, padding, .. }) => {
                let options = AvgPoolOptions::new(size).with_stride(stride).with_padding(padding);
                module::avg_pool2d(images(x), options).flatten(1, 3)
            }
            Primitive::Reshape => x,
            Primitive::Dropout(dropout) => {
                self.pass.go_to_draw(dropout.index);
                self.pass.dropout(x, dropout.probability)
            }
            Primitive::Activation { function, slope } => activate(*function, *slope, x),
            Primitive::Normalization(normalization) => self.normalize(normalization, x),
            Primitive::Add => x + inputs.remove(0),
            Primitive::Recurrent(layer) => {
                let places = [
                    &layer.input_weight,
                    &layer.hidden_weight,
                    &layer.input_bias,
                    &layer.hidden_bias,
                ];
                recurrent::run(layer, places.map(|it| self.tensor(it)), [input[0], input[1]], x)
            }
            Primitive::Multiply => x * inputs.remove(0),
            &Primitive::Map(map) => mapped(map, x),
            &Primitive::Sum { axis } => around(x, axis).sum_dim(1).reshape(of_samples),
            Primitive::Product => {
                let right = inputs.remove(0).reshape([samples * input[0], input[2], last]);
                x.reshape([samples * input[0], input[1], input[2]])
                    .matmul(right)
                    .reshape(of_samples)
            }
            &Primitive::Softmax { scale, is_causal, is_log } => {
                let mut scores = x * scale;
                if is_causal {
                    let hidden =
                        |at: usize| if at % last > at / last % last { f32::MIN } else { 0.0 };
                    let mask = upload(
                        (0..elements).map(hidden).collect(),
                        [1, elements],
                        &scores.device(),
                    );
                    scores = scores + mask;
                }
                let softmax = if is_log { activation::log_softmax } else { activation::softmax };
                softmax(scores.reshape([samples * elements / last, last]), 1).reshape(of_samples)
            }
            Primitive::Embedding { weight } => {
                let rows = weight.len() / last;
                let tokens = x.clamp(0.0, rows as f32 - 1.0).int();
                module::embedding(self.tensor(weight).reshape([rows, last]), tokens).flatten(1, 2)
            }
            &Primitive::Transpose { axis } => {
                let (first, second, after) =
                    (input[axis], input[axis + 1], input[axis + 2..].iter().product::<usize>());
                let before = samples * elements / (first * second * after);
                x.reshape([before, first, second, after]).swap_dims(1, 2).reshape(of_samples)
            }
            &Primitive::Slice { axis, start } => {
                around(x, axis).narrow(1, start, output[axis]).reshape(of_samples)
            }
            &Primitive::Join { axis } => {
                let parts = [x].into_iter().chain(inputs).map(|part| around(part, axis));
                Tensor::cat(parts.collect(), 1).reshape(of_samples)
            }
            &Primitive::Repeat { axis } => {
                around(x, axis).repeat_dim(1, output[axis]).reshape(of_samples)
            }
            Primitive::Parameter(_) | Primitive::Constant(_) => unreachable!("they take no input"),
        }
    }

    fn normalize(&mut self, layer: &Normalization, x: Tensor<2>) -> Tensor<2> {
        let ([samples, elements], len) = (x.dims(), layer.weight.len());
        let (weight, bias) = (self.tensor(&layer.weight), self.tensor(&layer.bias));
        let (by_channel, epsilon) = ([samples, len, elements / len], f64::from(layer.epsilon));
        match &layer.over {
            Statistics::Batch { momentum, mean, variance } => {
                let (x, count) = (x.reshape(by_channel), samples * elements / len);
                if !self.pass.is_training() || count == 1 {
                    let (mean, variance) = (self.tensor(mean), self.tensor(variance));
                    return module::batch_norm(x, weight, bias, mean, variance, epsilon)
                        .flatten(1, 2);
                }
                let batch = module::batch_norm_train(x, weight, bias, epsilon);
                let unbiased = batch.variance.detach() * (count as f32 / (count - 1) as f32);
                for (place, seen) in [(mean, batch.mean.detach()), (variance, unbiased)] {
                    self.slot(place)
                        .inplace(|running| running * (1.0 - momentum) + seen * *momentum);
                }
                batch.output.flatten(1, 2)
            }
            Statistics::Groups(groups) => {
                let x = standardize(x.reshape([samples * groups, elements / groups]), epsilon);
                let [weight, bias] = [weight, bias].map(|it| it.reshape([1, len, 1]));
                (x.reshape(by_channel) * weight + bias).flatten(1, 2)
            }
            Statistics::Layer => {
                let x = standardize(x.reshape([samples * elements / len, len]), epsilon);
                (x * weight.unsqueeze() + bias.unsqueeze()).reshape([samples, elements])
            }
        }
    }
}

fn activate(function: Activation, slope: f32, x: Tensor<2>) -> Tensor<2> {
    let at_most_zero = |x: Tensor<2>, then| x.clone().mask_where(x.lower_equal_scalar(0), then);
    match function {
        Activation::Relu => activation::relu(x),
        // burn's has slope 1 at zero, where PyTorch's has `slope`.
        Activation::LeakyRelu => at_most_zero(x.clone(), x * slope),
        Activation::Sigmoid => activation::sigmoid(x),
        Activation::Tanh => x.tanh(),
        // On ndarray and wgpu, the gradient of burn's is that of the tanh approximation.
        Activation::Gelu => x.clone() * ((x * FRAC_1_SQRT_2).erf() + 1.0) * 0.5,
        // burn's takes exp of large inputs too, and the overflow makes their gradient NaN.
        Activation::Elu => at_most_zero(x.clone(), x.clamp_max(0).exp() - 1.0),
        Activation::Silu => activation::silu(x),
    }
}

fn mapped(map: Map, x: Tensor<2>) -> Tensor<2> {
    match map {
        Map::Affine { scale, shift } => x * scale + shift,
        // burn's `clamp` passes the gradient at a bound.
        Map::Clamp { low, high } => {
            let (is_low, is_high) =
                (x.clone().lower_equal_scalar(low), x.clone().greater_equal_scalar(high));
            x.mask_fill(is_low, low).mask_fill(is_high, high)
        }
        Map::Detach => x.detach(),
        Map::Equals(number) => x.zeros_like().mask_fill(x.equal_scalar(number), 1.0),
        Map::Reciprocal => x.recip(),
        Map::Sqrt => x.sqrt(),
        Map::Exp => x.exp(),
    }
}

/// Gives each row mean 0 and variance 1.
fn standardize(x: Tensor<2>, epsilon: f64) -> Tensor<2> {
    let centered = x.clone() - x.mean_dim(1);
    centered.clone() / (centered.square().mean_dim(1) + epsilon).sqrt()
}
