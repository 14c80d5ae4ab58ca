//! Gossip-ring SGD: AD-PSGD (Lian, Zhang, Zhang and Liu, 2018) in which the neighbour just woken is
//! the next to act.
//!
//! ```text
//! a: θa ← train(θa, own)
//! a ── θa ──► b: θb ← (θa + θb) / 2, and b takes its turn
//! a ◄── θb ──    θa ← (θa + θb) / 2
//! ```
//!
//! A device wakes a random one of the neighbours that have had the fewest turns, so that on a ring
//! a round is one lap. It waits for one that is off. Who starts is drawn, in each component.
//!
//! The turn is a token. A device that has had its last turn or is gone may cut the graph, or take
//! the token with it, so its neighbours make new ones. A device drops a token that ranks below one
//! that it has seen, and a new one ranks above those, so each connected part soon has one again.

use std::collections::BTreeMap;

use device_api::{Context, Device, DeviceId, Model, Outline, Plan, Presence, Time};
use diagnostic::{Diagnostic, diagnostic};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One device at a time trains, averages with a neighbour, and hands it the turn.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// The turns that each device gets.
    #[schemars(range(min = 1))]
    pub rounds: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { rounds: 100 }
    }
}

/// What neighbours send.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    /// The sender's model, a request for the receiver's, and the turn.
    Offer(Model, #[serde(skip)] Handover),
    /// The answer.
    Model(Model),
    /// The sender has no turns left, and the receiver is to make a token that ranks above this one.
    Wake(#[serde(skip)] Token),
}

/// The right to take a turn. It is framing, and costs no bits.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Token {
    generation: u64,
    tie_break: u32,
}

/// A token, and the turns that its sender has had.
pub struct Handover {
    token: Token,
    turns: u64,
    lap: Option<Box<Lap>>,
}

/// In a complete graph that nobody leaves there is one token, and it lists who has had the fewest
/// turns. That spares each turn a look at every beacon.
struct Lap {
    turns: u64,
    next_up: indexset::BTreeSet<DeviceId>,
}

#[derive(Serialize)]
struct Beacon {
    turns: u64,
    is_linked_to_all: bool,
}

/// A device on the ring.
#[derive(Serialize)]
pub struct GossipRing {
    model: Model,
    turns: u64,
    /// The highest that it has seen.
    #[serde(skip)]
    token: Token,
    /// The turns that neighbours were last known to have had, for when they are off.
    #[serde(skip)]
    last_known: BTreeMap<DeviceId, u64>,
    #[serde(skip)]
    is_linked_to_all: bool,
    #[serde(skip)]
    has_woken_all: bool,
}

impl GossipRing {
    fn has_turns_left(&self, cx: &Context<Self>) -> bool {
        self.turns < cx.settings().rounds
    }

    fn advertise(&self, cx: &mut Context<Self>) {
        cx.advertise(Beacon { turns: self.turns, is_linked_to_all: self.is_linked_to_all });
    }

    /// Each neighbour that is not gone, with the turns that it has had at least.
    fn neighbours_with_turns(&mut self, cx: &Context<Self>) -> Vec<(DeviceId, u64)> {
        let mut neighbours = cx.neighbours_on_map();
        neighbours.retain(|&peer| cx.presence(peer) != Presence::Gone);
        let with_turns = |peer| {
            let known = self.last_known.get(&peer).copied().unwrap_or(0);
            let turns = cx.beacon::<Beacon>(peer).map_or(known, |beacon| beacon.turns);
            if cx.link_end(peer) != Some(Time::NEVER) {
                self.last_known.insert(peer, turns);
            }
            (peer, turns)
        };
        neighbours.into_iter().map(with_turns).collect()
    }

    fn take_turn(&mut self, cx: &mut Context<Self>, lap: Option<Box<Lap>>) {
        self.model = cx.train(&self.model);
        self.turns += 1;
        self.advertise(cx);
        cx.end_round();

        let (mut lap, mut neighbours) = (lap.filter(|lap| !lap.next_up.is_empty()), Vec::new());
        if lap.is_none() {
            neighbours = self.neighbours_with_turns(cx);
            lap = self.new_lap(cx, &neighbours);
        }
        let next = match &mut lap {
            Some(lap) => Some(lap.pass(cx, self.turns)),
            None => with_fewest_turns(cx, &neighbours),
        };
        let Some(next) = next else { return cx.set_timer(Time::ZERO, 0) };
        let handover = Handover { token: self.token, turns: self.turns, lap };
        cx.send_reliably(next, Message::Offer(self.model.clone(), handover));
        if !self.has_turns_left(cx) {
            self.wake_the_rest(cx, &neighbours, next);
        }
    }

    fn new_lap(&self, cx: &Context<Self>, neighbours: &[(DeviceId, u64)]) -> Option<Box<Lap>> {
        let is_complete =
            self.is_linked_to_all && neighbours.iter().all(|&(peer, _)| is_linked_to_all(cx, peer));
        if !is_complete || cx.devices_can_leave() {
            return None;
        }
        let turns = neighbours.iter().map(|&(_, turns)| turns).min()?;
        let next_up = neighbours.iter().filter(|it| it.1 == turns).map(|it| it.0).collect();
        Some(Box::new(Lap { turns, next_up }))
    }

