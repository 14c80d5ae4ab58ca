"""Tables for data frames."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._display import Displayed, Grid
from ._remedies import in_python_words, required

if TYPE_CHECKING:
    from ._run import Run

_ROWS_SHOWN = 5
_CHARACTERS_SHOWN = 40


class Column(NamedTuple):
    """A column from memory."""

    name: str
    kind: Literal["int64", "uint64", "float64", "bool", "str"]
    is_optional: bool
    cells: list[Any]


class Table(Displayed):
    """Rows that pandas, polars, pyarrow and DuckDB take as an Arrow stream: `pl.DataFrame(table)`.

    Each use reads the store anew, batch by batch, on any thread. A loop gives a dict for each row.
    """

    def __init__(
        self,
        title: str,
        given: Sequence[Column],
        recorded: tuple[Path, str, Sequence[Run]] | None = None,
    ) -> None:
        with in_python_words():
            self._title, self._rows = title, _native.Rows(given, recorded)

    @property
    def columns(self) -> list[str]:
        """Their names."""
        return [name for name, _, _ in self._rows.columns()]

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """A new stream over all rows. As the protocol allows, it keeps its own schema."""
        return self._rows.arrow_stream()

    def __iter__(self) -> Iterator[dict[str, Any]]:
        names = self.columns
        for batch in self._batches():
            yield from (dict(zip(names, row)) for row in zip(*batch))

    def to_numpy(self) -> dict[str, NDArray[Any]]:
        """An array for each column. Text is objects, and optional numbers are masked arrays."""
        columns = self._rows.columns()
        parts = [[_array([], kind, is_optional)] for _, kind, is_optional in columns]
        for batch in self._batches():
            for arrays, cells, (_, kind, is_optional) in zip(parts, batch, columns):
                arrays.append(_array(cells, kind, is_optional))
        joined = {}
        for name, _, _ in columns:
            # Each column's parts are freed before the next is joined.
            arrays = parts.pop(0)
            join = np.ma.concatenate if np.ma.isMaskedArray(arrays[0]) else np.concatenate
            joined[name] = join(arrays)
        return joined

    def to_pandas(self) -> Any:
        """A `pandas.DataFrame`, with `Int64` for optional whole numbers. It needs no pyarrow."""
        pandas = required("pandas", "to_pandas()")
        # Objects before pandas 3. With no row to go by, it would infer nothing.
        text = pandas.Series(["text"]).dtype

        def series(array: Any) -> Any:
            if not np.ma.isMaskedArray(array):
                return pandas.Series(array, dtype=text if array.dtype == object else None)
            if array.dtype == np.float64:
                return array.filled(np.nan)
            kind = pandas.arrays.BooleanArray if array.dtype == bool else pandas.arrays.IntegerArray
            return kind(array.data, np.ma.getmaskarray(array))

        columns = {name: series(array) for name, array in self.to_numpy().items()}
        return pandas.DataFrame(columns, copy=False)

    def _batches(self) -> Iterator[list[list[Any]]]:
        batches = self._rows.batches()
        while True:
            with in_python_words():
                batch = batches.read()
            if batch is None:
                return
            yield batch

    def _display(self) -> tuple[str, list[Grid], list[str]]:
        first = [row for _, row in zip(range(_ROWS_SHOWN + 1), self)]
        rows = [[_shown(cell) for cell in row.values()] for row in first[:_ROWS_SHOWN]]
        more = ["and more rows; to_pandas() gives them all"] if len(first) > len(rows) else []
        return self._title, [Grid(self.columns, rows)], more


def _array(cells: list[Any], kind: str, is_optional: bool) -> NDArray[Any]:
    if kind == "str" or not is_optional:
        return np.array(cells, object if kind == "str" else kind)
    values = np.array([0 if cell is None else cell for cell in cells], kind)
    return np.ma.MaskedArray(values, np.array([cell is None for cell in cells], bool))


def _shown(cell: object) -> str:
    text = "" if cell is None else f"{cell:.6g}" if isinstance(cell, float) else str(cell)
    return text if len(text) <= _CHARACTERS_SHOWN else text[: _CHARACTERS_SHOWN - 3] + "..."
