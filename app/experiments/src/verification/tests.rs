use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};

use device_api::{Context, Device, DeviceId, Model, Time};
use serde_json::json;
use settings_file::Document;
use sim_core::Hook;

use super::*;

/// Behaves until its second timer, at which device 2 commits the fault that its settings name.
#[derive(Serialize)]
struct Careless {
    model: Model,
    map: HashMap<u32, u32>,
    favourite: u32,
}

#[derive(Serialize, serde::Deserialize)]
struct Settings {
    fault: String,
}

impl Device for Careless {
    type Settings = Settings;
    type Message = Vec<u32>;

    fn new(cx: &mut Context<Self>) -> Self {
        Self { model: cx.initial_model(), map: HashMap::new(), favourite: 0 }
    }

    fn on_start(&mut self, cx: &mut Context<Self>) {
        (1..=3).for_each(|tag| cx.set_timer(Time::from_seconds(tag as f64), tag));
    }

    fn on_timer(&mut self, cx: &mut Context<Self>, tag: u64) {
        static CALLS: AtomicU32 = AtomicU32::new(1);

        self.model = &cx.train(&self.model) + self.favourite as f32;
        if (cx.id(), tag) != (DeviceId(2), 2) {
            return;
        }
        let map: HashMap<_, _> = (0..30).map(|key| (key, key)).collect();
        match &*cx.settings().fault {
            "hash map" => {
                map.into_keys().for_each(|key| self.model = &(&self.model * 0.9) + key as f32)
            }
            "static" => self.favourite = CALLS.fetch_add(1, Ordering::Relaxed),
            "function" => self.model = cx.call("drift", &[&self.model], self.model.elements()),
            _ => self.map = map,
        }
    }

    fn model(&self) -> &Model {
        &self.model
    }
}

fn verdict(fault: &str) -> Verdict {
    let calls = AtomicU32::new(0);
    let drift = move |_: &[&[f32]], output: &mut [f32]| {
        output[0] = calls.fetch_add(1, Ordering::Relaxed) as f32
    };
    let registry = Registry::new().device::<Careless>("careless").function("drift", drift);
    let scenario = json!({
        "topology": { "kind": "ring", "devices": 4 },
        "data": { "dataset": "synthetic", "samples": 50, "features": 3, "classes": 2 },
        "model": { "kind": "linear" },
        "algorithm": { "kind": "careless", "fault": fault },
    });
    let source =
        Source::of(Document::from_value(scenario, "test"), Path::new(""), &[], "--set").unwrap();
    let (backend, threads) = (&BackendOptions::default(), NonZeroUsize::new(2).unwrap());
    Verification {
        registry: &registry,
        source: &source,
        backend,
        threads,
        cancel: &crate::Cancel::new(),
    }
    .run()
    .unwrap()
}

fn place(events: Option<[Option<Event>; 2]>) -> (String, u64) {
    match events.map(|[one, _]| one) {
        Some(Some(Event { device, hook: Hook::OnTimer { tag, .. }, .. })) => (device, tag),
        other => panic!("{other:?}"),
    }
}

#[test]
fn the_hook_that_iterates_over_a_hash_map_is_named() {
    let verdict = verdict("hash map");
    assert_ne!(verdict.digests[0], verdict.digests[1]);
    // Four makings, four starts, four first timers, and up to three second ones.
    assert!((12..=15).contains(&verdict.events) && verdict.impure_job.is_none());
    assert_eq!(place(verdict.first_difference), ("2".to_owned(), 2));
}

#[test]
fn a_state_that_differs_is_named_before_the_action_that_follows_from_it() {
    let verdict = verdict("static");
    assert_eq!(
        [verdict.first_difference, verdict.first_action].map(|events| place(events).1),
        [2, 3]
    );
}

#[test]
fn an_impure_function_is_named_although_no_event_differs() {
    let verdict = verdict("function");
    assert!(verdict.first_difference.is_none());
    assert_eq!(verdict.impure_job.unwrap(), "device 2, 2 s: the function `drift`");
}

#[test]
fn a_hash_map_that_is_only_recorded_is_noticed_but_keeps_the_digest() {
    let verdict = verdict("none");
    assert_eq!(
        (&verdict.digests[0], verdict.unordered_state.as_deref()),
        (&verdict.digests[1], Some("2"))
    );
}
