//! Which programs' workers may serve which runs.

use std::path::Path;

use device_api::{Context, Device, Model};
use serde_json::{Value, json};
use settings_file::Document;

use super::*;

#[derive(Serialize)]
struct Idle(Model);

impl Device for Idle {
    type Settings = ();
    type Message = ();

    fn new(cx: &mut Context<Self>) -> Self {
        Self(cx.initial_model())
    }

    fn model(&self) -> &Model {
        &self.0
    }
}

fn ones() -> Registry {
    Registry::new().device::<Idle>("idle").function("fill", |_, output| output.fill(1.0))
}

fn twos() -> Registry {
    Registry::new().device::<Idle>("idle").function("fill", |_, output| output.fill(2.0))
}

fn assignment(registry: &Registry, algorithm: &str, backend: &str) -> Value {
    let scenario = json!({
        "trace": { "generate": "random", "devices": 2, "encounters": 1 },
        "data": { "dataset": "synthetic", "samples": 20, "features": 2, "classes": 2 },
        "model": { "kind": "linear" },
        "algorithm": { "kind": algorithm },
    });
    let experiment =
        Experiment::prepare(registry, &Document::from_value(scenario, ""), Path::new(""));
    let text = Assignment::text(&experiment.unwrap(), backend, false).unwrap();
    serde_json::from_str(&text).unwrap()
}

fn refusal(worker: &Registry, assignment: &Value) -> Option<String> {
    let factory = WorkerBackends::new(worker, BackendOptions::default()).unwrap();
    factory.accept(&assignment.to_string(), u64::MAX).err().map(String::from)
}

#[test]
fn a_function_that_is_missing_or_has_other_code_is_refused_by_name() {
    let run = assignment(&ones(), "idle", "native");
    assert_eq!(refusal(&ones(), &run), None);
    assert!(refusal(&Registry::new(), &run).unwrap().contains("no function `fill`"));
    assert!(refusal(&twos(), &run).unwrap().contains("other code for the function `fill`"));
}

#[test]
fn a_declared_source_stands_for_the_code_whatever_its_line_endings() {
    let run = assignment(&ones().source("fill", "a\nb").source("fill", "c"), "idle", "native");
    assert_eq!(refusal(&twos().source("fill", "a\r\nb").source("fill", "c"), &run), None);
    assert!(refusal(&ones().source("fill", "a\nB").source("fill", "c"), &run).is_some());
    assert!(refusal(&ones(), &run).is_some());
}

#[test]
fn a_stock_worker_serves_runs_that_can_call_no_function() {
    let device_alone = Registry::new().device::<Idle>("idle");
    assert_eq!(refusal(&Registry::new(), &assignment(&device_alone, "idle", "native")), None);
    let mut baseline = assignment(&ones(), "gossip", "native");
    baseline["fingerprint"]["algorithms"] = json!("edited");
    assert_eq!(refusal(&Registry::new(), &baseline), None);
}

#[test]
fn another_engine_is_refused_before_its_settings_are_read() {
    let refusal = refusal(&Registry::new(), &json!({ "version": "0.1.0" })).unwrap();
    assert!(refusal.contains("and the run's 0.1.0"), "{refusal}");
}

#[cfg(feature = "flex")]
#[test]
fn a_backend_with_other_code_is_refused() {
    let mut run = assignment(&Registry::new(), "gossip", "flex");
    assert_eq!(refusal(&Registry::new(), &run), None);
    run["fingerprint"]["backend"] = json!("edited");
    assert!(refusal(&Registry::new(), &run).unwrap().contains("other code for the backend"));
}
