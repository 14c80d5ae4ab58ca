use std::collections::BTreeSet;

use datasets::{Divided, LoadedData, PartitionSummary};
use models::data::Shares;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::scratch::*;

/// Sample `i` has the label `i % classes`.
fn balanced(samples: usize, classes: usize) -> LoadedData {
    load(json!({ "dataset": "synthetic", "samples": samples, "classes": classes, "features": 1, "test_fraction": 0 })).unwrap()
}

fn with_label_counts(counts: &[usize]) -> LoadedData {
    let rows: String = counts
        .iter()
        .enumerate()
        .map(|(label, &count)| format!("{label} 1:1\n").repeat(count))
        .collect();
    load_file("libsvm", rows, json!({ "task": "classification" })).unwrap()
}

fn lists(shares: &Shares) -> Vec<Vec<u32>> {
    (0..shares.devices()).map(|device| shares.of(device).to_vec()).collect()
}

fn sizes(divided: &Divided) -> Vec<usize> {
    lists(&divided.partition.train).iter().map(Vec::len).collect()
}

fn summary(data: &LoadedData, devices: usize, settings: Value) -> PartitionSummary {
    let divided = divide(data, devices, settings).unwrap();
    PartitionSummary::new(&data.dataset, &divided.partition, &|device| format!("d{device}"))
}

/// For each device, the counts of the labels that it holds.
fn held_counts(summary: &PartitionSummary) -> Vec<Vec<usize>> {
    let held = |counts: &[usize]| counts.iter().copied().filter(|&count| count > 0).collect();
    summary.shares.iter().map(|share| held(&share.label_counts)).collect()
}

/// The chance that two different samples of one group are alike, given the counts of each sort.
fn chance_alike(groups: &[Vec<usize>]) -> f64 {
    let pairs = |count: usize| (count * count.saturating_sub(1)) as f64;
    let chance = |counts: &Vec<usize>| {
        counts.iter().copied().map(pairs).sum::<f64>() / pairs(counts.iter().sum())
    };
    groups.iter().map(chance).sum::<f64>() / groups.len() as f64
}

#[test]
fn iid_assigns_everything_as_evenly_as_possible() {
    let divided = divide(&balanced(10, 2), 4, json!({ "kind": "iid" })).unwrap();
    assert_eq!(sizes(&divided), [3, 3, 2, 2]);
    assert!(divided.warnings.is_empty());
    let divided = divide(&balanced(3, 2), 5, json!({ "kind": "iid" })).unwrap();
    assert_eq!(sizes(&divided), [1, 1, 1, 0, 0]);
    assert_said(&divided.warnings, "2 of 5 devices have no training samples");
}

#[test]
fn a_million_devices_can_share_a_small_set() {
    let settings = json!({ "kind": "iid", "samples_per_device": 2, "with_replacement": true });
    let summary = summary(&balanced(100, 2), 1_000_000, settings);
    assert_eq!((summary.samples_min, summary.samples_max, summary.shares.len()), (2, 2, 10_000));
    // A label's count has a deviation of about 700.
    assert!(summary.label_counts[0].abs_diff(1_000_000) < 4000);
}

#[test]
fn shards_hold_one_label_each_when_they_fit() {
    for with_replacement in [false, true] {
        let settings = json!({ "kind": "shards", "shards_per_device": 2, "with_replacement": with_replacement });
        let held = held_counts(&summary(&balanced(600, 10), 10, settings));
        assert!(held.iter().all(|counts| counts == &[30, 30] || counts == &[60]), "{held:?}");
        assert!(held.iter().any(|counts| counts.len() == 2));
    }
}

#[test]
fn shards_of_a_regression_follow_the_target() {
    let data = table("x,y\n0,9.5\n0,1.5\n0,8.5\n0,2.5\n", json!({})).unwrap();
    let mut shares = lists(
        &divide(&data, 2, json!({ "kind": "shards", "shards_per_device": 1 }))
            .unwrap()
            .partition
            .train,
    );
    shares.sort();
    assert_eq!(shares, [[0, 2], [1, 3]]);
    assert_refused(divide(&data, 2, json!({ "kind": "labels" })), "the data is for regression");
}

#[test]
fn each_device_holds_its_labels_and_wants_them_among_others() {
    let settings = json!({ "kind": "labels", "labels_per_device": 2, "goal_labels": 5, "samples_per_device": 15 });
    let summary = summary(&balanced(5000, 10), 92, settings);
    for (share, mut counts) in summary.shares.iter().zip(held_counts(&summary)) {
        counts.sort_unstable();
        assert_eq!((counts, share.goal_labels.len()), (vec![7, 8], 5));
        assert!(share.goal_labels.is_sorted_by(|a, b| a < b));
        assert_eq!(
            share
                .goal_labels
                .iter()
                .map(|&label| share.label_counts[label as usize])
                .sum::<usize>(),
            15
        );
    }
    assert!(
        summary.shares.iter().map(|share| &share.goal_labels).collect::<BTreeSet<_>>().len() > 50
    );
}

