use diagnostic::Diagnostic;
use serde_json::{Value, json};
use settings_file::Document;

use crate::sample::{FULL, SCHEMA, Sample, parse};

fn after(assignments: &[&str]) -> Result<Document, Diagnostic> {
    let mut document = parse(FULL)?;
    assignments.iter().try_for_each(|assignment| document.set(assignment))?;
    Ok(document)
}

fn value_after(assignment: &str, key_path: &str) -> Option<Value> {
    after(&[assignment]).unwrap().get(key_path).cloned()
}

fn error_after(assignments: &[&str]) -> String {
    after(assignments)
        .and_then(|document| document.resolve::<Sample>(&SCHEMA))
        .unwrap_err()
        .to_string()
}

#[test]
fn a_value_is_json_or_else_plain_text() {
    for (written, value) in [
        ("3", json!(3)),
        (".5", json!(0.5)),
        ("true", json!(true)),
        ("\"3\"", json!("3")),
        ("[1, 2,]", json!([1, 2])),
        ("adam", json!("adam")),
        ("a=b", json!("a=b")),
        ("2024-01-02", json!("2024-01-02")),
        ("1//a", json!("1//a")),
        (r"C:\data", json!(r"C:\data")),
        ("", json!("")),
        (" ", json!(" ")),
    ] {
        assert_eq!(value_after(&format!("name={written}"), "name"), Some(value));
    }
}

#[test]
fn an_object_replaces_the_whole_section() {
    assert_eq!(
        value_after(r#"partition={"kind":"iid"}"#, "partition"),
        Some(json!({"kind": "iid"}))
    );
}

#[test]
fn null_removes_and_makes_no_section() {
    assert_eq!(value_after("seed=null", "seed"), None);
    assert_eq!(value_after("absent.key=null", "absent"), None);
    assert_eq!(value_after("labels.0=null", "labels"), Some(json!([2])));
}

#[test]
fn missing_sections_are_made() {
    assert_eq!(value_after("a.b[0].c=1", "a"), Some(json!({ "b": [{ "c": 1 }] })));
}

#[test]
fn list_elements_go_by_number() {
    assert_eq!(value_after("labels.1=5", "labels"), Some(json!([1, 5])));
    assert_eq!(value_after("labels[2]=5", "labels"), Some(json!([1, 2, 5])));
    assert_eq!(value_after("layers[0].outputs=5", "layers.0.outputs"), Some(json!(5)));
}

#[test]
fn a_bad_assignment_is_refused_and_changes_nothing() {
    for (assignment, start) in [
        ("seed", "--set seed: the value is missing"),
        ("=1", "--set =1: expected a key"),
        ("a..b=1", "--set a..b=1: expected a key"),
        ("labels=[1 2]", "--set labels: broken JSON at character 3: a comma is missing"),
        ("labels.3=1", "--set labels.3: labels is a list of length 2"),
        ("new.list[4]=1", "--set new.list[4]: new.list is a list of length 0"),
        ("seed.low=1", "--set seed.low: seed is 7, which has no keys"),
    ] {
        let mut document = after(&[]).unwrap();
        let error = document.set(assignment).unwrap_err().to_string();
        assert!(error.starts_with(start), "{error}");
        assert_eq!(document.get(""), after(&[]).unwrap().get(""));
    }
}

#[test]
fn errors_name_the_assignment_in_place_of_a_line() {
    assert_eq!(error_after(&["seed=-1"]), "--set seed: must be at least 0, found -1");
    assert_eq!(
        error_after(&["labels.1=200"]),
        "--set labels[1]: must be from -128 to 127, found 200"
    );
    assert_eq!(
        error_after(&["trainig.shuffle=true"]),
        r#"--set trainig.shuffle: trainig: unknown key; did you mean "training"?"#
    );
    assert_eq!(
        error_after(&[r#"training={"learning_rate":0}"#]),
        "--set training: training.learning_rate: must be above 0, found 0"
    );
    assert!(
        error_after(&["training.learning_rate=null"])
            .starts_with("--set training.learning_rate: missing")
    );
}

#[test]
fn lines_follow_their_elements_when_one_is_removed() {
    let document = after(&["layers.0=null"]).unwrap();
    assert_eq!(document.error("layers[0]", "no").to_string(), "s.json:9: layers[0]: no");
}

#[test]
fn removing_an_absent_key_is_an_error_only_if_the_schema_lacks_it_too() {
    let harmless = ["training.momentum=null", "partition.alpha=null", "algorithm.a.b=null"];
    assert!(after(&harmless).unwrap().resolve::<Sample>(&SCHEMA).is_ok());
    assert_eq!(
        error_after(&["layers[0].output=null"]),
        r#"--set layers[0].output: unknown key; did you mean "outputs"?"#
    );
}
