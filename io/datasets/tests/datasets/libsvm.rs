use proptest::prelude::*;
use serde_json::json;

use crate::scratch::*;

#[test]
fn scikit_learns_file_is_read_from_index_zero() {
    let loaded = load_file("libsvm", include_str!("../fixtures/sparse.svm"), json!({})).unwrap();
    let expected = [[0.0, 1.5, 0.0], [0.0; 3], [-2e-7, 0.0, 3.0], [4.0, 0.0, 0.0]];
    assert_eq!(floats(&loaded.dataset.train), expected.concat());
    assert_eq!(labels(&loaded.dataset.train), [0, 1, 1, 0]);
    assert_said(&loaded.notes, "from 0");
}

#[test]
fn both_files_share_their_width_and_labels() {
    let scratch = Scratch::new();
    let settings =
        json!({ "test_path": scratch.write("test", "1.0 3:7\n"), "test_fraction": null });
    let dataset =
        load_file("libsvm", "+1 2:5 1:4 # unsorted\r\n\r\n-1\t1:6\r\n", settings).unwrap().dataset;
    assert_eq!(dataset.goal, classes(&["-1", "1"]));
    assert_eq!(floats(&dataset.train), [4.0, 5.0, 0.0, 6.0, 0.0, 0.0]);
    assert_eq!((floats(&dataset.test), labels(&dataset.test)), (&[0.0, 0.0, 7.0][..], &[1][..]));
}

#[test]
fn a_faulty_line_is_refused_with_its_number() {
    for (line, words) in [
        ("1 2:x", "line 2: `x` is not a number"),
        ("1 2:nan", "line 2: `nan` is not a finite number"),
        ("1 2", "line 2: `2` is not `index:value`"),
        ("1 -2:1", "line 2: `-2:1` is not `index:value`"),
        ("1 2:1 2:3", "line 2: index 2 is given twice"),
        ("1,2 2:1", "line 2: `1,2` is several labels"),
        ("1 4000000000:1", "line 2: index 4000000000 is over the limit"),
        ("1 6:1", "line 2: index 6 is beyond the 5 features"),
    ] {
        assert_refused(
            load_file("libsvm", format!("0 1:1\n{line}\n"), json!({ "features": 5 })),
            words,
        );
    }
    assert_refused(
        load_file("libsvm", "0.5 19000000:1\n".repeat(300), json!({})),
        "over the limit",
    );
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn values_come_back_as_written(
        rows in prop::collection::vec(prop::array::uniform4(prop_oneof![Just(0.0), prop::num::f32::NORMAL]), 1..8),
    ) {
        prop_assume!(rows.concat().iter().any(|&value| value != 0.0));
        let line = |row: &[f32; 4]| {
            let entries = (1..).zip(row).filter(|&(_, &value)| value != 0.0);
            entries.fold("0.5".to_owned(), |line, (index, value)| format!("{line} {index}:{value:e}")) + "\n"
        };
        let loaded = load_file("libsvm", rows.iter().map(line).collect::<String>(), json!({ "features": 4 }));
        let train = loaded.unwrap().dataset.train.clone();
        prop_assert_eq!(floats(&train), rows.concat());
    }

    #[test]
    fn a_damaged_file_is_refused_or_sound(file in damaged("1 1:0.5 3:1e38\n-1 2:4\n1 3:-1e38\n".into())) {
        assert_sound(load_file("libsvm", file, json!({ "standardize": true, "test_fraction": 0.3 })));
    }
}
