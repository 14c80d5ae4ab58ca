//! Keeps a user's text from running as a formula in a spreadsheet.

use std::borrow::Cow;

/// The text, behind an apostrophe if a spreadsheet would take it for a formula.
///
/// This is not CSV quoting, which the writer still has to do.
pub fn spreadsheet_cell(text: &str) -> Cow<'_, str> {
    if needs_guard(text) { Cow::Owned(format!("'{text}")) } else { Cow::Borrowed(text) }
}

/// Undoes [`spreadsheet_cell`].
pub fn from_spreadsheet_cell(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_guard(text)).unwrap_or(cell)
}

fn needs_guard(text: &str) -> bool {
    // Text that already looks guarded gets another apostrophe, so that undoing is exact.
    let bare = text.trim_start_matches(['\'', ' ']);
    let is_negative_number =
        bare.strip_prefix('-').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
            && bare.parse::<f64>().is_ok();
    bare.starts_with(['=', '+', '-', '@', '\t', '\r']) && !is_negative_number
}
