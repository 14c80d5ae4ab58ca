//! Starts other people's servers, and stops them again.

use std::fs;
use std::net::Ipv4Addr;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use crate::test_dir::Printed;

/// Only a test that has failed waits this long.
const PATIENCE: Duration = Duration::from_secs(180);

/// A loopback address of one's own, on which every port is free.
pub fn own_address() -> Ipv4Addr {
    static TAKEN: AtomicU32 = AtomicU32::new(1);
    let [_, _, high, low] = std::process::id().to_be_bytes();
    Ipv4Addr::new(127, high.max(1), low, TAKEN.fetch_add(1, Ordering::Relaxed) as u8)
}

/// Leaves `command` no variable that could lead it to a real cloud, a proxy or a user's settings.
pub fn isolate<'a>(command: &'a mut Command, home: &Path) -> &'a mut Command {
    command.env_clear().env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin").env("SWARM_SIM_OFFLINE", "1");
    command.env("HOME", home).env("TMPDIR", home).current_dir(home)
}

/// A server's command line. It dies with the test, and has a `/tmp` of its own for its sockets.
pub fn server(programs: &Path, folder: &Path, line: &str) -> Command {
    let (program, flags) = line.split_once(' ').unwrap();
    let mut bwrap = Command::new("bwrap");
    isolate(&mut bwrap, folder).args("--die-with-parent --dev-bind / / --tmpfs /tmp".split(' '));
    bwrap.arg("--ro-bind").args([programs, programs]).arg("--bind").args([folder, folder]);
    bwrap.arg(programs.join(program)).args(flags.split_whitespace());
    bwrap
}

#[track_caller]
pub fn wait_until(what: &str, mut is_there: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_there() {
        assert!(started.elapsed() < PATIENCE, "waited in vain for {what}");
        let pause = started.elapsed() / 10;
        std::thread::sleep(pause.clamp(Duration::from_millis(30), Duration::from_millis(500)));
    }
}

/// The standard output of a command that must succeed.
#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    let printed = Printed::of(command);
    assert_eq!(printed.status, 0, "{command:?}: {}", printed.stderr);
    printed.stdout
}

pub fn signal(name: &str, process: u32) {
    output_of(Command::new("sh").args(["-c", &format!("kill -{name} {process}")]));
}

/// The first child of a process.
pub fn child_of(process: u32) -> Option<u32> {
    let children = fs::read_to_string(format!("/proc/{process}/task/{process}/children"));
    children.ok()?.split_whitespace().next()?.parse().ok()
}
