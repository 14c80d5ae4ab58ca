//! Each reader against a slow model of what its rows mean.

use std::collections::BTreeSet;

use encounter_traces::{Encounter, Trace, TraceError, write_csv};
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::json;

use crate::{listed, load, read_with, seeded};

const DEVICES: u32 = 5;

/// A pair, the lower first, and the 20-second slots that its contact starts and ends at.
type Contact = (u32, u32, u32, u32);

fn contacts() -> impl Strategy<Value = Vec<Contact>> {
    let contact =
        (0..DEVICES, 1..DEVICES, 0..30_u32, 1..4_u32).prop_map(|(a, hop, start, slots)| {
            let b = (a + hop) % DEVICES;
            (a.min(b), a.max(b), start, start + slots)
        });
    vec(contact, 1..30)
}

/// The unbroken runs of slots in which each pair is linked, as `listed` shows them.
pub fn runs(slots: u32, linked: impl Fn(u32, u32, u32) -> bool) -> String {
    let mut runs = BTreeSet::new();
    for (a, b) in (0..DEVICES).flat_map(|b| (0..b).map(move |a| (a, b))) {
        let opens = |&slot: &u32| linked(a, b, slot) && (slot == 0 || !linked(a, b, slot - 1));
        for start in (0..=slots).filter(opens) {
            runs.insert((
                start,
                a,
                b,
                (start..slots).find(|&slot| !linked(a, b, slot)).unwrap_or(slots),
            ));
        }
    }
    let first = runs.first().map_or(0, |run| run.0);
    let show =
        |(start, a, b, end)| format!("{a}-{b} {}..{}", (start - first) * 20, (end - first) * 20);
    runs.into_iter().map(show).collect::<Vec<_>>().join(", ")
}

fn written(format: &str, &(a, b, start, end): &Contact) -> String {
    let each_slot =
        |row: &dyn Fn(u32) -> String| (start + 1..=end).map(|slot| row(slot * 20)).collect();
    match format {
        "tij" => each_slot(&|time| format!("{time} {b} {a}\n")),
        "snap" => each_slot(&|time| format!("{a}\t{b}\t{time}\n")),
        "konect" => each_slot(&|time| format!("{a} {b} 1 {time}\n")),
        "haggle" => format!("{b} {a} {} {} 1 0\n", start * 20, end * 20),
        _ => format!("{} CONN {a} {b} up\n{} CONN {b} {a} down\n", start * 20, end * 20),
    }
}

