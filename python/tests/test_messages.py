"""What a message can hold, what arrives, and what it costs."""

import enum
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest
import swarm_sim as ss
from worlds import PAIR, start_with


@dataclass(frozen=True, slots=True)
class Update:
    samples: int
    content: object


class Pair(NamedTuple):
    left: float
    right: str


class Ask(enum.Enum):
    PULL = 1


@pytest.mark.parametrize(
    "message, size",
    [
        (None, 0),
        (7, 8),
        (0.5, 8),
        (np.float32(0.5), 4),
        ("né", 3),
        (b"ab", 2),
        (2**70, 9),
        ([1, (2.0, "x")], 17),
        ({"ab": [1], 2: None}, 18),
        ({3, 4}, 16),
        (Counter("aa"), 9),
        (Pair(1.0, "xy"), 10),
        (Update(3, Update(4, "z")), 17),
        (Ask.PULL, 0),
    ],
)
def test_a_message_arrives_as_it_was_and_costs_its_content(message, size):
    run = start_with(lambda cx: cx.send(1, message))
    got = run.device(1).got
    assert (got, type(got), run.messages()[0].bytes) == (message, type(message), size)


def test_handles_and_arrays_cost_their_elements_at_any_depth():
    def hook(cx):
        content = {0: (cx.tensor([1, 2, 3]), [cx.scalar(4)]), 1: np.eye(2, dtype=np.int16)}
        cx.send(1, Update(9, content))

    run = start_with(hook)
    (message,), got = run.messages(), run.device(1).got.content
    assert (message.kind, message.bytes) == ("Update", 8 + (8 + 12 + 4) + (8 + 8))
    assert run.numbers(got[0][0]).tolist() == [1, 2, 3]
    assert got[1].dtype == np.int16 and got[1].tolist() == [[1, 0], [0, 1]]


def test_a_header_is_free_and_holds_no_tensor():
    run = start_with(lambda cx: cx.send(1, (ss.Header({"round": 3}), 5)))
    assert (run.device(1).got, run.messages()[0].bytes) == (({"round": 3}, 5), 8)
    with pytest.raises(TypeError, match="Header costs nothing"):
        start_with(lambda cx: cx.send(1, ss.Header([cx.initial_model()])))


def test_the_receiver_gets_a_copy_from_the_moment_of_sending():
    def hook(cx):
        message = [[1], np.zeros(1)]
        cx.send(1, message)
        message[0].append(2)
        message[1] += 1

    assert start_with(hook).device(1).got == [[1], [0]]


def test_compression_reaches_nested_tensors_unless_they_are_shielded():
    def hook(cx):
        update = cx.tensor([1, -8, 2, 3]).as_update()
        cx.send(1, {"": [Update(1, update), ss.Uncompressed(update)]})

    run = start_with(hook, set={"compression": {"kind": "top_k", "fraction": 0.25}})
    compressed, whole = run.device(1).got[""]
    assert run.numbers(compressed.content).tolist() == [0, -8, 0, 0]
    assert run.numbers(whole).tolist() == [1, -8, 2, 3]
    assert 8 + 4 + 16 < run.messages()[0].bytes < 8 + 16 + 16


def test_what_cannot_be_sent_is_named():
    cycle = []
    cycle.append(cycle)
    for message, error, text in [
        ([object()], TypeError, "cannot hold a object"),
        (np.array([None]), TypeError, "array of objects"),
        (cycle, ValueError, "contain itself"),
    ]:
        with pytest.raises(error, match=text):
            start_with(lambda cx, message=message: cx.send(1, message))


def test_a_device_without_on_message_receives_and_ignores():
    class Deaf(ss.Device):
        def on_start(self, cx):
            cx.send(1 - cx.id, 1)

    run = ss.start(PAIR, algorithm=Deaf)
    run.step_to_end()
    assert [message.delivered for message in run.messages()] == [True, True]
