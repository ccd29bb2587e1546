import signal
import threading
import time
from contextlib import closing

import msgspec
import pytest
from kafka import KafkaProducer
from msgspec.structs import replace

from eurosent.cluster.collector.publish import Publisher
from eurosent.cluster.processor.app import PARCEL_RECORDS
from eurosent.settings import load_settings
from eurosent.wire.archive import read_to_end, read_topic
from eurosent.wire.connection import BrokerError, open_admin
from eurosent.wire.posts import reject_post
from eurosent.wire.records import FORMAT, FORMAT_VERSION, headers_for
from eurosent.wire.rejects import list_rejects, pack_reject, resend
from eurosent.wire.scored import read_scored
from eurosent.wire.sender import Sender
from eurosent_core.counting.scored import KEY
from eurosent_core.records import Batch, Pulse, Reject
from tests.cluster.harness import Cluster
from tests.cluster.servers import Kafka, Redis
from tests.cluster.traffic import START, day_of_posts
from tests.support import post, wait_until, write_posts

PULSES = [Pulse("collector", 1, ())]


def archived(cluster):
    url = f"kafka://{cluster.settings.kafka_servers[0]}/{cluster.names.posts}"
    return [each for batch in read_topic(url, cluster.settings) for each in batch.posts]


def test_a_send_that_fails_holds_the_cursor_back(cluster, kafka):
    with Sender(cluster.settings) as sender:
        publisher = Publisher(cluster.settings, sender, "collector")
        publisher.publish(Batch([post("1")], pulses=PULSES), {"x": b"after 1"}, 0)
        kafka.kill()
        second = Batch([post("2")], pulses=PULSES), {"x": b"after 2"}, 0
        with pytest.raises(BrokerError, match="no answer"):
            publisher.publish(*second)
        kafka.start()
        assert Publisher(cluster.settings, sender, "collector").load_cursors() == {"x": b"after 1"}

        publisher.publish(*second)
        assert Publisher(cluster.settings, sender, "collector").load_cursors() == {"x": b"after 2"}
        assert Publisher(cluster.settings, sender, "collect").load_cursors() == {}
    assert sorted(each.id for each in archived(cluster)) == ["1", "2"]


def test_old_posts_outlast_the_retention_sweep(cluster, kafka, tmp_path):
    control = f"{cluster.names.posts}.control"
    with open_admin(cluster.settings) as admin:  # as another producer might have left them
        admin.create_topics([cluster.names.posts, control], wait_for_metadata=True)
    archive = write_posts(tmp_path / "2012.jsonl", day_of_posts(0, 50))
    assert cluster.command("collector", archive).returncode == 0
    with closing(KafkaProducer(bootstrap_servers=kafka.address)) as producer:
        for topic in (cluster.names.posts, control):
            value, stamp = msgspec.json.encode(post(time="2012-03-01T10:00Z")), 1_330_596_000_000
            producer.send(topic, value, partition=0, timestamp_ms=stamp).get(60)
    wait_until(lambda: not list(read_to_end(cluster.settings, control)), what="the sweep")

    assert len(archived(cluster)) == 51
    cluster.start("processor", "aggregator")
    wait_until(lambda: cluster.distinct() == 51)
    assert cluster.store.counts(width_s=86_400).times.tolist()[-1] == START.timestamp()


def test_work_done_while_kafka_is_down_shows_and_is_not_read_again(cluster, kafka):
    processor, aggregator = cluster.start("processor", "aggregator")
    cluster.produce([msgspec.json.encode(post("first"))])
    cluster.drain()
    # While this lock is held, the aggregator has its records and cannot finish with them.
    turn = cluster.store.backend.client.lock(f"{cluster.settings.redis_prefix}:turn:counts")
    with turn:
        cluster.produce([b"\n".join(map(msgspec.json.encode, day_of_posts(0, 500)))])
        wait_until(lambda: aggregator.metric("eurosent_consumer_lag_records"))
        kafka.kill()
    wait_until(lambda: cluster.distinct() == 501)
    wait_until(lambda: aggregator.metric("eurosent_commit_failures_total"))
    wait_until(lambda: not (aggregator.is_ready() or processor.is_ready()))
    counted = cluster.store.counts().values.tolist()

    aggregator.kill()
    kafka.start()
    aggregator.start()
    processor.wait_ready()
    cluster.drain()
    assert cluster.distinct() == 501
    assert cluster.store.counts().values.tolist() == counted


def test_a_newer_record_stops_the_processor_and_stays_in_place(cluster):
    cluster.produce([b"from the future"], headers=[(FORMAT, b"%d" % (FORMAT_VERSION + 1))])
    processor = cluster.launch("processor")
    assert processor.process.wait(180) == 2
    assert f"in format {FORMAT_VERSION + 1}, from a newer eurosent" in processor.log
    assert "Traceback" not in processor.log
    assert cluster.lag("processor") == 1


