//! Partitions by a column and by a file of sample ids.

use datasets::{DataError, Divided, LoadedData};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::scratch::*;

/// Each row's feature is its position. Row 2 has no target.
const USERS: &str = "user,x,y\nu10,0,.5\nu2,1,.5\nu2,2,\nu10,3,.5\n,4,.5\nu1,5,.5\nu2,6,.5\n";

struct Users {
    scratch: Scratch,
    data: LoadedData,
}

impl Users {
    fn new() -> Self {
        let scratch = Scratch::new();
        let path = scratch.write("users.csv", USERS);
        let data = load(
            json!({ "dataset": "table", "path": path, "missing": "drop", "test_fraction": 0 }),
        )
        .unwrap();
        Self { scratch, data }
    }

    fn divide(&self, devices: &[&str], settings: Value) -> Result<Divided, DataError> {
        partition(settings).divide(
            &self.data,
            devices.len(),
            &|device| devices[device].to_owned(),
            0.0,
            1,
        )
    }

    fn by_column(&self, devices: &[&str], settings: Value) -> Result<Divided, DataError> {
        self.divide(devices, with(json!({ "kind": "column", "column": "user" }), settings))
    }

    fn by_file(&self, content: impl AsRef<[u8]>, settings: Value) -> Result<Divided, DataError> {
        self.divide(
            &["0", "1"],
            with(json!({ "kind": "file", "path": self.scratch.write("ids", content) }), settings),
        )
    }

    /// The positions in the file of each device's rows.
    fn positions(&self, divided: &Divided) -> Vec<Vec<u32>> {
        let (shares, features) = (&divided.partition.train, floats(&self.data.dataset.train));
        (0..shares.devices())
            .map(|device| {
                shares.of(device).iter().map(|&row| features[row as usize] as u32).collect()
            })
            .collect()
    }
}

#[test]
fn owners_who_are_devices_get_their_own_rows() {
    let users = Users::new();
    let divided = users.by_column(&["u2", "idle", "u10", "u1"], json!({})).unwrap();
    assert_eq!(users.positions(&divided), [&[1, 6][..], &[], &[0, 3], &[5]]);
    assert_said(&divided.warnings, "left out 1 row(s) that name no owner");
}

#[test]
fn other_owners_go_to_the_devices_in_turn() {
    let users = Users::new();
    let divided = users.by_column(&["0", "1"], json!({})).unwrap();
    assert_eq!(users.positions(&divided), [&[0, 3, 5][..], &[1, 6]]);
    assert_said(&divided.warnings, "`u1` to `0`");
    assert_said(&divided.warnings, "3 owners share 2 devices");
}

#[test]
fn a_partial_match_of_owners_is_asked_about() {
    let users = Users::new();
    assert_refused(users.by_column(&["u2", "u3"], json!({})), "partition.assign");
    let divided = users.by_column(&["u2", "u3"], json!({ "assign": "by_label" })).unwrap();
    assert_eq!(users.positions(&divided), [&[1, 6][..], &[]]);
    assert_said(&divided.warnings, "`u1`, `u10`, who are not devices");
    assert_refused(users.by_column(&["a"], json!({ "assign": "by_label" })), "no device gets any");
}

#[test]
fn a_share_is_capped_or_filled_from_the_owners_rows() {
    let (users, devices) = (Users::new(), ["u1", "u2", "u10"]);
    let capped = users.by_column(&devices, json!({ "samples_per_device": 1 })).unwrap();
    assert_eq!(capped.partition.train.all().len(), 3);
    let filled =
        users.by_column(&devices, json!({ "samples_per_device": 4, "with_replacement": true }));
    assert_eq!(users.positions(&filled.unwrap()), [[5, 5, 5, 5], [1, 1, 6, 6], [0, 0, 3, 3]]);
}

#[test]
fn an_owner_column_that_is_a_feature_is_asked_about() {
    let divided = Users::new().by_column(&["a"], json!({ "column": "x" })).unwrap();
    assert_said(&divided.questions, "would be a feature too");
    assert!(Users::new().by_column(&["a"], json!({})).unwrap().questions.is_empty());
}

#[test]
fn ids_are_rows_of_the_users_file_in_every_layout() {
    let users = Users::new();
    for content in [
        "device,sample\n1,6\n0,3\n1,0\n0,2\n",
        "1 6\n0 3\n1 0\n0 2\n",
        ";Sample ID;Client ID\n0;6;1.0\n1;3;0.0\n2;0;1.0\n3;2;0.0\n",
        "\u{feff}{ \"1\": [6, 0], \"0\": [3, 2] }",
        "\n[[3, 2], [6, 0]]",
    ] {
        let divided = users.by_file(content, json!({})).unwrap();
        assert_eq!(users.positions(&divided), [&[3][..], &[0, 6]], "{content}");
        assert_said(&divided.warnings, "1 of the samples");
        assert_eq!(divided.file, Some(users.scratch.path().join("ids")));
    }
}

#[test]
fn a_faulty_id_is_refused_with_its_line() {
    let users = Users::new();
    for (content, words) in [
        ("0,1\n1,7\n", "line 2: there is no sample 7"),
        ("0,1\n1,-1\n", "line 2: there is no sample -1"),
        ("0,1\n1,1\n", "line 2: sample 1 is listed twice"),
        ("0,1\n0,3\n1,x\n", "line 3: for the sample id, `x` is not a number"),
        ("a,b\n0,1\n", "Put the header `device,sample`"),
        ("{ \"0\": [1],\n  \"1\": [1.5] }", "line 2: there is no sample 1.5"),
        ("{ \"0\": 1 }", "line 1: invalid type"),
    ] {
        assert_refused(users.by_file(content, json!({})), words);
    }
    let divided = users.by_file("0,1\n1,1\n", json!({ "with_replacement": true })).unwrap();
    assert_eq!(users.positions(&divided), [[1], [1]]);
}

#[test]
fn owners_who_look_alike_are_warned_of() {
    let divided = Users::new().by_file("ann,1\nAnn,3\n", json!({})).unwrap();
    assert_said(&divided.warnings, "the owners `ann`, `Ann` look alike");
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_column_gives_each_training_row_to_its_owner(owners in prop::collection::vec(0..5_usize, 2..40), seed: u64) {
        let scratch = Scratch::new();
        let rows: String = owners.iter().map(|owner| format!("{owner},.5\n")).collect();
        let settings = json!({ "dataset": "table", "path": scratch.write("t.csv", format!("user,y\n{rows}")) });
        let data = load_from(scratch.path(), settings, seed).unwrap();
        let shares = divide(&data, 5, json!({ "kind": "column", "column": 0 })).unwrap().partition.train;
        prop_assert_eq!(shares.all().len(), data.dataset.train.count);
        for device in 0..5 {
            prop_assert!(shares.of(device).iter().all(|&row| floats(&data.dataset.train)[row as usize] == device as f32));
        }
    }

    #[test]
    fn a_damaged_id_file_is_refused_or_gives_no_sample_twice(
        file in prop_oneof![damaged("device,sample\n0,1\n1,3\n1,6\n".into()), damaged("{\"0\":[1,0],\"1\":[3,6]}".into())],
    ) {
        match Users::new().by_file(file, json!({})) {
            Err(error) => prop_assert!(error.is_bad_input()),
            Ok(divided) => {
                let mut rows = divided.partition.train.all().to_vec();
                rows.sort_unstable();
                prop_assert!(rows.is_sorted_by(|a, b| a < b) && rows.iter().all(|&row| row < 6));
            }
        }
    }
}
