"""All that a student wrote reaches the marker, and stays text. formgrader's own Markdown filter is the reader."""

import base64
import json
import mimetypes
import random
import re

import nbformat
import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from nbconvert.filters import markdown2html_mistune
from nbgrader.api import Gradebook
from support import LOGISTIC, ROOT, cell, code, position, text, with_cells, worked

from chalkgrad.authoring.sample import hand_in
from chalkgrad.errors import SubmissionError
from chalkgrad.files import files_in
from chalkgrad.markup.sanitise import Texts
from chalkgrad.notebooks.attached import MAX_ATTACHED, find_attached
from chalkgrad.notebooks.cells import Cell, read_notebook
from chalkgrad.pages.answer_work import changed_answers
from chalkgrad.pages.cells import markdown_html, pictures_in, text_html, typed_text

WORDS = "It predicts the base rate."


def picture(seed=0, size=30):
    return base64.b64encode(b"\x89PNG\r\n\x1a\n" + random.Random(seed).randbytes(size)).decode()


def in_formgrader(source, attachments=None):
    kept, _ = Texts([]).keep(Cell(1, "markdown", source, {"attachments": attachments}))
    return BeautifulSoup(markdown2html_mistune(kept), "html.parser")


def shown_pictures(soup):
    return [image["src"].partition("base64,")[2] for image in soup("img")]


def answer(result):
    """The written answer in the marked notebook, as formgrader shows it."""
    notebook = json.loads(result.notebook)
    nbformat.validate(nbformat.from_dict(notebook))
    return BeautifulSoup(markdown2html_mistune(cell(notebook, "heavy_penalty")["source"]), "html.parser")


@pytest.mark.parametrize("name", ["Screenshot (12).png", "a].png", "график 1.png", "50% (a.png", "a$b_c$.png", "x"])
@pytest.mark.parametrize("form", ["![{0}](attachment:{0})", "![{0}](attachment:{1})", '<img src="attachment:{0}">'])
def test_a_pasted_picture_may_have_any_name(name, form):
    from urllib.parse import quote

    soup = in_formgrader(f"Before {form.format(name, quote(name))} after.", {name: {"image/png": picture()}})
    assert shown_pictures(soup) == [picture()]
    assert "Before" in soup.text and "after." in soup.text


@pytest.mark.parametrize("form", ["![image.png]({})", '<img src="{}" width=300>', "![][one]\n\n[one]: <{}>"])
def test_colabs_picture_and_the_text_after_it_are_kept(examine, form):
    large = picture(size=400_000)
    soup = answer(examine(worked(heavy_penalty=f"{form.format(f'data:image/png;base64,{large}')}\n\n{WORDS}")))
    assert shown_pictures(soup) == [large]
    assert soup.text.strip() == WORDS


def test_two_cells_may_give_their_pictures_one_name(examine):
    cells = [text("![](attachment:image.png)", attachments={"image.png": {"image/png": picture(n)}}) for n in (1, 2)]
    soup = answer(examine(with_cells(worked(heavy_penalty=None), *cells, after="heavy_penalty")))
    assert shown_pictures(soup) == [picture(1), picture(2)]


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("`a[a<0]` and `f[i](x)` and `$a$`", "a[a<0] and f[i](x) and $a$"),
        ("```python\nif a<b:\n\n    print('$$', a|b, '$$')\n```", "if a<b:\n\n    print('$$', a|b, '$$')"),
        ("a<b and c>d, and x<i>0", "a<b and c>d, and x<i>0"),
        ("<script>alert(1)</script> <!-- aside -->", "<script>alert(1)</script> <!-- aside -->"),
        ("[my proof](https://example.org/p)", "my proof (https://example.org/p)"),
        ("![plot](https://example.org/p.png)", "[a picture that cannot be shown here: plot https://example.org/p.png]"),
        ("<b>x</b><sub>1</sub> costs \\$5 or \\$6", "x1 costs $5 or $6"),
        ("$a<b$ and $50% x$ and $\\mathbf{w}$", "a<b and 50%x and 𝐰"),
        ("So\n$$\na\n- b\n$$\nholds", "So\na−b\nholds"),
        ("$x^2^3$ and $\\def\\a{b}\\a$", "$x^2^3$ and $\\def\\a{b}\\a$"),
        ("\\begin{aligned}a&=b\\\\c&=d\\end{aligned} \\(e\\)", "a=bc=d e"),
        ("|a|b|\n|-|-|\n|$|x|$|last|", "a\nb\n\n\n\n\n|x|\nlast"),
    ],
)
def test_text_arrives_whole(source, shown):
    assert re.sub("\n+", "\n", in_formgrader(source).text.strip()) == re.sub("\n+", "\n", shown)


