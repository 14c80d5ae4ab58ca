use input_files::{DecimalMark, Delimiter, InputError, Row, Table, TableOptions};
use proptest::prelude::*;

use crate::{file, seeded};

fn joined(row: &Row) -> String {
    row.cells().take(row.filled_width()).collect::<Vec<_>>().join("|")
}

/// The header in brackets, then the rows, parted by slashes.
fn read_with(content: impl AsRef<[u8]>, options: TableOptions) -> Result<String, InputError> {
    let mut table = Table::open_with(file(content).path(), options)?;
    let mut rows = Vec::from_iter(table.header().map(|header| format!("[{}]", joined(header))));
    while let Some(row) = table.next_row()? {
        rows.push(joined(row));
    }
    Ok(rows.join(" / "))
}

fn read(content: &str) -> String {
    read_with(content, TableOptions::default()).unwrap()
}

#[test]
fn a_table_reads_alike_however_it_was_saved() {
    for content in [
        "id,x,y\na,1,2\nb,3,4",
        "id;x;y\r\na;1;2\r\nb;3;4\r\n",
        "id\tx\ty\na\t1\t2\nb\t3\t4\n",
        "id | x | y\na | 1 | 2\nb | 3 | 4\n",
        "  id   x \ty\n   a   1  2 \n   b   3  4\n",
        "\"id\", \"x\", \"y\"\n\"a\", \"1\", \"2\"\n\"b\", \"3\", \"4\"\n",
        "sep=;\nid;x;y\na;1;2\nb;3;4\n",
        "id,x,y,\na,1,2,\n\n   \nb,3,4,\n,,,\n",
        "# made by hand, twice, thrice\nid,x,y\n% first\na,1,2\n// second\nb,3,4\n",
        "```csv\nid,x,y\na,1,2\nb,3,4\n```\n",
        "Results; final\n\nid,x,y\na,1,2\nb,3,4\n",
        "Results,,\nExported,2024-01-31,\nRows,2,\n,,\nid,x,y\na,1,2\nb,3,4\n",
        "Site,Lyon,France\n\nid,x,y\na,1,2\nb,3,4\n",
        "2013\nid,x,y\na,1,2\nb,3,4\n",
        "who,where,where\nid,x,y\na,1,2\nb,3,4\n",
    ] {
        assert_eq!(read(content), "[id|x|y] / a|1|2 / b|3|4", "{content:?}");
    }
}

#[test]
fn a_first_row_of_data_is_not_a_header() {
    assert_eq!(read("a,y\nn/a,cat\n1,dog\n2,cat"), "[a|y] / n/a|cat / 1|dog / 2|cat");
    assert_eq!(read("a,1,2\nb,3,4"), "a|1|2 / b|3|4");
    assert_eq!(read("0 1 2\n20 1 2"), "0|1|2 / 20|1|2");
    assert_eq!(read("NaN,?,2\n1,3,4\n5,6,7"), "NaN|?|2 / 1|3|4 / 5|6|7");
    assert_eq!(read("a,1,,\nb,3,4,5\nc,6,7,8"), "a|1 / b|3|4|5 / c|6|7|8");
}

#[test]
fn a_title_needs_no_header_below_it() {
    for title in ["Contacts", "Contacts 2013", "Office contacts 2013"] {
        assert_eq!(read(&format!("{title}\n20 1 2\n40 1 2")), "20|1|2 / 40|1|2");
    }
}

#[test]
fn the_numbers_that_pandas_gives_columns_are_a_header() {
    assert_eq!(read(",0,1\n0,5,6\n1,7,8"), "[|0|1] / 0|5|6 / 1|7|8");
    assert_eq!(read("0,1,label\n0.5,5,1\n1.5,7,0"), "[0|1|label] / 0.5|5|1 / 1.5|7|0");
}

#[test]
fn a_short_count_is_a_header_above_decimals_or_words() {
    assert_eq!(read("0,1,2\n5.5,1.0,1\n4.5,2.5,0"), "[0|1|2] / 5.5|1.0|1 / 4.5|2.5|0");
    assert_eq!(read("0,1,2\n5,1,cat\n4,2,dog"), "[0|1|2] / 5|1|cat / 4|2|dog");
    assert_eq!(read("0,1,2\n0.5,1,2\n1.5,2,3"), "0|1|2 / 0.5|1|2 / 1.5|2|3");
    assert_eq!(read("0,?,1\n5,1,2\n4,2,3"), "0|?|1 / 5|1|2 / 4|2|3");
}

#[test]
fn a_first_row_whose_numbers_are_all_missing_is_data() {
    assert_eq!(read("?,?,?,a\n1,2,3,b\n4,5,6,b"), "?|?|?|a / 1|2|3|b / 4|5|6|b");
    assert_eq!(read("NA NA a\n1 2 b\n4 5 b"), "NA|NA|a / 1|2|b / 4|5|b");
    assert_eq!(read("? ? 3 a\n1 2 3 b\n4 5 6 b"), "?|?|3|a / 1|2|3|b / 4|5|6|b");
    assert_eq!(read(",,a\n1,2,b\n4,5,a"), "||a / 1|2|b / 4|5|a");
    assert_eq!(read(",kind\n0,b\n1,a"), "[|kind] / 0|b / 1|a");
    assert_eq!(read("Na,kind\n13,b\n14,a"), "[Na|kind] / 13|b / 14|a");
}

