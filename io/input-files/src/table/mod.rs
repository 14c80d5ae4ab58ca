//! Tables of text: CSV and its relatives.

mod first_row;
mod layout;
mod row;
mod rows;

use std::path::Path;

use first_row::FirstRow;
pub use row::{Delimiter, Row};
use rows::Rows;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{DecimalMark, InputError, Lines, excerpt};

/// The delimiter is judged from this many lines.
const DELIMITER_LINES: usize = 100;
/// All else about a table is judged from this many rows.
pub const SAMPLE_ROWS: usize = 2000;
/// Either sample ends early at this size.
const SAMPLE_BYTES: usize = 1 << 20;

/// What the user said about a table. Whatever is `None` is found from the content.
#[derive(Clone, Copy, Debug, Default)]
pub struct TableOptions {
    /// What stands between cells.
    pub delimiter: Option<Delimiter>,
    /// Whether a row names the columns.
    pub header: Option<bool>,
    /// The decimal mark.
    pub numbers: Option<DecimalMark>,
    /// Whether to read as the runs in store format 1 did, to which a mark at a row's end was text.
    pub is_of_format_1: bool,
}

/// A column of a table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Column {
    /// Its position, counted from 0; -1 is the last.
    Position(i64),
    /// Its name in the header, in any letter case.
    Name(String),
}

/// Streams the data rows of a table.
///
/// Blank rows, comments (`#`, `%`, `//`), Excel's `sep=` line and a title above the table are
/// skipped. The header is the row that has names where later rows have numbers or dates. Rows may
/// differ in width: compare [`Row::width`] with [`Table::width`] where that matters.
pub struct Table {
    rows: Rows,
    title: Vec<Row>,
    header: Option<Row>,
    header_is_guess: bool,
    sample: Vec<Row>,
    sample_given: usize,
    width: usize,
    numbers: DecimalMark,
    current: Row,
}

impl Table {
    /// Opens a table, finding everything from its content. An empty file gives no header and no row.
    pub fn open(path: &Path) -> Result<Self, InputError> {
        Self::open_with(path, TableOptions::default())
    }

    /// Opens a table, finding what `options` leaves open.
    pub fn open_with(path: &Path, options: TableOptions) -> Result<Self, InputError> {
        let open = if options.is_of_format_1 { Lines::open_as_in_format_1 } else { Lines::open };
        Self::of_lines(open(path)?, options)
    }

    /// As [`Table::open_with`], of the lines that are left.
    pub fn of_lines(lines: Lines, options: TableOptions) -> Result<Self, InputError> {
        let mut rows = open_rows(lines, options)?;
        let (mut sample, mut bytes, mut row) = (Vec::new(), 0, Row::default());
        while sample.len() < SAMPLE_ROWS
            && !is_enough(sample.len(), bytes)
            && rows.read(&mut row)?
        {
            bytes += row.cells().map(|cell| cell.len() + 1).sum::<usize>();
            sample.push(row.clone());
        }
        let head = layout::find_head(&sample, rows.splitter.delimiter, options.header);
        let title = sample.drain(..head.title).collect();
        let header = head.has_header.then(|| sample.remove(0));

        let cells = sample.iter().flat_map(Row::cells);
        let numbers =
            options.numbers.unwrap_or_else(|| decimal_mark(cells, rows.splitter.delimiter));
        let width = match &header {
            // A last column may have values and no name.
            Some(header) => {
                let usual = layout::usual(sample.iter().map(Row::filled_width));
                usual.clamp(header.filled_width(), header.width())
            }
            None => {
                let widest = sample.iter().map(Row::filled_width).max().unwrap_or(0);
                layout::usual(sample.iter().map(Row::width)).min(widest)
            }
        };
        Ok(Self {
            rows,
            title,
            header,
            header_is_guess: head.is_guess,
            sample,
            sample_given: 0,
            width,
            numbers,
            current: row,
        })
    }

    /// The next data row.
    #[inline]
    pub fn next_row(&mut self) -> Result<Option<&Row>, InputError> {
        if self.sample_given < self.sample.len() {
            self.sample_given += 1;
            return Ok(self.sample.get(self.sample_given - 1));
        }
        Ok(self.rows.read(&mut self.current)?.then_some(&self.current))
    }

    /// The file being read.
    pub fn path(&self) -> &Path {
        &self.rows.path
    }

    /// The row that names the columns.
    pub fn header(&self) -> Option<&Row> {
        self.header.as_ref()
    }

