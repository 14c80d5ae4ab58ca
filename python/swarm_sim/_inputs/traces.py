"""Keeps a trace as a table, whose layout the engine then recognises as it does a file's."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from .columns import Column
from .csv_files import csv_writer
from .frames import Frame, frame_of
from .keeping import KeptFiles
from .refusal import refusal

_HEADER = ("device_a", "device_b", "start", "duration")
_UNIT_AT_END = re.compile(
    r"(?:[\W_]+|(?<=[a-z])(?=[A-Z]))(?i:in[\W_]+)?"
    r"(?i:[nuµμm]?s|(?:nano|micro|milli)(?:s|seconds)|msec|secs?|seconds|mins?|minutes|h|hrs?|hours"
    r"|days)\W*$"
)


def section(given: Any, kept: KeptFiles) -> dict[str, Any]:
    frame = frame_of(given, "trace") or _of_rows(given)
    if all(name.isdigit() or re.fullmatch(r"column_\d+", name) for name in frame.names):
        raise refusal("trace", "the columns have no names", f"name them, as in {list(_HEADER)}")
    columns: dict[str, Column] = {}
    for name in frame.index_names + frame.names:
        column = frame.column(name)
        # A span is written in seconds, and only its name can say so.
        if column.values.dtype.kind == "m":
            name = _UNIT_AT_END.sub("", name) + "_s"
        if columns.setdefault(name, column) is not column:
            raise refusal(column.place, f"two columns would be called {name!r}", "rename one")
    write = csv_writer(columns, names_devices=True)
    return {"path": kept.keep("trace.csv", write, "trace", has_rows=True)}


def _of_rows(given: Any) -> Frame:
    if not isinstance(given, Iterable):
        remedy = "give a data frame, a list of encounters, a file's path or a section"
        raise refusal("trace", f"a {type(given).__name__} is no trace", remedy)
    rows = given.tolist() if hasattr(given, "tolist") else list(given)
    first = rows[0] if rows else ()
    header = tuple(first if isinstance(first, Mapping) else getattr(first, "_fields", _HEADER))
    for at, row in enumerate(rows):
        if isinstance(row, Mapping) and row.keys() == set(header):
            rows[at] = [row[name] for name in header]
        elif not isinstance(row, tuple | list | np.ndarray) or len(row) != len(header):
            remedy = f"give each as ({', '.join(map(str, header))}), or give a data frame"
            raise refusal(f"trace, row {at}", f"{row!r} is no encounter", remedy)
    return Frame("trace", [(name, [row[at] for row in rows]) for at, name in enumerate(header)])
