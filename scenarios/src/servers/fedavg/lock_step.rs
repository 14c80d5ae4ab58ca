//! The server whose rounds follow each other.

use device_api::{Context, DeviceId, Model, Time, WarningKind};
use serde::Serialize;

use super::collector::{Collector, mean_of};
use super::optimizer::Moments;
use super::scaffold::Controls;
use super::{FedAvg, Reply, Request, secure};
use crate::reach::{all_devices, await_a_return, reachable_devices};

#[derive(Serialize)]
pub(super) struct LockStep {
    rounds_ended: u64,
    #[serde(flatten)]
    pub collector: Collector,
    #[serde(flatten)]
    moments: Moments,
    #[serde(flatten)]
    controls: Option<Controls>,
    #[serde(skip)]
    secure: Option<secure::Round>,
    #[serde(skip)]
    next_round_at: Time,
    #[serde(skip)]
    has_had_reply: bool,
}

impl LockStep {
    pub fn new(cx: &Context<FedAvg>, model: &Model) -> Self {
        Self {
            rounds_ended: 0,
            collector: Collector::default(),
            moments: Moments::default(),
            controls: cx.settings().scaffold.then(|| Controls::new(model)),
            secure: None,
            next_round_at: Time::ZERO,
            has_had_reply: false,
        }
    }

    pub fn begin_round_if_due(&mut self, cx: &mut Context<FedAvg>, model: &Model) {
        let settings = cx.settings();
        let is_due = self.rounds_ended < settings.rounds && self.next_round_at <= cx.now();
        if !is_due || !self.collector.awaited.is_over() {
            return;
        }
        let reachable = reachable_devices(cx);
        if reachable.is_empty() {
            await_a_return(cx, 0);
            return;
        }
        self.next_round_at = cx.now() + settings.period();
        let wanted = settings.wanted_of(reachable.len());
        // The margin keeps 1.1 × 10 from counting as more than 11.
        let invited = (wanted as f64 * settings.over_selection.unwrap_or(1.0) - 1e-6).ceil();
        let drawn = &mut draw(cx, &reachable, invited as usize);
        let control = self.controls.as_ref().map(|controls| &controls.control);
        let request = Request::new(model, control, self.rounds_ended);
        match settings.edge_aggregators {
            Some(_) => self.collector.delegate(cx, &request, drawn, wanted),
            None if settings.secure_aggregation.is_some() => {
                self.secure =
                    Some(secure::Round::begin(cx, &mut self.collector, request, drawn, wanted))
            }
            None => self.collector.ask(cx, &request, drawn, wanted),
        }
    }

    pub fn settle(
        &mut self,
        cx: &mut Context<FedAvg>,
        model: &mut Model,
        from: DeviceId,
        reply: Option<Reply>,
    ) {
        let Some(mut replies) = self.collector.settle(cx, from, reply) else { return };
        if let Some(round) = &mut self.secure {
            let Some(inputs) = round.advance(cx, &mut self.collector, replies) else { return };
            (replies, self.secure) = (inputs, None);
        }
        if let Some(controls) = &mut self.controls {
            controls.take_from(&mut replies, cx.devices());
        }
        if let Some(mean) = mean_of(&replies) {
            *model = match cx.settings().server_optimizer {
                Some(optimizer) => self.moments.step(optimizer, model, &(&mean - &*model)),
                None => mean,
            };
        }
        self.rounds_ended += 1;
        cx.end_round();
        self.has_had_reply |= !replies.is_empty();
        if !self.has_had_reply && self.rounds_ended == cx.settings().rounds {
            let message = match cx.settings().deadline_seconds {
                _ if cx.settings().secure_aggregation.is_some() => {
                    "no round kept enough devices to be unmasked; lower algorithm.secure_aggregation.threshold"
                }
                Some(_) => "no round had a reply in time; raise algorithm.deadline_seconds",
                None => "no round had a reply",
            };
            cx.warn(WarningKind::NoLearning, message);
        }
        if self.next_round_at > cx.now() && self.rounds_ended < cx.settings().rounds {
            cx.set_timer_at(self.next_round_at, 0);
        }
        self.begin_round_if_due(cx, model);
    }
}

/// `count` of `reachable`, which ascends. Unless most devices are out of reach, it draws among all and
/// passes over the absent, so that one's absence changes no other's lot.
fn draw(cx: &mut Context<FedAvg>, reachable: &[DeviceId], count: usize) -> Vec<DeviceId> {
    let mut among = match 2 * reachable.len() >= cx.devices() {
        true => all_devices(cx).collect(),
        false => reachable.to_vec(),
    };
    let absent = among.len() - reachable.len();
    let drawn = cx.random().choose(&mut among, count + absent).iter().copied();
    drawn.filter(|device| reachable.binary_search(device).is_ok()).take(count).collect()
}
