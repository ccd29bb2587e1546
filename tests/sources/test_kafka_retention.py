"""X's text must leave Kafka within a day, and no post may leave before it is counted."""

import time
from contextlib import closing

import pytest
from kafka import KafkaAdminClient, KafkaConsumer, OffsetAndMetadata, TopicPartition

from eurosent.wire.connection import BrokerError, open_admin
from eurosent.wire.retention import shorten_for_x
from eurosent.wire.topics import ensure_topics, topic_config
from tests.cluster.harness import Cluster
from tests.cluster.servers import Kafka
from tests.mocks import XMock
from tests.support import wait_until

X = {"x_bearer_token": "token", "sources": "x", "kafka_partitions": 1}
UNDER_A_DAY, A_WEEK = {22 + 1}, {7 * 24 + 6}
DAY = 86_400


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with Kafka(tmp_path_factory.mktemp("kafka")) as kafka:
        yield kafka


def hours_kept(cluster):
    """Start as any service does; the longest that text can then stay in each topic."""
    ensure_topics(cluster.settings)
    with open_admin(cluster.settings) as admin:
        configs = [topic_config(admin, topic) for topic in cluster.names[:3]]
    assert {each["message.timestamp.type"] for each in configs} == {"LogAppendTime"}
    return {(int(each["retention.ms"]) + int(each["segment.ms"])) / 3.6e6 for each in configs}


def test_only_a_collector_that_reads_x_shortens_the_topics(broker, tmp_path):
    with XMock() as x, Cluster(tmp_path, broker, **X | {"x_bearer_token": x.token}) as cluster:
        assert hours_kept(cluster) == hours_kept(cluster) == A_WEEK
        cluster.launch("collector", x_url=x.url).wait_ready()
        wait_until(lambda: hours_kept(cluster) == UNDER_A_DAY)


@pytest.mark.parametrize(
    ("made", "now", "hours"),
    [
        ({}, {"sources": ["feeds"]}, A_WEEK),
        ({}, {"kafka_keep_days": 7}, A_WEEK),
        ({}, {"keep_x_text_hours": 1000}, A_WEEK),
        ({"kafka_keep_days": 3}, {"kafka_keep_days": None}, {3 * 24 + 6}),
    ],
)
def test_a_chosen_retention_is_left(broker, tmp_path, made, now, hours):
    cluster = Cluster(tmp_path, broker, **X, **made)
    ensure_topics(cluster.settings)
    shorten_for_x(cluster.settings.model_copy(update=now), time.time(), 0)
    assert hours_kept(cluster) == hours


def test_one_old_unread_record_puts_it_off_and_new_ones_do_not(broker, tmp_path):
    cluster, fresh = Cluster(tmp_path, broker, **X), Cluster(tmp_path, broker, **X)
    fresh.produce([b"{}"] * 2000)
    shorten_for_x(fresh.settings, time.time(), 0)
    wait_until(lambda: hours_kept(fresh) == UNDER_A_DAY)

    cluster.produce([b"{}"])
    with pytest.raises(BrokerError, match="not counted yet"):
        shorten_for_x(cluster.settings, time.time() + DAY, 0)
    assert hours_kept(cluster) == A_WEEK

    reader = KafkaConsumer(bootstrap_servers=broker.address, group_id=cluster.names.processor)
    with closing(reader):
        reader.commit({TopicPartition(cluster.names.posts, 0): OffsetAndMetadata(1, "", -1)})
    shorten_for_x(cluster.settings, time.time() + DAY, 0)
    wait_until(lambda: hours_kept(cluster) == UNDER_A_DAY)


def test_records_from_before_the_collector_started_keep_their_week(broker, tmp_path):
    cluster = Cluster(tmp_path, broker, **X)
    cluster.produce([b"{}"])
    tomorrow = time.time() + DAY
    with pytest.raises(BrokerError, match="have had their 7 days"):
        shorten_for_x(cluster.settings, tomorrow, started=tomorrow)
    assert hours_kept(cluster) == A_WEEK

    # New records are in no danger from a shorter time.
    shorten_for_x(cluster.settings, time.time(), started=time.time())
    wait_until(lambda: hours_kept(cluster) == UNDER_A_DAY)


def test_a_refused_change_is_not_taken_for_done(broker, tmp_path, monkeypatch):
    alter = KafkaAdminClient.alter_configs

    def alter_badly(admin, resources):
        resources[0].configs = {"retention.ms": "-5"}
        return alter(admin, resources)

    cluster = Cluster(tmp_path, broker, **X)
    ensure_topics(cluster.settings)
    monkeypatch.setattr(KafkaAdminClient, "alter_configs", alter_badly)
    with pytest.raises(BrokerError, match="refuses to change"):
        shorten_for_x(cluster.settings, time.time(), 0)
