//! The draws that all backends share.

use jobs::{Draw, Phase, SampleSet, Split};
use keyed_random::Random;
use models::Dropout;
use native::Workload;
use serde_json::json;

use crate::fixture::*;

fn seven_samples() -> Workload {
    workload(json!({"kind": "linear"}), regression(&[1], 1, 7))
}

fn steps(phases: &[(u32, u32)], draw: Draw) -> Vec<Vec<u32>> {
    let phase = |&(steps, batch_size): &(u32, u32)| Phase { steps, batch_size, learning_rate: 1.0 };
    let (phases, mut order, mut steps) =
        (Vec::from_iter(phases.iter().map(phase)), Vec::new(), Vec::new());
    let workload = seven_samples();
    let mut batches = workload.batches(&ALL, &phases, draw, &mut order).unwrap();
    while let Some(batch) = batches.next_batch() {
        assert_eq!(batch.step, steps.len() as u64);
        steps.push(batch.rows.to_vec());
    }
    steps
}

#[test]
fn each_pass_takes_every_sample_once_in_a_new_order() {
    let steps = steps(&[(6, 3)], DRAW);
    assert_eq!(Vec::from_iter(steps.iter().map(Vec::len)), [3, 3, 1, 3, 3, 1]);
    assert_ne!(steps[..3], steps[3..]);
    for pass in steps.chunks(3) {
        let mut rows = pass.concat();
        rows.sort_unstable();
        assert_eq!(rows, [0, 1, 2, 3, 4, 5, 6]);
    }
}

#[test]
fn a_phase_starts_a_new_pass() {
    let steps = steps(&[(2, 3), (0, 1), (2, 5)], DRAW);
    assert_eq!(Vec::from_iter(steps.iter().map(Vec::len)), [3, 3, 5, 2]);
}

#[test]
fn every_sample_is_as_likely_to_be_left_for_last() {
    let mut counts = [0; 7];
    for counter in 0..1400 {
        counts[steps(&[(3, 3)], Draw { device: 0, counter })[2][0] as usize] += 1;
    }
    // Each count has mean 200 and deviation 13.
    assert!(counts.iter().all(|count| (145..255).contains(count)), "{counts:?}");
}

#[test]
fn a_row_that_the_split_lacks_is_refused() {
    let error =
        seven_samples().rows(&SampleSet::Rows(Split::Test, [6, 7].into())).map(drop).unwrap_err();
    assert_eq!(error.0, "the Test split has 7 rows, and no row 7");
}

#[test]
fn a_dropout_mask_is_one_word_of_its_substream_for_each_element() {
    let mut mask = [0.0; 100];
    seven_samples().dropout_mask(DRAW, 2, Dropout { index: 1, probability: 0.75 }, &mut mask);
    let mut words = Random::new(7, "dropout", DRAW).substream(0x2_0000_0001);
    assert_eq!(mask, [(); 100].map(|()| if words.bits() >= 0xc000_0000 { 4.0 } else { 0.0 }));
}

#[test]
fn initial_weights_fill_pytorchs_bounds() {
    let spec = layers(json!([
        {"kind": "convolution", "channels": 200, "kernel": 2}, {"kind": "batch_norm"},
        {"kind": "reshape", "shape": [2, 100]}, {"kind": "lstm", "units": 25}, {"kind": "dense"},
    ]));
    let workload = workload(spec, regression(&[4, 2, 2], 100, 1));
    let weights = workload.initial_weights(DRAW);
    for (tensor, place) in workload.network().layout().tensors() {
        let (middle, bound) = match &*tensor.name {
            "0.weight" | "0.bias" => (0.0, 0.25),
            "1.weight" | "1.running_var" => (1.0, 0.0),
            "1.bias" | "1.running_mean" => (0.0, 0.0),
            _ => (0.0, 0.2),
        };
        let extremes = [f32::min, f32::max]
            .map(|pick| weights[place.clone()].iter().copied().reduce(pick).unwrap());
        assert_close(&extremes, &[middle - 0.9 * bound, middle + 0.9 * bound], 0.1 * bound);
    }
    assert_ne!(weights[..], workload.initial_weights(Draw::default())[..]);
}
