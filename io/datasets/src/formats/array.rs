//! An array of numbers or text, as IDX and NumPy files hold one.

use std::io::Read;
use std::path::PathBuf;

use input_files::{ByteReader, InputError, excerpt};

use crate::limits::fit_values;

/// The size in a header is allocated at once up to this; a larger buffer grows as the data comes.
const TRUSTED_BYTES_MAX: usize = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ElementKind {
    Unsigned,
    Signed,
    Float,
    Ascii,
    Utf32,
}

/// How each value is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Element {
    pub kind: ElementKind,
    pub bytes: usize,
    pub is_big_endian: bool,
}

/// Where an array is, for messages.
#[derive(Clone, Debug)]
pub(super) struct ArraySource {
    pub file: PathBuf,
    /// The array's name, if the file is an archive.
    pub member: Option<String>,
}

impl ArraySource {
    pub fn error(&self, problem: impl Into<String>, remedy: impl Into<String>) -> InputError {
        let place = self.member.as_ref().map(|name| format!("in the array {}, ", excerpt(name)));
        InputError::new(&self.file, place.unwrap_or_default() + &problem.into(), remedy)
    }
}

/// Values in row-major order; the first dimension counts samples.
pub(super) struct Array {
    pub source: ArraySource,
    pub shape: Vec<usize>,
    pub element: Element,
    pub data: Vec<u8>,
}

impl Array {
    /// Reads the values that follow a header, which must be all that is left.
    pub fn read(
        source: ArraySource,
        shape: Vec<usize>,
        element: Element,
        mut reader: ByteReader,
    ) -> Result<Self, InputError> {
        let check_file = "check that it is the right file";
        let values = match shape.split_first() {
            Some((&samples, sample)) => fit_values(samples, sample, element.bytes),
            None => Ok(0),
        };
        let wanted_bytes = values.map_err(|limit| source.error(limit, check_file))? * element.bytes;
        if wanted_bytes == 0 {
            return Err(source
                .error(format!("the shape is {shape:?}, so there are no samples"), check_file));
        }

        let failed = |error| InputError::from_io(&source.file, error);
        // One large, untouched buffer lets the decompressor write each byte straight to its place.
        let mut data = vec![0; wanted_bytes.min(TRUSTED_BYTES_MAX)];
        let filled_bytes = fill(&mut reader, &mut data).map_err(failed)?;
        data.truncate(filled_bytes);
        let rest_bytes = (wanted_bytes - filled_bytes) as u64;
        if filled_bytes == TRUSTED_BYTES_MAX {
            // Growing by doubling would take up to three times the array's size.
            data.reserve_exact(rest_bytes as usize);
        }
        (&mut reader).take(rest_bytes).read_to_end(&mut data).map_err(failed)?;
        if data.len() < wanted_bytes {
            let problem = format!(
                "the header's shape {shape:?} needs {wanted_bytes} bytes, and only {} follow",
                data.len()
            );
            return Err(source.error(problem, "download or copy it again"));
        }
        // Reaching the end also makes the reader compare the archive's checksum.
        if fill(&mut reader, &mut [0]).map_err(failed)? > 0 {
            let problem = format!("more bytes follow than the header's shape {shape:?} needs");
            return Err(source.error(problem, "write it again, with one array in the file"));
        }
        Ok(Self { source, shape, element, data })
    }

    pub fn samples(&self) -> usize {
        self.shape[0]
    }

    /// The number of values in one sample.
    pub fn width(&self) -> usize {
        self.shape[1..].iter().product()
    }

    pub fn is_bytes(&self) -> bool {
        self.element.kind == ElementKind::Unsigned && self.element.bytes == 1
    }

    pub fn is_text(&self) -> bool {
        matches!(self.element.kind, ElementKind::Ascii | ElementKind::Utf32)
    }

