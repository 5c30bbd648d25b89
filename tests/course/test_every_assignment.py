"""What holds for each bundled assignment. Its own test file has the oracle, and runs the solution in a kernel."""

import contextlib
import re
import subprocess

import nbformat
import pytest
from nbclient import NotebookClient
from support import ROOT, as_bytes, require, unpack_released_course

from chalkgrad.authoring.build import pending_changes
from chalkgrad.authoring.needs import unmet_need
from chalkgrad.authoring.sample import Sampler
from chalkgrad.course import Course
from chalkgrad.files import files_in
from chalkgrad.marking.marker import Marker
from chalkgrad.marking.scheme import MarkScheme
from chalkgrad.notebooks.built import read_master
from chalkgrad.notebooks.cells import Role
from chalkgrad.notebooks.submission import Submission

COURSE = Course(ROOT)
READY = [each for each in COURSE.assignments() if not unmet_need(each)]
each_assignment = pytest.mark.parametrize(
    "assignment",
    [
        pytest.param(each, id=each.name, marks=[pytest.mark.end_to_end] if each.packages else [])
        for each in COURSE.assignments()
    ],
    indirect=True,
)


@pytest.fixture
def assignment(request):
    require(request.param in READY, ", ".join(request.param.packages))
    return request.param


@pytest.mark.end_to_end
def test_the_audit_passes_no_mark_wavers_and_under_3_percent_of_mistakes_get_a_tick():
    done = subprocess.run(["chalkgrad", "audit", "--seeds", "3"], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, [line for line in done.stdout.splitlines() if "FAIL" in line] or done.stderr
    assert done.stdout.count("audit passed") == len(READY)
    assert re.findall(r"wavers .*", done.stdout) == []
    counts = re.findall(r"(\d+) of (\d+) mistakes pass the visible", done.stdout)
    slips, mistakes = (sum(map(int, column)) for column in zip(*counts, strict=True))
    assert len(counts) == len(READY) and slips < 0.03 * mistakes, re.findall(r"slips .*", done.stdout)


@each_assignment
@pytest.mark.end_to_end
def test_the_build_is_current(assignment):
    assert list(pending_changes(COURSE, assignment)) == []


@each_assignment
@pytest.mark.end_to_end
def test_right_answers_get_full_marks_in_the_sandbox_and_the_release_gets_none(assignment):
    made = Sampler(assignment)
    # The audit tries each alternative alone, outside the sandbox. Here they have to work together, inside it.
    others = {name: [each.source for each in made.alternatives.of(name)] for name in made.references}
    first, last = ({name: (others[name] or [right])[at] for name, right in made.references.items()} for at in (0, -1))
    with contextlib.closing(Marker(assignment, COURSE.settings)) as marker:
        for answers in (made.references, first, last, {}):
            marks = marker.mark(Submission("s", {assignment.notebook_name: as_bytes(made.notebook(answers))})).marks
            assert [each.name for each in marks.exercises if each.earned != each.points * bool(answers)] == []
            assert marks.repairs == ()


@pytest.mark.parametrize("name", ["02_mle", "08_logistic", "14_autodiff"])
def test_a_notebook_of_the_released_commit_is_marked_with_the_new_exercises_unanswered(name, tmp_path):
    old = Sampler(unpack_released_course(tmp_path).assignment(name))
    with contextlib.closing(Marker(COURSE.assignment(name), COURSE.settings)) as marker:
        worked, blank = (
            marker.mark(Submission("s", {f"{name}.ipynb": as_bytes(old.notebook(answers))})).marks
            for answers in (old.references, {})
        )
    assert {each.name for each in worked.exercises if each.passed} == set(old.references)
    assert {each for each, answered in worked.answered.items() if answered} == set(old.references)
    assert not any(blank.answered.values())
    assert [line[:37] for line in worked.repairs] == ["The notebook is of an earlier edition"]


@each_assignment
@pytest.mark.end_to_end
def test_the_release_runs_in_a_kernel_and_says_what_is_not_answered(assignment):
    notebook = nbformat.read(assignment.release / assignment.notebook_name, as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": str(assignment.release)}}).execute()
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        if cell.id.startswith("check_"):
            assert "not answered" in str(cell.outputs).lower(), cell.id
        else:
            assert not any(output.output_type == "error" for output in cell.outputs), cell.id
    assert "Progress: 0 of" in str(notebook.cells[-1].outputs)


@each_assignment
def test_the_release_holds_no_secret(assignment):
    notebook = nbformat.read(assignment.release / assignment.notebook_name, as_version=4)
    shown = "\n".join(cell.source for cell in notebook.cells) + (assignment.release / "selfcheck.json").read_text()
    master = read_master(assignment)
    secrets = [cell.source[:60] for cell in master.having(Role.WRITTEN)]
    for cell in master.having(Role.ANSWER):
        solutions = re.findall(r"BEGIN SOLUTION\n(.*?)# END SOLUTION", cell.source, re.DOTALL)
        secrets += [solution.strip() for solution in solutions if len(solution.strip()) > 30]
    assert [secret for secret in (*secrets, "Marking guide", "SOLUTION", "@mistake") if secret in shown] == []
    assert [name for name in files_in(assignment.release, links=True) if name.endswith(".py")] == ["selfcheck.py"]


@each_assignment
def test_it_has_an_oracle_and_its_place_on_the_course_page(assignment):
    assert re.search(r"scipy|sklearn|autograd", (ROOT / f"tests/course/test_{assignment.name}.py").read_text())
    page, scheme = (ROOT / "docs/course.md").read_text(), MarkScheme(assignment)
    written = sum(item.points for item in scheme.items.values() if item.by_hand)
    row = re.search(rf"^\| \[{assignment.name}\].*", page, re.MULTILINE)[0]
    assert row.endswith(f"| {len(scheme.points)} | {sum(scheme.points.values()):g} | {written:g} |")
    section = page.split(f"\n## {assignment.name}\n")[1].split("\n## ")[0]
    listed = {name: float(points) for name, points in re.findall(r"`(\w+)` \(([\d.]+)\)", section)}
    assert listed == scheme.points
    assert (ROOT / "docs" / re.search(r"\]\((pictures/.*?)\)", section)[1]).is_file()
