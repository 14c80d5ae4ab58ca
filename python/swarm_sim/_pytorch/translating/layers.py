"""Operations with weights, pooling, dropout and attention."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from math import prod
from typing import Any

import torch

from .arithmetic import add, affine, equals, mean, multiply, negated, power, subtract, where
from .moving import expand, reshaped, select, sliced, stack, transpose
from .rules import RULES, require, rule
from .values import Operand, Steps, Untranslatable, Value, Weight, with_size


def _parts(*tensors: Any) -> list[Any]:
    are_own = (it is None or isinstance(it, Weight) and not it.is_transposed for it in tensors)
    require(all(are_own), "takes a weight that is computed")
    return [it and it.part() for it in tensors]


@rule("linear")
def linear(steps: Steps, x: Operand, weight: Operand, bias: Operand | None = None) -> Any:
    if not isinstance(weight, Weight) or len(weight.shape) != 2:
        made = matmul(steps, x, transpose(steps, weight))
        return made if bias is None else add(steps, made, bias)
    units, (x, _) = weight.shape[0], steps.along(x, -1)
    own = bias if isinstance(bias, Weight) and bias.shape == (units,) else None
    settings = {
        "weight": weight.part(),
        "bias": own and own.part(),
        "inputs_first": weight.is_transposed,
    }
    made = steps.add("dense", settings, [x], with_size(x.stored, -1, units))
    made = steps.resized(made, x, with_size(x.shape, -1, units))
    return made if bias is None or bias is own else add(steps, made, bias)


@rule("matmul", "mm", "bmm")
def matmul(steps: Steps, left: Operand, right: Operand) -> Any:
    if isinstance(right, Weight) and len(right.shape) == 2:
        return linear(steps, left, transpose(steps, right))
    require(min(len(left.shape), len(right.shape)) > 1, "takes a vector")
    if len(left.shape) == 2 and steps.batch_axis(left):
        rows = reshaped(steps, left, (left.shape[0], 1, left.shape[1]))
        return reshaped(steps, matmul(steps, rows, right), (left.shape[0], right.shape[-1]))
    left, right = steps.broadcast([left, right], kept=2)
    count = prod(steps.local(left)[:-2])
    factors = [steps.shaped(it, (count, *it.shape[-2:])) for it in (left, right)]
    made = steps.add("product", None, factors, (count, left.shape[-2], right.shape[-1]))
    return steps.resized(made, left, with_size(left.shape, -1, right.shape[-1]))


@rule("addmm", "baddbmm")
def add_product(
    steps: Steps, bias: Operand, left: Operand, right: Operand, beta: float, alpha: float
) -> Any:
    if isinstance(right, Weight) and len(right.shape) == 2 and beta == alpha == 1:
        return linear(steps, left, transpose(steps, right), bias)
    return add(steps, affine(steps, matmul(steps, left, right), alpha), bias, beta)


def _slide(
    steps: Steps,
    x: Operand,
    operation: str,
    sides: Sequence[Sequence[int]],
    channels: int,
    **settings: Any,
) -> Value:
    """`sides` are a window's size, stride, padding and dilation. A signal is one row."""
    x = steps.of_samples(x)
    is_signal = len(x.stored) == 2
    pairs = [
        (row, it[0]) if is_signal else (it[0], it[-1])
        for it, row in zip(sides, (1, 1, 0, 1), strict=True)
    ]
    image = steps.shaped(x, (x.stored[0], 1, x.stored[1])) if is_signal else x
    places = [
        (side + 2 * padding - dilation * (size - 1) - 1) // stride + 1
        for side, size, stride, padding, dilation in zip(image.stored[1:], *pairs, strict=True)
    ]
    made = steps.as_samples(
        steps.add(operation, {"window": pairs, **settings}, [image], (channels, *places))
    )
    return reshaped(steps, made, (steps.batch, channels, *places[is_signal:]))


