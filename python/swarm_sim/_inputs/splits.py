"""Finds the features, the labels and the owners in what a `Data` is given."""

import dataclasses
import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from .._native import SAMPLE_ROWS, row_number
from .columns import Column, column_of
from .frames import Frame, check_lengths, frame_of
from .libraries import is_a
from .refusal import refusal, some_of
from .samples import collated

_log = logging.getLogger("swarm_sim")

_USUAL_LABELS = ("label", "labels", "target", "class", "y")


@dataclasses.dataclass(frozen=True)
class Roles:
    """The columns that the arguments name."""

    label: list[str] | None
    features: list[str] | None
    ignore: list[str]
    categorical: list[str]
    ordering: list[str]
    """Those of `time` and `series`."""
    owner: Any
    """A column's name, or a value for each row."""
    is_forecast: bool


@dataclasses.dataclass(frozen=True)
class Split:
    """Samples. All columns have the same length."""

    place: str
    features: dict[str, Column]
    labels: dict[str, Column]
    ordering: dict[str, Column]
    owners: Column | None
    is_named: bool
    """Whether the features came as a table's columns."""

    def __len__(self) -> int:
        return len(next(iter(self.labels.values())))


def names_of(given: Any) -> list[str]:
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    return [] if given is None else [str(it) for it in given] if is_several else [str(given)]


def split_of(given: Any, place: str, roles: Roles, train: Split | None = None) -> Split:
    """With `train`, it takes the same columns as that."""
    frame = None if isinstance(given, tuple) else frame_of(given, place)
    if frame is None and not isinstance(given, tuple):
        given = collated(given, place)
        frame = None if isinstance(given, tuple) else frame_of(given, place)
    owner = roles.owner if train is None else None
    names_owner = isinstance(owner, str | int)
    if frame is None:
        if len(given) != 2:
            raise refusal(place, f"the tuple has {len(given)} parts", "give (features, labels)")
        if roles.label is not None and train is None:
            raise refusal("data.label", "the pair has its labels", "remove this")
        _check_alignment({"features": given[0], "labels": given[1], "owners": owner}, place)
        labels = _labels_apart(given[1], f"{place}, labels", train)
        given, frame = given[0], frame_of(given[0], place)
        taken = [] if frame is None else _still_in(frame, labels)
    else:
        _check_alignment({"rows": given, "owners": owner}, place)
        taken = roles.label or ([*train.labels] if train else [_usual_label(frame)])
        labels = {name: frame.column(name) for name in taken}

    if frame is None:
        named = [roles.features, roles.ignore, roles.categorical, roles.ordering, names_owner]
        if any(named):
            remedy = "give a data frame, or remove the arguments that name columns"
            raise refusal(place, "an array has no columns to name", remedy)
        features, ordering = {"x": column_of(given, f"{place}, features")}, {}
    else:
        is_like_train = train is not None and train.is_named
        names = [*train.features] if train and is_like_train else _features(frame, roles, taken)
        features = {name: frame.column(name) for name in names}
        ordering = {name: frame.column(name) for name in roles.ordering}
    owners = None
    if owner is not None:
        owners = (
            frame.column(str(owner)) if frame and names_owner else column_of(owner, "data.owner")
        )

    columns = [*features.values(), *labels.values(), *([] if owners is None else [owners])]
    check_lengths(columns)
    if len(columns[0]) == 0:
        raise refusal(place, "there are no samples", "give some")
    for name, column in features.items():
        _check_feature(name, column, roles, frame is not None)
    for column in labels.values():
        if column.is_time:
            raise refusal(column.place, "times cannot be predicted", "give them as numbers")
        if column.values.dtype.kind in "iu" and column.values.itemsize == 8:
            if (inexact := np.abs(column.values.astype(float)) >= 2.0**53).any():
                problem = "a label this large would lose its last digits"
                raise column.refusal(inexact, problem, "give the labels as text")
    return Split(place, features, labels, ordering, owners, frame is not None)


def _labels_apart(given: Any, place: str, train: Split | None) -> dict[str, Column]:
    frame = frame_of(given, place)
    if frame is None:
        name = getattr(given, "name", None)
        return {"" if name is None else str(name): column_of(given, place)}
    names = [*train.labels] if train and len(train.labels) > 1 else frame.names
    if not names:
        raise refusal(place, "there are no columns", "give the labels")
    return {name: frame.column(name) for name in names}


