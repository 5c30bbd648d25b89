"""The checks that you run in the notebook. Keep this file and `selfcheck.json` beside it; there is nothing to edit."""

from __future__ import annotations

import ast
import base64
import builtins
import cmath
import contextlib
import copy
import datetime
import difflib
import dis
import functools
import importlib
import inspect
import io
import itertools
import json
import keyword
import linecache
import marshal
import math
import numbers
import numpy as np
import os
import re
import sys
import textwrap
import time
import traceback
import warnings
import zlib
from collections import deque
from collections.abc import Callable
from collections.abc import Collection
from collections.abc import Container
from collections.abc import Iterable
from collections.abc import Iterator
from collections.abc import Mapping
from collections.abc import Sequence
from decimal import Decimal
from enum import Enum
from enum import IntEnum
from enum import auto
from pathlib import Path
from types import CodeType
from types import FrameType
from types import FunctionType
from types import ModuleType
from types import TracebackType
from typing import Any
from typing import NamedTuple
from typing import Union


# ----------------------------------------------------------------------------------------------------------------------
# One class, written over several cells.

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


# ----------------------------------------------------------------------------------------------------------------------
# Which packages an answer may use, and noticing when it hands its exercise to another, or to a ruled-out call.
#
# Only a call counts, so a scratch cell may import anything. A `Guard` takes the place of whatever must not be called.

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


# ----------------------------------------------------------------------------------------------------------------------
# Finding the function that ended without a `return`, however far from there its None did harm.

class ReturnWatch:
    def __init__(self, names: dict[str, Any]) -> None:
        self._names = names
        self._exits: dict[tuple[CodeType, int, int, CodeType, int], None] = {}
        """Where functions gave None, and to whom. The latest comes last."""

    def start(self) -> None:
        """A profiler that is already at work is left to it."""
        self._exits.clear()
        if sys.getprofile() is None:
            sys.setprofile(self._see)

    def stop(self) -> None:
        if sys.getprofile() == self._see:
            sys.setprofile(None)

    def _see(self, frame: FrameType, event: str, value: Any) -> None:
        if value is None and event == "return" and frame.f_globals is self._names and frame.f_back:
            key = frame.f_code, frame.f_lasti, frame.f_lineno, frame.f_back.f_code, frame.f_back.f_lasti
            self._exits[key] = self._exits.pop(key, None)

    def missing(self, none_did_harm: bool) -> tuple[str, int] | None:
        """The function and line that most recently gave None, unasked, to a caller that wanted a value."""
        for code, offset, line, caller, call in reversed(list(self._exits)):
            gives_none = _returns_none(code)
            is_written = re.search(r"\breturn +[^\s#]", linecache.getline(code.co_filename, line))
            if not gives_none.get(offset) or is_written or re.match(r"<|__(init|post_init|set|del|exit)", code.co_name):
                continue
            after_call = next((each.opname for each in dis.get_instructions(caller) if each.offset > call), "")
            # A function that has other ways out may mean its None, unless that is what went wrong.
            if after_call != "POP_TOP" and (none_did_harm or all(gives_none.values())):
                return code.co_name, line
        return None


def _returns_none(code: CodeType) -> dict[int, bool]:
    """For the offset of each way out of a function, whether it gives the constant None."""
    steps = list(dis.get_instructions(code))
    if any("YIELD" in each.opname for each in steps):
        return {}
    values = {
        step.offset: step if step.opname == "RETURN_CONST" else before
        for before, step in zip(steps, steps[1:])
        if step.opname.startswith("RETURN_")
    }
    return {offset: each.opname.endswith("_CONST") and each.argval is None for offset, each in values.items()}


# ----------------------------------------------------------------------------------------------------------------------
# `selfcheck.json`, which `build` writes and the notebook's checks read. Without it they work on their own examples.

RECORD_FILE = "selfcheck.json"


def read_record(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes(), object_hook=_with_bytes))
    except (OSError, ValueError, TypeError, zlib.error):
        return {}


def _with_bytes(found: dict[str, Any]) -> Any:
    return zlib.decompress(base64.b64decode(found["zlib"]), -15) if found.keys() == {"zlib"} else found


def as_json(value: Any) -> str:
    """On one line. An array's bytes keep every digit, since a tie or a sum of 1 may be the point of a case."""
    return json.dumps(
        value,
        separators=(",", ":"),
        default=lambda data: {"zlib": base64.b64encode(zlib.compress(data)[2:-4]).decode()},
    )


# ----------------------------------------------------------------------------------------------------------------------
# PyTorch's tensors and JAX's arrays, as plain data and back. Neither library is loaded until one of its values is due.

TENSOR_LIBRARIES = ("torch", "jax")
_AS_IT_IS = contextlib.nullcontext()


def is_traced(value: Any) -> bool:
    kind = getattr(sys.modules.get("jax.core"), "Tracer", None)
    return isinstance(kind, type) and isinstance(value, kind)


def tensor_library(value: Any) -> str:
    """The library whose tensor `value` is, or nothing. What `jax.grad` or `jax.jit` traces has no numbers to give."""
    if type(value) is np.ndarray or is_traced(value):
        return ""
    for library, name in zip(TENSOR_LIBRARIES, ("Tensor", "Array")):
        kind = getattr(sys.modules.get(library), name, None)
        if isinstance(kind, type) and isinstance(value, kind):
            return library
    return ""


def tensor_parts(tensor: Any) -> tuple[str, str, bool, np.ndarray]:
    """Its library, its dtype's name, whether it needs a gradient, and its numbers."""
    library, dtype = tensor_library(tensor), str(tensor.dtype).rpartition(".")[2]
    if library == "torch":
        numbers = (tensor.float() if dtype == "bfloat16" else tensor).numpy(force=True)
    elif dtype.startswith("key<"):
        numbers = np.asarray(sys.modules["jax"].random.key_data(tensor))
    else:
        numbers = np.asarray(tensor, np.float32 if dtype == "bfloat16" else None)
    return library, dtype, getattr(tensor, "requires_grad", False), numbers


def as_tensor(library: str, dtype: str, requires_grad: bool, numbers: np.ndarray) -> Any:
    if dtype.startswith("key<"):
        return importlib.import_module("jax.random").wrap_key_data(numbers.astype(np.uint32))
    if library == "jax":
        return importlib.import_module("jax.numpy").asarray(numbers, dtype)
    torch = importlib.import_module("torch")
    if not isinstance(vars(torch).get(dtype), torch.dtype):
        raise ValueError("no dtype")
    return torch.tensor(numbers.copy(), dtype=vars(torch)[dtype], requires_grad=requires_grad)


def seeded_torch() -> contextlib.AbstractContextManager[None]:
    """So that an answer's layers start as the reference's do, and its dropout is the same in a regrade."""
    return _from_seed() if isinstance(getattr(sys.modules.get("torch"), "Tensor", None), type) else _AS_IT_IS


@contextlib.contextmanager
def _from_seed() -> Iterator[None]:
    generator = sys.modules["torch"].default_generator
    state = generator.get_state()
    generator.manual_seed(0)
    try:
        yield
    finally:
        generator.set_state(state)


# ----------------------------------------------------------------------------------------------------------------------
# pandas objects as plain data and back. pandas itself is loaded only to give an answer a table.

class Date(str):
    """A date or a time, as text that remembers having been one."""

    @classmethod
    def of(cls, moment: datetime.date) -> Date:
        return cls(moment if isinstance(moment, datetime.datetime) else f"{moment} 00:00:00")


class Column(np.ndarray):
    """The numbers of a Series with no labels. NaN in it is a missing value, and equals another."""


class Labelled(dict):  # type: ignore[type-arg]
    """A Series by its labels, or a DataFrame by its columns. Where an array is due, it is one."""

    is_frame = False
    has_named_rows = False
    """As after `groupby` or `set_index`. Otherwise its labels are what is left of the rows' numbers."""

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.array([np.asarray(part) for part in self.values()], dtype).T

    @classmethod
    def of(cls, pairs: Any, is_frame: bool, has_named_rows: bool) -> Labelled:
        made = cls(pairs)
        made.is_frame, made.has_named_rows = is_frame, has_named_rows
        return made


def is_from_pandas(value: Any) -> bool:
    return "pandas" in sys.modules and any(str(each.__module__).startswith("pandas") for each in type(value).__mro__)


def is_table(value: Any) -> bool:
    return is_from_pandas(value) and hasattr(value, "iloc")


def without_pandas(value: Any) -> Any:
    """For anything of pandas's but a table. What is missing becomes NaN among numbers, and otherwise None."""
    if not hasattr(value, "tolist"):
        if type(value).__name__ in ("NAType", "NaTType"):
            return math.nan
        return Date.of(value) if isinstance(value, datetime.date) else str(value)
    entries = [without_pandas(each) if is_from_pandas(each) else each for each in value.tolist()]
    if all(isinstance(each, (int, float, complex, np.number, np.bool_)) for each in entries):
        return np.array(entries, np.float32 if str(value.dtype).lower() == "float32" else None)
    return [None if isinstance(each, float) and math.isnan(each) else each for each in entries]


def table_parts(table: Any) -> list[Any]:
    """The levels of the labels along each axis, and then a Series' entries or a DataFrame's columns."""

    def part(values: Any) -> list[Any]:
        is_category = str(values.dtype) == "category"
        categories = [part(values.dtype.categories), values.dtype.ordered] if is_category else None
        entries = np.asarray(values.array.codes) if is_category else without_pandas(values.array)
        return [values.name, str(values.dtype), entries, categories]

    columns = [table] if table.ndim == 1 else [table.iloc[:, index] for index in range(table.shape[1])]
    axes = [[part(axis.get_level_values(level)) for level in range(axis.nlevels)] for axis in table.axes]
    return [axes, [part(each) for each in columns]]


def _entries(part: list[Any]) -> Any:
    _, _, entries, categories = part
    if categories is None:
        return entries
    names = _entries(categories[0])
    return (
        names[entries]
        if isinstance(names, np.ndarray) and (entries >= 0).all()
        else [[*names, None][each] for each in entries]
    )


def _labels(levels: list[Any]) -> list[Any]:
    listed = [each.tolist() if isinstance(each, np.ndarray) else each for each in map(_entries, levels)]
    return list(zip(*listed) if listed[1:] else listed[0])


def plain_table(axes: list[list[Any]], columns: list[Any]) -> Any:
    """Labels that only count from 0, or that repeat, say nothing that the order does not."""
    rows = _labels(axes[0])
    is_named = len(set(rows)) == len(rows) and (
        axes[0][0][0] is not None or not all(type(each) is int for each in rows)
    )
    is_labelled = is_named or (rows != list(range(len(rows))) and len(set(rows)) == len(rows))

    def series(entries: Any) -> Any:
        if is_labelled:
            return Labelled.of(zip(rows, entries), False, is_named)
        return entries.view(Column) if isinstance(entries, np.ndarray) else entries

    found = [series(_entries(each)) for each in columns]
    if len(axes) == 1:
        return found[0]
    names = _labels(axes[1])
    if names == list(range(len(found))) and all(isinstance(each, Column) for each in found):
        return np.array(found).T.view(Column)
    unique = [(name, names[:place].count(name)) if name in names[:place] else name for place, name in enumerate(names)]
    return Labelled.of(zip(unique, found), True, is_named)


def pandas_table(axes: list[list[Any]], columns: list[Any]) -> Any:
    import pandas as pd

    def values(part: list[Any]) -> Any:
        name, dtype, entries, categories = part
        if categories is not None:
            return pd.Index(pd.Categorical.from_codes(entries, values(categories[0]), categories[1]), name=name)
        # Intervals, and types that another package adds, arrive as text.
        with contextlib.suppress(TypeError, ValueError):
            return pd.Index(entries, dtype=dtype, name=name, tupleize_cols=False)
        return pd.Index(entries, name=name)

    def index(levels: list[Any]) -> Any:
        if levels[1:]:
            return pd.MultiIndex.from_arrays([values(each) for each in levels])
        # Only a RangeIndex tells pandas that the rows have no labels.
        is_counted = levels[0][1] == "int64" and _labels(levels) == list(range(len(levels[0][2])))
        return pd.RangeIndex(len(levels[0][2]), name=levels[0][0]) if is_counted else values(levels[0])

    rows = index(axes[0])
    found = [values(each).to_series(index=rows) for each in columns]
    if len(axes) == 1:
        return found[0]
    return (pd.concat(found, axis=1) if found else pd.DataFrame(index=rows)).set_axis(index(axes[1]), axis=1)


# ----------------------------------------------------------------------------------------------------------------------
# What is found out about a wrong answer. Code goes by a finding's `cause`, and never reads its words.

class Cause(Enum):
    # How a result relates to the right one.
    SIGN = auto()
    SOME_SIGNS = auto()
    FACTOR = auto()
    """One that has a name, such as 2 or `len(X)`."""
    SCALE = auto()
    """Any other factor."""
    OFFSET = auto()
    FUNCTION = auto()
    """Such as the square or the log of the right result."""
    ROUNDING = auto()
    NEAR = auto()
    TRANSPOSE = auto()
    AXIS = auto()
    ORDER = auto()
    EXTENT = auto()
    PART = auto()
    PLACE = auto()
    SIGN_OF_RIGHT_RESULT = auto()
    LIMIT = auto()
    CONSTANT = auto()
    NO_RESULT = auto()
    # What it has to do with the input.
    ARGUMENT = auto()
    IGNORED_ARGUMENT = auto()
    CONDITION = auto()
    # What happens in the code.
    TYPING = auto()
    EXCEPTION = auto()
    NOT_FINITE = auto()
    CHANGED_ARGUMENT = auto()
    LOOP = auto()
    UNSTEADY = auto()
    LINE = auto()
    FIRST_WRONG_VALUE = auto()
    STOPS_SHORT = auto()
    DRIFTS = auto()
    REDEFINED = auto()


class Finding(NamedTuple):
    """One thing that was seen to hold. `group` says it without this student's numbers, names and lines."""

    cause: Cause
    text: str
    group: str
    factor: str = ""
    """For a FACTOR: an expression that gives it."""

    @classmethod
    def saying(cls, cause: Cause, sentence: str) -> Finding:
        return cls(cause, sentence, sentence)


# ----------------------------------------------------------------------------------------------------------------------
# What is known about the notebook that is being checked: what `build` recorded, and what has happened in it since.

_KEY = "__selfcheck__"


class Verdict(NamedTuple):
    """`problem` is empty if it passed."""

    problem: str = ""
    notes: tuple[str, ...] = ()
    is_blank: bool = False


class Session:
    """It lives among the notebook's `names`, and so lasts exactly as long as they do."""

    def __init__(self, names: dict[str, Any], record: dict[str, Any], explains: bool = True) -> None:
        self.names, self.record, self.explains = names, record, explains
        self.verdicts: dict[str, Verdict] = {}
        self.checked_with: dict[str, dict[str, Any]] = {}
        """For each verdict, what the names that the answer uses stood for."""
        self.stale: dict[str, tuple[Any, str]] = {}
        """Definitions that their cells did not give when last run, and the error that stopped the cell, if any."""
        self.private: dict[str, str] = {}
        """The exercise to whose check each name belongs."""
        self.loaded: dict[str, Any] = {}
        """For each module, the files as they were when it was last run."""
        self.sources: dict[str, str] = {}
        """The cell that last gave each definition, or tried to."""
        self.failing_calls: dict[str, Any] = {}
        names[_KEY] = self

    @classmethod
    def of(cls, names: dict[str, Any]) -> Session:
        return names.get(_KEY) or cls(names, read_record(Path(__file__).with_name(RECORD_FILE)))

    @property
    def exercises(self) -> list[str]:
        return list(dict.fromkeys([*self.record.get("exercises", ()), *self.verdicts]))

    def about(self, exercise: str) -> dict[str, Any]:
        return dict(self.record.get("exercises", {}).get(exercise, {}))

    def verdict(self, exercise: str) -> Verdict | None:
        """The last one, unless the answer has changed since, or something that it uses."""
        return None if self.changed_since_check(exercise) else self.verdicts.get(exercise)

    def keep(self, exercise: str, verdict: Verdict) -> None:
        self.verdicts[exercise] = verdict
        # A class holds the methods of its later steps too, which are no part of this answer.
        later = self.exercises[self.exercises.index(exercise) + 1 :]
        used = (
            name for name in self.reached_from([exercise]) if name not in later or not self.about(name).get("methods")
        )
        self.checked_with[exercise] = {name: self.names.get(name) for name in used}

    def changed_since_check(self, exercise: str) -> list[str]:
        return [
            name
            for name, value in self.checked_with.get(exercise, {}).items()
            if value is not self.names.get(name) or (self.is_stale(name) and not self.verdicts[exercise].problem)
        ]

    def failing(self, names: Iterable[str]) -> list[str]:
        verdicts = {name: self.verdict(name) for name in self.exercises if name in names}
        return [name for name, verdict in verdicts.items() if verdict and verdict.problem]

    def is_stale(self, name: str) -> bool:
        return name in self.stale and self.names.get(name) is self.stale[name][0]

    def reached_from(self, names: Iterable[str]) -> list[str]:
        """These names, and those that the notebook's functions and classes among them use, however indirectly."""
        reached = list(dict.fromkeys(names))
        for name in reached:
            if isinstance(owner := self.names.get(name), type):
                parts = [vars(owner).get("_step_of", name), *(each.__name__ for each in vars(owner).get("_steps", ()))]
                reached += [each for each in dict.fromkeys(parts) if each not in reached]
            for function in functions_of(self.names.get(name)):
                if function.__globals__ is self.names:
                    reached += sorted(set(globals_read_by(function.__code__)).difference(reached))
        return reached


def functions_of(value: Any) -> list[FunctionType]:
    """A function itself, or a class's methods."""
    return list(filter(inspect.isfunction, vars(value).values() if isinstance(value, type) else [value]))


