"""Runs side by side, with those that differ only by seed taken together."""

from __future__ import annotations

import copy
import functools
import math
import numbers
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from .. import _native
from .._device import Device
from .._display import Displayed, Grid
from .._errors import BadInput
from .._functions import Function
from .._requests import refuse_others
from ._figure import PlotOptions, draw
from ._remedies import in_python_words
from ._run import Run, TableName, read_runs
from ._table import Column, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from typing_extensions import Unpack

_MEASURES = (
    "final",
    "best",
    "sim_seconds",
    "bytes_sent",
    "seconds_to_target",
    "bytes_to_target",
    "rounds_to_target",
)


class Comparison(Displayed):
    """What `swarm-sim report` computes, from `Store.compare`. Iterating gives its runs."""

    db: Path
    """Their store."""
    runs: list[Run]
    """The runs that are compared."""

    def __init__(self, db: Path, runs: Sequence[Run]) -> None:
        self.db, self.runs = db, list(runs)
        self._selection: Any = list(runs)
        self._metric: str | None = None
        self._target: float | None = None

    @property
    def summary(self) -> dict[str, Any]:
        """Its `metric`, `target` and `rows`, as `swarm-sim report --json` prints them."""
        return copy.deepcopy(dict(self._compared["summary"]))

    def compare(self, *, metric: str | None = None, target: float | None = None) -> Comparison:
        """The same runs by another score, or with the time and bytes that it took to reach one."""
        other = self._with(metric, target)
        other._compared  # noqa: B018 (a wrong metric is refused here, and not when it is shown)
        return other

    def table(self, name: TableName | Literal["comparison"] = "comparison") -> Table:
        """A row for each label, with means and standard deviations over its seeds.

        With the name of a run's table, it is all the runs' rows, after their `label`, `run` and
        `seed`.
        """
        rows = self._compared["summary"]["rows"]
        if name == "comparison":
            return Table("The comparison", self._columns(rows))
        runs = {run.id: run for run in self.runs}
        labelled = [(row["label"], runs[int(id)]) for row in rows for id in row["runs"]]
        front = [
            Column("label", "str", False, [label for label, _ in labelled]),
            Column("run", "int64", False, [run.id for _, run in labelled]),
            Column("seed", "uint64", False, [run.seed for _, run in labelled]),
        ]
        recorded = self.db, str(name), [run for _, run in labelled]
        return Table(f"The {name} of {_runs(len(labelled))}", front, recorded)

    @overload
    def plot(self, *, ax: None = None, **options: Unpack[PlotOptions]) -> Figure: ...
    @overload
    def plot(self, *, ax: Axes, **options: Unpack[PlotOptions]) -> Axes: ...
    def plot(self, *, ax: Axes | None = None, **options: Unpack[PlotOptions]) -> Figure | Axes:
        """A matplotlib figure with each label's mean over seeds, in a band of one deviation.

        It needs no display: a notebook shows it as a cell's value, and `savefig` writes it.

        Args:
            ax: Axes to draw in, which are then returned in place of a figure.
            **options: `metric`, `target`, `against` (`time`, `encounters`, `rounds`, `bytes`,
                `steps` or `wall`), `title`, `log_x`, `log_y` and `y_range`, as the command's flags.
        """
        refuse_others("plot", options, PlotOptions)
        chosen = self._with(options.get("metric"), options.get("target"))
        chart = chosen._read(has_chart=True, against=options.get("against"))["chart"]
        drawn: Figure | Axes = draw(chart, ax, options)
        return drawn

    def __len__(self) -> int:
        return len(self.runs)

    def __iter__(self) -> Iterator[Run]:
        return iter(self.runs)

    def _with(self, metric: str | None, target: Any) -> Comparison:
        if target is not None and not (isinstance(target, numbers.Real) and math.isfinite(target)):
            raise BadInput(f"target: give a number, not {target!r}; write 97% as 0.97", "target")
        other = copy.copy(self)
        vars(other).pop("_compared", None)
        # A target belongs to its metric.
        if metric is not None and metric != self._metric:
            other._metric, other._target = str(metric), None
        if target is not None:
            other._target = float(target)
        return other

    @functools.cached_property
    def _compared(self) -> dict[str, Any]:
        return self._read(has_chart=False, against=None)

    def _read(self, has_chart: bool, against: str | None) -> dict[str, Any]:
        axis = None if against is None else str(against)
        with in_python_words():
            return _native.compare(
                self.db, self._selection, self._metric, self._target, has_chart, axis
            )

    def _columns(self, rows: list[dict[str, Any]]) -> list[Column]:
        def number(spread: dict[str, Any] | None, part: str) -> float | None:
            found: float | None = None if spread is None else spread[part]
            # JSON has null for NaN too, and a mean that is there is then NaN.
            return math.nan if spread and found is None and part == "mean" else found

        summary = self._compared["summary"]
        return [
            Column("label", "str", False, [row["label"] for row in rows]),
            Column("runs", "int64", False, [len(row["runs"]) for row in rows]),
            Column("metric", "str", False, [summary["metric"]] * len(rows)),
            Column("target", "float64", True, [summary["target"]] * len(rows)),
            Column("reached", "int64", True, [row["reached"] for row in rows]),
            *(
                Column(f"{name}_{part}", "float64", True, [number(row[name], part) for row in rows])
                for name in _MEASURES
                for part in ("mean", "deviation")
            ),
            Column("scored_on", "str", False, [row["scored_on"] for row in rows]),
            Column("warnings", "str", False, list(map(", ".join, self._compared["warning_kinds"]))),
        ]

    def _display(self) -> tuple[str, list[Grid], list[str]]:
        compared = self._compared
        remarks = [f"note: {note}" for note in compared["notes"]]
        remarks += [f"warning: {warning}" for warning in compared["warnings"]]
        grids = [Grid(header, rows) for header, rows in compared["tables"]]
        return f"{type(self).__name__} of {_runs(len(self))}", grids, remarks


class Sweep(Comparison):
    """The runs of `sweep`, and their comparison."""

    points: list[dict[str, Any]]
    """The `label`, `seed` and `run` of each, and the `action` that this sweep took on it."""

    def __init__(
        self,
        db: Path,
        points: list[dict[str, Any]],
        devices: Sequence[type[Device]] = (),
        functions: Sequence[Function] = (),
    ) -> None:
        super().__init__(db, read_runs(db, [point["run"] for point in points], devices, functions))
        self.points = points
        cells: dict[str, list[Run]] = {}
        for point, run in zip(points, self.runs):
            # The store has only the label that the latest sweep gave it.
            run.label = point["label"]
            cells.setdefault(run.label or run.name, []).append(run)
        self._selection = list(cells.items())


def _runs(count: int) -> str:
    return "1 run" if count == 1 else f"{count:,} runs"
