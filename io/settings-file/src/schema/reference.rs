//! Writes a schema out as a Markdown reference.

use std::collections::VecDeque;

use serde_json::{Map, Value};

use super::number::Bounds;
use super::shape::{Shape, shapes};
use super::wording::count_phrase;
use crate::error::{distinct, series};

/// Ends the description of a list that holds lists of its own type.
const LIST_DEPTH_MAX: usize = 3;

/// A Markdown reference for a schema from `schemars`, without a title.
///
/// It starts with a table of the top-level keys. Each section then has a `##` heading and a table
/// of its keys; a tagged enum lists the keys that all its kinds share, then each kind with its own.
/// A nested type is described once, under a `###` heading, and linked to wherever it is used.
pub fn reference(schema: &Value) -> String {
    let mut writer =
        Writer { root: schema, page: String::new(), named: Vec::new(), waiting: VecDeque::new() };
    let forms = objects(&shapes(schema, &[schema]));
    writer.named.push((identity(&forms), String::new()));
    writer.forms("", &forms);
    for section in std::mem::take(&mut writer.waiting) {
        writer.section("##", &section);
        while let Some(nested) = writer.waiting.pop_front() {
            writer.section("###", &nested);
        }
    }
    format!("{}\n", writer.page.trim_end())
}

/// An object type, under the key path where it was first met.
struct Section<'s> {
    path: String,
    forms: Vec<Shape<'s>>,
}

/// The places in the schema that list a type's keys.
type Identity = Vec<*const Value>;

struct Writer<'s> {
    root: &'s Value,
    page: String,
    named: Vec<(Identity, String)>,
    waiting: VecDeque<Section<'s>>,
}

impl<'s> Writer<'s> {
    fn paragraph(&mut self, text: &str) {
        self.page.push_str(text);
        self.page.push_str("\n\n");
    }

    fn section(&mut self, heading: &str, section: &Section<'s>) {
        self.paragraph(&format!("{heading} `{}`", section.path));
        // The outermost description is the key's, and stands in the table that links here.
        let is_common = |part: &&&Map<String, Value>| {
            section.forms.iter().all(|form| form.parts.iter().any(|p| std::ptr::eq(*p, **part)))
        };
        let first = &section.forms[0];
        let mut descriptions = (first.parts.iter().filter(is_common))
            .filter_map(|part| part.get("description")?.as_str())
            .filter(|text| Some(*text) != first.variant_description);
        if let Some(description) = descriptions.next_back() {
            self.paragraph(&prose(description));
        }
        self.forms(&section.path, &section.forms);
    }

    fn forms(&mut self, path: &str, forms: &[Shape<'s>]) {
        let Some(first) = forms.first() else { return };
        let is_shared = |key: &&str| {
            forms.iter().all(|form| {
                form.keys().contains(key)
                    && form.member(key) == first.member(key)
                    && form.required().contains(key) == first.required().contains(key)
            })
        };
        let shared: Vec<&str> = first.keys().into_iter().filter(is_shared).collect();
        if forms.len() == 1 {
            return self.table(path, first, &shared);
        }
        if !shared.is_empty() {
            self.paragraph("Keys for every kind:");
            self.table(path, first, &shared);
        }
        for form in forms {
            let mut own = form.keys();
            own.retain(|key| !shared.contains(key) && form.tag(key).is_none());
            let description = form.variant_description.map(|text| format!(": {}", prose(text)));
            self.paragraph(&format!(
                "**{}**{}",
                title(form, &own),
                description.unwrap_or_default()
            ));
            self.table(path, form, &own);
        }
    }

    fn table(&mut self, path: &str, form: &Shape<'s>, keys: &[&'s str]) {
        if keys.is_empty() {
            return;
        }
        let mut rows = vec!["| key | type | default | meaning |\n|---|---|---|---|".to_owned()];
        for key in keys {
            let choices = shapes(self.root, &form.member(key));
            let inner_path =
                if path.is_empty() { key.to_string() } else { format!("{path}.{key}") };
            let default = match choices.first().and_then(|shape| shape.keywords("default").next()) {
                _ if form.required().contains(key) => "required".to_owned(),
                None | Some(Value::Null) => String::new(),
                // The section's own table has the defaults of its keys, but not of its kind.
                Some(Value::Object(members)) if !objects(&choices).is_empty() => {
                    let is_tag = |key: &str| choices.iter().any(|shape| shape.tag(key).is_some());
                    let tags = members.iter().filter(|(key, _)| is_tag(key));
                    series(tags.map(|(tag, kind)| format!("`\"{tag}\": {kind}`")), "and")
                }
                Some(value) => format!("`{}`", as_written(value)),
            };
            let kind = self.type_phrase(&inner_path, &choices, 0);
            let cells = [format!("`{key}`"), kind, default, meaning(&choices)];
            let cells = cells
                .map(|cell| cell.replace('|', "\\|").replace("\n\n", "<br>").replace('\n', "<br>"));
            rows.push(format!("| {} |", cells.join(" | ")));
        }
        self.paragraph(&rows.join("\n"));
    }

