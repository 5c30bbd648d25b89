"""`chalkgrad init`: a course folder of one's own."""

from pathlib import Path

from chalkgrad.authoring.changes import Changes, apply, finish_changes
from chalkgrad.authoring.origin import authored_files, folders_of, origin_file
from chalkgrad.course import Course
from chalkgrad.errors import UsageError
from chalkgrad.files import read_files, write_whole
from chalkgrad.settings import CONFIG_FILE

_IGNORED = "gradebook.db*\nsubmitted/\nsuperseded/\nautograded/\nfeedback/\nreports/\n.chalkgrad/\n__pycache__/\n"


def copy_course(folder: Path, names: list[str] | None) -> Course:
    """Adds to a course that is already there, and overwrites nothing. None stands for all the assignments."""
    bundled = Course.bundled()
    chosen = bundled.names() if names is None else [bundled.assignment(name).name for name in names]
    if folder.is_file() or (not (folder / CONFIG_FILE).exists() and any(folder.glob("[!.]*"))):
        raise UsageError(f"{folder} is neither empty nor a course folder.")
    finish_changes(folder)
    if not (folder / CONFIG_FILE).exists():
        write_whole(folder / CONFIG_FILE, (bundled.root / CONFIG_FILE).read_bytes())
    course = Course(folder)
    if not course.config.Autograde.get("exporter_class", None):
        line = 'c.Autograde.exporter_class = "chalkgrad.nbgrader_plugin.MarkingExporter"'
        raise UsageError(f"First add this line to {folder / CONFIG_FILE}: {line}")
    wanted = {} if (folder / ".gitignore").exists() else {course.root / ".gitignore": _IGNORED.encode()}
    for name in (name for name in chosen if name not in course.names()):
        for part, target in folders_of(course.unmade(name)).items():
            wanted |= {target / file: data for file, data in read_files(bundled.root / part / name, links=True).items()}
        wanted |= origin_file(course, name, authored_files(bundled.assignment(name)))
    apply(Changes(course.root, wanted))
    for step in ("source", "submitted"):
        course.folder(step, ".").mkdir(exist_ok=True)

    from chalkgrad.gradebook.database import register

    register(course, [course.assignment(name) for name in chosen])
    return course
