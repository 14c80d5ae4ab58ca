"""Scores a recorded run again, runs it with something left out, and reproduces bundles."""

from __future__ import annotations

import json
import logging
import math
import numbers
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from ._device import Device
from ._errors import BadInput
from ._functions import Function
from ._importing import Importer
from ._metrics import Metric
from ._observing import Observer, observed
from ._requests import (
    Compute,
    PathLike,
    PoolOptions,
    Scenario,
    StoreOptions,
    count,
    known_code,
    listed,
    listed_metrics,
    refuse_others,
)
from ._results import Run
from ._results._answers import Contributions, Reproduction, Scores, WhatIf
from ._results._remedies import in_python_words

if TYPE_CHECKING:
    from typing_extensions import Unpack

_log = logging.getLogger("swarm_sim")

Classes = type[Device] | Iterable[type[Device]]
Labels = str | int | Iterable[str | int]
Moved = Mapping[str, PathLike] | None


class Question:
    """What the native module takes."""

    def __init__(
        self, run: Run, moved: Moved, compute: Mapping[str, Any], **options: object
    ) -> None:
        if not isinstance(run, Run):
            raise BadInput(f"give a run, such as ss.open(db).run(3), and not {run!r}")
        self.db, self.run, self.compute = run.db, run, Compute(compute)
        self.moved = Scenario(None, {"set": moved}, run.db).replacements
        self.options = json.dumps(options)


def evaluate(
    run: Run,
    *,
    on: str | Iterable[str] = (),
    metrics: Metric | str | Iterable[Metric | str] = (),
    by_class: bool = False,
    device_models: bool = False,
    in_full: bool = False,
    at: int | Iterable[int] = (),
    after: int | Iterable[int] = (),
    time: float | Iterable[float] = (),
    round: int | Iterable[int] = (),
    curve: bool = False,
    functions: Iterable[Function] = (),
    moved: Moved = None,
    threads: int | None = None,
    adapters: Sequence[int] = (),
    trust: bool = False,
) -> Scores:
    """Scores a recorded run again, from its checkpoints. Without a moment, that is at its end.

    Args:
        on: Any of `test`, `validation`, `held_out` and `train`; by default the run's own.
        metrics: Only these, by their names or as functions with `@ss.metric`.
        by_class: Also gives the accuracy and the loss on each label's samples.
        device_models: Also scores the devices' own models, beside a server's.
        in_full: Scores all devices on all samples, where the run drew some.
        curve: Scores at each of the run's own evaluations.

    The others are as for `Run.model`, but each kind of moment may be a list.
    """
    importer = Importer()
    names = [it if isinstance(it, str) else importer.kind_of(it) for it in listed_metrics(metrics)]
    if not all(isinstance(it, numbers.Real) and 0 <= float(it) < math.inf for it in listed(time)):
        raise BadInput(f"time: give seconds from 0 on, not {time!r}", "time")
    if not all(isinstance(each, Function) for each in listed(functions)):
        raise BadInput("functions: give a list of those with @ss.function", "functions")
    indices = dict(at=at, after=after, round=round)
    flags = dict(by_class=by_class, device_models=device_models, in_full=in_full, curve=curve)
    question = Question(
        run,
        moved,
        {
            "threads": None if threads is None else count("threads", threads, 1),
            "adapters": adapters,
        },
        on=[str(it) for it in listed(on)],
        metrics=names,
        time=[float(it) for it in listed(time)],
        trust=bool(trust),
        **{key: [count(key, it, 0) for it in listed(given)] for key, given in indices.items()},
        **{key: bool(it) for key, it in flags.items()},
    )
    with in_python_words():
        return Scores(_native.evaluate(question, importer, [*listed(functions), *run._functions]))


