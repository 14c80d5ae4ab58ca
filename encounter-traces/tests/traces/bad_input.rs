use encounter_traces::{Encounter, Trace, TraceSettings};
use serde_json::json;

use crate::{assert_refused, file, listed, load, load_section};

#[test]
fn a_bad_row_is_refused_with_its_line_and_its_cause() {
    for (row, cause) in [
        ("a,b,NaN,5", "the start `NaN` is not a finite number"),
        ("a,b,0,inf", "the duration `inf` is not a finite number"),
        ("a,b,-1,5", "the start `-1` is negative"),
        ("a,b,0,-5", "the duration `-5` is negative"),
        ("a,b,1e300,5", "the start `1e300` is too large"),
        ("a,b,9000000000,5", "longer than 253 years"),
        ("a,b,0,9000000000", "longer than 253 years"),
        ("a,b,soon,5", "the start `soon` is not a number"),
        ("a,b,2024-01-31,5", "cannot be read for sure"),
        ("a,b,7", "the duration is missing"),
        ("a,,0,5", "a device is missing"),
        ("a,#N/A,0,5", "stands where a device should"),
        ("a,b,12,5,20", "5 cells where the header has 4"),
        ("a,\"b,0,5", "quote"),
    ] {
        let content = format!("device_a,device_b,start,duration\na,b,0,5\n\n{row}\nb,c,9,5\n");
        assert_refused(load(content, json!({})), &["line 4", cause]);
    }
}

#[test]
fn every_layout_refuses_its_own_bad_rows() {
    for (content, cause) in [
        ("20 1 2\n-20 1 2\n40 1 2\n", "is negative"),
        ("20 1 2\n40 1\n60 1 2\n", "2 cells where the others have 3"),
        ("0 CONN 1 2 up\n5 CONN 1 2 sideways\n", "neither `up` nor `down`"),
        ("0 CONN 1 2 up\n5 CON 1 2 down\n", "not one of The ONE's events"),
        ("a,b,start,end\nx,y,9,5\n", "name it as `duration`"),
        ("a,b,start,end,duration\nx,y,0,5,9\n", "disagree"),
        ("index,a,b,duration\n0.5,x,y,1\n", "not a whole number"),
        ("a,b,start,end\nx,y,01/02/2024,02/02/2024\n", "its day or its month first"),
        ("a,b,start,end\nx,y,2024-01-31T09:00Z,2024-01-31T10:00\n", "UTC offset"),
    ] {
        assert_refused(load(content, json!({})), &["line 2", cause]);
    }
}

#[test]
fn a_file_that_is_no_trace_says_what_it_lacks() {
    for (content, cause) in [
        ("", "no rows"),
        ("1 2\n2 3\n", "edge_list"),
        ("a,b,start\nx,y,1\n", "an end or a duration"),
        ("a,b,start,start,end\nx,y,1,2,3\n", "two columns are called `start`"),
        ("time,id,lat,lon\n0,x,45.7,4.8\n", "--range-meters"),
        ("2013-06-24 08:00:20 1 2\n2013-06-24 08:00:40 1 2\n", "in two cells"),
        ("a,b,start,duration\nc,d,soon,long\nx,y,0,5\n", "line 2: the start `soon`"),
        ("<!DOCTYPE html>\n<html>\n", "a web page"),
        ("version https://git-lfs.github.com/spec/v1\nsize 1234\n", "git lfs pull"),
        ("{\n  \"seed\": 1\n}\n", "this is JSON"),
        ("% bip unweighted\n1 1 1 20\n", "bipartite"),
        ("a,b,start,duration\nx,y,1700000000000,20\n", "the duration shows no unit"),
    ] {
        assert_refused(load(content, json!({})), &[cause]);
    }
}

#[test]
fn a_setting_that_would_have_no_effect_is_refused() {
    let content = "device_a,device_b,start_s,end_s\na,b,0,5\n";
    for (section, key) in [
        (json!({"encounters": 5}), "`trace.encounters` (--encounters)"),
        (json!({"seed": 5}), "trace.seed"),
        (json!({"range_meters": 5}), "trace.range_meters"),
        (json!({"resolution_seconds": 5}), "trace.resolution_seconds"),
        (json!({"time_unit": "hours"}), "trace.time_unit"),
        (json!({"columns": {"start": "begin"}}), "no column `begin`"),
        (json!({"columns": {"start": 4}}), "a position from 0 to 3"),
        (json!({"columns": {"start": 2, "end": 2}}), "are one column"),
        (json!({"generate": "random"}), "exactly one of"),
    ] {
        assert_refused(load(content, section), &[key]);
    }
    assert_refused(load_section(json!({})), &["exactly one of"]);
}

#[test]
fn the_schemas_bounds_hold_without_the_schema() {
    let schema = schemars::schema_for!(TraceSettings).to_value();
    let sources = ["random", "levy_walk", "community"].map(|kind| json!({"generate": kind}));
    for (key, property) in schema["properties"].as_object().unwrap() {
        let Some(maximum) = property["maximum"].as_f64() else { continue };
        let accepts = |value: f64| {
            sources.iter().cloned().chain([json!({"path": "x", "edge_bits_per_second": 1})]).any(
                |mut section| {
                    section[key] = json!(value as u64);
                    serde_json::from_value::<TraceSettings>(section).unwrap().check().is_ok()
                },
            )
        };
        assert!(accepts(maximum) && !accepts(maximum + 1.0), "{key}");
    }
}

#[test]
fn settings_are_written_as_they_were_given() {
    let section = json!({"path": "x", "columns": {"time": -1, "device_a": "who"}, "keep_devices": [1, "ann"]});
    let settings: TraceSettings = serde_json::from_value(section.clone()).unwrap();
    assert_eq!(json!(settings), section);
}

#[test]
fn a_named_trace_comes_through_fetch_and_a_failed_download_is_not_bad_input() {
    let copy = file("20 1 2\n");
    let settings: TraceSettings =
        serde_json::from_value(json!({"name": "workplace-2013"})).unwrap();
    let fetch = |name: &str| {
        (name == "workplace-2013").then(|| copy.path().into()).ok_or_else(|| "".into())
    };
    assert_eq!(settings.load(1, &fetch).unwrap().files, [copy.path()]);
    assert!(!load_section(json!({"name": "sfhh"})).unwrap_err().is_bad_input());
}

#[test]
fn a_trace_made_in_code_is_checked_and_sorted() {
    let at = |a, b, start: u64, end: u64| Encounter {
        a,
        b,
        start_nanos: start * 1_000_000_000,
        end_nanos: end * 1_000_000_000,
        link: 0,
    };
    let trace = Trace::new(4, vec![at(0, 1, 9, 9), at(2, 1, 5, 7), at(0, 1, 5, 6)]).unwrap();
    assert_eq!((trace.devices(), &*listed(&trace)), (4, "2-1 5..7, 0-1 5..6, 0-1 9..9"));
    assert_refused(
        Trace::new(2, vec![at(0, 1, 0, 1), at(0, 2, 0, 1)]),
        &["encounter 1", "device 2"],
    );
    assert_refused(Trace::new(2, vec![at(1, 1, 0, 1)]), &["itself"]);
    assert_refused(Trace::new(2, vec![at(0, 1, 2, 1)]), &["before it starts"]);
    assert_refused(Trace::new(2, vec![at(0, 1, 0, 10_000_000_000)]), &["292 years"]);
}
