"""Turns the arguments of `run` and its kin into what the native module takes."""

import dataclasses
import json
import operator
import os
from collections import OrderedDict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypedDict

from . import _inputs, _native, _pytorch
from ._device import Device
from ._errors import BadInput
from ._functions import Function
from ._importing import Code, Importer, is_device
from ._metrics import Metric
from ._settings import as_json

PathLike: TypeAlias = str | os.PathLike[str]
Given: TypeAlias = PathLike | Mapping[str, Any] | None
Algorithm: TypeAlias = type[Device] | str | Mapping[str, Any]

_INPUTS = ("data", "partition", "trace", "topology")
_DEFAULTS = {"name": "scenario", "data": {"dataset": "digits"}, "model": {"kind": "linear"}}


@dataclasses.dataclass(frozen=True)
class Workers:
    """Processes of `swarm-sim worker` that compute a run's jobs, and how to reach them."""

    names: Sequence[str]
    """Each is `HOST:PORT`. A name may stand for many addresses, which may change."""
    token_file: PathLike | None = None
    """A file with their secret; by default it is in `SWARM_SIM_TOKEN`."""
    tls_ca: PathLike | None = None
    """Use TLS, and trust workers whose certificates this one signed."""
    tls_name: str | None = None
    """The name in their certificates, if it is not the one in `names`."""
    timeout_seconds: float = 10.0
    """A worker is given up after this much silence."""
    wait_seconds: float = 60.0
    """A run with no threads of its own stops after this long without any worker."""


class Sections(TypedDict, total=False):
    """What replaces parts of a scenario. `run` says what each can be."""

    algorithm: Algorithm | None
    settings: Any
    model: Any
    data: Any
    partition: Any
    trace: Any
    topology: Any
    metrics: Iterable[Metric | str] | None
    set: Mapping[str, Any] | None


class BackendOptions(TypedDict, total=False):
    backend: str
    adapters: Sequence[int]
    gpu_memory: int | str | None


class PoolOptions(BackendOptions, total=False):
    threads: int | None
    memory: int | str | None
    workers: Workers | Sequence[str] | None


class StoreOptions(PoolOptions, total=False):
    checkpoints: str | None
    checkpoint_budget: int | str | None


def refuse_others(function: str, options: Iterable[str], allowed: Any) -> None:
    """`allowed` is a `TypedDict`."""
    for key in options:
        if key not in allowed.__annotations__:
            remedy = "give a scenario's keys in set={…}, and see its help for the other arguments"
            raise TypeError(f"{function}() has no argument {key!r}; {remedy}")


def count(name: str, number: Any, least: int) -> int:
    if not hasattr(number, "__index__") or not least <= number < 1 << 32:
        raise BadInput(f"{name}: give a whole number from {least} on, not {number!r}", name)
    return operator.index(number)


def store_path(db: PathLike | None) -> Path:
    return Path(os.path.abspath(os.path.expanduser(db or _native.job_store() or "swarm-sim.db")))


