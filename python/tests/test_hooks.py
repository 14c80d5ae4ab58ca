"""Hooks, plans and settings."""

import enum
import sys
import traceback
from dataclasses import dataclass, field
from typing import Literal

import pytest
import swarm_sim as ss
from worlds import LEARNING, MEETINGS, PAIR, Gossip, query


@pytest.fixture
def meeting(write):
    """Ann and Bob, from 0 to 10 seconds, with 4 seconds of latency."""
    trace = write("trace.csv", "device_a,device_b,start,duration\nann,bob,0,10\n")
    return {**LEARNING, "trace": {"path": str(trace)}, "network": {"latency_seconds": 4}}


def test_each_hook_is_called_at_its_time_with_its_arguments(meeting):
    class Diary(ss.Device):
        def on_start(self, cx):
            self.calls = []
            cx.advertise({"id": cx.id})
            cx.set_timer(7, 1)
            cx.set_timer_at(8, 2)
            cx.cancel_timers(2)

        def on_encounter(self, cx, it):
            self.calls.append((cx.now, it.index, it.peer, it.end, cx.beacon(it.peer)))
            cx.send(it.peer, "early")

        def on_message(self, cx, sender, message):
            self.calls.append((cx.now, sender, message, cx.link_end(sender)))

        def on_timer(self, cx, tag):
            self.calls.append((cx.now, tag, cx.neighbours()))
            cx.send(1 - cx.id, "late")

        def on_encounter_end(self, cx, it):
            self.calls.append((cx.now, it.start, cx.random_neighbour()))

        def on_message_lost(self, cx, receiver, message):
            self.calls.append((cx.now, receiver, message))

    run = ss.start(meeting, algorithm=Diary)
    run.step_to_end()
    assert run.device("ann").calls == [
        (0, 0, 1, 10, {"id": 1}),
        (4, 1, "early", 10),
        (7, 1, [1]),
        (10, 0, None),
        (10, 1, "late"),
    ]


def test_a_kept_encounter_is_recorded_with_its_fields(meeting):
    class Keeper(ss.Device):
        def on_encounter(self, cx, encounter):
            self.last = encounter

    kept = ss.run(meeting, algorithm=Keeper).state("ann")["state"]["last"]
    assert kept == {"index": 0, "peer": 1, "start": 0, "end": 10}


def test_a_server_counts_rounds_and_hears_of_those_who_leave():
    class Watcher(ss.Device):
        @classmethod
        def plan(cls, settings, outline):
            assert (outline.devices, outline.trace_end, outline.model.features) == (2, None, 3)
            return ss.Plan(server=True, further_servers=1, rounds=3)

        def on_start(self, cx):
            self.gone = []
            if cx.is_server:
                assert (cx.id, cx.servers, len(cx.samples())) == (2, [2, 3], 0)
                cx.watch(1)
                for seconds in (1000, 2000, 3000):
                    cx.set_timer(seconds)

        def on_timer(self, cx, tag):
            cx.log("gone", len(self.gone))
            cx.end_round()

        def on_presence(self, cx, device, presence):
            self.gone.append((device, presence.is_gone))

    run = ss.start(PAIR, algorithm=Watcher, set={"churn.on_seconds": 1})
    run.step_to_end()
    assert run.device("server").gone == [(1, True)]
    assert run.finish().evaluations[-1].round == 3


def test_hooks_that_a_class_lacks_run_no_python():
    called = set()
    sys.setprofile(lambda frame, kind, _: kind == "call" and called.add(frame.f_code.co_name))
    try:
        ss.start(MEETINGS, algorithm=Gossip).finish()
    finally:
        sys.setprofile(None)
    assert {name for name in called if name.startswith("on_")} == {"on_encounter", "on_message"}


