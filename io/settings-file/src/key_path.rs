//! The address of a value, such as `model.layers[3].kind`.

use std::fmt;

use serde_json::Value;

use crate::error::{quoted, shorten};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Key(String),
    Index(usize),
}

impl Step {
    /// The step as an object's key.
    pub fn name(&self) -> String {
        match self {
            Step::Key(key) => key.clone(),
            Step::Index(index) => index.to_string(),
        }
    }

    /// The step as a place in a list: `hidden.0` and `hidden[0]` mean the same.
    pub fn index(&self) -> Option<usize> {
        match self {
            Step::Key(key) => key.parse().ok(),
            Step::Index(index) => Some(*index),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct KeyPath(pub Vec<Step>);

impl KeyPath {
    /// Reads `a.b[2].c`. The empty text is the whole document.
    pub fn parse(text: &str) -> Option<Self> {
        let mut steps = Vec::new();
        if text.is_empty() {
            return Some(Self(steps));
        }
        for part in text.split('.') {
            let mut pieces = part.split('[');
            let key = pieces.next().filter(|key| !key.is_empty() && !key.contains(']'))?;
            steps.push(Step::Key(key.to_owned()));
            for piece in pieces {
                steps.push(Step::Index(piece.strip_suffix(']')?.parse().ok()?));
            }
        }
        Some(Self(steps))
    }

    pub fn key(&self, key: &str) -> Self {
        self.then(Step::Key(key.to_owned()))
    }

    pub fn index(&self, index: usize) -> Self {
        self.then(Step::Index(index))
    }

    fn then(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    pub fn join(&self, rest: &KeyPath) -> Self {
        Self([self.0.as_slice(), &rest.0].concat())
    }

    /// Whether the two differ at most in writing `list.0` for `list[0]`.
    pub fn is_same_place(&self, other: &KeyPath) -> bool {
        self.0.iter().map(Step::name).eq(other.0.iter().map(Step::name))
    }

    pub fn find<'a>(&self, root: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(root, |value, step| match value {
            Value::Array(items) => items.get(step.index()?),
            _ => value.get(step.name()),
        })
    }

    pub fn find_mut<'a>(&self, root: &'a mut Value) -> Option<&'a mut Value> {
        self.0.iter().try_fold(root, |value, step| match value {
            Value::Array(items) => items.get_mut(step.index()?),
            _ => value.get_mut(step.name()),
        })
    }
}

impl fmt::Display for KeyPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = |c: char| c.is_alphanumeric() || "_-$".contains(c);
        for (position, step) in self.0.iter().enumerate() {
            let dot = if position == 0 { "" } else { "." };
            match step {
                Step::Index(index) => write!(f, "[{index}]")?,
                Step::Key(key) if !key.is_empty() && key.chars().all(is_plain) => {
                    write!(f, "{dot}{}", shorten(key.clone()))?
                }
                Step::Key(key) => write!(f, "{dot}{}", quoted(key))?,
            }
        }
        Ok(())
    }
}
