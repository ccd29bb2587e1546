"""What goes wrong over months, met by the real process. It loses nothing, and says why once."""

import re
import resource
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from itertools import count

import pytest
import redis

from eurosent.settings import load_settings
from eurosent.sources.anomalies import FLOOD_RECORDS
from eurosent.store import open_store
from tests.cluster.servers import Redis
from tests.mocks import FeedMock, JetstreamMock
from tests.runners.processes import running, stored
from tests.sources.harness import post_at
from tests.support import eurosent, wait_until

DATABASE = "eurosent-data/eurosent.sqlite"
# The same program, whose clock is off by as many seconds as the file `offset` says.
WITH_A_CLOCK_TO_SET = [
    sys.executable,
    "-c",
    "import os, time; from eurosent import cli\n"
    "from eurosent.runtime import clock\n"
    "clock.Clock.now = lambda _: time.time() + int(os.readlink('offset'))\n"
    "cli.main()",
]


class Stream:
    """A firehose that knows how many posts it has sent."""

    def __init__(self, host):
        self.host, self.sent = host, 0
        self.settings = {"sources": "bluesky", "jetstream_urls": host.url}

    def send(self, posts=50):
        numbers = range(self.sent, self.sent + posts)
        self.host.add([post_at(time.time(), n, f"Euro zone economy grows {n}%") for n in numbers])
        self.sent += posts

    def wait_for_all(self, run):
        wait_until(lambda: run.healthy() and run.distinct() == self.sent, what="every post")


@pytest.fixture
def stream():
    with JetstreamMock() as host:
        stream = Stream(host)
        stream.send()
        yield stream


@contextmanager
def trouble(run, stream, message):
    """The body causes it, waits to be told, and ends it."""
    stream.wait_for_all(run)
    before = len(run.log.read_text())

    def wait_for_message():
        stream.send()
        wait_until(lambda: re.search(message, run.log.read_text()[before:]), what=message)
        assert not run.healthy()

    yield wait_for_message
    stream.wait_for_all(run)
    wait_until(lambda: "It works again" in run.log.read_text()[before:])


def limit_files(pid, size):
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="it needs Linux")
def test_it_outlasts_a_full_disk_a_lock_and_a_flood(tmp_path, stream):
    with running(tmp_path, "run", **stream.settings) as run:
        wait_until(lambda: run.metric("eurosent_closed_to_seconds"))
        with stored(tmp_path) as store:
            wait_until(store.watched_to)  # nothing is left to compile and save

        with trouble(run, stream, "Cannot use the database.*free space") as told:
            limit_files(run.process.pid, 32_768)
            told()
            limit_files(run.process.pid, resource.RLIM_INFINITY)

        with (
            trouble(run, stream, "locked. Close the program") as told,
            closing(sqlite3.connect(tmp_path / DATABASE, timeout=60)) as other,
        ):
            other.execute("BEGIN EXCLUSIVE")
            told()

        stream.send(2 * FLOOD_RECORDS)
        stream.wait_for_all(run)

    for message in "free space", "Close the program", "bluesky is flooding":
        assert run.log.read_text().count(message) == 1


def test_it_outlasts_a_redis_that_is_full_or_restarts(tmp_path, stream):
    with (
        Redis(tmp_path / "redis") as server,
        redis.Redis.from_url(server.url) as client,
        running(tmp_path, "run", redis_url=server.url, **stream.settings) as run,
    ):
        with trouble(run, stream, "out of memory. Raise its `maxmemory`") as told:
            client.config_set("maxmemory", 1)
            told()
            client.config_set("maxmemory", 0)

        # Redis also exits when its disk is full.
        with trouble(run, stream, "Check that it is running.*disk is full") as told:
            server.kill()
            told()
            server.start()

    assert run.log.read_text().count("out of memory") == 1


def test_a_damaged_database_is_named_and_a_backup_brings_back_every_post(tmp_path, stream):
    def command(*arguments):
        done = eurosent(*arguments, cwd=tmp_path)
        assert "Traceback" not in done.stderr
        return done.returncode, done.stderr

    with running(tmp_path, "run", **stream.settings) as run:
        stream.wait_for_all(run)
        assert command("backup", "copy.sqlite")[0] == 0
        assert "Another eurosent is running" in command("restore", "copy.sqlite")[1]
        stream.send()
        stream.wait_for_all(run)

    sound = (tmp_path / DATABASE).read_bytes()
    (tmp_path / DATABASE).write_bytes(sound[:4096] + b"\xff" * (len(sound) - 4096))
    code, message = command("run", "--sources", "none", "--port", 0)
    assert (code, message.count("\n")) == (2, 1)
    assert "eurosent restore" in message
    assert "is damaged" in command("backup", "copy.sqlite")[1]

    assert command("restore", "copy.sqlite")[0] == 0
    assert len(list(tmp_path.glob("eurosent-data/replaced-*/eurosent.sqlite"))) == 1
    with running(tmp_path, "run", **stream.settings) as run:
        stream.wait_for_all(run)


def test_a_copy_of_redis_is_restored_as_documented(tmp_path, stream):
    (tmp_path / "new").mkdir()
    with (
        Redis(tmp_path / "old", "--repl-diskless-sync-delay", 0) as server,
        running(tmp_path, "run", redis_url=server.url, **stream.settings) as run,
    ):
        stream.wait_for_all(run)
        copy = ["redis-cli", "-u", server.url, "--rdb", tmp_path / "new/appendonly.aof"]
        subprocess.run(copy, check=True, capture_output=True)

    with (
        Redis(tmp_path / "new") as server,
        open_store(load_settings(redis_url=server.url)) as store,
    ):
        assert store.totals().counted == stream.sent
        server.kill()
        server.start()
        store.backend.client.connection_pool.disconnect()
        assert store.totals().counted == stream.sent
        assert "bluesky" in store.cursors()


def test_a_clock_that_jumps_closes_no_bucket_early_and_loses_no_post(tmp_path):
    numbers = count(1)

    def set_clock(offset_s, message):
        (tmp_path / "next").symlink_to(str(offset_s))
        (tmp_path / "next").replace(tmp_path / "offset")
        wait_until(lambda: message in run.log.read_text(), what=message)
        feed.items.append(post_at(time.time(), number := next(numbers), f"Euro rises {number}%"))
        wait_until(lambda: run.distinct() == number)
        assert run.metric("eurosent_closed_to_seconds") <= time.time()

    (tmp_path / "offset").symlink_to("0")
    with FeedMock() as feed:
        settings = {"sources": "feeds", "feeds": feed.url, "poll_seconds": 0.2}
        with running(tmp_path, "run", program=WITH_A_CLOCK_TO_SET, **settings) as run:
            wait_until(lambda: run.metric("eurosent_closed_to_seconds"))
            set_clock(400 * 86_400, "The clock has jumped 400 days ahead")
            set_clock(0, "The clock has gone back 400 days")
            set_clock(-3 * 3600, "The clock has gone back 3 hours")
            set_clock(0, "The clock has jumped 3 hours ahead")
            assert run.healthy()

    with stored(tmp_path) as store:
        assert store.alerts() == []
        assert [abs(post.time - time.time()) < 600 for post in store.latest()] == [True] * 4
