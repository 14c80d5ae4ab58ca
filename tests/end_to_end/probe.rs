//! A device that does as a script says, and notes what happens to it.
//!
//! In its world a training step takes a second, and a link carries a byte a second.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sim_core::{DeviceState, Outcome, Record, RunError, SimEvent};
use swarm_sim::{
    App, Context, Device, DeviceId, Encounter, Model, Outline, Plan, Presence, Server, Time,
    TrainOptions,
};

use crate::test_dir::TestDir;

#[derive(Serialize, Deserialize)]
pub struct Script {
    /// What to do, by device and hook, as in `"0 meets"`.
    script: BTreeMap<String, Vec<Action>>,
    #[serde(default)]
    servers: u32,
    /// Notes nothing, which keeps a million hooks cheap.
    #[serde(default)]
    quiet: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Train(u32),
    /// This many bytes to the other device of the event.
    Send(usize),
    SendTo(u32, usize),
    SendReliably(u32, usize),
    Watch(u32),
    CancelTimers,
    Log(String, f64),
    LogLoss,
    NoteStaleness(u64),
    Timer(f64),
    TimerAt(f64),
    Advertise(u32),
    ReadBeacon,
    ListNeighbours,
    Score,
    Panic,
}

#[derive(Serialize)]
pub struct Probe {
    model: Model,
    log: Vec<String>,
}

impl Probe {
    fn act(&mut self, cx: &mut Context<Self>, hook: &str, detail: impl ToString, other: DeviceId) {
        if hook != "starts" && !cx.settings().quiet && self.log.len() < 50 {
            self.log.push(format!("{}: {hook} {}", cx.now().seconds(), detail.to_string()));
        }
        for action in
            cx.settings().script.get(&format!("{} {hook}", cx.id().0)).into_iter().flatten()
        {
            match *action {
                Action::Train(steps) => {
                    self.model = cx.train_with(&self.model, &TrainOptions::default().steps(steps))
                }
                Action::Send(bytes) => cx.send(other, vec![0; bytes]),
                Action::SendTo(device, bytes) => cx.send(DeviceId(device), vec![0; bytes]),
                Action::SendReliably(to, bytes) => cx.send_reliably(DeviceId(to), vec![0; bytes]),
                Action::Watch(device) => cx.watch(DeviceId(device)),
                Action::CancelTimers => cx.cancel_timers(7),
                Action::Log(ref name, value) => cx.log(name, value),
                Action::LogLoss => {
                    let loss = cx.loss(&self.model);
                    cx.log_scalar("loss", &loss);
                }
                Action::NoteStaleness(updates) => cx.note_staleness(updates),
                Action::Timer(seconds) => cx.set_timer(Time::from_seconds(seconds), 7),
                Action::TimerAt(seconds) => cx.set_timer_at(Time::from_seconds(seconds), 7),
                Action::Advertise(number) => cx.advertise(number),
                Action::ReadBeacon => {
                    self.log.push(format!("beacon {:?}", cx.beacon::<u32>(other)))
                }
                Action::ListNeighbours => {
                    self.log.push(format!(
                        "{:?}",
                        cx.neighbours().iter().map(|id| id.0).collect::<Vec<_>>()
                    ));
                }
                Action::Score => {
                    let loss = cx.loss(&self.model);
                    let loss = cx.read(&loss);
                    self.log.push(format!("{}: loss {loss:.2}", cx.now().seconds()));
                }
                Action::Panic => panic!("the probe gives up"),
            }
        }
    }
}

impl Device for Probe {
    type Settings = Script;
    type Message = Vec<u8>;

    fn new(cx: &mut Context<Self>) -> Self {
        Self { model: cx.initial_model(), log: Vec::new() }
    }

    fn plan(script: &Script, _: &Outline) -> Result<Plan, String> {
        let served = Plan::default().with_server(Server::WithoutData);
        Ok(script
            .servers
            .checked_sub(1)
            .map(|more| served.with_further_servers(more))
            .unwrap_or_default())
    }

    fn on_presence(&mut self, cx: &mut Context<Self>, device: DeviceId, presence: Presence) {
        self.act(cx, "sees", format!("{} {}", device.0, presence.name()), device);
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        self.act(cx, "starts", "", cx.id());
    }

    fn on_encounter(&mut self, cx: &mut Context<Self>, encounter: &Encounter) {
        self.act(cx, "meets", encounter.peer.0, encounter.peer);
    }

    fn on_encounter_end(&mut self, cx: &mut Context<Self>, encounter: &Encounter) {
        self.act(cx, "parts", encounter.peer.0, encounter.peer);
    }

    fn on_message(&mut self, cx: &mut Context<Self>, from: DeviceId, bytes: Vec<u8>) {
        self.act(cx, "gets", bytes.len(), from);
    }

    fn on_message_lost(&mut self, cx: &mut Context<Self>, to: DeviceId, bytes: Vec<u8>) {
        self.act(cx, "loses", bytes.len(), to);
    }

    fn on_timer(&mut self, cx: &mut Context<Self>, tag: u64) {
        self.act(cx, "wakes", tag, cx.id());
    }

    fn model(&self) -> &Model {
        &self.model
    }
}

pub struct Probed {
    pub outcome: Outcome,
    pub records: Vec<Record>,
}

impl TestDir {
    pub fn scripted(self, script: Value) -> Self {
        self.with("algorithm", json!({ "kind": "probe", "script": script }))
            .with("hardware", json!({ "seconds_per_step": 1 }))
            .with("network", json!({ "bits_per_second": 8 }))
    }

    pub fn try_probe(&self) -> Result<Probed, RunError> {
        let (outcome, records) = self.simulate(&App::new().device::<Probe>("probe"))?;
        Ok(Probed { outcome, records })
    }

    pub fn probe(&self) -> Probed {
        self.try_probe().unwrap()
    }
}

impl Probed {
    pub fn states(&self, device: u32) -> impl Iterator<Item = &DeviceState> {
        self.records.iter().filter_map(move |record| match record {
            Record::Event(SimEvent::State(state)) if state.device.0 == device => Some(state),
            _ => None,
        })
    }

    pub fn log(&self, device: u32) -> Vec<String> {
        let mut state: Value =
            serde_json::from_str(&self.states(device).last().unwrap().state).unwrap();
        serde_json::from_value(state["log"].take()).unwrap()
    }
}
