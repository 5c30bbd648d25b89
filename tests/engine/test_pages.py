import base64
import io
import json
import re
from dataclasses import replace
from types import SimpleNamespace
from urllib.parse import unquote

import pytest
from bs4 import BeautifulSoup
from nbconvert import HTMLExporter
from nbgrader.api import Gradebook
from PIL import Image
from support import (
    LOGISTIC,
    ROOT,
    code,
    configure,
    edit,
    gradebook_scores,
    mistake,
    nbgrader,
    sampler,
    text,
    with_cells,
    worked,
)

from chalkgrad.authoring.sample import hand_in
from chalkgrad.gradebook.scores import Scores
from chalkgrad.gradebook.standing import standings
from chalkgrad.marks import NO_CAUSE, CheckMark, ExerciseMark, Marks, WrittenAnswer, mark_text
from chalkgrad.notebooks.cells import Cell, Notebook
from chalkgrad.notebooks.items import RubricItem
from chalkgrad.pages.cells import pictures_in, text_html
from chalkgrad.pages.histogram import histogram
from chalkgrad.pages.persistence import persistent_mistakes
from chalkgrad.pages.results import results
from chalkgrad.pages.tally import Tally, commonest_first, joined
from chalkgrad.pages.templates import template
from chalkgrad.pages.views import exercise_html, exercise_text, marks_text

FLAT_PENALTY = """
from nbgrader.plugins import BasePlugin

class Flat(BasePlugin):
    def late_submission_penalty(self, student_id, score, total_seconds_late):
        return 1.5
"""
TAG = '<script>alert(1)</script><img src=x onerror="alert(2)">'
MARKDOWN = [
    TAG,
    "[link](javascript:alert(3)) ![i](http://127.0.0.1:9/alert) [r]\n\n[r]: javascript:alert(4)",
    "<<script>alert(5)</script> <javascript:alert(6)>",
    f"`{TAG}` $${TAG}$$ $\\href{{javascript:alert(7)}}{{x}}$",
    f'```mermaid\n{TAG}\n```\n\n```"><svg/onload=alert(8)>\nx\n```',
    '# Heading " onmouseover="alert(9)\n\n&lt;script&gt;alert(10)&lt;/script&gt;',
]


def live_parts(page):
    soup = BeautifulSoup(page, "html.parser")
    scripts = [tag for tag in soup("script") if "alert(" in tag.text]
    values = [(name, str(value)) for tag in soup(True) for name, value in tag.attrs.items()]
    harmful = [
        (name, value)
        for name, value in values
        if name.startswith("on") or (name in ("href", "src") and "alert" in value and value[0] != "#")
    ]
    return scripts + harmful


def picture():
    image = io.BytesIO()
    Image.new("RGB", (3, 3)).save(image, "png")
    return base64.b64encode(image.getvalue()).decode()


