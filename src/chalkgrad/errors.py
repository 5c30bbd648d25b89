"""Failures that the user reads as one message, sorted by who has to act."""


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


class ProcessLost(CourseError):
    """A process of ours died for a reason outside the submission. Trying again may help."""
