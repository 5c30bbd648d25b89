"""`chalkgrad build`: from what the author edited to everything that is derived from it."""

from dataclasses import replace
from pathlib import Path

from chalkgrad.authoring import twins
from chalkgrad.authoring.bundle import bundled
from chalkgrad.authoring.guidance import add_guidance
from chalkgrad.authoring.master import as_bytes, as_read, draft_master, require_whole_rubric
from chalkgrad.authoring.pictures import attach
from chalkgrad.authoring.points import settle_points
from chalkgrad.authoring.record import make_record
from chalkgrad.authoring.release import derive_checks, released
from chalkgrad.course import Assignment, Course
from chalkgrad.files import digest, files_in
from chalkgrad.marking.scheme import MarkScheme
from chalkgrad.selfcheck.notebook import RECORD_FILE


def pending_changes(course: Course, assignment: Assignment) -> dict[Path, bytes | None]:
    """The files that a build would write, or with None delete. Nothing is touched."""
    script, pasted = twins.current_script(assignment)
    # The reference runs in its data folder, which a first build has yet to make.
    running = assignment if assignment.source.exists() else replace(assignment, source=assignment.script.parent)
    master = draft_master(twins.cells_of(script), assignment.name)
    draft = MarkScheme(running, as_read(master))
    settle_points(master, draft)
    derive_checks(master, draft)
    beside = {"selfcheck.py": b"", RECORD_FILE: b""} | assignment.data_files() | {"selfcheck.py": bundled()}
    needed = [name for name in beside if not name.endswith(".md")]
    add_guidance(master, needed)
    if pictures := attach(master.cells, assignment.script.parent, pasted):
        master.metadata.chalkgrad.pictures = pictures
    script = twins.as_script(master.cells)
    master.metadata.chalkgrad.script = digest(script)
    scheme = MarkScheme(running, as_read(master))
    for item in scheme.items.values():
        require_whole_rubric(item)

    release = released(course, master, scheme)
    packages = [*course.settings.packages, *assignment.packages]
    beside[RECORD_FILE] = make_record(scheme, as_read(release), needed, packages, beside[RECORD_FILE])

    wanted: dict[Path, bytes | None] = dict.fromkeys(files_in(assignment.release).values())
    wanted |= {assignment.script.with_name(name): data for name, data in pasted.items()}
    wanted[assignment.script] = script.encode()
    wanted[assignment.source / assignment.notebook_name] = as_bytes(master)
    wanted[assignment.release / assignment.notebook_name] = as_bytes(release)
    for name, data in beside.items():
        wanted[assignment.source / name] = wanted[assignment.release / name] = data
    return {path: data for path, data in wanted.items() if not path.exists() or path.read_bytes() != data}


def apply(changes: dict[Path, bytes | None]) -> None:
    for path, data in changes.items():
        path.unlink(missing_ok=True)
        if data is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
