"""Join parcels into runs, each of which stands for an unbroken part of the posts topic.

Offsets that a fetch steps over were either deleted, or never held posts, as with the markers of
a producer's transactions. Only the broker can tell which.
"""

import asyncio
from time import monotonic
from typing import Any, NamedTuple

import structlog
from kafka.admin import OffsetSpec

from eurosent.cluster.processor.inbox import Parcel
from eurosent.runtime.service import Service
from eurosent.settings import Settings
from eurosent.store.offsets import Origin
from eurosent.wire.connection import BrokerError, open_admin
from eurosent.wire.extents import offsets_at, topic_id
from eurosent.wire.posts import posts_in, sent_before

# A topic that was made again may have grown past our offset, and then only its id tells.
ASK_AGAIN_S = 10

log = structlog.get_logger()


class Run(NamedTuple):
    """Every record from `start` on. Those from `expected` up to `start` were deleted unread."""

    records: list[Any]
    expected: int = 0
    start: int = 0
    topic_id: str = ""

    @property
    def end(self) -> int:
        return int(self.records[-1].offset) + 1

    def halves(self) -> tuple["Run", "Run"]:
        half = len(self.records) // 2
        first = self._replace(records=self.records[:half])
        return first, Run(self.records[half:], first.end, first.end, self.topic_id)

    def origin(self) -> Origin:
        """Still without its posts and rejects."""
        sent: dict[str, tuple[int, int]] = {}
        for record in self.records:
            if record.headers and (mark := sent_before(record)):
                sender, before = mark
                after = before + posts_in(record.value, record.headers)
                sent[sender] = sent.get(sender, (before, 0))[0], after
        offsets = [record.offset for record in self.records]
        stamps = [max(int(record.timestamp or 0), 0) for record in self.records]
        return Origin(
            self.topic_id, self.expected, self.start, self.end, offsets, stamps, [], [], sent
        )


class Runs:
    def __init__(self, service: Service, settings: Settings) -> None:
        self._service, self._settings = service, settings
        self._ends: dict[int, tuple[int, str]] = {}
        self._asked_at: dict[int, float] = {}

    async def join(self, parcels: list[Parcel]) -> list[Run]:
        """The parcels are from one partition."""
        runs: list[Run] = []
        for parcel in parcels:
            run = await self._run_of(parcel)
            self._ends[parcel[0].partition] = run.end, run.topic_id
            if runs and (runs[-1].end, runs[-1].topic_id) == (run.start, run.topic_id):
                runs[-1].records.extend(run.records)
            else:
                runs.append(run)
        return runs

    async def _run_of(self, parcel: Parcel) -> Run:
        topic, partition, first = parcel[0].topic, parcel[0].partition, parcel[0].offset
        end, identity = self._ends.get(partition, (None, ""))
        if (
            first == parcel.asked_for == end
            and monotonic() - self._asked_at[partition] < ASK_AGAIN_S
        ):
            return Run(list(parcel), first, first, identity)

        def ask() -> tuple[str, int]:
            with open_admin(self._settings) as admin:
                oldest = offsets_at(admin, topic, [partition], OffsetSpec.EARLIEST)
                return topic_id(admin, topic), oldest[partition]

        identity, oldest = await self._service.retry(
            "extent", lambda: asyncio.to_thread(ask), BrokerError, writes=False
        )
        self._asked_at[partition] = monotonic()
        expected = min(parcel.asked_for, first)
        start = min(max(expected, oldest), first)
        if start > expected:
            log.error(
                f"Kafka deleted {start - expected:,} records of {topic}/{partition} before this "
                "group read them. The aggregators report what the counts lack."
            )
        return Run(list(parcel), expected, start, identity)
