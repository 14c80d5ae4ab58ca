//! Reads a trace in any layout.

mod bonnmotion;
mod contact_plan;
mod coordinates;
mod device_column;
mod device_count;
mod events;
mod evidence;
mod gps_layouts;
mod intervals;
mod label_reader;
mod layout;
mod layout_checks;
mod link_columns;
mod ns2;
mod observations;
mod pairs;
mod per_device;
mod positions;
mod reader;
mod roles;
mod row_error;
mod samples;
mod states;
mod sumo;
mod text;
mod time_reader;
mod units;
mod unused_columns;
mod values;

use std::path::Path;

pub(crate) use device_count::DeviceCount;
use input_files::{Collection, InputError, Lines, Table, TableOptions, check_rows};
pub(crate) use label_reader::{LabelReader, NOBODY};
use layout::{Hint, Kind, Layout};
use reader::Reader;
pub(crate) use roles::pair_columns;
use samples::Samples;
use time_reader::TimeReader;
use units::Units;

use crate::error::setting;
use crate::limits::ENCOUNTERS_MAX;
use crate::movement::WithMovement;
use crate::report::{Report, format_nanos};
use crate::{TraceError, TraceFormat, TraceSettings};

/// The trace, in order. Its times are not yet counted from the first start.
pub(crate) fn read_trace(
    path: &Path,
    settings: &TraceSettings,
    report: &mut Report,
) -> Result<WithMovement, TraceError> {
    if let Some(collection) = Collection::open(path)? {
        return per_device::read(path, &collection, settings, report);
    }
    report.files.push(path.to_owned());
    check_rows(path, ENCOUNTERS_MAX)?;
    let mut lines = Lines::open(path)?;
    match text::format_of(&mut lines, settings)? {
        Some(TraceFormat::Sumo) => sumo::read(lines, settings, report),
        Some(TraceFormat::Ns2) => ns2::read(lines, settings, report),
        Some(TraceFormat::Bonnmotion) => bonnmotion::read(lines, settings, report),
        Some(TraceFormat::Ion) => Ok((contact_plan::ion::read(lines, settings, report)?, None)),
        Some(TraceFormat::Hdtn) => Ok((contact_plan::hdtn::read(lines, settings, report)?, None)),
        _ => read_table(lines, settings, report),
    }
}

fn read_table(
    mut lines: Lines,
    settings: &TraceSettings,
    report: &mut Report,
) -> Result<WithMovement, TraceError> {
    let count = DeviceCount::take(&mut lines)?;
    let (table, hint) = &mut open_table(lines, settings, Hint::default())?;
    report.notes.extend(table.notes());
    let layout = layout::recognise(table, settings, *hint, report)?;
    let reader = reader_of(table, &layout, settings, report)?;
    let is_guessed = reader.times.units.is_assumed && layout.format.is_none();
    let (trace, movement) = if layout.kind == Kind::Positions {
        let mut samples = Samples::new(table.path(), settings)?;
        let unnamed = positions::read(table, reader, &mut samples, settings, report)?;
        samples.add_unnamed("0", unnamed)?;
        samples.into_trace(None, settings, report)?
    } else {
        (pairs::read(table, reader, settings, report)?, None)
    };
    if let Some(count) = count.filter(|_| settings.devices.is_none()) {
        let fixed = settings.fixed_devices.as_ref().map_or(0, |all| all.len());
        let total = count.check(table.path(), trace.devices() - fixed, &setting("devices"))?;
        report.note(format!("took the first line's {total} for the number of devices"));
        report.counted_devices = Some(total + fixed);
    }
    if let Some(first) = trace.encounters.first().filter(|_| is_guessed) {
        report.note(format!(
            "read the times as seconds, so the trace lasts {}; {} or {} changes that",
            format_nanos(trace.end_nanos() - first.start_nanos),
            setting("time_unit"),
            setting("step_seconds")
        ));
    }
    Ok((trace, movement))
}

fn open_table(
    mut lines: Lines,
    settings: &TraceSettings,
    mut hint: Hint,
) -> Result<(Table, Hint), InputError> {
    let mut options = TableOptions { numbers: settings.decimal_mark, ..TableOptions::default() };
    if gps_layouts::skip_geolife_title(&mut lines)? {
        (hint.format, options.header) = (Some(TraceFormat::Geolife), Some(false));
    }
    Ok((Table::of_lines(lines, options)?, hint))
}

fn reader_of<'a>(
    table: &Table,
    layout: &'a Layout,
    settings: &TraceSettings,
    report: &mut Report,
) -> Result<Reader<'a>, TraceError> {
    let units = Units::find(table, layout, settings, report)?;
    let link_columns = link_columns::LinkColumns::new(table, layout, settings, report)?;
    Ok(Reader::new(layout, TimeReader::new(layout.roles, units), link_columns))
}

/// The range, which a file of positions needs.
fn range_meters(path: &Path, settings: &TraceSettings) -> Result<f64, InputError> {
    settings.range_meters.ok_or_else(|| {
        let problem = "it holds positions, which become encounters by a radio range";
        InputError::new(path, problem, format!("set {}", setting("range_meters")))
    })
}
