//! The jobs that need no model, on host memory.

use std::ops::Range;
use std::sync::Arc;

use jobs::{Floats, JobError, Op, OptimizerState, Step, Value, Values};
use keyed_random::Random;
use smallvec::{SmallVec, smallvec};

use super::loss::{self, Wanted};
use super::{Workload, compressors, element_wise};
use crate::Instructions;

/// A block this long stays in the first-level cache while each input is added to it.
const BLOCK_LEN: usize = 2048;

/// The inputs or outputs of a job, in host memory.
pub(crate) type HostValues = SmallVec<[Arc<Floats>; 2]>;

impl Workload {
    /// Computes any `op` that does not [run the model](jobs::Description::runs_model), in the buffer of its first
    /// input if nothing else shares that.
    pub fn run_vector_op(&self, op: &Op, inputs: Values) -> Result<Values, JobError> {
        let outputs = self.compute_vector_op(op, self.host_inputs(op, inputs)?)?;
        Ok(outputs.into_iter().map(Value::Host).collect())
    }

    /// A task's inputs in host memory, checked. They are moved, so that an only handle stays one.
    pub(crate) fn host_inputs(&self, op: &Op, inputs: Values) -> Result<HostValues, JobError> {
        let (mut hosts, mut lengths) = (HostValues::new(), SmallVec::<[usize; 16]>::new());
        for input in inputs {
            let host = if let Value::Host(host) = input { host } else { input.to_host()? };
            lengths.push(host.len());
            hosts.push(host);
        }
        self.check_inputs(op, &lengths)?;
        Ok(hosts)
    }

    /// [`Workload::run_vector_op`] on checked inputs.
    pub(crate) fn compute_vector_op(
        &self,
        op: &Op,
        mut inputs: HostValues,
    ) -> Result<HostValues, JobError> {
        let on = self.instructions;
        let drawn = |len: u32, draw, purpose, next: fn(&mut Random) -> f32| {
            let mut random = Random::new(self.seed, purpose, draw);
            Floats::appended(len as usize, |out| out.extend((0..len).map(|_| next(&mut random))))
        };
        let output = match op {
            Op::Initialize(draw) => self.initial_weights(*draw),
            Op::Literal(values) => Floats::from(&values[..]),
            Op::Fill { len, value } => Floats::filled(*len as usize, *value),
            Op::Uniform { len, draw } => {
                drawn(*len, *draw, Self::UNIFORM_PURPOSE, Random::unit_f32)
            }
            Op::Normal { len, draw } => drawn(*len, *draw, "normal", |it| it.normal() as f32),
            Op::Combine(weights) => {
                let first = inputs.remove(0);
                return Ok(smallvec![in_blocks(first, |sums, block| combine(
                    on, weights, sums, &inputs, block
                ))]);
            }
            Op::Multiply => {
                let first = inputs.remove(0);
                let multiply = |out: &mut [f32], block: Range<usize>| {
                    on.update(out, &inputs[0][block], |a, b| a * b)
                };
                return Ok(smallvec![in_blocks(first, multiply)]);
            }
            Op::Overlay => {
                let base = inputs.remove(0);
                let overlay = |out: &mut [f32], block: Range<usize>| {
                    let over = inputs[0][block.clone()].iter().zip(&inputs[1][block]);
                    for (out, (&value, &mask)) in out.iter_mut().zip(over) {
                        *out = if mask == 0.0 { *out } else { value };
                    }
                };
                return Ok(smallvec![in_blocks(base, overlay)]);
            }
            Op::Norm => Floats::filled(1, on.sum_of_squares(&inputs[0]).sqrt() as f32),
            Op::Sum => total(inputs[0].iter().map(|&value| f64::from(value))),
            Op::Dot => total(
                inputs[0].iter().zip(&inputs[1][..]).map(|(&a, &b)| f64::from(a) * f64::from(b)),
            ),
            Op::ChooseIfLess => {
                let chosen = Op::choice(inputs[0][0], inputs[1][0]);
                return Ok(smallvec![inputs.swap_remove(chosen)]);
            }
            Op::Pick(places) => joined(places.iter().map(|place| &inputs[0][widen(place)])),
            Op::Join => joined(inputs.iter().map(|input| &input[..])),
            Op::Function { name, len } => {
                let inputs: Vec<&[f32]> = inputs.iter().map(|input| &input[..]).collect();
                self.functions.call(name, &inputs, *len as usize)?
            }
            Op::Step(step) => return Ok(self.step_values(step, inputs)),
            Op::Map(rule) => {
                element_wise::map(*rule, first_mut(&mut inputs));
                return Ok(inputs);
            }
            Op::Zip(rule) => {
                let other = inputs.remove(1);
                element_wise::zip(*rule, first_mut(&mut inputs), &other);
                return Ok(inputs);
            }
            Op::Put(places) => {
                let other = inputs.remove(1);
                let (values, mut rest) = (first_mut(&mut inputs), &other[..]);
                for place in places.iter() {
                    let (run, later) = rest.split_at(place.len());
                    values[widen(place)].copy_from_slice(run);
                    rest = later;
                }
                return Ok(inputs);
            }
            Op::LossGradient(samples) => {
                let (split, rows) = self.rows(samples)?;
                let (rows, values) = (Vec::from_iter(rows.iter()), first_mut(&mut inputs));
                loss::to_gradient(self, Wanted::Rows(split, &rows), rows.len(), values);
                return Ok(inputs);
            }
            Op::Softmax => {
                let samples = first_mut(&mut inputs).chunks_exact_mut(self.network.outputs());
                samples.for_each(loss::softmax);
                return Ok(inputs);
            }
            Op::Compress(compressor, draw) => {
                let random = Random::new(self.seed, "compression", *draw);
                let kept = compressors::compress(*compressor, first_mut(&mut inputs), random);
                inputs.extend(kept.map(|kept| Floats::filled(1, kept as f32).into()));
                return Ok(inputs);
            }
            Op::Train(_)
            | Op::TrainUnfrozen(_)
            | Op::Gradient { .. }
            | Op::Score { .. }
            | Op::Forward(_)
            | Op::Backward(_) => {
                return Err(JobError("this job needs a backend that runs the model".into()));
            }
        };
        Ok(smallvec![Arc::new(output)])
    }

