//! One run's scores by split, group, class and a user's metric, while it runs and afterwards.

use serde_json::json;
use swarm_sim::{App, Better, Moment, Predictions, RescoringOptions, Scored, Simulation};

use super::{assert_numbers, one_round};
use crate::assertions::assert_contains;
use crate::test_dir::{TestDir, number};

#[test]
fn each_device_is_scored_on_the_test_split_and_on_its_own_training_samples() {
    let dir = one_round("local")
        .with("evaluation", json!({ "on": ["test", "train"], "every_rounds": 1 }));
    let run = dir.with("groups.first", json!({ "devices": [0] })).run("");
    // Device 0 is off by 0.2 on the test sample, and by 1.2 on its own. Device 1 is off by 0, and by
    // 11/15, 8/15 and 1.
    let own = (121.0 + 64.0 + 225.0) / 225.0 / 3.0;
    assert_numbers(
        [&run["metrics"]["mse"], &run["splits"]["train"]["loss"], &run["groups"]["first"]["mse"]],
        [0.02, (1.44 + own) / 2.0, 0.04],
    );
    assert_numbers([&run["all_metrics"]["train/groups/first/mse"]], [1.44]);
}

#[test]
fn the_devices_own_models_stand_beside_the_servers_and_training_loss_is_a_curve() {
    let settings = json!({ "on": ["test", "train"], "every_rounds": 1, "device_models": true });
    let dir = one_round("fedavg").with("evaluation", settings);
    let run = dir.run("");
    assert_numbers([&run["metrics"]["mse"], &run["device_models"]["mse"]], [0.0025, 0.02]);
    // From the mean of 2², 1², 3² and 0², to that of 1.05², 0.6², 0.75² and 0.95².
    let curve = dir.query(
        "SELECT round(mean, 4) FROM metrics WHERE metric = 'train/loss' ORDER BY evaluation",
    );
    assert_eq!(Vec::from_iter(curve.lines()), ["3.5", "0.7319"]);
}

#[test]
fn a_servers_model_is_scored_on_each_groups_own_training_samples() {
    let dir = one_round("fedavg").with("evaluation.on", json!(["test", "train"]));
    let run = dir.with("groups.first", json!({ "devices": [0] })).run("");
    assert_numbers([&run["all_metrics"]["train/groups/first/mse"]], [1.05 * 1.05]);
}

/// A model that says `a` for a positive x and else `b`, and barely learns.
fn signs() -> TestDir {
    let dir = one_round("local");
    dir.write("train.csv", "owner,x,y\n0,1,a\n1,-1,b/c\n");
    dir.write("test.csv", "owner,x,y\n0,1,a\n0,2,a\n0,3,a\n0,-1,a\n0,-2,b/c\n0,4,b/c\n");
    dir.write_linear("zero.safetensors", &[1.0, -1.0], &[0.0, 0.0]);
    dir.with("data.task", "classification").with("training.learning_rate", 1e-9)
}

#[test]
fn each_class_has_its_accuracy_in_the_result_and_in_the_export() {
    let dir = signs().with("evaluation.by_class", true);
    let run = dir.run("");
    assert_numbers(
        [&run["classes"]["a"]["accuracy"], &run["classes"]["b/c"]["accuracy"]],
        [0.75, 0.5],
    );
    assert_contains(
        &dir.call("evaluate 1 --on test,train --by-class").stdout,
        &["a on test: accuracy 0.75", "a on train: accuracy 1"],
    );
    dir.json("export 1 --scores scores.csv");
    assert_contains(
        &dir.read("scores.csv"),
        &[",1,test,a,classes/a/accuracy,0.75\n", ",0,test,b/c,classes/b/c/accuracy,0.5\n"],
    );
}

#[test]
fn a_metric_of_ones_own_is_scored_in_a_run_and_afterwards() {
    // The greatest lead of a wrong label, which is 4 - -4.
    let worst = |it: &Predictions| {
        let leads = it
            .rows()
            .zip(it.labels)
            .map(|(row, &label)| row[1 - label as usize] - row[label as usize]);
        leads.fold(0.0, f32::max).into()
    };
    let (dir, app) = (signs(), App::new().metric("worst", Better::Lower, worst));
    let simulation = || Simulation::from_file(dir.path("scenario.json")).app(app.clone());
    let plain = simulation().record(dir.path("swarm-sim.db")).unwrap();
    let scored = simulation()
        .set("evaluation.metrics", json!(["worst"]))
        .record(dir.path("swarm-sim.db"))
        .unwrap();
    assert_eq!((scored.score("worst"), scored.digest()), (Some(8.0), plain.digest()));

    let options = RescoringOptions {
        on: vec![Scored::Test, Scored::Train],
        metrics: vec!["worst".to_owned()],
        moments: vec![Moment::Round(0)],
        ..Default::default()
    };
    let means = &plain.evaluate(&options).unwrap().evaluations[0].breakdown.all_metrics;
    assert_eq!(json!(means), json!({ "worst": 8.0, "train/worst": 0.0 }));
    // The standard program reads its scores, and cannot compute them.
    assert_eq!(dir.json("report 2 --metric worst")["rows"][0]["final"]["mean"], 8.0);
    dir.assert_refused("evaluate 1 --metric worst", &["no metric \"worst\"", "App::metric"]);
}

