"""Points, packages and pictures, and that a build loses nothing."""

import base64
import json
import shutil
import zipfile
from pathlib import Path

import nbformat
import pytest
from every_kind import FULL, GRADERS, MASTER, RELEASE, SCRIPT, answered, marked
from nbgrader.api import Gradebook
from support import ROOT, cell, edit, exercise, reasons, scores

from chalkgrad.authoring.sample import hand_in
from chalkgrad.notebooks.cells import read_notebook
from chalkgrad.notebooks.items import items

pytestmark = pytest.mark.usefixtures("quiz")


@pytest.mark.parametrize("twin", [SCRIPT, MASTER])
def test_points_edited_in_a_heading_count_until_they_are_edited_back(chalkgrad, twin):
    edit(twin, "`mean_square` (3 points)", "`mean_square` (5 points)")
    chalkgrad("build")
    chalkgrad("build", "--check")
    assert "`mean_square` (5 points)" in RELEASE.read_text()
    assert [each.points for each in exercise(marked(answered()), "mean_square").checks] == [1.67, 1.66, 1.67]
    edit(twin, "`mean_square` (5 points)", "`mean_square` (3 points)")
    chalkgrad("build")
    edit(GRADERS, '"mean_square", points=1', '"mean_square", points=2')
    chalkgrad("build")
    assert "`mean_square` (6 points)" in RELEASE.read_text()


def test_a_bonus_comes_on_top_and_practice_counts_for_nothing(chalkgrad, quiz):
    edit(SCRIPT, "`convex` (1 point)", "`convex` (2 bonus points)")
    edit(SCRIPT, '"written:why",', '"written:why", "bonus",')
    edit(SCRIPT, "`mean_square` (3 points)", "`mean_square` (0 points)")
    edit(GRADERS, '"shifted", points=1', '"shifted", points=0')
    chalkgrad("build")
    assert "Question 1 (2 bonus points)" in RELEASE.read_text()
    audited = " ".join(chalkgrad("audit", "--jobs", 1, "--seeds", 1).split())
    assert "audit passed" in audited and "convex 2 bonus" in audited and "total 4 " in audited
    hand_in(quiz, "quiz", "ada", answered(mean_square="def mean_square(x): return np.sum(x**2)"))
    assert "6 / 4" in chalkgrad("grade", "quiz", "--jobs", 1)
    with Gradebook("sqlite:///gradebook.db") as gradebook:
        submission = gradebook.find_submission("quiz", "ada")
        assert (submission.score, submission.max_score) == (6, 5)
    told = chalkgrad("mark", "submitted/ada/quiz/quiz.ipynb")
    assert "convex  2 / 2 (bonus)" in told and "0 / 0 (practice)" in told and "Take the mean" in told
    chalkgrad("report", "quiz")


def test_a_package_can_be_allowed_for_one_assignment(chalkgrad):
    with_scipy = "import scipy.stats\ndef mean_square(x): return scipy.stats.moment(x, 2, center=0)"
    chalkgrad("compose", "other", "quiz:mean_square")
    edit(GRADERS, "\n\n\n@pytest", '\n\nPACKAGES = ["scipy"]\n\n\n@pytest')
    chalkgrad("build")
    assert scores(marked(answered(mean_square=with_scipy))) == FULL
    assert "scipy" in reasons(marked(answered("other", mean_square=with_scipy), "other"), "mean_square")


def test_two_different_edits_of_the_points_stop_the_build(chalkgrad):
    edit(SCRIPT, "`shifted` (1 point)", "`shifted` (2 points)")
    edit(SCRIPT, '["choice"]\nshifted', '["choice", "points:4"]\nshifted')
    assert "2 in its heading and 4 in its tag" in chalkgrad("build", status=1)


def picture(seed):
    return b"\x89PNG\r\n\x1a\n" + bytes([seed]) * 20


def attached(path):
    cells = json.loads(path.read_bytes())["cells"]
    bundles = [bundle for each in cells for bundle in each.get("attachments", {}).values()]
    return [base64.b64decode(bundle["image/png"]) for bundle in bundles]


