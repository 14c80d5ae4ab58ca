"""Pickles a module with all its code that is in no installed library, so that it stands alone.

The same module gives the same bytes, as a run's identity needs. cloudpickle's differ each time.
"""

from __future__ import annotations

import dis
import enum
import functools
import importlib
import io
import marshal
import pickle
import sys
import types
from collections.abc import Callable, Mapping
from typing import Any

import torch

from .._identity import Identity, from_library, is_users_module

PYTHON = f"Python {sys.version_info[0]}.{sys.version_info[1]}"
_NOT_MEMBERS = (
    "__dict__",
    "__weakref__",
    "__slots__",
    "_abc_impl",
    "__annotations__",
    "__annotate_func__",
)


def dumps(value: Any, names: Mapping[int, str]) -> tuple[bytes, list[str]]:
    """Also gives the libraries' versions. It leaves out the tensors whose ids are in `names`."""
    pickler = _Pickler(file := io.BytesIO(), protocol=5)
    pickler.names, pickler.libraries = names, set()
    pickler.dump(value)
    return file.getvalue(), [PYTHON, *sorted(pickler.libraries)]


def loads(content: bytes, tensor_named: Callable[[str, bool], torch.Tensor]) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, saved: Any) -> Any:
            return set(saved) if isinstance(saved, list) else tensor_named(*saved)

    return Unpickler(io.BytesIO(content)).load()


class _Pickler(pickle.Pickler):
    names: Mapping[int, str]
    libraries: set[str]

    def persistent_id(self, value: Any) -> Any:
        # The order of a set of texts changes with PYTHONHASHSEED.
        if type(value) is set and all(type(item) is str for item in value):
            return sorted(value)
        name = self.names.get(id(value))
        return None if name is None else (name, isinstance(value, torch.nn.Parameter))

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            if value.requires_grad and value.is_leaf:
                raise TypeError("a tensor outside the module's parameters asks for a gradient")
            content = (
                value.detach()
                .cpu()
                .to_dense()
                .contiguous()
                .flatten()
                .view(torch.uint8)
                .numpy()
                .tobytes()
            )
            return _tensor, (content, value.dtype, tuple(value.shape))
        if isinstance(value, types.ModuleType):
            return importlib.import_module, (value.__name__,)
        if isinstance(value, classmethod | staticmethod):
            return type(value), (value.__func__,)
        if isinstance(value, property):
            return property, (value.fget, value.fset, value.fdel)
        if isinstance(value, types.MappingProxyType):
            return dict, (dict(value),)
        if isinstance(value, functools._lru_cache_wrapper) and is_users_module(value.__module__):
            return functools.cache, (value.__wrapped__,)
        if not isinstance(value, type | types.FunctionType):
            return NotImplemented
        found = functools.reduce(
            lambda it, name: getattr(it, name, None),
            value.__qualname__.split("."),
            sys.modules.get(value.__module__),
        )
        if (
            value.__module__ == "builtins"
            or found is value
            and not is_users_module(value.__module__)
        ):
            self.libraries.add(from_library(value.__module__.partition(".")[0], ""))
            return NotImplemented
        return _reduce_class(value) if isinstance(value, type) else _reduce_function(value)


def _tensor(content: bytes, dtype: torch.dtype, shape: tuple[int, ...]) -> torch.Tensor:
    flat = (
        torch.frombuffer(bytearray(content), dtype=dtype)
        if content
        else torch.empty(0, dtype=dtype)
    )
    return flat.reshape(shape).clone()


def _reduce_class(kind: type) -> Any:
    if issubclass(kind, enum.Enum):
        return _enumeration, (
            kind.__name__,
            kind.__bases__,
            {name: it.value for name, it in kind.__members__.items()},
        )
    members = {
        name: member
        for name, member in vars(kind).items()
        if name not in _NOT_MEMBERS
        and not isinstance(member, types.MemberDescriptorType | types.GetSetDescriptorType)
    }
    first = {name: vars(kind)[name] for name in ("__slots__", "__module__") if name in vars(kind)}
    return (
        _class,
        (type(kind), kind.__name__, kind.__bases__, first),
        members,
        None,
        None,
        _set_members,
    )


def _class(maker: Any, name: str, bases: tuple[type, ...], first: dict[str, Any]) -> Any:
    return maker(name, bases, first)


def _enumeration(name: str, bases: tuple[Any, ...], members: dict[str, Any]) -> Any:
    return bases[-1](name, members, type=bases[0] if len(bases) > 1 else None)


def _set_members(holder: Any, members: dict[str, Any]) -> None:
    for name, member in members.items():
        setattr(holder, name, member)


def _codes(code: types.CodeType) -> list[types.CodeType]:
    inner = (it for it in code.co_consts if isinstance(it, types.CodeType))
    return [code, *(each for it in inner for each in _codes(it))]


def _reduce_function(function: types.FunctionType) -> Any:
    steps = [step for code in _codes(function.__code__) for step in dis.get_instructions(code)]
    names = dict.fromkeys(name for code in _codes(function.__code__) for name in code.co_names)
    read = dict.fromkeys(it.argval for it in steps if it.opname in ("LOAD_GLOBAL", "LOAD_NAME"))

    def used(value: Any) -> Any:
        """Of one of the user's modules, what the function names."""
        if (
            not isinstance(value, types.ModuleType)
            or not is_users_module(value.__name__)
            or value in within
        ):
            return value
        within.append(value)
        members = {name: used(vars(value)[name]) for name in names if name in vars(value)}
        within.pop()
        return types.SimpleNamespace(**members)

    within: list[types.ModuleType] = []
    own = {
        name: used(function.__globals__[name])
        for name in [*read, "__package__"]
        if name in function.__globals__
    }
    # `import a.b` binds only `a`.
    roots = {it.__name__ for it in own.values() if isinstance(it, types.ModuleType)}
    parts = ((name, name.split(".")) for name in sorted(sys.modules))
    imports = [
        name for name, (root, *rest) in parts if root in roots and all(it in names for it in rest)
    ]
    cells = {
        at: used(cell.cell_contents)
        for at, cell in enumerate(function.__closure__ or ())
        if cell != types.CellType()
    }
    members = {
        name: getattr(function, name) for name in ("__defaults__", "__kwdefaults__", "__qualname__")
    } | vars(function)
    # Files that it imports as it runs count by their hash.
    late = Identity(function).digest if any(it.opname == "IMPORT_NAME" for it in steps) else None
    # Later versions of the format note which objects are shared, which varies.
    made = marshal.dumps(function.__code__, 2), function.__globals__.get("__name__"), imports, late
    return _function, made, (own, cells, members), None, None, _fill_function


def _function(content: bytes, home: str | None, imports: list[str], _late: str | None) -> Any:
    for name in imports:
        importlib.import_module(name)
    code = marshal.loads(content)
    cells = tuple(types.CellType() for _ in code.co_freevars)
    return types.FunctionType(
        code, {"__name__": home, "__builtins__": __builtins__}, None, None, cells
    )


def _fill_function(function: types.FunctionType, state: tuple[dict[Any, Any], ...]) -> None:
    own, cells, members = state
    function.__globals__.update(own)
    for at, content in cells.items():
        (function.__closure__ or ())[at].cell_contents = content
    _set_members(function, members)
