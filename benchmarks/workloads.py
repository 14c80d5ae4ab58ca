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


class Transformer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.patches, self.head = (
            nn.Conv2d(1, 64, 7, 7),
            nn.Sequential(nn.LayerNorm(64), nn.Linear(64, 10)),
        )
        self.token, self.positions = (nn.Parameter(0.02 * torch.randn(it, 64)) for it in (1, 17))
        blocks = [
            nn.TransformerEncoderLayer(64, 4, 128, 0, "gelu", batch_first=True, norm_first=True)
            for _ in range(2)
        ]
        self.blocks = nn.Sequential(*blocks)

    def forward(self, x: Tensor) -> Tensor:
        x = self.patches(x.view(-1, 1, 28, 28)).flatten(2).mT
        x = torch.cat([self.token.expand(len(x), 1, 64), x], 1) + self.positions
        return self.head(self.blocks(x)[:, 0])


class Rows(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm, self.head = nn.LSTM(28, 128, batch_first=True), nn.Linear(128, 10)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.lstm(x.view(-1, 28, 28))[0][:, -1])


def group_norm_stage(before: int, after: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(before, after, 5, padding=2),
        nn.GroupNorm(2, after),
        nn.ReLU(),
        nn.MaxPool2d(3, 2),
    )


def model(kind: str) -> nn.Module:
    """That of the scenario `fedavg-KIND`, or the 784-200-200-10 network ("mlp")."""
    if kind in ("transformer", "lstm"):
        return Rows() if kind == "lstm" else Transformer()
    if kind == "group-norm":
        stages = [group_norm_stage(*sizes) for sizes in [(1, 32), (32, 32), (32, 64)]]
        return nn.Sequential(
            nn.Unflatten(1, (1, 28, 28)), *stages, nn.Flatten(), nn.Linear(256, 10)
        )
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
