"""Topics on brokers that others run and change."""

import msgspec
import pytest
from kafka import KafkaAdminClient

from eurosent.wire.connection import BrokerError, open_admin
from eurosent.wire.topics import ensure_topics, partition_counts, topic_config
from tests.cluster.harness import Cluster
from tests.support import post, wait_until

CONFLUENT_LEAST_SEGMENT_BYTES = 52_428_800


def test_partitions_added_with_kafkas_tools_are_used_without_a_restart(cluster):
    cluster.start("collector", "processor", "aggregator")
    with open_admin(cluster.settings) as admin:
        admin.create_partitions({cluster.names.posts: 5})
        wait_until(lambda: partition_counts(admin)[cluster.names.scored] == 5, 60)
    cluster.produce([msgspec.json.encode(post())], partition=4)
    wait_until(lambda: cluster.distinct() == 1, 180)
    wait_until(lambda: len(cluster.store.progress().pulses.get("collector", ())) == 5)


def test_no_topic_has_segments_that_confluent_cloud_refuses(cluster):
    ensure_topics(cluster.settings)
    with open_admin(cluster.settings) as admin:
        sizes = [int(topic_config(admin, topic)["segment.bytes"]) for topic in cluster.names[:4]]
    assert min(sizes) >= CONFLUENT_LEAST_SEGMENT_BYTES


def test_a_refused_topic_is_told_with_the_brokers_reason(cluster, kafka, tmp_path):
    settings = Cluster(tmp_path, kafka, kafka_replicas=3).settings
    with pytest.raises(BrokerError, match=r"refuses to create \S+scored.*only 1 broker"):
        ensure_topics(settings)


def test_a_posts_topic_that_cannot_be_made_to_age_by_arrival_is_not_used(cluster, monkeypatch):
    alter = KafkaAdminClient.alter_configs

    def alter_badly(admin, resources):
        resources[0].configs = {"message.timestamp.type": "Never"}
        return alter(admin, resources)

    with open_admin(cluster.settings) as admin:
        admin.create_topics([cluster.names.posts], wait_for_metadata=True)
    monkeypatch.setattr(KafkaAdminClient, "alter_configs", alter_badly)
    with pytest.raises(BrokerError, match=r"refuses to change.*Never.*type=LogAppendTime"):
        ensure_topics(cluster.settings)
