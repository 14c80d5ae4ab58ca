"""One value for each row, from any library's container, as a NumPy array."""

from __future__ import annotations

import dataclasses
import datetime
import decimal
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import BadInput
from .libraries import is_a, loaded
from .refusal import refusal

Array = NDArray[Any]


@dataclasses.dataclass(frozen=True)
class Column:
    """It shares the user's memory where it can."""

    place: str
    """What errors call it."""
    values: Array
    """Numbers, times, or text as objects. Only numbers have further dimensions."""
    nulls: Array | None = None
    """The rows that have no value, whatever `values` says, apart from those with NaN or NaT."""
    is_category: bool = False
    is_utc: bool = False
    are_images: bool = False

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_text(self) -> bool:
        return self.values.dtype.kind == "O"

    @property
    def is_time(self) -> bool:
        return self.values.dtype.kind in "mM"

    def missing(self) -> Array:
        """For each row, whether it lacks a value. The column has one dimension."""
        has_own_mark = self.values.dtype.kind in "fmM"
        marked = np.isnan(self.values) if has_own_mark else np.zeros(len(self), bool)
        return marked if self.nulls is None else marked | self.nulls

    def distinct(self) -> list[Any]:
        """In the order in which they first occur."""
        known = self.values if self.nulls is None else self.values[~self.nulls]
        return list(dict.fromkeys(known.tolist()))

    def refusal(self, rows: Array, problem: str, remedy: str) -> BadInput:
        """About the first of the marked rows."""
        return refusal(f"{self.place}, row {np.argmax(rows)}", problem, remedy)


def column_of(given: Any, place: str) -> Column:
    """The first dimension counts rows."""
    if is_a(given, "pandas", "Series", "Index"):
        return _of_pandas(given, place)
    if is_a(given, "polars", "Series"):
        return _of_polars(given, place)
    if is_a(given, "pyarrow", "Array", "ChunkedArray"):
        return _of_arrow(given, place)
    if isinstance(given, np.ma.MaskedArray):
        if given.ndim > 1 and given.dtype.kind in "biuf" and np.ma.is_masked(given):
            return Column(place, np.where(given.mask, np.nan, given.data))
        nulls = np.asarray(np.ma.getmaskarray(given).any(axis=tuple(range(1, given.ndim))))
        return _with(column_of(given.data, place), nulls=nulls)
    if hasattr(given, "__array__") or hasattr(given, "toarray"):
        return _of_array(array_of(given), place)
    if isinstance(given, Sequence) and not isinstance(given, str | bytes):
        return _of_objects(list(given), place)
    problem = f"a {type(given).__name__} has no value for each row"
    raise refusal(place, problem, "give an array, a tensor, a series or a list")


def array_of(given: Any) -> Array:
    if isinstance(given, np.ndarray):
        return np.asarray(given)
    if is_a(given, "torch", "Tensor"):
        tensor = given.detach().cpu().to_dense()
        # NumPy has no bfloat16.
        is_narrow = tensor.is_floating_point() and tensor.element_size() < 4
        given = (tensor.float() if is_narrow else tensor).resolve_neg().resolve_conj().numpy()
    elif is_a(given, "PIL.Image", "Image"):
        # The numbers of other modes are no brightnesses: a palette's indices, say.
        is_plain = given.mode in ("L", "RGB", "RGBA", "F", "I", "I;16")
        given = given if is_plain else given.convert("L" if given.mode == "1" else "RGB")
    elif hasattr(given, "toarray"):
        given = given.toarray()
    return np.asarray(given)


def _with(column: Column, nulls: Array | None = None, **facts: Any) -> Column:
    if nulls is not None and nulls.any():
        nulls = nulls if column.nulls is None else nulls | column.nulls
        column = dataclasses.replace(column, nulls=nulls)
    return dataclasses.replace(column, **facts)


