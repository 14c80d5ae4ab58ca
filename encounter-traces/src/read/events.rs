//! Logs of links going up and down.

use input_files::{InputError, Table, excerpt};

use super::evidence::is_connection;
use super::observations::merge_sorted;
use super::reader::Reader;
use super::roles::Role;
use super::row_error::RowError;
use super::states::link_state;
use crate::error::setting;
use crate::report::{Report, Tally, counted};
use crate::{Encounter, TraceFormat};

pub(super) fn read(
    table: &mut Table,
    reader: &mut Reader,
    report: &mut Report,
) -> Result<Vec<Encounter>, InputError> {
    let state_column = reader.layout.column(Role::State);
    let needs_conn =
        reader.layout.format == Some(TraceFormat::One) && reader.layout.names.is_empty();
    let (mut events, mut last_nanos) = (Vec::new(), 0);
    reader.for_each_row(table, report, |reader, row| {
        if needs_conn && !is_connection(row) {
            let problem = format!("{} is not one of The ONE's events", excerpt(&row.to_string()));
            return Err(RowError::new(problem, "write `time CONN a b up|down`, or remove the row"));
        }
        let state = row.cell(state_column);
        let is_up = link_state(state).ok_or_else(|| {
            let remedy = "write `up` and `down`, `connected` and `disconnected`, or 1 and 0";
            RowError::new(format!("{} is neither `up` nor `down`", excerpt(state)), remedy)
        })?;
        let nanos = reader.time(row)?;
        last_nanos = last_nanos.max(nanos);
        memory_limit::reserve(&mut events, 1)?;
        // An event has no end, so that field holds its line, to keep the file's order, and its state.
        events.extend(reader.pair(row, nanos, row.line() << 1 | u64::from(is_up))?);
        Ok(())
    })?;
    events.sort_unstable_by_key(Encounter::pair_order);

    let mut links = Links::of(&events, last_nanos, true);
    let repeated = counted(links.repeated, "time");
    // A log that is polled repeats a link's state for as long as it lasts, and those do not pair up.
    let pair_up = (links.orphans + links.surplus) * 10 <= links.repeated;
    if links.repeated > 0 && !pair_up && reader.layout.format != Some(TraceFormat::One) {
        links = Links::of(&events, last_nanos, false);
        report.warn(format!(
            "ended each link at its first `down`, since the ups and downs do not pair up: set {} \
             to `one` to count them",
            setting("format")
        ));
    } else {
        if links.repeated > 0 {
            report.note(format!(
                "a link that was up went up again {repeated}; it lasts until as many downs"
            ));
        }
        report.fixed("dropped", Tally::of(links.orphans), "`down` event", "without an `up`");
    }
    report.fixed("closed", Tally::of(links.unclosed), "link", "still up at the file's last event");
    merge_sorted(&mut links.encounters, report);
    Ok(links.encounters)
}

/// The encounters that events make, and the events that did not simply alternate.
#[derive(Default)]
struct Links {
    encounters: Vec<Encounter>,
    /// Ups of a link that was up.
    repeated: usize,
    /// Downs of a link that was down.
    orphans: usize,
    /// Links that are up at the end.
    unclosed: usize,
    /// Ups that no down answers, other than a pair's last event.
    surplus: usize,
}

impl Links {
    /// If `counts_ups`, a link lasts until as many downs as ups, and else until the first down.
    fn of(by_pair: &[Encounter], last_nanos: u64, counts_ups: bool) -> Self {
        let is_up = |event: &Encounter| event.end_nanos & 1 == 1;
        let mut links = Self::default();
        for events in by_pair.chunk_by(|one, next| one.pair() == next.pair()) {
            let (mut ups, mut open) = (0_usize, events[0]);
            for event in events {
                match (is_up(event), ups) {
                    (true, 0) => (ups, open) = (1, *event),
                    (true, _) => {
                        ups += usize::from(counts_ups);
                        links.repeated += 1;
                    }
                    (false, 0) => links.orphans += 1,
                    (false, 1) => {
                        links.encounters.push(Encounter { end_nanos: event.start_nanos, ..open });
                        ups = 0;
                    }
                    (false, _) => ups -= 1,
                }
            }
            if ups > 0 {
                links.encounters.push(Encounter { end_nanos: last_nanos, ..open });
                links.unclosed += 1;
                links.surplus += ups - usize::from(events.last().is_some_and(is_up));
            }
        }
        links
    }
}
