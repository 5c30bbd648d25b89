"""Keeping PyTorch's graph whole where the reference stands in for an answer from another process."""

import sys
from collections.abc import Callable
from typing import Any

from chalkgrad.core.tensors import tensor_library
from chalkgrad.core.values import mapped

UPSTREAM = "\0upstream"
"""A keyword argument that asks for a call's gradients, and holds those of its results."""


def _tensors_in(value: Any) -> list[Any]:
    found: list[Any] = []
    mapped(value, lambda each: found.append(each) if tensor_library(each) == "torch" and each.requires_grad else None)
    return found


def with_graph(ask: Callable[[Any, Any], Any], args: Any, kwargs: Any) -> Any:
    """In the student's process: `ask(args, kwargs)`, with a result that `backward` can pass through."""
    inputs, result = _tensors_in([args, kwargs]), ask(args, kwargs)
    if not inputs or not (outputs := _tensors_in(result)):
        return result

    class Elsewhere(sys.modules["torch"].autograd.Function):  # type: ignore[misc]
        forward = staticmethod(lambda _, *inputs: tuple(each.detach() for each in outputs))
        backward = staticmethod(lambda _, *upstream: tuple(ask(args, {**kwargs, UPSTREAM: upstream})))

    joined = dict(zip(map(id, outputs), Elsewhere.apply(*inputs), strict=True))
    return mapped(result, lambda each: joined.get(id(each), each))


def gradients_of(result: Any, args: Any, kwargs: Any, upstream: Any) -> Any:
    """In the reference's process."""
    return sys.modules["torch"].autograd.grad(
        _tensors_in(result), _tensors_in([args, kwargs]), upstream, allow_unused=True
    )
