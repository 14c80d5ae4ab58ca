//! Finds a file that is past a limit without parsing it, which would take a hundred times longer.

use std::io::{self, Read};
use std::path::Path;

use crate::bytes::BUFFER_BYTES;
use crate::limits::EXPANSION_MAX;
use crate::{ByteReader, InputError};

/// Enough of a file to judge the rest by.
const SAMPLE_BYTES: u64 = 256 << 10;
/// Titles, headers and remarks, which are lines but no rows.
const SPARE_LINES: u64 = 1000;

/// Unpacks for as long as the archive expands like a bomb, and so meets the limit on that if it is one.
pub(crate) fn refuse_bomb(mut reader: ByteReader) -> Result<(), InputError> {
    let mut buffer = vec![0; BUFFER_BYTES];
    while bytes_unpacked(&reader) <= reader.bytes_given / EXPANSION_MAX {
        match reader.read(&mut buffer).map_err(io::Error::downcast::<InputError>) {
            Ok(1..) => {}
            Err(Ok(limit)) => return Err(limit),
            // Damage is for the real reader to report, which knows the line.
            Ok(0) | Err(Err(_)) => break,
        }
    }
    Ok(())
}

/// At least this much of the file on disk has come out. A decoder takes a buffer's worth ahead.
fn bytes_unpacked(reader: &ByteReader) -> u64 {
    reader.bytes_taken().saturating_sub(BUFFER_BYTES as u64 + 64)
}

/// Refuses a text file that [has more rows](has_more_rows) than `rows_max`, before it is parsed.
pub fn check_rows(path: &Path, rows_max: usize) -> Result<(), InputError> {
    if has_more_rows(path, rows_max)? {
        let problem = format!("the file has over {rows_max} rows");
        return Err(InputError::new(path, problem, "split it, or use a part of it"));
    }
    Ok(())
}

/// Whether a text file has plainly more lines than `rows_max`. They are counted only if the file's
/// start suggests so, and never in a pipe: its reader must still keep to the limit.
pub fn has_more_rows(path: &Path, rows_max: usize) -> Result<bool, InputError> {
    let size = path.metadata().ok().filter(|file| file.is_file()).map_or(0, |file| file.len());
    let lines_max = rows_max as u64 + SPARE_LINES;
    if size.saturating_mul(EXPANSION_MAX) < lines_max {
        return Ok(false);
    }
    let (mut reader, mut buffer, mut lines) = (ByteReader::open(path)?, vec![0; BUFFER_BYTES], 0);
    while let Ok(count @ 1..) = reader.read(&mut buffer) {
        lines += memchr::memchr_iter(b'\n', &buffer[..count]).count() as u64;
        if lines > lines_max {
            return Ok(true);
        }
        let expected = lines as f64 * size as f64 / bytes_unpacked(&reader) as f64;
        let is_sampled = reader.bytes_taken() > SAMPLE_BYTES;
        if is_sampled && expected < 0.8 * lines_max as f64 {
            break;
        }
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn rows_are_counted_in_plain_and_packed_files() {
        let folder = tempfile::tempdir().unwrap();
        let (plain, packed) = (folder.path().join("plain"), folder.path().join("packed"));
        let text = "10 a b\n".repeat(300_000);
        std::fs::write(&plain, &text).unwrap();
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(text.as_bytes()).unwrap();
        std::fs::write(&packed, encoder.finish().unwrap()).unwrap();
        for path in [plain, packed] {
            let answers = [298_000, 300_000, 1 << 30].map(|most| has_more_rows(&path, most));
            assert_eq!(answers, [Ok(true), Ok(false), Ok(false)]);
        }
    }
}
