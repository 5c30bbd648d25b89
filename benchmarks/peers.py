"""The same assignment and notebooks, set up for stock nbgrader and for Otter."""

import json
import shutil
from pathlib import Path

import chalkgrad
from benchmarks.classes import student
from benchmarks.measure import Measured, Rate, measure
from chalkgrad.course import Course
from chalkgrad.files import write_files
from chalkgrad.marking.scheme import MarkScheme

# The config that is installed with chalkgrad would otherwise hand the release to `chalkgrad build`.
_STOCK_CONFIG = """c.CourseDirectory.course_id = "stock"
c.GenerateAssignment.exporter_class = "nbconvert.exporters.NotebookExporter"
"""
# Otter runs our own graders, each as one test case, on the notebook's functions.
_OTTER_CASE = """
@test_case(points={points})
def {name}(env):
    import inspect, types, numpy, graders, reference
    given = dict(student=types.SimpleNamespace(**env), reference=reference, rng=numpy.random.default_rng(0), **{params})
    check = graders.{function}
    check(**{{name: given[name] for name in inspect.signature(check).parameters}})
"""


def for_stock(course: Course, name: str) -> Path:
    """Without our plug-in, and without the guard that stops it. It then runs every cell and the visible checks."""
    root = course.root.with_name(f"{course.root.name}-stock")
    for part in ("source", "submitted"):
        shutil.copytree(course.root / part, root / part)
    (root / "nbgrader_config.py").write_text(_STOCK_CONFIG)
    master = root / "source" / name / f"{name}.ipynb"
    master.write_text(master.read_text().replace(".refuse_to_award_marks()", ""))
    measure(root, "nbgrader", "generate_assignment", name)
    return root


def stock_nbgrader(course: Course, name: str, size: int) -> Rate:
    root = for_stock(course, name)
    one = measure(root, "nbgrader", "autograde", name, "--student", student(0))
    return Rate.between(one, measure(root, "nbgrader", "autograde", name, "--force"), size)


def stock_pace(root: Path, name: str) -> float:
    """The seconds from one marked notebook to the next, in one run. So start-up needs no run of its own."""
    run = measure(root, "nbgrader", "autograde", name)
    if "Timeout" in run.printed:
        raise RuntimeError(f"A cell of {name} timed out under stock nbgrader, which would flatter chalkgrad.")
    written = sorted(path.stat().st_mtime for path in root.glob(f"autograded/*/{name}/{name}.ipynb"))
    return (written[-1] - written[0]) / (len(written) - 1)


def otter(program: Path, course: Course, name: str, size: int) -> tuple[Rate, list[float]]:
    """`otter run` takes one notebook, so each pays the start-up. Also returns the marks that it gave."""
    root, assignment = course.root.with_name(f"{course.root.name}-otter"), course.assignment(name)
    scheme = MarkScheme(assignment)
    (graders,) = assignment.graders.glob("test_*.py")
    files = assignment.data_files() | {"graders.py": graders.read_bytes()}
    files["reference.py"] = "\n".join(step.source for step in scheme.program().steps()).encode()
    shutil.copytree(Path(chalkgrad.__file__).parent, root / "chalkgrad")
    tests = {}
    for exercise, checks in scheme.checks.items():
        cases = [
            _OTTER_CASE.format(
                points=check.points,
                name=f"case_{number}",
                function=check.item.originalname,
                params=check.item.callspec.params if hasattr(check.item, "callspec") else {},
            )
            for number, check in enumerate(checks)
        ]
        header = f"from otter.test_files import test_case\nOK_FORMAT = False\nname = {exercise!r}\n"
        tests[f"tests/{exercise}.py"] = (header + "".join(cases)).encode()
    write_files(root, files | tests)
    # Its kernel must come from its own environment.
    call = ["env", f"PATH={program.parent}:/usr/bin:/bin", program]
    measure(root, *call, "generate", *files, "chalkgrad")
    runs: list[Measured] = []
    marks = []
    for number in range(size):
        runs.append(measure(root, *call, "run", course.folder("submitted", name, student(number)) / f"{name}.ipynb"))
        marks.append(sum(test.get("score", 0) for test in json.loads((root / "results.json").read_text())["tests"]))
    further = sum(run.seconds for run in runs[1:]) / (size - 1)
    return Rate(runs[0].seconds, further, max(runs, key=lambda run: run.total_mb)), marks
