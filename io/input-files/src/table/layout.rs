//! Finds a table's delimiter, title and header from its first lines.

use std::collections::{BTreeMap, BTreeSet};

use super::first_row::{FirstRow, is_missing};
use super::row::Splitter;
use super::{Delimiter, Row};
use crate::{DateOrder, DecimalMark, NumberError};

/// How far down a header is looked for, in rows.
const TITLE_ROWS_MAX: usize = 30;

/// Whether the line starts as a comment does, or as a Markdown code fence.
pub(super) fn has_comment_mark(line: &str) -> bool {
    let line = line.trim_ascii_start();
    line.starts_with(['#', '%']) || line.starts_with("//") || line.starts_with("```")
}

/// Whether the cell is a number or a date, however faulty, rather than a name.
pub(super) fn is_value(cell: &str) -> bool {
    !matches!(DecimalMark::Undecided.parse(cell), Err(NumberError::Empty | NumberError::NotANumber))
        || DateOrder::fits_either(cell)
}

fn filled(row: &Row) -> usize {
    row.cells().filter(|cell| !cell.is_empty()).count()
}

/// The commonest of some widths; of equally common ones, the widest.
pub(super) fn usual(widths: impl Iterator<Item = usize>) -> usize {
    let mut counts = BTreeMap::new();
    widths.for_each(|width| *counts.entry(width).or_insert(0_usize) += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).map_or(0, |(width, _)| width)
}

/// The lines to judge a delimiter by: no comments or blanks, and those of one quoted cell joined.
pub(super) fn whole_rows<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    let lines: Vec<&str> = lines.collect();
    let has_odd_quotes = |line: &&str| line.matches('"').count() % 2 == 1;
    let (mut rows, mut rest) = (Vec::new(), &lines[..]);
    while let [first, later @ ..] = rest {
        let mut count = 1;
        if !first.trim().is_empty() && !has_comment_mark(first) {
            if has_odd_quotes(first) {
                count += later.iter().position(has_odd_quotes).map_or(0, |place| place + 1);
            }
            rows.push(rest[..count].join("\n"));
        }
        rest = &rest[count..];
    }
    rows
}

/// A mark that ends most lines and parts no cells, as in `1,sit,6.2;`.
pub(super) fn find_end_mark(lines: &[String]) -> Option<&'static str> {
    [";", ",", "|", "\\\\"].into_iter().find(|&mark| {
        let is_marked = |line: &&String| {
            let rest = line.trim_end().strip_suffix(mark);
            rest.is_some_and(|rest| {
                !rest.contains(mark) && rest.trim().contains([',', ';', '|', '\t', ' '])
            })
        };
        let parts_cells = |line: &String| without_mark(line, Some(mark)).contains(mark);
        lines.iter().filter(is_marked).count() * 2 > lines.len() && !lines.iter().any(parts_cells)
    })
}

pub(super) fn without_mark<'a>(line: &'a str, mark: Option<&str>) -> &'a str {
    mark.and_then(|mark| line.trim_end().strip_suffix(mark)).unwrap_or(line)
}

/// The lines' rows under one delimiter, without those that it cannot split.
pub(super) fn split_all(lines: &[String], delimiter: Delimiter) -> Vec<Row> {
    let mut splitter = Splitter::new(delimiter);
    let split = |line: &String| {
        let mut row = Row::default();
        splitter.split(line, &mut row).ok().map(|()| row)
    };
    lines.iter().filter_map(split).filter(|row| row.filled_width() > 0).collect()
}

pub(super) fn find_delimiter(lines: &[String]) -> Delimiter {
    let values = |rows: &[Row]| rows.iter().flat_map(Row::cells).filter(|c| is_value(c)).count();
    let spaced = split_all(lines, Delimiter::Spaces);
    // Of equally good ones the last wins: a comma may be a decimal mark, and a tab is nothing else.
    let best = [Delimiter::Comma, Delimiter::Pipe, Delimiter::Semicolon, Delimiter::Tab]
        .into_iter()
        .filter_map(|delimiter| {
            let rows = split_all(lines, delimiter);
            let splitting = rows.iter().filter(|row| row.width() > 1).count();
            let last_two_split = rows.iter().rev().take(2).all(|row| row.width() > 1);
            if splitting == 0 || (splitting * 2 < lines.len() && !last_two_split) {
                return None;
            }
            let width = usual(rows.iter().map(Row::width).filter(|&width| width > 1));
            let agreeing = rows.iter().filter(|row| row.width() == width).count();
            let head = find_head(&rows, delimiter, None);
            let has_header = head.has_header && !head.is_guess && rows[head.title].width() == width;
            Some(((has_header, values(&rows), agreeing), delimiter))
        })
        .max_by_key(|&(merit, _)| merit);
    let Some(((has_header, best_values, _), delimiter)) = best else {
        // One column, whose cells may hold spaces, unless the spaces make columns.
        let splitting = spaced.iter().filter(|row| row.width() > 1).count();
        return if splitting * 2 >= spaced.len() { Delimiter::Spaces } else { Delimiter::Tab };
    };
    // Numbers separated by a mix of tabs and spaces, or by spaces and with decimal commas.
    let all_values = spaced.iter().rev().take(8).flat_map(Row::cells).all(is_value);
    if !has_header && all_values && values(&spaced) > best_values {
        Delimiter::Spaces
    } else {
        delimiter
    }
}

