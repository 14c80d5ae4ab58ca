"""What an expert writes for speed: each device's whole training is one compiled XLA program.

Usage: jax_loop.py fedavg-mnist|gossip-workplace
The time includes compiling. It simulates no clock or link, and records nothing.
"""

import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from workloads import mnist, model, report, workplace_encounters

Weights = list[Array]
RATE = 0.1


def start() -> Weights:
    """PyTorch's initial weights, transposed as XLA likes them on a CPU."""
    return [jnp.asarray(tensor.detach().numpy().T) for tensor in model("mlp").parameters()]


def dense(weights: Weights, x: Array) -> Array:
    for w, b in zip(weights[:-2:2], weights[1:-2:2]):
        x = jax.nn.relu(x @ w + b)
    return x @ weights[-2] + weights[-1]


def epoch(weights: Weights, x: Array, y: Array) -> Weights:
    """Plain SGD over batches x[0], x[1], …"""

    def loss(weights: Weights, x: Array, y: Array) -> Array:
        return -jnp.take_along_axis(jax.nn.log_softmax(dense(weights, x)), y[:, None], 1).mean()

    def step(weights: Weights, batch: tuple[Array, Array]) -> tuple[Weights, None]:
        return [w - RATE * g for w, g in zip(weights, jax.grad(loss)(weights, *batch))], None

    return jax.lax.scan(step, weights, (x, y))[0]


@jax.jit
def accuracy(weights: Weights, x: Array, y: Array) -> Array:
    return (dense(weights, x).argmax(1) == y).mean()


def arrays(split: str) -> tuple[np.ndarray, np.ndarray]:
    x, y = mnist(split)
    return x.numpy(), y.numpy().astype(np.int32)


def fedavg() -> tuple[int, float]:
    (x, y), test = arrays("train"), jax.device_put(arrays("t10k"))
    random = np.random.default_rng(1)
    shares = random.permutation(len(x)).reshape(100, -1)
    train = jax.jit(epoch)
    mean = jax.jit(lambda replies: [sum(parts) / len(parts) for parts in zip(*replies)])
    server, steps, score = start(), 0, 0.0
    for done in range(1, 101):
        replies = []
        for share in shares[random.permutation(100)[:10]]:
            rows = random.permutation(share).reshape(-1, 10)
            replies.append(train(server, x[rows], y[rows]))
            steps += len(rows)
        server = mean(replies)
        if done % 10 == 0:
            score = float(accuracy(server, *test))
    return steps, score


def gossip() -> tuple[int, float]:
    (x, y), test = arrays("train"), jax.device_put(arrays("t10k"))
    random = np.random.default_rng(1)
    shares = random.permutation(len(x))[: 92 * 150].reshape(92, -1)
    learn = jax.jit(lambda a, b, x, y: epoch([(p + q) / 2 for p, q in zip(a, b)], x, y))
    nets, steps = [start()] * 92, 0
    for pair in workplace_encounters():
        before = [nets[d] for d in pair]
        for d in pair:
            rows = random.permutation(shares[d]).reshape(-1, 10)
            nets[d] = learn(*before, x[rows], y[rows])
            steps += len(rows)
    return steps, float(np.mean([accuracy(net, *test) for net in nets]))


if __name__ == "__main__":
    workloads = {"fedavg-mnist": fedavg, "gossip-workplace": gossip}
    started = time.perf_counter()
    report(started, *workloads[sys.argv[1]]())
