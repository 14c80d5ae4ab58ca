//! A model's graph as burn operations. Between nodes a batch is `[samples, elements]`. burn's own autodiff
//! takes it back, which checks the other backends' derivatives.

use std::f64::consts::FRAC_1_SQRT_2;
use std::ops::Range;
use std::sync::Arc;

use burn::tensor::ops::{AvgPoolOptions, ConvOptions, MaxPoolOptions};
use burn::tensor::{Tensor, activation, module};
use models::{Activation, Graph, Lstm, Node, Normalization, Primitive, Statistics, Window};
use native::Workload;

use crate::learner::{Model, Prediction};
use crate::pass::Pass;

const EPSILON: f64 = Normalization::EPSILON as f64;

pub(crate) struct Layers {
    workload: Arc<Workload>,
    /// Where each tensor starts in the flat vector, which is how a layer names it.
    starts: Vec<usize>,
}

impl Layers {
    pub fn new(workload: Arc<Workload>) -> Self {
        let starts = workload.network().layout().tensors().map(|(_, place)| place.start).collect();
        Self { workload, starts }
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
        let mut forward = Forward { starts: &self.starts, weights, pass };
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
        Forward { starts: &self.starts[earlier..], weights, pass }
            .graph(&network.graph_of(layers), input)
    }
}

struct Forward<'a, 'b> {
    starts: &'a [usize],
    weights: &'a mut [Tensor<1>],
    pass: &'a mut Pass<'b>,
}

impl Forward<'_, '_> {
    fn slot(&mut self, place: &Range<usize>) -> &mut Tensor<1> {
        &mut self.weights[self.starts.partition_point(|&start| start < place.start)]
    }

    fn tensor(&mut self, place: &Range<usize>) -> Tensor<1> {
        self.slot(place).clone()
    }

    fn graph(&mut self, graph: &Graph, input: Tensor<2>) -> Tensor<2> {
        // A copy for each consumer, so that the last finds the value unshared and can overwrite it.
        let copies = |value, count: usize| vec![value; count.max(1)];
        let consumers = graph.consumers();
        let mut values = vec![copies(input, consumers[0].len())];
        for (node, consumers) in graph.nodes().iter().zip(&consumers[1..]) {
            let inputs = node.inputs.iter().filter_map(|&input| values[input].pop()).collect();
            values.push(copies(self.node(node, inputs), consumers.len()));
        }
        values.into_iter().flatten().next_back().expect("nobody has taken the output")
    }

    fn node(&mut self, node: &Node, mut inputs: Vec<Tensor<2>>) -> Tensor<2> {
        let (Node { input, output, .. }, x) = (node, inputs.remove(0));
        let images = |x: Tensor<2>| {
            let [samples, _] = x.dims();
            x.reshape([samples, input[0], input[1], input[2]])
        };
        match &node.primitive {
            Primitive::Dense { weight, bias } => {
                let weight = self.tensor(weight).reshape([input[0], output[0]]);
                module::linear(x, weight, bias.as_ref().map(|bias| self.tensor(bias)))
            }
            Primitive::Convolution { window: Window { size, stride, padding }, weight, bias } => {
                let weight = self.tensor(weight).reshape([output[0], input[0], size[0], size[1]]);
                let bias = bias.as_ref().map(|bias| self.tensor(bias));
                let options = ConvOptions::new([*stride; 2], [*padding; 2], [1; 2], 1);
                module::conv2d(images(x), weight, bias, options).flatten(1, 3)
            }
            Primitive::MaxPool(window) => {
                let options = MaxPoolOptions::new(window.size).with_stride([window.stride; 2]);
                module::max_pool2d(images(x), options).flatten(1, 3)
            }
            Primitive::AveragePool(window) => {
                let options = AvgPoolOptions::new(window.size).with_stride([window.stride; 2]);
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
            Primitive::Lstm(lstm) => self.lstm(lstm, [input[0], input[1]], x),
        }
    }

    fn normalize(&mut self, layer: &Normalization, x: Tensor<2>) -> Tensor<2> {
        let ([samples, elements], len) = (x.dims(), layer.weight.len());
        let (weight, bias) = (self.tensor(&layer.weight), self.tensor(&layer.bias));
        let by_channel = [samples, len, elements / len];
        match &layer.over {
            Statistics::Batch { momentum, mean, variance } => {
                let (x, count) = (x.reshape(by_channel), samples * elements / len);
                if !self.pass.is_training() || count == 1 {
                    let (mean, variance) = (self.tensor(mean), self.tensor(variance));
                    return module::batch_norm(x, weight, bias, mean, variance, EPSILON)
                        .flatten(1, 2);
                }
                let batch = module::batch_norm_train(x, weight, bias, EPSILON);
                let unbiased = batch.variance.detach() * (count as f32 / (count - 1) as f32);
                for (place, seen) in [(mean, batch.mean.detach()), (variance, unbiased)] {
                    self.slot(place)
                        .inplace(|running| running * (1.0 - momentum) + seen * *momentum);
                }
                batch.output.flatten(1, 2)
            }
            Statistics::Groups(groups) => {
                let x = standardize(x.reshape([samples * groups, elements / groups]));
                let [weight, bias] = [weight, bias].map(|it| it.reshape([1, len, 1]));
                (x.reshape(by_channel) * weight + bias).flatten(1, 2)
            }
            Statistics::Layer => {
                let x = standardize(x.reshape([samples * elements / len, len]));
                (x * weight.unsqueeze() + bias.unsqueeze()).reshape([samples, elements])
            }
        }
    }

    fn lstm(&mut self, lstm: &Lstm, [steps, features]: [usize; 2], x: Tensor<2>) -> Tensor<2> {
        let ([samples, _], units) = (x.dims(), lstm.units);
        let input_weight =
            self.tensor(&lstm.input_weight).reshape([4 * units, features]).transpose();
        let hidden_weight =
            self.tensor(&lstm.hidden_weight).reshape([4 * units, units]).transpose();
        let bias = self.tensor(&lstm.input_bias) + self.tensor(&lstm.hidden_bias);

        let mut cell = Tensor::<2>::zeros([samples, units], &x.device());
        let mut hidden = vec![cell.clone()];
        for step in 0..steps {
            let x = x.clone().narrow(1, step * features, features);
            let gates = module::linear(x, input_weight.clone(), Some(bias.clone()))
                + hidden[step].clone().matmul(hidden_weight.clone());
            let gate = |number: usize| gates.clone().narrow(1, number * units, units);
            let [input, forget, output] = [0, 1, 3].map(|number| activation::sigmoid(gate(number)));
            cell = forget * cell + input * gate(2).tanh();
            hidden.push(output * cell.clone().tanh());
        }
        Tensor::cat(hidden.split_off(if lstm.sequence { 1 } else { steps }), 1)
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

/// Gives each row mean 0 and variance 1.
fn standardize(x: Tensor<2>) -> Tensor<2> {
    let centered = x.clone() - x.mean_dim(1);
    centered.clone() / (centered.square().mean_dim(1) + EPSILON).sqrt()
}
