//! Who may use a worker, and what the handshake refuses.

use std::process::Command;

use super::{Worker, flag};
use crate::process::{Process, Unbroken};
use crate::test_dir::{Printed, TestDir};

const TOKEN: &str = "made-up-secret-0123456789";

fn saved() -> TestDir {
    let dir = TestDir::of_four();
    dir.save();
    dir
}

#[test]
fn an_address_beyond_loopback_needs_a_token() {
    // It is refused before anything is bound.
    saved().assert_refused("worker --listen 0.0.0.0:0", &["SWARM_SIM_TOKEN", "--no-token"]);
}

#[test]
fn a_worker_with_a_token_serves_only_runs_that_show_it_and_nobody_writes_it_down() {
    let dir = saved();
    dir.write("token", format!("\u{feff}{TOKEN}\r\n"));
    dir.write("wrong", "another-made-up-secret");
    let workers = [Worker::start(&dir, "--token-file token")];
    let run = format!("run scenario.json --threads 0 {}", flag(&workers));
    dir.assert_refused(&run, &["the token is wrong or missing", &workers[0].address]);
    dir.assert_refused(&format!("{run} --token-file wrong"), &["the token is wrong or missing"]);
    assert!(!dir.path("swarm-sim.db").exists());
    Process::start(&dir, dir.command(&format!("{run} --json")).env("SWARM_SIM_TOKEN", TOKEN))
        .result();
    dir.start(&format!("{run} --token-file token")).result();
    let found =
        Command::new("grep").args(["-rl", TOKEN, "."]).current_dir(dir.path("")).output().unwrap();
    assert_eq!(Printed::from(found).stdout, "./token\n");
}

#[test]
fn flags_that_cannot_work_are_refused() {
    let dir = saved();
    dir.write("short", "secret");
    let workers = [Worker::start(&dir, "")];
    let (run, taken) = (format!("run scenario.json {}", flag(&workers)), &workers[0].address);
    for (command, words) in [
        ("run scenario.json --threads 0".to_owned(), "--workers"),
        ("run scenario.json --worker-timeout 5".to_owned(), "--workers"),
        ("run scenario.json --workers http://localhost:1".to_owned(), "as in node1:7070"),
        (format!("{run} --worker-timeout 0"), "give 0.5 to"),
        (format!("{run} --token-file short"), "16 to 1024 ASCII characters"),
        (format!("{run} --token-file absent"), "--token-file absent"),
        (format!("{run} --tls-ca trace.csv"), "PEM"),
        (format!("{run} --threads 0 --adapter 0"), "to the workers"),
        (format!("worker --listen {taken}"), "choose another"),
        ("worker --listen 7070".to_owned(), "an address and a port"),
    ] {
        dir.assert_refused(&command, &[words]);
    }
}

#[test]
fn a_worker_whose_cache_is_too_small_says_so() {
    let dir = saved();
    let workers = [Worker::start(&dir, "--cache 1kB")];
    dir.assert_refused(
        &format!("run scenario.json {}", flag(&workers)),
        &["raise the worker's --cache"],
    );
}

fn certify(dir: &TestDir, file: &str) {
    let made = rcgen::generate_simple_self_signed(["worker.invalid".to_owned()]).unwrap();
    dir.write(&format!("{file}.pem"), made.cert.pem());
    dir.write(&format!("{file}.key"), made.signing_key.serialize_pem());
}

#[test]
fn workers_pass_values_under_tls_but_only_with_one_token() {
    for (second, do_pass) in [("--token-file token", true), ("", false)] {
        let dir = TestDir::lengthy();
        certify(&dir, "own");
        dir.write("token", TOKEN);
        let start =
            |token| Worker::start(&dir, &format!("--tls-cert own.pem --tls-key own.key {token}"));
        let workers = ["--token-file token", second].map(start);
        let flags = "--threads 0 --tls-ca own.pem --tls-name worker.invalid --token-file token";
        let run = dir.run(&format!("{flags} {}", flag(&workers)));
        Unbroken::lengthy().assert_same(&dir);
        assert_eq!(run["counters"].get("bytes_between_workers").is_some(), do_pass, "{run}");
    }
}

