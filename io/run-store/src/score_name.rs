//! The names of scores, such as `accuracy` or `validation/groups/slow/loss`.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

const SPLITS: [&str; 4] = ["train", "validation", "test", "held_out"];

/// Each metric's mean, by its name; `None` for one that is not a number.
pub type Means = BTreeMap<String, Option<f64>>;

/// A score's name in its parts: `[SPLIT/][devices/][groups/NAME/ or classes/LABEL/]METRIC`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ScoreName<'a> {
    /// `None` for the run's first.
    pub split: Option<&'a str>,
    /// Whether it is of the devices' own models, in a run that has a server.
    pub is_of_devices: bool,
    /// The group whose devices it is of.
    pub group: Option<&'a str>,
    /// The label whose samples it is on.
    pub class: Option<&'a str>,
    /// What is measured.
    pub metric: &'a str,
}

impl<'a> ScoreName<'a> {
    /// Any text is a name. A label may have slashes, and no other part can.
    pub fn of(text: &'a str) -> Self {
        let split = text.split_once('/').filter(|(first, _)| SPLITS.contains(first));
        let rest = split.map_or(text, |(_, rest)| rest);
        let of_devices = rest.strip_prefix("devices/");
        let rest = of_devices.unwrap_or(rest);
        let part = |kind| rest.strip_prefix(kind).and_then(|rest: &str| rest.rsplit_once('/'));
        let (group, class) = (part("groups/"), part("classes/"));
        Self {
            split: split.map(|it| it.0),
            is_of_devices: of_devices.is_some(),
            group: group.map(|it| it.0),
            class: class.map(|it| it.0),
            metric: group.or(class).map_or(rest, |it| it.1),
        }
    }

    /// As it is stored for `split`, in a run whose first is `first`.
    pub fn on(self, split: &'a str, first: &str) -> Self {
        Self { split: (split != first).then_some(split), ..self }
    }
}

impl fmt::Display for ScoreName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.split.map_or(Ok(()), |split| write!(f, "{split}/"))?;
        f.write_str(if self.is_of_devices { "devices/" } else { "" })?;
        self.group.map_or(Ok(()), |group| write!(f, "groups/{group}/"))?;
        self.class.map_or(Ok(()), |class| write!(f, "classes/{class}/"))?;
        f.write_str(self.metric)
    }
}

/// The scores of one evaluation, sorted for a reader.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Breakdown {
    /// The means on each split that was scored.
    pub splits: BTreeMap<String, Means>,
    /// Those of each group, on the first split.
    pub groups: BTreeMap<String, Means>,
    /// Those on each label's samples of it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub classes: BTreeMap<String, Means>,
    /// Those of the devices' own models on it, beside a server's.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub device_models: Means,
    /// Every mean, by its whole name.
    pub all_metrics: Means,
}

impl Breakdown {
    /// `first` is the split of the names that have none.
    pub fn of(all_metrics: Means, first: &str) -> Self {
        let mut sorted = Self::default();
        for (name, &mean) in &all_metrics {
            let ScoreName { split, is_of_devices, group, class, metric } = ScoreName::of(name);
            let means = match (split, is_of_devices, group, class) {
                (_, false, None, None) => {
                    sorted.splits.entry(split.unwrap_or(first).to_owned()).or_default()
                }
                (None, false, Some(group), _) => sorted.groups.entry(group.to_owned()).or_default(),
                (None, false, _, Some(class)) => {
                    sorted.classes.entry(class.to_owned()).or_default()
                }
                (None, true, None, None) => &mut sorted.device_models,
                _ => continue,
            };
            means.insert(metric.to_owned(), mean);
        }
        Self { all_metrics, ..sorted }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_may_look_like_any_other_part() {
        let text = "train/devices/classes/test/groups/a/loss";
        let (split, class) = (Some("train"), Some("test/groups/a"));
        let name = ScoreName { split, is_of_devices: true, group: None, class, metric: "loss" };
        assert_eq!((ScoreName::of(text), &*name.to_string()), (name, text));
    }
}
