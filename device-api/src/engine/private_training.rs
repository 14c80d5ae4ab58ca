//! Training under the scenario's `privacy`. The noise goes in where samples are used, so that all an algorithm
//! makes of the result, keeps or sends, is covered.

use std::collections::BTreeSet;

use jobs::{Clipping, Draw, Op, OptimizerState, SampleSet, Step, Train};

use super::{Facts, Learner, Work};
use crate::{DeviceId, Model, Protection, Samples, Scalar, Tensor};

/// A step is cut into pieces of at least so much arithmetic, and at most so many.
const PIECE_FLOPS_MIN: u64 = 100_000_000;
const PIECES_MAX: u64 = 16;

impl Learner {
    /// `None` if a device adds no noise.
    pub(super) fn protection(&self) -> Option<Protection> {
        let settings = self.accountant.as_ref()?.borrow().settings;
        (!settings.is_central()).then_some(settings.kind)
    }

    /// How many of these steps the budget allows.
    pub(super) fn spend(&self, draw: Draw, rate: f64, steps: u64) -> u64 {
        self.accountant
            .as_ref()
            .map_or(steps, |it| it.borrow_mut().spend(DeviceId(draw.device), rate, steps))
    }

    fn clip_norm_and_deviation(&self) -> [f32; 2] {
        let accountant = self.accountant.as_ref().expect("the run is private").borrow();
        [accountant.settings.clip_norm as f32, accountant.deviation()]
    }

    /// The partition's own sets have been checked before the run.
    #[track_caller]
    pub(super) fn assert_distinct(&self, samples: &Samples) {
        if let SampleSet::Rows(_, rows) = &samples.set {
            let is_distinct = BTreeSet::from_iter(rows.iter()).len() == rows.len();
            assert!(
                is_distinct,
                "under DP-SGD a sample may count once, and these have one several times"
            );
        }
    }

    /// DP-SGD's gradient on a Poisson batch that has `batch_size` on average, plus `terms`.
    pub(super) fn noisy_gradient(
        &self,
        model: &Model,
        (samples, batch_size): (&Samples, u32),
        terms: &[(f32, &Tensor)],
        draw: Draw,
    ) -> Tensor {
        let (flops, [clip_norm, deviation]) =
            (self.work(1, batch_size.into()).flops, self.clip_norm_and_deviation());
        let pieces =
            1 << (flops / PIECE_FLOPS_MIN).clamp(1, PIECES_MAX.min(batch_size.into())).ilog2();
        let rate = f64::from(batch_size) / samples.len() as f64;
        let sums = Vec::from_iter((0..pieces).map(|piece| {
            let (samples, deviation) =
                (samples.set.clone(), if piece == 0 { deviation } else { 0.0 });
            let op = Op::ClippedGradient(Clipping {
                samples,
                rate,
                clip_norm,
                deviation,
                piece,
                pieces,
                draw,
            });
            let work =
                Work { steps: (piece == 0).into(), ..Work::arithmetic(flops / u64::from(pieces)) };
            self.job_log.output(
                self.job_log.add(op, &[model], work).output(0),
                Facts::plain(model.elements()),
            )
        }));
        let terms =
            sums.iter().map(|sum| (1.0 / batch_size as f32, sum)).chain(terms.iter().copied());
        let (weights, tensors): (_, Vec<_>) = terms.unzip();
        self.job_log.make(Op::Combine(weights), &tensors, 0, self.gradient_facts())
    }

    /// Takes the steps of `train` that the budget allows, each as a few jobs, and gives the model, the optimizer's
    /// state and the number of steps. `inputs` are those of `train`.
    #[track_caller]
    pub(super) fn train_by_dp_sgd(
        &self,
        train: &Train,
        samples: &Samples,
        inputs: &[&Tensor],
    ) -> (Model, Option<Tensor>, u64) {
        self.assert_distinct(samples);
        let mut inputs = inputs.to_vec();
        let [anchor, correction, soft_targets] = train.terms.take(|| inputs.pop());
        assert!(
            soft_targets.is_none(),
            "DP-SGD cannot train on soft targets; use \"kind\": \"client\""
        );
        let (mut model, mut state, mut taken) =
            (inputs[0].bare(), inputs.get(1).map(|it| it.bare()), 0);
        let &Train { optimizer, weight_decay, clip_norm, .. } = train;
        let state_len = model.elements() * optimizer.state_vectors();
        for phase in &train.phases {
            let rate = f64::from(phase.batch_size) / samples.len() as f64;
            for _ in 0..self.spend(train.draw, rate, phase.steps.into()) {
                let pull = train
                    .terms
                    .proximal
                    .zip(anchor)
                    .into_iter()
                    .flat_map(|(mu, anchor)| [(mu, &model), (-mu, anchor)]);
                let terms = Vec::from_iter(pull.chain(correction.map(|it| (1.0, it))));
                let gradient = self.noisy_gradient(
                    &model,
                    (samples, phase.batch_size),
                    &terms,
                    train.draw.part(taken),
                );
                let steps_before = train.state.steps_before() + taken;
                let from = match state {
                    Some(_) => OptimizerState::Continue { steps_before },
                    None if state_len > 0 => OptimizerState::Start,
                    None => OptimizerState::Discard,
                };
                let step = Step {
                    start: 0,
                    optimizer,
                    learning_rate: phase.learning_rate,
                    weight_decay,
                    clip_norm,
                    state: from,
                };
                let inputs = Vec::from_iter([&model, &gradient].into_iter().chain(&state));
                let job = self.job_log.add(Op::Step(step), &inputs, Work::default());
                model = self.job_log.output(job.output(0), Facts::plain(model.elements()));
                state = (state_len > 0).then(|| {
                    self.job_log
                        .output(job.output(1), Facts::optimizer_state(state_len, steps_before + 1))
                });
                taken += 1;
            }
        }
        (model, state, taken)
    }

    /// A trained model, or else a gradient, as a device with local noise releases it.
    pub(super) fn released(&self, result: &Tensor, start: Option<&Model>, draw: Draw) -> Tensor {
        let [clip_norm, deviation] = self.clip_norm_and_deviation();
        self.job_log.for_free(|| result.clipped(start, clip_norm).with_noise(deviation, draw))
    }
}

impl Tensor {
    /// With its change from `centre`, or else itself, no longer than `clip_norm`. A short one keeps its bits.
    pub(super) fn clipped(&self, centre: Option<&Self>, clip_norm: f32) -> Self {
        let (own, centre) = (self.plain_trained(), centre.map(Self::plain_trained));
        let change = centre.as_ref().map_or_else(|| own.clone(), |centre| &own - centre);
        let (norm, limit) =
            (change.norm(), Scalar(self.job_log().fill(Facts::plain(1), clip_norm)));
        let shortened = &change * &(&limit / &(&norm + f32::MIN_POSITIVE).max(&limit));
        let shortened = centre.map_or_else(|| shortened.clone(), |centre| &centre + &shortened);
        self.with_plain_trained(&limit.if_less(&norm, &shortened, &own))
    }

    pub(super) fn with_noise(self, deviation: f32, draw: Draw) -> Self {
        if deviation == 0.0 {
            return self;
        }
        let own = self.plain_trained();
        let noise =
            self.job_log().make(Op::Normal { len: own.facts().len, draw }, &[], 0, own.facts());
        self.with_plain_trained(&Self::combine([(1.0, &own), (deviation, &noise)]))
    }
}
