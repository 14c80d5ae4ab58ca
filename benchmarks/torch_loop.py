"""The plain PyTorch loop that a researcher writes without a simulator.

Each workload does the steps of the scenario of that name.
Usage: torch_loop.py WORKLOAD THREADS [DEVICE]
"""

import random
import sys
import time

import torch
from workloads import accuracy, mnist, model, report, train_epoch, workplace_encounters

RATE = 0.1


def fedavg(kind: str, rounds: int, batch: int, device: str, drawn: int = 10) -> tuple[int, float]:
    (x, y), test = mnist("train", device), mnist("t10k", device)
    shares = torch.randperm(len(x), device=device).view(100, -1)
    server, client = model(kind).to(device), model(kind).to(device)
    steps, score = 0, 0.0
    for done in range(1, rounds + 1):
        total = {name: torch.zeros_like(w).float() for name, w in server.state_dict().items()}
        for rows in shares[torch.randperm(100)[:drawn]]:
            client.load_state_dict(server.state_dict())
            steps += train_epoch(client, x[rows], y[rows], batch, RATE)
            for name, w in client.state_dict().items():
                total[name].add_(w, alpha=1 / drawn)
        server.load_state_dict(total)
        if done % 10 == 0:
            score = accuracy(server.eval(), *test)
    return steps, score


def gossip(
    pairs: list[tuple[int, int]], devices: int, samples: int, device: str
) -> tuple[int, float]:
    (x, y), test = mnist("train", device), mnist("t10k", device)
    shares = torch.randperm(len(x), device=device)[: devices * samples].view(devices, -1)
    nets = [model("mlp").to(device) for _ in shares]
    for net in nets[1:]:
        net.load_state_dict(nets[0].state_dict())
    steps = 0
    for pair in pairs:
        with torch.no_grad():
            for mine, theirs in zip(*(nets[d].parameters() for d in pair)):
                theirs.copy_(mine.lerp_(theirs, 0.5))
        for d in pair:
            steps += train_epoch(nets[d], x[shares[d]], y[shares[d]], 10, RATE)
    scored = nets[:100]
    return steps, sum(accuracy(net, *test) for net in scored) / len(scored)


def random_pairs(devices: int, count: int) -> list[tuple[int, int]]:
    draws = random.Random(1)
    return [(a, b) for a, b in (draws.sample(range(devices), 2) for _ in range(count))]


if __name__ == "__main__":
    torch.manual_seed(1)
    torch.set_num_threads(int(sys.argv[2]))
    device = sys.argv[3] if len(sys.argv) > 3 else "cpu"
    workloads = {
        "fedavg-mnist": lambda: fedavg("mlp", 100, 10, device),
        "fedavg-lenet": lambda: fedavg("lenet", 50, 50, device),
        "fedavg-resnet": lambda: fedavg("resnet", 10, 50, device, drawn=4),
        "fedavg-group-norm": lambda: fedavg("group-norm", 10, 50, device, drawn=4),
        "fedavg-transformer": lambda: fedavg("transformer", 10, 50, device),
        "fedavg-lstm": lambda: fedavg("lstm", 10, 10, device, drawn=4),
        "gossip-workplace": lambda: gossip(workplace_encounters(), 92, 150, device),
        "gossip-thousand": lambda: gossip(random_pairs(1000, 5000), 1000, 60, device),
    }
    started = time.perf_counter()
    report(started, *workloads[sys.argv[1]]())
