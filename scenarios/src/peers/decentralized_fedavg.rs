//! Decentralized FedAvg: one round of federated averaging (McMahan et al., 2017) between two
//! devices, with no server.
//!
//! ```text
//! a: Δa = train(θa, own) − θa        b: Δb = train(θb, own) − θb
//! a ◄── Δ and the number of samples n ──► b
//! on both: θ ← θ + (na Δa + nb Δb) / (na + nb)
//! ```
//!
//! Only changes are averaged, never models. A device applies its own change at once, and trades it
//! for the mean when the other arrives. So a lost message leaves it with its own, and exchanges
//! may overlap. A change that arrives after its encounter has ended is dropped.

use std::collections::BTreeMap;

use device_api::{Context, Device, DeviceId, Encounter, KeptState, Model, Outline, Plan, Tensor};
use diagnostic::Diagnostic;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use crate::Pace;
use crate::abridged::abridged;

/// Two devices train, exchange their changes, and both apply the mean, weighted by sample count.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// When it acts.
    #[serde(flatten)]
    pub pace: Pace,
}

/// What one training did.
#[derive(Serialize)]
pub struct Update {
    change: Tensor,
    samples: u32,
    /// The encounter's index or the period's tag. It is framing, and costs no bits.
    #[serde(skip)]
    exchange: u64,
}

/// What the two devices send.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    /// An update that asks the receiver to train too, and to answer.
    Invitation(Update),
    /// The answer, or either side's update at an encounter.
    Update(Update),
}

/// A change of this device's, until the peer's comes to be averaged with it.
#[derive(Serialize)]
struct Unmatched {
    peer: DeviceId,
    exchange: u64,
    change: Tensor,
}

/// A device that averages its changes with its neighbours'.
#[derive(Serialize)]
pub struct DecentralizedFedAvg {
    model: Model,
    /// By exchange.
    #[serde(serialize_with = "oldest")]
    unmatched: BTreeMap<u64, Unmatched>,
}

fn oldest<S: Serializer>(all: &BTreeMap<u64, Unmatched>, serializer: S) -> Result<S::Ok, S::Error> {
    abridged(all.values(), serializer)
}

impl DecentralizedFedAvg {
    fn train(&mut self, cx: &mut Context<Self>, exchange: u64) -> Update {
        let trained = cx.train(&self.model);
        let change = &trained - &self.model;
        self.model = trained;
        Update { change, samples: cx.samples().len() as u32, exchange }
    }

    fn open(&mut self, cx: &mut Context<Self>, peer: DeviceId, exchange: u64) -> Update {
        let update = self.train(cx, exchange);
        self.unmatched
            .insert(exchange, Unmatched { peer, exchange, change: update.change.clone() });
        update
    }

    fn take_unmatched(&mut self, peer: DeviceId, exchange: u64) -> Option<Tensor> {
        self.unmatched.get(&exchange).filter(|own| own.peer == peer)?;
        let own = self.unmatched.remove(&exchange)?;
        if self.unmatched.is_empty() {
            // An emptied map keeps its last node, which is larger than the rest of the device.
            self.unmatched = BTreeMap::new();
        }
        Some(own.change)
    }

    fn trade_for_mean(&mut self, cx: &Context<Self>, own: &Tensor, theirs: &Update) {
        if theirs.samples == 0 {
            return;
        }
        let samples = [cx.samples().len() as f64, f64::from(theirs.samples)];
        let traded = if cx.means_are_plain() {
            let share = (samples[1] / (samples[1] + samples[0])) as f32;
            Model::combine([(1.0, &self.model), (share, &theirs.change), (-share, own)])
        } else {
            let mean = Tensor::weighted_mean(samples.into_iter().zip([own, &theirs.change]));
            Model::combine([(1.0, &self.model), (1.0, &mean), (-1.0, own)])
        };
        self.model = traded.with_private_of(&self.model);
    }
}

/// By the clock nothing says that an answer was lost, so the oldest changes give way.
const UNMATCHED_MAX: usize = 8;

impl Device for DecentralizedFedAvg {
    type Settings = Settings;
    type Message = Message;

    fn try_plan(settings: &Settings, outline: &Outline) -> Result<Plan, Diagnostic> {
        Ok(settings.pace.plan(outline)?.with_optimizer_state(KeptState::Reset))
    }

    fn new(cx: &mut Context<Self>) -> Self {
        Self { model: cx.initial_model(), unmatched: BTreeMap::new() }
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        cx.settings().pace.start(cx);
    }

    fn on_encounter(&mut self, cx: &mut Context<Self>, encounter: &Encounter) {
        if !cx.settings().pace.is_periodic() {
            let update = self.open(cx, encounter.peer, encounter.index.into());
            cx.send(encounter.peer, Message::Update(update));
        }
    }

    fn on_encounter_end(&mut self, cx: &mut Context<Self>, encounter: &Encounter) {
        if !cx.settings().pace.is_periodic() {
            self.take_unmatched(encounter.peer, encounter.index.into());
        }
    }

    fn on_timer(&mut self, cx: &mut Context<Self>, tag: u64) {
        if cx.settings().pace.tick(cx, tag)
            && let Some(peer) = cx.random_neighbour()
        {
            if self.unmatched.len() == UNMATCHED_MAX {
                self.unmatched.pop_first();
            }
            let update = self.open(cx, peer, tag);
            cx.send(peer, Message::Invitation(update));
        }
    }

    fn on_message(&mut self, cx: &mut Context<Self>, from: DeviceId, message: Message) {
        match message {
            Message::Invitation(theirs) => {
                let own = self.train(cx, theirs.exchange);
                let change = own.change.clone();
                cx.send(from, Message::Update(own));
                self.trade_for_mean(cx, &change, &theirs);
            }
            Message::Update(theirs) => {
                if let Some(own) = self.take_unmatched(from, theirs.exchange) {
                    self.trade_for_mean(cx, &own, &theirs);
                }
            }
        }
    }

    fn model(&self) -> &Model {
        &self.model
    }
}
