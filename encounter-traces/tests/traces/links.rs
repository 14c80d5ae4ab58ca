//! An encounter's own rate and latency: from columns, a contact plan, or distance.

use encounter_traces::write_csv;
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::json;

use crate::{assert_mentions, assert_refused, links, listed, load, seeded};

#[test]
fn columns_are_read_in_the_unit_of_their_names() {
    for (names, cells) in [
        ("bits_per_second,latency_seconds", "2000000,0.02"),
        ("rate_mbps,delay_ms", "2,20"),
        ("Bandwidth (kB/s),Latency (ms)", "250,20"),
    ] {
        let content = format!("a,b,start,end,{names}\nx,y,0,9,{cells}\nx,z,1,9,,\ny,z,2,9,0,1\n");
        let loaded = load(content, json!({})).unwrap();
        assert_eq!(links(&loaded.trace), "2000000 2000000 0.02, - - -");
        assert_mentions(&loaded.warning.unwrap(), &["1 row with a weight or a rate of 0"]);
    }
    let bare = "a,b,start,end,rate\nx,y,0,9,5\n";
    assert_mentions(
        &load(bare, json!({})).unwrap().warning.unwrap(),
        &["ignored `rate`", "`bits_per_second`"],
    );
    assert_eq!(
        links(&load(bare, json!({ "columns": { "bits_per_second": "rate" } })).unwrap().trace),
        "5 5 -"
    );
    assert_refused(load("a,b,start,end,bps\nx,y,0,9,-5\n", json!({})), &["line 2", "`-5`"]);
}

#[test]
fn a_direction_keeps_its_rate_whichever_device_is_named_first() {
    let content = "a,b,start,end,bps,return_bits_per_second\nz,y,0,9,1,2\ny,z,10,19,3,4\n";
    assert_eq!(links(&load(content, json!({})).unwrap().trace), "2 1 -, 3 4 -");
}

#[test]
fn a_plans_two_directions_are_one_encounter() {
    let ion = "## begin ionadmin\n1 1 ''\ns\n@ 2024/01/31-09:00:00\na contact +0 +3600 1 1 9\n\
        a contact +0 +60 2 1 1000\na contact +0 +60 1 2 125\na range +0 +3600 1 2 1.5\n\
        a contact 2024/01/31-09:01:00 +90 1 2 10 # The rate falls.\na contact +60 +90 2 1 10 1.0\n\
        a contact +100 +130 3 2 5\na contact +100 +110 2 3 1\na contact +110 +130 2 3 4\nm production 1000000\n";
    let loaded = load(ion, json!({})).unwrap();
    assert_eq!(listed(&loaded.trace), "1-2 0..60, 1-2 60..90, 2-3 100..130");
    assert_eq!(links(&loaded.trace), "1000 8000 1.5, 80 80 1.5, 24 40 -");
    assert_refused(load(ion.replace("@ ", "# "), json!({})), &["line 9", "`@ 2024"]);
    assert_refused(load(format!("{ion}d contact +0 1 2"), json!({})), &["line 15", "delete"]);
    assert_refused(load(ion, json!({ "range_meters": 5 })), &["--range-meters", "Remove it"]);

    let hdtn = r#"{"contacts": [{"source": "2", "dest": 1, "startTime": 0, "endTime": 5, "rate": 3, "owlt": 6},
        {"source": 1, "dest": 3, "startTime": 1, "endTime": 5, "rateBitsPerSec": 0}]}"#;
    let loaded = load(hdtn, json!({})).unwrap();
    assert_eq!(links(&loaded.trace), "3000000 3000000 6, - - -");
    assert_mentions(
        &loaded.warning.unwrap(),
        &["2 one-way contacts", "1 encounter that no message can cross"],
    );
    assert_refused(load(hdtn.replace("\"dest\": 3,", ""), json!({})), &["`contacts[1]`", "`dest`"]);
}

#[test]
fn the_rate_falls_with_the_mean_distance() {
    // The second goes from 0 to 100 m away, and the third stays at the edge.
    let content = "0 0 0\n0 0 0 10 100 0\n0 0 -100\n";
    let section =
        json!({ "range_meters": 100, "edge_bits_per_second": 1, "signal_meters_per_second": 1000 });
    let trace = load(content, section.clone()).unwrap().trace;
    // log₂(1 + 2²) is 2.321928.
    assert!(links(&trace).starts_with("2.321928 2.321928 0.05, 1 1 0.1"), "{}", links(&trace));
    let mut steep = section;
    steep["path_loss_exponent"] = json!(3);
    assert!(links(&load(content, steep).unwrap().trace).starts_with("3.169925 "));
    assert_refused(
        load(content, json!({ "range_meters": 1, "path_loss_exponent": 3 })),
        &["--edge-bits-per-second"],
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_plan_gives_its_passes_in_either_format_and_any_order_and_as_a_csv(
        passes in vec((1..4_u32, 1..4_u32, 1..10_u32, 1..999_u32, 1..999_u32, 0..3_u32), 1..12), turn in 0..24_usize,
    ) {
        let (mut ion, mut hdtn, mut spans, mut rates) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (start, &(a, hop, seconds, there, back, owlt)) in (0..).step_by(10).zip(&passes) {
            let (b, end) = (a + hop, start + seconds);
            for (from, to, rate) in [(a, b, there), (b, a, back)] {
                ion.push(format!("a contact +{start} +{end} {from} {to} {rate}\na range +{start} +{end} {from} {to} {owlt}\n"));
                hdtn.push(json!({ "source": from, "dest": to, "startTime": start, "endTime": end, "rateBitsPerSec": 8 * rate, "owlt": owlt }));
            }
            spans.push(format!("{a}-{b} {start}..{end}"));
            rates.push(format!("{} {} {owlt}", 8 * there, 8 * back));
        }
        ion.rotate_left(turn % hdtn.len());
        hdtn.reverse();
        let mut csv = Vec::new();
        write_csv(&load(ion.concat(), json!({})).unwrap().trace, &mut csv).unwrap();
        for content in [ion.concat().into_bytes(), format!("{:#}", json!({ "contacts": hdtn })).into_bytes(), csv] {
            let trace = load(content, json!({})).unwrap().trace;
            prop_assert_eq!((listed(&trace), links(&trace)), (spans.join(", "), rates.join(", ")));
        }
    }
}
