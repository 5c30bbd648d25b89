"""`chalkgrad new`: the smallest complete assignment, to be edited into a real one."""

import re
from importlib import resources
from pathlib import Path

from chalkgrad.authoring.build import built_from
from chalkgrad.authoring.changes import Changes, apply
from chalkgrad.authoring.origin import folders_of
from chalkgrad.course import Course
from chalkgrad.errors import UsageError


def require_free_name(course: Course, name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}", name):
        raise UsageError(f"{name!r} cannot name an assignment. Use letters, digits, _ and -, as in 22_markov_chains.")
    if any(folder.exists() for folder in folders_of(course.unmade(name)).values()):
        raise UsageError(f"There is already an assignment {name}.")


def start_assignment(course: Course, name: str) -> list[Path]:
    require_free_name(course, name)
    targets = {
        "assignment": Path("solutions", name, f"{name}.py"),
        "graders": Path("autograder", name, f"test_{name.replace('-', '_')}.py"),
        "mistakes": Path("autograder", name, "mistakes.py"),
        "alternatives": Path("autograder", name, "alternatives.py"),
    }
    files = {}
    for template, target in targets.items():
        text = resources.files(__package__).joinpath("starter", f"{template}.py.txt").read_text("utf-8")
        files[f"{target.parts[0]}/{target.name}"] = text.replace("ASSIGNMENT", name).encode()
    apply(Changes(course.root, built_from(course, course.unmade(name), files)))
    return list(targets.values())
