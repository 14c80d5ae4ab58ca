"""A hash of what a class or a function does, so that an edited one is not taken for the same.

It follows the code to every global that it reads, since a notebook's class has no file to hash.
Comments, line numbers and folders are no part of it. A library counts by its name and version.
"""

import collections
import dis
import enum
import functools
import hashlib
import importlib.util
import itertools
import os
import site
import sys
import sysconfig
import types
from collections.abc import Iterator
from typing import Any

import numpy as np

_PLAIN = (type(None), type(...), bool, int, float, complex, str, bytes)
_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF")
# A list that is only ever added to, such as one for debugging, changes no result.
_ADDERS = ("append", "extend", "add")


@functools.cache
def _library_folders() -> tuple[str, ...]:
    folders = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    folders += [*site.getsitepackages(), site.getusersitepackages()]
    # Another environment's, as a cluster's modules add them.
    folders += [it for it in sys.path if os.path.basename(it) in ("site-packages", "dist-packages")]
    return tuple(os.path.join(os.path.realpath(folder), "") for folder in folders)


def _package(module: str | None) -> str:
    return (module or "").partition(".")[0]


def is_users_module(name: str | None) -> bool:
    if _package(name) == "swarm_sim":
        return False
    module = sys.modules.get(name or "")
    file = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), None)
    if file is None or name == "__main__":
        return _package(name) not in sys.stdlib_module_names
    return not os.path.realpath(file).startswith(_library_folders())


def is_users(kind: type) -> bool:
    """Whether a class is a device, or else comes from no installed library."""
    return is_users_module(kind.__module__) or _package(kind.__module__) in _own_packages


# An installed package that holds a device may be edited and installed again under one version.
_own_packages: set[str] = set()