def test_students_text_stays_text(course, chalkgrad):
    saved = [
        {
            "output_type": "display_data",
            "data": {"text/html": TAG, "application/javascript": "alert(11)", "image/svg+xml": TAG},
        },
        {"output_type": "display_data", "data": {"image/png": 'x"><script>alert(12)</script>', "text/plain": TAG}},
        {
            "output_type": "display_data",
            "data": {"image/png": picture()},
            "metadata": {"image/png": {"width": f'"{TAG}'}},
        },
        {"output_type": "error", "ename": TAG, "evalue": TAG, "traceback": [TAG]},
    ]
    notebook = worked(log_odds=f"def log_odds(p): raise ValueError({TAG!r})", heavy_penalty="\n\n".join(MARKDOWN))
    pasted = text("![a](attachment:a.png) ![b](attachment:gone.png)", attachments={"a.png": {"image/png": picture()}})
    raw = {**text(TAG), "cell_type": "raw", "metadata": {"raw_mimetype": "text/html"}}
    with_cells(notebook, code("x", outputs=saved), pasted, raw, *map(text, MARKDOWN), after="setup")
    student = "<img src=x onerror=alert(13)>"
    hand_in(course, LOGISTIC, student, notebook)
    folder = course.folder("submitted", LOGISTIC, student)
    (folder / "08_logistic.ipynb").rename(folder / "<img src=x onerror=alert(14)>.ipynb")
    (folder / "page.html").write_text(TAG)

    chalkgrad("grade", LOGISTIC, "--feedback")
    chalkgrad("report", LOGISTIC)
    (page,) = course.folder("feedback", LOGISTIC, student).glob("*.html")
    assert live_parts(page.read_text()) == live_parts((course.root / "reports/08_logistic.html").read_text()) == []
    marked = course.folder("autograded", LOGISTIC, student) / "08_logistic.ipynb"
    in_formgrader, _ = HTMLExporter(template_name="basic").from_filename(marked)
    assert live_parts(in_formgrader) == [] and "\\href{" not in in_formgrader
    # The saved figure lies beside the notebook, and the pasted picture inside it.
    (figure,) = (marked.parent / name for name in re.findall(r'<img[^>]* src="(figures/[^"]+)"', in_formgrader))
    assert base64.b64encode(figure.read_bytes()).decode() == picture()
    assert (page.read_text().count(picture()), in_formgrader.count(picture())) == (2, 1)
    assert "as saved by the student" in page.read_text()
    assert live_parts(TAG)


def words(element):
    return " ".join(element.text.split())


def feedback(course, student="s"):
    return (course.folder("feedback", LOGISTIC, student) / "08_logistic.html").read_text()


def cards(page):
    """The summary's cards, by the place that each links to."""
    soup = BeautifulSoup(page, "html.parser")
    return {card.a["href"]: words(card) for card in soup.select("section.card:has(.heading)")}


def mark_by_hand(course, student, cell, **values):
    with Gradebook(f"sqlite:///{course.root}/gradebook.db") as gradebook:
        grade = gradebook.find_grade(cell, LOGISTIC, LOGISTIC, student)
        for name, value in {"needs_manual_grade": False, **values}.items():
            setattr(grade, name, value)
        gradebook.db.commit()


def make_late(course, student):
    """It costs 1.5 points."""
    (course.root / "flat.py").write_text(FLAT_PENALTY)
    configure(course, "c.AssignLatePenalties.plugin_class = 'flat.Flat'")
    with Gradebook(f"sqlite:///{course.root}/gradebook.db") as gradebook:
        gradebook.update_or_create_assignment(LOGISTIC, duedate="2090-01-01")
    (course.folder("submitted", LOGISTIC, student) / "timestamp.txt").write_text("2090-02-01 00:00:00 UTC")


def test_feedback_opens_with_the_total_and_why_each_mark_was_lost(course, chalkgrad):
    slip = mistake("bias_penalised")
    hand_in(course, LOGISTIC, "s", worked(logistic_nll=slip.source, log_odds=None, heavy_penalty=None))
    chalkgrad("grade", LOGISTIC, "--feedback")
    page = feedback(course)
    soup = BeautifulSoup(page, "html.parser")
    assert words(soup.header).startswith("s Feedback on 08_logistic 16 / 22 provisional 1 answer is not marked")
    found = cards(page)
    assert list(found) == ["#log_odds", "#logistic_nll", "#heavy_penalty", "#why_weights_diverge"]
    assert "0 / 1 Not answered." in found["#log_odds"] and "0 / 2 Not answered." in found["#heavy_penalty"]
    assert "3 / 4" in found["#logistic_nll"] and slip.advice in found["#logistic_nll"]
    assert "not marked yet" in found["#why_weights_diverge"] and "0 /" not in found["#why_weights_diverge"]
    assert slip.source.strip() in soup.find(id="logistic_nll").pre.text
    assert all(soup.find(id=link["href"][1:]) for link in soup.select("a[href^='#']"))
    assert soup("math") and not soup(["script", "link"]) and all(tag["src"][:5] == "data:" for tag in soup(src=True))
    assert not any(secret in page for secret in ("Marking guide", "assert_close", "HIDDEN"))


