"""Data and models for PyTorch. SWARM_SIM_DATA names the folder of compare.py."""

import gzip
import json
import os
import time
import zipfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

DATA = Path(os.environ["SWARM_SIM_DATA"])


def mnist(split: str, device: str = "cpu") -> tuple[Tensor, Tensor]:
    """Images scaled to [0, 1] and labels; `split` is "train" or "t10k"."""

    def read(name: str, header: int) -> Tensor:
        raw = gzip.decompress((DATA / "mnist" / f"{split}-{name}-ubyte.gz").read_bytes())
        return torch.from_numpy(np.frombuffer(raw, np.uint8, offset=header).copy()).to(device)

    return read("images-idx3", 16).view(-1, 784).float() / 255, read("labels-idx1", 8).long()


def workplace_encounters() -> list[tuple[int, int]]:
    """The workplace trace's 4,592 encounters as pairs of dense ids, by start time."""
    with zipfile.ZipFile(DATA / "traces" / "workplace_InVS_tij.dat.zip") as archive:
        text = archive.read(archive.namelist()[0]).decode()
    seen = defaultdict(set)
    for t, a, b in (map(int, line.split()) for line in text.splitlines()):
        seen[min(a, b), max(a, b)].add(t)
    dense = {name: i for i, name in enumerate(sorted({d for pair in seen for d in pair}))}
    starts = sorted((t, *pair) for pair, ts in seen.items() for t in ts if t - 20 not in ts)
    return [(dense[a], dense[b]) for _, a, b in starts]


def normalized(before: int, after: int, kernel: int, stride: int) -> nn.Module:
    convolution = nn.Conv2d(before, after, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after))


class Block(nn.Module):
    def __init__(self, before: int, after: int, stride: int) -> None:
        super().__init__()
        first, second = normalized(before, after, 3, stride), normalized(after, after, 3, 1)
        self.body = nn.Sequential(first, nn.ReLU(), second)
        self.shortcut = normalized(before, after, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(self.body(x) + self.shortcut(x))


def model(kind: str) -> nn.Module:
    """The 784-200-200-10 network ("mlp"), a 44,426-parameter LeNet ("lenet") or ResNet-8."""
    if kind == "resnet":
        start = [nn.Unflatten(1, (1, 28, 28)), normalized(1, 16, 3, 1), nn.ReLU()]
        blocks = [Block(16, 16, 1), Block(16, 32, 2), Block(32, 64, 2)]
        end = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 10)]
        return nn.Sequential(*start, *blocks, *end)
    if kind == "mlp":
        return nn.Sequential(
            nn.Linear(784, 200), nn.ReLU(), nn.Linear(200, 200), nn.ReLU(), nn.Linear(200, 10)
        )
    return nn.Sequential(
        nn.Unflatten(1, (1, 28, 28)),
        nn.Conv2d(1, 6, 5),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(6, 16, 5),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(256, 120),
        nn.ReLU(),
        nn.Linear(120, 84),
        nn.ReLU(),
        nn.Linear(84, 10),
    )


def train_epoch(net: nn.Module, x: Tensor, y: Tensor, batch: int, rate: float) -> int:
    """One shuffled epoch of plain SGD; returns the number of steps."""
    optimizer = torch.optim.SGD(net.parameters(), rate)
    batches = torch.randperm(len(x), device=x.device).split(batch)
    for rows in batches:
        optimizer.zero_grad()
        nn.functional.cross_entropy(net(x[rows]), y[rows]).backward()
        optimizer.step()
    return len(batches)


@torch.no_grad()
def accuracy(net: nn.Module, x: Tensor, y: Tensor) -> float:
    hits = sum((net(a).argmax(1) == b).sum().item() for a, b in zip(x.split(500), y.split(500)))
    return hits / len(y)


def report(started: float, steps: int, score: float) -> None:
    """One JSON line. The time leaves out imports, which favours the peer."""
    seconds = round(time.perf_counter() - started, 2)
    print(json.dumps({"wall_seconds": seconds, "train_steps": steps, "accuracy": round(score, 4)}))
