//! One step of one sample in an LSTM or a GRU, element by element. All of it is inlined into a
//! [`vectorized`](crate::Instructions::vectorized) loop.

use super::scratch::split;
use crate::kernels::{sigmoid, tanh};

/// What a step works on. `memory` is an LSTM's cell; in a GRU it is the hidden state's part of the new gate.
pub struct States<'a, T> {
    pub hidden_before: &'a [f32],
    pub memory_before: &'a [f32],
    pub memory: T,
}

/// Takes the gates' sums through their curves, and writes the new states.
#[inline(always)]
pub fn lstm_forward(gates: &mut [f32], states: States<&mut [f32]>, hidden: &mut [f32]) {
    let (units, [input, forget, new, output]) = (hidden.len(), split(gates));
    for gate in [&mut *input, forget, output] {
        for sum in gate {
            *sum = sigmoid(*sum);
        }
    }
    for sum in &mut *new {
        *sum = tanh(*sum);
    }
    let (input, forget, new) = (&input[..units], &forget[..units], &new[..units]);
    let (before, cells) = (&states.memory_before[..units], &mut states.memory[..units]);
    for at in 0..units {
        cells[at] = forget[at].mul_add(before[at], input[at] * new[at]);
    }
    for ((hidden, cell), output) in hidden.iter_mut().zip(cells).zip(output) {
        *hidden = *output * tanh(*cell);
    }
}

/// Writes the gradient of the gates' sums, and takes that of the cells, `carried`, a step back.
#[inline(always)]
pub fn lstm_backward(
    gates: &[f32],
    states: States<&[f32]>,
    of_hidden: &[f32],
    carried: &mut [f32],
    of_gates: &mut [f32],
) {
    let (units, [of_input, of_forget, of_new, of_output]) = (of_hidden.len(), split(of_gates));
    let gate = |number: usize| &gates[number * units..][..units];
    let (input, forget, new, output) = (gate(0), gate(1), gate(2), gate(3));
    let (before, cells) = (&states.memory_before[..units], &states.memory[..units]);
    let (of_input, of_forget) = (&mut of_input[..units], &mut of_forget[..units]);
    let (of_new, of_output, of_cells) =
        (&mut of_new[..units], &mut of_output[..units], &mut carried[..units]);
    for at in 0..units {
        let (squashed, later) = (tanh(cells[at]), of_hidden[at]);
        of_output[at] = flushed(later * squashed * sigmoid_slope(output[at]));
        of_cells[at] = (later * output[at]).mul_add(tanh_slope(squashed), of_cells[at]);
    }
    for at in 0..units {
        of_input[at] = flushed(of_cells[at] * new[at] * sigmoid_slope(input[at]));
        of_new[at] = flushed(of_cells[at] * input[at] * tanh_slope(new[at]));
    }
    for at in 0..units {
        of_forget[at] = flushed(of_cells[at] * before[at] * sigmoid_slope(forget[at]));
        of_cells[at] = flushed(of_cells[at] * forget[at]);
    }
}

/// `gates` has the input's part of each sum, and `recurrent` the hidden state's.
#[inline(always)]
pub fn gru_forward(
    gates: &mut [f32],
    recurrent: &[f32],
    states: States<&mut [f32]>,
    hidden: &mut [f32],
) {
    let units = hidden.len();
    for (sum, part) in gates[..2 * units].iter_mut().zip(recurrent) {
        *sum = sigmoid(*sum + part);
    }
    let ([reset, update, new], part) = (split(gates), &recurrent[2 * units..][..units]);
    let (reset, update, new) = (&reset[..units], &update[..units], &mut new[..units]);
    let before = &states.hidden_before[..units];
    states.memory[..units].copy_from_slice(part);
    for at in 0..units {
        new[at] = tanh(reset[at].mul_add(part[at], new[at]));
        hidden[at] = update[at].mul_add(before[at] - new[at], new[at]);
    }
}

/// Writes the gradients of both parts of the sums. `carried` is what passes by the gates to the step before.
#[inline(always)]
pub fn gru_backward(
    gates: &[f32],
    states: States<&[f32]>,
    of_hidden: &[f32],
    carried: &mut [f32],
    [of_gates, of_recurrent]: [&mut [f32]; 2],
) {
    let (units, [of_reset, of_update, of_new]) = (of_hidden.len(), split(of_gates));
    let gate = |number: usize| &gates[number * units..][..units];
    let (reset, update, new, carried) = (gate(0), gate(1), gate(2), &mut carried[..units]);
    let (before, part) = (&states.hidden_before[..units], &states.memory[..units]);
    let (of_reset, of_update, of_new) =
        (&mut of_reset[..units], &mut of_update[..units], &mut of_new[..units]);
    for at in 0..units {
        let later = of_hidden[at] + carried[at];
        of_update[at] = flushed(later * (before[at] - new[at]) * sigmoid_slope(update[at]));
        of_new[at] = flushed(later * (1.0 - update[at]) * tanh_slope(new[at]));
        carried[at] = flushed(later * update[at]);
    }
    let of_part = &mut of_recurrent[2 * units..][..units];
    for at in 0..units {
        of_reset[at] = flushed(of_new[at] * part[at] * sigmoid_slope(reset[at]));
        of_part[at] = flushed(of_new[at] * reset[at]);
    }
    of_recurrent[..2 * units].copy_from_slice(&of_gates[..2 * units]);
}

#[inline(always)]
fn sigmoid_slope(value: f32) -> f32 {
    value * (1.0 - value)
}

#[inline(always)]
fn tanh_slope(value: f32) -> f32 {
    1.0 - value * value
}

/// Over many steps a gradient dwindles into the subnormal numbers, which are very slow.
#[inline(always)]
fn flushed(gradient: f32) -> f32 {
    if gradient.abs() < 1e-25 { 0.0 } else { gradient }
}
