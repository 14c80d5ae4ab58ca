"""Writes ../fixtures: the cases, and what PyTorch computes for them in double precision.

Needs torch, safetensors and scikit-learn. Run `python generate.py` after changing `cases.py`.
"""

import copy
import json
import math
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from sklearn.metrics import f1_score  # type: ignore[import-untyped, import-not-found]
from torch import Tensor, nn
from torch.nn import functional

import streams
from cases import CASES, DATA, PARTITION, Case, Data
from networks import Builder, Json, Reshape, key_dropout

SPLITS = {"Train": 24, "Validation": 5, "Test": 37}
# Of a tensor with n elements, every (n // THINNING + 1)-th is kept.
THINNING = 200
DEVICE = 5
STATE_KEYS = ["momentum_buffer", "exp_avg", "exp_avg_sq", "square_avg", "acc_delta"]

Tensors = dict[str, Tensor]


def make_data(name: str, data: Data) -> Tensors:
    """Made-up samples. Pictures have blank regions, as digits do, so that pooling meets ties."""
    torch.manual_seed(zlib.crc32(name.encode()))
    tensors = {}
    for split, count in SPLITS.items():
        if data.pixels:
            features = torch.randint(256, (count, *data.shape), dtype=torch.uint8)
            features[::3, :, :4] = 0
        elif data.tokens:
            features = torch.randint(data.tokens, (count, *data.shape)).float()
        else:
            features = torch.randn(count, *data.shape)
        tensors[f"{name}/{split}/features"] = features
        tensors[f"{name}/{split}/targets"] = (
            torch.randint(data.labels, (count,), dtype=torch.uint8)
            if data.labels
            else torch.randn(count, data.values)
        )
    return tensors


def rows_of(samples: Json | str) -> tuple[str, list[int]]:
    """The split and rows of a sample set."""
    partition: dict[str, Any] = PARTITION
    match samples:
        case {"Share": device}:
            return "Train", list(partition["train"][device])
        case {"HeldOut": device}:
            return "Train", list(partition["held_out"][device])
        case "Pooled":
            return "Train", [row for share in partition["train"] for row in share]
        case "Pretrain":
            return "Train", list(partition["pretrain"])
        case {"Whole": split}:
            return split, list(range(SPLITS[split]))
        case {"Rows": [split, rows]}:
            return split, list(rows)
    raise ValueError(samples)


def make_optimizer(job: Json, parameters: list[nn.Parameter]) -> torch.optim.Optimizer:
    match job["optimizer"]:
        case "sgd":
            return torch.optim.SGD(parameters)
        case {"momentum": rule}:
            return torch.optim.SGD(parameters, **rule)
        case {"adam": rule}:
            adam = torch.optim.AdamW if rule["decoupled"] else torch.optim.Adam
            return adam(parameters, betas=(rule["beta1"], rule["beta2"]), eps=rule["epsilon"])
        case {"adadelta": rule}:
            return torch.optim.Adadelta(parameters, rho=rule["rho"], eps=rule["epsilon"])
    raise ValueError(job)


def weights_of(network: nn.Module) -> Tensors:
    """A tied tensor is there under its first name."""
    own = dict(network.named_parameters()) | dict(network.named_buffers())
    floats = (
        name for name in network.state_dict() if name in own and own[name].is_floating_point()
    )
    return {name: own[name].detach().clone() for name in floats}


def model_shaped(network: nn.Module, pick: Callable[[Tensor], Tensor | None]) -> Tensors:
    """What `pick` gives for each parameter, with zeros for the rest of the model."""
    picked = {name: pick(it) for name, it in network.named_parameters()}
    zeros = {name: torch.zeros_like(it) for name, it in weights_of(network).items()}
    return zeros | {name: it.clone() for name, it in picked.items() if it is not None}


def set_start(network: nn.Module, case: Case) -> None:
    stream = streams.words("initial weights", DEVICE, 0)
    weights = network.state_dict()
    for name, tensor in weights.items():
        if case.drawn:
            fan_in = weights[name.replace("bias", "weight")][0].numel()
            units = torch.tensor(streams.units(stream, tensor.numel())).reshape(tensor.shape)
            tensor.copy_((2 * units - 1) * (1 / math.sqrt(fan_in)))
        elif tensor.is_floating_point():
            # Normalisation starts at ones and zeros, which would hide a misplaced tensor.
            constant = bool(((tensor == 0) | (tensor == 1)).all())
            tensor.mul_(case.start_scale).add_(torch.rand_like(tensor) * 0.5 * constant)


