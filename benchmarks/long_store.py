"""A store as it would be after long running.

Every topic of three sources has counts in every bucket, which is the most that a store can
hold. The counts are written straight into its tables; the texts go through the pipeline.
"""

import numpy as np

from eurosent.store import DATABASE_NAME, Retention, Store
from eurosent.store.sqlite import SqliteBackend
from eurosent.store.tables import MINUTE_S, Tables, pack, paginate
from eurosent_core.counting.counts import BUCKET_S, DAY_S, HOUR_S, Series, bucket_start
from eurosent_core.counting.scored import stable_id
from tests.web.harness import NOW, add, add_shift, classifier, stream


def store_of(folder, days):
    """It ends at `NOW`, with an open alert. Stories are kept for the last 30 days."""
    folder.mkdir(exist_ok=True)
    store = Store(SqliteBackend(folder / DATABASE_NAME))
    add_shift(store)
    tables, draw = Tables(Retention()), np.random.default_rng(0)
    topics = ("all", *classifier().topic_names)
    series = [Series(s, "model", topic) for s in ("bluesky", "feeds", "x") for topic in topics]
    ids = np.array([stable_id(name) for name in series])
    weights = np.array([1 if name.topic == "all" else draw.uniform(0.02, 0.2) for name in series])
    names = dict(zip(ids.tolist(), map(pack, series), strict=True))
    store.backend.write("counts", lambda tx: tx.put(tables.names, names, 0))
    for width_s, kept in {MINUTE_S: 2, BUCKET_S: 90, HOUR_S: days, DAY_S: days}.items():
        starts = np.arange(bucket_start(NOW - min(kept, days) * DAY_S, width_s), NOW, width_s)
        for times in np.array_split(starts, len(starts) // 4000 + 1):
            drift = 0.06 * np.sin(times / (70 * DAY_S)) + draw.normal(0, 0.02, len(times))
            shares = np.column_stack([0.25 + drift, 0.35 - drift, np.full(len(times), 0.4)])
            stories = draw.poisson(shares[:, None] * weights[:, None] * width_s / 20).reshape(-1, 3)
            keys = times.repeat(len(ids))
            rows = np.column_stack([keys, np.tile(ids, len(times)), 2 * stories, stories])
            table, pages = tables.counts[width_s], paginate(keys, rows)
            store.backend.write("counts", lambda tx, t=table, p=pages: tx.put(t, p, 0))
    add(store, stream(NOW - min(days, 30) * DAY_S, NOW, step_s=40))
    return store
