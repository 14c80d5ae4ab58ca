//! Logs of sightings, in which several rows make one encounter.

use std::path::Path;

use diagnostic::diagnostic;
use input_files::{InputError, Table};

use super::reader::Reader;
use crate::Encounter;
use crate::error::setting;
use crate::report::{Report, Tally, counted, format_nanos};
use crate::trace::{SECOND_NANOS, to_nanos};

/// SocioPatterns' scanning period.
const USUAL_RESOLUTION_NANOS: u64 = 20 * SECOND_NANOS;

pub(super) fn read_sightings(
    table: &mut Table,
    reader: &mut Reader,
    resolution_seconds: Option<f64>,
    report: &mut Report,
) -> Result<Vec<Encounter>, InputError> {
    let mut sightings = Vec::new();
    reader.for_each_row(table, report, |reader, row| {
        let nanos = reader.time(row)?;
        memory_limit::reserve(&mut sightings, 1)?;
        sightings.extend(reader.pair(row, nanos, nanos)?);
        Ok(())
    })?;
    sightings.sort_unstable_by_key(Encounter::pair_order);
    drop_duplicates(&mut sightings, report);
    let resolution_nanos = match resolution_seconds {
        Some(seconds) => to_nanos(seconds),
        None => find_resolution(&sightings, reader.times.units.is_assumed, table.path(), report)?,
    };
    sightings.iter_mut().for_each(|sighting| sighting.start_nanos -= resolution_nanos);
    merge_sorted(&mut sightings, report);
    Ok(sightings)
}

/// How long a sighting lasts: the scanning period if the file plainly has one, and else the usual.
fn find_resolution(
    by_pair: &[Encounter],
    unit_is_assumed: bool,
    path: &Path,
    report: &mut Report,
) -> Result<u64, InputError> {
    let gaps = || {
        let repeats = by_pair.windows(2).filter(|rows| rows[0].pair() == rows[1].pair());
        repeats.map(|rows| rows[1].start_nanos - rows[0].start_nanos)
    };
    let Some(first) = by_pair.first() else { return Ok(USUAL_RESOLUTION_NANOS) };
    let on_grid =
        |step: u64| by_pair.iter().all(|row| row.end_nanos.abs_diff(first.end_nanos) % step == 0);
    let shortest = gaps().min().unwrap_or(u64::MAX);
    let at_shortest = gaps().filter(|&gap| gap == shortest).count();
    // A scanner sees a lasting contact again at every scan, so that gap is the commonest by far.
    let is_period = at_shortest >= 10 && at_shortest * 4 >= gaps().count() && on_grid(shortest);
    let could_be_milliseconds = shortest == 1000 * USUAL_RESOLUTION_NANOS && on_grid(shortest)
        || is_period && shortest % (1000 * SECOND_NANOS) == 0;
    if unit_is_assumed && could_be_milliseconds {
        let step = shortest / SECOND_NANOS;
        let problem = format!("the times move in steps of {step}, so they may be milliseconds");
        let remedy = format!("set {} to `milliseconds` or `seconds`", setting("time_unit"));
        return Err(InputError::new(path, problem, remedy));
    }
    let nanos = if is_period { shortest } else { USUAL_RESOLUTION_NANOS };
    let meaning = format!("a row is a contact during the {} before its time", format_nanos(nanos));
    if is_period {
        report.note(format!("{meaning}, because pairs are seen again at that interval"));
    } else if on_grid(nanos) {
        report.note(format!(
            "{meaning}, as in SocioPatterns; {} changes that",
            setting("resolution_seconds")
        ));
    } else {
        report.questions.push(diagnostic!(
            "trace.resolution_seconds" => "the file's rows have one time each and show no scanning \
             period, so nothing says how long a contact lasts"; "set it, as in 20"
        ));
        report.warn(format!(
            "assumed that {meaning}, as the file shows no scanning period: set {}",
            setting("resolution_seconds")
        ));
    }
    Ok(nanos)
}

/// Drops repeats from a sorted list.
pub(super) fn drop_duplicates(sorted: &mut Vec<Encounter>, report: &mut Report) {
    let before = sorted.len();
    sorted.dedup();
    report.fixed("dropped", Tally::of(before - sorted.len()), "duplicate row", "");
}

/// Makes one encounter of each pair's overlapping or touching intervals, which are in pair order.
pub(super) fn merge_sorted(by_pair: &mut Vec<Encounter>, report: &mut Report) {
    let before = by_pair.len();
    by_pair.dedup_by(|next, kept| {
        let joins = next.pair() == kept.pair() && next.start_nanos <= kept.end_nanos;
        if joins {
            kept.end_nanos = kept.end_nanos.max(next.end_nanos);
        }
        joins
    });
    if by_pair.len() < before {
        let (before, after) = (counted(before, "interval"), counted(by_pair.len(), "encounter"));
        report.note(format!("merged {before} into {after}, where a pair's overlap or touch"));
    }
}
