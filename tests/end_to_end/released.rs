//! Stores that releases wrote must open, whole, in every later version. Never rewrite their files.
//!
//! Both runs of `0.1.0` fit y = wx + b from w = b = 0, with one full-batch step at rate 0.1 in each
//! training. Ann holds (1, 2); bob holds (2, 1), (3, 3) and (1, 0). The test sample is (1, 1).
//! The first run of `0.2.0` is that of `0.1.0` again.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::assertions::assert_has;
use crate::store::{contents, copy};
use crate::test_dir::{REPOSITORY, TestDir, number, tensors};

/// The store names its inputs where they were when it was written.
const MOVED: &str = "--set data.path=train.csv --set data.test_path=test.csv \
    --set initial_weights.path=zero.safetensors";

fn released(folder: &str) -> TestDir {
    let dir = TestDir::new(&[]);
    copy(&Path::new(REPOSITORY).join("tests/released").join(folder), &dir.path(""));
    dir
}

pub fn first_release() -> TestDir {
    released("0.1.0")
}

#[track_caller]
fn assert_line(dir: &TestDir, which: &str, [w, b]: [f32; 2]) {
    let found = dir.line(&format!("{which} {MOVED}"));
    assert!((found[0] - w).abs() < 1e-4 && (found[1] - b).abs() < 1e-4, "{which}: {found:?}");
}

fn errors(dir: &TestDir, run: u32) -> Vec<f64> {
    dir.json(&format!("export {run} --metrics metrics.csv"));
    let table = dir.read("metrics.csv");
    let rows = table.lines().map(|line| line.split(',').collect::<Vec<_>>());
    rows.filter(|row| row[2] == "mse").map(|row| row[3].parse().unwrap()).collect()
}

/// The store as it was released, once a run has migrated it, and merged into a new one.
fn in_every_form(version: &str) -> [TestDir; 3] {
    let [migrated, merged] = [(); 2].map(|()| released(version));
    migrated.run("--set trace={\"generate\":\"random\",\"devices\":3,\"encounters\":3}");
    for ending in ["", ".checkpoints"] {
        let [from, to] =
            ["swarm-sim", "old"].map(|name| merged.path(&format!("{name}.db{ending}")));
        fs::rename(from, to).unwrap();
    }
    merged.json("merge old.db");
    [released(version), migrated, merged]
}

/// Of the runs up to `last`.
fn assert_same_rows(released: &TestDir, others: &[TestDir], last: u32) {
    let tables = "SELECT t.name, group_concat('quote(\"' || c.name || '\")') \
        FROM sqlite_schema AS t, pragma_table_xinfo(t.name) AS c \
        WHERE t.type IN ('table', 'view') AND t.name NOT LIKE '%sql%' AND t.name <> 'home' \
        AND c.name NOT IN ('folder', 'first_folder', 'status') \
        GROUP BY 1";
    for (table, columns) in released.query(tables).lines().filter_map(|it| it.split_once('|')) {
        let run = if table == "runs" { "id" } else { "run" };
        let query =
            format!("SELECT {columns} FROM {table} WHERE {run} <= {last} ORDER BY {columns}");
        for other in others {
            assert!(other.query(&query) == released.query(&query), "{table}");
        }
    }
}

#[test]
fn migrating_and_merging_keep_every_row_and_every_bit() {
    let [released, others @ ..] = in_every_form("0.1.0");
    assert_same_rows(&released, &others, 2);
    // The last models come from the checkpoints that the release wrote, and then from its lineage.
    let models = |dir: &TestDir| {
        ["1 --device ann --set trace.path=trace.csv", "2 --device server --round 2"]
            .map(|which| dir.model(&format!("{which} {MOVED}")))
    };
    let saved = models(&released);
    for dir in others.iter().chain([&released]) {
        assert_eq!(models(dir), saved);
        dir.checkpoints().iter().for_each(|file| fs::remove_file(file).unwrap());
        assert_eq!(models(dir), saved);
    }
}

