"""1,000 marks go back to an LMS that fails one call in ten, through a `kill -9` of the site. `python -m benchmarks.lti`

It fails unless the LMS has taken every student's mark exactly once. It needs the `dev` extra, for the tests' LMS.
"""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.classes import make_class
from chalkgrad.gradebook.standing import standings
from chalkgrad.site.lti.messages import VARIABLES
from chalkgrad.site.switches import publish

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from lms_platform import TEACHER, running_lms  # noqa: E402
from lti_support import launch  # noqa: E402
from site_support import eventually, serving  # noqa: E402

NAME = "08_logistic"
# The first two are refused. The LMS does the work of the others, and then its reply is lost.
FAILURES = [(500, {}), (503, {}), 502, 504]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1000)
    size = parser.parse_args().size
    print(
        "| LMS | marks | taken once | failed calls | calls | from publishing to the last |\n|---|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as folder:
        course = make_class(Path(folder, "course"), NAME, size)
        subprocess.run(
            [sys.executable, "-m", "chalkgrad", "grade", NAME, "--marks-only"], cwd=course.root, capture_output=True
        )
        marks = {each.student: each.scores for each in standings(course, course.assignment(NAME))}
        for kind in ("canvas", "moodle"):
            with running_lms(kind) as lms:
                with (course.root / "nbgrader_config.py").open("a") as config:
                    config.write(f"\nc.Chalkgrad.lti_platforms = [{lms.entry()!r}]\n")
                lms.add("prof", TEACHER)
                lms.add_link(NAME, 100)
                for number, student in enumerate(marks):
                    lms.add(str(number), variables={"$User.username": student})
                chance, failed = random.Random(0), []

                def trouble(
                    method: str, path: str, chance: random.Random = chance, failed: list[str] = failed
                ) -> object:
                    if path == "/keys" or chance.random() >= 0.1:
                        return None
                    failed.append(path)
                    return chance.choice(FAILURES)

                with serving(course) as site:
                    lms.know_tool(site.address, VARIABLES)
                    lms.trouble = trouble
                    launch(lms, "prof", NAME)
                    started = time.monotonic()
                    publish(course, NAME, "the benchmark", force=True)
                    eventually(lambda lms=lms: len(lms.marks) >= size / 2, 900)
                    site.kill()
                    site.start()
                    lms.know_tool(site.address)
                    eventually(lambda lms=lms: len(lms.marks) == size, 900)
                    seconds = time.monotonic() - started
                    # A mark whose reply was lost is still tried again.
                    eventually(lambda lms=lms: time.monotonic() > lms.calls[-1][0] + 20, 900)
            for number, scores in enumerate(marks.values()):
                assert scores and abs(lms.marks[NAME, str(number)] - 100 * scores.total / scores.out_of) < 0.001
            once = sum(len(each) == 1 for each in lms.taken.values())
            print(
                f"| {kind} | {size:,} | {once:,} | {len(failed)} | {len(lms.calls):,} | {seconds:.0f} s |", flush=True
            )
            assert once == size
            shutil.rmtree(course.root / "site-data")


if __name__ == "__main__":
    main()
