"""A recorded run."""

from __future__ import annotations

import copy
import functools
import math
import numbers
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, overload

from numpy.typing import NDArray

from .. import _native
from .._arrays import arrays_of
from .._display import Displayed, Grid
from .._errors import BadInput
from .._functions import Function
from .._importing import Code
from .._requests import PathLike, Scenario, count
from ._remedies import in_python_words
from ._table import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from typing_extensions import Unpack

    from ._figure import PlotOptions

Record: TypeAlias = tuple[dict[str, Any], dict[str, float | None]]
TableName: TypeAlias = Literal[
    "scores",
    "metrics",
    "messages",
    "encounters",
    "states",
    "usage",
    "logs",
    "verdicts",
    "devices",
    "positions",
    "presence",
]


@dataclass
class Place:
    """A device, and at most one moment."""

    device: str | int
    at: int | None
    after: int | None
    time: float | None
    round: int | None

    def __post_init__(self) -> None:
        self.device = str(self.device)
        given = [key for key in ("at", "after", "time", "round") if getattr(self, key) is not None]
        if len(given) > 1:
            raise BadInput(f"{' and '.join(given)} each name a moment; give one", given[0])
        if self.time is None:
            vars(self).update({key: count(key, getattr(self, key), 0) for key in given})
        elif not isinstance(self.time, numbers.Real) or not 0 <= self.time < math.inf:
            raise BadInput(f"time: give seconds from 0 on, not {self.time!r}", "time")


