//! Federated averaging with a deadline: one type is both the server and its clients.

use serde::{Deserialize, Serialize};
use swarm_sim::{App, Context, Device, DeviceId, Model, Outline, Plan, Server, Time, TrainOptions};

/// The scenario's `algorithm` section.
#[derive(Serialize, Deserialize)]
struct Settings {
    rounds: u32,
    clients_per_round: usize,
    deadline_seconds: f64,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Message {
    Request { round: u32, model: Model },
    Reply { round: u32, samples: u32, model: Model },
}

/// Only the server uses `round` and `replies`.
#[derive(Serialize)]
struct Averaging {
    model: Model,
    round: u32,
    #[serde(skip)]
    replies: Vec<(u32, Model)>,
}

impl Averaging {
    fn begin_round(&mut self, cx: &mut Context<Self>) {
        let settings = cx.settings();
        let mut clients = cx.neighbours();
        for &mut client in cx.random().choose(&mut clients, settings.clients_per_round) {
            cx.send(client, Message::Request { round: self.round, model: self.model.clone() });
        }
        cx.set_timer(Time::from_seconds(settings.deadline_seconds), self.round.into());
    }

    fn finish_round(&mut self, cx: &mut Context<Self>) {
        cx.cancel_timers(self.round.into());
        // Clients without samples have no weight, and a mean needs some.
        if self.replies.iter().any(|&(samples, _)| samples > 0) {
            let terms = self.replies.iter().map(|(samples, model)| (f64::from(*samples), model));
            self.model = Model::weighted_mean(terms);
        }
        self.replies.clear();
        cx.end_round();
        self.round += 1;
        if self.round < cx.settings().rounds {
            self.begin_round(cx);
        }
    }
}

impl Device for Averaging {
    type Settings = Settings;
    type Message = Message;

    fn plan(settings: &Settings, outline: &Outline) -> Result<Plan, String> {
        if !(1..=outline.devices).contains(&settings.clients_per_round) {
            return Err(format!("algorithm.clients_per_round: give 1 to {}", outline.devices));
        }
        if settings.rounds == 0 || settings.deadline_seconds <= 0.0 {
            return Err("algorithm: rounds and deadline_seconds must be above 0".to_owned());
        }
        Ok(Plan::default().with_server(Server::WithoutData).with_rounds(settings.rounds.into()))
    }

    fn new(cx: &mut Context<Self>) -> Self {
        Self { model: cx.initial_model(), round: 0, replies: Vec::new() }
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        if cx.is_server() {
            self.begin_round(cx);
        }
    }

    fn on_message(&mut self, cx: &mut Context<Self>, from: DeviceId, message: Message) {
        match message {
            Message::Request { round, model } => {
                let options = TrainOptions::default().rate_factor(1.0 / f64::from(round + 1));
                self.model = cx.train_with(&model, &options);
                let samples = cx.samples().len() as u32;
                cx.send(from, Message::Reply { round, samples, model: self.model.clone() });
            }
            Message::Reply { round, samples, model } if round == self.round => {
                self.replies.push((samples, model));
                if self.replies.len() == cx.settings().clients_per_round {
                    self.finish_round(cx);
                }
            }
            // It missed its deadline.
            Message::Reply { .. } => {}
        }
    }

    fn on_timer(&mut self, cx: &mut Context<Self>, _round: u64) {
        self.finish_round(cx);
    }

    fn model(&self) -> &Model {
        &self.model
    }
}

fn main() -> std::process::ExitCode {
    App::new().device::<Averaging>("averaging").main()
}
