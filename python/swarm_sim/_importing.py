"""Finds the classes and functions that a scenario names, and checks them before a run."""

import copy
import difflib
import functools
import inspect
import json
import os
import re
import sys
import threading
import types
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

from ._device import Device, Plan
from ._errors import BadInput
from ._functions import Function
from ._identity import Identity
from ._metrics import Metric
from ._native import Outline
from ._settings import SettingsType

_HOOKS = [name for name in vars(Device) if name.startswith("on_")]


Code: TypeAlias = type[Device] | Metric | Function
"""What a scenario can name."""


def is_device(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, Device)


class Definition:
    """All that the engine needs of a device's class."""

    def __init__(self, device: type[Device]) -> None:
        _check(device)
        identity = Identity(device)
        self.device, self.source = device, identity.digest
        self.hooks = [it for it in _HOOKS if getattr(device, it) is not getattr(Device, it)]
        self.functions = [each for each in identity.found if isinstance(each, Function)]
        self.function_names = [function.name for function in self.functions]
        self._settings = SettingsType(device.Settings, dict(inspect.getmembers(device)))
        self.schema = json.dumps(self._settings.schema())

    def read_settings(self, section: str) -> tuple[Any, str]:
        try:
            settings, recorded = self._settings.read(json.loads(section))
        except ValueError as error:
            raise _keyed(error) from error
        try:
            return settings, json.dumps(recorded, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise BadInput(f"a default cannot be recorded ({error}); use None for it") from error

    def plan(self, settings: Any, outline: Outline) -> Plan:
        try:
            plan = self.device.plan(settings, outline)
        except BadInput as error:
            raise _keyed(error) from error
        if not isinstance(plan, Plan):
            raise TypeError(f"{self.device.__name__}.plan returned {plan!r}; return an ss.Plan")
        return plan


def _keyed(error: ValueError) -> BadInput:
    """A text that begins with a key is reported at that key's line."""
    key = re.match(r"([\w.\[\]]+): ", str(error))
    return BadInput(str(error), key[1] if key else None)


def _check(device: type[Device]) -> None:
    name, settings = device.__name__, device.Settings
    if settings is not None and not (
        isinstance(settings, type) and "__dataclass_fields__" in vars(settings)
    ):
        raise BadInput(f"{name}.Settings is no dataclass; put @dataclass above it")
    if isinstance(inspect.getattr_static(device, "plan"), types.FunctionType):
        raise BadInput(f"{name}.plan runs before there is a device; put @classmethod above it")
    for member in dir(device):
        meant = difflib.get_close_matches(member, _HOOKS, n=1, cutoff=0.9)
        if meant and member.startswith("on") and member != meant[0]:
            raise BadInput(f"{name}.{member} is no hook, and is never called; is it {meant[0]}?")
    for hook in ["__init__", *_HOOKS]:
        own, usual = getattr(device, hook), inspect.signature(getattr(Device, hook)).parameters
        if inspect.iscoroutinefunction(own) or inspect.isgeneratorfunction(own):
            raise BadInput(f"{name}.{hook} would never run; remove its `async` or `yield`")
        try:
            if isinstance(inspect.getattr_static(device, hook), types.FunctionType):
                inspect.signature(own).bind(*usual)
        except TypeError:
            raise BadInput(f"{name}.{hook} must take ({', '.join(usual)})") from None


class Importer:
    """Serves one call. It runs each file once, and afresh, so that an edit is seen."""

    def __init__(self, known: Iterable[Code] = ()) -> None:
        self._classes: dict[tuple[Path | None, str], Any] = {}
        self._definitions: dict[type[Device], Definition] = {}
        self._modules: dict[Path, types.ModuleType] = {}
        self._functions: list[Function] = []
        self._lock = threading.RLock()
        for device in known:
            self.kind_of(device)

    def kind_of(self, device: Code) -> str:
        """A scenario's name for it: with its file, if the command line could import it."""
        module = sys.modules.get(device.__module__)
        file = getattr(module, "__file__", None) or ""
        is_in_file = file.endswith(".py") and _member(module, device.__qualname__) is device
        # Importing a script would start its runs again.
        if is_in_file and device.__module__ not in ("__main__", "__mp_main__"):
            self._classes[Path(os.path.abspath(file)), device.__qualname__] = device
            return f"{os.path.abspath(file)}:{device.__qualname__}"
        name, number = device.__name__, 1
        while self._classes.setdefault((None, name), device) is not device:
            number += 1
            name = f"{device.__name__}_{number}"
        return f"python:{name}"

    def in_memory(self) -> tuple[Code, ...]:
        """The classes, metrics and functions that were given as objects."""
        return tuple(self._classes.values())

    def used_functions(self) -> tuple[Function, ...]:
        of_devices = [it for each in self._definitions.values() for it in each.functions]
        return (*of_devices, *self._functions)

    def device(self, file: str | os.PathLike[str] | None, name: str) -> Definition:
        with self._lock:
            path = None if file is None else Path(file)
            device = self._classes.get((path, name)) or self._find(path, name)
            if device not in self._definitions:
                self._definitions[device] = Definition(device)
            return self._definitions[device]

    def metric(self, file: str | os.PathLike[str] | None, name: str) -> Metric:
        with self._lock:
            path = None if file is None else Path(file)
            found = self._classes.get((path, name)) or _member(
                sys.modules["__main__"] if path is None else self._module(path), name
            )
        if isinstance(found, Metric):
            return found
        if path is None:
            raise BadInput(f"{name} is in no file; define it again, and pass metrics=[{name}]")
        raise BadInput(f'{path} has no metric {name}; put @ss.metric(better="higher") above it')

    def function(self, file: str | os.PathLike[str] | None, name: str) -> Function:
        with self._lock:
            path = None if file is None else Path(file)
            found = self._classes.get((path, name)) or _member(
                sys.modules["__main__"] if path is None else self._module(path), name
            )
        if not isinstance(found, Function):
            place = path or "the main program"
            raise BadInput(f"{place} has no function {name}; define it under @ss.function")
        # A scenario's name for it is the one in its jobs.
        named = copy.copy(found)
        named.name = name
        self._functions.append(named)
        return named

    def functions(self, file: str | os.PathLike[str]) -> list[Function]:
        members = list(vars(self._module(Path(os.path.abspath(file)))).values())
        used = [it for each in members if is_device(each) for it in Identity(each).found]
        return [each for each in members + used if isinstance(each, Function)]

    def _find(self, file: Path | None, name: str) -> type[Device]:
        module = sys.modules["__main__"] if file is None else self._module(file)
        found: type[Device] = _member(module, name)
        if is_device(found):
            return found
        if file is None:
            raise BadInput(
                f"{name} was defined in a script or a notebook, and not in a file of its own; "
                f"define it again in Python, and pass it as algorithm={name}"
            )
        devices = ", ".join(key for key, each in vars(module).items() if is_device(each))
        remedy = f"it has {devices}" if devices else f"write `class {name}(ss.Device)`"
        raise BadInput(f"{file} has no device {name}; {remedy}")

    def _module(self, file: Path) -> types.ModuleType:
        if file not in self._modules:
            self._modules[file] = _execute(file)
        return self._modules[file]


def _member(module: Any, qualified_name: str) -> Any:
    return functools.reduce(
        lambda it, name: getattr(it, name, None), qualified_name.split("."), module
    )


def _execute(file: Path) -> types.ModuleType:
    """Runs a file that can import its neighbours. No cached bytecode can hide an edit."""
    try:
        source = file.read_bytes()
    except OSError as error:
        raise BadInput(f"cannot read {file}: {error.strerror}; name the class's file") from None
    root = file.parent
    while (root / "__init__.py").is_file():
        root = root.parent
    if str(root) not in sys.path:
        sys.path.insert(0, str(root))
    package = ".".join(file.parent.relative_to(root).parts)
    # A name of its own leaves alone any module of the file's name that is imported already.
    module = types.ModuleType(f"{package}.{file.stem}_for_swarm_sim".lstrip("."))
    module.__file__, module.__package__ = str(file), package
    sys.modules[module.__name__] = module
    exec(compile(source, file, "exec", dont_inherit=True), vars(module))
    return module
