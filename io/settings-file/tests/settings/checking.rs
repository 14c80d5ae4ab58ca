use diagnostic::{Place, diagnostic};
use serde_json::json;
use settings_file::{Document, nearest};

use crate::sample::*;

#[test]
fn every_construction_is_read() {
    let sample = resolve(FULL).unwrap();
    let generator = Generator::Random { devices: 5, encounters: 1000 };
    assert_eq!(sample.trace, Some(Trace::Generated(generator)));
    assert_eq!(sample.partition, Some(Partition::Shards(Shards { shards_per_device: 2 })));
    assert_eq!(sample.layers[1], Layer::Residual { layers: vec![Layer::Dense { outputs: 4 }] });
    assert_eq!(sample.link.unwrap().medium, Medium::Radio { range_metres: 9.5 });
    assert_eq!(sample.schedule, Some(Schedule::Steps { every: 4 }));
    assert_eq!(sample.algorithm, json!({ "kind": "own", "anything": [null] }));
}

#[test]
fn whole_numbers_may_have_a_point_or_an_exponent() {
    let seeds =
        [("10.0", 10), ("1e18", 10u64.pow(18)), ("-0.0", 0), ("18446744073709551615", u64::MAX)];
    for (written, seed) in seeds {
        assert_eq!(resolve(&format!("{{\"seed\": {written}}}")).unwrap().seed, seed);
    }
}

