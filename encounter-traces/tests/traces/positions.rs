//! Sampled positions: degrees, coming and going, interpolation and fixed devices.

use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{
    assert_mentions, assert_refused, labels, listed, load, load_section, read_with, seeded,
};

fn range(meters: f64) -> Value {
    json!({ "range_meters": meters })
}

fn with(mut section: Value, key: &str, value: impl Into<Value>) -> Value {
    section[key] = value.into();
    section
}

#[test]
fn degrees_are_measured_on_the_earth() {
    // A thousandth of a degree is 111.195 m along a meridian or the equator, and half that along the 60th parallel.
    for ([north, east], [other_north, other_east], meters) in [
        ([45.0, 10.0], [45.001, 10.0], 111.195),
        ([60.0, 10.0], [60.0, 10.001], 55.598),
        ([0.0, 179.9995], [0.0, -179.9995], 111.195),
        ([89.9995, 0.0], [89.9995, 180.0], 111.195),
        ([0.0, 10.0], [0.0, 100.0], 10_007_557.221),
    ] {
        let rows = |time| format!("{time},a,{north},{east}\n{time},b,{other_north},{other_east}\n");
        let content = format!("time,id,Latitude,lng\n{}{}", rows(0), rows(10));
        assert_eq!(read_with(&content, range(meters + 0.01)), "a-b 0..10");
        assert_eq!(read_with(&content, range(meters - 0.01)), "");
    }
}

#[test]
fn degrees_are_never_taken_for_meters() {
    // 78.6 m apart from west to east. With the two swapped it would be 109.5 m.
    let rows = "0,a,10.1,45.1\n0,b,10.101,45.1\n60,a,10.1001,45.1\n60,b,10.1011,45.1\n";
    let (named, bare) = (format!("t,id,lon,lat\n{rows}"), format!("t,id,x,y\n{rows}"));
    let told = |columns| with(range(90.0), "columns", columns);
    for (content, section) in [
        (&*named, told(json!({ "x": "lon", "y": "lat" }))),
        (&named, told(json!({ "x": "lat", "y": "lon" }))),
        (&bare, with(range(90.0), "coordinates", "degrees")),
        (&bare, told(json!({ "longitude": "x", "latitude": "y" }))),
    ] {
        assert_eq!(read_with(content, section.clone()), "a-b 0..60");
        assert_eq!(read_with(content, with(section, "range_meters", 70)), "");
    }
    assert_eq!(read_with(&bare, told(json!({ "longitude": "y", "latitude": "x" }))), "");
    for content in [&*bare, rows] {
        for meters in [90.0, 1e-4] {
            assert_refused(load(content, range(meters)), &["may be degrees", "--coordinates"]);
        }
        assert_eq!(read_with(content, with(range(1.0), "coordinates", "meters")), "a-b 0..60");
    }
}

#[test]
fn a_receivers_glitches_are_dropped_and_meters_under_the_names_of_degrees_refused() {
    let rows: String = (0..200).map(|t| format!("{t},a,40.1,116.1\n{t},b,40.1,116.1\n")).collect();
    let loaded =
        load(format!("t,id,lat,lon\n{rows}50.5,a,0,0\n60.5,a,96.1,116.1\n"), range(5.0)).unwrap();
    assert_eq!(listed(&loaded.trace), "a-b 0..199");
    assert_mentions(&loaded.warning.unwrap(), &["1 position at 0°", "1 position outside"]);
    let projected = "t,id,lat,lon\n0,a,4000,500\n0,b,4003,504\n";
    assert_refused(load(projected, range(5.0)), &["line 2", "--coordinates", "`meters`"]);
    assert_eq!(read_with(projected, with(range(5.0), "coordinates", "meters")), "a-b 0..0");
}

