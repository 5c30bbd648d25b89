"""Learn alone: work on your own copy of the notebooks in my-work/, and have the hidden graders mark it.

python scripts/learn.py open [NAME] [options for `jupyter lab`]
python scripts/learn.py mark [NAME] [options for `chalkgrad mark`]
"""

import filecmp
import os
import shutil
import sys
from pathlib import Path

from chalkgrad.authoring.needs import unmet_need
from chalkgrad.course import Course
from chalkgrad.settings import activate_environment

WORK = Path("my-work")


def main(action: str, arguments: list[str]) -> None:
    course = Course.bundled()
    named = [arguments.pop(0)] if arguments and not arguments[0].startswith("-") else []
    if named and named[0] not in course.names():
        sys.exit(f"There is no assignment {named[0]}. There are: {', '.join(course.names())}.")
    activate_environment()
    if action == "open":
        for assignment in course.assignments():
            if not (WORK / assignment.name).exists():
                shutil.copytree(assignment.release, WORK / assignment.name)
            if need := unmet_need(assignment):
                print(need, flush=True)
        name = (named or course.names())[0]
        os.chdir(WORK)
        # Given the notebook as a file, JupyterLab would show that assignment's folder and no other.
        place = [f"--ServerApp.root_dir={Path.cwd()}", f"--LabApp.default_url=/lab/tree/{name}/{name}.ipynb"]
        os.execvp("jupyter", ["jupyter", "lab", *place, *["--allow-root"] * (os.geteuid() == 0), *arguments])
    notebooks = [path for name in named or course.names() if (path := WORK / name / f"{name}.ipynb").exists()]
    release = course.root / "release"
    saved = [each for each in notebooks if named or not filecmp.cmp(each, release / each.relative_to(WORK))]
    if not saved:
        sys.exit(f"Nothing is saved in {WORK}/ yet. Start with `make learn`.")
    # The notebook is the learner's own, so it needs no sandbox, and macOS has none.
    latest = max(saved, key=lambda each: each.stat().st_mtime)
    os.execvp("chalkgrad", ["chalkgrad", "mark", "--no-sandbox", *arguments, str(latest)])


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
