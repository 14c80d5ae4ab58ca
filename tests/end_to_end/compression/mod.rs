//! Compression, on a user's own algorithm and on the built-in ones.

mod algorithms;
mod courier;
mod references;

use serde_json::{Value, json};

use self::courier::{courier, deliver};

/// One of four elements: 32 bits, and 2 for its position. An update's message has 8 more.
fn top_one() -> Value {
    json!({ "kind": "top_k", "fraction": 0.25 })
}

#[test]
fn what_an_update_leaves_behind_is_added_to_the_next() {
    let sends = json!([{ "update": [1, -4, 3, 0] }, { "update": [1, 2, 0, 0] }, { "update": [1, 0, 0, 0] }]);
    let delivery = deliver(&courier(4, top_one(), sends, &[])).unwrap();
    assert_eq!(delivery.arrived, [[0., -4., 0., 0.], [0., 0., 3., 0.], [3., 0., 0., 0.]]);
    assert_eq!(delivery.bits, [42; 3]);
}

#[test]
fn a_lost_update_comes_back_whole_and_counts_once_whether_or_not_it_is_sent_again() {
    let sends = json!([{ "update": [1, -4, 3, 0] }, { "update": [0, -1, 0, 0] }]);
    let dir = courier(4, top_one(), sends, &[0]);
    let delivery = deliver(&dir).unwrap();
    assert_eq!(delivery.returned, [[1., -4., 3., 0.]]);
    assert_eq!(delivery.arrived, [[0., -5., 0., 0.]]);
    let again = deliver(&dir.with("algorithm.resends", true)).unwrap();
    assert_eq!(again.arrived, [[0., -4., 0., 0.]]);
}

#[test]
fn momentum_builds_up_in_what_waits_and_ends_for_what_is_sent() {
    // Velocities (4, 2), (4, 3), (6, 2), less what was sent; the sums are (4, 2), (4, 5), (10, 2).
    let sends = json!(vec![json!({ "update": [4, 2, 0, 0] }); 3]);
    let dir = courier(4, top_one(), sends, &[]).with("compression.momentum", 0.5);
    let arrived = deliver(&dir).unwrap().arrived;
    assert_eq!(arrived, [[4., 0., 0., 0.], [0., 5., 0., 0.], [10., 0., 0., 0.]]);
}

#[test]
fn a_model_is_encoded_against_the_last_that_arrived() {
    let sends = json!(vec![json!({ "model": [1, -4, 3, 0] }); 4]);
    let delivery = deliver(&courier(4, top_one(), sends, &[1])).unwrap();
    assert_eq!(delivery.arrived, [[0., -4., 0., 0.], [0., -4., 3., 0.], [1., -4., 3., 0.]]);
    assert_eq!(delivery.bits, [34; 4]);
}

#[test]
fn without_a_shared_start_the_first_model_goes_whole() {
    let sends = json!(vec![json!({ "model": [1, -4, 3, 0] }); 2]);
    let dir = courier(4, top_one(), sends, &[]).with("initial_weights.independent", true);
    assert_eq!(deliver(&dir).unwrap().bits, [128, 34]);
}

#[test]
fn a_threshold_sends_as_much_as_has_changed() {
    let sends = json!([{ "model": [1, -4, 3, 0] }, { "model": [1.5, -4, 3, 0] },
        { "model": [2.5, -4, 4, 0] }, { "model": [9, 9, 9, 9] }]);
    let dir = courier(4, json!({ "kind": "threshold", "threshold": 2 }), sends, &[]);
    let delivery = deliver(&dir).unwrap();
    let expected = [[0., -4., 3., 0.], [0., -4., 3., 0.], [2.5, -4., 3., 0.], [9.; 4]];
    assert_eq!(delivery.arrived, expected);
    assert_eq!(delivery.bits, [68, 0, 34, 128]);
}

#[test]
fn each_scheme_has_its_size_and_gives_what_it_promises() {
    let mut values: Vec<f32> = (0..300).map(|at| (at % 7) as f32 / 8.0 - 0.25).collect();
    values[100] = 50.0;
    let send = |compression| {
        let mut delivery =
            deliver(&courier(300, compression, json!([{ "update": values }]), &[])).unwrap();
        (delivery.arrived.remove(0), delivery.bits[0] - 8)
    };
    let count = |got: &[f32]| got.iter().filter(|&&value| value != 0.0).count();

    let (got, bits) = send(json!({ "kind": "top_k", "fraction": 0.5 }));
    assert_eq!((count(&got), got[100], bits), (150, 50.0, 150 * 32 + 300));
    let (got, bits) = send(json!({ "kind": "random_k", "fraction": 0.1 }));
    assert!(got.iter().zip(&values).all(|(&got, &sent)| got == 0.0 || got == sent));
    assert!((15..=30).contains(&count(&got)) && bits == 31 * 32);
    let (got, bits) = send(json!({ "kind": "sign" }));
    let mean = values.iter().map(|value| value.abs()).sum::<f32>() / 300.0;
    assert!(got.iter().zip(&values).all(|(got, sent)| (got - mean.copysign(*sent)).abs() < 1e-3));
    assert_eq!(bits, 332);
    // The second block's levels are 0.25 apart, from −0.25 to 0.5.
    let (got, bits) = send(json!({ "kind": "quantize", "bits": 2 }));
    let errors = || got.iter().zip(&values).skip(256).map(|(got, sent)| got - sent);
    assert!(errors().all(|error| error == 0.0 || error.abs() == 0.125));
    assert!(errors().any(|error| error > 0.0) && errors().any(|error| error < 0.0));
    assert_eq!(bits, 600 + 2 * 64);
    let (got, bits) = send(json!({ "kind": "sketch", "fraction": 0.5, "kept_fraction": 0.003 }));
    assert_eq!((count(&got), got[100], bits), (1, 50.0, 152 * 32));
}

#[test]
fn an_algorithm_can_exempt_a_tensor() {
    let delivery = deliver(&courier(4, top_one(), json!([{ "uncompressed": [1, 2, 3, 4] }]), &[]));
    let delivery = delivery.unwrap();
    assert_eq!((delivery.arrived, delivery.bits), (vec![vec![1., 2., 3., 4.]], vec![128]));
}

#[test]
fn a_tensor_that_the_sender_may_share_is_refused_rather_than_changed() {
    let dir = courier(4, top_one(), json!([{ "shared": [1, 2, 3, 4] }]), &[]);
    let error = deliver(&dir).err().unwrap().to_string();
    assert!(error.contains("device a") && error.contains("behind an Rc"), "{error}");
}
