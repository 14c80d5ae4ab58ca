//! A folder or an archive with one file for each device.

use std::fs;
use std::io::{Cursor, Write};

use encounter_traces::{LoadedTrace, TraceError};
use serde_json::{Value, json};

use crate::{assert_mentions, assert_refused, labels, listed, load, load_section};

type Files = Vec<(&'static str, String)>;

/// As a folder, which must give what a zip and a gzipped tar archive give.
fn load_all(files: &Files, mut section: Value) -> Result<LoadedTrace, TraceError> {
    let (folder, mut zip) =
        (tempfile::tempdir().unwrap(), zip::ZipWriter::new(Cursor::new(Vec::new())));
    let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
    for (name, content) in files.iter().rev() {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        zip.start_file(format!("top/{name}"), zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
        tar.append_path_with_name(&path, name).unwrap();
    }
    let archives =
        [zip.finish().unwrap().into_inner(), tar.into_inner().unwrap().finish().unwrap()];
    let packed = archives.map(|bytes| load(bytes, section.clone()).ok().map(|it| it.trace));
    section["path"] = json!(folder.path());
    let loaded = load_section(section);
    assert!(packed.iter().all(|it| it.as_ref() == loaded.as_ref().ok().map(|it| &it.trace)));
    loaded
}

/// The second device is 55.6 m north of the first for two minutes, and then 556 m.
fn rows(is_second: bool, row: impl Fn(u32, &str) -> String) -> String {
    let places = if is_second { ["39.8005", "39.8005", "39.805", "39.805"] } else { ["39.8"; 4] };
    (0..).zip(places).map(|(minute, north)| row(minute, north)).collect()
}

fn range() -> Value {
    json!({ "range_meters": 56 })
}

#[test]
fn the_public_collections_are_read_as_they_come() {
    let title = "Geolife trajectory\r\nWGS 84\r\nAltitude is in Feet\r\nReserved 3\r\n0,2,255,My Track,0,0,2,8421376\r\n0\r\n";
    let plt = |is_second, hour: u32| {
        title.to_owned()
            + &rows(is_second, |minute, north| {
                format!("{north},116.3,0,492,39744.12,2008-10-23,0{hour}:0{minute}:04\r\n")
            })
    };
    let geolife = vec![
        ("Data/000/Trajectory/1.plt", plt(false, 2)),
        ("Data/000/Trajectory/2.plt", plt(false, 3)),
        ("Data/001/Trajectory/2.plt", plt(true, 3)),
        ("Data/001/labels.txt", "Start Time\tEnd Time\tTransportation Mode\n".into()),
        ("User Guide-1.3.pdf", "%PDF\0\0\0\0\0".into()),
    ];
    let cab = |is_second| {
        let text = rows(is_second, |minute, north| {
            format!("{north} -122.39 {} {}\n", minute % 2, 1_213_084_687 + 60 * minute)
        });
        text.lines().rev().map(|line| format!("{line}\n")).collect()
    };
    let cabs = vec![
        ("_cabs.txt", "<cab id=\"ab\"/>".into()),
        ("new_ab.txt", cab(false)),
        ("new_cd.txt", cab(true)),
    ];
    let taxi = |id| {
        rows(id == 20, |minute, north| format!("{id},2008-02-02 15:3{minute}:08,116.5,{north}\n"))
    };
    let taxis = vec![
        ("01/10.txt", taxi(10)),
        ("02/20.txt", taxi(20)),
        ("02/21.txt", String::new()),
        (".hidden", "?".into()),
    ];
    for (files, expected, read) in
        [(geolife, "000-001 0..120", 3), (cabs, "ab-cd 0..120", 2), (taxis, "10-20 0..120", 3)]
    {
        let loaded = load_all(&files, range()).unwrap();
        assert_eq!(
            (&*listed(&loaded.trace), loaded.trace.devices(), loaded.files.len()),
            (expected, 2, read)
        );
        assert_refused(load_all(&files, json!({})), &["--range-meters"]);
    }
}

#[test]
fn a_device_is_named_by_its_file_or_its_folder_and_never_by_row_numbers() {
    let log = |is_second| {
        format!(
            "id,time,lat,lon\n{}",
            rows(is_second, |minute, north| format!("{minute},{},{north},8.5\n", 60 * minute))
        )
    };
    let named = |names: [&'static str; 2]| vec![(names[0], log(false)), (names[1], log(true))];
    for names in [["ann.csv", "bob.csv"], ["ann/gps.csv", "bob/gps.csv"]] {
        assert_eq!(listed(&load_all(&named(names), range()).unwrap().trace), "ann-bob 0..120");
    }
    let mut nested = named(["ann/1.csv", "bob/1.csv"]);
    nested.push(("ann/2.csv", log(false)));
    assert_refused(load_all(&nested, range()), &["--device-per"]);
    let per = |unit| load_all(&nested, json!({ "range_meters": 56, "device_per": unit })).unwrap();
    assert_eq!(
        [labels(&per("folder").trace), labels(&per("file").trace)],
        ["ann bob", "ann/1 ann/2 bob/1"]
    );
    assert_mentions(&per("folder").warning.unwrap(), &["dropped 4 positions"]);
    assert_eq!(labels(&per("name").trace), "1 2");
}

#[test]
fn an_id_that_two_files_have_at_once_may_be_a_trips() {
    let log = |is_second| {
        format!(
            "id,time,lat,lon\n{}",
            rows(is_second, |minute, north| format!("1,{},{north},8.5\n", 60 * minute))
        )
    };
    let files = vec![("ann.csv", log(false)), ("bob.csv", log(true))];
    assert_refused(load_all(&files, range()), &["--device-per"]);
    let loaded = load_all(&files, json!({ "range_meters": 56, "device_per": "file" })).unwrap();
    assert_eq!(listed(&loaded.trace), "ann-bob 0..120");
}

#[test]
fn a_file_that_does_not_belong_is_named() {
    let files =
        |other: &str| vec![("a.csv", "t,x,y\n0,0,0\n".to_owned()), ("b.csv", other.to_owned())];
    assert_refused(load_all(&files("t,x,y\n0,0,0\n1,?,0\n"), range()), &["b.csv, line 3"]);
    assert_refused(load_all(&files("t,lat,lon\n0,1,1\n"), range()), &["b.csv", "the same columns"]);
    assert_refused(load_all(&files("0,1,1\n"), range()), &["b.csv", "--columns time=1"]);
    let contacts = vec![
        ("a.csv", "a,b,start,end\nx,y,0,1\n".to_owned()),
        ("b.csv", "a,b,start,end\nx,y,0,1\n".to_owned()),
    ];
    assert_refused(load_all(&contacts, json!({})), &["`a.csv`", "Name the one file"]);
}