@pytest.mark.parametrize("config", ["the course's", "the package's"])
@pytest.mark.end_to_end
def test_feedback_agrees_with_the_gradebook_whoever_writes_it(course, chalkgrad, monkeypatch, config):
    hand_in(course, LOGISTIC, "s", worked(logistic_nll=mistake("bias_penalised").source))
    make_late(course, "s")
    chalkgrad("grade", LOGISTIC)
    mark_by_hand(course, "s", "check_logistic_nll", manual_score=4)
    mark_by_hand(course, "s", "check_sigmoid", manual_score=0.5)
    mark_by_hand(course, "s", "why_weights_diverge", manual_score=0)
    mark_by_hand(course, "s", "heavy_penalty", manual_score=2, extra_credit=1)
    comment = "If a<b and c>d, then a*b*c costs $5 or $6."
    with Gradebook(f"sqlite:///{course.root}/gradebook.db") as gradebook:
        gradebook.update_or_create_student("s", first_name="Made", last_name="<Up>")
        gradebook.find_comment("heavy_penalty", LOGISTIC, LOGISTIC, "s").manual_comment = f"{comment} See $x^2$."
        gradebook.db.commit()
    if config == "the package's":
        edit(course.root / "nbgrader_config.py", "c.GenerateFeedback", "# c.GenerateFeedback")
        monkeypatch.setenv("JUPYTER_CONFIG_PATH", str(ROOT / "etc"))
    assert nbgrader(course.root, "generate_feedback", LOGISTIC).returncode == 0
    page = feedback(course)
    chalkgrad("grade", LOGISTIC, "--feedback")
    assert page == feedback(course)

    soup, found = BeautifulSoup(page, "html.parser"), cards(page)
    assert gradebook_scores(course) == {"s": 19.5}
    assert words(soup.header) == (
        "Made <Up> s Feedback on 08_logistic 18 / 22 Late penalty: −1.5, from the 19.5 that the work earned."
    )
    assert "4 / 4 The staff set this mark to 4, in place of the 3" in found["#logistic_nll"]
    assert re.findall(r"[\d.]+ / 4", words(soup.find(id="logistic_nll"))) == ["4 / 4"]
    assert "0.5 / 2" in found["#sigmoid"] and "0 / 2" in found["#why_weights_diverge"]
    assert "3 / 2 The mark includes 1 of extra credit." in found["#heavy_penalty"]
    assert f"{comment} See x2." in found["#heavy_penalty"]
    assert "not marked yet" not in page and "provisional" not in page


def test_bonus_practice_and_rubric_items_have_their_places():
    failed = {name: (CheckMark("Adds", points, False, "got 2"),) for name, points in (("extra", 1), ("drill", 0))}
    exercises = (ExerciseMark("extra", failed["extra"], bonus=True), ExerciseMark("drill", failed["drill"]))
    marks = Marks("x", exercises, (WrittenAnswer("why", 2, True),))
    flags = {name: {"nbgrader": {"grade_id": name, "solution": True}} for name in marks.answered}
    cells = [Cell(0, "markdown" if name == "why" else "code", "", {"metadata": flags[name]}) for name in flags]
    scores = Scores(2, cells={"why": 1.5}, by_hand={"why"})
    *optional, why = results(Notebook(tuple(cells), {}), marks, scores).values()
    why = replace(why, rubric=(RubricItem(2, "Names the cause."), RubricItem(-0.5, "Swaps a<b.")))
    page = template("feedback.html").render(
        assignment="x",
        student="s",
        banner="",
        scores=scores,
        results=[*optional, why],
        notes=[],
        attached=[],
        cells=[],
        code_styles="",
        is_whole=True,
    )
    summary = words(BeautifulSoup(page, "html.parser").body)
    lost, _, rest = summary.partition("Bonus and practice")
    assert lost.endswith("Where marks were lost why see your answer 1.5 / 2 +2Names the cause. −0.5Swaps a<b. ")
    lost_check = "✗ Failed the check “Adds”: got 2."
    assert f"0 / 1 (bonus) {lost_check}" in rest and f"0 / 0 (practice) {lost_check}" in rest


