//! Pins the bytes of every operation, since released stores hold them by position and not by name.
//!
//! They follow from postcard's specification: a variant is its position, an option 0 or 1 and its
//! content, a list its length and its items, and a whole number below 128 one byte.

use std::collections::BTreeSet;

use jobs::Op;
use serde::Deserialize;
use serde::de::value::{Error, U32Deserializer};
use serde_json::{Value, json};

#[test]
fn every_operation_has_its_pinned_bytes() {
    let mut positions = BTreeSet::new();
    // In `bytes`, 2.0 and 0.5 stand for their four bytes, and a whole number for one.
    let assert_stored = &mut |op: Value, bytes: &str| {
        let of_word = |word| match word {
            "2.0" => vec![0, 0, 0, 0x40],
            "0.5" => vec![0, 0, 0, 0x3f],
            byte => vec![byte.parse().unwrap()],
        };
        let bytes: Vec<u8> = bytes.split(' ').flat_map(of_word).collect();
        assert_eq!(postcard::from_bytes(&bytes), Ok(serde_json::from_value::<Op>(op).unwrap()));
        positions.insert(bytes[0]);
    };
    vector_operations(assert_stored);
    element_wise_rules_and_compressors(assert_stored);
    passes_through_a_model(assert_stored);
    training_and_steps(assert_stored);
    aggregation(assert_stored);
    // serde refuses the position after the last variant as no "variant index".
    let next = Op::deserialize(U32Deserializer::<Error>::new(positions.len() as u32));
    let is_past_the_last = next.is_err_and(|error| error.to_string().contains("variant index"));
    assert!(is_past_the_last, "pin the new operation here, and raise `packed_jobs::FORMAT`");
}

fn draw() -> Value {
    json!({ "device": 7, "counter": 8 })
}

fn vector_operations(assert_stored: &mut impl FnMut(Value, &str)) {
    let range = json!({ "start": 3, "end": 4 });
    assert_stored(json!({ "Initialize": draw() }), "0 7 8");
    assert_stored(json!({ "Literal": [2.0, 0.5] }), "1 2 2.0 0.5");
    assert_stored(json!({ "Fill": { "len": 3, "value": 2.0 } }), "2 3 2.0");
    assert_stored(json!({ "Uniform": { "len": 3, "draw": draw() } }), "3 3 7 8");
    assert_stored(json!({ "Combine": [2.0] }), "7 1 2.0");
    assert_stored(json!({ "Normal": { "len": 3, "draw": draw() } }), "11 3 7 8");
    assert_stored(json!({ "Pick": [range] }), "16 1 3 4");
    assert_stored(json!({ "Put": [range] }), "17 1 3 4");
    assert_stored(json!({ "Function": { "name": "a", "len": 3 } }), "25 1 97 3");
    let plain = ["Multiply", "Norm", "ChooseIfLess", "Sum", "Dot", "Join", "Softmax", "Overlay"];
    for (op, byte) in plain.into_iter().zip(["8", "9", "10", "14", "15", "18", "23", "26"]) {
        assert_stored(json!(op), byte);
    }
}

fn element_wise_rules_and_compressors(assert_stored: &mut impl FnMut(Value, &str)) {
    for (position, rule) in ["Abs", "Sign", "Sqrt", "Exp", "Ln"].into_iter().enumerate() {
        assert_stored(json!({ "Map": rule }), &format!("12 {position}"));
    }
    assert_stored(json!({ "Map": { "Power": 2.0 } }), "12 5 2.0");
    assert_stored(json!({ "Map": { "Plus": 2.0 } }), "12 6 2.0");
    assert_stored(json!({ "Map": { "Clamp": { "low": 0.5, "high": 2.0 } } }), "12 7 0.5 2.0");
    for (position, rule) in ["Times", "Over", "Min", "Max", "Greater"].into_iter().enumerate() {
        assert_stored(json!({ "Zip": rule }), &format!("13 {position}"));
    }
    for (compressor, bytes) in [
        (json!({ "TopK": 3 }), "0 3"),
        (json!({ "RandomK": 3 }), "1 3"),
        (json!({ "Quantize": { "bits": 3 } }), "2 3"),
        (json!("Sign"), "3"),
        (json!({ "Sketch": { "rows": 3, "columns": 4, "kept": 5 } }), "4 3 4 5"),
        (json!({ "Threshold": 2.0 }), "5 2.0"),
    ] {
        assert_stored(json!({ "Compress": [compressor, draw()] }), &format!("24 {bytes} 7 8"));
    }
}

