//! Short names for algorithms, for legends and tables.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use crate::python_devices::is_python;

/// A Python class without its file. Any other text stays as it is.
pub(super) fn short_kind(kind: &str) -> &str {
    kind.rsplit(':').next().filter(|_| is_python(kind)).unwrap_or(kind)
}

/// As in `Gossip` or `fedavg(rounds=5)`, if these are the JSON sections of algorithms, and such names
/// tell them apart.
pub(crate) fn algorithm_names(sections: &[&str]) -> Option<Vec<String>> {
    let name = |section: &&str| {
        let mut settings: Map<String, Value> = serde_json::from_str(section).ok()?;
        let kind = settings.shift_remove("kind")?;
        let kind = short_kind(kind.as_str()?);
        let settings = Vec::from_iter(settings.iter().map(|(key, value)| format!("{key}={value}")));
        Some(if settings.is_empty() {
            kind.to_owned()
        } else {
            format!("{kind}({})", settings.join(", "))
        })
    };
    let names: Vec<_> = sections.iter().map(name).collect::<Option<_>>()?;
    let are_distinct = BTreeSet::from_iter(&names).len() == names.len();
    are_distinct.then_some(names)
}

#[cfg(test)]
mod tests {
    use super::algorithm_names;

    #[test]
    fn a_class_goes_by_its_name_unless_another_has_it() {
        let [one, other] = [r#"{"kind": "/a/mine.py:Mine"}"#, r#"{"kind": "python:Mine"}"#];
        let names = algorithm_names(&[one, r#"{"kind": "fedavg", "rounds": 5}"#]);
        assert_eq!(names.unwrap(), ["Mine", "fedavg(rounds=5)"]);
        assert_eq!(algorithm_names(&[one, other]), None);
    }
}
