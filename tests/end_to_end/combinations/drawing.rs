//! Draws a small scenario from all that can be combined.

use swarm_sim::{Random, Value, json};

use super::{Settings, algorithms, layers};

pub const ROUNDS: u64 = 6;
pub const FEATURES: usize = 6;
pub const UNITS: usize = 5;

/// One of the elements of a list.
pub fn one_of(random: &mut Random, choices: &Value) -> Value {
    choices[random.below(choices.as_array().unwrap().len())].clone()
}

struct Drawing<'a> {
    random: &'a mut Random,
    settings: Settings,
}

impl Drawing<'_> {
    /// With this chance, sets `key` to one of `choices`.
    fn maybe(&mut self, chance: f64, key: &str, choices: Value) -> bool {
        let is_drawn = self.random.unit() < chance;
        if is_drawn {
            let value = one_of(self.random, &choices);
            self.settings.set(key, value);
        }
        is_drawn
    }

    fn world(&mut self) {
        let trace = json!([{ "generate": "random", "devices": 4, "encounters": 24,
            "span_seconds": 8, "mean_duration_seconds": 2 },
            { "generate": "random_waypoint", "devices": 3, "span_seconds": 8, "side_meters": 20, "meters_per_second": 8,
              "max_pause_seconds": 0, "step_seconds": 0.25, "fixed_devices": { "3": { "x": 10, "y": 10 } },
              "edge_bits_per_second": 3e4, "signal_meters_per_second": 1500 }]);
        let topologies = json!([
            { "kind": "ring", "devices": 4 }, { "kind": "star", "devices": 4 },
            { "kind": "complete", "devices": 4 }, { "kind": "line", "devices": 4 },
            { "kind": "k_regular", "devices": 4, "degree": 2, "redraw_seconds": 2 },
        ]);
        let is_trace = self.maybe(0.25, "trace", trace) || !self.maybe(1.0, "topology", topologies);
        let algorithm = self.settings.get("algorithm").unwrap();
        let meets =
            ["local", "gossip", "decentralized-fedavg", "oppcl", "ad-psgd", "pso", "cached-gossip"];
        let by_encounter = is_trace && meets.iter().any(|kind| algorithm["kind"] == *kind);
        if !by_encounter || algorithm["variant"] == "master" || algorithm["period_seconds"] == 1 {
            self.settings.set("algorithm.rounds", ROUNDS);
        }
        let costs = self.maybe(0.6, "hardware.seconds_per_step", json!([0.01, 0.05]));
        let speeds = json!([{ "kind": "uniform", "min": 0.3, "max": 2 }]);
        self.maybe(if costs { 0.5 } else { 0.0 }, "hardware.speed", speeds);
        self.maybe(0.4, "network.bits_per_second", json!([1e5, 2e4]));
        self.maybe(0.3, "network.latency_seconds", json!([0.02]));
        self.maybe(0.2, "network.loss_probability", json!([0.1, 0.3]));
        let churn = json!([{ "on_seconds": 4, "off_seconds": 0.5 }, { "on_seconds": 10 }]);
        self.maybe(0.2, "churn", churn);
        let needs_hosts =
            self.settings.get("algorithm").unwrap()["kind"] == "hierarchical-all-reduce";
        self.maybe(
            if needs_hosts { 1.0 } else { 0.08 },
            "hosts",
            json!([{ "devices_per_host": 2 }]),
        );
    }

    fn learning(&mut self) {
        let data =
            json!([{ "dataset": "synthetic", "samples": 80, "features": FEATURES, "classes": 3 }]);
        self.maybe(1.0, "data", data);
        let partitions =
            json!([{ "kind": "dirichlet", "alpha": 0.5 }, { "kind": "quantity", "alpha": 0.5 }]);
        self.maybe(0.4, "partition", partitions);
        let normalisations =
            [None, None, Some("batch_norm"), Some("batch_norm"), Some("layer_norm")];
        self.maybe(1.0, "model", normalisations.map(|kind| layers(UNITS, kind)).into());
        self.maybe(0.4, "training.frozen_layers", json!([["0"]]));
        self.maybe(0.1, "pretrain", json!([{ "fraction": 0.2 }]));
        self.maybe(0.07, "initial_weights.independent", json!([true]));
        self.maybe(1.0, "training.batch_size", json!([4, 5, 8]));
        self.maybe(1.0, "training.learning_rate", json!([0.02, 0.05]));
        let algorithm = self.settings.get("algorithm").unwrap().clone();
        let is_one_step =
            algorithm["reply"] == "gradient" || algorithm["kind"] == "gradient-tracking";
        let has_length = algorithm["kind"] != "parameter-server" && algorithm["kind"] != "relay";
        if is_one_step {
            self.settings.set("training.steps", 1);
        } else if has_length {
            self.maybe(0.3, "training.steps", json!([1, 3]));
        }
        if self.maybe(0.45, "training.optimizer", json!(["momentum", "adam", "adamw", "adadelta"]))
        {
            self.maybe(0.3, "training.optimizer_state", json!(["keep", "reset"]));
        }
        if !self.maybe(0.2, "training.loss", json!(["mse", "binary_cross_entropy"])) {
            self.maybe(0.15, "training.label_smoothing", json!([0.1]));
            self.maybe(0.15, "training.class_weights", json!(["balanced", [1, 2, 0.5]]));
        }
        let (crop, flip, normalize) = (
            json!({ "kind": "crop", "padding": 1 }),
            json!({ "kind": "flip" }),
            json!({ "kind": "normalize" }),
        );
        if self.maybe(0.15, "training.augmentation", json!([[crop, flip, normalize], [normalize]]))
        {
            self.settings.set("data.shape", json!([1, 2, FEATURES / 2]));
        }
        self.maybe(0.1, "training.weight_decay", json!([0.01]));
        self.maybe(0.1, "training.clip_norm", json!([1]));
        self.maybe(0.1, "training.schedule", json!([{ "kind": "cosine", "epochs": 8 }]));
    }

    fn extras(&mut self) {
        let kind = self.settings.get("algorithm").unwrap()["kind"].clone();
        let chance = if kind == "local" || kind == "centralized" { 0.05 } else { 0.55 };
        if self.maybe(chance, "compression", schemes()) {
            let has_server = ["fedavg", "parameter-server", "easgd", "vertical"].map(Value::from);
            let chance = if has_server.contains(&kind) { 0.4 } else { 0.03 };
            self.maybe(chance, "compression.direction", json!(["up", "down"]));
        }
        let groups = json!([
            { "count": 1, "hardware": { "seconds_per_step": 0.2 } },
            { "count": 2, "training": { "batch_size": 3 } },
            { "count": 2, "training": { "optimizer": "adam" } },
            { "count": 2, "compression": { "kind": "top_k", "fraction": 0.3 } },
            { "count": 1, "churn": { "on_seconds": 1, "off_seconds": 1 } },
        ]);
        self.maybe(0.25, "groups.odd", groups);
    }

    fn protections(&mut self) {
        let attacks = attacks().into_iter().map(|attack| json!({ "count": 1, "attack": attack }));
        self.maybe(0.2, "groups.bad", attacks.collect());
        self.maybe(0.15, "aggregation", rules().into());
        let privacy = |kind, noise| json!({ "kind": kind, "clip_norm": 1, "noise_multiplier": 0.05, "noise": noise });
        let kinds = [
            privacy("dp_sgd", None),
            privacy("dp_sgd", None),
            privacy("client", None),
            privacy("client", Some("central")),
        ];
        self.maybe(0.15, "privacy", kinds.into());
        self.maybe(0.15, "training.private_layers", json!([["0.bias"], ["1"], ["2"]]));
    }
}

