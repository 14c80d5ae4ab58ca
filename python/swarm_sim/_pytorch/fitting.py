"""Finds how a module takes a data set's samples, and checks that it gives the right outputs."""

from __future__ import annotations

import copy
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from typing import Any, TypeVar

import torch
from torch import nn

from . import Torch, refusal

# The batch is the first that divides no size in the model, so that it can be told from those.
_BATCHES = (11, 13, 17, 19, 23, 29, 31, 37)
# Copies of a module share its frozen tensors from this size on.
_SHARED_ELEMENTS_MIN = 1 << 16

_log = logging.getLogger("swarm_sim")

Copied = TypeVar("Copied", bound=nn.Module)


class Predicting(nn.Module):
    """A user's module, which then gives `[samples, outputs]` or `[samples, steps, outputs]`."""

    def __init__(self, module: nn.Module, is_transposed: bool = False) -> None:
        super().__init__()
        self.module, self.is_transposed = module, is_transposed

    def forward(self, samples: torch.Tensor) -> Any:
        given = self.module(samples)
        outputs = (
            given.get("logits", given)
            if isinstance(given, Mapping)
            else getattr(given, "logits", given)
        )
        return outputs.mT if self.is_transposed else outputs


@dataclass
class Fit:
    net: Predicting
    """Of a copy of the user's module, on the CPU and in single precision."""
    example: torch.Tensor
    """A batch of zeros as the module, or else its transform, takes it."""
    outputs: int


@dataclass
class Served:
    """What is pickled for PyTorch's processes."""

    net: Predicting
    example: torch.Tensor
    loss: Any
    transform: Any
    test_transform: Any


def copy_of(module: Copied) -> Copied:
    def is_shared(it: torch.Tensor) -> bool:
        return (
            not it.requires_grad
            and it.is_cpu
            and it.dtype == torch.float32
            and it.numel() >= _SHARED_ELEMENTS_MIN
        )

    return copy.deepcopy(module, {id(it): it for it in module.parameters() if is_shared(it)})


def transformed(transform: Any, samples: torch.Tensor) -> torch.Tensor:
    return samples if transform is None else torch.stack([transform(it) for it in samples])


def _has_steps_last(net: Predicting, example: torch.Tensor) -> bool:
    """With as many steps as tokens, only a shorter sequence tells the two axes apart."""
    try:
        with torch.no_grad(), torch.random.fork_rng(devices=[]):
            shape = copy_of(net).eval()(example[:, 1:].clone()).shape
    except Exception:
        return False
    return bool(shape[2] < shape[1])


def _warn_of_probabilities(given: Torch, output: torch.Tensor) -> None:
    if given.loss is None and output.dim() > 1 and output.shape[-1] > 1 and output.min() > 0:
        if (output.sum(-1) - 1).abs().max() < 1e-5:
            _log.warning("the model seems to end in a softmax, and the loss takes logits; drop it")


def fitted(given: Torch, shape: tuple[int, ...], steps: int | None, width: int | None) -> Fit:
    """Takes the first shape and type in which the module makes the right outputs of a batch."""
    if any(map(nn.parameter.is_lazy, given.module.state_dict(keep_vars=True).values())):
        raise refusal("it has lazy layers without weights", "call it once on a batch")
    if any(
        isinstance(it, nn.modules.batchnorm._BatchNorm) and it.momentum is None
        for it in given.module.modules()
    ):
        raise refusal(
            "a batch normalisation has no momentum, and devices count no batches", "give it one"
        )
    for name, it in given.module.named_parameters():
        if it._backward_hooks or getattr(it, "_post_accumulate_grad_hooks", None):
            remedy = "remove it; to hold some weights still, mask them in forward"
            raise refusal(f"its tensor {name} has a hook, which no device would call", remedy)
    try:
        net = Predicting(copy_of(given.module).cpu().float())
    except Exception as error:
        raise refusal(
            f"copy.deepcopy fails on it: {error}",
            "remove what it keeps of an earlier call, and make any pruning final with prune.remove",
        ) from error
    sizes = [
        *shape,
        *(size for tensor in net.state_dict().values() for size in getattr(tensor, "shape", ())),
    ]
    batch = next((it for it in _BATCHES if all(size % it for size in sizes)), _BATCHES[-1])
    shapes = dict.fromkeys([shape, (prod(shape),), (1, *shape), shape[shape[0] == 1 :] or shape])
    widths = {width, 1} if given.loss is not None and width == 2 else {width}
    problems: list[tuple[str, tuple[int, ...]]] = []
    for example in (
        torch.zeros(batch, *it, dtype=kind)
        for kind in (torch.float32, torch.int64)
        for it in shapes
    ):
        try:
            with torch.no_grad(), torch.random.fork_rng(devices=[]):
                output = copy_of(net).eval()(transformed(given.test_transform, example.clone()))
        except Exception as error:
            problems.append((f"raises {type(error).__name__}: {error}", ()))
            continue
        if not isinstance(output, torch.Tensor):
            problems.append((f"returns a {type(output).__name__}", ()))
            continue
        own = tuple(output.shape[1:])
        if steps is None or width is None:
            fits = width is None or len(own) <= 1 and prod(own) in widths
        else:
            net.is_transposed = len(own) == 2 and own[0] != steps == own[1]
            if own == (steps, steps):
                net.is_transposed = _has_steps_last(net, example)
            fits = (
                len(own) == 2
                and own[net.is_transposed] == steps
                and own[not net.is_transposed] >= width
            )
        if fits and output.shape[:1] == (batch,):
            _warn_of_probabilities(given, output.mT if net.is_transposed else output)
            return Fit(net, example, prod(own))
        net.is_transposed = False
        problems.append((f"returns a tensor of shape {list(output.shape)}", own))
    problem, own = min(problems, key=lambda it: it[0].startswith("raises"))
    wanted = ", ".join(str(it) for it in ("samples", steps, width or "outputs") if it)
    remedy = f"let it return one tensor of shape [{wanted}]"
    if problem.startswith("raises"):
        remedy = f"let it take such samples, and return [{wanted}]"
    if len(own) == 2 and steps is None:
        remedy += ', or set data.task to "tokens"'
    elif width == 2 and "shape" in problem and prod(own) == 1:
        remedy += ', or set training.loss to "binary_cross_entropy"'
    raise refusal(f"on {batch} samples of shape {list(shape)}, it {problem}", remedy)
