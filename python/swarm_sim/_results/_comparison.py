"""Runs side by side, with those that differ only by seed taken together."""

from __future__ import annotations

import copy
import functools
import json
import math
import numbers
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from .. import _native
from .._display import Displayed, Grid
from .._errors import BadInput
from .._functions import Function
from .._importing import Code
from .._requests import PathLike, listed, mapping, refuse_others
from ._figure import PlotOptions, draw, y_range_of
from ._remedies import in_python_words
from ._run import Run, TableName, read_runs
from ._table import Column, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from typing_extensions import Unpack

_AXES = ("time", "encounters", "rounds", "bytes", "steps", "wall")
_MEASURES = (
    "final",
    "best",
    "sim_seconds",
    "bytes_sent",
    "seconds_to_target",
    "bytes_to_target",
    "rounds_to_target",
)


class FileOptions(PlotOptions, total=False):
    width: float | None


class Comparison(Displayed):
    """What `swarm-sim report` computes, from `Store.compare`. Iterating gives its runs."""

    db: Path
    """Their store."""
    runs: list[Run]
    """The runs that are compared."""

    def __init__(self, db: Path, runs: Sequence[Run]) -> None:
        self.db, self.runs = db, list(runs)
        self._selection: Any = list(runs)
        self._options: dict[str, Any] = {}

    @property
    def summary(self) -> dict[str, Any]:
        """Its `metric`, `target` and `rows`, as `swarm-sim report --json` prints them."""
        return copy.deepcopy(dict(self._compared["summary"]))

    def compare(
        self,
        *,
        metric: str | None = None,
        target: float | None = None,
        baseline: str | None = None,
        chosen: bool | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> Comparison:
        """The same runs, compared in another way.

        Args:
            metric: Another score, such as `loss` or `train/loss`.
            target: A score, with the time and bytes that it took to reach it.
            baseline: The label of the row that the others are set against; by default the first.
            chosen: Keeps only the settings that are best on the validation split.
            labels: New names for rows and their lines, by their labels or their variants' names.
        """
        other = self._with(metric, target)
        given = {
            "baseline": None if baseline is None else str(baseline),
            "chosen": None if chosen is None else bool(chosen),
            "labels": [f"{old}={new}" for old, new in mapping("labels", labels).items()] or None,
        }
        other._options |= {key: it for key, it in given.items() if it is not None}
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
        chart = chosen._read(chosen._drawn({"against": options.get("against")}), True)["chart"]
        drawn: Figure | Axes = draw(chart, ax, options)
        return drawn

    def save(self, *files: PathLike, **options: Unpack[FileOptions]) -> None:
        """Saves the figure as .pdf, .svg or .png, the table as .tex, .csv or .md, or both as .html.

        The options are `plot`'s, and the `width` of a PDF in inches, by default a column's.
        """
        refuse_others("save", options, FileOptions)
        paths = [Path(it).expanduser() for it in files]
        with in_python_words():
            _native.save(self.db, self._selection, self._drawn(options), paths)

    def export(self, name: TableName, file: PathLike) -> int:
        """Saves that table of all its runs as CSV, and returns the number of rows."""
        with in_python_words():
            return _native.export(self.db, self.runs, str(name), True, Path(file).expanduser())

    def bundle(
        self,
        file: PathLike,
        *,
        without_inputs: bool = False,
        include: PathLike | Iterable[PathLike] = (),
        **options: Unpack[FileOptions],
    ) -> dict[str, Any]:
        """Packs all that its figure is made from, for `reproduce`, and tells what it packed.

        Args:
            without_inputs: Gives only the names and hashes of your input files.
            include: More files or folders of code, such as the script that defines a class.
            **options: As for `save`.
        """
        refuse_others("bundle", options, FileOptions)
        code = [os.path.expanduser(it) for it in listed(include)]
        asked = json.dumps({"without_inputs": bool(without_inputs), "include": code})
        path = Path(file).expanduser()
        with in_python_words():
            return _native.bundle(self.db, self._selection, self._drawn(options), asked, path)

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
        other._options = dict(self._options)
        if metric is not None and metric != self._options.get("metric"):
            other._options |= {"metric": str(metric), "target": None}
        if target is not None:
            other._options["target"] = float(target)
        return other

    @functools.cached_property
    def _compared(self) -> dict[str, Any]:
        return self._read(json.dumps(self._options), False)

    def _read(self, options: str, has_chart: bool) -> dict[str, Any]:
        with in_python_words():
            return _native.compare(self.db, self._selection, options, has_chart)

    def _drawn(self, given: Any) -> str:
        """Its own options and those of a figure, as JSON."""
        against, title, width = (given.get(key) for key in ("against", "title", "width"))
        if against not in (None, *_AXES):
            problem = f"there is no axis {json.dumps(str(against))}"
            raise BadInput(f"against: {problem}; choose from {', '.join(_AXES)}", "against")
        if width is not None and not (isinstance(width, numbers.Real) and math.isfinite(width)):
            raise BadInput(f"width: give a number of inches, not {width!r}", "width")
        figure = {
            "against": against,
            "title": None if title is None else str(title),
            "log_x": bool(given.get("log_x")),
            "log_y": bool(given.get("log_y")),
            "y_range": y_range_of(given),
            "width": None if width is None else float(width),
        }
        return json.dumps(self._with(given.get("metric"), given.get("target"))._options | figure)

    def _columns(self, rows: list[dict[str, Any]]) -> list[Column]:
        def number(spread: dict[str, Any] | None, part: str) -> float | None:
            found: float | None = None if spread is None else spread[part]
            # JSON has null for NaN too, and a mean that is there is then NaN.
            return math.nan if spread and found is None and part == "mean" else found

        def mean(name: str) -> Column:
            return Column(
                f"{name}_mean", "float64", True, [number(it[name], "mean") for it in rows]
            )

        def interval(name: str) -> Iterator[Column]:
            ends = [(row[name] or {}).get("interval") or [None, None] for row in rows]
            for side, part in enumerate(["low", "high"]):
                yield Column(f"{name}_{part}", "float64", True, [it[side] for it in ends])

        summary = self._compared["summary"]
        baselines = [(row["difference"] or {}).get("from") for row in rows]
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
            *interval("final"),
            mean("validation"),
            Column("chosen", "bool", True, [row["chosen"] for row in rows]),
            Column("difference_from", "str", True, baselines),
            mean("difference"),
            *interval("difference"),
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
    """A dict for each: its `label`, `seed`, the id of its `run`, and this sweep's `action`."""

    def __init__(
        self,
        db: Path,
        points: list[dict[str, Any]],
        devices: Sequence[Code] = (),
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
