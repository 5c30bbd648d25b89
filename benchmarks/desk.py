"""How long a marker waits for the next answer, in Chromium, in a class of 1,000: `python -m benchmarks.desk`."""

import json
import os
import random
import secrets
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sql
from nbgrader import api
from playwright.sync_api import Page, sync_playwright

from benchmarks.classes import make_class, student
from chalkgrad.batch.grade import Options, grade_class
from chalkgrad.course import Course
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.notebooks.cells import read_notebook
from chalkgrad.notebooks.items import items

NAME, SIZE, TIMED = "08_logistic", 1000, 60
READING_MS = 1000
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# From the key's own time stamp to the end of the first frame that has another answer in it.
STOPWATCH = """() => {
  window.waits = [];
  let pressed, shown = ui.sheet.dataset.answer;
  addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
  new MutationObserver(() => {
    if (shown === ui.sheet.dataset.answer) return;
    shown = ui.sheet.dataset.answer;
    requestAnimationFrame(() => setTimeout(() => window.waits.push(performance.now() - pressed)));
  }).observe(ui.sheet, { attributeFilter: ["data-answer"] });
}"""


def copied_class(folder: Path, size: int) -> Course:
    """One submission is marked. Its rows and its notebook are copied, with other words in each written answer."""
    course = make_class(folder, NAME, 1)
    assignment = course.assignment(NAME)
    grade_class(course, assignment, Options())
    asked = items(read_notebook((assignment.source / assignment.notebook_name).read_bytes()))
    marked = json.loads((course.folder("autograded", NAME, student(0)) / assignment.notebook_name).read_bytes())
    rng = random.Random(0)
    for number in range(1, size):
        for cell in marked["cells"]:
            if (item := asked.get(cell["id"])) and item.by_hand:
                words = [word for word in item.model_answer.split() if word.isalpha()]
                cell["source"] = " ".join(rng.choices(words, k=40)) + rf" $\sigma(b) = \frac{{{number}}}{{N}}$."
                cell["metadata"].pop("chalkgrad", None)
        (copy := course.folder("autograded", NAME, student(number))).mkdir(parents=True)
        (copy / assignment.notebook_name).write_text(json.dumps(marked))
    with open_gradebook(course) as book:
        for model in (api.Student, api.SubmittedAssignment, api.SubmittedNotebook, api.Grade, api.Comment):
            rows = book.db.execute(sql.select(model.__table__)).mappings().all()
            links = [
                key.parent.name
                for key in model.__table__.foreign_keys
                if key.column.table.name.startswith(("student", "submitted"))
            ]
            copies = [
                dict(row) | {key: _copied_id(row[key], number) for key in ("id", *links)}
                for number in range(1, size)
                for row in rows
            ]
            book.db.execute(model.__table__.insert(), copies)
        book.db.execute(
            sql.update(api.Grade.__table__)
            .where(api.Grade.cell_id.in_(_written(book)))
            .values(auto_score=None, needs_manual_grade=True)
        )
        book.db.commit()
    return course


def _copied_id(original: str, number: int) -> str:
    return student(number) if original == student(0) else random.Random(f"{original}{number}").randbytes(16).hex()


def _written(book: api.Gradebook) -> list[str]:
    return [cell.id for cell in book.find_notebook(NAME, NAME).grade_cells if cell.cell_type == "markdown"]


@contextmanager
def desk_page(course: Course, home: Path) -> Iterator[tuple[Page, float]]:
    """With the seconds from asking for the page to its first answer."""
    token = secrets.token_hex()
    command = [sys.executable, "-m", "chalkgrad", "desk", "--no-browser", "--port=0"]
    environment = os.environ | {"JUPYTER_TOKEN": token, "JUPYTER_RUNTIME_DIR": str(home)}
    with subprocess.Popen(command, cwd=course.root, env=environment, stderr=subprocess.DEVNULL) as server:
        try:
            while not (records := list(home.glob("jpserver-*.json"))) and server.poll() is None:
                time.sleep(0.1)
            with sync_playwright() as playwright:
                program = shutil.which("chromium") or shutil.which("google-chrome")
                page = playwright.chromium.launch(executable_path=program, args=QUIET).new_page(
                    viewport={"width": 1366, "height": 768}
                )
                page.set_default_timeout(300_000)
                start = time.perf_counter()
                page.goto(f"{json.loads(records[0].read_text())['url']}chalkgrad/desk/?token={token}")
                page.locator("#name").fill("marker")
                page.keyboard.press("Enter")
                page.locator("#sheet").wait_for()
                yield page, time.perf_counter() - start
        finally:
            server.terminate()


def timed(page: Page, *keys: str) -> str:
    for _ in range(TIMED):
        page.wait_for_timeout(READING_MS)
        for key in keys:
            page.keyboard.press(key)
    page.wait_for_timeout(5 * READING_MS)
    waits = page.evaluate("window.waits.splice(0)")
    if len(waits) != TIMED:
        raise RuntimeError(f"{len(waits)} answers showed, and not {TIMED}.")
    return f"{statistics.median(waits):.0f} ms | {statistics.quantiles(waits, n=20)[-1]:.0f} ms | {max(waits):.0f} ms"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        course = copied_class(Path(folder, "course"), SIZE)
        with desk_page(course, Path(folder)) as (page, opening):
            page.evaluate(STOPWATCH)
            print("| key | median | 95th percentile | slowest |\n|---|---|---|---|")
            print(f"| Enter, which saves and shows the next | {timed(page, '1', 'Enter')} |", flush=True)
            print(f"| an arrow, for which nothing is fetched ahead | {timed(page, 'ArrowRight')} |")
        with open_gradebook(course) as book:
            saved = book.db.scalar(sql.select(sql.func.count(api.Grade.manual_score)))
        print(f"\n{saved} marks saved. First opening: {opening:.1f} s. Load average: {os.getloadavg()[0]:.1f}.")


if __name__ == "__main__":
    main()
