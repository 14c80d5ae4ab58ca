//! DP-SGD's sum of clipped gradients, without a whole gradient for any sample.
//!
//! One backward pass finds each sample's norm, and a second takes each sample's error times its factor. A
//! convolution must form a sample's gradient to measure it, so small ones hold theirs, and sit out the second pass.

use jobs::{Clipping, Floats, JobError};

use super::convolution::Convolution;
use super::pass::{GradientSink, Pass};
use super::program::{Program, Stage};
use super::scratch::Scratch;
use crate::workload::{Workload, clip_factor};

/// What is held for these, and their activations, should stay in cache.
const SAMPLES_MAX: usize = 32;
const HELD_WEIGHTS_MAX: usize = 1 << 15;

/// The trained convolutions if they are small and come before all else that trains, and the step after them.
fn holders(program: &Program) -> Option<(Vec<&Convolution>, usize)> {
    let after = 1 + program
        .steps
        .iter()
        .rposition(|it| it.trains && matches!(it.stage, Stage::Convolution(_)))?;
    let leading = program.steps[..after].iter().filter(|it| it.trains);
    let all: Vec<&Convolution> = leading
        .map(|step| if let Stage::Convolution(it) = &step.stage { Some(&**it) } else { None })
        .collect::<Option<_>>()?;
    (all.iter().map(|it| it.parameters.weight.place.len()).sum::<usize>() <= HELD_WEIGHTS_MAX)
        .then_some((all, after))
}

/// The program must [measure samples](Program::measures_samples).
pub(super) fn clipped_gradient(
    workload: &Workload,
    program: &Program,
    weights: &[f32],
    clipping: &Clipping,
) -> Result<Floats, JobError> {
    let ((split, rows), step) = (workload.poisson_rows(clipping)?, clipping.piece.into());
    let (mut sum, mut shifts, mut held) = (workload.noise(clipping), Vec::new(), Vec::new());
    workload.draw_shifts(clipping.draw, step, rows.len(), &mut shifts);
    let (holders, after) = holders(program).unwrap_or_default();
    let piece_len = program.piece_len(true).min(SAMPLES_MAX);
    Scratch::with(|Scratch { layers, .. }| {
        let mut pass = Pass::new(workload, program, layers);
        pass.open_streams(clipping.draw, step);
        for (piece, rows) in rows.chunks(piece_len).enumerate() {
            pass.gather(split, rows, shifts.get(piece * piece_len..).unwrap_or_default());
            let (mut errors, mut norms) =
                (pass.forward(weights, rows.len(), true).to_vec(), vec![0.0; rows.len()]);
            workload.objective().to_gradient(
                &workload.dataset().split(split).targets,
                rows,
                None,
                1.0,
                &mut errors,
            );
            held.clear();
            let sink = &mut GradientSink::SquaredNorms {
                weights,
                norms: &mut norms,
                held: (after > 0).then_some(&mut held),
            };
            pass.backward_to(0, &errors, sink);
            let factors =
                Vec::from_iter(norms.into_iter().map(|norm| clip_factor(clipping.clip_norm, norm)));
            for (errors, factor) in
                errors.chunks_exact_mut(workload.network().outputs()).zip(&factors)
            {
                errors.iter_mut().for_each(|error| *error *= factor);
            }
            pass.backward_to(
                after,
                &errors,
                &mut GradientSink::Gradient { weights, gradient: &mut sum },
            );
            let mut left = &held[..];
            holders
                .iter()
                .rev()
                .for_each(|it| it.add_held(workload.instructions(), &mut left, &factors, &mut sum));
        }
    });
    Ok(sum)
}