#[test]
fn the_finished_gossip_run_has_its_states_metrics_and_models() {
    for version in ["0.1.0", "0.2.0"] {
        in_every_form(version).iter().for_each(|dir| assert_gossip_run(dir, version));
    }
}

/// FedAvg for three rounds among three moving devices, of which cy attacks; then the same without bob.
#[test]
fn the_second_releases_verdicts_positions_and_what_if_stay_whole() {
    let forms = in_every_form("0.2.0");
    assert_same_rows(&forms[0], &forms[1..], 3);
    for dir in &forms {
        let model = dir
            .model(&format!("2 --device server --round 2 --set trace.path=positions.csv {MOVED}"));
        assert_eq!(model, tensors(&dir.path("round-2.safetensors")));
        assert_eq!(dir.json("runs")[2]["parent"], "2");
        assert_eq!(
            dir.query("SELECT count(*), sum(is_attacker) FROM verdicts WHERE run = 2"),
            "9|3"
        );
        let start = "SELECT x FROM positions WHERE run = 2 AND time_ns = 0 ORDER BY device";
        assert_eq!(dir.query(start), "0.0\n5.0\n9.0");
    }
}

fn assert_gossip_run(dir: &TestDir, version: &str) {
    let run = &dir.json("runs")[0];
    assert_has(run, json!({ "status": "finished", "version": version }));
    assert_eq!(run["messages"], json!({ "sent": 4, "delivered": 4, "lost": 0 }));
    assert_has(run, json!({ "warnings": [], }));
    assert_eq!(run["scored_on"]["split"], "test");
    let state = dir.json("state 1 --device ann --at 1");
    assert_eq!((&state["train_steps"], number(&state["since_sim_seconds"])), (&json!(1), 3.0));

    // A step from zero gives 0.2 times the mean of x y, and of y.
    let moved = "--set trace.path=trace.csv";
    assert_line(dir, &format!("1 --device ann --at 1 {moved}"), [0.4, 0.4]);
    assert_line(dir, &format!("1 --device bob --at 1 {moved}"), [2.2 / 3.0, 0.8 / 3.0]);
    // Their mean is (17/30, 1/3), which misses ann's sample by 1.1.
    assert_line(dir, &format!("1 --device ann {moved}"), [17.0 / 30.0 + 0.22, 1.0 / 3.0 + 0.22]);
    let errors = errors(dir, 1);
    assert!(errors[0] == 1.0 && (errors[1] - 0.02).abs() < 1e-6, "{errors:?}");
}

#[test]
fn the_interrupted_fedavg_run_can_be_read_and_says_why_it_is_not_resumed() {
    let dir = first_release();
    assert_eq!(dir.json("runs")[1]["status"], "interrupted");
    assert_eq!(dir.json("state 2 --device 1 --round 5")["train_steps"], 5);
    assert_line(&dir, "2 --device server --round 1", [0.65, 0.3]);
    assert_eq!(errors(&dir, 2)[0], 1.0);

    let cause = "cannot be resumed: swarm-sim 0.1.0 began it with other code;";
    dir.assert_refused(&format!("resume 2 {MOVED}"), &[cause, "the program that began it"]);
    // So that program can still open it.
    let released = contents(&Path::new(REPOSITORY).join("tests/released/0.1.0"));
    let mut found = contents(&dir.path(""));
    found.retain(|name, _| name.starts_with("swarm-sim.db") || released.contains_key(name));
    assert!(found == released, "{:?}", found.keys());

    dir.json("delete 1");
    dir.assert_refused(&format!("resume 2 {MOVED}"), &[cause, "cannot open this store any more"]);
}