def globals_read_by(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from globals_read_by(constant)


# ----------------------------------------------------------------------------------------------------------------------
# Plain data: numbers, text, arrays, and containers of them. A result is made plain before anything judges it.
#
# `flatten` gives tagged lists, which msgpack or JSON can hold. `restore` builds only plain data from them, so what a
# student's process sends can run no code.

MAX_BYTES = 8 * 2**20
MAX_DEPTH = 100
_DTYPES = {name: np.dtype(name) for name in ("bool", "int64", "float16", "float32", "float64", "complex128")}
# By dtype's letter for the short floats, and otherwise by its kind.
_SHORT_FLOATS = {"e": "float16", "f": "float32"}
_WIDEST = {"b": "bool", "i": "int64", "u": "int64", "f": "float64", "c": "complex128"}
_NAMES = {dtype: name for name, dtype in _DTYPES.items()}
# Only for numbers that int64 cannot hold, so it is not among the names.
_DTYPES["uint64"] = np.dtype("uint64")
_SCALARS = frozenset({type(None), bool, int, float, str, bytes})
_AS_THEY_ARE = _SCALARS - {int}
_COLLECTIONS = (tuple, list, range, deque, set, frozenset)

ResultPath = tuple[Any, ...]
"""The keys that lead to one part of a result."""


class NotPlainData(ValueError):
    """A value is not plain data, or some bytes are no encoding of any."""


class Receiver(IntEnum):
    """Who gets a value. Each gets as the library's own what those before it do, and more."""

    ENGINE = 0
    GRADER = 1
    """Tensors."""
    ANSWER = 2
    """Tables, dates and random generators."""


class Arranged:
    """A right value, with the author's word on whether the order and the labels of its rows count."""

    def __init__(self, value: Any, order: bool | None, labels: bool | None) -> None:
        self.value, self.order, self.labels = value, order, labels


def arranged(value: Any, order: bool | None, labels: bool | None) -> Any:
    return value if order is None and labels is None else Arranged(value, order, labels)


class ShortFloat(float):
    """A number that was a float32 or a float16, and so has few digits that mean anything."""

    dtype: Any


def plain(value: Any) -> Any:
    """`value` as the graders get it."""
    return restore(flatten(value, generators=False))


def comparable(value: Any) -> Any:
    """A grader's own value, with the tensors, tables and dates in it made plain."""

    def convert(part: Any) -> Any:
        if type(part) is np.ndarray:
            return mapped(_simpler(part), convert) if _holds_dates(part) else part
        is_foreign = tensor_library(part) or is_from_pandas(part) or isinstance(part, (datetime.date, np.datetime64))
        return plain(part) if is_foreign else part

    return value if type(value) is float else mapped(value, convert, alters_keys=True)


def _holds_dates(array: np.ndarray) -> bool:
    kind = array.dtype.kind
    return kind == "M" or (kind == "O" and any(isinstance(each, datetime.date) for each in array.flat))


def flatten(value: Any, generators: bool = True, depth: int = 0) -> Any:
    """A random generator may be an argument, but is no result."""
    if depth > MAX_DEPTH:
        raise NotPlainData(f"a value nested more than {MAX_DEPTH} deep")
    # The commonest come first: an optimiser that calls a stand-in sends them thousands of times.
    if type(value) is np.ndarray and value.dtype in _NAMES:
        return ["array", _NAMES[value.dtype], value.shape, value.tobytes()]
    if isinstance(value, _COLLECTIONS):
        if len(value) > MAX_BYTES:
            raise NotPlainData(f"more than the limit of {MAX_BYTES // 2**20} MB")
        parts = [part if type(part) in _AS_THEY_ARE else flatten(part, generators, depth + 1) for part in value]
        return ["tuple" if isinstance(value, tuple) else "list", *parts]
    if type(value) is dict and not value:
        return ["dict"]
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return ["integer", hex(value)]
    if type(value) in _SCALARS:
        return value
    if isinstance(value, (ShortFloat, np.float32, np.float16)):
        return ["short", value.dtype.name, float(value)]
    if isinstance(value, float):
        return float(value)
    if isinstance(value, np.ndarray) and value.dtype.kind in _WIDEST:
        dtype = _SHORT_FLOATS.get(value.dtype.char) or _WIDEST[value.dtype.kind]
        if value.dtype.kind == "u" and int(np.asarray(value).max(initial=0)) >= 2**63:
            dtype = "uint64"
        array = ["array", dtype, value.shape, np.asarray(value, _DTYPES[dtype]).tobytes()]
        return ["column", array] if type(value) is Column else array
    if isinstance(value, Mapping):
        # A set would arrive as a list, which cannot be a key.
        pairs = ((tuple(key) if isinstance(key, (frozenset, range)) else key, part) for key, part in value.items())
        found = ["dict", *(flatten(each, generators, depth + 1) for pair in pairs for each in pair)]
        return ["labelled", found, value.is_frame, value.has_named_rows] if isinstance(value, Labelled) else found
    if isinstance(value, Date):
        return ["date", "".join(value)]
    if isinstance(value, Arranged):
        return ["arranged", flatten(value.value, generators, depth + 1), value.order, value.labels]
    if tensor_library(value):
        return ["tensor", *map(flatten, tensor_parts(value))]
    if isinstance(value, np.random.Generator) and generators:
        return ["generator", flatten(value.bit_generator.state)]
    if is_table(value):
        return ["table", *(flatten(part, generators, depth + 1) for part in table_parts(value))]
    try:
        return flatten(_simpler(value), generators, depth + 1)
    except OverflowError as error:
        raise NotPlainData("a number that is too large for a float") from error


def _simpler(value: Any) -> Any:
    """The same in Python's or numpy's own types. Another library gets its line here."""
    if isinstance(value, (np.ndarray, np.bool_, np.datetime64)):
        return (value.astype("datetime64[us]") if value.dtype.kind == "M" else value).tolist()
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, (numbers.Real, Decimal)):
        return float(value)
    if isinstance(value, str):
        return "".join(value)
    if is_from_pandas(value):
        return without_pandas(value)
    if isinstance(value, datetime.date):
        return Date.of(value)
    if isinstance(value, numbers.Complex) or hasattr(type(value), "__array__"):
        try:
            return np.asarray(value)
        except Exception as error:
            raise NotPlainData(f"a value of type {type(value).__name__} that gives no array ({error})") from error
    raise NotPlainData(f"a value of type {type(value).__name__}, which is not made of numbers, arrays and lists")


def restore(item: Any, receiver: Receiver = Receiver.ENGINE, depth: int = 0) -> Any:
    """A malformed `item` raises one of the usual errors."""
    if type(item) in _SCALARS:
        return item
    if type(item) is not list or depth > MAX_DEPTH:
        raise ValueError("not a tagged list, or too deep")
    tag = item[0]
    if tag == "array":
        _, dtype, shape, data = item
        for length in shape:
            if type(length) is not int or length < 0:
                raise ValueError("bad shape")
        # An empty array could claim any other length, and a sum over it would allocate that much.
        if len(shape) > 64 or (not data and math.prod(filter(None, shape)) > MAX_BYTES):
            raise ValueError("bad shape")
        return np.frombuffer(data, _DTYPES[dtype]).reshape(shape).copy()
    if tag in ("list", "tuple"):
        parts = [part if type(part) in _SCALARS else restore(part, receiver, depth + 1) for part in item[1:]]
        return parts if tag == "list" else tuple(parts)
    return _restore_other(item, receiver, depth)


def _restore_other(item: list[Any], receiver: Receiver, depth: int) -> Any:
    tag, for_an_answer = item[0], receiver is Receiver.ANSWER
    if tag == "integer":
        return int(item[1], 16)
    if tag == "short" and item[1] in _SHORT_FLOATS.values():
        number = ShortFloat(item[2])
        number.dtype = _DTYPES[item[1]]
        return number.dtype.type(number) if for_an_answer else number
    if tag == "table":
        return (pandas_table if for_an_answer else plain_table)(*(restore(part, depth=depth + 1) for part in item[1:]))
    parts = [restore(part, receiver, depth + 1) for part in item[1:]]
    if tag == "dict" and len(parts) % 2 == 0:
        return dict(zip(parts[::2], parts[1::2]))
    if tag == "labelled":
        return Labelled.of(*parts)
    if tag == "column":
        return np.asarray(parts[0], parts[0].dtype).view(Column)
    if tag == "date":
        return datetime.datetime.fromisoformat(parts[0]) if for_an_answer else Date(parts[0])
    if tag == "arranged":
        return Arranged(*parts)
    if tag == "tensor" and parts[0] in TENSOR_LIBRARIES and isinstance(parts[-1], np.ndarray):
        return as_tensor(*parts) if for_an_answer or (receiver and parts[0] in sys.modules) else parts[-1]
    if tag == "generator" and for_an_answer:
        rng = np.random.default_rng(0)
        rng.bit_generator.state = parts[0]
        return rng
    raise ValueError("unknown tag")


def exact_array(value: Any) -> np.ndarray | None:
    """`value` as an array that has lost no digit, or None if it is ragged or holds anything but numbers."""
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError):
        return None
    if array.dtype.kind == "O":
        return array if all(isinstance(each, (numbers.Number, np.bool_)) for each in array.flat) else None
    if array.dtype.kind == "f" and isinstance(value, (list, tuple)) and (abs(array) >= 2.0**63).any():
        # numpy makes floats of a list whose integers fit no one type.
        return np.array(value, dtype=object)
    return array if array.dtype.kind in "biufc" else None


def nearest_float(number: Any) -> float | complex:
    try:
        return complex(number) if isinstance(number, (complex, np.complexfloating)) else float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def as_numbers(value: Any) -> np.ndarray | None:
    """`value` as an array of floats or complex numbers, or None if it is ragged or holds anything else."""
    array = exact_array(value)
    if array is None or array.dtype.kind == "c":
        return array
    if array.dtype.kind == "O":
        return np.array([nearest_float(each) for each in array.flat]).reshape(array.shape)
    return array.astype(float)


def real_array(value: Any) -> np.ndarray | None:
    array = as_numbers(value)
    return None if array is None or array.dtype.kind == "c" else array


def all_numbers(value: Any) -> np.ndarray:
    """All the real numbers in a result, in one row."""
    if isinstance(value, (tuple, list, dict)):
        return np.concatenate([np.empty(0), *map(all_numbers, _members(value).values())])
    array = real_array(value)
    return np.empty(0) if array is None else array.ravel()


def _members(value: Any) -> dict[Any, Any]:
    return dict(enumerate(value)) if isinstance(value, (tuple, list)) else value if isinstance(value, dict) else {}


def parts_of(value: Any) -> dict[Any, Any] | None:
    """The members of a result that is not one array, by their place or key."""
    has_parts = isinstance(value, (dict, tuple)) or (isinstance(value, list) and exact_array(value) is None)
    return _members(value) if has_parts else None


def part_at(value: Any, path: ResultPath) -> Any:
    """None if there is no such part."""
    for key in path:
        value = _members(value).get(key)
    return value


def parts_by_path(value: Any, depth: int = 3) -> Iterator[tuple[ResultPath, Any]]:
    """`value` and its members, each after the keys that lead to it."""
    yield (), value
    for key, member in _members(value).items() if depth else ():
        yield from (((key, *path), part) for path, part in parts_by_path(member, depth - 1))


def mapped(value: Any, alter: Callable[[Any], Any], alters_keys: bool = False) -> Any:
    """New containers, with all else in them altered."""
    if type(value) in (list, tuple, set, frozenset, deque):
        return type(value)([mapped(part, alter, alters_keys) for part in value])
    if type(value) is dict:
        return {
            mapped(key, alter) if alters_keys else key: mapped(part, alter, alters_keys) for key, part in value.items()
        }
    return alter(value)


# ----------------------------------------------------------------------------------------------------------------------
# Patterns in the shape of a wrong array, in the order of its entries, and in which of them are wrong.

ENOUGH_EVIDENCE = 3


class Pattern(NamedTuple):
    """Something true of one result. The phrases follow "Your result", and only `particular` has numbers in it."""

    cause: Cause
    general: str
    evidence: int
    particular: str = ""
    value: str = ""
    """A number that must be the same in all cases."""
    fitted: int = 0
    """The evidence that went into finding `value`, and so proves nothing."""
    is_vague: bool = False
    factor: str = ""


def evidence_in(values: np.ndarray) -> int:
    """How hard these numbers are to hit by chance. One like 0.7316 is enough; 1 and 0.5 turn up everywhere."""
    distinct = np.unique(values[np.isfinite(values)])
    nonzero = distinct[abs(distinct) > 1e-300]
    unusual = (abs(nonzero * 20 - np.round(nonzero * 20)) > 1e-6) | (abs(nonzero) > 20)
    return int(nonzero.size + 2 * unusual.sum() + 2 * (values.size >= 6 and distinct.size > 1))


def same_numbers(first: np.ndarray, second: np.ndarray) -> bool:
    if np.shape(first) != np.shape(second):
        return False
    scale = np.max(abs(second), initial=0, where=np.isfinite(second))
    close = np.isfinite(second) & (abs(first - second) <= 1e-7 * abs(second) + 1e-12 * scale)
    return bool((close | (first == second)).all())


def lengths_in(arguments: dict[str, np.ndarray]) -> dict[str, int]:
    """The length of each axis of each argument, by the expression that gives it."""
    return {
        f"{name}.shape[{axis}]" if axis else f"len({name})": length
        for name, array in arguments.items()
        for axis, length in enumerate(array.shape)
    }


def slice_name(axis: int, ndim: int) -> str:
    return "entry" if ndim == 1 else ("row", "column")[axis] if ndim == 2 else f"slice along axis {axis}"


def _slices_along(axis: int, ndim: int) -> str:
    return "entries" if ndim == 1 else ("rows", "columns")[axis] if ndim == 2 else f"slices along axis {axis}"


def patterns_of_shape(got: np.ndarray, expected: np.ndarray, arguments: dict[str, np.ndarray]) -> Iterator[Pattern]:
    evidence = evidence_in(expected)
    if got.shape == expected.shape:
        # Nearly right numbers in a symmetric array would pass for reordered ones.
        if not same_numbers(got, expected):
            yield from _reordered(got, expected, evidence)
        return
    shapes = f": its shape is {got.shape}, where {expected.shape} is due"
    if same_numbers(got.squeeze(), expected.squeeze()) and got.ndim != expected.ndim:
        general = (
            f"has the right numbers, but {'has a spare' if got.ndim > expected.ndim else 'lacks an'} axis of length 1"
        )
        yield Pattern(Cause.AXIS, general, ENOUGH_EVIDENCE, general + shapes)
    yield from _reordered(got, expected, evidence)
    if same_numbers(got.ravel(), expected.ravel()):
        general = "has the right numbers in another shape"
        yield Pattern(Cause.AXIS, general, evidence, general + shapes)
    yield from _reduced(got, expected, "is the {how} of the right one{along}", "is only the diagonal of the right one")
    yield from _reduced(expected, got, "has too many numbers: the right one is their {how}{along}", _ON_THE_DIAGONAL)
    for axis, (end, at) in itertools.product(range(expected.ndim), (("last", -1), ("first", 0))):
        if got.ndim == expected.ndim - 1 and got.size < expected.size and same_numbers(got, expected.take(at, axis)):
            general = f"is only the {end} of the right one's {_slices_along(axis, expected.ndim)}"
            yield Pattern(Cause.AXIS, general, evidence_in(got))
    yield from _cut(got, expected, "is right as far as it goes, but lacks {what}")
    yield from _cut(expected, got, "holds the right one, but has more {what}", extra=True)
    yield from _wrong_lengths(got, expected, lengths_in(arguments))


_ON_THE_DIAGONAL = "is a matrix with the right numbers on its diagonal, as when each entry is paired with every other"


def _reordered(got: np.ndarray, expected: np.ndarray, evidence: int) -> Iterator[Pattern]:
    if got.size != expected.size or not same_numbers(np.sort(got, axis=None), np.sort(expected, axis=None)):
        return
    if got.ndim == 2 and same_numbers(got, expected.T):
        yield Pattern(Cause.TRANSPOSE, "is the transpose of the right one", evidence)
    for order in itertools.permutations(range(expected.ndim)) if 2 < expected.ndim <= 5 else ():
        if same_numbers(got, expected.transpose(order)):
            yield Pattern(Cause.TRANSPOSE, "has the right numbers, with its axes in another order", evidence)
    for axis in range(got.ndim) if got.shape == expected.shape else ():
        slices = _slices_along(axis, got.ndim)
        if same_numbers(got, np.flip(expected, axis)):
            yield Pattern(Cause.ORDER, f"has the right {slices} in reverse order", evidence)
        for shift, way in ((1, "late"), (-1, "early")):
            if same_numbers(got, np.roll(expected, shift, axis)):
                yield Pattern(Cause.ORDER, f"has the right {slices}, each one place too {way}", evidence)
    # Any two arrays of labels or of zeros and ones may hold the same numbers.
    if len(np.unique(expected)) * 2 > expected.size:
        for axis in range(got.ndim) if got.shape == expected.shape and got.ndim > 1 else ():
            ours, theirs = (np.moveaxis(each, axis, 0).reshape(each.shape[axis], -1) for each in (got, expected))
            if same_numbers(ours[np.lexsort(ours.T)], theirs[np.lexsort(theirs.T)]):
                yield Pattern(Cause.ORDER, f"has the right {_slices_along(axis, got.ndim)} in another order", evidence)
        if not same_numbers(got.ravel(), expected.ravel()):
            also = "" if got.shape == expected.shape else " and shape"
            yield Pattern(Cause.ORDER, f"has the right numbers in another order{also}", evidence)


def _reduced(small: np.ndarray, large: np.ndarray, phrase: str, diagonal: str) -> Iterator[Pattern]:
    if small.size >= large.size or not small.size:
        return
    evidence = evidence_in(small)
    if large.ndim == 2 and large.shape[0] == large.shape[1] and same_numbers(small.ravel(), np.diag(large)):
        yield Pattern(Cause.AXIS, diagonal, evidence)
    for how, reduce in (("sum", np.sum), ("mean", np.mean)):
        for axis in (None, *range(large.ndim)):
            if same_numbers(small.squeeze(), np.squeeze(reduce(large, axis=axis))):
                along = "" if axis is None else f" along axis {axis}"
                yield Pattern(Cause.AXIS, phrase.format(how=how, along=along), evidence)


