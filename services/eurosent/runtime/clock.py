"""Time as an object, so that back-off, polling and silence can be tested without sleeping."""

import asyncio
import time
from contextlib import suppress


class Clock:
    def now(self) -> float:
        return time.time()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


async def pause(stop: asyncio.Event, seconds: float) -> None:
    """Wait in real time, but no longer than until `stop` is set."""
    with suppress(TimeoutError):
        await asyncio.wait_for(stop.wait(), seconds)
