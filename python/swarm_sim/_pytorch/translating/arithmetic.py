"""Operations on each element, and sums. A truth value is 0 or 1."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import torch

from .moving import reshaped
from .rules import RULES, require, rule
from .values import LARGEST, Operand, Steps, Value

Term: TypeAlias = Operand | float


def _number(term: Term) -> float | None:
    if isinstance(term, torch.Tensor) and term.dim() == 0 or isinstance(term, int | float):
        return max(-LARGEST, min(float(term), LARGEST))
    return None


def affine(steps: Steps, x: Term, scale: float, shift: float = 0.0) -> Any:
    if isinstance(x, torch.Tensor | int | float):
        return x * scale + shift
    is_same = (scale, shift) == (1, 0)
    return x if is_same else steps.map(x, "map", {"affine": {"scale": scale, "shift": shift}})


def _zip(steps: Steps, operation: str, left: Any, right: Any) -> Any:
    for x, other in (left, right), (right, left):
        if (number := _number(other)) is not None:
            return affine(steps, x, *((1, number) if operation == "add" else (number, 0)))
    left, right = steps.broadcast([left, right])
    # Only an image in its own shape keeps its channels last in the engine.
    stored = max(left.stored, right.stored, key=lambda it: it == left.shape[1:])
    return steps.add(operation, None, [steps.shaped(it, stored) for it in (left, right)], stored)


@rule("add")
def add(steps: Steps, left: Term, right: Term, alpha: float = 1) -> Any:
    return _zip(steps, "add", left, affine(steps, right, alpha))


@rule("sub")
def subtract(steps: Steps, left: Term, right: Term, alpha: float = 1) -> Any:
    return add(steps, left, right, -alpha)


@rule("mul")
def multiply(steps: Steps, left: Term, right: Term) -> Any:
    return _zip(steps, "multiply", left, right)


@rule("div", "true_divide")
def divide(steps: Steps, left: Term, right: Term, rounding: str | None = None) -> Any:
    require(rounding is None, "rounds")
    return multiply(steps, left, power(steps, right, -1))


@rule("pow")
def power(steps: Steps, x: Term, exponent: Any) -> Any:
    require(isinstance(exponent, int | float), "has a tensor as its exponent")
    if isinstance(x, torch.Tensor | int | float):
        return x ** float(exponent)
    if exponent < 0:
        return steps.map(power(steps, x, -exponent), "map", "reciprocal")
    if exponent == 0.5:
        return steps.map(x, "map", "sqrt")
    require(exponent in range(1, 9), f"has the exponent {exponent}")
    return functools.reduce(functools.partial(multiply, steps), [steps.value(x)] * int(exponent))


@rule("clamp", "clip", "hardtanh")
def clamp(steps: Steps, x: Operand, low: Any, high: Any = None) -> Value:
    low, high = (
        -LARGEST if low is None else _number(low),
        LARGEST if high is None else _number(high),
    )
    require(None not in (low, high), "has a tensor as a bound")
    return steps.map(x, "map", {"clamp": {"low": low, "high": high}})


def activation(function: str, steps: Steps, x: Operand, slope: float = 0.0) -> Value:
    return steps.map(x, "activation", {"function": function, "slope": slope})


@rule("elu")
def elu(steps: Steps, x: Operand, *factors: float) -> Value:
    require(set(factors) == {1}, "has an alpha other than 1")
    return activation("elu", steps, x)


@rule("gelu")
def gelu(steps: Steps, x: Operand, approximate: str) -> Any:
    if approximate == "none":
        return activation("gelu", steps, x)
    inner = multiply(steps, x, affine(steps, power(steps, x, 2), 0.044715, 1))
    gate = activation("sigmoid", steps, affine(steps, inner, math.sqrt(8 / math.pi)))
    return multiply(steps, x, gate)


@rule("hardsigmoid")
def hard_sigmoid(steps: Steps, x: Operand) -> Value:
    return clamp(steps, affine(steps, x, 1 / 6, 0.5), 0, 1)


@rule("eq")
def equals(steps: Steps, x: Operand, other: Term) -> Value:
    require(_number(other) is not None, "compares two tensors")
    return steps.map(x, "map", {"equals": _number(other)})


@rule("logical_not", "bitwise_not", "__invert")
def negated(steps: Steps, x: Operand) -> Value:
    return equals(steps, x, 0)


@rule("where")
def where(steps: Steps, condition: Operand, then: Term, otherwise: Term) -> Any:
    truth = condition.double() if isinstance(condition, torch.Tensor) else condition
    parts = [(truth, then), (affine(steps, truth, -1, 1), otherwise)]
    finite = [
        (mask, it.clamp(-LARGEST, LARGEST) if isinstance(it, torch.Tensor) else it)
        for mask, it in parts
    ]
    return add(steps, *(multiply(steps, *part) for part in finite))


@rule("sum")
def total(
    steps: Steps, x: Operand, axes: Sequence[int] | None = None, keep: bool = False, _: Any = None
) -> Value:
    require(isinstance(axes, Sequence) and axes, "goes across the samples of a batch")
    summed, x = {axis % len(x.shape) for axis in axes or ()}, steps.value(x)
    for axis in sorted(summed):
        x = steps.on_axis(x, axis, 1, "sum")
    return (
        x if keep else reshaped(steps, x, [it for at, it in enumerate(x.shape) if at not in summed])
    )


@rule("mean")
def mean(steps: Steps, x: Operand, *arguments: Any) -> Any:
    sums = total(steps, x, *arguments)
    return affine(steps, sums, math.prod(sums.shape) / math.prod(x.shape))


for name in ("relu", "leaky_relu", "sigmoid", "tanh", "silu"):
    RULES[name] = functools.partial(activation, name)
RULES.update(
    rsub=lambda steps, x, other, alpha: subtract(steps, other, x, alpha),
    neg=lambda steps, x: affine(steps, x, -1),
    square=lambda steps, x: power(steps, x, 2),
    sqrt=lambda steps, x: power(steps, x, 0.5),
    rsqrt=lambda steps, x: power(steps, x, -0.5),
    reciprocal=lambda steps, x: power(steps, x, -1),
    exp=lambda steps, x: steps.map(x, "map", "exp"),
    relu6=lambda steps, x: clamp(steps, x, 0, 6),
    clamp_min=clamp,
    clamp_max=lambda steps, x, high: clamp(steps, x, None, high),
    hardswish=lambda steps, x: multiply(steps, x, hard_sigmoid(steps, x)),
    ne=lambda steps, x, other: negated(steps, equals(steps, x, other)),
    masked_fill=lambda steps, x, mask, number: where(steps, mask, number, x),
)
