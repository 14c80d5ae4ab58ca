"""Exports a module in training mode, and translates its operations one by one.

Each also runs on zeros, which gives its shape, and its value if that is a constant.
"""

from __future__ import annotations

import contextlib
import copy
import io
import json
import operator
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any
from unittest import mock

import torch
from torch.export.graph_signature import InputKind
from torch.fx import Node, map_arg

from .. import CannotTranslate
from ..files import COUNTER, ModelFile, names_of, tensors_of
from ..fitting import Fit, Predicting, copy_of
from . import arithmetic, layers, moving  # noqa: F401 (they fill RULES)
from .rules import RULES, require
from .values import Steps, Untranslatable, Value, Weight

_CASTS = ("to", "_to_copy", "type_as")
_BY_SHAPE = ("zeros_like", "ones_like", "full_like", "new_zeros", "new_ones", "new_full")


@dataclass
class Translation:
    net: Predicting
    example: torch.Tensor
    steps: list[dict[str, Any]]

    def settings_of(self, operation: str) -> Iterator[Any]:
        for step in self.steps:
            if isinstance(step["operation"], dict) and operation in step["operation"]:
                yield step["operation"][operation]

    def file(self) -> ModelFile:
        """With the module's weights as they are now."""
        statistics = {
            it["tensor"] for each in self.settings_of("batch_norm") for it in each["tensors"][2:]
        }
        # Dense layers are fastest on a weight that lies transposed and has no other use.
        text = json.dumps(self.steps)
        weights = [it["weight"] for it in self.settings_of("dense") if not it["inputs_first"]]
        whole = Counter(it["tensor"] for it in weights if it["rows"] is None)
        transposed = {it for it in whole if text.count(f'"tensor": {json.dumps(it)}') == whole[it]}
        tensors, arrays = tensors_of(self.net.module, statistics, transposed)
        graph = {"input": self.example.shape[1:], "tensors": tensors, "steps": self.steps}
        return ModelFile({"kind": "graph"}, graph, arrays)


def traced(fit: Fit) -> Translation:
    net, example = fit.net, fit.example
    with torch.random.fork_rng(devices=[]):
        try:
            # Running it moves its running statistics.
            program = _exported(copy_of(net).train(), example.clone())
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            raise CannotTranslate(f"torch.export cannot follow its forward ({cause})") from error
        steps = Steps(len(example), tuple(example.shape[1:]))
        with torch.no_grad():
            output = _walk(program, names_of(net.module), steps, example)
    if isinstance(output, Untranslatable):
        raise CannotTranslate(str(output))
    if not isinstance(output, Value) or output.inner != fit.outputs:
        raise CannotTranslate("its outputs do not follow from one sample each")
    return Translation(net, example, steps.leading_to(steps.shaped(output, (fit.outputs,))))


def _exported(net: Predicting, example: torch.Tensor) -> Any:
    # nn.TransformerEncoder looks into its mask, which cannot be exported, only to choose a kernel.
    unasked = mock.patch(
        "torch.nn.modules.transformer._detect_is_causal_mask",
        lambda _, is_causal=None, *__, **___: is_causal is True,
        create=True,
    )
    # An export that fails prints its graph.
    with unasked, contextlib.redirect_stderr(io.StringIO()):
        return torch.export.export(net, (example,), strict=False)


def _walk(
    program: Any, names: dict[torch.Tensor, list[str]], steps: Steps, example: torch.Tensor
) -> Any:
    """What stands for the program's output."""
    first_names = {f"module.{name}": every[0] for every in names.values() for name in every}
    specs = {spec.arg.name: spec for spec in program.graph_signature.input_specs}
    real: dict[Node, Any] = {}
    ours: dict[Node, Any] = {}
    for node in program.graph.nodes:
        if node.op == "output":
            return ours[node.args[0][0]]
        if node.op == "placeholder" and specs[node.name].kind == InputKind.USER_INPUT:
            real[node], ours[node] = example.clone(), steps.sample
        elif node.op == "placeholder":
            target = specs[node.name].target
            tensor = real[node] = (program.state_dict | program.constants)[target].detach()
            # The infinities of a mask become finite in a constant.
            is_weight = (
                target in first_names and tensor.is_floating_point() and not tensor.isinf().any()
            )
            ours[node] = (
                Weight(first_names[target], tuple(tensor.shape)) if is_weight else tensor.clone()
            )
        elif node.op == "get_attr":
            real[node] = getattr(program.graph_module, node.target)
            ours[node] = Untranslatable(
                "its forward has a branch, a loop or a block of its own mode"
            )
        else:
            _refuse_state(node, steps, ours)
            try:
                real[node] = node.target(
                    *map_arg(node.args, real.get), **map_arg(node.kwargs, real.get)
                )
            except Exception as error:
                raise CannotTranslate(f"{node.name} fails on a batch of zeros") from error
            ours[node] = _translated(node, steps, real, ours)
    raise AssertionError("every graph has an output")


