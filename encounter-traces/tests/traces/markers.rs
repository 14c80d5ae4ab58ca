//! Numbers that are no device, no contact, no duration or no second.

use encounter_traces::{TopologySettings, TraceError};
use serde_json::json;

use crate::{assert_mentions, assert_refused, file, labels, listed, load, read, read_with};

#[test]
fn a_few_negative_labels_stand_for_nobody_and_hashes_do_not() {
    let scans = "a,b,start,end\n1,-1,0,5\n2,3,10,15\n4,-2,20,25\n";
    let loaded = load(scans, json!({})).unwrap();
    assert_eq!((&*labels(&loaded.trace), &*listed(&loaded.trace)), ("1 2 3 4", "2-3 0..5"));
    assert_mentions(&loaded.warning.unwrap(), &["--negative-labels", "2 encounters with nobody"]);
    assert_eq!(load(scans, json!({ "negative_labels": "devices" })).unwrap().trace.devices(), 6);
    assert_eq!(read("a,b,start,end\n81723,-90210,0,5\n"), "81723--90210 0..5");
    let first = "a,b,start,end\n-1,2,0,5\n2,3,10,15\n";
    assert_refused(load(first, json!({})), &["--negative-labels"]);
    assert_eq!(read_with(first, json!({ "negative_labels": "nobody" })), "2-3 0..5");
}

#[test]
fn a_weight_of_zero_is_no_contact() {
    for content in [
        "% sym\n1 2 1 20\n1 3 0 40\n",
        "t,i,j,weight\n20,1,2,0.5\n40,1,3,0.0\n",
        "i,j,start,end,Weight\n1,2,0,20,7\n1,3,5,9,0\n",
    ] {
        let trace = load(content, json!({})).unwrap().trace;
        assert_eq!((trace.devices(), &*listed(&trace)), (3, "1-2 0..20"));
    }
}

#[test]
fn unix_times_are_never_durations() {
    let content = "0 3 1300000000 1300000060\n1 4 1300000500 1300000560\n";
    assert_eq!(read(content), "0-3 0..60, 1-4 500..560");
    let columns = json!({ "columns": { "device_a": 0, "device_b": 1, "start": 2, "duration": 3 } });
    assert_refused(load(content, columns), &["decades", "`end=3`"]);
    let named = format!("a b start duration\n{content}");
    assert_refused(load(&named, json!({})), &["`end=3`"]);
    assert_eq!(read_with(named, json!({ "columns": { "end": 3 } })), read(content));
    assert_eq!(read("a,b,start,duration\n0,1,0,1e9\n"), "0-1 0..1000000000");
}

#[test]
fn a_scanning_step_stands_for_so_many_seconds() {
    let content = "time_step,user1_id,user2_id,distance_m\n1,7,8,3\n2,7,8,4\n4,7,8,4\n";
    assert_refused(load(content, json!({})), &["`time_step` counts steps", "--step-seconds"]);
    assert_eq!(read_with(content, json!({ "step_seconds": 300 })), "7-8 0..600, 7-8 900..1200");
    let dated = "a,b,start,end\nx,y,2024-01-31,2024-02-01\n";
    assert_refused(load(dated, json!({ "step_seconds": 300 })), &["--step-seconds", "Remove it"]);
}

#[test]
fn a_first_line_may_count_the_devices_of_a_trace() {
    let rows = "20 0 1\n40 1 2\n";
    assert_eq!(labels(&load(format!("4\n{rows}"), json!({})).unwrap().trace), "0 1 2 3");
    assert_eq!(read(format!("# Contacts\n3 2\n{rows}")), read(rows));
    assert_refused(load(format!("2013\n{rows}"), json!({})), &["line 1", "--devices"]);
    assert_eq!(read_with(format!("2013\n{rows}"), json!({ "devices": 3 })), read(rows));
}

/// Its devices and links.
fn graph(content: &str, devices: Option<usize>) -> Result<(usize, usize), TraceError> {
    let file = file(content);
    let topology = TopologySettings::EdgeList { path: file.path().to_owned(), devices }.build(1)?;
    let ends = (0..topology.devices() as u32).map(|device| topology.graph(0).degree(device));
    Ok((topology.devices(), ends.sum::<usize>() / 2))
}

#[test]
fn an_edge_list_may_have_counts_and_markers() {
    let square = "1 2\n2 3\n3 4\n4 1\n";
    for (first, devices) in [("4", 4), ("5,", 5), ("4 4", 4), ("%%MatrixMarket\n5 5 4", 5)] {
        assert_eq!(graph(&format!("{first}\n{square}"), None).unwrap(), (devices, 4), "{first}");
    }
    assert_eq!(graph(&format!("4 6\n{square}1 3\n2 4\n"), None).unwrap(), (4, 6));
    let either = "3 2\n2 1\n1 0\n";
    assert_refused(graph(either, None), &["line 1", "`topology.devices` to 3"]);
    assert_eq!([3, 4].map(|it| graph(either, Some(it)).unwrap()), [(3, 2), (4, 3)]);
    assert_eq!(graph("0 -1\n1 0\n2 0\n", None).unwrap(), (3, 2));
}

#[test]
fn a_mark_at_the_end_of_each_row_is_no_cell() {
    for content in
        ["a,b,start,end;\nx,y,0,9.5;\ny,z,1,2;\n", "a b start end\nx y 0 9.5;\ny z 1 2 ;\n"]
    {
        assert_eq!(read(content), "x-y 0..9.5, y-z 1..2");
    }
}
