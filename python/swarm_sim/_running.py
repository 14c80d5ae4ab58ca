"""Runs, resumes, sweeps, checks and verifies."""

from __future__ import annotations

import logging
import re
import tempfile
import types
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _inputs, _native, _results
from ._device import Device
from ._errors import BadInput
from ._importing import Importer
from ._metrics import Metric
from ._observing import Evaluation, Observer, observed
from ._requests import (
    Algorithm,
    BackendOptions,
    Compute,
    Given,
    PathLike,
    PoolOptions,
    Scenario,
    Sections,
    StoreOptions,
    count,
    known_code,
    mapping,
    refuse_others,
    store_path,
)
from ._results import Run, Sweep

if TYPE_CHECKING:
    from typing_extensions import Unpack

_log = logging.getLogger("swarm_sim")


class _SweepOptions(Sections, StoreOptions, total=False):
    pass


class _CheckOptions(Sections, BackendOptions, total=False):
    pass


class _VerifyOptions(_CheckOptions, total=False):
    threads: int | None


def run(
    scenario: Given = None,
    *,
    algorithm: Algorithm | None = None,
    settings: Any = None,
    model: Any = None,
    data: Any = None,
    partition: Any = None,
    trace: Any = None,
    topology: Any = None,
    metrics: Iterable[Metric | str] | None = None,
    set: Mapping[str, Any] | None = None,
    db: PathLike | None = None,
    dry_run: bool = False,
    on_evaluation: Callable[[Evaluation], object] | None = None,
    progress: bool | None = None,
    **options: Unpack[StoreOptions],
) -> Run:
    """Runs a scenario, records it in a store, and returns the run.

    Args:
        scenario: A bundled scenario's name, a file's path or a dict. Without one, it is a linear
            model on the bundled digits, which still needs an algorithm and a trace or a topology.
        algorithm: A `Device` class, a built-in one's name, or a whole section.
        settings: The algorithm's settings, as a dict or as an object of its `Settings`.
        model: A `torch.nn.Module` or a `Torch`, from whose weights the run starts; a section, or
            just its kind.
        data: A `Data`, a data set's name, or a section.
        partition: Each device's indices of training samples, or a section.
        trace: A data frame or a list of encounters, a file's path, or a section.
        topology: A NetworkX graph, or a section.
        metrics: Functions with `@ss.metric`, to score by besides the built-in metrics.
        set: Replaces any key, as in `{"training.epochs": 2}`; `None` removes it.
        db: The store; by default `swarm-sim.db`.
        dry_run: Computes nothing: gives every time, message and byte, but no model or score.
        on_evaluation: Gets each `Evaluation`. If it returns `True`, the run stops at that moment,
            and can be resumed.
        progress: Whether to show a bar; by default in terminals and notebooks.
        **options: `threads`, `workers`, `memory`, `backend`, `adapters`, `gpu_memory`,
            `checkpoints` and `checkpoint_budget`, as the command's flags.

    Raises:
        BadInput: A setting or an input is at fault.
        KeyboardInterrupt: After Ctrl-C. The run can be resumed.
    """
    refuse_others("run", options, StoreOptions)
    if dry_run and on_evaluation is not None:
        raise BadInput("on_evaluation: a dry run scores nothing; remove one of the two")
    sections = dict(algorithm=algorithm, settings=settings, model=model, metrics=metrics, set=set)
    sections |= dict(
        data=data,
        partition=partition,
        trace=trace,
        topology=topology,
        backend=options.get("backend"),
    )
    store, compute, observer = store_path(db), Compute(options), Observer(progress, on_evaluation)
    request = Scenario(scenario, sections, _inputs.folder_of(store))
    with request.files.in_use(), observed(observer, store):
        number = _native.run(request, request.importer, compute, store, dry_run, observer)
    return _concluded(store, number, request.importer)


def resume(
    run: Run | int | str = "latest",
    *,
    algorithm: type[Device] | Iterable[type[Device]] = (),
    metrics: Iterable[Metric] = (),
    moved: Mapping[str, PathLike] | None = None,
    db: PathLike | None = None,
    on_evaluation: Callable[[Evaluation], object] | None = None,
    progress: bool | None = None,
    **options: Unpack[PoolOptions],
) -> Run:
    """Finishes a run that was interrupted or stopped, to the digest of an unbroken one.

    Args:
        run: A `Run`, an id in `db`, or `"latest"`.
        algorithm: The class, or classes, if it was in no file of its own and is not among the
            globals of this script or notebook.
        metrics: Its own metrics, likewise.
        moved: Where input files are now, as in `{"trace.path": "new/trace.csv"}`.
        on_evaluation: Gets each `Evaluation` from the last checkpoint on.

    The other arguments are those of `run`.
    """
    refuse_others("resume", options, PoolOptions)
    if isinstance(run, Run) and db is not None and store_path(db) != run.db:
        raise BadInput(f"db: this run is in {run.db}; remove db, or give the run's id", "db")

    store, name = (run.db, run.id) if isinstance(run, Run) else (store_path(db), run)
    importer = known_code(algorithm, metrics, run._devices if isinstance(run, Run) else ())
    earlier = _results.open(store).run(name)
    if earlier.status == "finished":
        return run if isinstance(run, Run) and run.status == "finished" else earlier
    places = Scenario(None, {"set": moved}, store).replacements
    compute, observer = Compute(options), Observer(progress, on_evaluation)
    with observed(observer, store):
        _native.resume(earlier.id, places, importer, compute, store, observer)
    return _concluded(store, earlier.id, importer)


