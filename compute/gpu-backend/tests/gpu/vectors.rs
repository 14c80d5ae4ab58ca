//! Functions of elements, steps, cuts and sums, against the `native` backend.

use std::ops::Range;
use std::sync::Arc;

use gpu_backend::GpuOptions;
use jobs::{Backend, Binary, JobId, Op, OptimizerState, Step, Task, Unary, Value};
use keyed_random::Random;
use native::Workload;
use serde_json::json;

use crate::fixture::{
    OPTIMIZERS, assert_close, cnn, counter, host, imitating_hardware, mlp, noise, numbers, open,
    resident, step, task,
};

const INFINITY: f32 = f32::INFINITY;
const PAIRS: [Binary; 5] = [Binary::Times, Binary::Over, Binary::Min, Binary::Max, Binary::Greater];

/// Zero, subnormal, ordinary, huge and non-finite numbers of both signs.
fn edges() -> Vec<f32> {
    let sizes = [
        0.0,
        1e-45,
        1e-40,
        f32::MIN_POSITIVE,
        1e-20,
        0.3,
        0.5,
        0.9999,
        1.0,
        1.0001,
        2.0,
        3.0,
        9.0,
        88.0,
        89.0,
        100.0,
        16_777_215.0,
        1e20,
        3e38,
        INFINITY,
        f32::NAN,
    ];
    sizes.into_iter().flat_map(|size| [size, -size]).collect()
}

/// The results of `tasks` on the GPU, where their inputs are put first, and as `native` computes them.
fn both(workload: &Arc<Workload>, tasks: &[Task]) -> [Vec<Vec<f32>>; 2] {
    let gpu = open(workload, GpuOptions::default());
    let moved = |it: &Task| task(it.op.clone(), it.inputs.iter().map(|it| resident(&gpu, it)));
    let found = gpu.run_batch(0, tasks.iter().map(moved).collect()).unwrap();
    assert_eq!(counter(&gpu, "read_backs"), 0);
    let on_host = |it: &Task| workload.run_vector_op(&it.op, it.inputs.clone()).unwrap();
    [numbers(&found), numbers(&tasks.iter().map(on_host).collect::<Vec<_>>())]
}

/// Each element is within `tolerance` of its own size, and has the same sign even if it is zero.
fn assert_agree(tasks: &[Task], tolerance: f32) {
    let [found, expected] = both(&mlp(), tasks);
    for ((task, found), expected) in tasks.iter().zip(found).zip(expected) {
        assert_eq!(found.len(), expected.len(), "{:?}", task.op);
        for (at, (found, expected)) in found.into_iter().zip(expected).enumerate() {
            let slack = if tolerance > 0.0 { tolerance * expected.abs() + 1e-45 } else { 0.0 };
            let is_near = found == expected || (found - expected).abs() <= slack.min(f32::MAX);
            // A dot product that underflows is +0 here.
            let has_sign = found.is_sign_negative() == expected.is_sign_negative();
            let agrees = is_near && (has_sign || task.op == Op::Dot);
            assert!(
                agrees || (found.is_nan() && expected.is_nan()),
                "{:?}[{at}]: {found:e} ≠ {expected:e}",
                task.op
            );
        }
    }
}

/// Each rule on the edge cases, on numbers of every size, on those near 1, and on one or none.
fn maps(rules: impl IntoIterator<Item = Unary>) -> Vec<Task> {
    let mut random = Random::shared(1, "any bits");
    let any: Vec<f32> = (0..700).map(|_| f32::from_bits(random.bits())).collect();
    let inputs = [host(&edges()), host(&any), noise(1, 300), host(&[-2.5]), host(&[])];
    rules.into_iter().flat_map(|rule| inputs.clone().map(|it| task(Op::Map(rule), [it]))).collect()
}

#[test]
fn magnitudes_signs_and_clamps_are_exact() {
    let bounds = [(-0.5, 3.0), (0.0, 0.0), (1e-40, INFINITY), (-INFINITY, -1.0)];
    let clamps = bounds.map(|(low, high)| Unary::Clamp { low, high });
    assert_agree(&maps([Unary::Abs, Unary::Sign].into_iter().chain(clamps)), 0.0);
}

#[test]
fn roots_exponentials_logarithms_and_additions_agree_element_by_element() {
    let additions = [0.5, -3e38, INFINITY, f32::NAN].map(Unary::Plus);
    assert_agree(&maps([Unary::Sqrt, Unary::Ln].into_iter().chain(additions)), 1e-6);
    // The rounding of an exponent near 100 is magnified a hundred times.
    assert_agree(&maps([Unary::Exp]), 1e-5);
}

