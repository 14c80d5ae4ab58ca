//! The commands of ION's `ionrc` that make a contact plan. Its rates are bytes a second.

use input_files::{DateOrder, Lines, excerpt};

use super::{Entry, Plan};
use crate::read::row_error::RowError;
use crate::read::text::{amount, for_each_line, seconds};
use crate::report::{Report, Tally};
use crate::{Trace, TraceError, TraceSettings};

#[derive(Default)]
struct Commands {
    plan: Plan,
    /// What `+60` counts from, once an `@` has said so.
    reference_nanos: Option<i128>,
    /// Whether the times so far are dates, or count from the unknown moment at which ION starts.
    has_dates: Option<bool>,
    without_traffic: Tally,
    unsure: Tally,
}

pub(in crate::read) fn read(
    mut lines: Lines,
    settings: &TraceSettings,
    report: &mut Report,
) -> Result<Trace, TraceError> {
    settings.check_fit(lines.path(), "a contact plan", &[])?;
    let mut commands = Commands::default();
    for_each_line(&mut lines, |number, line| commands.follow(number, line))?;
    report.note("read as ION's contact plan, whose rates are bytes a second");
    report.fixed("dropped", commands.without_traffic, "contact", "without a time or a rate");
    report.fixed("took", commands.unsure, "contact", "of a confidence below 1 for certain");
    Ok(commands.plan.into_trace(report))
}

impl Commands {
    fn follow(&mut self, number: u64, line: &str) -> Result<(), RowError> {
        let words = Vec::from_iter(line.split('#').next().unwrap_or_default().split_whitespace());
        match words[..] {
            // These register a node, or say that a contact may yet be discovered.
            ["a", "contact", "-1", ..] | ["a", "contact", "0", "0", ..] => {
                self.without_traffic.add(number)
            }
            ["a", "contact", start, end, from, to, rate, ref rest @ ..] if rest.len() < 2 => {
                let confidence = rest.first().map_or(Ok(1.0), |cell| amount(cell, "confidence"))?;
                if confidence > 1.0 {
                    let remedy = "if it is a light time, give it in a line `a range`";
                    return Err(RowError::new(
                        format!("the confidence {confidence} is above 1"),
                        remedy,
                    ));
                }
                let (times, rate) =
                    ([self.time(start)?, self.time(end)?], 8.0 * amount(rate, "rate")?);
                match self.plan.span([from, to], times)? {
                    None => self.plan.loops += 1,
                    Some(_) if rate == 0.0 => self.without_traffic.add(number),
                    Some(span) => {
                        self.plan.contacts.push(Entry {
                            span,
                            bits_per_second: Some(rate),
                            latency_seconds: None,
                        });
                        if confidence < 1.0 {
                            self.unsure.add(number);
                        }
                    }
                }
            }
            ["a", "range", start, end, from, to, light_time] => {
                let (times, latency_seconds) =
                    ([self.time(start)?, self.time(end)?], Some(amount(light_time, "light time")?));
                let span = self.plan.span([from, to], times)?;
                self.plan.ranges.extend(span.map(|span| Entry {
                    span,
                    bits_per_second: None,
                    latency_seconds,
                }));
            }
            ["@", "0"] => self.reference_nanos = None,
            ["@", time] => self.reference_nanos = Some(self.time(time)?),
            ["a" | "c" | "d", "contact" | "range", ..] => {
                let remedy = "list each as `a contact START END FROM TO BYTES_A_SECOND` or `a range START END FROM TO \
                              SECONDS`, and change or delete none later";
                return Err(RowError::new(
                    format!("{} adds no contact or range", excerpt(line)),
                    remedy,
                ));
            }
            _ => {}
        }
        Ok(())
    }

    /// Reads `+60` or `2024/01/31-09:30:00`.
    fn time(&mut self, cell: &str) -> Result<i128, RowError> {
        let date = cell
            .split_once('-')
            .and_then(|(day, time)| DateOrder::Undecided.parse(&format!("{day} {time}")));
        let (nanos, is_date) = match (date, self.reference_nanos) {
            (Some(date), _) => (date.unix_nanos, true),
            (None, Some(reference)) => return Ok(reference + i128::from(seconds(cell)?)),
            (None, None) => (seconds(cell)?.into(), false),
        };
        if *self.has_dates.get_or_insert(is_date) != is_date {
            let problem = "some times are dates, and others count from whenever ION starts";
            return Err(RowError::new(
                problem,
                "say when that is, in a first line `@ 2024/01/31-09:30:00`",
            ));
        }
        Ok(nanos)
    }
}