def sweep(
    scenario: Given = None,
    *,
    vary: Mapping[str, Iterable[Any]] | None = None,
    variants: Mapping[str, Mapping[str, Any]] | Sequence[str] | None = None,
    seeds: int = 1,
    db: PathLike | None = None,
    parallel: int | None = None,
    afresh: bool = False,
    dry_run: bool = False,
    progress: bool | None = None,
    **options: Unpack[_SweepOptions],
) -> Sweep:
    """Runs a scenario's variants over a grid of settings and seeds, and returns their comparison.

    A point that the store has is skipped, or resumed if it broke off. One whose class has been
    edited runs anew. If a point fails, the others still run, and then its error is raised.

    Args:
        vary: The values to try for each key, as in `{"training.epochs": [1, 2]}`.
        variants: Named sets of keys or of `run`'s arguments, as in `{"mine": {"algorithm": Mine}}`,
            or the names of some of the scenario's own; by default all of those. Sets given here
            overrule this call's other arguments, which in turn overrule the scenario's own.
        seeds: Runs everything with this many, counting up from the scenario's.
        parallel: How many points run at a time; by default as many as suit the threads.
        afresh: Runs every point, whatever the store has.

    The other arguments are those of `run`.
    """
    refuse_others("sweep", options, _SweepOptions)
    if options.get("settings") is not None and "algorithm" in mapping("vary", vary):
        remedy = 'vary each as a key, as in {"algorithm.rounds": [3]}'
        raise BadInput(
            f"settings: each varied algorithm would lose them; {remedy}", "settings", remedy
        )
    store, compute, observer = store_path(db), Compute(options), Observer(progress)
    request = Scenario(scenario, options, _inputs.folder_of(store))
    with request.files.discarded_on_error():
        if isinstance(variants, Mapping):
            request.define_variants(variants)
            variants = None
        grid = types.SimpleNamespace(
            variants=[variants] if isinstance(variants, str) else list(variants or ()),
            varied=[_dimension(request, *each) for each in mapping("vary", vary).items()],
            seeds=count("seeds", seeds, 1),
            parallel=None if parallel is None else count("parallel", parallel, 1),
            is_afresh=afresh,
        )
    importer = request.importer
    observer.bar.begin("Sweep")
    remedy = "the same call goes on where this one has stopped"
    with request.files.in_use(), observed(observer, store, remedy):
        points = _native.sweep(request, importer, compute, store, dry_run, grid, observer)
    return Sweep(store, points, importer.in_memory(), importer.used_functions())


def check(scenario: Given = None, **options: Unpack[_CheckOptions]) -> dict[str, Any]:
    """Reads a scenario and its inputs, and tells what would run, as `swarm-sim check --json` does.

    It takes `run`'s arguments for the scenario and the backend, and raises what `run` would.
    """
    refuse_others("check", options, _CheckOptions)
    with tempfile.TemporaryDirectory() as inputs:
        request = Scenario(scenario, options, Path(inputs))
        with request.files.in_use():
            return _native.check(request, request.importer, Compute(options))


@dataclass(frozen=True)
class Verdict:
    """Whether two runs of a scenario were the same. It is true if they were."""

    is_reproducible: bool
    text: str
    """Their digest, or the first event or job in which they differ."""
    details: dict[str, Any]
    """As `swarm-sim verify --json` prints them."""

    def __bool__(self) -> bool:
        return self.is_reproducible

    def __repr__(self) -> str:
        return self.text.rstrip()


def verify(scenario: Given = None, **options: Unpack[_VerifyOptions]) -> Verdict:
    """Runs a scenario twice, on different pools, and finds where the two part: `assert verify(…)`.

    It takes `run`'s arguments for the scenario, the backend and `threads`, and records nothing.
    """
    refuse_others("verify", options, _VerifyOptions)
    if options.get("threads") is not None:
        count("threads", options["threads"], 1)
    with tempfile.TemporaryDirectory() as inputs:
        request = Scenario(scenario, options, Path(inputs))
        with request.files.in_use():
            return Verdict(**_native.verify(request, request.importer, Compute(options)))


def _dimension(request: Scenario, key: str, values: Iterable[Any]) -> str:
    """As `--vary` takes it. A plain word has no quotes, so that its label is the command's."""
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise BadInput(f"vary: give {key} a list of values, not {values!r}", "vary")
    texts = [request.encode(key, value) for value in values]
    word = re.compile(r'"((?!(?:true|false|null)")[a-z][\w:-]*)"', re.ASCII)
    return f"{key}=" + ",".join(it[1:-1] if word.fullmatch(it) else it for it in texts)


def _concluded(store: Path, number: int, importer: Importer) -> Run:
    run = Run(store, number, importer.in_memory(), importer.used_functions())
    for warning in run.warnings:
        _log.warning("run %s: %s", number, warning["message"])
    return run
