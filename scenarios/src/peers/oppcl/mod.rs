//! Opportunistic collaborative learning (Lee, Zheng, Hua, Vikalo and Julien, PerCom 2021).
//!
//! A device holds a few labels and wants a model for more. It has neighbours train its model:
//!
//! ```text
//! learner ── θ ──► neighbour: θ' = train(θ, its data); its own model stays as it was
//! learner ◄── θ' ──
//! θ ← train(θ', own), and again while a whole round fits the encounter
//! ```
//!
//! A device learns from one neighbour at a time, so that no reply overwrites another. Other
//! encounters wait their turn while they last, those that open together in a random order,
//! and it serves its neighbours throughout. Whether a round fits is judged with the encounter's
//! true end, for idle devices and an idle link. A message that the network loses is sent again
//! while the encounter lasts.

mod gate;
mod memory;
mod momentum;
mod replay;
mod settings;
mod stepping;

use std::collections::VecDeque;

use device_api::{
    Context, Device, DeviceId, Encounter, Model, Outline, Plan, Presence, Tensor, Time,
    TrainOptions,
};
use diagnostic::Diagnostic;
use serde::Serialize;

use self::memory::{Labels, Memory, Round, labels_in};
use self::settings::{Reply, Settings, Strategy};
use self::stepping::Stepping;
use crate::abridged::abridged;

