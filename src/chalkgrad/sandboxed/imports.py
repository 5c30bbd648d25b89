"""What `import` gives a student's code, besides the standard library and their own files."""

import contextlib
import importlib.util
import sys
import traceback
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

    def __init__(self, modules: list[str], preloaded: list[str]) -> None:
        self._specs = {name: spec for name in modules if (spec := importlib.util.find_spec(name))}
        for name in preloaded:
            # The reference is tried before any student, and says what is wrong with a package.
            with contextlib.suppress(Exception):
                importlib.import_module(name)
        # What those took for themselves is still no student's to use.
        for name in [each for each in sys.modules if each.partition(".")[0] in LIBRARIES - self._specs.keys()]:
            del sys.modules[name]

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


def _unloaded(name: str) -> ModuleSpec | None:
    """A package that looks for an optional one, as scikit-learn does for `rich`, has to find that it is missing."""
    frames = (frame for frame, _ in traceback.walk_stack(None))
    importer = next(
        each for each in frames if not each.f_globals.get("__name__", "").startswith(("importlib", "_frozen", __name__))
    )
    if "-packages" in importer.f_code.co_filename:
        return None
    return ModuleSpec(name, NotLoaded(), is_package=True)  # type: ignore[arg-type]
