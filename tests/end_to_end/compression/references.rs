//! What a model is encoded against, and what its receiver has where nothing was sent.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sim_core::{Record, Telemetry};
use swarm_sim::{Context, Device, DeviceId, Encounter, Model, Simulation, Tensor, json};

use crate::test_dir::TestDir;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(tag = "play", rename_all = "snake_case")]
enum Play {
    /// `a` sends the mean of two models, which it makes in this way.
    Mean { way: Way },
    /// `a` and `b` send `c` their models, and `c` passes them on to `d` in turn.
    Relay,
    /// `a` sends two of its own in turn.
    Alternate,
    /// `a` sends its model, and `b` averages that with its own in this way.
    Average { way: Way },
    /// `b` is sent one model, and sends back one descendant of it after another.
    Report,
    /// `a` sends its model, and `b` sends it back with a change.
    Reply,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Way {
    Numbers,
    Scalars,
    LazyMean,
    Declared,
    /// By way of a difference. A sender makes no mean of it, which the engine cannot tell.
    Difference,
}

/// Its model has four weights, which start at `START`.
#[derive(Serialize)]
struct Player {
    model: Model,
    got: Vec<Tensor>,
}

const START: [f32; 4] = [10.0, 20.0, 30.0, 40.0];
const A: [f32; 4] = [1.0, -4.0, 3.0, 2.0];
const B: [f32; 4] = [7.0, 2.0, -5.0, 6.0];

impl Player {
    fn moved(&self, cx: &mut Context<Self>, by: [f32; 4]) -> Model {
        &self.model + &cx.tensor(&by)
    }
}

impl Device for Player {
    type Settings = Play;
    type Message = Tensor;

    fn new(cx: &mut Context<Self>) -> Self {
        Self { model: cx.initial_model(), got: Vec::new() }
    }

    fn on_encounter(&mut self, cx: &mut Context<Self>, encounter: &Encounter) {
        if *cx.settings() == Play::Report && encounter.index > 0 {
            return self
                .got
                .pop_if(|_| cx.id().0 == 1)
                .map_or((), |it| cx.send(encounter.peer, it));
        }
        if cx.id() > encounter.peer {
            return;
        }
        let (a, b, half) = (self.moved(cx, A), self.moved(cx, B), cx.scalar(0.5));
        let by_scalars = &(&a * &half) + &(&b * &half);
        let turn = encounter.index as usize % 2;
        let model = match (*cx.settings(), cx.id().0) {
            (Play::Mean { way: Way::Numbers }, _) => Model::combine([(0.5, &a), (0.5, &b)]),
            (Play::Mean { way: Way::Scalars }, _) => by_scalars,
            (Play::Mean { way: Way::LazyMean }, _) => {
                Model::weighted_mean([(&half, &a), (&half, &b)])
            }
            (Play::Mean { way: Way::Declared }, _) => by_scalars.as_model(),
            (Play::Mean { way: Way::Difference }, _) => &(&a * &half) - &(&b * &half),
            (Play::Relay, 1) => b,
            (Play::Relay, 2) => self.got[self.got.len() - 2 + turn].clone(),
            (Play::Alternate, _) => {
                self.got.extend([a.clone(), &a + &(&b - &a)]);
                self.got[turn].clone()
            }
            (Play::Reply, _) => {
                self.model = a;
                self.model.clone()
            }
            _ => a,
        };
        cx.send(encounter.peer, model);
    }

    fn on_message(&mut self, cx: &mut Context<Self>, from: DeviceId, theirs: Tensor) {
        match cx.settings() {
            Play::Average { way } => {
                let (own, half) = (self.moved(cx, B), cx.scalar(0.5));
                self.got.push(match way {
                    Way::Numbers => Model::mean([&own, &theirs]),
                    Way::Scalars => &(&own * &half) + &(&theirs * &half),
                    Way::LazyMean => Model::weighted_mean([(&half, &own), (&half, &theirs)]),
                    Way::Declared => Model::mean([&own, &theirs.filled_from(&own)]),
                    Way::Difference => &own + &(&(&theirs - &own) * &half),
                });
            }
            Play::Report if cx.id() > from => {
                let mut model = &theirs + &cx.tensor(&B);
                for _ in 0..5 {
                    model = &model + 0.0;
                    self.got.push(model.clone());
                }
            }
            Play::Reply if cx.id() > from => {
                let changed = &theirs + &cx.tensor(&B);
                cx.send(from, changed);
            }
            _ => self.got.push(theirs),
        }
    }

