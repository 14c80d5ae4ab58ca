//! A file's lines of text, whatever its encoding and line ends.

use std::borrow::Cow;
use std::collections::{BTreeSet, VecDeque};
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::bytes::{BUFFER_BYTES, Stream, read_head, too_large};
use crate::limits::{LINE_BYTES_MAX, TEXT_BYTES_MAX};
use crate::{ByteReader, InputError};

/// How much text the encoding is guessed from, after the first line that is not ASCII.
const SAMPLE_BYTES: u64 = 256 << 10;
/// A hint for the guess. Without a Western domain, `£5` and `naïve` are taken for Polish or Baltic.
const DOMAIN_HINT: &[u8] = b"fr";
const SAVE_AS_UTF_8: &str = "save the whole file as UTF-8 (in Excel, as CSV UTF-8)";

/// Streams the lines of a file, compressed or not, without their ends (LF, CRLF or CR).
///
/// A file has one encoding, which its byte-order mark or else `chardetng` tells. A line that does
/// not fit it is an error, and a guess other than UTF-8 is logged as a warning.
pub struct Lines {
    path: PathBuf,
    reader: BufReader<Stream>,
    bytes: Vec<u8>,
    /// Unknown while all has been ASCII.
    encoding: Option<&'static Encoding>,
    recoded: String,
    number: u64,
    after_carriage_return: bool,
    peeked: VecDeque<(u64, String)>,
}

impl Lines {
    /// Opens a file, refusing one that is plainly not text.
    pub fn open(path: &Path) -> Result<Self, InputError> {
        Self::of_bytes(path, ByteReader::open(path)?)
    }

    pub(crate) fn of_bytes(path: &Path, mut bytes: ByteReader) -> Result<Self, InputError> {
        let head = read_head(&mut bytes, 1024).map_err(|error| InputError::from_io(path, error))?;
        if let Some((kind, remedy)) = binary_kind(&head) {
            return Err(InputError::new(path, format!("this is {kind}"), remedy));
        }
        let encoding = Encoding::for_bom(&head).map(|(encoding, _)| encoding);
        // UTF-16 becomes UTF-8 here, since its line ends are not single bytes.
        let stream = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .build(Cursor::new(head).chain(bytes));
        Ok(Self::of_stream(path, Box::new(stream), encoding))
    }

    pub(crate) fn of_stream(
        path: &Path,
        stream: Stream,
        encoding: Option<&'static Encoding>,
    ) -> Self {
        Self {
            path: path.to_owned(),
            reader: BufReader::with_capacity(BUFFER_BYTES, stream),
            bytes: Vec::new(),
            encoding,
            recoded: String::new(),
            number: 0,
            after_carriage_return: false,
            peeked: VecDeque::new(),
        }
    }

    /// The next line and its number, counted from 1.
    pub fn next_line(&mut self) -> Result<Option<(u64, &str)>, InputError> {
        let Some((number, line)) = self.peeked.pop_front() else { return self.read_line() };
        self.recoded = line;
        Ok(Some((number, &self.recoded)))
    }

    /// The line so many after the next, which is left to be read.
    pub fn peek(&mut self, place: usize) -> Result<Option<(u64, &str)>, InputError> {
        while self.peeked.len() <= place {
            let Some((number, line)) = self.read_line()? else { break };
            let line = line.to_owned();
            self.peeked.push_back((number, line));
        }
        Ok(self.peeked.get(place).map(|(number, line)| (*number, line.as_str())))
    }

    /// Leaves out a line that has been peeked at.
    pub fn skip(&mut self, place: usize) {
        self.peeked.remove(place);
    }

    /// The file being read.
    pub fn path(&self) -> &Path {
        &self.path
    }

    fn read_line(&mut self) -> Result<Option<(u64, &str)>, InputError> {
        if !self.fill()? {
            return Ok(None);
        }
        self.number += 1;
        if self.encoding.is_none() && !self.bytes.is_ascii() {
            self.encoding = Some(self.guess_encoding()?);
        }
        let encoding = self.encoding.unwrap_or(UTF_8);
        let streamed = encoding.output_encoding();
        let text = streamed.decode_without_bom_handling_and_without_replacement(&self.bytes);
        // The UTF-16 transcoder has no strict mode: it marks damage with U+FFFD.
        let text = match text.filter(|text| streamed == encoding || !text.contains('\u{fffd}')) {
            Some(Cow::Borrowed(text)) => text,
            Some(Cow::Owned(text)) => {
                self.recoded = text;
                &self.recoded
            }
            None => {
                let problem = format!("this line is not {}, as earlier ones are", encoding.name());
                return Err(
                    InputError::new(&self.path, problem, SAVE_AS_UTF_8).at_line(self.number)
                );
            }
        };
        // Files that were joined end to end have a byte-order mark on later lines too.
        Ok(Some((self.number, text.trim_start_matches('\u{feff}'))))
    }

    /// Asks the library about the line that was just read and those after it.
    fn guess_encoding(&mut self) -> Result<&'static Encoding, InputError> {
        let mut ahead = Vec::new();
        (&mut self.reader).take(SAMPLE_BYTES).read_to_end(&mut ahead).map_err(|error| {
            let lines = ahead.trim_ascii_start().split(|&byte| byte == b'\n').count();
            InputError::from_io(&self.path, error).at_line(self.number + lines as u64)
        })?;
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&[b"\n", &self.bytes[..], b"\n", &ahead].concat(), false);
        let encoding = detector.guess(Some(DOMAIN_HINT), Utf8Detection::Allow);
        warn_once(&self.path, encoding);
        let rest = std::mem::replace(&mut self.reader, BufReader::new(Box::new(io::empty())));
        *self.reader.get_mut() = Box::new(Cursor::new(ahead).chain(rest));
        Ok(encoding)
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

/// A file may be opened several times, as for a partition by its column.
fn warn_once(path: &Path, encoding: &'static Encoding) {
    static WARNED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    if encoding != UTF_8 && WARNED.lock().is_ok_and(|mut warned| warned.insert(path.to_owned())) {
        let (path, name) = (path.display(), encoding.name());
        tracing::warn!("{path}: read as {name}, which is a guess; to be sure, {SAVE_AS_UTF_8}");
    }
}

pub(crate) fn is_tar(head: &[u8]) -> bool {
    head.get(257..262) == Some(b"ustar")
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
        _ if is_tar(head) => ("a tar archive", "unpack it and name the file that you want"),
        _ if controls >= 4 && controls * 16 > head.len() && Encoding::for_bom(head).is_none() => (
            "binary data, not text",
            "check that it is the right file, or save it as text in UTF-8",
        ),
        _ => return None,
    })
}
