"""Steps through a run, for the tests of a device."""

from __future__ import annotations

import tempfile
import types
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import arrays_of
from ._observing import Evaluation
from ._requests import Compute, Given, PoolOptions, Scenario, Sections, refuse_others

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _StartOptions(Sections, PoolOptions, total=False):
    pass


class Event(types.SimpleNamespace):
    """One call of a hook, with the keys of `swarm-sim events --json` as attributes.

    All have `sim_seconds`, `device`, `hook`, `jobs`, `reads`, `sent`, `timers`, `state` and
    `until_sim_seconds`. The hook's arguments are `encounter` and `peer`, `sender` or `receiver` and
    `content`, `tag`, or `watched` and `presence`. Devices go by their labels.
    """

    def __repr__(self) -> str:
        return str(self._text)


@dataclass(frozen=True)
class Message:
    """A message that has arrived or is lost. Devices go by their labels, and times are seconds."""

    sender: str
    receiver: str
    kind: str | None
    """The name of its first dataclass or enum member; `model` if a tensor comes first."""
    bytes: int
    sent: float
    ended: float
    delivered: bool


@dataclass(frozen=True)
class Results:
    """What a test run has ended with."""

    digest: str
    """The one that `run` would give."""
    warnings: list[dict[str, str]]
    evaluations: list[Evaluation]

    @property
    def metrics(self) -> dict[str, float]:
        """Those of the last evaluation."""
        return self.evaluations[-1].metrics if self.evaluations else {}


def _events(described: list[tuple[dict[str, Any], str]]) -> list[Event]:
    return [Event(**fields, _text=text) for fields, text in described]


class TestRun:
    """The real engine, standing still between steps, from `start`. It stays on its thread."""

    # Keeps pytest from collecting it.
    __test__ = False

    def __init__(self, run: _native.TestRun) -> None:
        self._run = run

    @property
    def now(self) -> float:
        """The simulated time."""
        return self._run.now()

    def step(self) -> list[Event]:
        """Goes on until a hook is due, and gives its events: two if an encounter opens.

        None means that the run is over.
        """
        return _events(self._run.step())

    def step_until(self, condition: Callable[[Event], object]) -> Event:
        """Steps until an event meets `condition`, and gives it."""
        while events := self.step():
            for event in filter(condition, events):
                return event
        raise AssertionError("the run is over, and no event met the condition")

    def step_to_end(self) -> None:
        """Steps until nothing is left to happen."""
        while self._run.step():
            pass

    def finish(self) -> Results:
        """Steps to the end, and scores the models. Nothing can be asked of this run afterwards."""
        self.step_to_end()
        digest, warnings, evaluations = self._run.finish()
        return Results(digest, warnings, [Evaluation(**fields) for fields in evaluations])

    def device(self, label: str | int) -> Any:
        """The device itself, as its last hook left it, even if that hook's work has yet to end."""
        return self._run.device(str(label))

    def model(self, label: str | int) -> dict[str, NDArray[Any]]:
        """That device's model, with the names and shapes of a PyTorch `state_dict`."""
        return arrays_of(*self._run.model(str(label)))

    def numbers(self, tensor: _native.Tensor | _native.Scalar) -> NDArray[np.float32]:
        """The numbers of a tensor or a scalar that a device holds."""
        return np.frombuffer(self._run.numbers(tensor), np.float32).copy()

    def events(self) -> list[Event]:
        """Every event so far, from the devices' making on."""
        return _events(self._run.events())

    def messages(self) -> list[Message]:
        """The messages that have arrived or are lost so far, in that order."""
        return [Message(**fields) for fields in self._run.messages()]


def start(scenario: Given = None, **options: Unpack[_StartOptions]) -> TestRun:
    """Makes the devices and runs their `on_start`, and leaves the rest for a test to step through.

        run = ss.start(algorithm=Gossip, trace=[("ann", "bob", 0, 10)])
        run.step_until(lambda event: event.hook == "on_message")

    It takes `run`'s arguments for the scenario and the pool, and records nothing.
    """
    refuse_others("start", options, _StartOptions)
    with tempfile.TemporaryDirectory() as inputs:
        request = Scenario(scenario, options, Path(inputs))
        with request.files.in_use():
            return TestRun(_native.TestRun(request, request.importer, Compute(options)))