def test_one_page_that_cannot_be_written_is_listed(course, chalkgrad):
    for student in "ab":
        hand_in(course, LOGISTIC, student, sampler().notebook({}))
    (course.root / "feedback").mkdir()
    (course.root / "feedback/a").write_text("in the way")
    printed = chalkgrad("grade", LOGISTIC, "--feedback", status=1)
    assert "a: no page was written" in printed and "1 feedback page written" in printed
    assert "0 / 22" in feedback(course, "b")


def test_one_slip_is_explained_once():
    advice = ("Bracket it.", "Bracket it.\nLine 5 overflows.")
    text = exercise_text(
        ExerciseMark("f", tuple(CheckMark(each, 1, False, "no", advice[n]) for n, each in enumerate("AB")))
    )
    assert (text.count("Bracket it."), text.count("Line 5 overflows.")) == (1, 1)


def test_advice_keeps_its_lines():
    advice = "A change to `line` 4 does it:\n    if a<b:\n        return a\nTry it."
    exercise = ExerciseMark("f", (CheckMark("Adds", 1, False, "got 2", advice),))
    lines = [*advice.split("\n"), "Failed the check “Adds”: got 2."]
    assert exercise_text(exercise).split("\n")[1:] == [f"  {line}" for line in lines]
    soup = BeautifulSoup(exercise_html(exercise), "html.parser")
    assert soup.pre.text == "if a<b:\n    return a"
    assert (soup.pre.previous_sibling.code.text, soup.pre.next_sibling.text) == ("line", "Try it.")


@pytest.mark.parametrize("address", ["attachment:margin.png", "margin.png"])
def test_a_released_diagram_is_shown(tmp_path, address):
    (tmp_path / "margin.png").write_bytes(base64.b64decode(picture()))
    saved = {"attachments": {"margin.png": {"image/png": picture()}}}
    released = Cell(1, "markdown", f"![The margin]({address}) [Source](https://example.org)", saved)
    soup = BeautifulSoup(text_html(released, pictures_in(tmp_path)), "html.parser")
    assert [(image["alt"], image["src"]) for image in soup("img")] == [
        ("The margin", f"data:image/png;base64,{picture()}")
    ]
    assert soup.a["href"] == "https://example.org"