def test_services_wait_for_their_servers_and_stop_cleanly_meanwhile(tmp_path):
    never_started = Kafka(tmp_path / "kafka"), Redis(tmp_path / "redis")
    with Cluster(tmp_path, *never_started) as cluster:
        services = [cluster.launch(name) for name in ("collector", "processor", "aggregator")]
        for service, server in zip(services, ("Kafka", "Kafka", "Redis"), strict=True):
            wait_until(lambda: f"Cannot use {server}" in service.get("/healthz")[1])  # noqa: B023
            assert service.get("/healthz")[0] == 503
            service.process.send_signal(signal.SIGTERM)
        for service in services:
            assert service.process.wait(30) == 0
            assert "Traceback" not in service.log


def test_trying_a_dead_broker_leaves_no_thread_behind(tmp_path):
    settings, before = (
        load_settings(kafka_servers=Kafka(tmp_path).address),
        set(threading.enumerate()),
    )
    with pytest.raises(BrokerError, match="no answer"), open_admin(settings):
        pass
    wait_until(lambda: set(threading.enumerate()) <= before, 10)


def test_an_agent_that_ends_takes_the_processor_with_it_and_skips_nothing(cluster):
    cluster.produce([b"first", b"second"])
    sabotage = (
        "from eurosent.cli import main; from eurosent.cluster.processor.inbox import Inbox\n"
        "import eurosent.cluster.processor.app as app; app.PARCEL_RECORDS = 1\n"
        "async def put(self, run): print('took', run[0].value); raise OSError('no room')\n"
        "Inbox.put = put; main()"
    )
    processor = cluster.launch("processor")
    processor.kill()
    processor.command[1:3] = ["-c", sabotage]
    assert processor.launch().process.wait(180) != 0
    assert "took b'first'" in processor.log
    assert "took b'second'" not in processor.log
    assert "no room" in processor.log
    assert cluster.lag("processor") == 2


def test_a_backlog_of_single_posts_is_scored_whole_and_dated_by_its_arrival(cluster):
    values = [msgspec.json.encode(post(str(number))) for number in range(2 * PARCEL_RECORDS + 1)]
    values[PARCEL_RECORDS - 1 : PARCEL_RECORDS + 1] = None, b"no post"
    sent_at = time.time()
    cluster.produce(values)
    cluster.launch("processor")
    wait_until(lambda: not cluster.lag("processor"), 180)
    runs = read_to_end(cluster.settings, cluster.names.scored)
    arrivals = [read_scored(record) for records in runs for record in records]
    keys = [key for each in arrivals for key in each.scored.rows[:, KEY].tolist()]
    assert len(keys) == len(set(keys)) == len(values) - 2
    rejected = [reject.where for each in arrivals for reject in each.scored.rejects]
    assert [where.split("/")[2].split(":")[0] for where in rejected] == ["1999", "2000"]
    assert all(sent_at - 1 < each.collected < time.time() for each in arrivals)


def test_records_dropped_in_a_rebalance_before_any_commit_are_fetched_again(cluster):
    cluster.produce([msgspec.json.encode(post("first"))])
    # What Faust does with a fetch that returns while it rebalances.
    sabotage = (
        "from eurosent.cli import main; from eurosent.cluster.processor.app import Consumer\n"
        "fetch = Consumer._getmany\n"
        "async def drop(self, **options):\n"
        "    if await fetch(self, **options):\n"
        "        Consumer._getmany = fetch\n"
        "        await self.perform_seek()\n"
        "        print('dropped', flush=True)\n"
        "    return {}\n"
        "Consumer._getmany = drop; main()"
    )
    processor = cluster.launch("processor")
    processor.kill()
    processor.command[1:3] = ["-c", sabotage]
    processor.launch()
    wait_until(lambda: "dropped" in processor.log, 180)
    cluster.produce([msgspec.json.encode(post("second"))])
    wait_until(lambda: not cluster.lag("processor"))
    assert processor.metric("eurosent_service_posts_total") == 2


def test_a_reject_that_is_sent_again_and_refused_again_is_listed_again(cluster):
    refusal = pack_reject(cluster.names.rejects, reject_post(post(), "scoring failed"))
    with Sender(cluster.settings) as sender:
        sender.send([refusal, refusal])
        (listed,) = list_rejects(cluster.settings)
        assert list(resend(cluster.settings, [listed], 0)) == [(listed.id, "")]
        assert not list(list_rejects(cluster.settings))
        sender.send([refusal])
    assert [each.id for each in list_rejects(cluster.settings)] == [listed.id]


def test_many_rejects_are_sent_again_and_only_the_unreadable_stay(cluster):
    posts = [replace(post(str(number)), local_id=True) for number in range(1201)]
    rejects = [reject_post(each, "scoring failed") for each in posts]
    rejects.insert(600, Reject("desk", "line 9", "not JSON", b"{"))
    with Sender(cluster.settings) as sender:
        sender.send(pack_reject(cluster.names.rejects, each) for each in rejects)
    faults = dict(resend(cluster.settings, list_rejects(cluster.settings), 0))
    assert (len(faults), sum(map(bool, faults.values()))) == (1202, 1)
    assert [each.reject.raw for each in list_rejects(cluster.settings)] == [b"{"]
    assert sorted(archived(cluster), key=lambda each: int(each.id)) == posts


def test_a_stray_record_of_another_kind_does_not_stop_a_replay(cluster):
    cluster.produce([b"stray"], headers=headers_for("reject"))
    cluster.produce([msgspec.json.encode(post())])
    assert archived(cluster) == [replace(post(), local_id=True)]
