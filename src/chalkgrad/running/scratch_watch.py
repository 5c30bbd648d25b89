"""Holding a student's process to the room that it may take on the disk. The kernel limits only each file."""

import contextlib
import os
import signal
import threading
from pathlib import Path

from chalkgrad.running.limits import TICK
from chalkgrad.sandboxed.scratch import sizes_held

MAX_FILES = 10_000


class ScratchWatch:
    """Kills the process once it holds too much, beyond the files that it was `given`.

    It watches from a thread, since the process's own threads can write while the supervisor waits for another process.
    """

    def __init__(self, process_id: int, folder: Path, given: dict[str, bytes], limit_mb: int) -> None:
        self._process_id, self._folder, self._limit_mb = process_id, folder, limit_mb
        self._most_bytes = limit_mb * 2**20 + sum(map(len, given.values()))
        self._most_files = MAX_FILES + sum(name.count("/") + 1 for name in given)
        self._safe_until = limit_mb * 2**20
        """How many bytes it can have written in all, and still be within the limit."""
        self.problem = ""
        """Why it was killed."""
        self._counts: int | None = None
        with contextlib.suppress(OSError):
            self._counts = os.open(f"/proc/{process_id}/io", os.O_RDONLY)
        self._has_ended, self._measuring = threading.Event(), threading.Lock()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def after_reply(self) -> None:
        """So that the call which passes the limit is the one that pays, wherever the ticks fall."""
        if self._written() > self._safe_until:
            self._measure()

    def close(self) -> None:
        """Before the process's id is given up."""
        self._has_ended.set()
        self._thread.join()
        if self._counts is not None:
            os.close(self._counts)

    def _written(self) -> int:
        with contextlib.suppress(OSError):
            return 0 if self._counts is None else int(os.pread(self._counts, 64, 0).split()[3])
        return 0

    def _watch(self) -> None:
        while not (self._has_ended.wait(TICK) or self.problem):
            self._measure()

    def _measure(self) -> None:
        with self._measuring:
            if problem := self.problem or self._excess():
                self.problem = problem
                with contextlib.suppress(ProcessLookupError):
                    os.kill(self._process_id, signal.SIGKILL)

    def _excess(self) -> str:
        written, held = self._written(), 0
        try:
            with contextlib.closing(sizes_held(self._folder, self._process_id)) as sizes:
                for count, size in enumerate(sizes):
                    if (held := held + size) > self._most_bytes:
                        return f"its files take more than the limit of {self._limit_mb} MB in all"
                    if count >= self._most_files:
                        return f"it made more than the limit of {MAX_FILES:,} files and folders"
        except RecursionError:
            return "it made more folders, one inside another, than can be looked through"
        except OSError:
            # That is the machine's trouble, for which no mark is lost.
            return ""
        self._safe_until = written + self._most_bytes - held
        return ""
