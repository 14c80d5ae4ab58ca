//! No run starts on a guess that its inputs speak against, and each remedy works.

use serde_json::json;

use crate::test_dir::TestDir;

#[test]
fn a_numeric_owner_is_a_feature_only_if_that_is_said() {
    let dir = TestDir::by_hand(&["0,1,0,1"]).without("data.features");
    dir.assert_refused("run scenario.json", &["partition.column", "data.ignore"]);
    dir.run(r#"--set data.ignore=["owner"]"#);
    dir.run(r#"--set data.features=["owner","x"] --set initial_weights=null"#);
}

#[test]
fn a_target_with_a_rival_must_be_named() {
    let data = json!({ "dataset": "table", "path": "wine.csv" });
    let dir = TestDir::of_four().with("data", data);
    let rows = (0..30).map(|row| format!("{},{row}.25,{}.5\n", row % 3, row * 7 % 11));
    dir.write("wine.csv", rows.collect::<String>());
    dir.assert_refused("run scenario.json", &["data.target", "column 2 or column 0"]);
    assert!(dir.run("--set data.target=0")["metrics"]["accuracy"].is_number());
}

#[test]
fn sightings_without_a_period_can_be_described_but_need_a_resolution_to_be_run() {
    let dir = TestDir::new(&[]);
    dir.write("trace.csv", "t,i,j\n3,ann,bob\n50,bob,cy\n171,ann,bob\n");
    assert_eq!(dir.call("trace stats trace.csv").status, 0);
    dir.assert_refused("run scenario.json", &["trace.resolution_seconds"]);
    assert_eq!(dir.run("--set trace.resolution_seconds=5")["encounters"], 3);
}

#[cfg(feature = "flex")]
mod modules {
    use swarm_sim::burn::{self, nn, prelude::*};
    use swarm_sim::{App, CustomModel, Pass, Simulation, json};

    #[derive(Module, Debug)]
    struct Sliding {
        kernel: nn::conv::Conv1d,
    }

    impl CustomModel for Sliding {
        type Settings = ();

        fn build(_: &(), _: &[usize], outputs: usize, device: &Device) -> Result<Self, String> {
            Ok(Self { kernel: nn::conv::Conv1dConfig::new(1, outputs, 3).init(device) })
        }

        fn forward(&self, samples: Tensor<2>, _: &mut Pass) -> Tensor<2> {
            let [batch, features] = samples.dims();
            self.kernel.forward(samples.reshape([batch, 1, features])).mean_dim(2).flatten(1, 2)
        }
    }

    #[test]
    fn a_convolution_is_not_charged_as_a_dense_layer() {
        let with_hardware = |key: &str| {
            Simulation::new()
                .app(App::new().module::<Sliding>("sliding"))
                .set("data", json!({ "dataset": "synthetic", "samples": 20, "classes": 2 }))
                .set("model", json!({ "kind": "module", "name": "sliding" }))
                .set("algorithm.kind", "local")
                .set(key, 1)
                .encounter("ann", "bob", 0.0, 1.0)
                .run()
        };
        let error = with_hardware("hardware.flops_per_second").err().unwrap().to_string();
        assert!(error.contains("implement CustomModel::forward_flops"), "{error}");
        assert!(with_hardware("hardware.seconds_per_step").is_ok());
    }
}
