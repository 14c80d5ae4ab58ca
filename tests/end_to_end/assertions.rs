//! Assertions that many tests make.

use serde_json::Value;

#[track_caller]
pub fn assert_close(found: &[f32], expected: &[f32]) {
    let is_close = found.iter().zip(expected).all(|(one, other)| (one - other).abs() < 1e-5);
    assert!(is_close && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

/// `found` may have further keys.
#[track_caller]
pub fn assert_has(found: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&found[key], value, "{key}");
    }
}

#[track_caller]
pub fn assert_contains(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "no {word:?} in {text}");
    }
}
