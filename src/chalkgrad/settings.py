"""The `c.Chalkgrad` section of `nbgrader_config.py`."""

import os
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from traitlets import Bool, Enum, Float, Integer, List, TraitError, Unicode
from traitlets.config import Config, Configurable
from traitlets.config.loader import PyFileConfigLoader

from chalkgrad.errors import CourseError

CONFIG_FILE = "nbgrader_config.py"
# Work is shared out by process, so numpy's own threads would only compete.
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Chalkgrad(Configurable):
    """Names, types and defaults of the settings. docs/reference.md explains each."""

    time_limit = Float(10.0, min=0.1).tag(config=True)
    rerun_time_limit = Float(120.0, min=0.1).tag(config=True)
    memory_limit_mb = Integer(2048, min=64).tag(config=True)
    size_limit_mb = Integer(50, min=1).tag(config=True)
    sandbox = Bool(True).tag(config=True)
    run_as = Unicode("").tag(config=True)
    packages = List(Unicode(), ["numpy", "matplotlib"]).tag(config=True)
    gradebook_wait = Float(30.0, min=0).tag(config=True)
    lms_timezone = Unicode("").tag(config=True)
    gradescope_visibility = Enum(["visible", "hidden", "after_due_date", "after_published"], "after_published").tag(
        config=True
    )


@dataclass(frozen=True)
class Settings:
    """The checked settings, as a value that can be sent to a worker."""

    course_id: str
    time_limit: float
    rerun_time_limit: float
    memory_limit_mb: int
    size_limit_mb: int
    sandbox: bool
    run_as: str
    packages: list[str]
    gradebook_wait: float
    lms_timezone: str
    gradescope_visibility: str

    @classmethod
    def from_config(cls, config: Config) -> "Settings":
        known = sorted(Chalkgrad.class_trait_names(config=True))
        for name in sorted(set(config.Chalkgrad) - set(known)):
            raise CourseError(f"{CONFIG_FILE}: there is no setting Chalkgrad.{name}. There are: {', '.join(known)}.")
        try:
            section = Chalkgrad(config=config)
        except TraitError as error:
            raise CourseError(f"{CONFIG_FILE}: {error}") from error
        course_id = config.CourseDirectory.get("course_id", "")
        return cls(course_id, **{name: getattr(section, name) for name in known})


def activate_environment() -> None:
    """nbgrader runs `alembic` and kernels from the PATH, and they must be this environment's."""
    scripts, path = sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)
    if path.partition(os.pathsep)[0] != scripts:
        os.environ["PATH"] = scripts + os.pathsep + path


def load_config(root: Path) -> Config:
    """Read the course's config. nbgrader only logs a broken one and carries on, which must not happen here."""
    # As under nbgrader, the config may name a plug-in that lies beside it.
    if str(root) not in sys.path:
        sys.path.append(str(root))
    try:
        config: Config = PyFileConfigLoader(CONFIG_FILE, path=str(root)).load_config()
    except Exception as error:
        raise CourseError(f"{CONFIG_FILE} does not load: {type(error).__name__}: {error}") from error
    return config
