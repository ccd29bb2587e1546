"""Real Apache Kafka and a persistent Redis on loopback, which can be killed and started again.

with Kafka(folder / "kafka") as kafka, Redis(folder / "redis") as redis:
    env = {"EUROSENT_KAFKA_SERVERS": kafka.address, "EUROSENT_REDIS_URL": redis.url}
"""

import os
import random
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import redis

from tests.support import ROOT, lacking, wait_until

KAFKA_JARS = ROOT / ".tools" / "kafka"
_ports_given = set()


def lasting_port():
    """Below the range of outgoing connections, one of which could take it during a restart."""
    while True:
        port = random.SystemRandom().randrange(15_000, 32_000)
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
            if port not in _ports_given:
                _ports_given.add(port)
                return port


class Program:
    """A process with a folder and a log, both of which outlast a restart."""

    def __init__(self, folder, command=(), env=None):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.command, self.env = list(command), env or {}
        self.process = None

    @property
    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    def launch(self):
        with (self.folder / "log").open("ab") as log:
            self._log_start = log.tell()
            self.process = subprocess.Popen(
                list(map(str, self.command)),
                cwd=self.folder,
                env=os.environ | self.env,
                stdout=log,
                stderr=log,
            )
        return self

    def is_ready(self):
        return True

    def wait_ready(self):
        try:
            wait_until(lambda: not self.running or self.is_ready(), 180, self.folder.name)
            assert self.running, "it exited"
        except AssertionError as error:
            self.kill()
            raise AssertionError(f"{self.folder.name}: {error}\n{self.log[-3000:]}") from None
        return self

    def start(self):
        return self.launch().wait_ready()

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def terminate(self):
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(60)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()


class Kafka(Program):
    """One node in KRaft mode. `properties` add to or replace the broker's settings."""

    def __init__(self, folder, properties=None):
        java = shutil.which("java") or lacking("Java")
        if not any(KAFKA_JARS.glob("kafka_*.jar")):
            lacking("Apache Kafka (run tests/cluster/fetch-kafka.sh)")
        self._java = [
            *(java, "-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"),
            *("-cp", f"{KAFKA_JARS}/*"),
        ]
        super().__init__(folder, [*self._java, "kafka.Kafka", "server.properties"])
        self.port, controller = lasting_port(), f"127.0.0.1:{lasting_port()}"
        self.address, self.controller = f"127.0.0.1:{self.port}", controller
        self.properties = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "log.dirs": self.folder / "data",
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{controller}",
            "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "log.cleaner.dedupe.buffer.size": 8 << 20,
            **(properties or {}),
        }

    def launch(self):
        lines = [f"{name}={value}\n" for name, value in self.properties.items()]
        (self.folder / "server.properties").write_text("".join(lines))
        if not (self.folder / "data").exists():
            tool = ["kafka.tools.StorageTool", "format", "--cluster-id=eurosentTestCluster00w"]
            command = [*self._java, *tool, "-c", "server.properties"]
            done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
        return super().launch()

    def is_ready(self):
        return b"Kafka Server started" in (self.folder / "log").read_bytes()[self._log_start :]


@contextmanager
def kafka_cluster(folder, size):
    """Running nodes that are each a broker and a voter, and that each hold the groups' offsets."""
    nodes = [Kafka(Path(folder, f"kafka-{number}")) for number in range(size)]
    voters = ",".join(f"{number}@{node.controller}" for number, node in enumerate(nodes))
    with ExitStack() as running:
        for number, node in enumerate(nodes):
            node.properties |= {
                "node.id": number,
                "controller.quorum.voters": voters,
                "offsets.topic.replication.factor": size,
                "min.insync.replicas": size // 2 + 1,
            }
            running.callback(node.launch().kill)  # none is ready before most have started
        yield [node.wait_ready() for node in nodes]


class Redis(Program):
    """Set up as the aggregator wants it. Later `options` replace earlier ones."""

    def __init__(self, folder, *options, password=None):
        program = shutil.which("redis-server") or lacking("redis-server")
        self.port = lasting_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        durable = ["--appendonly", "yes", "--appendfsync", "always", "--save", ""]
        place = ["--bind", "127.0.0.1", "--port", self.port, "--dir", "."]
        self.password = password
        options += ("--requirepass", password) if password else ()
        super().__init__(folder, [program, *place, *durable, *options])

    def is_ready(self):
        client = redis.Redis.from_url(self.url, password=self.password)
        with suppress(redis.RedisError), client:
            return client.ping()
        return False