def _cut(small: np.ndarray, large: np.ndarray, phrase: str, extra: bool = False) -> Iterator[Pattern]:
    if small.ndim != large.ndim or not small.size or any(np.greater(small.shape, large.shape)):
        return
    evidence, spare = evidence_in(small), np.subtract(large.shape, small.shape)
    axes = np.flatnonzero(spare)
    slices = _slices_along(int(axes[0]), small.ndim) if len(axes) == 1 else "entries"
    for where, starts in (("at the end", 0 * spare), ("at the start", spare), ("at both ends", spare // 2)):
        block = large[tuple(slice(start, start + length) for start, length in zip(starts, small.shape))]  # noqa: B905
        if same_numbers(small, block) and (where != "at both ends" or starts.any()):
            yield Pattern(Cause.EXTENT, phrase.format(what=f"{slices} {where}"), evidence)
    if small.ndim == 1:
        rest = iter(large.tolist())
        if all(any(abs(value - other) <= 1e-7 * abs(value) for other in rest) for value in small.tolist()):
            general = "has the right entries, with others among them" if extra else "has only some of the right entries"
            yield Pattern(Cause.EXTENT, general, evidence - 1)


def _wrong_lengths(got: np.ndarray, expected: np.ndarray, lengths: dict[str, int]) -> Iterator[Pattern]:
    if not got.size:
        yield Pattern(Cause.EXTENT, "is empty", ENOUGH_EVIDENCE)
    if got.ndim != expected.ndim:
        return
    axes = np.flatnonzero(np.not_equal(got.shape, expected.shape))
    for axis in axes if len(axes) == 1 else ():
        ours, due = got.shape[axis], expected.shape[axis]
        slices = _slices_along(int(axis), got.ndim)
        if abs(ours - due) == 1:
            yield Pattern(Cause.EXTENT, f"has one too {'many' if ours > due else 'few'} {slices}", 2)
        for first, second in itertools.permutations(lengths, 2):
            if (lengths[first], lengths[second]) == (ours, due):
                general = f"has `{first}` {slices}, where `{second}` are due"
                yield Pattern(Cause.EXTENT, general, 2)


def patterns_of_place(got: np.ndarray, expected: np.ndarray, right: np.ndarray) -> Iterator[Pattern]:
    """Which entries are wrong, when the others are right."""
    if not got.ndim:
        return
    wrong, evidence = ~right, evidence_in(expected[right])
    regions: list[tuple[str, np.ndarray]] = []
    index = np.indices(got.shape, sparse=True)
    if got.ndim == 2 and got.shape[0] == got.shape[1]:
        rows, columns = np.indices((len(got), len(got)))
        regions += [("on the diagonal", rows == columns), ("off the diagonal", rows != columns)]
        regions += [("above the diagonal", rows < columns), ("below the diagonal", rows > columns)]
    for axis, length in enumerate(got.shape):
        one = slice_name(axis, got.ndim)
        for end, at in (("first", 0), ("last", length - 1)):
            regions.append((f"in its {end} {one}", index[axis] == at))
    for where, region in regions:
        inside = np.broadcast_to(region, got.shape)
        # A region in which most entries are right does not describe the fault.
        if not wrong[~inside].any() and wrong[inside].mean() > 0.6:
            yield Pattern(Cause.PLACE, f"is wrong only {where}", min(evidence, int((~inside).sum()) + 1))
    if got.ndim >= 2 and min(got.shape[-2:]) > 2 and not wrong[..., 1:-1, 1:-1].any() and wrong.sum() > 3:
        yield Pattern(Cause.PLACE, "is wrong only on the border", evidence_in(expected[..., 1:-1, 1:-1]) - 6)
    for what, region in (("0", expected == 0), ("negative", expected < 0), ("positive", expected > 0)):
        if (wrong == region).all():
            yield Pattern(
                Cause.SIGN_OF_RIGHT_RESULT,
                f"is wrong just where the right one is {what}",
                min(evidence, int(wrong.sum()) - 1),
            )
    for axis in range(got.ndim) if got.ndim > 1 else ():
        by_slice = np.moveaxis(wrong, axis, 0).reshape(got.shape[axis], -1)
        bad = by_slice.any(axis=1)
        if not bad.all() and by_slice[bad].mean() > 0.6 and by_slice.shape[1] > 1:
            slices, listed = _slices_along(axis, got.ndim), ", ".join(map(str, np.flatnonzero(bad)[:6]))
            general = f"is wrong in some {slices}, and right in the others"
            particular = f"{general} (here wrong at index {listed}{', ...' if bad.sum() > 6 else ''})"
            yield Pattern(Cause.PLACE, general, evidence_in(np.compress(~bad, expected, axis)), particular)


# ----------------------------------------------------------------------------------------------------------------------
# The notebook's last cell.

def progress() -> None:
    """Print where each exercise stands, by the last run of its check."""
    session = Session.of(sys._getframe(1).f_globals)
    verdicts = {name: session.verdict(name) for name in session.exercises}
    passed = [name for name, verdict in verdicts.items() if verdict and not verdict.problem]
    print(f"Progress: {len(passed)} of {len(verdicts)} exercises pass their checks.\n")
    for name, verdict in verdicts.items():
        if changed := session.changed_since_check(name):
            sign, state = "?", f"{'' if name in changed else f'`{changed[0]}` has '}changed since its check was run"
        elif verdict is None:
            sign, state = "?", "not checked yet"
        elif verdict.problem:
            sign, state = "·" if verdict.is_blank else "✗", textwrap.shorten(verdict.problem, 70, placeholder=" ...")
        else:
            sign, state = "✓", "only its form is checked here" if session.about(name).get("secret") else ""
        print(f"  {sign} {name:{max(map(len, verdicts))}}  {state}".rstrip())
    if written := session.record.get("written"):
        print(
            f"\nThere {'is also a question' if written == 1 else f'are also {written} questions'} that a person marks.",
            end="",
        )
    print("\nHidden checks give the marks. Before you hand in, restart the kernel, run all cells and save.")


# ----------------------------------------------------------------------------------------------------------------------
# The form of a formula, a value and a choice. Nothing here knows an answer, so no amount of trying can find one.

FORMULA_RULE = "A formula is one closed-form expression of its symbols, with no loops, search or other exercises"
_MAX_NAMED_PARTS = 8
# Helpers that call each other more often than this can iterate.
_MAX_HELPER_CALLS = 12
# What one writes on paper. Nothing here lays out a grid, finds a root or picks an index.
_ELEMENTARY_NAMES = """
    pi e tau inf nan euler_gamma sqrt cbrt square pow power float_power reciprocal hypot abs absolute fabs sign copysign
    exp exp2 expm1 log log2 log10 log1p logaddexp sin cos tan sinh cosh tanh degrees radians deg2rad rad2deg
    asin acos atan atan2 asinh acosh atanh arcsin arccos arctan arctan2 arcsinh arccosh arctanh
    factorial comb perm gamma lgamma erf erfc floor ceil round trunc mod fmod gcd heaviside
    min max minimum maximum fmin fmax clip where add subtract multiply divide true_divide negative real imag conj
    sum fsum prod mean var std dot vdot inner outer matmul multi_dot einsum tensordot kron cross trace diag diagonal
    linalg inv pinv solve lstsq det slogdet norm matrix_power T mT transpose matrix_transpose swapaxes tril triu
    eye identity ones zeros full ones_like zeros_like full_like stack hstack vstack column_stack concatenate block
    array asarray atleast_1d atleast_2d reshape ravel flatten squeeze expand_dims newaxis copy astype item
    shape size ndim len int float bool complex float32 float64 int64 dtype ndarray
    all any isclose allclose isinstance print NotImplementedError ValueError
"""
ELEMENTARY = frozenset(_ELEMENTARY_NAMES.split())
_FUNCTIONS = (ast.FunctionDef, ast.Lambda)
_REPEATING = (ast.For, ast.While, ast.comprehension)
_STATEMENTS = (
    ast.FunctionDef,
    ast.Return,
    ast.Assign,
    ast.AnnAssign,
    ast.AugAssign,
    ast.Expr,
    ast.If,
    ast.Assert,
    ast.Raise,
    ast.Pass,
)


Meaning = Union[None, bool, str]
"""Of a name in a formula: None if the notebook does not set it, a helper's source, or else whether it is elementary."""


def formula_problem(source: str, meaning_of: Callable[[str], Meaning] = lambda name: None) -> str:
    """Why the definition in `source` is no closed form, or "". A helper, inside it or not, must be one too."""
    waiting, helpers = [("", source)], {}
    for name, text in waiting:
        definition = ast.parse(textwrap.dedent(text)).body[-1]
        function = definition.value if isinstance(definition, ast.Assign) else definition
        if not isinstance(function, _FUNCTIONS):
            return f"it is not written as a function. {FORMULA_RULE}"
        helpers.update({name: function, **_inner_helpers(function)})
        outer: list[str] = []
        if found := _departure(function, meaning_of, outer):
            return f"{f'in its helper `{name}`, ' if name else ''}{found}. {FORMULA_RULE}"
        waiting += [(each, str(meaning_of(each))) for each in dict.fromkeys(outer) if each not in dict(waiting)]
    calls = [helpers.pop("")]
    for function in calls:
        calls += [helpers[name] for name in _called_by(function) if name in helpers]
        if len(calls) > _MAX_HELPER_CALLS + 1:
            return f"its helpers are called more than {_MAX_HELPER_CALLS} times, or call themselves. {FORMULA_RULE}"
    return ""


def _inner_helpers(function: ast.FunctionDef | ast.Lambda) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for node in list(ast.walk(function))[1:]:
        if isinstance(node, ast.FunctionDef):
            found.setdefault(node.name, node)
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda):
            found.setdefault(ast.unparse(node.targets), node.value)  # type: ignore[arg-type]
    return found


def _called_by(function: ast.AST) -> list[str]:
    """The names that its own statements call, and not those of the functions that it defines."""
    nodes = list(ast.iter_child_nodes(function))
    for node in nodes:
        nodes += [] if isinstance(node, _FUNCTIONS) else ast.iter_child_nodes(node)
    return [node.func.id for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)]


def _departure(function: ast.FunctionDef | ast.Lambda, meaning_of: Callable[[str], Meaning], outer: list[str]) -> str:
    """The helpers that it takes from the notebook are added to `outer`."""
    everything = list(ast.walk(function))
    hints = {part for node in everything for field in ("annotation", "returns") for part in _under(node, field)}
    nodes = [node for node in everything[1:] if node not in hints]
    inner = _inner_helpers(function)
    if any(getattr(node, "decorator_list", None) for node in everything):
        return "it has a decorator"
    if any(isinstance(node, _REPEATING) for node in nodes):
        return "it has a loop"
    if not all(map(str.isidentifier, inner)) or sum(isinstance(node, _FUNCTIONS) for node in nodes) > len(inner):
        return "it has a function with no name of its own"
    stored = [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    if len(stored) > _MAX_NAMED_PARTS:
        return f"it has more than {_MAX_NAMED_PARTS} named parts"
    # A helper's parameter or variable may bear the name of something else that the formula uses.
    hidden = {node for each in inner.values() for node in ast.walk(each)}
    own = {*inner, *stored, *(node.arg for node in nodes if isinstance(node, ast.arg))}
    shared = {*inner, *(getattr(node, "arg", None) or node.id for node in nodes if node not in hidden and _binds(node))}  # type: ignore[attr-defined]
    # A module goes by whatever name it was imported under, so only what is taken from it counts.
    owners = {node.value for node in nodes if isinstance(node, ast.Attribute)}
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    for node in nodes:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            modules = [str(node.module)] if isinstance(node, ast.ImportFrom) else [each.name for each in node.names]
            taken = {each.name for each in node.names} if isinstance(node, ast.ImportFrom) else set()
            if not all(map(is_mathematics, modules)) or taken - ELEMENTARY:
                return f"it has `{ast.unparse(node)}`"
            shared.update(each.asname or each.name for each in node.names)
        elif isinstance(node, ast.stmt) and not isinstance(node, _STATEMENTS):
            return f"it has a {type(node).__name__} statement"
        elif isinstance(node, ast.Attribute) and (node.attr not in ELEMENTARY or isinstance(node.ctx, ast.Store)):
            return f"it uses `{getattr(node.value, 'id', '')}.{node.attr}`"
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            is_own = node.id in shared or (node in hidden and node.id in own and node not in called)
            meaning = True if is_own else meaning_of(node.id)
            if (node.id in inner or isinstance(meaning, str)) and node not in called:
                return f"it hands on the function `{node.id}`"
            if meaning is False or (meaning is None and node.id not in ELEMENTARY and node not in owners):
                symbols = ", ".join(f"`{each.arg}`" for each in function.args.args)
                return f"it uses `{node.id}`" + f", which is not among its symbols ({symbols})" * bool(symbols)
            outer += [node.id] * isinstance(meaning, str)
    return ""


def _under(node: ast.AST, field: str) -> list[ast.AST]:
    return list(ast.walk(getattr(node, field))) if getattr(node, field, None) else []


def _binds(node: ast.AST) -> bool:
    return isinstance(node, ast.arg) or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))


def is_mathematics(module: str) -> bool:
    return module in ("math", "numpy", "numpy.linalg")


def _held_formula_problem(function: Any, exercises: Container[str]) -> str:
    """`formula_problem` for a function that a kernel holds. Where its source is out of reach, nothing is found."""
    if not inspect.isfunction(function):
        return f"it is not written as a function. {FORMULA_RULE}"

    def meaning_of(name: str) -> Meaning:
        if name not in function.__globals__:
            return None
        value = function.__globals__[name]
        if inspect.ismodule(value):
            return is_mathematics(value.__name__)
        if inspect.isfunction(value) and value.__globals__ is function.__globals__:
            return name not in exercises and inspect.getsource(value)
        return any(
            value is vars(module).get(each, ELEMENTARY) for module in (math, np, np.linalg) for each in ELEMENTARY
        )

    try:
        return formula_problem(inspect.getsource(function), meaning_of)
    except (OSError, SyntaxError):
        return ""


def shape_words(shape: tuple[int, ...]) -> str:
    return f"an array of shape {shape}" if shape else "one number"


def numbers_of(value: Any) -> np.ndarray | None:
    """A value that is a number or an array of them. None for anything else, such as a table."""
    try:
        value = plain(value)
    except NotPlainData:
        return None
    return None if isinstance(value, (Labelled, Column)) else as_numbers(value)


def sort_of(value: Any) -> str:
    """What a value that is no array of numbers is, in words that give nothing of it away."""
    if is_table(value):
        return "a DataFrame" if value.ndim == 2 else "a Series"
    if isinstance(value, (str, dict)):
        return "a string" if isinstance(value, str) else "a dict"
    return "a list" if isinstance(value, Collection) else f"a value of type {type(value).__name__}"


def _shape_problem(value: Any, shape: tuple[int, ...]) -> str:
    try:
        array = as_numbers(plain(value))
    except NotPlainData:
        array = None
    if isinstance(value, str):
        return f"expected {shape_words(shape)}, got text; leave out the quotes"
    if array is None:
        return f"expected {shape_words(shape)}, got {'None' if value is None else 'a ' + type(value).__name__}"
    return "" if array.shape == shape else f"expected {shape_words(shape)}, got {shape_words(array.shape)}"


def letters_in(answer: Any) -> str:
    """The options that an answer names, in order: "AC" for ["c", "a"], "A, C" or "(a) and (c)". "?" if it is no text."""
    parts = list(answer) if isinstance(answer, (list, tuple, set, frozenset, np.ndarray)) else [answer]
    if not all(isinstance(part, str) for part in parts):
        return "?"
    words = "".join([letter if letter.isalnum() else " " for letter in " ".join(parts).upper()]).split()
    return "".join(sorted(set("".join([word for word in words if word != "AND"]))))


def choice_words(options: str, several: bool) -> str:
    span = f"{options[0]} to {options[-1]}"
    return f"a list of all that apply from {span}, each in quotes" if several else f"one letter from {span}, in quotes"


def _choice_problem(answer: Any, options: str, several: bool) -> str:
    chosen = letters_in(answer)
    if set(chosen) <= set(options) and (several or len(chosen) == 1):
        return ""
    return f"expected {choice_words(options, several)}, got {repr(answer)[:60]}"


def form_problem(
    name: str,
    answer: Any,
    exercises: Container[str],
    kind: str,
    at: Any = (),
    shape: tuple[int, ...] = (),
    options: str = "",
    several: bool = False,
    sort: str = "",
) -> str | None:
    """What is wrong with the form of the answer to `name`, if anything. A formula is tried `at` these arguments."""
    if answer is ...:
        raise NotImplementedError(name)
    if kind == "choice":
        return _choice_problem(answer, options, several) or None
    if sort:
        is_alike = {sort, sort_of(answer)} <= {"a Series", "a list", "a dict"} or sort == sort_of(answer)
        return None if is_alike else f"expected {sort}, got {sort_of(answer)}"
    if kind == "value":
        return _shape_problem(answer, shape) or None
    arguments = [np.array(each) if isinstance(each, list) else each for each in at]
    return _held_formula_problem(answer, exercises) or _shape_problem(answer(*arguments), shape) or None


# ----------------------------------------------------------------------------------------------------------------------
# Small pieces of wording that the notebook's checks and the marker share.

def describe(value: Any) -> str:
    """A few words on what kind of thing `value` is."""
    if value is None:
        return "None"
    if isinstance(value, Labelled):
        return (
            f"a table with the columns {cut(str(list(value)), 80)}" if value.is_frame else f"a series of {len(value)}"
        )
    if isinstance(value, np.ndarray) and value.ndim:
        return f"an array of shape {value.shape}"
    if isinstance(value, (tuple, list, set, frozenset)):
        return f"a {type(value).__name__} of {len(value)}"
    return f"a value of type {type(value).__name__}" if exact_array(value) is None else "a single number"


def wrong_form(result: Any) -> str:
    return f"the result does not have the form that the stub describes (got {describe(result)})"


def in_words(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 3]}..."


# ----------------------------------------------------------------------------------------------------------------------
# Lining up the rows of a table with those of the right one.

class Rows(NamedTuple):
    """A table by its columns. A Series has one, which is called None."""

    labels: list[Any]
    columns: dict[Any, Any]
    are_named: bool = False

    @classmethod
    def of(cls, value: Any, like: Rows | None = None) -> Rows | None:
        """A dict, a list or an array may stand for the table that it is `like`. None for what cannot be a table."""
        is_frame = getattr(value, "is_frame", isinstance(value, dict) and bool(like and None not in like.columns))
        columns = dict(value) if is_frame else {None: value}
        array = None if isinstance(value, dict) else exact_array(value)
        if array is not None and array.ndim == 2:
            columns = dict(enumerate(array.T))
        first: Any = next(iter(columns.values()), [])
        if not all(isinstance(each, (dict, list, tuple)) or np.ndim(each) == 1 for each in columns.values()):
            return None
        if any(len(each) != len(first) for each in columns.values()):
            return None
        labels = list(first if isinstance(first, dict) else range(len(first)))
        listed = {name: list(each.values()) if isinstance(each, dict) else each for name, each in columns.items()}
        return cls(labels, listed, isinstance(value, Labelled) and value.has_named_rows)

    def taken(self, places: list[int]) -> Rows:
        columns = {name: [each[place] for place in places] for name, each in self.columns.items()}
        return Rows([self.labels[place] for place in places], columns, self.are_named)

    def in_any_order(self, names: list[Any], groups: list[list[int]]) -> Rows:
        """With each group of places sorted by these columns, so that two tables with the same rows there line up."""

        def key(entry: Any) -> tuple[float, str]:
            number = real_array(entry)
            is_number = number is not None and not number.ndim and not np.isnan(number)
            return (float(f"{float(entry):.5g}"), "") if is_number else (0.0, repr(entry))

        places = np.arange(len(self.labels))
        for group in groups:
            places[group] = sorted(group, key=lambda row: [key(self.columns[each][row]) for each in names])
        return self.taken(places.tolist())

    def sorted_by(self) -> list[tuple[Any, int]]:
        """Each column of numbers that only rises or only falls, with the sign of its direction."""
        found = []
        for name, column in self.columns.items():
            numbers = real_array(column)
            steps = np.diff(numbers[~np.isnan(numbers)]) if numbers is not None and numbers.ndim == 1 else np.empty(0)
            found += [(name, sign) for sign in (1, -1) if steps.any() and (sign * steps >= 0).all()]
        return found

    def ties(self) -> list[list[int]]:
        """The places of rows that tie in the column by which the table is sorted, unless another column breaks ties."""
        ranks = np.array([self.columns[name] for name, _ in self.sorted_by()], float).T
        runs = [list(run) for _, run in itertools.groupby(range(len(ranks)), lambda row: ranks[row].tobytes())]
        ties = [run for run in runs if run[1:]]

        def orders_them(column: Any) -> bool:
            with contextlib.suppress(TypeError, ValueError):
                pairs = [(column[row], column[row + 1]) for tie in ties for row in tie[:-1]]
                return any(a < b for a, b in pairs) != any(a > b for a, b in pairs)
            return False

        # In a few ties some column is in order by chance. Their row numbers then show that they were left as they came.
        are_as_they_came = not self.is_sorted_by_label and orders_them(self.labels)
        return ties if are_as_they_came or not any(map(orders_them, self.columns.values())) else []

    @property
    def is_sorted_by_label(self) -> bool:
        """As `groupby` leaves it, for no reason of the exercise's. Dates are sorted for a reason."""
        try:
            return self.labels == sorted(self.labels) and not any(isinstance(each, Date) for each in self.labels)
        except TypeError:
            return False


# ----------------------------------------------------------------------------------------------------------------------
# Patterns in the values of a wrong array that has the right shape: a sign, a factor, an offset, a root or a log.

