//! Which inputs suit a job. Jobs may come over the network, so nothing about them is trusted.

use std::ops::Range;

use jobs::{Compressor, JobError, Op, OptimizerState, Passage, Step, Train, Unary};

use super::Workload;

/// The elements of all outputs if the inputs suit the job, and the requirement to quote if not.
type Checked = (Option<usize>, &'static str);

impl Workload {
    /// Refuses inputs that do not suit `op`, given the length of each.
    pub fn check_inputs(&self, op: &Op, lengths: &[usize]) -> Result<(), JobError> {
        self.output_elements(op, lengths).map(drop)
    }

    /// The number of elements in all outputs of `op` on inputs of these lengths, without computing
    /// or allocating anything. It refuses what [`Workload::check_inputs`] does.
    pub fn output_elements(&self, op: &Op, lengths: &[usize]) -> Result<usize, JobError> {
        let (model, outputs) = (self.network.len(), self.network.outputs());
        let first = lengths.first().copied().unwrap_or(0);
        let alike = |count| lengths.len() == count && lengths.iter().all(|&len| len == first);
        let source = |len| (lengths.is_empty().then_some(len), "making a tensor takes no input");
        let on_model = |len| ((lengths == [model]).then_some(len), "this job needs a model");
        let (elements, needs) = match op {
            Op::Initialize(_) => source(model),
            Op::Literal(values) => source(values.len()),
            Op::Fill { len, .. } | Op::Uniform { len, .. } | Op::Normal { len, .. } => {
                source(*len as usize)
            }
            Op::Train(train) | Op::TrainUnfrozen(train) => self.check_train(train, lengths)?,
            Op::Gradient { .. } => on_model(model),
            Op::Score { metrics, .. } => on_model(metrics.len()),
            Op::Combine(weights) => (
                (!weights.is_empty() && alike(weights.len())).then_some(first),
                "a combination needs one tensor for each weight, all of one length",
            ),
            Op::Multiply => {
                (alike(2).then_some(first), "a product needs two tensors of one length")
            }
            Op::Overlay => {
                (alike(3).then_some(first), "an overlay needs three tensors of one length")
            }
            Op::Dot => (alike(2).then_some(1), "a dot product needs two tensors of one length"),
            Op::Norm | Op::Sum => (alike(1).then_some(1), "a norm or a sum needs one tensor"),
            Op::ChooseIfLess => (
                if let [1, 1, a, b] = *lengths { Some(a.max(b)) } else { None },
                "a choice needs two scalars and two tensors",
            ),
            Op::Map(Unary::Clamp { low, high }) => (
                (alike(1) && low <= high).then_some(first),
                "clamping needs one tensor and ordered bounds",
            ),
            Op::Map(_) => {
                (alike(1).then_some(first), "a function of each element needs one tensor")
            }
            Op::Zip(_) => (
                (alike(2) || matches!(lengths, [_, 1])).then_some(first),
                "a function of pairs needs two tensors of one length, or a tensor and a scalar",
            ),
            Op::Pick(places) => (
                count_places(places, first).filter(|_| alike(1)),
                "picking needs one tensor, and ascending places within it",
            ),
            Op::Put(places) => (
                count_places(places, first)
                    .filter(|&count| lengths == [first, count])
                    .map(|_| first),
                "putting needs a tensor, ascending places within it, and a value for each",
            ),
            Op::Join => (
                lengths.iter().try_fold(0, |sum: usize, &len| sum.checked_add(len)),
                "too long to join",
            ),
            Op::Step(step) => self.check_step(step, lengths),
            Op::Forward(passage) => self.check_passage(passage, lengths, false)?,
            Op::Backward(passage) => self.check_passage(passage, lengths, true)?,
            Op::LossGradient(samples) => (
                (lengths == [self.rows(samples)?.1.count() * outputs]).then_some(first),
                "the loss needs the model's outputs for each sample",
            ),
            Op::Softmax => (
                (alike(1) && first.is_multiple_of(outputs)).then_some(first),
                "a softmax needs the model's outputs for whole samples",
            ),
            Op::Compress(compressor, _) => (
                (alike(1) && suits(*compressor, first)).then_some(first + op.outputs() - 1),
                "compression needs one tensor, and settings within their bounds",
            ),
            Op::Function { len, .. } => (Some(*len as usize), ""),
            Op::ClippedGradient(it) if it.piece < it.pieces && it.rate > 0.0 && it.rate <= 1.0 => {
                on_model(model)
            }
            Op::ClippedGradient(_) => {
                (None, "clipping needs one of its pieces, and a rate from above 0 to 1")
            }
            Op::Tuned(tuned) if tuned.train.state == OptimizerState::Discard => {
                let trained = self.output_elements(&Op::Train(tuned.train.clone()), lengths)?;
                return self.output_elements(&tuned.observation.clone().into(), &[trained]);
            }
            Op::Tuned(_) => (None, "tuning keeps no state"),
            &Op::Distances { from } => (
                (alike(lengths.len()) && (1..=lengths.len()).contains(&(from as usize)))
                    .then(|| from as usize * lengths.len()),
                "distances need tensors of one length, and some of them to start from",
            ),
            Op::Weigh(rule) => (rule.points(lengths), "weighing needs the distances of its points"),
            Op::Mix | Op::Ranked(_) => (
                lengths.get(1).copied().filter(|&len| {
                    lengths.len() == first + 1 && lengths[1..].iter().all(|&it| it == len)
                }),
                "mixing needs shares, and a tensor for each, all of one length",
            ),
        };
        elements.ok_or_else(|| {
            JobError(format!(
                "{needs}, but the inputs have {lengths:?} elements; a model has {model}"
            ))
        })
    }

    fn check_train(&self, train: &Train, lengths: &[usize]) -> Result<Checked, JobError> {
        let model = self.network.len();
        let state = model * train.optimizer.state_vectors();
        let targets = match train.terms.soft_targets {
            Some(_) => Some(self.rows(&train.samples)?.1.count() * self.network.outputs()),
            None => None,
        };
        let wanted = [
            Some(model),
            matches!(train.state, OptimizerState::Continue { .. }).then_some(state),
            train.terms.proximal.map(|_| model),
            train.terms.correction.then_some(model),
            targets,
        ];
        let fits = wanted.iter().flatten().eq(lengths);
        let kept = if train.state == OptimizerState::Discard { 0 } else { state };
        Ok((
            fits.then_some(model + kept),
            "training needs a model, then any state of the same optimizer, anchor, correction and targets",
        ))
    }

    fn check_step(&self, step: &Step, lengths: &[usize]) -> Checked {
        let len = lengths.first().copied().unwrap_or(0);
        let state = len.saturating_mul(step.optimizer.state_vectors());
        let continues = matches!(step.state, OptimizerState::Continue { .. });
        let fits = [len, len].iter().chain(continues.then_some(&state)).eq(lengths)
            && len.saturating_add(step.start as usize) <= self.network.len();
        let kept = if step.state == OptimizerState::Discard { 0 } else { state };
        (
            fits.then(|| len + kept),
            "a step needs weights within the model, their gradient, and any state of the same optimizer",
        )
    }

    fn check_passage(
        &self,
        passage: &Passage,
        lengths: &[usize],
        is_backward: bool,
    ) -> Result<Checked, JobError> {
        let part = self.part(passage)?;
        let samples = self.passage_samples(passage, lengths.get(1).copied().unwrap_or(0))?;
        let activations = passage.samples.is_none().then_some(samples * part.inputs);
        let (weights, output) = (part.weights.len(), samples.saturating_mul(part.outputs));
        let wanted = [Some(weights), activations, is_backward.then_some(output)];
        let fits = wanted.iter().flatten().eq(lengths) && (passage.draw.is_some() || !is_backward);
        Ok((
            fits.then_some(if is_backward { weights + activations.unwrap_or(0) } else { output }),
            "a pass needs its layers' weights, any activations of whole samples and, on the way back, \
             a draw and the gradient of its output",
        ))
    }
}

/// `None` unless the places ascend without overlap within `len` elements.
fn count_places(places: &[Range<u32>], len: usize) -> Option<usize> {
    let bounds = places.iter().flat_map(|place| [place.start as usize, place.end as usize]);
    bounds.chain([len]).is_sorted().then(|| places.iter().map(Range::len).sum())
}

fn suits(compressor: Compressor, len: usize) -> bool {
    match compressor {
        Compressor::TopK(kept) | Compressor::RandomK(kept) => kept as usize <= len,
        Compressor::Quantize { bits } => (1..=16).contains(&bits),
        Compressor::Sign | Compressor::Threshold(_) => true,
        Compressor::Sketch { rows, columns, kept } => {
            (1..=Compressor::SKETCH_ROWS_MAX).contains(&rows)
                && (1..=len).contains(&(columns as usize))
                && kept as usize <= len
        }
    }
}
