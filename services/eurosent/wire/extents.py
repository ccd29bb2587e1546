"""Ask Kafka what it still holds, and where the groups stand."""

import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from kafka import KafkaAdminClient, TopicPartition
from kafka.admin import OffsetSpec
from kafka.errors import (
    CoordinatorLoadInProgressError,
    CoordinatorNotAvailableError,
    NotCoordinatorError,
)

from eurosent.store.offsets import Extent
from eurosent.wire.connection import CONNECT_TIMEOUT_S, BrokerError
from eurosent.wire.topics import Names, partition_counts

_NO_COORDINATOR_YET = (
    CoordinatorLoadInProgressError,
    CoordinatorNotAvailableError,
    NotCoordinatorError,
)


def topic_id(admin: KafkaAdminClient, topic: str) -> str:
    """It changes when the topic is made again. Brokers before 2.8 have none."""
    (described,) = admin.describe_topics([topic])
    if described["error_code"]:
        raise BrokerError(f"Kafka has no topic {topic}. Restart a service, which will make it.")
    return str(described.get("topic_id") or "")


def offsets_at(
    admin: KafkaAdminClient, topic: str, partitions: Iterable[int], when: OffsetSpec | int
) -> dict[int, int]:
    """`when` may be a stamp; a partition with no record since then is left out."""
    found = admin.list_partition_offsets({TopicPartition(topic, n): when for n in partitions})
    return {place.partition: at.offset for place, at in found.items() if at.offset >= 0}


def committed(admin: KafkaAdminClient, group: str, topic: str) -> dict[int, Any]:
    """Each has an `offset` and its `metadata`."""
    found = _group_offsets(admin, group).get(group, {})
    return {p.partition: at for p, at in found.items() if p.topic == topic and at.offset >= 0}


def _group_offsets(admin: KafkaAdminClient, group: str) -> Any:
    """A new broker starts its group coordinator only when it is first asked for one."""
    deadline = time.monotonic() + CONNECT_TIMEOUT_S
    while time.monotonic() < deadline:
        with suppress(*_NO_COORDINATOR_YET):
            return admin.list_group_offsets(group)
        time.sleep(0.2)
    return admin.list_group_offsets(group)


def group_lag(
    admin: KafkaAdminClient,
    group: str,
    topic: str,
    partitions: list[int],
    before: float | None = None,
) -> int:
    """Records that the group has still to commit here: all, or those that arrived `before`."""
    if not partitions:
        return 0
    read = {number: at.offset for number, at in committed(admin, group, topic).items()}
    firsts = offsets_at(admin, topic, partitions, OffsetSpec.EARLIEST)
    ends = offsets_at(admin, topic, partitions, OffsetSpec.LATEST)
    if before is not None:
        ends |= offsets_at(admin, topic, partitions, int(before * 1000))
    return sum(max(end - max(firsts.get(n, 0), read.get(n, 0)), 0) for n, end in ends.items())


def deleted_unread(admin: KafkaAdminClient, group: str, topic: str) -> int:
    read = committed(admin, group, topic)
    oldest = offsets_at(admin, topic, read, OffsetSpec.EARLIEST) if read else {}
    return sum(max(at - read[number].offset, 0) for number, at in oldest.items())


def extents(admin: KafkaAdminClient, name: Names) -> dict[int, Extent]:
    widths = partition_counts(admin)
    numbers = range(min(widths.get(name.posts, 0), widths.get(name.scored, 0)))
    if not numbers:
        return {}
    # The posts topic is asked first: whatever had been scored by then is within the ends below.
    passed = offsets_at(admin, name.posts, numbers, OffsetSpec.EARLIEST)
    scored_to = committed(admin, name.processor, name.posts)
    posts_ends = offsets_at(admin, name.posts, numbers, OffsetSpec.LATEST)
    for number, at in scored_to.items():
        if passed.get(number, 0) < at.offset <= posts_ends.get(number, 0):
            passed[number] = at.offset
    identity = topic_id(admin, name.posts)
    starts = offsets_at(admin, name.scored, numbers, OffsetSpec.EARLIEST)
    ends = offsets_at(admin, name.scored, numbers, OffsetSpec.LATEST)
    return {n: Extent(identity, passed[n], starts[n], ends[n]) for n in numbers}
