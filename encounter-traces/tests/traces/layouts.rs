use serde_json::json;

use crate::{assert_mentions, assert_refused, labels, load, read, read_with};

#[test]
fn every_layout_gives_the_same_encounters() {
    for content in [
        "index,device_a,device_b,start,duration\n0,7,12,0,40\n1,12,3,80,20\n",
        "end,device_b,start,device_a\n140,7,100,12\n200,3,180,12\n",
        ",encounter index,client1,client2,time_start,time_end\n0,0,7,12,0.0,40.0\n1,0,3,12,80.0,100.0\n",
        "time_start,client1,client2,time_end\n80.0,12.0,3.0,100.0\n0.0,7.0,12.0,40.0\n",
        "20 7 12\n40 12 7\n100 3 12\n",
        "0\t7\t12\tMED\tNUR\n20\t7\t12\tMED\tNUR\n80\t3\t12\tPAT\tNUR\n",
        "20 7 12 2 5\n40 7 12 2 5\n100 3 12 4 5\n",
        ",contact_time,day,id1,id2\n0,0,1,7,12\n1,20,1,7,12\n2,80,1,3,12\n",
        "# timestamp,user_a,user_b,rssi\n20,7,12,-80\n40,7,12,-71\n100,3,12,-90\n",
        "7 12 1372075221\n7 12 1372075241\n3 12 1372075301\n",
        "1372075220000 7 12\n1372075240000 7 12\n1372075300000 3 12\n",
        "% sym positive\n3 12 1 100\n7 12 1 20\n7 12 1 40\n",
        "3 12 1 100\n7 12 1 20\n7 12 1 40\n",
        "0.00 CONN 7 12 up\n40.00 CONN 12 7 down\n80.00 CONN 3 12 UP\n100.00 CONN 3 12 down\n",
        "time,a,b,event\n0,7,12,up\n40,7,12,down\n80,3,12,up\n100,3,12,down\n",
        "3 12 80 100 1 0\n7 12 0 35 1 0\n12 3 85 100 1 0\n12 7 5 40 1 0\n",
        "source,target,Start (ms),End (ms)\n7,12,0,40000\n3,12,80000,100000\n",
    ] {
        assert_eq!(read(content), "7-12 0..40, 3-12 80..100", "{content}");
    }
}

#[test]
fn rows_without_starts_begin_as_soon_as_they_can() {
    // c-d is free at once; a-c waits for a; e-f may not overtake the row above.
    let content = "index,device_a,device_b,duration\n2,a,c,5\n0,a,b,30\n1,c,d,10\n3,e,f,1\n";
    assert_eq!(read(content), "a-b 0..30, c-d 0..10, a-c 30..35, e-f 30..31");
    assert_eq!(read("device_a,device_b,duration\na,b,5\na,b,5\n"), "a-b 0..5, a-b 5..10");
}

#[test]
fn a_start_under_an_unknown_name_is_not_replaced_by_made_up_ones() {
    let content = "device_a,device_b,when,duration\na,b,0,5\na,b,60,5\n";
    assert_refused(load(content, json!({})), &["line 1", "`when` could be it", "trace.columns"]);
    assert_eq!(read_with(content, json!({"columns": {"start": "when"}})), "a-b 0..5, a-b 60..65");
    assert_eq!(read_with(content, json!({"format": "csv"})), "a-b 0..5, a-b 5..10");
}

#[test]
fn a_duration_under_an_unknown_name_is_not_replaced_by_twenty_seconds() {
    let content = "time,node1,node2,length\n0,a,b,50\n";
    assert_refused(load(content, json!({})), &["line 1", "`length` could be it"]);
    assert_eq!(read_with(content, json!({"columns": {"duration": "length"}})), "a-b 0..50");
    assert_eq!(read_with(content, json!({"format": "tij"})), "a-b 0..20");
}

#[test]
fn interval_tables_keep_overlapping_rows_apart_unless_asked() {
    let content = "device_a,device_b,start,end\na,b,0,10\nb,a,5,20\na,b,20,20\n";
    assert_eq!(read(content), "a-b 0..10, a-b 5..20, a-b 20..20");
    assert_eq!(read_with(content, json!({"merge_overlapping": true})), "a-b 0..20");
}

