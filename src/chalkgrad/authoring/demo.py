"""`chalkgrad demo`: a course with a made-up class."""

import random
import tomllib
from pathlib import Path

from chalkgrad.authoring.init import copy_course
from chalkgrad.authoring.sample import Sampler, hand_in
from chalkgrad.course import Assignment, Course
from chalkgrad.errors import UsageError
from chalkgrad.files import write_whole
from chalkgrad.running.process import can_sandbox
from chalkgrad.settings import CONFIG_FILE

_MARKER = "DEMO.md"


def make_demo(folder: Path) -> tuple[Course, Assignment]:
    """An earlier demo may be made again. Any other folder must be empty, so that no real class is touched."""
    if not (folder / _MARKER).exists() and (folder.is_file() or any(folder.glob("*"))):
        raise UsageError(f"{folder} is not empty. Name a new folder for the demo.")
    plan = tomllib.loads((Course.bundled().root / "demo" / "class.toml").read_text("utf-8"))
    course = copy_course(folder, [plan["assignment"]])
    write_whole(folder / _MARKER, "`chalkgrad demo` made this folder. Every student and submission in it is made up.\n")
    if course.settings.sandbox and not can_sandbox(course.settings):
        line = b"c.Chalkgrad.sandbox = False  # This machine has none. Mark only notebooks that you trust.\n"
        write_whole(folder / CONFIG_FILE, (folder / CONFIG_FILE).read_bytes() + line)
        course = Course(folder)
    assignment = course.assignment(plan["assignment"])
    sampler, rng = Sampler(assignment), random.Random(8)
    *working, idle = (f"demo_{number:02}" for number in range(1, plan["students"] + 1))
    for student in working:
        own = plan["cells"].get(student, {})
        answers = sampler.random_answers(rng, slip_rate=0 if own else rng.choice([0, 0.1, 0.2, 0.35, 0.6]))
        answers |= {
            name: " ".join(map(rng.choice, parts)) for name, parts in plan["written"].items() if name in answers
        }
        notebook = sampler.notebook(answers | own)
        for name in (name for name in own if name not in sampler.references):
            notebook["cells"].append({"cell_type": "code", "id": name, "metadata": {}, "source": own[name]})
        hand_in(course, assignment.name, student, notebook)
    hand_in(course, assignment.name, idle, sampler.notebook({}))
    return course, assignment
