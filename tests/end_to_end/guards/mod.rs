//! What keeps a mistake, a huge input or a closed terminal from doing harm.
#![cfg(target_os = "linux")]

mod downloads;
mod endless;
mod hangups;
mod names;
mod outputs;
mod sizes;

use std::process::Command;

use crate::test_dir::TestDir;

/// The test folder's command as the last words of a shell's, as in `ulimit -v 1000; exec`.
fn after(shell: &str, dir: &TestDir, words: &str) -> Command {
    let (inner, mut command) = (dir.command(words), Command::new("sh"));
    command.args(["-c", &format!("{shell} \"$0\" \"$@\"")]);
    command.arg(inner.get_program()).args(inner.get_args()).current_dir(dir.path(""));
    command.envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command
}
