//! Clipping, noise, ε and the audit.

use serde_json::{Value, json};

use super::{CHANGES, digits, three_lines};
use crate::test_dir::{TestDir, number};

fn private(kind: &str, clip_norm: f64, noise: f64) -> Value {
    json!({ "kind": kind, "clip_norm": clip_norm, "noise_multiplier": noise })
}

#[test]
fn dp_sgd_clips_each_samples_gradient() {
    let dir = three_lines().with("privacy", private("dp_sgd", 5.0, 0.0)).with_a_run();
    // The gradients are −(4, 2), which is short enough, −(18, 6) and zero.
    let clipped = [3.0, 1.0].map(|it| 5.0 * it / 10_f32.sqrt());
    dir.assert_line("1", [(4.0 + clipped[0]) / 30.0, (2.0 + clipped[1]) / 30.0]);
}

#[test]
fn client_level_privacy_clips_each_update_on_the_device_or_on_the_server() {
    let clipped = CHANGES.map(|it| it.map(|element| element * (0.5 / it[0].hypot(it[1])).min(1.0)));
    let expected = [0, 1].map(|at| (clipped[0][at] + 3.0 * clipped[1][at] + clipped[2][at]) / 5.0);
    for noise in ["local", "central"] {
        let dir =
            three_lines().with("privacy", private("client", 0.5, 0.0)).with("privacy.noise", noise);
        dir.with_a_run().assert_line("server", expected);
    }
}

#[test]
fn the_noise_has_the_deviation_that_the_accountant_assumes() {
    // σC is 2000. DP-SGD's is over the batch of 10 and times the rate. A mean of ten has one tenth of each.
    let each = 10_f32.sqrt() / 10.0;
    for (kind, noise, expected) in [
        ("dp_sgd", None, 20.0 * each),
        ("client", Some("local"), 2000.0 * each),
        ("client", Some("central"), 200.0),
    ] {
        let dir = digits().with("algorithm.rounds", 1).with("training.steps", 1);
        let dir = dir
            .with("privacy", private(kind, 2.0, 1000.0))
            .with("privacy.noise", noise)
            .with_a_run();
        let weights = &dir.model("latest --device server")["0.weight"];
        let deviation =
            (weights.iter().map(|it| it * it).sum::<f32>() / weights.len() as f32).sqrt();
        assert!((deviation / expected - 1.0).abs() < 0.06, "{kind} {noise:?}: {deviation}");
    }
}

/// Two devices of 100 samples, with 10 steps at the rate 0.1 for each encounter. Ann has ten of those, and Cy one.
fn unequal_encounters() -> TestDir {
    let rows = (0..10)
        .map(|number| format!("ann,{},{},1", if number == 0 { "cy" } else { "bob" }, 2 * number));
    TestDir::of_rows(rows)
        .with("data", json!({ "dataset": "synthetic", "samples": 400, "test_fraction": 0.25 }))
        .with("training.batch_size", 10)
        .with("privacy", private("dp_sgd", 1.0, 1.0))
}

fn epsilons(dir: &TestDir) -> Vec<f64> {
    let query = "SELECT score FROM scores WHERE metric = 'epsilon' AND run = (SELECT max(id) FROM runs) ORDER BY device";
    dir.query(query).lines().map(|it| it.parse().unwrap()).collect()
}

#[test]
fn each_devices_epsilon_goes_by_the_steps_that_it_took() {
    let dir = unequal_encounters();
    let run = dir.run("");
    // Opacus gives these for 100, 90 and 10 steps.
    let is_right = epsilons(&dir)
        .iter()
        .zip([7.8993, 7.5349, 3.4413])
        .all(|(found, expected)| (found - expected).abs() < 1e-3);
    assert!(is_right && epsilons(&dir).len() == 3, "{:?}", epsilons(&dir));
    assert!(
        (number(&run["privacy"]["epsilon"]) - epsilons(&dir)[0]).abs() < 1e-5
            && run["privacy"]["delta"] == 1e-5
    );
    dir.json("report 1 --metric epsilon --output epsilon.svg");
}

#[test]
fn a_given_epsilon_is_met_and_a_budget_is_not_passed() {
    let run = unequal_encounters()
        .without("privacy.noise_multiplier")
        .with("privacy.epsilon", 7.9)
        .run("");
    assert!((7.89..=7.9).contains(&number(&run["privacy"]["epsilon"])), "{run}");
    assert!((number(&run["privacy"]["noise_multiplier"]) - 1.0).abs() < 1e-3);

    let dir = unequal_encounters().with("privacy.budget", 5);
    let run = dir.run("");
    assert!(
        epsilons(&dir)[..2].iter().all(|it| (4.9..=5.0).contains(it))
            && run["privacy"]["devices_stopped"] == 2,
        "{run}"
    );
    assert!(number(&run["train_steps"]) < 100.0);
}

