"""X's text must leave Kafka within a day, whichever service made the topics."""

import uuid

import pytest
from kafka import KafkaProducer
from structlog.testing import capture_logs

from eurosent.settings import load_settings
from eurosent.wire.connection import open_admin
from eurosent.wire.topics import BACKLOG_RECORDS, ensure_topics, names, topic_config
from tests.cluster.servers import Kafka

X = {"x_bearer_token": "token"}
UNDER_A_DAY, A_WEEK = {22 + 1}, {7 * 24 + 6}


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with Kafka(tmp_path_factory.mktemp("kafka")) as kafka:
        yield kafka


def hours_kept(broker, prefix, **more):
    """Start as a service does; the longest that text can then stay in each topic."""
    settings = load_settings(
        kafka_servers=broker.address, kafka_prefix=prefix, kafka_partitions=1, **more
    )
    ensure_topics(settings)
    with open_admin(settings) as admin:
        configs = [topic_config(admin, topic) for topic in names(settings)[:3]]
    return {(int(each["retention.ms"]) + int(each["segment.ms"])) / 3.6e6 for each in configs}


def test_the_retention_follows_x_unless_it_was_chosen_or_posts_would_be_lost(broker):
    def after(*starts):
        prefix = uuid.uuid4().hex
        for start in starts:
            hours_kept(broker, prefix, **start)
        return hours_kept(broker, prefix)

    assert after(X) == after({}, X) == UNDER_A_DAY
    assert after(X | {"sources": "feeds"}) == after({}, X | {"kafka_keep_days": 7}) == A_WEEK
    assert after({"kafka_keep_days": 3}, X) == {3 * 24 + 6}

    hours_kept(broker, "behind")
    producer = KafkaProducer(bootstrap_servers=broker.address)
    for _ in range(BACKLOG_RECORDS + 1):
        producer.send("behind.posts", b"{}")
    producer.close()
    with capture_logs() as logs:
        assert hours_kept(broker, "behind", **X) == A_WEEK
    assert "Restart the collector" in logs[0]["event"]
