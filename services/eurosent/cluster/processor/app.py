"""The Faust app, set up so that Faust reads and sends but never decides what is committed.

Faust acknowledges the records that it skips during a rebalance, and can commit past one that
was never acknowledged. So its acknowledgements are off, and `Membership` commits instead.

Faust spends over 100 µs on each message, many times what a post costs to score. So its messages
are parcels: the value of each is a run of one partition's records, and its offset is their last.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from typing import Any

import faust
from aiokafka import TopicPartition
from faust.transport.drivers import aiokafka as driver

from eurosent.cluster.processor.inbox import Parcel
from eurosent.settings import Settings
from eurosent.wire.connection import (
    HEARTBEAT_S,
    REQUEST_TIMEOUT_S,
    SESSION_TIMEOUT_S,
    tls_context,
)
from eurosent.wire.topics import names

# A parcel is also within one fetch from its partition, which is 1 MiB.
PARCEL_RECORDS = 2000
BUFFERED_PARCELS = 16

# Otherwise the subclasses would log Faust's chatter under our name.
_FAUST_LOG = logging.getLogger("faust")


class Consumer(driver.Consumer):
    logger = _FAUST_LOG

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._positions: dict[Any, int] = {}

    async def _getmany(self, active_partitions: Any, timeout: float) -> Any:
        positions = self._positions  # a seek meanwhile replaces them
        fetched = await super()._getmany(active_partitions, timeout)
        return {place: list(_parcels(place, run, positions)) for place, run in fetched.items()}

    def on_buffer_full(self, tp: Any) -> None:
        """A full buffer holds the fetcher back anyway; pausing would make it sleep a second."""

    async def seek_to_committed(self) -> Any:
        """Faust drops what it fetches during a rebalance, and seeks back to fetch it again.

        Left to itself, it does not seek in a partition that has no commit yet.
        """
        committed = await super().seek_to_committed()
        for place, offset in committed.items():
            if not offset:  # if 0 has aged out, the consumer goes to the earliest that is left
                await self._thread.call_thread(self._thread._ensure_consumer().seek, place, 0)
        self._positions = {place: offset or 0 for place, offset in committed.items()}
        return committed

    def partitions(self) -> set[Any]:
        try:
            return self.assignment()
        except faust.exceptions.ConsumerNotStarted:
            return set()

    async def commit_offsets(self, offsets: dict[TopicPartition, int]) -> None:
        """Unlike Faust's own commit, this raises on a failure, and does not end the app."""
        await self._thread.call_thread(self._thread._ensure_consumer().commit, offsets)


def _parcels(place: Any, records: list[Any], positions: dict[Any, int]) -> Iterator[Any]:
    for at in range(0, len(records), PARCEL_RECORDS):
        run = records[at : at + PARCEL_RECORDS]
        parcel = Parcel(run, asked_for=positions.get(place, run[0].offset))
        positions[place] = run[-1].offset + 1
        yield replace(run[-1], key=None, value=parcel, headers=())


class App(faust.App):
    consumer: Consumer
    logger = _FAUST_LOG

    async def on_first_start(self) -> None:
        """There are no tables, so Faust's data folder is not made."""


def build_app(
    settings: Settings,
    take: Callable[[Parcel], Awaitable[None]],
    failure: "asyncio.Future[None]",
) -> App:
    """Each parcel goes to `take`, in order. If the agent ever ends, `failure` says why."""
    app = App(
        names(settings).processor,
        loop=asyncio.get_running_loop(),
        broker=[f"kafka://{server}" for server in settings.kafka_servers],
        broker_credentials=_credentials(settings),
        broker_client_id="eurosent",
        broker_heartbeat_interval=HEARTBEAT_S,
        broker_session_timeout=SESSION_TIMEOUT_S,
        broker_rebalance_timeout=2 * SESSION_TIMEOUT_S,
        broker_request_timeout=3 * SESSION_TIMEOUT_S,
        producer_request_timeout=REQUEST_TIMEOUT_S,
        producer_metadata_max_age_ms=30_000,
        consumer_metadata_max_age_ms=30_000,
        key_serializer="raw",
        value_serializer="raw",
        stream_buffer_maxsize=BUFFERED_PARCELS,
        stream_wait_empty=False,
        table_standby_replicas=0,
        topic_allow_declare=False,
        topic_disable_leader=True,
        web_enabled=False,
    )
    app.transport.Consumer = Consumer  # type: ignore[misc]

    async def read(stream: Any) -> None:
        ending = RuntimeError("The Faust agent has ended.")
        try:
            async for event in stream.events():
                await take(event.message.value)
        except Exception as error:
            ending.__cause__ = error
        finally:
            # Faust would restart the agent at the next record, and so step over this one.
            if not (app.should_stop or failure.done()):
                failure.set_exception(ending)
                await app.wait_until_stopped()

    app.agent(app.topic(names(settings).posts, acks=False), name="score")(read)
    return app


def _credentials(settings: Settings) -> Any:
    context = tls_context(settings)
    if settings.kafka_password:
        return faust.SASLCredentials(
            username=settings.kafka_username,
            password=settings.kafka_password.get_secret_value(),
            mechanism=settings.kafka_sasl_mechanism,
            ssl_context=context,
        )
    return context and faust.SSLCredentials(context)
