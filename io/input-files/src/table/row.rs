//! One row of a table, and how a line splits into its cells.

use std::fmt;

/// What stands between the cells of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delimiter {
    /// `,`
    Comma,
    /// `;`
    Semicolon,
    /// One tab.
    Tab,
    /// `|`
    Pipe,
    /// Any run of spaces and tabs.
    Spaces,
}

impl Delimiter {
    /// The delimiter that this character stands for, if any.
    pub fn from_char(character: char) -> Option<Self> {
        [Self::Comma, Self::Semicolon, Self::Tab, Self::Pipe, Self::Spaces]
            .into_iter()
            .find(|delimiter| char::from(delimiter.byte()) == character)
    }

    fn byte(self) -> u8 {
        match self {
            Self::Comma => b',',
            Self::Semicolon => b';',
            Self::Tab => b'\t',
            Self::Pipe => b'|',
            Self::Spaces => b' ',
        }
    }

    fn ends_cell(self, byte: u8) -> bool {
        byte == self.byte() || (self == Self::Spaces && byte == b'\t')
    }

    /// The first place from `place` on that is not padding.
    fn skip_padding(self, bytes: &[u8], mut place: usize) -> usize {
        while bytes.get(place).is_some_and(|&b| b == b' ' || (b == b'\t' && self != Self::Tab)) {
            place += 1;
        }
        place
    }
}

/// A row's cells, without their quotes and the space around them.
#[derive(Clone, Debug, Default)]
pub struct Row {
    pub(super) line: u64,
    /// The line as written, then the cells that had to be unescaped.
    text: String,
    written_bytes: usize,
    cells: Vec<(usize, usize)>,
}

/// Why a line is not a whole row.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum BadQuote {
    Unclosed,
    TextAfterClose,
}

impl Row {
    /// The line on which the row starts, counted from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// How many cells the row has, empty ones included.
    pub fn width(&self) -> usize {
        self.cells.len()
    }

    /// How many cells the row has, up to its last that is not empty.
    pub fn filled_width(&self) -> usize {
        self.cells.iter().rposition(|(start, end)| start < end).map_or(0, |last| last + 1)
    }

    /// The cell in a column, counted from 0. It is empty beyond the end of the row.
    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |&(start, end)| &self.text[start..end])
    }

    /// Every cell, from the left.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.cells.iter().map(|&(start, end)| &self.text[start..end])
    }

    /// Makes this row the cells of `line`.
    pub(super) fn split(&mut self, line: &str, delimiter: Delimiter) -> Result<(), BadQuote> {
        self.text.clear();
        self.text.push_str(line);
        self.written_bytes = line.len();
        self.cells.clear();
        let bytes = line.as_bytes();
        let mut place = 0;
        loop {
            place = delimiter.skip_padding(bytes, place);
            if place == bytes.len() && delimiter == Delimiter::Spaces {
                return Ok(());
            }
            let end = if bytes.get(place) == Some(&b'"') {
                self.push_quoted(line, place + 1, delimiter)?
            } else {
                let length = bytes[place..].iter().position(|&byte| delimiter.ends_cell(byte));
                let end = length.map_or(bytes.len(), |length| place + length);
                self.push(place, end);
                end
            };
            if end == bytes.len() {
                return Ok(());
            }
            place = end + 1;
        }
    }

    /// Adds the cell whose content starts at `start`, and returns the place of its delimiter.
    fn push_quoted(
        &mut self,
        line: &str,
        start: usize,
        delimiter: Delimiter,
    ) -> Result<usize, BadQuote> {
        let close = start + closing_quote(&line[start..]).ok_or(BadQuote::Unclosed)?;
        let content = &line[start..close];
        if content.contains('"') {
            let copy = self.text.len();
            self.text.push_str(&content.replace("\"\"", "\""));
            self.push(copy, self.text.len());
        } else {
            self.push(start, close);
        }
        let end = match delimiter {
            Delimiter::Spaces => close + 1,
            _ => delimiter.skip_padding(line.as_bytes(), close + 1),
        };
        match line.as_bytes().get(end) {
            Some(&byte) if !delimiter.ends_cell(byte) => Err(BadQuote::TextAfterClose),
            _ => Ok(end),
        }
    }

    #[inline]
    fn push(&mut self, start: usize, end: usize) {
        let bytes = self.text.as_bytes();
        if start < end && bytes[start].is_ascii_graphic() && bytes[end - 1].is_ascii_graphic() {
            return self.cells.push((start, end));
        }
        let is_padding = |c: char| c.is_whitespace() || matches!(c, '\0' | '\x1a' | '\u{200b}');
        let rest = self.text[start..end].trim_start_matches(is_padding);
        let start = end - rest.len();
        self.cells.push((start, start + rest.trim_end_matches(is_padding).len()));
    }
}

/// The place of the first quote that is not doubled.
pub(super) fn closing_quote(content: &str) -> Option<usize> {
    let bytes = content.as_bytes();
    let mut place = 0;
    loop {
        place += memchr::memchr(b'"', &bytes[place..])?;
        if bytes.get(place + 1) != Some(&b'"') {
            return Some(place);
        }
        place += 2;
    }
}

/// The row as it was written.
impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text[..self.written_bytes])
    }
}
