//! Tensors from numbers, from chance, and from users' functions.

use crate::tensor::facts::{Facts, Role};
use crate::tensor::provenance::Provenance;
use crate::{Context, Device, Scalar, Tensor};
use jobs::Op;

/// New tensors.
impl<D: Device> Context<'_, D> {
    /// These very numbers. They are stored in the lineage, so keep them few.
    #[track_caller]
    pub fn tensor(&mut self, numbers: &[f32]) -> Tensor {
        let facts = Facts::plain(numbers.len());
        self.simulator.learner().job_log.make(Op::Literal(numbers.into()), &[], 0, facts)
    }

    /// So many zeros.
    #[track_caller]
    pub fn zeros(&mut self, len: usize) -> Tensor {
        self.simulator.learner().job_log.fill(Facts::plain(len), 0.0)
    }

    /// This very number.
    pub fn scalar(&mut self, number: f32) -> Scalar {
        Scalar(self.tensor(&[number]))
    }

    /// A tensor as long as `like`, with elements drawn uniformly from [0, 1).
    pub fn uniform_like(&mut self, like: &Tensor) -> Tensor {
        let (facts, draw) = (like.facts().of_update(), self.simulator.next_draw());
        like.job_log().make(Op::Uniform { len: facts.len, draw }, &[], 0, facts)
    }

    /// A tensor as long as `like`, with elements drawn from the standard normal distribution.
    pub fn normal_like(&mut self, like: &Tensor) -> Tensor {
        let (facts, draw) = (like.facts().of_update(), self.simulator.next_draw());
        like.job_log().make(Op::Normal { len: facts.len, draw }, &[], 0, facts)
    }

    /// What is left of an update or of activations after the scenario's `compression`, with the
    /// error fed back into this device's next call. Sending the result changes it no further, so
    /// the sender and all its receivers can use the same numbers.
    ///
    /// Weights come back as they are, since their encoding depends on the receiver.
    pub fn compress(&mut self, tensor: &Tensor) -> Tensor {
        self.simulator.compress(tensor)
    }

    /// As [`Context::compress`], for an algorithm that keeps track of the error itself. None is fed back, and the
    /// result is scaled to lie as near to `tensor` as it can, so that the error is never longer than that.
    pub fn approximate(&mut self, tensor: &Tensor) -> Tensor {
        let exact = tensor.plain_trained();
        let coded = self.simulator.compress(&exact);
        let Some(encoded_bits @ Some(_)) = coded.provenance().map(|it| it.encoded_bits) else {
            return tensor.clone();
        };
        let scaled = &coded * &(&coded.dot(&exact) / &(&coded.dot(&coded) + f32::MIN_POSITIVE));
        tensor
            .with_plain_trained(&scaled)
            .with_provenance(Provenance { encoded_bits, ..Provenance::default() })
    }

    /// This device's part of a sum that devices pass on, or what its attack makes of that. Once any device has
    /// called this, attacks leave messages alone.
    pub fn contribute(&mut self, update: &Tensor) -> Tensor {
        self.simulator.contribute(update)
    }

    /// What the function that the program registered as `name` makes of `inputs`: a tensor of `len`
    /// elements. It is charged two operations for each element of the inputs.
    ///
    /// A result as long as the first input lies as that does, and is as old as the oldest input. Its
    /// trained elements are the function's, and the others follow from the inputs as in arithmetic.
    /// It is an update if all inputs are; say what else it is with [`Tensor::as_model`].
    #[track_caller]
    pub fn call(&mut self, name: &str, inputs: &[&Tensor], len: usize) -> Tensor {
        let job_log = &self.simulator.learner().job_log;
        let flops = inputs.iter().map(|input| 2 * input.elements() as u64).sum();
        let op = Op::Function { name: name.into(), len: Facts::plain(len).len };
        // The statistics that an update carries are no change, and would count in a function's norm.
        let given = |input: &&Tensor| match input.kinds().filter(|_| input.role() == Role::Update) {
            Some(_) => Tensor::assemble(&[], input.facts(), false, &input.trained()),
            None => input.bare(),
        };
        let given: Vec<Tensor> = inputs.iter().map(given).collect();
        let call = |facts| job_log.make(op, &Vec::from_iter(&given), flops, facts);
        if inputs.first().is_none_or(|first| first.elements() != len) {
            return call(Facts::plain(len));
        }
        let alike: Vec<&Tensor> =
            inputs.iter().copied().filter(|it| it.elements() == len).collect();
        let facts = Tensor::alike(&alike);
        let age = inputs.iter().fold(facts.age, |age, input| age.older(input.facts().age));
        let facts = Facts { age, role: facts.role.distorted(), ..facts };
        let Some(kinds) = &facts.kinds else { return call(facts).descended_from(&alike) };
        let trained = call(Facts::plain(len)).pick_flat(&kinds.layout.trained);
        let terms: Vec<_> = alike.iter().map(|&input| (1.0 / alike.len() as f32, input)).collect();
        Tensor::assemble(&terms, facts, false, &trained).descended_from(&alike)
    }
}