#[test]
fn the_public_taxi_traces_are_known_without_a_header() {
    // The second taxi is 55.6 m north of the first, and then 556 m.
    let rows = |row: &dyn Fn(u32, u32, &str) -> String| {
        [(1, 0, "8"), (2, 0, "8005"), (1, 1, "8"), (2, 1, "805")]
            .map(|(id, minute, north)| row(id, minute, north))
            .concat()
    };
    let beijing =
        rows(&|id, minute, north| format!("{id},2008-02-02 15:3{minute}:08,116.5,39.{north}\n"));
    let rome = rows(&|id, minute, north| {
        format!("{id};2014-02-01 00:0{minute}:00.739166+01;POINT(41.{north} 12.5)\n")
    });
    let standard =
        rows(&|id, minute, north| format!("{id},01.02.2024,9:0{minute},POINT (12.5 41.{north})\n"));
    let standard = (
        format!("vehicle,date,time,geometry\n{standard}"),
        with(range(56.0), "coordinates", "degrees"),
    );
    for (content, section) in [(beijing, range(56.0)), (rome, range(56.0)), standard] {
        assert_eq!(read_with(&content, section.clone()), "1-2 0..60");
        assert_eq!(read_with(&content, with(section, "range_meters", 55)), "");
    }
    let either =
        rows(&|id, minute, north| format!("{id},2008-02-02 15:3{minute}:08,12.5,41.{north}\n"));
    assert_refused(load(&either, range(56.0)), &["device=0,time=1,latitude=2,longitude=3"]);
    let columns = json!({ "device": 0, "time": 1, "latitude": 3, "longitude": 2 });
    assert_eq!(read_with(&either, with(range(56.0), "columns", columns)), "1-2 0..60");
}

#[test]
fn a_position_lapses_after_a_time_that_the_sampling_suggests() {
    let present = |id: &str, times: &[u32]| {
        times.iter().map(|t| format!("{t},{id},0,0\n")).collect::<String>()
    };
    let all = Vec::from_iter((0..=200).step_by(10));
    let content =
        format!("t,id,x,y\n{}{}", present("a", &all), present("b", &[0, 10, 30, 40, 150, 160]));
    assert_eq!(read_with(&content, range(5.0)), "a-b 0..70, a-b 150..170");
    let stale = |seconds| with(range(5.0), "stale_seconds", seconds);
    assert_eq!(read_with(&content, stale(15)), "a-b 0..25, a-b 30..55, a-b 150..175");
    assert_eq!(read_with(&content, stale(1000)), "a-b 0..200");
    let slow = format!("t,id,x,y\n{}{}", present("a", &all), present("b", &[0, 50, 100, 150, 200]));
    assert_eq!(read_with(slow, range(5.0)), "a-b 0..200");
}

/// Rows from the time, the device, and how far north of the first it is: 55.6 m for 20 s, and then 556 m.
fn parting(row: impl Fn(u32, u32, f64) -> String) -> String {
    let north = |time, id| f64::from(id) * if time < 20 { 0.0005 } else { 0.005 };
    let moments = (0..100).step_by(10).flat_map(|time| [(time, 0), (time, 1)]);
    moments.map(|(time, id)| row(time, id, north(time, id)) + "\n").collect()
}

#[test]
fn degrees_are_found_beside_a_grid_in_ten_millionths_and_with_hemispheres() {
    for (header, rows) in [
        ("t,id,x,y,lat,lon", parting(|t, id, north| format!("{t},{id},1,1,{},9", 45.0 + north))),
        (
            "t,id,latitudeE7,longitudeE7",
            parting(|t, id, north| format!("{t},{id},{:.0},90000000", 1e7 * (45.0 + north))),
        ),
        (
            "t,id,lat,NS,lon,EW",
            parting(|t, id, north| {
                format!("{t},{id},{},{},9,W", (north - 0.00025).abs(), ["S", "N"][id as usize])
            }),
        ),
        ("t,id,x_km,y_km", parting(|t, id, north| format!("{t},{id},0,{}", 111.195 * north))),
    ] {
        let content = format!("{header}\n{rows}");
        assert_eq!(
            [56.0, 55.0].map(|it| read_with(&content, range(it))),
            ["0-1 0..20", ""],
            "{header}"
        );
    }
}

