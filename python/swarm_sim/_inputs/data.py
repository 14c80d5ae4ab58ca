"""Samples from memory."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from . import as_arrays, as_table, leaf
from .keeping import KeptFiles
from .refusal import refusal
from .splits import Roles, Split, names_of, split_of

_OF_FILES = ("dataset", "path", "labels_path", "test_path", "test_labels_path")
_OF_TEXT = ("header", "delimiter", "decimal_mark", "day_first")


class Data:
    """Your own samples, for `data=`.

        ss.Data(train=(x, y), test=(x_test, y_test))
        ss.Data(frame, label="income", owner="hospital", standardize=True)

    Arrays are not copied. A run saves what they hold when it starts, beside its store.

    Args:
        train: A tuple of features and labels, each an array, a tensor, a list or a table; a pandas,
            polars or Arrow table, a dict of columns or a Parquet file's path; or a PyTorch or
            Hugging Face data set, or a list of its samples.
        test: Likewise. Without it, `test_fraction` (0.2) of `train` is set aside.
        validation: Likewise. Without it, `validation_fraction` (0) of the rest is set aside.
        label: A table's column to predict, or several for a regression; by default the only one
            called `label`, `labels`, `target`, `class` or `y`.
        features: The columns to predict from; by default all that have no other role.
        ignore: Columns to leave out of the default features.
        owner: Which device holds each training sample: a column's name, or a value for each row.
            It replaces the scenario's partition.
        **settings: Other keys of a `data` section: `task`, `standardize`, `standardize_target`,
            `test_fraction`, `validation_fraction`, `seed` and `shape`; for images `pixels` and
            `channels_last`; for tables `categorical`, `missing`, `time`, `series`, `split`,
            `window_rows` and `horizon_rows`.

    Raises:
        BadInput: The samples cannot be read so. A missing value is found by `run` or `check`.
    """

    __module__ = "swarm_sim"

    def __init__(
        self,
        train: Any,
        test: Any = None,
        validation: Any = None,
        *,
        label: str | int | Sequence[str | int] | None = None,
        features: str | int | Sequence[str | int] | None = None,
        ignore: str | int | Sequence[str | int] | None = None,
        owner: Any = None,
        **settings: Any,
    ) -> None:
        self._settings = _checked(settings)
        ordering = [self._settings[key] for key in ("time", "series") if key in self._settings]
        roles = Roles(
            label=None if label is None else names_of(label),
            features=None if features is None else names_of(features),
            ignore=names_of(ignore),
            categorical=self._settings.get("categorical", []),
            ordering=ordering,
            owner=owner,
            is_forecast=bool(self._settings.get("horizon_rows")),
        )
        self._source = train
        first = split_of(train, "data.train", roles)
        self._splits: dict[str, Split] = {"train": first}
        for name, given in {"validation": validation, "test": test}.items():
            if given is not None:
                self._splits[name] = split_of(given, f"data.{name}", roles, first)
        if all(column.is_category for column in first.labels.values()):
            self._settings.setdefault("task", "classification")

    @classmethod
    def from_leaf(
        cls,
        train: str | os.PathLike[str] | Mapping[str, Any],
        test: str | os.PathLike[str] | Mapping[str, Any] | None = None,
        *,
        by_user: bool = True,
        **settings: Any,
    ) -> Data:
        """Samples in the JSON of the LEAF benchmark. All users' test samples make one test split.

        Args:
            train: A file, a folder of them, or a file's content as a dict. A folder that holds
                LEAF's folders `train` and `test` gives both.
            test: Likewise.
            by_user: Whether each user is a device. Otherwise the scenario's partition applies.
            **settings: As for `Data`.
        """
        if not isinstance(train, Mapping) and (root := Path(train).expanduser()).is_dir():
            if (root / "train").is_dir():
                train = root / "train"
                test = root / "test" if test is None and (root / "test").is_dir() else test
        x, y, users = leaf.read(train, "data.train")
        held_back = None if test is None else leaf.read(test, "data.test")[:2]
        return cls((x, y), held_back, owner=users if by_user else None, **settings)

    def __repr__(self) -> str:
        sizes = [f"{name}: {len(it)} samples" for name, it in self._splits.items()]
        owned = [] if self._splits["train"].owners is None else ["with owners"]
        return f"<Data: {', '.join(sizes + owned)}>"

    def _section(self, kept: KeptFiles) -> Any:
        is_table = any(key in self._settings for key in as_table.KEYS)
        return (as_table if is_table else as_arrays).section(self._splits, self._settings, kept)


def _checked(given: Mapping[str, Any]) -> dict[str, Any]:
    """The engine checks the rest, as it does a scenario's."""
    settings = {key: value for key, value in given.items() if value is not None}
    for key in settings:
        if key == "target":
            raise refusal("data.target", "Data calls it label", "write label=")
        if key in _OF_FILES + _OF_TEXT:
            raise refusal(f"data.{key}", "this is about a file", "remove it")
    if categorical := names_of(settings.pop("categorical", None)):
        settings["categorical"] = categorical
    return settings | {key: str(settings[key]) for key in ("time", "series") if key in settings}
