"""Assignments as instructors really keep them: marked in the sandbox with stock's marks, or stopped with the cause."""

import json
import shutil
import zipfile

import pytest
from ordinary_support import hidden, known, notebook, rows, solved
from support import as_bytes, edit, nbgrader

from chalkgrad.course import Course
from chalkgrad.errors import CourseError
from chalkgrad.files import files_in, write_files
from chalkgrad.kinds.ordinary.stubs import Regions, stubs_of

pytestmark = pytest.mark.end_to_end

DOUBLE = known("double", solved("def double(x):", "return 2 * x"), solution=True)
AUTOTESTS = b"""python3:
    dispatch: "type({{snippet}})"
    normalize: "str({{snippet}})"
    check: 'assert {{snippet}} == "{{value}}", "{{message}}"'
    templates:
        default:
            - test: "{{snippet}}"
              fail: "the value is not right"
"""
LAYERS = solved("def triple(x):", "return x + x + x").encode()


def graded(**sources):
    return [known(name, source, grade=True, points=1) for name, source in sources.items()]


@pytest.fixture
def course(tmp_path, monkeypatch):
    (tmp_path / "course").mkdir()
    monkeypatch.chdir(tmp_path / "course")
    return Course(tmp_path / "course")


def write_master(course, *cells, steps=("source",)):
    write_files(course.root, {f"{step}/ps1/a.ipynb": as_bytes(notebook(*cells)) for step in steps})


def hand_in(course, student, answer, files=None):
    document = json.loads((course.root / "release/ps1/a.ipynb").read_bytes())
    document["cells"][0]["source"] = answer
    write_files(course.folder("submitted", "ps1", student), {"a.ipynb": as_bytes(document), **(files or {})})


def earned(course):
    return {
        who: {name for name, (score, _) in grades.items() if score} for (who, _), (grades, _) in rows(course).items()
    }


def marked_by_stock(course):
    stock = Course(shutil.copytree(course.root, course.root.with_name("stock")))
    assert nbgrader(stock.root, "autograde", "ps1", "--Execute.timeout=300").returncode == 0
    return stock


def test_a_master_that_warns_or_fails_its_own_test_gets_stocks_marks(course, chalkgrad):
    tests = graded(
        warns="import warnings\nif type(double(1)) is int: warnings.warn('whole')",
        fails="assert double(1) == 1",
        compiles_badly="assert double(0) is not 1",
        passes="assert double(3) == 6",
    )
    write_master(course, DOUBLE, *tests)
    chalkgrad("build", "ps1")
    hand_in(course, "right", "def double(x): return x + x")
    hand_in(course, "square", "def double(x): return 1.0 * x * x")
    stock = marked_by_stock(course)
    assert chalkgrad("grade", "ps1", "--jobs", 2).count("a.ipynb itself loses marks at fails") == 1
    assert rows(course) == rows(stock)
    assert earned(course) == {"right": {"passes"}, "square": {"warns", "fails"}}

    hand_in(course, "spy", f"open({str(course.root / 'written')!r}, 'w')")
    assert "spy: The sandbox refused" in chalkgrad("grade", "ps1", "--jobs", 1, status=1)
    assert not (course.root / "written").exists()


