"""What the site reads from the gradebook, without reading it for every request or waiting for its lock."""

import asyncio
import math
import time
from collections.abc import Callable
from typing import Generic, TypeVar

Value = TypeVar("Value")
# So that no more than a tenth of the time goes to reading it.
_KEPT_FOR = 10
_PATIENCE_SECONDS = 1
# For those who come while another waits for a new reading.
_STILL_GOOD_SECONDS = 5


class Recent(Generic[Value]):
    def __init__(self, read: Callable[[], Value]) -> None:
        self._read = read
        self._last: list[Value] = []
        self._stale_at = -math.inf
        self._reading: asyncio.Task[None] | None = None

    async def get(self, afresh: bool = False) -> Value:
        """While the gradebook is locked or away, it is what was last read."""
        if not self._reading and (afresh or time.monotonic() > self._stale_at):
            self._reading = asyncio.create_task(self._renew())
        elif not afresh and time.monotonic() < self._stale_at + _STILL_GOOD_SECONDS:
            return self._last[0]
        if self._reading:
            reading = self._reading
            await asyncio.wait([reading], timeout=_PATIENCE_SECONDS if self._last else None)
            if not self._last:
                reading.result()
        return self._last[0]

    async def _renew(self) -> None:
        try:
            await asyncio.to_thread(self._timed_read)
        except Exception:
            if not self._last:
                raise
        finally:
            self._reading = None

    def _timed_read(self) -> None:
        started = time.thread_time()
        self._last = [self._read()]
        self._stale_at = time.monotonic() + _KEPT_FOR * (time.thread_time() - started)