def _still_in(frame: Frame, labels: Mapping[str, Column]) -> list[str]:
    """The labels' own columns in the table that they were taken from."""
    shared = [name for name in labels if name in frame.names]
    return [it for it in shared if np.array_equal(frame.column(it).values, labels[it].values)]


def _check_alignment(parts: Mapping[str, Any], place: str) -> None:
    """pandas would match these by their index, and the engine matches them by position."""
    indexed = [
        (n, it.index) for n, it in parts.items() if is_a(it, "pandas", "Series", "DataFrame")
    ]
    for name, index in indexed[1:]:
        first_name, first = indexed[0]
        if len(index) == len(first) and not index.equals(first) and index.isin(first).all():
            problem = f"the {name} have the index of the {first_name} in another order"
            remedy = "order them alike with .loc, or give .to_numpy() to match them by position"
            raise refusal(place, problem, remedy)


def _usual_label(frame: Frame) -> str:
    lower = [name.lower() for name in frame.names]
    usual = [name for name in frame.names if name.lower() in _USUAL_LABELS]
    # Beside a `z`, `y` is a coordinate.
    usual = [name for name in usual if name.lower() != "y" or "z" not in lower]
    if len(usual) != 1:
        remedy = f"give Data(…, label=…) one of {some_of(frame.names)}"
        raise refusal(frame.place, "it is unclear which column to predict", remedy)
    return usual[0]


def _features(frame: Frame, roles: Roles, labels: Sequence[str]) -> list[str]:
    answers = [] if roles.is_forecast else labels
    if roles.features is not None:
        names = roles.features
        if roles.ignore:
            raise refusal("data.ignore", "features= leaves out all others", "give one of the two")
        for name in names:
            if name in answers or names.count(name) > 1:
                problem = "is the label" if name in answers else "is listed twice"
                raise refusal("data.features", f"{name!r} {problem}", "remove it")
    else:
        for name in set(roles.ignore) - {*frame.names, *frame.index_names}:
            remedy = f"choose from {some_of(frame.names)}"
            raise refusal("data.ignore", f"there is no column {name!r}", remedy)
        owner = [str(roles.owner)] if isinstance(roles.owner, str | int) else []
        others = {*answers, *roles.ignore} | {*roles.ordering, *owner} - {*roles.categorical}
        names = _without_row_numbers(frame, [it for it in frame.names if it not in others], roles)
    for name in roles.categorical:
        if name not in names:
            remedy = f"choose from {some_of(names)}"
            raise refusal("data.categorical", f"{name!r} is not among the features", remedy)
    if not names:
        raise refusal(frame.place, "no column is left to predict from", "add the features")
    return names


def _without_row_numbers(frame: Frame, names: list[str], roles: Roles) -> list[str]:
    """By the rule for files."""
    kinds = dict.fromkeys(names, "")
    for name in names:
        column = frame.column(name)
        values = column.values[:SAMPLE_ROWS]
        is_numbers = values.ndim == 1 and values.dtype.kind in "iuf" and not column.is_category
        if is_numbers and name not in roles.categorical:
            kinds[name] = row_number(name, values[~np.isnan(values)].tolist()) or ""
    others = [name for name in names if not kinds[name]]
    for name, kind in kinds.items():
        if kind == "named":
            _log.info("%s: left out column %r, which numbers the rows", frame.place, name)
        elif kind and others:
            advice = "list it under features= to use it, or under ignore="
            _log.warning(
                "%s: left out column %r, which seems to count the rows; %s",
                frame.place,
                name,
                advice,
            )
    return others or [name for name in names if kinds[name] != "named"]


def _check_feature(name: str, column: Column, roles: Roles, is_named: bool) -> None:
    if name in roles.categorical:
        return
    if column.is_time:
        remedy = "give it as time=, or under ignore=" if is_named else "give them as numbers"
        raise refusal(column.place, "times are no features", remedy)
    if column.is_text or column.is_category:
        remedy = "list it under categorical= or ignore=" if is_named else "encode it as numbers"
        raise refusal(
            column.place, f"it holds {'text' if column.is_text else 'categories'}", remedy
        )