#[test]
fn neither_a_marker_nor_a_format_of_meters_hides_degrees() {
    let marked = "t,id,x,y\n0,a,11.5,48.1\n0,b,11.9,48.5\n10,a,11.5,48.1\n10,b,-999,-999\n";
    let waypoints = "0 11.5 48.1 100 11.5 48.1\n0 11.9 48.5 100 11.9 48.6\n";
    let ns2 = "$node_(0) set X_ 11.5\n$node_(0) set Y_ 48.1\n$node_(1) set X_ 11.6\n$node_(1) set Y_ 48.2\n";
    for content in [marked, waypoints, ns2] {
        assert_refused(load(content, range(100.0)), &["may be degrees", "--coordinates"]);
        assert!(read_with(content, with(range(100.0), "coordinates", "meters")).contains(" 0.."));
    }
    let degrees = with(range(100.0), "coordinates", "degrees");
    assert_eq!(read_with(marked, degrees.clone()), "");
    assert_refused(load(waypoints, degrees), &["only meters"]);
}

#[test]
fn a_rows_or_a_trips_id_is_not_taken_for_the_device() {
    let table = |name: &str, id: fn(u32, u32) -> u32| {
        let rows = parting(|t, car, north| format!("{},{t},{car},{},9", id(t, car), 45.0 + north));
        format!("id,time,{name},lat,lon\n{rows}")
    };
    assert_eq!(read_with(table("vehicle_id", |t, car| t + car), range(56.0)), "0-1 0..20");
    for (name, content) in [
        ("plate", table("plate", |t, car| t + car)),
        ("taxi", table("taxi", |t, car| t / 50 * 2 + car)),
    ] {
        assert_refused(load(&content, range(56.0)), &["--columns device="]);
        assert_eq!(
            read_with(&content, with(range(56.0), "columns", json!({ "device": name }))),
            "0-1 0..20"
        );
    }
}

#[test]
fn positions_in_another_order_or_under_other_names_get_advice_for_positions() {
    let rows = parting(|t, id, north| format!("{id} {t} 500 {}", 111_195.0 * north));
    assert_refused(load(&rows, range(56.0)), &["device=0,time=1"]);
    let columns = json!({ "device": 0, "time": 1, "x": 2, "y": 3 });
    assert_eq!(read_with(&rows, with(range(56.0), "columns", columns)), "0-1 0..20");
    assert_refused(load(format!("id t easting northing\n{rows}"), range(56.0)), &["x=…,y=…"]);
    let late = "0 100 0 100 100 0\n20 100 50 100 100 50\n";
    assert_refused(load(late, range(56.0)), &["`bonnmotion`"]);
    assert_eq!(read_with(late, with(range(56.0), "format", "bonnmotion")), "0-1 0..80");
}

const PASSING: &str = "t,id,x,y\n0,a,-300,0\n0,b,300,30\n20,a,300,0\n20,b,-300,30\n";

#[test]
fn two_fast_cars_meet_between_their_samples() {
    let loaded = load(PASSING, range(50.0)).unwrap();
    assert_eq!(listed(&loaded.trace), "");
    assert_mentions(&loaded.warning.unwrap(), &["--interpolate"]);
    // 30 m apart across, they are in range over 80 m along, at 60 m/s.
    assert_eq!(read_with(PASSING, with(range(50.0), "interpolate", true)), "a-b 0..1.333334");
    // A ship passes a buoy on the date line, at 11.1195 m/s.
    let ship = "t,id,lat,lon\n0,ship,0,179.5\n10000,ship,0,-179.5\n";
    let buoy = json!({ "buoy": { "latitude": 0, "longitude": 180 } });
    let section = with(with(range(1111.95), "interpolate", true), "fixed_devices", buoy);
    let trace = load(ship, section).unwrap().trace;
    assert_eq!((trace.encounters().len(), (trace.end_nanos() as f64 / 1e9).round()), (1, 200.0));
}

#[test]
fn heights_count_in_meters() {
    let drones = "t,id,x,y,z\n0,a,0,0,0\n0,b,3,0,4\n0,c,0,0,-6\n";
    assert_eq!(read_with(drones, range(5.0)), "a-b 0..0");
}