def test_the_report_counts_as_the_gradebook_does_and_leads_to_the_work(course, chalkgrad):
    slip = mistake("bias_penalised")
    for student in ("a", "b #1", "c", "pardoned"):
        hand_in(course, LOGISTIC, student, worked(logistic_nll=slip.source))
    for student in "de":
        hand_in(course, LOGISTIC, student, worked(log_odds="def log_odds(p): return 2 * p"))
    hand_in(course, LOGISTIC, "f", {"not": "a notebook"})
    hand_in(course, LOGISTIC, "g", sampler().notebook({}))
    make_late(course, "a")
    assert "Nothing is marked yet" in chalkgrad("report", LOGISTIC, status=1)
    chalkgrad("grade", LOGISTIC, status=1)
    mark_by_hand(course, "pardoned", "check_logistic_nll", manual_score=4)
    mark_by_hand(course, "c", "heavy_penalty", manual_score=2)
    chalkgrad("report", LOGISTIC)
    page = (course.root / "reports/08_logistic.html").read_text()
    soup = BeautifulSoup(page, "html.parser")
    rows = [[words(cell) for cell in row("td")] for row in soup("tr") if row("td")]
    assert rows[0] == ["3", "3", "logistic_nll", slip.advice, "a, b #1, c"]
    assert rows[1][:3] == ["2", "2", "log_odds"]
    assert rows[-2][0] == "f" and "not a notebook" in rows[-2][1]
    assert rows[-1][0] == "g" and "nothing is answered" in rows[-1][1]
    mean = (15.5 + 17 + 19 + 18 + 17 + 17 + 0) / 7
    assert "7 of 8" in page and f"{mean:.1f} / 22" in page and "18 of the 22 points" in page
    assert "logistic_nll 43%" in page
    for link in soup("a"):
        path, _, place = link["href"].partition("#")
        target = course.root / "reports" / unquote(path)
        if target.is_dir():
            assert target.resolve() == course.folder("submitted", LOGISTIC, link.text)
        else:
            assert f"<h1>{link.text}</h1>" in target.read_text()
        assert not place or f'id="{place}"' in target.read_text()
    work = BeautifulSoup((course.root / "reports/08_logistic_students/c.html").read_text(), "html.parser")
    assert (
        slip.advice in words(work.find(id="logistic_nll")) and "def logistic_nll" in work.find(id="logistic_nll").text
    )
    assert "def sigmoid" in work.find(id="sigmoid").text and "Experiment" not in work.text
    assert [link["href"].partition("#")[2] for link in soup("tr")[1]("a")] == ["logistic_nll"] * 3
    assert soup.find(class_="histogram")["aria-label"].endswith("total. 0: 1. 16: 1. 17: 3. 18: 1. 19: 1. ")
    assert not soup(["img", "script", "link"])
    assert not (course.root / "feedback").exists()


@pytest.mark.parametrize(
    ("totals", "out_of", "expected"),
    [
        ([0.49, 0.5, 3], 3, {(0, 0): 1, (1, 1): 1, (3, 3): 1}),
        ([4, 5, 100, 112], 100, {(0, 4): 1, (5, 9): 1, (100, 104): 1, (110, 114): 1}),
        ([-1, 0], 0, {(0, 0): 2}),
    ],
)
def test_the_histogram_has_a_bar_for_every_total_with_bonuses_too(totals, out_of, expected):
    bars = histogram(totals, out_of)
    assert {(bar.low, bar.high): bar.students for bar in bars if bar.students} == expected
    assert bars[-1].high >= out_of and 1 <= sum(bar.is_labelled for bar in bars) <= 6


def test_the_marks_lost_in_the_report_add_up_and_a_bare_failure_gives_its_reason():
    stopped = CheckMark("Ends", 1, False, "it ran past the time limit", "Try it: ...", NO_CAUSE.format("Ends"))
    checks = (stopped, CheckMark("Ends again", 3, False, "not run"))
    tally = Tally()
    tally.add("a", Marks("x", (ExerciseMark("f", checks),)), Scores(4, cells={"check_f": 0}))
    (group,) = tally.uncatalogued.values()
    assert group.points_lost == 4 and "it ran past the time limit" in group.text


def test_uncatalogued_failures_are_grouped_by_their_explanation():
    tally = Tally()
    findings = {"a": "It is twice the right one.", "b": "It is twice the right one.", "c": "The sign is wrong."}
    for student, finding in findings.items():
        check = CheckMark(f"Check {student}", 2, False, f"got {student}", f"Line {student}: {finding}", finding)
        tally.add(student, Marks("x", (ExerciseMark("f", (check,)),)), Scores(2, cells={"check_f": 0}))
    groups = [(group.text, group.students, group.points_lost) for group in commonest_first(tally.uncatalogued)]
    assert groups == [("It is twice the right one.", ["a", "b"], 4), ("The sign is wrong.", ["c"], 2)]
    assert not tally.misconceptions


