//! What the formats that are no tables share: how they are told, their lines and their numbers.

use std::io::{self, BufRead, Read};

use input_files::limits::LINE_BYTES_MAX;
use input_files::{DecimalMark, InputError, Lines, excerpt};

use super::bonnmotion;
use super::row_error::RowError;
use crate::limits::SPAN_NANOS_MAX;
use crate::movement::METERS_MAX;
use crate::trace::SECOND_NANOS;
use crate::{TraceFormat, TraceSettings};

/// The format is told from so much of a file.
const HEAD_LINES: usize = 2000;
const HEAD_BYTES: usize = 1 << 20;

/// `None` for a table.
pub(super) fn format_of(
    lines: &mut Lines,
    settings: &TraceSettings,
) -> Result<Option<TraceFormat>, InputError> {
    use TraceFormat::*;
    if settings.format.is_some() {
        return Ok(settings.format.filter(|it| matches!(it, Sumo | Ns2 | Bonnmotion | Ion | Hdtn)));
    }
    let (mut head, mut bytes) = (Vec::new(), 0);
    for place in 0..HEAD_LINES {
        let Some((_, line)) = lines.peek(place)?.filter(|_| bytes < HEAD_BYTES) else { break };
        bytes += line.len();
        head.extend(Some(line.trim().to_owned()).filter(|line| !line.is_empty()));
    }
    let Some(first) = head.first() else { return Ok(None) };
    let is_contact = |line: &String| line.split_whitespace().take(2).eq(["a", "contact"]);
    Ok(if ["<?xml", "<fcd-export", "<!--"].iter().any(|start| first.starts_with(start)) {
        Some(Sumo)
    } else if first.starts_with('{') && head.iter().any(|line| line.contains("\"contacts\"")) {
        Some(Hdtn)
    } else if head.iter().any(|line| line.starts_with("$node_(") || line.starts_with("$ns_ ")) {
        Some(Ns2)
    } else if head.iter().any(|line| is_contact(line) && line.split_whitespace().count() > 5) {
        Some(Ion)
    } else {
        let may_be = settings.columns.is_none();
        (may_be && bonnmotion::is_in(&head, settings.range_meters.is_some())).then_some(Bonnmotion)
    })
}

/// Calls `visit` with each line's number and text.
pub(super) fn for_each_line(
    lines: &mut Lines,
    mut visit: impl FnMut(u64, &str) -> Result<(), RowError>,
) -> Result<(), InputError> {
    let path = lines.path().to_owned();
    while let Some((number, line)) = lines.next_line()? {
        visit(number, line.trim()).map_err(|fault| fault.at_line(&path, number))?;
    }
    Ok(())
}

pub(super) fn coordinate(cell: &str, numbers: DecimalMark) -> Result<f64, RowError> {
    match numbers.parse(cell) {
        Ok(meters) if meters.abs() <= METERS_MAX => Ok(meters),
        Ok(_) => Err(RowError::new(
            format!("the coordinate {} is too large", excerpt(cell)),
            "give it in meters",
        )),
        Err(error) => {
            Err(RowError::new(format!("in a coordinate, {}", error.problem(cell)), error.remedy()))
        }
    }
}

/// A number from 0 up, as programs write it.
pub(super) fn amount(cell: &str, name: &str) -> Result<f64, RowError> {
    cell.parse().ok().filter(|it: &f64| (0.0..1e18).contains(it)).ok_or_else(|| {
        RowError::new(format!("the {name} {} is no number from 0 up", excerpt(cell)), "correct it")
    })
}

/// Seconds from 0 up, as nanoseconds.
pub(super) fn seconds(cell: &str) -> Result<u64, RowError> {
    let nanos =
        DecimalMark::Point.parse_scaled(cell, SECOND_NANOS).ok().filter(|_| !cell.contains(','));
    nanos.and_then(|it| u64::try_from(it).ok()).filter(|&it| it <= SPAN_NANOS_MAX).ok_or_else(
        || {
            RowError::new(
                format!("the time {} is no number of seconds from 0 to 253 years", excerpt(cell)),
                "correct it",
            )
        },
    )
}

/// Decoded lines as the bytes that a library's parser takes.
pub(super) struct LineBytes {
    lines: Lines,
    line: Vec<u8>,
    taken: usize,
    /// The line that is being read.
    pub number: u64,
    /// The bytes that the parser may yet take. It holds a whole comment or value in memory.
    pub allowance: usize,
}

impl LineBytes {
    pub const ALLOWANCE: usize = 2 * LINE_BYTES_MAX;

    pub fn new(lines: Lines, allowance: usize) -> Self {
        Self { lines, line: Vec::new(), taken: 0, number: 0, allowance }
    }
}

impl BufRead for LineBytes {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.taken == self.line.len()
            && let Some((number, line)) = self.lines.next_line().map_err(io::Error::other)?
        {
            self.line.clear();
            self.line.extend_from_slice(line.as_bytes());
            self.line.push(b'\n');
            (self.number, self.taken) = (number, 0);
            self.allowance = self.allowance.checked_sub(self.line.len()).ok_or_else(|| {
                let error = InputError::new(
                    self.lines.path(),
                    "too much text is in one piece",
                    "check that it is the right file",
                );
                io::Error::other(error.at_line(number))
            })?;
        }
        Ok(&self.line[self.taken..])
    }

    fn consume(&mut self, count: usize) {
        self.taken += count;
    }
}

impl Read for LineBytes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
