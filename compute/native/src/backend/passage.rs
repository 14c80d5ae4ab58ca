//! Passes through some of the layers.

use std::sync::{Arc, PoisonError};

use jobs::{Floats, JobError, Passage, Split};
use smallvec::smallvec;

use super::NativeBackend;
use super::pass::{Descent, Pass};
use super::plan::Plan;
use super::scratch::Scratch;
use crate::workload::HostValues;

impl NativeBackend {
    /// Turns the checked inputs of an `Op::Forward`, or of an `Op::Backward` without the last of
    /// them, which is `gradient`, into its outputs.
    pub(super) fn run_passage(
        &self,
        passage: &Passage,
        inputs: &[Arc<Floats>],
        gradient: Option<&[f32]>,
    ) -> Result<HostValues, JobError> {
        let (plan, part) = (self.plan_of(passage)?, self.workload.part(passage)?);
        let (weights, activations) = (&inputs[0][..], inputs.get(1).map_or(&[][..], |it| it));
        let count = self.workload.passage_samples(passage, activations.len())?;
        let (split, rows) = match &passage.samples {
            Some(samples) => {
                self.workload.rows(samples).map(|(split, rows)| (split, rows.iter().collect()))?
            }
            None => (Split::Train, Vec::new()),
        };
        let zeros = |len| Floats::filled(len, 0.0);
        let (mut first, mut input_gradient) = match gradient {
            Some(_) => (
                zeros(weights.len()),
                Some(zeros(activations.len())).filter(|_| passage.samples.is_none()),
            ),
            None => (zeros(count * part.outputs), None),
        };
        Scratch::with(|scratch| {
            let mut pass = Pass::new(&self.workload, &plan, &mut scratch.layers);
            passage.draw.into_iter().for_each(|draw| pass.open_streams(draw, 0));
            for start in (0..count).step_by(plan.samples_max) {
                let samples = plan.samples_max.min(count - start);
                let piece = |width: usize| start * width..(start + samples) * width;
                match passage.samples {
                    Some(_) => pass.gather(split, &rows[piece(1)]),
                    None => pass.enter(&activations[piece(part.inputs)]),
                }
                let output = pass.forward(weights, samples, passage.draw.is_some());
                let Some(gradient) = gradient else {
                    first[piece(part.outputs)].copy_from_slice(output);
                    continue;
                };
                let descent = &mut Descent::Gradient { weights, gradient: &mut first };
                let earlier = input_gradient.as_mut().map(|all| &mut all[piece(part.inputs)]);
                pass.go_back(&gradient[piece(part.outputs)], descent, earlier);
            }
        });
        let mut outputs: HostValues = smallvec![first.into()];
        outputs.extend(input_gradient.map(Arc::new));
        Ok(outputs)
    }

    fn plan_of(&self, passage: &Passage) -> Result<Arc<Plan>, JobError> {
        let layers = passage.layers.start as usize..passage.layers.end as usize;
        let mut plans = self.part_plans.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(plan) = plans.get(&(layers.start, layers.end)) {
            return Ok(Arc::clone(plan));
        }
        let plan = Plan::of_layers(&self.workload, layers.clone())
            .map_err(|cause| JobError(cause.into()))?;
        Ok(Arc::clone(plans.entry((layers.start, layers.end)).or_insert(Arc::new(plan))))
    }
}
