"""The `torch.nn.Sequential` that matches a scenario's `model` section."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

import torch
from torch import Tensor, nn

import streams

Json = dict[str, Any]

ACTIVATIONS: dict[str, type[nn.Module]] = {
    "relu": nn.ReLU,
    "sigmoid": nn.Sigmoid,
    "tanh": nn.Tanh,
    "gelu": nn.GELU,
    "elu": nn.ELU,
    "silu": nn.SiLU,
}


class KeyedDropout(nn.Module):
    """Dropout with the simulator's masks, whose stream `key_dropout` sets before each step."""

    def __init__(self, probability: float) -> None:
        super().__init__()
        self.probability = probability
        self.key = (0, 0, 0)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        drawn = torch.tensor(list(islice(streams.words("dropout", *self.key), x.numel())))
        kept = drawn.reshape(x.shape) >= int(self.probability * 2**32)
        return x * kept / (1 - self.probability)


def key_dropout(network: nn.Module, device: int, counter: int, step: int) -> None:
    """Chooses the masks of one step of one job."""
    layers = [layer for layer in network.modules() if isinstance(layer, KeyedDropout)]
    for index, layer in enumerate(layers):
        layer.key = (device, counter, step << 32 | index)


class FlatBatchNorm(nn.BatchNorm1d):
    """Treats a batch of one flat sample as in inference, where PyTorch would refuse it."""

    def forward(self, input: Tensor) -> Tensor:
        training = self.training
        self.train(training and input.numel() > self.num_features)
        output: Tensor = super().forward(input)
        self.train(training)
        return output


class Residual(nn.Module):
    """The sum of two branches."""

    def __init__(self, body: nn.Module, shortcut: nn.Module) -> None:
        super().__init__()
        self.body = body
        self.shortcut = shortcut

    def forward(self, x: Tensor) -> Tensor:
        total: Tensor = self.body(x) + self.shortcut(x)
        return total


class Lstm(nn.LSTM):
    """An LSTM that gives only its hidden states."""

    def __init__(self, features: int, units: int, sequence: bool) -> None:
        super().__init__(features, units, batch_first=True)
        self.sequence = sequence

    def forward(self, x: Tensor) -> Tensor:  # type: ignore[override]
        states: Tensor = super().forward(x)[0]
        return states if self.sequence else states[:, -1]


class Reshape(nn.Module):
    """Gives each sample another shape."""

    def __init__(self, shape: list[int]) -> None:
        super().__init__()
        self.shape = shape

    def forward(self, x: Tensor) -> Tensor:
        return x.reshape(len(x), *self.shape)


@dataclass
class Builder:
    """Makes layers for a data set with this many outputs."""

    outputs: int

    def sequence(self, specs: list[Json], shape: list[int]) -> nn.Sequential:
        layers = nn.Sequential()
        for spec in specs:
            layers.append(self.layer(spec, shape))
            shape = list(layers[-1].eval()(torch.zeros(1, *shape)).shape[1:])
        return layers

    def layer(self, spec: Json, shape: list[int]) -> nn.Module:
        bias = spec.get("bias", True)
        match spec["kind"]:
            case "dense":
                return nn.Linear(shape[0], spec.get("units", self.outputs), bias)
            case "convolution":
                window = spec["kernel"], spec.get("stride", 1), spec.get("padding", 0)
                return nn.Conv2d(shape[0], spec["channels"], *window, bias=bias)
            case "max_pool":
                return nn.MaxPool2d(spec.get("kernel", 2), spec.get("stride"))
            case "average_pool":
                return nn.AvgPool2d(spec.get("kernel", 2), spec.get("stride"))
            case "global_max_pool":
                return nn.AdaptiveMaxPool2d(1)
            case "global_average_pool":
                return nn.AdaptiveAvgPool2d(1)
            case "flatten":
                return nn.Flatten()
            case "reshape":
                return Reshape(spec["shape"])
            case "dropout":
                return KeyedDropout(spec["probability"])
            case "batch_norm":
                norm = nn.BatchNorm2d if len(shape) == 3 else FlatBatchNorm
                return norm(shape[0], momentum=spec.get("momentum", 0.1))
            case "group_norm":
                return nn.GroupNorm(spec["groups"], shape[0])
            case "layer_norm":
                return nn.LayerNorm(shape[1:] if len(shape) == 2 else shape)
            case "leaky_relu":
                return nn.LeakyReLU(spec.get("slope", 0.01))
            case "residual":
                body = self.sequence(spec["layers"], shape)
                return Residual(body, self.sequence(spec.get("shortcut", []), shape))
            case "lstm":
                return Lstm(shape[1], spec["units"], spec.get("sequence", False))
            case kind:
                return ACTIVATIONS[kind]()
