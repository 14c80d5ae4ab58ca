//! Turns text into a value and the line of each of its keys.

mod remedy;

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use serde_json::{Map, Number, Value};

use crate::error::{quoted, shorten};
use crate::origin::{Origin, Origins};

/// How deep objects and lists may nest. It bounds every recursion over a document.
pub(crate) const DEPTH_MAX: usize = 64;

/// Only the extensions of JSON that are unambiguous.
const GRAMMAR: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: true,
    allow_single_quoted_strings: true,
    allow_unary_plus_numbers: true,
    allow_bare_decimal_point_numbers: true,
    allow_missing_commas: false,
    allow_hexadecimal_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Lines and columns count from 1.
#[derive(Debug)]
pub(crate) struct SyntaxError {
    pub line: usize,
    pub column: usize,
    pub text: String,
}

pub(crate) fn parse(text: &str) -> Result<(Value, Origins), SyntaxError> {
    let source = Source::new(text.trim_start_matches('\u{feff}'));
    let parsed = jsonc_parser::parse_to_ast(source.text, &CollectOptions::default(), &GRAMMAR);
    // A lost quote derails the parser lines later, or not at all.
    if let Some(start) = remedy::text_left_open(source.text) {
        return Err(source.error(start, remedy::QUOTE_NOT_CLOSED));
    }
    match parsed {
        Err(error) => {
            let (offset, text) = remedy::explain(source.text, &error);
            Err(source.error(offset, text))
        }
        Ok(parsed) => match parsed.value {
            Some(root) => source.convert(&root, Origin::File, 0),
            None => Err(source.error(0, "the file is empty; write the settings between { and }")),
        },
    }
}

pub(crate) fn too_deep() -> String {
    format!("nested more than {DEPTH_MAX} levels deep; flatten it")
}

struct Source<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
}

impl<'a> Source<'a> {
    fn new(text: &'a str) -> Self {
        let breaks = text
            .match_indices(['\n', '\r'])
            .filter(|(offset, _)| !text[*offset..].starts_with("\r\n"))
            .map(|(offset, _)| offset + 1);
        Self { text, line_starts: std::iter::once(0).chain(breaks).collect() }
    }

    fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|start| *start <= offset)
    }

    fn error(&self, offset: usize, text: impl Into<String>) -> SyntaxError {
        let line = self.line(offset);
        let column = self.text[self.line_starts[line - 1]..offset].chars().count() + 1;
        SyntaxError { line, column, text: text.into() }
    }

    fn convert(
        &self,
        node: &ast::Value,
        origin: Origin,
        depth: usize,
    ) -> Result<(Value, Origins), SyntaxError> {
        if depth > DEPTH_MAX {
            return Err(self.error(node.start(), too_deep()));
        }
        let mut origins = Origins::leaf(origin);
        let mut child = |name: String, start: usize, node: &ast::Value| {
            let (value, inner) = self.convert(node, Origin::Line(self.line(start)), depth + 1)?;
            match origins.children.insert(name.clone(), inner) {
                Some(Origins { origin: Origin::Line(first), .. }) => {
                    let name = quoted(&name);
                    Err(self.error(
                        start,
                        format!("duplicate key {name}, first on line {first}; keep one of them"),
                    ))
                }
                _ => Ok(value),
            }
        };
        let value = match node {
            ast::Value::NullKeyword(_) => Value::Null,
            ast::Value::BooleanLit(literal) => literal.value.into(),
            ast::Value::StringLit(literal) => literal.value.as_ref().into(),
            ast::Value::NumberLit(literal) => {
                number(literal.value).map(Value::Number).ok_or_else(|| {
                    let written = shorten(literal.value.to_owned());
                    self.error(node.start(), format!("{written} is too large; stay below 1e308"))
                })?
            }
            ast::Value::Array(list) => (list.elements.iter().enumerate())
                .map(|(index, element)| child(index.to_string(), element.start(), element))
                .collect::<Result<_, _>>()?,
            ast::Value::Object(object) => {
                let mut members = Map::new();
                for property in &object.properties {
                    let name = property.name.as_str().to_owned();
                    members.insert(name.clone(), child(name, property.start(), &property.value)?);
                }
                Value::Object(members)
            }
        };
        Ok((value, origins))
    }
}

fn number(written: &str) -> Option<Number> {
    let whole = written.parse().ok().and_then(Number::from_i128);
    whole.or_else(|| Number::from_f64(written.parse().ok()?))
}
