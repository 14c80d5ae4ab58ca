use input_files::DecimalMark::{Comma, Point, Undecided};
use input_files::NumberError::*;
use input_files::{DateOrder, from_spreadsheet_cell, spreadsheet_cell};
use proptest::prelude::*;

use crate::seeded;

const SECOND_NANOS: u64 = 1_000_000_000;

#[test]
fn numbers_follow_the_tables_decimal_mark() {
    for (style, cell, expected) in [
        (Point, "1,234.5", Ok(1234.5)),
        (Point, "1,234", Ok(1234.0)),
        (Point, "1'234.5", Ok(1234.5)),
        (Point, "12,5", Err(NotANumber)),
        (Point, "−1.5E+2", Ok(-150.0)),
        (Comma, "1.234,5", Ok(1234.5)),
        (Comma, "1\u{a0}234,5", Ok(1234.5)),
        (Comma, "1,5e-1", Ok(0.15)),
        (Comma, "12.5", Err(NotANumber)),
        (Undecided, "12,5", Ok(12.5)),
        (Undecided, "0,250", Ok(0.25)),
        (Undecided, "1.234", Ok(1.234)),
        (Undecided, "1,234", Err(Ambiguous)),
        (Undecided, "1,234,567", Ok(1_234_567.0)),
        (Point, "", Err(Empty)),
        (Point, "NaN", Err(NotFinite)),
        (Point, "-inf", Err(NotFinite)),
        (Point, "1e999", Err(TooLarge)),
        (Point, "1 2", Err(NotANumber)),
        (Point, "0x10", Err(NotANumber)),
    ] {
        assert_eq!(style.parse(cell), expected, "{cell} as {style:?}");
    }
}

#[test]
fn scaled_numbers_keep_every_nanosecond() {
    let nanos = |cell| Point.parse_scaled(cell, SECOND_NANOS);
    assert_eq!(nanos("1700000000.123456789"), Ok(1_700_000_000_123_456_789));
    assert_eq!(nanos("2.882000000000000000e+04"), Ok(28_820_000_000_000));
    assert_eq!(nanos("0.30000000000000004"), Ok(300_000_000));
    assert_eq!(nanos("-0.0000000015"), Ok(-2));
    assert_eq!(nanos("1e-400"), Ok(0));
    assert_eq!(nanos("1e400"), Err(TooLarge));
}

#[test]
fn dates_give_unix_time() {
    // `date -ud '2024-01-31 21:30' +%s`
    let expected = 1_706_736_600 * i128::from(SECOND_NANOS);
    for (cell, has_offset) in [
        ("2024-01-31T21:30:00Z", true),
        ("2024-01-31T22:30:00+01:00", true),
        ("2024-01-31 21:30:00 UTC", true),
        ("2024-01-31 16:30:00 -0500", true),
        ("2024-01-31 21:30", false),
        ("2024/1/31 21:30:00.000", false),
        ("31.01.2024 21:30", false),
        ("31 Jan 2024 9:30 pm", false),
        ("January 31, 2024 9:30:00 PM", false),
    ] {
        let date = DateOrder::Undecided.parse(cell).expect(cell);
        assert_eq!((date.unix_nanos, date.has_offset), (expected, has_offset), "{cell}");
    }
    assert_eq!(DateOrder::Undecided.parse("1970-01-01 12:00 AM").unwrap().unix_nanos, 0);
    for cell in ["2023-02-29", "20240131", "01/02/2024", "31.01.24", "1 2 2024", "10.0.0.1"] {
        assert_eq!(DateOrder::Undecided.parse(cell), None, "{cell}");
    }
}

#[test]
fn a_day_above_twelve_proves_the_order_of_dates() {
    let order = |cells: &[&str]| DateOrder::of(cells.iter().copied());
    assert_eq!(order(&["01/02/2024", "13/02/2024"]), DateOrder::DayFirst);
    assert_eq!(order(&["1/2/2024", "2/13/2024 9:00"]), DateOrder::MonthFirst);
    assert_eq!(order(&["01/02/2024", "02/02/2024"]), DateOrder::Undecided);
    assert_eq!(order(&["13/02/2024", "02/13/2024"]), DateOrder::Undecided);
    assert_eq!(DateOrder::DayFirst.parse("01/02/2024"), DateOrder::Undecided.parse("2024-02-01"));
    assert_eq!(DateOrder::MonthFirst.parse("01/02/2024"), DateOrder::Undecided.parse("2024-01-02"));
}

#[test]
fn formulas_are_guarded_and_other_text_is_left_alone() {
    for formula in ["=cmd()", "+1", "-1+2", "@SUM(A1)", "\t=1", " =1", "-inf"] {
        assert_eq!(spreadsheet_cell(formula), format!("'{formula}"));
    }
    for text in ["ann", "-1", "-1.5", "'t Hooft", "a=b", ""] {
        assert_eq!(spreadsheet_cell(text), text);
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn guarding_a_cell_can_be_undone(text in "['=+@ a1-]{0,5}") {
        let cell = spreadsheet_cell(&text);
        prop_assert_eq!(from_spreadsheet_cell(&cell), &text);
    }

    #[test]
    fn any_float_reads_back_with_either_mark(number in prop::num::f64::NORMAL) {
        for written in [format!("{number}"), format!("{number:e}")] {
            prop_assert_eq!(Point.parse(&written), Ok(number));
            prop_assert_eq!(Comma.parse(&written.replace('.', ",")), Ok(number));
        }
    }

    #[test]
    fn any_nanosecond_reads_back_from_seconds(nanos: u64) {
        let written = format!("{}.{:09}", nanos / SECOND_NANOS, nanos % SECOND_NANOS);
        prop_assert_eq!(Point.parse_scaled(&written, SECOND_NANOS), Ok(i128::from(nanos)));
    }

    #[test]
    fn the_two_number_readers_agree(cell in "[-+−]?[0-9.,eE é]{0,7}") {
        for style in [Point, Comma, Undecided] {
            match (style.parse(&cell), style.parse_scaled(&cell, 1000)) {
                (Ok(number), Ok(scaled)) => {
                    let error = (number * 1000.0 - scaled as f64).abs();
                    prop_assert!(error <= 0.5001 + number.abs() * 1e-9);
                }
                (Ok(_), Err(error)) => prop_assert_eq!(error, TooLarge),
                (Err(error), scaled) => prop_assert_eq!(scaled, Err(error)),
            }
        }
    }

    #[test]
    fn every_spelling_of_a_date_is_the_same_moment(
        year in 1900..2200, month in 1..=12, day in 1..=28, hour in 0..24, junk in "[0-9é:/. TZ-]{0,6}",
    ) {
        let iso = DateOrder::Undecided.parse(&format!("{year}-{month:02}-{day:02}T{hour:02}:05"));
        prop_assert!(iso.is_some());
        let half = if hour < 12 { "AM" } else { "PM" };
        let american = format!("{month}/{day}/{year} {}:05 {half}", (hour + 11) % 12 + 1);
        prop_assert_eq!(DateOrder::MonthFirst.parse(&american), iso);
        prop_assert_eq!(DateOrder::Undecided.parse(&format!("{day}.{month}.{year} {hour}:05")), iso);
        prop_assert_eq!(DateOrder::Undecided.parse(&junk), None);
    }
}
