use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use settings_file::Document;

use crate::sample::{FULL, SCHEMA, Sample, parse};

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "", "{", "}", "[", "]", ",", ":", "\"", "'", "\\", "\\u", "\\ud800", "/", "//", "/*", "\n", "\r",
    "-", "+", ".", "0", "e", "1e999", "NaN", "null", "é", "“", "😀", "\u{0}", "\u{feff}", "=", " ",
];

#[rustfmt::skip]
const WORDS: &[&str] = &[
    "kind", "IID", "dirichlet", "alpha", "file", "path", "walk", "dense", "outputs", "layers", "wire",
    "random", "probability", "constant", "decay", "sgd", "momentum", "3", "+3", "03", "-1", "",
];

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        any::<Option<bool>>().prop_map(|truth| json!(truth)),
        any::<i64>().prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        any::<String>().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 30, 5, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
            prop::collection::btree_map(any::<String>(), inner, 0..5).prop_map(Value::from_iter),
        ]
    })
}

/// Values that the sample's keys take, or just miss.
fn plausible_json() -> impl Strategy<Value = Value> {
    let edges = [0.0, 0.5, 1.0, -1.0, 128.0, 256.0, 65536.0, 2f64.powi(32), 2f64.powi(64), 1e39];
    let leaf = prop_oneof![
        any::<Option<bool>>().prop_map(|truth| json!(truth)),
        select(edges.to_vec()).prop_map(Value::from),
        (-2..300).prop_map(Value::from),
        select(WORDS).prop_map(Value::from),
    ];
    prop_oneof![
        4 => leaf.clone(),
        1 => prop::collection::vec(leaf.clone(), 0..3).prop_map(Value::from),
        1 => prop::collection::btree_map(select(WORDS), leaf, 0..3).prop_map(Value::from_iter),
    ]
}

/// The JSON pointers of everything inside `value`.
fn pointers(value: &Value, at: &str) -> Vec<String> {
    let members = value.as_object().into_iter().flatten().map(|(key, inner)| (key.clone(), inner));
    let items =
        value.as_array().into_iter().flatten().enumerate().map(|(i, inner)| (i.to_string(), inner));
    (members.chain(items))
        .flat_map(|(step, inner)| {
            let pointer = format!("{at}/{step}");
            pointers(inner, &pointer).into_iter().chain([pointer])
        })
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn mutated_text_is_read_or_refused_by_name(
        edits in prop::collection::vec((any::<Index>(), 0..4usize, select(FRAGMENTS)), 1..4),
        cut in prop::option::weighted(0.2, any::<Index>()),
    ) {
        let mut text: Vec<char> = FULL.chars().collect();
        for (place, removed, fragment) in edits {
            let start = place.index(text.len());
            text.splice(start..text.len().min(start + removed), fragment.chars());
        }
        text.truncate(cut.map_or(text.len(), |cut| cut.index(text.len())));
        let read = parse(&String::from_iter(text)).and_then(|document| document.resolve::<Sample>(&SCHEMA));
        if let Err(error) = read {
            prop_assert!(error.to_string().lines().all(|line| line.starts_with("s.json:")), "{error}");
        }
    }

    #[test]
    fn valid_json_reads_back_the_same(value in any_json(), pretty: bool) {
        let root = json!({ "key": value });
        let document = parse(&if pretty { format!("{root:#}") } else { root.to_string() }).unwrap();
        prop_assert_eq!(document.get(""), Some(&root));
    }

    #[test]
    fn what_is_set_is_got(value in any_json()) {
        let mut document = parse("{}").unwrap();
        document.set(&format!("a.b={value}")).unwrap();
        prop_assert_eq!(document.get("a.b").unwrap_or(&Value::Null), &value);
    }

    #[test]
    fn any_assignment_is_applied_or_refused_by_name(
        key in r"(layers|labels|seed|link|kind|[01]|\[[0-2]\]|[\[\].é]){0,5}",
        value in prop::collection::vec(select(FRAGMENTS), 0..4),
    ) {
        if let Err(error) = parse(FULL).unwrap().set(&format!("{key}={}", value.concat())) {
            prop_assert!(error.to_string().starts_with("--set "), "{error}");
        }
    }

    #[test]
    fn serde_accepts_what_the_schema_does_and_it_reads_back(place: Index, value in plausible_json()) {
        let mut root = parse(FULL).unwrap().get("").unwrap().clone();
        let pointer = place.get(&pointers(&root, "")).clone();
        *root.pointer_mut(&pointer).unwrap() = value;
        if let Ok(checked) = Document::from_value(root, "s").resolve::<Value>(&SCHEMA) {
            let sample: Sample = serde_json::from_value(checked)?;
            let saved = Document::from_value(json!(sample), "s");
            prop_assert_eq!(saved.resolve::<Sample>(&SCHEMA), Ok(sample));
        }
    }
}
