"""One class, written over several cells."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


def _methods_of(step: type) -> dict[str, Any]:
    members = vars(step).items()
    return {
        name: each
        for name, each in members
        if callable(each) or isinstance(each, (property, classmethod, staticmethod))
    }


def extends(base: Any) -> Callable[[Any], Any]:
    """Add the methods of the class below to `base`, so that one class can be written over several cells."""

    def add_methods(step: Any) -> Any:
        if "_steps" not in vars(base):
            base._own_methods, base._steps = _methods_of(base), []
        base._steps.append(step)
        step._step_of = base.__name__
        for name, member in _methods_of(step).items():
            setattr(base, name, member)
        return step

    return add_methods


def join_steps(names: dict[str, Any]) -> None:
    """Give each class the methods of its steps as they stand, and no others, in whatever order the cells were run."""
    steps: dict[str, list[type]] = {}
    for value in list(names.values()):
        if isinstance(value, type) and "_step_of" in vars(value):
            steps.setdefault(vars(value)["_step_of"], []).append(value)
    for name, current in steps.items():
        base: Any = names.get(name)
        if not isinstance(base, type) or vars(base).get("_steps") == current:
            continue
        _remove_steps(base)
        for step in current:
            extends(base)(step)


def _remove_steps(base: Any) -> None:
    for name in {name for step in vars(base).get("_steps", ()) for name in _methods_of(step)}:
        if name in base._own_methods:
            setattr(base, name, base._own_methods[name])
        elif name in vars(base):
            delattr(base, name)
    vars(base).get("_steps", []).clear()