#[test]
fn a_worker_with_an_authoritys_certificate_is_told_how_to_make_its_own() {
    let (dir, key) = (saved(), rcgen::KeyPair::generate().unwrap());
    let mut terms = rcgen::CertificateParams::new(["worker.invalid".to_owned()]).unwrap();
    terms.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    dir.write("own.pem", terms.self_signed(&key).unwrap().pem());
    dir.write("own.key", key.serialize_pem());
    let workers = [Worker::start(&dir, "--tls-cert own.pem --tls-key own.key")];
    let flags = "--threads 0 --wait-for-workers 0 --tls-ca own.pem --tls-name worker.invalid";
    dir.assert_refused(&format!("run scenario.json {flags} {}", flag(&workers)), &["CA:FALSE"]);
}

#[test]
fn tls_needs_the_right_authority_and_name() {
    let dir = saved();
    ["own", "other"].iter().for_each(|file| certify(&dir, file));
    dir.assert_refused(
        "worker --listen 127.0.0.1:0 --tls-cert own.pem --tls-key other.key",
        &["its own key"],
    );
    let workers = [Worker::start(&dir, "--tls-cert own.pem --tls-key own.key")];
    let flags = format!("--threads 0 --wait-for-workers 0 {}", flag(&workers));
    let run = format!("run scenario.json {flags}");
    dir.assert_refused(
        &format!("{run} --tls-ca other.pem --tls-name worker.invalid"),
        &["check --tls-ca"],
    );
    dir.assert_refused(&format!("{run} --tls-ca own.pem"), &["--tls-name"]);
    let plain = dir.call(&run);
    assert!(
        plain.status == 1 && plain.stderr.contains("if it uses TLS, give --tls-ca"),
        "{}",
        plain.stderr
    );
    let secure = dir.run(&format!("{flags} --tls-ca own.pem --tls-name worker.invalid"));
    assert_eq!(secure["digest"], dir.run("")["digest"]);
}

#[cfg(not(feature = "ndarray"))]
#[test]
fn a_worker_without_the_runs_backend_is_refused() {
    let dir = saved();
    let workers = [Worker::start(&dir, "")];
    let run = format!("run scenario.json --threads 0 --backend ndarray {}", flag(&workers));
    dir.assert_refused(&run, &[&workers[0].address, "--features ndarray"]);
}

#[cfg(feature = "flex")]
#[test]
fn a_users_module_needs_a_worker_that_has_the_same_code() {
    let program = crate::prerequisites::custom_model();
    let dir = saved();
    let start_as = |program: &std::path::Path, words: &str| {
        let mut command = Command::new(program);
        Process::start(
            &dir,
            command.args(words.split_whitespace()).arg("--json").current_dir(dir.path("")),
        )
    };
    let start = |words: &str| start_as(&program, words);
    std::fs::copy(
        format!("{}/examples/custom_model/scenario.json", crate::test_dir::REPOSITORY),
        dir.path("module.json"),
    )
    .unwrap();
    let run = "run module.json --set algorithm.rounds=1";
    let (stock, own) = (Worker::start(&dir, ""), Worker::of(start("worker --listen 127.0.0.1:0")));
    let refused = start(&format!("{run} --workers {}", stock.address)).wait();
    assert!(
        refused.status == 2 && refused.stderr.contains("it has no module `"),
        "{}",
        refused.stderr
    );
    let remote = start(&format!("{run} --threads 0 --workers {}", own.address)).result();
    assert_eq!(remote["digest"], start(run).result()["digest"]);
    assert!(remote["fingerprint"]["module:gated_cnn"].is_string(), "{remote}");

    // Linux runs a program with a byte added. A shell writes it, since a file that this process has
    // open for writing while another test forks cannot be run.
    if cfg!(target_os = "linux") {
        let mut copy = Command::new("sh");
        copy.args(["-c", r#"cp "$0" rebuilt && echo >>rebuilt"#]).arg(&program);
        assert!(copy.current_dir(dir.path("")).status().unwrap().success());
        let other = Worker::of(start_as(&dir.path("rebuilt"), "worker --listen 127.0.0.1:0"));
        let refused = start(&format!("{run} --workers {}", other.address)).wait();
        let cause = "other code for the module `gated_cnn`";
        assert!(refused.status == 2 && refused.stderr.contains(cause), "{}", refused.stderr);
    }
}
