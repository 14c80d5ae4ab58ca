use std::path::PathBuf;

use serde_json::json;
use settings_file::Document;

use crate::sample::{Partition, SCHEMA, Sample, Trace, assert_refused, parse};

fn trace_path(document: &Document) -> PathBuf {
    match document.resolve::<Sample>(&SCHEMA).unwrap().trace {
        Some(Trace::File(file)) => file.path,
        other => panic!("not a file: {other:?}"),
    }
}

#[test]
fn paths_start_at_the_file_unless_they_were_set() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("s.json");
    let settings = json!({ "trace": { "path": "a.csv" }, "partition": { "kind": "iid" } });
    std::fs::write(&file, settings.to_string()).unwrap();
    let mut document = Document::read(&file).unwrap();
    document.set("partition.kind=file").unwrap();
    document.set("partition.path=ids.txt").unwrap();

    assert_eq!(trace_path(&document), folder.path().join("a.csv"));
    let partition = document.resolve::<Sample>(&SCHEMA).unwrap().partition;
    let expected = std::env::current_dir().unwrap().join("ids.txt");
    assert!(matches!(partition, Some(Partition::File(file)) if file.path == expected));
}

#[test]
fn a_tilde_is_the_home_folder() {
    let document = parse(r#"{"trace": {"path": "~/a.csv"}}"#).unwrap();
    assert_eq!(trace_path(&document), std::env::home_dir().unwrap().join("a.csv"));
}

#[test]
fn a_path_written_on_windows_finds_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("data").join("a.csv");
    std::fs::create_dir(folder.path().join("data")).unwrap();
    std::fs::write(&file, "").unwrap();
    let document =
        Document::parse(r#"{"trace": {"path": "data\\a.csv"}}"#, "s.json", folder.path());
    assert_eq!(trace_path(&document.unwrap()), file);
}

#[test]
fn a_path_that_is_empty_or_was_read_as_escapes_is_refused() {
    assert_refused(&[
        (r#""trace": {"path": ""}"#, "trace.path: the path is empty; name a file or folder"),
        (
            r#""trace": {"path": "data\new\t.csv"}"#,
            r#"trace.path: the backslashes in "data\new\t.csv" were read as escapes; write / between folders"#,
        ),
    ]);
}
