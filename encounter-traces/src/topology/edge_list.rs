//! Reads a file of links.

use std::path::Path;

use input_files::{InputError, Lines, Row, Table, TableOptions, excerpt, has_more_rows};

use super::shapes::Links;
use crate::TraceError;
use crate::labels::{Labels, whole_number};
use crate::limits::LINKS_MAX;
use crate::read::{DeviceCount, LabelReader, NOBODY, pair_columns};
use crate::report::{Report, Tally};

pub(super) fn read(
    path: &Path,
    devices: Option<usize>,
    report: &mut Report,
) -> Result<(Labels, Links), TraceError> {
    let too_many =
        || InputError::new(path, format!("the file has more than {LINKS_MAX} links"), "list fewer");
    if has_more_rows(path, LINKS_MAX)? {
        return Err(too_many().into());
    }
    let (mut table, count, columns, weight) = open(path, report)?;
    let counting_row = counting_row(&table, devices)?;
    if counting_row.is_some() {
        table.next_row()?;
    }
    let (numbers, mut weightless) = (table.numbers(), Tally::default());
    let (mut labels, mut links, mut loops) = (LabelReader::default(), Vec::new(), Tally::default());
    while let Some(row) = table.next_row()? {
        let a = labels.read_subject(row.cell(columns[0])).map_err(|fault| fault.at(path, row))?;
        let b = labels.read(row.cell(columns[1])).map_err(|fault| fault.at(path, row))?;
        if a == b {
            loops.add(row.line());
        } else if weight.is_some_and(|column| numbers.parse(row.cell(column)) == Ok(0.0)) {
            weightless.add(row.line());
        } else if links.len() < LINKS_MAX {
            memory_limit::reserve(&mut links, 1).map_err(|shortage| {
                InputError::new(path, format!("reading on needs {shortage}"), "list fewer links")
            })?;
            links.push((a.min(b), a.max(b)));
        } else {
            return Err(too_many().at_line(row.line()).into());
        }
    }
    let listed = links.len();
    links.sort_unstable();
    links.dedup();
    report.fixed("dropped", loops, "link", "from a device to itself");
    report.fixed("dropped", weightless, "link", "of weight 0");
    report.fixed("dropped", Tally::of(listed - links.len()), "repeated link", "");

    let has_markers = labels.has_markers() && !labels.has_negative_subject;
    let (mut labels, mut numbers) = labels.finish(has_markers, report);
    let listed = links.len();
    links.retain(|&(a, b)| numbers[a as usize].max(numbers[b as usize]) != NOBODY);
    report.fixed(
        "dropped",
        Tally::of(listed - links.len()),
        "link",
        "to a negative label, which stands for nobody",
    );
    let total = match (devices, count.or(counting_row)) {
        (None, Some(count)) => count.check(path, labels.count(), "`topology.devices`")?,
        _ => devices.unwrap_or(labels.count()),
    };
    if total == 0 {
        return Err(InputError::new(path, "the file has no links", "list one pair a row").into());
    } else if total < labels.count() {
        let problem = format!("the file names {} devices, not {total}", labels.count());
        return Err(InputError::new(path, problem, "raise `topology.devices`, or remove it").into());
    } else if total > labels.count() {
        let texts = labels.iter().map(Box::from).chain(labels.unused_numbers(total)).collect();
        let (all, renumbered) = Labels::sort(texts);
        numbers
            .iter_mut()
            .filter(|it| **it != NOBODY)
            .for_each(|number| *number = renumbered[*number as usize]);
        labels = all;
    }
    for (a, b) in &mut links {
        (*a, *b) = (numbers[*a as usize], numbers[*b as usize]);
    }
    Ok((labels, links))
}