/// What stands above a table's data.
pub(super) struct TableHead {
    /// How many rows are a title.
    pub title: usize,
    /// Whether the row after them names the columns.
    pub has_header: bool,
    /// Whether the table is all text, so that nothing tells a header from data.
    pub is_guess: bool,
}

pub(super) fn find_head(rows: &[Row], delimiter: Delimiter, header: Option<bool>) -> TableHead {
    let lower = &rows[(rows.len() / 2).min(TITLE_ROWS_MAX)..];
    let lower = &lower[..lower.len().min(50)];
    let width = usual(lower.iter().map(Row::filled_width));
    let holds_values: Vec<bool> = (0..width)
        .map(|column| {
            let cells = lower.iter().map(|row| row.cell(column)).filter(|cell| !cell.is_empty());
            let values = cells.clone().filter(|cell| is_value(cell)).count();
            values > 0 && values * 2 >= cells.count()
        })
        .collect();
    let has_value = |row: &Row| row.cells().zip(&holds_values).any(|(c, &v)| v && is_value(c));
    let fits = |row: &Row| match delimiter {
        Delimiter::Spaces => row.width() == width,
        _ => filled(row) * 2 > width || row.filled_width() >= width,
    };
    let upper = &rows[..rows.len().min(TITLE_ROWS_MAX)];
    let first_fitting = upper.iter().position(fits).unwrap_or(0);
    if !holds_values.contains(&true) {
        let first = FirstRow::of(&rows[first_fitting..]);
        let is_guess = header.is_none() && first.is_some_and(|row| !row.mostly_recurs());
        let has_header = header.unwrap_or(is_guess) && !rows.is_empty();
        let title = upper[..first_fitting].iter().take_while(|row| filled(row) < 2).count();
        return TableHead {
            title: if has_header { first_fitting } else { title },
            has_header,
            is_guess,
        };
    }

    // A title may have a value too: `Exported,2024-01-31`, `2013`, `Workplace contacts 2013`.
    let is_prose = |row: &Row| {
        let words = row.cells().filter(|cell| !is_value(cell)).count();
        let is_marked_missing = !row.cell(0).is_empty() && is_missing(row.cell(0));
        let starts_with_word = holds_values[0] && !is_value(row.cell(0)) && !is_marked_missing;
        let is_short = row.filled_width() < width;
        starts_with_word
            && (is_short || (delimiter == Delimiter::Spaces && words * 2 > row.width()))
    };
    let is_data = |row: &Row| {
        let is_long = row.filled_width() >= width || (is_value(row.cell(0)) && filled(row) > 1);
        has_value(row) && is_long && !is_prose(row)
    };
    let above = &upper[..upper.iter().position(is_data).unwrap_or(upper.len())];
    // Rows of units and of group names repeat themselves or leave gaps.
    let distinct_names = |row: &Row| {
        let names = row.cells().filter(|cell| cell.contains(char::is_alphanumeric));
        names.collect::<BTreeSet<_>>().len()
    };
    // Of rows that are as good, a blank line or prose sets a title apart; else the rest are bad data.
    let starts_block = |place: usize| {
        delimiter == Delimiter::Spaces
            || place == 0
            || above[place].line() > above[place - 1].line() + 1
    };
    let is_all_missing = |place: usize| {
        FirstRow::of(&rows[place..]).is_some_and(|r| r.is_all_missing(&holds_values))
    };
    let is_title = |&place: &usize| {
        (!has_value(&above[place]) || is_prose(&above[place])) && !is_all_missing(place)
    };
    let named = (0..above.len())
        .filter(|&place| fits(&above[place]) && !has_value(&above[place]) && !is_all_missing(place))
        .max_by_key(|&place| (distinct_names(&above[place]), starts_block(place)));
    let numbered =
        FirstRow::of(&rows[above.len()..]).is_some_and(|r| r.counts_columns(&holds_values));
    let (title, has_header) = match (header, named) {
        (None | Some(true), Some(place)) => (place, true),
        (Some(true), None) => (first_fitting, true),
        (None, None) if numbered => (above.len(), true),
        (Some(false), Some(place)) => (place, false),
        _ => ((0..above.len()).take_while(is_title).count(), false),
    };
    TableHead { title, has_header, is_guess: false }
}
