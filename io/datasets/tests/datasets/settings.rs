//! The two sections as JSON.

use datasets::{DataSettings, PartitionSettings};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::scratch::with;

fn assert_round_trip<T: DeserializeOwned + Serialize + PartialEq + std::fmt::Debug>(
    section: Value,
) {
    let read: T = serde_json::from_value(section.clone()).unwrap();
    let written = serde_json::to_string(&read).unwrap();
    assert_eq!(serde_json::from_str::<T>(&written).unwrap(), read);
    assert!(!written.contains("null"), "{written}");
    assert!(serde_json::from_value::<T>(with(section, json!({ "unknown": 1 }))).is_err());
}

#[test]
fn every_data_set_reads_back_and_refuses_unknown_keys() {
    for dataset in ["digits", "mnist", "fashion-mnist", "cifar-10", "cifar-100", "synthetic"] {
        assert_round_trip::<DataSettings>(
            json!({ "dataset": dataset, "validation_fraction": 0.1 }),
        );
    }
    for dataset in ["idx", "table", "numpy", "libsvm"] {
        assert_round_trip::<DataSettings>(json!({ "dataset": dataset, "path": "a" }));
    }
    assert_round_trip::<DataSettings>(
        json!({ "dataset": "table", "path": "a", "target": [-1, "b"], "delimiter": "\t" }),
    );
}

#[test]
fn every_partition_reads_back_and_refuses_unknown_keys() {
    for section in [
        json!({ "kind": "iid", "seed": u64::MAX }),
        json!({ "kind": "shards" }),
        json!({ "kind": "labels" }),
        json!({ "kind": "dirichlet", "alpha": 0.1 }),
        json!({ "kind": "quantity", "alpha": 0.1 }),
        json!({ "kind": "blocks" }),
        json!({ "kind": "column", "column": -1 }),
        json!({ "kind": "file", "path": "a", "assign": "in_order" }),
    ] {
        assert_round_trip::<PartitionSettings>(section);
    }
}
