"""A small made-up class on the quiz, and a Jupyter server of a test's own."""

import base64
import contextlib
import functools
import io
import json
import os
import secrets
import shutil
import subprocess
import sys
import time

from every_kind import answered
from nbgrader.api import Gradebook
from PIL import Image
from support import cell

from chalkgrad.authoring.sample import hand_in
from chalkgrad.batch.grade import Options, grade_class
from chalkgrad.course import Course
from chalkgrad.gradebook.database import database_url

HOSTILE = '<img src=x onerror="window.ran=1"><script>window.ran=1</script> if a<b and c>d'
WHY = {
    "student-a": "Their difference is the variance, which is never negative.",
    "student-b": "By Jensen's inequality, since the square is convex.",
    "student-c": "The difference is the variance, and that is never negative.",
    "student-d": "The square is convex, so Jensen's inequality applies.",
    "student-e": "The variance is their difference: never negative.",
    "student-f": "Jensen's inequality for the convex square.",
    "student-g": HOSTILE,
    "student-h": "See my photo of $x^2$.",
    "student-i": None,
}


def picture():
    Image.new("RGB", (40, 30), "teal").save(stream := io.BytesIO(), "png")
    return stream.getvalue()


def hand_in_quiz(course, student, why, **answers):
    with contextlib.chdir(course.root):
        notebook = answered(parabola="plt.plot([1, 0, 1])", **({"why": why} if why else {}), **answers)
    figure = {"image/png": base64.b64encode(picture()).decode()}
    cell(notebook, "parabola")["outputs"] = [{"output_type": "display_data", "metadata": {}, "data": figure}]
    hand_in(course, "quiz", student, notebook)


def grade(course, **options):
    return grade_class(course, course.assignment("quiz"), Options(**options))


@functools.cache
def marked_class(built_quiz):
    course = Course(shutil.copytree(built_quiz, built_quiz.with_name("desk-class")))
    for student, why in WHY.items():
        hand_in_quiz(course, student, why)
    folder = course.folder("submitted", "quiz", "student-h")
    (folder / "student-h photo.png").write_bytes(picture())
    (folder / "student-h page.html").write_text(HOSTILE)
    assert len(grade(course).marked) == len(WHY)
    return course.root


def fresh_class(built_quiz, folder):
    shutil.rmtree(folder, ignore_errors=True)
    return Course(shutil.copytree(marked_class(built_quiz), folder))


@contextlib.contextmanager
def grade_row(course, student, name="why"):
    """As formgrader reads and writes it."""
    with Gradebook(database_url(course)) as book:
        yield book.find_grade(name, "quiz", "quiz", student)
        book.db.commit()


def recorded(course, student, name="why"):
    """The score, whether it waits, and the comment, through nbgrader's own API."""
    with Gradebook(database_url(course)) as book:
        row = book.find_grade(name, "quiz", "quiz", student)
        comment = book.find_comment(name.removeprefix("check_"), "quiz", "quiz", student)
        return row.score, row.needs_manual_grade, comment.manual_comment


@contextlib.contextmanager
def serving(arguments, cwd, home):
    """Yields the server's address and its token. `arguments` are Python's."""
    folders = {f"JUPYTER_{name}_DIR": str(home / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    token = secrets.token_hex()
    with subprocess.Popen(
        [sys.executable, *arguments], cwd=cwd, env=os.environ | folders | {"JUPYTER_TOKEN": token}
    ) as server:
        try:
            while not (records := list(home.glob("RUNTIME/jpserver-*.json"))) or not records[0].stat().st_size:
                assert server.poll() is None
                time.sleep(0.1)
            yield json.loads(records[0].read_text())["url"], token
        finally:
            server.terminate()
