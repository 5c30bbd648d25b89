"""Holding a student's process to its limits without blaming it for a busy machine."""

import math
import os
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import psutil

from chalkgrad.errors import ProcessLost
from chalkgrad.running.sleep import CAN_TELL, SleepClock
from chalkgrad.settings import Settings

TICK = 0.05
MAX_THREADS = 64
_GRACE = 2.0
_PATIENCE = 60
_WAITS_FOR_THE_MACHINE = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


class Runaway(Exception):
    """The process passed a limit. The message says which."""


class Overtime(KeyboardInterrupt):
    """Derived from KeyboardInterrupt so that it passes through the answer that it stops."""


@contextmanager
def cpu_limit(seconds: float) -> Iterator[None]:
    """A limit on this process's own work. Time spent waiting for a student's process does not count."""

    def stop(*_: object) -> None:
        raise Overtime

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


class Budget:
    """The seconds that one submission's code may use in all. Half is set aside, in equal parts, for the exercises to come.

    So a notebook of endless loops ends in a known time, and its other answers still get their turn.
    """

    def __init__(self, seconds: float = math.inf, exercises: int = 1) -> None:
        self.seconds = self._left = seconds
        self._part = seconds / (2 * exercises) if math.isfinite(seconds) else 0.0
        self._waiting, self._set_aside = exercises, 0.0
        self.cut_short = False
        """Whether something was stopped that its own time limit would have let go on."""

    def start_exercise(self) -> None:
        self._waiting -= 1
        self._set_aside = self._waiting * self._part

    def spend(self, seconds: float) -> None:
        self._left -= seconds

    @property
    def available(self) -> float:
        """What the present exercise may still use."""
        return self._left - self._set_aside

    def allow(self, seconds: float, at_least: float) -> float:
        """At most half of what is available, so that one hang leaves time for the exercise's other checks."""
        return min(seconds, max(self.available / 2, at_least if self._left > 0 else 0))


class _Usage(NamedTuple):
    cpu: float
    status: str
    threads: int
    memory: int
    naps: int


def _usage(process_id: int) -> _Usage:
    try:
        process = psutil.Process(process_id)
        with process.oneshot():
            cpu, naps = sum(process.cpu_times()[:2]), process.num_ctx_switches().voluntary
            return _Usage(cpu, process.status(), process.num_threads(), process.memory_info().rss, naps)
    except psutil.NoSuchProcess as error:
        raise EOFError from error


class Meter:
    """Charges the time that a process computes or sleeps, but not the time that it waits for a processor.

    The first of `process_ids` is that process. Any other works for it, and counts as one of its threads would.
    """

    def __init__(self, process_ids: Sequence[int], settings: Settings, budget: Budget) -> None:
        self._process_ids, self._process_id, self._budget = process_ids, process_ids[0], budget
        self._memory_mb = settings.memory_limit_mb
        self._cpu, self._sampled = 0.0, time.monotonic()
        self._sleep, self._waited, self._naps = SleepClock(process_ids), 0.0, 0
        self.was_interrupted = False
        self.restart(settings.time_limit)

    def restart(self, seconds: float, at_least: float = 1.0) -> None:
        """Start a new limit. A budget that is running out may shorten it, down to `at_least`."""
        self._limit, self._allowed, self._charged = seconds, self._budget.allow(seconds, at_least), 0.0
        self._started, self._interrupts = time.monotonic(), False
        self._sleep.restart()

    def restart_gently(self, seconds: float) -> None:
        """Start a limit at which the process is first interrupted, and stopped only if it takes no notice."""
        self.restart(seconds)
        self._interrupts, self.was_interrupted = True, False

    def exempt(self, seconds: float) -> None:
        """Start a limit that the budget does not shorten, for work that is not the student's."""
        self.restart(seconds)
        self._allowed = seconds

    def __call__(self, timed_out: bool, waited: float) -> None:
        # A try takes a tick at most, unless the supervisor itself was held up.
        self._waited += min(waited, 1.0)
        now = time.monotonic()
        if now - self._sampled < TICK and not timed_out:
            return
        self._sampled = now
        usage = [_usage(each) for each in self._process_ids]
        cpu, naps = sum(each.cpu for each in usage), sum(each.naps for each in usage)
        if timed_out and any(each.status == psutil.STATUS_ZOMBIE for each in usage):
            # Without the sandbox, a process that it started may be holding the socket open.
            raise EOFError
        # macOS calls every process running, so there only its standing still shows that it sleeps.
        is_idle = all(each.status not in _WAITS_FOR_THE_MACHINE for each in usage)
        sleeps = cpu == self._cpu if sys.platform == "darwin" else is_idle
        used = cpu - self._cpu
        if not CAN_TELL:
            used = max(used, TICK * (timed_out and sleeps))
        elif sleeps or naps != self._naps:
            used += self._sleep.slept(self._waited, used)
        else:
            # It has not slept at all. Any time that is unaccounted for was taken by a virtual machine's host.
            self._sleep.slept(0.0, 0.0)
        self._cpu, self._naps, self._waited = cpu, naps, 0.0
        self._budget.spend(used)
        # Some of it may have been used before this limit started.
        self._charged += used if self._charged else min(used, now - self._started)
        if self._charged > self._allowed and self._interrupts:
            self._interrupts, self.was_interrupted, self._charged = False, True, self._allowed - _GRACE
            os.kill(self._process_id, signal.SIGINT)
        if self._charged > self._allowed:
            if self._allowed == self._limit:
                raise Runaway(f"it ran past the time limit of {self._limit:g} s")
            self._budget.cut_short = True
            raise Runaway(f"it ran past its part of the notebook's time limit of {self._budget.seconds:g} s")
        if any(each.threads > MAX_THREADS for each in usage):
            raise Runaway(f"it started more than the limit of {MAX_THREADS} threads")
        if any(each.memory > (self._memory_mb + 200) * 2**20 for each in usage):
            raise Runaway(f"it needs more memory than the limit of {self._memory_mb} MB")
        if now - self._started > _PATIENCE * max(self._allowed, 5):
            raise ProcessLost("This machine was too busy to run the submission.")

    def ended_by_itself(self) -> bool:
        """After its socket closed: whether the process is dead, or has only closed the socket."""
        for _ in range(100):
            try:
                if psutil.Process(self._process_id).status() == psutil.STATUS_ZOMBIE:
                    return True
            except psutil.NoSuchProcess:
                return True
            time.sleep(0.002)
        return False
