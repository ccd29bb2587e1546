"""Kill everything while posts flow, and compare with a replay: python -m benchmarks.chaos

Each round sends one file through a collector, two processors and two aggregators, and harms one
of them, the broker or Redis as soon as that one is seen to be busy. Exits with 1 on any post
lost or counted twice, and on any alert that an undisturbed replay of the files does not give.
"""

import argparse
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from eurosent.files.options import ReadOptions
from eurosent.runners.replay import replayed
from eurosent.store import StoreError
from eurosent.wire.connection import SESSION_TIMEOUT_S
from tests.cluster.harness import Cluster, count_cells
from tests.cluster.servers import Kafka, Redis
from tests.cluster.traffic import day_of_posts
from tests.support import wait_until, write_posts

KILLS = ["kill collector", "kill processor", "kill aggregator", "kill broker", "kill redis"]
# A frozen member loses its partitions, and wakes believing that it still has them.
REBALANCES = ["restart processor", "restart aggregator", "freeze processor", "freeze aggregator"]
DAYS, GLOOMY_DAY = 100, 80
OUTCOMES = ("counted", "irrelevant", "undecided", "rejected")


def write_files(folder, posts, rounds):
    files = []
    for number in range(rounds):
        days = range(DAYS * number // rounds, DAYS * (number + 1) // rounds)
        chosen = [p for d in days for p in day_of_posts(d, posts // DAYS, gloomy=d == GLOOMY_DAY)]
        files.append(write_posts(folder / f"{number:02}.jsonl", chosen))
        with files[-1].open("ab") as file:
            file.write(b'{"id": "broken-%d",\n' % number)
    return files


class Chaos:
    def __init__(self, cluster, kafka, redis, seed):
        self.cluster, self.chance = cluster, random.Random(seed)
        self.workers = cluster.start("processor", "processor", "aggregator", "aggregator")
        self.targets = {
            "processor": self.workers[:2],
            "aggregator": self.workers[2:],
            "broker": [kafka],
            "redis": [redis],
        }
        self.crashes, self.while_busy = 0, 0

    def play(self, file, event):
        harm, name = event.split()
        self.supervise()
        victim = self.chance.choice(self.targets.get(name, [None]))
        # Only the victim has to be well again, so one round's harm runs on into the next.
        before = self.work_done(name, victim and victim.wait_ready())
        collector = self.cluster.launch("collector", file)
        if name in ("collector", "broker"):
            victim = victim or collector
            self.await_work(lambda: self.work_done("collector", collector), collector)
        else:
            self.await_work(lambda: self.work_done(name, victim) > before, None)

        if harm == "freeze":
            victim.process.send_signal(signal.SIGSTOP)
            time.sleep(SESSION_TIMEOUT_S + 3)
            victim.process.send_signal(signal.SIGCONT)
        else:
            if harm == "kill":
                victim.kill()
            else:
                assert victim.terminate() == 0, victim.log
            victim.launch()
        assert collector.process.wait(300) == 0, collector.log

    def work_done(self, name, program):
        with suppress(OSError, StoreError):
            if name == "redis":
                return self.cluster.store.totals().read
            if program and name != "broker":
                return program.metric("eurosent_service_posts_total") or 0
        return 0

    def await_work(self, busy, only_while):
        deadline = time.monotonic() + 30
        while time.monotonic() < deadline and (only_while is None or only_while.running):
            if busy():
                self.while_busy += 1
                return
            time.sleep(0.02)

    def supervise(self):
        """As a container runtime would."""
        for worker in self.workers:
            if not worker.running:
                self.crashes += 1
                print(f"{worker.folder.name} exited:\n{worker.log[-2000:]}", file=sys.stderr)
                worker.launch()


def differences(store, truth):
    """Posts lost and posts counted twice: by outcome, and in each bucket, topic and label."""
    totals = [Counter({k: getattr(each.totals(), k) for k in OUTCOMES}) for each in (store, truth)]
    cells = count_cells(store), count_cells(truth)
    lost = max((totals[1] - totals[0]).total(), (cells[1] - cells[0]).total())
    twice = max((totals[0] - totals[1]).total(), (cells[0] - cells[1]).total())
    return lost, twice


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true", help="100,000 posts and 5 kills")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    posts = 100_000 if options.short else 1_000_000
    events = [*KILLS, REBALANCES[0]] if options.short else [*KILLS * 5, *REBALANCES]
    random.Random(options.seed).shuffle(events)
    started = time.monotonic()

    with (
        tempfile.TemporaryDirectory(prefix="eurosent-chaos-") as name,
        Kafka(Path(name, "kafka")) as kafka,
        Redis(Path(name, "redis")) as redis,
        Cluster(name, kafka, redis, kafka_partitions=6) as cluster,
    ):
        files = write_files(Path(name), posts, len(events))
        chaos, store = Chaos(cluster, kafka, redis, options.seed), cluster.store
        for file, event in zip(files, events, strict=True):
            print(f"{time.monotonic() - started:4.0f} s  {event}", file=sys.stderr)
            chaos.play(file, event)
        kafka.wait_ready()
        wait_until(lambda: chaos.supervise() or all(each.is_ready() for each in chaos.workers), 300)
        cluster.drain(600)
        wait_until(lambda: store.watched_to() == store.progress().closed_to, 300, "the watcher")
        with replayed(list(map(str, files)), ReadOptions(), cluster.settings) as replay:
            lost, twice = differences(store, replay.store)
            alerts, due = set(store.alerts()), set(replay.store.alerts())
        repeated = store.totals().repeated

    kills = Counter(event.split()[1] for event in events if event in KILLS)
    faults = {
        "lost": lost,
        "counted twice": twice,
        "false alerts": len(alerts - due),
        "missed alerts": len(due - alerts),
        "planted shifts missed": int(not any(alert.kind == "tone" for alert in alerts)),
    }
    rows = {
        "posts": f"{posts:,}",
        "kill -9": f"{kills.total()} ({', '.join(f'{k} {n}' for k, n in sorted(kills.items()))})",
        "further forced rebalances": len(events) - kills.total(),
        "blows that met their target at work": f"{chaos.while_busy} of {len(events)}",
        "posts delivered again, and dropped": f"{repeated:,}",
        "exits that nobody asked for": chaos.crashes,
        "alerts": len(alerts),
        **faults,
        "seconds": round(time.monotonic() - started),
    }
    print("| | |\n|---|---|", *(f"| {key} | {value} |" for key, value in rows.items()), sep="\n")
    sys.exit(1 if any(faults.values()) else 0)


if __name__ == "__main__":
    main()
