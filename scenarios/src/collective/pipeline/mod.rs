//! Pipeline parallelism: GPipe (Huang et al., 2019) and PipeDream (Narayanan et al., 2019).
//!
//! ```text
//! stage 0 ── activations, targets ──► stage 1 ──► … ──► last stage: the loss
//!         ◄── their gradient ──               ◄──
//!    ▲ all-reduce with the same stage of each other replica (hybrid parallelism)
//! ```
//!
//! Consecutive devices are one pipeline's stages, and begin by sending their samples to its first.
//! GPipe's recomputation of activations is not charged. PipeDream drains at the end of each round.
//! No device holds the whole model, so a server is shown the stages' weights after each round, at
//! no cost in bits, and is scored. Stages wait for one that is off, and stop if one is gone.

mod feeder;
mod settings;
mod stage;

use std::collections::BTreeMap;

use device_api::{Context, Device, DeviceId, Model, Outline, Plan, Samples, Server, Tensor};
use diagnostic::Diagnostic;
use serde::Serialize;

use self::feeder::Header;
use self::settings::{Schedule, Settings};
use self::stage::Stage;
use super::reduction::Transfer;
use super::routing::{Routed, route};

/// What the stages and the server send.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    /// A stage's samples, for the first stage.
    Samples {
        /// It is framing, and costs no bits.
        #[serde(skip)]
        stage: usize,
        samples: Samples,
    },
    /// To the server, how many samples a pipeline has; from it, how many the largest has.
    Count(u32),
    /// A micro-batch on its way forward.
    Forward(Activations),
    /// A micro-batch on its way back.
    Backward {
        /// Its place among all micro-batches. It is framing, and costs no bits.
        #[serde(skip)]
        number: u64,
        /// The gradient of the activations; `None` if it has no samples.
        gradient: Option<Tensor>,
    },
    /// Part of an all-reduce among the replicas of a stage.
    AllReduce(Transfer),
    /// What the server is shown.
    Report {
        /// The round that is over, and the stage.
        #[serde(skip)]
        round_and_stage: (u64, usize),
        #[serde(skip)]
        weights: Tensor,
    },
}

/// A micro-batch between two stages.
#[derive(Serialize)]
pub struct Activations {
    #[serde(skip)]
    header: Header,
    /// `None` if it has no samples.
    values: Option<Tensor>,
    targets: Samples,
}

/// A stage, or the server.
#[derive(Serialize)]
pub struct Pipeline {
    /// Only the server's changes.
    model: Model,
    #[serde(flatten)]
    stage: Option<Box<Stage>>,
    /// The server's: how many samples each pipeline has.
    #[serde(skip)]
    counts: Vec<u32>,
    /// The server's: weights by round and stage.
    #[serde(skip)]
    reports: BTreeMap<(u64, usize), Tensor>,
    /// The server's: the rounds that it has ended.
    #[serde(skip)]
    rounds: u64,
}

fn stages(cx: &Context<Pipeline>) -> usize {
    cx.devices() / cx.settings().replicas as usize
}

impl Pipeline {
    fn serve(&mut self, cx: &mut Context<Self>, message: Message) {
        let stages = stages(cx);
        match message {
            Message::Count(count) => {
                self.counts.push(count);
                if self.counts.len() == cx.settings().replicas as usize {
                    let most = self.counts.iter().copied().fold(0, u32::max);
                    for first in (0..cx.devices() as u32).step_by(stages) {
                        route(cx, DeviceId(first), Message::Count(most));
                    }
                }
            }
            Message::Report { round_and_stage, weights } => {
                self.reports.insert(round_and_stage, weights);
                while self.reports.range(..(self.rounds + 2, 0)).count() == stages {
                    let later = self.reports.split_off(&(self.rounds + 2, 0));
                    self.model = Tensor::join(std::mem::replace(&mut self.reports, later).values());
                    self.rounds += 1;
                    cx.end_round();
                }
            }
            _ => {}
        }
    }
}

impl Device for Pipeline {
    type Settings = Settings;
    type Message = Routed<Message>;

    fn try_plan(settings: &Settings, outline: &Outline) -> Result<Plan, Diagnostic> {
        settings.check(outline)?;
        super::refuse_direction(outline)?;
        super::refuse_a_missing_device(outline)?;
        Ok(Plan::default()
            .with_server(Server::WithoutData)
            .with_rounds(settings.rounds)
            .with_one_course())
    }

    fn new(cx: &mut Context<Self>) -> Self {
        let model = cx.initial_model();
        let stage = (!cx.is_server()).then(|| Box::new(Stage::new(cx, &model)));
        Self { model, stage, counts: Vec::new(), reports: BTreeMap::new(), rounds: 0 }
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        if let Some(stage) = &mut self.stage {
            stage.start(cx);
        }
    }

    fn on_timer(&mut self, cx: &mut Context<Self>, _: u64) {
        if let Some(stage) = &mut self.stage {
            stage.work(cx);
        }
    }

    fn on_message(&mut self, cx: &mut Context<Self>, _: DeviceId, message: Self::Message) {
        match (message.open(cx), &mut self.stage) {
            (Some(message), Some(stage)) => stage.take(cx, message),
            (Some(message), None) => self.serve(cx, message),
            (None, _) => {}
        }
    }

    fn on_message_lost(&mut self, cx: &mut Context<Self>, hop: DeviceId, message: Self::Message) {
        message.divert(cx, hop);
    }

    fn model(&self) -> &Model {
        &self.model
    }
}
