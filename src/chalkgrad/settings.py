"""The `c.Chalkgrad` section of `nbgrader_config.py`."""

import os
import sys
import sysconfig
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from traitlets import Bool, Dict, Enum, Float, Integer, List, TraitError, TraitType, Unicode
from traitlets.config import Config, Configurable
from traitlets.config.loader import ConfigFileNotFound, PyFileConfigLoader

from chalkgrad.errors import CourseError

CONFIG_FILE = "nbgrader_config.py"
# Work is shared out by process, so numpy's own threads would only compete.
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# MKL would still start OpenMP, which aborts when the sandbox refuses its system calls.
ONE_THREAD["MKL_THREADING_LAYER"] = "SEQUENTIAL"
# For gc.set_threshold. At the default, a fifth of the time to import numpy, pytest or nbgrader is garbage collection.
RARE_COLLECTIONS = 50_000


def _setting(trait: TraitType[Any, Any]) -> Any:
    """The trait gives the default, and checks what the config holds."""
    return field(metadata={"trait": trait.tag(config=True)})


@dataclass(frozen=True)
class Settings:
    """The checked settings, as a value that can be sent to a worker. docs/reference.md explains each."""

    course_id: str
    cell_time_limit: float
    """nbgrader's own `Execute.timeout`, for ordinary assignments."""
    time_limit: float = _setting(Float(10.0, min=0.1))
    submission_time_limit: float | None = _setting(Float(None, allow_none=True, min=1))
    rerun_time_limit: float = _setting(Float(120.0, min=0.1))
    memory_limit_mb: int = _setting(Integer(2048, min=64))
    scratch_limit_mb: int = _setting(Integer(200, min=1))
    size_limit_mb: int = _setting(Integer(50, min=1))
    show_failing_call: bool = _setting(Bool(True))
    sandbox: bool = _setting(Bool(True))
    run_as: str = _setting(Unicode(""))
    packages: list[str] = _setting(List(Unicode(), ["numpy", "matplotlib"]))
    gradebook_wait: float = _setting(Float(30.0, min=0))
    lms_timezone: str = _setting(Unicode(""))
    grace_minutes: float = _setting(Float(0.0, min=0, max=24 * 60))
    late_days: int = _setting(Integer(0, min=0))
    late_penalty_per_day: float = _setting(Float(0.0, min=0, max=1))
    weights: dict[str, float] = _setting(Dict(Float(min=0), key_trait=Unicode()))
    drop_lowest: int = _setting(Integer(0, min=0))
    attempts_per_hour: int = _setting(Integer(10, min=1, max=10**6))
    attempt_that_counts: str = _setting(Enum(["latest", "best"], "latest"))
    lti_platforms: list[dict[str, Any]] = _setting(List(Dict()))
    gradescope_visibility: str = _setting(
        Enum(["visible", "hidden", "after_due_date", "after_published"], "after_published")
    )

    @classmethod
    def from_config(cls, config: Config) -> "Settings":
        known = sorted(_TRAITS)
        for name in sorted(set(config.Chalkgrad) - set(known)):
            raise CourseError(f"{CONFIG_FILE}: there is no setting Chalkgrad.{name}. There are: {', '.join(known)}.")
        try:
            section = Chalkgrad(config=config)
        except TraitError as error:
            raise CourseError(f"{CONFIG_FILE}: {error}") from error
        course_id = config.CourseDirectory.get("course_id", "")
        timeout = config.Execute.get("timeout", config.ExecutePreprocessor.get("timeout", 30))
        return cls(
            course_id,
            timeout if timeout and timeout > 0 else 24 * 3600,
            **{name: getattr(section, name) for name in known},
        )


_TRAITS = {each.name: each.metadata["trait"] for each in fields(Settings) if each.metadata}
# traitlets finds a config's section by the name of the class.
Chalkgrad = type("Chalkgrad", (Configurable,), dict(_TRAITS))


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
        if (root / CONFIG_FILE).exists():
            config: Config = PyFileConfigLoader(str(root / CONFIG_FILE)).load_config()
        else:
            from jupyter_core.paths import jupyter_config_path

            config = PyFileConfigLoader(CONFIG_FILE, path=jupyter_config_path()).load_config()  # type: ignore[arg-type]
    except ConfigFileNotFound:
        return Config()
    except Exception as error:
        raise CourseError(f"{CONFIG_FILE} does not load: {type(error).__name__}: {error}") from error
    return config
