"""Read a topic as it stands, in no consumer group, so that the live services notice nothing."""

import re
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

from kafka import KafkaConsumer, TopicPartition
from msgspec.structs import replace

from eurosent.files.layouts.rows import home_of
from eurosent.settings import Settings
from eurosent.settings.cluster import kafka_server
from eurosent.wire.connection import (
    REQUEST_TIMEOUT_S,
    BrokerError,
    connect,
    explained,
    open_admin,
)
from eurosent.wire.posts import read_records
from eurosent.wire.records import kind_of
from eurosent.wire.topics import names, partition_counts
from eurosent_core.errors import InputError
from eurosent_core.records import Batch

_ADDRESS = re.compile(r"kafka://([^/]+)/([\w.-]{1,249})/?", re.IGNORECASE | re.ASCII)
_STALL_S = 4 * REQUEST_TIMEOUT_S
_BATCH_ROWS = 25_000
_BATCH_BYTES = 16 * 1024 * 1024


def read_topic(
    url: str,
    settings: Settings,
    since: datetime | None = None,
    until: datetime | None = None,
    home: str | None = None,
) -> Iterator[Batch]:
    """The posts of kafka://HOST:PORT/TOPIC whose own time is from `since` up to `until`.

    A reject has no time of its own, so its arrival decides. Pulses are left out. `home` is for
    the posts that have none.
    """
    servers, topic = _parse(url)
    settings = settings.model_copy(update={"kafka_servers": servers})
    start = since.replace(tzinfo=since.tzinfo or UTC) if since else datetime.min.replace(tzinfo=UTC)
    end = until.replace(tzinfo=until.tzinfo or UTC) if until else datetime.max.replace(tzinfo=UTC)
    batch, size = Batch(), 0
    for records in read_to_end(settings, topic):
        # In the posts topic itself, a record of another kind is one reject.
        if topic != names(settings).posts and kind_of(records[0]) not in (None, "posts", "notes"):
            raise InputError(f"{topic} is not a topic of posts. Try {names(settings).posts}.")
        batch.extend(_within(records, start, end, home))
        size += sum(len(record.value or b"") for record in records)
        if len(batch.posts) + len(batch.rejects) >= _BATCH_ROWS or size >= _BATCH_BYTES:
            yield batch
            batch, size = Batch(), 0
    yield batch


def _parse(url: str) -> tuple[list[str], str]:
    try:
        if match := _ADDRESS.fullmatch(url):
            return list(map(kafka_server, match[1].split(","))), match[2]
    except ValueError:
        pass
    raise InputError(
        "A Kafka archive is written kafka://HOST:PORT/TOPIC, as in "
        "kafka://localhost:9092/eurosent.posts. A login goes in the kafka_ settings."
    )


def _within(records: list[Any], start: datetime, end: datetime, home: str | None) -> Batch:
    first_ms, last_ms = start.timestamp() * 1000, end.timestamp() * 1000
    kept = Batch()
    for arrived_within, run in groupby(records, lambda each: first_ms <= each.timestamp < last_ms):
        batch = read_records(list(run))
        posts = [post for post in batch.posts if start <= post.time < end]
        if home:
            posts = [replace(post, home=home_of(post.home or home, post.source)) for post in posts]
        kept.extend(Batch(posts, batch.rejects if arrived_within else [], batch.deletions))
    return kept


def read_to_end(settings: Settings, topic: str) -> Iterator[list[Any]]:
    """Runs of one partition's records, up to where the topic ended when the call began."""
    with open_admin(settings) as admin:
        found = partition_counts(admin)
    if topic not in found:
        known = ", ".join(sorted(name for name in found if not name.startswith("__"))[:12])
        raise InputError(f"Kafka has no topic {topic}. It has: {known or 'none'}.")
    options = {
        "enable_auto_commit": False,
        "auto_offset_reset": "earliest",
        "allow_auto_create_topics": False,
        "fetch_max_wait_ms": 100,
    }
    with explained(settings), closing(connect(KafkaConsumer, settings, **options)) as consumer:
        places = [TopicPartition(topic, number) for number in range(found[topic])]
        consumer.assign(places)
        ends = consumer.end_offsets(places, timeout_ms=_STALL_S * 1000)
        heard_at = time.monotonic()
        while places:
            for place, records in consumer.poll(100, max_records=2000).items():
                if wanted := [record for record in records if record.offset < ends[place]]:
                    yield wanted
                heard_at = time.monotonic()
            for place in list(places):
                if (consumer.position(place, timeout_ms=1000) or 0) >= ends[place]:
                    consumer.pause(place)
                    places.remove(place)
            if time.monotonic() - heard_at > _STALL_S:
                raise BrokerError(f"Kafka stopped answering part-way through {topic}. Try again.")
