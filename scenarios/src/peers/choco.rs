//! CHOCO-SGD (Koloskova, Stich and Jaggi, 2019). The update was checked against `Choco.py` of DecentralizePy.
//!
//! ```text
//! each round:  θ ← train(θ, own)        q = Q(θ − θ̂)        θ̂ ← θ̂ + q
//! i ── q ──► every neighbour j, which adds it to its copy of θ̂i
//! θi ← θi + γ Σ wij (θ̂j − θ̂i)
//! ```
//!
//! Q is the scenario's compression, scaled so that it never lengthens the error. θ̂ begins as the shared start,
//! and is kept as its difference from that. A neighbour that has missed a q is sent all that it lacks, uncompressed.

use std::collections::BTreeMap;

use device_api::{Context, DeviceId, Model, Outline, Tensor, Uncompressed};
use diagnostic::Diagnostic;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lock_step::{Heard, LockStep, Mixing};
use crate::{Rounds, refuse_in, unsuited};

/// In lock step, each device sends compressed corrections of its public copy, and moves towards its neighbours' copies.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// γ, the consensus step. Stronger compression needs a smaller one, or the models part: about the `fraction` for `random_k`.
    #[schemars(range(max = 1), extend("exclusiveMinimum" = 0))]
    pub gamma: f64,
    /// When it acts.
    #[serde(flatten)]
    pub pace: Rounds,
}

impl Default for Settings {
    fn default() -> Self {
        Self { gamma: 0.1, pace: Rounds::default() }
    }
}

/// What to add to a copy. Sums do not depend on the order in which these arrive.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Correction {
    Latest(Tensor),
    Missed(Uncompressed<Tensor>),
}

#[derive(Serialize)]
pub struct Choco {
    model: Model,
    /// θ̂, less the start.
    public: Tensor,
    #[serde(skip)]
    start: Model,
    #[serde(skip)]
    rounds: u64,
    /// q.
    #[serde(skip)]
    latest: Tensor,
    /// The last round that each neighbour was told of, and `public` as it was then.
    #[serde(skip)]
    told: BTreeMap<DeviceId, (u64, Tensor)>,
    #[serde(skip)]
    copies: BTreeMap<DeviceId, Tensor>,
    /// Each with its round and its sender.
    #[serde(skip)]
    unapplied: Vec<(u64, DeviceId, Tensor)>,
}

impl Mixing for Choco {
    type Settings = Settings;
    type Content = Correction;

    fn pace(settings: &Settings) -> Rounds {
        settings.pace
    }

    fn check(outline: &Outline) -> Result<(), Diagnostic> {
        refuse_in(
            "initial_weights",
            "independent",
            outline.starts_differ,
            "CHOCO's public copies begin as the shared start; remove it",
        )?;
        unsuited::refuse_rules(outline, "CHOCO only adds up corrections")
    }

    fn new(cx: &mut Context<LockStep<Self>>) -> Self {
        let (model, (rounds, told, copies, unapplied)) = (cx.initial_model(), Default::default());
        let public = model.filled_like(0.0).as_state().as_update();
        Self {
            start: model.clone(),
            latest: public.clone(),
            model,
            public,
            rounds,
            told,
            copies,
            unapplied,
        }
    }

    fn model(&self) -> &Model {
        &self.model
    }

    fn begin(&mut self, cx: &mut Context<LockStep<Self>>) {
        self.model = cx.train(&self.model);
        // Running statistics and private layers stay each device's own.
        let gap = &(&self.model - &self.start).as_state().as_update() - &self.public;
        self.latest = cx.approximate(&gap.with_private_of(&self.public));
        (self.public, self.rounds) = (&self.public + &self.latest, self.rounds + 1);
    }

    fn content_for(&mut self, peer: DeviceId) -> Correction {
        match self.told.insert(peer, (self.rounds, self.public.clone())) {
            told if told.as_ref().map_or(0, |it| it.0) + 1 == self.rounds => {
                Correction::Latest(self.latest.clone())
            }
            told => Correction::Missed(Uncompressed(
                told.map_or_else(|| self.public.clone(), |it| &self.public - &it.1),
            )),
        }
    }

    fn note(&mut self, from: DeviceId, round: u64, correction: &Correction) {
        let (Correction::Latest(change) | Correction::Missed(Uncompressed(change))) = correction;
        self.unapplied.push((round, from, change.clone()));
    }

    fn end(&mut self, cx: &mut Context<LockStep<Self>>, round: u64, heard: &[Heard<Correction>]) {
        for (_, from, change) in self.unapplied.extract_if(.., |it| it.0 <= round) {
            self.copies.entry(from).and_modify(|copy| *copy = &*copy + &change).or_insert(change);
        }
        let pull = |it: &Heard<_>| {
            Some(((cx.settings().gamma * it.weight) as f32, self.copies.get(&it.peer)?))
        };
        let pulls = Vec::from_iter(heard.iter().filter_map(pull));
        let own = [(1.0, &self.model), (-pulls.iter().map(|it| it.0).sum::<f32>(), &self.public)];
        self.model = Model::combine(own.into_iter().chain(pulls));
    }
}
