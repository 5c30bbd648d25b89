"""A call to an answer, with its inputs by name, so that it can be varied and written out."""

import ast
import functools
import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from chalkgrad.core.tensors import as_tensor, tensor_library, tensor_parts
from chalkgrad.core.values import comparable, plain
from chalkgrad.sandboxed import codec

_MAX_INPUTS = 24

Signatures = Callable[[str], inspect.Signature | None]
"""The stub's signature of the function with this name."""


@dataclass(frozen=True, eq=False)
class NamedCall:
    name: str
    scenario: str
    args: list[Any]
    kwargs: dict[str, Any]
    ruled_out: Any
    positional: tuple[str, ...]
    """The names of `args`."""
    parameters: dict[str, Any]
    """Those of the stub, with their defaults. A scenario's other arguments mean nothing to a student."""

    @classmethod
    def decode(cls, data: bytes, exercise: str, signatures: Signatures) -> "NamedCall":
        name, scenario, args, kwargs, ruled_out = codec.decode_call(data)
        signature = signatures(exercise if scenario else name)
        known = [
            each for each in (signature.parameters.values() if signature else ()) if each.kind != each.VAR_POSITIONAL
        ]
        parameters = {each.name: each.default for each in known}
        positional = _scenario_parameters(name, scenario) if scenario else tuple(parameters)
        return cls(name, scenario, list(args), kwargs, ruled_out, positional, parameters)

    @functools.cached_property
    def encoded(self) -> bytes:
        return codec.encode((self.name, self.scenario, self.args, self.kwargs, self.ruled_out))

    @functools.cached_property
    def arguments(self) -> dict[str, Any]:
        given = dict(zip(self.positional, self.args, strict=False)) | self.kwargs
        return {name: value for name, value in given.items() if name in self.parameters}

    @functools.cached_property
    def inputs(self) -> dict[str, np.ndarray]:
        """Every number and array among the arguments, by the expression that gives it, such as `params['W']`."""
        found = {label: value for name, argument in self.arguments.items() for label, value in _inputs(name, argument)}
        if len(found) > _MAX_INPUTS:
            found = {label: value for label, value in found.items() if label in self.arguments}
        return found

    @property
    def is_random(self) -> bool:
        has_generator = any(isinstance(each, np.random.Generator) for each in (*self.args, *self.kwargs.values()))
        return has_generator or "default_rng" in self.scenario

    def replacing(self, inputs: dict[str, Any]) -> "NamedCall":
        names = [*self.positional, *[""] * len(self.args)]
        args = [_replaced(name, value, inputs) for name, value in zip(names, self.args, strict=False)]
        return replace(
            self, args=args, kwargs={name: _replaced(name, value, inputs) for name, value in self.kwargs.items()}
        )

    def direct(self, exercise: str) -> "NamedCall | None":
        """The call that a student could type, if a scenario only hands its arguments on."""
        if not self.scenario:
            return self
        names = list(self.parameters)[: len(self.arguments)]
        if not names or set(names) != set(self.arguments):
            return None
        args = [self.arguments[name] for name in names]
        return replace(self, name=exercise, scenario="", args=args, kwargs={}, positional=tuple(names))


@functools.lru_cache(maxsize=64)
def _scenario_parameters(name: str, source: str) -> tuple[str, ...]:
    functions = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef) and node.name == name]
    return tuple(argument.arg for function in functions for argument in function.args.args[1:])


def _members(label: str, value: Any) -> dict[Any, str]:
    """The label of each member of a container, by its key."""
    if isinstance(value, dict):
        return {key: f"{label}[{key!r}]" for key in value}
    if isinstance(value, tuple) or (isinstance(value, list) and not _is_input(value)):
        return {index: f"{label}[{index}]" for index in range(len(value))}
    return {}


def _is_input(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and all(isinstance(each, (int, float)) for each in value)
    value = plain(value) if tensor_library(value) else value
    return isinstance(value, (int, float)) or (isinstance(value, np.ndarray) and value.dtype.kind in "bif")


def _inputs(label: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
    if _is_input(value):
        yield label, np.asarray(comparable(value))
    for key, inner in _members(label, value).items():
        yield from _inputs(inner, value[key])


def _replaced(label: str, value: Any, inputs: dict[str, Any]) -> Any:
    if label in inputs:
        new = np.asarray(inputs[label])
        if tensor_library(value):
            return as_tensor(*tensor_parts(value)[:-1], new)
        return new if isinstance(value, np.ndarray) else new.tolist()
    if members := _members(label, value):
        parts = {key: _replaced(inner, value[key], inputs) for key, inner in members.items()}
        return parts if isinstance(value, dict) else type(value)(parts.values())
    return value
