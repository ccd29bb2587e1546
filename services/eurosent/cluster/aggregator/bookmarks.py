"""Keep the consumer where the store says that it is.

The group's offsets only follow, so that Kafka's tools show the lag. Each carries a note of how
far alerts have been sent, which is the one thing that a rebuilt store cannot work out.
"""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
import structlog
from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition

from eurosent.runtime.clock import Clock
from eurosent.runtime.service import Service
from eurosent.settings import Settings
from eurosent.store import Store, StoreError
from eurosent.store.offsets import Bookmark, Offsets
from eurosent.store.sent import SentUpTo
from eurosent.wire.connection import BrokerError, open_admin
from eurosent.wire.extents import committed, offsets_at
from eurosent.wire.group import Membership
from eurosent.wire.topics import names
from eurosent_core.errors import InputError

# Allows for the broker's clock, and is far within the shortest repeat horizon.
_OVERLAP_S = 300

Result = TypeVar("Result")
log = structlog.get_logger()


class Bookmarks(ConsumerRebalanceListener):  # type: ignore[misc]
    """`current` has the partitions in which the consumer goes on from the store's bookmark."""

    def __init__(
        self,
        service: Service,
        settings: Settings,
        store: Store,
        clock: Clock,
        warm_up: Callable[[], None],
    ) -> None:
        self.rebalancing = False
        self.current: dict[int, Bookmark] = {}
        self._service, self._settings, self._store, self._clock = service, settings, store, clock
        self._warm_up = warm_up
        self._names = names(settings)
        self._sent = SentUpTo()

    # A rebalance moves the consumer to the group's offsets. Work that is under way keeps the old
    # dictionary, and so cannot put a bookmark back.
    def on_partitions_revoked(self, revoked: object) -> None:
        self.rebalancing, self.current = True, {}

    def on_partitions_assigned(self, assigned: object) -> None:
        self.rebalancing, self.current = False, {}

    async def follow_store(self, consumer: AIOKafkaConsumer, member: Membership) -> None:
        """Seek wherever the store has another bookmark. It is asked even while no record comes."""
        sent, offsets = await self._ask(
            lambda: (self._store.sent_so_far(), self._store.kafka_offsets())
        )
        assigned = [place.partition for place in consumer.assignment()]
        if offsets.begun and all(self.current.get(n) == offsets.bookmark(n) for n in assigned):
            if sent and sent != self._sent:
                self._sent = sent
                self._report(self.current, member)
        elif assigned and not self.rebalancing:
            await self._seek(consumer, member)

    def advance(
        self,
        bookmarks: dict[int, Bookmark],
        read: Iterable[int],
        taken: Mapping[int, Bookmark],
        member: Membership,
    ) -> None:
        """A partition that was `read` and not `taken` has no bookmark until the next seek."""
        for number in read:
            del bookmarks[number]
        bookmarks.update(taken)
        self._report(taken, member)

    def with_note(self, offsets: Mapping[TopicPartition, int]) -> dict[TopicPartition, Any]:
        note = msgspec.json.encode(self._sent).decode()
        return {place: (offset, note) for place, offset in offsets.items()}

    async def _seek(self, consumer: AIOKafkaConsumer, member: Membership) -> None:
        offsets = await self._ask(self._prepare_store)
        if self.rebalancing:
            return
        for assigned in consumer.assignment():
            bookmark = offsets.bookmark(assigned.partition)
            if self.current.get(assigned.partition) != bookmark:
                # The last record is read again, for the store to check that it is still the same.
                consumer.seek(assigned, bookmark.next - (bookmark.stamp is not None))
                self.current[assigned.partition] = bookmark
        self._report(self.current, member)

    def _prepare_store(self) -> Offsets:
        offsets = self._store.kafka_offsets()
        with open_admin(self._settings) as admin:
            group = committed(admin, self._names.aggregator, self._names.scored)
            inherited = {number: at.offset for number, at in group.items()}
            if group and not offsets.begun and (written := self._store.committed_at()):
                # A backup in format 1 is behind the group, and only its last write says how far.
                stamp = (written - _OVERLAP_S) * 1000
                since = offsets_at(admin, self._names.scored, group, stamp)
                inherited = {n: min(at, since.get(n, at)) for n, at in inherited.items()}
        self._keep_sent(at.metadata for at in group.values())
        if not offsets.begun:
            self._warm_up_again()
            self._store.begin_offsets(inherited)
        offsets = self._store.kafka_offsets()
        if behind := offsets.behind({number: at.offset for number, at in group.items()}):
            log.warning("The store is behind Kafka's group, and is being rebuilt.", records=behind)
        return offsets

    def _keep_sent(self, notes: Iterable[str]) -> None:
        sent = SentUpTo()
        for note in notes:
            with suppress(msgspec.DecodeError):  # format 1 and Kafka's tools leave no note
                sent = max(sent, msgspec.json.decode(note or "", type=SentUpTo))
        # A clock that was ahead must not silence alerts that are still to come.
        self._sent = SentUpTo(sent.fresh_starts, min(sent.watched_to, int(self._clock.now())))
        if self._sent.watched_to > max(
            self._store.watched_to() or 0, self._store.sent_before_rebuild()
        ):
            self._store.note_sent(self._sent)

    def _warm_up_again(self) -> None:
        try:
            if not self._store.has_baseline():
                self._warm_up()
        except StoreError:
            raise
        except (InputError, OSError) as error:
            log.error(f"The store is rebuilt without its warm-up. {error}")

    def _report(self, bookmarks: Mapping[int, Bookmark], member: Membership) -> None:
        topic = self._names.scored
        member.move_to(
            {TopicPartition(topic, n): bookmark.next for n, bookmark in bookmarks.items()}
        )

    async def _ask(self, work: Callable[[], Result]) -> Result:
        async def of_store() -> Result:
            return await self._service.retry(
                "store", lambda: asyncio.to_thread(work), StoreError, writes=False
            )

        return await self._service.retry("seek", of_store, BrokerError, writes=False)
