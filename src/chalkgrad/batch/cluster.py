"""Marking on Dask distributed. Workers get the assignment with the job, and so need no shared file system."""

import contextlib
import importlib.metadata
import logging
import tempfile
import threading
import time
import uuid
from collections import defaultdict
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chalkgrad import __version__
from chalkgrad.batch.worker import Worker
from chalkgrad.course import Assignment
from chalkgrad.errors import ChalkgradError, CourseError, UsageError, as_ours
from chalkgrad.files import fill_scratch
from chalkgrad.kinds.job import Job, Marked
from chalkgrad.settings import Settings

CONNECT_SECONDS = 10
WORKER_SECONDS = 120
_LOOK_FOR_WORKERS_SECONDS = 5
_MAX_IN_FLIGHT = 1024


@dataclass(frozen=True)
class _Parcel:
    run: str
    version: str
    name: str
    files: dict[str, bytes]
    settings: Settings


class _Copy:
    """On a Dask worker: a private copy of the assignment, outside what the sandbox lets students read."""

    def __init__(self, parcel: _Parcel) -> None:
        from distributed import get_worker

        self._folder = tempfile.TemporaryDirectory(prefix="chalkgrad-", dir=get_worker().local_directory)
        root = Path(self._folder.name)
        fill_scratch(root, parcel.files)
        assignment = Assignment(parcel.name, root, root / "source" / parcel.name, root / "release" / parcel.name)
        self.worker = Worker(assignment, parcel.settings)

    def close(self) -> None:
        self.worker.close()
        self._folder.cleanup()


_idle_copies: dict[str, list[_Copy]] = defaultdict(list)
_copies_lock = threading.Lock()


def _on_worker(parcel: _Parcel, job: Job | None) -> Any:
    """The answer to a job, or with None the points. Errors are returned, so that Dask does not log them as its own."""
    if parcel.version != __version__:
        return CourseError(f"A worker has chalkgrad {__version__}, and this machine has {parcel.version}.")
    with _copies_lock:
        copy = _idle_copies[parcel.run].pop() if _idle_copies[parcel.run] else _Copy(parcel)
    try:
        return copy.worker.ask(job)
    except Exception as error:
        return as_ours(error)
    finally:
        _idle_copies[parcel.run].append(copy)


def _clear_copies(run: str) -> None:
    for copy in _idle_copies.pop(run, []):
        copy.close()


def _itself(parcel: _Parcel) -> _Parcel:
    return parcel


class ClusterPool:
    def __init__(self, assignment: Assignment, settings: Settings, address: str) -> None:
        try:
            import distributed
        except ImportError as error:
            raise UsageError("--scheduler needs Dask. Install chalkgrad with its `cluster` extra.") from error
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            self._client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise CourseError(f"No Dask scheduler answers at {address}.") from error
        self._run = uuid.uuid4().hex
        self._threads = ThreadPoolExecutor(_MAX_IN_FLIGHT)
        self._second_try = threading.Lock()
        # A task, unlike scattered data, is computed again if the workers that hold it die. And a cluster that scales
        # from zero starts no worker until it has one.
        parcel = _Parcel(self._run, __version__, assignment.name, assignment.marking_files(), settings)
        try:
            self._parcel = self._client.submit(_itself, parcel, pure=False)
            self.capacity()
            self._require_same_version()
        except BaseException:
            self._client.close()
            raise

    def _require_same_version(self) -> None:
        for address, version in self._client.run(importlib.metadata.version, "chalkgrad", on_error="return").items():
            if version != __version__:
                found = f"chalkgrad {version}" if isinstance(version, str) else "no chalkgrad"
                raise CourseError(f"The worker at {address} has {found}, and this machine has {__version__}.")

    def capacity(self) -> int:
        deadline = time.monotonic() + WORKER_SECONDS
        try:
            while not (threads := sum(self._client.nthreads().values())):
                if time.monotonic() > deadline:
                    raise CourseError(f"The Dask scheduler has had no workers for {WORKER_SECONDS} s.")
                time.sleep(0.2)
        except (OSError, RuntimeError, AttributeError) as error:
            raise CourseError("The Dask scheduler has gone. What was recorded is kept; run this again.") from error
        return int(threads)

    def points(self) -> dict[str, float]:
        return dict(self._ask(None))

    def submit(self, job: Job) -> Future[Marked]:
        return self._threads.submit(self._ask, job)

    def _ask(self, job: Job | None) -> Any:
        from distributed import KilledWorker

        # Dask blames every job that a dying worker held. Second tries go one at a time, to spare the innocent ones.
        for turn in (contextlib.nullcontext(), self._second_try):
            try:
                with turn:
                    answer = self._result(self._client.submit(_on_worker, self._parcel, job, pure=False))
            except KilledWorker:
                continue
            except ChalkgradError:
                raise
            except (CancelledError, Exception) as error:
                raise CourseError(f"The cluster did not mark it ({type(error).__name__}: {error}).") from error
            if isinstance(answer, ChalkgradError):
                raise answer
            return answer
        raise CourseError("Every Dask worker that took this job died.")

    def _result(self, future: Any) -> Any:
        """Dask itself would wait for ever for workers that do not come back."""
        while True:
            try:
                return future.result(timeout=_LOOK_FOR_WORKERS_SECONDS)
            except TimeoutError:
                self.capacity()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        with contextlib.suppress(Exception):
            self._client.run(_clear_copies, self._run, on_error="ignore")
        self._client.close()