_NAMED_CONSTANTS = {
    "log 2": math.log(2),
    "log 10": math.log(10),
    "the square root of 2": math.sqrt(2),
    "π": math.pi,
    "2π": 2 * math.pi,
    "the square root of 2π": math.sqrt(2 * math.pi),
    "log 2π": math.log(2 * math.pi),
    "half of log 2π": math.log(2 * math.pi) / 2,
}
_FUNCTIONS_OF_RIGHT: list[tuple[Cause, str, Callable[[np.ndarray], np.ndarray]]] = [
    (Cause.SIGN, "has the right size, but the wrong sign", np.negative),
    (Cause.FUNCTION, "is the absolute value of the right one", np.abs),
    (Cause.FUNCTION, "is the square of the right one", np.square),
    (Cause.FUNCTION, "is the square root of the right one", np.sqrt),
    (Cause.FUNCTION, "is the log of the right one", np.log),
    (Cause.FUNCTION, "is the exponential of the right one", np.exp),
    (Cause.FUNCTION, "is minus the log of the right one", lambda right: -np.log(right)),
    (Cause.FUNCTION, "is 1 over the right one", lambda right: 1 / right),
    (Cause.FUNCTION, "is 1 minus the right one", lambda right: 1 - right),
]


class _Result(NamedTuple):
    got: np.ndarray
    expected: np.ndarray
    fits: Callable[[np.ndarray], bool]
    """Whether a model gives `got`."""
    evidence: int
    quantities: dict[str, float]


def patterns_of_value(
    got: np.ndarray, expected: np.ndarray, right: np.ndarray, arguments: dict[str, np.ndarray]
) -> Iterator[Pattern]:
    if not np.isfinite(got[~right]).all():
        return
    finite = np.isfinite(expected)
    gaps = np.where(finite, abs(got - expected), 0)
    gap, worst = gaps.max(initial=0), gaps.argmax()

    def fits(model: np.ndarray) -> bool:
        # Most models fail at the worst entry, which is quick to see.
        if np.shape(model) != got.shape or (gap and not abs(model.flat[worst] - got.flat[worst]) <= 1e-3 * gap):
            return False
        # The model has to account for the error, however small that is.
        return same_numbers(got, model) and bool(np.max(abs(got - model), initial=0, where=finite) <= 1e-3 * gap)

    evidence = min(evidence_in(expected[~right]), evidence_in(got[~right]) + 1) + 2 * bool((~right).sum() >= 6)
    if not got.any():
        yield Pattern(
            Cause.CONSTANT, "is 0 everywhere" if got.ndim else "is 0", 2 + (got.size > 2), is_vague=not got.ndim
        )
    for name, argument in arguments.items():
        if fits(argument):
            yield Pattern(Cause.ARGUMENT, f"is the same as the argument `{name}`", evidence)
    for cause, general, function in _FUNCTIONS_OF_RIGHT:
        if fits(function(expected)):
            yield Pattern(cause, general, evidence + (cause is Cause.SIGN))
    if fits(np.trunc(expected)):
        general = "is the right one without its fractional part, as `//` or an array of integers leaves it"
        yield Pattern(Cause.ROUNDING, general, evidence_in(got[~right]) + int((~right).sum() >= 3))
    for digits in range(7):
        # A person rounds a last 5 up, and numpy to the even digit.
        if fits(np.round(expected, digits)) or fits(np.round(expected * (1 + 1e-12), digits)):
            yield Pattern(Cause.ROUNDING, "is the right one, rounded", evidence_in(got[~right]) if digits != 1 else 1)
    if got.ndim == 2 and len(got) == got.shape[1] > 1 and same_numbers(got @ expected + 1, np.eye(len(got)) + 1):
        yield Pattern(Cause.FUNCTION, "is the inverse of the right matrix", evidence)
    if finite.all() and got.any():
        result = _Result(got, expected, fits, evidence, _quantities(arguments))
        yield from _factors(result)
        yield from _offsets(result)
        yield from _by_slice(got, expected, fits)
    yield from _vague(got, expected, right, float(gap))


def _quantities(arguments: dict[str, np.ndarray]) -> dict[str, float]:
    """The numbers of a call that a formula may have once too often, by the expression that gives each."""
    found: dict[str, float] = {name: float(array) for name, array in arguments.items() if not array.ndim}
    found.update(lengths_in(arguments))
    for name, array in arguments.items():
        if array.ndim > 1:
            found[f"{name}.size"] = array.size
        elif array.ndim:
            found.update({f"{name}.sum()": array.sum(), f"np.linalg.norm({name})": float(np.linalg.norm(array))})
    return {name: np.float64(value) for name, value in found.items()}


def _is_near(first: float, second: float) -> bool:
    return bool(abs(first - second) <= 1e-7 * abs(first))


def _factors(result: _Result) -> Iterator[Pattern]:
    got, expected, fits, evidence, quantities = result
    largest = np.argmax(abs(expected))
    factor = got.flat[largest] / expected.flat[largest]
    if not np.isfinite(factor):
        return
    for how, amount in (
        ("times 100", 100),
        ("times 2", 2),
        ("divided by 2", 0.5),
        ("divided by log 2", 1 / math.log(2)),
    ):
        if np.allclose(got, expected * amount, rtol=1e-3, atol=0):
            yield Pattern(Cause.NEAR, f"is close to the right one {how}", min(evidence, 2), is_vague=True)
    if not fits(factor * expected):
        return
    sign = ", and has the wrong sign" if factor < 0 else ""
    named: dict[str, float] = {"2": 2.0}
    expressions = {}
    for form, function in _FORMS_OF_FACTOR:
        for name, value in quantities.items():
            expressions[f"`{form.format(name)}`"] = form.format(name)
            named[f"`{form.format(name)}`"] = function(value)
        named.update(_NAMED_CONSTANTS)
    named.update({"4": 4, "100": 100})
    for name, value in named.items():
        for how, amount in (("times", abs(factor)), ("divided by", 1 / abs(factor))):
            if _is_near(amount, value):
                general, expression = f"is the right one {how} {name}{sign}", expressions.get(name, "")
                particular = expression and f"is the right one {how} {amount:.4g}, which here is {name}{sign}"
                # Many a ratio of two lengths is half or twice some length, so that takes a second case.
                fitted = evidence * (expression.startswith("2 *") or expression.endswith("/ 2"))
                yield Pattern(Cause.FACTOR, general, evidence, particular, "", fitted, factor=expression or repr(value))
    particular = f"is the right one times {factor:.{4 if abs(factor - 1) > 0.01 else 12}g}"
    yield Pattern(Cause.SCALE, "is the right one times a constant", evidence, particular, f"{factor:.7g}", fitted=3)
    particular += " here: every entry is off by the same factor"
    yield Pattern(
        Cause.SCALE, "is off by the same factor in every entry", evidence_in(np.unique(abs(expected))[:-1]), particular
    )


_FORMS_OF_FACTOR: list[tuple[str, Callable[[float], float]]] = [
    ("{0}", lambda n: n),
    ("{0} / ({0} - 1)", lambda n: n / (n - 1)),
    ("{0} - 1", lambda n: n - 1),
    ("2 * {0}", lambda n: 2 * n),
    ("{0} / 2", lambda n: n / 2),
    ("{0} ** 2", lambda n: n**2),
    ("np.sqrt({0})", np.sqrt),
    ("np.log({0})", np.log),
    ("({0} + 1) / {0}", lambda n: (n + 1) / n),
]


def _offsets(result: _Result) -> Iterator[Pattern]:
    got, expected, fits, evidence, quantities = result
    offset = (got - expected).flat[np.argmin(abs(expected))]
    if fits(expected + offset) and offset:
        how = "plus" if offset > 0 else "minus"
        constants = {"1": 1.0, **_NAMED_CONSTANTS}
        named = dict(constants)
        for name, value in quantities.items():
            named.update({f"`{name}`": value, f"`np.log({name})`": np.log(value)})
            named.update(
                {f"`{name}` times {each}": value * _NAMED_CONSTANTS[each] for each in ("log 2π", "half of log 2π")}
            )
        for name, value in named.items():
            for way, amount in (("plus", offset), ("minus", -offset)):
                if _is_near(amount, value):
                    particular = f"is the right one {way} {amount:.4g}, which here is {name}" * (name not in constants)
                    yield Pattern(Cause.OFFSET, f"is the right one {way} {name}", evidence, particular)
        particular = f"is the right one {how} {abs(offset):.4g}"
        yield Pattern(
            Cause.OFFSET, f"is the right one {how} a constant", evidence, particular, f"{offset:.4g}", fitted=3
        )
        particular += " here: every entry is off by the same amount"
        yield Pattern(
            Cause.OFFSET, "is off by the same amount in every entry", evidence_in(np.unique(expected)[1:]), particular
        )
    for name, value in _diagonal_offset(got, expected, fits):
        yield Pattern(Cause.OFFSET, name, evidence_in(np.diag(expected)[1:]), f"{name}, here {value:.4g}")


def _diagonal_offset(
    got: np.ndarray, expected: np.ndarray, fits: Callable[[np.ndarray], bool]
) -> Iterator[tuple[str, float]]:
    if got.ndim == 2 and len(got) == got.shape[1]:
        offset = got[0, 0] - expected[0, 0]
        if fits(expected + offset * np.eye(len(got))):
            yield "is off only on the diagonal, by the same amount in each entry", offset


def _by_slice(got: np.ndarray, expected: np.ndarray, fits: Callable[[np.ndarray], bool]) -> Iterator[Pattern]:
    for axis in (-1, 0)[: 2 if got.ndim == 2 else int(got.ndim > 2)]:
        one = "row" if axis else "column"
        at = np.expand_dims(np.argmax(abs(expected), axis), axis)
        ours, due = np.take_along_axis(got, at, axis), np.take_along_axis(expected, at, axis)
        # Each slice's largest entry fixes its factor, and only the other entries of wrong slices bear it out.
        evidence = evidence_in(expected[(abs(expected) != abs(due)) & (ours != due) & (got != 0)])
        if ours[due != 0].all() and fits(expected * np.where(due == 0, 1, ours / due)):
            yield Pattern(Cause.SCALE, f"is off by a factor that is the same within each {one}", evidence)
        if fits(expected + (ours - due)):
            yield Pattern(Cause.OFFSET, f"is off by an amount that is the same within each {one}", evidence)


def _vague(got: np.ndarray, expected: np.ndarray, right: np.ndarray, gap: float) -> Iterator[Pattern]:
    ours, due = got[~right], expected[~right]
    found = []
    if same_numbers(abs(got), abs(expected)) and same_numbers(ours, -due):
        found.append(
            Pattern(Cause.SOME_SIGNS, "has entries of the right size, but some have the wrong sign", evidence_in(due))
        )
    if got.size > 2 and (got == got.flat[0]).all():
        found.append(Pattern(Cause.CONSTANT, "has the same value in every entry", int(got.size) - 1))
    for axis, slices in enumerate(("rows", "columns")) if got.ndim == 2 else ():
        if got.shape[axis] > 1 and not np.ptp(got, axis=axis).any() and np.ptp(expected, axis=axis).any():
            found.append(Pattern(Cause.CONSTANT, f"has {slices} that are all the same", evidence_in(got)))
    if right.any() and not ours.any():
        general = "is 0 in some entries that should not be, and right in the rest"
        found.append(Pattern(Cause.PLACE, general, evidence_in(expected[right])))
    if right.any() and (ours == ours[0]).all() and ours[0]:
        for side, limit, beyond in (("above", got.max(), due > ours), ("below", got.min(), due < ours)):
            if ours[0] == limit and beyond.all():
                general = f"is cut off: it is right up to a limit, and never goes {side} that"
                particular = f"is cut off: it never goes {side} {limit:.4g}, and is right elsewhere"
                found.append(Pattern(Cause.LIMIT, general, evidence_in(due) - 2, particular))
    if (
        gap < 0.05
        and np.isfinite(due).all()
        and (abs(ours - due) <= 1e-3 * abs(due) + 1e-5 * min(1, abs(expected).max())).all()
    ):
        general = "is close to the right one, but not close enough"
        found.append(Pattern(Cause.NEAR, general, ENOUGH_EVIDENCE, f"{general}: it is off by {gap:.2g}"))
    return (pattern._replace(is_vague=True) for pattern in found)


# ----------------------------------------------------------------------------------------------------------------------
# Mathematics that is typed as on paper, which Python reads otherwise or not at all. Nothing here knows an answer.

_COMMA = "A comma separates two values. Write a number without one, and with a point before its decimals."
_PRODUCT = "Python needs a `*` for each product."
_POWER = "In Python `^` is exclusive or. Write `**` for a power."
_TRANSPOSE = "In Python `^` is exclusive or. Write `.T` for a transpose."
_INVERSE = f"{_POWER} The inverse of a matrix is `np.linalg.inv`."
_KEYWORD = rf"(?:{'|'.join([*keyword.kwlist, 'match', 'case', 'print'])})\b"
# For a line that Python cannot read: what to look for in it, and what to say.
_UNREADABLE = {
    r"\\[A-Za-z]+|\$.+\$|\^\{.*?\}": "That is LaTeX. Write Python, as in `a / b`, `x**2` or `np.sqrt(x)`.",
    r"[×·÷−–√²³¹⁰⁴-ⁿ¼-¾]": "Python has no such sign. Write `*`, `/`, `-`, `**` or `np.sqrt`.",
    r"\|\|.+?\|\|": "Write `np.linalg.norm` for a norm.",
    r"[“”‘’]": "Python needs straight quotes.",
    r"(?<![\w.])\d+,0\d*[1-9]\d*": _COMMA,
    r"(?<![\w.])(?!0[xob])\d[\d.]*(?![eE][-+]?\d|j\b)[A-Za-z]\w*": _PRODUCT,
    r"(?:(?<![\w.])\d[\d.]* +|(?:\([^()]{0,30})?\) *)(?!(?:if|else|for|in|is|and|or|not|as|return)\b)[A-Za-z]\w*": _PRODUCT,
    rf"(?<![\w.])(?!{_KEYWORD})[A-Za-z_]\w* +(?!{_KEYWORD})[A-Za-z]\w*": _PRODUCT,
    r"\w+!(?!=)": "Write `math.factorial`, after `import math`.",
    r"\d[\d.]* *% *$": "In Python `%` is a remainder. Divide by 100 for a percentage.",
}
_STRING_OR_COMMENT = re.compile(r"""(["']).*?(?:\1|$)|#.*""")


def _slip(typed: str, sentence: str) -> Finding:
    return Finding(Cause.TYPING, f"`{cut(typed.strip(), 60)}`: {sentence}", sentence)


def unreadable(line: str) -> Finding | None:
    """In the line of a syntax error."""
    code = _STRING_OR_COMMENT.sub("''", line.partition("#")[0])
    found = (_slip(match[0], text) for pattern, text in _UNREADABLE.items() if (match := re.search(pattern, code)))
    return next(found, None)


def meant_by(name: str, variables: Collection[str]) -> str:
    """What to write for a name that is not defined, if mathematics has a use for it."""
    for variable in (each for each in variables if each.lower() == name.lower()):
        return f"Do you mean `{variable}`?"
    if name == "ln":
        return "The natural logarithm is `np.log`."
    if name in ELEMENTARY and hasattr(np, name):
        return f"Write `np.{name}`."
    if name in ELEMENTARY and hasattr(np.linalg, name):
        return f"Write `np.linalg.{name}`."
    if name in ELEMENTARY and hasattr(math, name):
        return f"Write `math.{name}`, after `import math`."
    return f"{_PRODUCT} Write `{' * '.join(name)}`." if set(name) <= set(variables) else ""


def typing_slip(source: str, kind: str, defined: Container[str], is_well_formed: bool) -> Finding | None:
    """In the code of an answer of this `kind`. It `is_well_formed` if it ran and gave a result of the right shape."""
    lines = ["" if line.lstrip().startswith(("%", "!")) else line for line in source.split("\n")]
    source = "\n".join(lines)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source)
    except SyntaxError as error:
        return None if is_well_formed else unreadable("".join(lines[(error.lineno or 1) - 1 :][:1]))
    except (ValueError, RecursionError, MemoryError):
        return None
    if kind not in ("formula", "value", "choice"):
        return None
    # A line that only shows something is no part of the answer.
    nodes = [node for each in tree.body if not isinstance(each, ast.Expr) for node in ast.walk(each)]
    for node in nodes if not re.search("(?i)xor|exclusive", source) else ():
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitXor) and not isinstance(node.left, ast.Compare):
            typed = str(ast.get_source_segment(source, node))
            power = _INVERSE if re.search(r"\^ *\(? *- *1\b", typed) else _POWER
            return _slip(typed, _TRANSPOSE if re.search(r"\^ *T\b", typed) and "T" not in _symbols(nodes) else power)
    for node in nodes if kind == "choice" else ():
        if isinstance(node, ast.BoolOp) and all(isinstance(each, ast.Constant) for each in node.values):
            return _slip(
                str(ast.get_source_segment(source, node)), "Python keeps only one of these. Put the letters in a list."
            )
    return None if is_well_formed else _misread(source, nodes, kind, defined)


def _symbols(nodes: list[ast.AST]) -> list[str]:
    return [node.arg for node in nodes if isinstance(node, ast.arg)]


def _misread(source: str, nodes: list[ast.AST], kind: str, defined: Container[str]) -> Finding | None:
    symbols = _symbols(nodes)
    own = {*symbols, *(node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))}
    own |= {
        getattr(node, "asname", "") or node.name for node in nodes if isinstance(node, (ast.alias, ast.FunctionDef))
    }
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    # A pair that is the result, or an operand. Elsewhere it may be a shape or an index.
    users = (node for node in nodes if isinstance(node, (ast.Assign, ast.Return, ast.BinOp)))
    whole = {part for node in users for part in ast.iter_child_nodes(node)}
    for node in nodes:
        if isinstance(node, ast.Call):
            if isinstance(node.func, (ast.Constant, ast.BinOp)) or getattr(node.func, "id", "") in symbols:
                return _slip(str(ast.get_source_segment(source, node)), _PRODUCT)
        elif isinstance(node, ast.Attribute) and node.attr == "ln":
            return _slip(str(ast.get_source_segment(source, node)), meant_by("ln", ()))
        elif isinstance(node, ast.Tuple) and node in whole:
            typed = str(ast.get_source_segment(source, node))
            if len(node.elts) == 2 and (match := re.search(r"(?<![\w.])\d+,\d+(?![\w.])", typed)):
                return _slip(match[0], _COMMA)
        elif isinstance(node, ast.Name) and node.id not in own and not hasattr(builtins, node.id):
            # A formula may use none of the notebook's variables, so one of that name is there by chance.
            if node.id in defined and (kind != "formula" or node.id in ELEMENTARY or node in called):
                continue
            is_letter = kind == "choice" and re.fullmatch("[A-Ha-h]+", node.id)
            if meant := "Put each letter in quotes." if is_letter else meant_by(node.id, symbols):
                return _slip(node.id, meant)
    return None


# ----------------------------------------------------------------------------------------------------------------------
# Comparing a result with the right one. The notebook's checks and the hidden graders both do it here.

RTOL, ATOL = 1e-6, 1e-9
# The same two for a right value of float32 or float16, by its bytes.
_FOR_SHORT_FLOATS = {4: (1e-4, 1e-5), 2: (1e-2, 1e-3)}
_SETS = (set, frozenset)


class Fault(str, Enum):
    """The way in which a check failed."""

    VALUE = "value"
    SHAPE = "shape"
    NOT_FINITE = "not finite"
    NO_RESULT = "no result"
    CHANGED_ARGUMENT = "changed argument"
    ERROR = "error"
    TOO_SLOW = "too slow"


