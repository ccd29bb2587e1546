"""Each store, against a row or a key for each post. Redis's own CPU time is included."""

import time
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import redis

from benchmarks import inputs
from benchmarks.peers.counting import InRedis, InSqlite
from benchmarks.table import MILLISECONDS, RATE, Row, cpu_seconds, medians, need_program, scaled
from eurosent.store import Store
from eurosent.store.redis import RedisBackend
from eurosent.store.sqlite import SqliteBackend
from eurosent_core import Classifier
from eurosent_core.counting.counts import BUCKET_S, DAY_S
from eurosent_core.counting.scored import score
from eurosent_core.records import CLASSES, UNDECIDED, Batch
from tests.cluster.servers import Redis


def plain_records(posts, scored):
    """What the peers are given, in place of a `Scored`."""
    return [
        {"source": post.source, "id": post.id, "label": None}
        | (
            {"time": time, "story": story, "label": CLASSES[outcome]}
            | {"topics": scored.cells[cell].topics}
            if outcome < UNDECIDED
            else {}
        )
        for post, (_, time, story, cell, outcome) in zip(posts, scored.rows.tolist(), strict=True)
    ]


def batches_of(texts, size, classifier):
    """Ten posts a second, as each side takes them."""
    posts = inputs.as_posts(texts, step_s=0.1)
    parts = [posts[start : start + size] for start in range(0, len(posts), size)]
    scored = [score(Batch(part), classifier) for part in parts]
    return scored, list(map(plain_records, parts, scored))


def store_rows(name, peer, open_both, clock):
    classifier, start = Classifier.load(), int(inputs.START.timestamp())
    cases = [
        ("ordinary", inputs.ordinary(scaled(2000)), 10),
        ("ordinary", inputs.ordinary(scaled(100_000)), 4000),
        ("long posts", inputs.long_posts(scaled(4000)), 1000),
        ("all copies", inputs.copies(scaled(20_000)), 4000),
    ]
    for kind, texts, size in cases:
        scored, plain = batches_of(texts, size, classifier)
        store, other = open_both()
        spent = [0, 0]
        with store:
            for ours, theirs in zip(scored, plain, strict=True):
                spent[0] += cpu_seconds(store.commit, [ours], start, clock=clock)
                spent[1] += cpu_seconds(other.commit, theirs, clock=clock)
            rates = [len(texts) / each for each in spent]
            input = f"{len(texts):,} {kind}, {size:,} a commit"
            yield Row(f"{name} store, commit", input, rates[0], RATE, peer, rates[1])
            if kind == "ordinary" and size > 1000:
                span = start, start + DAY_S, BUCKET_S
                reads = [partial(cpu_seconds, s.counts, *span, clock=clock) for s in (store, other)]
                ours, theirs = (1000 * each for each in medians(*reads, rounds=9))
                input = "the counts of those"
                yield Row(f"{name} store, read", input, ours, MILLISECONDS, peer, theirs)


def rows():
    with TemporaryDirectory() as folder:

        def in_sqlite():
            path = Path(folder, uuid4().hex)
            return Store(SqliteBackend(path)), InSqlite(path.with_suffix(".plain"))

        yield from store_rows("SQLite", "sqlite3, a row a post", in_sqlite, time.process_time)
        need_program("redis-server")
        with Redis(folder) as server, closing(redis.Redis.from_url(server.url)) as client:

            def in_redis():
                client.flushall()
                return Store(RedisBackend(server.url, "eurosent", None)), InRedis(client)

            def clock():
                used = client.info("cpu")
                return time.process_time() + used["used_cpu_user"] + used["used_cpu_sys"]

            yield from store_rows("Redis", "redis-py, a key a post", in_redis, clock)