fn passes_through_a_model(assert_stored: &mut impl FnMut(Value, &str)) {
    for (samples, bytes) in [
        (json!({ "Share": 3 }), "0 3"),
        (json!({ "HeldOut": 3 }), "1 3"),
        (json!("Pooled"), "2"),
        (json!("Pretrain"), "3"),
        (json!({ "Whole": "Train" }), "4 0"),
        (json!({ "Whole": "Validation" }), "4 1"),
        (json!({ "Rows": ["Test", [9]] }), "5 2 1 9"),
    ] {
        assert_stored(json!({ "LossGradient": samples }), &format!("22 {bytes}"));
    }
    let gradient = json!({ "samples": "Pooled", "batch_size": 3, "draw": draw() });
    assert_stored(json!({ "Gradient": gradient }), "5 2 3 7 8");
    let metrics = ["loss", "accuracy", "macro_f1", "mse", "mae", "perplexity"];
    assert_stored(
        json!({ "Score": { "samples": "Pooled", "metrics": metrics } }),
        "6 2 6 0 1 2 3 4 5",
    );
    let passage =
        json!({ "layers": { "start": 3, "end": 4 }, "samples": "Pooled", "draw": draw() });
    assert_stored(json!({ "Forward": passage }), "20 3 4 1 2 1 7 8");
    assert_stored(json!({ "Backward": passage }), "21 3 4 1 2 1 7 8");
}

fn training_and_steps(assert_stored: &mut impl FnMut(Value, &str)) {
    let train = json!({
        "samples": "Pooled",
        "phases": [{ "steps": 3, "batch_size": 4, "learning_rate": 0.5 }],
        "optimizer": "sgd",
        "weight_decay": 2.0,
        "clip_norm": 0.5,
        "state": "Discard",
        "draw": draw(),
        "terms": { "proximal": 2.0, "correction": true, "soft_targets": 0.5 },
    });
    assert_stored(json!({ "Train": train }), "4 2 1 3 4 0.5 0 2.0 1 0.5 0 7 8 1 2.0 1 1 0.5");
    let unfrozen = json!({ "TrainUnfrozen": train });
    assert_stored(unfrozen, "27 2 1 3 4 0.5 0 2.0 1 0.5 0 7 8 1 2.0 1 1 0.5");
    let forward =
        json!({ "Forward": { "layers": { "start": 3, "end": 4 }, "samples": null, "draw": null } });
    for (observation, bytes) in
        [(json!({ "Score": ["Pooled", ["loss"]] }), "0 2 1 0"), (forward, "1 3 4 0 0")]
    {
        assert_stored(
            json!({ "Tuned": { "train": train, "observation": observation } }),
            &format!("29 2 1 3 4 0.5 0 2.0 1 0.5 0 7 8 1 2.0 1 1 0.5 {bytes}"),
        );
    }
    let clipping = json!({
        "samples": "Pooled", "rate": 2.0, "clip_norm": 0.5, "deviation": 2.0, "piece": 3, "pieces": 4, "draw": draw(),
    });
    assert_stored(json!({ "ClippedGradient": clipping }), "28 2 0 0 0 0 0 0 0 64 0.5 2.0 3 4 7 8");
    let adam = json!({ "beta1": 0.5, "beta2": 2.0, "epsilon": 2.0, "decoupled": true });
    for (optimizer, bytes) in [
        (json!({ "momentum": { "momentum": 0.5, "nesterov": true } }), "1 0.5 1"),
        (json!({ "adam": adam }), "2 0.5 2.0 2.0 1"),
        (json!({ "adadelta": { "rho": 0.5, "epsilon": 2.0 } }), "3 0.5 2.0"),
    ] {
        let continued = json!({ "Continue": { "steps_before": 9 } });
        for (state, last) in [(json!("Start"), "1"), (continued, "2 9")] {
            let step = json!({
                "start": 3, "optimizer": optimizer, "learning_rate": 0.5, "weight_decay": 2.0,
                "clip_norm": null, "state": state,
            });
            assert_stored(json!({ "Step": step }), &format!("19 3 {bytes} 0.5 2.0 0 {last}"));
        }
    }
}

fn aggregation(assert_stored: &mut impl FnMut(Value, &str)) {
    assert_stored(json!({ "Distances": { "from": 3 } }), "30 3");
    for (rule, bytes) in [
        (json!("Equal"), "0"),
        (json!("Inverse"), "1"),
        (json!({ "Clipped": { "radius": 2.0, "weights": [0.5] } }), "2 2.0 1 0.5"),
        (json!({ "Near": { "bound": 2.0, "share": 0.5 } }), "3 2.0 0.5"),
        (json!({ "Krum": { "byzantine": 3, "kept": 4 } }), "4 3 4"),
        (json!({ "Bulyan": { "byzantine": 3 } }), "5 3"),
        (json!({ "Nearest": { "point": 3, "byzantine": 4 } }), "6 3 4"),
        (json!("Outlier"), "7"),
    ] {
        assert_stored(json!({ "Weigh": rule }), &format!("31 {bytes}"));
    }
    assert_stored(json!("Mix"), "32");
    assert_stored(json!({ "Ranked": { "Trimmed": 3 } }), "33 0 3");
    assert_stored(json!({ "Ranked": { "AroundMedian": 3 } }), "33 1 3");
}
