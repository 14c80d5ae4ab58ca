//! Turns lines into rows: skips comments and blank rows, and joins the lines of a quoted cell.

use std::path::PathBuf;

use super::layout::{has_comment_mark, without_mark};
use super::row::{BadQuote, Splitter};
use super::{Delimiter, Row};
use crate::limits::LINE_BYTES_MAX;
use crate::{InputError, Lines};

const COMMENTS_KEPT: usize = 100;

pub(super) struct Rows {
    pub path: PathBuf,
    pub lines: Lines,
    pub splitter: Splitter,
    pub end_mark: Option<&'static str>,
    /// The usual number of cells, which tells a row that starts with `#` from a comment.
    pub width: usize,
    /// The first comments, with their line numbers.
    pub comments: Vec<(u64, String)>,
}

impl Rows {
    /// Reads the next row into `row`; false at the end of the file.
    pub fn read(&mut self, row: &mut Row) -> Result<bool, InputError> {
        loop {
            let Some((number, line)) = self.lines.next_line()? else { return Ok(false) };
            let line = without_mark(line, self.end_mark);
            row.line = number;
            let split = self.splitter.split(line, row);
            if has_comment_mark(line) {
                // `#7,a,b` and `%Change,Price` are rows; `# a, b, c` is not.
                let is_row = self.splitter.delimiter != Delimiter::Spaces
                    && self.width > 1
                    && row.width() == self.width
                    && row.filled_width() > 1
                    && !line.trim_start_matches([' ', '#', '%', '/']).is_empty()
                    && !["# ", "% ", "// ", "##"].iter().any(|mark| row.cell(0).starts_with(mark));
                if !is_row {
                    if self.comments.len() < COMMENTS_KEPT {
                        self.comments.push((number, line.trim().to_owned()));
                    }
                    continue;
                }
            }
            if split.is_err() {
                let line = line.to_owned();
                self.finish_quoted(row, line)?;
            }
            if row.filled_width() > 0 {
                return Ok(true);
            }
        }
    }

    fn finish_quoted(&mut self, row: &mut Row, mut text: String) -> Result<(), InputError> {
        // Each further quoted cell splits the row again, so their number is bounded.
        for _ in 0..1000 {
            match self.splitter.split(&text, row) {
                Ok(()) => return Ok(()),
                Err(BadQuote::Unclosed) if self.append_until_quote(&mut text)? => {}
                Err(_) => break,
            }
        }
        let problem = "a cell opens with a quote and does not end with one";
        let remedy = "close the quote, and double any quote inside the cell";
        Err(InputError::new(&self.path, problem, remedy).at_line(row.line))
    }

    fn append_until_quote(&mut self, text: &mut String) -> Result<bool, InputError> {
        while text.len() <= LINE_BYTES_MAX {
            text.push('\n');
            let start = text.len();
            let Some((_, line)) = self.lines.next_line()? else { break };
            text.push_str(without_mark(line, self.end_mark));
            if text[start..].replace("\"\"", "").contains('"') {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
