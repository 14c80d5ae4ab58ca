"""Operations that change shapes, or take parts of tensors."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace
from math import prod
from typing import Any

from .rules import require, rule
from .values import Operand, Shape, Steps, Value, Weight, with_size

RESHAPES = (
    "view",
    "reshape",
    "_unsafe_view",
    "flatten",
    "unflatten",
    "squeeze",
    "unsqueeze",
    "view_as",
    "reshape_as",
)
"""These go by the shape of PyTorch's result."""


def reshaped(steps: Steps, x: Operand, shape: Sequence[int]) -> Value:
    return replace(steps.value(x), shape=tuple(shape))


@rule("contiguous", "clone", "alias")
def same(_: Steps, x: Operand, *__: Any) -> Operand:
    return x


@rule("permute")
def permute(steps: Steps, x: Operand, order: Sequence[int]) -> Operand:
    if isinstance(x, Weight) and [axis % len(order) for axis in order] == [1, 0]:
        return replace(x, shape=x.shape[::-1], is_transposed=not x.is_transposed)
    return steps.permuted(steps.value(x), order)


@rule("transpose", "swapaxes", "swapdims", "mT", "t", "numpy_T")
def transpose(steps: Steps, x: Operand, first: int = -2, second: int = -1) -> Operand:
    order = list(range(len(x.shape)))
    if len(order) > 1:
        order[first], order[second] = order[second], order[first]
    return permute(steps, x, order)


@rule("movedim")
def move(steps: Steps, x: Operand, source: Any, destination: Any) -> Operand:
    require(isinstance(source, int), "moves several axes")
    order = list(range(len(x.shape)))
    order.insert(destination % len(order), order.pop(source))
    return permute(steps, x, order)


@rule("slice")
def sliced(
    steps: Steps, x: Operand, axis: int, start: int | None, end: int | None, step: int = 1
) -> Operand:
    span = range(x.shape[axis])[start:end:step]
    require(step == 1 and span, "has a step, or no elements")
    if len(span) == x.shape[axis]:
        return x
    if isinstance(x, Weight) and axis % len(x.shape) == 0 and not x.is_transposed:
        first = x.rows[0] if x.rows else 0
        return Weight(
            x.name, with_size(x.shape, 0, len(span)), (first + span.start, first + span.stop)
        )
    return steps.on_axis(x, axis, len(span), "slice", range=(span.start, span.stop))


@rule("narrow")
def narrow(steps: Steps, x: Operand, axis: int, start: int, length: int) -> Operand:
    start %= x.shape[axis]
    return sliced(steps, x, axis, start, start + length)


@rule("select")
def select(steps: Steps, x: Operand, axis: int, index: int) -> Value:
    shape = [size for at, size in enumerate(x.shape) if at != axis % len(x.shape)]
    return reshaped(steps, narrow(steps, x, axis, index, 1), shape)


@rule("split", "split_with_sizes")
def split(steps: Steps, x: Operand, sizes: int | list[int], axis: int) -> list[Operand]:
    whole = x.shape[axis]
    starts = (
        range(0, whole, sizes) if isinstance(sizes, int) else [0, *itertools.accumulate(sizes[:-1])]
    )
    return [sliced(steps, x, axis, *span) for span in itertools.pairwise([*starts, whole])]


@rule("chunk")
def chunk(steps: Steps, x: Operand, count: int, axis: int) -> list[Operand]:
    return split(steps, x, -(-x.shape[axis] // count), axis)


@rule("unbind")
def unbind(steps: Steps, x: Operand, axis: int) -> list[Value]:
    return [select(steps, x, axis, index) for index in range(x.shape[axis])]


@rule("cat", "concat", "concatenate")
def join(steps: Steps, parts: Sequence[Operand], axis: int) -> Value:
    parts = [part for part in parts if prod(part.shape)]
    place = next(filter(None, map(steps.batch_axis, parts)), None)
    laid = [steps.along(steps.expanded(it, tuple(it.shape), place), axis) for it in parts]
    (first, own), size = laid[0], sum(part.shape[axis] for part in parts)
    made = steps.add(
        "join", {"axis": own}, [it for it, _ in laid], with_size(first.stored, own, size)
    )
    return steps.resized(made, first, with_size(first.shape, axis, size))


@rule("stack")
def stack(steps: Steps, parts: Sequence[Operand], axis: int) -> Value:
    shape = list(parts[0].shape)
    shape.insert(axis % (len(shape) + 1), 1)
    return join(steps, [reshaped(steps, part, shape) for part in parts], axis)


def expand(steps: Steps, x: Operand, shape: Shape) -> Value:
    """No size in the model is a multiple of the batch's, so an axis of that size is the batch."""
    added, place = len(shape) - len(x.shape), steps.batch_axis(x)
    own = (1,) * added + tuple(x.shape)
    grown = ((at, 1) for at, size in enumerate(shape) if size == steps.batch and own[at] == 1)
    return steps.expanded(x, shape, (place[0] + added, place[1]) if place else next(grown, None))


@rule("repeat")
def repeat(steps: Steps, x: Operand, counts: Sequence[int]) -> Value:
    own = (1,) * (len(counts) - len(x.shape)) + tuple(x.shape)
    pairs = list(zip(own, counts, strict=True))
    require(all(1 in pair for pair in pairs), "tiles an axis whose size is not 1")
    return expand(steps, x, tuple(map(prod, pairs)))