pub fn assert_valid(trace: &Trace) {
    let bare = Vec::from_iter(trace.encounters().iter().map(|&it| Encounter { link: 0, ..it }));
    assert_eq!(Trace::new(trace.devices(), bare.clone()).unwrap().encounters(), bare);
    assert!(trace.encounters().first().is_none_or(|first| first.start_nanos == 0));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn logs_in_any_order_give_the_union_of_their_intervals(contacts in contacts()) {
        let expected = runs(40, |a, b, slot| {
            contacts.iter().any(|&(x, y, start, end)| (x, y) == (a, b) && (start..end).contains(&slot))
        });
        for format in ["tij", "snap", "konect", "haggle", "one"] {
            let content: String = contacts.iter().map(|contact| written(format, contact)).collect();
            prop_assert_eq!(&read_with(&content, json!({"format": format})), &expected);
            // Left to itself, the reader may ask, but it may not misread.
            match load(&content, json!({})) {
                Ok(loaded) => prop_assert_eq!(&listed(&loaded.trace), &expected, "{}", content),
                Err(error) => prop_assert!(error.to_string().contains("--format"), "{}", error),
            }
        }
    }

    #[test]
    fn positions_give_what_comparing_every_pair_gives(
        steps in vec(vec((-12..12_i32, -12..12_i32), DEVICES as usize), 2..8), range in 1..15_i32,
    ) {
        let mut content = "t,id,x,y\n".to_owned();
        for (step, points) in steps.iter().enumerate().rev() {
            for (device, (x, y)) in points.iter().enumerate() {
                content += &format!("{},{device},{x},{y}\n", step * 20);
            }
        }
        let expected = runs(steps.len() as u32 - 1, |a, b, step| {
            let [one, other] = [a, b].map(|device| steps[step as usize][device as usize]);
            (one.0 - other.0).pow(2) + (one.1 - other.1).pow(2) <= range * range
        });
        prop_assert_eq!(read_with(content, json!({"range_meters": range})), expected);
    }

    #[test]
    fn rows_without_starts_wait_exactly_as_long_as_they_must(contacts in contacts()) {
        let rows = contacts.iter().map(|(a, b, seconds, _)| format!("{a},{b},{seconds}\n"));
        let content = format!("device_a,device_b,duration\n{}", rows.collect::<String>());
        let trace = load(content, json!({})).unwrap().trace;
        prop_assert_eq!(trace.encounters().len(), contacts.len());
        for (row, this) in trace.encounters().iter().enumerate() {
            let waits = trace.encounters()[..row].iter().map(|above| {
                let shares = [above.a, above.b].iter().any(|device| [this.a, this.b].contains(device));
                if shares { above.end_nanos } else { above.start_nanos }
            });
            prop_assert_eq!(this.start_nanos, waits.max().unwrap_or(0));
            prop_assert_eq!(this.duration_nanos(), u64::from(contacts[row].2) * 1_000_000_000);
        }
    }

    #[test]
    fn the_csv_reads_back_to_the_same_trace(
        labels in vec("[a-c=@#%'+-][a-c0-9,;\"\n =é]{0,4}[x-z]", DEVICES as usize),
        rows in vec((0..DEVICES as usize, 0..DEVICES as usize, 0..1_u64 << 58, 0..1_u64 << 40), 0..20),
    ) {
        let mut content = "device_a,device_b,start_ns,duration_ns\n".to_owned();
        for (a, b, start, duration) in rows {
            let [a, b] = [a, b].map(|device| labels[device].replace('"', "\"\""));
            content += &format!("\"{a}\",\"{b}\",{start},{duration}\n");
        }
        let trace = load(content, json!({})).unwrap().trace;
        let mut csv = Vec::new();
        write_csv(&trace, &mut csv).unwrap();
        for record in csv::Reader::from_reader(&csv[..]).into_records() {
            prop_assert!(!record.unwrap().iter().any(|cell| cell.starts_with(['=', '@', '+', '-'])));
        }
        let again = load(csv, json!({})).unwrap().trace;
        prop_assert_eq!(listed(&again), listed(&trace));
        let times = |trace: &Trace| Vec::from_iter(trace.encounters().iter().map(|e| (e.start_nanos, e.end_nanos)));
        prop_assert_eq!(times(&again), times(&trace));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, ..seeded() })]

    #[test]
    fn any_rows_give_a_valid_trace_or_a_refusal(
        header in "|% sym|a b start end|index a b duration|t i j|time id x y|time a b state|0 9 0 9 0 9",
        rows in (1..7_usize).prop_flat_map(|width| vec(vec(
            "[0-3]|[0-3]|[24]0|[24]0|-1|1.5|7e9|1e30|CONN|up|down|ann|2024-01-31|", width), 0..6)),
        format in prop::option::of("csv|swarm|tij|snap|konect|haggle|one|positions|geolife|cabspotting|t-drive|rome"),
        range in prop::option::weighted(0.2, Just(5)),
        delimiter in "[, ]",
    ) {
        let rows: Vec<String> = rows.iter().map(|row| row.join(&delimiter)).collect();
        let content = format!("{}\n{}", header.replace(' ', &delimiter), rows.join("\n"));
        match load(content, json!({"format": format, "range_meters": range})) {
            Ok(loaded) => assert_valid(&loaded.trace),
            Err(error) => prop_assert!(matches!(error, TraceError::File(_) | TraceError::Setting(_))),
        }
    }
}
