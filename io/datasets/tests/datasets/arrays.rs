//! NumPy files, as `tests/fixtures/write.py` made them.

use std::path::PathBuf;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::scratch::*;

fn fixture(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/fixtures", name].iter().collect()
}

fn numpy(file: &str, settings: Value) -> Loaded {
    load(with(json!({ "dataset": "numpy", "path": fixture(file), "test_fraction": 0 }), settings))
}

fn features_of(array: &str) -> Loaded {
    numpy("types.npz", json!({ "features": array }))
}

#[test]
fn every_real_type_is_read_in_both_byte_orders() {
    for (types, first, step) in
        [("u1 u2 u4 u8", 0.0, 1.0), ("i1 i2 i4 i8", -6.0, 1.0), ("f2 f4 f8", -1.0, 0.25)]
    {
        let expected: Vec<f32> = (0..12_u8).map(|place| first + step * f32::from(place)).collect();
        for name in
            types.split(' ').flat_map(|kind| [format!("little_{kind}"), format!("big_{kind}")])
        {
            let train = features_of(&name).unwrap().dataset.train.clone();
            assert_eq!(
                (floats(&train), labels(&train)),
                (&expected[..], &[0, 1, 1, 0][..]),
                "{name}"
            );
        }
    }
    assert_eq!(floats(&features_of("bool").unwrap().dataset.train)[..3], [0.0, 1.0, 0.0]);
}

#[test]
fn fortran_order_gives_the_same_samples() {
    let dataset = features_of("fortran").unwrap().dataset;
    assert_eq!(dataset.shape, [2, 3]);
    assert!(floats(&dataset.train).iter().copied().eq((0..24_u8).map(f32::from)));
}

#[test]
fn labels_may_be_text_or_one_hot() {
    for (target, names, expected) in [
        ("little_text", &["cat", "öl"][..], [1, 0, 0, 1]),
        ("big_text", &["cat", "öl"], [1, 0, 0, 1]),
        ("ascii", &["no", "yes"], [0, 1, 1, 0]),
        ("one_hot", &["0", "1", "2"], [2, 0, 1, 2]),
    ] {
        let dataset =
            numpy("types.npz", json!({ "features": "bool", "target": target })).unwrap().dataset;
        assert_eq!((&dataset.goal, labels(&dataset.train)), (&classes(names), &expected[..]));
    }
}

#[test]
fn images_keep_their_bytes_and_get_their_channels_first() {
    let loaded = numpy("images.npz", json!({ "test_fraction": null })).unwrap();
    let dataset = &loaded.dataset;
    assert_eq!(
        (&dataset.shape[..], dataset.train.count, dataset.test.count),
        (&[3, 5, 2][..], 2, 1)
    );
    assert_eq!(bytes(&dataset.train)[..12], [0, 3, 6, 9, 12, 15, 18, 21, 24, 27, 1, 4]);
    assert_eq!((bytes(&dataset.test)[29], labels(&dataset.test)), (89, &[1][..]));
    assert_eq!(loaded.files, [fixture("images.npz")]);

    let settings = json!({ "test_fraction": null, "pixels": false, "channels_last": false });
    let dataset = numpy("images.npz", settings).unwrap().dataset;
    assert_eq!(
        (&dataset.shape[..], &floats(&dataset.train)[..3]),
        (&[5, 2, 3][..], &[0.0, 1.0, 2.0][..])
    );
}

#[test]
fn images_are_standardized_by_channel() {
    let dataset =
        numpy("images.npz", json!({ "test_fraction": null, "standardize": true })).unwrap().dataset;
    // Each channel holds 20 values 3 apart: the mean is 28.5 above the first, the deviation 3√33.25.
    for channel in 0..3 {
        assert!(
            (floats(&dataset.train)[channel * 10] + 28.5 / (3.0 * 33.25_f32.sqrt())).abs() < 1e-6
        );
    }
}

#[test]
fn targets_come_from_a_second_file_or_a_column() {
    let (x, y) = (fixture("x.npy"), fixture("y.npy"));
    let settings =
        json!({ "labels_path": y, "test_path": x, "test_labels_path": y, "test_fraction": null });
    let dataset = numpy("x.npy", settings).unwrap().dataset;
    assert_eq!(labels(&dataset.train), [0, 1, 1, 0]);
    assert_eq!(dataset.train, dataset.test);

    let train = numpy("x.npy", json!({ "target": -2, "task": "regression" }))
        .unwrap()
        .dataset
        .train
        .clone();
    assert_eq!(floats(&train), [0.0, 2.0, 3.0, 5.0, 6.0, 8.0, 9.0, 11.0]);
    assert_eq!(values(&train), [1.0, 4.0, 7.0, 10.0]);
}

#[test]
fn what_is_not_finite_numbers_is_refused() {
    for (array, words) in [
        ("pickled", "in the array `pickled`, the data is a Python pickle"),
        ("complex", "is not a real number"),
        ("records", "records with named fields"),
        ("nan", "value 1 of sample 2 is NaN"),
        ("huge", "value 1 of sample 0 is 1e300"),
        ("ascii", "the values are text"),
        ("absent", "has no array `absent`"),
    ] {
        assert_refused(features_of(array), words);
    }
    assert_refused(numpy("types.npz", json!({})), "data.features: name one of the arrays");
    assert_refused(numpy("x.npy", json!({})), "holds no targets");
    assert_refused(numpy("sparse.svm", json!({})), "not NumPy's format");
    assert_refused(load_file("numpy", b"\x80\x04\x95 a pickle", json!({})), "pickle");
}

#[test]
fn a_header_that_promises_too_much_is_refused() {
    for (shape, words) in [
        ("(9999999999, 9999999999, 9999999999)", "impossible shape"),
        ("(100000000, 1000)", "over the limit"),
        ("(1000000, 1000)", "needs 4000000000 bytes, and only 0 follow"),
        ("(0, 3)", "no samples"),
    ] {
        let text = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}\n");
        let file = [b"\x93NUMPY\x01\x00", &(text.len() as u16).to_le_bytes()[..], text.as_bytes()]
            .concat();
        assert_refused(load_file("numpy", file, json!({ "target": 0 })), words);
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_damaged_array_is_refused_or_sound(file in damaged(std::fs::read(fixture("x.npy")).unwrap())) {
        assert_sound(load_file("numpy", file, json!({ "target": 0, "task": "regression", "standardize": true })));
    }

    #[test]
    fn a_damaged_archive_is_refused_or_sound(file in damaged(std::fs::read(fixture("images.npz")).unwrap())) {
        assert_sound(load_file("numpy", file, json!({ "test_fraction": null })));
    }
}

#[test]
fn a_shape_that_python_2_wrote_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, shape: &str, values: &[u8]| {
        let header = format!("{{'descr': '|i1', 'fortran_order': False, 'shape': {shape}, }}");
        let file =
            [b"\x93NUMPY\x01\x00\x46\x00", format!("{header:69}\n").as_bytes(), values].concat();
        std::fs::write(folder.path().join(name), file).unwrap();
        folder.path().join(name)
    };
    let (x, y) =
        (write("x.npy", "(2L, 3L)", &[1, 2, 3, 4, 5, 6]), write("y.npy", "(2L,)", &[0, 1]));
    let loaded = load(
        json!({ "dataset": "numpy", "path": x, "labels_path": y, "test_fraction": 0, "standardize": false }),
    );
    let dataset = loaded.unwrap().dataset;
    assert_eq!((dataset.train.count, &dataset.shape[..]), (2, &[3][..]));
}
