"""PyTorch modules in runs, and the plain loop that they are compared with."""

import copy

import swarm_sim as ss
import torch
from torch import nn
from torch.nn import functional as F

ALONE = {"kind": "complete", "devices": 1}


class Net(nn.Module):
    """Any function of itself and a batch, with these members."""

    def __init__(self, forward, **members):
        super().__init__()
        self.rule = forward
        for name, member in members.items():
            setattr(self, name, member)

    def forward(self, x):
        return self.rule(self, x)


def mlp():
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(3, 4), nn.ReLU(), nn.Dropout(0.3), nn.Linear(4, 2))


def state_of(run, device=0, **options):
    return {name: torch.from_numpy(it) for name, it in run.model(device, **options).items()}


def trained(model, x, y, steps=3, rate=1e-3, task="classification", **options):
    """A run of steps on all the samples, which one device has, and its model."""

    class Once(ss.Device):
        def on_start(self, cx):
            self.model = cx.train(self.model, steps=steps, learning_rate=rate, batch_size=len(x))

    data = ss.Data(
        train=(x, y), test=(x, y), task=task, **({"channels_last": False} if x.dim() == 4 else {})
    )
    run = ss.run(algorithm=Once, model=model, topology=ALONE, data=data, **options)
    return run, state_of(run)


def assert_same_steps(ours, net, x, y, steps=3, rate=1e-3, loss=F.cross_entropy, within=1e-3):
    """PyTorch takes them on a copy, in double precision. `within` is a share of their length."""
    start, net = net.state_dict(), copy.deepcopy(net).double().train()
    x = x.double() if x.is_floating_point() else x
    optimizer = torch.optim.SGD(net.parameters(), rate)
    for _ in range(steps):
        optimizer.zero_grad()
        loss(net(x), y).backward()
        optimizer.step()
    assert list(ours) == list(start)
    for name, theirs in net.state_dict().items():
        if "num_batches" not in name:
            error, change = ((it - theirs).norm() for it in (ours[name], start[name]))
            assert error <= within * change + 2e-7 * (theirs.norm() + 5), name
    net.float().load_state_dict(ours)
    return net.eval()
