"""Where things are in a course folder."""

import ast
import contextlib
import json
import re
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from traitlets.config import Config

from chalkgrad.errors import CourseError, UsageError
from chalkgrad.files import is_litter, read_files
from chalkgrad.settings import CONFIG_FILE, Settings, load_config

# nbgrader's `release_feedback` needs both, and finds them because each step copies them along.
RECEIPTS = ("timestamp.txt", "submission_secret.txt")
# For marked copies and feedback, where no time is known. formgrader would show it in `submitted/`, so it stays out.
UNKNOWN_TIME = "1970-01-01 00:00:00.000000 UTC"
LMS_RECORD = "lms.json"


def is_course(folder: Path) -> bool:
    """nbgrader itself needs no config in a course folder."""
    return (folder / CONFIG_FILE).is_file() or any(folder.glob("source/*/*.ipynb"))


def _may_be_folder(path: Path) -> bool:
    """A student whose folder cannot be looked into has to be listed, and not passed over."""
    try:
        return path.is_dir()
    except PermissionError:
        return True


def timestamp(time: datetime) -> bytes:
    """As the first of the receipts holds it."""
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f} UTC".encode()


def receipts_in(folder: Path) -> dict[str, bytes]:
    """Both receipts. Substitutes are made for those that a folder lacks, as one made by hand does."""
    found = {name: (folder / name).read_bytes() for name in RECEIPTS if (folder / name).is_file()}
    return dict(zip(RECEIPTS, (UNKNOWN_TIME.encode(), secrets.token_hex(32).encode()), strict=True)) | found


def lms_record(folder: Path) -> dict[str, Any]:
    """What `collect` noted about a submission, if it came from an LMS."""
    try:
        record = json.loads((folder / LMS_RECORD).read_bytes())
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) and {"system", "id", "prefix", "attempt"} <= record.keys() else {}


@dataclass(frozen=True)
class Assignment:
    name: str
    root: Path
    source: Path
    release: Path

    @property
    def script(self) -> Path:
        return self.root / "solutions" / self.name / f"{self.name}.py"

    @property
    def graders(self) -> Path:
        return self.root / "autograder" / self.name

    @property
    def notebook_name(self) -> str:
        return f"{self.name}.ipynb"

    @property
    def master(self) -> Path:
        return self.source / self.notebook_name

    @property
    def notebook_names(self) -> list[str]:
        """An ordinary assignment may have several."""
        if self.has_graders:
            return [self.notebook_name]
        return sorted(path.name for path in self.source.glob("*.ipynb") if not is_litter((path.name,)))

    @property
    def has_graders(self) -> bool:
        """If not, it is an ordinary nbgrader assignment. One of ours that has lost its graders is a fault."""
        return self.graders.is_dir() or self.script.exists() or (self.source / "selfcheck.py").exists()

    def require_graders(self, otherwise: str) -> None:
        if not self.has_graders:
            raise UsageError(f"{self.name} has no graders in autograder/, so {otherwise}.")

    def graders_sources(self) -> dict[str, str]:
        """By file name."""
        return {path.name: path.read_text("utf-8") for path in sorted(self.graders.glob("test_*.py"))}

    @property
    def packages(self) -> list[str]:
        """The graders' `PACKAGES`: what this assignment's answers may use besides the course's `packages`.

        It is read and not run, because the sandbox starts before the graders are loaded.
        """
        found: list[str] = []
        for file, source in self.graders_sources().items():
            for listed in re.findall(r"(?m)^PACKAGES\b[^=\n]*= *(\[[^]]*\]|.*)", source):
                names = None
                with contextlib.suppress(ValueError, SyntaxError):
                    names = ast.literal_eval(listed)
                if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
                    raise CourseError(f'PACKAGES in {file} must be a list written out, such as ["scipy"].')
                found += names
        return list(dict.fromkeys(found))

    def data_files(self) -> dict[str, bytes]:
        """What lies beside the master notebook."""
        return {name: data for name, data in read_files(self.source, links=True).items() if not name.endswith(".ipynb")}

    def authors_data(self) -> dict[str, bytes]:
        """The same, less what `build` puts there."""
        return {name: data for name, data in self.data_files().items() if not name.startswith("selfcheck.")}

    def marking_files(self) -> dict[str, bytes]:
        """All that marking reads, by its name in a course of the default layout."""
        files = read_files(self.source, links=True, prefix=f"source/{self.name}/")
        files |= read_files(self.graders, prefix=f"autograder/{self.name}/")
        released = (self.release / name for name in self.notebook_names)
        return files | {f"release/{self.name}/{path.name}": path.read_bytes() for path in released if path.exists()}


