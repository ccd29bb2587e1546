"""The three services and `rejects`, on a real broker with six partitions and a real Redis.

A worker is paused while its topic is filled, and its CPU time runs from then until it has
committed the last offset. So start-up is left out, except for the collector.
"""

import asyncio
import json
import subprocess
import sys
import sysconfig
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import psutil
from aiokafka import AIOKafkaProducer

from benchmarks import inputs
from benchmarks.cluster_delay import delay_rows
from benchmarks.process import cost
from benchmarks.stores import batches_of
from benchmarks.table import RATE, SECONDS, MissingError, Row, awkward_row, scaled
from eurosent.wire.connection import open_admin
from eurosent.wire.extents import group_lag
from eurosent.wire.posts import POSTS_A_RECORD, pack_batch
from eurosent.wire.records import headers_for
from eurosent.wire.rejects import pack_reject
from eurosent.wire.scored import KIND, Arrival, pack_scored
from eurosent.wire.sender import Sender
from eurosent.wire.topics import ensure_topics
from eurosent_core import Classifier
from eurosent_core.records import Batch, Reject
from tests.cluster.harness import Cluster
from tests.cluster.servers import Kafka, Program, Redis
from tests.support import EUROSENT, ROOT, wait_until, write_posts

PARTITIONS = 6
QUIX = ROOT / ".tools/quix"
WORKERS = Path(__file__).with_name("peers") / "workers.py"


def peer_command(kind, cluster, *places):
    """Quix Streams, which brings confluent-kafka, needs an older pydantic-settings than we do."""
    if not any(QUIX.glob("lib/*/site-packages/quixstreams")):
        subprocess.run([sys.executable, "-m", "venv", QUIX], check=True)
        if subprocess.run([QUIX / "bin/pip", "install", "-q", "quixstreams==3.28.1"]).returncode:
            raise MissingError("Quix Streams could not be installed")
    python = sys.executable if kind == "faust_agent" else QUIX / "bin/python"
    server = cluster.given["kafka_servers"]
    return [python, "-P", WORKERS, sysconfig.get_path("purelib"), kind, server, *places]


def packed(texts):
    return list(pack_batch(Batch(inputs.as_posts(texts)), 0))


def unpacked(texts):
    return [(msgspec.json.encode(post), []) for post in inputs.as_posts(texts)]


def fill(cluster, topic, records):
    """In batches of 16 KiB, as Kafka's own producer makes them."""

    async def send():
        async with AIOKafkaProducer(bootstrap_servers=cluster.settings.kafka_servers) as producer:
            batches, partitions = [producer.create_batch()], cycle(range(PARTITIONS))
            for value, headers in records:
                record = {"key": None, "value": value, "timestamp": None, "headers": headers}
                while batches[-1].append(**record) is None:
                    batches.append(producer.create_batch())
            sent = [
                await producer.send_batch(b, topic, partition=next(partitions)) for b in batches
            ]
            await asyncio.gather(*sent)

    asyncio.run(send())


class Worker:
    """A processor or aggregator, ours or a peer's, that has already done a little work."""

    def __init__(self, folder, kafka, redis, role, first_records, peer=None):
        self.cluster = cluster = Cluster(folder, kafka, redis, kafka_partitions=PARTITIONS)
        ensure_topics(cluster.settings)
        names = cluster.names
        self.group = getattr(names, role)
        self.topic, out = (names.scored, redis.url) if redis else (names.posts, names.scored)
        if peer:
            command = peer_command(peer, cluster, self.group, self.topic, out)
            cluster.services.append(Program(cluster.folder / peer, command).launch())
        else:
            cluster.launch(role)
        (self.program,), self.first_records = cluster.services, first_records
        self.processes = [psutil.Process(p.process.pid) for p in (self.program, redis) if p]

    def __enter__(self):
        try:
            self.seconds(self.first_records)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.cluster.__exit__()

    def seconds(self, records):
        def spent():
            return sum(sum(process.cpu_times()[:2]) for process in self.processes)

        def done():
            assert self.program.running, self.program.log
            return not group_lag(admin, self.group, self.topic, list(range(PARTITIONS)))

        self.processes[0].suspend()
        fill(self.cluster, self.topic, records)
        before = spent()
        self.processes[0].resume()
        with open_admin(self.cluster.settings) as admin:
            wait_until(done, 600)
        return spent() - before

    def rate(self, texts, form):
        return len(texts) / self.seconds(form(texts))


