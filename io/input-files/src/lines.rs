//! A file's lines of text, whatever its encoding and line ends.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::bytes::{BUFFER_BYTES, Stream, read_head, too_large};
use crate::limits::{LINE_BYTES_MAX, TEXT_BYTES_MAX};
use crate::{ByteReader, InputError};

/// Streams the lines of a file, compressed or not, without their ends (LF, CRLF or CR).
///
/// The text is UTF-8 or UTF-16, with or without a byte-order mark. A line that is not valid UTF-8 is
/// read as Windows-1252.
pub struct Lines {
    path: PathBuf,
    reader: BufReader<Stream>,
    bytes: Vec<u8>,
    recoded: String,
    number: u64,
    after_carriage_return: bool,
}

impl Lines {
    /// Opens a file, refusing one that is plainly not text.
    pub fn open(path: &Path) -> Result<Self, InputError> {
        let mut bytes = ByteReader::open(path)?;
        let head = read_head(&mut bytes, 1024).map_err(|error| InputError::from_io(path, error))?;
        if let Some((kind, remedy)) = binary_kind(&head) {
            return Err(InputError::new(path, format!("this is {kind}"), remedy));
        }
        let wide = utf16(&head);
        let bytes = Cursor::new(head).chain(bytes);
        let stream: Stream = match wide {
            Some(_) => Box::new(DecodeReaderBytesBuilder::new().encoding(wide).build(bytes)),
            None => Box::new(bytes),
        };
        Ok(Self {
            path: path.to_owned(),
            reader: BufReader::with_capacity(BUFFER_BYTES, stream),
            bytes: Vec::new(),
            recoded: String::new(),
            number: 0,
            after_carriage_return: false,
        })
    }

    /// The next line and its number, counted from 1.
    pub fn next_line(&mut self) -> Result<Option<(u64, &str)>, InputError> {
        if !self.fill()? {
            return Ok(None);
        }
        self.number += 1;
        // Files that were joined end to end have a byte-order mark on later lines too.
        let bytes = self.bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&self.bytes);
        let text = match std::str::from_utf8(bytes) {
            Ok(text) => text,
            Err(_) => {
                self.recoded = WINDOWS_1252.decode_without_bom_handling(bytes).0.into_owned();
                &self.recoded
            }
        };
        Ok(Some((self.number, text)))
    }

    /// Reads one line's bytes; false at the end of the file.
    fn fill(&mut self) -> Result<bool, InputError> {
        self.bytes.clear();
        loop {
            let buffer = match self.reader.fill_buf() {
                Ok([]) => return Ok(!self.bytes.is_empty()),
                Ok(buffer) => buffer,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => {
                    return Err(InputError::from_io(&self.path, error).at_line(self.number + 1));
                }
            };
            if std::mem::take(&mut self.after_carriage_return) && buffer[0] == b'\n' {
                self.reader.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let length = end.unwrap_or(buffer.len());
            self.bytes.extend_from_slice(&buffer[..length]);
            if self.bytes.len() > LINE_BYTES_MAX {
                let problem = format!("the line is longer than {} MiB", LINE_BYTES_MAX >> 20);
                let remedy = "check that it is the right file";
                return Err(InputError::new(&self.path, problem, remedy).at_line(self.number + 1));
            }
            if end.is_some() {
                self.after_carriage_return = buffer[length] == b'\r';
                self.reader.consume(length + 1);
                return Ok(true);
            }
            self.reader.consume(length);
        }
    }
}

/// A whole text file, decoded as by [`Lines`], with each line ended by `\n`.
pub fn read_text(path: &Path) -> Result<String, InputError> {
    let mut lines = Lines::open(path)?;
    let mut text = String::new();
    while let Some((_, line)) = lines.next_line()? {
        text.push_str(line);
        text.push('\n');
        if text.len() > TEXT_BYTES_MAX {
            return Err(too_large(path, TEXT_BYTES_MAX as u64));
        }
    }
    Ok(text)
}

fn utf16(head: &[u8]) -> Option<&'static Encoding> {
    // Without a mark, the high bytes of digits, delimiters and Latin letters give it away.
    let zeros = |parity| head.iter().skip(parity).step_by(2).filter(|&&byte| byte == 0).count();
    let mostly_zero = |parity| zeros(parity) * 4 > head.len() && zeros(1 - parity) == 0;
    match head {
        [0xff, 0xfe, ..] => Some(UTF_16LE),
        [0xfe, 0xff, ..] => Some(UTF_16BE),
        _ if mostly_zero(1) => Some(UTF_16LE),
        _ if mostly_zero(0) => Some(UTF_16BE),
        _ => None,
    }
}

fn binary_kind(head: &[u8]) -> Option<(&'static str, &'static str)> {
    let is_control = |byte: &&u8| matches!(byte, 0..=8 | 14..=25);
    let controls = head.iter().filter(is_control).count();
    Some(match head {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => ("UTF-32 text", "save it as UTF-8"),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => ("an Excel workbook", "save the sheet as CSV"),
        [0x80, 2..=5, ..] => (
            "a Python pickle, which can run code and so is never opened",
            "if you trust it, convert it in Python: `pandas.read_pickle(path).to_csv(\"out.csv\")`",
        ),
        _ if head.get(257..262) == Some(b"ustar") => {
            ("a tar archive", "unpack it and name the file that you want")
        }
        _ if controls >= 4 && controls * 16 > head.len() && utf16(head).is_none() => {
            ("binary data, not text", "check that it is the right file, or save it as text")
        }
        _ => return None,
    })
}
