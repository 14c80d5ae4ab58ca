"""Named columns, from any library's table."""

from __future__ import annotations

import dataclasses
import importlib
import importlib.util
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .columns import Column, column_of
from .libraries import is_a, loaded
from .refusal import refusal, some_of

PARQUET_ENDINGS = (".parquet", ".pq")


class Frame:
    """A column is converted only when it is asked for, so that the others may hold anything."""

    def __init__(
        self,
        place: str,
        columns: Iterable[tuple[Any, Any]],
        index: Iterable[tuple[Any, Any]] = (),
        convert: Callable[[Any, str], Column] = column_of,
    ) -> None:
        named = [(str(name), values) for name, values in columns]
        self.place, self._convert = place, convert
        self.names = [name for name, _ in named]
        """Those of a pandas index are not among them, though they can be asked for."""
        for name, count in Counter(self.names).items():
            if count > 1:
                raise refusal(place, f"{count} columns are called {name!r}", "rename or drop one")
        levels = {str(name): values for name, values in index}
        self.index_names = [name for name in levels if name not in self.names]
        self._given = levels | dict(named)
        self._read: dict[str, Column] = {}

    def column(self, name: str) -> Column:
        if name not in self._given:
            problem = f"there is no column {name!r}"
            raise refusal(self.place, problem, f"choose from {some_of(self._given)}")
        if name not in self._read:
            column = self._convert(self._given[name], f"{self.place}, column {name!r}")
            check_lengths([*list(self._read.values())[:1], column])
            self._read[name] = column
        return self._read[name]


def check_lengths(columns: Sequence[Column]) -> None:
    for column in columns[1:]:
        if len(column) != len(columns[0]):
            problem = f"it has {len(column)} rows, and {columns[0].place} has {len(columns[0])}"
            raise refusal(column.place, problem, "check that the two belong together")


def is_parquet(given: Any) -> bool:
    return isinstance(given, str | os.PathLike) and Path(given).suffix.lower() in PARQUET_ENDINGS


def frame_of(given: Any, place: str) -> Frame | None:
    """`None` if it is no table."""
    if isinstance(given, str | os.PathLike):
        given = _read_parquet(Path(given).expanduser(), place)
    if is_a(given, "pandas", "DataFrame"):
        return Frame(place, given.items(), _levels(given.index))
    if is_a(given, "polars", "DataFrame", "LazyFrame"):
        return Frame(place, given.lazy().collect().to_dict().items())
    if is_a(given, "datasets", "Dataset"):
        return None if given.format["type"] == "custom" else _of_hugging_face(given, place)
    if isinstance(given, np.ndarray) and given.dtype.names:
        return Frame(place, [(name, given[name]) for name in given.dtype.names])
    if isinstance(given, Mapping):
        if "train" in given and is_a(given["train"], "datasets", "Dataset", "IterableDataset"):
            remedy = 'give each by itself, as in Data(train=splits["train"], test=splits["test"])'
            raise refusal(place, "these are several splits", remedy)
        return Frame(place, given.items())
    is_column = is_a(given, "pyarrow", "ChunkedArray") or hasattr(given, "dtype")
    if hasattr(given, "__arrow_c_stream__") and not is_column:
        if not importlib.util.find_spec("pyarrow"):
            raise refusal(place, "reading Arrow needs pyarrow", "pip install pyarrow")
        return _of_arrow(importlib.import_module("pyarrow").table(given), place)
    return None


def _levels(index: Any) -> list[tuple[Any, Any]]:
    """Those that have a name or hold times. Any other only numbers the rows."""
    levels = [index.get_level_values(level) for level in range(index.nlevels)]
    return [
        ("time" if level.name is None else level.name, level)
        for level in levels
        if level.name is not None or level.dtype.kind in "mM"
    ]


def _of_arrow(table: Any, place: str) -> Frame:
    # pandas stores its index as columns.
    stored = (table.schema.pandas_metadata or {}).get("index_columns", [])
    columns, index = [], []
    for name, values in zip(table.column_names, table.columns):
        if name not in stored:
            columns.append((name, values))
        elif not name.startswith("__index_level_"):
            index.append((name, values))
        elif loaded("pyarrow").types.is_temporal(values.type):
            index.append(("time", values))
    return Frame(place, columns, index)


def _of_hugging_face(dataset: Any, place: str) -> Frame:
    def convert(name: str, place: str) -> Column:
        feature, alone = dataset.features[name], dataset.select_columns([name])
        if is_a(feature, "datasets", "Image"):
            return column_of([row[name] for row in alone.with_format(None)], place)
        # Unlike its `data`, this follows a shuffle, a selection or a filter.
        column = column_of(alone.with_format("arrow")[:][name], place)
        if not is_a(feature, "datasets", "ClassLabel"):
            return column
        if (unlabelled := column.values < 0).any():
            raise column.refusal(unlabelled, "-1 stands for no label", "use a split with labels")
        return dataclasses.replace(column, is_category=True)

    names = dataset.format["columns"] or dataset.column_names
    return Frame(place, zip(names, names), convert=convert)


def _read_parquet(path: Path, place: str) -> Any:
    if not is_parquet(path):
        remedy = 'give any other file as data="FILE", or as a section with its "path"'
        raise refusal(place, f"{path} is not named as Parquet is", remedy)
    if not path.exists():
        raise refusal(place, f"there is no {path}", "check the path")
    if importlib.util.find_spec("pyarrow"):
        read = importlib.import_module("pyarrow.parquet").read_table
    elif importlib.util.find_spec("polars"):
        read = importlib.import_module("polars").read_parquet
    else:
        raise refusal(place, "reading Parquet needs pyarrow or polars", "pip install pyarrow")
    try:
        return read(path.absolute())
    # The two libraries' errors have no other base.
    except Exception as error:
        raise refusal(place, f"{path} cannot be read ({error})", "write or copy it again") from None
