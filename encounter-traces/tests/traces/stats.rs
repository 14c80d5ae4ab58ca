use encounter_traces::{Trace, TraceStats};
use serde_json::json;

use crate::load;

fn example() -> TraceStats {
    let content =
        "a,b,start,end\nann,bob,0,50\nann,bob,10,20\nbob,ann,80,90\nbob,cy,5,5\ndi,eve,0,130\n";
    TraceStats::of(&load(content, json!({"extra_devices": ["flo"]})).unwrap().trace)
}

#[test]
fn the_figures_are_those_worked_out_by_hand() {
    let spread = |[min, median, mean, max]: [f64; 4]| json!({"min": min, "median": median, "mean": mean, "p90": max, "p99": max, "max": max});
    let of = |device: &str, degree: u32, encounters: u32| json!({"device": device, "degree": degree, "encounters": encounters});
    let expected = json!({
        "devices": 6, "encounters": 5, "contact_seconds": 200.0, "span_seconds": 130.0, "pairs": 3,
        "zero_length_encounters": 1,
        "duration_seconds": spread([0.0, 10.0, 40.0, 130.0]),
        // From 50 to 80: the encounter inside the first opens no gap.
        "inter_contact_seconds": spread([30.0; 4]),
        "degree": spread([0.0, 1.0, 1.0, 2.0]),
        "encounters_per_device": spread([0.0, 1.0, 10.0 / 6.0, 4.0]),
        "components": 3, "largest_component": 3, "isolated_devices": 1, "isolated_labels": ["flo"],
        "best_connected": [of("bob", 2, 4), of("ann", 1, 3), of("eve", 1, 1)],
        "least_connected": [of("flo", 0, 0), of("cy", 1, 1), of("di", 1, 1)],
    });
    assert_eq!(json!(example()), expected);
}

#[test]
fn the_text_lines_up_in_columns() {
    let expected = "\
devices              6
encounters           5 (1 of zero length)
pairs that meet      3
span                 2 min 10 s
contact time         3 min 20 s (200 s)
components           3 (the largest has 3 devices)
isolated devices     1 (flo)
best connected       bob (degree 2, encounters 4), ann (degree 1, encounters 3), eve (degree 1, encounters 1)
least connected      flo (degree 0, encounters 0), cy (degree 1, encounters 1), di (degree 1, encounters 1)

                      min  median  mean         90%         99%         max
duration              0 s    10 s  40 s  2 min 10 s  2 min 10 s  2 min 10 s
inter-contact time   30 s    30 s  30 s        30 s        30 s        30 s
degree                  0       1     1           2           2           2
encounters a device     0       1   1.7           4           4           4";
    assert_eq!(example().to_string(), expected);
}

#[test]
fn an_empty_trace_has_no_spreads() {
    let stats = TraceStats::of(&Trace::new(0, Vec::new()).unwrap());
    assert_eq!((stats.components, stats.duration_seconds, stats.degree), (0, None, None));
}
