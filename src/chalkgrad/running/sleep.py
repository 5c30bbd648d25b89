"""How long a process keeps the supervisor waiting by its own choice, from Linux's accounts of its threads."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

CAN_TELL = Path("/proc/thread-self/schedstat").exists()


class _Thread(NamedTuple):
    state: bytes
    ran: int
    queued: float
    """Seconds spent waiting for a processor. A wait is added only when it has ended."""


def _thread(folder: str) -> _Thread:
    with open(f"{folder}/stat", "rb", 0) as stat, open(f"{folder}/schedstat", "rb", 0) as schedule:
        ran, queued, _ = map(int, schedule.read().split())
        return _Thread(stat.read().rpartition(b")")[2].split()[0], ran, queued / 1e9)


class SleepClock:
    """While the supervisor waits, the process computes, or one of them waits for the machine, or else it sleeps."""

    def __init__(self, process_ids: Sequence[int]) -> None:
        self._tasks = [f"/proc/{each}/task" for each in process_ids]
        self.restart()

    def restart(self) -> None:
        self._threads: dict[str, _Thread] = {}
        self._own_queued = self._balance = self._unsettled = 0.0

    def slept(self, waited: float, computed: float) -> float:
        """The further seconds of sleep, given how long the supervisor has waited and the process computed since last asked."""
        before, self._threads = self._threads, {}
        for tasks in self._tasks:
            with contextlib.suppress(OSError):
                for name in os.listdir(tasks):
                    with contextlib.suppress(OSError, ValueError, IndexError):
                        self._threads[name] = _thread(f"{tasks}/{name}")
        own_before, self._own_queued = self._own_queued, _thread("/proc/thread-self").queued
        # Time on the disk is in no account.
        if not before or any(each.state == b"D" for each in self._threads.values()):
            self._balance = self._unsettled = 0.0
            return 0.0
        queued = sum(
            each.queued - (before[name].queued if name in before else 0) for name, each in self._threads.items()
        )
        self._balance -= computed + queued + self._own_queued - own_before
        self._unsettled += waited
        # A thread that is ready may be in a wait that is not yet in its account, and that began when it last ran.
        ready = [name for name, each in self._threads.items() if each.state == b"R"]
        if all(name not in before or self._threads[name].ran != before[name].ran for name in ready):
            left = waited if ready else 0.0
            self._balance, self._unsettled = self._balance + self._unsettled - left, left
        slept = max(self._balance, 0.0)
        self._balance -= slept
        return slept