def _of_array(array: Array, place: str) -> Column:
    kind = array.dtype.kind
    if array.ndim == 0:
        raise refusal(place, "this is a single value", "give one for each row")
    if kind in "biuf" or (kind in "mM" and array.ndim == 1):
        return Column(place, array)
    if kind in "OUST":
        return _of_objects((array[:, 0] if array.shape[1:] == (1,) else array).tolist(), place)
    raise refusal(place, f"the type {array.dtype} is no real number or text", "convert it")


def _of_pandas(series: Any, place: str) -> Column:
    pandas, dtype = loaded("pandas"), series.dtype
    if hasattr(dtype, "pyarrow_dtype"):
        return _of_arrow(loaded("pyarrow").array(series), place)
    if isinstance(dtype, pandas.CategoricalDtype):
        codes = np.asarray(series.array.codes)
        categories = _of_pandas(dtype.categories, place)
        values = categories.values[codes] if len(categories) else codes
        return _with(Column(place, values), nulls=codes < 0, is_category=True)
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return Column(place, series.array.tz_convert(None).to_numpy(), is_utc=True)
    if hasattr(dtype, "numpy_dtype") and dtype.kind in "biuf":
        # As floats with NaN, large whole numbers would lose digits.
        values = series.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return _with(Column(place, values), nulls=np.asarray(series.isna()))
    return _of_array(series.to_numpy(), place)


def _of_polars(series: Any, place: str) -> Column:
    polars, dtype, nulls = loaded("polars"), series.dtype, series.is_null().to_numpy()
    if dtype in (polars.Categorical, polars.Enum):
        return _with(_of_polars(series.cast(polars.String), place), is_category=True)
    if dtype == polars.Struct:
        return _of_objects(series.to_list(), place)
    if dtype.is_integer():
        series = series.fill_null(0)
    is_utc = getattr(dtype, "time_zone", None) is not None
    return _with(_of_array(series.to_numpy(), place), nulls=nulls, is_utc=is_utc)