#[test]
fn equal_starts_go_by_index_and_else_by_devices() {
    let rows = "\n1,a,b,0,9\n0,c,d,0,5\n";
    assert_eq!(read(format!("index,device_a,device_b,start,end{rows}")), "c-d 0..5, a-b 0..9");
    assert_eq!(read(format!("room,device_a,device_b,start,end{rows}")), "a-b 0..9, c-d 0..5");
}

#[test]
fn devices_are_numbered_in_natural_order() {
    let content = "device_a,device_b,start,end\nn10,10,0,1\nn2,9,0,1\n007,7,0,1\nm,n02,0,1\n";
    let trace = load(content, json!({})).unwrap().trace;
    assert_eq!(labels(&trace), "7 9 10 007 m n02 n2 n10");
    assert_eq!((trace.device("n2"), trace.device("n3")), (Some(6), None));
}

#[test]
fn unix_times_keep_their_nanoseconds() {
    let content = "a,b,start,end\nx,y,1700000000.000000001,1700000000.000000004\n";
    assert_eq!(load(content, json!({})).unwrap().trace.encounters()[0].end_nanos, 3);
}

#[test]
fn a_link_of_the_one_lasts_until_as_many_downs_as_ups() {
    let content = "0 CONN a b down\n0 CONN a b up\n5 CONN a b up\n10 CONN a b down\n\
                   12 C M1 a b 100\n20 CONN a b down\n25 CONN a c up\n30 CONN b c up\n40 CONN b c down\n";
    let loaded = load(content, json!({})).unwrap();
    assert_eq!(crate::listed(&loaded.trace), "a-b 0..20, a-c 25..40, b-c 30..40");
    let fixes = ["skipped 1 event", "dropped 1 `down`", "closed 1 link"];
    assert_mentions(&loaded.warning.unwrap(), &fixes);
}

#[test]
fn positions_become_encounters_by_the_radio_range() {
    // Device 1 is 5 m from 0 at 10 s and 20 s. Device 2 appears beside 0 at 20 s, and is
    // gone at 30 s.
    let rows = "0 0 0 0\n0 1 30 0\n10 1 3 4\n20 1 -3 -4\n20 2 4 0\n30 1 -6 0\n40 0 0 1\n";
    let content = format!("0 40 -10 30 -10 10\n{rows}");
    assert_refused(load(&content, json!({})), &["`trace.range_meters` (--range-meters)"]);
    for content in [content, format!("time id x y\n{rows}"), rows.to_owned()] {
        assert_eq!(read_with(content, json!({"range_meters": 5})), "0-1 0..20, 0-2 10..20");
    }
}

#[test]
fn three_columns_that_read_two_ways_are_refused_until_the_format_is_given() {
    let content = "1 2 3\n2 3 1\n";
    assert_refused(load(content, json!({})), &["`t i j` or `i j t`", "`trace.format` (--format)"]);
    assert_eq!(read_with(content, json!({"format": "tij"})), "2-3 0..20, 1-3 1..21");
    assert_eq!(read_with(content, json!({"format": "snap"})), "2-3 0..20, 1-2 2..22");
}

#[test]
fn a_choice_between_two_readings_comes_with_its_evidence() {
    for (content, evidence) in [
        ("20 1 2\n40 1 2\n", "`t i j`, because the first column moves in steps of 20"),
        ("1 2 0.5\n2 3 1.5\n", "`i j t`, because the third column has fractions"),
        ("3 ann bob\n", "`t i j`, because the first column is the only one"),
        ("1 2 107\n2 3 311\n", "`i j t`, because the third column covers another range"),
    ] {
        assert_mentions(&load(content, json!({})).unwrap().notes.join("\n"), &[evidence]);
    }
}