class Difference(NamedTuple):
    fault: Fault
    text: str

    def named(self, what: str, joined_by: str = ": ") -> Difference:
        return self._replace(text=f"{what}{joined_by}{self.text}") if what else self


class Comparison(NamedTuple):
    """A result and the right one. The call's `arguments`, by name, let an explanation name a factor."""

    got: Any
    expected: Any
    arguments: dict[str, Any] | None = None
    rtol: float | None = None
    atol: float | None = None

    @property
    def is_right(self) -> bool:
        return difference(self.got, self.expected, self.rtol, self.atol) is None


def difference(
    got: Any, expected: Any, rtol: float | None = None, atol: float | None = None, nan_equal: bool = False
) -> Difference | None:
    """How the plain value `got` differs from `expected`, if it does.

    Shapes must agree exactly. Lists may stand for tuples, and in any order for sets. `right_entries` has the tolerances.
    """
    if isinstance(expected, (Arranged, Labelled, Column)):
        return _table_difference(
            got, expected if isinstance(expected, Arranged) else Arranged(expected, None, None), rtol, atol
        )
    if isinstance(got, Labelled) and not got.is_frame and not isinstance(expected, dict):
        got = list(got.values())
    if isinstance(expected, Date) and type(got) is str:
        shown = "it" if got in (expected, expected[:10]) else repr(got[:60])
        return Difference(Fault.VALUE, f"expected the date {expected}, got {shown} as text")
    if isinstance(expected, np.ndarray) and exact_array(expected) is None:
        expected = expected.tolist()
    if expected is None or isinstance(expected, (str, bytes)):
        if isinstance(got, (type(None), str, bytes)) and got == expected:
            return None
        shown = repr(got[:60]) if isinstance(got, str) else describe(got)
        return Difference(Fault.VALUE, f"expected {expected!r}, got {shown}")
    if isinstance(expected, _SETS):
        return _set_difference(got, expected, rtol, atol, nan_equal)
    parts = parts_of(expected)
    if parts is None:
        return _array_difference(got, expected, rtol, atol, nan_equal)
    if isinstance(expected, dict):
        if not isinstance(got, dict) or set(got) != set(expected):
            return _other_form(f"a dict with the keys {list(expected)}", got)
    elif not _is_sequence(got) or len(got) != len(expected):
        return _other_form(describe(expected), got)
    for key, part in parts.items():
        if found := difference(got[key], part, rtol, atol, nan_equal):
            place = f"under {key!r}" if isinstance(expected, dict) else f"in part {key + 1} of {len(got)}"
            return found.named(place, ", ")
    return None


def not_finite_array(got: Any, shape: tuple[int | None, ...]) -> Difference | None:
    """How `got` falls short of finite real numbers in this shape, in which None is any length."""
    array = as_numbers(got)
    if array is None or array.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, array.shape)):
        wanted = f"an array of shape {str(shape).replace('None', 'any')}" if shape else "a single number"
        return _other_form(wanted, got if array is None else array)
    if not np.isfinite(array).all():
        return Difference(Fault.NOT_FINITE, f"expected finite numbers, got {array[~np.isfinite(array)].flat[0]}")
    if array.dtype.kind == "c" and abs(array.imag).max(initial=0) > ATOL:
        return Difference(Fault.VALUE, "expected real numbers, got complex ones")
    return None


def right_entries(
    got: Any, expected: Any, rtol: float | None = None, atol: float | None = None, nan_equal: bool = False
) -> np.ndarray:
    """Which numbers of `got` are close enough to those of `expected`, which has the same shape.

    By default `rtol` follows the right value's dtype, and `atol` also shrinks with its size, so that 0 does not pass for
    1e-12. A count is a count: next to an integer, the default `rtol` never reaches its neighbours.
    """
    ours: Any = exact_array(expected)
    theirs: Any = exact_array(got)
    typed = expected[0] if isinstance(expected, list) and expected else expected
    dtype = getattr(typed, "dtype", ours.dtype)
    usual_rtol, usual_atol = _FOR_SHORT_FLOATS.get(dtype.itemsize * (dtype.kind == "f"), (RTOL, ATOL))
    rtol = usual_rtol if rtol is None else rtol
    is_count = rtol <= RTOL and (atol or 0) < 1 and _are_integers(ours)
    if is_count and _are_integers(theirs):
        return np.asarray(ours.astype(object) == theirs.astype(object))
    right: Any = as_numbers(ours)
    result: Any = as_numbers(theirs)
    with np.errstate(all="ignore"):
        size, finite = abs(right), np.isfinite(right)
        if atol is None:
            atol = usual_atol * min(1.0, size.max(initial=0, where=finite) or 1.0)
        # Past 2**53 a float cannot hold every integer.
        relative = np.where(size < 2.0**53, np.minimum(rtol * size, 0.25), 1e-12 * size) if is_count else rtol * size
        close = np.asarray((result == right) | (finite & (abs(result - right) <= atol + relative)))
        if nan_equal:
            close |= np.isnan(result) & np.isnan(right)
    for place in (
        np.flatnonzero(np.isinf(right) | np.isinf(result)) if "O" in ours.dtype.kind + theirs.dtype.kind else ()
    ):
        # An integer beyond the range of floats.
        one, other = theirs.item(place), ours.item(place)
        both = isinstance(one, int) and isinstance(other, int)
        close.flat[place] = abs(one - other) <= Decimal(atol) + Decimal(rtol) * abs(other) if both else one == other
    return close


def _other_form(wanted: str, got: Any) -> Difference:
    if got is None:
        return Difference(Fault.NO_RESULT, f"expected {wanted}, got None (is a `return` missing?)")
    return Difference(Fault.SHAPE, f"expected {wanted}, got {describe(got)}")


def _is_sequence(value: Any) -> bool:
    return isinstance(value, (tuple, list)) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _table_difference(got: Any, arranged: Arranged, rtol: float | None, atol: float | None) -> Difference | None:
    """Rows with names are matched by name, and others by their place. Missing values equal each other."""
    right = Rows.of(arranged.value)
    if right is None:
        raise TypeError(f"{describe(arranged.value)} has no rows, so `order` and `labels` do not apply")
    ours = Rows.of(got, like=right)
    if ours is None or (None in ours.columns) != (None in right.columns):
        return _other_form(describe(arranged.value), got)
    if ours.columns.keys() != right.columns.keys():
        return Difference(Fault.SHAPE, f"expected the columns {list(right.columns)}, got {list(ours.columns)}")
    if len(ours.labels) != len(right.labels):
        return Difference(Fault.SHAPE, f"expected {len(right.labels)} rows, got {len(ours.labels)}")
    given, by_label = ours, right.are_named if arranged.labels is None else arranged.labels
    free: list[list[int]] = []
    if by_label:
        places = {label: place for place, label in enumerate(ours.labels)}
        for label in (each for each in right.labels if each not in places):
            return Difference(Fault.VALUE, f"expected a row with the label {label!r}")
        ours = ours.taken([places[label] for label in right.labels])
    elif arranged.order is False:
        free = [list(range(len(right.labels)))]
    elif arranged.order is None and any(
        _column_difference(ours.columns[name], column, rtol, atol) for name, column in right.columns.items()
    ):
        free = right.ties()
    if free:
        ours, right = (each.in_any_order(list(right.columns), free) for each in (ours, right))
    for name, column in right.columns.items():
        if row_and_difference := _column_difference(ours.columns[name], column, rtol, atol):
            row, found = row_and_difference
            place = f"in row {right.labels[row]!r}" if by_label else f"in row {row}, counting from 0"
            if free:
                place = "with the rows sorted" if arranged.order is False else f"with ties sorted, {place}"
            return found.named(place if name is None else f"{place}, column {name!r}")
    if not by_label or arranged.order is False or given.labels == right.labels:
        return None
    ranking = [] if right.is_sorted_by_label else right.sorted_by()
    is_timed = any(isinstance(each, Date) for each in right.labels)
    # Rows that tie in a ranking may come in any order.
    if (set(ranking) & set(given.sorted_by())) or not (ranking or arranged.order or is_timed):
        return None
    row = next(row for row, label in enumerate(right.labels) if label != given.labels[row])
    labels = f"expected {right.labels[row]!r} in place {row}, got {given.labels[row]!r}"
    return Difference(Fault.VALUE, f"the rows are in another order: {labels}")


def _column_difference(
    got: Any, expected: Any, rtol: float | None, atol: float | None
) -> tuple[int, Difference] | None:
    ours, theirs = exact_array(expected), exact_array(got)
    are_numbers = ours is not None and theirs is not None and ours.shape == theirs.shape and ours.ndim == 1
    suspects = np.flatnonzero(~right_entries(got, expected, rtol, atol, True)) if are_numbers else range(len(expected))
    for row in suspects:
        if found := difference(got[row], expected[row], rtol, atol, nan_equal=True):
            return int(row), found
    return None


def _set_difference(got: Any, expected: Any, *terms: Any) -> Difference | None:
    """As plain data, a set is a list."""
    if not _is_sequence(got) or len(got) != len(expected):
        return _other_form(describe(expected), got)
    spare, wanted = [], set(expected)
    for member in got:
        try:
            wanted.remove(member)
        except (KeyError, TypeError):
            spare.append(member)
    for member in sorted(wanted, key=repr):
        index = next((i for i, each in enumerate(spare) if not difference(each, member, *terms)), None)
        if index is None:
            shown = member.item() if isinstance(member, np.generic) else member
            return Difference(Fault.VALUE, f"expected a set that holds {shown!r}")
        del spare[index]
    return None


def _are_integers(array: np.ndarray) -> bool:
    if array.dtype.kind == "O":
        return all(isinstance(each, numbers.Integral) for each in array.flat)
    return array.dtype.kind in "iu"


def _array_difference(got: Any, expected: Any, *terms: Any) -> Difference | None:
    ours, theirs = exact_array(expected), exact_array(got)
    if ours is None:
        raise TypeError(f"{describe(expected)} cannot be compared; give numbers, text, or containers of them")
    if theirs is None or theirs.shape != ours.shape:
        return _other_form(describe(ours), got if theirs is None else theirs)
    # Most right answers are exactly right, and that is quick to see.
    if theirs.dtype == ours.dtype and (theirs == ours).all():
        return None
    close = right_entries(theirs, expected, *terms)
    if close.all():
        return None
    index = np.unravel_index(close.argmin(), close.shape)
    place = f" at {[int(i) for i in index]}" if index else ""
    fault = Fault.VALUE if cmath.isfinite(nearest_float(theirs[index])) else Fault.NOT_FINITE
    if ours.dtype.kind == "b":
        shown = bool(theirs[index]) if theirs[index] in (0, 1) else _with_digits(theirs[index], 15)
        return Difference(fault, f"expected {ours[index]}{place}, got {shown}")
    for digits in (30,) if _are_integers(ours) and _are_integers(theirs) else (6, 15, 30):
        right, wrong = (_with_digits(each[index], digits) for each in (ours, theirs))
        if right != wrong or right == "nan":
            break
    later = ", which differs in a later digit" if right == wrong != "nan" else ""
    return Difference(fault, f"expected {right}{place}, got {wrong}{later}")


def _with_digits(number: Any, digits: int) -> str:
    if isinstance(number, numbers.Integral) and (digits > 15 or math.isinf(abs(nearest_float(number)))):
        return f"{Decimal(int(number)):.{digits}g}"
    return f"{nearest_float(number):.{digits}g}"


# ----------------------------------------------------------------------------------------------------------------------
# Calling an answer or a scenario, and seeing whether it changes an argument.

_UNCHANGEABLE = (type(None), bool, int, float, str, np.random.Generator)


class Call(NamedTuple):
    """Of the notebook's function `name`, or of the scenario of that name, whose source then comes along."""

    name: str
    scenario: str
    args: Sequence[Any]
    kwargs: dict[str, Any]
    ruled_out: Sequence[str] = ()

    def function(self, names: dict[str, Any]) -> Callable[..., Any]:
        """What to call with the arguments, in the notebook that has these `names`."""
        if not self.scenario:
            return getattr(Answers(names), self.name)  # type: ignore[no-any-return]
        scope: dict[str, Any] = {"np": np, "math": math}
        exec(_compiled(self.scenario), scope)
        return scope[self.name].__get__(Answers(names))  # type: ignore[no-any-return]


@functools.lru_cache(maxsize=64)
def _compiled(scenario: str) -> CodeType:
    return compile(scenario, "<scenario>", "exec")


class Answers:
    """A scenario's first argument: the notebook's names, as attributes."""

    def __init__(self, names: dict[str, Any]) -> None:
        self._names = names

    def __getattr__(self, name: str) -> Any:
        if name not in self._names:
            raise NameError(f"name {name!r} is not defined")
        return self._names[name]


