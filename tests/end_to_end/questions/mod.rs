//! What a reviewer asks of a run: other scores, honest tuning, what-ifs, and the paper's artifact.

mod bundles;
mod contributions;
mod paper;
mod scores;
mod tuning;
mod what_if;

use serde_json::{Value, json};

use crate::assertions::assert_close;
use crate::test_dir::{TestDir, number};

/// One round on the two devices of [`TestDir::by_hand`]. Its step takes device 0 to 0.4x + 0.4 and device 1 to
/// 11/15 x + 4/15. Weighed by their samples, their mean is 0.65x + 0.3.
fn one_round(kind: &str) -> TestDir {
    TestDir::by_hand(&[])
        .on_graph("star", 2)
        .with("algorithm", json!({ "kind": kind, "rounds": 1 }))
}

#[track_caller]
fn assert_numbers<const N: usize>(found: [&Value; N], expected: [f32; N]) {
    assert_close(&found.map(|it| number(it) as f32), &expected);
}
