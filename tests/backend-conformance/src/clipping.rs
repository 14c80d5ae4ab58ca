//! DP-SGD's sum of clipped gradients, worked out from the plain gradient of each sample alone.

use std::sync::Arc;

use diagnostic::diagnostic;
use jobs::{Clipping, Op, SampleSet};
use native::NativeBackend;

use crate::chain::{host, read, results, start, task};
use crate::compare::close;
use crate::fixtures::draw;
use crate::{Checked, Subject, purity};

pub(crate) fn against_single_samples(subject: &Subject) -> Checked {
    let (model, native) = (
        read(&[start(subject, subject.backend)?])?.remove(0),
        NativeBackend::new(Arc::clone(subject.workload))?,
    );
    let whole = Clipping {
        samples: SampleSet::Pooled,
        rate: 0.7,
        clip_norm: 1.0,
        deviation: 0.0,
        piece: 0,
        pieces: 1,
        draw: draw(0),
    };
    let (split, rows) =
        subject.workload.poisson_rows(&whole).map_err(|error| diagnostic!("{error}"))?;
    let of_row = |row| {
        let op = Op::Gradient {
            samples: SampleSet::Rows(split, [row].into()),
            batch_size: 1,
            draw: draw(0),
        };
        Ok(results(&native, task(op, [host(&model)]))?.remove(0))
    };
    let gradients = rows.into_iter().map(of_row).collect::<Checked<Vec<_>>>()?;
    let norms =
        Vec::from_iter(gradients.iter().map(|it| it.iter().map(|it| it * it).sum::<f32>().sqrt()));
    // So some are clipped, and some are not.
    let noisy = Clipping {
        clip_norm: norms.iter().sum::<f32>() / norms.len() as f32,
        deviation: 0.01,
        ..whole
    };
    let mut expected = subject.workload.noise(&noisy).to_vec();
    for (gradient, norm) in gradients.iter().zip(norms) {
        expected
            .iter_mut()
            .zip(gradient)
            .for_each(|(sum, it)| *sum += it * (noisy.clip_norm / norm).min(1.0));
    }
    let piece = |piece, pieces| {
        let deviation = if piece == 0 { noisy.deviation } else { 0.0 };
        task(
            Op::ClippedGradient(Clipping { piece, pieces, deviation, ..noisy.clone() }),
            [host(&model)],
        )
    };
    for pieces in [1, 2] {
        let mut found = vec![0.0; model.len()];
        for number in 0..pieces {
            found
                .iter_mut()
                .zip(&results(subject.backend, piece(number, pieces))?[0])
                .for_each(|(sum, it)| *sum += it);
        }
        close(&found, &expected)
            .map_err(|problem| diagnostic!("in {pieces} piece(s): {problem}"))?;
    }
    let nobody =
        task(Op::ClippedGradient(Clipping { rate: 1e-12, ..noisy.clone() }), [host(&model)]);
    close(&results(subject.backend, nobody)?[0], &subject.workload.noise(&noisy))?;
    purity::check(subject.backend, [piece(0, 2), piece(1, 2)], false)
}
