//! Workers and the run itself are killed, frozen, cut off and restarted as a seed says.

use std::time::Duration;

use keyed_random::Random;

use super::Worker;
use super::gate::{Gate, flag};
use crate::process::{Process, Unbroken, wait_until};
use crate::test_dir::TestDir;

/// Fewer than it takes for one job to be blamed for them.
const FAULTS: usize = 7;

/// Lighter jobs are not worth a transfer on a fast core, and would all stay with one worker.
fn scenario() -> TestDir {
    TestDir::lengthy()
        .with("training.epochs", 10)
        .with("hardware.seconds_per_step", 0.01)
        .with("recording.checkpoint_every_steps", 7500)
}

/// Returns the faults that struck before the run had finished.
fn survive(seed: u64, unbroken: &Unbroken) -> Vec<&'static str> {
    eprintln!("seed {seed} begins");
    let (dir, mut random) = (scenario(), Random::shared(seed, "chaos"));
    let cache = ["", "--cache 700kB"][random.below(2)];
    let mut workers = [(); 3].map(|()| Worker::start(&dir, cache));
    let gates = workers.each_ref().map(|worker| Gate::before(&worker.address));
    let flags = format!("--threads {} --worker-timeout 1 {}", random.below(3) / 2, flag(&gates));
    let flags = format!("{flags} {}", ["", "--memory 200kB"][seed as usize % 2]);
    let drive = || -> Process {
        let command = if dir.latest().is_null() { "run scenario.json" } else { "resume 1" };
        dir.start(&format!("{command} {flags}"))
    };
    let (mut run, mut struck) = (drive(), Vec::new());
    // Faults are spread over the run by its checkpoints, and not by a machine's speed.
    let mut checkpoints = 0;
    while struck.len() < FAULTS {
        checkpoints += random.below(4);
        wait_until("the run goes on", || dir.checkpoints().len() >= checkpoints || run.has_ended());
        std::thread::sleep(Duration::from_millis(random.below(60) as u64));
        if run.has_ended() {
            break;
        }
        let chosen = random.below(3);
        let worker = &mut workers[chosen];
        let faults = [
            "kill worker",
            "freeze worker",
            "drain worker",
            "kill run",
            "freeze run",
            "interrupt run",
            "partition",
            "kill source",
        ];
        // The first faults go in turn, so that a few seeds cover the two that need a transfer.
        let kind =
            if struck.is_empty() { faults.len() - 1 - seed as usize % 8 } else { random.below(8) };
        let fault = faults[kind];
        let pause = Duration::from_millis([100, 1400][random.below(2)]);
        match fault {
            "kill worker" => worker.restart(&dir, cache),
            "drain worker" => {
                worker.process.signal("TERM");
                assert_eq!(worker.process.exit_status(), 0);
                worker.restart(&dir, cache);
            }
            "partition" => {
                gates.iter().for_each(|gate| gate.set_shut(true));
                std::thread::sleep(pause);
                gates.iter().for_each(|gate| gate.set_shut(false));
            }
            "kill source" => {
                gates[chosen].set_shut(true);
                wait_until("a value is under way", || {
                    gates[chosen].held_values() > 0 || run.has_ended()
                });
                if run.has_ended() {
                    break;
                }
                // It is one of these two.
                [1, 2].iter().for_each(|step| workers[(chosen + step) % 3].restart(&dir, cache));
                gates[chosen].set_shut(false);
            }
            "kill run" | "interrupt run" => {
                run.signal(if fault == "kill run" { "KILL" } else { "INT" });
                let printed = run.wait();
                assert!([-1, 0, 130].contains(&printed.status), "{}", printed.stderr);
                run = drive();
            }
            _ => {
                let process = if fault == "freeze run" { &mut run } else { &mut worker.process };
                process.signal("STOP");
                std::thread::sleep(pause);
                process.signal("CONT");
            }
        }
        struck.push(fault);
    }
    run.result();
    unbroken.assert_same(&dir);
    struck
}

/// `SWARM_SIM_SCHEDULES` tries more.
#[test]
fn every_schedule_of_faults_gives_the_digest_and_rows_of_an_unbroken_run() {
    let schedules = std::env::var("SWARM_SIM_SCHEDULES").map_or(4, |count| count.parse().unwrap());
    // Much of a schedule is waiting.
    let at_once = if schedules > 4 { 4 } else { 2 };
    let unbroken = Unbroken::of(scenario());
    let survive_from = |first| {
        for seed in (first..schedules).step_by(at_once as usize) {
            let struck = survive(seed, &unbroken);
            eprintln!("seed {seed}: {}", struck.join(", "));
            assert!(!struck.is_empty());
        }
    };
    std::thread::scope(|scope| {
        (0..at_once).for_each(|first| _ = scope.spawn(move || survive_from(first)));
    });
}
