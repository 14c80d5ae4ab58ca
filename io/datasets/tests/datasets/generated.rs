//! The data sets that need no file, and the splits.

use serde_json::json;

use crate::scratch::*;

#[test]
fn the_digits_are_scikit_learns() {
    let dataset = load(json!({ "dataset": "digits", "test_fraction": 0 })).unwrap().dataset;
    assert_eq!(dataset.shape, [1, 8, 8]);
    assert_eq!(label_counts(&dataset.train), [178, 182, 177, 183, 181, 182, 181, 179, 174, 180]);
    assert_eq!(floats(&dataset.train).iter().sum::<f32>(), 35_107.375);
}

#[test]
fn a_split_keeps_each_labels_share_and_each_samples_id() {
    let whole =
        load(json!({ "dataset": "digits", "test_fraction": 0 })).unwrap().dataset.train.clone();
    let loaded = load(json!({ "dataset": "digits", "validation_fraction": 0.1 })).unwrap();
    let (dataset, ids) = (&loaded.dataset, &loaded.sample_ids);
    assert_eq!(
        (dataset.train.count, dataset.validation.count, dataset.test.count),
        (1294, 144, 359)
    );
    for (all, tested) in label_counts(&whole).into_iter().zip(label_counts(&dataset.test)) {
        assert!(all.abs_diff(5 * tested) <= 5);
    }
    for (samples, ids) in [
        (&dataset.train, &ids.train),
        (&dataset.validation, &ids.validation),
        (&dataset.test, &ids.test),
    ] {
        let originals = ids.iter().flat_map(|&id| &floats(&whole)[id as usize * 64..][..64]);
        assert!(floats(samples).iter().eq(originals));
        assert!(labels(samples).iter().eq(ids.iter().map(|&id| &labels(&whole)[id as usize])));
    }
}

#[test]
fn the_test_split_follows_the_seed_and_not_the_validation_split() {
    let test_ids = |validation: f64, seed| {
        let settings =
            json!({ "dataset": "synthetic", "samples": 100, "validation_fraction": validation });
        load_from("no-cache".into(), settings, seed).unwrap().sample_ids.test
    };
    assert_eq!(test_ids(0.0, 1), test_ids(0.3, 1));
    assert_ne!(test_ids(0.0, 1), test_ids(0.0, 2));
}

#[test]
fn synthetic_classes_lie_as_far_apart_as_asked() {
    let settings = json!({ "dataset": "synthetic", "samples": 200, "shape": [20, 20], "classes": 2, "separation": 30, "test_fraction": 0 });
    let train = load(settings).unwrap().dataset.train.clone();
    let mut gap = [0.0; 400];
    for (sample, &label) in floats(&train).chunks(400).zip(labels(&train)) {
        let weight = if label == 0 { 0.01 } else { -0.01 };
        gap.iter_mut().zip(sample).for_each(|(gap, value)| *gap += weight * value);
    }
    // The distance has a relative deviation of 1/√800.
    let distance = gap.iter().map(|gap| gap * gap).sum::<f32>().sqrt();
    assert!((27.0..33.0).contains(&distance), "{distance}");
}

#[test]
fn synthetic_regression_without_noise_is_linear() {
    let settings = json!({ "dataset": "synthetic", "task": "regression", "samples": 50, "features": 1, "noise": 0 });
    let train = load(settings).unwrap().dataset.train.clone();
    let slopes: Vec<_> = values(&train).iter().zip(floats(&train)).map(|(y, x)| y / x).collect();
    assert!(slopes.iter().all(|slope| (slope / slopes[0] - 1.0).abs() < 1e-5));
}

#[test]
fn a_larger_synthetic_set_starts_with_the_smaller_one() {
    // The two sizes are cut at different places for the threads.
    let draw = |samples: usize| {
        let settings = json!({ "dataset": "synthetic", "samples": samples, "features": 100, "test_fraction": 0 });
        load(settings).unwrap().dataset.train.clone()
    };
    assert!(floats(&draw(2000)).starts_with(floats(&draw(900))));
}

#[test]
fn synthetic_settings_that_cannot_apply_are_refused() {
    let synthetic = |settings| load(with(json!({ "dataset": "synthetic" }), settings));
    assert_refused(synthetic(json!({ "noise": 1 })), "data.noise");
    assert_refused(synthetic(json!({ "task": "regression", "classes": 3 })), "data.classes");
    assert_refused(synthetic(json!({ "samples": u64::MAX })), "over the limit");
    assert_refused(synthetic(json!({ "shape": [u64::MAX, u64::MAX] })), "over the limit");
}
