import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest
from nbgrader.api import Gradebook
from site_support import eventually, serving
from support import LOGISTIC, configure, gradebook_scores, hand_in_class, require, worked

from chalkgrad.authoring.sample import hand_in
from chalkgrad.course import Course

pytestmark = pytest.mark.end_to_end


@pytest.fixture
def socket_folder():
    """A server of this test's own, which listens on a Unix socket only."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    programs = Path(require(initdb, "PostgreSQL")).parent
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            subprocess.run([programs / program, "-D", "data", *arguments], cwd=folder, user=user, check=True)

        run("initdb", "--username=chalk", "--auth=trust", "--no-sync", "--encoding=UTF8", "--locale=C")
        run("pg_ctl", "start", "--wait", "--log=log", "-o", f"-k {folder} -h '' -F")
        yield folder
        run("pg_ctl", "stop", "--mode=immediate")


def test_the_gradebook_on_postgresql(course, chalkgrad, socket_folder):
    hand_in_class(course, 4)
    chalkgrad("grade", LOGISTIC)
    on_sqlite = gradebook_scores(course)
    url = f"postgresql+psycopg://chalk@/postgres?host={socket_folder}"
    configure(course, f"c.CourseDirectory.db_url = {url!r}", "c.Chalkgrad.gradebook_wait = 0.5")
    assert "4 marked" in chalkgrad("grade", LOGISTIC, "--feedback")
    assert gradebook_scores(course) == on_sqlite

    with Gradebook(url) as book:
        book.find_grade("heavy_penalty", LOGISTIC, LOGISTIC, "s00").manual_score = 1.5
        book.db.commit()
    hand_in(course, LOGISTIC, "s00", worked(log_odds=None))
    with psycopg.connect(host=socket_folder, user="chalk", dbname="postgres") as other:
        other.execute("LOCK TABLE grade IN EXCLUSIVE MODE")
        assert "stayed locked" in chalkgrad("grade", LOGISTIC, status=1)
    assert "1 marked, 3 unchanged" in chalkgrad("grade", LOGISTIC)
    assert gradebook_scores(course) == on_sqlite | {"s00": 18.5}
    assert "Wrote 4 marks" in chalkgrad("export", LOGISTIC, "--output", "marks.csv", status=1)


def test_the_site_on_postgresql(course, chalkgrad, socket_folder):
    configure(course, f"c.CourseDirectory.db_url = 'postgresql+psycopg://chalk@/postgres?host={socket_folder}'")
    with serving(Course(course.root)) as site:
        (student,) = site.invite("ab1")
        attempt = student.hand_in(worked(), LOGISTIC)["id"]
        totals = eventually(lambda: gradebook_scores(course))
        chalkgrad("publish", LOGISTIC, "--force")
        assert totals == {"ab1": student.attempt(attempt)["marks"]["earned"]}
        assert "Full marks" in student.open(f"/assignments/{LOGISTIC}/feedback").text
