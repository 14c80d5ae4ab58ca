//! Finds Swarm's keys however they are spelled, and remembers which were read.

use std::collections::{BTreeMap, BTreeSet};

use diagnostic::Diagnostic;
use serde_json::Value;
use settings_file::{Document, nearest};

use crate::Ignored;

pub(crate) struct Reader<'a> {
    pub configuration: &'a Document,
    pub scenario: Document,
    pub assumed: Vec<String>,
    /// By path as spelled: `None` if it was used, and else why not.
    seen: BTreeMap<String, Option<String>>,
    /// The lists whose elements were read key by key.
    lists: BTreeSet<String>,
    /// Every path that was looked for, to suggest in place of a misspelt one.
    sought: Vec<String>,
}

/// A key of the configuration.
pub(crate) struct Entry {
    /// As it is spelled there; empty for a default.
    pub key: String,
    pub value: Value,
}

impl Entry {
    /// For a key that is left out.
    pub fn assumed(value: Value) -> Self {
        Self { key: String::new(), value }
    }
}

/// Swarm mixes hyphens and underscores.
pub(crate) fn is_same_word(one: &str, other: &str) -> bool {
    one.replace('-', "_") == other.replace('-', "_")
}

impl<'a> Reader<'a> {
    pub fn new(configuration: &'a Document) -> Self {
        let (assumed, seen, lists, sought) = Default::default();
        Self { configuration, scenario: configuration.emptied(), assumed, seen, lists, sought }
    }

    /// A word of `path` may end in an index, as in `groups[0]`.
    fn find(&self, path: &str) -> Result<Option<(String, &'a Value)>, Diagnostic> {
        let (mut key, mut value) =
            (String::new(), self.configuration.get("").unwrap_or(&Value::Null));
        for word in path.split('.') {
            let (word, index) = word.split_once('[').unwrap_or((word, ""));
            let members = match value {
                Value::Object(members) => members,
                Value::Null => return Ok(None),
                _ => return Err(self.configuration.error(&key, "expected keys between { and }")),
            };
            let mut matches = members.iter().filter(|(name, _)| is_same_word(name, word));
            let Some((name, member)) = matches.next() else { return Ok(None) };
            (key, value) = (joined(&key, name), member);
            if let Some((other, _)) = matches.next() {
                let problem = format!("is also given as {other}; keep to one spelling");
                return Err(self.configuration.error(&key, problem));
            }
            if let Ok(index) = index.trim_end_matches(']').parse::<usize>() {
                (key, value) = (format!("{key}[{index}]"), &value[index]);
            }
        }
        Ok(Some((key, value)))
    }

    /// `path` as the configuration spells it.
    pub fn spelling(&self, path: &str) -> String {
        self.find(path).ok().flatten().map_or_else(|| path.to_owned(), |(key, _)| key)
    }

    /// A key that is null counts as left out.
    pub fn read(&mut self, path: &str) -> Result<Option<Entry>, Diagnostic> {
        self.sought.push(path.to_owned());
        let Some((key, value)) = self.find(path)? else { return Ok(None) };
        self.seen.insert(key.clone(), value.is_null().then(|| "null".to_owned()));
        Ok((!value.is_null()).then(|| Entry { key, value: value.clone() }))
    }

    /// The length of a list, whose elements' keys are then read one by one.
    pub fn length_of(&mut self, path: &str) -> Result<usize, Diagnostic> {
        let Some(Entry { key, value }) = self.read(path)? else { return Ok(0) };
        let Value::Array(elements) = value else {
            return Err(self.configuration.error(&key, "expected a list between [ and ]"));
        };
        self.seen.remove(&key);
        self.lists.insert(key);
        Ok(elements.len())
    }

    /// The keys of a section that have not been read.
    pub fn unread_in(&self, path: &str) -> Result<Vec<Entry>, Diagnostic> {
        let Some((section, Value::Object(members))) = self.find(path)? else {
            return Ok(Vec::new());
        };
        let members = members.iter().filter(|(name, _)| !is_comment(name));
        let entries = members
            .map(|(name, value)| Entry { key: joined(&section, name), value: value.clone() });
        Ok(entries.filter(|entry| !self.seen.contains_key(&entry.key)).collect())
    }

    pub fn read_or(&mut self, path: &str, default: impl Into<Value>) -> Result<Entry, Diagnostic> {
        Ok(self.read(path)?.unwrap_or_else(|| {
            let value = default.into();
            self.assumed.push(format!("{} = {value}", path.rsplit('.').next().unwrap_or(path)));
            Entry::assumed(value)
        }))
    }