#[test]
fn a_diverged_device_leaves_the_others_their_score_and_is_counted() {
    let wild = json!({ "devices": [1], "training": { "learning_rate": 1e30, "epochs": 4 } });
    let dir = one_round("local").with("groups.wild", wild);
    let run = dir.run("");
    assert_contains(&dir.call("evaluate 1").stdout, &["without 1 device(s)"]);
    dir.assert_refused("contributions 1", &["run 1 diverged"]);
    assert_numbers([&run["metrics"]["mse"]], [0.04]);
    assert_eq!(
        (&run["devices_diverged"], &run["warnings"][0]["kind"]),
        (&json!(1), &json!("diverged"))
    );
}

#[test]
fn evaluate_gives_the_scores_of_a_run_that_had_asked_for_them() {
    let dir = TestDir::lengthy()
        .with("trace.encounters", 200)
        .with("recording.checkpoint_every_steps", 500);
    let dir = dir
        .with("data.validation_fraction", 0.1)
        .with("partition", json!({ "kind": "iid", "held_out_fraction": 0.2 }));
    let plain = dir.run("");
    let asked = dir.run(
        r#"--set evaluation.on=["held_out","validation","train"] --set evaluation.by_class=true"#,
    );
    assert_eq!(plain["digest"], asked["digest"]);
    let flags = "--on held_out,validation,train --by-class";
    let at_end = dir.json(&format!("evaluate 1 {flags}"));
    assert_eq!(
        (&at_end["all_metrics"], &at_end["jobs_redone"]),
        (&asked["all_metrics"], &json!(0))
    );

    let curve = dir.json(&format!("evaluate 1 {flags} --curve --output curve.csv"));
    let stored = dir.query("SELECT printf('%!.17g', mean) FROM metrics WHERE run = 2 AND metric = 'train/loss' ORDER BY evaluation");
    let found = curve["evaluations"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| number(&it["all_metrics"]["train/loss"]));
    assert_eq!(
        Vec::from_iter(found),
        Vec::from_iter(stored.lines().map(|it| it.parse::<f64>().unwrap()))
    );
    assert!(dir.read("curve.csv").starts_with("evaluation,time,device,split,class,metric,score\n"));

    let late = dir.json(&format!("evaluate 1 {flags} --at 160"));
    assert_eq!(late["all_metrics"], curve["evaluations"][4]["all_metrics"]);
    assert!(
        2.0 * number(&late["jobs_redone"]) < number(&curve["jobs_redone"]),
        "{} of {}",
        late["jobs_redone"],
        curve["jobs_redone"]
    );
}

#[test]
fn a_score_that_cannot_be_had_is_refused_with_its_remedy() {
    let dir = one_round("local").with_a_run();
    for (command, words) in [
        ("evaluate 1 --on validation", "data.validation_fraction"),
        ("evaluate 1 --on test,test", "twice"),
        ("evaluate 1 --by-class", "no one label"),
        ("evaluate 1 --device-models", "no server"),
        ("evaluate 1 --metric accuracy", "only loss, mae, mse"),
        ("evaluate 1 --metric train/loss", "--on"),
        ("evaluate 1 --round 9", "round"),
        ("evaluate 1 --output train.csv", "input"),
        ("report 1 --metric train/loss", "train"),
    ] {
        dir.assert_refused(command, &[words]);
    }
}

#[test]
fn a_pipelines_stages_have_no_models_to_score() {
    let (dir, run) = (TestDir::new(&[]), "run pipeline-gpipe-digits --set algorithm.rounds=1");
    for key in ["device_models=true", "models=devices"] {
        dir.assert_refused(&format!("{run} --set evaluation.{key}"), &["holds only some layers"]);
    }
    dir.json(run);
    dir.assert_refused("evaluate 1 --device-models", &["holds only some layers"]);
}
