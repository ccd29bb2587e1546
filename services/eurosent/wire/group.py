"""A consumer's standing in its group: the offsets that it may commit, and its lag."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any

from aiokafka import TopicPartition

from eurosent.runtime.service import STOP_GRACE_S, Service
from eurosent.settings import Settings
from eurosent.wire.connection import (
    REQUEST_TIMEOUT_S,
    BrokerError,
    explained,
    open_admin,
)
from eurosent.wire.extents import group_lag
from eurosent.wire.records import Record

COMMIT_EVERY_S = 1
LAG_EVERY_S = 5
# A rebalance refuses a commit or two as a matter of course.
_FAILURES_TOLERATED = 3


class Membership:
    def __init__(
        self,
        service: Service,
        settings: Settings,
        assignment: Callable[[], Collection[Any]],
        commit: Callable[[dict[TopicPartition, int]], Awaitable[object]],
        rebalancing: Callable[[], bool],
    ) -> None:
        self._service, self._settings = service, settings
        self._rebalancing = rebalancing
        self._assignment, self._commit = assignment, commit
        self._finished: dict[TopicPartition, int] = {}
        self._failures = 0

    def finish(self, records: Iterable[Record]) -> None:
        """The next hop has acknowledged these, and everything before them."""
        latest = {(record.topic, record.partition): record.offset for record in records}
        self.move_to({TopicPartition(*place): at + 1 for place, at in latest.items()})

    def move_to(self, offsets: Mapping[TopicPartition, int]) -> None:
        self._finished.update(offsets)

    async def keep_committing(self) -> None:
        while True:
            await asyncio.sleep(COMMIT_EVERY_S)
            await self._save(REQUEST_TIMEOUT_S)

    async def leave(self, disconnect: Callable[[], Awaitable[object]]) -> None:
        """Hand the partitions on at once, if the broker answers."""
        self._service.problems["stop"] = "It is stopping."
        with suppress(TimeoutError):
            async with asyncio.timeout(STOP_GRACE_S - 1):
                await self._save(STOP_GRACE_S / 2)
                await disconnect()

    async def _save(self, timeout_s: float) -> None:
        """A failure costs nothing but repeats, so it is reported and tried again later."""
        if self._rebalancing():
            # A commit now would reach the broker after the join, with the generation from before.
            # aiokafka answers that refusal by joining again, and the group would never settle.
            return
        ours = self._assignment()
        self._finished = {place: at for place, at in self._finished.items() if place in ours}
        offsets = dict(self._finished)
        try:
            if offsets:
                with explained(self._settings):
                    await asyncio.wait_for(self._commit(offsets), timeout_s)
        except BrokerError as error:
            self._service.commit_failures.inc()
            self._failures += 1
            if self._failures > _FAILURES_TOLERATED:
                self._service.fail("offsets", f"Offsets are not being saved. {error}")
        else:
            self._finished = dict(self._finished.items() - offsets.items())
            self._failures = 0
            self._service.recover("offsets")

    async def keep_measuring_lag(self, group: str, topic: str) -> None:
        """It asks the broker, so it stays true while the consumer is stuck or idle."""

        def measure(partitions: list[int]) -> int:
            with open_admin(self._settings) as admin:
                return group_lag(admin, group, topic, partitions)

        service = self._service
        while True:
            try:
                partitions = [place.partition for place in self._assignment()]
                service.lag.labels(service.name).set(await asyncio.to_thread(measure, partitions))
                service.recover("kafka")
            except BrokerError as error:
                service.lag.clear()
                service.fail("kafka", str(error))
            await asyncio.sleep(LAG_EVERY_S)
