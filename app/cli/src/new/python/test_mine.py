import swarm_sim as ss
from mine import Mine


def test_only_an_encounter_that_outlasts_the_transfer_brings_a_model():
    run = ss.start(
        algorithm=Mine,
        settings={"trust": 0.5},
        # Who meets whom, when, and for how many seconds.
        trace=[("ann", "bob", 0, 10), ("bob", "cy", 20, 1)],
        set={"network.latency_seconds": 2},
    )

    arrival = run.step_until(lambda event: event.hook == "on_message")
    assert (arrival.device, arrival.sim_seconds) == ("bob", 2)

    run.step_to_end()
    assert run.device("bob").models_received == 1
    assert run.device("cy").models_received == 0
    assert sum(not message.delivered for message in run.messages()) == 2
