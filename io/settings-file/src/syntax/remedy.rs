//! Says what a syntax error most likely is, and how to fix it.

use jsonc_parser::errors::{ParseError, ParseErrorKind as Kind};
use jsonc_parser::tokens::Token;
use jsonc_parser::{ParseStringErrorKind as StringKind, Scanner, ScannerOptions};

use crate::error::{quoted, shorten};

pub(super) const QUOTE_NOT_CLOSED: &str =
    "this text has no closing quote on its line; add one (a backslash before a quote hides it)";

const NOT_FINITE: &str =
    "NaN and infinity are not allowed; write a finite number, or leave the key out";

/// Where the first text in quotes that runs past the end of its line starts.
pub(super) fn text_left_open(text: &str) -> Option<usize> {
    let options = ScannerOptions { allow_extended_string_escapes: false, ..Default::default() };
    let mut scanner = Scanner::new(text, &options);
    while let Ok(Some(token)) = scanner.scan() {
        let written = &text[scanner.token_start()..scanner.token_end()];
        if matches!(token, Token::String(_)) && written.contains(['\n', '\r']) {
            return Some(scanner.token_start());
        }
    }
    None
}

/// The byte offset to point at, and the message.
pub(super) fn explain(text: &str, error: &ParseError) -> (usize, String) {
    let offset = text.floor_char_boundary(error.range().start);
    let (before, after) = text.split_at(offset);
    let message = match error.kind() {
        Kind::String(StringKind::UnterminatedStringLiteral) => QUOTE_NOT_CLOSED,
        Kind::String(StringKind::InvalidUnicodeEscapeSequence(_)) => {
            "this \\u escape is not a whole character; type the character itself"
        }
        Kind::String(_) => {
            "a backslash starts an escape in JSON; in a path write / or a doubled backslash (\\\\)"
        }
        Kind::UnterminatedObject => "this { is never closed; add the missing }",
        Kind::UnterminatedArray => "this [ is never closed; add the missing ]",
        Kind::UnterminatedCommentBlock => "this comment is never closed; end it with */",
        Kind::NestingDepthExceeded => return (offset, super::too_deep()),
        Kind::NonFiniteNumbersNotAllowed => NOT_FINITE,
        Kind::HexadecimalNumbersNotAllowed => "hexadecimal is not allowed; write a decimal number",
        Kind::MultipleRootJsonValues => {
            "there is more after the settings end; put everything inside one pair of { and }, \
             and look for a } too many above"
        }
        kind => {
            if let Some(found) = decimal_comma(before).or_else(|| bad_number(text, offset)) {
                return found;
            }
            return (offset, misplaced(kind, before, after));
        }
    };
    (offset, message.to_owned())
}

/// A word around `offset` that starts like a number and is none: `007`, `10ms`, `1_000`, `-inf`.
fn bad_number(text: &str, offset: usize) -> Option<(usize, String)> {
    let in_word = |c: char| c.is_alphanumeric() || "+-._%/".contains(c);
    let start = text[..offset].trim_end_matches(in_word).len();
    let word = text[start..].split(|c| !in_word(c)).next()?.split("//").next()?;
    let unsigned = word.trim_start_matches(['+', '-']);
    let starts_like_number = unsigned.starts_with(|c: char| c.is_ascii_digit());
    let leading_zero = unsigned
        .strip_prefix('0')
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let shown = shorten(word.to_owned());
    let message = match word.parse::<f64>() {
        Ok(number) if !number.is_finite() => NOT_FINITE.to_owned(),
        Ok(_) if leading_zero => format!("{shown} has a leading zero; remove it"),
        Err(_) if starts_like_number => format!(
            "{shown} is not a number; write a plain one such as 1000, 0.5 or 1e-3, \
             or put text in double quotes"
        ),
        _ => return None,
    };
    Some((start, message))
}

/// In `"rate": 0,5` the parser takes 5 for a key and stumbles just after it.
fn decimal_comma(before: &str) -> Option<(usize, String)> {
    let before = before.trim_end().trim_end_matches(',');
    let head = before.trim_end_matches(|c: char| c.is_ascii_digit() || ",.-e".contains(c));
    let (whole, fraction) = before[head.len()..].split_once(',')?;
    let is_number = whole.parse::<f64>().is_ok() && !fraction.is_empty();
    (is_number && head.trim_end().ends_with(':')).then(|| {
        let remedy = "write a decimal point (0.5) and no thousands separators (1000)";
        (head.len(), format!("there is a comma inside this number; {remedy}"))
    })
}

fn misplaced(kind: &Kind, before: &str, after: &str) -> String {
    let Some(first) = after.chars().next() else {
        return "the text ends too early; add the missing value and closing brackets".to_owned();
    };
    let ends_word = |c: char| c.is_whitespace() || ",:{}[]\"".contains(c);
    let word = after.split(ends_word).next().unwrap_or_default();
    let is_value = before.trim_end().ends_with([':', '[']);
    let message = match (kind, first) {
        (_, '“' | '”' | '„' | '‘' | '’' | '«' | '»') => {
            return format!("{first} is a typographic quote; use the plain double quote (\")");
        }
        (_, '−' | '–' | '—') => {
            return format!("{first} is a typographic dash; use a plain -");
        }
        (_, '#') => "a comment starts with //, not #",
        (_, '`') => "backticks are Markdown, not JSON; remove them and any \"json\" after them",
        (_, ';') => "write a comma in place of the semicolon",
        (_, '=') => "write a colon between a key and its value, not =",
        (_, '(') => "write a list between [ and ]",
        (Kind::ExpectedComma, _) => "a comma is missing here; add it",
        (Kind::ExpectedColonAfterObjectKey, _) => "expected a colon; write \"key\": value",
        (_, ',' | '}') if before.trim_end().ends_with(':') => {
            "the value is missing; write one, or remove the key"
        }
        (_, ',') => "a comma too many; remove it",
        (Kind::UnexpectedCloseBrace, _) => "found } where a list is still open; close it with ]",
        (_, ']') => "found ] where an object is still open; close it with }",
        (Kind::UnexpectedTokenInObject, _) => "expected a key; write \"key\": value",
        (_, ':') => "a colon doesn't belong here; look for a missing ] or { before it",
        _ => match word.to_lowercase().as_str() {
            "true" | "yes" => "write true, in lower case",
            "false" | "no" => "write false, in lower case",
            "none" | "null" | "nil" | "undefined" => "write null, or leave the key out",
            _ if !first.is_alphanumeric() && !first.is_ascii_graphic() => {
                return format!("unexpected character U+{:04X}; remove it", u32::from(first));
            }
            _ if is_value => return format!("text needs double quotes; write {}", quoted(word)),
            _ => {
                return format!(
                    "unexpected {}; settings are JSON, like {{ \"key\": \"text\", \"other\": 1 }}",
                    quoted(word)
                );
            }
        },
    };
    message.to_owned()
}
