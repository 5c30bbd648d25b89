"""`chalkgrad init`: a course folder of one's own."""

import shutil
from pathlib import Path

from chalkgrad.authoring.origin import authored_files, record_origin
from chalkgrad.course import Course
from chalkgrad.errors import UsageError
from chalkgrad.files import files_in, write_files
from chalkgrad.settings import CONFIG_FILE

_IGNORED = "gradebook.db*\nsubmitted/\nsuperseded/\nautograded/\nfeedback/\nreports/\n.chalkgrad/\n__pycache__/\n"


def copy_course(folder: Path, names: list[str] | None) -> Course:
    """Adds to a course that is already there, and overwrites nothing."""
    bundled = Course.bundled()
    chosen = [assignment.name for assignment in bundled.assignments(names)]
    if folder.is_file() or (not (folder / CONFIG_FILE).exists() and any(folder.glob("[!.]*"))):
        raise UsageError(f"{folder} is neither empty nor a course folder.")
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / CONFIG_FILE).exists():
        shutil.copyfile(bundled.root / CONFIG_FILE, folder / CONFIG_FILE)
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text(_IGNORED)
    course = Course(folder)
    if not course.config.Autograde.get("exporter_class", None):
        line = 'c.Autograde.exporter_class = "chalkgrad.nbgrader_plugin.MarkingExporter"'
        raise UsageError(f"First add this line to {folder / CONFIG_FILE}: {line}")
    new = [name for name in chosen if name not in course.names()]
    for name in new:
        targets = {step: course.folder(step, name) for step in ("source", "release")}
        targets |= {part: course.root / part / name for part in ("solutions", "autograder")}
        for part, target in targets.items():
            write_files(
                target,
                {file: path.read_bytes() for file, path in files_in(bundled.root / part / name, links=True).items()},
            )
        record_origin(course, name, authored_files(bundled.assignment(name)))
    course.folder("submitted", ".").mkdir(exist_ok=True)

    from chalkgrad.gradebook.database import register

    register(course, [course.assignment(name) for name in chosen])
    return course
