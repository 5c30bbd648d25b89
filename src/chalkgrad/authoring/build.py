"""`chalkgrad build`: from what the author edited to everything that is derived from it."""

import os
from dataclasses import replace
from pathlib import Path

from chalkgrad.authoring import script as scripts
from chalkgrad.authoring.bundle import bundled
from chalkgrad.authoring.guidance import add_guidance
from chalkgrad.authoring.master import as_bytes, as_read, draft_master, require_whole_rubric
from chalkgrad.authoring.pictures import attach
from chalkgrad.authoring.points import settle_points
from chalkgrad.authoring.record import make_record
from chalkgrad.authoring.release import derive_checks, released
from chalkgrad.core.record import RECORD_FILE, read_record
from chalkgrad.course import Assignment, Course
from chalkgrad.files import digest, files_in, write_whole
from chalkgrad.marking.scheme import MarkScheme

HELPER = "selfcheck.py"

Changes = dict[Path, bytes | Path | None]
"""Each file's new content, or the file to which it becomes a link, or None if it is deleted."""


def pending_changes(course: Course, assignment: Assignment) -> Changes:
    """What a build would do. Nothing is touched."""
    script, pasted = scripts.current_script(assignment)
    # The reference runs in its data folder, which a first build has yet to make.
    running = assignment if assignment.source.exists() else replace(assignment, source=assignment.script.parent)
    master = draft_master(scripts.cells_of(script), assignment.name)
    draft = MarkScheme(running, as_read(master))
    settle_points(master, draft)
    derive_checks(master, draft)
    beside = {HELPER: b"", RECORD_FILE: b""} | assignment.data_files() | {HELPER: bundled()}
    needed = [name for name in beside if not name.endswith(".md")]
    add_guidance(master, needed)
    if pictures := attach(master.cells, assignment.script.parent, pasted):
        master.metadata.chalkgrad.pictures = pictures
    script = scripts.as_script(master.cells)
    master.metadata.chalkgrad.script = digest(script)
    scheme = MarkScheme(running, as_read(master))
    for item in scheme.items.values():
        require_whole_rubric(item)

    release = released(course, master, scheme)
    packages = [*course.settings.packages, *assignment.packages]
    beside[RECORD_FILE] = make_record(
        scheme, as_read(release), needed, packages, read_record(assignment.source / RECORD_FILE)
    )

    wanted: Changes = dict.fromkeys(files_in(assignment.release).values())
    wanted |= {assignment.script.with_name(name): data for name, data in pasted.items()}
    wanted[assignment.script] = script.encode()
    wanted[assignment.source / assignment.notebook_name] = as_bytes(master)
    wanted[assignment.release / assignment.notebook_name] = as_bytes(release)
    for name, data in beside.items():
        wanted[assignment.source / name] = wanted[assignment.release / name] = data
    # A course that keeps one helper beside its releases, as the bundled one does, has links to it.
    if (shared := assignment.release.with_name(HELPER)).is_file():
        wanted |= {shared: bundled(), assignment.source / HELPER: shared, assignment.release / HELPER: shared}
    return still_to_do(wanted)


def still_to_do(wanted: Changes) -> Changes:
    def is_so(path: Path, content: bytes | Path | None) -> bool:
        if isinstance(content, Path):
            return path.resolve() == content.resolve()
        return path.exists() and path.read_bytes() == content

    return {path: content for path, content in wanted.items() if not is_so(path, content)}


def apply(changes: Changes) -> None:
    for path, content in changes.items():
        # What a link leads to is not this assignment's to change.
        if path.is_symlink() or not isinstance(content, bytes):
            path.unlink(missing_ok=True)
        if isinstance(content, bytes):
            write_whole(path, content)
        elif content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(os.path.relpath(content, path.parent))