def test_the_same_students_fill_one_row_for_an_exercise_however_many_explanations_they_got():
    tally = Tally()
    slip = (CheckMark("A", 1, False, "no", "Small.", "Small."), CheckMark("B", 3, False, "no", "Large.", "Large."))
    for student, checks in {"a": slip, "b": slip, "c": (CheckMark("A", 4, False, "no", "Own.", "Own."),)}.items():
        exercises = tuple(ExerciseMark(name, checks) for name in "fg")
        tally.add(student, Marks("x", exercises), Scores(8, cells={"check_f": 0, "check_g": 0}))
    rows = [(each.exercise, each.text, each.students, each.points_lost) for each in joined(tally.uncatalogued).values()]
    assert rows == [
        *((name, "Large.", ["a", "b"], 8) for name in "fg"),
        *((name, "Own.", ["c"], 4) for name in "fg"),
    ]


def test_the_report_gives_names_and_who_handed_in_nothing(course, chalkgrad):
    hand_in(course, LOGISTIC, "s1", worked(logistic_nll=mistake("bias_penalised").source))
    hand_in(course, LOGISTIC, "team", worked())
    members = [{"student": "s3", "name": "Cy Three"}, {"student": "s4", "name": "Di Four"}]
    record = {"system": "Canvas", "id": "7", "prefix": "team_7", "attempt": "", "members": members}
    (course.folder("submitted", LOGISTIC, "team") / "lms.json").write_text(json.dumps(record))
    chalkgrad("grade", LOGISTIC, "--jobs", 1, "--marks-only")
    with Gradebook(f"sqlite:///{course.root}/gradebook.db") as gradebook:
        gradebook.update_or_create_student("s1", first_name="Al", last_name="<One>")
        gradebook.update_or_create_student("s2", first_name="Bo", last_name="Two")
        for same_person_or_member in ("S1", "s3"):
            gradebook.update_or_create_student(same_person_or_member)
    mark_by_hand(course, "s1", "heavy_penalty", manual_score=2 / 3)
    chalkgrad("report", LOGISTIC)
    soup = BeautifulSoup((course.root / "reports/08_logistic.html").read_text(), "html.parser")
    assert [words(each) for each in soup.select("#absent li")] == ["Bo Two s2"]
    assert "No failure has been explained yet" in soup.text and "Nobody made" not in soup.text
    assert words(soup.select_one("td.who")) == "Al <One> s1"
    totals = [words(each) for each in soup.select("details li")]
    assert totals == ["Al <One> s1 17.67 so far", "Cy Three & Di Four team 18 so far"]
    assert "17.67 / 22" in (course.root / "reports/08_logistic_students/s1.html").read_text()


def test_marks_are_shown_to_two_decimals_and_stored_whole():
    assert [mark_text(each) for each in (2 / 3, 1.5, 100, 0, -0.001, 12345.678)] == (
        ["0.67", "1.5", "100", "0", "0", "12345.68"]
    )
    exercise = ExerciseMark("f", (CheckMark("A", 1 / 3, True), CheckMark("B", 1 / 3, False, "no")))
    marks = Marks("x", (exercise,), (WrittenAnswer("why", 1 / 7, True),))
    for shown in (marks_text(marks), exercise_html(exercise)):
        assert "0.33 / 0.67" in shown and not re.search(r"\.\d{3}", shown)
    assert marks.to_dict()["earned"] == 0.333333


def test_a_name_error_beside_a_shape_is_no_wrong_shape(course, chalkgrad):
    hand_in(course, LOGISTIC, "typo", worked(log_odds="def log_odds(p):\n    return np.zeros(x.shape) + p"))
    hand_in(course, LOGISTIC, "shape", worked(log_odds="def log_odds(p):\n    return np.zeros((7, 11, 2))"))
    chalkgrad("grade", LOGISTIC, "--jobs", 1)
    marks = {each.student: each.marks for each in standings(course, course.assignment(LOGISTIC))}
    twice = [
        SimpleNamespace(id=student, work={name: SimpleNamespace(marks=own) for name in "ab"})
        for student, own in marks.items()
    ]
    found = persistent_mistakes(SimpleNamespace(students=twice))
    assert [each.students for each in found if "wrong shape" in each.text] == [["shape"]]
    assert {check.fault for each in marks["typo"].exercises for check in each.checks if not check.passed} == {"error"}
