"""Small scenarios and devices that the tests share."""

import sqlite3
from contextlib import closing

import swarm_sim as ss

# A linear model of 3 × 2 weights and 2 biases.
LEARNING = {
    "data": {"dataset": "synthetic", "samples": 100, "features": 3, "classes": 2},
    "model": {"kind": "linear"},
    "training": {"batch_size": 10},
}
PAIR = {**LEARNING, "topology": {"kind": "line", "devices": 2}}
MEETINGS = {
    **LEARNING,
    "trace": {
        "generate": "random",
        "devices": 6,
        "encounters": 60,
        "span_seconds": 600,
        "mean_duration_seconds": 20,
    },
    "hardware": {"seconds_per_step": 0.05},
    "evaluation": {"every_seconds": 100},
    "recording": {"checkpoint_every_steps": 30},
}


class Gossip(ss.Device):
    def on_encounter(self, cx, encounter):
        cx.send(encounter.peer, self.model)

    def on_message(self, cx, sender, theirs):
        self.model = cx.train(ss.mean([self.model, theirs]))


def start_with(hook, scenario=PAIR, **options):
    """A test run that has ended, in which device 0 has kept what `hook(cx)` gave as `made`."""

    class Probe(ss.Device):
        def on_start(self, cx):
            if cx.id == 0:
                self.made = hook(cx)

        def on_message(self, cx, sender, message):
            self.got = message

    run = ss.start(scenario, algorithm=Probe, **options)
    run.step_to_end()
    return run


def numbers(hook, **options):
    run = start_with(hook, **options)
    return run.numbers(run.device(0).made).tolist()


def query(sql, db="swarm-sim.db"):
    with closing(sqlite3.connect(db)) as connection:
        return connection.execute(sql).fetchall()