/// What learners and their neighbours send.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    /// The learner's model, to be trained.
    Request(Model, #[serde(skip)] Ticket),
    /// That model, trained.
    Reply(Model, #[serde(skip)] Ticket),
    /// Or its gradient; none from a neighbour without samples.
    Gradient(Option<Tensor>, #[serde(skip)] Ticket),
}

/// What a request and its reply share. It is framing, and costs no bits.
#[derive(Clone, Copy)]
pub struct Ticket {
    /// Tells the awaited reply from one that was given up on.
    request: u64,
    /// The learner's choice, since the neighbour's group may have another.
    reply: Reply,
    until: Time,
    /// How many more times either may be sent again after a loss.
    resends_left: u32,
}

const RESENDS_MAX: u32 = 1000;

/// The most lessons that move up to make room for another.
const MOVED_MAX: usize = 256;

/// With a request's number, the tag of the timer at which its reply can no longer come.
const GIVE_UP: u64 = 1 << 63;

/// The tag of the timer that comes after all the encounters that open at one instant.
const CHOOSE: u64 = 1 << 62;

#[derive(Serialize)]
struct Beacon {
    label_counts: Vec<u32>,
    training_time: Time,
}

/// A chance to learn from one neighbour.
#[derive(Serialize)]
struct Lesson {
    teacher: DeviceId,
    labels: Labels,
    #[serde(skip)]
    since: Time,
    until: Time,
    rounds_left: u32,
}

impl Lesson {
    /// A round is two transfers and two trainings.
    fn rounds_that_fit(&self, cx: &Context<OppCl>, model: &Model) -> u32 {
        let teacher = cx.beacon::<Beacon>(self.teacher).filter(|_| cx.now() <= self.until);
        let Some(teacher) = teacher else { return 0 };
        let there = cx.transfer_time_between(cx.id(), self.teacher, model);
        let back = cx.transfer_time_between(self.teacher, cx.id(), model);
        let round = there + back + cx.training_time(model) + teacher.training_time;
        let fitting = (self.until - cx.now()).nanos().checked_div(round.nanos());
        fitting.unwrap_or(u64::MAX).min(self.rounds_left.into()) as u32
    }
}

/// The reply to the latest request: whose labels are in it, and how many rounds it is for.
#[derive(Serialize)]
struct Awaited {
    labels: Labels,
    rounds: u32,
}

/// A device that learns from its neighbours and serves them.
#[derive(Serialize)]
pub struct OppCl {
    model: Model,
    requests: u64,
    awaited: Option<Awaited>,
    #[serde(serialize_with = "abridged")]
    lessons: VecDeque<Lesson>,
    /// How many lessons the latest tied with, itself included.
    #[serde(skip)]
    tied: usize,
    #[serde(flatten)]
    memory: Option<Memory>,
    #[serde(flatten)]
    stepping: Option<Stepping>,
}

impl OppCl {
    fn consider(&mut self, cx: &mut Context<Self>, teacher: DeviceId, since: Time, until: Time) {
        let Settings { strategy, gate, threshold, max_rounds, .. } = *cx.settings();
        let Some(beacon) = cx.beacon::<Beacon>(teacher) else { return };
        if strategy == Strategy::Greedy
            || gate.unwrap_or_default().admits(threshold, &cx.goal_labels(), &beacon.label_counts)
        {
            let labels = labels_in(&beacon.label_counts);
            self.enqueue(cx, Lesson { teacher, labels, since, until, rounds_left: max_rounds });
        }
    }

    /// Its place among the lessons of the same instant that have not begun is random.
    fn enqueue(&mut self, cx: &mut Context<Self>, lesson: Lesson) {
        let has_begun = self.lessons.front().is_some_and(|it| it.rounds_left < lesson.rounds_left);
        let last = self.lessons.len();
        let tied = match self.lessons.back() {
            Some(it) if it.since == lesson.since => self.tied.min(last - usize::from(has_begun)),
            _ => 0,
        };
        let passed = if tied > 0 { cx.random().below(tied + 1) } else { 0 };
        self.tied = tied + 1;
        if passed <= MOVED_MAX {
            self.lessons.insert(last - passed, lesson);
        } else {
            // This makes every order as likely, too.
            self.lessons.push_back(lesson);
            self.lessons.swap(last - passed, last);
        }
    }

    /// Asks for the next round that fits, unless a reply is awaited.
    fn carry_on(&mut self, cx: &mut Context<Self>) {
        while self.awaited.is_none()
            && let Some(lesson) = self.lessons.front_mut()
        {
            let fitting = lesson.rounds_that_fit(cx, &self.model);
            if fitting == 0 {
                self.lessons.pop_front();
                continue;
            }
            // With a memory, one reply serves for all of the lesson's rounds.
            let rounds = if self.memory.is_some() { fitting } else { 1 };
            lesson.rounds_left = if self.memory.is_some() { 0 } else { lesson.rounds_left - 1 };
            self.requests += 1;
            self.awaited = Some(Awaited { labels: lesson.labels.clone(), rounds });
            // A timer waits behind any reply that arrives in time, however busy the device is.
            // After the last period it would only prolong the run.
            if lesson.until <= cx.settings().pace.end(cx) {
                cx.set_timer_at(lesson.until, GIVE_UP | self.requests);
            }
            cx.watch(lesson.teacher);
            let ticket = Ticket {
                request: self.requests,
                reply: cx.settings().reply,
                until: lesson.until,
                resends_left: RESENDS_MAX,
            };
            cx.send(lesson.teacher, Message::Request(self.model.clone(), ticket));
        }
    }

    fn give_up(&mut self, cx: &mut Context<Self>, request: u64) {
        self.awaited.take_if(|_| request == self.requests);
        self.carry_on(cx);
    }

    fn train(&mut self, cx: &mut Context<Self>, model: &Model) -> Model {
        match self.stepping.as_mut().filter(|_| !cx.samples().is_empty()) {
            Some(stepping) => {
                let gradient = cx.gradient(model);
                stepping.step(cx, model, &gradient)
            }
            None => cx.train(model),
        }
    }

    fn replay(&mut self, cx: &mut Context<Self>, Round { replayed, own_share }: &Round) {
        let moved = replayed.as_ref().map_or_else(|| self.model.clone(), |it| &self.model + it);
        let (trained, share) = (self.train(cx, &moved), *own_share as f32);
        self.model = if share == 1.0 {
            trained
        } else {
            Model::combine([(share, &trained), (-share, &moved), (1.0, &moved)])
        };
    }

    /// `trained` gives this device's model as the neighbour's samples have trained it.
    fn take_reply(
        &mut self,
        cx: &mut Context<Self>,
        request: u64,
        trained: impl FnOnce(&mut Self, &mut Context<Self>) -> Model,
    ) {
        let Some(Awaited { labels, rounds }) = self.awaited.take_if(|_| request == self.requests)
        else {
            return;
        };
        let trained = trained(self, cx);
        match &mut self.memory {
            Some(memory) => {
                let round = memory.take(cx, &self.model, labels, &trained - &self.model);
                (0..rounds).for_each(|_| self.replay(cx, &round));
            }
            None => self.model = self.train(cx, &trained),
        }
        self.carry_on(cx);
    }
}

impl Device for OppCl {
    type Settings = Settings;
    type Message = Message;

    fn try_plan(settings: &Settings, outline: &Outline) -> Result<Plan, Diagnostic> {
        settings.check(outline)?;
        crate::unsuited::refuse_rules(outline, "OppCL takes one neighbour's lesson at a time")?;
        settings.pace.plan(outline)
    }

    fn new(cx: &mut Context<Self>) -> Self {
        let model = cx.initial_model();
        cx.advertise(Beacon {
            label_counts: cx.label_counts(),
            training_time: cx.training_time(&model),
        });
        let memory = Memory::of(cx.settings().strategy, &model);
        let stepping = (cx.settings().reply == Reply::Gradient).then(Stepping::default);
        let (requests, awaited, lessons, tied) = Default::default();
        Self { model, requests, awaited, lessons, tied, memory, stepping }
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        cx.settings().pace.start(cx);
    }

    fn on_encounter(&mut self, cx: &mut Context<Self>, encounter: &Encounter) {
        if cx.settings().pace.is_periodic() {
            return;
        }
        let was_idle = self.lessons.is_empty();
        self.consider(cx, encounter.peer, encounter.start, encounter.end);
        if encounter.end <= cx.now() {
            self.carry_on(cx);
        } else if was_idle && !self.lessons.is_empty() {
            cx.set_timer(Time::ZERO, CHOOSE);
        }
    }

    fn on_timer(&mut self, cx: &mut Context<Self>, tag: u64) {
        if tag & GIVE_UP != 0 {
            return self.give_up(cx, tag & !GIVE_UP);
        }
        if tag == CHOOSE {
            return self.carry_on(cx);
        }
        if cx.settings().pace.tick(cx, tag)
            && self.awaited.is_none()
            && let Some(peer) = cx.random_neighbour()
            && let Some(until) = cx.link_end(peer)
        {
            let since = cx.now();
            self.consider(cx, peer, since, until);
            self.carry_on(cx);
        }
    }

    fn on_message(&mut self, cx: &mut Context<Self>, from: DeviceId, message: Message) {
        // A request that took no time comes before this device's timer to choose.
        self.carry_on(cx);
        match message {
            Message::Request(theirs, ticket) if ticket.reply == Reply::Gradient => {
                let gradient = (!cx.samples().is_empty()).then(|| cx.gradient(&theirs));
                cx.send(from, Message::Gradient(gradient, ticket));
            }
            Message::Request(theirs, ticket) => {
                // A fresh optimizer, so that serving leaves a kept state alone.
                let fresh = TrainOptions::default().optimizer(cx.training().update_rule());
                let trained = cx.train_with(&theirs, &fresh);
                cx.send(from, Message::Reply(trained, ticket));
            }
            Message::Reply(trained, ticket) => self.take_reply(cx, ticket.request, |_, _| trained),
            Message::Gradient(gradient, ticket) => {
                self.take_reply(cx, ticket.request, |own, cx| {
                    match own.stepping.as_mut().zip(gradient) {
                        Some((stepping, gradient)) => stepping.step(cx, &own.model, &gradient),
                        None => own.model.clone(),
                    }
                });
            }
        }
    }

    fn on_message_lost(&mut self, cx: &mut Context<Self>, to: DeviceId, mut message: Message) {
        let (Message::Request(_, ticket)
        | Message::Reply(_, ticket)
        | Message::Gradient(_, ticket)) = &mut message;
        if cx.now() >= ticket.until || cx.link_end(to).is_none() {
            return;
        }
        if ticket.resends_left > 0 {
            ticket.resends_left -= 1;
            cx.send(to, message);
        } else if let Message::Request(.., ticket) = message {
            self.give_up(cx, ticket.request);
        }
    }

    fn on_presence(&mut self, cx: &mut Context<Self>, device: DeviceId, presence: Presence) {
        // A battery can run out sooner than the link's end had promised.
        let is_teacher = self.lessons.front().is_some_and(|lesson| lesson.teacher == device);
        if is_teacher && matches!(presence, Presence::Gone) {
            self.give_up(cx, self.requests);
        }
    }

    fn model(&self) -> &Model {
        &self.model
    }
}