/// A first row that is as wide as a link, but counts the devices and the rows: `4 3`, or `4 4 3` in Matrix Market.
fn counting_row(table: &Table, given: Option<usize>) -> Result<Option<DeviceCount>, InputError> {
    let Some(first) = table.sample().first().filter(|_| table.header().is_none()) else {
        return Ok(None);
    };
    let (devices, rows, is_loop) =
        match Vec::from_iter(first.cells().take(first.filled_width()).map(whole_number))[..] {
            [Some(devices), Some(rows)] => (devices, rows, devices == rows),
            [Some(devices), Some(again), Some(rows)] if again == devices => (devices, rows, true),
            _ => return Ok(None),
        };
    let highest =
        |row: &Row| row.cells().take(2).map(|cell| whole_number(cell).unwrap_or(u64::MAX)).max();
    if !table.path().is_file() || table.sample()[1..].iter().any(|row| highest(row) > Some(devices))
    {
        return Ok(None);
    }
    let (mut whole, mut below, mut top) = (Table::open(table.path())?, 0, None);
    while let Some(row) = whole.next_row()? {
        if row.line() > first.line() {
            (below, top) = (below + 1, top.max(highest(row)));
        }
    }
    let Some(top) = top.filter(|&top| below == rows && top <= devices) else { return Ok(None) };
    let count = DeviceCount { devices, line: first.line() };
    match given {
        _ if is_loop || rows > top + 1 => Ok(Some(count)),
        Some(given) => Ok((given as u64 == devices).then_some(count)),
        None => {
            let problem = format!(
                "{} could be a link, or count the devices and the links",
                excerpt(&first.to_string())
            );
            let remedy = format!(
                "if it counts them, set `topology.devices` to {devices}. If not, move it down"
            );
            Err(InputError::new(table.path(), problem, remedy).at_line(first.line()))
        }
    }
}

type Opened = (Table, Option<DeviceCount>, [usize; 2], Option<usize>);

/// The table, a count above it, the columns of the two ends, and that of the weights.
fn open(path: &Path, report: &mut Report) -> Result<Opened, InputError> {
    let below_count = |header| {
        let mut lines = Lines::open(path)?;
        let count = DeviceCount::take(&mut lines)?;
        Ok::<_, InputError>((
            Table::of_lines(lines, TableOptions { header, ..Default::default() })?,
            count,
        ))
    };
    let (mut table, count) = below_count(None)?;
    // `a,b` is a link, and no header, if those devices have other links.
    let is_link = |header: &&Row| {
        let others = table.sample().iter().filter(|row| !row.cells().eq(header.cells()));
        let mut labels = others.flat_map(|row| row.cells().take(2));
        table.header_is_guess() && labels.any(|label| header.cells().take(2).any(|c| c == label))
    };
    let header = table.header().filter(|header| !is_link(header));
    let named = header.and_then(|header| pair_columns(header.cells()));
    if named.is_none() && table.header_is_guess() {
        // In a file of names, a first row that is no usual header is a link like the others.
        table = below_count(Some(false))?.0;
    }
    if named.is_none() && table.width() > 2 && looks_like_matrix(&table) {
        let problem = "this looks like an adjacency matrix";
        return Err(InputError::new(path, problem, "list the links instead, one pair a row"));
    }
    // pandas writes its row numbers first, under no name.
    let first = usize::from(table.header().is_some_and(|header| header.cell(0).is_empty()));
    let columns = named.unwrap_or([first, first + 1]);
    let weight = match table.header() {
        Some(_) => table.column("weight")?,
        None => (table.width() > 2).then_some(2),
    };
    if let Some(title) = table.title().first() {
        let rest = format!("above the table: {}", excerpt(&title.to_string()));
        report.fixed("skipped", Tally::of(table.title().len()), "row", &rest);
    }
    if named.is_none() {
        if let Some(header) = table.header() {
            report.warn(format!("took {} for a header", excerpt(&header.to_string())));
        } else if let Some(row) = table.sample().first()
            && pair_columns(row.cells()).is_some()
        {
            let row = excerpt(&row.to_string());
            report.warn(format!("took {row} for a link, since those names stand below too"));
        }
        let others = Tally::of(table.width().saturating_sub(first + 2));
        report.fixed("ignored", others, "column", "after the two devices");
    }
    Ok((table, count, columns, weight))
}

fn looks_like_matrix(table: &Table) -> bool {
    let is_bit = |cell| matches!(table.numbers().parse(cell), Ok(0.0 | 1.0));
    table.sample().len() > 2 && table.sample().iter().all(|row| row.cells().skip(1).all(is_bit))
}
