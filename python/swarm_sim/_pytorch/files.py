"""A model's file: safetensors, with a description in its header. `graph_file.rs` reads it."""

from __future__ import annotations

import json
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from .._inputs.keeping import Sink
from . import refusal

GRAPH, MODULE, LIBRARIES = "swarm-sim graph", "swarm-sim module", "swarm-sim libraries"
COUNTER = "num_batches_tracked"


@dataclass
class ModelFile:
    section: dict[str, str]
    """A scenario's `model`, but for the path."""
    graph: dict[str, Any]
    arrays: dict[str, NDArray[Any]]
    metadata: dict[str, str] = field(default_factory=dict)

    def write(self, sink: Sink) -> None:
        metadata = {
            GRAPH: json.dumps({"format": 1, **self.graph}, allow_nan=False),
            **self.metadata,
        }
        header: dict[str, Any] = {"__metadata__": metadata}
        end = 0
        for name, array in self.arrays.items():
            start, end, dtype = end, end + array.nbytes, "U8" if array.dtype == np.uint8 else "F32"
            header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": [start, end]}
        text = json.dumps(header).encode()
        text += b" " * (-len(text) % 8)
        sink.write(len(text).to_bytes(8, "little") + text)
        for array in self.arrays.values():
            sink.write(array.tobytes())


def names_of(module: nn.Module) -> dict[torch.Tensor, list[str]]:
    """Each tensor of the `state_dict`, with all its names."""
    names: dict[torch.Tensor, list[str]] = {}
    for name, tensor in module.state_dict(keep_vars=True).items():
        if isinstance(tensor, torch.Tensor):
            names.setdefault(tensor, []).append(name)
    return names


def tensors_of(
    module: nn.Module, statistics: Container[str], transposed: Container[str] = ()
) -> tuple[list[dict[str, Any]], dict[str, NDArray[Any]]]:
    """Their descriptions and numbers. What is neither trained nor a statistic is the base."""
    tensors, arrays = [], {}
    for tensor, (name, *aliases) in names_of(module).items():
        is_counter = name.endswith(COUNTER) and name.replace(COUNTER, "running_mean") in statistics
        if tensor.numel() == 0 or is_counter:
            continue
        numbers, is_statistic = tensor.detach().float(), name in statistics
        is_base = not is_statistic and not tensor.requires_grad
        if numbers.isnan().any() or not is_base and numbers.isinf().any():
            raise refusal(f"its tensor {name} holds a NaN or an infinity", "give it finite numbers")
        arrays[name] = numbers.numpy()
        start = (
            {"constant": float(name.endswith("var"))} if is_base or is_statistic else _like(numbers)
        )
        tensors.append(
            {
                "name": name,
                "shape": tensor.shape,
                "aliases": aliases,
                "transposed": name in transposed,
                "statistic": is_statistic,
                "frozen": "base" if is_base else None,
                "initialization": start,
            }
        )
    if not any(tensor.requires_grad for tensor in module.parameters()):
        raise refusal("none of its tensors is trained", "set requires_grad on some")
    return tensors, arrays


def _like(tensor: torch.Tensor) -> dict[str, float]:
    """How to draw a tensor anew at the scale of this one."""
    if (tensor == tensor.flatten()[0]).all():
        return {"constant": float(tensor.flatten()[0])}
    # Rounded, since the last bits of a sum depend on the threads.
    bound, spread = (
        float(tensor.abs().max()),
        float(f"{tensor.double().square().mean().sqrt():.3g}"),
    )
    return {"uniform": bound} if bound < 2 * spread else {"normal": spread}
