//! Unfolds `$ref`, `allOf`, `oneOf`, `anyOf`, `enum` and lists of types into plain alternatives.

use serde_json::{Map, Value};

use crate::error::distinct;

static ANYTHING: Value = Value::Bool(true);

/// Ends a schema that refers to itself with no key or list in between.
const UNFOLD_DEPTH_MAX: usize = 16;

/// One form that a value may take: a single type, or a single constant.
#[derive(Clone, Debug, Default)]
pub(super) struct Shape<'s> {
    /// The JSON Schema type; `None` for any.
    pub type_name: Option<&'s str>,
    pub constant: Option<&'s Value>,
    /// The description of the enum variant that this shape came from.
    pub variant_description: Option<&'s str>,
    /// The schemas that all hold for this shape, outermost first.
    pub parts: Vec<&'s Map<String, Value>>,
}

/// The shapes of a value that must satisfy all of `schemas`.
pub(super) fn shapes<'s>(root: &'s Value, schemas: &[&'s Value]) -> Vec<Shape<'s>> {
    schemas.iter().fold(vec![Shape::default()], |so_far, schema| unfold(root, schema, so_far, 0))
}

/// Narrows each of `shapes` by `schema`, splitting it where the schema offers a choice.
fn unfold<'s>(
    root: &'s Value,
    schema: &'s Value,
    mut shapes: Vec<Shape<'s>>,
    depth: usize,
) -> Vec<Shape<'s>> {
    let Some(part) = schema.as_object().filter(|_| depth <= UNFOLD_DEPTH_MAX) else {
        return if *schema == ANYTHING { shapes } else { Vec::new() };
    };
    let list = |keyword: &str| part.get(keyword).and_then(Value::as_array).map(Vec::as_slice);
    shapes.iter_mut().for_each(|shape| shape.parts.push(part));

    if let Some(types) = list("type").or(part.get("type").map(std::slice::from_ref)) {
        shapes = split(&shapes, types, |shape, name| shape.with_type(name.as_str()?));
    }
    if let Some(constants) = list("enum").or(part.get("const").map(std::slice::from_ref)) {
        shapes = split(&shapes, constants, Shape::with_constant);
    }
    let pointer = part.get("$ref").and_then(Value::as_str).and_then(|to| to.strip_prefix('#'));
    let target = pointer.and_then(|pointer| root.pointer(&percent_decoded(pointer)));
    for inner in target.into_iter().chain(list("allOf").unwrap_or_default()) {
        shapes = unfold(root, inner, shapes, depth + 1);
    }
    for branches in [list("oneOf"), list("anyOf")].into_iter().flatten() {
        let take = |branch: &'s Value| {
            let mut taken = shapes.clone();
            if let Some(description) = branch.get("description").and_then(Value::as_str) {
                taken.iter_mut().for_each(|shape| shape.variant_description = Some(description));
            }
            unfold(root, branch, taken, depth + 1)
        };
        shapes = branches.iter().flat_map(take).collect();
    }
    shapes
}

fn split<'s>(
    shapes: &[Shape<'s>],
    choices: &'s [Value],
    narrow: impl Fn(&Shape<'s>, &'s Value) -> Option<Shape<'s>>,
) -> Vec<Shape<'s>> {
    let narrow = &narrow;
    shapes.iter().flat_map(|shape| choices.iter().filter_map(move |c| narrow(shape, c))).collect()
}

/// A `$ref` is a URI, so a type renamed to `Two words` is spelt `Two%20words` there.
fn percent_decoded(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        bytes.extend(piece.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok()));
        bytes.extend(piece.bytes().skip(2));
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

impl<'s> Shape<'s> {
    fn with_type(&self, name: &'s str) -> Option<Self> {
        let name = match (self.type_name, name) {
            (None, _) => name,
            (Some("integer"), "number") | (Some("number"), "integer") => "integer",
            (Some(old), _) => (old == name).then_some(name)?,
        };
        let shape = Shape { type_name: Some(name), ..self.clone() };
        self.constant.is_none_or(|constant| shape.has_type_of(constant)).then_some(shape)
    }

    fn with_constant(&self, constant: &'s Value) -> Option<Self> {
        (self.has_type_of(constant) && self.constant.is_none_or(|old| old == constant))
            .then(|| Shape { constant: Some(constant), ..self.clone() })
    }