def what_if(
    run: Run,
    *,
    without_devices: Labels = (),
    without_data: Labels = (),
    without_encounters: int | Iterable[int] = (),
    metric: str | None = None,
    seeds: int = 3,
    algorithm: Classes = (),
    metrics: Iterable[Metric] = (),
    moved: Moved = None,
    progress: bool | None = None,
    **options: Unpack[StoreOptions],
) -> WhatIf:
    """Records a run again without something, and tells what that changes.

    Args:
        without_devices: The labels of devices to leave out.
        without_data: Those of devices whose training samples to leave out. They still relay.
        without_encounters: The indices of encounters to leave out.
        metric: The score to compare; by default accuracy, or mse in regression.
        seeds: The seeds, with the run's own, over which its spread is taken.

    The others are as for `resume`.
    """
    refuse_others("what_if", options, StoreOptions)
    question = Question(
        run,
        moved,
        options,
        devices=[str(it) for it in listed(without_devices)],
        data_of=[str(it) for it in listed(without_data)],
        encounters=[count("without_encounters", it, 0) for it in listed(without_encounters)],
        metric=_name(metric),
        seeds=count("seeds", seeds, 1),
    )
    importer, observer = known_code(algorithm, metrics, run._devices), Observer(progress)
    observer.bar.begin(f"What if, of run {run.id}")
    with observed(observer, run.db), in_python_words():
        answer = _native.what_if(question, importer, observer)
    child = Run(run.db, answer["summary"]["run"], importer.in_memory(), importer.used_functions())
    for warning in child.warnings:
        _log.warning("run %s: %s", child.id, warning["message"])
    return WhatIf(answer, child)


def contributions(
    run: Run,
    *,
    method: Literal["leave-one-out", "shapley"] = "leave-one-out",
    budget: int | None = None,
    metric: str | None = None,
    seeds: int | None = None,
    algorithm: Classes = (),
    metrics: Iterable[Metric] = (),
    moved: Moved = None,
    progress: bool | None = None,
    **options: Unpack[PoolOptions],
) -> Contributions:
    """Ranks a run's devices by what their data was worth. No run that it needs is computed twice.

    Args:
        budget: The most runs; for Shapley values by default ten for each device.
        seeds: The seeds of training, with the run's own; by default 3, and 1 for Shapley values.

    The others are as for `what_if`.
    """
    refuse_others("contributions", options, PoolOptions)
    if method not in ("leave-one-out", "shapley"):
        raise BadInput(f'method: give "leave-one-out" or "shapley", not {method!r}', "method")
    counts = dict(budget=budget, seeds=seeds)
    question = Question(
        run,
        moved,
        options,
        method=method,
        metric=_name(metric),
        **{key: None if it is None else count(key, it, 1) for key, it in counts.items()},
    )
    importer, observer = known_code(algorithm, metrics, run._devices), Observer(progress)
    observer.bar.begin(f"Contributions to run {run.id}")
    with observed(observer, run.db, "the same call goes on from here"), in_python_words():
        return Contributions(_native.contributions(question, importer, observer))


def reproduce(
    bundle: PathLike,
    *,
    into: PathLike | None = None,
    trust: bool = False,
    inputs: PathLike | Iterable[PathLike] = (),
    algorithm: Classes = (),
    metrics: Iterable[Metric] = (),
    progress: bool | None = None,
    **options: Unpack[PoolOptions],
) -> Reproduction:
    """Runs a bundle again, compares its digests, and redraws its figure: `assert reproduce(…)`.

    Args:
        into: A new or empty folder; by default one of the bundle's name in the working folder.
        trust: Lets its Python and its PyTorch modules run. They can do all that you can.
        inputs: Files or folders with the inputs that it only names.

    The others are as for `resume`.
    """
    refuse_others("reproduce", options, PoolOptions)
    asked = {
        "into": None if into is None else os.path.expanduser(into),
        "trust": trust is True,
        "inputs": [os.path.expanduser(it) for it in listed(inputs)],
    }
    file, observer = Path(bundle).expanduser(), Observer(progress)
    importer = known_code(algorithm, metrics, ())
    observer.bar.begin(f"Reproducing {file.name}")
    with observed(observer, file, "the same call goes on from here"), in_python_words():
        answer = _native.reproduce(file, json.dumps(asked), Compute(options), importer, observer)
    return Reproduction(answer)


def _name(metric: Metric | str | None) -> str | None:
    return (
        metric.__name__ if isinstance(metric, Metric) else None if metric is None else str(metric)
    )