    /// The entry's meaning among `choices`.
    pub fn choose<T: Copy>(&self, entry: &Entry, choices: &[(&str, T)]) -> Result<T, Diagnostic> {
        let word = entry.value.as_str().unwrap_or_default().to_lowercase().replace(['-', '_'], " ");
        let chosen = choices.iter().find(|(name, _)| *name == word.trim());
        chosen.map(|&(_, meaning)| meaning).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|(name, _)| format!("{name:?}")).collect();
            let problem = format!(
                "{} has no counterpart here; choose one of {}",
                entry.value,
                names.join(", ")
            );
            self.configuration.error(&entry.key, problem)
        })
    }

    /// Sets a key of the scenario, on account of `cause`.
    pub fn put(
        &mut self,
        key: &str,
        value: impl Into<Value>,
        cause: &Entry,
    ) -> Result<(), Diagnostic> {
        self.scenario.put(key, value.into(), self.configuration, &cause.key)
    }

    /// Sets a key to the entry's number times `factor`. The schema will refuse what is no number.
    pub fn put_scaled(&mut self, key: &str, factor: f64, entry: &Entry) -> Result<(), Diagnostic> {
        let scaled = entry.value.as_f64().map(|number| Value::from(number * factor));
        self.put(key, scaled.unwrap_or_else(|| entry.value.clone()), entry)
    }

    /// The scenario's schema will check the value.
    pub fn carry(&mut self, path: &str, key: &str) -> Result<(), Diagnostic> {
        self.read(path)?.map_or(Ok(()), |entry| self.put(key, entry.value.clone(), &entry))
    }

    pub fn carry_or(
        &mut self,
        path: &str,
        key: &str,
        default: impl Into<Value>,
    ) -> Result<Entry, Diagnostic> {
        let entry = self.read_or(path, default)?;
        self.put(key, entry.value.clone(), &entry).map(|()| entry)
    }

    pub fn pass_over(&mut self, path: &str, reason: &str) -> Result<(), Diagnostic> {
        let entry = self.read(path)?;
        self.seen.extend(entry.map(|entry| (entry.key, Some(reason.to_owned()))));
        Ok(())
    }

    pub fn unread(&self) -> Vec<Ignored> {
        let mut ignored = Vec::new();
        if let Some(root) = self.configuration.get("") {
            self.collect_unread("", root, &mut ignored);
        }
        ignored
    }

    fn collect_unread(&self, section: &str, value: &Value, ignored: &mut Vec<Ignored>) {
        for (name, member) in value.as_object().into_iter().flatten() {
            let key = joined(section, name);
            let reason = match self.seen.get(&key) {
                Some(reason) => reason.clone(),
                None if is_comment(name) => Some("a comment".to_owned()),
                None if self.lists.contains(&key) => {
                    for (index, element) in member.as_array().into_iter().flatten().enumerate() {
                        self.collect_unread(&format!("{key}[{index}]"), element, ignored);
                    }
                    None
                }
                None if member.is_object() => {
                    self.collect_unread(&key, member, ignored);
                    None
                }
                None => Some(self.why_unknown(section, name)),
            };
            ignored.extend(reason.map(|reason| Ignored { key, reason }));
        }
    }

    fn why_unknown(&self, section: &str, name: &str) -> String {
        let paths = self.sought.iter().map(|path| path.rsplit_once('.').unwrap_or(("", path)));
        if let Some((place, _)) =
            paths.clone().find(|(_, word)| is_same_word(word, name) && !section.is_empty())
        {
            return format!(
                "read only {}",
                if place.is_empty() { "at the top".to_owned() } else { format!("in {place}") }
            );
        }
        let siblings =
            paths.filter(|(place, _)| is_same_word(place, section)).map(|(_, word)| word);
        let is_absent =
            |word: &&str| !self.seen.keys().any(|key| is_same_word(key, &joined(section, word)));
        match nearest(name, siblings.filter(is_absent)) {
            Some(near) => format!("no counterpart here; did you mean {near}?"),
            None => "no counterpart here".to_owned(),
        }
    }
}

fn is_comment(name: &str) -> bool {
    name.starts_with("__comment")
}

fn joined(section: &str, name: &str) -> String {
    if section.is_empty() { name.to_owned() } else { format!("{section}.{name}") }
}
