use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::sample::{Link, Optimizer, parse};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Own {
    #[serde(alias = "turns")]
    rounds: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    fraction: Option<f64>,
    optimizer: Option<Optimizer>,
    inner: Option<Inner>,
    #[serde(default)]
    free: Value,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Inner {
    #[serde(default, alias = "height")]
    depth: u8,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Nothing;

fn read<T: DeserializeOwned + Serialize>(members: &str) -> Result<T, String> {
    let document = parse(&format!("{{\"own\": {{\"kind\": \"x\",\n{members}}}}}")).unwrap();
    document.resolve_unschemed("own", &["kind"]).map_err(|error| error.to_string())
}

#[test]
fn aliases_nulls_free_values_and_exponents_are_accepted() {
    let own: Own =
        read(r#""turns": 1e3, "fraction": null, "inner": {"height": 2}, "free": {"a": 1}"#)
            .unwrap();
    assert_eq!((own.rounds, own.fraction, own.inner), (1000, None, Some(Inner { depth: 2 })));
}

#[test]
fn mistakes_are_placed_and_get_a_suggestion() {
    for (members, error) in [
        (r#""round": 1"#, r#"s.json:2: own.round: unknown key; did you mean "rounds"?"#),
        (
            r#""rounds": 1, "fracton": 1"#,
            r#"s.json:2: own.fracton: unknown key; did you mean "fraction"?"#,
        ),
        (
            r#""rounds": 1, "inner": {"deph": 1}"#,
            r#"s.json:2: own.inner.deph: unknown key; did you mean "depth"?"#,
        ),
        (
            r#""rounds": 1, "optimizer": "adm""#,
            r#"s.json:2: own.optimizer: unknown value "adm"; did you mean "adam"?"#,
        ),
        (
            r#""rounds": "1""#,
            r#"s.json:2: own.rounds: invalid type: string "1", expected a whole number from 0 to 4294967295; remove the quotes"#,
        ),
        ("", "s.json:1: own.rounds: missing; add it"),
    ] {
        assert_eq!(read::<Own>(members).unwrap_err(), error);
    }
}

#[test]
fn a_key_ignored_by_a_flattened_enum_is_refused() {
    let text = r#"{"link": {"latency_seconds": 1, "kind": "wire", "losses": "never", "loses": 1}}"#;
    let error = parse(text).unwrap().resolve_unschemed::<Link>("link", &[]).unwrap_err();
    assert_eq!(error.to_string(), r#"s.json:1: link.loses: unknown key; did you mean "losses"?"#);
}

#[test]
fn a_unit_takes_an_empty_or_absent_section_only() {
    assert_eq!(read::<()>(""), Ok(()));
    assert_eq!(read::<Nothing>(""), Ok(Nothing));
    assert_eq!(parse("{}").unwrap().resolve_unschemed::<()>("own", &[]), Ok(()));
    assert_eq!(
        read::<()>(r#""rounds": 1"#).unwrap_err(),
        r#"s.json:2: own.rounds: unknown key; the only key here is "kind""#
    );
}