PIECES = [
    *("<script>", "</script>", "<img src=x onerror=alert(1)>", "<b onclick='alert(1)'>", "</b>", "</div>", "<math>"),
    *("<svg>", "[a](javascript:alert(1))", "[a](http://example.org)", "![a](//example.org)", "<a href='http://a'>", "</a>"),
    *("\\href{javascript:alert(1)}{x}", "\\style{position:fixed}{x}", "\\text{", "}", "$", "$$", "`", "```", "~~~", "\n"),
    *("\n\n", "    ", "\\", "&lt;", "&#10;", '"', "<", ">", "\\begin{align}", "\\end{align}", "\x0c", "\u2028", "# ", "a"),
]  # fmt: skip


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_no_text_becomes_a_script_a_link_or_a_request(source):
    for soup in (in_formgrader(source), BeautifulSoup(markdown_html(source), "html.parser")):
        assert not soup(["script", "svg", "img", "style"])
        attributes = [(name, value) for tag in soup(True) for name, value in tag.attrs.items()]
        assert [
            (name, value)
            for name, value in attributes
            if name.startswith("on") or "position" in value or (name in ("href", "src") and value[0] != "#")
        ] == []


@pytest.mark.parametrize(
    ("tex", "shown", "style"),
    [
        (r"a \not= b", "a≠b", None),
        (r"a \not{<} b", "a≮b", None),
        (r"a \not\perp b", "a⟂b", "linear-gradient"),
        (r"a \centernot\implies b", "a⟹b", "linear-gradient"),
        (r"\frac{\cancel{2}x}{3}", "2x3", "linear-gradient"),
        (r"\cancelto{0}{x}", "x↗0", "linear-gradient"),
        (r"\boxed{x}", "x", "border"),
    ],
)
def test_what_is_denied_struck_out_or_boxed_stays_so(tex, shown, style):
    soup = BeautifulSoup(markdown_html(f"${tex}$"), "html.parser")
    assert soup.math.text == shown
    assert style in soup.menclose["style"] if style else not soup.menclose


@pytest.mark.end_to_end
def test_every_formula_of_the_course_converts():
    formulas = 0
    for path in sorted(ROOT.glob("source/*/*.ipynb")):
        for each in read_notebook(path.read_bytes()).cells:
            if each.kind == "markdown":
                soup = BeautifulSoup(text_html(each, pictures_in(path.parent)), "html.parser")
                formulas += len(soup("math"))
                assert not re.findall(r".{0,20}(?:\$\S|\\[a-zA-Z]|cannot be shown).{0,20}", soup.text), path.name
                assert not any("&" in formula.text for formula in soup("math")), path.name
    assert formulas > 1000


@pytest.mark.parametrize("place", ["the answer's cell", "a new cell"])
@pytest.mark.parametrize(
    "source",
    [
        f'"""\n    {WORDS}\n"""',
        f"answer = {WORDS!r}",
        f"# {WORDS}",
        f"print({WORDS!r})",
        f"%%markdown\n{WORDS}",
        f"{WORDS}\nYes",
        f'rate = 0.37\nprint(f"{WORDS} That is {{rate}}")',
        f"# {WORDS}\nplt.plot([1, 2])",
    ],
)
def test_an_answer_in_a_code_cell_waits_for_a_person(examine, place, source):
    notebook = worked(heavy_penalty=None)
    if place == "a new cell":
        with_cells(notebook, code(source), after="heavy_penalty")
    else:
        stub = cell(notebook, "heavy_penalty")
        notebook["cells"][position(notebook, "heavy_penalty")] = code(source, id=stub["id"], metadata=stub["metadata"])
    result = examine(notebook)
    assert result.marks.answered["heavy_penalty"]
    assert WORDS in answer(result).text and not answer(result)("h1")


@pytest.mark.parametrize("source", ["x = 1", 'print("norm", 3)', "# YOUR ANSWER HERE", f"def f():\n    {WORDS!r}"])
def test_scratch_code_is_no_written_answer(mark, source):
    notebook = with_cells(worked(heavy_penalty=None), code(source), after="heavy_penalty")
    assert not mark(notebook).answered["heavy_penalty"]


def test_a_formula_in_a_string_keeps_its_backslashes(examine):
    notebook = with_cells(worked(heavy_penalty=None), code(r'"$\theta + \beta$"'), after="heavy_penalty")
    assert answer(examine(notebook)).math.text == "θ+β"


