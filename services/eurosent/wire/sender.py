"""A blocking producer whose calls return only once every record is acknowledged."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Self

from kafka import KafkaProducer
from kafka.errors import KafkaError

from eurosent.settings import Settings
from eurosent.wire.connection import (
    CONNECT_TIMEOUT_S,
    REQUEST_TIMEOUT_S,
    BrokerError,
    connect,
    explained,
)
from eurosent.wire.posts import Numbering, pack_batch, pack_pulses
from eurosent.wire.records import Outgoing
from eurosent.wire.topics import MAX_CURSOR_BYTES, ensure_topics, names
from eurosent_core.records import Batch, Pulse

# How soon partitions that were added with Kafka's own tools are noticed.
_METADATA_EVERY_S = 5


class Sender:
    """After a `BrokerError` some of the records may have arrived; send them all again."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._topic = names(settings).posts
        self._producer: KafkaProducer | None = None
        self._partitions = self._turn = 0
        self._numbering = Numbering()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def connect(self) -> KafkaProducer:
        if self._producer is None:
            self._partitions = ensure_topics(self._settings)
            self._producer = connect(
                KafkaProducer,
                self._settings,
                acks="all",
                allow_auto_create_topics=False,
                max_block_ms=CONNECT_TIMEOUT_S * 1000,
                delivery_timeout_ms=REQUEST_TIMEOUT_S * 1000,
                max_request_size=MAX_CURSOR_BYTES,
                metadata_max_age_ms=_METADATA_EVERY_S * 1000,
                metrics_enabled=False,
            )
        return self._producer

    def close(self) -> None:
        if self._producer is not None:
            producer, self._producer = self._producer, None
            # close() alone raises while a send is pending, and leaves the thread retrying it.
            producer._sender.force_close()
            with suppress(KafkaError):
                producer.close(timeout=1)

    def send_batch(self, batch: Batch, collected: float) -> None:
        self.send(
            Outgoing(self._topic, self._next_partition(), *record)
            for record in pack_batch(batch, collected)
        )

    def send_pulses(self, pulses: list[Pulse]) -> None:
        self._follow_new_partitions()
        self.send(
            Outgoing(self._topic, partition, *pack_pulses(pulses, partition, self._partitions))
            for partition in range(self._partitions)
        )

    def send(self, records: Iterable[Outgoing]) -> None:
        producer = self.connect()
        records = (self._numbering.mark(r) if r.topic == self._topic else r for r in records)
        try:
            with explained(self._settings):
                receipts = [_hand_over(producer, record) for record in records]
                # flush() would return quietly after a failed send.
                for receipt in receipts:
                    receipt.get(timeout=REQUEST_TIMEOUT_S)
        except BaseException:
            self.close()
            raise

    def _follow_new_partitions(self) -> None:
        """Each needs pulses, and a twin in the scored topic, which connecting afresh makes."""
        with explained(self._settings):
            found = len(self.connect().partitions_for(self._topic))
        if found > self._partitions:
            self.close()
            self.connect()

    def _next_partition(self) -> int:
        self._turn += 1
        return self._turn % self._partitions


def _hand_over(producer: KafkaProducer, record: Outgoing) -> Any:
    topic, partition, value, headers, key = record
    try:
        return producer.send(topic, value, key, headers, partition)
    except ValueError as error:  # the client asked a broker that has not heard of the partition
        raise BrokerError(f"Kafka does not know partition {partition} of {topic} yet.") from error
