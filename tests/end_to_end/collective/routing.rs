//! Which devices pass on the messages of others.

use std::collections::BTreeSet;

use serde_json::json;

use crate::test_dir::TestDir;

#[test]
fn of_two_shortest_paths_either_may_be_taken() {
    // Opposite devices of the ring are partners, and each has two ways to the other.
    let mut dir = TestDir::on("ring", 4)
        .with("training.batch_size", "full")
        .with("algorithm", json!({ "kind": "all-reduce", "pattern": "butterfly", "rounds": 1 }));
    let mut relays = BTreeSet::new();
    for seed in 1..=8 {
        dir = dir.with("world_seed", json!(seed));
        let mut sent = [0; 4];
        dir.messages().iter().for_each(|message| sent[message.from.index()] += 1);
        // Four of a device's messages are its own.
        assert_eq!(sent.iter().sum::<u32>(), 4 * 4 + 8);
        relays.extend((0..4).filter(|&device| sent[device] > 4));
    }
    assert_eq!(relays.len(), 4);
}