#[test]
fn a_rare_label_is_shared_out_with_a_warning() {
    let settings = json!({ "kind": "labels", "labels_per_device": 2, "samples_per_device": 10 });
    let divided = divide(&with_label_counts(&[100, 6]), 3, settings).unwrap();
    assert_eq!(sizes(&divided), [7, 7, 7]);
    assert_said(&divided.warnings, "too few samples");
}

#[test]
fn dirichlet_skew_has_its_textbook_moment() {
    // Two draws from proportions that follow Dirichlet(α, …, α) over k sorts are alike with chance
    // (α + 1) / (kα + 1).
    let (many_labels, ten_labels) = (balanced(20_000, 400), balanced(20_000, 10));
    for alpha in [0.001, 0.1, 0.5, 10_000.0] {
        let expected = (alpha + 1.0) / (10.0 * alpha + 1.0);
        let settings = json!({ "kind": "dirichlet", "alpha": alpha, "min_samples_per_device": 0 });
        let shares = summary(&many_labels, 10, settings.clone()).shares;
        let by_label: Vec<Vec<_>> = (0..400)
            .map(|label| shares.iter().map(|share| share.label_counts[label]).collect())
            .collect();
        let by_device = held_counts(&summary(
            &ten_labels,
            400,
            with(settings, json!({ "samples_per_device": 25 })),
        ));
        for found in [chance_alike(&by_label), chance_alike(&by_device)] {
            assert!(
                (found / expected - 1.0).abs() < 0.07,
                "alpha {alpha}: {found}, not {expected}"
            );
        }
    }
}

#[test]
fn quantity_skew_has_its_textbook_moment() {
    let divided = divide(
        &balanced(50_000, 2),
        2000,
        json!({ "kind": "quantity", "alpha": 0.5, "min_samples_per_device": 0 }),
    );
    let found = chance_alike(&[sizes(&divided.unwrap())]);
    assert!((found / (1.5 / 1001.0) - 1.0).abs() < 0.15, "{found}");
}

#[test]
fn skewed_devices_are_topped_up_to_the_minimum() {
    for kind in ["dirichlet", "quantity"] {
        let settings = json!({ "kind": kind, "alpha": 0.001, "min_samples_per_device": 7 });
        let summary = summary(&balanced(1000, 10), 100, settings.clone());
        assert_eq!((summary.samples, summary.samples_min), (1000, 7));
        assert_said(
            &divide(&balanced(1000, 10), 200, settings).unwrap().warnings,
            "enough for only 5",
        );
    }
}

#[test]
fn blocks_are_consecutive_and_spread_over_the_data() {
    let blocks = |settings| {
        lists(
            &divide(&balanced(8, 2), 3, with(json!({ "kind": "blocks" }), settings))
                .unwrap()
                .partition
                .train,
        )
    };
    assert_eq!(blocks(json!({})), [&[0, 1, 2][..], &[3, 4, 5], &[6, 7]]);
    assert_eq!(blocks(json!({ "samples_per_device": 2 })), [[0, 1], [3, 4], [6, 7]]);
    let overlapping = blocks(json!({ "samples_per_device": 4, "with_replacement": true }));
    assert_eq!(overlapping, [[0, 1, 2, 3], [2, 3, 4, 5], [4, 5, 6, 7]]);
}

#[test]
fn pretraining_and_held_out_samples_are_counted_as_asked() {
    let (data, settings) = (
        balanced(100, 2),
        partition(json!({ "kind": "iid", "held_out_fraction": 0.25, "seed": 7 })),
    );
    assert_eq!(settings.seed(), Some(7));
    let divide = |seed| {
        settings.divide(&data, 4, &|device| device.to_string(), 0.2, seed).unwrap().partition
    };
    let partition = divide(7);
    assert_eq!(
        (partition.pretrain.len(), partition.train.of(3).len(), partition.held_out.of(3).len()),
        (20, 15, 5)
    );
    assert_ne!(partition, divide(8));
}