#[test]
fn fixed_devices_stand_among_those_of_a_file_or_a_generator() {
    let fixed = |places| with(with(range(30.0), "interpolate", true), "fixed_devices", places);
    let trace = load(PASSING, fixed(json!({ "Gate": { "x": -150, "y": -18 } }))).unwrap().trace;
    // The first car is within 24 m along of it from 4.2 s to 5.8 s, and grazes the second at 10 s.
    assert_eq!((&*labels(&trace), &listed(&trace)[..20]), ("Gate a b", "Gate-a 0..1.6, a-b 5"));
    assert_refused(
        load(PASSING, fixed(json!({ "a": { "x": 0, "y": 0 } }))),
        &["`a`", "Choose another"],
    );
    assert_refused(
        load(PASSING, fixed(json!({ "c": { "latitude": 0, "longitude": 0 } }))),
        &["`x` and `y`"],
    );

    let walk = json!({ "generate": "random_waypoint", "devices": 5, "side_meters": 50, "span_seconds": 600 });
    let alone = load_section(walk.clone()).unwrap().trace;
    let trace = load_section(with(walk, "fixed_devices", json!({ "hub": { "x": 25, "y": 25 } })))
        .unwrap()
        .trace;
    let lengths = |trace: &encounter_traces::Trace| {
        Vec::from_iter(
            trace
                .encounters()
                .iter()
                .filter(|it| it.b < 5)
                .map(|it| (it.a, it.b, it.duration_nanos())),
        )
    };
    assert_eq!((&*labels(&trace), lengths(&trace)), ("0 1 2 3 4 hub", lengths(&alone)));
    assert!(trace.encounters().len() > alone.encounters().len());
}

#[test]
fn the_kept_positions_follow_the_cuts_and_stay_few() {
    // The car goes at 1 m/s, and is in range of the post from 100 s to 300 s.
    let content = "t,id,x,y\n0,ant,5000,0\n0,car,0,0\n400,car,400,0\n";
    let section = json!({ "range_meters": 100, "interpolate": true, "fixed_devices": { "post": { "x": 200, "y": 0 } },
        "drop_devices": ["ant"], "from_seconds": 50, "repeat": 2 });
    let trace = load(content, section).unwrap().trace;
    assert_eq!(listed(&trace), "car-post 0..150, car-post 150..300");
    assert!(trace.positions().len() > 900);
    for position in trace.positions() {
        let seconds = position.nanos as f64 / 1e9;
        let expected = [150.0 + seconds - if seconds > 150.0 { 150.0 } else { 0.0 }, 200.0]
            [position.device as usize];
        assert!((position.x - expected).abs() < 1e-6, "{position:?}");
    }
    let crowd = json!({ "generate": "random_walk", "devices": 6000, "span_seconds": 5 });
    assert!((40_000..=50_000).contains(&load_section(crowd).unwrap().trace.positions().len()));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn interpolation_gives_what_comparing_every_pair_at_many_moments_gives(
        ways in vec((0..40_u32, vec((1..20_u32, -60..60_i32, -60..60_i32), 1..6)), 2..6),
        meters in 5..40_u32,
    ) {
        let mut tracks = Vec::from_iter(ways.iter().map(|(first, steps)| {
            let mut time = *first;
            Vec::from_iter(steps.iter().map(|&(gap, x, y)| { time += gap; [time.into(), f64::from(x), f64::from(y)] }))
        }));
        // Two that stand far off make the trace begin at time 0.
        let mut content = "t,id,x,y\n0,x,999,0\n0,y,999,0\n".to_owned();
        for (id, track) in tracks.iter().enumerate() {
            content.extend(track.iter().map(|[t, x, y]| format!("{t},{id},{x},{y}\n")));
        }
        // With so long a life, a last position holds until the file's end.
        let end = tracks.iter().flatten().map(|fix| fix[0]).fold(0.0, f64::max);
        for track in tracks.iter_mut().filter(|it| it[it.len() - 1][0] < end) {
            track.push([end, track[track.len() - 1][1], track[track.len() - 1][2]]);
        }
        let columns = json!({ "device": "id" });
        let section = json!({ "range_meters": meters, "interpolate": true, "stale_seconds": 200, "columns": columns });
        let trace = load(content, section).unwrap().trace;
        crate::movements::assert_agrees(&trace, &tracks, meters.into());
    }
}
