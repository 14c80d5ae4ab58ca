//! The name of a device or a class, as a scenario writes it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[allow(missing_docs, reason = "they would show in the schema")]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Label {
    Number(u64),
    Text(String),
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}