@rule("conv1d", "conv2d")
def convolution(
    steps: Steps,
    x: Operand,
    weight: Weight,
    bias: Any,
    stride: Any,
    padding: Any,
    dilation: Any,
    groups: int,
) -> Value:
    own, shift = _parts(weight, bias)
    size = weight.shape[2:]
    if isinstance(padding, str):
        spans = [(size[at] - 1) * dilation[at] * (padding == "same") for at in (0, -1)]
        require(not any(span % 2 for span in spans), "pads unevenly")
        padding = [span // 2 for span in spans]
    sides = size, stride, padding, dilation
    return _slide(
        steps, x, "convolution", sides, weight.shape[0], weight=own, bias=shift, groups=groups
    )


@rule("max_pool1d", "max_pool2d")
def max_pool(
    steps: Steps, x: Operand, size: Any, stride: Any, padding: Any, dilation: Any, is_ceiled: bool
) -> Value:
    require(set(dilation) == {1} and not is_ceiled, "has a dilation or ceil_mode")
    return _slide(steps, x, "max_pool", (size, stride or size, padding, [1]), x.shape[1])


@rule("avg_pool1d", "avg_pool2d")
def average_pool(
    steps: Steps,
    x: Operand,
    size: Any,
    stride: Any,
    padding: Any,
    is_ceiled: bool,
    counts_padding: bool,
    divisor: int | None = None,
) -> Value:
    is_plain = not is_ceiled and divisor is None and (counts_padding or not any(padding))
    require(is_plain, "has ceil_mode, or a divisor other than its window's area")
    return _slide(steps, x, "average_pool", (size, stride or size, padding, [1]), x.shape[1])


def _adaptive_pool(operation: str, steps: Steps, x: Operand, wanted: Sequence[int]) -> Any:
    sizes = [divmod(side, count) for side, count in zip(x.shape[2:], wanted, strict=True)]
    require(not any(rest for _, rest in sizes), "has windows of unequal sizes")
    size = [side for side, _ in sizes]
    made = (
        x if set(size) == {1} else _slide(steps, x, operation, (size, size, [0], [1]), x.shape[1])
    )
    return [made, Untranslatable("gives its indices")] if operation == "max_pool" else made


for rank in (1, 2):
    RULES[f"adaptive_avg_pool{rank}d"] = functools.partial(_adaptive_pool, "average_pool")
    RULES[f"adaptive_max_pool{rank}d"] = functools.partial(_adaptive_pool, "max_pool")


@rule("max")
def largest(steps: Steps, x: Operand, axis: Any = None, keep: bool = False) -> list[Any]:
    require(isinstance(axis, int), "is not along one axis")
    x, own = steps.along(x, axis)
    image = prod(x.stored[:own]), x.stored[own], prod(x.stored[own + 1 :])
    window = [(image[1], 1), (1, 1), (0, 0), (1, 1)]
    made = steps.add(
        "max_pool", {"window": window}, [steps.shaped(x, image)], with_size(image, 1, 1)
    )
    made = steps.resized(made, x, with_size(x.shape, axis, 1))
    return [made if keep else select(steps, made, axis, 0), Untranslatable("gives its indices")]


def _scaled(steps: Steps, x: Operand, weight: Any, bias: Any, shape: Sequence[int]) -> Any:
    for operation, tensor in (multiply, weight), (add, bias):
        x = x if tensor is None else operation(steps, x, reshaped(steps, tensor, shape))
    return x


def _standardized(
    steps: Steps, x: Operand, axes: int, epsilon: float, is_centered: bool = True
) -> Value:
    """Over the last `axes`, by plain arithmetic, for what the engine's normalisation lacks."""
    rows = reshaped(steps, x, (*x.shape[:-axes], prod(x.shape[-axes:])))
    rows = subtract(steps, rows, mean(steps, rows, [-1], True)) if is_centered else rows
    variance = mean(steps, power(steps, rows, 2), [-1], True)
    return reshaped(
        steps,
        multiply(steps, rows, power(steps, affine(steps, variance, 1, epsilon), -0.5)),
        x.shape,
    )


@rule("batch_norm")
def batch_norm(
    steps: Steps,
    x: Operand,
    weight: Any,
    bias: Any,
    means: Any,
    variances: Any,
    is_training: bool,
    momentum: float,
    epsilon: float,
    _: bool,
) -> Any:
    by_channel = (x.shape[1], *[1] * (len(x.shape) - 2))
    if not is_training:
        inverse = power(steps, affine(steps, variances, 1, epsilon), -0.5)
        x = _scaled(
            steps, subtract(steps, x, reshaped(steps, means, by_channel)), inverse, None, by_channel
        )
        return _scaled(steps, x, weight, bias, by_channel)
    tensors = _parts(weight, bias, means, variances)
    require(all(tensors), "lacks its weights or its running statistics")
    settings = {"tensors": tensors, "momentum": momentum, "epsilon": epsilon}
    return steps.map(steps.of_samples(x), "batch_norm", settings)


@rule("group_norm")
def group_norm(
    steps: Steps, x: Operand, groups: int, weight: Any, bias: Any, epsilon: float, _: bool
) -> Any:
    x = steps.of_samples(x)
    if isinstance(weight, Weight) and isinstance(bias, Weight):
        return steps.map(
            x, "group_norm", {"tensors": _parts(weight, bias), "groups": groups, "epsilon": epsilon}
        )
    grouped = _standardized(
        steps, reshaped(steps, x, (steps.batch, groups, prod(x.stored) // groups)), 1, epsilon
    )
    return _scaled(
        steps,
        reshaped(steps, grouped, x.shape),
        weight,
        bias,
        (x.shape[1], *[1] * (len(x.shape) - 2)),
    )


@rule("layer_norm")
def layer_norm(
    steps: Steps, x: Operand, shape: Sequence[int], weight: Any, bias: Any, epsilon: float, _: bool
) -> Any:
    if isinstance(weight, Weight) and isinstance(bias, Weight):
        return steps.map(
            steps.along(x, -len(shape))[0],
            "layer_norm",
            {"tensors": _parts(weight, bias), "epsilon": epsilon},
        )
    return _scaled(steps, _standardized(steps, x, len(shape), epsilon), weight, bias, shape)


@rule("rms_norm")
def rms_norm(
    steps: Steps, x: Operand, shape: Sequence[int], weight: Any, epsilon: float | None
) -> Any:
    epsilon = torch.finfo(torch.float32).eps if epsilon is None else epsilon
    return _scaled(steps, _standardized(steps, x, len(shape), epsilon, False), weight, None, shape)


@rule("dropout")
def dropout(steps: Steps, x: Operand, probability: float, is_training: bool = True) -> Operand:
    return (
        steps.map(x, "dropout", {"probability": probability}) if probability and is_training else x
    )


@rule("feature_dropout")
def channel_dropout(steps: Steps, x: Operand, probability: float, is_training: bool) -> Any:
    ones = torch.ones(steps.batch, steps.of_samples(x).shape[1], *[1] * (len(x.shape) - 2))
    mask = dropout(steps, steps.expanded(ones, tuple(ones.shape), (0, 1)), probability, is_training)
    return multiply(steps, x, mask)


@rule("embedding")
def embedding(steps: Steps, weight: Weight, tokens: Operand, padding: int, *flags: bool) -> Any:
    require(not flags[0], "scales its gradient")
    if isinstance(tokens, torch.Tensor):
        # Positions: the same run of rows for every sample.
        first, count = int(tokens.flatten()[0]), tokens.shape[-1] if tokens.dim() else 1
        require(
            (tokens == torch.arange(first, first + count)).all() and padding < 0,
            "looks up a list of its own",
        )
        rows = sliced(steps, weight, 0, first, first + count)
        shape = (*tokens.shape, weight.shape[1])
        return expand(steps, reshaped(steps, rows, shape[-2:]), shape)
    require(steps.is_sample(tokens), "looks up what is not the sample itself")
    flat = steps.shaped(steps.value(tokens), (prod(steps.sample.stored),))
    made = steps.add(
        "embedding", {"weight": _parts(weight)[0]}, [flat], (*flat.stored, weight.shape[1])
    )
    made = steps.resized(made, flat, (*tokens.shape, weight.shape[1]))
    if padding < 0:
        return made
    # That row gets no gradient from here. It need not stay zeros: an output layer may share it.
    is_padding = reshaped(steps, equals(steps, tokens, padding), (*tokens.shape, 1))
    held = multiply(steps, steps.map(made, "map", "detach"), is_padding)
    return add(steps, multiply(steps, made, negated(steps, is_padding)), held)


def _softmax(
    steps: Steps,
    x: Operand,
    axis: int,
    scale: float = 1.0,
    is_causal: bool = False,
    is_log: bool = False,
) -> Operand:
    last = steps.value(transpose(steps, x, axis, -1))
    made = steps.map(
        steps.along(last, -1)[0],
        "softmax",
        {"scale": scale, "is_causal": is_causal, "is_log": is_log},
    )
    return transpose(steps, made, axis, -1)


RULES["softmax"] = lambda steps, x, axis, _: _softmax(steps, x, axis)
RULES["log_softmax"] = lambda steps, x, axis, _: _softmax(steps, x, axis, is_log=True)


@rule("scaled_dot_product_attention")
def attention(
    steps: Steps,
    queries: Operand,
    keys: Operand,
    values: Operand,
    mask: Any,
    probability: float,
    is_causal: bool,
    scale: float | None,
    _: bool,
) -> Any:
    scores = matmul(steps, queries, transpose(steps, keys))
    scale, is_truth = scale or queries.shape[-1] ** -0.5, getattr(mask, "is_truth", False)
    seen = torch.ones(scores.shape[-2:]).tril().bool()
    if isinstance(mask, torch.Tensor):
        mask = (
            torch.zeros(mask.shape).masked_fill(~mask, -torch.inf)
            if mask.dtype == torch.bool
            else mask
        )
        is_causal = bool((mask == torch.zeros(seen.shape).masked_fill(~seen, -torch.inf)).all())
        mask = None if is_causal or not mask.any() else mask
    elif is_truth:
        mask = where(steps, mask, 0, -torch.inf)
    if is_causal and seen.shape[0] != seen.shape[1]:
        mask, is_causal = torch.zeros(seen.shape).masked_fill(~seen, -torch.inf), False
    if mask is not None:
        scores, scale = add(steps, affine(steps, scores, scale), mask), 1.0
    return matmul(
        steps, dropout(steps, _softmax(steps, scores, -1, scale, is_causal), probability), values
    )


def _recurrent(
    cell: str,
    steps: Steps,
    x: Operand,
    start: Any,
    tensors: list[Weight],
    has_biases: bool,
    layers: int,
    probability: float,
    is_training: bool,
    is_two_way: bool,
    batch_first: bool,
) -> list[Any]:
    starts = start if isinstance(start, list) else [start]
    require(
        all(isinstance(it, torch.Tensor) and not it.any() for it in starts),
        "does not start from zeros",
    )
    require(
        has_biases and len(tensors) == 4 * layers and not is_two_way,
        "is bidirectional, or has projections or no biases",
    )
    x, lasts = x if batch_first else transpose(steps, x, 0, 1), []
    for layer in range(layers):
        own = tensors[4 * layer : 4 * layer + 4]
        x = steps.of_samples(dropout(steps, x, probability, is_training and layer > 0))
        x = steps.as_samples(
            steps.add(
                "recurrent",
                {"tensors": _parts(*own), "cell": cell},
                [x],
                (x.stored[0], own[1].shape[1]),
            )
        )
        lasts.append(select(steps, x, 1, -1))
    return [
        x if batch_first else transpose(steps, x, 0, 1),
        stack(steps, lasts, 0),
        Untranslatable("gives its cells"),
    ]


RULES.update(lstm=functools.partial(_recurrent, "lstm"), gru=functools.partial(_recurrent, "gru"))