    /// Wakes the neighbours that have turns left, unless `next` can reach them all without it.
    fn wake_the_rest(&mut self, cx: &mut Context<Self>, all: &[(DeviceId, u64)], next: DeviceId) {
        if is_linked_to_all(cx, next) {
            return;
        }
        self.has_woken_all = true;
        for &(peer, _) in all.iter().filter(|&&(peer, turns)| peer != next && turns < self.turns) {
            cx.send_reliably(peer, Message::Wake(self.token));
        }
    }

    /// For a token that may be lost.
    fn renew_token(&mut self, cx: &mut Context<Self>) {
        if self.has_turns_left(cx) {
            self.token =
                Token { generation: self.token.generation + 1, tie_break: cx.random().bits() };
            self.take_turn(cx, None);
        } else if !self.has_woken_all {
            let mut neighbours = self.neighbours_with_turns(cx);
            neighbours.retain(|&(_, turns)| turns < self.turns);
            if let Some(next) = with_fewest_turns(cx, &neighbours) {
                cx.send_reliably(next, Message::Wake(self.token));
                self.wake_the_rest(cx, &neighbours, next);
            }
        }
    }

    fn take_handover(&mut self, cx: &mut Context<Self>, from: DeviceId, handover: Handover) {
        self.last_known.insert(from, handover.turns);
        self.token = self.token.max(handover.token);
        if self.has_turns_left(cx) {
            if handover.token == self.token {
                self.take_turn(cx, handover.lap);
            }
        } else if handover.turns < self.turns {
            cx.send_reliably(from, Message::Wake(self.token));
        } else {
            self.renew_token(cx);
        }
    }
}

impl Lap {
    /// Draws the next device, for one that has had so many turns.
    fn pass(&mut self, cx: &mut Context<GossipRing>, turns: u64) -> DeviceId {
        let next = self.next_up.pop_index(cx.random().below(self.next_up.len()));
        if turns == self.turns {
            self.next_up.insert(cx.id());
        }
        next
    }
}

fn is_linked_to_all(cx: &Context<GossipRing>, peer: DeviceId) -> bool {
    cx.beacon::<Beacon>(peer).is_some_and(|beacon| beacon.is_linked_to_all)
}

/// One of the neighbours with the fewest turns, drawn at random.
fn with_fewest_turns(
    cx: &mut Context<GossipRing>,
    neighbours: &[(DeviceId, u64)],
) -> Option<DeviceId> {
    let fewest = neighbours.iter().map(|&(_, turns)| turns).min()?;
    let next_up: Vec<_> = neighbours.iter().filter(|&&(_, turns)| turns == fewest).collect();
    Some(next_up[cx.random().below(next_up.len())].0)
}

impl Device for GossipRing {
    type Settings = Settings;
    type Message = Message;

    fn try_plan(settings: &Settings, outline: &Outline) -> Result<Plan, Diagnostic> {
        crate::refuse_compression_momentum(outline)?;
        if !outline.links_last {
            return Err(diagnostic!(
                "algorithm.kind" => "gossip-ring hands the turn along a static topology";
                "give a topology that is not redrawn, or use \"ad-psgd\""
            ));
        }
        Ok(Plan::default().with_rounds(settings.rounds))
    }

    fn new(cx: &mut Context<Self>) -> Self {
        let degree = if cx.devices_can_leave() {
            cx.neighbours_on_map().len()
        } else {
            cx.neighbour_count()
        };
        let is_linked_to_all = degree + 1 == cx.component().len();
        let (turns, token, last_known, has_woken_all) = Default::default();
        let model = cx.initial_model();
        let device = Self { model, turns, token, last_known, is_linked_to_all, has_woken_all };
        device.advertise(cx);
        device
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        let neighbours = if cx.devices_can_leave() { cx.neighbours_on_map() } else { Vec::new() };
        neighbours.iter().for_each(|&peer| cx.watch(peer));
        let component = cx.component();
        let starter = component[cx.shared_random(component[0].0.into()).below(component.len())];
        // A device that was off at first has not heard of those that have gone meanwhile.
        if neighbours.iter().any(|&peer| cx.presence(peer) == Presence::Gone) {
            self.renew_token(cx);
        } else if starter == cx.id() {
            cx.set_timer(Time::ZERO, 0);
        }
    }

    fn on_timer(&mut self, cx: &mut Context<Self>, _: u64) {
        if self.has_turns_left(cx) {
            self.take_turn(cx, None);
        }
    }

    fn on_message(&mut self, cx: &mut Context<Self>, from: DeviceId, message: Message) {
        match message {
            Message::Offer(theirs, handover) => {
                cx.send_reliably(from, Message::Model(self.model.clone()));
                self.model = Model::mean([&self.model, &theirs]);
                self.take_handover(cx, from, handover);
            }
            Message::Model(theirs) => self.model = Model::mean([&self.model, &theirs]),
            Message::Wake(token) => {
                self.last_known.insert(from, cx.settings().rounds);
                self.token = self.token.max(token);
                self.renew_token(cx);
            }
        }
    }

    fn on_message_lost(&mut self, cx: &mut Context<Self>, _: DeviceId, message: Message) {
        if let Message::Offer(..) = message {
            self.renew_token(cx);
        }
    }

    fn on_presence(&mut self, cx: &mut Context<Self>, _: DeviceId, presence: Presence) {
        if presence == Presence::Gone && self.has_turns_left(cx) {
            self.renew_token(cx);
        }
    }

    fn model(&self) -> &Model {
        &self.model
    }
}