class Compute:
    """Where a run is computed and kept."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        def size(key: str) -> str | None:
            return None if options.get(key) is None else str(options[key])

        threads, workers = options.get("threads"), options.get("workers")
        self.threads = None if threads is None else count("threads", threads, 0)
        self.backend = options.get("backend", "auto")
        self.adapters = [count("adapters", it, 0) for it in options.get("adapters", ())]
        self.memory, self.gpu_memory = size("memory"), size("gpu_memory")
        self.checkpoints, self.checkpoint_budget = size("checkpoints"), size("checkpoint_budget")
        self.workers = None
        if workers is not None:
            workers = workers if isinstance(workers, Workers) else Workers(workers)
            names = workers.names.split(",") if isinstance(workers.names, str) else workers.names
            self.workers = dataclasses.replace(workers, names=list(names))


class Scenario:
    """A scenario and its replacements. Inputs from memory are written to the folder `inputs`."""

    def __init__(self, given: Given, sections: Mapping[str, Any], inputs: Path) -> None:
        self.importer = Importer()
        if isinstance(given, str | os.PathLike):
            self.path: str | None = os.path.expanduser(given)
            self.text = ""
        elif given is None or isinstance(given, Mapping):
            whole = _DEFAULTS if given is None else {"name": _DEFAULTS["name"], **given}
            self.path, self.text = None, self.encode("the scenario", whole)
        else:
            raise BadInput(
                f"a scenario is a name, a path or a dict, and not {given!r}; "
                "give a class as algorithm="
            )
        self.files, self._given = _inputs.KeptFiles(inputs), sections
        self.replacements: list[str] = []
        with self.files.discarded_on_error():
            self._apply(sections)

    def _apply(self, sections: Mapping[str, Any]) -> None:
        own = {key: sections.get(key) for key in _INPUTS}
        changes = [*_inputs.sections(self.files, **own).items(), *_of_arguments(sections)]
        start = len(self.replacements)
        for key, value in [*changes, *mapping("set", sections.get("set")).items()]:
            self.replace(key, value)
        if sections.get("metrics") is not None:
            self.replace("evaluation.metrics", listed_metrics(sections["metrics"]))
        model: Any = sections.get("model")
        if _pytorch.is_model(model):
            is_for_pytorch = self._given.get("backend") == "torch" and _pytorch.is_module(model)
            self.replace("model", self._keep(_pytorch.Torch(model) if is_for_pytorch else model))
            # It needs the data, and the model's own keys come after it.
            self.replacements.insert(start, self.replacements.pop())

    def _keep(self, model: Any) -> dict[str, str]:
        with self.files.reworded():
            file = _pytorch.file_of(model, *_native.sample_shape(self), may_fall_back=True)
        return {**file.section, "path": self.files.keep("model.safetensors", file.write, "model")}

    def replace(self, key: str, value: Any) -> None:
        if not isinstance(key, str) or "=" in key:
            raise BadInput(f'{key!r} is no key; write as in set={{"training.epochs": 2}}')
        self.replacements.append(f"{key}={self.encode(key, value)}")

    def define_variants(self, variants: Mapping[str, Any]) -> None:
        """The replacements so far become the start of each, since they would overrule it."""
        shared = self.replacements
        whole: dict[str, dict[str, Any]] = {name: {} for name in variants}
        for name, own in variants.items():
            self.replacements = list(shared)
            self._apply(self._as_arguments(mapping(f"variants.{name}", own)))
            for key, text in (each.split("=", 1) for each in self.replacements):
                whole[name].pop(key, None)
                whole[name][key] = json.loads(text)
        self.replacements = [] if whole else shared
        self.replace("variants", whole or None)

    def _as_arguments(self, variant: Mapping[str, Any]) -> dict[str, Any]:
        """Its keys are `run`'s arguments, or a scenario's. `None` removes a section."""
        names = Sections.__annotations__
        arguments = {key: it for key, it in variant.items() if key in names and it is not None}
        keys = {key: it for key, it in variant.items() if key not in arguments}
        if "algorithm" in arguments and self._given.get("algorithm") in (
            None,
            variant["algorithm"],
        ):
            arguments.setdefault("settings", self._given.get("settings"))
        return arguments | {"set": {**mapping("set", arguments.get("set")), **keys}}

    def encode(self, key: str, value: Any) -> str:
        try:
            return json.dumps(self._named(key, as_json(value)), allow_nan=False, ensure_ascii=False)
        except (TypeError, ValueError) as error:
            remedy = "give finite numbers, text, lists and dicts"
            if key in (*_INPUTS, "model"):
                remedy += f', or pass an object as {key}=, or in variants={{"a": {{"{key}": …}}}}'
            raise BadInput(f"{key}: {error}; {remedy}", key, remedy) from None

    def _named(self, key: str, value: Any) -> Any:
        """With each class as its kind. An algorithm may be just that, without a section."""
        last = key.rpartition(".")[2]
        if is_device(value):
            kind = self.importer.kind_of(value)
            return kind if last == "kind" else {"kind": kind}
        if isinstance(value, Metric | Function):
            return self.importer.kind_of(value)
        if isinstance(value, list):
            return [self._named(f"{key}[]", it) for it in value]
        if isinstance(value, str) and key in ("model", "partition"):
            return {"kind": value}
        if isinstance(value, str) and key.split(".")[::2] in (
            ["algorithm"],
            ["groups", "algorithm"],
        ):
            return {"kind": value} if last == "algorithm" else value
        if isinstance(value, dict):
            # A variant's keys start at the top again.
            is_top = (
                key == "the scenario" or key.split(".")[0] == "variants" and key.count(".") == 1
            )
            prefix = "" if is_top else f"{key}."
            return {name: self._named(f"{prefix}{name}", it) for name, it in value.items()}
        if last == "function" and callable(value):
            raise BadInput(f"{key}: {value!r} is no job yet; put @ss.function above it", key)
        if isinstance(value, type) or isinstance(value, Device):
            raise TypeError(f"{value!r} is no class that extends ss.Device")
        return value


def mapping(name: str, given: Any) -> Mapping[str, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise BadInput(f"{name}: give a dict, not {given!r}", name)
    return given or {}


def listed(given: Any) -> list[Any]:
    """One thing or several, as a list."""
    return [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)


def listed_metrics(given: Any) -> list[Metric | str]:
    metrics = listed(given)
    for each in metrics:
        if not isinstance(each, Metric | str):
            remedy = 'put @ss.metric(better="higher") or "lower" above it'
            raise BadInput(f"metrics: {each!r} is no metric; {remedy}", "metrics", remedy)
    return metrics


def known_code(algorithm: Any, metrics: Any, earlier: Iterable[Code]) -> Importer:
    """For running a recorded scenario: what is given now, and else what first ran it."""
    devices, own = listed(algorithm), listed(metrics)
    if not all(map(is_device, devices)):
        raise BadInput("algorithm: give the class that began the run", "algorithm")
    if not all(isinstance(each, Metric) for each in own):
        raise BadInput("metrics: give the functions with @ss.metric that the run had", "metrics")
    kept = [
        it for it in earlier if not (own and isinstance(it, Metric) or devices and is_device(it))
    ]
    return Importer([*devices, *own, *kept])


def _of_arguments(sections: Mapping[str, Any]) -> list[tuple[str, Any]]:
    model = sections.get("model")
    changes: list[tuple[str, Any]] = []
    if model is not None and not _pytorch.is_model(model):
        if (
            not isinstance(model, str | Mapping)
            or isinstance(model, OrderedDict)
            and "kind" not in model
        ):
            remedy = 'give a section such as {"kind": "lenet"}, its kind, or a torch.nn.Module'
            problem = f"a {type(model).__name__} cannot be a model"
            raise BadInput(f"model: {problem}; {remedy}", "model", remedy)
        changes.append(("model", {"kind": model} if isinstance(model, str) else model))
    if sections.get("algorithm") is not None:
        changes.append(("algorithm", sections["algorithm"]))
    settings = mapping("settings", as_json(sections.get("settings")))
    return changes + [(f"algorithm.{key}", value) for key, value in settings.items()]
