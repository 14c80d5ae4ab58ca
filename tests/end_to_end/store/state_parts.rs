//! What does not change in a user's device is stored once.

use std::collections::BTreeMap;
use std::time::Instant;

use run_store::{DeviceRow, Ending, NewRun, RunWriter, Store};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sim_core::{Extent, LatestSaved, Record, Recorder, SimEvent};
use swarm_sim::{App, Context, Device, Model, Time};

use crate::test_dir::TestDir;

#[derive(Serialize, Deserialize)]
struct Days {
    days: u64,
}

/// Has fields that never change, one that changes in one place, and one that grows.
#[derive(Serialize)]
struct Diarist {
    model: Model,
    day: u64,
    preface: String,
    book: Book,
}

#[derive(Serialize)]
struct Book {
    addresses: BTreeMap<String, u64>,
    ticks: Vec<bool>,
    entries: Vec<String>,
}

impl Device for Diarist {
    type Settings = Days;
    type Message = ();

    fn new(cx: &mut Context<Self>) -> Self {
        let days = cx.settings().days;
        let addresses = (0..days).map(|number| (format!("[\"friend\", {{{number}\\"), number));
        let (ticks, entries) = (vec![false; days as usize], Vec::new());
        let book = Book { addresses: addresses.collect(), ticks, entries };
        Self { model: cx.initial_model(), day: 0, preface: "é]\"\0,".repeat(days as usize), book }
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        cx.read(&self.model.norm());
        cx.set_timer(Time::from_seconds(1.0), 0);
    }

    fn on_timer(&mut self, cx: &mut Context<Self>, _: u64) {
        self.book.ticks[self.day as usize] = true;
        self.day += 1;
        self.book.entries.push(format!("on day {} nothing happened", self.day));
        if self.day < cx.settings().days {
            cx.set_timer(Time::from_seconds(1.0), 0);
        }
    }

    fn model(&self) -> &Model {
        &self.model
    }
}

fn simulated(days: u64) -> (TestDir, Vec<Record>) {
    let dir = TestDir::by_hand(&[]).on_graph("complete", 2);
    let dir = dir.with("algorithm", json!({ "kind": "diarist", "days": days }));
    let app = App::new().device::<Diarist>("diarist");
    let records = dir.simulate(&app).unwrap().1;
    (dir, records)
}

fn begin(dir: &TestDir) -> RunWriter {
    let row = |device: u32| DeviceRow {
        label: device.to_string(),
        samples: Vec::new(),
        held_out: Vec::new(),
        label_counts: Vec::new(),
        goal_labels: &[],
        sample_rows: &[],
        group: None,
        speed: 1.0,
    };
    let run = NewRun {
        name: "diarists",
        version: "",
        fingerprint: &BTreeMap::new(),
        scenario: &dir.scenario,
        layout: &json!([]),
        backend: "native",
        hardware: "",
        inputs: &[],
        labels: &[],
        scored_on: serde_json::from_value(json!({ "split": "test" })).unwrap(),
        devices: 2,
        device_rows: Box::new((0..2).map(row)),
        extent: Extent::default(),
        positions: Vec::new(),
        has_history: true,
        scoring: Default::default(),
        parent: None,
        started: Instant::now(),
        checkpoints_url: None,
        checkpoint_budget_bytes: u64::MAX,
        latest: LatestSaved::default(),
    };
    Store::create(&dir.path("swarm-sim.db")).unwrap().begin(run).unwrap()
}

fn record(mut writer: RunWriter, records: &[Record], result: Result<String, sim_core::RunError>) {
    records.iter().for_each(|record| writer.record(record.clone()).unwrap());
    let ending = Ending { result, non_finite: None, warnings: Vec::new(), counters: Vec::new() };
    writer.finish(ending, |device| device.0.to_string()).unwrap();
}

/// A test folder whose store has a run of two diarists.
pub fn diarists(days: u64) -> TestDir {
    let (dir, records) = simulated(days);
    record(begin(&dir), &records, Ok(String::new()));
    dir
}

#[test]
fn every_state_comes_back_to_the_letter_also_after_a_resume_and_a_merge() {
    let (dir, records) = simulated(80);
    record(begin(&dir), &records[..records.len() / 2], Err(sim_core::RunError::Interrupted));
    let mut store = Store::open(&dir.path("swarm-sim.db")).unwrap();
    let run = store.run("1").unwrap();
    let reopened =
        store.reopen(&run, Extent::default(), Instant::now(), LatestSaved::default()).unwrap();
    record(reopened.writer, &records, Ok(String::new()));

    let states = records.iter().filter_map(|record| match record {
        Record::Event(SimEvent::State(state)) => Some(&*state.state),
        _ => None,
    });
    let states: Vec<_> = states.collect();
    assert_eq!(states.len(), 2 * 81);
    assert!(dir.query("SELECT state FROM states ORDER BY change") == states.join("\n"));
    dir.json("merge swarm-sim.db --db merged.db");
    let last = dir.json("state 1 --device 1 --db merged.db")["state"].take();
    assert_eq!(last, serde_json::from_str::<Value>(states[states.len() - 1]).unwrap());
}

#[test]
fn four_times_the_changes_of_a_four_times_larger_state_take_far_less_than_sixteen_times_the_room() {
    let query = "SELECT (SELECT sum(length(stored_state)) FROM state_rows) \
        + (SELECT sum(length(pieces)) FROM state_parts)";
    let [few, many] = [100, 400].map(|days| diarists(days).query(query).parse::<u64>().unwrap());
    assert!(many < 6 * few, "{few}, then {many}");
    // The states themselves are 20 to 35 kB each.
    assert!(many / (2 * 400) < 1000, "{many}");
}
