"""The topics and consumer groups: their names, their creation and their settings."""

from typing import Any, NamedTuple

from kafka import KafkaAdminClient
from kafka.admin import ConfigResource
from kafka.errors import (
    NoError,
    TopicAlreadyExistsError,
    for_code,
)

from eurosent.settings import Settings
from eurosent.wire.connection import BrokerError, open_admin
from eurosent_core.counting.counts import DAY_S, HOUR_S

MAX_CURSOR_BYTES = 8 * 1024 * 1024
SEGMENT_S = 6 * HOUR_S
USUAL_KEEP_S = 7 * DAY_S
# The least that Confluent Cloud allows. A collector reads the open segment whole when it starts.
_CURSOR_SEGMENT_BYTES = 50 * 1024 * 1024

# Retention goes by a record's stamp, so a producer that stamped 2012 would lose its posts.
_BY_ARRIVAL = {"message.timestamp.type": "LogAppendTime"}
_COMPACTED = {
    "cleanup.policy": "compact",
    "segment.ms": str(HOUR_S * 1000),
    "segment.bytes": str(_CURSOR_SEGMENT_BYTES),
    "max.message.bytes": str(MAX_CURSOR_BYTES),
}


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
    """Create or widen what is missing, and return the number of partitions that posts have."""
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
                _widen(admin, topic, partitions)
        if (
            name.posts in found
            and not _BY_ARRIVAL.items() <= topic_config(admin, name.posts).items()
        ):
            change_topics(admin, [name.posts], _BY_ARRIVAL)
        admin.wait_for_topics(list(wanted))
        found = partition_counts(admin)
    if any(found.get(topic, 0) < partitions for topic, partitions in wanted.items()):
        raise BrokerError("Kafka has not finished creating the topics.")
    return width


def _create(admin: KafkaAdminClient, settings: Settings, topic: str, partitions: int) -> None:
    replicas = settings.kafka_replicas or min(len(admin.describe_cluster()["brokers"]), 3)
    keep_s = settings.kafka_keep_days * DAY_S if settings.kafka_keep_days else USUAL_KEEP_S
    aged = {
        "cleanup.policy": "delete",
        "retention.ms": f"{keep_s * 1000:.0f}",
        "segment.ms": str(SEGMENT_S * 1000),
    }
    configs = _BY_ARRIVAL | (_COMPACTED if topic == names(settings).cursors else aged)
    # An acknowledged record is on two brokers or, where there is only one, on its disk.
    configs |= {"min.insync.replicas": "2"} if replicas > 2 else {"flush.messages": "1"}
    layout = {"num_partitions": partitions, "replication_factor": replicas, "configs": configs}
    (answer,) = admin.create_topics({topic: layout}, raise_errors=False)["topics"]
    if for_code(answer["error_code"]) is not TopicAlreadyExistsError:  # another service was first
        _check(f"create {topic}", answer["error_code"], answer["error_message"])


def _widen(admin: KafkaAdminClient, topic: str, partitions: int) -> None:
    (answer,) = admin.create_partitions({topic: partitions}, raise_errors=False).results
    if partition_counts(admin)[topic] < partitions:  # another service may have been first
        _check(f"widen {topic} to {partitions} partitions", answer.error_code, answer.error_message)


def _check(wish: str, code: int, reason: str | None) -> None:
    """The client's own error quotes the whole request before it comes to the reason."""
    if (refusal := for_code(code)) is not NoError:
        raise BrokerError(
            f"The broker refuses to {wish}: {(reason or refusal.description).rstrip('.')} "
            f"({refusal.message}). Check the kafka_ settings and the rights that docs/cluster.md "
            "lists, or do it with Kafka's tools."
        )


def change_topics(admin: KafkaAdminClient, topics: list[str], configs: dict[str, str]) -> None:
    answers = admin.alter_configs([ConfigResource("TOPIC", topic, configs) for topic in topics])
    for topic, answer in answers["topic"].items():
        if answer != "OK":  # the client returns a refusal instead of raising it
            wanted = " and ".join(f"{key}={value}" for key, value in configs.items())
            raise BrokerError(
                f"The broker refuses to change {topic} ({answer}). Allow AlterConfigs, or set "
                f"{wanted} with Kafka's tools."
            )


def partition_counts(admin: KafkaAdminClient) -> dict[str, int]:
    return {topic["name"]: len(topic["partitions"]) for topic in admin.describe_topics()}


def topic_config(admin: KafkaAdminClient, topic: str) -> dict[str, Any]:
    described = admin.describe_configs([ConfigResource("TOPIC", topic)], config_filter="all")
    return {key: entry["value"] for key, entry in described["topic"][topic].items()}
