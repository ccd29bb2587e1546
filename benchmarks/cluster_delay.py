"""From a mock Bluesky to Redis, by the wall clock.

Timed from outside: the n-th post is given to the mock, and Redis is polled until it holds n.
So it includes the mock's own wait of up to 0.1 s, and the collector's batching.
"""

import threading
import time
from datetime import UTC, datetime

import numpy as np

from benchmarks import inputs
from benchmarks.table import Row, scaled
from eurosent_core.records import Post
from tests.cluster.harness import Cluster
from tests.mocks import JetstreamMock
from tests.support import wait_until

STEPS_A_SECOND = 10


def delays(cluster, bluesky, rate, seconds):
    texts, step = inputs.ordinary(rate * seconds, rate), rate // STEPS_A_SECOND
    earlier, started, stored_at = cluster.distinct(), time.monotonic(), []

    def feed():
        for first in range(0, len(texts), step):
            time.sleep(max(started + first / rate - time.monotonic(), 0))
            now, numbers = datetime.now(UTC), range(first, first + step)
            bluesky.add(Post(str(earlier + n), now, f"{texts[n]} #eurozone", "") for n in numbers)

    threading.Thread(target=feed, daemon=True).start()
    while len(stored_at) < len(texts):
        assert time.monotonic() < started + seconds + 120, f"only {len(stored_at):,} posts arrived"
        fresh = cluster.distinct() - earlier - len(stored_at)
        stored_at += [time.monotonic()] * fresh
        time.sleep(0.02)
    return np.array(stored_at) - started - np.arange(len(texts)) // step / STEPS_A_SECOND


def delay_rows(folder, kafka, redis):
    with Cluster(folder, kafka, redis, kafka_partitions=6) as cluster, JetstreamMock() as bluesky:
        cluster.launch("collector", sources="bluesky", jetstream_urls=bluesky.url)
        cluster.start("processor", "aggregator")
        wait_until(lambda: bluesky.requests and cluster.store.committed_at())
        delays(cluster, bluesky, 100, 1)
        quiet, busy = (
            delays(cluster, bluesky, 10, scaled(5)),
            delays(cluster, bluesky, 1000, scaled(10)),
        )
    for name, share in ("median", 0.5), ("99th percentile", 0.99):
        ours, usual = np.quantile(busy, share), np.quantile(quiet, share)
        what = f"Bluesky to Redis, {name} delay"
        yield Row(what, "1,000 posts a second", ours, "s", "10 posts a second", usual, False)
