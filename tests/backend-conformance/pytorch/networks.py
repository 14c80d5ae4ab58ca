"""The `torch.nn.Sequential` that matches a scenario's `model` section."""

from collections.abc import Callable
from dataclasses import dataclass, field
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

    def __init__(self, probability: float, by_channel: bool) -> None:
        super().__init__()
        self.probability, self.by_channel = probability, by_channel
        self.key = (0, 0, 0)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        shape = torch.Size([*x.shape[:2], *[1] * (x.dim() - 2)]) if self.by_channel else x.shape
        drawn = torch.tensor(list(islice(streams.words("dropout", *self.key), shape.numel())))
        kept = drawn.reshape(shape) >= int(self.probability * 2**32)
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


class Concatenate(nn.Module):
    """Branches side by side."""

    def __init__(self, branches: list[nn.Sequential]) -> None:
        super().__init__()
        self.branches = nn.ModuleList(branches)

    def forward(self, x: Tensor) -> Tensor:
        outputs = [branch(x) for branch in self.branches]
        return torch.cat(outputs, 2 if outputs[0].dim() == 3 else 1)


class Rule(nn.Module):
    """Any function of the input and, if it has a shape, of one weight."""

    def __init__(self, rule: Callable[..., Tensor], *shape: int) -> None:
        super().__init__()
        self.rule, self.weight = rule, nn.Parameter(torch.randn(shape)) if shape else None

    def forward(self, x: Tensor) -> Tensor:
        return self.rule(x) if self.weight is None else self.rule(x, self.weight)


def calling(layer: nn.Module, rule: Callable[..., Tensor]) -> nn.Module:
    """The same layer, whose class's `forward` is now called by `rule(layer, forward, x)`."""
    base = type(layer)
    forward = {"forward": lambda self, x: rule(self, base.forward, x)}
    layer.__class__ = type(base.__name__, (base,), forward)
    return layer


def later_steps(spec: Json, x: Tensor) -> Tensor | None:
    """What causal attention must not see."""
    return torch.ones(x.shape[1], x.shape[1]).triu(1).bool() if spec.get("causal") else None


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
    made: list[nn.Module] = field(default_factory=list)

    def sequence(self, specs: list[Json], shape: list[int]) -> nn.Sequential:
        layers = nn.Sequential()
        for spec in specs:
            layers.append(self.layer(spec, shape))
            self.made.append(layers[-1])
            shape = list(layers[-1].eval()(torch.zeros(1, *shape)).shape[1:])
        return layers

    def layer(self, spec: Json, shape: list[int]) -> nn.Module:
        bias, rank = spec.get("bias", True), len(shape) - 1
        match spec["kind"]:
            case "dense":
                return self.dense(spec, nn.Linear(shape[-1], spec.get("units", self.outputs), bias))
            case "convolution":
                keys = {"stride", "padding", "dilation", "groups", "bias"} & spec.keys()
                convolution = nn.Conv2d if rank == 2 else nn.Conv1d
                options = {key: spec[key] for key in keys}
                return convolution(shape[0], spec["channels"], spec["kernel"], **options)
            case "max_pool" | "average_pool":
                name = f"{'Max' if spec['kind'] == 'max_pool' else 'Avg'}Pool{rank}d"
                window = spec.get("kernel", 2), spec.get("stride"), spec.get("padding", 0)
                pool: nn.Module = getattr(nn, name)(*window)
                return pool
            case "global_max_pool":
                return nn.AdaptiveMaxPool2d(1) if rank == 2 else nn.AdaptiveMaxPool1d(1)
            case "global_average_pool":
                return nn.AdaptiveAvgPool2d(1) if rank == 2 else nn.AdaptiveAvgPool1d(1)
            case "flatten":
                return nn.Flatten()
            case "reshape":
                return Reshape(spec["shape"])
            case "dropout":
                return KeyedDropout(spec["probability"], spec.get("channels", False))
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
            case "concatenate":
                return Concatenate([self.sequence(branch, shape) for branch in spec["branches"]])
            case kind if kind in ACTIVATIONS:
                return ACTIVATIONS[kind]()
        return self.of_sequences(spec, shape)

    def dense(self, spec: Json, layer: nn.Linear) -> nn.Module:
        if "tied_to" in spec:
            layer.weight = self.made[int(spec["tied_to"])].get_parameter("weight")
        if "lora" not in spec:
            return layer
        rank, (outputs, inputs) = spec["lora"]["rank"], layer.requires_grad_(False).weight.shape
        layer.lora_a = nn.Parameter(torch.randn(rank, inputs) / 3)
        layer.lora_b = nn.Parameter(torch.randn(outputs, rank) / 3)
        scale = spec["lora"].get("alpha", rank) / rank
        return calling(layer, lambda it, own, x: own(it, x) + x @ it.lora_a.T @ it.lora_b.T * scale)

    def of_sequences(self, spec: Json, shape: list[int]) -> nn.Module:
        match spec["kind"]:
            case "lstm" | "gru":
                kind = nn.LSTM if spec["kind"] == "lstm" else nn.GRU
                steps = slice(None) if spec.get("sequence") else -1
                recurrent = kind(shape[1], spec["units"], batch_first=True)
                return calling(recurrent, lambda it, own, x: own(it, x)[0][:, steps])
            case "embedding":
                table = nn.Embedding(spec["vocabulary"], spec["units"])
                return calling(table, lambda it, own, x: own(it, x.long()))
            case "transpose":
                return Rule(lambda x: x.mT)
            case "step":
                return Rule(lambda x: x[:, spec.get("index", -1)])
            case "positions":
                return Rule(torch.add, *shape)
            case "class_token":
                return Rule(lambda x, it: torch.cat([it.expand(len(x), 1, -1), x], 1), 1, shape[1])
            case "attention":
                return calling(
                    nn.MultiheadAttention(shape[1], spec["heads"], batch_first=True),
                    lambda it, own, x: own(it, x, x, x, attn_mask=later_steps(spec, x))[0],
                )
            case "transformer":
                sizes = shape[1], spec["heads"], spec.get("hidden", 4 * shape[1])
                block = nn.TransformerEncoderLayer(
                    *sizes,
                    dropout=0,
                    activation=spec.get("activation", "relu"),
                    batch_first=True,
                    norm_first=spec.get("norm_first", False),
                )
                return calling(block, lambda it, own, x: own(it, x, later_steps(spec, x)))
        raise ValueError(spec)
