use std::path::Path;

use input_files::limits::LINE_BYTES_MAX;
use input_files::{InputError, read_text};
use proptest::prelude::*;

use crate::{file, seeded};

fn read(bytes: impl AsRef<[u8]>) -> Result<String, InputError> {
    read_text(file(bytes).path())
}

/// The bytes are `iconv`'s.
#[test]
fn what_excel_saves_in_western_europe_and_japan_reads_right() {
    assert_eq!(read(b"Zo\xeb \x80 5").unwrap(), "Zoë € 5\n");
    let shift_jis = b"\x96\xbc\x91\x4f,x\r\n\x91\xbe\x98\x59,1\r\n\x83\x5c\x83\x7c,2";
    assert_eq!(read(shift_jis).unwrap(), "名前,x\n太郎,1\nソポ,2\n");
    let ascii = "a,1\n".repeat(50_000);
    let late = read([ascii.as_bytes(), shift_jis].concat()).unwrap();
    assert_eq!(late.strip_prefix(&ascii), Some("名前,x\n太郎,1\nソポ,2\n"));
}

#[test]
fn a_line_in_another_encoding_is_refused() {
    let error = read(b"Zo\xc3\xab\nAnn\nZo\xeb\n").unwrap_err();
    assert_eq!(error.line, Some(3));
    assert!(error.remedy.contains("as UTF-8"));
}

#[test]
fn a_single_word_is_never_garbled() {
    for word in "Zoë Genève François °C µg/m³ naïve £5 ±1 don’t “so” Île 5€".split(' ')
    {
        let text = format!("name,x\n{word},1\n");
        assert_eq!(read(encoding_rs::WINDOWS_1252.encode(&text).0).unwrap(), text);
    }
    for word in
        "東京 鈴木 犬 猫 雨 男 女 渡辺 伊藤 中村 山田 開始 端末 ラベル さくら ｾﾝｻｰ".split(' ')
    {
        let text = format!("name,x\n{word},1\n");
        match read(encoding_rs::SHIFT_JIS.encode(&text).0) {
            Ok(found) => assert_eq!(found, text),
            Err(error) => assert!(error.remedy.contains("as UTF-8")),
        }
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
