//! A user's own algorithm: device 0 sends what a script says, and device 1 notes what it gets.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sim_core::{Record, RunError, SimEvent};
use swarm_sim::{App, Context, Device, DeviceId, Encounter, Model, Tensor, Uncompressed};

use crate::test_dir::TestDir;

#[derive(Serialize, Deserialize)]
struct Script {
    /// One for each encounter.
    sends: Vec<Send>,
    #[serde(default)]
    resends: bool,
}

/// How to send which numbers.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Send {
    Update(Vec<f32>),
    /// The shared start plus these. The receiver takes the start off again.
    Model(Vec<f32>),
    Uncompressed(Vec<f32>),
    Shared(Vec<f32>),
}

#[derive(Serialize)]
enum Message {
    Update { nested: Vec<(u8, Option<Tensor>)> },
    Model(Model),
    Uncompressed(Uncompressed<Tensor>),
    Shared(Rc<Tensor>),
}

#[derive(Serialize)]
struct Courier {
    model: Model,
    got: Vec<Vec<f32>>,
    #[serde(skip)]
    lost: Option<Message>,
}

impl Courier {
    fn note(&mut self, cx: &mut Context<Self>, message: &Message) {
        let tensor = match message {
            Message::Update { nested } => nested[0].1.clone().unwrap(),
            Message::Model(model) => model - &self.model,
            Message::Uncompressed(Uncompressed(tensor)) => tensor.clone(),
            Message::Shared(tensor) => Tensor::clone(tensor),
        };
        let read = |at| (cx.read(&tensor.element(at)) * 1e4).round() / 1e4;
        self.got.push((0..tensor.elements()).map(read).collect());
    }
}

impl Device for Courier {
    type Settings = Script;
    type Message = Message;

    fn new(cx: &mut Context<Self>) -> Self {
        Self { model: cx.initial_model(), got: Vec::new(), lost: None }
    }

    fn on_encounter(&mut self, cx: &mut Context<Self>, encounter: &Encounter) {
        if cx.id() != DeviceId(0) {
            return;
        }
        let send = &cx.settings().sends[encounter.index as usize];
        let (Send::Update(it) | Send::Model(it) | Send::Uncompressed(it) | Send::Shared(it)) = send;
        let update = &self.model.filled_like(0.0) + &cx.tensor(it);
        let message = match send {
            Send::Update(_) => Message::Update { nested: vec![(0, Some(update))] },
            Send::Model(_) => Message::Model(&self.model + &update),
            Send::Uncompressed(_) => Message::Uncompressed(Uncompressed(update)),
            Send::Shared(_) => Message::Shared(Rc::new(update)),
        };
        cx.send(encounter.peer, self.lost.take().unwrap_or(message));
    }

    fn on_message(&mut self, cx: &mut Context<Self>, _: DeviceId, message: Message) {
        self.note(cx, &message);
    }

    fn on_message_lost(&mut self, cx: &mut Context<Self>, _: DeviceId, message: Message) {
        self.note(cx, &message);
        self.lost = cx.settings().resends.then_some(message);
    }

    fn model(&self) -> &Model {
        &self.model
    }
}

pub struct Delivery {
    /// What came back to the sender.
    pub returned: Vec<Vec<f32>>,
    pub arrived: Vec<Vec<f32>>,
    pub bits: Vec<u64>,
}

/// A model of `len` weights, and an encounter for each send. Those in `lost` are too short.
pub fn courier(len: usize, compression: Value, sends: Value, lost: &[usize]) -> TestDir {
    let row = |at| format!("a,b,{},{}", 10 * at, if lost.contains(&at) { 1 } else { 5 });
    TestDir::of_rows((0..sends.as_array().unwrap().len()).map(row))
        .with(
            "data",
            json!({ "dataset": "synthetic", "samples": 20, "features": len / 2 - 1, "classes": 2 }),
        )
        .with("model", json!({ "kind": "linear" }))
        .with("network.latency_seconds", 2)
        .with("compression", compression)
        .with("algorithm", json!({ "kind": "courier", "sends": sends }))
}

pub fn deliver(dir: &TestDir) -> Result<Delivery, RunError> {
    let (mut got, mut bits) = ([Vec::new(), Vec::new()], Vec::new());
    for record in dir.simulate(&App::new().device::<Courier>("courier"))?.1 {
        match record {
            Record::Event(SimEvent::Message(message)) => bits.push(message.bits),
            Record::Event(SimEvent::State(state)) => {
                let mut fields: Value = serde_json::from_str(&state.state).unwrap();
                got[state.device.index()] = serde_json::from_value(fields["got"].take()).unwrap();
            }
            _ => {}
        }
    }
    let [returned, arrived] = got;
    Ok(Delivery { returned, arrived, bits })
}
