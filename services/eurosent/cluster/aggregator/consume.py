"""Read the scored topic into the store."""

import asyncio
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from aiokafka import AIOKafkaConsumer
from prometheus_client import Histogram

from eurosent.cluster.aggregator.audit import keep_auditing
from eurosent.cluster.aggregator.bookmarks import Bookmarks
from eurosent.runtime.clock import Clock
from eurosent.runtime.service import Service, until_one_ends
from eurosent.settings import Settings
from eurosent.store import Store, StoreError
from eurosent.store.commit import Totals
from eurosent.store.offsets import ScoredRecord
from eurosent.wire.connection import (
    HEARTBEAT_S,
    SESSION_TIMEOUT_S,
    BrokerError,
    client_options,
    explained,
)
from eurosent.wire.group import Membership
from eurosent.wire.scored import Arrival, read_scored
from eurosent.wire.topics import ensure_topics, names

# A commit keeps the other aggregators waiting, so it is kept short.
COMMIT_POSTS = 10_000
_DELAYS_S = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 900, 3600)


class Consumption:
    def __init__(
        self,
        service: Service,
        settings: Settings,
        store: Store,
        clock: Clock,
        warm_up: Callable[[], None],
    ) -> None:
        self._service, self._settings, self._store, self._clock = service, settings, store, clock
        self._names = names(settings)
        self._bookmarks = Bookmarks(service, settings, store, clock, warm_up)
        self._delay = Histogram(
            "eurosent_delay_seconds",
            "From collection to Redis, for the oldest post of each scored record.",
            buckets=_DELAYS_S,
            registry=service.registry,
        )

    async def run(self) -> None:
        consumer = await self._service.retry("kafka", self._join, BrokerError, writes=False)
        member = Membership(
            self._service,
            self._settings,
            consumer.assignment,
            lambda offsets: consumer.commit(self._bookmarks.with_note(offsets)),
            lambda: self._bookmarks.rebalancing,
        )
        self._service.started()
        try:
            await until_one_ends(
                self._work(consumer, member),
                member.keep_committing(),
                keep_auditing(self._settings, self._store, self._clock),
                member.keep_measuring_lag(self._names.aggregator, self._names.scored),
            )
        finally:
            await member.leave(consumer.stop)

    async def _join(self) -> AIOKafkaConsumer:
        await asyncio.to_thread(ensure_topics, self._settings)
        consumer = AIOKafkaConsumer(
            **client_options(self._settings),
            group_id=self._names.aggregator,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            session_timeout_ms=SESSION_TIMEOUT_S * 1000,
            heartbeat_interval_ms=HEARTBEAT_S * 1000,
            metadata_max_age_ms=30_000,
            fetch_max_bytes=8 * 1024 * 1024,
        )
        consumer.subscribe([self._names.scored], listener=self._bookmarks)
        try:
            with explained(self._settings):
                await consumer.start()
        except BaseException:
            await consumer.stop()
            raise
        return consumer

    async def _work(self, consumer: AIOKafkaConsumer, member: Membership) -> None:
        async def fetch() -> list[Any]:
            with explained(self._settings):
                return list(chain(*(await consumer.getmany(timeout_ms=500)).values()))

        while not self._service.stop.is_set():
            await self._bookmarks.follow_store(consumer, member)
            fetched = await self._service.retry("fetch", fetch, BrokerError, writes=False)
            for records, arrivals in _in_commits(fetched):
                await self._commit(records, arrivals, member)

    async def _commit(
        self, records: list[Any], arrivals: list[Arrival], member: Membership
    ) -> None:
        """Write, wait, advance.

        The counts and the offsets are one write, so dying at any point neither loses nor repeats.
        """
        current = self._bookmarks.current
        entries = [
            ScoredRecord(
                each.partition, each.offset, each.timestamp, got.scored, got.outside, got.origin
            )
            for each, got in zip(records, arrivals, strict=True)
        ]
        read_from = {n: current[n] for n in {each.partition for each in entries} if n in current}
        taken = await self._service.retry(
            "store",
            lambda: asyncio.to_thread(self._store.take, entries, read_from, self._clock.now()),
            StoreError,
        )
        self._bookmarks.advance(current, read_from, taken.bookmarks, member)
        self._measure(taken.added, arrivals)

    def _measure(self, added: Totals, arrivals: list[Arrival]) -> None:
        self._service.posts.inc(added.read - added.repeated - added.rejected)
        self._service.rejects.inc(added.rejected)
        for arrival in arrivals:
            if arrival.collected and len(arrival.scored.rows) and added.read > added.repeated:
                self._delay.observe(max(self._clock.now() - arrival.collected, 0))


def _in_commits(records: list[Any]) -> Iterator[tuple[list[Any], list[Arrival]]]:
    start, posts, arrivals = 0, 0, []
    for end, record in enumerate(records, start=1):
        arrivals.append(read_scored(record))
        posts += len(arrivals[-1].scored.rows) + len(arrivals[-1].scored.rejects)
        if posts >= COMMIT_POSTS or end == len(records):
            yield records[start:end], arrivals
            start, posts, arrivals = end, 0, []
