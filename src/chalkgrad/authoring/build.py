"""`chalkgrad build`: from what the author edited to everything that is derived from it."""

import tempfile
from dataclasses import replace
from pathlib import Path

from chalkgrad.authoring import script as scripts
from chalkgrad.authoring.bundle import bundled
from chalkgrad.authoring.changes import Changes, Content, apply
from chalkgrad.authoring.master import add_guidance, as_bytes, as_read, draft_master, require_whole_rubric
from chalkgrad.authoring.modules import Modules
from chalkgrad.authoring.origin import folders_of
from chalkgrad.authoring.pictures import attach
from chalkgrad.authoring.points import settle_points
from chalkgrad.authoring.record import make_record
from chalkgrad.authoring.release import derive_checks, released, released_modules
from chalkgrad.core.record import RECORD_FILE, read_record
from chalkgrad.course import Assignment, Course
from chalkgrad.files import digest, files_in, fill_scratch, read_files
from chalkgrad.marking.scheme import MarkScheme

HELPER = "selfcheck.py"


def pending_changes(course: Course, assignment: Assignment) -> Changes:
    """What a build would do. Nothing is touched."""
    script, pasted = scripts.current_script(assignment)
    # The reference runs in its data folder, which a first build has yet to make.
    running = assignment if assignment.source.exists() else replace(assignment, source=assignment.script.parent)
    cells = scripts.cells_of(script)
    modules = Modules.of(assignment, cells)
    master = draft_master(cells, assignment.name, modules)
    draft = MarkScheme(running, as_read(master))
    settle_points(master, draft)
    derive_checks(master, draft)
    beside = {HELPER: b"", RECORD_FILE: b""} | assignment.data_files() | released_modules(course, modules)
    beside[HELPER] = bundled()
    # In the same order whether or not an earlier build has put the modules there.
    needed = [HELPER, RECORD_FILE, *sorted(name for name in list(beside)[2:] if not name.endswith(".md"))]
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

    wanted: dict[Path, Content] = dict.fromkeys(files_in(assignment.release).values())
    wanted |= {assignment.script.with_name(name): data for name, data in pasted.items()}
    wanted[assignment.script] = script.encode()
    wanted[assignment.master] = as_bytes(master)
    wanted[assignment.release / assignment.notebook_name] = as_bytes(release)
    for name, data in beside.items():
        wanted[assignment.source / name] = wanted[assignment.release / name] = data
    return Changes(course.root, wanted | _links_to_helper(assignment))


def _links_to_helper(assignment: Assignment) -> dict[Path, Content]:
    """A course that keeps one helper beside its releases, as the bundled one does, has links to it."""
    if not (shared := assignment.release.with_name(HELPER)).is_file():
        return {}
    return {shared: bundled(), assignment.source / HELPER: shared, assignment.release / HELPER: shared}


def built_from(course: Course, assignment: Assignment, files: dict[str, bytes]) -> dict[Path, Content]:
    """What the assignment would hold if it were built from `files`, which have names such as `autograder/mistakes.py`.

    It is built in a scratch folder, so the course is not touched.
    """
    name, built = assignment.name, dict[Path, Content]()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        trial = Assignment(name, root, root / "source" / name, root / "release" / name)
        fill_scratch(root, {file.replace("/", f"/{name}/", 1): data for file, data in files.items()})
        apply(Changes(root, pending_changes(course, trial)))
        for part, folder in folders_of(assignment).items():
            built |= {folder / file: data for file, data in read_files(root / part / name).items()}
    return built | _links_to_helper(assignment)