    /// Every value, converted; each must be a number that an `f32` can hold.
    pub fn numbers<T>(&self, convert: impl Fn(f64) -> T) -> Result<Vec<T>, InputError> {
        if self.is_text() {
            return Err(self.source.error("the values are text", "give numbers"));
        }
        let count = self.data.len() / self.element.bytes;
        memory_limit::check(count, size_of::<T>()).map_err(|shortage| {
            self.source.error(format!("its {count} values need {shortage}"), "use fewer samples")
        })?;
        let mut numbers = Vec::with_capacity(count);
        for stored in self.data.chunks(self.element.bytes) {
            let number = self.element.number(stored);
            if !(number as f32).is_finite() {
                let (sample, place) = (numbers.len() / self.width(), numbers.len() % self.width());
                let problem = format!("value {place} of sample {sample} is {number:e}");
                let remedy = "replace or remove what is not a finite 32-bit number";
                return Err(self.source.error(problem, remedy));
            }
            numbers.push(convert(number));
        }
        Ok(numbers)
    }

    /// Every value of a text array.
    pub fn texts(&self) -> impl Iterator<Item = String> {
        self.data.chunks(self.element.bytes).map(|stored| {
            let character = |unit| char::from_u32(self.element.bits(unit) as u32);
            let text: String = match self.element.kind {
                ElementKind::Utf32 => {
                    stored.chunks(4).map(|unit| character(unit).unwrap_or('\u{fffd}')).collect()
                }
                _ => String::from_utf8_lossy(stored).into_owned(),
            };
            text.trim_end_matches('\0').to_owned()
        })
    }

    /// Reorders the dimensions, as NumPy's `transpose(axes)` does.
    pub fn transpose(&mut self, axes: &[usize]) {
        let stride_of =
            |axis: usize| self.element.bytes * self.shape[axis + 1..].iter().product::<usize>();
        let strides: Vec<_> = axes.iter().map(|&axis| stride_of(axis)).collect();
        let shape: Vec<_> = axes.iter().map(|&axis| self.shape[axis]).collect();
        let (mut data, mut index, mut place) =
            (Vec::with_capacity(self.data.len()), vec![0; axes.len()], 0);
        while data.len() < self.data.len() {
            data.extend_from_slice(&self.data[place..place + self.element.bytes]);
            for axis in (0..axes.len()).rev() {
                index[axis] += 1;
                place += strides[axis];
                if index[axis] < shape[axis] {
                    break;
                }
                index[axis] = 0;
                place -= strides[axis] * shape[axis];
            }
        }
        (self.shape, self.data) = (shape, data);
    }

    /// Removes one column of a matrix, and returns it.
    pub fn take_column(&mut self, column: usize) -> Self {
        let marks: Vec<_> =
            (0..self.samples() * self.width()).map(|at| at % self.width() == column).collect();
        let data = crate::split::take_marked(&mut self.data, &marks);
        self.shape[1] -= 1;
        Self {
            source: self.source.clone(),
            shape: vec![self.samples()],
            element: self.element,
            data,
        }
    }
}

impl Element {
    fn bits(self, stored: &[u8]) -> u64 {
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        if self.is_big_endian {
            stored.iter().fold(0, append)
        } else {
            stored.iter().rfold(0, append)
        }
    }

    fn number(self, stored: &[u8]) -> f64 {
        let (bits, unused) = (self.bits(stored), 64 - 8 * self.bytes);
        match (self.kind, self.bytes) {
            (ElementKind::Signed, _) => ((bits << unused) as i64 >> unused) as f64,
            (ElementKind::Float, 2) => npyz::half::f16::from_bits(bits as u16).to_f64(),
            (ElementKind::Float, 4) => f64::from(f32::from_bits(bits as u32)),
            (ElementKind::Float, _) => f64::from_bits(bits),
            _ => bits as f64,
        }
    }
}

/// Reads until `buffer` is full or the data ends, and returns how many bytes came.
pub(super) fn fill(reader: &mut impl Read, buffer: &mut [u8]) -> std::io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match reader.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(bytes) => filled += bytes,
            Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}
