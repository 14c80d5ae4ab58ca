//! Keeps text from being read as markup.

use input_files::one_line;

/// `text` for an element or a quoted attribute of SVG or HTML.
pub(crate) fn escaped(text: &str) -> String {
    let line = one_line(text).replace('&', "&amp;");
    line.replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