#[test]
fn a_list_sorted_by_device_is_judged_by_all_its_rows() {
    // In the first 2,000 rows the devices stay below 8, and only the later columns look alike.
    let row = |row: u32| format!("{} {} {}\n", row / 250, row * 7 % 41, row * 11 % 43);
    let content: String = (0..10_000).map(row).collect();
    assert_refused(load(content, json!({})), &["`t i j` or `i j t`"]);
}

#[test]
fn a_fourth_column_is_an_end_only_if_it_follows_the_start() {
    let rows = |last: fn(u32) -> u32| -> String {
        (0..10).map(|row| format!("1 2 {} {}\n", row * 100, last(row))).collect()
    };
    assert!(read(rows(|row| row * 100 + 7)).starts_with("1-2 0..7, 1-2 100..107"));
    for durations in [rows(|_| 7), rows(|_| 1000), "0 1 2 10\n20 2 3 15\n".to_owned()] {
        assert_refused(load(durations, json!({})), &["an end, a duration", "--columns"]);
    }
}

#[test]
fn any_table_is_read_once_its_columns_and_unit_are_named() {
    let content = "Who,Whom,From when,How long\nann,bob,1,0.5\n";
    assert_refused(load(content, json!({})), &["line 1", "the two devices", "trace.columns"]);
    let columns = json!({"device_a": "who", "device_b": 1, "start": "from_when", "duration": -1});
    assert_eq!(
        read_with(content, json!({"columns": columns, "time_unit": "minutes"})),
        "ann-bob 0..30"
    );
}

#[test]
fn a_sighting_lasts_the_scanning_period() {
    let scans =
        |step: u32| -> String { (1..=12).map(|scan| format!("{} a b\n", scan * step)).collect() };
    assert_eq!(read(scans(300)), "a-b 0..3600");
    assert_eq!(
        read_with("10 a b\n15 a b\n", json!({"resolution_seconds": 0})),
        "a-b 0..0, a-b 5..5"
    );
    assert_refused(load(scans(20_000), json!({})), &["may be milliseconds", "--time-unit"]);
    assert_eq!(read_with(scans(20_000), json!({"time_unit": "milliseconds"})), "a-b 0..240");
    let irregular = load("3 a b\n50 a b\n", json!({})).unwrap();
    assert_mentions(&irregular.warning.unwrap(), &["assumed", "20 s", "resolution_seconds"]);
}

#[test]
fn one_warning_counts_all_that_was_dropped_or_mended() {
    let content = "a,b,start,end\nx,y,5,9\nz,z,6,7\ny,x,5,9\nx,y,1,2\nx,x,1,2\n";
    let loaded = load(content, json!({})).unwrap();
    assert_eq!(
        (&*crate::listed(&loaded.trace), &*labels(&loaded.trace)),
        ("x-y 0..1, x-y 4..8", "x y z")
    );
    let counts = ["2 self-contacts (first at line 3)", "sorted 2 rows", "dropped 1 duplicate row"];
    assert_mentions(&loaded.warning.unwrap(), &counts);
    assert_eq!(load("a,b,start,end\nx,y,5,9\n", json!({})).unwrap().warning, None);
}

#[test]
fn a_repeated_row_is_a_duplicate_unless_it_has_its_own_index() {
    let content = "index,device_a,device_b,start,end\n0,a,b,0,5\n0,a,b,0,5\n1,a,b,0,5\n";
    let loaded = load(content, json!({})).unwrap();
    assert_eq!(loaded.trace.encounters().len(), 2);
    assert_mentions(&loaded.warning.unwrap(), &["dropped 1 duplicate", "kept 1 duplicate"]);
}

#[test]
fn a_swarm_interval_may_begin_before_zero() {
    assert_eq!(
        read("time_start,client1,client2,time_end\n-20,1,2,0\n20,1,2,40\n"),
        "1-2 0..20, 1-2 40..60"
    );
}

#[test]
fn a_car_that_has_left_does_not_stay_parked() {
    let content = "time,id,x,y\n0,a,0,0\n10,a,200,0\n100,b,0,0\n110,b,200,0\n120,c,5000,0\n";
    assert_eq!(read_with(content, json!({"range_meters": 50})), "");
}
