//! Keeps text from being read as markup.

/// `text` for an element or a quoted attribute of SVG or HTML.
pub(crate) fn escaped(text: &str) -> String {
    let line = one_line(text).replace('&', "&amp;");
    line.replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// Spells out line breaks, and the other characters that XML forbids.
pub(crate) fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}') {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}
