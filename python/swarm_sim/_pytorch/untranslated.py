"""The file of a module that PyTorch itself is to run. `serving.py` reads it."""

from __future__ import annotations

import json
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import flop_registry

from . import Torch, pickling, refusal
from .files import LIBRARIES, MODULE, ModelFile, names_of, tensors_of
from .fitting import Fit, Served, copy_of, transformed


def pickled(given: Torch, fit: Fit, cause: str | None) -> ModelFile:
    if isinstance(given.loss, nn.BCELoss):
        raise refusal(
            "its loss takes probabilities, and scores take logits",
            "drop the sigmoid, and use BCEWithLogitsLoss",
        )
    module = fit.net.module
    flops, statistics = _tried(given, fit)
    tensors, arrays = tensors_of(module, statistics)
    # A loss may refer to the user's own module, of which this is a copy.
    pairs = [pair for each in (module, given.module) for pair in names_of(each).items()]
    names = {
        id(tensor): name
        for tensor, (name, *_) in pairs
        if name in arrays and tensor.is_floating_point()
    }
    served = Served(fit.net, fit.example[:2], given.loss, given.transform, given.test_transform)
    try:
        content, libraries = pickling.dumps(served, names)
    except Exception as error:
        because = "" if cause is None else f"{cause}, and "
        raise refusal(
            f"{because}it cannot be saved for PyTorch's processes: {error}", "remove that from it"
        ) from error
    facts = {
        "cause": cause,
        "outputs": fit.outputs,
        "flops": flops,
        "has_own_loss": given.loss is not None,
    }
    graph = {"input": fit.example.shape[1:], "tensors": tensors, "steps": [], "module": facts}
    device = given.device or (
        "cuda" if any(it.is_cuda for it in given.module.parameters()) else "cpu"
    )
    arrays[MODULE] = np.frombuffer(content, np.uint8)
    return ModelFile(
        {"kind": "torch", "device": device}, graph, arrays, {LIBRARIES: json.dumps(libraries)}
    )


class _Counter(TorchDispatchMode):
    """PyTorch's own counter imports its compiler, which takes longer than a short run."""

    flops = 0

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        output = func(*args, **(kwargs or {}))
        if count := flop_registry.get(getattr(func, "overloadpacket", func)):
            self.flops += count(*args, **(kwargs or {}), out_val=output)
        return output


def _tried(given: Torch, fit: Fit) -> tuple[int, set[str]]:
    """The operations for one sample, and the buffers that a pass in training mode changes."""
    net, example, counter = copy_of(fit.net).train(), fit.example, _Counter()
    # The counter does not see into oneDNN's recurrent layers.
    with (
        torch.random.fork_rng(devices=[]),
        torch.backends.mkldnn.flags(enabled=False, allow_tf32=None),
    ):
        torch.default_generator.manual_seed(0)
        samples = torch.rand_like(example) if example.is_floating_point() else example.clone()
        try:
            with counter:
                net(transformed(given.transform, samples))
        except Exception as error:
            raise refusal(
                f"in training it raises {type(error).__name__}: {error}",
                "let it take what it takes in scoring",
            ) from error
    after, own = net.module.state_dict(), fit.net.module.named_buffers()
    changed = (
        name
        for name, it in own
        if name in after and it.is_floating_point() and not torch.equal(it, after[name])
    )
    return counter.flops // len(example), set(changed)
