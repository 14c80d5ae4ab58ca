//! Reads a trace file in any layout.

mod events;
mod evidence;
mod intervals;
mod label_reader;
mod layout;
mod layout_checks;
mod observations;
mod positions;
mod reader;
mod roles;
mod row_error;
mod states;
mod time_reader;
mod units;
mod unused_columns;
mod values;

use std::path::Path;

use input_files::{Table, TableOptions, check_rows};
pub(crate) use label_reader::LabelReader;
use layout::Kind;
use reader::Reader;
pub(crate) use roles::pair_columns;
use time_reader::TimeReader;
use units::Units;

use crate::error::setting;
use crate::limits::ENCOUNTERS_MAX;
use crate::report::{Report, format_nanos};
use crate::{Encounter, Trace, TraceError, TraceFormat, TraceSettings};

/// The file's trace, in order. Its times are not yet counted from the first start.
pub(crate) fn read_trace(
    path: &Path,
    settings: &TraceSettings,
    report: &mut Report,
) -> Result<Trace, TraceError> {
    check_rows(path, ENCOUNTERS_MAX)?;
    let numbers = settings.decimal_mark;
    let table = &mut Table::open_with(path, TableOptions { numbers, ..TableOptions::default() })?;
    report.notes.extend(table.notes());
    let layout = layout::recognise(table, settings, report)?;
    let units = Units::find(table, &layout, settings, report)?;
    let is_guessed = units.is_assumed && layout.format.is_none();
    let reader = Reader::new(&layout, TimeReader::new(layout.roles, units));
    let trace = match layout.kind {
        Kind::Positions => positions::read(table, reader, settings, report)?,
        _ => read_pairs(table, reader, settings, report)?,
    };
    if let Some(first) = trace.encounters.first().filter(|_| is_guessed) {
        report.note(format!(
            "read the times as seconds, so the trace lasts {}; {} changes that",
            format_nanos(trace.end_nanos() - first.start_nanos),
            setting("time_unit")
        ));
    }
    Ok(trace)
}

/// Reads any layout whose rows name two devices.
fn read_pairs(
    table: &mut Table,
    mut reader: Reader,
    settings: &TraceSettings,
    report: &mut Report,
) -> Result<Trace, TraceError> {
    let (kind, format) = (reader.layout.kind, reader.layout.format);
    let (mut encounters, mut keeps_order) = match kind {
        Kind::Sightings => {
            let resolution_seconds = settings.resolution_seconds;
            (observations::read_sightings(table, &mut reader, resolution_seconds, report)?, false)
        }
        Kind::Events => (events::read(table, &mut reader, report)?, false),
        _ => intervals::read(table, &mut reader, report)?,
    };
    if settings.merge_overlapping.unwrap_or(format == Some(TraceFormat::Haggle)) {
        encounters.sort_unstable_by_key(Encounter::pair_order);
        observations::merge_sorted(&mut encounters, report);
        keeps_order = false;
    } else if (kind, format, settings.merge_overlapping) == (Kind::Intervals, None, None) {
        let key = setting("merge_overlapping");
        report.note(format!("each row is one encounter; if both devices report it, set {key}"));
    }

    let (labels, devices) = reader.labels.finish(report);
    for encounter in &mut encounters {
        let Encounter { a, b, start_nanos, end_nanos } = *encounter;
        let (a, b) = (devices[a as usize], devices[b as usize]);
        *encounter = Encounter::between(a, b, start_nanos, end_nanos);
    }
    if kind == Kind::Unscheduled {
        intervals::schedule(&mut encounters, labels.count(), table.path())?;
    } else if keeps_order {
        intervals::sort_indexed(&mut encounters, report);
    } else {
        encounters.sort_unstable_by_key(Encounter::time_order);
        observations::drop_duplicates(&mut encounters, report);
    }
    Ok(Trace { labels, encounters })
}
