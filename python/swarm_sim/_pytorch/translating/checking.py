"""Compares a translation with PyTorch on a probe batch: outputs in inference, and gradients."""

from __future__ import annotations

import copy
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from ... import _native
from ..._arrays import arrays_of
from ..._errors import BadInput
from .. import CannotTranslate
from ..fitting import Predicting, copy_of
from .tracing import Translation

# Not the size that was traced, so that what depends on the size shows.
_SAMPLES = 6
# Rounding can flip a ReLU or a maximum, which moves gradients on some batches but not on all.
_PROBES = 4
_TOLERANCE = 0.01
# How many times PyTorch's own rounding in single precision ours may be.
_ROUNDINGS = 20

Results = dict[str, torch.Tensor]
"""The outputs, under no name, and each trained tensor's gradient."""


class _NoDropout(TorchDispatchMode):
    """Dropout divides its mask by the chance of keeping, so a mask of that changes nothing."""

    def __torch_dispatch__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func is torch.ops.aten.bernoulli_.float:
            return args[0].fill_(args[1] if len(args) > 1 else 0.5)
        return func(*args, **(kwargs or {}))


def check(translation: Translation) -> None:
    for seed in range(_PROBES):
        if (name := _difference(translation, seed)) is None:
            return
        if not name:
            break
    what = f"the gradient of {name}" if name else "its outputs in inference"
    raise CannotTranslate(f"on a probe batch, its translation differs from PyTorch in {what}")


def _difference(translation: Translation, seed: int) -> str | None:
    """The first of the results that differs."""
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.default_generator.manual_seed(seed)
        probe = _probe_of(translation)
        samples = _samples(probe)
        try:
            with torch.no_grad():
                targets = torch.randn(
                    _SAMPLES, copy_of(probe.net).eval()(samples.clone())[0].numel()
                )
            single = _results(copy_of(probe.net), samples, targets)
        except Exception as error:
            raise CannotTranslate(
                f"on a probe batch it raises {type(error).__name__}: {error}"
            ) from error
        ours = _engines(probe, samples, targets)
        if _first_difference(ours, single, single) is None:
            return None
        try:
            wide = samples.double() if samples.is_floating_point() else samples
            exact = _results(copy.deepcopy(probe.net).double(), wide, targets.double())
        except RuntimeError:
            # It makes tensors in single precision.
            exact = single
    return _first_difference(ours, single, exact)


def _engines(probe: Translation, samples: torch.Tensor, targets: torch.Tensor) -> Results:
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "probe")).open("wb") as file:
            probe.file().write(file)
        try:
            outputs, gradient = _native.probe(
                path, _SAMPLES, *(it.float().numpy().tobytes() for it in (samples, targets))
            )
        except BadInput as error:
            raise CannotTranslate(str(error).partition(";")[0]) from None
    gradients = {name: torch.from_numpy(it) for name, it in arrays_of(gradient, []).items()}
    return gradients | {"": torch.frombuffer(bytearray(outputs), dtype=torch.float32)}


def _first_difference(ours: Results, single: Results, exact: Results) -> str | None:
    # Some gradients are zero but for rounding, such as that of a bias before normalisation.
    floor = 1e-5 * max((float(it.norm()) for name, it in exact.items() if name), default=0.0)
    for name, wanted in exact.items():
        error, rounding = (
            float((it[name].flatten() - wanted.flatten()).norm()) for it in (ours, single)
        )
        if not error <= _TOLERANCE * float(wanted.norm()) + _ROUNDINGS * rounding + floor * bool(
            name
        ):
            return name
    return None


def _probe_of(translation: Translation) -> Translation:
    """Without dropout, and with no trained tensor all alike, since zeros and ones hide faults."""
    probe = replace(
        translation, net=copy_of(translation.net), steps=copy.deepcopy(translation.steps)
    )
    for dropout in probe.settings_of("dropout"):
        dropout["probability"] = 0
    for tensor in probe.net.parameters():
        if tensor.requires_grad and tensor.numel() and tensor.min() == tensor.max():
            tensor.data += 0.1 * torch.randn_like(tensor)
    return probe


def _samples(probe: Translation) -> torch.Tensor:
    shape, tensors = (_SAMPLES, *probe.example.shape[1:]), probe.net.module.state_dict()
    tables = [len(tensors[it["weight"]["tensor"]]) for it in probe.settings_of("embedding")]
    if not tables and probe.example.is_floating_point():
        return torch.rand(shape)
    tokens = torch.randint(min(tables, default=2), shape)
    # Padding is as a rule token 0, at the end, and never all of a sample.
    tokens[..., 0] = min(tables, default=2) - 1
    tokens[0, ..., -1] = 0 if shape[-1] > 1 else tokens[0, ..., -1]
    return tokens.to(probe.example.dtype)


def _results(net: Predicting, samples: torch.Tensor, targets: torch.Tensor) -> Results:
    net.zero_grad()
    results = {"": net.eval()(samples.clone()).detach()}
    with _NoDropout():
        loss = (net.train()(samples.clone()).reshape_as(targets) - targets).square().mean()
    if loss.requires_grad:
        loss.backward()
    for name, tensor in net.module.named_parameters():
        if tensor.requires_grad and tensor.numel():
            results[name] = torch.zeros_like(tensor) if tensor.grad is None else tensor.grad
    return results
