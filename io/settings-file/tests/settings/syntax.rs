use serde_json::json;
use settings_file::Document;

use crate::sample::{parse, resolve};

#[test]
fn laxness_with_one_reading_is_accepted() {
    let document = parse("\u{feff}{ a: 'x', /* why */ \"b\": [+1, .5, 2.,], // end\n}").unwrap();
    assert_eq!(document.get(""), Some(&json!({ "a": "x", "b": [1, 0.5, 2.0] })));
}

#[test]
fn syntax_errors_give_line_column_and_remedy() {
    let cases = [
        ("", "1:1", "the file is empty"),
        ("{\n  \"a\": 1\n  \"b\": 2\n}", "2:9", "comma is missing"),
        ("{\r\n  “a”: 1\r\n}", "2:3", "typographic quote"),
        ("{\r\"é\": −1}", "2:6", "typographic dash"),
        (r#"{"a": "C:\data"}"#, "1:10", "in a path write /"),
        (r#"{"a": "C:\users"}"#, "1:10", "in a path write /"),
        (r#"{"a": NaN}"#, "1:7", "finite number"),
        (r#"{"a": -inf, "b": 1}"#, "1:7", "finite number"),
        (r#"{"a": -Infinity}"#, "1:7", "finite number"),
        (r#"{"a": 1e999}"#, "1:7", "too large"),
        (r#"{"a": 0,5}"#, "1:7", "decimal point"),
        (r#"{"a": 0,05, "b": 1}"#, "1:7", "decimal point"),
        (r#"{"a": 1,000,000}"#, "1:7", "thousands"),
        (r#"{"a": 007}"#, "1:7", "leading zero"),
        (r#"{"a": 10ms}"#, "1:7", "10ms is not a number"),
        (r#"{"a": 1_000}"#, "1:7", "1_000 is not a number"),
        (r#"{"a": 1/3}"#, "1:7", "1/3 is not a number"),
        (r#"{"a": True}"#, "1:7", "write true"),
        (r#"{"a": None, "b": 1}"#, "1:7", "write null"),
        (r#"{"a": sgd}"#, "1:7", r#"write "sgd""#),
        (r#"{"a": }"#, "1:7", "value is missing"),
        (r#"{"a" = 1}"#, "1:6", "write a colon"),
        (r#"{"a": 1,, "b": 2}"#, "1:9", "comma too many"),
        (r#"{"a": [1}"#, "1:9", "close it with ]"),
        ("{\n# why\n}", "2:1", "starts with //"),
        ("{\"a\": \"x,\n\"b\": \"y\"}", "1:7", "no closing quote"),
        ("{\"a\": {\"b\": 1}", "1:1", "never closed"),
        ("```json\n{}\n```", "1:1", "Markdown"),
        ("{}}", "1:3", "} too many"),
        ("{\u{200b}}", "1:2", "U+200B"),
        ("name: x\nseed: 1\n", "1:1", "settings are JSON"),
        ("{\"a\": 1,\n \"a\": 2}", "2:2", r#"duplicate key "a", first on line 1"#),
    ];
    let wrong: Vec<_> = (cases.iter())
        .map(|case| (case, parse(case.0).expect_err(case.0).to_string()))
        .filter(|((_, place, remedy), error)| {
            !error.starts_with(&format!("s.json:{place}: ")) || !error.contains(remedy)
        })
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn only_an_object_is_a_document() {
    let error = parse("[1]").unwrap_err().to_string();
    assert_eq!(error, "s.json: expected settings between { and }, found [1]");
}

#[test]
fn nesting_and_size_are_bounded() {
    let nested = |depth| format!("{{\"column\": {}{}}}", "[".repeat(depth), "]".repeat(depth));
    assert!(resolve(&nested(64)).is_ok());
    for depth in [65, 100_000] {
        assert!(parse(&nested(depth)).unwrap_err().to_string().contains("more than 64 levels"));
    }
    assert!(parse(&" ".repeat(17 << 20)).unwrap_err().to_string().contains("16 MiB"));
}

#[test]
fn a_file_saved_as_utf16_reads_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("s.json");
    let text = "\u{feff}{\"name\": \"é\"}\r\n";
    std::fs::write(&path, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>())
        .unwrap();
    assert_eq!(Document::read(&path).unwrap().get("name"), Some(&json!("é")));
}

#[test]
fn a_missing_file_is_named() {
    let error = Document::read("no-such.json".as_ref()).unwrap_err().to_string();
    assert!(error.contains("no-such.json"), "{error}");
}
