"""What `evaluate`, `what_if`, `contributions` and `reproduce` return."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

from .._display import Displayed, Grid
from ._run import Run, with_nans
from ._table import Column, Table


def _floats(name: str, cells: list[float | None]) -> Column:
    return Column(name, "float64", False, [math.nan if it is None else it for it in cells])


class Scores(Displayed):
    """A run's new scores, from `evaluate`."""

    metrics: dict[str, float]
    """The means at the last moment, on the first split."""
    all_metrics: dict[str, float]
    """Every mean at that moment, by its whole name."""
    evaluations: list[dict[str, Any]]
    """Each moment's, as `swarm-sim evaluate --json` has them."""

    def __init__(self, summary: dict[str, Any]) -> None:
        self.evaluations, self._run = summary["evaluations"], summary["run"]
        last = self.evaluations[-1] if self.evaluations else {"metrics": {}, "all_metrics": {}}
        self.metrics, self.all_metrics = with_nans(last["metrics"]), with_nans(last["all_metrics"])

    def table(self) -> Table:
        """A row for each moment, score and device. A mean's row has no device."""
        rows = [
            (each["moment"], device, name, score)
            for each in self.evaluations
            for name, mean in each["all_metrics"].items()
            for device, score in [(None, mean), *each["scores"].get(name, {}).items()]
        ]
        keys = dict.fromkeys(key for each in self.evaluations for key in each["moment"])
        columns = [
            *(_floats(key, [row[0].get(key) for row in rows]) for key in keys),
            Column("device", "str", True, [row[1] for row in rows]),
            Column("metric", "str", False, [row[2] for row in rows]),
            _floats("score", [row[3] for row in rows]),
        ]
        return Table(f"New scores of run {self._run}", columns)

    def _display(self) -> tuple[str, list[Grid], list[str]]:
        rows = [[name, f"{mean:.4g}"] for name, mean in self.all_metrics.items()]
        earlier = len(self.evaluations) - 1
        more = [f"and {earlier:,} moments before; table() has them all"] if earlier > 0 else []
        return f"New scores of run {self._run}", [Grid(None, rows)], more


class _Answer:
    summary: dict[str, Any]
    """All that the command prints with `--json`."""

    def __init__(self, answer: dict[str, Any]) -> None:
        self.summary, self._text = answer["summary"], str(answer["text"])

    def __repr__(self) -> str:
        return self._text.rstrip()


class WhatIf(_Answer):
    """A run without something, and what that changed, from `what_if`."""

    run: Run
    """The new run."""
    difference: dict[str, Any]
    """The mean's `before`, `after`, `change`, `seed_deviation` and `exceeds_noise`."""

    def __init__(self, answer: dict[str, Any], run: Run) -> None:
        super().__init__(answer)
        self.run, self.difference = run, self.summary["difference"]

    def table(self) -> Table:
        """The same for each device, the largest change first."""
        rows = self.difference["devices"]
        numbers = ("before", "after", "change", "seed_deviation")
        columns = [
            Column("device", "str", False, [row["device"] for row in rows]),
            *(_floats(key, [row[key] for row in rows]) for key in numbers),
            Column("exceeds_noise", "bool", True, [row["exceeds_noise"] for row in rows]),
        ]
        return Table(f"What run {self.run.id} changed", columns)


class Contributions(_Answer):
    """What each device's data was worth, from `contributions`."""

    def table(self) -> Table:
        """Each `device`, its `samples`, and its `value` with the 95% interval, the best first."""
        rows = self.summary["devices"]
        intervals = [row["interval"] or [None, None] for row in rows]
        columns = [
            Column("device", "str", False, [row["device"] for row in rows]),
            Column("samples", "int64", False, [row["samples"] for row in rows]),
            _floats("value", [row["value"] for row in rows]),
            _floats("low", [low for low, _ in intervals]),
            _floats("high", [high for _, high in intervals]),
        ]
        return Table(f"The contributions to run {self.summary['run']}", columns)


class Reproduction(_Answer):
    """What came of a bundle, from `reproduce`. It is true if every digest came out again."""

    @property
    def folder(self) -> Path:
        """Where the store, the figure and the table are."""
        return Path(self.summary["folder"])

    def __bool__(self) -> bool:
        return bool(self.summary["is_reproduced"])
