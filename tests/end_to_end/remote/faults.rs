//! One way to lose a worker at a time.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use super::{Worker, flag};
use crate::process::{Unbroken, wait_until};
use crate::test_dir::TestDir;

/// Signals the only worker in the middle of a run, and starts the next once the run has noticed.
fn replace_after(signal: &str, noticed: &str) -> Worker {
    let dir = TestDir::lengthy();
    let mut workers = [(); 2].map(|()| Worker::start(&dir, ""));
    workers[1].process.signal("KILL");
    let words = format!("run scenario.json --threads 0 --worker-timeout 2 {}", flag(&workers));
    let mut run = dir.start_frozen(&words, 2);
    workers[0].process.signal(signal);
    run.signal("CONT");
    wait_until("the run notices", || run.stderr().contains(" has left: "));
    workers[1].restart(&dir, "");
    let printed = run.wait();
    let [first, second] = workers.each_ref().map(|worker| &worker.address);
    for words in [format!("{first} has left: {noticed}"), format!("{second} has joined")] {
        assert!(printed.stderr.contains(&words), "{}", printed.stderr);
    }
    Unbroken::lengthy().assert_same(&dir);
    let [signalled, _] = workers;
    signalled
}

#[test]
fn what_only_a_killed_worker_held_is_recomputed() {
    replace_after("KILL", "");
}

#[test]
fn a_frozen_worker_is_given_up_after_the_timeout() {
    replace_after("STOP", "it has been silent for 2 s");
}

#[test]
fn a_worker_hands_over_its_values_on_sigterm() {
    let mut worker = replace_after("TERM", "it has handed over its values");
    assert_eq!(worker.process.exit_status(), 0);
}

/// Passes bytes on to `address` and back until so many have passed, and then swallows them.
fn proxy_that_goes_silent(address: String, bytes: i64) -> String {
    let (listener, left) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(AtomicI64::new(bytes)));
    let own = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        let near = listener.accept().unwrap().0;
        let far = TcpStream::connect(address).unwrap();
        for (mut from, mut to) in
            [(near.try_clone().unwrap(), far.try_clone().unwrap()), (far, near)]
        {
            let (left, mut buffer) = (Arc::clone(&left), [0; 1 << 16]);
            to.set_nodelay(true).unwrap();
            std::thread::spawn(move || {
                while let Ok(len @ 1..) = from.read(&mut buffer) {
                    if left.fetch_sub(len as i64, Ordering::Relaxed) > 0 {
                        let _ = to.write_all(&buffer[..len]);
                    }
                }
            });
        }
        // Later calls are taken, and never answered.
        listener.incoming().for_each(std::mem::forget);
    });
    own
}

#[test]
fn with_its_last_worker_cut_off_a_run_waits_and_then_stops_resumable() {
    let dir = TestDir::lengthy();
    let worker = Worker::start(&dir, "");
    let proxy = proxy_that_goes_silent(worker.address.clone(), 4_000_000);
    let flags = format!("--threads 0 --workers {proxy} --worker-timeout 2 --wait-for-workers 0.5");
    let printed = dir.call(&format!("run scenario.json {flags}"));
    assert_eq!(printed.status, 1);
    for words in ["no worker has been in reach for 0.5 s", "silent for 2 s", "resume 1"] {
        assert!(printed.stderr.contains(words), "{}", printed.stderr);
    }
    assert_eq!(dir.latest()["status"], "interrupted");
    dir.json(&format!("resume 1 --threads 0 --workers {}", worker.address));
    Unbroken::lengthy().assert_same(&dir);
}

#[test]
fn a_run_that_finds_no_worker_says_why_and_writes_nothing() {
    let dir = TestDir::of_four();
    dir.save();
    let mut workers = [Worker::start(&dir, "")];
    workers[0].process.signal("KILL");
    workers[0].process.wait();
    let printed =
        dir.call(&format!("run scenario.json --threads 0 --wait-for-workers 0 {}", flag(&workers)));
    assert!(printed.status == 1 && printed.stderr.contains("refused"), "{}", printed.stderr);
    assert!(!dir.path("swarm-sim.db").exists());
    // With threads of its own it has no need to wait.
    assert_eq!(dir.run(&flag(&workers))["status"], "finished");
}
