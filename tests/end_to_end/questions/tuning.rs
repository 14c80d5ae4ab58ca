//! Settings are chosen by the validation split, and comparisons say how sure they are.

use serde_json::{Value, json};

use super::{assert_numbers, one_round};
use crate::assertions::assert_contains;
use crate::test_dir::{TestDir, number};

/// All training and validation samples are (1, 2), and the test sample is (1, 1). A step at rate r takes
/// the prediction 4r of the way to 2, so what is best for one split is not for the other.
fn at_odds() -> TestDir {
    let dir = one_round("fedavg")
        .with("data.validation_fraction", 0.25)
        .with("evaluation.every_rounds", 1);
    dir.write("train.csv", format!("owner,x,y\n{}", "0,1,2\n1,1,2\n".repeat(4)));
    dir
}

#[test]
fn a_sweep_chooses_by_validation_and_reports_the_test_score_of_its_choice() {
    let (dir, sweep) = (at_odds(), "sweep scenario.json --vary training.learning_rate=0.125,0.25");
    let rows = &dir.json(sweep)["rows"];
    assert_eq!([&rows[0]["chosen"], &rows[1]["chosen"]], [false, true]);
    assert_numbers([&rows[0]["final"]["mean"], &rows[0]["validation"]["mean"]], [0.0, 1.0]);
    let chosen = &dir.json(&format!("{sweep} --chosen"))["rows"];
    assert_eq!(chosen.as_array().unwrap().len(), 1);
    assert_numbers([&chosen[0]["final"]["mean"], &chosen[0]["validation"]["mean"]], [1.0, 0.0]);
    dir.assert_refused(
        &format!("{sweep} --chosen --set data.validation_fraction=null"),
        &["data.validation_fraction"],
    );
}

#[test]
fn best_and_a_target_go_by_validation() {
    // The predictions are 0, 1, 1.5 and 1.75.
    let dir =
        at_odds().with("training.learning_rate", 0.125).with("algorithm.rounds", 3).with_a_run();
    assert_numbers([&dir.json("report 1")["rows"][0]["best"]["mean"]], [0.5625]);
    assert_contains(&dir.call("report 1").stdout, &["at best validation"]);
    let stopped = dir.run("--set stop.score=0.3");
    assert_eq!((&stopped["stopped_by"], &stopped["rounds"]), (&json!("score"), &json!(2)));
}

#[test]
fn intervals_are_students_and_differences_are_taken_seed_by_seed() {
    let variants = json!({ "alone": { "algorithm": { "kind": "local" } }, "together": {} });
    let dir = TestDir::of_four().with("variants", variants);
    let sweep = dir.json("sweep scenario.json --seeds 3 --metric loss");
    let losses = |variant: &str| {
        let points =
            sweep["points"].as_array().unwrap().iter().filter(|it| it["variant"] == variant);
        Vec::from_iter(points.map(|it| number(&it["run"]["metrics"]["loss"])))
    };
    let assert_interval = |found: &Value, values: &[f64]| {
        let mean = values.iter().sum::<f64>() / 3.0;
        let variance = values.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / 2.0;
        // From a table: 97.5% of Student's t with two degrees of freedom.
        let half = 4.302_653 * (variance / 3.0).sqrt();
        assert_numbers(
            [&found["interval"][0], &found["interval"][1]],
            [(mean - half) as f32, (mean + half) as f32],
        );
    };
    let (alone, together, row) = (losses("alone"), losses("together"), &sweep["rows"][1]);
    assert_interval(&row["final"], &together);
    assert_interval(
        &row["difference"],
        &Vec::from_iter(together.iter().zip(&alone).map(|(a, b)| a - b)),
    );
    let other_way =
        &dir.json("report 1-6 --metric loss --baseline together")["rows"][0]["difference"];
    assert_eq!(number(&other_way["mean"]), -number(&row["difference"]["mean"]));

    // Runs that share no seed are not paired.
    dir.run("--set seed=9 --set name=apart");
    assert_eq!(dir.json("report 1-7")["rows"][2]["difference"], Value::Null);
}