    fn step_values(&self, step: &Step, mut values: HostValues) -> HostValues {
        let gradient = values.remove(1);
        if values.len() == 1 {
            values
                .push(Floats::filled(gradient.len() * step.optimizer.state_vectors(), 0.0).into());
        }
        if let [weights, state] = &mut values[..] {
            self.take_step(
                step,
                &mut Arc::make_mut(weights)[..],
                &gradient,
                &mut Arc::make_mut(state)[..],
            );
        }
        values.truncate(if step.state == OptimizerState::Discard { 1 } else { 2 });
        values
    }
}

/// The first input, to be overwritten with the first output. One that is shared is copied.
fn first_mut(inputs: &mut HostValues) -> &mut [f32] {
    &mut Arc::make_mut(&mut inputs[0])[..]
}

fn widen(place: &Range<u32>) -> Range<usize> {
    place.start as usize..place.end as usize
}

fn total(terms: impl Iterator<Item = f64>) -> Floats {
    Floats::filled(1, terms.fold(0.0, |sum, term| sum + term) as f32)
}

fn joined<'a>(parts: impl Iterator<Item = &'a [f32]> + Clone) -> Floats {
    let len = parts.clone().map(<[f32]>::len).sum();
    Floats::appended(len, |out| parts.for_each(|part| out.extend_from_slice(part)))
}

/// Lets `change` overwrite `tensor`, or a copy if it is shared, one cache-sized block at a time.
fn in_blocks(mut tensor: Arc<Floats>, change: impl Fn(&mut [f32], Range<usize>)) -> Arc<Floats> {
    let len = tensor.len();
    let blocks = (0..len).step_by(BLOCK_LEN).map(|start| start..len.min(start + BLOCK_LEN));
    if let Some(own) = Arc::get_mut(&mut tensor) {
        blocks.for_each(|block| change(&mut own[block.clone()], block));
        return tensor;
    }
    Arc::new(Floats::appended(len, |copy| {
        for block in blocks {
            let start = copy.len();
            copy.extend_from_slice(&tensor[block.clone()]);
            change(&mut copy[start..], block);
        }
    }))
}

/// Turns a block of the first input into that block of the weighted sum.
fn combine(
    on: Instructions,
    weights: &[f32],
    sums: &mut [f32],
    others: &[Arc<Floats>],
    block: Range<usize>,
) {
    let [first, second, ref further @ ..] = *weights else {
        return sums.iter_mut().for_each(|sum| *sum *= weights[0]);
    };
    on.update(sums, &others[0][block.clone()], move |a, b| second.mul_add(b, first * a));
    for (&weight, other) in further.iter().zip(&others[1..]) {
        on.add_scaled(sums, weight, &other[block.clone()]);
    }
}
