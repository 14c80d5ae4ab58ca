//! No output replaces a store, a checkpoint or an input.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::after;
use crate::test_dir::{Printed, TestDir};

const GENERATE: &str = "trace generate random --devices 3 --encounters 2 --output";

#[test]
fn no_command_writes_onto_a_store_by_any_name() {
    let dir = TestDir::of_four().with_a_run();
    dir.run("--db other.db");
    let (store, checkpoint) = (dir.path("other.db"), dir.checkpoints().pop().unwrap());
    let contents = || [&store, &checkpoint].map(|file| fs::read(file).unwrap());
    fs::create_dir(dir.path("sub")).unwrap();
    fs::hard_link(&store, dir.path("hard.csv")).unwrap();
    symlink("other.db", dir.path("soft.csv")).unwrap();
    symlink("other.db-wal", dir.path("dangling.csv")).unwrap();
    symlink(&checkpoint, dir.path("checkpoint.csv")).unwrap();
    symlink("other.db.checkpoints", dir.path("folder")).unwrap();
    let before = (contents(), dir.files());

    let writers = [
        GENERATE,
        "trace convert trace.csv -o",
        "export 1 --metrics",
        "report 1 -o",
        "sweep scenario.json -o",
    ];
    for writer in writers {
        for file in ["hard", "soft", "sub/../soft", "dangling", "checkpoint", "folder/new"] {
            dir.assert_refused(&format!("{writer} {file}.csv"), &["store"]);
        }
    }
    for file in
        ["swarm-sim.db", "swarm-sim.db-journal", "other.db-shm", checkpoint.to_str().unwrap()]
    {
        dir.assert_refused(&format!("{GENERATE} {file}"), &["store"]);
        dir.assert_refused(&format!("export 1 --scenario {file}"), &["store"]);
    }
    dir.assert_refused("new folder/deep/mine", &["checkpoints"]);
    dir.assert_refused("run scenario.json --db other.db-wal", &["part of the store"]);
    dir.assert_refused("merge swarm-sim.db --db other.db-wal", &["part of the store"]);
    dir.assert_refused("run scenario.json --db folder/new.db", &["checkpoints"]);
    assert_eq!((contents(), dir.files()), before);
}

#[test]
fn no_output_or_store_replaces_an_input_or_another_output() {
    let dir = TestDir::of_four().with_a_run();
    let trace = fs::read(dir.path("trace.csv")).unwrap();
    fs::hard_link(dir.path("trace.csv"), dir.path("hard.csv")).unwrap();
    symlink("new.csv", dir.path("link.csv")).unwrap();
    dir.write("walk-journal", &trace);
    dir.write("second.csv", &trace);
    for words in [
        "export 1 --metrics hard.csv",
        "export 1 --scenario scenario.json",
        "export 1 --metrics new.csv --usage link.csv",
        "export 1 --device a --model walk-journal --set trace.path=walk-journal",
        "report 1 -o hard.csv",
        "sweep scenario.json -o hard.csv",
        "sweep scenario.json --vary trace.path=trace.csv,second.csv -o second.csv",
        "sweep scenario.json --set trace.path=walk-journal --db walk",
        "trace convert trace.csv -o hard.csv",
        "run scenario.json --db hard.csv",
        "run scenario.json --db scenario.json",
        "run scenario.json --set trace.path=walk-journal --db walk",
    ] {
        dir.assert_refused(words, &["an input"]);
    }
    assert_eq!(fs::read(dir.path("trace.csv")).unwrap(), trace);
    assert_eq!(fs::read(dir.path("walk-journal")).unwrap(), trace);
}

#[test]
fn an_output_that_cannot_be_written_is_found_before_the_work() {
    let dir = TestDir::of_four();
    // Not even root can make a file there.
    dir.assert_refused("sweep scenario.json -o /proc/table.csv", &["cannot be written"]);
    assert!(!dir.path("swarm-sim.db").exists());
}

#[test]
fn a_file_is_replaced_whole_or_not_at_all_and_keeps_its_permissions() {
    let dir = TestDir::new(&[]);
    dir.write("out.csv", "earlier");
    fs::set_permissions(dir.path("out.csv"), fs::Permissions::from_mode(0o640)).unwrap();
    let (files, words) = (dir.files(), format!("{GENERATE} out.csv"));
    let printed: Printed =
        after("trap '' XFSZ; ulimit -f 0; exec", &dir, &words).output().unwrap().into();
    assert_eq!((printed.status, dir.files()), (1, files), "{}", printed.stderr);
    assert_eq!(fs::read(dir.path("out.csv")).unwrap(), b"earlier");
    dir.json(&words);
    assert_eq!(dir.path("out.csv").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn standard_output_can_be_named_whether_it_is_a_pipe_or_a_file() {
    let dir = TestDir::of_four().with_a_run();
    let words = "export 1 --metrics /dev/stdout --usage /dev/null";
    let piped = dir.call(words).stdout;
    assert!(piped.starts_with("sim_seconds,"), "{piped}");
    dir.write("log", "earlier\n");
    assert!(after("exec >>log", &dir, words).status().unwrap().success());
    assert_eq!(dir.read("log"), format!("earlier\n{piped}"));
}
