//! What each attack sends, and what it does to the scores.

use serde_json::{Value, json};
use swarm_sim::{App, Simulation};

use super::{CHANGES, digits, three_lines};
use crate::assertions::assert_close;
use crate::test_dir::{TestDir, number};

fn attacked(attack: Value) -> TestDir {
    three_lines().with("groups.bad", json!({ "devices": ["2"], "attack": attack }))
}

/// The server's line if device 2 sends this change.
fn mean_with(forged: impl Fn(usize) -> f32) -> [f32; 2] {
    [0, 1].map(|at| (CHANGES[0][at] + 3.0 * CHANGES[1][at] + forged(at)) / 5.0)
}

#[test]
fn each_attack_sends_what_its_formula_says() {
    let mean = |at: usize| CHANGES[0][at].midpoint(CHANGES[1][at]);
    let deviation = |at: usize| (CHANGES[0][at] - CHANGES[1][at]).abs() / 2_f32.sqrt();
    for (attack, expected) in [
        (json!({ "kind": "sign_flip", "scale": 4 }), mean_with(|_| -0.8)),
        (json!({ "kind": "sign_flip", "start_seconds": 1 }), mean_with(|_| 0.2)),
        (json!({ "kind": "free_rider" }), mean_with(|_| 0.0)),
        (json!({ "kind": "ipm", "epsilon": 2 }), mean_with(|at| -2.0 * mean(at))),
        (json!({ "kind": "alie", "z": 1.5 }), mean_with(|at| mean(at) - 1.5 * deviation(at))),
    ] {
        attacked(attack).with_a_run().assert_line("server", expected);
    }
    let line = attacked(json!({ "kind": "mimic" })).with_a_run().line("latest --device server");
    assert!(
        CHANGES[..2].iter().any(|copied| (mean_with(|at| copied[at])[0] - line[0]).abs() < 1e-6),
        "{line:?}"
    );
}

#[test]
fn gaussian_noise_has_its_deviation() {
    let attack = json!({ "count": 1, "attack": { "kind": "gaussian", "deviation": 1000 } });
    let dir = digits().with("algorithm.rounds", 1).with("groups.bad", attack).with_a_run();
    let weights = &dir.model("latest --device server")["0.weight"];
    // It is one of ten equal shares.
    let deviation = (weights.iter().map(|it| it * it).sum::<f32>() / weights.len() as f32).sqrt();
    assert!((deviation - 100.0).abs() < 6.0, "{deviation}");
}

#[test]
fn a_users_own_attack_and_rule_act_on_a_built_in_algorithm() {
    let app = || {
        App::new()
            .function("outbid", |inputs, sent| {
                sent.iter_mut()
                    .enumerate()
                    .for_each(|(at, it)| *it = inputs.iter().map(|it| it[at]).sum())
            })
            .function("greatest", |inputs, kept| {
                kept.iter_mut().enumerate().for_each(|(at, it)| {
                    *it = inputs.iter().map(|it| it[at]).fold(f32::MIN, f32::max)
                })
            })
    };
    let server = |dir: &TestDir| {
        Simulation::from_file(dir.path("scenario.json"))
            .app(app())
            .run()
            .unwrap()
            .model("server")
            .unwrap()
            .to_vec()
    };
    let sum = |at: usize| CHANGES.iter().map(|it| it[at]).sum();
    let dir = attacked(json!({ "kind": "function", "function": "outbid", "sees_honest": true }));
    assert_close(&server(&dir), &mean_with(sum));
    assert_close(
        &server(&dir.with("aggregation", json!({ "kind": "function", "function": "greatest" }))),
        &[0, 1].map(sum),
    );
}

