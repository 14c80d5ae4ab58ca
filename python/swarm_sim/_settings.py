"""A dataclass of settings as a JSON Schema, by which the engine checks a scenario, and back."""

import dataclasses
import enum
import pathlib
import types
import typing
from collections.abc import Mapping, Sequence
from typing import Any

from ._errors import BadInput

_PLAIN: dict[Any, str] = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    type(None): "null",
}
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minItems", "maxItems")


class SettingsType:
    """`names` are those that annotations in quotes may use, beside their module's."""

    def __init__(self, settings: Any, names: Mapping[str, Any]) -> None:
        self._settings, self._names = settings, dict(names)

    def schema(self) -> dict[str, Any]:
        if self._settings is None:
            return {"type": "object", "properties": {}}
        schema = self._schema(self._settings, self._settings.__qualname__, ())
        if "kind" in schema["properties"]:
            raise BadInput("its Settings have a field `kind`, which names the class; rename it")
        return schema

    def read(self, section: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        """The settings of a checked section, and that section with their defaults filled in."""
        if self._settings is None:
            return None, {}
        values = self._values(self._settings, section)
        fields = {field.name: field for field, _ in self._fields(self._settings)}
        # Before `__post_init__` can change them, since a resume calls that again.
        recorded = {
            name: as_json(value)
            for name, value in values.items()
            if value is not None or fields[name].default is not None
        }
        return self._settings(**values), recorded

    def _fields(self, kind: Any) -> list[tuple[dataclasses.Field[Any], Any]]:
        hints = typing.get_type_hints(kind, localns={**self._names, **vars(kind)})
        return [(field, hints[field.name]) for field in dataclasses.fields(kind) if field.init]

    def _schema(self, hint: Any, place: str, around: tuple[Any, ...]) -> dict[str, Any]:
        origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)

        def inner(argument: Any) -> dict[str, Any]:
            return self._schema(argument, place, around)

        if hint is Any:
            return {}
        if origin in _PLAIN:
            return {"type": _PLAIN[origin]}
        if origin is pathlib.Path:
            return {"type": "string", "format": "path"}
        if origin is typing.Literal:
            return {"enum": [as_json(choice) for choice in arguments]}
        if origin in (typing.Union, types.UnionType):
            return {"anyOf": [inner(argument) for argument in arguments]}
        if origin is tuple and arguments and arguments[-1] is not ...:
            length = {"minItems": len(arguments), "maxItems": len(arguments)}
            return {"type": "array", "prefixItems": [inner(it) for it in arguments], **length}
        if origin in (list, tuple, Sequence):
            return {"type": "array", "items": inner(arguments[0] if arguments else Any)}
        if origin in (dict, Mapping) and arguments[:1] in ((), (str,)):
            value = inner(arguments[1] if arguments else Any)
            return {"type": "object", "additionalProperties": value}
        if isinstance(origin, type) and issubclass(origin, enum.Enum):
            return {"enum": [member.value for member in origin]}
        if dataclasses.is_dataclass(hint) and hint not in around:
            return self._section(hint, place, (*around, hint))
        raise BadInput(
            f"{place} is a {hint}, which a scenario cannot hold; use bool, int, float, str, Path, "
            "Literal, an enum, or a list, tuple, dict, union or dataclass of these"
        )

    def _section(self, kind: Any, place: str, around: tuple[Any, ...]) -> dict[str, Any]:
        properties, required = {}, []
        for field, hint in self._fields(kind):
            bounds = {key: field.metadata[key] for key in _BOUNDS if key in field.metadata}
            properties[field.name] = self._schema(hint, f"{place}.{field.name}", around) | bounds
            if field.default is field.default_factory is dataclasses.MISSING:
                required.append(field.name)
        return {"type": "object", "properties": properties, "required": required}

    def _values(self, kind: Any, section: dict[str, Any]) -> dict[str, Any]:
        values = {}
        for field, hint in self._fields(kind):
            if field.name in section:
                values[field.name] = self._value(hint, section[field.name])
            elif field.default_factory is not dataclasses.MISSING:
                values[field.name] = self._value(hint, as_json(field.default_factory()))
            else:
                values[field.name] = self._value(hint, as_json(field.default))
        return values

    def _value(self, hint: Any, written: Any) -> Any:
        origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
        if written is None:
            return None
        if origin in (typing.Union, types.UnionType):
            fitting = (argument for argument in arguments if self._fits(argument, written))
            return self._value(next(fitting, Any), written)
        if origin is typing.Literal:
            return next((choice for choice in arguments if as_json(choice) == written), written)
        if origin is tuple and arguments and arguments[-1] is not ...:
            return tuple(map(self._value, arguments, written))
        if origin in (list, tuple, Sequence):
            items = [self._value(arguments[0] if arguments else Any, it) for it in written]
            return items if origin is list else tuple(items)
        if origin in (dict, Mapping) and arguments:
            return {key: self._value(arguments[1], value) for key, value in written.items()}
        if isinstance(hint, type) and dataclasses.is_dataclass(hint):
            return hint(**self._values(hint, written))
        is_enum = isinstance(origin, type) and issubclass(origin, enum.Enum)
        return origin(written) if is_enum or origin in (float, pathlib.Path) else written

    def _fits(self, hint: Any, written: Any) -> bool:
        """Whether this member of a union is the one that is meant."""
        schema = self._schema(hint, "", ())
        if "enum" in schema:
            return bool(written in schema["enum"])
        if "properties" in schema and isinstance(written, dict):
            return bool(set(schema["required"]) <= written.keys() <= schema["properties"].keys())
        found = {**_PLAIN, list: "array", dict: "object"}[type(written)]
        return schema.get("type", found) in (found, "number" if found == "integer" else found)


def as_json(value: Any) -> Any:
    """A setting as a scenario would have it."""
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, pathlib.PurePath):
        return str(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = [field.name for field in dataclasses.fields(value) if field.init]
        return {name: as_json(getattr(value, name)) for name in fields}
    if isinstance(value, Mapping):
        return {key: as_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple | range):
        return [as_json(each) for each in value]
    is_array = hasattr(value, "tolist") and not isinstance(value, type)
    return value.tolist() if is_array else value