    /// Whether the table is all text, so that its first row is the header only by convention.
    pub fn header_is_guess(&self) -> bool {
        self.header_is_guess
    }

    /// Why the first row, which is given as data, may be a header after all: `450,500,550,class`.
    pub fn first_row_doubt(&self) -> Option<&'static str> {
        self.header.is_none().then(|| FirstRow::of(&self.sample)?.doubt())?
    }

    /// The column's place from 0, if the table has it.
    pub fn find(&self, column: &Column) -> Result<Option<usize>, InputError> {
        match column {
            Column::Position(position) => Ok(column_at(*position, self.width)),
            Column::Name(name) => self.column(name),
        }
    }

    /// The column of this name: spelled exactly so, or else alike by [`name_key`].
    /// Two such columns are an error.
    pub fn column(&self, name: &str) -> Result<Option<usize>, InputError> {
        let Some(header) = &self.header else { return Ok(None) };
        let all = |is_match: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..header.width()).filter(|&column| is_match(header.cell(column))).collect()
        };
        let (mut found, key) = (all(&|cell| cell == name.trim()), name_key(name));
        if found.is_empty() && !key.is_empty() {
            found = all(&|cell| name_key(cell) == key);
        }
        if found.len() > 1 {
            let problem = format!("{} columns are called {}", found.len(), excerpt(name));
            let remedy = "rename one, or name the column by its position";
            return Err(InputError::new(self.path(), problem, remedy).at_line(header.line()));
        }
        Ok(found.pop())
    }

    /// The number of columns: the header's, or else the usual row's, without empty ones at the end.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The first data rows, up to 2,000, to judge the table by. [`Table::next_row`] gives them too.
    pub fn sample(&self) -> &[Row] {
        &self.sample
    }

    /// The rows above the table that were skipped as its title.
    pub fn title(&self) -> &[Row] {
        &self.title
    }

    /// The comment lines above the data, with their marks.
    pub fn comments(&self) -> impl Iterator<Item = &str> {
        let first_data_line = self.sample.first().map_or(u64::MAX, Row::line);
        let above = self.rows.comments.iter().filter(move |(line, _)| *line < first_data_line);
        above.map(|(_, text)| text.as_str())
    }

    /// What stands between the cells.
    pub fn delimiter(&self) -> Delimiter {
        self.rows.splitter.delimiter
    }

    /// How the table writes numbers.
    pub fn numbers(&self) -> DecimalMark {
        self.numbers
    }

    /// How some columns write numbers, for when the others hold names that may look like numbers.
    pub fn numbers_in(&self, columns: &[usize]) -> DecimalMark {
        let cells = self.sample.iter().flat_map(|row| columns.iter().map(|&c| row.cell(c)));
        decimal_mark(cells, self.delimiter())
    }

    /// The first cell like `1.234` in these columns, if the point could separate thousands in all of
    /// them. It is read as a decimal point, which in a table with semicolons may well be wrong.
    pub fn doubtful_point(&self, columns: &[usize]) -> Option<(&Row, &str)> {
        let cells =
            || self.sample.iter().flat_map(|row| columns.iter().map(move |&c| (row, row.cell(c))));
        let as_point = |cell: &str| DecimalMark::Point.parse(cell).ok();
        let settles_it = |cell: &str| match as_point(cell) {
            Some(_) if cell.contains('.') => DecimalMark::Comma.parse(cell).is_err(),
            Some(number) => number.abs() >= 1000.0,
            None => DecimalMark::Comma.parse(cell).is_ok(),
        };
        let first = cells().find(|(_, cell)| cell.contains('.') && as_point(cell).is_some());
        first.filter(|_| !cells().any(|(_, cell)| settles_it(cell)))
    }

    /// What was decided about the table that its user may want to check.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some(first) = self.title.first() {
            let (count, text) = (self.title.len(), excerpt(&first.to_string()));
            let rows = if count == 1 { "1 row".to_owned() } else { format!("{count} rows") };
            notes.push(format!("skipped {rows} above the table as its title: {text}"));
        }
        if let Some(header) = self.header().filter(|row| row.cells().any(layout::is_value)) {
            notes.push(format!("read {} as the header", excerpt(&header.to_string())));
        }
        if let Some(mark) = self.rows.end_mark {
            notes.push(format!("took `{mark}` for a mark at the end of each row"));
        }
        if self.numbers == DecimalMark::Comma {
            notes.push("read the comma in numbers as the decimal mark".to_owned());
        } else if self.numbers == DecimalMark::Point
            && self.delimiter() == Delimiter::Semicolon
            && let Some((_, cell)) = self.doubtful_point(&Vec::from_iter(0..self.width))
        {
            notes.push(format!("read the point in {} as the decimal mark", excerpt(cell)));
        }
        notes
    }
}