def test_the_gradebooks_tests_count_with_linked_data_and_the_courses_config(course, chalkgrad, tmp_path, caplog):
    tests = graded(
        ignored="import sys\nprint('harmless noise', file=sys.stderr)",
        generated=hidden("### AUTOTEST double(21)"),
        edited=hidden("assert double(3) == 6"),
        linked="assert double(int(open('n.txt').read())) == int(open('data/n.txt').read()) + 4",
        own="import own\nassert own.VALUE == 1",
    )
    write_master(course, DOUBLE, *tests)
    config = "c.IgnorePattern.enabled = True\nc.IgnorePattern.pattern = 'harmless'\n"
    config += "c.Autograde.exclude_overwriting = {'ps1': ['own.py']}"
    files = {"autotests.yml": AUTOTESTS, "nbgrader_config.py": config.encode(), "source/ps1/own.py": b"VALUE = 1"}
    write_files(course.root, files)
    write_files(tmp_path, {"shared/n.txt": b"4"})
    (course.root / "source/ps1/n.txt").symlink_to(tmp_path / "shared/n.txt")
    (course.root / "source/ps1/data").symlink_to(tmp_path / "shared")
    chalkgrad("build", "ps1")
    edit(course.root / "source/ps1/a.ipynb", "double(3) == 6", "double(3) > 5  # since the release")
    hand_in(course, "right", "def double(x): return x + x", {"own.py": b"VALUE = 1"})
    hand_in(course, "square", "def double(x): return 1.0 * x * x", {"own.py": b"VALUE = 2"})
    stock = marked_by_stock(course)

    chalkgrad("grade", "ps1", "--jobs", 1, "--feedback")
    assert "not those that are in the gradebook" in caplog.text
    assert rows(course) == rows(stock)
    assert earned(course) == {
        "right": {"ignored", "generated", "edited", "linked", "own"},
        "square": {"ignored"},
    }
    page = (course.root / "feedback/square/ps1/a.html").read_text()
    assert "the value is not right" in page and "42" not in chalkgrad("mark", "submitted/square/ps1/a.ipynb")
    assert "HIDDEN" not in page and "double(21)" not in (course.root / "autograded/square/ps1/a.ipynb").read_text()
    assert any(name.endswith("recorded.ipynb") for name in course.assignment("ps1").marking_files())

    assert nbgrader(course.root, "generate_assignment", "ps1", "--force").returncode == 0
    assert not any("recorded" in name for name in files_in(course.root / "release"))
    marks = json.loads(chalkgrad("mark", "submitted/square/ps1/a.ipynb", "--json"))
    assert {each["name"]: each["earned"] for each in marks["exercises"]}["edited"] == 1
    chalkgrad("grade", "ps1", "--jobs", 1)
    assert "edited" in earned(course)["square"]


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        ("import subprocess\nsubprocess.run(['true'])", "the sandbox refused something"),
        ("import not_installed", "there is no module `not_installed`"),
        ("### AUTOTEST 1", "no gradebook holds them"),
        pytest.param("assert open('../../../nbgrader_config.py')", "not under nbgrader", marks=pytest.mark.end_to_end),
    ],
)
def test_what_cannot_be_marked_in_the_sandbox_stops_with_its_cause(course, chalkgrad, test, cause):
    write_master(course, *graded(runs=test), steps=("source", "release", "submitted/a"))
    write_files(course.root, {"nbgrader_config.py": b""})
    assert cause in chalkgrad("mark", "submitted/a/ps1/a.ipynb", status=1)
    assert cause in chalkgrad("gradescope", "ps1", "--output", "grader.zip", status=1)


def test_a_module_with_solutions_goes_out_as_stubs_and_the_students_copy_is_marked(course, chalkgrad):
    tests = graded(triples="from net.layers import triple\nfrom given import TWO\nassert triple(TWO) == 6")
    write_master(course, DOUBLE, *tests)
    write_files(course.root / "source/ps1", {"net/layers.py": LAYERS, "given.py": b"TWO = 2"})
    chalkgrad("build", "ps1")
    stub = (course.root / "release/ps1/net/layers.py").read_bytes()
    assert stub == b"def triple(x):\n    # YOUR CODE HERE\n    raise NotImplementedError()\n"

    right = b"def triple(x): return 3 * x"
    many = {f"m{number}.py": b"" for number in range(30)}
    hand_in(course, "blank", "", {"net/layers.py": stub})
    hand_in(course, "absent", "")
    hand_in(course, "right", "", {"net/layers.py": right, **many})
    hand_in(course, "flattened", "", {"layers.py": right})
    hand_in(course, "meddles", "", {"net/layers.py": b"def triple(x): return x", "given.py": b"TWO = 6"})
    printed = chalkgrad("grade", "ps1", "--jobs", 1, "--feedback", status=1)
    assert "absent: net/layers.py was not handed in" in printed and printed.count("was not handed in") == 1
    assert {who for who, tests in earned(course).items() if tests} == {"right", "flattened"}
    assert not any(b"x + x + x" in path.read_bytes() for path in files_in(course.root / "feedback").values())
    hand_in(course, "right", "", {"net/layers.py": stub})
    assert "right: 1 -> 0" in chalkgrad("grade", "ps1", "--jobs", 1, status=1)


