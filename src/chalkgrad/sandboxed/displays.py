"""Packages that only show things do nothing here, so that a progress bar or a `clear_output` in an answer costs nothing."""

import contextlib
import itertools
import numbers
from collections.abc import Iterator
from types import ModuleType
from typing import Any

# Progress bars, plots and colours do none of an exercise.
DISPLAYS = frozenset(
    {"IPython", "ipywidgets", "tqdm", "progressbar", "alive_progress", "fastprogress", "rich", "livelossplot"}
    | {"seaborn", "plotly", "graphviz", "termcolor", "colorama", "tabulate"}
)


class _AnyMember(type):
    def __getattr__(cls, name: str) -> Any:
        """For a subclass's `Bar.write(...)`."""
        if name.startswith("_"):
            raise AttributeError(name)
        return Inert()


class Inert(metaclass=_AnyMember):
    """Takes any call, attribute or `with`, and does nothing. Like a progress bar, it yields what it was given, and counts."""

    # A subclass need not call __init__.
    iterable: Any = ()
    n: Any = 0
    total: Any = None
    desc = ""

    def __init__(self, iterable: Any = None, *args: Any, **kwargs: Any) -> None:
        self.iterable = kwargs.get("sequence", ()) if iterable is None else iterable
        self.n, self.total = kwargs.get("initial", 0), kwargs.get("total")
        if self.total is None and iterable is not None:
            with contextlib.suppress(TypeError):
                self.total = len(iterable)

    def __call__(self, *args: Any, **kwargs: Any) -> "Inert":
        return Inert(*args, **kwargs)

    def update(self, n: Any = 1, *args: Any, **kwargs: Any) -> "Inert":
        # Other displays have an `update` that takes something else.
        if isinstance(n, numbers.Real) and isinstance(self.n, numbers.Real):
            self.n += n
        return Inert()

    def reset(self, total: Any = None, *args: Any, **kwargs: Any) -> None:
        self.n, self.total = 0, self.total if total is None else total

    @property
    def format_dict(self) -> dict[str, Any]:
        return {"n": self.n, "total": self.total, "elapsed": 0.0, "rate": None}

    def _nothing(self, *args: Any, **kwargs: Any) -> "Inert":
        return Inert()

    # super() finds only what the class itself has.
    close = refresh = clear = display = set_description = set_description_str = set_postfix = set_postfix_str = _nothing

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return _SPECIAL.get(name, Inert())

    def __mro_entries__(self, bases: tuple[Any, ...]) -> tuple[type, ...]:
        """`class Bar(tqdm)` derives from `Inert`, once however many of its bases are inert."""
        return (Inert,) if self is [each for each in bases if isinstance(each, Inert)][0] else ()

    def __getitem__(self, key: Any) -> "Inert":
        return Inert()

    def __iter__(self) -> Iterator[Any]:
        for item in self.iterable:
            yield item
            self.n += 1

    def __len__(self) -> int:
        return len(self.iterable) if self.total is None else int(self.total)

    def __bool__(self) -> bool:
        return False

    def __enter__(self) -> "Inert":
        return self

    def __exit__(self, *error: object) -> None:
        return None

    def __add__(self, other: Any) -> Any:
        return other

    __radd__ = __add__

    def __format__(self, form: str) -> str:
        return ""


def _counting(*args: int, **kwargs: Any) -> Inert:
    return Inert(range(*args))


_SPECIAL: dict[str, Any] = {
    "trange": _counting,
    "tnrange": _counting,
    "tenumerate": lambda items, start=0, *args, **kwargs: enumerate(items, start),
    "tzip": lambda *items, **kwargs: zip(*items, strict=False),
    **dict.fromkeys(("tmap", "thread_map", "process_map"), lambda *args, **kwargs: list(map(*args))),
    "product": lambda *items, repeat=1, **kwargs: itertools.product(*items, repeat=repeat),
    # matplotlib asks an imported IPython for this.
    "version_info": (9, 0),
}


class InertModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        # Not Inert's own members: a package may have a function called `display` or `update`.
        return Inert().__getattr__(name)

    def __call__(self, *args: Any, **kwargs: Any) -> Inert:
        return Inert()(*args, **kwargs)
