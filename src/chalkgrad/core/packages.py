"""Which packages an answer may use, and noticing when it hands its exercise to another, or to a ruled-out call.

Only a call counts, so a scratch cell may import anything. A `Guard` takes the place of whatever must not be called.
"""

from __future__ import annotations

import builtins
import contextlib
import functools
import importlib
import sys
from collections.abc import Callable, Collection, Iterator
from types import ModuleType
from typing import Any

import numpy as np

LIBRARIES = frozenset(
    {"scipy", "sklearn", "torch", "jax", "tensorflow", "keras", "autograd", "statsmodels", "pandas", "sympy"}
    | {"mpmath", "networkx", "cvxpy", "cvxopt", "xgboost", "lightgbm", "skimage", "cv2", "einops", "micrograd"}
)
"""Those that could do an exercise. An answer may use one only if the course or the assignment lists it."""
LIBRARY_RULE = "Answers may use numpy and the standard library, less any call that the stub rules out"

_watches: list[tuple[Callable[[str], bool], list[str]]] = []


class LibraryUse(BaseException):
    """A library that is not loaded was called. It passes through an answer's `except Exception`."""


class Guard:
    """Behaves as `target` does, and reports calls to it or to its members. With no target, a call raises LibraryUse."""

    def __init__(self, name: str, target: Any = None) -> None:
        self._name, self._target = name, target

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        for counts, used in _watches[-1:]:
            if self._target is None or counts(self._name):
                used.append(self._name)
        if self._target is None:
            raise LibraryUse(f"{self._name} is not available to marked code")
        return self._target(*args, **kwargs)

    def __instancecheck__(self, value: Any) -> bool:
        """One library asks whether a value is another's."""
        return self._target is not None and isinstance(value, self._target)

    def __mro_entries__(self, bases: Any) -> tuple[type]:
        """Defining a subclass is no use of the library yet. Making one of it is."""
        return (self._target or type(self._name, (), {"__init__": lambda *args, **kwargs: self()}),)

    def __getattr__(self, attribute: str) -> Any:
        if self._target is None and not attribute.startswith("__"):
            return Guard(f"{self._name}.{attribute}")
        member = getattr(self._target, attribute)
        if attribute.startswith("__") or not (callable(member) or isinstance(member, ModuleType)):
            return member
        return Guard(f"{self._name}.{attribute}" if isinstance(self._target, ModuleType) else self._name, member)


def is_unloaded_library(value: Any) -> bool:
    return isinstance(value, Guard) and value._target is None


@contextlib.contextmanager
def noting_calls(counts: Callable[[str], bool]) -> Iterator[list[str]]:
    """Gives a list of the guarded calls that `counts` objects to. An exception would not do: the answer might catch it."""
    used: list[str] = []
    _watches.append((counts, used))
    try:
        yield used
    finally:
        _watches.pop()


@functools.cache
def guard_for_good(call: str) -> None:
    """Guard a function such as `numpy.kron`, in a process that only marks, before any answer can import it."""
    for place, name in _places_of(call):
        place[name] = Guard(call, place[name])


@contextlib.contextmanager
def guarding(names: dict[str, Any], libraries: Collection[str], ruled_out: Collection[str]) -> Iterator[None]:
    """Guard them for a while in a student's own kernel, whose `names` may already hold them."""
    places = [(names, name, origin) for name, value in list(names.items()) if (origin := _origin(value, libraries))]
    for call in ruled_out:
        # The student's numpy may lack it.
        with contextlib.suppress(AttributeError):
            places += [(place, name, call) for place, name in _places_of(call, names)]
    swaps = [(place, name, place[name], Guard(origin, place[name])) for place, name, origin in places]
    plain_import = builtins.__import__

    def guarded_import(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        module = plain_import(name, globals, locals, fromlist, level)
        return Guard(module.__name__, module) if globals is names and name.partition(".")[0] in libraries else module

    for place, name, _, guard in swaps:
        place[name] = guard
    builtins.__import__ = guarded_import
    try:
        yield
    finally:
        builtins.__import__ = plain_import
        for place, name, original, guard in swaps:
            if place.get(name) is guard:
                place[name] = original


def _places_of(call: str, names: dict[str, Any] | None = None) -> list[tuple[dict[str, Any], str]]:
    """Wherever the function's own package holds it, and whatever `names` calls it."""
    module, _, attribute = call.rpartition(".")
    function = getattr(importlib.import_module(module), attribute)
    homes = [each for each in _modules_of([call.partition(".")[0]]).values() if each.get(attribute) is function]
    aliases = [(names, name) for name, value in names.items() if value is function] if names else []
    return [*((each, attribute) for each in homes), *aliases]


def _origin(value: Any, libraries: Collection[str]) -> str:
    """The full name of a library's module or function, and otherwise nothing."""
    if isinstance(value, ModuleType):
        name = value.__name__
    elif isinstance(value, np.ufunc):
        # These do not say where they come from.
        modules = {} if getattr(np, value.__name__, None) is value else _modules_of(libraries)
        homes = [name for name, each in modules.items() if each.get(value.__name__) is value]
        name = f"{min(homes, key=len, default='')}.{value.__name__}"
    elif callable(value):
        package = str(getattr(value, "__module__", "")).split("._")[0]
        name = f"{package}.{getattr(value, '__name__', type(value).__name__)}"
    else:
        return ""
    return name if name.partition(".")[0] in libraries else ""


def _modules_of(packages: Collection[str]) -> dict[str, dict[str, Any]]:
    loaded = [(name, each) for name, each in list(sys.modules.items()) if isinstance(each, ModuleType)]
    return {name: vars(each) for name, each in loaded if name.partition(".")[0] in packages}