class ArgumentWatch:
    """Made before a call. Drawing from a generator is no change to it, and an object that is not plain data has none."""

    def __init__(self, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
        given: list[tuple[Any, Any]] = [*enumerate(args), *kwargs.items()]
        self._before = [(key, value, _snapshot(value)) for key, value in given if not isinstance(value, _UNCHANGEABLE)]

    def changed(self, function: Any = None) -> str:
        """The name that `function` has for an argument that is no longer as it was, or nothing."""
        for key in (key for key, value, before in self._before if _snapshot(value) != before):
            with contextlib.suppress(ValueError, TypeError, IndexError):
                return key if isinstance(key, str) else list(inspect.signature(function).parameters)[int(key)]
            return f"number {key + 1}"
        return ""


def _snapshot(argument: Any) -> object:
    if type(argument) is np.ndarray:
        return argument.shape, argument.dtype, argument.tobytes()
    with contextlib.suppress(NotPlainData):
        # Asking for a tensor's gradient changes none of its numbers. As bytes, NaN equals itself.
        if any(library in sys.modules for library in TENSOR_LIBRARIES):
            argument = mapped(argument, lambda each: plain(each) if tensor_library(each) else each)
        return marshal.dumps(flatten(argument), 2)
    return None


def changed_argument(name: str) -> Difference:
    return Difference(Fault.CHANGED_ARGUMENT, f"it changed its argument `{name}`; work on a copy")


def own_frames(error: BaseException, names: dict[str, Any]) -> list[tuple[FrameType, int]]:
    """Those of its traceback that run the code of the notebook with these `names`, each with its line."""
    return [(frame, line) for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_globals is names]


def undefined_name(error: BaseException | None) -> str:
    found = re.match(r"name '(\w+)' is not defined", str(error)) if isinstance(error, NameError) else None
    return found[1] if found else ""


def error_summary(error: BaseException) -> str:
    """Its type and message, without the notation for products and `solve` that only numpy's developers read."""
    mismatch = r"Input operand \d+ has a mismatch in .*? \(size (\d+) is different from (\d+)\)"
    message = re.sub(mismatch, r"axes of length \2 and \1 do not match", str(error)[:1000])
    message = re.sub(r"Input operand \d+ does not have enough dimensions \(.*? requires \d+\)", "too few axes", message)
    return f"{type(error).__name__}: {message[:250].strip()}".rstrip(": ")


def fault_of(error: BaseException) -> Fault:
    if isinstance(error, (ValueError, RuntimeError)) and re.search(
        r"\bshapes?\b|broadcast|matmul|size of tensor", str(error)
    ):
        return Fault.SHAPE
    return Fault.NOT_FINITE if isinstance(error, (OverflowError, FloatingPointError)) else Fault.ERROR


# ----------------------------------------------------------------------------------------------------------------------
# How many digits a typed number needs, and noticing one that has too few. Nothing here knows an answer.

_DECIMAL = re.compile(r"(?<![\w.])(\d*)\.(\d+)(?:[eE]([-+]?\d+))?")
_COMMENT_OR_DOCSTRING = re.compile(r'#.*|"""[\s\S]*?"""')


def precision_words(rtol: float | None, atol: float | None) -> str:
    """For the stub of a value."""
    if atol and not rtol:
        return f"right to within {atol:g}"
    return (
        f"right to within {100 * rtol:g}%"
        if rtol and rtol > RTOL
        else "exact: write 1 / 3 or np.log(2), not 0.333 or 0.693"
    )


def rounded_numbers(source: str, rtol: float | None, atol: float | None) -> list[str]:
    """The decimals in `source` that would be too rough if they were rounded. In a sum, a short one is seldom that."""
    source = _COMMENT_OR_DOCSTRING.sub("", source)
    is_typed_out = not re.search(r"[\d)] *[-+*/]|\w\(", source.replace("array(", ""))
    found = []
    for match in _DECIMAL.finditer(source):
        whole, decimals, exponent = match.groups()
        last_digit = 10.0 ** min(int(exponent or 0) - len(decimals), 300)
        is_rough = last_digit / 2 > (atol or 0) + (RTOL if rtol is None else rtol) * float(match[0])
        if is_rough and decimals.strip("0") and (is_typed_out or len((whole + decimals).strip("0")) >= 3):
            found.append(match[0])
    return found


# ----------------------------------------------------------------------------------------------------------------------
# How a wrong result relates to the right one: its sign, a factor, a transpose, one part of a tuple and so on.
#
# A relation is reported only if it holds in every case given, and on enough numbers that it is no coincidence.

EACH_WRONG_PART = "each wrong part of your result"


def part_name(key: Any) -> str:
    return f"part {key + 1}" if isinstance(key, int) else f"`{key}`"


def relate(comparisons: Sequence[Comparison], subject: str = "your result", is_part: bool = False) -> Finding | None:
    """What the wrong ones among these results have in common, as sentences about `subject`."""
    with np.errstate(all="ignore"):
        wrong = [each for each in comparisons if not _is_right(each)]
        if not wrong:
            return None
        if all(each.got is None for each in wrong):
            return _finding(Cause.NO_RESULT, subject, "is `None`, as when a function ends without reaching a `return`")
        if all(parts_of(each.expected) is not None for each in wrong):
            return _relate_parts(wrong, subject, is_part)
        return _relate_arrays(wrong, subject)


def _finding(cause: Cause, subject: str, general: str, particular: str = "", factor: str = "") -> Finding:
    subject = subject[0].upper() + subject[1:]
    return Finding(cause, f"{subject} {particular or general}.", f"{subject} {general}.", factor)


def _paired(each: Comparison) -> dict[Any, Comparison] | None:
    """A comparison for each part, if the result has the right parts."""
    expected = parts_of(each.expected)
    got = dict(enumerate(each.got)) if isinstance(each.got, list) else parts_of(each.got)
    if expected is None or got is None or set(got) != set(expected):
        return None
    return {key: each._replace(got=got[key], expected=expected[key]) for key in expected}


def _is_right(each: Comparison) -> bool:
    """`expected` may be a piece of a student's result, and so anything."""
    try:
        return each.is_right
    except TypeError:
        return False


def _relate_parts(wrong: list[Comparison], subject: str, is_part: bool) -> Finding | None:
    paired = [parts for parts in map(_paired, wrong) if parts is not None]
    if len(paired) < len(wrong):
        return _relate_to_one_part(wrong, subject)
    keys = list(paired[0])
    if any(list(parts) != keys for parts in paired):
        return None
    bad = [key for key in keys if not all(_is_right(parts[key]) for parts in paired)]
    names = {key: part_name(key) for key in keys}
    for first, second in [bad] if len(bad) == 2 else []:
        swapped = [(parts[a], parts[b]) for parts in paired for a, b in ((first, second), (second, first))]
        if all(_is_right(one._replace(got=other.got)) for one, other in swapped):
            return _finding(Cause.ORDER, subject, f"has {names[first]} and {names[second]} in each other's place")
    together = relate([parts[key] for parts in paired for key in bad], EACH_WRONG_PART, True) if bad[1:] else None
    apart = (relate([parts[key] for parts in paired], f"{names[key]} of {subject}", True) for key in bad[:2])
    findings = [together] if together else [finding for finding in apart if finding]
    if 0 < len(bad) < min(len(keys), 4) and not is_part:
        faulty = " and ".join(names[key] for key in bad)
        findings.insert(0, _finding(Cause.PART, subject, f"is wrong only in {faulty}"))
    if not findings:
        return None
    texts, groups = " ".join(each.text for each in findings), " ".join(each.group for each in findings)
    return findings[-1]._replace(text=texts, group=groups)


def _relate_to_one_part(wrong: list[Comparison], subject: str) -> Finding | None:
    keys = parts_of(wrong[0].expected) or {}
    for key in keys if all(isinstance(each.expected, tuple) for each in wrong) else ():
        alone = [each._replace(expected=(parts_of(each.expected) or {}).get(key)) for each in wrong]
        if all(map(_is_right, alone)):
            return _finding(
                Cause.PART, subject, f"is part {key + 1} of the right one alone, and {len(keys)} parts are due"
            )
        others = [each._replace(expected=(*each.expected[:key], *each.expected[key + 1 :])) for each in wrong]
        if len(keys) > 2 and all(map(_is_right, others)):
            return _finding(Cause.PART, subject, f"leaves out part {key + 1} of the {len(keys)} that are due")
    flat = [(np.sort(all_numbers(each.got)), np.sort(all_numbers(each.expected))) for each in wrong]
    if all(same_numbers(*pair) for pair in flat) and evidence_in(flat[0][1]) >= ENOUGH_EVIDENCE:
        return _finding(Cause.PART, subject, "has the right numbers, grouped in another way")
    return None


def _relate_arrays(wrong: list[Comparison], subject: str) -> Finding | None:
    common: dict[tuple[str, str], Pattern] | None = None
    counted: list[np.ndarray] = []
    for each in wrong:
        seen = {(pattern.general, pattern.value): pattern for pattern in _patterns(each)}
        expected = real_array(each.expected)
        is_new = expected is not None and not any(same_numbers(expected, other) for other in counted)
        counted += [] if expected is None else [expected]
        if common is None:
            common = seen
            continue
        common = {
            key: pattern._replace(evidence=pattern.evidence + is_new * seen[key].evidence)
            for key, pattern in common.items()
            if key in seen
        }
        if not common:
            break
    for pattern in (common or {}).values():
        if pattern.evidence - pattern.fitted >= ENOUGH_EVIDENCE:
            return _finding(pattern.cause, subject, pattern.general, pattern.particular, pattern.factor)
    return None


def _patterns(each: Comparison) -> Iterator[Pattern]:
    """Those that hold in one comparison, the most telling first."""
    got, expected = real_array(each.got), real_array(each.expected)
    if isinstance(each.got, tuple) and any(_is_right(each._replace(got=part)) for part in each.got):
        yield Pattern(Cause.PART, "is a tuple that holds the right result, which is due by itself", ENOUGH_EVIDENCE)
    if got is None or expected is None:
        return
    arrays = {name: real_array(value) for name, value in (each.arguments or {}).items()}
    arguments = {name: array for name, array in arrays.items() if array is not None}
    if got.shape == expected.shape:
        right = right_entries(got, each.expected, each.rtol, each.atol)
        of_value = list(patterns_of_value(got, expected, right, arguments))
        yield from (pattern for pattern in of_value if not pattern.is_vague)
        yield from patterns_of_shape(got, expected, arguments)
        yield from patterns_of_place(got, expected, right)
        yield from (pattern for pattern in of_value if pattern.is_vague)
    else:
        yield from patterns_of_shape(got, expected, arguments)


# ----------------------------------------------------------------------------------------------------------------------
# One try of an answer outside the marker: what it was called with, what it gave, and what was wrong with that.

class Outcome(NamedTuple):
    """What came of a call: a value, or else an error's summary; and whether an argument was changed."""

    value: Any
    raised: bool = False
    changed: bool = False


class Miss(NamedTuple):
    """`part` says where in the answer's result the compared value stands, if it does."""

    fault: Fault
    text: str
    error: Exception | None = None
    comparison: Comparison | None = None
    part: ResultPath | None = None


class Arguments(NamedTuple):
    """Those of one call by their names, as they were before it. `call` is how to write it with these names."""

    values: dict[str, Any]
    call: str


def copy_of_data(value: Any) -> Any:
    """Objects of other types are shared: a graph may be too deep to copy."""

    def copied(part: Any) -> Any:
        if tensor_library(part):
            return as_tensor(*tensor_parts(part))
        return copy.deepcopy(part) if isinstance(part, (np.ndarray, np.random.Generator)) or is_table(part) else part

    return mapped(value, copied)


class Trial:
    def __init__(self, name: str, names: dict[str, Any]) -> None:
        self.outcomes: list[Outcome] = []
        """A catalogued mistake is known by these."""
        self.misses: list[Miss] = []
        self.arguments: Arguments | None = None
        self._name, self._names, self._answer = name, names, names.get(name)
        self._result: Any = None
        self._is_calling = self._is_in_scenario = False

    def watched(self) -> Any:
        """The answer. If it is a function, its calls are noted."""
        return self._call if inspect.isfunction(self._answer) else self._answer

    def _call(self, *args: Any, **kwargs: Any) -> Any:
        answer: Any = self._answer
        try:
            given = None if self._is_calling else inspect.signature(answer).bind(*args, **kwargs).arguments
        except TypeError:
            given = None
        if given is None:
            return answer(*args, **kwargs)
        self.arguments = Arguments(copy_of_data(dict(given)), _written(self._name, answer, list(given), kwargs))
        watch, self._is_calling = ArgumentWatch(args, kwargs), True
        try:
            self._result = answer(*args, **kwargs)
        finally:
            self._is_calling = False
        # The marker sees only what it passes itself, and not what a scenario makes.
        self._note_change("" if self._is_in_scenario else watch.changed(answer))
        return self._result

    def _note_change(self, argument: str) -> None:
        if argument:
            self.outcomes.append(Outcome(None, changed=True))
            self.misses.append(Miss(*changed_argument(argument)))

    def _as_plain(self, result: Any) -> Any:
        try:
            return plain(result)
        except NotPlainData as error:
            self.misses.append(Miss(Fault.ERROR, f"it returned {error}"))
            return None

    def expect(self, got: Any, expected: Any, what: str, rtol: float | None, atol: float | None) -> None:
        part = next((path for path, each in parts_by_path(self._result) if each is got), None)
        self._compare(self._as_plain(got), part, expected, what, rtol, atol)

    def _compare(self, got: Any, part: ResultPath | None, expected: Any, what: str, *tolerance: Any) -> None:
        self.outcomes.append(Outcome(got))
        if not (found := difference(got, expected, *tolerance)):
            return
        comparison: Comparison | None = Comparison(got, expected, self.arguments and self.arguments.values, *tolerance)
        if isinstance(expected, bool):
            comparison = None
            found = Difference(Fault.VALUE, f"expected {expected}, got {got}") if isinstance(got, bool) else found
        self.misses.append(Miss(*found.named(what), None, comparison, part))

    def stopped_by(self, error: Exception) -> None:
        self.outcomes.append(Outcome(error_summary(error), raised=True))
        frames = own_frames(error, self._names)
        own = [(frame.f_code.co_name, line) for frame, line in frames if not frame.f_code.co_name.startswith("<")]
        place = f" (in `{own[-1][0]}`, line {own[-1][1]} of its cell)" if own else ""
        self.misses.append(Miss(fault_of(error), error_summary(error) + place, error))

    def on_case(self, case: dict[str, Any], scenarios: dict[str, str]) -> Trial:
        """Try a further case: a call that a hidden check makes, and what that check demands of it."""
        name = case.get("scenario", self._name)
        call = Call(
            name, scenarios[name] if "scenario" in case else "", *restore(case["arguments"], receiver=Receiver.ANSWER)
        )
        self._is_in_scenario = bool(call.scenario)
        function = call.function({**self._names, self._name: self.watched()})
        watch = ArgumentWatch(call.args, call.kwargs)
        try:
            with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()), seeded_torch():
                result = function(*call.args, **call.kwargs)
        except Exception as error:
            self.stopped_by(error)
            return self
        self._note_change(watch.changed(function) if call.scenario else "")
        is_own, result = result is self._result, self._as_plain(result)
        for demand in case["demands"]:
            part, path = result, restore(demand["part"])
            try:
                for key in path:
                    part = part[key]
            except (LookupError, TypeError):
                self.outcomes.append(Outcome(result))
                self.misses.append(Miss(Fault.NO_RESULT if result is None else Fault.SHAPE, wrong_form(result)))
                break
            if "expected" in demand:
                expected = restore(demand["expected"])
                self._compare(part, path if is_own else None, expected, demand["what"], *demand["tolerance"])
            elif found := not_finite_array(part, tuple(demand["shape"])):
                self.outcomes.append(Outcome(part))
                self.misses.append(Miss(*found.named(demand["what"])))
        return self


def failing_outcomes(trials: list[Trial]) -> list[Outcome]:
    """Which of the trials failed, and with what."""
    return [each for place, trial in enumerate(trials) if trial.misses for each in (Outcome(place), *trial.outcomes)]


def _written(name: str, function: Any, given: list[str], keywords: dict[str, Any]) -> str:
    parameters = inspect.signature(function).parameters
    stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    words = [f"{each}={each}" if each in keywords else stars.get(parameters[each].kind, "") + each for each in given]  # type: ignore[call-overload]
    return f"{name}({', '.join(words)})"


# ----------------------------------------------------------------------------------------------------------------------
# Noticing a definition that lives on in the kernel although its cell no longer gives it, or that never came.

_DEFINES = re.compile(r"^(?: {0,3}(?:def|class) +(\w+)|(\w+) *=(?!=))", re.MULTILINE)


class Definitions:
    def __init__(self) -> None:
        self._by_cell: dict[str, dict[str, Any]] = {}
        self._before: dict[str, Any] = {}

    def before_cell(self, session: Session) -> None:
        self._before = _definitions_in(session)

    def after_cell(self, session: Session, cell: str | None, source: str, error: BaseException | None) -> None:
        """Not every editor says which cell it runs."""
        now = _definitions_in(session)
        made = {
            name: value for name, value in now.items() if name not in self._before or self._before[name] is not value
        }
        written = {defined or assigned for defined, assigned in _DEFINES.findall(source)}
        written = {name for name in written if name in now or (error and name not in session.names)}
        earlier = {name: value for name, value in self._by_cell.get(cell or "", {}).items() if now.get(name) is value}
        for name in written | earlier.keys() | made.keys():
            session.sources[name] = source
            if name in made or (error is None and (name in written or name not in now)):
                session.stale.pop(name, None)
            else:
                session.stale[name] = now.get(name), _with_its_line(error, session) if error else ""
        if cell:
            # An import gives the same object each time, which would look like no definition at all.
            self._by_cell[cell] = {**earlier, **{name: now.get(name) for name in written - (now.keys() - made.keys())}}


def _with_its_line(error: BaseException, session: Session) -> str:
    lines = [line for _, line in own_frames(error, session.names)]
    line, message = (error.lineno, error.msg) if isinstance(error, SyntaxError) else (next(iter(lines), 0), str(error))
    return f"{type(error).__name__}{f' in line {line}' if line else ''}: {cut(str(message), 120)}".rstrip(": ")


def _definitions_in(session: Session) -> dict[str, Any]:
    exercises = session.exercises
    return {
        name: value
        for name, value in list(session.names.items())
        if name in exercises
        or (
            callable(value)
            and getattr(value, "__module__", "") == "__main__"
            and getattr(value, "__name__", "") == name
        )
    }


# ----------------------------------------------------------------------------------------------------------------------
# Slips in handling the notebook: a blank, a leftover `raise`, a misspelt name, a cell that has not been run.

_OPERATOR_METHODS = {"+": ["add"], "-": ["sub", "neg"], "*": ["mul"], "/": ["truediv"], "**": ["pow"], "@": ["matmul"]}


def blank_frame(error: BaseException | None, session: Session) -> tuple[FrameType, int] | None:
    """The notebook's function, and the line in it, that raised NotImplementedError."""
    if not isinstance(error, NotImplementedError):
        return None
    frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
    return (frame, line) if frame.f_globals is session.names and frame.f_code.co_name != "<module>" else None


def name_of_function(frame: FrameType) -> str:
    owner = f"{type(frame.f_locals['self']).__name__}." if "self" in frame.f_locals else ""
    return owner + frame.f_code.co_name


def waits_for_another(exercise: str, error: Exception | None, session: Session) -> bool:
    """Whether `error` came from another exercise, which is blank or has not been run."""
    others = {name: session.about(name).get("methods", ()) for name in session.exercises if name != exercise}
    if blank := blank_frame(error, session):
        where = blank[0].f_code
        members = [each for name in others for each in functions_of(session.names.get(name))]
        return any(each.__code__ is where for each in members)
    absent = [method for name, methods in others.items() if name not in session.names for method in methods]
    return undefined_name(error) in others or (bool(absent) and isinstance(error, (AttributeError, TypeError)))


def steps_not_run(error: Exception | None, session: Session, before: str = "") -> list[str]:
    """The exercises that are not defined, and that would give a class of the notebook's what `error` misses in it."""
    if not isinstance(error, (AttributeError, TypeError)):
        return []
    quoted = re.findall(r"'(\w+)'", str(error))
    wanted = quoted[-1:] if isinstance(error, AttributeError) else []
    if sign := re.search(r"operand type\S* for (?:unary )?([-+*/@]+)", str(error)):
        wanted = [f"__{side}{name}__" for name in _OPERATOR_METHODS.get(sign[1], ()) for side in ("", "r")]
    earlier = list(itertools.takewhile(before.__ne__, session.exercises))
    from_its_class = itertools.dropwhile(lambda name: name not in quoted, earlier)
    absent = (name for name in from_its_class if name not in session.names)
    return [name for name in absent if set(wanted) & set(session.about(name).get("methods", ()))]


def unready(exercise: str, error: Exception | None, session: Session) -> Verdict | None:
    """Why the answer cannot be judged yet, if that is so."""
    missing, renamed = undefined_name(error), _renamed(exercise, session)
    helpers = [name for name in session.reached_from([exercise]) if name not in session.exercises]
    for name in filter(session.is_stale, (exercise, *filter(session.names.__contains__, helpers), missing)):
        old = f"this would check an old `{name}`, because its cell"
        if session.names.get(name, ...) is ...:
            old = "its cell" if name == exercise else f"it needs `{name}`, whose cell"
        if stopped := session.stale[name][1]:
            missed = re.search(r"name '(\w+)' is not defined", stopped)
            due = "Run" if missed and missed[1] in session.names else "Mend that, and run"
            return Verdict(f"{old} stopped with {stopped}", (f"{due} the cell again.",))
        return Verdict(f"{old} no longer defines it", renamed or ("If you moved it, run its new cell.",))
    if missing in session.record.get("set-up", ()):
        return Verdict(f"`{missing}` comes from a set-up cell above, which has not been run")
    if exercise not in session.names:
        return Verdict("it is not defined" if renamed else "it is not defined yet; run its cell", renamed)
    if missing in session.exercises:
        return Verdict(
            f"it needs `{missing}`, which is not defined yet",
            _renamed(missing, session) or ("Run that cell first.",),
        )
    if absent := steps_not_run(error, session, before=exercise):
        return Verdict(f"it needs `{absent[0]}`, whose cell has not been run", ("Run that cell first.",))
    if not isinstance(error, NotImplementedError):
        return None
    frame, line = blank_frame(error, session) or (None, 0)
    where = frame.f_code.co_name if frame else exercise
    if frame and _has_own_code(frame.f_code, session.record.get("given lines", ())):
        place = "its cell" if where == exercise else f"the cell of `{name_of_function(frame)}`"
        return Verdict(f"line {line} of {place} still has the stub's `raise NotImplementedError()`; delete it")
    if where == exercise:
        return Verdict("not answered yet", renamed, is_blank=True)
    if where in session.exercises:
        return Verdict(f"it needs `{where}`, which is not answered yet", is_blank=True)
    return Verdict(f"not answered yet (`{where}` still raises NotImplementedError)", is_blank=True)


def _has_own_code(code: CodeType, given: Iterable[str]) -> bool:
    try:
        source = textwrap.dedent(inspect.getsource(code))
        body = getattr(ast.parse(source).body[0], "body", [])
    except (OSError, SyntaxError, IndexError):
        return False
    written = [each for each in body if not isinstance(each, (ast.Pass, ast.Raise))]
    written = [each for each in written if not (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant))]
    return any(source.split("\n")[each.lineno - 1].strip() not in given for each in written)


def _nearest(name: str, candidates: Iterable[str]) -> str:
    folded = {each.lower(): each for each in candidates}
    found = difflib.get_close_matches(name.lower(), folded, n=1, cutoff=0.8)
    return folded[found[0]] if found else ""


def _renamed(exercise: str, session: Session) -> tuple[str, ...]:
    released = {
        exercise,
        *session.exercises,
        *session.record.get("set-up", ()),
        *session.record.get("other names", ()),
    }
    near = _nearest(exercise, [name for name in session.names if name not in released and not name.startswith("_")])
    return (f"You defined `{near}`. Only the name `{exercise}` is checked and marked.",) if near else ()


def missing_methods(exercise: str, session: Session) -> list[str]:
    """A note on each method that the stub has and the answer lacks, or on an earlier step that is not there."""
    answer, wanted = session.names.get(exercise), session.about(exercise).get("methods", [])
    if not isinstance(answer, type):
        return []
    base = session.names.get(vars(answer).get("_step_of", exercise))
    notes = []
    for method in (each for each in wanted if not hasattr(base, each)):
        near = _nearest(
            method, [name for name in vars(answer) if name not in wanted and callable(getattr(answer, name))]
        )
        notes.append(f"`{exercise}` lacks the stub's method `{method}`." + (f" You defined `{near}`." if near else ""))
    earlier = session.exercises[: session.exercises.index(exercise)] if wanted else []
    absent = [name for name in earlier if session.about(name).get("methods") and name not in session.names]
    return notes or [f"The cell of `{name}` has not been run." for name in absent]


# ----------------------------------------------------------------------------------------------------------------------
# The wording of each kind of exception: a sentence for any student, and one with this student's operands.

_PRODUCTS = ("dot", "matmul")


class RaisedIn(NamedTuple):
    """`node` is the expression that raised if `is_exact`, and otherwise its statement."""

    error: BaseException
    node: ast.AST | None
    is_exact: bool
    evaluate: Callable[[ast.expr], Any]
    variables: dict[str, Any]
    notebook: dict[str, Any]


