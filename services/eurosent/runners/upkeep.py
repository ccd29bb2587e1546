"""Keep the history in order while the pipeline runs: merge its pieces, and sweep its texts."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from eurosent.history.history import History
from eurosent.history.lock import BusyError, sole_writer
from eurosent.history.upkeep import Limits, Sweeper, merge
from eurosent.runtime.clock import Clock
from eurosent.runtime.service import Service
from eurosent.settings import Settings
from eurosent.store import StoreError
from eurosent_core.counting.counts import HOUR_S

MERGE_EVERY_S = 60
LOAD_POSTS, MOST_WAITING = 1000, 100_000
RETRY_S = 5
LAST_MERGE_S = 5


@asynccontextmanager
async def kept_in_order(
    history: History | None, settings: Settings, clock: Clock, service: Service
) -> AsyncIterator[None]:
    """Upkeep runs beside the block. If it fails, the service stops, since texts would stay."""
    if history is None:
        yield
        return
    upkeep = Upkeep(history, Limits.of(settings), clock, service)
    task = asyncio.create_task(upkeep.run())
    task.add_done_callback(lambda _: service.stop.set())
    try:
        yield
    finally:
        service.stop.set()
        await task
        await upkeep.finish()


class Upkeep:
    def __init__(self, history: History, limits: Limits, clock: Clock, service: Service) -> None:
        self._history, self._clock, self._service = history, clock, service
        self._sweeper = Sweeper(history, limits)
        self._started_at = time.time()
        self._swept_at: float | None = None

    async def run(self) -> None:
        service = self._service
        while not service.stop.is_set():
            merged = self._history.appended
            try:
                await asyncio.to_thread(self.step)
            except StoreError as error:
                service.fail("history", str(error))
                await service.pause(RETRY_S)
            else:
                service.recover("history")
                await self._wait_for_next_merge(merged)

    async def _wait_for_next_merge(self, merged: int) -> None:
        """A load is merged as it goes and when it ends, since a stop leaves little time for it."""
        for _ in range(MERGE_EVERY_S):
            before = self._history.appended
            await self._service.pause(1)
            waiting, has_ended = self._history.appended - merged, self._history.appended == before
            if self._service.stop.is_set() or waiting >= (
                LOAD_POSTS if has_ended else MOST_WAITING
            ):
                return

    async def finish(self) -> None:
        """After the last commit, so that other programs find everything in the parts."""
        until = time.monotonic() + LAST_MERGE_S

        def merge_rest() -> None:
            with suppress(StoreError), sole_writer(self._history, LAST_MERGE_S - 1):
                pieces = [*self._history.committed_pieces().values()]
                merge(self._history, pieces, lambda: time.monotonic() < until)

        await asyncio.to_thread(merge_rest)

    def step(self) -> None:
        history, now = self._history, self._clock.now()

        def is_running() -> bool:
            return not self._service.stop.is_set()

        with suppress(BusyError), sole_writer(history, wait_s=0):
            try:
                merge(history, [*history.committed_pieces().values()], is_running)
                # After an hour of running, a failed commit's posts have come again or never will.
                if (an_hour_ago := time.time() - HOUR_S) > self._started_at:
                    pieces = history.files.pieces().values()
                    old = [piece for piece in pieces if piece.written < an_hour_ago]
                    merge(history, old, is_running, left_over=True)
            finally:  # texts go on time even if a merge keeps failing
                if self._swept_at is None or abs(now - self._swept_at) >= self._sweeper.every_s:
                    self._sweeper.sweep(now, is_running)
                    self._swept_at = now
