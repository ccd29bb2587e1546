"""X's terms allow its text a day, so with X the topics keep records for less than that."""

import structlog
from kafka import KafkaAdminClient, TopicPartition

from eurosent.settings import Settings
from eurosent.wire.connection import BrokerError, open_admin
from eurosent.wire.extents import group_lag
from eurosent.wire.topics import (
    SEGMENT_S,
    USUAL_KEEP_S,
    change_topics,
    names,
    partition_counts,
    topic_config,
)
from eurosent_core.counting.counts import HOUR_S

log = structlog.get_logger()


def shorten_for_x(settings: Settings, now: float, started: float) -> None:
    """Raises `BrokerError` if it cannot be done yet. A retention that someone chose is left.

    It is for the collector alone: another service may have the token and not know that X is off.
    Records from before it `started` were promised a week, perhaps by an earlier release.
    """
    # A record goes with its whole segment, and the broker looks only now and then.
    allowed_s = settings.keep_x_text_hours * HOUR_S
    segment_s = min(allowed_s / 24, SEGMENT_S)
    keep_s = allowed_s - 2 * segment_s
    if not settings.reads_x or settings.kafka_keep_days or keep_s >= USUAL_KEEP_S:
        return
    name = names(settings)
    shorter = {"retention.ms": f"{keep_s * 1000:.0f}", "segment.ms": f"{segment_s * 1000:.0f}"}
    with open_admin(settings) as admin:
        too_long = [
            topic
            for topic in (name.posts, name.scored, name.rejects)
            if int(topic_config(admin, topic)["retention.ms"]) == USUAL_KEEP_S * 1000
        ]
        if not too_long:
            return
        promised = min(started, now - keep_s / 2)
        if any(_has_records(admin, topic, before=promised) for topic in too_long):
            raise BrokerError(
                "It will stop once the records from before this start have had their 7 days. To "
                "drop those now, set the topics' retention.ms with Kafka's tools."
            )
        if _unread(admin, settings, before=now - keep_s / 2):
            raise BrokerError(
                "A shorter time would soon delete posts that are not counted yet. Check that the "
                "processors and aggregators are running."
            )
        change_topics(admin, too_long, shorter)
    log.info(
        f"X is a source, so Kafka now keeps posts for under {settings.keep_x_text_hours:g} hours. "
        "Processors and aggregators must not be down for longer."
    )


def _unread(admin: KafkaAdminClient, settings: Settings, before: float) -> int:
    name, widths = names(settings), partition_counts(admin)
    return sum(
        group_lag(admin, group, topic, list(range(widths[topic])), before)
        for group, topic in ((name.processor, name.posts), (name.aggregator, name.scored))
    )


def _has_records(admin: KafkaAdminClient, topic: str, before: float) -> bool:
    places = [TopicPartition(topic, number) for number in range(partition_counts(admin)[topic])]
    firsts = admin.list_partition_offsets(dict.fromkeys(places, 0))  # the first since 1970
    return any(first.offset >= 0 and first.timestamp < before * 1000 for first in firsts.values())