#[test]
fn powers_agree_for_every_kind_of_base_and_exponent() {
    assert_agree(&maps(edges().into_iter().chain([8.0, -8.0]).map(Unary::Power)), 3e-5);
    let whole = |exponent| task(Op::Map(Unary::Power(exponent)), [host(&[-3.0, 7.0, 10.0])]);
    assert_agree(&[1.0, 2.0, 3.0].map(whole), 0.0);
}

#[test]
fn functions_of_pairs_agree_on_every_pair_of_edge_cases() {
    let edges = edges();
    let (left, right): (Vec<_>, Vec<_>) =
        edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b))).unzip();
    let mut inputs = vec![[host(&left), host(&right)], [noise(1, 300), noise(2, 300)]];
    inputs.extend(edges.iter().map(|&scalar| [host(&edges), host(&[scalar])]));
    inputs.extend([[host(&[]), host(&[])], [host(&[]), noise(1, 1)], [noise(1, 1), noise(2, 1)]]);
    let zips = |rules: &[Binary]| -> Vec<Task> {
        let of = |&rule| inputs.iter().map(move |inputs| task(Op::Zip(rule), inputs.clone()));
        rules.iter().flat_map(of).collect()
    };
    assert_agree(&zips(&PAIRS[..2]), 5e-7);
    assert_agree(&zips(&PAIRS[2..]), 0.0);
}

#[test]
fn steps_agree_on_any_stretch_and_leave_running_statistics_out() {
    let workload = cnn(json!({"kind": "batch_norm"}));
    let (weights, gap) = (workload.network().len(), workload.trainable()[0].end);
    assert!(gap + 2 < workload.trainable()[1].start);
    let states = [
        OptimizerState::Discard,
        OptimizerState::Start,
        OptimizerState::Continue { steps_before: 4 },
    ];
    let mut tasks = Vec::new();
    for range in [0..weights, 5..gap + 1, gap + 1..weights, gap..gap + 2, 3..4, weights..weights] {
        // Were it counted, this gradient would clip all others to nothing.
        let mut gradient = noise(2, weights).into_floats().unwrap();
        gradient[gap..gap + 2].copy_from_slice(&[1e9, f32::NAN]);
        for (optimizer, state) in OPTIMIZERS.into_iter().flat_map(|it| states.map(|of| (it, of))) {
            let mut inputs = vec![noise(1, range.len()), host(&gradient[range.clone()])];
            if state == states[2] {
                let sizes = noise(3, range.len() * optimizer.state_vectors()).to_host().unwrap();
                inputs.push(host(&sizes.iter().map(|it| it.abs()).collect::<Vec<_>>()));
            }
            for clip_norm in [None, Some(0.5), Some(1e3)] {
                let step = Step { start: range.start as u32, clip_norm, ..step(optimizer, state) };
                tasks.push(task(Op::Step(step), inputs.clone()));
            }
        }
    }
    let [found, expected] = both(&workload, &tasks);
    assert_close(&found, &expected);
}

#[test]
fn steps_pass_on_zero_and_non_finite_gradients() {
    let mut tasks = Vec::new();
    for (optimizer, clip_norm) in
        OPTIMIZERS.into_iter().flat_map(|it| [(it, None), (it, Some(1.0))])
    {
        let op = Op::Step(Step { clip_norm, ..step(optimizer, OptimizerState::Discard) });
        let gradients = [[0.0, 0.0], [f32::NAN, 1.0], [-INFINITY, 1.0]];
        tasks.extend(gradients.map(|it| task(op.clone(), [host(&[1.0, -2.0]), host(&it)])));
    }
    assert_agree(&tasks, 1e-5);
}

#[test]
fn picks_puts_and_joins_are_exact() {
    let (long, short) = (noise(1, 9000), host(&edges()));
    let sparse: Vec<_> =
        (0..40).map(|at| 3 * at..3 * at + 1).chain([200..200, 300..8999]).collect();
    let mut tasks = Vec::new();
    for (tensor, places) in [
        (&long, sparse),
        (&short, vec![0..3, 3..4, 30..42]),
        (&short, vec![Range { start: 41, end: 42 }]),
        (&short, vec![]),
        (&host(&[]), vec![]),
    ] {
        let values = noise(2, places.iter().map(Range::len).sum());
        tasks.push(task(Op::Pick(places.clone().into()), [tensor.clone()]));
        tasks.push(task(Op::Put(places.into()), [tensor.clone(), values]));
    }
    let joins =
        [vec![short.clone(), host(&[]), long, short], vec![noise(1, 1)], vec![host(&[])], vec![]];
    tasks.extend(joins.map(|inputs| task(Op::Join, inputs)));
    assert_agree(&tasks, 0.0);
}

