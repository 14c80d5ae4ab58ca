"""What stands for PyTorch's tensors during a translation, and the steps of the graph file.

The engine's values have one row for each sample, while a module may move its batch to any axis,
and merge it with others. So a value notes how many elements follow the batch in row-major order.
A reshape leaves that alone, and the engine sees every shape with the batch divided out.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any, TypeAlias

import torch

Shape: TypeAlias = tuple[int, ...]
# Stands for infinity in a mask, which zero can then multiply.
LARGEST = 1e30


class Untranslatable(Exception):
    """Its text follows the name of the operation."""


@dataclass(frozen=True)
class Value:
    """The output of a step."""

    id: int
    stored: Shape
    """As that step gives it for one sample."""
    shape: Shape
    """As PyTorch has it."""
    inner: int | None
    """The elements that follow the batch; `None` if it is the same for every sample."""
    is_truth: bool = False


@dataclass(frozen=True)
class Weight:
    """A tensor of the model, or some of its rows, perhaps transposed."""

    name: str
    shape: Shape
    rows: tuple[int, int] | None = None
    is_transposed: bool = False

    def part(self) -> dict[str, Any]:
        return {"tensor": self.name, "rows": self.rows}


Operand: TypeAlias = Value | Weight | torch.Tensor
"""A plain tensor is a constant."""


class Steps:
    def __init__(self, batch: int, sample: Shape) -> None:
        self.batch, self.module = batch, ""
        self.listed: list[dict[str, Any]] = []
        self.sample = Value(0, sample, (batch, *sample), prod(sample))

    def add(self, operation: str, settings: Any, inputs: Sequence[Value], stored: Shape) -> Value:
        """The result has the first input's shape in PyTorch until it is given its own."""
        step = operation if settings is None else {operation: settings}
        self.listed.append(
            {"name": self.module, "inputs": [it.id for it in inputs], "operation": step}
        )
        like = inputs[0] if inputs else Value(0, stored, stored, None)
        return replace(like, id=len(self.listed), stored=stored)

    def map(self, x: Operand, operation: str, settings: Any) -> Value:
        x = self.value(x)
        return self.add(operation, settings, [x], x.stored)

    def shaped(self, x: Value, stored: Sequence[int]) -> Value:
        stored = tuple(stored) or (1,)
        return x if x.stored == stored else self.add("reshape", {"shape": stored}, [x], stored)

    def value(self, x: Operand) -> Value:
        if isinstance(x, Value):
            return x
        if isinstance(x, Weight):
            shape = x.shape[::-1] if x.is_transposed else x.shape
            made = replace(self.add("parameter", x.part(), [], shape or (1,)), shape=shape)
            return self.permuted(made, [1, 0]) if x.is_transposed else made
        numbers = x.flatten().double().clamp(-LARGEST, LARGEST)
        numbers = numbers[:1] if numbers.unique().numel() == 1 else numbers
        shape = tuple(x.shape)
        settings = {"numbers": numbers.tolist(), "shape": shape or (1,)}
        return replace(self.add("constant", settings, [], shape or (1,)), shape=shape)

    def is_sample(self, x: Operand) -> bool:
        """Whether it has the sample's own numbers, in their order."""
        number = x.id if isinstance(x, Value) else None
        while number and "reshape" in self.listed[number - 1]["operation"]:
            (number,) = self.listed[number - 1]["inputs"]
        return number == 0

    def batch_axis(self, x: Operand) -> tuple[int, int] | None:
        """The axis that has the batch, and how much of that axis follows the batch."""
        if not isinstance(x, Value) or x.inner is None:
            return None
        for axis, size in enumerate(x.shape):
            after = prod(x.shape[axis + 1 :])
            if x.inner % after == 0 and size * after % (x.inner * self.batch) == 0:
                return axis, x.inner // after
        raise Untranslatable("spreads the batch over several axes")

    def local(self, x: Value) -> Shape:
        """Its shape with the batch divided out."""
        axis, _ = self.batch_axis(x) or (None, 0)
        return tuple(size // self.batch if at == axis else size for at, size in enumerate(x.shape))

    def resized(self, x: Value, like: Value, shape: Sequence[int]) -> Value:
        """`x` with this shape, and the batch on the axis where `like` has it."""
        place = self.batch_axis(like)
        return replace(
            x, shape=tuple(shape), inner=place and place[1] * prod(shape[place[0] + 1 :])
        )

    def along(self, x: Operand, axis: int) -> tuple[Value, int]:
        """`x` stored in its own shape, less an axis that is just the batch; and that axis there."""
        x = self.value(x)
        local, (own, _) = list(self.local(x)), self.batch_axis(x) or (None, 0)
        axis %= max(len(local), 1)
        if axis == own:
            raise Untranslatable("goes across the samples of a batch")
        if own is not None and local[own] == 1:
            del local[own]
            axis -= axis > own
        return self.shaped(x, local), axis

    def on_axis(self, x: Operand, axis: int, size: int, operation: str, **settings: Any) -> Value:
        """A step that gives one axis this size."""
        x, own = self.along(x, axis)
        made = self.add(operation, {"axis": own, **settings}, [x], with_size(x.stored, own, size))
        return self.resized(made, x, with_size(x.shape, axis, size))

    def of_samples(self, x: Operand) -> Value:
        """`x` stored without its first axis, which must be the batch."""
        x = self.value(x)
        if self.batch_axis(x) != (0, 1) or x.shape[0] != self.batch:
            raise Untranslatable("needs the batch alone as the first axis")
        return self.shaped(x, x.shape[1:])

    def as_samples(self, x: Value) -> Value:
        return replace(x, shape=(self.batch, *x.stored), inner=prod(x.stored))

    def permuted(self, x: Value, order: Sequence[int]) -> Value:
        local, place = self.local(x), self.batch_axis(x)
        order = [axis % len(local) for axis in order]
        axes, wanted = ([it for it in each if local[it] > 1] for each in (range(len(local)), order))
        for at, axis in enumerate(wanted):
            start = axes.index(axis)
            pairs = zip(axes[start:], wanted[at:], strict=False)
            end = start + len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], pairs)))
            if start > at:
                parts = axes[:at], axes[at:start], axes[start:end], axes[end:]
                before, passed, moved, after = (prod(local[it] for it in part) for part in parts)
                x = self.shaped(x, (before, passed, moved, after))
                x = self.add("transpose", {"axis": 1}, [x], (before, moved, passed, after))
                axes[at:end] = parts[2] + parts[1]
        shape = tuple(x.shape[axis] for axis in order)
        inner = place and place[1] * prod(shape[order.index(place[0]) + 1 :])
        return replace(x, shape=shape, inner=inner)

    def expanded(self, x: Operand, shape: Shape, place: tuple[int, int] | None) -> Value:
        """`x` broadcast to `shape`, which has the batch at `place`, as `batch_axis` gives that."""
        if isinstance(x, torch.Tensor):
            x = self._shrunk(x.expand(shape), place)
        x = self.value(x)
        x = replace(x, shape=(1,) * (len(shape) - len(x.shape)) + x.shape)
        if self.batch_axis(x) not in (None, place):
            raise Untranslatable("meets two different samples of a batch")
        inner = place and place[1] * prod(shape[place[0] + 1 :])
        own, wanted = list(self.local(x)), self.local(Value(0, (), shape, inner))
        if any(size not in (1, goal) for size, goal in zip(own, wanted, strict=True)):
            raise Untranslatable("takes a tensor whose size depends on the batch")
        for is_short, run in itertools.groupby(range(len(own)), lambda at: own[at] < wanted[at]):
            axes = list(run)
            if is_short:
                first, end = axes[0], axes[-1] + 1
                before, count, after = prod(own[:first]), prod(wanted[first:end]), prod(own[end:])
                x = self.shaped(x, (before, 1, after))
                x = self.add("repeat", {"axis": 1, "count": count}, [x], (before, count, after))
                own[first:end] = wanted[first:end]
        return replace(x, shape=shape, inner=inner)

    def broadcast(self, operands: Sequence[Operand], kept: int = 0) -> list[Value]:
        """With one shape and one place of the batch, but for the last `kept` axes of each."""
        leading = [tuple(it.shape[: len(it.shape) - kept]) for it in operands]
        shape = tuple(torch.broadcast_shapes(*leading))
        places = [
            (self.batch_axis(it), len(shape) - len(own))
            for it, own in zip(operands, leading, strict=True)
        ]
        place = next(((it[0] + added, it[1]) for it, added in places if it), None)
        if place and place[0] >= len(shape):
            raise Untranslatable("goes across the samples of a batch")
        return [
            self.expanded(it, (*shape, *it.shape[len(own) :]), place)
            for it, own in zip(operands, leading, strict=True)
        ]

    def _shrunk(self, constant: torch.Tensor, place: tuple[int, int] | None) -> torch.Tensor:
        """Without the batch, and with size 1 on each axis along which it does not change."""
        if place:
            by_sample = constant.unflatten(place[0], (-1, self.batch, place[1]))
            first = by_sample.narrow(place[0] + 1, 0, 1)
            if not (by_sample == first).all():
                raise Untranslatable("treats the samples of a batch differently")
            constant = first.flatten(place[0], place[0] + 2)
        for axis in range(constant.dim()):
            first = constant.narrow(axis, 0, 1)
            constant = first if (constant == first).all() else constant
        return constant

    def leading_to(self, output: Value) -> list[dict[str, Any]]:
        """The steps that `output` needs, numbered anew."""
        needed = {0, output.id}
        for number in range(output.id, 0, -1):
            needed.update(self.listed[number - 1]["inputs"] if number in needed else ())
        numbers = {old: new for new, old in enumerate(sorted(needed))}
        kept = (self.listed[old - 1] for old in numbers if old > 0)
        return [step | {"inputs": [numbers[it] for it in step["inputs"]]} for step in kept]


def with_size(shape: Sequence[int], axis: int, size: int) -> Shape:
    return tuple(size if at == axis % len(shape) else own for at, own in enumerate(shape))
