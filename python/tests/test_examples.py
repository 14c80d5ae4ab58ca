"""The algorithms in examples/python give what the built-in ones give."""

from pathlib import Path

import pytest
import swarm_sim as ss

EXAMPLES = Path(__file__).parents[2] / "examples" / "python"
KINDS = {"gossip": "gossip.py:Gossip", "oppcl": "oppcl.py:OppCL", "fedavg": "fedavg.py:FedAvg"}
DEVICES = [str(number) for number in range(24)]
SMALL = {"model.hidden": [4], "evaluation": {"only_at_end": True}}
MORNING, SHORT = {"stop.seconds": 2400}, {"stop.seconds": 300}
# A model's transfer takes 8 s, so that devices queue, and some encounters are too short.
SLOW = {"network.bits_per_second": 1240, "hardware.seconds_per_step": 0.7}
ADAM = {"training.optimizer": "adam", "training.learning_rate": 0.01}
CLOCK = {"rounds": 6, "period_seconds": 0.3}

CASES = {
    "gossip": ("gossip-digits", {}, MORNING),
    "gossip by age, on slow links": ("gossip-digits", {"merge": "age"}, MORNING | SLOW),
    "gossip faster than devices train": ("gossip-periodic-digits", CLOCK, {}),
    "gossip by the clock on a trace": ("gossip-digits", {"rounds": 9, "period_seconds": 20}, SHORT),
    "oppcl": ("oppcl-digits", {"max_rounds": 2}, MORNING),
    "oppcl with anyone, on slow links": (
        "oppcl-digits",
        {"threshold": 0, "max_rounds": 3},
        MORNING | SLOW,
    ),
    "oppcl with few, and Adam": ("oppcl-digits", {"threshold": 0.4}, MORNING | ADAM),
    "fedavg": ("fedavg-digits", {"rounds": 3}, {}),
    "fedavg with 4.5 devices, and Adam": ("fedavg-digits", {"rounds": 6, "fraction": 0.1875}, ADAM),
    "fedavg with devices that have no samples": (
        "fedavg-digits",
        {"rounds": 20, "fraction": 0.01},
        {"partition": {"kind": "dirichlet", "alpha": 0.01}},
    ),
}


def kind_of(name):
    return str(EXAMPLES / KINDS[name])


def bytes_of(run, labels):
    return {label: [array.tobytes() for array in run.model(label).values()] for label in labels}


@pytest.mark.parametrize("case", CASES)
def test_every_final_model_has_the_bits_of_the_built_ins(case):
    name, (scenario, settings, changes) = case.replace(",", "").split()[0], CASES[case]
    labels = DEVICES + ["server"] * (name == "fedavg")

    def final_models(kind):
        run = ss.start(scenario, algorithm=kind, settings=settings, set=SMALL | changes, threads=1)
        at_start = bytes_of(run, labels)
        run.step_to_end()
        at_end = bytes_of(run, labels)
        assert at_end != at_start
        return at_end

    assert final_models(kind_of(name)) == final_models(name)


@pytest.mark.parametrize("name", KINDS)
def test_each_is_under_fifty_lines_of_the_usual_width(name):
    lines = (EXAMPLES / f"{name}.py").read_text(encoding="utf-8").splitlines()
    assert len(lines) < 50
    assert max(map(len, lines)) <= 100


@pytest.mark.parametrize(
    "name, scenario, settings, problem",
    [
        ("gossip", "gossip-periodic-digits", {}, "set both rounds and period_seconds"),
        ("gossip", "gossip-digits", {"period_seconds": 5}, "set both rounds and period_seconds"),
        ("gossip", "gossip-digits", {"mode": "pull"}, "mode"),
        ("oppcl", "oppcl-digits", {"max_rounds": 0}, "max_rounds"),
        ("fedavg", "fedavg-digits", {"fraction": 0}, "fraction"),
        ("fedavg", "fedavg-trace-digits", {}, "remove server.device"),
    ],
)
def test_what_an_example_cannot_do_is_refused(name, scenario, settings, problem):
    with pytest.raises(ss.BadInput, match=problem):
        ss.check(scenario, algorithm=kind_of(name), settings=settings)