def _operands(failure: RaisedIn) -> list[tuple[str, Any]]:
    """The code and the value of each."""
    node = failure.node
    nodes: list[ast.expr] = []
    if isinstance(node, ast.BinOp):
        nodes = [node.left, node.right]
    elif isinstance(node, ast.Compare):
        nodes = [node.left, *node.comparators]
    elif isinstance(node, ast.Call):
        nodes = [node.func.value] if isinstance(node.func, ast.Attribute) else []
        nodes += [
            each
            for argument in node.args
            for each in (argument.elts if isinstance(argument, (ast.List, ast.Tuple)) else [argument])
        ]
    elif isinstance(node, ast.Subscript):
        nodes = [node.value, *getattr(node.slice, "elts", [node.slice])]
    elif isinstance(node, ast.Attribute):
        nodes = [node.value]
    elif isinstance(node, (ast.Assign, ast.AugAssign)):
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        if isinstance(target, ast.Subscript) and isinstance(failure.error, (IndexError, TypeError)):
            return _operands(failure._replace(node=target))
        nodes = [node.value] if isinstance(target, (ast.Tuple, ast.List)) else [target, node.value]
    elif isinstance(node, (ast.If, ast.While, ast.Assert)):
        nodes = [node.test]
    elif node is not None:
        own = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
        names = [each for child in own for each in ast.walk(child) if isinstance(each, ast.Name)]
        nodes = list({each.id: each for each in names if each.id in failure.variables}.values())
    found = []
    for each in nodes:
        with contextlib.suppress(Exception):
            value = failure.evaluate(ast.parse(ast.unparse(each), mode="eval").body)  # As a value, and not a target.
            if not callable(value) and type(value) is not type(np):
                found.append((ast.unparse(each), value))
    return found


def _about(code: str, value: Any) -> str:
    name = f"`{cut(code, 40)}`"
    if isinstance(value, np.ndarray) or tensor_library(value) or is_table(value):
        return f"{name} has shape {tuple(value.shape)}"
    if isinstance(value, (list, tuple, dict, set)):
        is_shape = isinstance(value, tuple) and len(value) < 7 and all(isinstance(each, int) for each in value)
        return f"{name} is {value}" if is_shape else f"{name} is a {type(value).__name__} of {len(value)}"
    if isinstance(value, (float, np.floating)):
        return f"{name} is the float {value:.4g}"
    if isinstance(value, (int, np.integer, np.bool_)):
        return f"{name} is {value}"
    return f"{name} is `None`" if value is None else f"{name} is a {type(value).__name__}"


def _listing(operands: list[tuple[str, Any]]) -> str:
    facts = []
    for code, value in dict(operands).items():
        with contextlib.suppress(ValueError, SyntaxError, TypeError):
            ast.literal_eval(code)
            continue
        facts.append(_about(code, value))
    return f"{in_words(facts[:4])}. " if facts else ""


def _clash_of_shapes(failure: RaisedIn, values: list[Any]) -> tuple[str, str] | None:
    node, message = failure.node, str(failure.error)
    if len(values) != 2 or not isinstance(failure.error, ValueError):
        return None
    first, second = np.shape(values[0]), np.shape(values[1])
    called = getattr(getattr(node, "func", None), "attr", "")
    if isinstance(getattr(node, "op", None), ast.MatMult) or called in _PRODUCTS:
        how, general = f"`{called}`" if called else "@", "The shapes in a matrix product do not fit."
        if not first or not second:
            return general, f"{how} needs an array on each side, and a single number is none."
        inner = second[-2] if second[1:] else second[0]
        if first[-1] != inner and len(first) == len(second) == 1:
            return (
                general,
                f"Between two vectors {how} is the inner product, with or without `.T`, and needs equal lengths.",
            )
        if first[-1] != inner:
            return general, f"For {how}, the {first[-1]} and the {inner} must be equal."
    if "broadcast" not in message:
        return None
    if "into shape" in message or "output operand" in message or "indexing result" in message:
        return (
            "A value does not fit the place where it is stored.",
            "The value does not fit the place where it is stored.",
        )
    for ours, theirs in zip(first[::-1], second[::-1]):  # noqa: B905 - the shorter shape is padded with ones
        if ours != theirs and 1 not in (ours, theirs):
            rule = f"Broadcasting lines shapes up from the right, so the {ours} and the {theirs} must be equal, or one of them 1."
            return "Two shapes cannot be broadcast together.", rule
    return None


# What an error's type and message must match, and the sentence for any student.
_WORDINGS = {
    r"index (-?\d+) is out of bounds for axis (\d+) with size 0": "An empty axis is indexed.",
    r"index (-?\d+) is out of bounds for axis (\d+) with size (\d+)": "An index is past the end of its axis.",
    r"(?:list|tuple)(?: assignment)? index out of range": "An index is past the end of a list or tuple.",
    r"array is (\d+)-dimensional, but (\d+) were indexed": "An array is given more indices than it has axes.",
    r"invalid index to scalar|'(?:int|float|numpy\.\w+)' object is not subscriptable": "A single number is indexed.",
    r"boolean index did not match": "A mask does not have the length of the axis that it selects from.",
    r"indexing arrays could not be broadcast": "Arrays of indices are paired up, and their lengths differ.",
    r"'(?:tuple|list)' object cannot be interpreted as an integer": "One integer is needed, and not a sequence of them.",
    r"only integers, slices|used as indices must be|indices must be integers|cannot be interpreted as an integer": (
        "An index or a size is not an integer."
    ),
    r"axis (-?\d+) is out of bounds for array of dimension (\d+)": "An axis is named that the array does not have.",
    r"cannot reshape array of size (\d+) into shape (.*)": "A reshape would change the number of entries.",
    r"truth value of an (?:empty )?array": "An array stands where one True or False is needed, as after `if` or in `max`.",
    r"arrays can be converted to Python scalars|element with a sequence\.$": "An array stands where one number is needed.",
    r"inhomogeneous shape": "The parts of an array have different lengths.",
    r"same number of dimensions|must match exactly|must have the same shape": "Arrays are joined whose shapes do not fit.",
    r"too many values to unpack \(expected (\d+)": "There are more values than names to take them.",
    r"not enough values to unpack \(expected (\d+), got (\d+)": "There are fewer values than names to take them.",
    r"NoneType": "A value is `None`, as when a function finds nothing, or ends without a `return`.",
    r"Cannot interpret '\d+' as a data type": "A shape is one argument: a tuple, in brackets of its own.",
    r"got multiple values for argument": "An option is given twice, by its place and by its name. Is a comma meant as an operator?",
    r"need at least one array": "There is nothing to join: the list of arrays is empty.",
    r"axes don't match array": "`transpose` must name every axis once, and this array has another number of them.",
    r"AssertionError": "An `assert` of your own refuses an input that the exercise allows.",
    r"high <= 0|low >= high": "A number is drawn from an empty range: the upper limit itself is never drawn.",
    r"non-iterable|object is not iterable|iteration over a 0-d|has no len|len\(\) of unsized": (
        "A single value is used as a sequence."
    ),
    r"Singular matrix": "The matrix is singular for this input, so it has no inverse.",
    r"not positive definite": "The matrix is not positive definite for this input.",
    r"(\d)-dimensional array given": "A matrix is needed, and the array has fewer than two axes.",
    r"must be square": "A square matrix is needed.",
    r"solve1?: Input operand|Incompatible dimensions": "The matrix and the right-hand side must have equally many rows.",
    r"Cannot cast ufunc .*float.* to dtype\('u?int": "An update in place cannot store floats in an array of integers.",
    r"Cannot cast array data from dtype\('float": "Integers are needed, and the array holds floats.",
    r"Integers to negative integer powers": "numpy does not raise integers to a negative power.",
    r"boolean (?:subtract|negative)": "numpy does not subtract or negate True and False.",
    r"math domain error|expected a (?:positive|nonnegative) input": (
        "`math` has no log of 0, and no log or root of a negative number."
    ),
    r"math range error|OverflowError": "The number is too large for a float, which ends near 1e308, or exp(709).",
    r"ZeroDivisionError: .*negative power": "0 is raised to a negative power.",
    r"ZeroDivisionError": "This divides by 0.",
    r"zero-size array|empty sequence|argument is empty": "There is no largest or smallest entry, because there are none.",
    r"negative dimensions": "The length of an axis comes out negative.",
    r"RecursionError": "The calls nest deeper than Python allows: the recursion does not end, or the input is too deep for it.",
    r"KeyError: (.*)": "A key is looked up that is not there.",
    r"local variable '(\w+)'": "A variable is read before it has a value.",
    r"'([\w.]+)' object is not callable": "Something is called that is no function.",
    r"can't multiply sequence|can only concatenate list|operand type.*'list'": (
        "A list is used in arithmetic, which only arrays can do."
    ),
    r"ufunc '(?:bitwise_xor)'|for \^:": "In Python `^` is exclusive or. Write `**` for a power.",
    r"unsupported operand type\(s\) for (.+?): '(.+)' and '(.+)'": "An operator is not defined for its operands.",
    r"'([\w.]+)' object has no attribute '(\w+)'": "An attribute is read that the value does not have.",
    r"does not require grad": "No gradient can flow back from this value: it was cut off from autograd's graph.",
    r"Dimension out of range": "A `dim` is named that the tensor does not have.",
    r"backward through the graph a second time": "The graph was freed by an earlier `backward`.",
    r"mat1 and mat2 shapes": "The shapes in a matrix product do not fit.",
    r"size of tensor a|could not be broadcast|could not broadcast": "The shapes cannot be broadcast together.",
    r"matmul: |not aligned": "The shapes in a matrix product do not fit.",
}
# For some of those sentences, one that takes the message's own numbers and names.
_WITH_DETAILS = {
    "An empty axis is indexed.": "Axis {1} is empty.",
    "An index is past the end of its axis.": "Axis {1} has length {2}, and indices start at 0, so there is no index {0}.",
    "An array is given more indices than it has axes.": "The array is given {1} indices, but its number of axes is {0}.",
    "An index or a size is not an integer.": (
        "An index or a size must be an integer. A float will not do even if it is whole, and / always gives a float."
    ),
    "An axis is named that the array does not have.": "There is no axis {0}: axes count from 0, and the array has {1}.",
    "A reshape would change the number of entries.": "A reshape keeps every entry, and {0} entries do not make the shape {1}.",
    "There are more values than names to take them.": "There are more values than the {0} names that take them.",
    "There are fewer values than names to take them.": "There are {0} names to fill, and the values run out after {1}.",
    "A key is looked up that is not there.": "There is no key {0}.",
    "A variable is read before it has a value.": "`{0}` has no value yet: no line that assigns it has run.",
    "Something is called that is no function.": "A {0} is no function. Is a `*` missing, or a name used twice?",
    "An operator is not defined for its operands.": "{0} is not defined between the types {1} and {2}.",
    "An attribute is read that the value does not have.": "A value of type {0} has no `.{1}`.",
}


def in_plain_words(failure: RaisedIn) -> tuple[str, str]:
    """The second sentence is empty if there is nothing to add to the error's own message."""
    error = failure.error
    message = f"{type(error).__name__}: {error}"
    if missing := undefined_name(error):
        known = [name for name in (*failure.variables, *failure.notebook) if not name.startswith("_")]
        alike = [name for name in known if name.lower() == missing.lower()]
        alike += difflib.get_close_matches(missing, known, 1, 0.75)
        hint = meant_by(missing, failure.variables) or (f"Do you mean `{alike[0]}`?" if alike else "")
        return "A name is used that is not defined.", f"Nothing is called `{missing}` here. {hint}".strip()
    operands = [] if isinstance(error, RecursionError) else _operands(failure)
    listing = _listing(operands[-1:] if isinstance(error, ZeroDivisionError) else operands)
    if len(operands) > 3 and (past := re.match(r"index (-?\d+) is out of bounds", str(error))):
        listing = _listing([operands[0], *(each for each in operands[1:] if str(each[1]) == past[1])])
    with contextlib.suppress(ValueError):
        if clash := _clash_of_shapes(failure, [value for _, value in operands]):
            return clash[0], listing + clash[1]
    for pattern, general in _WORDINGS.items():
        if match := re.search(pattern, message):
            return general, listing + _WITH_DETAILS.get(general, general).format(*match.groups())
    return f"It raises {type(error).__name__}.", listing.strip()


# ----------------------------------------------------------------------------------------------------------------------
# Whether an answer behaves as a catalogued mistake does. The notebook's checks and the marker both ask here.

_LISTED_IN_FULL = 12


def alike(ours: Outcome, known: Outcome, rtol: float) -> bool:
    if ours.raised != known.raised or ours.changed != known.changed:
        return False
    if ours.raised:
        return _gist(ours.value) == _gist(known.value)
    return difference(ours.value, known.value, rtol, rtol * 1e-3, nan_equal=True) is None


def _gist(error: Any) -> list[str]:
    """An error's message, whichever operand came first and wherever the recursion ran out."""
    return sorted(re.findall(r"\w+", re.sub(r"(?<=depth exceeded).*", "", str(error))))


def is_near(ours: Any, known: Any, right: Any, share: float) -> bool:
    """Whether a result is the mistake's, but for this share of the mistake's own error."""
    first, second, due = all_numbers(ours), all_numbers(known), all_numbers(right)
    if len(first) != len(second) or not np.isfinite(second).all():
        return False
    error = abs(second - due).max(initial=0) if len(second) == len(due) else abs(second).max(initial=0) * share
    if not error:
        # The mistake's fault, if it shows here, is in its text or its form.
        return not difference(ours, known)
    return bool(abs(first - second).max() <= share * error)


def is_telling(value: Any) -> bool:
    """Whether agreeing on this result is more than chance. NaN, 0 or 0.5 could come from anything."""
    if isinstance(value, (list, tuple, dict)):
        return any(map(is_telling, value.values() if isinstance(value, dict) else value))
    if not isinstance(value, (float, np.ndarray)) or np.iscomplexobj(value):
        return False
    finite = np.asarray(value, float)[np.isfinite(value)]
    is_pattern = np.size(value) >= 8 and len(np.unique(finite)) > 1 and finite.size == np.size(value)
    return is_pattern or bool((abs(finite - finite.round(1)) > 1e-6).any())


def in_brief(outcomes: list[Outcome]) -> list[Outcome]:
    """Short enough to record, and rounded so as to be the same on every machine."""
    return [each._replace(value=_brief(each.value)) for each in outcomes]


def _brief(value: Any) -> Any:
    array = real_array(value)
    if array is not None and array.size > _LISTED_IN_FULL:
        # Sums with uneven weights change with any entry.
        weights = 2 + np.sin(np.outer([1, 2, 3], np.arange(1, array.size + 1)))
        return [str(array.shape), *map(_brief, (weights @ array.ravel()).tolist())]
    if isinstance(value, np.ndarray):
        return _brief(value.tolist())
    if isinstance(value, (tuple, list)):
        return [_brief(part) for part in value]
    if isinstance(value, dict):
        return {str(key): _brief(part) for key, part in value.items()}
    if isinstance(value, float):
        return float(f"{round(value, 11):.8g}") + 0.0
    return value if value is None or isinstance(value, (int, str)) else type(value).__name__


def advice_for(outcomes: list[Outcome], mistakes: list[dict[str, Any]]) -> list[str]:
    """That of each recorded mistake which has these outcomes."""
    ours = in_brief(outcomes)
    return [
        each["advice"]
        for each in mistakes
        if len(each["outcomes"]) == len(ours)
        and all(alike(one, Outcome(*known), 1e-5) for one, known in zip(ours, each["outcomes"]))
    ]


# ----------------------------------------------------------------------------------------------------------------------
# An exception in plain words, with the student's line and the shapes of its operands.
#
# numpy's messages do not say which operands they mean. So the line's expressions are evaluated again, innermost first,
# in the frame that raised: the first to raise the same error is the one to blame, and its operands are then at hand.

_CHANGING_METHODS = {
    "pop",
    "popleft",
    "append",
    "extend",
    "insert",
    "remove",
    "add",
    "update",
    "clear",
    "at",
    "backward",
}
_OWN_SCOPE = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def _cached_source(filename: str) -> str:
    return "".join(linecache.getlines(filename))


def explain_error(
    error: BaseException, notebook: dict[str, Any], source_of: Callable[[str], str] = _cached_source
) -> Finding | None:
    """Why `error` was raised in a function whose globals are `notebook`. `source_of` gives a cell by its file name."""
    frames = [
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals is notebook and frame.f_code.co_name != "<module>"
    ]
    if not frames:
        return None
    frame, line = frames[-1]
    source = source_of(frame.f_code.co_filename)
    lines = source.split("\n")
    if not 0 < line <= len(lines):
        return None
    quiet = contextlib.redirect_stdout(io.StringIO())
    with quiet, warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        failure = _find_failure(error, frame, _statement_at(source, line, "truth value" in str(error)), line)
        try:
            general, particular = in_plain_words(failure)
        except Exception:
            # The operands are the student's objects, and looking at one may raise anything.
            return None
    if not particular:
        return None
    code = ast.unparse(failure.node) if failure.is_exact and failure.node else lines[line - 1].strip()
    named = [frame.f_code.co_name for frame, _ in frames if not frame.f_code.co_name.startswith("<")]
    place = f"Line {line}" if len(set(named)) < 2 else f"In `{named[-1]}`, line {line}"
    return Finding(Cause.EXCEPTION, f"{place}, `{cut(code, 100)}`: {particular}", general)


def _statement_at(source: str, line: int, is_test: bool) -> ast.stmt | None:
    try:
        # A cell may hold magics, which are no Python.
        tree = ast.parse("\n".join("" if text.startswith(("%", "!")) else text for text in source.split("\n")))
    except (SyntaxError, ValueError):
        return None
    around = [
        node for node in ast.walk(tree) if isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or 0)
    ]
    # An `if` may have its body on the same line.
    tests = [node for node in around if is_test and isinstance(node, (ast.If, ast.While)) and node.lineno == line]
    return (tests or around)[-1] if around else None


def _innermost_first(node: ast.AST) -> Iterator[ast.expr]:
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, (ast.stmt, ast.ExceptHandler)):
            yield from _innermost_first(child)
    if isinstance(node, ast.expr) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
        yield node


def _can_repeat(node: ast.AST) -> bool:
    names = {getattr(each.func, "attr", "") for each in ast.walk(node) if isinstance(each, ast.Call)}
    return not names & _CHANGING_METHODS


def _find_failure(error: BaseException, frame: FrameType, statement: ast.stmt | None, line: int) -> RaisedIn:
    scope = {**frame.f_globals, **frame.f_locals}

    def evaluate(node: ast.expr) -> Any:
        if not _can_repeat(node):
            raise LookupError("evaluating this again would change something")
        if isinstance(node, ast.Slice) or any(isinstance(each, ast.Slice) for each in getattr(node, "elts", ())):
            return eval(f"index[{ast.unparse(node).strip('()')}]", {**scope, "index": np.s_})
        return eval(compile(ast.Expression(node), "<again>", "eval"), scope)

    failure = RaisedIn(error, statement, False, evaluate, dict(frame.f_locals), frame.f_globals)
    if statement is None or isinstance(error, (RecursionError, MemoryError)):
        return failure
    for node in _innermost_first(statement):
        if isinstance(node, (ast.Constant, *_OWN_SCOPE)) or not node.lineno <= line <= (node.end_lineno or 0):
            continue
        try:
            evaluate(node)
        except Exception as again:
            if type(again) is type(error) and str(again) == str(error):
                return failure._replace(node=node, is_exact=True)
    return failure


# ----------------------------------------------------------------------------------------------------------------------
# The lines under a failed check: what is known about the cause, and how to see it for yourself.

def either(advice: list[str]) -> list[str]:
    """Where several mistakes give the same values, an uncatalogued one may well give them too."""
    return [f"{'Or perhaps' if i else 'Perhaps'}: {text}" for i, text in enumerate(advice)] if advice[1:] else advice