@dataclass
class Chain:
    """Runs the jobs of one case. A job's place in the chain is the counter of its draw."""

    case: Case
    data: Tensors
    network: nn.Module
    input_shape: list[int]
    kept: torch.optim.Optimizer | None = None

    def predict(self, network: nn.Module, split: str, rows: list[int]) -> tuple[Tensor, Tensor]:
        data = DATA[self.case.data]
        features = self.data[f"{self.case.data}/{split}/features"][rows].double()
        targets = self.data[f"{self.case.data}/{split}/targets"][rows]
        outputs = network(Reshape(self.input_shape)(features / 255 if data.pixels else features))
        if data.labels:
            targets = functional.one_hot(targets.long(), data.labels)
        return outputs, targets.double()

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        if self.case.loss == "mse":
            return functional.mse_loss(outputs, targets)
        return functional.cross_entropy(outputs, targets.argmax(1))

    def backward(self, network: nn.Module, job: Json, counter: int) -> Iterator[float]:
        """Leaves each step's gradient in the network, and yields that step's rate."""
        split, order = rows_of(job["samples"])
        stream = streams.words("batch order", DEVICE, counter)
        step = 0
        for phase in job["phases"]:
            for rows in islice(streams.batches(stream, order, phase["batch_size"]), phase["steps"]):
                key_dropout(network, DEVICE, counter, step)
                network.train().zero_grad()
                torch.autograd.backward(self.loss(*self.predict(network, split, rows)))
                step += 1
                yield phase["learning_rate"]

    def gradient(self, job: Json, counter: int) -> dict[str, Tensors]:
        network = copy.deepcopy(self.network)
        phase = {"steps": 1, "batch_size": job["batch_size"], "learning_rate": 0}
        next(self.backward(network, {**job, "phases": [phase]}, counter))
        return {"gradient": model_shaped(network, lambda it: it.grad)}

    def train(self, job: Json, counter: int) -> dict[str, Tensors]:
        parameters = [it for it in self.network.parameters() if it.requires_grad]
        optimizer = (job["keep_state"] and self.kept) or make_optimizer(job, parameters)
        for rate in self.backward(self.network, job, counter):
            optimizer.param_groups[0].update(lr=rate, weight_decay=job["weight_decay"])
            if job["clip_norm"] is not None:
                nn.utils.clip_grad_norm_(parameters, job["clip_norm"])
            optimizer.step()
        self.kept = optimizer if job["keep_state"] else None
        results = {"model": weights_of(self.network)}
        if self.kept:
            keys = [key for key in STATE_KEYS if key in optimizer.state[parameters[0]]]
            for position, key in enumerate(keys):
                held = {it: optimizer.state[it][key] for it in parameters}
                results[f"state {position}"] = model_shaped(self.network, held.get)  # type: ignore[arg-type]
        return results

    @torch.no_grad()
    def score(self, job: Json, _counter: int) -> dict[str, Tensors]:
        outputs, targets = self.predict(self.network.eval(), *rows_of(job["samples"]))
        values = {
            "loss": float(self.loss(outputs, targets)),
            "mse": float(functional.mse_loss(outputs, targets)),
            "mae": float(functional.l1_loss(outputs, targets)),
        }
        if DATA[self.case.data].labels:
            predicted, labels = outputs.argmax(1), targets.argmax(1)
            values["accuracy"] = float((predicted == labels).double().mean())
            values["macro_f1"] = f1_score(labels, predicted, average="macro")
        scores = [values.get(metric, math.nan) for metric in job["metrics"]]
        return {"scores": {"all": torch.tensor(scores)}}


def thinned(tensor: Tensor) -> Tensor:
    return tensor.flatten()[:: tensor.numel() // THINNING + 1].float().contiguous()


def run_case(case: Case, data: Tensors) -> Tensors:
    torch.manual_seed(zlib.crc32(case.name.encode()))
    source = DATA[case.data]
    flat = case.preset or case.layers[0]["kind"] == "dense"
    shape = [math.prod(source.shape)] if flat else source.shape
    network = Builder(source.labels or source.values).sequence(case.layers, shape)
    set_start(network, case)
    start = {} if case.drawn else weights_of(network)
    tensors = {f"{case.name}/start/{name}": it for name, it in start.items()}
    for name, parameter in network.named_parameters():
        parameter.requires_grad &= not any(f"{name}.".startswith(f"{it}.") for it in case.frozen)

    chain = Chain(case, data, network.double(), shape)
    for counter, job in enumerate(case.jobs):
        for output, named in getattr(chain, job["kind"])(job, counter).items():
            # Joined in state_dict order, since a name for each would outweigh the numbers.
            tensors[f"{case.name}/{counter}/{output}"] = torch.cat([*map(thinned, named.values())])
    return tensors


def describe(case: Case) -> str:
    model = case.preset or {"kind": "layers", "layers": case.layers}
    keys = "name", "data", "loss", "frozen", "drawn", "jobs"
    return json.dumps({key: getattr(case, key) for key in keys} | {"model": model})


def main() -> None:
    torch.set_num_threads(1)
    tensors: Tensors = {}
    for name, data in DATA.items():
        tensors |= make_data(name, data)
    for case in CASES:
        tensors |= run_case(case, tensors)
    tensors["uniform"] = torch.tensor(streams.units(streams.words("uniform", DEVICE, 0), 301))

    folder = Path(__file__).resolve().parent.parent / "fixtures"
    save_file(tensors, folder / "pytorch.safetensors", {"torch": torch.__version__})
    outputs = {name: data.labels or data.values for name, data in DATA.items()}
    head = json.dumps({"seed": streams.SEED, "partition": PARTITION, "outputs": outputs})
    cases = ",\n".join(map(describe, CASES))
    (folder / "cases.json").write_text(f'{head[:-1]}, "cases": [\n{cases}\n]}}\n')


if __name__ == "__main__":
    main()
