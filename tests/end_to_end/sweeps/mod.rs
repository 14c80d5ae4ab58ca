//! `sweep` and `report`.

mod grids;
mod real_data;
mod reports;
mod restarts;
mod shards;
mod unlike;

use serde_json::{Value, json};

use crate::test_dir::TestDir;

/// [`TestDir::of_four`] with two variants.
fn two_variants() -> TestDir {
    let variants = json!({ "alone": { "algorithm": { "kind": "local" } }, "together": {} });
    let dir = TestDir::of_four().with("variants", variants);
    dir.with("evaluation", json!({ "every_seconds": 10 }))
}

/// What each element of `list` has at a JSON pointer.
fn each(list: &Value, pointer: &str) -> Value {
    let at = |item: &Value| item.pointer(pointer).cloned().unwrap_or_default();
    list.as_array().unwrap().iter().map(at).collect()
}

/// The exit status and the JSON of a command that may fail.
fn attempt(dir: &TestDir, words: &str) -> (i32, Value) {
    let printed = dir.call(&format!("{words} --json"));
    let value = serde_json::from_str(&printed.stdout);
    (printed.status, value.unwrap_or_else(|_| panic!("{}", printed.stderr)))
}
