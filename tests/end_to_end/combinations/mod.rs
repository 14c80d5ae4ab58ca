//! Features together: what must hold in any scenario, and that each algorithm still learns.

mod drawing;
mod golden;
mod invariants;
mod learning;
mod protections;
mod python;
mod questions;
mod tinkerer;

use swarm_sim::{App, Simulation, Value, json};

/// A scenario as its replacements, of which later ones overrule earlier ones.
#[derive(Clone, Default)]
struct Settings(Vec<(String, Value)>);

impl Settings {
    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.0.push((key.to_owned(), value.into()));
    }

    fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.set(key, value);
        self
    }

    /// The last value that was given to this very key.
    fn get(&self, key: &str) -> Option<&Value> {
        self.0.iter().rfind(|(own, _)| own == key).map(|(_, value)| value)
    }

    fn simulation(&self) -> Simulation {
        let app = App::new().device::<tinkerer::Tinkerer>("tinkerer");
        let set =
            |simulation: Simulation, (key, value): &(String, Value)| simulation.set(key, value);
        self.0.iter().fold(Simulation::new().app(app).threads(1), set)
    }

    /// As flags of the command.
    fn flags(&self) -> String {
        self.0.iter().map(|(key, value)| format!("--set '{key}={value}' ")).collect()
    }
}

/// A dense layer of so many units, perhaps normalised, and a dense layer to the outputs.
fn layers(units: usize, normalisation: Option<&str>) -> Value {
    let mut layers = vec![json!({ "kind": "dense", "units": units })];
    layers.extend(normalisation.map(|kind| json!({ "kind": kind })));
    layers.extend([json!({ "kind": "relu" }), json!({ "kind": "dense" })]);
    json!({ "kind": "layers", "layers": layers })
}

/// Each algorithm with each of its main ways of working.
fn algorithms() -> Vec<Value> {
    let server = |options: Value| {
        let mut section = json!({ "kind": "parameter-server" });
        section.as_object_mut().unwrap().extend(options.as_object().unwrap().clone());
        section
    };
    vec![
        json!({ "kind": "local" }),
        json!({ "kind": "centralized" }),
        json!({ "kind": "gossip" }),
        json!({ "kind": "gossip", "merge": "age", "mode": "push_pull", "period_seconds": 1 }),
        json!({ "kind": "gossip", "merge": "replace" }),
        json!({ "kind": "decentralized-fedavg" }),
        json!({ "kind": "oppcl", "strategy": "greedy" }),
        json!({ "kind": "oppcl", "strategy": "momentum" }),
        json!({ "kind": "oppcl", "strategy": "replay" }),
        json!({ "kind": "oppcl", "strategy": "greedy", "reply": "gradient" }),
        json!({ "kind": "d-psgd", "period_seconds": 1 }),
        json!({ "kind": "ad-psgd" }),
        json!({ "kind": "gossip-ring" }),
        json!({ "kind": "pso", "variant": "gradient" }),
        json!({ "kind": "pso", "variant": "hybrid" }),
        json!({ "kind": "pso", "variant": "multi", "particles": 2, "local_steps": 1 }),
        json!({ "kind": "pso", "variant": "master", "local_steps": 1 }),
        json!({ "kind": "fedavg" }),
        json!({ "kind": "fedavg", "fraction": 0.5, "over_selection": 1.5, "mu": 0.1 }),
        json!({ "kind": "fedavg", "server_optimizer": { "kind": "momentum", "momentum": 0.5 } }),
        json!({ "kind": "fedavg", "server_optimizer": { "kind": "yogi", "learning_rate": 0.05 } }),
        json!({ "kind": "fedavg", "scaffold": true }),
        json!({ "kind": "fedavg", "buffer_updates": 3 }),
        json!({ "kind": "fedavg", "edge_aggregators": 2, "deadline_seconds": 5 }),
        server(json!({})),
        server(json!({ "sync": "ssp", "shards": 3 })),
        server(json!({ "sync": "fssp" })),
        server(json!({ "sync": "dsp" })),
        server(json!({ "sync": "async" })),
        server(json!({ "sync": "specsync" })),
        server(json!({ "sync": "a2s", "batches_per_step": 2, "balance": true })),
        server(json!({ "shards": 2, "colocate": true })),
        json!({ "kind": "easgd" }),
        json!({ "kind": "all-reduce" }),
        json!({ "kind": "all-reduce", "pattern": "tree" }),
        json!({ "kind": "all-reduce", "pattern": "butterfly" }),
        json!({ "kind": "pipeline", "replicas": 2, "micro_batches": 2 }),
        json!({ "kind": "pipeline", "replicas": 2, "schedule": "pipedream" }),
        json!({ "kind": "vertical", "staleness": 1 }),
        json!({ "kind": "relay" }),
        json!({ "kind": "tinkerer" }),
        json!({ "kind": "epidemic", "period_seconds": 1 }),
        json!({ "kind": "push-sum", "period_seconds": 1 }),
        json!({ "kind": "gradient-tracking", "period_seconds": 1 }),
        json!({ "kind": "choco", "period_seconds": 1 }),
        json!({ "kind": "cached-gossip" }),
        json!({ "kind": "fedavg", "ditto": 0.5 }),
        json!({ "kind": "fedavg", "secure_aggregation": {} }),
        json!({ "kind": "hogwild++" }),
        json!({ "kind": "hierarchical-all-reduce" }),
        json!({ "kind": "marsit" }),
    ]
}
