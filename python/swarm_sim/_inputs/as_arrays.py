"""Keeps samples as a NumPy archive. They are converted piece by piece, and never copied whole."""

import math
import zipfile
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .columns import Array, Column
from .keeping import KeptFiles, Sink
from .names import check_apart, without_decimals
from .refusal import refusal
from .splits import Split

_VALUES_AT_ONCE = 1 << 20
_LABEL_CHARACTERS_MAX = 1024


def section(splits: Mapping[str, Split], settings: Mapping[str, Any], kept: KeptFiles) -> Any:
    train, pixels = splits["train"], settings.get("pixels")
    members: dict[str, _Member] = {}
    for name, split in splits.items():
        features, labels = [*split.features.values()], [*split.labels.values()]
        remedy = "fill it in or drop the row, or give Data(…, missing=…) a policy"
        members[f"x_{name}"] = _Member(features, _feature_type(features, pixels), remedy)
        members[f"y_{name}"] = _Member(labels, _label_type(labels), "fill it in or drop the row")
        _check_like(members[f"x_{name}"], members["x_train"], split.place, "a sample")
        _check_like(members[f"y_{name}"], members["y_train"], split.place, "a label")

    def write(file: Any) -> None:
        with zipfile.ZipFile(file, "w") as archive:
            for name, member in members.items():
                # It has a fixed date.
                entry = zipfile.ZipInfo(f"{name}.npy")
                with archive.open(entry, "w", force_zip64=True) as content:
                    member.write(content)

    found: dict[str, Any] = {"dataset": "numpy", "path": kept.keep("data.npz", write, "data")}
    if next(iter(train.features.values())).are_images and len(members["x_train"].shape) == 4:
        found["channels_last"] = True
    return found | dict(settings)


def _feature_type(columns: Sequence[Column], pixels: bool | None) -> str:
    """Whether an array's bytes are pixels is left to the engine, which says what it decided."""
    is_array = len(columns) == 1 and columns[0].values.ndim > 1
    are_bytes = is_array and columns[0].values.dtype == np.uint8
    return "u1" if pixels or (are_bytes and pixels is None) else "<f4"


def _label_type(columns: Sequence[Column]) -> str:
    for column in columns:
        if column.is_text and len(columns) > 1:
            raise refusal(column.place, "text is one of several labels", "predict one column")
        if column.is_text:
            names = column.distinct()
            check_apart(names, column.place, lambda name: without_decimals(name.rstrip("\0")))
            if (longest := max(map(len, names), default=1)) > _LABEL_CHARACTERS_MAX:
                problem = f"a label has {longest} characters"
                raise refusal(column.place, problem, "check that it is the right column")
            return f"<U{max(longest, 1)}"
    return "<f8"


class _Member:
    """One array of the archive: a column as it is, or several side by side."""

    def __init__(self, columns: Sequence[Column], dtype: str, remedy: str) -> None:
        self.columns, self.dtype, self.remedy = columns, np.dtype(dtype), remedy
        self.width = sum(math.prod(column.values.shape[1:]) for column in columns)
        self.shape = columns[0].values.shape if len(columns) == 1 else (len(columns[0]), self.width)
        if self.width == 0 or len(self.shape) > 4:
            remedy = "give each sample one to three dimensions, none of them empty"
            raise refusal(columns[0].place, f"the shape is {self.shape}", remedy)

    def write(self, file: Sink) -> None:
        header = {"descr": self.dtype.str, "fortran_order": False, "shape": self.shape}
        np.lib.format.write_array_header_1_0(file, header)
        step = max(1, _VALUES_AT_ONCE // self.width)
        for start in range(0, self.shape[0], step):
            parts = [self._converted(it, slice(start, start + step)) for it in self.columns]
            file.write((parts[0] if len(parts) == 1 else np.hstack(parts)).tobytes())

    def _converted(self, column: Column, rows: slice) -> Array:
        given = column.values[rows]
        given = given.reshape(len(given), -1)
        with np.errstate(all="ignore"):
            values = given.astype(self.dtype, copy=False)
            if self.dtype.kind == "f":
                fits = np.isfinite(values.astype(np.float32, copy=False))
            else:
                fits = np.ones(given.shape, bool) if column.is_text else values == given
        if column.nulls is not None:
            fits[column.nulls[rows]] = False
        if fits.all():
            return values
        row, position = np.argwhere(~fits)[0]
        value, row = given[row, position], rows.start + row
        place = f"{column.place}, row {row}"
        what = "the value" if given.shape[1] == 1 else f"value {position}"
        if value != value or (column.nulls is not None and column.nulls[row]):
            raise refusal(place, f"{what} is missing", self.remedy)
        if self.dtype.kind == "u":
            problem = f"{what} is {value}, and pixels are whole numbers from 0 to 255"
            raise refusal(place, problem, "remove pixels=True")
        raise refusal(place, f"{what} is {value}", "replace what is no finite 32-bit number")


def _check_like(member: _Member, train: _Member, place: str, what: str) -> None:
    if member.shape[1:] != train.shape[1:] and (member.width, train.width) != (1, 1):
        problem = f"{what} has the shape {member.shape[1:]}, and in training {train.shape[1:]}"
        raise refusal(place, problem, "prepare every split in the same way")
    if member.dtype.kind != train.dtype.kind:
        types = [it.columns[0] for it in (member, train)]
        here, there = ["text" if it.is_text else it.values.dtype for it in types]
        problem = f"{what} is {here}, and in training {there}"
        raise refusal(place, problem, "prepare every split in the same way")
