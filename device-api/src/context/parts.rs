//! Predictions, and passes through a part of the model.

use std::ops::Range;

use crate::engine::Work;
use crate::samples::View;
use crate::tensor::facts::Facts;
use crate::{
    Context, Device, ForwardPass, Gradients, LayerOutline, Model, ModelOutline, Part, Samples,
    Tensor,
};
use jobs::{Op, Passage, SampleSet};

/// The model's outputs, and its parts.
impl<D: Device> Context<'_, D> {
    /// The scenario's model, layer by layer.
    pub fn model_outline(&self) -> &ModelOutline {
        self.simulator.learner().catalog.outline()
    }

    /// The model's outputs in inference mode: `[samples, outputs]`, before any softmax.
    #[track_caller]
    pub fn predict(&mut self, model: &Model, samples: &Samples) -> Tensor {
        let (learner, outline) = (self.simulator.learner(), self.model_outline());
        learner.assert_is_model(model);
        samples.assert_whole();
        let layers = 0..outline.layers.len() as u32;
        let passage = Passage { layers, samples: Some(samples.set.clone()), draw: None };
        let flops = learner.catalog.forward_flops().saturating_mul(samples.len() as u64);
        let facts = Facts::plain(samples.len() * outline.outputs());
        learner.job_log.make(Op::Forward(passage), &[model], flops, facts)
    }

    /// The softmax of each sample's outputs. For a temperature, divide the outputs by it first.
    #[track_caller]
    pub fn probabilities(&mut self, outputs: &Tensor) -> Tensor {
        let (len, each) = (outputs.elements(), self.model_outline().outputs());
        assert!(len.is_multiple_of(each), "{len} elements are not {each} outputs for each sample");
        outputs.job_log().make(Op::Softmax, &[outputs], 3 * len as u64, Facts::plain(len))
    }

    /// The gradient of the mean loss at `outputs`, which a model gave for `samples`. It needs only
    /// their targets.
    #[track_caller]
    pub fn loss_gradient(&mut self, outputs: &Tensor, samples: &Samples) -> Tensor {
        self.simulator.learner().assert_are_outputs(outputs, samples);
        let (op, len) = (Op::LossGradient(samples.set.clone()), outputs.elements());
        outputs.job_log().make(op, &[outputs], 3 * len as u64, Facts::plain(len))
    }

    /// These layers of [`Context::model_outline`].
    ///
    /// # Panics
    /// If the range is empty, or goes beyond the model.
    #[track_caller]
    pub fn layer_part(&self, layers: Range<usize>) -> Part {
        let model = self.model_outline();
        let Some(outline) = model.joined(layers.clone()) else {
            panic!("{layers:?} are not some of the model's {} layers", model.layers.len());
        };
        Part { layers: layers.start as u32..layers.end as u32, outline, mask: None }
    }

    /// This device's sub-model in vertical learning. The k-th of N devices has the k-th N-th of the
    /// features and of each hidden layer's units; the first has the outputs' bias too.
    ///
    /// # Panics
    /// On a server, or with more devices than [`ModelOutline::column_parts_max`].
    #[track_caller]
    pub fn column_part(&mut self) -> Part {
        let (learner, outline, parts) =
            (self.simulator.learner(), self.model_outline(), self.devices());
        assert!(!self.is_server(), "a server holds no columns");
        assert!(parts <= outline.column_parts_max, "this model has no {parts} sub-models");
        let keys = learner.catalog.column_weights(self.id().index(), parts);
        let mut part = self.layer_part(0..outline.layers.len());
        let zeros = learner.job_log.fill(Facts::plain(learner.catalog.weights() as usize), 0.0);
        part.mask = Some(zeros.put(&keys, &learner.job_log.fill(Facts::plain(keys.len()), 1.0)));
        part.outline.flops = 2 * keys.len() as u64;
        part
    }

    /// Every device's training rows as vertical learning has them: a device may use them only in
    /// [`Context::forward`] through its [`Context::column_part`], and a server has only their targets.
    pub fn shared_rows(&self) -> Samples {
        let view = if self.is_server() { View::Targets } else { View::Columns };
        self.simulator.learner().samples(SampleSet::Pooled).seen_as(view)
    }

    /// Takes `samples` through a part that starts the model.
    #[track_caller]
    pub fn forward(&mut self, part: &Part, weights: &Tensor, samples: &Samples) -> ForwardPass {
        assert!(part.layers.start == 0, "only the first layer takes samples; use forward_from");
        if part.mask.is_none() || samples.view != View::Columns {
            samples.assert_whole();
        }
        self.pass(part, vec![weights.clone()], Some(samples.set.clone()), samples.len())
    }

    /// Takes the output of the layers before a part through it.
    #[track_caller]
    pub fn forward_from(&mut self, part: &Part, weights: &Tensor, input: &Tensor) -> ForwardPass {
        assert!(part.layers.start > 0, "the first layer takes samples; use forward");
        let (len, each) = (input.elements(), part.outline.inputs);
        assert!(len.is_multiple_of(each), "{len} elements are not {each} inputs for each sample");
        self.pass(part, vec![weights.clone(), input.clone()], None, len / each)
    }

    /// Takes the gradient of a pass's output back through its part, with the weights and the dropout
    /// masks of that pass. It counts as a step, and takes its layers' share of
    /// `hardware.seconds_per_step`.
    ///
    /// # Panics
    /// If the part has batch normalisation, whose running statistics a pass does not move.
    #[track_caller]
    pub fn backward(&mut self, pass: &ForwardPass, gradient: &Tensor) -> Gradients {
        assert!(
            self.model_outline().statistics.within(pass.part.outline.weights.clone()).is_empty(),
            "a pass does not move the running statistics of batch normalisation; use \
             Context::gradient or train, or group or layer normalisation"
        );
        let (given, wanted) = (gradient.elements(), pass.output.elements());
        assert!(given == wanted, "a gradient of {given} elements does not fit {wanted} outputs");
        let inputs: Vec<_> = pass.inputs.iter().chain([gradient]).collect();
        let (job_log, work) = (gradient.job_log(), Work::partial_step(pass.share, 2 * pass.flops));
        let job = job_log.add(Op::Backward(pass.passage.clone()), &inputs, work);
        let facts = inputs[0].facts().of_update();
        let mut weights = job_log.output(job.output(0), facts.clone());
        if let Some(mask) = &pass.part.mask {
            // A real sub-model would never have computed the rest, so this costs nothing.
            weights = job_log.make(Op::Multiply, &[&weights, mask], 0, facts);
        }
        let input =
            pass.inputs.get(1).map(|it| job_log.output(job.output(1), it.facts().of_update()));
        Gradients { weights, input }
    }

    #[track_caller]
    fn pass(
        &mut self,
        part: &Part,
        inputs: Vec<Tensor>,
        samples: Option<SampleSet>,
        count: usize,
    ) -> ForwardPass {
        let (given, wanted) = (inputs[0].elements(), part.outline.weights.len());
        assert!(
            given == wanted,
            "this part has {wanted} weights, not {given}; use Part::weights_of"
        );
        let draw = Some(self.simulator.next_draw());
        let passage = Passage { layers: part.layers.clone(), samples, draw };
        let flops = part.outline.flops.saturating_mul(count as u64);
        let facts = Facts::plain(count * part.outline.outputs);
        let (op, job_log) = (Op::Forward(passage.clone()), &self.simulator.learner().job_log);
        let output = job_log.make(op, &inputs.iter().collect::<Vec<_>>(), flops, facts);
        let layers = &self.model_outline().layers;
        let flops_of =
            |layers: &[LayerOutline]| layers.iter().map(|it| it.flops).sum::<u64>() as f64;
        let own = &layers[part.layers.start as usize..part.layers.end as usize];
        let share = flops_of(own) / flops_of(layers).max(1.0);
        ForwardPass { part: part.clone(), passage, inputs, output, flops, share }
    }
}
