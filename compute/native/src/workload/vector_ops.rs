//! The jobs that need no model, in main memory.

use std::ops::Range;
use std::sync::Arc;

use jobs::{Floats, JobError, Op, OptimizerState, Value, Values};
use keyed_random::Random;
use smallvec::{SmallVec, smallvec};

use super::{Workload, compressors, element_wise, robust, weighing};
use crate::Instructions;

/// A block this long stays in the first-level cache while each input is added to it.
const BLOCK_LEN: usize = 2048;

/// The inputs or outputs of a job, in main memory.
pub(crate) type HostValues = SmallVec<[Arc<Floats>; 2]>;

impl Workload {
    /// Computes any `op` that does not [run the model](jobs::Description::runs_model), in the buffer of its first
    /// input if nothing else shares that.
    pub fn run_vector_op(&self, op: &Op, inputs: Values) -> Result<Values, JobError> {
        let outputs = self.compute_vector_op(op, self.host_inputs(op, inputs)?)?;
        Ok(outputs.into_iter().map(Value::Host).collect())
    }

    /// A task's inputs in main memory, checked. They are moved, so that an unshared one stays unshared.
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
        mut values: HostValues,
    ) -> Result<HostValues, JobError> {
        let on = self.instructions;
        let one = |output: Floats| -> HostValues { smallvec![Arc::new(output)] };
        let drawn = |len: u32, draw, purpose, next: fn(&mut Random) -> f32| {
            let mut random = Random::new(self.seed, purpose, draw);
            one(Floats::appended(len as usize, |out| {
                out.extend((0..len).map(|_| next(&mut random)))
            }))
        };
        match op {
            Op::Initialize(draw) => values = one(self.initial_weights(*draw)),
            Op::Literal(numbers) => values = one(Floats::from(&numbers[..])),
            Op::Fill { len, value } => values = one(Floats::filled(*len as usize, *value)),
            Op::Uniform { len, draw } => values = drawn(*len, *draw, "uniform", Random::unit_f32),
            Op::Normal { len, draw } => {
                values = drawn(*len, *draw, "normal", |it| it.normal() as f32)
            }
            Op::Combine(weights) => {
                in_blocks(&mut values, |sums, others, block| {
                    combine(on, weights, sums, others, block)
                });
            }
            Op::Multiply => in_blocks(&mut values, |out, others, block| {
                on.update(out, &others[0][block], |a, b| a * b);
            }),
            Op::Overlay => in_blocks(&mut values, |out, others, block| {
                let over = others[0][block.clone()].iter().zip(&others[1][block]);
                for (out, (&value, &mask)) in out.iter_mut().zip(over) {
                    *out = if mask == 0.0 { *out } else { value };
                }
            }),
            Op::Norm => {
                values = one(Floats::filled(1, on.sum_of_squares(&values[0]).sqrt() as f32))
            }
            Op::Sum => values = one(total(values[0].iter().map(|&value| f64::from(value)))),
            Op::Dot => {
                let pairs = values[0].iter().zip(&values[1][..]);
                values = one(total(pairs.map(|(&a, &b)| f64::from(a) * f64::from(b))));
            }
            Op::ChooseIfLess => {
                let chosen = Op::choice(values[0][0], values[1][0]);
                values = smallvec![values.swap_remove(chosen)];
            }
            Op::Pick(places) => values = one(joined(places.iter().map(|it| &values[0][widen(it)]))),
            Op::Join => values = one(joined(values.iter().map(|input| &input[..]))),
            Op::Function { name, len } => {
                values = one(self.functions.call(name, &slices(&values), *len as usize)?);
            }
            Op::Distances { from } => {
                values = one(robust::distances(on, *from as usize, &slices(&values)))
            }
            Op::Mix => values = one(robust::mix(on, &values[0], &slices(&values[1..]))),
            Op::Ranked(ranking) => {
                values = one(robust::ranked(on, *ranking, &values[0], &slices(&values[1..])))
            }
            Op::Weigh(rule) => {
                let points = rule.points(&Vec::from_iter(values.iter().map(|it| it.len())));
                let shares = weighing::shares(
                    rule,
                    points.expect("the inputs were checked"),
                    &slices(&values),
                );
                values = one(Floats::from(&shares[..]));
            }
            Op::Step(step) => {
                let gradient = values.remove(1);
                let zeros = || Floats::filled(gradient.len() * step.optimizer.state_vectors(), 0.0);
                let mut state = if values.len() == 2 {
                    Arc::unwrap_or_clone(values.remove(1))
                } else {
                    zeros()
                };
                self.optimize(step, first_mut(&mut values), &gradient, &mut state);
                values.extend((step.state != OptimizerState::Discard).then(|| Arc::new(state)));
            }
            Op::Map(rule) => element_wise::map(*rule, first_mut(&mut values)),
            Op::Zip(rule) => {
                let other = values.remove(1);
                element_wise::zip(*rule, first_mut(&mut values), &other);
            }
            Op::Put(places) => {
                let other = values.remove(1);
                let (tensor, mut rest) = (first_mut(&mut values), &other[..]);
                for place in places.iter() {
                    let (run, later) = rest.split_at(place.len());
                    tensor[widen(place)].copy_from_slice(run);
                    rest = later;
                }
            }
            Op::LossGradient(samples) => {
                let (split, rows) = self.rows(samples)?;
                let (rows, outputs) = (Vec::from_iter(rows.iter()), first_mut(&mut values));
                let (objective, all) = (&self.objective, &self.dataset.split(split).targets);
                objective.to_gradient(all, &rows, None, objective.divisor(all, &rows).0, outputs);
            }
            Op::Softmax => self.objective.to_probabilities(first_mut(&mut values)),
            Op::Compress(compressor, draw) => {
                let random = Random::new(self.seed, Self::COMPRESSION_PURPOSE, *draw);
                let kept = compressors::compress(*compressor, first_mut(&mut values), random);
                values.extend(kept.map(|kept| Floats::filled(1, kept as f32).into()));
            }
            Op::Train(_)
            | Op::TrainUnfrozen(_)
            | Op::Gradient { .. }
            | Op::ClippedGradient(_)
            | Op::Tuned(_)
            | Op::Score { .. }
            | Op::Forward(_)
            | Op::Backward(_) => {
                return Err(JobError("this job needs a backend that runs the model".into()));
            }
        }
        Ok(values)
    }
}

/// The first input, to be overwritten with the first output. One that is shared is copied.
fn first_mut(inputs: &mut HostValues) -> &mut [f32] {
    &mut Arc::make_mut(&mut inputs[0])[..]
}

fn slices(values: &[Arc<Floats>]) -> Vec<&[f32]> {
    values.iter().map(|value| &value[..]).collect()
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

/// Lets `change` turn the first input, or a copy if it is shared, into the only output, one
/// cache-sized block at a time. It also gets the other inputs.
fn in_blocks(values: &mut HostValues, change: impl Fn(&mut [f32], &[Arc<Floats>], Range<usize>)) {
    let (first, others) = values.split_first_mut().expect("the inputs were checked");
    let len = first.len();
    let blocks = (0..len).step_by(BLOCK_LEN).map(|start| start..len.min(start + BLOCK_LEN));
    if let Some(own) = Arc::get_mut(first) {
        blocks.for_each(|block| change(&mut own[block.clone()], others, block));
    } else {
        *first = Arc::new(Floats::appended(len, |copy| {
            for block in blocks {
                let start = copy.len();
                copy.extend_from_slice(&first[block.clone()]);
                change(&mut copy[start..], others, block);
            }
        }));
    }
    values.truncate(1);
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