    /// Any number has the type `integer` here, so that a fraction gets a message of its own.
    pub fn has_type_of(&self, value: &Value) -> bool {
        match self.type_name {
            None => true,
            Some("null") => value.is_null(),
            Some("boolean") => value.is_boolean(),
            Some("integer" | "number") => value.is_number(),
            Some("string") => value.is_string(),
            Some("array") => value.is_array(),
            Some(_) => value.is_object(),
        }
    }

    pub fn is(&self, type_name: &str) -> bool {
        self.type_name == Some(type_name)
    }

    pub fn keywords(&self, name: &str) -> impl Iterator<Item = &'s Value> {
        self.parts.iter().filter_map(move |part| part.get(name))
    }

    pub fn format(&self) -> Option<&'s str> {
        self.keywords("format").find_map(Value::as_str)
    }

    /// The range that two keywords such as `minItems` and `maxItems` allow.
    pub fn count_range(&self, least: &str, most: &str) -> (u64, Option<u64>) {
        let counts = |keyword| self.keywords(keyword).filter_map(Value::as_u64);
        (counts(least).max().unwrap_or(0), counts(most).min())
    }

    pub fn properties(&self) -> impl Iterator<Item = (&'s str, &'s Value)> {
        (self.keywords("properties").filter_map(Value::as_object).flatten())
            .map(|(key, schema)| (key.as_str(), schema))
    }

    pub fn keys(&self) -> Vec<&'s str> {
        distinct(self.properties().map(|(key, _)| key))
    }

    pub fn required(&self) -> Vec<&'s str> {
        let keys = self.keywords("required").filter_map(Value::as_array).flatten();
        distinct(keys.filter_map(Value::as_str))
    }

    /// The keys that have one fixed value, by which the variants of a tagged enum differ.
    pub fn tags(&self) -> impl Iterator<Item = (&'s str, &'s Value)> {
        self.properties().filter_map(|(key, schema)| {
            let only_choice =
                schema.get("enum").and_then(Value::as_array).filter(|all| all.len() == 1);
            Some((key, schema.get("const").or(only_choice.map(|all| &all[0]))?))
        })
    }

    pub fn tag(&self, key: &str) -> Option<&'s Value> {
        self.tags().find(|(tag, _)| *tag == key).map(|(_, value)| value)
    }

    /// The schemas that the value at `key` must satisfy; none if the key is unknown.
    pub fn member(&self, key: &str) -> Vec<&'s Value> {
        let listed: Vec<_> = self.keywords("properties").filter_map(|all| all.get(key)).collect();
        if !listed.is_empty() {
            return listed;
        }
        // The only patterns that schemars writes are those for maps with whole numbers as keys.
        let fits = |pattern: &str| match pattern {
            r"^\d+$" => key.parse::<u64>().is_ok(),
            r"^-?\d+$" => key.parse::<i64>().is_ok(),
            _ => true,
        };
        let patterns = self.keywords("patternProperties").filter_map(Value::as_object).flatten();
        let matched: Vec<_> = patterns.filter(|(p, _)| fits(p)).map(|(_, schema)| schema).collect();
        if matched.is_empty() { self.other_members() } else { matched }
    }

    /// The schemas for keys that are not listed; none if there may be no such keys.
    fn other_members(&self) -> Vec<&'s Value> {
        let mut stated: Vec<_> = self
            .keywords("additionalProperties")
            .chain(self.keywords("unevaluatedProperties"))
            .collect();
        if stated.is_empty() && self.keywords("properties").next().is_none() {
            return vec![&ANYTHING];
        }
        stated.retain(|schema| schema.as_bool() != Some(false));
        stated
    }

    /// The schemas that element `index` of a list must satisfy.
    pub fn element(&self, index: usize) -> Vec<&'s Value> {
        let of_part = |part: &&'s Map<String, Value>| {
            part.get("prefixItems").and_then(|tuple| tuple.get(index)).or(part.get("items"))
        };
        self.parts.iter().filter_map(of_part).collect()
    }

    /// How many leading elements have a schema of their own.
    pub fn tuple_length(&self) -> usize {
        self.keywords("prefixItems").filter_map(Value::as_array).map(Vec::len).max().unwrap_or(0)
    }
}