    fn model(&self) -> &Model {
        &self.model
    }
}

/// What the last of these pairs' receivers got, less `START`, when one weight in four is sent.
fn play(play: Play, pairs: &[[&str; 2]], receiver: &str) -> Vec<Vec<f32>> {
    let dir = TestDir::new(&[]);
    dir.write_linear("start.safetensors", &START[..2], &START[2..]);
    let mut simulation = (Simulation::new().device::<Player>(play))
        .set("data", json!({ "dataset": "synthetic", "samples": 20, "features": 1, "classes": 2 }))
        .set("initial_weights.path", dir.path("start.safetensors"))
        .set("compression", json!({ "kind": "top_k", "fraction": 0.25 }));
    for (at, [one, other]) in pairs.iter().enumerate() {
        simulation = simulation.encounter(one, other, at as f64, 0.5);
    }
    let mut run = simulation.start().unwrap();
    run.step_to_end();
    let got = run.device::<Player>(receiver).got.clone();
    let less_start = |numbers: Vec<f32>| numbers.iter().zip(START).map(|(x, s)| x - s).collect();
    got.iter().map(|tensor| less_start(run.numbers(tensor))).collect()
}

#[test]
fn a_mean_arrives_alike_however_its_weights_were_given() {
    // The mean is 4, −1, −1 and 4 from the start.
    for way in [Way::Numbers, Way::Scalars, Way::LazyMean, Way::Declared] {
        let got = play(Play::Mean { way }, &[["a", "b"]; 2], "b");
        assert_eq!(got, [[4., 0., 0., 0.], [4., 0., 0., 4.]]);
    }
}

#[test]
fn what_only_might_be_a_model_is_not_taken_for_one() {
    // −3, −3, 4, −2 fits −1/60 of the start best. Then its element 4 differs most.
    let got = play(Play::Mean { way: Way::Difference }, &[["a", "b"]], "b").remove(0);
    for ((got, start), expected) in got.iter().zip(START).zip([-1. / 6., -1. / 3., 4., -2. / 3.]) {
        assert!((got + start - expected).abs() < 1e-4, "{got} {start}");
    }
}

const IN_TURN: [[f32; 4]; 2] = [A, B];

#[test]
fn relayed_models_each_converge_to_their_own_original() {
    let pairs = [[["a", "c"], ["b", "c"]].repeat(4), [["c", "d"]].repeat(8)].concat();
    let got = play(Play::Relay, &pairs, "d");
    assert_eq!(got[..2], [[0., -4., 0., 0.], [7., 0., 0., 0.]]);
    assert_eq!(got[6..], IN_TURN);
}

#[test]
fn two_models_of_one_device_each_converge_too() {
    assert_eq!(play(Play::Alternate, &[["a", "b"]; 8], "b")[6..], IN_TURN);
}

#[test]
fn in_a_mean_the_weights_that_were_not_sent_are_the_receivers_own() {
    // The sender goes on to what has changed most of all that it has not yet shared.
    for way in [Way::Numbers, Way::Scalars, Way::LazyMean, Way::Declared, Way::Difference] {
        let got = play(Play::Average { way }, &[["a", "b"], ["a", "b"]], "b");
        assert_eq!(got, [[7., -1., -5., 6.], [7., 2., -1., 6.]]);
    }
}

#[test]
fn only_the_first_descendant_is_a_reply_so_that_no_change_counts_twice() {
    // `b` gets the −4 of `A`, and adds `B`. Four models after the reply carry all of that.
    assert_eq!(play(Play::Report, &[["a", "b"]; 6], "a")[4], [7., -2., -5., 6.]);
}

#[test]
fn a_reply_is_a_change_to_the_model_that_its_asker_holds() {
    // The first reply carries the 7 of `B`. The second, with the rest fed back, carries 6 + 6.
    let got = play(Play::Reply, &[["a", "b"]; 2], "a");
    assert_eq!(got, [[8., -4., 3., 2.], [2., -8., 6., 16.]]);
}

/// The most models' worth of values in any checkpoint, and that of the last.
fn checkpoint_sizes(dir: &TestDir) -> [usize; 2] {
    let mut sizes = BTreeMap::new();
    for record in dir.records() {
        if let Record::Telemetry(Telemetry::CheckpointValue(checkpoint, _, floats)) = record {
            *sizes.entry(checkpoint).or_insert(0) += floats.len();
        }
    }
    assert!(sizes.len() > 5);
    [sizes.values().max(), sizes.values().next_back()].map(|size| size.unwrap() / 53)
}

#[test]
fn checkpoints_hold_only_the_references_that_can_still_be_used() {
    let dir = TestDir::new(&[])
        .with("trace", json!({ "generate": "random", "devices": 16, "encounters": 1200 }))
        .with("recording.checkpoint_every_steps", 200);
    let dir = dir.with("compression", json!({ "kind": "top_k", "fraction": 0.1 }));
    let [most, last] = checkpoint_sizes(&dir);
    // Each device's model and what it has shared, the start, and two messages on their way.
    assert!(most <= 2 * 16 + 1 + 6 && last <= 16 + 1, "{most} {last}");
    let dir = dir.with("compression", json!({ "kind": "quantize", "bits": 4 }));
    assert!(checkpoint_sizes(&dir)[1] <= 16 + 1);
}

#[test]
fn a_plan_can_see_the_direction() {
    let section = json!({ "kind": "sign", "direction": "up" });
    let compression: swarm_sim::Compression = serde_json::from_value(section).unwrap();
    assert_eq!(compression.direction(), swarm_sim::Direction::Up);
}

#[test]
fn a_direction_or_a_group_compresses_only_its_own_messages() {
    let fedavg =
        || TestDir::on("star", 4).with("algorithm", json!({ "kind": "fedavg", "rounds": 2 }));
    let bits = |dir: TestDir| {
        let bits = dir.messages().into_iter().map(|message| (message.from.0, message.bits));
        Vec::from_iter(BTreeMap::from_iter(bits).into_values())
    };
    // 53 weights are 1,696 bits, and their signs 85. The server comes last.
    let sign =
        |direction| fedavg().with("compression", json!({ "kind": "sign", "direction": direction }));
    assert_eq!(bits(sign("both")), [85; 5]);
    assert_eq!(bits(sign("up")), [85, 85, 85, 85, 1696]);
    assert_eq!(bits(sign("down")), [1696, 1696, 1696, 1696, 85]);
    let group = json!({ "thrifty": { "devices": [1], "compression": { "kind": "sign" } } });
    assert_eq!(bits(fedavg().with("groups", group)), [1696, 85, 1696, 1696, 1696]);
    for (kind, key) in
        [("gossip", "compression.direction"), ("relay", "direction"), ("local", "no messages")]
    {
        sign("up").with("algorithm.kind", kind).assert_refused("check scenario.json", &[key]);
    }
}
