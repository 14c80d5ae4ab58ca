//! HDTN's contact plans: `{"contacts": [{"source", "dest", "startTime", "endTime", "rateBitsPerSec", "owlt"}]}`.

use std::collections::{BTreeMap, BTreeSet};

use input_files::limits::TEXT_BYTES_MAX;
use input_files::{InputError, Lines, excerpt};
use serde::Deserialize;
use serde_json::Value;

use super::{Entry, Plan};
use crate::read::row_error::RowError;
use crate::read::text::{LineBytes, amount, seconds};
use crate::report::Report;
use crate::{Trace, TraceError, TraceSettings};

const KEYS: [&str; 8] =
    ["contact", "source", "dest", "startTime", "endTime", "rateBitsPerSec", "rate", "owlt"];

type Contact = BTreeMap<String, Value>;

#[derive(Deserialize)]
struct File {
    contacts: Vec<Contact>,
}

pub(in crate::read) fn read(
    lines: Lines,
    settings: &TraceSettings,
    report: &mut Report,
) -> Result<Trace, TraceError> {
    let path = &lines.path().to_owned();
    settings.check_fit(path, "a contact plan", &[])?;
    let File { contacts } = serde_json::from_reader(LineBytes::new(lines, TEXT_BYTES_MAX))
        .map_err(|error| match error.is_io() {
            true => InputError::from_io(path, error.into()),
            false => InputError::new(
                path,
                format!("this is no contact plan of HDTN's ({error})"),
                "correct it",
            )
            .at_line(error.line() as u64),
        })?;
    let mut plan = Plan::default();
    for (place, contact) in contacts.iter().enumerate() {
        add(&mut plan, contact)
            .map_err(|fault| fault.within(path, &format!("`contacts[{place}]`")))?;
    }
    report.note("read as HDTN's contact plan");
    let keys = BTreeSet::from_iter(contacts.iter().flat_map(Contact::keys).map(String::as_str));
    if keys.contains("rate") {
        report.note("read `rate` as megabits a second, as HDTN does");
    }
    let unknown =
        Vec::from_iter(keys.into_iter().filter(|key| !KEYS.contains(key)).take(8).map(excerpt));
    if !unknown.is_empty() {
        report.warn(format!("ignored the key(s) {}", unknown.join(", ")));
    }
    Ok(plan.into_trace(report))
}

fn add(plan: &mut Plan, contact: &Contact) -> Result<(), RowError> {
    // HDTN's own library writes numbers in quotes.
    let text = |key: &str| match contact.get(key)? {
        Value::String(text) => Some(text.clone()),
        Value::Null => None,
        other => Some(other.to_string()),
    };
    let needed =
        |key: &str| text(key).ok_or_else(|| RowError::new(format!("`{key}` is missing"), "add it"));
    let number = |key: &str| text(key).map(|cell| amount(&cell, key)).transpose();
    let times = [seconds(&needed("startTime")?)?, seconds(&needed("endTime")?)?].map(i128::from);
    // A rate of 0 sets no limit.
    let bits_per_second =
        number("rateBitsPerSec")?.or(number("rate")?.map(|mega| mega * 1e6)).filter(|&it| it > 0.0);
    match plan.span([&needed("source")?, &needed("dest")?], times)? {
        Some(span) => {
            plan.contacts.push(Entry { span, bits_per_second, latency_seconds: number("owlt")? })
        }
        None => plan.loops += 1,
    }
    Ok(())
}
