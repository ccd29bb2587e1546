"""An earlier release's records, put back into a real broker."""

from contextlib import closing

import pytest
from kafka import KafkaProducer

from eurosent.cluster.collector.publish import Publisher
from eurosent.settings import load_settings
from eurosent.wire.rejects import list_rejects
from eurosent.wire.sender import Sender
from eurosent.wire.topics import ensure_topics, names
from tests.cluster.harness import Cluster
from tests.cluster.servers import Kafka, Redis
from tests.stored import samples
from tests.stored.samples import assert_as_written, plain, read

Records = list[tuple[str, int, bytes | None, bytes, list[tuple[str, bytes]]]]


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("servers")
    with Kafka(folder / "kafka") as kafka, Redis(folder / "redis") as redis:
        yield kafka, redis


@pytest.fixture
def cluster(tmp_path, servers, sample):
    with Cluster(tmp_path, *servers, kafka_partitions=2, model=sample / "default.model") as started:
        yield started


@pytest.fixture
def expected(sample):
    return read(sample / "expected-kafka.json.xz")


def restore(cluster, sample, *topics):
    ensure_topics(cluster.settings)
    with closing(KafkaProducer(bootstrap_servers=cluster.settings.kafka_servers)) as producer:
        for topic, partition, key, value, headers in read(sample / "kafka.json.xz", Records):
            if (name := topic.removeprefix("eurosent.")) in topics:
                producer.send(getattr(cluster.names, name), value, key, headers, partition).get(60)


def test_topics_and_groups_keep_their_names(expected):
    assert_as_written(names(load_settings())._asdict(), expected["names"])


def test_scored_records_are_counted_and_their_posts_known_as_repeats(cluster, sample, expected):
    restore(cluster, sample, "scored")
    cluster.start("aggregator")
    cluster.drain()
    assert_as_written(samples.counted(cluster.store), expected["counted"])

    restore(cluster, sample, "posts")
    cluster.start("processor")
    cluster.drain()
    now, before = samples.counted(cluster.store), expected["counted"]
    assert now["totals"]["read"] == 2 * before["totals"]["read"]
    assert now["totals"]["counted"] == before["totals"]["counted"] > 0
    assert now["counts"] == before["counts"]


def test_posts_are_scored_and_counted_as_they_were(cluster, sample, expected):
    restore(cluster, sample, "posts")
    cluster.start("processor", "aggregator")
    cluster.drain()

    def without_keys(counted):
        """A key is worked out anew from each post, and an outside producer's now has more in it."""
        return {**counted, "examples": sorted((each[1:] for each in counted["examples"]), key=str)}

    now, before = samples.counted(cluster.store), expected["counted"]
    assert_as_written(without_keys(now), without_keys(before))


def test_rejects_are_listed_less_the_one_that_was_sent_again(cluster, sample, expected):
    restore(cluster, sample, "rejects")

    listed = plain({each.id: each.reject for each in list_rejects(cluster.settings)})

    assert listed.keys() == expected["rejects"].keys()
    assert len(listed) == 2
    assert_as_written(listed, expected["rejects"])


def test_the_collector_finds_its_cursors(cluster, sample, expected):
    restore(cluster, sample, "cursors")

    with Sender(cluster.settings) as sender:
        cursors = Publisher(cluster.settings, sender, "collector").load_cursors()

    assert plain(cursors) == expected["cursors"]
    assert len(cursors) == 5
