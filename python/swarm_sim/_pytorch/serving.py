"""A child process of the `torch` backend. `child.rs` is the other end.

Its arguments are the model's file, a file that has the weights and then their gradient, and the
device. A request is three 64-bit numbers (its kind, a seed and a count) and so many floats. A reply
is two (whether it has failed, and a length) and so many bytes. The first reply names the hardware.
"""

from __future__ import annotations

import functools
import json
import mmap
import os
import random
import struct
import sys
import traceback
from math import prod
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from . import pickling
from .files import GRAPH, LIBRARIES, MODULE
from .fitting import Served, transformed

_PREDICT, _FORWARD, _BACKWARD, _LOSS_OF_LABELS, _LOSS_OF_VALUES = range(5)


class _Server:
    def __init__(self, path: str, shared: str, device: str) -> None:
        if device == "cuda" and not torch.cuda.is_available():
            raise RuntimeError('PyTorch finds no CUDA device here; set model.device to "cpu"')
        if device == "cuda":
            torch.use_deterministic_algorithms(True)
        self.device, self.is_training = torch.device(device), False
        # Mapped, so that all children share one frozen base.
        with open(path, "rb") as model, open(shared, "r+b") as vectors:
            file, memory = (
                mmap.mmap(model.fileno(), 0, access=mmap.ACCESS_COPY),
                mmap.mmap(vectors.fileno(), 0),
            )
        start = 8 + int.from_bytes(file[:8], "little")
        header = json.loads(file[8:start])
        made_with = json.loads(header["__metadata__"][LIBRARIES])[0]
        if made_with != pickling.PYTHON:
            raise RuntimeError(
                f"its code was saved by {made_with}; use that, or save the model again"
            )
        self.gradient = torch.frombuffer(memory, dtype=torch.float32)[len(memory) // 8 :]
        self.shared: dict[str, Tensor] = {}
        self.statistics: list[str] = []
        tensors, end = {}, 0
        for it in json.loads(header["__metadata__"][GRAPH])["tensors"]:
            name, count = it["name"], prod(it["shape"])
            place = start + header[name]["data_offsets"][0]
            # Each is mapped apart, or autograd would take a change to one for a change to all.
            tensor = torch.frombuffer(file, dtype=torch.float32, count=count, offset=place).view(
                it["shape"]
            )
            if it["frozen"] is None:
                own = torch.frombuffer(memory, dtype=torch.float32, count=count, offset=end)
                tensor = self.shared[name] = own.view(it["shape"]).copy_(tensor)
                end += 4 * count
            self.statistics += [name] * it["statistic"]
            tensors[name] = tensor.to(self.device)

        @functools.cache
        def tensor_named(name: str, is_parameter: bool) -> Tensor:
            return (
                nn.Parameter(tensors[name], name in self.shared) if is_parameter else tensors[name]
            )

        content = file[slice(*(start + it for it in header[MODULE]["data_offsets"]))]
        self.served: Served = pickling.loads(content, tensor_named)
        self.net = self.served.net.to(self.device).eval()
        if isinstance(self.served.loss, nn.Module):
            self.served.loss.to(self.device)
        self.trained = {
            name: it for name, it in self.net.module.named_parameters() if it.requires_grad
        }
        self.weights = {name: self.trained.get(name, tensors[name]) for name in self.shared}
        # A module may put another tensor in a buffer's place, and count its calls in one.
        self.buffers = {
            name: (
                self.net.module.get_submodule(name.rpartition(".")[0]),
                name.rpartition(".")[2],
                it,
            )
            for name, it in self.net.module.named_buffers()
            if name in self.statistics or not it.is_floating_point() and it.numel() == 1
        }
        self._check_purity()

    def _check_purity(self) -> None:
        example = self.served.example
        samples = torch.rand_like(example) if example.is_floating_point() else example
        start = {name: self.shared[name].clone() for name in self.statistics}
        outputs = []
        for _ in range(2):
            outputs.append(self.forward(samples.clone(), 0, is_training=True).detach().nan_to_num())
            for name, statistic in start.items():
                self.shared[name].copy_(statistic)
        if not torch.equal(*outputs):
            raise RuntimeError(
                "it gives other outputs when it is called again, so no run could be repeated; keep "
                "its state in buffers, and draw with the global generators of torch or numpy.random"
            )

    def forward(self, numbers: Tensor, seed: int, is_training: bool) -> Tensor:
        served = self.served
        if is_training != self.is_training:
            self.is_training = self.net.train(is_training).training
        if self.device.type == "cuda":
            torch.cuda.manual_seed(seed)
            for name, tensor in self.weights.items():
                tensor.detach().copy_(self.shared[name])
        torch.default_generator.manual_seed(seed)
        random.seed(seed)
        np.random.seed(seed)
        for name, (owner, key, tensor) in self.buffers.items():
            owner._buffers[key] = tensor if name in self.shared else tensor.clone()
        samples = numbers.view(-1, *served.example.shape[1:]).to(served.example.dtype)
        samples = transformed(served.transform if is_training else served.test_transform, samples)
        with torch.set_grad_enabled(is_training):
            outputs: Tensor = self.net(samples.to(self.device))
        self.outputs = outputs
        return outputs

    def backward(self, result: Tensor, gradient: Tensor | None) -> None:
        found: Any = [None] * len(self.trained)
        if result.requires_grad:
            # Given the gradient itself, PyTorch would first import SymPy, which takes a second.
            total = result if gradient is None else (result * gradient).sum()
            found = torch.autograd.grad(total, [*self.trained.values()], allow_unused=True)
        gradients, parts = dict(zip(self.trained, found, strict=True)), []
        for name, tensor in self.shared.items():
            part = getattr(*self.buffers[name][:2]) if name in self.buffers else gradients[name]
            parts.append(
                (
                    torch.zeros_like(tensor) if part is None else part.detach().to_dense().cpu()
                ).reshape(-1)
            )
        torch.cat(parts, out=self.gradient)

    def loss(self, numbers: Tensor, are_labels: bool) -> Tensor:
        """Labels are whole numbers, unless there is one output for two of them."""
        outputs, targets = self.outputs, numbers.to(self.device)
        if are_labels and targets.numel() < outputs.numel():
            targets = targets.long().view(outputs.shape[:-1])
        else:
            targets = targets.view(outputs.shape)
            targets = targets.mT if self.net.is_transposed else targets
        with torch.set_grad_enabled(self.is_training):
            loss: Tensor = self.served.loss(
                outputs.mT if self.net.is_transposed else outputs, targets
            )
        if not isinstance(loss, Tensor) or loss.numel() != 1:
            raise TypeError("its loss must give one number as a tensor: the mean over the batch")
        if self.is_training:
            self.backward(loss, None)
        return loss

    def answer(self, kind: int, seed: int, numbers: Tensor) -> bytes:
        if kind == _BACKWARD:
            self.backward(self.outputs, numbers.to(self.outputs).view(self.outputs.shape))
            return b""
        if kind in (_PREDICT, _FORWARD):
            result = self.forward(numbers, seed, kind == _FORWARD)
        else:
            result = self.loss(numbers, kind == _LOSS_OF_LABELS)
        return result.detach().float().cpu().numpy().tobytes()

    def hardware(self) -> str:
        cpu = torch.backends.cpu.get_cpu_capability()
        name = torch.cuda.get_device_name() if self.device.type == "cuda" else cpu
        return f"PyTorch {torch.__version__}, {name}"


def main() -> None:
    # What the module prints or reads must not touch the pipes.
    requests, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def reply(has_failed: bool, content: bytes) -> None:
        replies.write(struct.pack("=2Q", has_failed, len(content)) + content)
        replies.flush()

    torch.set_num_threads(1)
    try:
        server = _Server(*sys.argv[1:])
        reply(False, server.hardware().encode())
        while header := requests.read(24):
            kind, seed, count = struct.unpack("=3Q", header)
            numbers = torch.empty(count)
            requests.readinto(numbers.numpy().data)
            reply(False, server.answer(kind, seed, numbers))
    except BrokenPipeError:
        os._exit(0)
    except Exception as error:
        frames = [
            it
            for it in traceback.extract_tb(error.__traceback__)
            if not it.filename.startswith((os.path.dirname(__file__), *torch.__path__))
        ]
        reply(
            True,
            "".join(traceback.format_exception_only(error) + traceback.format_list(frames))
            .rstrip()
            .encode(),
        )


if __name__ == "__main__":
    main()
