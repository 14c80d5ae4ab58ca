//! Tables whose rows name two devices.

use input_files::Table;

use super::layout::Kind;
use super::reader::Reader;
use super::{NOBODY, events, intervals, observations};
use crate::error::setting;
use crate::report::{Report, Tally};
use crate::{Encounter, Trace, TraceError, TraceFormat, TraceSettings};

pub(super) fn read(
    table: &mut Table,
    mut reader: Reader,
    settings: &TraceSettings,
    report: &mut Report,
) -> Result<Trace, TraceError> {
    let (kind, format) = (reader.layout.kind, reader.layout.format);
    let (mut encounters, mut keeps_order) = match kind {
        Kind::Sightings => {
            let resolution_seconds = settings.resolution_seconds.or(settings.step_seconds);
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

    let Reader { labels, mut links, .. } = reader;
    let (labels, devices) = labels.finish_or_ask(table.path(), settings.negative_labels, report)?;
    let listed = encounters.len();
    encounters.retain_mut(|encounter| {
        let (a, b) = (devices[encounter.a as usize], devices[encounter.b as usize]);
        let link = if a > b { links.reversed(encounter.link) } else { encounter.link };
        *encounter = Encounter { a: a.min(b), b: a.max(b), link, ..*encounter };
        a.max(b) != NOBODY
    });
    report.fixed("dropped", Tally::of(listed - encounters.len()), "encounter", "with nobody");
    if kind == Kind::Unscheduled {
        intervals::schedule(&mut encounters, labels.count(), table.path())?;
    } else if keeps_order {
        intervals::sort_indexed(&mut encounters, report);
    } else {
        encounters.sort_unstable_by_key(Encounter::time_order);
        observations::drop_duplicates(&mut encounters, report);
    }
    Ok(Trace { links: links.all, ..Trace::of(labels, encounters) })
}