#[test]
fn a_label_flip_is_honest_training_on_flipped_labels() {
    let on = |last_rows: &str| {
        let dir = three_lines().without("initial_weights").with("data.task", "classification");
        dir.write("train.csv", format!("owner,x,y\n0,1,0\n0,2,1\n1,3,2\n{last_rows}"));
        dir
    };
    let attack = json!({ "devices": ["2"], "attack": { "kind": "label_flip" } });
    let [flipped, by_hand] =
        [on("2,1,0\n2,5,1\n").with("groups.bad", attack), on("2,1,2\n2,5,1\n")];
    assert_eq!(
        flipped.with_a_run().model("latest --device server"),
        by_hand.with_a_run().model("latest --device server")
    );
}

#[test]
fn a_backdoor_succeeds_only_once_it_has_begun_and_costs_little_accuracy() {
    let attack = json!({ "kind": "backdoor", "target": 0, "trigger_size": 2, "scale": 2 });
    let dir = digits().with("groups.bad", json!({ "count": 3, "attack": attack }));
    let [during, before] = ["", "--set groups.bad.attack.start_seconds=5"]
        .map(|flags| dir.run(flags)["metrics"].take());
    assert!(
        number(&during["backdoor_success"]) > 0.8 && number(&before["backdoor_success"]) < 0.1,
        "{during} {before}"
    );
    assert!(number(&during["accuracy"]) > number(&before["accuracy"]) - 0.06, "{during} {before}");
    assert_eq!(dir.json("evaluate 1")["evaluations"][0]["metrics"], during);
}

#[test]
fn the_metrics_are_of_the_honest_devices_and_the_attackers_have_their_own() {
    let dir = attacked(json!({ "kind": "free_rider" }))
        .on_graph("complete", 3)
        .with("algorithm", json!({ "kind": "d-psgd", "rounds": 1 }));
    let run = dir.run("");
    // The test sample is (1, 1), and w + b is 0.8, 1 and 0.4.
    assert_close(
        &[&run["metrics"], &run["groups"]["bad"]].map(|it| number(&it["mse"]) as f32),
        &[0.02, 0.36],
    );
}

#[test]
fn an_attack_that_could_do_nothing_is_refused() {
    for (key, value, words) in [
        ("algorithm", json!({ "kind": "local", "rounds": 1 }), "sends nothing"),
        (
            "groups.bad",
            json!({ "count": 3, "attack": { "kind": "gaussian" } }),
            "every device attacks",
        ),
        (
            "groups.bad",
            json!({ "count": 1, "attack": { "kind": "gaussian", "scale": 2 } }),
            "groups.bad.attack.scale",
        ),
        ("groups.bad", json!({ "count": 1, "attack": { "kind": "label_flip" } }), "no one label"),
        (
            "groups.bad",
            json!({ "count": 1, "attack": { "kind": "function", "function": "mine" } }),
            "no function",
        ),
    ] {
        attacked(json!({ "kind": "sign_flip" }))
            .with(key, value)
            .assert_refused("check scenario.json", &[words]);
    }
}

#[test]
fn in_an_all_reduce_an_attacker_forges_only_its_own_gradient() {
    for kind in ["all-reduce", "hierarchical-all-reduce", "marsit"] {
        let dir = attacked(json!({ "kind": "sign_flip", "scale": 4 }))
            .on_graph("line", 3)
            .with("hosts.devices_per_host", 2);
        let dir = dir.with("algorithm.kind", kind).with_a_run();
        ["0", "1", "2"].into_iter().for_each(|device| dir.assert_line(device, mean_with(|_| -0.8)));
    }
}

#[test]
fn what_an_attacker_relays_stays_as_it_was() {
    let dir = attacked(json!({ "kind": "gaussian" }))
        .without("topology")
        .with_trace(["0,2,0,1", "1,2,2,1"]);
    let dir = dir
        .with("algorithm", json!({ "kind": "cached-gossip" }))
        .with("aggregation.kind", "median")
        .with_a_run();
    // Device 1's own start and device 0's, which came by way of the attacker, outvote the noise.
    dir.assert_line("1", CHANGES[1]);
}
