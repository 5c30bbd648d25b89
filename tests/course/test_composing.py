"""The bundled assignments can be taken apart anywhere. COMPOSITIONS=100 tries every item alone."""

import os
import random
import shutil
import subprocess

import pytest
from support import ROOT

from chalkgrad.course import Course
from chalkgrad.notebooks.built import read_master
from chalkgrad.notebooks.items import items


@pytest.mark.parametrize("number", range(int(os.environ.get("COMPOSITIONS", 1))))
@pytest.mark.end_to_end
def test_one_item_from_every_fifth_assignment_builds_and_passes_its_audit(number, tmp_path):
    """Each assignment's items come round in turn, so enough compositions try every one of them alone."""
    parts = []
    for assignment in Course(ROOT).assignments()[number % 5 :: 5]:
        asked = list(items(read_master(assignment)))
        random.Random(assignment.name).shuffle(asked)
        parts.append(f"{assignment.name}:{asked[number // 5 % len(asked)]}={number % 4 + 0.5}")
    random.Random(number).shuffle(parts)
    shutil.copy(ROOT / "nbgrader_config.py", tmp_path)
    given = [
        f"--give={each.name}:{name}" for each in Course(ROOT).assignments() for name in read_master(each).exercises
    ]
    for arguments in (["compose", "mixed", *parts, *given], ["audit", "--seeds", "1", "--jobs", "1"]):
        done = subprocess.run(["chalkgrad", *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == ("mixed gives students" in done.stderr), done.stdout + done.stderr
