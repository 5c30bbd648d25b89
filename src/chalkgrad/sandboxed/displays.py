"""Packages that only show things do nothing here, so that a progress bar or a `clear_output` in an answer costs nothing."""

from collections.abc import Iterator
from types import ModuleType
from typing import Any

# Progress bars, plots and colours do none of an exercise.
DISPLAYS = frozenset(
    {"IPython", "ipywidgets", "tqdm", "progressbar", "alive_progress", "fastprogress", "rich", "livelossplot"}
    | {"seaborn", "plotly", "graphviz", "termcolor", "colorama", "tabulate"}
)


class Inert:
    """Takes any call, attribute or `with`, and does nothing. Like a progress bar, it yields what it was given."""

    def __init__(self, items: Any = ()) -> None:
        self._items = items

    def __call__(self, *args: Any, **kwargs: Any) -> "Inert":
        return Inert(args[0] if args else kwargs.get("iterable", kwargs.get("sequence", ())))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return _SPECIAL.get(name, Inert())

    def __getitem__(self, key: Any) -> "Inert":
        return Inert()

    def __iter__(self) -> Iterator[Any]:
        yield from self._items

    def __len__(self) -> int:
        return len(self._items)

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
    # matplotlib asks an imported IPython for this.
    "version_info": (9, 0),
}


class InertModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        return getattr(Inert(), name)

    def __call__(self, *args: Any, **kwargs: Any) -> Inert:
        return Inert()(*args, **kwargs)
