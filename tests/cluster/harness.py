"""The three services as real processes, with topics and Redis keys of their own."""

import urllib.error
import urllib.request
from collections import Counter
from contextlib import closing
from pathlib import Path
from uuid import uuid4

from kafka import KafkaProducer
from kafka.admin import OffsetSpec
from prometheus_client.parser import text_string_to_metric_families

from eurosent.settings import load_settings
from eurosent.store import open_store
from eurosent.wire.connection import open_admin
from eurosent.wire.extents import group_lag, offsets_at
from eurosent.wire.topics import ensure_topics, names
from tests.cluster.servers import Program, lasting_port
from tests.support import EUROSENT, eurosent, wait_until

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class ServiceProcess(Program):
    def __init__(self, folder, arguments, env):
        self.port = lasting_port()
        super().__init__(folder, [*EUROSENT, *arguments, "--port", self.port], env)

    def get(self, path):
        try:
            with _DIRECT.open(f"http://127.0.0.1:{self.port}{path}", timeout=30) as answer:
                return answer.status, answer.read().decode()
        except urllib.error.HTTPError as answer:
            return answer.code, answer.read().decode()

    def is_ready(self):
        return self.get("/healthz")[0] == 200

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.get("/metrics")[1])
        samples = [sample for family in families for sample in family.samples]
        chosen = [s for s in samples if s.name == name and labels.items() <= s.labels.items()]
        return sum(sample.value for sample in chosen) if chosen else None


class Cluster:
    """No source is on unless a test names one, so nothing here leaves the machine."""

    def __init__(self, folder, kafka, redis=None, **settings):
        self.folder = Path(folder)
        prefix = f"test{uuid4().hex[:8]}"
        self.given = {
            "kafka_servers": kafka.address,
            "kafka_prefix": prefix,
            "kafka_partitions": 3,
            "redis_url": redis and redis.url,
            "redis_prefix": prefix,
            "sources": "none",
            "history_url": str(self.folder / "history"),
            **settings,
        }
        self.settings = load_settings(**self.given)
        self.names = names(self.settings)
        self.store = open_store(self.settings) if redis else None
        self.services = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for service in self.services:
            service.kill()
        if self.store:
            self.store.backend.close()

    def env(self, **changes):
        chosen = self.given | changes
        return {f"EUROSENT_{k.upper()}": str(v) for k, v in chosen.items() if v is not None}

    def launch(self, name, *arguments, **changes):
        folder = self.folder / f"{name}-{len(self.services)}"
        self.services.append(ServiceProcess(folder, [name, *arguments], self.env(**changes)))
        return self.services[-1].launch()

    def start(self, *services):
        launched = [self.launch(name) for name in services]
        return [service.wait_ready() for service in launched]

    def command(self, *arguments, **changes):
        self.folder.mkdir(parents=True, exist_ok=True)
        return eurosent(*arguments, cwd=self.folder, env=self.env(**changes))

    def produce(self, values, *, topic=None, headers=None, partition=0, **options):
        """As another program would."""
        ensure_topics(self.settings)
        servers = self.settings.kafka_servers
        with closing(KafkaProducer(bootstrap_servers=servers, **options)) as producer:
            receipts = [
                producer.send(topic or self.names.posts, value, b"key", headers, partition)
                for value in values
            ]
            for receipt in receipts:
                receipt.get(60)

    def lag(self, service):
        topic = self.names.posts if service == "processor" else self.names.scored
        partitions = list(range(self.settings.kafka_partitions))
        with open_admin(self.settings) as admin:
            return group_lag(admin, getattr(self.names, service), topic, partitions)

    def is_drained(self):
        """It asks the store, as the aggregators' group is ahead of one that has lost its data."""
        if self.lag("processor"):
            return False
        with open_admin(self.settings) as admin:
            partitions = range(self.settings.kafka_partitions)
            ends = offsets_at(admin, self.names.scored, partitions, OffsetSpec.LATEST)
        stored = self.store.kafka_offsets()
        return all(stored.bookmark(number).next >= end for number, end in ends.items())

    def drain(self, timeout_s=180):
        for service in ("processor", "aggregator"):
            wait_until(lambda: not self.lag(service), timeout_s, f"the {service}")  # noqa: B023

    def distinct(self):
        totals = self.store.totals()
        return totals.read - totals.repeated


def count_cells(store):
    """Every number of every five-minute bucket."""
    cells = Counter()
    for part in store.counts_in_parts():
        for time, series, row in zip(
            part.times.tolist(), part.series.tolist(), part.values.tolist(), strict=True
        ):
            cells.update(
                {(time, part.names[series], column): n for column, n in enumerate(row) if n}
            )
    return cells
