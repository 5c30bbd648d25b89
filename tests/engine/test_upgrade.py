"""From a course of the released commit, which recorded no origin, to the installed one."""

import json
import subprocess
import sys
from urllib.request import Request, urlopen

import pytest
from desk_support import serving
from support import LOGISTIC, ROOT, edit, gradebook_scores, unpack_released_course

from chalkgrad.authoring.origin import Origin, authored_files, has_newer_graders, read_origin
from chalkgrad.authoring.upgrade import merge
from chalkgrad.course import Course
from chalkgrad.files import files_in

pytestmark = pytest.mark.end_to_end

INSTALLED = Course(ROOT).assignment(LOGISTIC)
SENTENCE = "A biopsy gives ten measurements."


@pytest.fixture
def old(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return unpack_released_course(tmp_path)


def contents(folder):
    return {name: path.read_bytes() for name, path in files_in(folder).items()}


def test_each_file_goes_to_whoever_changed_it():
    base = {
        "a.py": b"1\n2\n3\n4\n",
        "b.py": b"b",
        "c.py": b"c",
        "d.csv": b"d",
        "e.csv": b"e",
        "f.py": b"f",
        "g.py": b"g",
    }
    yours = base | {"a.py": b"one\n2\n3\n4\n", "b.py": b"mine", "d.csv": b"mine", "g.py": b"mine", "own.py": b"own"}
    new = base | {"a.py": b"1\n2\n3\nfour\n", "c.py": b"new", "d.csv": b"new", "e.csv": b"new", "h.py": b"new"}
    del new["f.py"], new["g.py"]
    assert merge(Origin.of(base), yours, new)[0] == {
        "a.py": b"one\n2\n3\nfour\n",
        **dict.fromkeys(["b.py", "d.csv", "g.py"], b"mine"),
        **dict.fromkeys(["c.py", "e.csv", "h.py"], b"new"),
        "own.py": b"own",
    }


def test_the_package_knows_what_the_released_commit_handed_out(old):
    for assignment in old.assignments():
        assert read_origin(old, assignment) == Origin.of(authored_files(assignment), "0.1.0")


def test_edits_survive_and_old_submissions_are_marked(old, chalkgrad):
    assignment = old.assignment(LOGISTIC)
    edit(assignment.source / assignment.notebook_name, SENTENCE, "Our clinic takes ten measurements.")
    edit(assignment.graders / "mistakes.py", "This is the sigmoid of -a", "See lecture 4. This is the sigmoid of -a")
    (assignment.source / "notes.txt").write_text("mine")
    before = contents(old.root)
    printed = chalkgrad("upgrade", LOGISTIC, "--check", status=1)
    assert "marks may move" in printed and "first_newton_step" in printed and "7 marked submissions" in printed
    assert contents(old.root) == before and has_newer_graders(old, assignment)

    assert "merged with your edits" in chalkgrad("upgrade", LOGISTIC)
    release = contents(assignment.release)
    assert (
        b"Our clinic" in release[assignment.notebook_name] and b"first_newton_step" in release[assignment.notebook_name]
    )
    assert release["notes.txt"] == b"mine" and "See lecture 4." in (assignment.graders / "mistakes.py").read_text()
    assert "up to date" in chalkgrad("upgrade", LOGISTIC, "--check")
    assert "newer graders" not in chalkgrad("grade", LOGISTIC, "--student", "made_up_3")
    assert gradebook_scores(old)["made_up_3"] == 18
    marked = json.loads((old.folder("autograded", LOGISTIC, "made_up_3") / assignment.notebook_name).read_bytes())
    exercises = {each["name"]: each for each in marked["metadata"]["chalkgrad"]["marks"]["exercises"]}
    assert not exercises["first_newton_step"]["answered"]


def test_a_clash_changes_nothing_until_it_is_mended(old, chalkgrad):
    assignment = old.assignment(LOGISTIC)
    graders = assignment.graders / "test_logistic.py"
    graders.write_text("".join(f"{line}  # mine\n" for line in graders.read_text().splitlines()))
    before = authored_files(assignment)
    assert "Nothing was changed" in chalkgrad("upgrade", LOGISTIC, status=1)
    assert authored_files(assignment) == before
    mending = old.root / "upgrade-to-mend" / LOGISTIC / "autograder" / graders.name
    assert "# mine" in mending.read_text()
    mending.write_text((INSTALLED.graders / graders.name).read_text() + "# mended\n")
    chalkgrad("upgrade", LOGISTIC)
    assert graders.read_text().endswith("# mended\n")
    assert (
        (old.root / "superseded/upgrades" / LOGISTIC / "1/autograder" / graders.name).read_text().endswith("# mine\n")
    )


def test_init_records_the_origin(tmp_path, chalkgrad):
    chalkgrad("init", tmp_path / "new", LOGISTIC)
    course = Course(tmp_path / "new")
    assert read_origin(course, course.assignment(LOGISTIC)) == Origin.of(authored_files(INSTALLED))


def test_a_learner_starts_in_one_notebook_and_can_reach_all_the_others(tmp_path):
    options = ["--no-browser", "--ip=127.0.0.1", "--port=0"]
    with serving([ROOT / "scripts/learn.py", "open", LOGISTIC, *options], tmp_path, tmp_path) as (root, token):
        # The address that JupyterLab prints and opens is the one to which its root leads.
        with urlopen(Request(root, headers={"Authorization": f"token {token}"})) as page:
            assert page.url.partition("?")[0].endswith(f"/lab/tree/{LOGISTIC}/{LOGISTIC}.ipynb")
        with urlopen(f"{root}api/contents?token={token}") as listing:
            assert sorted(each["name"] for each in json.load(listing)["content"]) == Course.bundled().names()


def test_a_learner_gets_the_marks_of_the_notebook_saved_last(tmp_path):
    def marks():
        return subprocess.run(
            [sys.executable, ROOT / "scripts/learn.py", "mark"], cwd=tmp_path, capture_output=True, text=True
        )

    assert "make learn" in marks().stderr
    notebook = tmp_path / "my-work" / LOGISTIC / INSTALLED.notebook_name
    notebook.parent.mkdir(parents=True)
    released = (INSTALLED.release / INSTALLED.notebook_name).read_text()
    notebook.write_text(released.replace("    raise NotImplementedError()", "    return 1 / (1 + np.exp(-a))", 1))
    assert "sigmoid  2 / 2" in marks().stdout