def processor_rows(folder, kafka):
    def started(peer=None, form=unpacked):
        return Worker(folder, kafka, None, "processor", form(inputs.ordinary(600, 1)), peer)

    small, large = inputs.ordinary(scaled(40_000), 2), inputs.ordinary(scaled(300_000))
    with started() as ours:
        with started("quix_packed", packed) as quix:
            for texts in small, large:
                rate, theirs = ours.rate(texts, packed), quix.rate(texts, packed)
                input = f"{len(texts):,} ordinary, {POSTS_A_RECORD} a record"
                peer = "Quix Streams around our scoring and formats"
                yield Row("`processor`", input, rate, RATE, peer, theirs)
        yield awkward_row(
            "`processor`", lambda texts: ours.seconds(packed(texts)),
            inputs.ordinary(scaled(60_000), 4), inputs.awkward(scaled(60_000)),
        )  # fmt: skip
        texts = inputs.ordinary(scaled(200_000), 3)
        rate, input = ours.rate(texts, unpacked), f"{len(texts):,} ordinary, one a record"
    for peer, name, share in (
        ("quix", "Quix Streams with our classifier", 20),
        ("faust_agent", "a textbook Faust agent with our classifier", 80),
        ("bare_loop", "a confluent-kafka loop around our scoring and formats", 1),
    ):
        with started(peer) as other:
            theirs = other.rate(texts[::share], unpacked)
        yield Row("`processor`", input, rate, RATE, name, theirs, peer != "bare_loop")


def aggregator_rows(folder, kafka, redis):
    classifier, texts = Classifier.load(), inputs.ordinary(scaled(200_000) + POSTS_A_RECORD)
    scored, plain = batches_of(texts, POSTS_A_RECORD, classifier)
    own = [(pack_scored(Arrival(each)), headers_for(KIND)) for each in scored]
    theirs = [[(json.dumps(post).encode(), []) for post in posts] for posts in plain]
    with (
        Worker(folder, kafka, redis, "aggregator", own[:1]) as ours,
        Worker(folder, kafka, redis, "aggregator", theirs[0], "aggregator") as peer,
    ):
        tenth = len(own) // 10 + 1
        for part in slice(1, tenth), slice(tenth, None):
            posts = sum(map(len, plain[part]))
            records = [record for records in theirs[part][:60] for record in records]
            rates = posts / ours.seconds(own[part]), len(records) / peer.seconds(records)
            name = "confluent-kafka and redis-py, a record and a key a post"
            yield Row(
                "`aggregator` and Redis", f"{posts:,} ordinary", rates[0], RATE, name, rates[1]
            )


def command_seconds(cluster, *arguments):
    settings = [f"{name}={value}" for name, value in cluster.env().items()]
    return cost(["env", *settings, *EUROSENT, *arguments]).cpu_s


def collector_rows(folder, kafka):
    for count in scaled(1000), scaled(300_000):
        file = write_posts(folder / "posts.jsonl", inputs.as_posts(inputs.ordinary(count)))
        cluster = Cluster(folder, kafka, kafka_partitions=PARTITIONS)
        ours = command_seconds(cluster, "collector", file)
        theirs = cost(peer_command("collector", cluster, "", file, cluster.names.posts)).cpu_s
        peer = "json and confluent-kafka, a record a post"
        yield Row("`collector FILE`", f"{count:,} ordinary", ours, SECONDS, peer, theirs)


def rejects_rows(folder, kafka):
    reader = (
        "import sys, kafka; [print(record.value) for record in kafka.KafkaConsumer(sys.argv[1], "
        "bootstrap_servers=sys.argv[2], auto_offset_reset='earliest', consumer_timeout_ms=1000)]"
    )
    for count in 10, scaled(5000):
        cluster = Cluster(folder, kafka)
        topic = cluster.names.rejects
        lines = [value for value, _ in unpacked(inputs.ordinary(count))]
        with Sender(cluster.settings) as sender:
            sender.send(pack_reject(topic, Reject("desk", "", "refused", raw)) for raw in lines)
        bare = cost([sys.executable, "-c", reader, topic, kafka.address]).cpu_s
        for command in "list", "resend":
            ours, name = command_seconds(cluster, "rejects", command), "kafka-python printing them"
            yield Row(
                f"`rejects {command}`", f"{count:,} rejects", ours, SECONDS, name, bare, False
            )


def rows():
    with TemporaryDirectory() as scratch, Kafka((folder := Path(scratch)) / "kafka") as kafka:
        yield from collector_rows(folder, kafka)
        yield from processor_rows(folder, kafka)
        yield from rejects_rows(folder, kafka)
        with Redis(folder / "redis") as redis:
            yield from aggregator_rows(folder, kafka, redis)
            yield from delay_rows(folder, kafka, redis)
