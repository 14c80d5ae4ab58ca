//! The columns that say how good a row's link is, or that there is none.

use input_files::{DecimalMark, InputError, Row, Table, excerpt, name_key};

use super::layout::{Kind, Layout};
use super::roles::{Role, split_unit};
use super::row_error::RowError;
use super::units::decimal_mark;
use crate::error::setting;
use crate::report::Report;
use crate::{Link, TraceSettings};

const RATE_NAMES: [&str; 7] =
    ["rate", "datarate", "bitrate", "linkrate", "bandwidth", "throughput", "capacity"];

/// The bits a second that a rate's name counts in: `bits_per_second`, `rate_mbps`, `Bandwidth (kB/s)`.
pub(super) fn rate_unit(name: &str) -> Option<f64> {
    let key = name_key(&name.replace('/', "per"));
    let unit = RATE_NAMES.iter().find_map(|stem| key.strip_prefix(stem)).unwrap_or(&key);
    let bits_in = |unit: &str| match unit {
        "bps" | "bpers" if name.contains("Bps") || name.contains("B/s") => Some(8.0),
        "bps" | "bpers" | "bitpers" | "bitspers" | "bitspersec" | "bitspersecond" => Some(1.0),
        "bytespers" | "bytespersec" | "bytespersecond" => Some(8.0),
        _ => None,
    };
    let prefixes = [("", 1.0), ("k", 1e3), ("m", 1e6), ("g", 1e9)];
    prefixes
        .into_iter()
        .find_map(|(prefix, factor)| Some(factor * bits_in(unit.strip_prefix(prefix)?)?))
}

pub(super) fn is_latency(name: &str) -> bool {
    ["latency", "delay", "owlt"].contains(&split_unit(name).0.as_str())
}

pub(super) struct LinkColumns {
    weight: Option<usize>,
    /// The rate there, the rate back and the latency, each with the size of its unit.
    amounts: [Option<(usize, f64)>; 3],
    numbers: DecimalMark,
}

impl LinkColumns {
    /// `None` if the table has none.
    pub fn new(
        table: &Table,
        layout: &Layout,
        settings: &TraceSettings,
        report: &mut Report,
    ) -> Result<Option<Self>, InputError> {
        let name = |column: usize| layout.names.get(column).map_or("", String::as_str);
        let is_about_links = |&column: &usize| {
            is_latency(name(column))
                || rate_unit(name(column)).is_some()
                || RATE_NAMES.contains(&name_key(name(column)).as_str())
        };
        for column in
            layout.ignored().filter(is_about_links).filter(|_| layout.kind != Kind::Positions)
        {
            let reason = match layout.kind {
                Kind::Sightings | Kind::Events => {
                    "only a row that is a whole encounter has a link of its own".to_owned()
                }
                _ => format!(
                    "put its unit in its name, or name it as `bits_per_second` or `latency_seconds` in {}",
                    setting("columns")
                ),
            };
            report.warn(format!("ignored {}: {reason}", layout.column_name(column)));
        }
        let rate = |role| {
            layout.roles[role].map(|column| (column, rate_unit(name(column)).unwrap_or(1.0)))
        };
        let seconds_in =
            |column| split_unit(name(column)).1.map_or(1.0, |unit| unit.nanos() as f64 / 1e9);
        let amounts = [
            rate(Role::Rate),
            rate(Role::ReturnRate),
            layout.roles[Role::Latency].map(|it| (it, seconds_in(it))),
        ];
        let (weight, columns) =
            (layout.roles[Role::Weight], Vec::from_iter(amounts.iter().flatten().map(|it| it.0)));
        if weight.is_none() && columns.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self {
            weight,
            amounts,
            numbers: decimal_mark(table, &columns, settings.decimal_mark, report)?,
        }))
    }

    /// From the row's first device to its second; `None` if nothing can pass.
    pub fn read(&self, row: &Row) -> Result<Option<Link>, RowError> {
        let is_zero = |cell: &str| {
            cell.contains('0')
                && [DecimalMark::Point, DecimalMark::Comma]
                    .iter()
                    .any(|it| it.parse(cell) == Ok(0.0))
        };
        if self.weight.is_some_and(|column| is_zero(row.cell(column))) {
            return Ok(None);
        }
        let read = |place: usize, name: &str, most: f64| {
            let Some((cell, unit)) = self.amounts[place]
                .map(|(column, unit)| (row.cell(column), unit))
                .filter(|it| !it.0.is_empty())
            else {
                return Ok(None);
            };
            match self.numbers.parse(cell) {
                Ok(number) if (0.0..=most).contains(&(number * unit)) => Ok(Some(number * unit)),
                Ok(_) => Err(RowError::new(
                    format!("the {name} {} is negative or too large", excerpt(cell)),
                    "correct it, or leave it empty",
                )),
                Err(error) => Err(RowError::new(
                    format!("in the {name}, {}", error.problem(cell)),
                    error.remedy(),
                )),
            }
        };
        let there = read(0, "rate", 1e19)?;
        let back = if self.amounts[1].is_some() { read(1, "rate", 1e19)? } else { there };
        let link =
            Link { bits_per_second: [there, back], latency_seconds: read(2, "latency", 1e9)? };
        match link.bits_per_second.map(|rate| rate == Some(0.0)) {
            [true, true] => Ok(None),
            [false, false] => Ok(Some(link)),
            _ => Err(RowError::new(
                "only one direction has a rate of 0, and encounters go both ways",
                "give it a rate, or remove the row",
            )),
        }
    }
}
