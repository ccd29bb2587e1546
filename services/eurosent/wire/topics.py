"""The topics and consumer groups: their names, their creation, and how far behind a group is."""

import time
from contextlib import suppress
from typing import Any, NamedTuple

import structlog
from kafka import KafkaAdminClient, TopicPartition
from kafka.admin import ConfigResource, OffsetSpec
from kafka.errors import (
    CoordinatorLoadInProgressError,
    CoordinatorNotAvailableError,
    NotCoordinatorError,
    TopicAlreadyExistsError,
)

from eurosent.settings import Settings
from eurosent.wire.connection import CONNECT_TIMEOUT_S, BrokerError, open_admin
from eurosent_core.signals.counts import DAY_S, HOUR_S

MAX_CURSOR_BYTES = 8 * 1024 * 1024
SEGMENT_S = 6 * HOUR_S
USUAL_KEEP_S = 7 * DAY_S
# More unread records than this may be old ones, which a shorter retention would delete.
BACKLOG_RECORDS = 1000

log = structlog.get_logger()

# Retention goes by a record's stamp, so a producer that stamped 2012 would lose its posts.
_BY_ARRIVAL = {"message.timestamp.type": "LogAppendTime"}
_COMPACTED = {
    "cleanup.policy": "compact",
    "segment.ms": str(HOUR_S * 1000),
    "segment.bytes": str(2 * MAX_CURSOR_BYTES),
    "max.message.bytes": str(MAX_CURSOR_BYTES),
}

_NO_COORDINATOR_YET = (
    CoordinatorLoadInProgressError,
    CoordinatorNotAvailableError,
    NotCoordinatorError,
)


class Names(NamedTuple):
    posts: str
    scored: str
    rejects: str
    cursors: str
    # Consumer groups. A group under a new name reads its topic from the start.
    processor: str
    aggregator: str


def names(settings: Settings) -> Names:
    return Names(*(f"{settings.kafka_prefix}.{name}" for name in Names._fields))


def ensure_topics(settings: Settings) -> int:
    """Create or widen what is missing, and return the number of partitions that posts have.

    A retention that someone chose is never changed.
    """
    name = names(settings)
    with open_admin(settings) as admin:
        found = partition_counts(admin)
        width = max(settings.kafka_partitions, found.get(name.posts, 0))
        # Partition p of posts is scored into partition p, so the scored topic grows first.
        wanted = {name.scored: width, name.posts: width, name.rejects: 1, name.cursors: 1}
        for topic, partitions in wanted.items():
            if topic not in found:
                _create(admin, settings, topic, partitions)
            elif found[topic] < partitions:
                admin.create_partitions({topic: partitions})
        if (
            name.posts in found
            and not _BY_ARRIVAL.items() <= topic_config(admin, name.posts).items()
        ):
            admin.alter_configs([ConfigResource("TOPIC", name.posts, _BY_ARRIVAL)])
        admin.wait_for_topics(list(wanted))
        if settings.reads_x and settings.kafka_keep_days is None:
            _shorten_for_x(admin, settings, found)
        found = partition_counts(admin)
    if any(found.get(topic, 0) < partitions for topic, partitions in wanted.items()):
        raise BrokerError("Kafka has not finished creating the topics.")
    return width


def _retention(settings: Settings) -> dict[str, str]:
    keep_s, segment_s = (settings.kafka_keep_days or 0) * DAY_S or USUAL_KEEP_S, float(SEGMENT_S)
    if settings.reads_x and settings.kafka_keep_days is None:
        # A record goes with its whole segment, and the broker looks only now and then.
        allowed_s = settings.keep_x_text_hours * HOUR_S
        segment_s = min(allowed_s / 24, segment_s)
        keep_s = min(allowed_s - 2 * segment_s, keep_s)
    return {"retention.ms": f"{keep_s * 1000:.0f}", "segment.ms": f"{segment_s * 1000:.0f}"}


def _shorten_for_x(admin: KafkaAdminClient, settings: Settings, found: dict[str, int]) -> None:
    """Topics may be older than the token, or made by a processor, which knows of no source."""
    name, wanted = names(settings), _retention(settings)
    too_long = [
        topic
        for topic in (name.posts, name.scored, name.rejects)
        if topic in found
        and USUAL_KEEP_S * 1000
        == int(topic_config(admin, topic)["retention.ms"])
        > int(wanted["retention.ms"])
    ]
    if not too_long:
        return
    readers = (name.processor, name.posts), (name.aggregator, name.scored)
    lags = (group_lag(admin, by, topic, list(range(found.get(topic, 0)))) for by, topic in readers)
    if sum(lags) > BACKLOG_RECORDS:
        log.warning(
            "Kafka keeps X's posts for longer than X allows, since a shorter time could delete "
            "posts that are not counted yet. Restart the collector once the lag has gone."
        )
        return
    admin.alter_configs([ConfigResource("TOPIC", topic, wanted) for topic in too_long])
    log.info(
        f"X is a source, so Kafka now keeps posts for under {settings.keep_x_text_hours:g} hours. "
        "Processors and aggregators must not be down for longer."
    )


def _create(admin: KafkaAdminClient, settings: Settings, topic: str, partitions: int) -> None:
    replicas = settings.kafka_replicas or min(len(admin.describe_cluster()["brokers"]), 3)
    aged = {"cleanup.policy": "delete"} | _retention(settings)
    configs = _BY_ARRIVAL | (_COMPACTED if topic == names(settings).cursors else aged)
    # An acknowledged record is on two brokers or, where there is only one, on its disk.
    configs |= {"min.insync.replicas": "2"} if replicas > 2 else {"flush.messages": "1"}
    layout = {"num_partitions": partitions, "replication_factor": replicas, "configs": configs}
    try:
        admin.create_topics({topic: layout})
    except TopicAlreadyExistsError:
        return  # another service was first


def partition_counts(admin: KafkaAdminClient) -> dict[str, int]:
    return {topic["name"]: len(topic["partitions"]) for topic in admin.describe_topics()}


def topic_config(admin: KafkaAdminClient, topic: str) -> dict[str, Any]:
    described = admin.describe_configs([ConfigResource("TOPIC", topic)], config_filter="all")
    return {key: entry["value"] for key, entry in described["topic"][topic].items()}


def group_lag(admin: KafkaAdminClient, group: str, topic: str, partitions: list[int]) -> int:
    """Records that the group has still to commit in these partitions."""
    places = [TopicPartition(topic, partition) for partition in partitions]
    if not places:
        return 0
    committed = _group_offsets(admin, group).get(group, {})
    firsts = admin.list_partition_offsets(dict.fromkeys(places, OffsetSpec.EARLIEST))
    ends = admin.list_partition_offsets(dict.fromkeys(places, OffsetSpec.LATEST))
    return sum(
        max(
            ends[place].offset
            - max(firsts[place].offset, committed.get(place, firsts[place]).offset),
            0,
        )
        for place in places
    )


def _group_offsets(admin: KafkaAdminClient, group: str) -> Any:
    """A new broker starts its group coordinator only when it is first asked for one."""
    deadline = time.monotonic() + CONNECT_TIMEOUT_S
    while time.monotonic() < deadline:
        with suppress(*_NO_COORDINATOR_YET):
            return admin.list_group_offsets(group)
        time.sleep(0.2)
    return admin.list_group_offsets(group)
