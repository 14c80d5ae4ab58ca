//! Users' text in a terminal.

use serde_json::json;

use crate::test_dir::{Printed, TestDir};

#[test]
fn a_name_with_a_line_break_and_an_escape_code_stays_text() {
    let name = "x\nFORGED\u{1b}[2J\u{9b}\u{202e}";
    let dir = TestDir::new(&[&format!("\"{name}\",z,0,10"), &format!("\"{name}\",y,20,10")])
        .with("name", json!(name))
        .with("data", json!({ "dataset": "table", "path": "table.csv", "target": "kind" }))
        .with("variants", json!({ name: { "training.batch_size": 2 }, "plain": {} }));
    let row =
        |at| format!("{at},{},\"{}\"\n", at * at % 7, if at % 2 == 0 { name } else { "other" });
    dir.write("table.csv", "one,two,kind\n".to_owned() + &(0..40).map(row).collect::<String>());
    for (words, status) in [
        ("check scenario.json", 0),
        ("check scenario.json --json", 0),
        ("run scenario.json", 0),
        ("sweep scenario.json", 0),
        ("runs", 0),
        ("report 1-3", 0),
        ("state 1 --device", 0),
        ("export 1 --model model.safetensors --device", 0),
        ("events scenario.json --device", 0),
        ("events scenario.json --device z", 0),
        ("trace stats trace.csv", 0),
        ("state 1 --device nobody", 2),
        ("delete 1", 0),
    ] {
        let mut command = dir.command(words);
        command.args(words.ends_with("--device").then_some(name));
        let printed = Printed::of(&mut command);
        let text = printed.stdout + &printed.stderr;
        assert_eq!(printed.status, status, "{words}: {text}");
        assert!(!text.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{words}: {text}");
        assert!(!text.lines().any(|line| line.trim().starts_with("FORGED")), "{words}: {text}");
    }
    assert_eq!(dir.latest()["name"].as_str().map(|it| it.starts_with(name)), Some(true));
}