#[test]
fn what_leaves_a_device_unprotected_is_named_before_the_run() {
    let dir = unequal_encounters();
    assert_eq!(dir.json("check scenario.json")["warnings"], json!([]));
    let dir = dir.with("algorithm", json!({ "kind": "oppcl" }));
    dir.call("check scenario.json").assert_ends(0, &["ε does not cover", "label_counts"]);
    assert!(dir.run("")["privacy"]["unprotected"].to_string().contains("label_counts"));
}

#[test]
fn the_audit_finds_what_a_model_has_memorised_unless_noise_hides_it() {
    let data = json!({ "dataset": "synthetic", "samples": 400, "features": 200, "classes": 2, "separation": 0, "test_fraction": 0.75 });
    let dir = TestDir::on("star", 2).with("data", data).with("model", json!({ "kind": "linear" }));
    let dir = dir
        .with("algorithm", json!({ "kind": "centralized", "rounds": 30 }))
        .with("training.learning_rate", 0.1);
    let plain = dir.run("");
    let dir = dir.with("evaluation.membership_audit", true);
    let audited = dir.run("");
    assert!(
        number(&audited["metrics"]["membership_auc"]) > 0.75
            && audited["digest"] == plain["digest"],
        "{audited}"
    );
    assert_eq!(
        dir.json("evaluate 1 --metric membership_tpr")["evaluations"][0]["metrics"]["membership_tpr"],
        audited["metrics"]["membership_tpr"]
    );
    let hidden = dir.with("privacy", private("dp_sgd", 0.1, 30.0)).run("");
    assert!((number(&hidden["metrics"]["membership_auc"]) - 0.5).abs() < 0.1, "{hidden}");
}

#[test]
fn privacy_that_would_not_hold_is_refused() {
    let normalised =
        json!({ "kind": "layers", "layers": [{ "kind": "batch_norm" }, { "kind": "dense" }] });
    for (key, value, words) in [
        ("model", normalised, "batch normalisation"),
        ("algorithm", json!({ "kind": "pso" }), "exact losses"),
        (
            "privacy",
            json!({ "kind": "client", "clip_norm": 1, "epsilon": 1, "noise": "central" }),
            "no server",
        ),
        (
            "partition",
            json!({ "kind": "iid", "with_replacement": true, "samples_per_device": 999 }),
            "counts once",
        ),
        ("privacy.epsilon", json!(3), "privacy.epsilon"),
    ] {
        unequal_encounters().with(key, value).assert_refused("check scenario.json", &[words]);
    }
}

#[test]
fn a_servers_noise_hides_all_of_one_devices_updates_in_a_buffer() {
    let fast = json!({ "count": 1, "hardware": { "speed": 100 } });
    let dir = digits()
        .with("algorithm", json!({ "kind": "fedavg", "rounds": 1, "buffer_updates": 4 }))
        .with("hardware.seconds_per_step", 1);
    let dir = dir
        .with("groups.fast", fast)
        .with("privacy", private("client", 2.0, 1000.0))
        .with("privacy.noise", "central")
        .with_a_run();
    let weights = &dir.model("latest --device server")["0.weight"];
    // The fast device fills the buffer alone, so it weighs 1.
    let deviation = (weights.iter().map(|it| it * it).sum::<f32>() / weights.len() as f32).sqrt();
    assert!((deviation / 2000.0 - 1.0).abs() < 0.06, "{deviation}");
}

#[test]
fn what_a_servers_noise_does_not_reach_is_named() {
    let dir = three_lines()
        .with("algorithm.rounds", 2)
        .with("privacy", private("client", 1.0, 1.0))
        .with("privacy.noise", "central");
    let named = |flags: &str| dir.run(flags)["privacy"]["unprotected"].to_string();
    for flags in [
        "",
        "--set algorithm.edge_aggregators=2",
        "--set algorithm.buffer_updates=2",
        "--set algorithm.kind=parameter-server",
    ] {
        assert!(!named(flags).contains("server"), "{flags}");
    }
    assert!(named("--set algorithm.ditto=1").contains("own models"));
    // Its elastic difference goes back as it is.
    assert!(named("--set algorithm.kind=easgd").contains("besides their noisy mean"));
}

#[test]
fn leaving_out_the_busiest_device_leaves_the_others_their_noise() {
    let dir = unequal_encounters().without("privacy.noise_multiplier").with("privacy.epsilon", 4);
    let [whole, without] =
        ["", r#"--set without.data_of=["ann"]"#].map(|flags| dir.run(flags)["privacy"].take());
    assert!(
        whole["noise_multiplier"] == without["noise_multiplier"]
            && number(&without["epsilon"]) < 3.9,
        "{without}"
    );
}