#[test]
fn impossible_requests_are_refused_with_their_key() {
    for (settings, words) in [
        (
            json!({ "kind": "iid", "samples_per_device": 26 }),
            "lower it to 25, or set partition.with_replacement",
        ),
        (
            json!({ "kind": "iid", "samples_per_device": u64::MAX, "with_replacement": true }),
            "over the limit",
        ),
        (
            json!({ "kind": "labels", "labels_per_device": 6 }),
            "partition.labels_per_device: must be from 1 to 5",
        ),
        (json!({ "kind": "labels", "goal_labels": 1 }), "partition.goal_labels: must be from 2"),
        (json!({ "kind": "dirichlet", "alpha": 0 }), "partition.alpha"),
        (json!({ "kind": "shards", "shards_per_device": 0 }), "partition.shards_per_device"),
        (json!({ "kind": "iid", "held_out_fraction": 1 }), "partition.held_out_fraction"),
        (json!({ "kind": "column", "column": 0 }), "only a `table` has columns"),
    ] {
        assert_refused(divide(&balanced(100, 5), 4, settings), words);
    }
}

#[test]
fn the_summary_is_a_table_that_stays_short() {
    let printed = summary(&with_label_counts(&[12, 3]), 2, json!({ "kind": "blocks" })).to_string();
    let expected = "\
15 samples on 2 devices, from 7 to 8 each (median 8)
device  samples   0  1
d0            8   8  ·
d1            7   4  3
all          15  12  3";
    assert_eq!(printed, expected);

    let printed = summary(&balanced(5000, 100), 500, json!({ "kind": "iid" })).to_string();
    assert_eq!(printed.lines().count(), 14);
    assert!(printed.contains("490 more") && printed.lines().all(|line| line.len() < 100));
}

fn any_kind() -> impl Strategy<Value = Value> {
    let alpha = prop::sample::select(&[1e-300, 0.001, 0.5, 10_000.0, 1e308][..]);
    let skewed = prop::sample::select(&["dirichlet", "quantity"][..]);
    prop_oneof![
        1 => Just(json!({ "kind": "iid" })),
        1 => Just(json!({ "kind": "blocks" })),
        1 => prop_oneof![1..5_u64, Just(u64::MAX)].prop_map(|shards| json!({ "kind": "shards", "shards_per_device": shards })),
        1 => (1..3).prop_map(|labels| json!({ "kind": "labels", "labels_per_device": labels, "goal_labels": 2 })),
        3 => (skewed, alpha, 0..5).prop_map(|(kind, alpha, least)| json!({ "kind": kind, "alpha": alpha, "min_samples_per_device": least })),
    ]
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn every_partition_keeps_its_promises(
        kind in any_kind(),
        counts in prop::collection::vec(prop_oneof![Just(1_usize), 1..60_usize], 2..6),
        devices in prop_oneof![1..8_usize, 1..300_usize],
        each in prop::option::of(1..12_usize),
        with_replacement: bool,
        held_out in prop_oneof![Just(0.0), 0.0..0.99],
        pretrain in prop_oneof![Just(0.0), 0.0..0.5],
        seed: u64,
    ) {
        let data = with_label_counts(&counts);
        let name = kind["kind"].as_str().unwrap().to_owned();
        let sizing = json!({ "samples_per_device": each, "with_replacement": with_replacement, "held_out_fraction": held_out });
        let settings = partition(with(kind, sizing));
        let divide = || settings.divide(&data, devices, &|device| device.to_string(), pretrain, seed);
        let partition = match divide() {
            Ok(divided) => divided.partition,
            Err(error) => {
                let excuses = ["are more than the", "cannot be longer", "must be from 1 to 1", "all shares are equal"];
                prop_assert!(excuses.iter().any(|excuse| error.to_string().contains(excuse)), "{error}");
                return Ok(());
            }
        };
        prop_assert_eq!(&partition, &divide().unwrap().partition);
        prop_assert_eq!(partition.train.devices(), devices);

        let uses = [partition.train.all(), partition.held_out.all(), &partition.pretrain];
        let distinct = |rows: &[u32]| rows.iter().collect::<BTreeSet<_>>().len();
        let (all, samples) = (uses.concat(), data.dataset.train.count);
        prop_assert!(all.iter().all(|&row| (row as usize) < samples));
        prop_assert_eq!(uses.map(distinct).iter().sum::<usize>(), distinct(&all), "a sample has two uses");
        if !with_replacement {
            prop_assert_eq!(all.len(), distinct(&all));
        }
        let size = |device| partition.train.of(device).len() + partition.held_out.of(device).len();
        match (each, name.as_str()) {
            (Some(each), "labels") => prop_assert!((0..devices).all(|device| size(device) <= each)),
            (Some(each), "quantity") => prop_assert_eq!((0..devices).map(size).sum::<usize>(), each * devices),
            (Some(each), _) => prop_assert!((0..devices).all(|device| size(device) == each)),
            (None, name) => prop_assert!(name == "labels" || with_replacement || all.len() == samples),
        }
    }
}