class Course:
    def __init__(self, root: Path, config: Config | None = None) -> None:
        self.root = root.resolve()
        self.config = load_config(self.root) if config is None else config
        self.settings = Settings.from_config(self.config)

    @classmethod
    def around(cls, folder: Path) -> "Course":
        for root in (folder.resolve(), *folder.resolve().parents):
            if (root / CONFIG_FILE).is_file():
                return cls(root)
        if is_course(folder):
            return cls(folder)
        raise UsageError(f"This is not a course folder: it has no {CONFIG_FILE}. Make one with `chalkgrad init DIR`.")

    @classmethod
    def bundled(cls) -> "Course":
        """The course that came with chalkgrad: inside the wheel, or around the source in a checkout."""
        package = Path(__file__).parent
        return cls(package / "bundled" if (package / "bundled" / "source").is_dir() else package.parents[1])

    @property
    def zone(self) -> tzinfo:
        """The course's time zone, in which dates are shown and days are counted."""
        name = self.settings.lms_timezone
        try:
            return ZoneInfo(name) if name else UTC
        except (ZoneInfoNotFoundError, ValueError, OSError) as error:
            raise CourseError(
                f"Chalkgrad.lms_timezone is {name!r}, which is no time zone such as Europe/London."
            ) from error

    def show_time(self, time: datetime | None) -> str:
        return f"{time.astimezone(self.zone):%Y-%m-%d %H:%M %Z}" if time else "at no set time"

    def folder(self, step: str, name: str, student: str = ".") -> Path:
        """nbgrader's folder for a step: source, release, submitted, autograded or feedback."""
        section = self.config.CourseDirectory
        structure: str = section.get("directory_structure", "{nbgrader_step}/{student_id}/{assignment_id}")
        directory = section.get(f"{step}_directory", step)
        return self.root / structure.format(nbgrader_step=directory, student_id=student, assignment_id=name)

    @property
    def excluded(self) -> set[str]:
        """The student ids that nbgrader is told to pass over."""
        return set(self.config.CourseDirectory.get("student_id_exclude", "").split(","))

    def students(self, name: str) -> list[str]:
        """Everyone who has a folder for the assignment in `submitted/`."""
        parts = self.folder("submitted", name, "\0").parts
        parent = Path(*parts[: parts.index("\0")])
        excluded = self.excluded
        found = sorted(path.name for path in parent.glob("*") if path.name not in excluded)
        return [student for student in found if _may_be_folder(self.folder("submitted", name, student))]

    def names(self) -> list[str]:
        folders = [*(self.root / "solutions").glob("*"), *self.folder("source", "any").parent.glob("*")]
        return sorted({path.name for path in folders if path.is_dir() and not path.name.startswith((".", "__"))})

    def assignment(self, name: str) -> Assignment:
        name = name.rstrip("/")
        if name not in self.names():
            raise UsageError(f"There is no assignment {name!r}. This course has: {', '.join(self.names()) or 'none'}.")
        return self.unmade(name)

    def unmade(self, name: str) -> Assignment:
        """Where an assignment of this name would lie."""
        return Assignment(name, self.root, self.folder("source", name), self.folder("release", name))

    def with_graders(self) -> list[Assignment]:
        return [each for each in self.assignments() if each.has_graders]

    def assignments(self, names: list[str] | None = None) -> list[Assignment]:
        return list(map(self.assignment, names) if names else map(self.unmade, self.names()))
