//! Writes the encounter CSV.

use std::io::{self, Write};

use input_files::spreadsheet_cell;

use crate::trace::SECOND_NANOS;
use crate::{Link, Trace};

/// Writes `index,device_a,device_b,start,duration` and the links' own columns, which read back to the same encounters.
///
/// A label that a spreadsheet would run as a formula gets an apostrophe, which reading removes.
/// Devices that meet nobody have no row to appear in.
pub fn write_csv(trace: &Trace, output: impl Write) -> io::Result<()> {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(output);
    let mut cell = Vec::new();
    let links = || trace.encounters().iter().filter(|it| it.link > 0).map(|it| trace.link(it));
    let is_used = [
        links().any(|link| link.bits_per_second != [None; 2]),
        links().any(|link| link.bits_per_second[0] != link.bits_per_second[1]),
        links().any(|link| link.latency_seconds.is_some()),
    ];
    let of_links =
        ["bits_per_second", "return_bits_per_second", "latency_seconds"].into_iter().zip(is_used);
    let of_links = of_links.filter_map(|(name, is_used)| is_used.then_some(name));
    let names = ["index", "device_a", "device_b", "start", "duration"].into_iter().chain(of_links);
    writer.write_record(names).map_err(to_io)?;
    for (index, encounter) in trace.encounters().iter().enumerate() {
        cell.clear();
        write!(cell, "{index}")?;
        writer.write_field(&cell).map_err(to_io)?;
        for device in [encounter.a, encounter.b] {
            writer.write_field(&*spreadsheet_cell(&trace.label(device))).map_err(to_io)?;
        }
        for nanos in [encounter.start_nanos, encounter.duration_nanos()] {
            cell.clear();
            write_seconds(&mut cell, nanos)?;
            writer.write_field(&cell).map_err(to_io)?;
        }
        let Link { bits_per_second: [there, back], latency_seconds } = trace.link(encounter);
        for (number, _) in [there, back, latency_seconds].into_iter().zip(is_used).filter(|it| it.1)
        {
            writer
                .write_field(number.map(|it| it.to_string()).unwrap_or_default())
                .map_err(to_io)?;
        }
        writer.write_record(None::<&[u8]>).map_err(to_io)?;
    }
    writer.flush()
}

fn write_seconds(cell: &mut Vec<u8>, nanos: u64) -> io::Result<()> {
    let (whole, fraction) = (nanos / SECOND_NANOS, nanos % SECOND_NANOS);
    if fraction == 0 {
        return write!(cell, "{whole}");
    }
    write!(cell, "{whole}.{fraction:09}")?;
    while cell.pop_if(|digit| *digit == b'0').is_some() {}
    Ok(())
}

/// Keeps the kind of the error, which tells a closed pipe from a full disk.
fn to_io(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
