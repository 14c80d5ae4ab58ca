"""Writes columns as a CSV file, one row a line, without losing a digit."""

import re
from collections.abc import Mapping

import numpy as np

from .columns import Array, Column
from .keeping import Writer
from .names import check_apart, check_cell, without_decimals
from .refusal import refusal

_CELLS_AT_ONCE = 1 << 18
_SPAN_MAX = np.timedelta64(253 * 366, "D")
_FORMULA = re.compile(r"[' ]*[=+\-@\t\r]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+\.?[0-9]*([eE][+-]?[0-9]+)?")


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def device_cell(text: str) -> str:
    """A formula goes behind an apostrophe, which the readers of traces and topologies remove."""
    is_formula = _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text.lstrip("' "))
    return quoted(f"'{text}" if is_formula else text)


def csv_writer(columns: Mapping[str, Column], names_devices: bool = False) -> Writer:
    """The text is made once, since that takes longer than anything else."""
    spellings: dict[str, dict[str, str]] = {}
    for name, column in columns.items():
        check_cell(name, column.place)
        if column.values.ndim > 1:
            raise refusal(column.place, "it has several values a row", "split it, or leave it out")
        if column.values.dtype.kind == "m":
            # In nanoseconds, such a span would overflow.
            days: Array = column.values.astype("m8[D]")
            if (endless := np.asarray(abs(days) > _SPAN_MAX)).any():
                raise column.refusal(endless, "the span is over 253 years", "correct it")
        if column.is_text:
            texts = column.distinct()
            for text in texts:
                check_cell(text, column.place)
            check_apart(texts, column.place, without_decimals)
            spellings[name] = dict(zip(texts, map(device_cell if names_devices else quoted, texts)))
    missing = {name: column.missing() for name, column in columns.items()}
    blocks = [(",".join(map(quoted, columns)) + "\n").encode()]
    step = max(1, _CELLS_AT_ONCE // len(columns))
    for start in range(0, len(next(iter(columns.values()))), step):
        rows, table = slice(start, start + step), []
        for name, column in columns.items():
            cells = _cells(column.values[rows], column.is_utc, spellings.get(name, {}))
            for row in np.flatnonzero(missing[name][rows]).tolist():
                cells[row] = ""
            table.append(cells)
        blocks.append(("\n".join(map(",".join, zip(*table))) + "\n").encode())
    return lambda file: [file.write(block) for block in blocks]


def _cells(values: Array, is_utc: bool, spellings: Mapping[str, str]) -> list[str]:
    kind = values.dtype.kind
    if kind == "O":
        return [spellings.get(text, "") for text in values.tolist()]
    if kind == "m":
        return [_seconds(nanos) for nanos in values.astype("m8[ns]").astype(np.int64).tolist()]
    if kind == "M":
        texts = np.datetime_as_string(values, "ns", "UTC" if is_utc else "naive")
    elif kind == "f" and values.itemsize == 4:
        # The shortest digits, as pandas writes them: 0.1 and not 0.10000000149.
        texts = values.astype(str)
    else:
        return list(map(str, (values.astype(np.uint8) if kind == "b" else values).tolist()))
    return list(texts.tolist())


def _seconds(nanos: int) -> str:
    whole, part = divmod(abs(nanos), 10**9)
    return f"{'-' * (nanos < 0)}{whole}.{part:09}".rstrip("0").rstrip(".")
