"""Failures that the user reads as one message, sorted by who has to act."""

import math
import traceback
from datetime import datetime
from pathlib import Path


class ChalkgradError(Exception):
    """Something that needs the instructor's attention."""

    exit_status = 1


class UsageError(ChalkgradError):
    """The command was called wrongly."""

    exit_status = 2


class CourseError(ChalkgradError):
    """The course or the machine is at fault, so no mark may be recorded."""


class SubmissionError(ChalkgradError):
    """What was handed in cannot be marked. It is reported, and never recorded as a zero."""


class Refused(ChalkgradError):
    """A request to the site that is turned down, with its HTTP status."""

    def __init__(self, status: int, message: str, retry_seconds: float | None = None) -> None:
        super().__init__(message)
        self.status, self.retry_seconds = status, max(1, math.ceil(retry_seconds)) if retry_seconds else None


class ProcessLost(CourseError):
    """A process of ours died for a reason outside the submission. Trying again may help."""


class EngineFault(CourseError):
    """A bug in chalkgrad. It carries the traceback as text, which can cross between processes."""

    trace = ""


def as_ours(error: Exception) -> ChalkgradError:
    """Any other error is a bug."""
    if isinstance(error, ChalkgradError):
        return error
    fault = EngineFault(f"chalkgrad itself failed, with {type(error).__name__}: {error}.")
    fault.trace = "".join(traceback.format_exception(error))
    return fault


def described(error: Exception, root: Path) -> str:
    """What to tell the user. A bug's traceback is kept in a log below `root`."""
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else str(error)
    if not isinstance(fault := as_ours(error), EngineFault):
        return str(fault)
    log = root / ".chalkgrad" / "errors.log"
    try:
        log.parent.mkdir(exist_ok=True)
        with log.open("a", encoding="utf-8", errors="replace") as file:
            file.write(f"{datetime.now().astimezone():%Y-%m-%d %H:%M:%S %z}\n{fault.trace}\n")
    except OSError:
        return f"{fault}\n{fault.trace}"
    return f"{fault} The traceback is in {log}."
