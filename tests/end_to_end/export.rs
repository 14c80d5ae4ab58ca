//! `export`: any model, bit for bit, and the metrics.

use std::fs;

use serde_json::json;

use crate::test_dir::TestDir;

/// The file's bytes, and the jobs that were redone for it.
fn export(dir: &TestDir, which: &str) -> (Vec<u8>, u64) {
    let report = dir.json(&format!("export {which} --model model.safetensors"));
    let jobs = report["model"]["jobs_redone"].as_u64().unwrap();
    (fs::read(dir.path("model.safetensors")).unwrap(), jobs)
}

#[test]
fn a_rebuilt_model_is_bit_for_bit_what_the_run_had() {
    let adam = json!({ "batch_size": 8, "optimizer": "adam", "optimizer_state": "keep" });
    for (algorithm, training) in [("gossip", &adam), ("oppcl", &adam), ("pso", &json!({}))] {
        let dir = TestDir::of_four()
            .with("algorithm", json!({ "kind": algorithm }))
            .with("training", training.clone());
        let dir = dir.with("algorithm.variant", json!((algorithm == "pso").then_some("gradient")));
        // The first run saves every model as it is made; the others must rebuild most.
        for steps in [1, 20, 1_000_000] {
            dir.run(&format!("--set recording.checkpoint_every_steps={steps}"));
        }
        let mut redone = [0, 0];
        for (device, index) in ["ann", "bob", "cy"]
            .into_iter()
            .flat_map(|device| (1..=6).map(move |index| (device, index)))
        {
            let which = format!("--device {device} --at {index}");
            let (saved, _) = export(&dir, &format!("1 {which}"));
            for (run, redone) in [2, 3].into_iter().zip(&mut redone) {
                let (rebuilt, jobs) = export(&dir, &format!("{run} {which}"));
                assert!(rebuilt == saved, "{algorithm}, run {run} {which}");
                *redone += jobs;
            }
        }
        assert!(0 < redone[1] && redone[0] <= redone[1], "{algorithm}: {redone:?}");
        assert_eq!(export(&dir, "1 --device bob --at 4").1, 0);
    }
}

#[test]
fn a_model_has_pytorchs_names_and_shapes() {
    let dir = TestDir::of_four().with_a_run();
    let (bytes, _) = export(&dir, "latest --device ann");
    let file = safetensors::SafeTensors::deserialize(&bytes).unwrap();
    let shapes = ["0.weight", "0.bias", "2.weight", "2.bias"]
        .map(|name| file.tensor(name).unwrap().shape().to_vec());
    assert_eq!((file.len(), shapes), (4, [vec![5, 6], vec![5], vec![3, 5], vec![3]]));
}

#[test]
fn damaged_and_missing_checkpoints_are_done_without() {
    let dir = TestDir::of_four();
    dir.run("--set recording.checkpoint_every_steps=10");
    let (whole, _) = export(&dir, "1 --device bob");
    for path in dir.checkpoints() {
        let mut bytes = fs::read(&path).unwrap();
        // A value is 212 bytes, and has 32 more in the index, which stays whole.
        let values = bytes.len() / (212 + 32);
        bytes.iter_mut().step_by(212).take(values).for_each(|byte| *byte ^= 1);
        fs::write(path, bytes).unwrap();
    }
    assert!(
        dir.call("export 1 --device bob --model model.safetensors")
            .stderr
            .contains("damaged; did without it")
    );
    assert!(export(&dir, "1 --device bob").0 == whole);
    fs::remove_dir_all(dir.path("swarm-sim.db.checkpoints")).unwrap();
    assert!(export(&dir, "1 --device bob").0 == whole);
}

#[test]
fn a_rebuild_refuses_changed_inputs_and_follows_moved_ones() {
    let dir = TestDir::by_hand(&["0,1,0,10", "0,1,20,10"]).with_a_run();
    let command = "export 1 --device 0 --at 1 --model model.safetensors";
    fs::rename(dir.path("train.csv"), dir.path("moved.csv")).unwrap();
    dir.assert_refused(command, &["train.csv", "--set data.path=FILE"]);
    dir.write("train.csv", "owner,x,y\n0,1,3\n1,2,1\n1,3,3\n1,1,0\n");
    dir.assert_refused(command, &["train.csv", "SHA-256"]);
    dir.assert_refused(&format!("{command} --set seed=2"), &["--set seed", "only say where"]);
    dir.assert_line("0 --at 1 --set data.path=moved.csv", [0.4, 0.4]);
    // The last models are always saved, and need no input.
    assert_eq!(export(&dir, "1 --device 0").1, 0);
}

#[test]
fn metrics_have_the_promised_columns() {
    let dir = TestDir::by_hand(&["0,1,0,10"]).with("algorithm", json!({ "kind": "local" }));
    dir.run("");
    dir.json("export latest --metrics metrics.csv");
    let text = dir.read("metrics.csv");
    assert!(text.starts_with("sim_seconds,round,metric,mean,min,max,p10,p25,median,"), "{text}");
    // The two lines give 0.8 and 1 for the test sample (1, 1).
    let mae: Vec<_> =
        text.lines().find(|line| line.contains(",mae,")).unwrap().split(',').collect();
    assert_eq!((mae.len(), &mae[..3]), (14, &["10.0", "", "mae"][..]));
    for (cell, expected) in
        mae[3..].iter().zip([0.1, 0.0, 0.2, 0.02, 0.05, 0.1, 0.15, 0.18, 1.0, 0.0, 2.0])
    {
        assert!((cell.parse::<f64>().unwrap() - expected).abs() < 1e-6, "{mae:?}");
    }
}

#[test]
fn rounds_are_evaluated_from_the_start_and_the_last_only_once() {
    let dir = TestDir::of_four().with("algorithm", json!({ "kind": "fedavg", "rounds": 4 }));
    dir.run("--set evaluation.every_rounds=2 --set trace.until_seconds=1");
    dir.json("export latest --metrics metrics.csv");
    let text = dir.read("metrics.csv");
    let rounds = text
        .lines()
        .filter(|line| line.contains("accuracy"))
        .map(|line| line.split(',').nth(1).unwrap());
    assert_eq!(rounds.collect::<Vec<_>>(), ["0", "2", "4"]);
}

#[test]
fn an_export_overwrites_neither_the_store_nor_an_input() {
    let dir = TestDir::of_four().with_a_run();
    dir.assert_refused("export 1 --metrics swarm-sim.db", &["the store"]);
    dir.assert_refused("export 1 --metrics ./trace.csv", &["an input"]);
    dir.assert_refused("export 1 --metrics scenario.json", &["an input"]);
    dir.assert_refused("export 1 --metrics nowhere/metrics.csv", &["folder does not exist"]);
    dir.assert_refused("export 1 --metrics metrics.csv --at 2", &["--model"]);
    dir.assert_refused("export 1 --model model.safetensors", &["--device"]);
    assert_eq!(dir.json("runs")[0]["status"], "finished");
}
