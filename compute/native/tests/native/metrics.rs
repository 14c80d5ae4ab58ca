//! Metrics against hand calculations.

use jobs::{Metric, Split};
use models::data::{Features, Targets};
use serde_json::json;

use crate::fixture::*;

const METRICS: [Metric; 5] =
    [Metric::Loss, Metric::Accuracy, Metric::MacroF1, Metric::Mse, Metric::Mae];

fn scores(targets: Targets, width: usize, outputs: &[f32]) -> Vec<f32> {
    let workload = workload(
        json!({"kind": "linear"}),
        dataset(&[1], width, Features::Floats(vec![]), targets),
    );
    let mut scorer = workload.scorer(Split::Test, &METRICS);
    scorer.add(0.., outputs);
    scorer.finish().to_vec()
}

#[test]
fn labels_are_scored_as_by_hand() {
    // Predicts 0, 1 and, from a tie, 0. Label 2 neither occurs nor is predicted.
    let outputs = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0];
    let loss = (2.0 * (1f32.exp() + 2.0).ln() - 2.0 + 3f32.ln()) / 3.0;
    let wanted = [loss, 2.0 / 3.0, 2.0 / 3.0, 1.0 / 9.0, 1.0 / 9.0];
    assert_close(&scores(Targets::Labels(vec![0, 1, 1]), 3, &outputs), &wanted, 1e-6);
}

#[test]
fn a_confident_mistake_has_a_finite_loss() {
    assert_eq!(scores(Targets::Labels(vec![1]), 2, &[500.0, -500.0])[..3], [1000.0, 0.0, 0.0]);
}

#[test]
fn regression_has_errors_but_no_accuracy() {
    let scores = scores(Targets::Values(vec![1.0, 2.0, 3.0, 4.0]), 2, &[1.0, 4.0, 2.0, 1.0]);
    assert_eq!([scores[0], scores[3], scores[4]], [3.5, 3.5, 1.5]);
    assert!(scores[1].is_nan() && scores[2].is_nan());
}

#[test]
fn no_samples_score_nan() {
    assert_same_bits(&scores(Targets::Labels(vec![]), 2, &[]), &[f32::NAN; 5], "no samples");
}
