//! Decentralized learning with model caching: Cached-DFL (Wang, Xiong, Cao, Li and Liu, 2025).
//!
//! ```text
//! a ◄── θ and the cache ──► b
//! on both: keep the newer of each origin, evict the oldest, and θ ← train(the mean of θ and the cache, own)
//! ```
//!
//! So a model reaches devices that its owner never meets. The paper trains and averages once an epoch, with weights by
//! samples; here that follows each exchange, as in gossip learning, and the mean is plain.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use device_api::{Context, Device, DeviceId, Encounter, Model, Outline, Plan, Time};
use diagnostic::Diagnostic;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Pace;

/// Devices pass on the latest models that they have of others with their own, and average them all.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// How many other devices' models each keeps.
    #[schemars(range(min = 1, max = 1000))]
    pub cache_size: u32,
    /// Drops a model so long after its owner sent it; by default only newer ones push it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1e-9, max = 9e9))]
    pub staleness_seconds: Option<f64>,
    /// When it acts.
    #[serde(flatten)]
    pub pace: Pace,
}

impl Default for Settings {
    fn default() -> Self {
        Self { cache_size: 3, staleness_seconds: None, pace: Pace::default() }
    }
}

#[derive(Clone, Serialize)]
pub struct Cached {
    origin: DeviceId,
    /// When that one sent it.
    sent: Time,
    model: Model,
}

#[derive(Serialize)]
pub struct CachedGossip {
    model: Model,
    /// The newest first.
    cache: Vec<Cached>,
}

impl CachedGossip {
    fn drop_stale(&mut self, cx: &Context<Self>) {
        let most = cx.settings().staleness_seconds.map_or(Time::NEVER, Time::from_seconds);
        self.cache.retain(|it| cx.now() - it.sent <= most);
    }

    fn send(&mut self, cx: &mut Context<Self>, peer: DeviceId) {
        self.drop_stale(cx);
        let own = Cached { origin: cx.id(), sent: cx.now(), model: self.model.clone() };
        let others = self.cache.iter().filter(|it| it.origin != peer).cloned();
        cx.send(peer, [own].into_iter().chain(others).collect());
    }
}

impl Device for CachedGossip {
    type Settings = Settings;
    type Message = Vec<Cached>;

    fn try_plan(settings: &Settings, outline: &Outline) -> Result<Plan, Diagnostic> {
        crate::refuse_compression_momentum(outline)?;
        settings.pace.plan(outline)
    }

    fn new(cx: &mut Context<Self>) -> Self {
        Self { model: cx.initial_model(), cache: Vec::new() }
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        cx.settings().pace.start(cx);
    }

    fn on_encounter(&mut self, cx: &mut Context<Self>, encounter: &Encounter) {
        if !cx.settings().pace.is_periodic() {
            self.send(cx, encounter.peer);
        }
    }

    fn on_timer(&mut self, cx: &mut Context<Self>, tag: u64) {
        if cx.settings().pace.tick(cx, tag)
            && let Some(peer) = cx.random_neighbour()
        {
            self.send(cx, peer);
        }
    }

    fn on_message(&mut self, cx: &mut Context<Self>, _: DeviceId, theirs: Vec<Cached>) {
        // The sort is stable, so of two from one instant the one that has just come stays.
        self.cache.splice(..0, theirs);
        self.cache.sort_by_key(|it| Reverse(it.sent));
        let mut origins = BTreeSet::new();
        self.cache.retain(|it| origins.insert(it.origin));
        self.cache.truncate(cx.settings().cache_size as usize);
        self.drop_stale(cx);
        self.model = cx.train(&Model::mean(
            [&self.model].into_iter().chain(self.cache.iter().map(|it| &it.model)),
        ));
    }

    fn model(&self) -> &Model {
        &self.model
    }
}
