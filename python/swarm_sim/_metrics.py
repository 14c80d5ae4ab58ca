"""Users' own metrics."""

import functools
import reprlib
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._identity import Identity

_NO_TARGET, _IGNORED = 0xFFFF_FFFF, -100

Compute = Callable[[NDArray[np.float32], NDArray[Any]], Any]


class Metric:
    """A function that a run can be scored by. It can still be called as it is."""

    __name__: str
    __qualname__: str
    better: Literal["higher", "lower"]
    """Which way it should go."""

    def __init__(self, compute: Compute, better: Literal["higher", "lower"]) -> None:
        functools.update_wrapper(self, compute)
        self._function, self.better = compute, better

    def __call__(self, outputs: NDArray[np.float32], targets: NDArray[Any]) -> Any:
        return self._function(outputs, targets)

    def __repr__(self) -> str:
        return f"<swarm_sim.metric {self.__name__}>"

    def _source(self) -> str:
        return f"{Identity(self._function).digest} {self.better}"

    def _compute(self, arrays: Sequence[bytes], steps: int, width: int) -> float:
        outputs, labels, values = arrays
        shape = (-1, steps) if steps > 1 else (-1,)
        targets: NDArray[Any] = np.frombuffer(values, np.float32).reshape(-1, width).copy()
        if labels:
            targets = np.frombuffer(labels, np.uint32).astype(np.int64).reshape(shape)
            targets[targets == _NO_TARGET] = _IGNORED
        score = self(np.frombuffer(outputs, np.float32).reshape(*shape, width).copy(), targets)
        if score is None or np.size(score) != 1:
            raise TypeError(f"{self.__name__} returned {reprlib.repr(score)}; return one number")
        return float(np.asarray(score).item())


def metric(better: Literal["higher", "lower"]) -> Callable[[Compute], Metric]:
    """Makes a function a metric, for the `metrics` of `run`, `sweep` and `evaluate`.

        @ss.metric(better="higher")
        def top_2(outputs, targets):
            return (outputs.argsort()[:, -2:] == targets[:, None]).any(axis=1).mean()

    It gets one model's outputs on one set of samples, before any softmax, and their targets:
    labels, tokens with -100 where none counts, or numbers in the outputs' shape.
    """
    if better not in ("higher", "lower"):
        raise TypeError('say which way it should go: @ss.metric(better="higher") or "lower"')
    return lambda compute: Metric(compute, better)
