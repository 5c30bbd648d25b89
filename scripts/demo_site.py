"""Serve the demo's course from its folder, with a new link for one of its made-up students and one for an instructor.

python scripts/demo_site.py [PORT]
"""

import csv
import os
import sys
import tempfile
from pathlib import Path

from chalkgrad.course import Course
from chalkgrad.site.accounts import INSTRUCTOR, STUDENT, invite_from_sheet


def main(port: str = "8000") -> None:
    with tempfile.TemporaryDirectory() as folder:
        sheet, links = Path(folder, "people.csv"), Path(folder, "links.csv")
        for role, who in ((STUDENT, "demo_30"), (INSTRUCTOR, "demo_instructor")):
            sheet.write_text(f"id\n{who}\n")
            invite_from_sheet(Course(Path()), sheet, links, role, f"http://127.0.0.1:{port}")
            _, (_, link) = csv.reader(links.read_text("utf-8-sig").splitlines())
            print(f"{role:12}{link}", flush=True)
    print(f"{'to hand in':12}{next(Path('submitted/demo_18').resolve().glob('*/*.ipynb'))}", flush=True)
    os.execv(sys.executable, [sys.executable, "-m", "chalkgrad", "serve", f"--port={port}"])


if __name__ == "__main__":
    main(*sys.argv[1:])