#[test]
fn a_pick_of_more_runs_than_one_dispatch_takes_is_whole() {
    let places = (0..70_000).map(|at| 2 * at..2 * at + 1).collect();
    let [found, expected] = both(&mlp(), &[task(Op::Pick(places), [noise(1, 140_000)])]);
    assert!(found == expected);
}

#[test]
fn sums_and_dot_products_agree_at_any_length() {
    let of_len = |len| {
        let ramp = host(&(0..len).map(|at| (at % 7) as f32 - 1.3).collect::<Vec<_>>());
        let other = host(&(0..len).map(|at| (at % 5) as f32 + 0.7).collect::<Vec<_>>());
        [task(Op::Sum, [ramp.clone()]), task(Op::Dot, [ramp, other])]
    };
    assert_agree([0, 1, 255, 8192, 8193, 257 * 8192].map(of_len).as_flattened(), 1e-5);
}

#[test]
fn sums_overflow_only_if_their_result_does() {
    let edges = edges();
    let pairs = edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b)));
    let mut tasks: Vec<_> = pairs.map(|(a, b)| task(Op::Dot, [host(&[a]), host(&[b])])).collect();
    let sums: [&[f32]; 7] = [
        &[3e38, -3e38, 3e38],
        &[3e38, 3e38],
        &[3e38, 3e38, -INFINITY],
        &[INFINITY, -INFINITY],
        &[1.0, f32::NAN],
        &[1e-40, 2e-40],
        &[1e29, 1e28],
    ];
    tasks.extend(sums.map(|terms| task(Op::Sum, [host(terms)])));
    tasks.push(task(Op::Dot, [host(&[1e30, 1e30, 2.0]), host(&[1e30, -1e30, 3.0])]));
    assert_agree(&tasks, 1e-6);
}

#[test]
fn each_kind_of_job_is_blamed_for_a_non_finite_result_and_only_for_that() {
    let gpu = open(&mlp(), GpuOptions::default());
    let on_gpu = |values: &[f32]| resident(&gpu, &host(values));
    let [fine, huge, broken] = [[1.0, 0.0], [3e38, 3e38], [1.0, f32::NAN]].map(|it| on_gpu(&it));
    let pick = |start| Op::Pick([Range { start, end: start + 1 }].into());
    let run = |job, op: &Op, inputs: &[&Value]| {
        let task = task(op.clone(), inputs.iter().copied().cloned());
        gpu.run(Task { job: Some(JobId(job)), ..task }).unwrap();
    };
    run(0, &pick(0), &[&broken]);
    run(0, &Op::Zip(Binary::Greater), &[&broken, &fine]);
    assert_eq!(gpu.first_non_finite(), Ok(None));
    let culprits: [(Op, &[&Value]); 8] = [
        (Op::Map(Unary::Ln), &[&fine]),
        (Op::Zip(Binary::Over), &[&huge, &fine]),
        // Only the state overflows.
        (Op::Step(step(OPTIMIZERS[3], OptimizerState::Start)), &[&fine, &on_gpu(&[1e30, 0.0])]),
        (pick(1), &[&broken]),
        (Op::Put([].into()), &[&broken, &host(&[])]),
        (Op::Join, &[&fine, &broken]),
        (Op::Sum, &[&huge]),
        (Op::Dot, &[&huge, &huge]),
    ];
    for (job, (op, inputs)) in (0..100).rev().zip(culprits) {
        run(job, &op, inputs);
        assert_eq!(gpu.first_non_finite(), Ok(Some(JobId(job))), "{op:?}");
    }
}

#[test]
fn jobs_too_long_for_a_buffer_run_on_the_cpu() {
    let gpu = imitating_hardware(&mlp(), 4000);
    let (part, long) = (resident(&gpu, &host(&[2.0; 400])), host(&[2.0; 1200]));
    let tasks = vec![
        task(Op::Join, [part.clone(), part.clone(), part]),
        task(Op::Map(Unary::Plus(1.0)), [long.clone()]),
        task(Op::Sum, [long]),
    ];
    let found = numbers(&gpu.run_batch(0, tasks).unwrap());
    assert_eq!(found, [vec![2.0; 1200], vec![3.0; 1200], vec![2400.0]]);
}