def cause_of(exercise: str, misses: list[Miss], session: Session, scope: dict[str, Any]) -> list[str]:
    """Of the first miss. The others serve as evidence. `scope` holds the check's own variables."""
    first = misses[0]
    if first.error is not None:
        if isinstance(first.error, (AttributeError, TypeError)) and (notes := missing_methods(exercise, session)):
            return notes
        if re.match(rf"{exercise}\(\) (takes|missing|got)", str(first.error)):
            return ["Keep the stub's parameters, with their names and defaults."]
    notes = []
    # Looking at the student's objects may raise anything, and the verdict stands without a note.
    with contextlib.suppress(Exception):
        finding = explain_error(first.error, session.names) if first.error is not None else _relation(misses)
        notes += [finding.text] if finding else []
    if (name := undefined_name(first.error)) in scope:
        notes.append(f"The check's own `{name}` is out of your function's sight, as it will be in marking.")
    return notes


def stray_variables(exercise: str, session: Session) -> list[str]:
    """After Run All, a misspelt argument may find a variable of an experiment's, and raise no error."""
    codes = [each.__code__ for each in functions_of(session.names.get(exercise))]
    own = {name.lower() for code in codes for name in code.co_varnames}
    read = sorted({name for code in codes for name in globals_read_by(code)})
    stray = [name for name in read if name.lower() in own or name in session.record.get("other names", ())]
    return [
        f"It uses `{name}`, which is not one of its arguments but a variable from another cell."
        for name in stray
        if isinstance(session.names.get(name), (np.ndarray, int, float, list))
    ]


def _relation(misses: list[Miss]) -> Any:
    """An example's round numbers seldom prove a relation by themselves, so a second case may bear it out."""
    first = misses[0]
    if first.comparison is None or first.comparison.got is None:
        return None
    subject = "your result" if first.part == () else "that value"
    alike = [
        each.comparison for each in misses[1:] if each.comparison and first.part is not None and each.part == first.part
    ]
    attempts = [alike, *([each] for each in alike[:3]), []]
    return next(filter(None, (relate([first.comparison, *others], subject) for others in attempts)), None)


def leaning_on(exercise: str, session: Session) -> list[str]:
    earlier = session.exercises[: session.exercises.index(exercise)] if exercise in session.exercises else []
    failing = [f"`{name}`" for name in session.failing(session.reached_from([exercise])) if name in earlier]
    return [f"It uses {in_words(failing)}, which did not pass. Start there."] if failing else []


def how_to_repeat(exercise: str, arguments: Arguments | None) -> list[str]:
    if arguments is None or not arguments.values:
        return []
    shown = [_glimpse(name, value) for name, value in arguments.values.items()]
    return [
        f"Here {in_words(shown)}. To try it in a new cell:",
        f'    {", ".join(arguments.values)} = check.case("{exercise}")',
        f"    {arguments.call}",
    ]


def _glimpse(name: str, value: Any) -> str:
    if isinstance(value, np.ndarray) and value.size <= 6:
        return f"{name} = " + " ".join(np.array2string(value, separator=", ", precision=4).split()).replace(" ,", ",")
    if isinstance(value, np.ndarray):
        return f"{name} has shape {value.shape}"
    if isinstance(value, float):
        return f"{name} = {value:.4g}"
    if value is None or (isinstance(value, (int, str, tuple)) and len(repr(value)) < 30):
        return f"{name} = {value!r}"
    return f"{name} is {'a function' if callable(value) else describe(value)}"


# ----------------------------------------------------------------------------------------------------------------------
# One verdict on one exercise: first on the examples in its check cell, then on the further cases.

class CheckFailed(AssertionError):
    """A real error, so that `nbgrader validate` sees it, which Jupyter shows without a traceback."""

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


class check:
    """`with check("name"):` runs the `expect` lines below it and gives one verdict on that exercise."""

    current: check
    progress = staticmethod(progress)

    def __init__(self, name: str) -> None:
        self.name = name
        self._frame = sys._getframe(1)
        self._scope = self._frame.f_globals
        self._session = session = Session.of(self._scope)
        self._about, self._answer = session.about(name), session.names.get(name)
        self._cases = self._about.get("cases", ())
        self._success, self._kind = "passes the visible check.", ""
        self._returns = ReturnWatch(session.names)
        self._libraries_used: list[str] = []
        self._cleanup = contextlib.ExitStack()
        self.examples = Trial(name, session.names)

    @staticmethod
    def privately(source: str, names: dict[str, Any]) -> None:
        """Run a check in a copy of the notebook's names. An answer cannot lean on its variables, and it overwrites none."""
        session = Session.of(names)
        before = {**names, "check": check, "expect": expect}
        scope = dict(before)
        try:
            exec(compile(source, "<check>", "exec"), scope)
        finally:
            exercise = check.current.name if hasattr(check, "current") else ""
            session.private.update(dict.fromkeys(scope.keys() - before.keys(), exercise))
            # With no record of what the experiments need, they may need anything.
            is_known = exercise in session.record.get("exercises", ())
            shared = session.about(exercise).get("shares", ()) if is_known else scope.keys() - before.keys()
            names.update({name: scope[name] for name in shared if name in scope})

    @staticmethod
    def form(kind: str, *args: Any, **kwargs: Any) -> None:
        """In place of `expect`, for a formula, a value or a choice: a check that knew the result would give it away."""
        self = check.current
        self._success = "has the right form. Whether it is right is checked when you hand in."
        self._kind = kind
        if self.name not in self._session.names:
            return
        if problem := form_problem(self.name, self._answer, self._session.exercises, kind, *args, **kwargs):
            self.examples.misses.append(Miss(Fault.SHAPE, problem))
        # Outside a kernel there is no cell to look at.
        code = getattr(self._answer, "__code__", None)
        typed = self._session.sources.get(self.name) or (f"f{code.co_consts[1:]}" if code else str(self._answer))
        tolerance = self._about.get("tolerance", (None, None))
        for number in rounded_numbers(typed, *tolerance)[: int("sort" not in kwargs)]:
            self._success += (
                f"\n  If {number} is rounded, it has too few digits. Write it exactly, as in 1 / 3 or np.log(2)."
            )

    @staticmethod
    def load(file: str) -> None:
        """Run one of the assignment's modules among the notebook's names, as it is when it is marked."""
        names = sys._getframe(1).f_globals
        session, path = Session.of(names), Path(__file__).with_name(file)
        saved = {each: each.read_bytes() for each in path.parent.glob("*.py")}
        # Running it again would make each of its answers look changed.
        if session.loaded.get(file) == saved:
            return
        for each in saved.keys() - {Path(__file__)}:
            sys.modules.pop(each.stem, None)
        linecache.checkcache()
        own_name, names["__name__"] = names.get("__name__"), path.stem
        try:
            exec(compile(path.read_bytes(), str(path), "exec"), names)
        finally:
            names["__name__"] = own_name
        session.loaded[file] = saved

    @staticmethod
    def case(exercise: str) -> Any:
        """The arguments of the further case on which an exercise last failed its check."""
        calls = Session.of(sys._getframe(1).f_globals).failing_calls
        if exercise not in calls:
            raise CheckFailed(f"`{exercise}` has not failed a further case. Run its check first.")
        values = tuple(copy_of_data(calls[exercise].values).values())
        return values if len(values) > 1 else values[0]

    def __enter__(self) -> None:
        check.current = self
        join_steps(self._session.names)
        # A right answer may pass through inf on these inputs, and a red warning would read as a failure.
        self._cleanup.enter_context(np.errstate(all="ignore"))
        self._cleanup.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore")
        names, libraries = self._session.names, self._session.record.get("libraries", ())
        self._cleanup.enter_context(guarding(names, libraries, self._about.get("ruled out", ())))
        self._libraries_used = self._cleanup.enter_context(noting_calls(self._is_called_by_an_answer))
        if isinstance(names.get(self.name), Guard):
            self._libraries_used.append(names[self.name]._name)
        if self._session.explains:
            self._returns.start()
        self._put(self.examples.watched())

    def _is_called_by_an_answer(self, _: str) -> bool:
        """The check itself may use anything."""
        for frame, _line in traceback.walk_stack(sys._getframe()):
            if frame is self._frame or frame.f_globals is self._session.names:
                return frame is not self._frame
        return False

    def _put(self, answer: Any) -> None:
        if self._answer is not None:
            self._scope[self.name] = answer

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._returns.stop()
        with self._cleanup:
            self._put(self._answer)
            if error is not None and not isinstance(error, Exception):
                return
            verdict = self._with_typing_slip(self._judge(error))
        self._session.keep(self.name, verdict)
        if verdict.problem:
            lines = [
                f"✗ {self.name}: {verdict.problem.removesuffix('.')}{'.' * (not verdict.problem.endswith('?'))}",
                *(f"  {note}" for note in verdict.notes),
            ]
            raise CheckFailed("\n".join(lines)) from None
        print(f"✓ {self.name}: {self._success}")

    def _with_typing_slip(self, verdict: Verdict) -> Verdict:
        source = self._session.sources.get(self.name, "")
        if slip := typing_slip(source, self._kind, self._session.names, is_well_formed=not verdict.problem):
            return Verdict(verdict.problem or "it has a typing slip", (slip.text,))
        return verdict

    def _judge(self, error: Exception | None) -> Verdict:
        if verdict := unready(self.name, error, self._session) or self._library_verdict():
            return verdict
        if error is not None:
            self.examples.stopped_by(error)
        if self.examples.misses:
            advice = advice_for(self.examples.outcomes, self._about.get("mistakes on examples", []))
            return Verdict(self.examples.misses[0].text, tuple(self._notes(self.examples, advice)))
        trials = [self._try(case) for case in self._cases]
        if verdict := self._library_verdict():
            return verdict
        failed = [case for case, trial in zip(self._cases, trials) if trial.misses]
        return self._case_verdict(failed[0], trials) if failed else Verdict()

    def _library_verdict(self) -> Verdict | None:
        for used in self._libraries_used:
            return Verdict(f"it hands the work to `{used}`, which earns no marks", (f"{LIBRARY_RULE}.",))
        return None

    def _try(self, case: dict[str, Any]) -> Trial:
        trial = Trial(self.name, self._session.names).on_case(case, self._session.record.get("scenarios", {}))
        error = trial.misses[-1].error if trial.misses else None
        # A scenario may go through other exercises. Those that are blank cost this one nothing.
        if "scenario" in case and waits_for_another(self.name, error, self._session):
            trial.misses.clear()
        return trial

    def _case_verdict(self, case: dict[str, Any], trials: list[Trial]) -> Verdict:
        # Once more, watching its returns, which is too slow to do for every case.
        self._returns.start()
        try:
            again = self._try(case)
        finally:
            self._returns.stop()
        trial = next(each for each in (again, *trials) if each.misses)
        if verdict := unready(self.name, trial.misses[0].error, self._session):
            return verdict
        self._session.failing_calls.pop(self.name, None)
        if trial.arguments and trial.arguments.values:
            self._session.failing_calls[self.name] = trial.arguments
        advice = advice_for(failing_outcomes(trials), self._about.get("mistakes on cases", []))
        notes = [
            f"The case comes from this hidden check: {case['about']}.",
            *self._notes(trial, advice),
            *how_to_repeat(self.name, trial.arguments),
        ]
        return Verdict(f"right on the examples above, but in a further case: {trial.misses[0].text}", tuple(notes))

    def _notes(self, trial: Trial, advice: list[str]) -> list[str]:
        if not self._session.explains:
            return []
        first = trial.misses[0]
        leaning = [*stray_variables(self.name, self._session), *leaning_on(self.name, self._session)]
        if missing := self._returns.missing(first.fault is Fault.NO_RESULT or "NoneType" in str(first.error)):
            if missing[0] == self.name and first.fault is Fault.NO_RESULT:
                return []
            return [
                f"`{missing[0]}` ended at line {missing[1]} of its cell without returning a value, so it gave None."
            ]
        if advice:
            return [*either(advice), *leaning]
        return [*cause_of(self.name, [*trial.misses, *self._evidence(trial)], self._session, self._scope), *leaning]

    def _evidence(self, trial: Trial) -> list[Miss]:
        if trial is not self.examples or trial.misses[0].part is None:
            return []
        direct = [case for case in self._cases if "scenario" not in case]
        return [miss for case in direct for miss in self._try(case).misses]


def expect(
    got: Any,
    expected: Any,
    what: str = "",
    *,
    rtol: float | None = None,
    atol: float | None = None,
    order: bool | None = None,
    labels: bool | None = None,
) -> None:
    """Inside `with check(...)`: `got` should equal `expected`. `what` names the value in the message."""
    check.current.examples.expect(got, arranged(comparable(expected), order, labels), what, rtol, atol)


def refuse_to_award_marks() -> None:
    """When its config fails to load, nbgrader marks by these visible checks. A dead kernel makes it record nothing."""
    if os.environ.get("NBGRADER_EXECUTION") == "autograde":
        os.write(2, b"chalkgrad: the hidden graders are not in use, so nothing is marked. Fix nbgrader_config.py.\n")
        time.sleep(0.5)  # The kernel forwards that line from another thread.
        os._exit(1)


# ----------------------------------------------------------------------------------------------------------------------
# Hooks in the notebook's kernel, which keep checks private and let Run All reach the end.
#
# A failed check is shown as an error, which is what `nbgrader validate` looks for. But the kernel replies that the cell
# went well, which is what Run All goes by.

def attend_kernel() -> None:
    """Outside a kernel this does nothing, and a failed check is an ordinary exception."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    if shell is None or any(type(each).__name__ == _Hooks.__name__ for each in shell.ast_transformers):
        return
    hooks = _Hooks(shell)
    shell.ast_transformers.append(hooks)
    shell.events.register("pre_run_cell", hooks.before_cell)
    shell.events.register("post_run_cell", hooks.after_cell)
    shell.set_custom_exc((Exception,), lambda _, kind, error, trace, tb_offset=None: hooks.show(error))
    files = Session.of(shell.user_ns).record.get("files", [])
    if missing := [name for name in (RECORD_FILE, *files) if not Path(__file__).parent.joinpath(name).exists()]:
        print(
            f"This notebook also needs {in_words(missing)}, from the assignment's folder, beside it.", file=sys.stderr
        )


class _Hooks:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._definitions = Definitions()
        self._statements: list[ast.stmt] = []
        self._excused: BaseException | None = None
        self._unfinished: dict[str, str] = {}
        """Names that a cell was to set or fill, and the answer at which it stopped."""

    @property
    def _session(self) -> Session:
        return Session.of(self._shell.user_ns)

    def visit(self, cell: ast.Module) -> ast.Module:
        """IPython passes each cell through this before running it."""
        cell.body = [_made_private(each) if _is_check(each) else each for each in cell.body]
        self._statements = self._statements or list(cell.body)
        return cell

    def before_cell(self, info: Any = None) -> None:
        self._statements = []
        self._definitions.before_cell(self._session)

    def after_cell(self, result: Any) -> None:
        if result is None:
            return
        error = result.error_before_exec or result.error_in_exec
        self._definitions.after_cell(self._session, getattr(result.info, "cell_id", None), result.info.raw_cell, error)
        join_steps(self._session.names)
        if error is None:
            for name in self._set_by(self._statements):
                self._unfinished.pop(name, None)
        elif error is self._excused:
            result.error_in_exec = None
        self._excused = None

    def show(self, error: Exception) -> None:
        """In place of IPython's report of an exception."""
        if isinstance(error, SyntaxError) and not self._statements:
            self._shell.showsyntaxerror()
            if slip := unreadable(error.text or ""):
                print(slip.text)
            return
        session = self._session
        read = session.reached_from(_names_of(self._statements, ast.Load))
        blank, missing = blank_frame(error, session), undefined_name(error)
        blanks = (
            [name_of_function(blank[0])]
            if blank
            else [name for name in session.exercises if name in read and session.names.get(name) is ...]
        )
        own = _names_of(self._statements, ast.Store)
        awaited = [name for name in ([missing] if missing else sorted(set(read) - own)) if name in self._unfinished]
        files = [name for name in session.record.get("files", ()) if name in str(error)]
        if isinstance(error, CheckFailed):
            self._shell.showtraceback()
            self._excused = error
        elif isinstance(error, FileNotFoundError) and files:
            self._excuse(
                error, files[0], f"This cell needs {files[0]}, from the assignment's folder, beside the notebook."
            )
        elif isinstance(error, (OSError, ImportError)):
            self._shell.showtraceback()
        elif absent := steps_not_run(error, session):
            self._excuse(error, absent[0], f"This cell waits for `{absent[0]}`, whose cell has not been run.")
        elif blanks and not missing:
            self._excuse(error, blanks[0], f"This cell waits for `{blanks[0]}`, which is not answered yet.")
        elif awaited:
            cause, seen = self._unfinished[awaited[0]], "" if missing else f" (Without it: {error!r:.100})"
            self._excuse(
                error, cause, f"This cell waits for `{awaited[0]}`, from a cell above that stopped at `{cause}`.{seen}"
            )
        else:
            self._shell.showtraceback(running_compiled_code=True)
            if missing in session.private:
                print(
                    f"`{missing}` belongs to the check of `{session.private[missing]}`. To use it, copy its line from there."
                )
            elif missing in session.exercises:
                print(f"The cell of `{missing}` has not been run, or it stopped with an error.")
            elif failing := session.failing(read):
                self._excuse(
                    error, failing[0], f"This cell uses `{failing[0]}`, which has not passed its check. Start there."
                )

    def _excuse(self, error: Exception, cause: str, message: str) -> None:
        self._excused = error
        lines = [line for _, line in own_frames(error, self._session.names)]
        left = [each for each in self._statements if (each.end_lineno or 0) >= (lines[0] if lines else 0)]
        self._unfinished.update(dict.fromkeys(self._set_by(left), cause))
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")  # Half-drawn figures would be shown.
        print(message)

    def _set_by(self, statements: list[ast.stmt]) -> set[str]:
        """The names that they bind, and the lists, dicts and arrays that they may fill."""
        names = _names_of(statements, ast.Store)
        for node in (node for each in statements for node in ast.walk(each)):
            if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
                names.add(node.name)
            elif isinstance(node, ast.alias):
                names.add((node.asname or node.name).partition(".")[0])
            elif isinstance(node, (ast.Subscript, ast.Attribute)) and isinstance(node.value, ast.Name):
                value = self._session.names.get(node.value.id)
                if isinstance(value, (list, dict, set)) or (
                    isinstance(value, np.ndarray) and isinstance(node.ctx, ast.Store)
                ):
                    names.add(node.value.id)
        return names


def _names_of(statements: list[ast.stmt], context: type) -> set[str]:
    nodes = (node for each in statements for node in ast.walk(each))
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, context)}


def _is_check(statement: ast.stmt) -> bool:
    call = statement.items[0].context_expr if isinstance(statement, ast.With) else None
    return isinstance(call, ast.Call) and getattr(call.func, "id", "") == "check"


def _made_private(statement: ast.stmt) -> ast.stmt:
    (call,) = ast.parse(f"__import__('selfcheck').check.privately({ast.unparse(statement)!r}, globals())").body
    for node in ast.walk(call):
        ast.copy_location(node, statement)
    return call


__all__ = ["CheckFailed", "check", "expect", "extends"]

attend_kernel()
