//! Layers that make or take `[steps, features]`, attention aside.

use std::ops::Range;

use diagnostic::{Diagnostic, diagnostic};

use super::{Resolved, Resolver, Value};
use crate::{Cell, Initialization, Primitive, Recurrent, RecurrentSpec};

/// As vision transformers and GPT-2 start their positions.
const SMALL: Initialization = Initialization::Normal(0.02);
/// A sample's numbers are `f32`, which has every whole number up to this.
const VOCABULARY_MAX: usize = 1 << 24;

pub(super) fn steps_and_features(x: &Value) -> Result<[usize; 2], Diagnostic> {
    x.shape[..].try_into().map_err(|_| {
        diagnostic!(
            "it needs [steps, features] but gets {:?}", x.shape;
            "put a `reshape` before it, or set `sequence` on the LSTM or GRU before it"
        )
    })
}

impl Resolver {
    pub(super) fn recurrent(
        &mut self,
        name: &str,
        x: &Value,
        cell: Cell,
        spec: &RecurrentSpec,
    ) -> Resolved {
        let ([steps, features], units, sequence) =
            (steps_and_features(x)?, spec.units as usize, spec.sequence);
        let (gates, start) = (cell.gates() * units, Initialization::for_fan_in(units));
        self.count_product(&[steps, gates, features + units]);
        let mut tensor = |suffix: &str, shape: &[usize]| {
            self.tensor(format!("{name}.{suffix}_l0"), shape, start)
        };
        let recurrent = Recurrent {
            cell,
            units,
            sequence,
            input_weight: tensor("weight_ih", &[gates, features]),
            hidden_weight: tensor("weight_hh", &[gates, units]),
            input_bias: tensor("bias_ih", &[gates]),
            hidden_bias: tensor("bias_hh", &[gates]),
        };
        self.node(Primitive::Recurrent(recurrent), &[x], &[steps, units][usize::from(!sequence)..])
    }

    pub(super) fn embedding(
        &mut self,
        name: &str,
        x: &Value,
        vocabulary: Option<u32>,
        units: usize,
    ) -> Resolved {
        let of_data = self.outputs.steps.map(|_| self.outputs.width);
        let vocabulary = vocabulary.map(|size| size as usize).or(of_data).ok_or_else(|| {
            diagnostic!(
                "the data set's targets are no tokens, so it does not tell how many there are";
                "give a `vocabulary`, or set data.task to \"tokens\""
            )
        })?;
        let shape = [vocabulary, units];
        let weight = self.tensor(format!("{name}.weight"), &shape, Initialization::Normal(1.0));
        self.look_up(x, weight, shape)
    }

    pub(super) fn look_up(
        &mut self,
        x: &Value,
        weight: Range<usize>,
        shape: [usize; 2],
    ) -> Resolved {
        if self.graph.viewed(x.id) != 0 || x.shape.len() != 1 {
            return Err(diagnostic!(
                "it takes a sample's own numbers, as [steps]";
                "put it first, or after nothing but a `flatten`"
            ));
        }
        if !(1..=VOCABULARY_MAX).contains(&shape[0]) {
            return Err(
                diagnostic!("its vocabulary is {}", shape[0]; "give from 1 to {VOCABULARY_MAX}"),
            );
        }
        self.node(Primitive::Embedding { weight }, &[x], &[x.shape[0], shape[1]])
    }

    pub(super) fn positions(&mut self, name: &str, x: &Value) -> Resolved {
        let positions = self.parameter(name, steps_and_features(x)?)?;
        self.add(x, &positions)
    }

    pub(super) fn class_token(&mut self, name: &str, x: &Value) -> Resolved {
        let token = self.parameter(name, [1, steps_and_features(x)?[1]])?;
        self.join(&[token, x.clone()], 0)
    }

    pub(super) fn step(&mut self, x: &Value, index: i32) -> Resolved {
        let [steps, features] = steps_and_features(x)?;
        let at = (if index < 0 { steps } else { 0 }).checked_add_signed(index as isize);
        let at = at.filter(|&at| at < steps).ok_or_else(|| {
            diagnostic!("it gets {steps} steps"; "give an `index` from -{steps} to {}", steps - 1)
        })?;
        let step = self.slice(x, 0, at..at + 1)?;
        self.reshape(&step, &[features])
    }

    fn parameter(&mut self, name: &str, shape: [usize; 2]) -> Resolved {
        let place = self.tensor(format!("{name}.weight"), &shape, SMALL);
        self.node(Primitive::Parameter(place), &[], &shape)
    }
}
