"""Keeps samples as CSV, for what the engine does only with tables: categories, gaps and time."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from .columns import Column
from .csv_files import csv_writer
from .keeping import KeptFiles
from .names import check_apart
from .refusal import refusal
from .splits import Split

KEYS = ("categorical", "missing", "split", "time", "series", "horizon_rows", "window_rows")
"""The settings that call for a table."""

_MISSING_MARKS = {"", "?", "na", "n/a", "nan", "null", "#n/a", "<na>", "\\n"}
_MISSING_NUMBERS = {"-", "–", "—", ".", "None"}


def section(splits: Mapping[str, Split], settings: Mapping[str, Any], kept: KeptFiles) -> Any:
    if "validation" in splits:
        key = next(key for key in KEYS if key in settings)
        problem = f"with {key}=, the validation samples come from the training table"
        raise refusal("data.validation", problem, "give validation_fraction= in its place")
    train = splits["train"]
    features = [*_spread(train.features)]
    labels = [*_spread(train.labels)]
    # Labels that came apart from the features may have no name, or one of theirs.
    for at, (name, column) in enumerate(_spread(train.labels).items()):
        if not name or (name in features and train.features.get(name) is not column):
            labels[at] = f"label {at}"
            while labels[at] in features:
                labels[at] += "'"
    found: dict[str, Any] = {"dataset": "table", "header": True, "delimiter": ","}
    for key, split in zip(("path", "test_path"), splits.values()):
        given = [*_spread(split.features).values()], [*_spread(split.labels).values()]
        if [*map(len, given)] != [len(features), len(labels)]:
            problem = "it has not as many features and labels as the training samples"
            raise refusal(split.place, problem, "prepare every split in the same way")
        columns = split.ordering | dict(zip(features, given[0])) | dict(zip(labels, given[1]))
        for name, column in columns.items():
            if column.is_text:
                _check_text(column, name in labels)
        # With its number first, no row looks blank, or like the header, a comment or a total.
        numbers = {"": Column(split.place, np.arange(len(given[0][0])))}
        write = csv_writer(numbers | columns)
        found[key] = kept.keep("data.csv", write, split.place, has_rows=True)
    found |= {"features": features, "target": labels[0] if len(labels) == 1 else labels}
    if any(column.is_text for column in train.labels.values()):
        found["task"] = "classification"
    return found | {"decimal_mark": "point"} | dict(settings)


def _spread(columns: Mapping[str, Column]) -> dict[str, Column]:
    """With a column for each place in a vector."""
    spread: dict[str, Column] = {}
    for name, column in columns.items():
        if column.values.ndim > 2:
            remedy = "flatten the samples, and give their shape as shape="
            raise refusal(column.place, "a table's rows have one dimension", remedy)
        if column.values.ndim == 2 and column.values.dtype == np.uint8:
            problem = "these bytes may be pixels, which a table does not scale"
            raise refusal(column.place, problem, "give them as floats")
        parts = {name: column}
        if column.values.ndim == 2:
            vectors = enumerate(column.values.T)
            parts = {f"{name}[{at}]": dataclasses.replace(column, values=it) for at, it in vectors}
        for taken in parts.keys() & spread.keys():
            raise refusal(column.place, f"two columns would be called {taken!r}", "rename one")
        spread |= parts
    return spread


def _check_text(column: Column, is_label: bool) -> None:
    texts = column.distinct()
    words = {text for text in texts if isinstance(_as_number(text), str)}
    # Labels that are all numbers but for such marks are read as a column of numbers.
    marks = words if is_label and words <= _MISSING_NUMBERS else set()
    for text in texts:
        if text.lower() in _MISSING_MARKS or text in marks:
            remedy = "make it a null if it is missing, and else rename it"
            raise column.refusal(column.values == text, f"{text!r} would count as missing", remedy)
    if is_label:
        check_apart(texts, column.place, _as_number)


def _as_number(text: str) -> object:
    try:
        return float({"true": "1", "false": "0"}.get(text.lower(), text))
    except ValueError:
        return text
