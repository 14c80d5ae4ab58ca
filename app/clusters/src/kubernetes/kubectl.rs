//! Reaches a cluster through the user's own `kubectl`, and so with the user's own credentials.

use std::ffi::OsString;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use super::manifests::list;
use super::name::MANAGER;
use crate::{ClusterError, tool};

pub(super) const DRY_RUN: &str = "--dry-run=server";

/// One namespace of one cluster.
pub struct Kubectl {
    /// Given to every call, as in `--context=lab`.
    pub flags: Vec<OsString>,
}

impl Kubectl {
    pub(super) fn call(&self, words: &[&str], input: &str) -> Result<String, ClusterError> {
        let answer = tool::call(Command::new("kubectl").args(&self.flags).args(words), input)?;
        if !answer.has_succeeded {
            return Err(ClusterError::Failed(format!("kubectl {}: {}", words[0], answer.stderr)));
        }
        // The real call repeats the warnings of a dry one.
        if !words.contains(&DRY_RUN) {
            let warnings = answer.stderr.lines().filter_map(|line| line.strip_prefix("Warning: "));
            warnings.for_each(|warning| tracing::warn!("{warning}"));
        }
        Ok(answer.stdout)
    }

    /// All that it prints goes to standard error.
    pub(super) fn start(&self, words: &[&str]) -> Result<Child, ClusterError> {
        let mut command = Command::new("kubectl");
        command.args(&self.flags).args(words).stdin(Stdio::null()).stdout(std::io::stderr());
        command.spawn().map_err(|error| tool::cannot_start(&command, &error))
    }

    /// Those of `objects`, by kind and name, that the cluster has.
    pub(super) fn existing(&self, objects: &[Value]) -> Result<Vec<Value>, ClusterError> {
        let name = |object: &Value| format!("{}/{}", text(&object["kind"]), name_of(object));
        let names: Vec<_> = objects.iter().map(name).collect();
        self.get(&names.iter().map(String::as_str).collect::<Vec<_>>())
    }

    pub(super) fn get(&self, words: &[&str]) -> Result<Vec<Value>, ClusterError> {
        let answer =
            self.call(&[&["get", "--ignore-not-found", "--output=json"], words].concat(), "")?;
        if answer.is_empty() {
            return Ok(Vec::new());
        }
        let mut found: Value = serde_json::from_str(&answer)
            .map_err(|error| ClusterError::Failed(format!("kubectl get gave no JSON: {error}")))?;
        Ok(match found.get_mut("items") {
            Some(Value::Array(items)) => std::mem::take(items),
            _ => vec![found],
        })
    }

    /// On the server's side, since a client would copy each object, a Secret too, into an annotation.
    pub(super) fn apply(&self, objects: Vec<Value>, flags: &[&str]) -> Result<(), ClusterError> {
        let manager = format!("--field-manager={MANAGER}");
        let apply = ["apply", "--server-side", "--force-conflicts", &manager, "--validate=strict"];
        self.call(&[&apply[..], &["-f", "-"], flags].concat(), &list(objects).to_string()).map(drop)
    }
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn name_of(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}
