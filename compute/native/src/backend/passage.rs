//! Passes through some of the layers.

use std::ops::Range;
use std::sync::{Arc, PoisonError};

use jobs::{Floats, JobError, Passage};

use super::NativeBackend;
use super::lowering::lower;
use super::pass::{GradientSink, Pass};
use super::program::Program;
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
        let (part, program) = (self.workload.part(passage)?, self.program_of(&passage.layers));
        let piece_len = program.piece_len(passage.draw.is_some());
        let (weights, activations) = (&inputs[0][..], inputs.get(1).map_or(&[][..], |it| it));
        let count = self.workload.passage_samples(passage, activations.len())?;
        let (split, rows) = self.workload.passage_rows(passage)?;
        let shifts = self.workload.passage_shifts(passage, count);
        let zeros = |len| Floats::filled(len, 0.0);
        let mut first =
            zeros(if gradient.is_some() { weights.len() } else { count * part.outputs });
        let mut input_gradient = gradient.and(inputs.get(1)).map(|input| zeros(input.len()));
        Scratch::with(|scratch| {
            let mut pass = Pass::new(&self.workload, &program, &mut scratch.layers);
            passage.draw.into_iter().for_each(|draw| pass.open_streams(draw, 0));
            for start in (0..count).step_by(piece_len) {
                let samples = piece_len.min(count - start);
                let piece = |width: usize| start * width..(start + samples) * width;
                match passage.samples {
                    Some(_) => {
                        pass.gather(split, &rows[piece(1)], shifts.get(start..).unwrap_or_default())
                    }
                    None => pass.enter(&activations[piece(part.inputs)]),
                }
                let output = pass.forward(weights, samples, passage.draw.is_some());
                let Some(gradient) = gradient else {
                    first[piece(part.outputs)].copy_from_slice(output);
                    continue;
                };
                let sink = &mut GradientSink::Gradient { weights, gradient: &mut first };
                let earlier = input_gradient.as_mut().map(|all| &mut all[piece(part.inputs)]);
                pass.backward_from(&gradient[piece(part.outputs)], sink, earlier);
            }
        });
        Ok([first].into_iter().chain(input_gradient).map(Arc::new).collect())
    }

    fn program_of(&self, layers: &Range<u32>) -> Arc<Program> {
        let mut programs = self.part_programs.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, program)) = programs.iter().find(|(known, _)| known == layers) {
            return Arc::clone(program);
        }
        let program = Arc::new(lower(&self.workload, layers.start as usize..layers.end as usize));
        programs.push((layers.clone(), Arc::clone(&program)));
        program
    }
}
