//! `verify` passes the built-in algorithms. Its unit tests have the devices that it must catch.

use serde_json::json;

use crate::assertions::assert_has;
use crate::test_dir::TestDir;

#[test]
fn a_sound_algorithm_has_the_digest_of_its_run_on_both_pools() {
    for kind in ["gossip", "oppcl", "pso"] {
        let dir = TestDir::of_four().without("training").with("algorithm.kind", kind);
        let (digest, verdict) = (dir.run("")["digest"].clone(), dir.json("verify scenario.json"));
        assert_eq!(verdict["digests"], json!([digest, digest]));
        assert_has(&verdict, json!({ "first_difference": null, "impure_job": null }));
    }
}
