//! One row of a table, and how a line splits into its cells.

use std::fmt;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder, Terminator};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What stands between the cells of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Delimiter {
    /// A comma.
    #[serde(rename = ",")]
    Comma,
    /// A semicolon.
    #[serde(rename = ";")]
    Semicolon,
    /// One tab.
    #[serde(rename = "\t")]
    Tab,
    /// A vertical bar.
    #[serde(rename = "|")]
    Pipe,
    /// Any run of spaces and tabs.
    #[serde(rename = " ")]
    Spaces,
}

impl Delimiter {
    pub(super) fn from_char(character: char) -> Option<Self> {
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
    /// The line as written, then its quoted cells, unescaped.
    text: String,
    written_bytes: usize,
    cells: Vec<(usize, usize)>,
}

/// Splits lines at one delimiter.
pub(super) struct Splitter {
    pub delimiter: Delimiter,
    reader: Reader,
    cell: Vec<u8>,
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

    /// The reader makes the best of a stray quote, which would swallow the rows after it.
    fn push_quoted(&mut self, written: &[u8], cell: &[u8]) -> Result<(), BadQuote> {
        let quotes = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte == b'"').count();
        match quotes(written).checked_sub(2 * quotes(cell)) {
            Some(1) => return Err(BadQuote::Unclosed),
            Some(2) if written.trim_ascii().ends_with(b"\"") => {}
            _ => return Err(BadQuote::TextAfterClose),
        }
        let start = self.text.len();
        self.text.push_str(str::from_utf8(cell).expect("only quotes were taken out"));
        self.push(start, self.text.len());
        Ok(())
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

impl Splitter {
    pub fn new(delimiter: Delimiter) -> Self {
        // The reader is given one row at a time, so its terminator is free to be a second
        // delimiter. 0xff occurs in no UTF-8.
        let other_end = if delimiter == Delimiter::Spaces { b'\t' } else { 0xff };
        let mut builder = ReaderBuilder::new();
        builder.delimiter(delimiter.byte()).terminator(Terminator::Any(other_end));
        Self { delimiter, reader: builder.build(), cell: Vec::new() }
    }

    /// Makes `row` the cells of `line`.
    pub fn split(&mut self, line: &str, row: &mut Row) -> Result<(), BadQuote> {
        row.text.clear();
        row.text.push_str(line);
        row.written_bytes = line.len();
        row.cells.clear();
        self.cell.resize(self.cell.len().max(line.len()), 0);
        self.reader.reset();
        let (bytes, mut place) = (line.as_bytes(), 0);
        while place <= bytes.len() {
            // The reader would take a quote after a space for text.
            place = self.delimiter.skip_padding(bytes, place);
            if place == bytes.len() && self.delimiter == Delimiter::Spaces {
                break;
            }
            let (result, taken, given) = self.reader.read_field(&bytes[place..], &mut self.cell);
            let delimiters = usize::from(matches!(result, ReadFieldResult::Field { .. }));
            let end = place + taken.saturating_sub(delimiters);
            match &bytes[place..end] {
                written @ [b'"', ..] => row.push_quoted(written, &self.cell[..given])?,
                _ => row.push(place, end),
            }
            place = end + 1;
        }
        Ok(())
    }
}

/// The row as it was written.
impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text[..self.written_bytes])
    }
}
