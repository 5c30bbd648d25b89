"""How much of what has been uploaded is in memory at once. In a rush, the rest waits on the disk."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import AsyncIterator, Hashable

_PLACES, _BYTES_A_PLACE = 64, 2**18


class UploadRoom:
    def __init__(self) -> None:
        self._places, self._door = asyncio.Semaphore(_PLACES), asyncio.Lock()
        self._turns: dict[Hashable, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def cleared(self) -> None:
        """Returns when those who now wait have got in."""
        async with self._door:
            pass

    @contextlib.asynccontextmanager
    async def holding(self, who: Hashable, size: int) -> AsyncIterator[None]:
        """First come, first served. One person has one upload in it, which takes a quarter of it at most."""
        async with self._turns[who], contextlib.AsyncExitStack() as taken:
            async with self._door:
                for _ in range(min(1 + size // _BYTES_A_PLACE, _PLACES // 4)):
                    await taken.enter_async_context(self._places)
            yield