#[test]
fn an_enums_words_may_be_in_any_letter_case_but_free_text_is_kept() {
    let typed = FULL.replace("\"adam\"", "\" ADAM \"").replace("\"shards\"", "\"Shards\"");
    assert_eq!(resolve(&typed).unwrap(), resolve(FULL).unwrap());
    assert_eq!(resolve(r#"{"name": " ADAM "}"#).unwrap().name, " ADAM ");
}

#[test]
fn the_editors_schema_key_is_dropped() {
    assert_eq!(resolve(r#"{"$schema": "s.schema.json"}"#), Ok(Sample::default()));
}

#[test]
fn an_unknown_key_gets_the_likeliest_explanation() {
    assert_refused(&[
        (
            r#""training": {"learning_rat": 1}"#,
            r#"training.learning_rat: unknown key; did you mean "learning_rate"?"#,
        ),
        (r#""training": {"lr": 1}"#, r#"training.lr: unknown key; did you mean "learning_rate"?"#),
        (r#""batch_size": 1"#, r#"batch_size: unknown key; it belongs in "training""#),
        (
            r#""training": {"learning_rate": 1, "seed": 1}"#,
            "training.seed: unknown key; it belongs at the top level",
        ),
        (
            r#""partition": {"kind": "iid", "alpha": 1}"#,
            r#"partition.alpha: unknown key; it belongs to kind "dirichlet", not "iid""#,
        ),
        (
            r#""partition": {"kind": "shards", "shards_per_device": 1, "colour": 1}"#,
            r#"partition.colour: unknown key; the keys here are "kind" and "shards_per_device""#,
        ),
        (r#""partition": {"type": "iid"}"#, r#"partition.type: unknown key; did you mean "kind"?"#),
        (r#""trace": {"pth": "a"}"#, r#"trace.pth: unknown key; did you mean "path"?"#),
        (
            r#""trace": {"generat": "walk", "devices": 3}"#,
            r#"trace.generat: unknown key; did you mean "generate"?"#,
        ),
        (
            r#""trace": {"path": "a", "devices": 3}"#,
            r#"trace.devices: unknown key; it belongs to generate "random" or "walk""#,
        ),
        (
            r#""link": {"kind": "wire", "losses": "never", "latency": 1}"#,
            r#"link.latency: unknown key; did you mean "latency_seconds"?"#,
        ),
        (
            r#""by_number": {"x": true}"#,
            "by_number.x: unknown key; the keys here are whole numbers",
        ),
    ]);
}

#[test]
fn an_unknown_word_gets_the_nearest_or_all() {
    assert_refused(&[
        (
            r#""training": {"learning_rate": 1, "optimizer": "adm"}"#,
            r#"training.optimizer: unknown value "adm"; did you mean "adam"?"#,
        ),
        (
            r#""layers": [{"kind": "residual", "layers": [{"kind": "lstm"}]}]"#,
            r#"layers[0].layers[0].kind: unknown value "lstm"; use "dense" or "residual""#,
        ),
        (
            r#""trace": {"generate": "wlak"}"#,
            r#"trace.generate: unknown value "wlak"; did you mean "walk"?"#,
        ),
        (
            r#""schedule": "constnt""#,
            r#"schedule: unknown value "constnt"; did you mean "constant"?"#,
        ),
    ]);
}

#[test]
fn a_missing_key_says_what_to_write() {
    assert_refused(&[
        (r#""training": {}"#, "training.learning_rate: missing; set it to a number such as 0.5"),
        (r#""layers": [{}]"#, r#"layers[0].kind: missing; set it to "dense" or "residual""#),
        (
            r#""trace": {}"#,
            r#"trace.path: missing; set it to a path such as "folder/file", or give "generate" instead"#,
        ),
        (r#""trace": {"devices": 3}"#, r#"trace.generate: missing; set it to "random" or "walk""#),
    ]);
}

#[test]
fn a_wrong_type_shows_what_was_found_and_an_example() {
    assert_refused(&[
        (
            r#""training": {"learning_rate": "0.1"}"#,
            r#"training.learning_rate: expected a number such as 0.5, found "0.1"; remove the quotes"#,
        ),
        (
            r#""training": {"learning_rate": 1, "shuffle": 1}"#,
            "training.shuffle: expected true or false, found 1",
        ),
        (r#""name": 7"#, r#"name: expected text such as "abc", found 7; put it in double quotes"#),
        (
            r#""partition": "iid""#,
            r#"partition: expected an object such as {"kind":"iid"}, found "iid"; write {"kind": "iid"}"#,
        ),
        (r#""labels": 3"#, "labels: expected a list such as [10], found 3; put it between [ and ]"),
        (r#""speeds": {"a b": []}"#, r#"speeds."a b": expected a number such as 0.5, found []"#),
    ]);
}

#[test]
fn bounds_and_the_ranges_of_number_types_hold() {
    assert_refused(&[
        (r#""training": {"learning_rate": 0}"#, "training.learning_rate: must be above 0, found 0"),
        (
            r#""training": {"learning_rate": 1e-60}"#,
            "training.learning_rate: 1e-60 doesn't fit 32 bits; keep its size from 1e-38 to 1e38",
        ),
        (
            r#""training": {"learning_rate": 1, "momentum": 1.5}"#,
            "training.momentum: must be from 0 to 1, found 1.5",
        ),
        (
            r#""training": {"learning_rate": 1, "batch_size": 4294967296}"#,
            "training.batch_size: must be at most 4294967295, found 4294967296",
        ),
        (r#""seed": -1"#, "seed: must be at least 0, found -1"),
        (r#""seed": 1.5"#, "seed: expected a whole number, found 1.5; round it"),
        (
            r#""seed": 9007199254740993.0"#,
            "seed: 9007199254740992.0 may have lost digits; write it without a point or exponent",
        ),
        (r#""column": -3e9"#, "column: must be at least -2147483648, found -3000000000.0"),
        (r#""step": 0"#, "step: must not be 0"),
        (r#""window": [1]"#, "window: the number of elements must be exactly 2, found 1"),
        (r#""window": [1, 256]"#, "window[1]: must be from 0 to 255, found 256"),
        (r#""labels": [1, 1.0]"#, "labels: 1 is in the list twice; keep one"),
    ]);
}

#[test]
fn several_problems_come_at_once_each_at_its_line() {
    let error = resolve("{\n\"sed\": 1,\n\"labels\": [\n1,\n0.5]}").unwrap_err().to_string();
    assert_eq!(
        error.lines().collect::<Vec<_>>(),
        [
            r#"s.json:2: sed: unknown key; did you mean "seed"?"#,
            "s.json:5: labels[1]: expected a whole number, found 0.5; round it"
        ]
    );
}

#[test]
fn no_more_than_ten_problems_are_listed() {
    let error = resolve(&json!({ "labels": vec![0.5; 1000] }).to_string()).unwrap_err().to_string();
    assert_eq!(error.lines().count(), 11);
    assert!(error.ends_with("there are more problems; fix these first"));
}

#[test]
fn later_errors_are_placed_at_the_nearest_key_present() {
    let document = parse(FULL).unwrap();
    let error = |key| document.error(key, "no").to_string();
    assert_eq!(error("layers[1].kind"), "s.json:9: layers[1].kind: no");
    assert_eq!(error("partition.absent"), "s.json:5: partition.absent: no");
    assert_eq!(error("absent.key"), "s.json: absent.key: no");

    let locate = |fault| document.locate(fault).to_string();
    assert_eq!(
        locate(diagnostic!("layers[0] (dense): no").about("layers[0]")),
        "s.json:8: layers[0] (dense): no"
    );
    assert_eq!(locate(diagnostic!("the disk is full")), "s.json: the disk is full");

    let fault = document.locate(diagnostic!("seed" => "is odd"; "add one"));
    assert_eq!(fault.to_string(), "s.json:3: seed: is odd; add one");
    assert_eq!((fault.key(), fault.remedy()), (Some("seed"), Some("add one")));
    assert_eq!(fault.place(), Some(&Place::File { path: "s.json".into(), line: Some(3) }));
}

#[test]
fn a_document_without_a_file_goes_by_its_name() {
    let error = Document::from_value(json!({ "seed": -1 }), "run 3").resolve::<Sample>(&SCHEMA);
    assert_eq!(error.unwrap_err().to_string(), "run 3: seed: must be at least 0, found -1");
}

#[test]
fn nearest_sees_through_spelling_but_not_to_unrelated_names() {
    let names = ["seed", "batch_size", "bits_per_second", "rounds", "max_rounds"];
    for (typed, meant) in [
        ("Batch-Size", Some("batch_size")),
        ("bitsPerSecond", Some("bits_per_second")),
        ("batch", Some("batch_size")),
        ("num_rounds", Some("rounds")),
        ("sede", Some("seed")),
        ("size_of_cache", None),
        ("x", None),
        ("", None),
    ] {
        assert_eq!(nearest(typed, names), meant, "{typed}");
    }
}
