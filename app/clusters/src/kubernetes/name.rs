//! The names and labels of one launch's objects.

use std::fmt;
use std::str::FromStr;

use diagnostic::{Diagnostic, diagnostic};
use serde_json::{Value, json};

/// Leaves room for the longest suffix within the 63 characters of a DNS label.
const CHARACTERS_MAX: usize = 55;
const MANAGER_LABEL: &str = "app.kubernetes.io/managed-by";
const INSTANCE_LABEL: &str = "app.kubernetes.io/instance";
pub(super) const MANAGER: &str = "swarm-sim";

/// What the names of a launch's objects begin with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name(String);

impl FromStr for Name {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        let is_label = text.starts_with(|c: char| c.is_ascii_lowercase())
            && text.chars().all(is_allowed)
            && !text.ends_with('-');
        if is_label && text.len() <= CHARACTERS_MAX {
            return Ok(Self(text.to_owned()));
        }
        Err(diagnostic!(
            "give up to {CHARACTERS_MAX} small letters, digits and inner hyphens, with a letter first"
        ))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Name {
    /// The name of one part, such as `run`, `workers` or `store`.
    pub fn of(&self, part: &str) -> String {
        format!("{self}-{part}")
    }

    pub(super) fn labels(&self, part: &str) -> Value {
        json!({ MANAGER_LABEL: MANAGER, INSTANCE_LABEL: self.0, "app.kubernetes.io/component": part })
    }

    /// An object with nothing but its kind, name and labels.
    pub(super) fn object(&self, api_version: &str, kind: &str, part: &str) -> Value {
        let metadata = json!({ "name": self.of(part), "labels": self.labels(part) });
        json!({ "apiVersion": api_version, "kind": kind, "metadata": metadata })
    }

    pub(super) fn selector_flag(&self) -> String {
        format!("--selector={MANAGER_LABEL}={MANAGER},{INSTANCE_LABEL}={self}")
    }

    pub(super) fn owns(&self, object: &Value) -> bool {
        let labels = &object["metadata"]["labels"];
        labels[MANAGER_LABEL] == MANAGER && labels[INSTANCE_LABEL] == self.0.as_str()
    }
}
