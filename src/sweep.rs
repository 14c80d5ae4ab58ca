//! What a sweep is given, and what it gives back.

use experiments::Error;
use experiments::sweep::GridOptions;
use serde::Serialize;

use crate::RecordedRun;
use crate::json_text::json_text;

/// The points of a [sweep](crate::Simulation::sweep): variants × settings × seeds.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Grid {
    variants: Vec<String>,
    varied: Vec<Result<String, Error>>,
    seeds: Option<u32>,
}

/// One point of a sweep that has ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SweepPoint {
    /// Its variant and varied settings, if there are any. Points that share it differ only by seed.
    pub label: Option<String>,
    /// Its seed.
    pub seed: u64,
    /// Its finished run, or why it has none.
    pub run: Result<RecordedRun, Error>,
}

impl Grid {
    /// Every variant of the scenario, or the scenario itself if it has none, with one seed.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs only the variants that are named so.
    pub fn variant(mut self, name: &str) -> Self {
        self.variants.push(name.to_owned());
        self
    }

    /// Tries each of these values for a key, with every value of the other varied keys.
    pub fn vary(
        mut self,
        key_path: &str,
        values: impl IntoIterator<Item = impl Serialize>,
    ) -> Self {
        let texts: Result<Vec<_>, _> =
            values.into_iter().map(|value| json_text(key_path, value).map(unquoted)).collect();
        self.varied.push(texts.map(|texts| format!("{key_path}={}", texts.join(","))));
        self
    }

    /// Runs everything with this many seeds, counting up from the scenario's.
    pub fn seeds(self, seeds: u32) -> Self {
        Self { seeds: Some(seeds), ..self }
    }

    pub(crate) fn options(self) -> Result<GridOptions, Error> {
        let varied = self.varied.into_iter().collect::<Result<_, _>>()?;
        Ok(GridOptions { variants: self.variants, varied, seeds: self.seeds.unwrap_or(1) })
    }
}

/// A plain word needs no quotes, and its label should be the one that `--vary` gives it.
fn unquoted(text: String) -> String {
    let word = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or_default();
    let is_plain = word.starts_with(|first: char| first.is_ascii_lowercase())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        && !["true", "false", "null"].contains(&word);
    if is_plain { word.to_owned() } else { text }
}