def test_an_exception_comes_back_as_itself_with_its_place(meeting):
    class Mine(Exception):
        pass

    raised = Mine("no luck")

    class Unlucky(Gossip):
        def on_message(self, cx, sender, theirs):
            if cx.id == 1:
                raise raised

    with pytest.raises(Mine) as caught:
        ss.run(meeting, algorithm=Unlucky)
    assert caught.value is raised
    assert traceback.extract_tb(raised.__traceback__)[-1].line == "raise raised"
    (note,) = raised.__notes__
    assert "device bob" in note and "encounter 0" in note and "4 s" in note
    ((status, error),) = query("SELECT status, error FROM runs")
    assert status == "failed" and "no luck" in error and "raise raised" in error


class Merge(enum.Enum):
    MEAN = "mean"
    AGE = "age"


@dataclass
class Noise:
    scale: float = 1.0


class Configured(ss.Device):
    @dataclass
    class Settings:
        rounds: int = field(metadata={"minimum": 1})
        merge: Merge = Merge.MEAN
        side: Literal["up", "down"] = "up"
        betas: tuple[float, float] = (0.9, 0.99)
        noise: Noise | None = None

        def __post_init__(self):
            if self.rounds == 13:
                raise ValueError("rounds: is unlucky")

    @classmethod
    def plan(cls, settings, outline):
        if settings.rounds == outline.devices:
            raise ss.BadInput("algorithm.rounds: must differ from the devices")
        return ss.Plan()

    def on_start(self, cx):
        self._settings = cx.settings


def test_settings_arrive_as_their_dataclass():
    expected = Configured.Settings(3, Merge.AGE, "up", (1.0, 0.5), Noise(2.0))
    written = {"rounds": 3, "merge": "age", "betas": [1, 0.5], "noise": {"scale": 2}}
    for settings in (written, expected):
        got = ss.start(PAIR, algorithm=Configured, settings=settings).device(0)._settings
        assert repr(got) == repr(expected)


@pytest.mark.parametrize(
    "settings, text",
    [
        ({}, "rounds"),
        ({"rounds": 3, "roudns": 1}, "algorithm.roudns.*rounds"),
        ({"rounds": "3"}, "algorithm.rounds"),
        ({"rounds": 1.5}, "algorithm.rounds"),
        ({"rounds": True}, "algorithm.rounds"),
        ({"rounds": 0}, "algorithm.rounds.*1"),
        ({"rounds": 13}, "algorithm.rounds: is unlucky"),
        ({"rounds": 2}, "algorithm.rounds: must differ"),
        ({"rounds": 3, "merge": "man"}, "algorithm.merge.*mean"),
        ({"rounds": 3, "betas": [1]}, "algorithm.betas"),
        ({"rounds": 3, "noise": {"scal": 1}}, "algorithm.noise.scal.*scale"),
    ],
)
def test_a_wrong_setting_is_refused_by_its_key_before_there_is_a_store(settings, text, tmp_path):
    with pytest.raises(ss.BadInput, match=f"(?s){text}"):
        ss.run(PAIR, algorithm=Configured, settings=settings)
    assert not list(tmp_path.iterdir())


def test_a_class_without_settings_takes_none():
    with pytest.raises(ss.BadInput, match="algorithm.rounds"):
        ss.check(PAIR, algorithm=Gossip, settings={"rounds": 1})


@pytest.mark.parametrize(
    "members, text",
    [
        ({"on_mesage": lambda self, cx, sender, message: None}, "is it on_message"),
        ({"on_timer": lambda self, cx: None}, r"must take \(self, cx, tag\)"),
        ({"on_start": lambda self, cx: (yield)}, "would never run"),
        ({"plan": lambda self, settings, outline: None}, "@classmethod"),
        ({"Settings": type("Settings", (), {})}, "@dataclass"),
    ],
)
def test_a_slip_in_a_class_is_found_before_the_run(members, text):
    with pytest.raises(ss.BadInput, match=text):
        ss.check(PAIR, algorithm=type("Slip", (ss.Device,), members))


def test_a_device_without_a_model_is_told_how_to_get_one():
    class Empty(ss.Device):
        def __init__(self, cx):
            pass

    with pytest.raises(TypeError, match=r"self.model = cx.initial_model\(\)"):
        ss.run(PAIR, algorithm=Empty)
