//! Text as the runs in store format 1 saw it. Their labels and categories are in the order of these names.

use std::io::{Cursor, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::{ByteReader, InputError, Lines};

impl Lines {
    /// As [`Lines::open`], but each line is UTF-8 or else Windows-1252, and UTF-16 needs no mark.
    pub fn open_as_in_format_1(path: &Path) -> Result<Self, InputError> {
        let mut bytes = Vec::new();
        let read = ByteReader::open(path)?.read_to_end(&mut bytes);
        read.map_err(|error| InputError::from_io(path, error))?;
        let line = |line| {
            str::from_utf8(line)
                .map_or_else(|_| WINDOWS_1252.decode_without_bom_handling(line).0, Into::into)
        };
        let text: String = match utf_16(&bytes[..bytes.len().min(1024)]) {
            Some(encoding) => encoding.decode(&bytes).0.into(),
            None => bytes.split_inclusive(|byte| b"\r\n".contains(byte)).map(line).collect(),
        };
        Ok(Self::of_stream(path, Box::new(Cursor::new(text)), Some(encoding_rs::UTF_8)))
    }
}

fn utf_16(head: &[u8]) -> Option<&'static Encoding> {
    let zeros = |parity| head.iter().skip(parity).step_by(2).filter(|&&byte| byte == 0).count();
    let is_wide = |parity| zeros(parity) * 4 > head.len() && zeros(1 - parity) == 0;
    match head {
        [0xff, 0xfe, ..] => Some(UTF_16LE),
        [0xfe, 0xff, ..] => Some(UTF_16BE),
        _ => is_wide(1).then_some(UTF_16LE).or(is_wide(0).then_some(UTF_16BE)),
    }
}
