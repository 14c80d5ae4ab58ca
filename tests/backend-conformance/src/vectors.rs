//! The jobs that need no model, against values worked out by hand.

use diagnostic::diagnostic;
use jobs::{Binary, Compressor, Op, Task, Unary};
use smallvec::smallvec;

use crate::chain::{describe, host, results, task};
use crate::compare::{close, identical};
use crate::fixtures::draw;
use crate::{Checked, Subject, purity};

type Comparison = fn(&[f32], &[f32]) -> Checked;

pub(crate) fn expect(
    subject: &Subject,
    compare: Comparison,
    table: Vec<(Task, Vec<f32>)>,
) -> Checked {
    for (row, (task, expected)) in table.iter().enumerate() {
        compare(&results(subject.backend, task.clone())?[0], expected)
            .map_err(|problem| diagnostic!("row {row} ({}): {problem}", describe(task)))?;
    }
    purity::check(subject.backend, table.into_iter().map(|(task, _)| task), false)
}

pub(crate) fn sources(subject: &Subject) -> Checked {
    let uniform = subject.fixtures.floats("uniform");
    let literal = [1.5, -0.0, 3e38, -7.25e-20];
    let initial = subject.workload.initial_weights(draw(3)).to_vec();
    let table = vec![
        (task(Op::Initialize(draw(3)), []), initial),
        (task(Op::Literal(literal.into()), []), literal.to_vec()),
        (task(Op::Literal([].into()), []), vec![]),
        (task(Op::Fill { len: 67, value: -2.5 }, []), vec![-2.5; 67]),
        (task(Op::Fill { len: 0, value: 1.0 }, []), vec![]),
        (task(Op::Uniform { len: 1, draw: draw(0) }, []), uniform[..1].to_vec()),
        (task(Op::Uniform { len: uniform.len() as u32, draw: draw(0) }, []), uniform),
    ];
    expect(subject, identical, table)?;
    // Box-Muller on pairs of 53-bit draws from `words("normal", 5, 0)` in `pytorch/streams.py`.
    let normal = vec![0.983_828, -1.324_033, 0.826_154, -0.380_519];
    expect(subject, close, vec![(task(Op::Normal { len: 4, draw: draw(0) }, []), normal)])
}

pub(crate) fn arithmetic(subject: &Subject) -> Checked {
    let (a, b, c) = (host(&[1.0, -2.0, 2.0]), host(&[4.0, 0.5, -3.0]), host(&[8.0, 8.0, 0.0]));
    let three = Op::Combine(smallvec![2.0, -1.0, 0.25]);
    let table = vec![
        (task(Op::Combine(smallvec![-3.0]), [a.clone()]), vec![-3.0, 6.0, -6.0]),
        (task(Op::Combine(smallvec![0.5, 0.5]), [a.clone(), b.clone()]), vec![2.5, -0.75, -0.5]),
        (task(three, [a.clone(), b.clone(), c]), vec![0.0, -2.5, 7.0]),
        (task(Op::Combine(smallvec![1.0, 2.0]), [a.clone(), a.clone()]), vec![3.0, -6.0, 6.0]),
        (task(Op::Combine(smallvec![1.0, 2.0]), [host(&[]), host(&[])]), vec![]),
        (task(Op::Multiply, [a.clone(), b.clone()]), vec![4.0, -1.0, -6.0]),
        (task(Op::Multiply, [b.clone(), b.clone()]), vec![16.0, 0.25, 9.0]),
        (task(Op::Function { name: "sums".into(), len: 3 }, [a.clone(), b]), vec![1.0, 1.5, 0.0]),
        (task(Op::Norm, [a]), vec![3.0]),
        (task(Op::Norm, [host(&[-4.0])]), vec![4.0]),
        (task(Op::Norm, [host(&[0.0; 5])]), vec![0.0]),
        (task(Op::Norm, [host(&[])]), vec![0.0]),
    ];
    expect(subject, close, table)
}

/// Longer than any tile or workgroup, and with more inputs than a shader can bind.
pub(crate) fn long(subject: &Subject) -> Checked {
    const LEN: usize = 10_007;
    let sawtooth = |scale: f32| (0..LEN).map(|at| (at % 5) as f32 * scale).collect::<Vec<_>>();
    let squares = sawtooth(1.0).iter().map(|it| it * it * 2.0).collect();
    // The mean of 1, 2, …, 40 is 20.5.
    let inputs = (1..=40).map(|scale| host(&sawtooth(scale as f32)[..1031])).collect();
    let mean = Task { job: None, op: Op::Combine(smallvec![0.025; 40]), inputs };
    let table = vec![
        (mean, sawtooth(20.5)[..1031].to_vec()),
        (task(Op::Multiply, [host(&sawtooth(1.0)), host(&sawtooth(2.0))]), squares),
        // 2,001 whole teeth of 0 + 1 + 4 + 9 + 16, and then 0 + 1.
        (task(Op::Norm, [host(&sawtooth(1.0))]), vec![60_031_f32.sqrt()]),
    ];
    expect(subject, close, table)
}