def _names(node: Node) -> tuple[str, str]:
    """Those of its operation and of its module."""
    paths = [path for path, _ in node.meta.get("nn_module_stack", {}).values()]
    module = paths[-1].partition(".")[2] if paths else ""
    operation: Any = getattr(node.target, "overloadpacket", node.target)
    return operation.__name__, module or "forward"


def _refuse_state(node: Node, steps: Steps, ours: dict[Node, Any]) -> None:
    name, module = _names(node)
    if (
        name.endswith("_")
        and not name.endswith("__")
        and (changed := node.all_input_nodes[0]).op == "placeholder"
    ):
        if ours[changed] is not steps.sample and not changed.name.endswith(COUNTER):
            raise CannotTranslate(f"{name} in {module} changes a tensor of the module")


def _translated(node: Node, steps: Steps, real: dict[Node, Any], ours: dict[Node, Any]) -> Any:
    """What cannot be translated is returned, and matters only if the output needs it."""
    operation: Any = node.target
    name, steps.module = _names(node)
    inputs = [ours[it] for it in node.all_input_nodes]
    placed = f"{name} in {steps.module}"
    is_random = torch.Tag.nondeterministic_seeded in getattr(operation, "tags", ())
    is_constant = all(_is_constant(it) for it in inputs) and not is_random
    if is_constant or name in _BY_SHAPE:
        return copy.deepcopy(real[node])
    if failed := next((it for it in inputs if isinstance(it, Untranslatable)), None):
        return failed
    given: Any = map_arg(node.args, ours.get)
    named = map_arg(node.kwargs, ours.get)
    try:
        if operation is operator.getitem:
            return given[0][given[1]]
        name = name.rstrip("_")
        if name in moving.RESHAPES:
            return moving.reshaped(steps, given[0], real[node].shape)
        if name in ("expand", "expand_as", "broadcast_to"):
            return moving.expand(steps, given[0], tuple(real[node].shape))
        if name in _CASTS:
            made = _cast(steps, given[0], real[node.all_input_nodes[0]], real[node])
        else:
            require(name in RULES, "is no known operation")
            rest = operation._schema.arguments[len(given) :]
            made = RULES[name](
                steps, *given, *(named.get(it.name, it.default_value) for it in rest)
            )
    except Untranslatable as error:
        return Untranslatable(f"{placed} {error}")
    except (TypeError, AttributeError, IndexError, ValueError):
        # ATen has many overloads of one name.
        return Untranslatable(f"{placed} has arguments of an unknown kind")
    if isinstance(made, list):
        return [
            Untranslatable(f"{placed} {it}") if isinstance(it, Untranslatable) else it
            for it in made
        ]
    if tuple(made.shape) != tuple(real[node].shape):
        return Untranslatable(f"{placed} broadcasts in an unforeseen way")
    return (
        replace(made, is_truth=real[node].dtype == torch.bool) if isinstance(made, Value) else made
    )


def _is_constant(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_constant, value))
    return not isinstance(value, Value | Weight | Untranslatable)


def _cast(steps: Steps, x: Any, before: torch.Tensor, after: torch.Tensor) -> Any:
    if after.dtype == torch.bool and before.dtype != torch.bool:
        return arithmetic.negated(steps, arithmetic.negated(steps, x))
    # A sample that is made whole numbers is taken to be tokens, and is then checked to be.
    rounds = before.is_floating_point() and not after.is_floating_point() and not steps.is_sample(x)
    require(not rounds and after.dtype not in (torch.half, torch.bfloat16), "rounds")
    return x
