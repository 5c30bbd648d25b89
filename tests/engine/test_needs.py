"""A course goes on working when one of its assignments needs a package that is not installed."""

import shutil
import subprocess
import sys

import pytest
from support import LOGISTIC, ROOT, edit

from chalkgrad.authoring.origin import folders_of
from chalkgrad.files import files_in

NEED = "nets needs no-such-package to be installed beside chalkgrad."


@pytest.fixture
def nets(course):
    assignment = course.unmade("nets")
    for part in ("solutions", "autograder"):
        folders_of(assignment)[part].mkdir()
    assignment.script.write_text("# %%\nimport no_such_package\n")
    (assignment.graders / "test_nets.py").write_text('import no_such_package\n\nPACKAGES = ["no-such-package"]\n')
    return assignment


@pytest.mark.parametrize(
    "command",
    [
        ["build"],
        ["upgrade"],
        pytest.param(["audit", "--seeds", "1", "--jobs", "1"], marks=pytest.mark.end_to_end),
    ],
    ids=lambda command: command[0],
)
def test_a_command_on_the_whole_course_skips_it_in_one_line(nets, chalkgrad, command):
    printed = chalkgrad(*command)
    assert [line for line in printed.splitlines() if "nets" in line] == [f"{NEED} It is skipped."]
    assert f"{LOGISTIC}: " in printed and not nets.release.exists()


@pytest.mark.parametrize("command", ["build", "audit", "upgrade"])
def test_it_is_an_error_to_name_it_or_to_have_nothing_else(course, nets, chalkgrad, command):
    before = list(files_in(course.root))
    assert NEED in chalkgrad(command, "nets", status=1)
    assert list(files_in(course.root)) == before
    for folder in folders_of(course.assignment(LOGISTIC)).values():
        shutil.rmtree(folder)
    assert NEED in chalkgrad(command, status=1)


def test_a_faulty_list_of_packages_is_not_skipped(nets, chalkgrad):
    edit(nets.graders / "test_nets.py", '["no-such-package"]', "other_name")
    assert "It is skipped" not in chalkgrad("build", status=1)


def test_init_says_what_is_needed(nets, chalkgrad):
    assert NEED in chalkgrad("init", ".", LOGISTIC)


def test_the_set_up_cell_of_the_pytorch_assignment_says_what_to_install():
    program = "import runpy, sys; sys.modules['torch'] = None; runpy.run_path(sys.argv[1])"
    script = ROOT / "solutions/31_pytorch/31_pytorch.py"
    done = subprocess.run([sys.executable, "-c", program, script], capture_output=True, text=True)
    assert "%pip install torch" in done.stderr.splitlines()[-1]
