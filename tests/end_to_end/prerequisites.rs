//! What some tests need beyond Rust. Such a test is marked `#[ignore = "needs …"]`, so that it shows
//! as skipped, and fails if it is asked for and lacks what it needs.

use std::path::PathBuf;

#[track_caller]
fn named_by(variable: &str, remedy: &str) -> PathBuf {
    let Some(path) = std::env::var_os(variable) else { panic!("{variable} is not set; {remedy}") };
    path.into()
}

/// The folder of the real data, with `data/` and `scenarios/` in it.
#[track_caller]
pub fn shared() -> PathBuf {
    named_by("SWARM_SIM_SHARED", "set it to the real data's folder")
}

#[track_caller]
pub fn python() -> PathBuf {
    named_by("SWARM_SIM_PYTHON", "set it to a Python with the packages of .ci/requirements.txt")
}

/// The folder of the programs of Kubernetes and S3.
#[cfg(target_os = "linux")]
#[track_caller]
pub fn servers() -> PathBuf {
    named_by("SWARM_SIM_SERVERS", "`eval \"$(.ci/servers)\"` installs the servers")
}

#[cfg(target_os = "linux")]
#[track_caller]
pub fn slurm() {
    named_by("SWARM_SIM_SLURM", "`eval \"$(.ci/servers)\"` installs Slurm, whose tests need root");
}

/// The folder of the images and the nodes' programs. Only under isolated.sh is it safe to use them.
#[cfg(target_os = "linux")]
#[track_caller]
pub fn containers() -> PathBuf {
    let first = std::fs::read_to_string("/proc/1/cmdline").unwrap_or_default();
    assert!(first.contains("isolated.sh"), "run this test through .ci/containers");
    named_by("SWARM_SIM_CONTAINERS", "run this test through .ci/containers")
}

/// The example program that registers a module. A plain `cargo test` builds it.
#[cfg(all(unix, feature = "flex"))]
#[track_caller]
pub fn custom_model() -> PathBuf {
    let program = PathBuf::from(env!("CARGO_BIN_EXE_swarm-sim"));
    let example = program.with_file_name("examples/custom_model");
    assert!(
        example.exists(),
        "build the examples first, with `cargo build --workspace --examples`"
    );
    example
}
