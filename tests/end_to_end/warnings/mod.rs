//! A run whose result should be doubted says so.

mod built_in;
mod own_devices;
mod shown;

use serde_json::Value;

use crate::assertions::assert_contains;

/// Of a run, or of a row of a comparison.
fn kinds(result: &Value) -> Vec<&str> {
    let warnings = result["warnings"].as_array().unwrap();
    warnings.iter().map(|warning| warning["kind"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_says(result: &Value, kind: &str, words: &[&str]) {
    let place = kinds(result).iter().position(|found| *found == kind);
    let place = place.unwrap_or_else(|| panic!("no {kind} in {}", result["warnings"]));
    assert_contains(result["warnings"][place]["message"].as_str().unwrap(), words);
}