def test_pasted_pictures_survive_both_twins_and_reach_the_release_unless_they_are_answers(chalkgrad):
    master = nbformat.read(MASTER, as_version=4)
    for seed, name in enumerate(("text", "text_2", "why")):
        cell(master, name).source = "![](attachment:image.png)\n\n" + cell(master, name).source
        cell(master, name).attachments = {"image.png": {"image/png": base64.b64encode(picture(seed)).decode()}}
    nbformat.write(master, MASTER)
    chalkgrad("build")
    chalkgrad("build", "--check")
    edit(SCRIPT, "Every kind", "All kinds")
    chalkgrad("build")
    shutil.rmtree("source")
    chalkgrad("build")
    assert attached(MASTER) == [picture(0), picture(1), picture(2)]
    assert attached(RELEASE) == [picture(0), picture(1)]
    assert not list(RELEASE.parent.glob("*.png"))
    SCRIPT.with_name("image.png").write_bytes(picture(9))
    chalkgrad("build")
    shutil.rmtree("solutions")
    chalkgrad("build")
    assert attached(RELEASE) == [picture(9), picture(1)]


def test_a_diagram_is_small_and_opaque(chalkgrad):
    from PIL import Image

    from chalkgrad.authoring.diagrams import arrow, box, diagram

    edit(SCRIPT, "# # Every kind of answer", "# ![Two boxes](attachment:flow.png)")
    assert "has no such file" in chalkgrad("build", status=1)
    with diagram(str(SCRIPT), "flow", axes=False) as ax:
        arrow(ax, box(ax, (0.1, 0.5), "x"), box(ax, (0.9, 0.5), "y"), "square")
    chalkgrad("build")
    drawn = SCRIPT.with_name("flow.png")
    assert attached(RELEASE) == [drawn.read_bytes()] and drawn.stat().st_size < 10_000
    assert Image.open(drawn).convert("RGBA").getpixel((0, 0)) == (255, 255, 255, 255)


def test_raw_cells_metadata_and_nbgraders_toolbar_are_honoured(chalkgrad):
    master = nbformat.read(MASTER, as_version=4)
    master.cells[0].metadata.slideshow = {"slide_type": "slide"}
    flags = {"grade": True, "solution": True, "locked": False, "grade_id": "cell-1f", "points": 4, "schema_version": 3}
    master.cells[1:1] = [nbformat.v4.new_raw_cell("\\newpage"), nbformat.v4.new_markdown_cell("A secret.")]
    master.cells[2].metadata.nbgrader = flags
    cell(master, "check_unit").metadata.nbgrader.points = 7
    nbformat.write(master, MASTER)
    chalkgrad("build")
    shutil.rmtree("source")
    chalkgrad("build")
    release = read_notebook(RELEASE.read_bytes())
    assert release.cells[0].saved["metadata"]["slideshow"] == {"slide_type": "slide"} and release.cells[1].kind == "raw"
    assert "A secret" not in RELEASE.read_text()
    assert [items(release)[name].points for name in ("cell_1f", "unit")] == [4, 7]


def test_checking_a_build_makes_no_folder(chalkgrad):
    shutil.rmtree("source")
    shutil.rmtree("release")
    before = sorted(Path().rglob("*"))
    chalkgrad("build", "--check", status=1)
    assert sorted(Path().rglob("*")) == before


def test_init_and_handout_write_the_helper_itself_where_this_repository_has_a_link(tmp_path, monkeypatch, chalkgrad):
    helper = (ROOT / "release/selfcheck.py").read_bytes()
    monkeypatch.chdir(ROOT)
    chalkgrad("init", tmp_path / "mine", "19_rnn")
    copies = [(path.is_symlink(), path.read_bytes()) for path in tmp_path.glob("mine/*/19_rnn/selfcheck.py")]
    assert copies == [(False, helper)] * 2
    chalkgrad("handout", "19_rnn", "--output", tmp_path / "handout.zip")
    with zipfile.ZipFile(tmp_path / "handout.zip") as handout:
        assert handout.read("19_rnn/selfcheck.py") == helper
