"""chalkgrad installed outside the checkout. Building it needs a package index; its requirements are this environment's."""

import json
import site
import subprocess
import sys

import pytest
from support import LOGISTIC, ROOT, as_bytes, gradebook_scores, worked

from chalkgrad.authoring.sample import hand_in
from chalkgrad.course import Course

pytestmark = pytest.mark.end_to_end


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_works_and_hides_its_solutions(origin, tmp_path, monkeypatch):
    if origin == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT)
        (source,) = tmp_path.glob("*.whl")
    else:
        source = f"git+{ROOT.as_uri()}"
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    run(sys.executable, "-m", "pip", "--python", tmp_path / "venv/bin/python", "install", "--no-deps", source)
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "requirements.pth").write_text("\n".join(site.getsitepackages()))
    # nbconvert's templates are among the requirements' data files.
    monkeypatch.setenv("JUPYTER_PATH", f"{sys.prefix}/share/jupyter")
    program = tmp_path / "venv/bin/chalkgrad"

    solution = packages / "chalkgrad/bundled/solutions/08_logistic/08_logistic.py"
    assert solution.is_file()
    spy = worked(log_odds=f"def log_odds(p): return open({str(solution)!r}).read()")
    (tmp_path / "spy.ipynb").write_bytes(as_bytes(spy))
    marks = json.loads(run(program, "mark", "spy.ipynb", "--json", cwd=tmp_path))
    assert marks["earned"] == 17 and "PermissionError" in marks["exercises"][1]["checks"][0]["reason"]

    if origin == "git":
        assert "30 marked" in run(program, "demo", cwd=tmp_path)
    run(program, "init", "mine", cwd=tmp_path)
    course = Course(tmp_path / "mine")
    assert course.names() == Course(ROOT).names()
    helpers = [*packages.glob("chalkgrad/bundled/*/*/selfcheck.py"), *course.root.glob("*/*/selfcheck.py")]
    assert len(helpers) == 4 * len(course.names())
    assert {(path.is_symlink(), path.read_bytes()) for path in helpers} == {
        (False, (ROOT / "release/selfcheck.py").read_bytes())
    }
    hand_in(course, LOGISTIC, "a", worked())
    run(program, "grade", LOGISTIC, cwd=course.root)
    assert gradebook_scores(course) == {"a": 18}