pub(crate) fn element_wise(subject: &Subject) -> Checked {
    let (a, b) = (|| host(&[4.0, -1.0, 0.0]), || host(&[2.0, 4.0, -8.0]));
    let map = |rule, expected: [f32; 3]| (task(Op::Map(rule), [a()]), expected.to_vec());
    let zip = |rule, expected: [f32; 3]| (task(Op::Zip(rule), [a(), b()]), expected.to_vec());
    let table = vec![
        map(Unary::Abs, [4.0, 1.0, 0.0]),
        map(Unary::Sign, [1.0, -1.0, 0.0]),
        map(Unary::Exp, [54.598_15, 0.367_879, 1.0]),
        map(Unary::Power(3.0), [64.0, -1.0, 0.0]),
        map(Unary::Plus(0.5), [4.5, -0.5, 0.5]),
        map(Unary::Clamp { low: -0.5, high: 3.0 }, [3.0, -0.5, 0.0]),
        (task(Op::Map(Unary::Sqrt), [host(&[9.0, 0.25])]), vec![3.0, 0.5]),
        (task(Op::Map(Unary::Ln), [host(&[1.0, 3.0])]), vec![0.0, 1.098_612]),
        zip(Binary::Times, [8.0, -4.0, 0.0]),
        zip(Binary::Over, [2.0, -0.25, 0.0]),
        zip(Binary::Min, [2.0, -1.0, -8.0]),
        zip(Binary::Max, [4.0, 4.0, 0.0]),
        zip(Binary::Greater, [1.0, 0.0, 1.0]),
        (task(Op::Zip(Binary::Over), [a(), host(&[2.0])]), vec![2.0, -0.5, 0.0]),
        (task(Op::Sum, [b()]), vec![-2.0]),
        (task(Op::Dot, [a(), b()]), vec![4.0]),
        // The model has two outputs, and e to the 1.098612 is 3.
        (task(Op::Softmax, [host(&[0.0, 1.098_612, 7.0, 7.0])]), vec![0.25, 0.75, 0.5, 0.5]),
    ];
    expect(subject, close, table)
}

pub(crate) fn slicing(subject: &Subject) -> Checked {
    let (five, three) = (|| host(&[1.0, 2.0, 3.0, 4.0, 5.0]), || host(&[7.0, 8.0, 9.0]));
    let table = vec![
        (task(Op::Pick([0..1, 3..5].into()), [five()]), vec![1.0, 4.0, 5.0]),
        (task(Op::Pick([].into()), [five()]), vec![]),
        (task(Op::Put([0..1, 2..4].into()), [five(), three()]), vec![7.0, 2.0, 8.0, 9.0, 5.0]),
        (task(Op::Join, [three(), host(&[]), host(&[1.0])]), vec![7.0, 8.0, 9.0, 1.0]),
        (
            task(Op::Overlay, [three(), host(&[1.0, f32::NAN, 3.0]), host(&[1.0, 0.0, -2.0])]),
            vec![1.0, 8.0, 3.0],
        ),
    ];
    expect(subject, identical, table)
}

pub(crate) fn compression(subject: &Subject) -> Checked {
    let values = [3.0, -4.0, 0.0, -3.0, 0.5, 1.5];
    let of = |compressor, values: &[f32]| task(Op::Compress(compressor, draw(0)), [host(values)]);
    let threshold = of(Compressor::Threshold(1.5), &values);
    identical(&results(subject.backend, threshold.clone())?[1], &[3.0])?;
    let table = vec![
        (of(Compressor::TopK(2), &values), vec![3.0, -4.0, 0.0, 0.0, 0.0, 0.0]),
        (of(Compressor::RandomK(6), &values), values.to_vec()),
        (of(Compressor::Sign, &values), vec![2.0, -2.0, 2.0, -2.0, 2.0, 2.0]),
        (threshold, vec![3.0, -4.0, 0.0, -3.0, 0.0, 0.0]),
        // Elements that lie on the four levels stay, and so does one that collides with none.
        (of(Compressor::Quantize { bits: 2 }, &[5.0, -1.0, 1.0, 3.0]), vec![5.0, -1.0, 1.0, 3.0]),
        (of(Compressor::Sketch { rows: 3, columns: 1, kept: 1 }, &[-2.0]), vec![-2.0]),
    ];
    expect(subject, close, table)
}

pub(crate) fn choice(subject: &Subject) -> Checked {
    let (a, b) = ([1.0, 2.0, 3.0], [-4.0, -5.0, -6.0]);
    let (nan, infinity) = (f32::NAN, f32::INFINITY);
    let table = [
        (1.0, 2.0, a),
        (2.0, 1.0, b),
        (1.0, 1.0, b),
        (-2.0, -1.0, a),
        (-0.0, 0.0, b),
        (1.0, infinity, a),
        (nan, 1.0, b),
        (1.0, nan, a),
        (infinity, -nan, a),
        (nan, nan, b),
    ];
    let row = |(left, right, chosen): (f32, f32, [f32; 3])| {
        let inputs = [host(&[left]), host(&[right]), host(&a), host(&b)];
        (task(Op::ChooseIfLess, inputs), chosen.to_vec())
    };
    expect(subject, identical, table.map(row).into())
}
