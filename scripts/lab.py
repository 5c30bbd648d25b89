"""Open JupyterLab on the course in this folder, with an exchange, so that one person can be instructor and student.

python scripts/lab.py [options for `jupyter lab`]
"""

import os
import sys
from pathlib import Path

from chalkgrad.course import Course
from chalkgrad.gradebook.database import register
from chalkgrad.settings import activate_environment


def main(options: list[str]) -> None:
    course = Course.around(Path.cwd())
    register(course, [assignment for assignment in course.assignments() if assignment.has_graders])
    lab = course.root / ".chalkgrad" / "lab"
    folders = {"root": lab / "exchange", "cache": lab / "cache", "assignment_dir": course.root / "fetched"}
    for folder in folders.values():
        folder.mkdir(parents=True, exist_ok=True)
    lines = [f"c.Exchange.{name} = {str(folder)!r}" for name, folder in folders.items()]
    lines.append(f"c.CourseDirectory.course_id = {course.settings.course_id!r}")
    (lab / "nbgrader_config.py").write_text("\n".join(lines), "utf-8")

    os.chdir(course.root)
    os.environ["JUPYTER_CONFIG_PATH"] = str(lab)
    activate_environment()
    os.execvp("jupyter", ["jupyter", "lab", *["--allow-root"] * (os.geteuid() == 0), *options])


if __name__ == "__main__":
    main(sys.argv[1:])
