//! The model taken apart gives what the whole one does, which PyTorch vouches for.

use std::ops::Range;

use diagnostic::diagnostic;
use jobs::{Op, Passage, SampleSet, Task};

use crate::chain::{host, read, results, start, task};
use crate::compare::close;
use crate::fixtures::draw;
use crate::{Checked, Subject, purity};

/// Its 11 samples are one whole batch, which keeps their order and so their dropout masks.
const SAMPLES: SampleSet = SampleSet::Share(0);

/// Cuts the model before each layer with weights, goes forward through the pieces and back again.
pub(crate) fn add_up_to_the_gradient(subject: &Subject) -> Checked {
    let (backend, outline) = (subject.backend, subject.workload.outline());
    let model = read(&[start(subject, backend)?])?.remove(0);
    let weighted = (0..outline.layers.len()).filter(|&at| !outline.layers[at].weights.is_empty());
    let bounds: Vec<_> =
        [0].into_iter().chain(weighted.skip(1)).chain([outline.layers.len()]).collect();
    let piece = |layers: Range<usize>, activations: Option<&[f32]>| {
        let weights = &model[outline.joined(layers.clone()).expect("they are its layers").weights];
        let samples = activations.is_none().then_some(SAMPLES);
        let layers = layers.start as u32..layers.end as u32;
        let op = Op::Forward(Passage { layers, samples, draw: Some(draw(0)) });
        Task { job: None, op, inputs: [weights].into_iter().chain(activations).map(host).collect() }
    };

    let (mut forward, mut activations) = (Vec::new(), None);
    for pair in bounds.windows(2) {
        let task = piece(pair[0]..pair[1], activations.as_deref());
        activations = results(backend, task.clone())?.pop();
        forward.push(task);
    }
    let outputs = host(&activations.unwrap_or_default());
    let mut upstream = results(backend, task(Op::LossGradient(SAMPLES), [outputs]))?.remove(0);
    let (mut gradient, mut last) = (Vec::new(), None);
    for Task { op, mut inputs, .. } in forward.into_iter().rev() {
        let Op::Forward(passage) = op else { unreachable!("only those are kept") };
        inputs.push(host(&upstream));
        let task = last.insert(Task { job: None, op: Op::Backward(passage), inputs });
        let mut outputs = results(backend, task.clone())?;
        gradient.splice(0..0, outputs.remove(0));
        upstream = outputs.pop().unwrap_or_default();
    }
    let whole = Op::Gradient { samples: SAMPLES, batch_size: 11, draw: draw(0) };
    close(&gradient, &results(backend, task(whole, [host(&model)]))?[0]).map_err(|problem| {
        diagnostic!("passes through {bounds:?} against the gradient: {problem}")
    })?;
    purity::check(backend, last, true)
}