    fn type_phrase(&mut self, path: &str, choices: &[Shape<'s>], depth: usize) -> String {
        let mut phrases = Vec::new();
        for shape in choices.iter().filter(|shape| !shape.is("null")) {
            let bounded =
                |noun: &str| format!("{noun} {}", Bounds::of(shape).phrase()).trim_end().to_owned();
            phrases.push(match (shape.constant, shape.type_name) {
                (Some(constant), _) => format!("`{constant}`"),
                (_, Some("boolean")) => "boolean".to_owned(),
                (_, Some("integer")) => bounded("integer"),
                (_, Some("number")) => bounded("number"),
                (_, Some("string")) if shape.format() == Some("path") => "path".to_owned(),
                (_, Some("string")) => "text".to_owned(),
                (_, Some("array")) => self.list_phrase(path, shape, depth),
                (_, Some(_)) if shape.keys().is_empty() => self.map_phrase(path, shape, depth),
                (_, Some(_)) => self.link(path, objects(choices)),
                (_, None) => "any".to_owned(),
            });
        }
        series(phrases, "or")
    }

    fn inner_phrase(&mut self, path: &str, schemas: &[&'s Value], depth: usize) -> String {
        if depth == LIST_DEPTH_MAX {
            return "…".to_owned();
        }
        self.type_phrase(path, &shapes(self.root, schemas), depth + 1)
    }

    fn list_phrase(&mut self, path: &str, shape: &Shape<'s>, depth: usize) -> String {
        if shape.tuple_length() > 0 {
            let elements: Vec<String> = (0..shape.tuple_length())
                .map(|index| {
                    self.inner_phrase(&format!("{path}[{index}]"), &shape.element(index), depth)
                })
                .collect();
            return format!("list \\[{}\\]", elements.join(", "));
        }
        let each = self.inner_phrase(&format!("{path}[]"), &shape.element(0), depth);
        match count_phrase(shape.count_range("minItems", "maxItems")) {
            count if count.is_empty() => format!("list, each {each}"),
            count => format!("list ({count}), each {each}"),
        }
    }

    fn map_phrase(&mut self, path: &str, shape: &Shape<'s>, depth: usize) -> String {
        // "0" is a key of any map, whether it is keyed by text or by numbers.
        match self.inner_phrase(&format!("{path}.*"), &shape.member("0"), depth) {
            each if each == "any" => "object".to_owned(),
            each => format!("object, each value {each}"),
        }
    }

    /// A link to the description of an object type, which is queued if the type is new.
    fn link(&mut self, path: &str, forms: Vec<Shape<'s>>) -> String {
        let identity = identity(&forms);
        let home = match self.named.iter().find(|(known, _)| *known == identity) {
            Some((_, home)) => home.clone(),
            None => {
                self.named.push((identity, path.to_owned()));
                self.waiting.push_back(Section { path: path.to_owned(), forms });
                path.to_owned()
            }
        };
        if home.is_empty() {
            return "object like the top level".to_owned();
        }
        let anchor =
            home.to_lowercase().replace(|c: char| !c.is_alphanumeric() && !"_-".contains(c), "");
        format!("[object](#{anchor})")
    }
}

fn objects<'s>(choices: &[Shape<'s>]) -> Vec<Shape<'s>> {
    choices.iter().filter(|shape| !shape.keys().is_empty()).cloned().collect()
}

fn identity(forms: &[Shape]) -> Identity {
    forms.iter().flat_map(|form| form.keywords("properties")).map(std::ptr::from_ref).collect()
}

/// A form goes by its tags, or else by the keys that only it needs.
fn title(form: &Shape, own_keys: &[&str]) -> String {
    let tags = distinct(form.tags().map(|(tag, kind)| format!("`\"{tag}\": {kind}`")));
    let needed = form.required().into_iter().filter(|key| own_keys.contains(key));
    match series(needed.map(|key| format!("`{key}`")), "and") {
        _ if !tags.is_empty() => tags.join(", "),
        needed if needed.is_empty() => "Otherwise".to_owned(),
        needed => format!("With {needed}"),
    }
}

/// The key's description, then that of each word it may be set to.
fn meaning(choices: &[Shape]) -> String {
    let own = choices.first().and_then(|shape| {
        let mut descriptions = shape.keywords("description").filter_map(Value::as_str);
        descriptions.find(|text| Some(*text) != shape.variant_description)
    });
    let words = choices.iter().filter_map(|shape| {
        Some(format!("`{}`: {}", shape.constant?, prose(shape.variant_description?)))
    });
    own.map(prose).into_iter().chain(words).collect::<Vec<_>>().join("\n")
}

/// Joins the lines of a doc comment, except between paragraphs and before list items.
fn prose(description: &str) -> String {
    let paragraph = |text: &str| match text.contains("```") {
        true => text.to_owned(),
        false => text.lines().map(str::trim).fold(String::new(), |joined, line| {
            let gap = if line.starts_with("- ") { "\n" } else { " " };
            format!("{joined}{gap}{line}")
        }),
    };
    let paragraphs = description.split("\n\n").map(|text| paragraph(text).trim().to_owned());
    paragraphs.collect::<Vec<_>>().join("\n\n")
}

/// schemars widens an `f32` default, so that 0.1 comes as 0.10000000149011612.
fn as_written(value: &Value) -> String {
    match value.as_f64().filter(|_| value.is_f64()) {
        Some(real) if f64::from(real as f32) == real && real.fract() != 0.0 => {
            format!("{:?}", real as f32)
        }
        _ => value.to_string(),
    }
}
