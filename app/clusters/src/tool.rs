//! Calls a cluster's own program, such as `kubectl` or `sbatch`.

use std::io::{self, ErrorKind, Write};
use std::process::{Command, Stdio};

use crate::ClusterError;

/// What a program printed.
pub(crate) struct Answer {
    pub has_succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

/// Gives `input` on standard input, where other users of the machine cannot see it.
pub(crate) fn call(command: &mut Command, input: &str) -> Result<Answer, ClusterError> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(|error| cannot_start(command, &error))?;
    let mut stdin = child.stdin.take().expect("standard input is piped");
    let output = std::thread::scope(|scope| {
        // A program that stops reading says why by itself.
        scope.spawn(move || stdin.write_all(input.as_bytes()));
        child.wait_with_output()
    });
    let output = output.map_err(|error| cannot_start(command, &error))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    Ok(Answer {
        has_succeeded: output.status.success(),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    })
}

pub(crate) fn cannot_start(command: &Command, error: &io::Error) -> ClusterError {
    let program = command.get_program().display();
    ClusterError::Failed(match error.kind() {
        ErrorKind::NotFound => {
            format!("there is no {program} on the PATH; install it, or go to a machine that has it")
        }
        _ => format!("cannot run {program}: {error}"),
    })
}
