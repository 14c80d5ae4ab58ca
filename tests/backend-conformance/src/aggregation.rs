//! The jobs of aggregation rules, against values worked out by hand.

use jobs::{Op, Ranking, Task, Weighing};

use crate::chain::host;
use crate::compare::{close, identical};
use crate::vectors::expect;
use crate::{Checked, Subject};

const NAN: f32 = f32::NAN;
const FAR: f32 = f32::INFINITY;

fn row(op: Op, inputs: &[&[f32]], expected: &[f32]) -> (Task, Vec<f32>) {
    (Task { job: None, op, inputs: inputs.iter().copied().map(host).collect() }, expected.to_vec())
}

pub(crate) fn distances_and_mixes(subject: &Subject) -> Checked {
    let (a, b, bad) = (&[1.0, 2.0][..], &[4.0, -2.0][..], &[NAN, 0.0][..]);
    let long = Vec::from_iter((0..40).map(|number| vec![number as f32; 1031]));
    let long = Vec::from_iter(long.iter().map(Vec::as_slice));
    let table = vec![
        row(Op::Distances { from: 2 }, &[a, b, bad], &[0.0, 25.0, FAR, 25.0, 0.0, FAR]),
        row(
            Op::Distances { from: 1 },
            &long,
            &Vec::from_iter((0..40).map(|it| (1031 * it * it) as f32)),
        ),
        row(Op::Mix, &[&[0.25, 0.0, 0.75], a, bad, b], &[3.25, -1.0]),
        // 0 + 1 + … + 39 is 780.
        row(Op::Mix, &[&[&[0.5; 40][..]], &long[..]].concat(), &[390.0; 1031]),
    ];
    expect(subject, identical, table)
}

pub(crate) fn shares(subject: &Subject) -> Checked {
    let from_centre = &[0.0, 1.0, 16.0, FAR][..];
    // The centre and five points on a line.
    let places = [0.0_f32, 1.0, 2.0, 4.0, 9.0, 30.0];
    let pairs = &places.map(|one| places.map(|other| (one - other).powi(2))).concat()[..];
    let third = 1.0 / 3.0;
    let table = vec![
        row(Op::Weigh(Weighing::Equal), &[from_centre], &[0.0, 0.5, 0.5, 0.0]),
        row(Op::Weigh(Weighing::Inverse), &[from_centre], &[0.0, 0.8, 0.2, 0.0]),
        row(
            Op::Weigh(Weighing::Clipped { radius: 2.0, weights: [0.25; 3].into() }),
            &[from_centre],
            &[0.625, 0.25, 0.125, 0.0],
        ),
        row(
            Op::Weigh(Weighing::Near { bound: 0.5, share: 0.3 }),
            &[from_centre, &[3.0]],
            &[0.7, 0.3, 0.0, 0.0],
        ),
        // The two nearest give the scores 10, 5, 13, 74 and 1117.
        row(
            Op::Weigh(Weighing::Krum { byzantine: 1, kept: 2 }),
            &[pairs],
            &[0.0, 0.5, 0.5, 0.0, 0.0, 0.0],
        ),
        row(
            Op::Weigh(Weighing::Nearest { point: 4, byzantine: 2 }),
            &[pairs],
            &[0.0, 0.0, third, third, third, 0.0],
        ),
        row(Op::Weigh(Weighing::Outlier), &[pairs], &[0.0, 0.0, 0.0, 0.0, 0.0, 1.0]),
    ];
    expect(subject, close, table)
}

pub(crate) fn ranks(subject: &Subject) -> Checked {
    let inputs: [&[f32]; 7] = [
        &[0.0, 1.0, 1.0, 1.0, 1.0, 1.0],
        &[NAN; 2],
        &[1.0, 7.0],
        &[9.0, 7.0],
        &[2.0, -8.0],
        &[4.0, 0.0],
        &[50.0, 6.0],
    ];
    let mut four = inputs;
    four[0] = &[0.0, 1.0, 1.0, 1.0, 1.0, 0.0];
    let table = vec![
        row(Op::Ranked(Ranking::MEDIAN), &inputs, &[4.0, 6.0]),
        row(Op::Ranked(Ranking::MEDIAN), &four, &[3.0, 3.5]),
        row(Op::Ranked(Ranking::Trimmed(1)), &inputs, &[5.0, 13.0 / 3.0]),
        row(Op::Ranked(Ranking::AroundMedian(2)), &inputs, &[7.0 / 3.0, 20.0 / 3.0]),
    ];
    expect(subject, close, table)
}
