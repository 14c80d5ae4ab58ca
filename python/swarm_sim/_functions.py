"""Users' own arithmetic on NumPy arrays, as jobs."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._identity import Identity


class Function:
    """A function that a device, a rule or an attack makes jobs of. It can still be called."""

    name: str
    """What stands for it in a run's jobs."""
    __name__: str
    __qualname__: str

    def __init__(self, compute: Callable[..., ArrayLike]) -> None:
        functools.update_wrapper(self, compute)
        self.name, self._function = compute.__name__, compute

    def __call__(self, *inputs: Any) -> Any:
        return self._function(*inputs)

    def __repr__(self) -> str:
        return f"<swarm_sim.function {self.name}>"

    def _source(self) -> str:
        return Identity(self._function).digest

    def _compute(self, inputs: list[bytes], length: int) -> bytes:
        result = self._function(*(np.frombuffer(each, np.float32).copy() for each in inputs))
        if result is None:
            raise TypeError(f"{self.name} returned None; return an array")
        array = np.asarray(result, np.float32)
        if array.size != length:
            raise ValueError(
                f"{self.name} returned {array.size} numbers, and {length} are expected; "
                "return as many, or give cx.call a length="
            )
        return array.tobytes()


def function(compute: Callable[..., ArrayLike]) -> Function:
    """Lets devices use a function on NumPy arrays through `cx.call`, and a scenario in its
    `aggregation` or an `attack`.

        @ss.function
        def median(*models):
            return np.median(models, axis=0)

    It gets one flat float32 array for each input, on any thread or worker, and its result must
    depend on them alone.
    """
    return Function(compute)
