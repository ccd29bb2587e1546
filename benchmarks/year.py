"""A simulated year through the embedded runner, on SQLite and on Redis: what levels off?

python -m benchmarks.year [sqlite|redis]

The runner is the real one, with its watcher, outbox and pages. Only the source and the clock are
simulated: each batch is an hour. A start-up is a new process on a backup of the store.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch
from urllib.request import urlopen

from msgspec.structs import replace

from benchmarks.alerts_replay import CONSONANTS
from eurosent.runners import backups
from eurosent.runners.demo import DemoSource
from eurosent.runners.embedded import Embedded, sole_store
from eurosent.runtime.clock import Clock
from eurosent.runtime.logs import configure_logging
from eurosent.settings import load_settings
from eurosent.sources import loop
from eurosent.sources.source import Cursor
from eurosent.store.tables import Tables
from eurosent_core import Classifier
from eurosent_core.counting.counts import DAY_S, HOUR_S
from eurosent_core.records import Batch, Deletion, Reject
from tests.cluster.servers import Redis
from tests.mocks.webhook import WebhookMock
from tests.runners.processes import running
from tests.support import free_port, wait_until

START = 1_704_067_200  # 2024-01-01
POSTS_AN_HOUR = 100
SHOCK_EVERY_DAYS = 9
DATABASE_FILES = "*.sqlite*"  # the history beside them has benchmarks of its own
DOCUMENTS = "ledger", "progress", "watcher", "outbox", "latest", "status"


class Year(Clock):
    """The clock and the source: the demo's posts, a shock every nine days, rejects, deletions."""

    name = "simulated"

    def __init__(self, days, measure, posts_an_hour):
        self._time, self._days, self._measure, self._posts = START, days, measure, posts_an_hour
        self._writer = DemoSource(self)
        self.stored, self.over = asyncio.Event(), False

    def now(self):
        return self._time

    async def updates(self, _):
        place = Cursor(since=START)
        try:
            for hour in range(1, max(self._days) * 24 + 1):
                batch = self._hour(shock=hour // 24 % SHOCK_EVERY_DAYS == SHOCK_EVERY_DAYS - 1)
                self._time += HOUR_S
                place.advance(self._time)
                self.stored.clear()
                yield replace(place.as_update(self.name, "live", batch=batch), pulse_now=True)
                await self.stored.wait()
                if hour / 24 in self._days:
                    await asyncio.to_thread(self._measure, hour // 24)
        finally:
            self.over = True

    def _hour(self, shock):
        times = range(self._time, self._time + HOUR_S, HOUR_S // self._posts)
        posts = [self._writer.post(at, shock) for at in times]
        # A word that is never seen again, as real posts bring, and so every story is new.
        posts = [
            replace(p, text=f"{p.text} zq{p.id.translate(CONSONANTS)}", source=self.name)
            for p in posts
        ]
        reject = Reject(self.name, str(self._time), "no text", b"{}" * 100)
        return Batch(posts, [reject], [Deletion(self.name, posts[0].id)])


class _InStep(Embedded):
    async def _deliver(self, batch, cursors):
        await super()._deliver(batch, cursors)
        if batch.posts:
            # Simulated days pass in moments. A watcher that fell behind would find the texts
            # for its alerts expired, as no real one would.
            await asyncio.to_thread(self._store.watch, self._settings.alerts_per_year)
            self._clock.stored.set()
        if self._clock.over:
            self._service.stop.set()


class Live(NamedTuple):
    settings: object
    store: object
    redis: object

    def scrape(self):
        with urlopen(f"http://127.0.0.1:{self.settings.port}/metrics") as page:
            return [line for line in page.read().splitlines() if not line.startswith(b"#")]

    def store_bytes(self):
        if self.redis:
            return self.store.backend.client.info()["used_memory"]
        return size_of(self.settings.data_dir, DATABASE_FILES)

    def document_bytes(self):
        return self.store.backend.read(lambda tx: sum(len(tx.load(n) or "") for n in DOCUMENTS))

    def entries(self):
        def count(tx, table):
            if self.redis:
                return sum(map(self.store.backend.client.hlen, tx._hashes(table)))
            return tx._db.execute(f"SELECT count(*) FROM {table.name}").fetchone()[0]

        tables = Tables(self.store.retention).all()
        return self.store.backend.read(lambda tx: {t.name: count(tx, t) for t in tables})


def size_of(folder, pattern="*"):
    return sum(file.stat().st_size for file in folder.rglob(pattern) if file.is_file())


def simulate(folder, backend, days, measure, posts_an_hour=POSTS_AN_HOUR, **settings):
    """`measure(live)` at the end of each of `days`, by day."""
    results, classifier = {}, Classifier.load()

    def note(day):
        wait_until(lambda: store.watched_to() == year.now(), what="the watcher")
        results[day] = measure(Live(settings, store, server))

    with ExitStack() as stack:
        stack.enter_context(patch.multiple(loop, LINGER_S=0.001))
        server = stack.enter_context(Redis(folder / "redis")) if backend == "redis" else None
        settings = load_settings(
            data_dir=folder / "data",
            host="127.0.0.1",
            port=free_port(),
            redis_url=server and server.url,
            webhook_url=stack.enter_context(WebhookMock()).url,
            **settings,
        )
        store, year = stack.enter_context(sole_store(settings)), Year(days, note, posts_an_hour)
        _InStep(store, settings, classifier, year).run([year])
    assert list(results) == list(days), "the simulation ended early"
    return results


def start_up_s(live):
    """CPU seconds to the first scrape, Redis's loading included."""
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        folder, settings, loading_s = Path(scratch), {"data_dir": scratch}, 0
        if live.redis:
            live.store.backend.client.config_set("repl-diskless-sync-delay", 0)
            copy = ["redis-cli", "-u", live.redis.url, "--rdb", folder / "appendonly.aof"]
            subprocess.run(copy, check=True, capture_output=True)
            server = stack.enter_context(Redis(folder))
            settings["redis_url"], loading_s = server.url, _cpu_s(server.process)
        else:
            backups.back_up(live.settings, folder / "backup")
            backups.restore(load_settings(data_dir=folder), folder / "backup")
        run = stack.enter_context(running(folder / "run", "run", **settings))
        wait_until(lambda: run.metric("eurosent_store_up"))
        return loading_s + _cpu_s(run.process)


def _cpu_s(process):
    user, system = Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def row(live):
    def scrape_ms():
        started = time.perf_counter()
        live.scrape()
        return 1000 * (time.perf_counter() - started)

    resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
    disk = size_of(live.redis.folder) if live.redis else live.store_bytes()
    cells = [
        f"{(live.store.watched_to() - START) // DAY_S}",
        f"{resident / 1e6:.0f}",
        f"{live.store_bytes() / 1e6:.0f}" if live.redis else "",
        f"{disk / 1e6:.0f}",
        f"{live.document_bytes() / 1e3:.0f}",
        f"{len(live.store.alerts())}",
        f"{len(live.scrape())}",
        f"{min(scrape_ms() for _ in range(20)):.0f}",
        f"{start_up_s(live):.1f}",
    ]
    print(f"| {'Redis' if live.redis else 'SQLite'} | {' | '.join(cells)} |", flush=True)


def main():
    if backends := sys.argv[1:]:
        configure_logging("error")
        with tempfile.TemporaryDirectory() as folder:
            simulate(Path(folder), backends[0], (7, 30, 91, 182, 273, 365), row)
        return
    print(
        "| store | day | eurosent's memory, MB | Redis's memory, MB | disk, MB | state, kB "
        f"| alerts | series | scrape, ms | start-up, CPU-s |\n|---|{'--:|' * 9}",
        flush=True,
    )
    for backend in "sqlite", "redis":  # apart, so that each has its own memory
        subprocess.run([sys.executable, "-m", "benchmarks.year", backend], check=True)


if __name__ == "__main__":
    main()