class Run(Displayed):
    """A run in a store, from `run`, `resume` or `open(db).run()`.

    Its attributes are those of when it was opened, and its methods read the store anew.
    """

    db: Path
    """Its store."""
    id: int
    """Its number there."""
    name: str
    """Its scenario's name, and in a sweep its label after that."""
    label: str | None
    """What set it apart in a sweep, if it was in one."""
    seed: int
    """Its scenario's seed."""
    status: Literal["running", "finished", "failed", "interrupted"]
    """Whether it goes on, or how it ended."""
    digest: str | None
    """The hash of its events and final models, once it has finished."""
    metrics: dict[str, float]
    """The last evaluation: the server's scores if there is one, else the means over devices."""
    all_metrics: dict[str, float]
    """All its scores, by names such as `validation/loss` or `groups/slow/accuracy`."""
    warnings: list[dict[str, str]]
    """Why its result should be doubted, each with its `kind` and `message`."""
    privacy: dict[str, Any] | None
    """The worst device's `epsilon`, with `delta`, `noise_multiplier` and what is `unprotected`."""
    backend: str
    """What computed it; `none` in a dry run."""
    started_at: str
    """When it began, in UTC."""
    summary: dict[str, Any]
    """All that `swarm-sim run --json` prints, such as `messages`, `bytes_sent` and `report`."""

    def __init__(
        self,
        db: Path,
        id: int,
        devices: Sequence[Code] = (),
        functions: Sequence[Function] = (),
        *,
        _record: Record | None = None,
    ) -> None:
        """`devices` and `functions` are the code in memory that made it."""
        self.db, self._devices, self._functions = Path(db).absolute(), devices, functions
        record, metrics = _record or _records(self.db, [id])[0]
        self.summary = summary = record["summary"]
        self.id, self.name, self.status = int(summary["run"]), summary["name"], summary["status"]
        self.digest, self.backend = summary["digest"], summary["backend"]
        self.warnings, self.started_at = summary["warnings"], summary["started_at"]
        self.all_metrics, self.privacy = with_nans(metrics), summary.get("privacy")
        self.metrics = {name: self.all_metrics[name] for name in summary["metrics"]}
        self.label, self.seed = record["label"], record["seed"]
        self._algorithm, self._facts = record["algorithm"].rpartition(":")[2], record["facts"]

    @property
    def scenario(self) -> dict[str, Any]:
        """A copy of its scenario, with every default filled in."""
        return copy.deepcopy(dict(self._provenance["scenario"]))

    @property
    def devices(self) -> list[str]:
        """The labels of its devices, and then of its servers."""
        return list(self._provenance["devices"])

    @property
    def labels(self) -> list[str]:
        """The names of the data set's labels, to which `label_counts` and `goal_labels` refer."""
        return list(self._provenance["labels"])

    def reload(self) -> Run:
        """The same run as it is now, as when it was running or has been resumed."""
        now = Run(self.db, self.id, self._devices, self._functions)
        if now != self:
            raise BadInput(f"{self.db} has been replaced; open it anew")
        return now

    def table(self, name: TableName) -> Table:
        """Its `scores`, `metrics`, `messages`, `encounters`, `states`, `usage`, `logs`,
        `verdicts`, `devices`, `positions` or `presence`. Times are simulated seconds, and devices
        go by their labels.
        """
        return Table(f"The {name} of run {self.id}", [], (self.db, str(name), [self]))

    def export(self, name: TableName, file: PathLike) -> int:
        """Saves that table as CSV, as `swarm-sim export` does, and returns its number of rows."""
        with in_python_words():
            return _native.export(self.db, [self], str(name), False, Path(file).expanduser())

    def state(
        self,
        device: str | int,
        *,
        at: int | None = None,
        after: int | None = None,
        time: float | None = None,
        round: int | None = None,
    ) -> dict[str, Any]:
        """A device at any moment, as `swarm-sim state --json` has it.

        Its attributes are under `"state"`. The arguments are those of `model`.
        """
        with in_python_words():
            return _native.read_state(self.db, self, Place(device, at, after, time, round))

    def model(
        self,
        device: str | int,
        *,
        at: int | None = None,
        after: int | None = None,
        time: float | None = None,
        round: int | None = None,
        functions: Iterable[Function] = (),
        moved: Mapping[str, PathLike] | None = None,
        adapters: Sequence[int] = (),
        trust: bool = False,
    ) -> dict[str, NDArray[Any]]:
        """A device's model, bit for bit, with the names, shapes and order of a `state_dict`.

        Without a moment it is the last one. An earlier one is computed again from the checkpoint
        before it, which needs the run's input files.

        Args:
            device: Its label in the trace, its number in a topology, or `"server"`.
            at: Just before the encounter with this index opens.
            after: Once that encounter has closed, and the work that it caused has ended.
            time: At this many simulated seconds.
            round: As this many rounds are over.
            functions: The `@ss.function`s that its devices called, for a run from `open`.
            moved: Where input files are now, as in `{"data.path": "new/train.csv"}`.
            adapters: The GPUs on which to compute a model of a GPU run.
            trust: Lets PyTorch run the code of the run's module, if another process made the run.
        """
        place = Place(device, at, after, time, round)
        given = list(functions) if isinstance(functions, Iterable) else [functions]
        if not all(isinstance(each, Function) for each in given):
            raise BadInput("functions: give a list of those with @ss.function", "functions")
        places = Scenario(None, {"set": moved}, self.db).replacements
        gpus = [count("adapters", each, 0) for each in adapters]
        with in_python_words():
            exported, order = _native.read_model(
                self.db, self, place, [*given, *self._functions], places, gpus, trust
            )
        return arrays_of(exported, order)

    @overload
    def plot(self, *, ax: None = None, **options: Unpack[PlotOptions]) -> Figure: ...
    @overload
    def plot(self, *, ax: Axes, **options: Unpack[PlotOptions]) -> Axes: ...
    def plot(self, *, ax: Axes | None = None, **options: Unpack[PlotOptions]) -> Figure | Axes:
        """Its learning curve, as a matplotlib figure. The arguments are `Comparison.plot`'s."""
        from ._comparison import Comparison

        return Comparison(self.db, [self]).plot(ax=ax, **options)

    def __getstate__(self) -> dict[str, Any]:
        """A copy is as one from `open`, since a notebook's classes cannot be pickled."""
        return vars(self) | {"_devices": (), "_functions": ()}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Run) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[Path, int, str]:
        return self.db, self.id, self.started_at

    @functools.cached_property
    def _provenance(self) -> dict[str, Any]:
        with in_python_words():
            return _native.read_provenance(self.db, self)

    def _standing(self) -> str:
        if self.status != "finished":
            return f"{self.status} at {self.summary['progress']:.0%}"
        return "ended short" if any(it["kind"] == "short" for it in self.warnings) else self.status

    def _display(self) -> tuple[str, list[Grid], list[str]]:
        title = f"Run {self.id}: {self.name}"
        wall = f"{self._standing()} after {self.summary['wall_seconds']:.1f} s"
        facts = [["status", wall], ["algorithm", self._algorithm], *self._facts]
        remarks = [f"warning: {each['message']}" for each in self.warnings]
        remarks += [f"error: {self.summary['error']}"] if "error" in self.summary else []
        return title, [Grid(None, facts)], remarks


def with_nans(means: Mapping[str, float | None]) -> dict[str, float]:
    return {name: math.nan if it is None else it for name, it in means.items()}


def _records(db: Path, names: Iterable[int | str] | None) -> list[Record]:
    def text(name: Any) -> str:
        if not isinstance(name, str) and not hasattr(name, "__index__"):
            raise BadInput(f'a run goes by its id or as "latest", and not by {name!r}')
        return name if isinstance(name, str) else str(operator.index(name))

    with in_python_words():
        return _native.read_runs(db, None if names is None else [text(name) for name in names])


def read_runs(
    db: Path,
    names: Iterable[int | str] | None,
    devices: Sequence[Code] = (),
    functions: Sequence[Function] = (),
) -> list[Run]:
    """Those with these ids or `"latest"`, or else all, with one opening of the store."""
    records = _records(db, names)
    return [Run(db, it[0]["summary"]["run"], devices, functions, _record=it) for it in records]