def _of_arrow(array: Any, place: str) -> Column:
    arrow = loaded("pyarrow")
    if isinstance(array, arrow.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    kind, types = array.type, arrow.types
    if types.is_dictionary(kind):
        return _with(_of_arrow(array.dictionary_decode(), place), is_category=True)
    nulls = array.is_null().to_numpy(zero_copy_only=False)
    if hasattr(array, "to_numpy_ndarray") and not nulls.any():
        return Column(place, array.to_numpy_ndarray())
    if isinstance(array, arrow.ExtensionArray):
        return _of_arrow(array.storage, place)
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        inner, sizes = array.flatten(), array.value_lengths().unique().to_pylist()
        if len(sizes) == 1 and sizes[0] and not inner.null_count:
            # If this fails, the slow way below finds the row.
            try:
                flat = _of_arrow(inner, place)
                if flat.values.dtype.kind in "biuf" and flat.nulls is None:
                    shape = (len(array), sizes[0], *flat.values.shape[1:])
                    return Column(place, flat.values.reshape(shape))
            except BadInput:
                pass
    if types.is_nested(kind):
        return _of_objects(array.to_pylist(), place)
    if types.is_integer(kind) and nulls.any():
        array = array.fill_null(0)
    is_utc = getattr(kind, "tz", None) is not None
    column = _of_array(array.to_numpy(zero_copy_only=False), place)
    return _with(column, nulls=nulls, is_utc=is_utc)


def _sort_of(kind: type) -> str:
    if kind is type(None) or kind.__name__ in ("NAType", "NaTType"):
        return "null"
    if issubclass(kind, str | bytes):
        return "text"
    if issubclass(kind, datetime.date | np.datetime64):
        return "date"
    if issubclass(kind, datetime.timedelta | np.timedelta64):
        return "span"
    if issubclass(kind, numbers.Real | decimal.Decimal | np.bool_):
        return "number"
    is_array = hasattr(kind, "__array__") or hasattr(kind, "__array_interface__")
    return "array" if is_array or issubclass(kind, list | tuple) else "other"


def _of_objects(items: list[Any], place: str) -> Column:
    sorts = {kind: _sort_of(kind) for kind in set(map(type, items))}
    if set(sorts) == {str}:
        return Column(place, np.array(items, object))
    present = set(sorts.values())
    nulls = np.zeros(len(items), bool)
    if "null" in present or len(present) > 1:
        # pandas marks a missing text with NaN.
        nulls[:] = [
            sorts[type(it)] == "null" or (isinstance(it, float) and it != it) for it in items
        ]
        if nulls.all():
            return Column(place, np.zeros(len(items)), nulls)
        first = items[np.argmin(nulls)]
        items = [first if is_null else it for it, is_null in zip(items, nulls.tolist())]
        present = {sorts[kind] for kind in set(map(type, items))}
    if present <= {"number"}:
        values = np.array(items)
        column = Column(place, values.astype(float) if values.dtype.kind == "O" else values)
    elif present <= {"number", "text"}:
        column = _of_texts(items, place)
    elif present <= {"number", "array"}:
        column = _stacked(items, place)
    elif present in ({"date"}, {"span"}):
        column = _of_times(items, place, "M" if "date" in present else "m")
    else:
        usual = sorts[type(items[0])]
        row = next(
            at for at, it in enumerate(items) if usual == "other" or sorts[type(it)] != usual
        )
        problem = f"a {type(items[row]).__name__} cannot be read here"
        remedy = "take out the part to use" if isinstance(items[row], Mapping) else "convert it"
        raise refusal(f"{place}, row {row}", problem, f"{remedy}, so that all are numbers or text")
    return _with(column, nulls=nulls)


def number_text(number: Any) -> str:
    """A whole number is the same name as a float and as an int."""
    is_whole = isinstance(number, float | np.floating) and float(number).is_integer()
    return str(int(number) if is_whole else number)


def _of_texts(items: list[Any], place: str) -> Column:
    texts: dict[Any, str] = {}
    meant: dict[str, Any] = {}
    for item in dict.fromkeys(items):
        if isinstance(item, bytes):
            text = item.decode(errors="backslashreplace")
        else:
            # The text of an enum's member is its value.
            text = str.__str__(item) if isinstance(item, str) else number_text(item)
        if meant.setdefault(text, item) is not item:
            problem = f"{meant[text]!r} and {item!r} would be one"
            raise refusal(place, problem, "give all as numbers, or all as text")
        texts[item] = text
    return Column(place, np.array([texts[item] for item in items], object))


def _of_times(items: list[Any], place: str, kind: str) -> Column:
    has_zone = np.array([getattr(it, "tzinfo", None) is not None for it in items])
    if has_zone.any() and not has_zone.all():
        row = np.argmax(has_zone != has_zone[0])
        problem = "some times have a time zone and some do not"
        raise refusal(f"{place}, row {row}", problem, "give every time its zone, or none")

    def exact(time: Any) -> Any:
        # pandas' times have nanoseconds.
        if hasattr(time, "to_numpy"):
            return time.to_numpy()
        return time.astimezone(datetime.timezone.utc).replace(tzinfo=None) if has_zone[0] else time

    times = np.array([exact(it) for it in items], f"{kind}8")
    return Column(place, times, is_utc=bool(has_zone[0]))


def _numbers_of(item: Any) -> Array:
    """One row's, with NaN for a null."""
    array = array_of(np.nan if item is None else item)
    if array.dtype.kind == "O" and array.ndim > 0:
        array = np.stack([_numbers_of(it) for it in array])
    if array.dtype.kind not in "biuf":
        raise ValueError
    return array


def _stacked(items: list[Any], place: str) -> Column:
    arrays: list[Array] = []
    for row, item in enumerate(items):
        try:
            array = _numbers_of(item)
        except (TypeError, ValueError, RuntimeError):
            problem = "this is no array of numbers"
            raise refusal(f"{place}, row {row}", problem, "encode it as one") from None
        if arrays and array.shape != arrays[0].shape:
            problem = f"its shape is {array.shape}, and that of row 0 is {arrays[0].shape}"
            raise refusal(f"{place}, row {row}", problem, "resize or pad all to one shape")
        arrays.append(array)
    return Column(place, np.stack(arrays), are_images=is_a(items[0], "PIL.Image", "Image"))
