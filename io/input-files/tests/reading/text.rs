use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use encoding_rs::{SHIFT_JIS, WINDOWS_1252};
use input_files::limits::LINE_BYTES_MAX;
use input_files::{InputError, read_text};
use proptest::prelude::*;
use tempfile::NamedTempFile;

use crate::{file, seeded};

/// What all tests have logged.
static LOG: LazyLock<NamedTempFile> = LazyLock::new(|| {
    let log = file("");
    let subscriber = tracing_subscriber::fmt().with_writer(log.reopen().unwrap()).finish();
    tracing::subscriber::set_global_default(subscriber).unwrap();
    log
});

fn read(bytes: impl AsRef<[u8]>) -> Result<String, InputError> {
    LazyLock::force(&LOG);
    read_text(file(bytes).path())
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Reads `bytes` twice, and gives the warnings that name their file.
#[track_caller]
fn assert_reads_as(bytes: impl AsRef<[u8]>, text: &str) -> Vec<String> {
    let (log, saved) = (LOG.path(), file(bytes));
    for _ in 0..2 {
        assert_eq!(read_text(saved.path()).unwrap(), text.replace("\r\n", "\n"));
    }
    let (log, name) = (fs::read_to_string(log).unwrap(), saved.path().to_str().unwrap());
    log.lines().filter_map(|line| Some(line.split_once(name)?.1.to_owned())).collect()
}

#[test]
fn excels_unicode_files_are_read_without_a_warning() {
    let text = "name\tprice\r\nZoë\t£5\r\n田中\t€7\r\n";
    for bytes in [text.into(), format!("\u{feff}{text}").into_bytes(), utf16(text)] {
        assert!(assert_reads_as(bytes, text).is_empty());
    }
}

#[test]
fn excels_western_csv_is_read_with_one_warning() {
    let words = "Zoë Genève François °C µg/m³ naïve £5 ±1 don’t “so” Île 5€";
    for cells in words.split(' ').chain(["José,Müller,Søren", "Núñez,€12.50"]) {
        let text = format!("name,x\r\n{cells},1\r\n");
        let warnings = assert_reads_as(WINDOWS_1252.encode(&text).0, &text);
        let [warning] = &warnings[..] else { panic!("{warnings:?}") };
        assert!(warning.contains("read as windows-1252") && warning.contains("as UTF-8"));
    }
}

#[test]
fn a_few_japanese_names_are_read_with_one_warning() {
    for text in [
        "名前,x\r\n太郎,1\r\nソポ,2\r\n".to_owned(),
        "name,x\r\n田中,1\r\n佐藤,2\r\n鈴木,3\r\n".to_owned(),
        "a,1\r\n".repeat(100_000) + "田中太郎,佐藤花子\r\n佐藤花子,鈴木一郎\r\n",
    ] {
        let warnings = assert_reads_as(SHIFT_JIS.encode(&text).0, &text);
        assert!(matches!(&warnings[..], [warning] if warning.contains("read as Shift_JIS")));
    }
}

#[test]
fn a_line_in_another_encoding_is_refused() {
    let after_utf8 = [format!("Zoë\n{}\n", "n".repeat(300_000)).as_bytes(), b"Zo\xeb\n"].concat();
    let after_a_mark = b"\xef\xbb\xbfZo\xc3\xab\nAnn\nZo\xeb\n".to_vec();
    let lone_surrogate = [utf16("Zoë\nAnn\n"), vec![0, 0xd8, b'\n', 0]].concat();
    for bytes in [after_utf8, after_a_mark, lone_surrogate] {
        let error = read(bytes).unwrap_err();
        assert_eq!(error.line, Some(3));
        assert!(error.remedy.contains("as UTF-8"));
    }
}

#[test]
fn utf16_without_a_byte_order_mark_is_refused() {
    assert!(read(b"a\0,\0b\0\r\0\n\0").unwrap_err().remedy.ends_with("in UTF-8"));
}

#[test]
fn crlf_across_two_reads_is_one_line_end() {
    for length in [1023, 1023 + (1 << 16)] {
        let line = "x".repeat(length);
        assert_eq!(read(format!("{line}\r\ny")).unwrap(), format!("{line}\ny\n"));
    }
}

#[test]
fn an_endless_line_is_refused_with_its_number() {
    let error = read(format!("a\n{}", "x".repeat(LINE_BYTES_MAX + 1))).unwrap_err();
    assert_eq!((error.line, &*error.problem), (Some(2), "the line is longer than 16 MiB"));
}

#[test]
fn binary_files_are_named_for_what_they_are() {
    assert!(read(b"\x80\x04\x95abc").unwrap_err().problem.contains("pickle"));
    assert!(read(b"\xd0\xcf\x11\xe0abc").unwrap_err().problem.contains("Excel"));
    assert!(read([0; 100]).unwrap_err().problem.contains("binary"));
}

#[test]
fn an_error_reads_as_place_problem_and_remedy() {
    let missing = read_text(Path::new("absent.csv")).unwrap_err();
    assert_eq!(missing.to_string(), "absent.csv: there is no such file. Check the path.");
    assert!(missing.at_line(7).to_string().starts_with("absent.csv, line 7: there"));
    assert_eq!(read_text(Path::new(".")).unwrap_err().problem, "this is a folder");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_encoding_and_line_end_gives_the_same_text(
        lines in prop::collection::vec(("[a-z0-9,é晶🎨 ]{1,12}", "\n|\r\n|\r"), 1..20),
        encoding in 0..4,
    ) {
        let saved: String = lines.iter().map(|(line, end)| format!("{line}{end}")).collect();
        let marked = format!("\u{feff}{saved}");
        let bytes: Vec<u8> = match encoding {
            0 => saved.into_bytes(),
            1 => marked.into_bytes(),
            2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        };
        let expected: String = lines.iter().map(|(line, _)| format!("{line}\n")).collect();
        prop_assert_eq!(read(bytes).unwrap(), expected);
    }
}