#[test]
fn a_first_row_of_words_is_data_if_they_stand_again_below() {
    assert_eq!(read("p,x,s\ne,x,y\np,b,s"), "p|x|s / e|x|y / p|b|s");
    assert_eq!(read("cap,odor\nx,y\ncap,odor\nb,s"), "[cap|odor] / x|y / cap|odor / b|s");
}

#[test]
fn the_user_overrules_the_header() {
    let told = |header| TableOptions { header: Some(header), ..TableOptions::default() };
    assert_eq!(read_with("2019,2020\n1,2", told(true)).unwrap(), "[2019|2020] / 1|2");
    assert_eq!(read_with("ann bob\nbob eve", told(false)).unwrap(), "ann|bob / bob|eve");
    assert!(Table::open(file("ann bob\nbob eve").path()).unwrap().header_is_guess());
}

#[test]
fn spaces_part_cells_only_where_nothing_else_does() {
    assert_eq!(read("node 1\tnode 2\t3\nnode 2\tnode 3\t4"), "node 1|node 2|3 / node 2|node 3|4");
    assert_eq!(read("1 2\t3\n4 5\t6"), "1|2|3 / 4|5|6");
    assert_eq!(read("1,5 2 3\n2,5 4 5"), "1,5|2|3 / 2,5|4|5");
}

#[test]
fn semicolons_go_with_decimal_commas() {
    let style = |content| Table::open(file(content).path()).unwrap().numbers();
    assert_eq!(read("1,5;2,5\n3,5;4,5"), "1,5|2,5 / 3,5|4,5");
    assert_eq!(style("1,500;2\n3,250;4"), DecimalMark::Comma);
    assert_eq!(style("1,500;2.5\n3,250;4"), DecimalMark::Point);
    assert_eq!(style("1,500\t2\n3,250\t4"), DecimalMark::Undecided);
}

#[test]
fn a_point_that_could_separate_thousands_is_pointed_out() {
    let doubt = |content| {
        let table = Table::open(file(content).path()).unwrap();
        table.doubtful_point(&[0]).map(|(row, cell)| (row.line(), cell.to_owned()))
    };
    assert_eq!(doubt("480;1\n1.180;2"), Some((2, "1.180".to_owned())));
    assert_eq!(doubt("0.480;1\n1.180;2"), None);
    assert_eq!(doubt("1480;1\n1.180;2"), None);
}

#[test]
fn a_row_may_start_with_a_comment_mark() {
    assert_eq!(read("%up,n\n#7,1\n# 8,2\n#9,3\nten,4"), "[%up|n] / #7|1 / #9|3 / ten|4");
}

#[test]
fn rows_know_their_lines_past_quoted_line_breaks() {
    let mut table = Table::open(file("# c\nid,x\n\"a\n\n# b\",1\n\nc,2\n").path()).unwrap();
    let lines: Vec<_> = table.sample().iter().map(Row::line).collect();
    assert_eq!(lines, [3, 7]);
    assert_eq!(table.comments().collect::<Vec<_>>(), ["# c"]);
    assert_eq!(table.next_row().unwrap().unwrap().cell(0), "a\n\n# b");
}

#[test]
fn a_stray_quote_is_an_error_at_its_line() {
    for content in ["id,x\na,1\n\"b,2\nc,3\n", "id,x\na,1\n\"b,2\n\"c\",3\n"] {
        assert_eq!(read_with(content, TableOptions::default()).unwrap_err().line, Some(3));
    }
}

#[test]
fn columns_are_found_in_any_case_unless_two_match() {
    let table = Table::open(file("Device A,x,X,y,y\n1,2,3,4,5").path()).unwrap();
    assert_eq!(table.column("device_a"), Ok(Some(0)));
    assert_eq!(table.column("X"), Ok(Some(2)));
    assert_eq!(table.column("z"), Ok(None));
    assert_eq!(table.column("y").unwrap_err().problem, "2 columns are called `y`");
}

#[test]
fn no_row_is_lost_where_the_sample_ends() {
    let rows: Vec<String> = (0..4100).map(|row| format!("{row}|7")).collect();
    assert_eq!(read(&rows.join("\n")), rows.join(" / "));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn quoted_text_reads_back_under_any_delimiter(
        rows in prop::collection::vec(("[a-zé][a-z,;|\t\"\n #]{0,6}[a-z\"]", 0..999, -99.0..99.0), 1..12),
        delimiter in "[,;|\t ]",
    ) {
        let mut saved = ["name", "count", "size"].join(&delimiter);
        let mut expected = "[name|count|size]".to_owned();
        for (name, count, size) in rows {
            saved += &format!("\n\"{}\"{delimiter}{count}{delimiter}{size}", name.replace('"', "\"\""));
            expected += &format!(" / {name}|{count}|{size}");
        }
        prop_assert_eq!(read(&saved), expected);
    }

    #[test]
    fn any_text_gives_rows_in_order_or_an_error_with_a_line(
        content in "(sep=)?[a1.,;|\t \"\n\r#%é-]{0,60}", header: Option<bool>, spaced: bool,
    ) {
        let options = TableOptions { header, delimiter: spaced.then_some(Delimiter::Spaces), ..Default::default() };
        match Table::open_with(file(&content).path(), options) {
            Ok(table) => {
                prop_assert!(table.sample().is_sorted_by(|one, next| one.line() < next.line()));
                prop_assert!(table.sample().iter().all(|row| row.filled_width() > 0));
            }
            Err(error) => prop_assert!(error.line.is_some()),
        }
    }
}
