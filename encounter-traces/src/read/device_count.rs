//! A first line that counts the devices, and perhaps the rows.

use std::path::Path;

use input_files::{InputError, Lines};

use crate::labels::whole_number;

/// It is looked for below so many comments and blank lines.
const LINES_ABOVE_MAX: usize = 100;

#[derive(Clone, Copy)]
pub(crate) struct DeviceCount {
    pub devices: u64,
    pub line: u64,
}

impl DeviceCount {
    /// Takes it out of `lines` if it is shorter than the rows below. A number above a header is a title.
    pub fn take(lines: &mut Lines) -> Result<Option<Self>, InputError> {
        let mut rows = Vec::new();
        for place in 0..LINES_ABOVE_MAX {
            let Some((number, line)) = lines.peek(place)?.filter(|_| rows.len() < 3) else { break };
            let cells = line.split([' ', '\t', ',', ';', '|', '"']).filter(|cell| !cell.is_empty());
            let numbers = Vec::from_iter(cells.take(8).map(whole_number));
            if !numbers.is_empty() && !line.trim_start().starts_with(['#', '%', '/']) {
                rows.push((place, number, numbers));
            }
        }
        let [(place, line, counts), below @ ..] = &rows[..] else { return Ok(None) };
        let is_data = |(.., cells): &(_, _, Vec<Option<u64>>)| {
            cells.len() > counts.len() && cells.iter().any(Option::is_some)
        };
        match counts[..] {
            [Some(devices)] | [Some(devices), Some(_)]
                if !below.is_empty() && below.iter().all(is_data) =>
            {
                lines.skip(*place);
                Ok(Some(Self { devices, line: *line }))
            }
            _ => Ok(None),
        }
    }

    /// The count, unless it is too far from the number of devices that were `found`. `key` overrules it.
    pub fn check(self, path: &Path, found: usize, key: &str) -> Result<usize, InputError> {
        let Self { devices, line } = self;
        if (found as u64..=2 * found as u64).contains(&devices) {
            return Ok(devices as usize);
        }
        let problem =
            format!("this line seems to count {devices} devices, but the rows name {found}");
        Err(InputError::new(
            path,
            problem,
            format!("remove the line, or say how many there are in {key}"),
        )
        .at_line(line))
    }
}
