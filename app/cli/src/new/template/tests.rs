use swarm_sim::{Hook, Simulation};

use super::{Mine, Settings};

#[test]
fn only_an_encounter_that_outlasts_the_transfer_brings_a_model() {
    let mut run = Simulation::new()
        .device::<Mine>(Settings { trust: 0.5 })
        .set("network.latency_seconds", 2)
        .encounter("ann", "bob", 0.0, 10.0)
        .encounter("bob", "cy", 20.0, 1.0)
        .start()
        .unwrap();

    let arrival = run.step_until(|event| matches!(event.hook, Hook::OnMessage { .. }));
    assert_eq!((arrival.device.as_str(), arrival.time.seconds()), ("bob", 2.0));

    run.step_to_end();
    assert_eq!(run.device::<Mine>("bob").models_received, 1);
    assert_eq!(run.device::<Mine>("cy").models_received, 0);
    assert_eq!(run.messages().iter().filter(|message| !message.delivered).count(), 2);
}
