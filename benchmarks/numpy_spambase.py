"""The arithmetic of `gossip-spambase.json`, vectorised over all devices.

It simulates no clock or link, and records nothing.
"""

import os
import time

import numpy as np

DEVICES, ROUNDS, RATE = 1000, 100, 0.1


def main() -> None:
    started = time.perf_counter()
    random = np.random.default_rng(1)
    table = np.loadtxt(
        f"{os.environ['SWARM_SIM_DATA']}/tables/spambase.data", np.float32, delimiter=","
    )
    test, train = np.split(random.permutation(table), [len(table) // 10])
    mean, deviation = train[:, :-1].mean(0), train[:, :-1].std(0)

    def inputs(rows: np.ndarray) -> np.ndarray:
        return np.c_[(rows[:, :-1] - mean) / deviation, np.ones(len(rows), np.float32)]

    own = train[: 4 * DEVICES]
    x = inputs(own).reshape(DEVICES, 4, -1)
    y = np.eye(2, dtype=np.float32)[own[:, -1].astype(int)].reshape(DEVICES, 4, 2)
    models = np.tile(random.uniform(-0.13, 0.13, (58, 2)).astype(np.float32), (DEVICES, 1, 1))
    steps = 0
    for _ in range(ROUNDS):
        sent, senders = models.copy(), np.arange(DEVICES)
        to = (senders + random.integers(1, DEVICES, DEVICES)) % DEVICES
        # A device that gets several models takes them in turn.
        while len(senders):
            takers, first = np.unique(to[senders], return_index=True)
            merged = (models[takers] + sent[senders[first]]) / 2
            outputs = x[takers] @ merged
            odds = np.exp(outputs - outputs.max(2, keepdims=True))
            errors = odds / odds.sum(2, keepdims=True) - y[takers]
            models[takers] = merged - RATE / 4 * x[takers].transpose(0, 2, 1) @ errors
            senders, steps = np.delete(senders, first), steps + len(takers)
    score = ((inputs(test) @ models).argmax(2) == test[:, -1]).mean()
    seconds = time.perf_counter() - started
    print(f'{{"wall_seconds": {seconds:.3f}, "train_steps": {steps}, "accuracy": {score:.4f}}}')


if __name__ == "__main__":
    main()
