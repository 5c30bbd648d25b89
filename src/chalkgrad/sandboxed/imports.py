"""What `import` gives a student's code, besides the standard library and their own files."""

from importlib.machinery import ModuleSpec
from typing import Any

from chalkgrad.core.packages import LIBRARIES, Guard
from chalkgrad.core.steps import extends
from chalkgrad.sandboxed.displays import DISPLAYS, InertModule

SELFCHECK = InertModule("selfcheck")
"""No visible check runs while a notebook is marked, but a class may be written in steps."""
vars(SELFCHECK).update(
    extends=extends, CheckFailed=AssertionError, __all__=["CheckFailed", "check", "expect", "extends"]
)


class Permitted:
    """Finds the course's packages without listing the folders around them."""

    def __init__(self, specs: dict[str, ModuleSpec]) -> None:
        self._specs = specs

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        # Before the student's own files, so that a copy of a library counts as that library.
        package = name.partition(".")[0]
        return _unloaded(name) if package in LIBRARIES and package not in self._specs else self._specs.get(name)


class NotLoaded:
    """Libraries and displays are never really loaded, so that no mark depends on what is installed."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return _unloaded(name) if name.partition(".")[0] in DISPLAYS else None

    def create_module(self, spec: ModuleSpec) -> Any:
        return InertModule(spec.name) if spec.name.partition(".")[0] in DISPLAYS else Guard(spec.name)

    def exec_module(self, module: Any) -> None:
        """It has no code."""


def _unloaded(name: str) -> ModuleSpec:
    return ModuleSpec(name, NotLoaded(), is_package=True)  # type: ignore[arg-type]
