//! Encounters with links of their own, and the positions that a run keeps.

use serde_json::json;

use crate::test_dir::TestDir;

#[test]
fn a_message_takes_its_encounters_rate_in_its_direction_and_its_latency() {
    let script = json!({ "0 starts": [{ "timer": 1 }], "1 starts": [{ "timer": 1 }],
        "0 wakes": [{ "send_to": [1, 4] }, { "send_to": [2, 4] }], "1 wakes": [{ "send_to": [0, 4] }] });
    let dir = TestDir::new(&[]).scripted(script).with("network", json!({ "bits_per_second": 32 }));
    dir.write("trace.csv", "a contact +0 +99 0 1 2\na contact +0 +99 1 0 1\na range +0 +99 0 1 10\na contact +0 +99 0 2 4\n");
    let run = dir.probe();
    let gets =
        |device| Vec::from_iter(run.log(device).into_iter().filter(|line| line.contains("gets")));
    assert_eq!([0, 1, 2].map(gets), [["15: gets 4"], ["13: gets 4"], ["2: gets 4"]]);
}

#[test]
fn oppcl_asks_only_where_the_encounters_own_link_leaves_time() {
    let dir = TestDir::new(&[]).with("algorithm", json!({ "kind": "oppcl", "strategy": "greedy" }));
    let sent = |back: u32| {
        dir.write(
            "trace.csv",
            format!("a,b,start,end,bps,return_bits_per_second\nx,y,0,10,1e6,{back}\n"),
        );
        dir.run("")["messages"]["sent"].as_u64().unwrap()
    };
    assert!(sent(1_000_000) > 0 && sent(10) == 0);
}

#[test]
fn positions_are_kept_under_the_devices_labels_with_a_roadside_server() {
    let trace = json!({ "path": "cars", "range_meters": 200, "interpolate": true, "edge_bits_per_second": 1e4,
        "fixed_devices": { "Mast": { "latitude": 45.001, "longitude": 10 } } });
    let dir = TestDir::new(&[]).with("trace", trace).with("server", json!({ "device": "Mast" }));
    let dir = dir.with("algorithm", json!({ "kind": "fedavg", "rounds": 3, "period_seconds": 10 }));
    std::fs::create_dir(dir.path("cars")).unwrap();
    dir.write("cars/east.csv", "t,lat,lon\n0,45,10.001\n60,45.001,10.001\n");
    dir.write("cars/west.csv", "t,lat,lon\n0,45,9.999\n60,45.001,9.999\n");
    let digest = dir.run("")["digest"].clone();
    let first = "SELECT label, round(x, 6), round(y, 6), in_degrees FROM positions JOIN devices USING (run, device) \
        WHERE time_ns = 0 ORDER BY device";
    assert_eq!(dir.query(first), "east|10.001|45.0|1\nwest|9.999|45.0|1\nserver|10.0|45.001|1");
    dir.json("export latest --positions map.csv");
    assert!(dir.read("map.csv").starts_with("sim_seconds,device,x,y,in_degrees\n"));
    dir.assert_refused("export latest --positions cars/east.csv", &["an input"]);

    dir.json("bundle latest --output all.zip");
    dir.json("reproduce all.zip");
    assert_eq!(dir.run("--set recording.history=false --db bare.db")["digest"], digest);
    dir.assert_refused("export latest --db bare.db --positions none.csv", &["history"]);
}
