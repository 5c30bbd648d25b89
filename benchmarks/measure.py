"""Timing a whole command, with the peak memory of its processes, and printing what was measured."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import psutil

from chalkgrad.files import files_in
from chalkgrad.settings import ONE_THREAD

_SAMPLE_SECONDS = 0.5


@dataclass(frozen=True)
class Measured:
    seconds: float
    main_mb: float
    total_mb: float
    printed: str


@dataclass(frozen=True)
class Rate:
    """The line through a run on one submission and a run on the class."""

    start_up: float
    further: float
    run: Measured

    @classmethod
    def between(cls, one: Measured, whole: Measured, size: int) -> "Rate":
        return cls(one.seconds, (whole.seconds - one.seconds) / (size - 1), whole)


def measure(folder: Path, *command: object, status: int = 0) -> Measured:
    """Memory is resident size, so pages that forks share are counted more than once."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"} | ONE_THREAD
    samples, finished = [[0]], threading.Event()

    def sample(main: psutil.Process) -> None:
        while not finished.wait(_SAMPLE_SECONDS):
            with contextlib.suppress(psutil.NoSuchProcess):
                samples.append([each.memory_info().rss for each in (main, *main.children(recursive=True))])

    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = psutil.Popen([*map(str, command)], cwd=folder, env=environment, stdout=log, stderr=subprocess.STDOUT)
        threading.Thread(target=sample, args=(process,), daemon=True).start()
        ended_with = process.wait()
        seconds = time.perf_counter() - start
        finished.set()
        log.seek(0)
        printed = log.read()
    if ended_with != status:
        raise RuntimeError(f"{command} ended with status {ended_with}:\n{printed[-3000:]}")
    return Measured(seconds, max(each[0] for each in samples) / 2**20, max(map(sum, samples)) / 2**20, printed)


def median_of_three(run: Callable[[], Measured]) -> Measured:
    return sorted((run() for _ in range(3)), key=lambda each: each.seconds)[1]


def unmarked(root: Path) -> Callable[[], None]:
    """A function that puts the course back as it is now, with nothing marked."""
    empty = (root / "gradebook.db").read_bytes()

    def reset() -> None:
        (root / "gradebook.db").write_bytes(empty)
        for step in ("autograded", "feedback"):
            shutil.rmtree(root / step, ignore_errors=True)

    return reset


def bytes_in(folder: Path) -> int:
    """A file with several links counts once."""
    return sum({(each := path.stat()).st_ino: each.st_size for path in files_in(folder).values()}.values())


def row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def header(*titles: str) -> str:
    return f"\n{row(*titles)}\n{'|---' * len(titles)}|"
