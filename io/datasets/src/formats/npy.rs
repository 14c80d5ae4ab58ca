//! One NumPy array, from an `.npy` file or a member of an `.npz` archive.

use input_files::{ByteReader, InputError};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::array::{Array, ArraySource, Element, ElementKind, fill};

/// NumPy's own limit.
const HEADER_BYTES_MAX: usize = 10_000;
const LABEL_BYTES_MAX: usize = 4096;

pub(super) fn read_array(source: ArraySource, mut reader: ByteReader) -> Result<Array, InputError> {
    let header = read_header(&source, &mut reader)?;
    let element = element_of(&header.dtype()).ok_or_else(|| {
        if header.uses_pickled_array() {
            return pickled(&source);
        }
        let problem =
            format!("the type {} is not a real number or short text", header.dtype().descr());
        source.error(problem, "save it as `array.astype(\"float32\")`")
    })?;
    let shape = header.shape().iter().map(|&size| size as usize).collect();
    let mut array = Array::read(source, shape, element, reader)?;
    if header.order() == Order::Fortran {
        // Column-major data is the row-major data of the transposed array.
        array.shape.reverse();
        array.transpose(&(0..array.shape.len()).rev().collect::<Vec<_>>());
    }
    Ok(array)
}

fn pickled(source: &ArraySource) -> InputError {
    source.error(
        "the data is a Python pickle, which can run code and so is never opened",
        "if you trust it, load it in Python and save `array.astype(\"float32\")`, or \
         `array.astype(str)` for labels, with `numpy.save`",
    )
}

fn read_header(source: &ArraySource, reader: &mut ByteReader) -> Result<NpyHeader, InputError> {
    let damaged =
        |detail: &str| source.error(format!("the NumPy header {detail}"), "save or copy it again");
    let failed = |error| InputError::from_io(&source.file, error);
    let mut header = vec![0; 12];
    let has_start = fill(reader, &mut header).map_err(failed)? == header.len();
    let (text_start, text_bytes) = match (header.strip_prefix(b"\x93NUMPY"), &header[..]) {
        (Some(_), _) if !has_start => return Err(damaged("is cut short")),
        (Some(&[1, _, a, b, ..]), _) => (10, usize::from(u16::from_le_bytes([a, b]))),
        (Some(&[_, _, a, b, c, d]), _) => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        (_, [0x80, 2..=5, ..]) => return Err(pickled(source)),
        _ => {
            return Err(source.error(
                "this is not NumPy's format",
                "write it with `numpy.save` or `numpy.savez`",
            ));
        }
    };
    if !(2..=HEADER_BYTES_MAX).contains(&text_bytes) {
        return Err(damaged(&format!("claims to be {text_bytes} bytes long")));
    }
    header.resize(text_start + text_bytes, 0);
    if fill(reader, &mut header[12..]).map_err(failed)? < header.len() - 12 {
        return Err(damaged("is cut short"));
    }

    // Python 2 wrote sizes as `120L`.
    for at in text_start + 1..header.len() {
        if header[at] == b'L' && header[at - 1].is_ascii_digit() {
            header[at] = b' ';
        }
    }

    // The library's parser takes exponential time on nested brackets, and multiplies the sizes
    // without a check. The header of a plain array has one dictionary and one tuple.
    let text = String::from_utf8_lossy(&header[text_start..]);
    if text.matches(['{', '(', '[']).count() > 3 {
        let remedy =
            "save a plain array: `numpy.lib.recfunctions.structured_to_unstructured` makes one";
        return Err(source.error("the values are records with named fields", remedy));
    }
    let sizes = text.split_once('(').map_or("", |(_, rest)| rest.split(')').next().unwrap_or(""));
    let mut sizes = sizes.split(',').map(str::trim).filter(|size| !size.is_empty());
    if sizes
        .try_fold(1_u64, |product, size| product.checked_mul(size.parse::<u64>().ok()?.max(1)))
        .is_none()
    {
        return Err(damaged("has an impossible shape"));
    }
    NpyHeader::from_reader(&header[..]).map_err(|_| damaged("is damaged"))
}

fn element_of(dtype: &DType) -> Option<Element> {
    let DType::Plain(plain) = dtype else { return None };
    let bytes = plain.num_bytes()?;
    let kind = match (plain.type_char(), bytes) {
        (TypeChar::Bool | TypeChar::Uint, 1 | 2 | 4 | 8) => ElementKind::Unsigned,
        (TypeChar::Int, 1 | 2 | 4 | 8) => ElementKind::Signed,
        (TypeChar::Float, 2 | 4 | 8) => ElementKind::Float,
        (TypeChar::ByteStr, 1..=LABEL_BYTES_MAX) => ElementKind::Ascii,
        (TypeChar::UnicodeStr, 1..=LABEL_BYTES_MAX) => ElementKind::Utf32,
        _ => return None,
    };
    Some(Element { kind, bytes, is_big_endian: plain.endianness() == Endianness::Big })
}
