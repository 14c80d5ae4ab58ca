"""How to take apart, and make again, the values in messages and attributes that are not plain."""

import collections
import dataclasses
import enum
import functools
import types
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ._identity import is_users
from ._native import Context, Encounter, Presence, Resources

# A larger array is recorded as its shape and checksum.
SHOWN_ELEMENTS_MAX = 1000


@dataclasses.dataclass(frozen=True)
class Uncompressed:
    """Keeps the scenario's `compression` from the tensors in `value`, which arrives unwrapped."""

    value: Any


@dataclasses.dataclass(frozen=True)
class Header:
    """Lets `value` travel in a message at no cost, as a header does. It arrives unwrapped."""

    value: Any


class Form(NamedTuple):
    """What the native module needs to know of a class."""

    shape: str
    take: Callable[[Any], Any] | None = None
    make: Callable[..., Any] | None = None
    show: Callable[[Any], Any] | None = None


def form_of(kind: type[Any]) -> Form:
    if kind is Context:
        return Form("opaque", show=_refuse_context)
    if kind is Uncompressed:
        return Form("uncompressed", lambda it: it.value)
    if kind is Header:
        return Form("header", lambda it: it.value)
    if kind in (Encounter, Presence, Resources):
        names = [name for name in vars(kind) if not name.startswith("_")]
        return Form("opaque", show=lambda it: {name: getattr(it, name) for name in sorted(names)})
    if issubclass(kind, enum.Enum):
        return Form("member", lambda it: it.name or it.value)
    if dataclasses.is_dataclass(kind) or kind is types.SimpleNamespace:
        return Form("fields", _attributes_of(kind), functools.partial(_with_attributes, kind))
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return Form("fields", lambda it: it._asdict(), lambda fields: kind(**fields))
    if kind in (set, frozenset):
        return Form("set", list, kind)
    if kind in (collections.Counter, collections.OrderedDict):
        return Form("container", dict, kind)
    if issubclass(kind, dict):
        return Form("container", dict, dict)
    if issubclass(kind, list | tuple | range | collections.deque):
        return Form("container", list, tuple if issubclass(kind, tuple) else list)
    if issubclass(kind, np.ndarray | np.generic):
        return Form("packed", _pack_array, _unpack_array, _show_array)
    if kind in (bytes, bytearray):
        return Form("packed", lambda it: (bytes(it), None), lambda it, _: kind(it), repr)
    # The native module has taken those of 64 bits.
    if kind is int:
        return Form("packed", _pack_integer, lambda it, _: _unpack_integer(it), str)
    if is_users(kind):
        return Form("object", _attributes_of(kind))
    return Form("opaque", show=lambda _: f"<{kind.__name__}>")


def _refuse_context(_: Context) -> None:
    raise TypeError("a cx lasts for one hook; do not keep it, but use the one that each is given")


def _attributes_of(kind: type) -> Callable[[Any], dict[str, Any]]:
    members = [member for base in reversed(kind.__mro__) for member in vars(base).values()]
    slots = [
        member.__name__
        for member in members
        if isinstance(member, types.MemberDescriptorType) and member.__name__ != "__dict__"
    ]
    if not slots and kind.__dictoffset__:
        return vars
    return lambda it: {
        **{name: getattr(it, name) for name in slots if hasattr(it, name)},
        **getattr(it, "__dict__", {}),
    }


def _with_attributes(kind: type[Any], attributes: dict[str, Any]) -> Any:
    """Makes a copy without `__init__`, so that `__post_init__` does not act twice."""
    made = kind() if kind is types.SimpleNamespace else object.__new__(kind)
    for name, value in attributes.items():
        object.__setattr__(made, name, value)
    return made


def _pack_array(array: Any) -> tuple[bytes, Any]:
    if array.dtype.hasobject:
        raise TypeError("a message cannot hold an array of objects; send a list")
    return array.tobytes(), (array.dtype, array.shape, isinstance(array, np.generic))


def _unpack_array(content: bytes, form: Any) -> Any:
    dtype, shape, is_number = form
    array = np.ndarray(shape, dtype, bytearray(content))
    return array[()] if is_number else array


def _show_array(array: Any) -> Any:
    if array.size <= SHOWN_ELEMENTS_MAX and array.itemsize <= 8 or array.dtype.kind in "OU":
        return array.tolist()
    return f"<{array.dtype} array of shape {array.shape}, CRC {zlib.crc32(array.tobytes()):08x}>"


def _pack_integer(number: int) -> tuple[bytes, None]:
    return number.to_bytes(number.bit_length() // 8 + 1, "little", signed=True), None


def _unpack_integer(content: bytes) -> int:
    return int.from_bytes(content, "little", signed=True)
