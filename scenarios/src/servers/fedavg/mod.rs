//! Federated averaging (McMahan, Moore, Ramage, Hampson and Agüera y Arcas, 2017), with FedProx's
//! proximal term (Li et al., 2020).
//!
//! ```text
//! server ── θ ──► each drawn device: θk ← train(θ, own)
//! server ◄── θk ──                   θ ← Σ nk θk / Σ nk
//! ```
//!
//! The mean is over the devices that replied, as in the paper's corrected algorithm; a round with
//! no usable reply leaves θ alone. A server that reaches nobody waits until it does. A lost message
//! is sent again while its link lasts. With a deadline or a buffer, a reply also waits for the next
//! link.

mod buffered;
mod collector;
mod ditto;
mod lock_step;
mod optimizer;
mod scaffold;
mod secure;
mod settings;

use device_api::{
    Context, Device, DeviceId, Encounter, Model, Outline, Plan, Presence, Tensor, Time,
    TrainOptions,
};
use diagnostic::Diagnostic;
use serde::Serialize;

use self::buffered::Buffered;
use self::collector::Edge;
use self::lock_step::LockStep;
use self::optimizer::ServerOptimizer;
use self::settings::Settings;
use crate::waiting::Waiting;

/// What the server, the aggregators and the devices send.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    /// The server's model, to be trained.
    Request(Request),
    /// That model, for an aggregator to pass to these devices, of which so many must reply.
    Delegation(Request, Vec<DeviceId>, u32),
    /// What came of it.
    Reply(Reply),
    /// A phase of secure aggregation.
    Question(secure::Protocol),
    /// A device's part in it.
    Answer(secure::Protocol),
}

/// A model to train.
#[derive(Clone, Serialize)]
pub struct Request {
    model: Model,
    /// SCAFFOLD's c.
    control: Option<Tensor>,
    /// What the others have sealed for this device, in secure aggregation.
    #[serde(skip_serializing_if = "Option::is_none")]
    shares: Option<secure::Bytes>,
    #[serde(skip)]
    ticket: Ticket,
}

/// What a device or an aggregator made of a request.
#[derive(Serialize)]
pub struct Reply {
    /// The trained model or, with a buffer, its change. `None` from an aggregator that has nothing.
    result: Option<Tensor>,
    /// SCAFFOLD's ci.
    control: Option<Tensor>,
    /// The samples behind it, which the devices' beacons show too, so that it costs no bits.
    #[serde(skip)]
    samples: usize,
    #[serde(skip)]
    ticket: Ticket,
}

/// What a request and its reply share. It is framing, and costs no bits.
#[derive(Clone, Copy)]
struct Ticket {
    /// The rounds that had ended when the request was made.
    round: u64,
    /// When nobody waits for the reply any more.
    until: Time,
    /// How many more times either may be sent again after a loss.
    resends_left: u32,
}

impl Request {
    fn new(model: &Model, control: Option<&Tensor>, round: u64) -> Self {
        let ticket = Ticket { round, until: Time::NEVER, resends_left: 1000 };
        Self { model: model.clone(), control: control.cloned(), shares: None, ticket }
    }
}

/// The server, an edge aggregator or a device. A device's beacon is its number of samples.
#[derive(Serialize)]
pub struct FedAvg {
    model: Model,
    #[serde(flatten)]
    role: Role,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Role {
    Device {
        #[serde(skip_serializing_if = "Option::is_none")]
        control: Option<Tensor>,
        /// That of Ditto's optimizer.
        #[serde(skip)]
        personal_state: Option<Tensor>,
    },
    Edge(Box<Edge>),
    LockStep(Box<LockStep>),
    Buffered(Box<Buffered>),
}

impl FedAvg {
    fn serve(&mut self, cx: &mut Context<Self>, asker: DeviceId, request: Request) {
        let Role::Device { control, personal_state } = &mut self.role else { return };
        let (settings, Request { model, ticket, .. }) = (cx.settings(), &request);
        if cx.now() > ticket.until {
            return;
        }
        let options = TrainOptions::default().proximal(model, settings.mu.unwrap_or(0.0));
        let trained = match &request.control {
            Some(shared) => scaffold::train(cx, model, options, shared, control),
            None => cx.train_with(model, &options),
        };
        let result = settings.buffer_updates.map_or_else(|| trained.clone(), |_| &trained - model);
        request.shares.into_iter().for_each(|shares| secure::mask(cx, model, shares));
        let reply = Message::Reply(Reply {
            result: Some(result),
            control: control.clone(),
            samples: cx.samples().len(),
            ticket: *ticket,
        });
        if settings.deadline_seconds.is_some() || settings.buffer_updates.is_some() {
            cx.send_reliably(asker, reply);
        } else {
            cx.send(asker, reply);
        }
        self.model = settings
            .ditto
            .map_or(trained, |lambda| ditto::train(cx, &self.model, model, lambda, personal_state));
    }

