//! The jobs that need no model.

use jobs::{Backend, JobId, Op, Task};
use native::NativeBackend;
use serde_json::json;

use crate::fixture::*;

fn backend() -> NativeBackend {
    native(&workload(json!({"kind": "linear"}), regression(&[1], 1, 1)))
}

#[test]
fn a_combination_is_one_chain_of_fused_multiply_adds() {
    let backend = backend();
    let inputs = [0, 1, 2].map(|device| {
        run(&backend, Op::Uniform { len: 5000, draw: jobs::Draw { device, counter: 0 } }, &[])
    });
    assert!(inputs.concat().iter().all(|value| (0.0..1.0).contains(value)));
    let [a, b, c] = &inputs;
    let wanted =
        Vec::from_iter((0..5000).map(|at| c[at].mul_add(0.7, b[at].mul_add(-0.3, a[at] * 0.1))));
    let task = task(Op::Combine([0.1, -0.3, 0.7][..].into()), &[a, b, c]);
    // The clone shares its inputs, so it copies; the original then works in place.
    for task in [task.clone(), task] {
        assert_same_bits(&backend.run(task).unwrap()[0].to_host().unwrap(), &wanted, "combine");
    }
}

#[test]
fn small_ops_give_what_they_say() {
    let backend = backend();
    assert_eq!(run(&backend, Op::Literal([1.0, 2.0].into()), &[]), [1.0, 2.0]);
    assert_eq!(run(&backend, Op::Fill { len: 2, value: 3.0 }, &[]), [3.0, 3.0]);
    assert_eq!(run(&backend, Op::Multiply, &[&[2.0, 3.0], &[4.0, -1.0]]), [8.0, -3.0]);
    assert_eq!(run(&backend, Op::Norm, &[&[2.0; 25]]), [10.0]);
    assert_close(&run(&backend, Op::Norm, &[&[3e30, 4e30]]), &[5e30], 1e24);
}

#[test]
fn nan_never_wins_a_choice() {
    let nan = f32::NAN;
    for (left, right, first) in [
        (1.0, 2.0, true),
        (2.0, 2.0, false),
        (nan, 2.0, false),
        (1.0, nan, true),
        (nan, nan, false),
    ] {
        let chosen = run(&backend(), Op::ChooseIfLess, &[&[left], &[right], &[1.0], &[0.0]]);
        assert_eq!(chosen == [1.0], first, "{left} < {right}");
    }
}

#[test]
fn inputs_of_the_wrong_length_or_number_are_refused() {
    let cases: [(Op, &[&[f32]]); 5] = [
        (Op::Multiply, &[&[1.0], &[1.0, 2.0]]),
        (Op::Combine([][..].into()), &[]),
        (Op::ChooseIfLess, &[&[], &[1.0], &[1.0], &[1.0]]),
        (Op::Train(sgd(1, 1, 0.1)), &[&[1.0]]),
        (gradient(1), &[]),
    ];
    for (op, inputs) in cases {
        assert!(try_run(&backend(), op, inputs).unwrap_err().0.contains("but the inputs have"));
    }
}

#[test]
fn the_earliest_job_that_diverged_is_reported() {
    let (backend, nan): (_, &[f32]) = (backend(), &[f32::NAN]);
    let run = |job, op, inputs: &[&[f32]]| {
        backend.run(Task { job: Some(JobId(job)), ..task(op, inputs) }).unwrap()
    };
    run(1, Op::ChooseIfLess, &[nan; 4]);
    run(2, Op::Fill { len: 40, value: f32::MAX }, &[]);
    assert_eq!(backend.first_non_finite(), Ok(None));
    run(9, Op::Norm, &[nan]);
    run(5, Op::Train(sgd(9, 1, 1e30)), &[&[1.0, 1.0]]);
    run(7, Op::Multiply, &[&[f32::MAX], &[-2.0]]);
    assert_eq!(backend.first_non_finite(), Ok(Some(JobId(5))));
}
