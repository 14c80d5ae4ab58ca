//! HOGWILD++ (Zhang, Hsieh and Akella, 2016).
//!
//! ```text
//! worker: Δ = train(θ, own) − θ        worker ── Δ ──► its cluster's first device: θj ← θj + Δ, and θj goes back
//! the token's holder j, with its snapshot θ̄j and Δ = θj − θ̄j:
//! j ── βΔ and the token ──► j + 1: θj+1 ← θj+1 + βΔ        θ̄j ← λθj+1 + (1 − λ)θ̄j + βΔ, and θj ← θ̄j
//! ```
//!
//! With M clusters, β^M = 1 − β and λ = 1 − β^(M − 1). The paper's workers share memory. Here a cluster's first device
//! holds its model, and works too; what the cluster changes while θj+1 is on its way is kept.

use device_api::{Context, Device, DeviceId, Model, Outline, Plan, Tensor, Time};
use diagnostic::{Diagnostic, diagnostic};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::routing::{Routed, route};

/// Clusters of devices each update one model without waiting for each other, and a token carries the changes round a ring of the clusters.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// How many times each device trains.
    #[schemars(range(min = 1))]
    pub rounds: u64,
    /// The devices in a cluster, in the order of their numbers. With as many `hosts.devices_per_host`, sharing costs nothing.
    #[schemars(range(min = 1))]
    pub cluster_size: u32,
    /// τ₀, the updates of its model for which a cluster holds the token.
    #[schemars(range(min = 1))]
    pub token_delay: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { rounds: 100, cluster_size: 2, token_delay: 1 }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    /// From this worker, which is framing.
    Change(Tensor, #[serde(skip)] DeviceId),
    /// The cluster's, for a worker.
    Model(Model),
    /// βΔ, and how many clusters in a row have passed it on with their rounds over.
    Token(Tensor, #[serde(skip)] usize),
    /// θj+1.
    Answer(Model),
}

#[derive(Serialize)]
pub struct Hogwild {
    model: Model,
    rounds: u64,
    #[serde(skip)]
    first: DeviceId,
    /// On a cluster's first device, if there are several clusters.
    #[serde(flatten)]
    ring: Option<Box<Ring>>,
}

#[derive(Serialize)]
struct Ring {
    snapshot: Model,
    /// The updates since the token came, while it is here.
    held_for: Option<u32>,
    /// Δ, until the answer comes.
    #[serde(skip)]
    sent: Option<Tensor>,
    #[serde(skip)]
    finished_in_a_row: usize,
    #[serde(skip)]
    clusters: usize,
    #[serde(skip)]
    beta: f32,
    /// The first devices of the clusters before and after.
    #[serde(skip)]
    neighbours: [DeviceId; 2],
}

/// The root of β^M + β − 1.
fn beta(clusters: usize) -> f32 {
    let halve = |[low, high]: [f64; 2], _| {
        let middle = low.midpoint(high);
        if libm::pow(middle, clusters as f64) + middle < 1.0 {
            [middle, high]
        } else {
            [low, middle]
        }
    };
    (0..40).fold([0.0, 1.0], halve)[0] as f32
}

impl Hogwild {
    fn end_round(&mut self, cx: &mut Context<Self>) {
        self.rounds += 1;
        cx.end_round();
        if self.rounds < cx.settings().rounds {
            cx.set_timer(Time::ZERO, 0);
        }
    }

    fn count_update(&mut self) {
        self.ring.iter_mut().flat_map(|ring| &mut ring.held_for).for_each(|updates| *updates += 1);
    }

    /// A cluster whose first device is done passes it on at once, until it has gone round all of them so.
    fn pass_token_if_due(&mut self, cx: &mut Context<Self>) {
        let is_finished = self.rounds == cx.settings().rounds;
        let Some(ring) =
            self.ring.as_mut().filter(|it| it.sent.is_none() && it.finished_in_a_row < it.clusters)
        else {
            return;
        };
        if ring
            .held_for
            .take_if(|updates| is_finished || *updates >= cx.settings().token_delay)
            .is_some()
        {
            let change = ring.sent.insert(&self.model - &ring.snapshot);
            route(
                cx,
                ring.neighbours[1],
                Message::Token(
                    &*change * ring.beta,
                    if is_finished { ring.finished_in_a_row + 1 } else { 0 },
                ),
            );
        }
    }

    fn take_answer(&mut self, next: &Model) {
        let Some(ring) = &mut self.ring else { return };
        let Some(sent) = ring.sent.take() else { return };
        let lambda = 1.0 - libm::powf(ring.beta, (ring.clusters - 1) as f32);
        let blend = Model::combine([(lambda, next), (1.0 - lambda, &ring.snapshot)]);
        let since = &(&self.model - &ring.snapshot) - &sent;
        ring.snapshot =
            Model::combine([(1.0, &blend), (ring.beta, &sent)]).with_private_of(&self.model);
        self.model = (&ring.snapshot + &since).with_private_of(&self.model);
    }
}

impl Device for Hogwild {
    type Settings = Settings;
    type Message = Routed<Message>;

    fn try_plan(settings: &Settings, outline: &Outline) -> Result<Plan, Diagnostic> {
        if !outline.links_last {
            return Err(
                diagnostic!("algorithm" => "HOGWILD++ needs a static topology"; "use one without redraw_seconds"),
            );
        }
        if outline.starts_differ {
            return Err(
                diagnostic!("initial_weights.independent" => "a cluster works on one model"; "remove it"),
            );
        }
        crate::refuse_compression_momentum(outline)?;
        super::refuse_a_missing_device(outline)?;
        crate::unsuited::refuse_rules(outline, "HOGWILD++ adds one change at a time")?;
        Ok(Plan::default().with_rounds(settings.rounds).with_group_keys(&["training"]))
    }

    fn new(cx: &mut Context<Self>) -> Self {
        let (team, size, model) =
            (cx.component(), cx.settings().cluster_size as usize, cx.initial_model());
        let (own, clusters) =
            (team.partition_point(|&member| member < cx.id()) / size, team.len().div_ceil(size));
        let first_of = |cluster: usize| team[cluster % clusters * size];
        let ring = (first_of(own) == cx.id() && clusters > 1).then(|| {
            Box::new(Ring {
                snapshot: model.clone(),
                held_for: (own == 0).then_some(0),
                sent: None,
                finished_in_a_row: 0,
                clusters,
                beta: beta(clusters),
                neighbours: [own + clusters - 1, own + 1].map(first_of),
            })
        });
        Self { model, rounds: 0, first: first_of(own), ring }
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        cx.set_timer(Time::ZERO, 0);
    }

    fn on_timer(&mut self, cx: &mut Context<Self>, _: u64) {
        let trained = cx.train(&self.model);
        let before = std::mem::replace(&mut self.model, trained);
        if self.first != cx.id() {
            return route(cx, self.first, Message::Change(&self.model - &before, cx.id()));
        }
        self.count_update();
        self.end_round(cx);
        self.pass_token_if_due(cx);
    }

    fn on_message(&mut self, cx: &mut Context<Self>, _: DeviceId, message: Self::Message) {
        match message.open(cx) {
            None => return,
            Some(Message::Change(change, worker)) => {
                self.model = &self.model + &change;
                route(cx, worker, Message::Model(self.model.clone()));
                self.count_update();
            }
            Some(Message::Model(shared)) => {
                self.model = shared;
                self.end_round(cx);
            }
            Some(Message::Token(change, finished_in_a_row)) => {
                let Some(ring) = &mut self.ring else { return };
                route(cx, ring.neighbours[0], Message::Answer(self.model.clone()));
                (ring.held_for, ring.finished_in_a_row) = (Some(0), finished_in_a_row);
                self.model = &self.model + &change;
            }
            Some(Message::Answer(next)) => self.take_answer(&next),
        }
        self.pass_token_if_due(cx);
    }

    fn model(&self) -> &Model {
        &self.model
    }
}