pub fn attacks() -> Vec<Value> {
    let plain = ["sign_flip", "label_flip", "ipm", "alie", "mimic", "free_rider"]
        .map(|kind| json!({ "kind": kind }));
    let set = [
        json!({ "kind": "gaussian", "deviation": 0.01 }),
        json!({ "kind": "backdoor", "target": 0, "trigger_size": 1, "scale": 2 }),
    ];
    [&plain[..], &set].concat()
}

pub fn rules() -> Vec<Value> {
    vec![
        json!({ "kind": "median" }),
        json!({ "kind": "centered_clipping", "radius": 1, "bucket_size": 2 }),
        json!({ "kind": "trimmed_mean", "byzantine": 1, "nearest_neighbour_mixing": true }),
        json!({ "kind": "multi_krum", "byzantine": 1 }),
        json!({ "kind": "bulyan", "byzantine": 0 }),
        json!({ "kind": "geometric_median", "iterations": 4 }),
        json!({ "kind": "centered_clipping", "radius": 1 }),
        json!({ "kind": "clipped_gossip", "radius": 1 }),
        json!({ "kind": "balance", "gamma": 1 }),
    ]
}

pub fn schemes() -> Value {
    json!([
        { "kind": "top_k", "fraction": 0.2 }, { "kind": "random_k", "fraction": 0.3 },
        { "kind": "quantize", "bits": 4 }, { "kind": "quantize", "bits": 1 }, { "kind": "sign" },
        { "kind": "sketch", "fraction": 0.5, "rows": 3 }, { "kind": "threshold", "threshold": 0.02 },
    ])
}

pub fn scenario(random: &mut Random) -> Settings {
    scenario_of(random, algorithms().into())
}

pub fn scenario_of(random: &mut Random, algorithms: Value) -> Settings {
    let mut drawing = Drawing { random, settings: Settings::default() };
    drawing.maybe(1.0, "seed", Vec::from_iter(1..1000).into());
    drawing.maybe(1.0, "algorithm", algorithms);
    drawing.world();
    drawing.learning();
    drawing.extras();
    drawing.protections();
    drawing.settings
}
