"""Reads the JSON of the LEAF benchmark, which lists each user's samples."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .columns import Array, column_of
from .refusal import refusal

_LAYOUT = 'write {"users": […], "user_data": {USER: {"x": […], "y": […]}}}, as LEAF does'


def read(given: Any, place: str) -> tuple[Array, list[Any], list[str]]:
    """The features, the labels and the owner of each sample."""
    features: list[Array] = []
    labels: list[Any] = []
    owners: list[str] = []
    for document, source in _documents(given, place):
        for user, x, y in _users(document, source):
            column = column_of(x, f"{source}, user {user!r}")
            if column.is_text:
                remedy = "encode them as numbers, and give Data(train=(x, y), owner=users)"
                raise refusal(column.place, "the samples are text", remedy)
            if column.nulls is not None:
                raise column.refusal(column.nulls, "the sample is null", "remove it")
            if features and column.values.shape[1:] != features[0].shape[1:]:
                shapes = column.values.shape[1:], features[0].shape[1:]
                problem = "a sample has the shape {}, and the first user's {}".format(*shapes)
                raise refusal(column.place, problem, "give all one shape")
            with np.errstate(over="ignore"):
                features.append(column.values.astype(np.float32))
            labels += y
            owners += [user] * len(y)
    if not features:
        raise refusal(place, "there are no samples", "check that these are the right files")
    return np.concatenate(features), labels, owners


def _documents(given: Any, place: str) -> Iterator[tuple[Any, str]]:
    """One at a time, since JSON as objects takes many times the room of its numbers."""
    if not isinstance(given, str | os.PathLike):
        yield given, place
        return
    path = Path(given).expanduser()
    for file in sorted(path.glob("*.json")) if path.is_dir() else [path]:
        try:
            document = json.loads(file.read_bytes())
        except (OSError, ValueError, RecursionError) as error:
            problem = f"{file} cannot be read as JSON ({error})"
            raise refusal(place, problem, "check that it is the right file") from None
        yield document, f"{place}, {file}"


def _users(document: Any, place: str) -> Iterator[tuple[str, Any, Any]]:
    if not isinstance(document, Mapping) or not isinstance(document.get("user_data"), Mapping):
        raise refusal(place, "it has no user_data", _LAYOUT)
    of_user = {str(user): samples for user, samples in document["user_data"].items()}
    users, counts = document.get("users", [*of_user]), document.get("num_samples")
    if not isinstance(users, list) or sorted(map(str, users)) != sorted(of_user):
        raise refusal(place, "users and user_data do not name the same users", _LAYOUT)
    if counts is not None and not (isinstance(counts, list) and len(counts) == len(users)):
        raise refusal(place, "num_samples has not one number for each user", "correct or remove it")
    for at, user in enumerate(map(str, users)):
        samples = of_user[user] if isinstance(of_user[user], Mapping) else {}
        x, y = samples.get("x"), samples.get("y")
        if not isinstance(x, list | np.ndarray) or not isinstance(y, list | np.ndarray):
            raise refusal(f"{place}, user {user!r}", "it lacks the lists x and y", _LAYOUT)
        if len(x) != len(y) or (counts is not None and counts[at] != len(y)):
            stated = "" if counts is None else f", and num_samples says {counts[at]}"
            problem = f"x has {len(x)} samples and y {len(y)}{stated}"
            raise refusal(f"{place}, user {user!r}", problem, "write the file again")
        if len(y):
            yield user, x, list(y)
