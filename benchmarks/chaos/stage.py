"""One cluster under watch: what runs, what was sent to it, and what the checks have found."""

import time
from collections import Counter
from contextlib import ExitStack, suppress

from benchmarks.chaos.checks import ALWAYS
from benchmarks.chaos.plain import PlainCount
from benchmarks.chaos.relay import Relay
from eurosent.store import StoreError
from eurosent.wire.connection import BrokerError
from eurosent.wire.topics import ensure_topics
from tests.cluster.harness import Cluster
from tests.cluster.servers import Redis

PATIENCE_S = 240


class ChaosError(Exception):
    """The run cannot go on, and has failed."""


class Stage(ExitStack):
    """`feed` is for the caller to set, before the first blow."""

    def __init__(self, folder, brokers, chance, partitions=6):
        super().__init__()
        self.folder, self.chance, self.feed = folder, chance, None
        self.redis = self.enter_context(Redis(folder / "redis"))
        self.relay = self.enter_context(Relay(self.redis.port))
        servers = ",".join(broker.address for broker in brokers)
        self.cluster = self.enter_context(
            Cluster(
                folder, brokers[0], self.redis, kafka_servers=servers, kafka_partitions=partitions
            )
        )
        self.store = self.cluster.store
        self.programs = {
            "broker": brokers,
            "redis": [self.redis],
            "processor": [],
            "aggregator": [],
        }
        self.sent, self.plain = [], PlainCount(self.cluster.settings.load_classifier())
        self.faults, self.blows_at_work, self.repeated = Counter(), 0, 0

    def start(self, *services, arguments=()):
        self.wait(lambda: ensure_topics(self.cluster.settings), "the topics")
        for name in services:
            service = self.cluster.launch(name, *arguments, redis_url=self.relay.url)
            self.programs[name].append(service)
        self.wait_ready(*services)

    def expect(self, posts, rejects=0):
        self.sent += posts
        self.plain.add(posts)
        self.plain.outcomes["rejected"] += rejects

    def wait(self, condition, what, every_s=0.2):
        """A blow starts its victim again before it waits, so any exit seen here is a fault."""
        deadline = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline:
            for programs in self.programs.values():
                for program in programs:
                    if not program.running:
                        raise _unexpected_exit(program)
            with suppress(OSError, StoreError, BrokerError):
                if condition():
                    return
            time.sleep(every_s)
        logs = [f"{each.folder.name}:\n{each.log[-1500:]}" for each in self.cluster.services]
        raise ChaosError("\n".join([*logs, f"Waited {PATIENCE_S} s for {what}."]))

    def wait_ready(self, *names):
        for name in names:
            self.wait(lambda: all(each.is_ready() for each in self.programs[name]), name)  # noqa: B023

    def demand_clean_exit(self, program):
        if program.process.returncode != 0:
            raise _unexpected_exit(program)

    def settle(self):
        self.feed.finish()
        self.wait(self.cluster.is_drained, "the services to catch up", every_s=1)
        self.wait(self._is_watched, "the watcher")

    def _is_watched(self):
        return (self.store.watched_to() or 0) >= (self.store.progress().closed_to or 0)

    def verify(self, *further_checks):
        """Keeps the worst that each fault has been, since a later blow may mend it."""
        self.settle()
        self.check(*ALWAYS, *further_checks)

    def check(self, *checks):
        for check in checks:
            for fault, count in check(self).items():
                self.faults[fault] = max(self.faults[fault], count)

    def stop(self):
        self.wait_ready(*self.programs)
        for service in (*self.programs["processor"], *self.programs["aggregator"]):
            service.terminate()
            self.demand_clean_exit(service)


def _unexpected_exit(program):
    code = program.process.returncode
    return ChaosError(f"{program.log[-3000:]}\n{program.folder.name} exited unasked, with {code}.")
