//! One pass over a trace's rows, with the checks that every layout shares.

use input_files::{Delimiter, InputError, Row, Table};

use super::evidence::{is_connection, starts_with_bounds};
use super::label_reader::LabelReader;
use super::layout::{Kind, Layout};
use super::link_columns::LinkColumns;
use super::roles::Role;
use super::row_error::RowError;
use super::time_reader::TimeReader;
use crate::limits::ENCOUNTERS_MAX;
use crate::link::Links;
use crate::report::{Report, Tally};
use crate::{Encounter, TraceFormat};

/// Reads the cells of a row, and counts the irregular ones.
pub(super) struct Reader<'a> {
    pub layout: &'a Layout,
    pub times: TimeReader,
    pub labels: LabelReader,
    pub links: Links,
    link_columns: Option<LinkColumns>,
    self_contacts: Tally,
    without_link: Tally,
    unsorted: Tally,
    last_nanos: u64,
}

impl<'a> Reader<'a> {
    pub fn new(layout: &'a Layout, times: TimeReader, link_columns: Option<LinkColumns>) -> Self {
        let (labels, nothing) = (LabelReader::default(), Tally::default());
        Self {
            layout,
            times,
            labels,
            links: Links::default(),
            link_columns,
            self_contacts: nothing,
            without_link: nothing,
            unsorted: nothing,
            last_nanos: 0,
        }
    }

    /// Calls `visit` with each row that holds data of the layout's kind.
    pub fn for_each_row(
        &mut self,
        table: &mut Table,
        report: &mut Report,
        mut visit: impl FnMut(&mut Self, &Row) -> Result<(), RowError>,
    ) -> Result<(), InputError> {
        let (path, header) = (table.path().to_owned(), table.header().cloned());
        let is_one = self.layout.format == Some(TraceFormat::One) && self.layout.names.is_empty();
        let has_bounds = self.layout.kind == Kind::Positions && starts_with_bounds(table);
        let width = if has_bounds { 4 } else { table.width() };
        let shape = RowShape { width, has_header: header.is_some(), delimiter: table.delimiter() };
        let (mut rows, mut headers, mut other_events) = (0, Tally::default(), Tally::default());
        if has_bounds {
            table.next_row()?;
        }
        while let Some(row) = table.next_row()? {
            rows += 1;
            let outcome = if rows > ENCOUNTERS_MAX {
                Err(RowError::new(format!("the file has over {ENCOUNTERS_MAX} rows"), "split it"))
            } else if is_one && is_other_event(row) {
                other_events.add(row.line());
                Ok(())
            } else if is_one {
                visit(self, row)
            } else {
                shape.check(row).and_then(|()| visit(self, row))
            };
            match outcome {
                Ok(()) => {}
                // Files that were joined end to end repeat their header.
                Err(_) if header.as_ref().is_some_and(|header| header.cells().eq(row.cells())) => {
                    headers.add(row.line());
                }
                Err(fault) => return Err(fault.at(&path, row)),
            }
        }
        self.times.report(report);
        report.fixed("skipped", headers, "repeated header", "");
        report.fixed("skipped", other_events, "event", "other than `CONN`");
        report.fixed("dropped", self.self_contacts, "self-contact", "");
        report.fixed("dropped", self.without_link, "row", "with a weight or a rate of 0");
        // Positions come device by device as often as not.
        if self.layout.kind != Kind::Positions {
            report.fixed("sorted", self.unsorted, "row", "that came before the row above");
        }
        Ok(())
    }

    /// The row's one time.
    #[inline]
    pub fn time(&mut self, row: &Row) -> Result<u64, RowError> {
        let nanos = self.times.read(row, Role::Time)?;
        let nanos = self.times.clock.rebase(nanos)?;
        self.expect_in_order(row, nanos);
        Ok(nanos)
    }

    #[inline]
    pub fn expect_in_order(&mut self, row: &Row, nanos: u64) {
        if nanos < std::mem::replace(&mut self.last_nanos, nanos) {
            self.unsorted.add(row.line());
        }
    }

    /// The row's two devices over these times, unless they are one device or have no link.
    #[inline]
    pub fn pair(&mut self, row: &Row, start: u64, end: u64) -> Result<Option<Encounter>, RowError> {
        let a = self.labels.read_subject(row.cell(self.layout.column(Role::DeviceA)))?;
        let b = self.labels.read(row.cell(self.layout.column(Role::DeviceB)))?;
        if a == b {
            self.self_contacts.add(row.line());
            return Ok(None);
        }
        let mut encounter = Encounter::between(a, b, start, end);
        if let Some(columns) = &self.link_columns {
            let Some(link) = columns.read(row)? else {
                self.without_link.add(row.line());
                return Ok(None);
            };
            encounter.link = self.links.number(if a < b { link } else { link.reversed() });
        }
        Ok(Some(encounter))
    }
}

/// The ONE's events about messages.
fn is_other_event(row: &Row) -> bool {
    const ACTIONS: [&str; 6] = ["C", "S", "DE", "A", "DR", "R"];
    !is_connection(row) && ACTIONS.iter().any(|action| row.cell(1).eq_ignore_ascii_case(action))
}

struct RowShape {
    width: usize,
    has_header: bool,
    delimiter: Delimiter,
}

impl RowShape {
    /// Refuses a row whose cells may have slipped into other columns.
    #[inline]
    fn check(&self, row: &Row) -> Result<(), RowError> {
        if row.width() == self.width {
            return Ok(());
        }
        let (cells, is_spaced) = (row.filled_width(), self.delimiter == Delimiter::Spaces);
        // Words after the last column are a role or a remark with a space in it.
        let spills_words = (is_spaced || !self.has_header)
            && row.cells().skip(self.width).all(|cell| cell.parse::<f64>().is_err());
        if (cells > self.width && !spills_words) || (cells < self.width && is_spaced) {
            let model = if self.has_header { "the header has" } else { "the others have" };
            let problem = format!("the row has {cells} cells where {model} {}", self.width);
            let remedy =
                "give every row the same columns, and quote any cell that holds the delimiter";
            return Err(RowError::new(problem, remedy));
        }
        Ok(())
    }
}
