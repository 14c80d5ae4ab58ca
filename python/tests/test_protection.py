"""Attacks and rules in Python, and what a run says of them."""

import numpy as np
import pytest
import swarm_sim as ss

BAD = {"count": 5, "attack": {"kind": "sign_flip", "scale": 4}}
SHORT = {"algorithm.rounds": 3, "groups.bad": BAD, "aggregation": {"kind": "median"}}
OWN = """
    import numpy as np
    import swarm_sim as ss

    @ss.function
    def reverse(update):
        return -4 * update

    @ss.function
    def middle(*updates):
        return np.median(updates, axis=0)
"""


@ss.function
def reverse(update):
    return -4 * update


@ss.function
def middle(*updates):
    return np.median(updates, axis=0)


def own(attack, rule):
    return SHORT | {
        "groups.bad": BAD | {"attack": {"kind": "function", "function": attack}},
        "aggregation": {"kind": "function", "function": rule},
    }


def test_a_users_attack_and_rule_do_what_the_built_in_ones_do(write, worker, python):
    built_in = ss.run("attack-digits", set=SHORT)
    in_memory = ss.run("attack-digits", set=own(reverse, middle))
    for name, weights in built_in.model("server", round=2).items():
        np.testing.assert_allclose(in_memory.model("server", round=2)[name], weights, atol=1e-5)

    file = write("own.py", OWN)
    in_file = own(f"{file}:reverse", f"{file}:middle")
    remote = ss.run("attack-digits", set=in_file, threads=0, workers=[worker("--import", file)])
    assert remote.digest == in_memory.digest
    python("-m", "swarm_sim", "bundle", remote.id, "--output", "paper.zip")


def test_a_function_without_its_decorator_is_refused():
    with pytest.raises(ss.BadInput, match="@ss.function"):
        ss.run("attack-digits", set=own(lambda update: update, middle))


class Judge(ss.Device):
    def on_start(self, cx):
        points = [cx.tensor([number]) for number in (1, 2, 6, 100)]
        cx.log("trimmed", cx.read(cx.aggregate(points, "trimmed_mean", byzantine=1)[0]))
        cx.log("own", cx.read(cx.aggregate(points[:3], "function", function=middle)[0]))


def test_a_device_calls_a_rule():
    logged = ss.run("gossip-digits", algorithm=Judge).summary["logged"]
    assert (logged["trimmed"]["mean"], logged["own"]["mean"]) == (4, 2)


class Gossip(ss.Device):
    def on_encounter(self, cx, encounter):
        cx.send(encounter.peer, self.model)

    def on_message(self, cx, sender, theirs):
        self.model = cx.train(ss.mean([self.model, theirs]))


def test_a_python_device_is_attacked_defended_and_private_as_the_built_in_one_is():
    changes = {
        "stop.seconds": 2000,
        "groups.bad": BAD,
        "aggregation": {"kind": "krum", "byzantine": 1},
        "privacy": {"kind": "dp_sgd", "clip_norm": 1, "epsilon": 4},
        "training.private_layers": ["2.bias"],
    }
    built_in = ss.run("gossip-digits", set=changes)
    run = ss.run("gossip-digits", algorithm=Gossip, set=changes)
    assert run.digest == built_in.digest
    assert 3.99 < run.privacy["epsilon"] <= 4
    verdicts = run.table("verdicts").to_pandas()
    turned_down = verdicts[verdicts.share == 0]
    precision = run.summary["report"]["verdicts"]["precision"]
    assert turned_down.is_attacker.mean() == pytest.approx(precision)
