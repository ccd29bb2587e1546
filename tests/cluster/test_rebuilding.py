"""Real services, when Redis or Kafka loses data. tests/store/test_offsets.py has more."""

import signal
import time
from contextlib import closing, suppress

import msgspec
from kafka import KafkaProducer, TopicPartition
from kafka.structs import OffsetAndMetadata

from eurosent.wire.connection import BrokerError, open_admin
from eurosent.wire.extents import topic_id
from eurosent.wire.topics import ensure_topics
from tests.cluster.harness import count_cells
from tests.cluster.traffic import day_of_posts
from tests.mocks.webhook import WebhookMock
from tests.support import post, wait_until, write_posts


def lines(day):
    return [msgspec.json.encode(each) for each in day_of_posts(day, 100)]


def keys(cluster):
    return cluster.store.backend.client.keys(f"{cluster.settings.redis_prefix}:*")


def snapshot(cluster):
    """Taken between two commits, as Redis's own are."""
    client = cluster.store.backend.client
    with client.lock(f"{cluster.settings.redis_prefix}:turn:counts"):
        return {key: client.dump(key) for key in keys(cluster) if b":turn:" not in key}


def go_back(cluster, saved):
    with cluster.store.backend.client.pipeline() as step:
        step.delete(*keys(cluster))
        for key, value in saved.items():
            step.restore(key, 0, value)
        step.execute()


def noted(cluster):
    """Whether the group's offsets say that every alert so far has been sent."""
    with open_admin(cluster.settings) as admin:
        (offsets,) = admin.list_group_offsets(cluster.names.aggregator).values()
    return any(str(cluster.store.watched_to()) in each.metadata for each in offsets.values())


def is_made_again(cluster, admin, topic_before):
    with suppress(BrokerError):  # a consumer that asks for the topic may make it first, too narrow
        ensure_topics(cluster.settings)
        return topic_id(admin, cluster.names.posts) != topic_before


def test_a_store_that_goes_back_is_rebuilt_and_pages_nobody_again(cluster, tmp_path):
    posts = [each for day in range(40) for each in day_of_posts(day, 300, gloomy=day == 35)]
    archive, store = write_posts(tmp_path / "posts.jsonl", posts), cluster.store

    def is_whole():
        progress = store.progress()
        done = {source.heartbeat.status for source in progress.sources.values()} == {"done"}
        watched = done and store.watched_to() == progress.closed_to
        return watched and cluster.distinct() == len(posts) and not store.outbox().messages

    with WebhookMock() as hook:
        first, second = (cluster.launch("aggregator", webhook_url=hook.url) for _ in "ab")
        cluster.launch("processor")
        wait_until(lambda: store.kafka_offsets().begun, 180)
        early = snapshot(cluster)
        assert cluster.command("collector", archive).returncode == 0
        wait_until(lambda: is_whole() and noted(cluster), 240)
        whole, sent = (count_cells(store), store.alerts()), len(hook.accepted)
        assert sent

        go_back(cluster, early)
        wait_until(is_whole, 180)
        assert (count_cells(store), store.alerts()) == whole

        first.process.send_signal(signal.SIGSTOP)
        go_back(cluster, {})
        wait_until(is_whole, 180)
        first.process.send_signal(signal.SIGCONT)
        cluster.produce([msgspec.json.encode(post(text="A cat sat on a mat"))])
        wait_until(lambda: cluster.distinct() == len(posts) + 1, 180)
        assert (count_cells(store), store.alerts()) == whole
        assert len(hook.accepted) == sent
    assert first.running
    assert "being rebuilt" in second.log
    assert not store.kafka_offsets().losses


def test_rewinds_count_nothing_twice_and_deleted_records_are_reported(cluster, kafka):
    store, name = cluster.store, cluster.names
    place = TopicPartition(name.posts, 0)
    ensure_topics(cluster.settings)
    with WebhookMock() as hook, open_admin(cluster.settings) as admin:
        aggregator = cluster.launch("aggregator", webhook_url=hook.url)
        processor = cluster.launch("processor")
        # A transaction's marker takes an offset, and is no loss.
        with closing(KafkaProducer(bootstrap_servers=kafka.address, transactional_id="t")) as own:
            own.init_transactions()
            for day in (0, 1):
                own.begin_transaction()
                own.send(name.posts, b"\n".join(lines(day)), partition=0)
                own.commit_transaction()
                wait_until(lambda: cluster.distinct() == 100 * (day + 1), 180)  # noqa: B023
        assert processor.terminate() == 0

        client = store.backend.client
        client.delete(*[key for key in keys(cluster) if b":seen:" in key])  # as after the horizon
        wait_until(
            lambda: (
                not admin.alter_group_offsets(
                    name.processor, {place: OffsetAndMetadata(0, "", -1)}
                )[place].errno
            )
        )
        cluster.produce(lines(2))
        processor.start()
        wait_until(lambda: store.totals().read >= 500)
        assert cluster.distinct() == 300
        assert not store.kafka_offsets().losses
        assert processor.terminate() == 0

        cluster.produce(lines(3))
        admin.delete_records({place: 204})
        wait_until(lambda: hook.accepted)
        assert "Kafka deleted 100 records" in hook.accepted[0]["summary"]
        assert "Posts are lost" in aggregator.log
        assert aggregator.metric("eurosent_lost_records") == 100
        assert any(gap.outage and gap.end <= time.time() for gap in store.progress().gaps)
        doctor = cluster.command("doctor")
        assert doctor.returncode == 1
        assert "FAIL  redis: Kafka deleted 100 records" in doctor.stdout
        assert "FAIL  kafka: Kafka has deleted 100 records" in doctor.stdout

        cluster.produce(lines(4))
        processor.start()
        wait_until(lambda: cluster.distinct() == 400)
        assert "Kafka deleted 100 records" in processor.log
        assert [loss.records for loss in store.kafka_offsets().losses] == [100]

        # Under running services, which have to notice that their offsets mean nothing now.
        topic_before = topic_id(admin, name.posts)
        admin.delete_topics([name.posts, name.scored])
        wait_until(lambda: is_made_again(cluster, admin, topic_before))
        cluster.produce([*lines(5), *lines(6), *lines(7)])
        wait_until(lambda: cluster.distinct() == 700, 180)

    cluster.drain()
    assert aggregator.terminate() == 0
    go_back(cluster, {})
    assert "FAIL  kafka: Redis lacks" in cluster.command("doctor").stdout
