//! Update rules on y = w x + b with the one sample x = 1, y = 0, whose gradient is 2 (w + b) for both.

use jobs::{Op, Optimizer, OptimizerState, Train};
use models::data::{Features, Targets};
use native::NativeBackend;
use serde_json::json;

use crate::fixture::*;

const START: [f32; 2] = [2.0, -0.5];
const ADAM: Optimizer =
    Optimizer::Adam { beta1: 0.9, beta2: 0.999, epsilon: 1e-8, decoupled: false };

fn line(frozen: &[&str]) -> NativeBackend {
    let data = dataset(&[1], 1, Features::Floats(vec![1.0]), Targets::Values(vec![0.0]));
    native(&frozen_workload(json!({"kind": "linear"}), data, frozen).unwrap())
}

#[track_caller]
fn assert_reaches(train: Train, wanted: [f32; 2]) {
    assert_close(&run(&line(&[]), Op::Train(train), &[&START]), &wanted, 2e-6);
}

#[test]
fn weight_decay_is_added_after_clipping() {
    // The gradient (3, 3) is clipped to (1, 1); decay adds (1, -0.25).
    assert_reaches(
        Train { clip_norm: Some(2f32.sqrt()), weight_decay: 0.5, ..sgd(1, 1, 0.1) },
        [1.8, -0.575],
    );
    assert_reaches(Train { clip_norm: Some(100.0), ..sgd(1, 1, 0.1) }, [1.7, -0.8]);
}

#[test]
fn momentum_keeps_its_velocity() {
    let with = |nesterov| Train {
        optimizer: Optimizer::Momentum { momentum: 0.5, nesterov },
        ..sgd(2, 1, 0.1)
    };
    // Gradients 3 and 1.8 make velocities 3 and 3.3.
    assert_reaches(with(false), [2.0 - 0.63, -0.5 - 0.63]);
    // Moves 3 + 1.5; then the gradient is 1.2, the velocity 2.7, and it moves 1.2 + 1.35.
    assert_reaches(with(true), [2.0 - 0.705, -0.5 - 0.705]);
}

#[test]
fn adam_first_moves_by_the_rate_and_adamw_also_shrinks() {
    assert_reaches(Train { optimizer: ADAM, weight_decay: 0.5, ..sgd(1, 1, 0.1) }, [1.9, -0.6]);
    let optimizer = Optimizer::Adam { beta1: 0.9, beta2: 0.999, epsilon: 1e-8, decoupled: true };
    assert_reaches(Train { optimizer, weight_decay: 0.5, ..sgd(1, 1, 0.1) }, [1.8, -0.575]);
}

#[test]
fn adadelta_first_moves_by_the_ratio_of_roots() {
    // √(ε / (0.5 × 9 + ε)) × 3 = 3 / √10 for ε = 0.5.
    let (optimizer, moved) = (Optimizer::Adadelta { rho: 0.5, epsilon: 0.5 }, 3.0 / 10f32.sqrt());
    assert_reaches(Train { optimizer, ..sgd(1, 1, 1.0) }, START.map(|weight| weight - moved));
}

#[test]
fn kept_state_continues_as_if_the_job_had_not_ended() {
    let job = |steps, state| Op::Train(Train { optimizer: ADAM, state, ..sgd(steps, 1, 0.1) });
    let backend = line(&[]);
    let first = try_run(&backend, job(2, OptimizerState::Start), &[&START]).unwrap();
    let second = try_run(
        &backend,
        job(3, OptimizerState::Continue { steps_before: 2 }),
        &[&first[0], &first[1]],
    );
    assert_eq!(second, try_run(&backend, job(5, OptimizerState::Start), &[&START]));
}

#[test]
fn a_frozen_weight_does_not_decay_or_count_towards_clipping() {
    let train = Train { clip_norm: Some(1.0), weight_decay: 0.5, ..sgd(1, 1, 0.1) };
    assert_close(&run(&line(&["0.weight"]), Op::Train(train), &[&START]), &[2.0, -0.575], 1e-6);
}
