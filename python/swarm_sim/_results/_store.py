"""A store's runs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from .._display import Displayed, Grid
from .._errors import BadInput
from .._requests import PathLike, store_path
from ._comparison import Comparison
from ._run import Run, read_runs
from ._table import Column, Table

_RUNS_SHOWN = 20


class Store(Displayed):
    """A store of runs, from `open`. It holds no file open, and each method reads it anew."""

    db: Path
    """Its file."""

    def __init__(self, db: PathLike | None = None) -> None:
        self.db = store_path(db)
        read_runs(self.db, [])

    @property
    def runs(self) -> list[Run]:
        """All of them, oldest first. Iterating gives these too."""
        return read_runs(self.db, None)

    def run(self, id: int | str = "latest") -> Run:
        """The run with this id, or the newest."""
        return read_runs(self.db, [id])[0]

    def compare(
        self,
        runs: Iterable[Run | int | str] | None = None,
        *,
        metric: str | None = None,
        target: float | None = None,
        baseline: str | None = None,
        chosen: bool | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> Comparison:
        """Compares runs as `swarm-sim report` does. Those that differ only by seed make one line.

        Args:
            runs: Runs of this store, or their ids; by default all.

        The others are as for `Comparison.compare`.
        """
        names = None
        if runs is not None:
            given = [runs] if isinstance(runs, str) or not isinstance(runs, Iterable) else runs
            names = [self._id_of(each) for each in given]
        found = list(dict.fromkeys(read_runs(self.db, names)))
        if not found:
            raise BadInput("runs: there are none to compare; give at least one", "runs")
        return Comparison(self.db, found).compare(
            metric=metric, target=target, baseline=baseline, chosen=chosen, labels=labels
        )

    def table(self) -> Table:
        """A row for each run, with a column for each metric that any has."""
        runs = self.runs
        metrics = sorted({name for run in runs for name in run.metrics})
        columns = [
            Column("run", "int64", False, [run.id for run in runs]),
            Column("name", "str", False, [run.name for run in runs]),
            Column("label", "str", True, [run.label for run in runs]),
            Column("algorithm", "str", False, [run._algorithm for run in runs]),
            Column("seed", "uint64", False, [run.seed for run in runs]),
        ]
        for key in ("status", "started_at", "backend", "digest"):
            columns.append(Column(key, "str", key == "digest", [run.summary[key] for run in runs]))
        for key in ("devices", "encounters", "rounds", "bytes_sent", "train_steps"):
            cells = [run.summary[key] for run in runs]
            columns.append(Column(key, "int64", key == "rounds", cells))
        for key in ("sim_seconds", "wall_seconds"):
            columns.append(Column(key, "float64", False, [run.summary[key] for run in runs]))
        columns.append(Column("warnings", "str", False, [_warning_kinds(run) for run in runs]))
        for name in metrics:
            columns.append(Column(name, "float64", True, [run.metrics.get(name) for run in runs]))
        return Table(f"The runs of {self.db}", columns)

    def __iter__(self) -> Iterator[Run]:
        return iter(self.runs)

    def _id_of(self, run: Run | int | str) -> int | str:
        if isinstance(run, Run) and run.db.resolve() != self.db.resolve():
            remedy = "bring them into one store with `swarm-sim merge`"
            raise BadInput(f"runs: run {run.id} is in {run.db}; {remedy}", "runs", remedy)
        return run.id if isinstance(run, Run) else run

    def _display(self) -> tuple[str, list[Grid], list[str]]:
        runs = self.runs
        if not runs:
            return f"{self.db} has no runs yet", [], []
        header = ["run", "name", "algorithm", "seed", "status", "started", "score", "warnings"]
        earlier = len(runs) - _RUNS_SHOWN
        more = [f"and {earlier:,} before these; table() has them all"] if earlier > 0 else []
        return str(self.db), [Grid(header, [_row(run) for run in runs[-_RUNS_SHOWN:]])], more


def open(db: PathLike | None = None) -> Store:
    """Opens a store for reading, by default `swarm-sim.db`, whoever wrote or is writing it.

    It changes nothing, needs no right to write, and runs no code that the store names.

    Raises:
        BadInput: There is no such file, or it is no store.
    """
    return Store(db)


def _warning_kinds(run: Run) -> str:
    return ", ".join(warning["kind"] for warning in run.warnings)


def _row(run: Run) -> list[str]:
    metric = next((it for it in ("accuracy", "mse", *run.metrics) if it in run.metrics), None)
    score = f"{metric} {run.metrics[metric]:.4g}" if metric else ""
    return [
        str(run.id),
        run.name,
        run._algorithm,
        str(run.seed),
        run._standing(),
        run.started_at,
        "dry run" if run.backend == "none" else score,
        _warning_kinds(run),
    ]