def test_files_beside_the_notebook_are_listed_and_reachable(course, chalkgrad):
    hand_in(course, LOGISTIC, "s", worked(why_weights_diverge="See ![](my%20photo.png)", heavy_penalty=None))
    folder, marked = (course.folder(step, LOGISTIC, "s") for step in ("submitted", "autograded"))
    files = {"proof (1).PDF": b"%PDF-1", "my photo.png": base64.b64decode(picture()), "a.html": b"<b>", "a.svg": b"<s"}
    for name, data in (files | {"biopsies.csv": b"1"}).items():
        (folder / name).write_bytes(data)
    assert "proof (1).PDF" in chalkgrad("grade", LOGISTIC)

    notebook = read_notebook((marked / "08_logistic.ipynb").read_bytes())
    links = BeautifulSoup(markdown2html_mistune(notebook.cells[0].source), "html.parser")("a")
    assert {link.text: (marked / link["href"]).read_bytes() for link in links} == files
    assert {mimetypes.guess_type(link["href"])[0] for link in links} == {"application/pdf", "image/png", "text/plain"}
    written = next(each for each in notebook.cells if each.name == "why_weights_diverge")
    assert typed_text(written) == "See ![](my%20photo.png)"
    assert picture() in text_html(written, pictures_in(marked))

    def waits(score=None):
        with Gradebook(f"sqlite:///{course.root}/gradebook.db") as gradebook:
            grade = gradebook.find_grade("heavy_penalty", LOGISTIC, LOGISTIC, "s")
            if score:
                grade.manual_score, grade.needs_manual_grade = score, False
                gradebook.db.commit()
            return grade.needs_manual_grade

    assert waits() and not waits(score=2)
    assert "1 unchanged" in chalkgrad("grade", LOGISTIC)
    # As the first release stamped it, with no list of files.
    document = json.loads((marked / "08_logistic.ipynb").read_bytes())
    del document["metadata"]["chalkgrad"]["attached"]
    (marked / "08_logistic.ipynb").chmod(0o644)
    (marked / "08_logistic.ipynb").write_text(json.dumps(document))
    assert "1 marked" in chalkgrad("grade", LOGISTIC) and not waits()
    (folder / "proof (1).PDF").write_bytes(b"%PDF-2")
    assert "1 marked" in chalkgrad("grade", LOGISTIC) and waits()


def test_files_past_a_limit_are_still_listed(tmp_path):
    (tmp_path / "a large scan.pdf").write_bytes(bytes(2**20 + 1))
    for number in range(MAX_ATTACHED + 4):
        (tmp_path / f"{number}.csv").write_text("1")
    (tmp_path / "link.pdf").symlink_to(ROOT / "README.md")
    first, *copied, last = find_attached(files_in(tmp_path), (), size_limit_mb=1)
    assert (first.name, first.copy) == ("a large scan.pdf", "") and "over the limit" in first.problem
    assert len(copied) == MAX_ATTACHED - 1 and all(file.copy for file in copied)
    assert "5 files past the limit" in last.problem


def test_conflict_markers_in_the_file_are_named(mark):
    lines = json.dumps(worked(), indent=1).split("\n")
    lines[5:6] = ["<<<<<<< HEAD", lines[5], "=======", lines[5], ">>>>>>> main"]
    with pytest.raises(SubmissionError, match=r"git conflict markers \(line 6\)"):
        mark("\n".join(lines).encode())


def test_conflict_markers_in_a_cell_are_named(mark):
    source = "def log_odds(p):\n    q = p\n<<<<<<< local\n    return p\n=======\n    return -p\n>>>>>>> remote"
    marks = mark(worked(log_odds=source))
    (log_odds,) = (each for each in marks.exercises if each.name == "log_odds")
    assert "git conflict marker" in log_odds.checks[0].reason
    assert any("git conflict markers" in line for line in marks.attention)


def test_an_ordinary_notebooks_marks_follow_their_own_answers(tmp_path):
    def marked(**changed):
        flags = {
            "first": {"solution": True},
            "test_first": {"grade": True},
            "second": {"solution": True},
            "test_second": {"grade": True},
            "essay": {"solution": True, "grade": True},
            "task": {"task": True},
        }
        cells = [
            {
                "cell_type": "code",
                "source": changed.get(name, name),
                "metadata": {"nbgrader": {"grade_id": name, **own}},
            }
            for name, own in flags.items()
        ]
        return json.dumps({"cells": cells, "metadata": {}}).encode()

    graded, earlier = ["test_first", "test_second", "essay", "task"], tmp_path / "earlier.ipynb"
    assert list(changed_answers(earlier, marked(), graded)) == graded
    earlier.write_bytes(marked())
    assert changed_answers(earlier, marked(essay="essay\n"), graded) == {}
    assert list(changed_answers(earlier, marked(second="other"), graded)) == ["test_second", "task"]
