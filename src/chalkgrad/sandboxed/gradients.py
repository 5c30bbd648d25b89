"""Letting gradients pass through the reference, where it stands in for an answer from another process."""

import sys
from collections.abc import Callable, Iterable
from typing import Any

from chalkgrad.core.call import Call
from chalkgrad.core.tensors import is_traced, tensor_library
from chalkgrad.core.values import mapped

UPSTREAM = "\0upstream"
"""A keyword argument that asks for a call's gradients, and holds those of its results."""
Ask = Callable[[Any, Any], Any]


def _takes_gradient(value: Any) -> bool:
    if is_traced(value) or tensor_library(value) == "jax":
        return "float" in str(value.dtype)
    return tensor_library(value) == "torch" and bool(value.requires_grad)


def _tensors_in(value: Any) -> list[Any]:
    found: list[Any] = []
    mapped(value, lambda each: found.append(each) if _takes_gradient(each) else None)
    return found


def _with_tensors(value: Any, tensors: Iterable[Any]) -> Any:
    waiting = iter(tensors)
    return mapped(value, lambda each: next(waiting) if _takes_gradient(each) else each)


def prepare_for_stand_ins() -> None:
    """What `jax.jit` traces has no numbers to send."""
    if jax := sys.modules.get("jax"):
        jax.config.update("jax_disable_jit", True)


def with_gradients(ask: Ask, args: Any, kwargs: Any) -> Any:
    """In the student's process: `ask(args, kwargs)`, with a result that can be differentiated."""
    inputs = _tensors_in([args, kwargs]) if "torch" in sys.modules or "jax" in sys.modules else []
    if any(map(is_traced, inputs)):
        return _for_jax(ask, [args, kwargs])(*inputs)
    result = ask(args, kwargs)
    if not (inputs and tensor_library(inputs[0]) == "torch" and (outputs := _tensors_in(result))):
        return result

    class Elsewhere(sys.modules["torch"].autograd.Function):  # type: ignore[misc]
        forward = staticmethod(lambda _, *inputs: tuple(each.detach() for each in outputs))
        backward = staticmethod(lambda _, *upstream: tuple(ask(args, {**kwargs, UPSTREAM: upstream})))

    return _with_tensors(result, Elsewhere.apply(*inputs))


def _for_jax(ask: Ask, arguments: list[Any]) -> Any:
    jax = sys.modules["jax"]

    def asked(inputs: Any, **further: Any) -> Any:
        args, kwargs = _with_tensors(arguments, map(jax.numpy.asarray, inputs))
        return ask(args, kwargs | further)

    elsewhere = jax.custom_vjp(lambda *inputs: asked(inputs))
    elsewhere.defvjp(
        lambda *inputs: (asked(inputs), inputs),
        lambda inputs, upstream: tuple(asked(inputs, **{UPSTREAM: _tensors_in(upstream)})),
    )
    return elsewhere


def gradients_of(result_of: Callable[[Call], Any], call: Call, upstream: Any) -> Any:
    """In the reference's process."""
    inputs = _tensors_in(arguments := [call.args, call.kwargs])
    if tensor_library(inputs[0]) == "torch":
        return sys.modules["torch"].autograd.grad(_tensors_in(result_of(call)), inputs, upstream, allow_unused=True)

    def results(*tensors: Any) -> list[Any]:
        args, kwargs = _with_tensors(arguments, tensors)
        return _tensors_in(result_of(call._replace(args=args, kwargs=kwargs)))

    return sys.modules["jax"].vjp(results, *inputs)[1](list(upstream))
