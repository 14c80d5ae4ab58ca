//! LSTMs and GRUs as burn operations, step by step.

use burn::tensor::{Tensor, activation, module};
use models::{Cell, Recurrent};

/// `tensors` are the input's and the hidden state's weights, and then their biases.
pub(crate) fn run(
    layer: &Recurrent,
    tensors: [Tensor<1>; 4],
    [steps, features]: [usize; 2],
    x: Tensor<2>,
) -> Tensor<2> {
    let ([samples, _], units, width) = (x.dims(), layer.units, layer.cell.gates() * layer.units);
    let [input_weight, hidden_weight, mut bias, hidden_bias] = tensors;
    let input_weight = input_weight.reshape([width, features]).transpose();
    let hidden_weight = hidden_weight.reshape([width, units]).transpose();
    if layer.cell == Cell::Lstm {
        bias = bias + hidden_bias.clone();
    }
    let gate = |gates: &Tensor<2>, number: usize| gates.clone().narrow(1, number * units, units);

    let mut cell = Tensor::<2>::zeros([samples, units], &x.device());
    let mut hidden = vec![cell.clone()];
    for step in 0..steps {
        let x = x.clone().narrow(1, step * features, features);
        let of_input = module::linear(x, input_weight.clone(), Some(bias.clone()));
        let of_hidden = hidden[step].clone().matmul(hidden_weight.clone());
        hidden.push(match layer.cell {
            Cell::Lstm => {
                let gates = of_input + of_hidden;
                let [input, forget, output] =
                    [0, 1, 3].map(|number| activation::sigmoid(gate(&gates, number)));
                cell = forget * cell + input * gate(&gates, 2).tanh();
                output * cell.clone().tanh()
            }
            Cell::Gru => {
                let of_hidden = of_hidden + hidden_bias.clone().unsqueeze();
                let [reset, update] = [0, 1].map(|number| {
                    activation::sigmoid(gate(&of_input, number) + gate(&of_hidden, number))
                });
                let new = (gate(&of_input, 2) + reset * gate(&of_hidden, 2)).tanh();
                new.clone() + update * (hidden[step].clone() - new)
            }
        });
    }
    Tensor::cat(hidden.split_off(if layer.sequence { 1 } else { steps }), 1)
}
