"""Turns a PyTorch module into a model's file. Only the submodules import PyTorch."""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from .._errors import BadInput

if TYPE_CHECKING:
    from torch import Tensor, nn

    from .files import ModelFile

_UNSAID: Any = object()


@dataclasses.dataclass(frozen=True)
class Torch:
    """For `model=`: a module that PyTorch itself is to run, with your own loss and transforms.

    A bare module is translated if it can be, which is several times faster.
    """

    module: nn.Module
    _: dataclasses.KW_ONLY
    loss: Callable[[Tensor, Tensor], Tensor] | None = None
    """Gives the mean loss of a batch's outputs and targets, in place of `training.loss`."""
    transform: Callable[[Tensor], Tensor] | None = None
    """Takes one training sample as a tensor. Its draws are seeded."""
    test_transform: Callable[[Tensor], Tensor] | None = _UNSAID
    """Likewise for scoring. With a `transform` it must be given, if only as `None`."""
    device: Literal["cpu", "cuda"] | None = None
    """Where PyTorch computes; by default where the module's weights are."""

    def __post_init__(self) -> None:
        if not is_module(self.module):
            raise TypeError(f"Torch takes a torch.nn.Module, not {self.module!r}")
        if isinstance(self.loss, type):
            raise refusal("its loss is a class", f"give an object, as in {self.loss.__name__}()")
        if self.device not in (None, "cpu", "cuda"):
            raise refusal(f"its device is {self.device!r}", 'give "cpu" or "cuda"')
        if self.test_transform is _UNSAID:
            if self.transform is not None:
                problem = "it has a transform for training, and says nothing of scoring"
                raise refusal(problem, "give a test_transform too, or test_transform=None")
            object.__setattr__(self, "test_transform", None)


class CannotTranslate(BadInput):
    """PyTorch can still run the module."""

    def __init__(self, cause: str) -> None:
        remedy = "see docs/pytorch.md for what can be translated, or give ss.Torch(net)"
        super().__init__(f"model: {cause}; {remedy}", "model", remedy)
        self.cause = cause


def refusal(problem: str, remedy: str) -> BadInput:
    return BadInput(f"model: {problem}; {remedy}", "model", remedy)


def is_module(value: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.nn.Module)


def is_model(value: Any) -> bool:
    return is_module(value) or isinstance(value, Torch)


def file_of(
    model: nn.Module | Torch,
    shape: list[int],
    steps: int | None,
    width: int | None,
    may_fall_back: bool,
) -> ModelFile:
    """For samples of this shape, with `width` outputs, perhaps at each of some steps."""
    from .fitting import fitted
    from .untranslated import pickled

    given = model if isinstance(model, Torch) else Torch(model)
    fit, cause = fitted(given, tuple(shape), steps, width), None
    if given is not model:
        from .translating import translated

        try:
            return translated(fit)
        except CannotTranslate as error:
            if not may_fall_back:
                raise
            cause = error.cause
    return pickled(given, fit, cause)


def save_model(
    model: nn.Module | Torch, path: str | os.PathLike[str], shape: tuple[int, ...]
) -> dict[str, str]:
    """Saves a PyTorch module with its weights, and returns the `model` section that names the file.

    A bare module is translated, and then needs no Python. A `Torch` is saved with its code.

    Args:
        shape: That of one sample, without the batch, such as `(1, 28, 28)`.

    Raises:
        BadInput: The module does something that cannot be translated. The text names it.
    """
    if not is_model(model):
        raise TypeError(f"save_model takes a torch.nn.Module or an ss.Torch, not {model!r}")
    file, place = (
        file_of(model, list(shape), None, None, may_fall_back=False),
        Path(path).expanduser(),
    )
    with place.open("wb") as sink:
        file.write(sink)
    return {**file.section, "path": str(place)}


def interpreter() -> tuple[str, str, str]:
    """For the children: this Python, its search path, and a hash of what they run."""
    return sys.executable or "python3", os.pathsep.join(map(os.path.abspath, sys.path)), _source()


@functools.cache
def _source() -> str:
    files = [Path(__file__).with_name(f"{name}.py") for name in ("fitting", "pickling", "serving")]
    return hashlib.sha256("".join(it.read_text("utf-8") for it in files).encode()).hexdigest()
