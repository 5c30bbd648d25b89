"""The installed packages that a student's process may import. Each may be named as pip or as `import` names it."""

import functools
import importlib.metadata
from collections.abc import Iterable
from pathlib import Path

from packaging.requirements import Requirement

from chalkgrad.errors import CourseError


@functools.cache
def _installed(name: str) -> importlib.metadata.Distribution:
    try:
        return importlib.metadata.distribution(name)
    except (importlib.metadata.PackageNotFoundError, ValueError):
        for other in importlib.metadata.packages_distributions().get(name, ()):
            return importlib.metadata.distribution(other)
    raise CourseError(f"Answers here may use {name}, which is not installed. Install it beside chalkgrad.")


def distributions(names: Iterable[str]) -> list[str]:
    """As pip names them."""
    return list(dict.fromkeys(_installed(name).name for name in names))


def package_paths(names: Iterable[str], with_requirements: bool = True) -> set[Path]:
    """The top-level files and folders of these packages, and of all that they require."""
    paths, wanted = set(), list(dict.fromkeys(names))
    for name in wanted:
        distribution = _installed(name)
        tops = {line.partition(",")[0].partition("/")[0] for line in (distribution.read_text("RECORD") or "").split()}
        tops = (tops or {name}) - {"..", "__pycache__"}
        paths |= {Path(str(distribution.locate_file(top))) for top in tops if not top.endswith("-info")}
        for requirement in map(Requirement, distribution.requires or () if with_requirements else ()):
            applies = not requirement.marker or requirement.marker.evaluate({"extra": ""})
            if applies and requirement.name not in wanted:
                wanted.append(requirement.name)
    return paths


def modules_in(paths: Iterable[Path]) -> set[str]:
    return {path.stem for path in paths if path.suffix in ("", ".py")}
