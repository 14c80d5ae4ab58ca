//! Passes through some of the layers, from main memory to main memory.

use burn::tensor::{Device, Tensor};
use jobs::{Floats, JobError, Passage};

use crate::learner::{BatchSource, Learner, SCORE_BATCH_SIZE, upload};
use crate::pass::{Mode, Pass};

impl Learner {
    /// The outputs of an `Op::Forward` or, if `is_backward`, of an `Op::Backward`, on checked inputs.
    pub fn run_passage(
        &self,
        (device, source): (&Device, &dyn BatchSource),
        passage: &Passage,
        mut inputs: Vec<Floats>,
        is_backward: bool,
    ) -> Result<Vec<Floats>, JobError> {
        let (workload, gradient) = (&*self.workload, if is_backward { inputs.pop() } else { None });
        let (part, activations) = (workload.part(passage)?, inputs.get(1).map_or(&[][..], |it| it));
        let count = workload.passage_samples(passage, activations.len())?;
        let (split, rows) = workload.passage_rows(passage)?;
        let shifts = workload.passage_shifts(passage, count);
        let mut outputs: Vec<Floats> = match is_backward {
            true => inputs.iter().map(|input| Floats::filled(input.len(), 0.0)).collect(),
            false => vec![Floats::filled(count * part.outputs, 0.0)],
        };
        let first = part.weights.start;
        let places = || self.places().filter(|place| part.weights.contains(&place.start));
        let layers = passage.layers.start as usize..passage.layers.end as usize;
        // Batch normalisation must see a training batch whole.
        let piece_len = if passage.draw.is_some() { count.max(1) } else { SCORE_BATCH_SIZE };
        for start in (0..count).step_by(piece_len) {
            let samples = piece_len.min(count - start);
            let piece = |width: usize| start * width..(start + samples) * width;
            let table =
                |all: &[f32], width| upload(all[piece(width)].to_vec(), [samples, width], device);
            let mut input = match passage.samples {
                Some(_) => self.samples(
                    source,
                    split,
                    &rows[piece(1)],
                    shifts.get(start..).unwrap_or_default(),
                ),
                None => table(activations, part.inputs),
            };
            let mut weights = Vec::new();
            for place in places() {
                let values = inputs[0][place.start - first..place.end - first].to_vec();
                let tensor: Tensor<1> = upload(values, [place.len()], device);
                // A module's layers tell training from inference by whether their tensors can be tracked.
                weights.push(match passage.draw {
                    Some(_) => tensor
                        .autodiff()
                        .set_require_grad(is_backward && workload.is_trainable(&place)),
                    None => tensor,
                });
            }
            let mut mode = Mode::Inference;
            if let Some(draw) = passage.draw {
                mode = Mode::Training { workload, draw, step: 0 };
                input = input.autodiff().set_require_grad(is_backward && passage.samples.is_none());
            }
            let pass = &mut Pass::new(mode);
            let output = self.model.run_layers(layers.clone(), &mut weights, input.clone(), pass);
            let Some(gradient) = &gradient else {
                outputs[0][piece(part.outputs)]
                    .copy_from_slice(&source.read(output.without_autodiff().flatten(0, 1))?);
                continue;
            };
            let total = (output * table(gradient, part.outputs).autodiff()).sum_dim(1).sum_dim(0);
            let Some(mut all) = total.is_tracked().then(|| total.backward()) else { continue };
            for (weight, place) in
                weights.iter().zip(places()).filter(|(_, place)| workload.is_trainable(place))
            {
                if let Some(found) = weight.grad_remove(&mut all) {
                    outputs[0][place.start - first..place.end - first]
                        .copy_from_slice(&source.read(found)?);
                }
            }
            if let Some(output) = outputs.get_mut(1)
                && let Some(found) = input.grad_remove(&mut all)
            {
                output.copy_from_slice(&source.read(found.flatten(0, 1))?);
            }
        }
        Ok(outputs)
    }
}