def test_a_release_that_nbgrader_made_is_handed_out_and_mended_as_stubs(course, chalkgrad):
    write_master(course, DOUBLE, steps=("source", "release"))
    write_files(course.root, {"source/ps1/layers.py": LAYERS})
    (course.root / "release/ps1/layers.py").symlink_to(course.root / "source/ps1/layers.py")
    chalkgrad("handout", "ps1", "--output", "ps1.zip")
    handed_out = zipfile.ZipFile("ps1.zip").read("ps1/layers.py")
    assert b"x + x" not in handed_out and b"def triple" in handed_out
    assert "holds the solution of layers.py" in chalkgrad("build", "ps1", "--check", status=1)
    assert "wrote stubs of layers.py" in chalkgrad("build", "ps1")
    assert (course.root / "release/ps1/layers.py").read_bytes() == handed_out
    assert (course.root / "source/ps1/layers.py").read_bytes() == LAYERS


def test_nbgraders_own_commands_pass_on_no_solved_module(course, chalkgrad):
    write_master(course, DOUBLE, *graded(triples="from layers import triple\nassert triple(2) == 6"))
    write_files(course.root, {"source/ps1/layers.py": LAYERS})
    assert nbgrader(course.root, "generate_assignment", "ps1").returncode == 0
    hand_in(course, "blank", "", {"layers.py": (course.root / "release/ps1/layers.py").read_bytes()})
    chalkgrad("grade", "ps1", "--jobs", 1)
    copies = [*course.root.glob("release/ps1/*.py"), *course.root.glob("autograded/*/ps1/*.py")]
    assert len(copies) == 2 and not any(b"x + x" in path.read_bytes() for path in copies)


def test_a_stub_keeps_the_files_encoding_and_follows_the_courses_delimiters():
    saved = "\ufeff# é\r\nif a:\r\n\t#<<<\r\n\tb = 1\r\n\t#>>>\r\nc = '<<<'\r\n".encode()
    stubs = stubs_of({"a.py": saved, "b.py": b"b = 1", "c.txt": saved}, Regions("<<<", ">>>", "..."))
    assert stubs == {"a.py": "\ufeff# é\r\nif a:\r\n\t...\r\nc = '<<<'\r\n".encode()}


@pytest.mark.parametrize("lines", [["BEGIN"], ["END"], ["BEGIN", "BEGIN", "END"]])
def test_regions_that_do_not_pair_up_are_refused(lines):
    with pytest.raises(CourseError, match=r"a\.py"):
        stubs_of({"a.py": "".join(f"### {each} SOLUTION\nx = 1\n" for each in lines).encode()}, Regions())


@pytest.mark.parametrize("file", ["given.txt", ".hidden"])
def test_a_change_to_any_file_that_the_code_can_read_is_marked(course, chalkgrad, file):
    write_master(course, DOUBLE, *graded(read=f"assert open({file!r}).read() == 'right'"))
    config = b"c.Autograde.exclude_overwriting = {'ps1': ['given.txt']}"
    given = {"source/ps1/given.txt": b"right"} if file == "given.txt" else {}
    write_files(course.root, {"nbgrader_config.py": config, **given})
    chalkgrad("build", "ps1")
    for text, passed in ((b"wrong", set()), (b"right", {"read"})):
        hand_in(course, "a", "", {file: text})
        chalkgrad("grade", "ps1", "--jobs", 1)
        assert earned(course) == {"a": passed}
    assert "1 unchanged" in chalkgrad("grade", "ps1", "--jobs", 1)

    (course.folder("submitted", "ps1", "a") / file).unlink()
    chalkgrad("grade", "ps1", "--jobs", 1, status=int(bool(given)))
    assert earned(course) == {"a": set()}
