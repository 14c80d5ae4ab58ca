"""Follows a run for its progress bar and the user's callback."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ._errors import add_note
from ._progress import ProgressBar


@dataclass(frozen=True)
class Evaluation:
    """The scores of the devices' models at one moment."""

    number: int
    """Its place among the run's evaluations, from 0."""
    sim_seconds: float
    """The moment."""
    encounter_index: int
    """The encounters that had opened."""
    round: int | None
    """The rounds that were over, if the algorithm counts them."""
    bytes_sent: int
    """The bytes that had been sent."""
    metrics: dict[str, float]
    """Each score by its whole name: the server's if there is one, else the mean over devices."""
    scores: dict[str, dict[str, float]] = field(repr=False)
    """Each metric, by the label of each device that was scored."""


class Observer:
    """What the native module calls."""

    def __init__(
        self, progress: bool | None, on_evaluation: Callable[[Evaluation], object] | None = None
    ) -> None:
        if on_evaluation is not None and not callable(on_evaluation):
            raise TypeError(f"on_evaluation is a function of one argument, not {on_evaluation!r}")
        self.bar = ProgressBar(progress)
        self.run: int | None = None
        self.wants_evaluations = on_evaluation is not None
        self._on_evaluation = on_evaluation

    def begun(self, run: int, name: str) -> None:
        self.run = run
        self.bar.begin(f"Run {run}: {name}")

    def advanced(self, share: float) -> None:
        self.bar.update(share)

    def evaluated(self, fields: dict[str, Any]) -> bool:
        """Whether to stop. A callback that merely logs may return a count or an object."""
        answer = self._on_evaluation and self._on_evaluation(Evaluation(**fields))
        return isinstance(answer, bool | np.bool_) and bool(answer)


@contextlib.contextmanager
def observed(observer: Observer, store: Path, remedy: str | None = None) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        observer.bar.close(is_done=False)
        if observer.run is not None:
            remedy = f"ss.resume({observer.run}, db={str(store)!r}) goes on with this run"
        if isinstance(error, KeyboardInterrupt) and remedy:
            add_note(error, f"swarm-sim: {remedy}")
        raise
    observer.bar.close(is_done=True)
