//! Elastic averaging SGD.

use serde_json::json;

use super::line::{star, sum, trained};

#[test]
fn an_exchange_moves_the_device_and_the_centre_towards_each_other() {
    let dir = star("easgd", json!({ "rounds": 2, "alpha": 0.25 })).with_a_run();
    let (mut centre, mut models) = ([0.0; 2], [[0.0; 2]; 2]);
    // The exchanges at 1, 2, 2.5 and 3 s.
    for device in [0, 0, 1, 0] {
        let own = trained(device, models[device]);
        let difference = sum(&[(0.25, own), (-0.25, centre)]);
        centre = sum(&[(1.0, centre), (1.0, difference)]);
        models[device] = sum(&[(1.0, own), (-1.0, difference)]);
    }
    dir.assert_line("server", centre);
    dir.assert_line("1", trained(1, models[1]));
}
