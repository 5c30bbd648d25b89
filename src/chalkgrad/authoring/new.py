"""`chalkgrad new`: the smallest complete assignment, to be edited into a real one."""

import re
from importlib import resources
from pathlib import Path

from chalkgrad.course import Course
from chalkgrad.errors import UsageError
from chalkgrad.files import write_whole


def require_free_name(course: Course, name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}", name):
        raise UsageError(f"{name!r} cannot name an assignment. Use letters, digits, _ and -, as in 22_markov_chains.")
    if (
        name in course.names()
        or (course.root / "autograder" / name).exists()
        or course.folder("release", name).exists()
    ):
        raise UsageError(f"There is already an assignment {name}.")


def start_assignment(course: Course, name: str) -> list[Path]:
    require_free_name(course, name)
    targets = {
        "assignment": Path("solutions", name, f"{name}.py"),
        "graders": Path("autograder", name, f"test_{name.replace('-', '_')}.py"),
        "mistakes": Path("autograder", name, "mistakes.py"),
        "alternatives": Path("autograder", name, "alternatives.py"),
    }
    for template, target in targets.items():
        text = resources.files(__package__).joinpath("starter", f"{template}.py.txt").read_text("utf-8")
        write_whole(course.root / target, text.replace("ASSIGNMENT", name))
    return list(targets.values())
