//! The line of `TestDir::by_hand` on a star, and its gradients as a textbook gives them.

use serde_json::{Value, json};

use crate::test_dir::TestDir;

pub type Line = [f32; 2];

/// Device 0 takes 1 s for a step, and device 1 takes 2.5 s.
pub fn star(kind: &str, algorithm: Value) -> TestDir {
    TestDir::by_hand(&[])
        .on_graph("star", 2)
        .with("algorithm", algorithm)
        .with("algorithm.kind", json!(kind))
        .with("hardware.seconds_per_step", 1)
        .with("groups", json!({ "slow": { "devices": ["1"], "hardware": { "speed": 0.4 } } }))
}

pub fn gradient(device: usize, [w, b]: Line) -> Line {
    let samples: &[_] = [&[(1.0, 2.0)][..], &[(2.0, 1.0), (3.0, 3.0), (1.0, 0.0)]][device];
    let term = |&(x, y): &(f32, f32)| (2.0 / samples.len() as f32 * (w * x + b - y), x);
    samples.iter().map(term).fold([0.0; 2], |[dw, db], (error, x)| [dw + error * x, db + error])
}

pub fn sum(terms: &[(f32, Line)]) -> Line {
    [0, 1].map(|i| terms.iter().map(|(weight, line)| weight * line[i]).sum())
}

pub fn trained(device: usize, line: Line) -> Line {
    sum(&[(1.0, line), (-0.1, gradient(device, line))])
}