class Identity:
    """The hash of a class or a function, and the objects that it has come across."""

    def __init__(self, root: Any) -> None:
        self._home = _package(root.__module__)
        if isinstance(root, type) and self._home != "swarm_sim":
            _own_packages.add(self._home)
        self._numbers: dict[int, int] = {}
        self.found: list[Any] = []
        self.digest = self._hash(root)

    def _is_followed(self, module: str | None) -> bool:
        return is_users_module(module) or _package(module) == self._home != "swarm_sim"

    def _hash(self, value: Any) -> str:
        if type(value) in _PLAIN:
            return hex(value) if type(value) is int else repr(value)
        # Whether two equal constants are one object depends on how the code was compiled.
        if not isinstance(value, tuple | frozenset | types.CodeType):
            if id(value) in self._numbers:
                return f"@{self._numbers[id(value)]}"
            self._numbers[id(value)] = len(self.found)
            self.found.append(value)
        parts = [type(value).__name__, *map(self._hash, self._parts(value))]
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def _parts(self, value: Any) -> Iterator[Any]:
        if isinstance(value, types.CodeType):
            yield from self._of_code(value)
        elif isinstance(value, types.FunctionType):
            yield from self._of_function(value)
        elif isinstance(value, type):
            yield from self._of_class(value)
        elif isinstance(value, types.ModuleType):
            is_followed = self._is_followed(value.__name__)
            yield _members(value) if is_followed else from_library(value.__name__, "")
        elif isinstance(value, set | frozenset):
            # Their order changes with PYTHONHASHSEED, and so would the numbers of what they hold.
            yield from sorted(self._alone(item) for item in value)
        elif isinstance(value, dict | types.MappingProxyType):
            yield from value.items()
        elif isinstance(value, list | tuple | collections.deque):
            yield from value
        elif isinstance(value, enum.Enum):
            yield from (type(value), value.name, value.value)
        elif isinstance(value, property):
            yield from (value.fget, value.fset)
        elif isinstance(value, functools.cached_property):
            yield value.func
        elif isinstance(value, functools.partial | functools.partialmethod):
            yield from (value.func, value.args, value.keywords)
        elif isinstance(value, types.MethodType):
            yield from (value.__func__, value.__self__)
        elif hasattr(value, "__wrapped__"):
            yield value.__wrapped__
        elif self._is_followed(type(value).__module__) or type(value) is types.SimpleNamespace:
            slots = [getattr(value, name, None) for name in getattr(value, "__slots__", ())]
            yield from (type(value), getattr(value, "__dict__", None), slots)
        else:
            yield from (type(value), _content(value))

    def _alone(self, value: Any) -> str:
        if type(value) in _PLAIN:
            return self._hash(value)
        numbers, found = dict(self._numbers), list(self.found)
        digest = self._hash(value)
        self._numbers, self.found = numbers, found
        return digest

    def _of_code(self, code: types.CodeType) -> Iterator[Any]:
        yield from (code.co_code, code.co_consts, code.co_names, code.co_varnames)
        yield from (code.co_argcount, code.co_kwonlyargcount)
        yield getattr(code, "co_exceptiontable", None)

    def _of_function(self, function: types.FunctionType) -> Iterator[Any]:
        yield getattr(function, "__wrapped__", None)
        if not self._is_followed(function.__globals__.get("__name__")):
            yield from_library(function.__module__, function.__qualname__)
            return
        yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        for step, following in _steps(function.__code__):
            name = step.argval
            if step.opname == "IMPORT_NAME":
                yield self._imported_late(name)
            elif step.opname in _LOADS:
                is_cell = step.opname == "LOAD_DEREF"
                value = _inside(cells.get(name)) if is_cell else function.__globals__.get(name)
                is_added_to = following.opname in ("LOAD_METHOD", "LOAD_ATTR") and (
                    following.argval in _ADDERS and type(value) in (list, set, collections.deque)
                )
                yield None if is_added_to else value

    def _imported_late(self, name: str) -> Any:
        """A module that a function imports as it runs counts by the text of its file."""
        try:
            spec = importlib.util.find_spec(name)
        except (ImportError, ValueError):
            return None
        file = spec.origin if spec and spec.has_location else None
        if not file or os.path.realpath(file).startswith(_library_folders()):
            return None
        with open(file, "rb") as source:
            return None if _package(name) == "swarm_sim" else source.read()

    def _of_class(self, kind: type) -> Iterator[Any]:
        if self._is_followed(kind.__module__):
            yield from (kind.__name__, kind.__bases__, _members(kind))
        else:
            yield from_library(kind.__module__, kind.__qualname__)


def _members(holder: Any) -> tuple[tuple[str, Any], ...]:
    """Of what Python itself adds, only methods count: the rest tells where the code stands."""

    def counts(name: str, member: Any) -> bool:
        is_special = name.startswith("_") and name.endswith("_") or name == "_abc_impl"
        is_method = isinstance(member, types.FunctionType | classmethod | staticmethod)
        return not is_special or is_method

    return tuple((name, member) for name, member in vars(holder).items() if counts(name, member))


def from_library(module: str | None, name: str) -> str:
    package = _package(module)
    version = vars(sys.modules.get(package, sys)).get("__version__")
    return f"{module}.{name} {version}"


def _content(value: Any) -> Any:
    """What can be known of a library's object."""
    if hasattr(value, "__array__"):
        try:
            array = np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)
        except (TypeError, ValueError, RuntimeError):
            return None
        content = repr(array.tolist()).encode() if array.dtype.hasobject else array.tobytes()
        return str(array.dtype), array.shape, hashlib.sha256(content).digest()
    # An annotation names the module of its class, which depends on how that was imported.
    if type(value).__module__ in ("typing", "types"):
        return None
    text = repr(value)
    return None if " at 0x" in text else text


def _steps(code: types.CodeType) -> Iterator[tuple[dis.Instruction, dis.Instruction]]:
    """Each instruction with the one after it, of nested functions too."""
    yield from itertools.pairwise(dis.get_instructions(code))
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _steps(constant)


def _inside(cell: types.CellType | None) -> Any:
    try:
        return cell.cell_contents if cell else None
    except ValueError:
        return None