/// The column at a position that counts from 0, or back from -1.
pub fn column_at(position: i64, width: usize) -> Option<usize> {
    let column = if position < 0 { position + width as i64 } else { position };
    usize::try_from(column).ok().filter(|&column| column < width)
}

/// A column's name in lower case, with only its letters and digits: `Device A` matches `device_a`.
pub fn name_key(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A name's words in lower case: `Start (ms)`, `start_ms` and `startMs` have the same two.
pub fn name_words(name: &str) -> Vec<String> {
    let (mut spaced, mut after_lower) = (String::new(), false);
    for c in name.chars() {
        spaced.extend((after_lower && c.is_uppercase()).then_some(' '));
        spaced.push(c);
        after_lower = c.is_lowercase();
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

fn decimal_mark<'a>(cells: impl Iterator<Item = &'a str>, delimiter: Delimiter) -> DecimalMark {
    // Spreadsheets turn to semicolons where the comma marks decimals.
    let doubtful_comma = match delimiter {
        Delimiter::Semicolon => DecimalMark::Comma,
        _ => DecimalMark::Undecided,
    };
    DecimalMark::of(cells, doubtful_comma)
}

/// Even very wide tables need a few rows to show their shape.
fn is_enough(rows: usize, bytes: usize) -> bool {
    bytes > SAMPLE_BYTES && rows >= 4
}

fn open_rows(mut lines: Lines, options: TableOptions) -> Result<Rows, InputError> {
    let (path, mut delimiter) = (&lines.path().to_owned(), options.delimiter);
    let (mut read_ahead, mut unmarked, mut bytes) = (Vec::new(), 0, 0);
    while unmarked < DELIMITER_LINES && !is_enough(read_ahead.len(), bytes) {
        let Some((number, line)) = lines.peek(read_ahead.len())? else { break };
        if let Some((kind, remedy)) = other_document(line).filter(|_| number == 1) {
            return Err(InputError::new(path, format!("this is {kind}, not a table"), remedy));
        }
        if let Some(declared) = declared_delimiter(line).filter(|_| number == 1) {
            delimiter.get_or_insert(declared);
            lines.next_line()?;
            continue;
        }
        unmarked += usize::from(!layout::has_comment_mark(line) && !line.trim().is_empty());
        bytes += line.len() + 1;
        read_ahead.push(line.to_owned());
    }
    let judged = layout::whole_rows(read_ahead.iter().map(String::as_str));
    let end_mark = layout::find_end_mark(&judged).filter(|_| !options.is_of_format_1);
    let judged =
        Vec::from_iter(judged.iter().map(|line| layout::without_mark(line, end_mark).to_owned()));
    let delimiter = delimiter.unwrap_or_else(|| layout::find_delimiter(&judged));
    let width = layout::usual(layout::split_all(&judged, delimiter).iter().map(Row::width));
    let splitter = row::Splitter::new(delimiter);
    Ok(Rows { path: path.to_owned(), lines, splitter, end_mark, width, comments: Vec::new() })
}

/// What a failed download or a mix-up leaves in place of a table, by its first line.
fn other_document(line: &str) -> Option<(&'static str, &'static str)> {
    let starts =
        |start: &str| line.get(..start.len()).is_some_and(|s| s.eq_ignore_ascii_case(start));
    if starts("<!doctype html") || starts("<html") {
        Some(("a web page", "download the raw file that it links to"))
    } else if starts("version https://git-lfs") {
        Some(("a Git LFS pointer", "fetch the content with `git lfs pull`"))
    } else if starts("<?xml") {
        Some(("XML", "check that it is the right file, or convert it to CSV"))
    } else if line.trim() == "{" || starts("{\"") || starts("{ \"") {
        Some(("JSON", "check that it is the right file, or convert it to CSV"))
    } else {
        None
    }
}

/// Excel's `sep=;`.
fn declared_delimiter(line: &str) -> Option<Delimiter> {
    let line = line.trim_matches('"');
    let rest = line.get(4..).filter(|_| line[..4].eq_ignore_ascii_case("sep="))?;
    Delimiter::from_char(rest.chars().next()?)
}