#[test]
fn earlier_runs_get_the_warnings_that_their_rows_bear_out() {
    let dir = first_release();
    dir.query(
        "UPDATE runs SET messages_lost = 5, non_finite = 'device ann' WHERE id = 1; \
         UPDATE runs SET status = 'finished', rounds = 9 WHERE id = 2; \
         UPDATE states SET model = 0, train_steps = 0 WHERE run = 2 AND device = 2",
    );
    let runs = dir.json("runs");
    let warning = |kind, message| json!({ "kind": kind, "message": message });
    let gossip = [
        warning("diverged", "a model first turned NaN or infinite at device ann"),
        warning("messages_lost", "5 of 9 messages were lost"),
    ];
    let fedavg = [
        warning("short", "the run ended after 9 of 3000 rounds"),
        warning("no_learning", "no scored model ever changed"),
    ];
    assert_eq!((&runs[0]["warnings"], &runs[1]["warnings"]), (&json!(gossip), &json!(fedavg)));
    // A write stores what a reader only works out.
    dir.json("merge swarm-sim.db");
    assert_eq!(dir.json("runs"), runs);
    let own_files = dir.query("SELECT path FROM inputs WHERE is_scenario");
    assert_eq!(own_files, "/tmp/example/a.json\n/tmp/example/b.json");
}

#[test]
fn an_earlier_run_is_rebuilt_on_the_data_that_its_own_seed_drew() {
    for flags in ["--set seed=2", "--set partition.seed=2 --set partition.kind=iid"] {
        let dir = TestDir::of_four();
        let digest = dir.run(&format!("{flags} --set data.seed=2"))["digest"].take();
        let model = dir.model("1 --device bob --at 3");
        dir.query("UPDATE runs SET scenario = json_remove(scenario, '$.data.seed')");
        assert_eq!(dir.model("1 --device bob --at 3"), model);
        dir.json("export 1 --scenario again.json");
        assert_eq!(dir.json("run again.json")["digest"], digest);
    }
}

#[test]
fn evaluate_says_where_an_earlier_run_scored_its_server_otherwise() {
    let dir = TestDir::of_four().with("algorithm", json!({ "kind": "fedavg", "rounds": 1 }));
    let dir = dir.with("partition", json!({ "kind": "iid", "held_out_fraction": 0.2 }));
    let dir = dir.with("evaluation", json!({ "on": "held_out" }));
    dir.run("");
    let is_warned = || dir.call("evaluate 1").stderr.contains("all held-out samples as one set");
    assert!(!is_warned());
    dir.query("UPDATE runs SET fingerprint = '{}'");
    assert!(is_warned());
}

/// Each run is on a file that is now read otherwise, or refused. Beside the store lie the last devices'
/// models as 0.1.0 exported them, and no checkpoints.
#[test]
fn runs_on_files_that_are_now_read_otherwise_rebuild_to_the_same_bits() {
    let dir = released("0.1.0-read-otherwise");
    let runs = dir.query(
        "SELECT id, name, replace(scenario ->> '$.data.path', '/tmp/example/', ''), \
            (SELECT label FROM devices WHERE run = id ORDER BY device DESC), \
            (SELECT mean FROM metrics WHERE run = id AND metric = 'loss' ORDER BY evaluation DESC) \
        FROM runs",
    );
    assert_eq!(runs.lines().count(), 14);
    for run in runs.lines() {
        let [id, name, data, device, loss] = Vec::from_iter(run.split('|'))[..] else { panic!() };
        let model = dir.model(&format!("{id} --device={device} --set data.path={data}"));
        assert_eq!(model, tensors(&dir.path(&format!("{name}.safetensors"))), "{name}");
        let scored = dir.json(&format!("evaluate {id} --set data.path={data}"));
        let found = number(&scored["evaluations"][0]["metrics"]["loss"]);
        assert!(
            (found / loss.parse::<f64>().unwrap() - 1.0).abs() < 1e-5,
            "{name}: {found}, not {loss}"
        );
    }
    dir.assert_refused(
        "what-if 1 --without-device ann --set data.path=end-marks.csv",
        &["run its scenario anew, and vary that"],
    );
    dir.write("counter.csv", dir.read("counter.csv").replace("\n7,", "\n77,"));
    dir.assert_refused("evaluate 3 --set data.path=counter.csv", &["its SHA-256 is no longer"]);
}
