"""Seeded modules of every operation in random shapes, on each backend and in PyTorch."""

import json
import random

import pytest
import safetensors
import swarm_sim as ss
import torch
from modules import Net, assert_same_steps, trained
from torch import nn
from torch.nn import functional as F

SEEDS = range(4)
# Dropout is left to the conformance suite, since PyTorch draws other masks.
OPERATIONS = set(
    "dense convolution max_pool average_pool batch_norm group_norm layer_norm recurrent embedding "
    "parameter constant activation map softmax add multiply product reshape transpose slice join "
    "repeat sum".split()
)


def image_layers(draw, channels):
    """Each keeps the channels."""

    def sides(least, most):
        return draw.randint(least, most), draw.randint(least, most)

    def convolution(groups):
        return nn.Conv2d(channels, channels, sides(1, 3), sides(1, 2), 2, sides(1, 2), groups)

    groups = draw.choice([it for it in range(1, channels) if channels % it == 0])
    return [
        convolution(groups),
        nn.BatchNorm2d(channels),
        Net(
            lambda m, x: x + m.depthwise(F.silu(x)),
            depthwise=nn.Conv2d(channels, channels, 3, 1, 1, groups=channels),
        ),
        nn.GroupNorm(groups, channels),
        nn.MaxPool2d(sides(2, 3), 1, 1),
        nn.AvgPool2d(sides(2, 3), 1, 1),
        Net(
            lambda m, x: torch.cat([m.one(x).relu(), x[:, 1:].clamp(-1, 1)], 1),
            one=nn.Conv2d(channels, 1, 1),
        ),
        Net(lambda m, x: x * x.mean((2, 3), keepdim=True).sigmoid()),
    ]


def sequence_layers(draw, units):
    """Each keeps the features."""
    heads = draw.choice([it for it in range(1, units) if units % it == 0])
    block = nn.TransformerEncoderLayer(
        units, heads, 5, 0, batch_first=True, norm_first=draw.random() < 0.5
    )
    return [
        Net(
            lambda m, x: m.block(x, torch.ones(x.shape[1], x.shape[1]).triu(1).bool()), block=block
        ),
        Net(lambda m, x: m.cell(x)[0], cell=nn.LSTM(units, units, batch_first=True)),
        Net(lambda m, x: m.cell(x)[0], cell=nn.GRU(units, units, batch_first=True)),
        Net(
            lambda m, x: m.signal(x.mT).mT,
            signal=nn.Conv1d(units, units, draw.randint(1, 3), padding=1),
        ),
        Net(
            lambda m, x: torch.cat([m.token.expand(len(x), -1, -1), x], 1),
            token=nn.Parameter(torch.randn(1, 1, units)),
        ),
        Net(lambda m, x: x / (x.tanh().exp() + torch.arange(x.shape[2])).sqrt()),
        Net(lambda m, x: F.elu(x) + F.gelu(x.log_softmax(1))),
    ]


def drawn(seed):
    """A module, and its samples."""
    draw = random.Random(seed)
    torch.manual_seed(seed)
    width, count = draw.choice([4, 6, 9, 18]), draw.randint(5, 9)
    if seed % 2:
        x = torch.randint(7, (count, draw.randint(3, 6)))
        first, layers, last = (
            nn.Embedding(7, width),
            sequence_layers(draw, width),
            lambda m, x: x.mean(1),
        )
    else:
        x = torch.randn(count, 2, draw.randint(5, 9), draw.randint(5, 9))
        first, layers, last = (
            nn.Conv2d(2, width, 2),
            image_layers(draw, width),
            lambda m, x: x.mean((2, 3)),
        )
    draw.shuffle(layers)
    draw.choice([first, *layers]).requires_grad_(False)
    return nn.Sequential(first, *layers, Net(last), nn.Linear(width, 3)), x


@pytest.mark.parametrize("seed", SEEDS)
def test_every_backend_takes_pytorchs_steps(seed):
    net, x = drawn(seed)
    model, y = ss.save_model(net, "net.safetensors", x.shape[1:]), torch.arange(len(x)) % 3
    for backend in ["native", "flex", "wgpu"]:
        run, ours = trained(model, x, y, 2, 0.1, backend=backend)
        loss = F.cross_entropy(assert_same_steps(ours, net, x, y, 2, 0.1)(x), y)
        assert run.metrics["loss"] == pytest.approx(loss.item(), rel=1e-4)


def test_the_modules_have_every_operation():
    found = set()
    for net, x in map(drawn, SEEDS[:2]):
        ss.save_model(net, "net.safetensors", x.shape[1:])
        with safetensors.safe_open("net.safetensors", "numpy") as file:
            steps = json.loads(file.metadata()["swarm-sim graph"])["steps"]
        found |= {
            it if isinstance(it, str) else next(iter(it)) for it in (s["operation"] for s in steps)
        }
    assert found == OPERATIONS
