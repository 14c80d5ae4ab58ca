use std::io::{Cursor, Read, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use input_files::{ByteReader, InputError, read_text, zip_members};
use proptest::prelude::*;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::{file, seeded};

fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

fn zip(method: CompressionMethod, members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        writer.start_file(*name, SimpleFileOptions::default().compression_method(method)).unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn read(bytes: &[u8]) -> Result<Vec<u8>, InputError> {
    let (saved, mut content) = (file(bytes), Vec::new());
    let read = ByteReader::open(saved.path())?.read_to_end(&mut content);
    read.map(|_| content).map_err(|error| InputError::from_io(saved.path(), error))
}

#[test]
fn gzip_files_joined_end_to_end_are_read_whole() {
    assert_eq!(read(&[gzip(b"one "), gzip(b"two")].concat()).unwrap(), b"one two");
}

#[test]
fn a_download_that_was_compressed_again_is_unpacked_twice() {
    assert_eq!(read(&gzip(&gzip(b"rows"))).unwrap(), b"rows");
    assert_eq!(
        read(&zip(CompressionMethod::Stored, &[("t.gz", &gzip(b"rows"))])).unwrap(),
        b"rows"
    );
}

#[test]
fn what_macos_adds_to_a_zip_is_ignored() {
    let members: [(_, &[u8]); 4] =
        [("t/", b""), ("__MACOSX/t/._a", b"x"), ("t/.DS_Store", b"x"), ("t/a", b"rows")];
    assert_eq!(read(&zip(CompressionMethod::Deflated, &members)).unwrap(), b"rows");
}

#[test]
fn a_zip_of_several_files_names_them_and_opens_only_by_name() {
    let archive = file(zip(CompressionMethod::Deflated, &[("x.npy", b"1"), ("y.npy", b"2")]));
    let error = read_text(archive.path()).unwrap_err();
    assert_eq!(error.problem, "the zip archive holds 2 files (`x.npy`, `y.npy`)");
    assert_eq!(zip_members(archive.path()).unwrap(), ["x.npy", "y.npy"]);
    let member = ByteReader::open_member(archive.path(), "y.npy").unwrap();
    assert_eq!(std::io::read_to_string(member).unwrap(), "2");
}

#[test]
fn a_workbook_is_told_from_a_zip() {
    let members: [(_, &[u8]); 2] = [("[Content_Types].xml", b""), ("xl/workbook.xml", b"")];
    let error = read(&zip(CompressionMethod::Deflated, &members)).unwrap_err();
    assert_eq!(error.remedy, "save the sheet as CSV");
}

#[test]
fn a_changed_byte_in_a_stored_zip_fails_its_checksum() {
    let mut archive = zip(CompressionMethod::Stored, &[("a", b"1 2 3")]);
    let place = archive.windows(5).position(|bytes| bytes == b"1 2 3").unwrap();
    archive[place] = b'9';
    assert!(read(&archive).unwrap_err().problem.contains("checksum"));
}

#[test]
fn a_truncated_archive_of_text_names_the_line_where_it_stops() {
    let rows: String = (0..20_000).map(|row| format!("{row} 1 2\n")).collect();
    let archive = gzip(rows.as_bytes());
    let error = read_text(file(&archive[..archive.len() / 2]).path()).unwrap_err();
    assert_eq!(error.problem, "the file is cut short");
    assert!((1000..19_000).contains(&error.line.unwrap()));
}

#[test]
fn other_compressions_are_named() {
    assert!(read(b"BZh91AY&SY....").unwrap_err().problem.contains("bzip2"));
    assert!(read(b"\xfd7zXZ\0....").unwrap_err().problem.contains("xz"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_archive_gives_its_content_whole_or_an_error(
        content in "[0-9 \n]{0,300}", zipped: bool, cut: prop::sample::Index, flip in 1..=255_u8,
    ) {
        let content = content.as_bytes();
        let mut archive =
            if zipped { zip(CompressionMethod::Deflated, &[("a", content)]) } else { gzip(content) };
        prop_assert_eq!(read(&archive).unwrap(), content);
        // The first four bytes are what makes it an archive at all.
        let place = 4 + cut.index(archive.len() - 4);
        prop_assert!(read(&archive[..place]).is_err());
        archive[place] ^= flip;
        prop_assert!(read(&archive).ok().is_none_or(|bytes| bytes == content));
    }
}