    /// Lets a server put to work whoever it can reach, if it was waiting for anyone to.
    fn carry_on(&mut self, cx: &mut Context<Self>) {
        match &mut self.role {
            Role::LockStep(server) => server.begin_round_if_due(cx, &self.model),
            Role::Buffered(server) => server.invite(cx, &self.model),
            Role::Device { .. } | Role::Edge(_) => {}
        }
    }

    /// Takes a device's reply or, for `None`, the news that none is to be waited for.
    fn settle(&mut self, cx: &mut Context<Self>, device: DeviceId, reply: Option<Reply>) {
        match &mut self.role {
            Role::LockStep(server) => server.settle(cx, &mut self.model, device, reply),
            Role::Buffered(server) => server.settle(cx, &mut self.model, device, reply),
            Role::Edge(edge) => edge.settle(cx, device, reply),
            Role::Device { .. } => {}
        }
    }

    /// For a request of this round that will never arrive.
    fn withdraw(&mut self, cx: &mut Context<Self>, device: DeviceId, round: u64) {
        let is_awaited = match &mut self.role {
            Role::LockStep(server) => server.collector.round == round,
            Role::Edge(edge) => edge.collector.round == round,
            Role::Buffered(server) => server.withdraw(cx, device),
            Role::Device { .. } => false,
        };
        if is_awaited {
            self.settle(cx, device, None);
        }
    }

    fn is_overdue(&self, cx: &Context<Self>, device: DeviceId) -> bool {
        match &self.role {
            Role::LockStep(server) => server.collector.awaited.is_overdue(cx, device),
            Role::Edge(edge) => edge.collector.awaited.is_overdue(cx, device),
            Role::Buffered(server) => server.awaited.is_overdue(cx, device),
            Role::Device { .. } => false,
        }
    }
}

impl Device for FedAvg {
    type Settings = Settings;
    type Message = Message;

    fn try_plan(settings: &Settings, outline: &Outline) -> Result<Plan, Diagnostic> {
        settings.plan(outline)
    }

    fn new(cx: &mut Context<Self>) -> Self {
        cx.advertise(cx.samples().len());
        let model = cx.initial_model();
        let role = match (cx.id().index() < cx.devices(), cx.is_server()) {
            (true, _) => Role::Device { control: None, personal_state: None },
            (_, false) => Role::Edge(Box::default()),
            _ if cx.settings().buffer_updates.is_some() => Role::Buffered(Box::default()),
            _ => Role::LockStep(Box::new(LockStep::new(cx, &model))),
        };
        Self { model, role }
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        self.carry_on(cx);
    }

    fn on_encounter(&mut self, cx: &mut Context<Self>, encounter: &Encounter) {
        if let Role::Buffered(server) = &mut self.role {
            server.meet(cx, encounter.peer);
        }
        if cx.is_server() {
            // A timer comes after all the encounters that open at this instant.
            cx.set_timer(Time::ZERO, 0);
        }
    }

    fn on_encounter_end(&mut self, cx: &mut Context<Self>, encounter: &Encounter) {
        if let Role::Buffered(server) = &mut self.role {
            server.review(cx, encounter.peer);
        }
    }

    fn on_timer(&mut self, cx: &mut Context<Self>, tag: u64) {
        match Waiting::peer_of(tag) {
            None => self.carry_on(cx),
            Some(device) if self.is_overdue(cx, device) => self.settle(cx, device, None),
            Some(_) => {}
        }
    }

    fn on_message(&mut self, cx: &mut Context<Self>, from: DeviceId, message: Message) {
        match (message, &mut self.role) {
            (Message::Request(request), _) => self.serve(cx, from, request),
            (Message::Reply(reply), _) => self.settle(cx, from, Some(reply)),
            (Message::Delegation(request, devices, quota), Role::Edge(edge)) => {
                self.model = request.model.clone();
                edge.begin(cx, request, &devices, quota as usize);
            }
            (Message::Delegation(..), _) => {}
            (Message::Question(question), _) => question.answer(cx, from),
            (Message::Answer(answer), _) => self.settle(cx, from, Some(answer.into_reply())),
        }
    }

    fn on_message_lost(&mut self, cx: &mut Context<Self>, to: DeviceId, mut message: Message) {
        let (Message::Request(Request { ticket, .. })
        | Message::Delegation(Request { ticket, .. }, ..)
        | Message::Question(secure::Protocol { ticket, .. })
        | Message::Answer(secure::Protocol { ticket, .. })
        | Message::Reply(Reply { ticket, .. })) = &mut message;
        let round = ticket.round;
        if ticket.resends_left > 0 && cx.now() < ticket.until && cx.link_end(to).is_some() {
            ticket.resends_left -= 1;
            cx.send(to, message);
        } else if !matches!(message, Message::Reply(_) | Message::Answer(_)) {
            self.withdraw(cx, to, round);
        }
    }

    fn on_presence(&mut self, cx: &mut Context<Self>, device: DeviceId, presence: Presence) {
        if let Role::Buffered(server) = &mut self.role {
            server.review(cx, device);
        }
        match presence {
            Presence::Gone => self.settle(cx, device, None),
            Presence::On => self.carry_on(cx),
            _ => {}
        }
    }

    fn model(&self) -> &Model {
        &self.model
    }
}
