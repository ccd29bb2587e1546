"""The store's job with a row or key for each post: drop repeats, count a story once a day, and
add to each topic's buckets. It keeps no example texts, and deletes nothing from SQLite.

A post is a dict of source, id, time (Unix seconds), story, label (None if uncounted) and topics.
"""

import sqlite3
from collections import Counter

WIDTHS_S = (60, 300, 3600, 86_400)
HORIZON_S = 48 * 3600


def additions(counted, first_copies):
    posts, stories = Counter(), Counter()
    for post, is_story in zip(counted, first_copies, strict=True):
        for topic in ("all", *post["topics"]):
            cell = post["time"] // 60 * 60, post["source"], topic, post["label"]
            posts[cell] += 1
            stories[cell] += is_story
    cells = {}
    for cell, count in posts.items():
        for width_s in WIDTHS_S:
            sums = cells.setdefault((width_s, cell[0] // width_s * width_s, *cell[1:]), [0, 0])
            sums[0] += count
            sums[1] += stories[cell]
    return cells


class InSqlite:
    def __init__(self, path):
        self.database = sqlite3.connect(path)
        self.database.executescript("""
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = FULL;
            CREATE TABLE seen (name PRIMARY KEY) WITHOUT ROWID;
            CREATE TABLE counts (width, time, source, topic, label, posts, stories,
                PRIMARY KEY (width, time, source, topic, label)) WITHOUT ROWID;
        """)

    def _are_new(self, names):
        run = self.database.execute
        return [run("INSERT OR IGNORE INTO seen VALUES (?)", (name,)).rowcount for name in names]

    def commit(self, posts):
        with self.database:
            self.database.executemany(
                "INSERT INTO counts VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE "
                "SET posts = posts + excluded.posts, stories = stories + excluded.stories",
                [(*cell, *sums) for cell, sums in _new_counts(posts, self._are_new).items()],
            )

    def counts(self, start, end, width_s):
        query = "SELECT * FROM counts WHERE width = ? AND time >= ? AND time < ?"
        return self.database.execute(query, (width_s, start, end)).fetchall()


class InRedis:
    def __init__(self, client):
        self.client = client

    def _are_new(self, names):
        pipeline = self.client.pipeline(transaction=False)
        for name in names:
            pipeline.set(name, 1, nx=True, ex=HORIZON_S)
        return list(map(bool, pipeline.execute()))

    def commit(self, posts):
        pipeline = self.client.pipeline()
        for (width_s, time, *series), sums in _new_counts(posts, self._are_new).items():
            for kind, count in zip(("posts", "stories"), sums, strict=True):
                if count:
                    pipeline.hincrby(f"{width_s}:{time}", ":".join([*series, kind]), count)
        pipeline.execute()

    def counts(self, start, end, width_s):
        pipeline = self.client.pipeline(transaction=False)
        for time in range(start, end, width_s):
            pipeline.hgetall(f"{width_s}:{time}")
        return [{name: int(n) for name, n in bucket.items()} for bucket in pipeline.execute()]


def _new_counts(posts, are_new):
    fresh = are_new([f"{post['source']}/{post['id']}" for post in posts])
    counted = [post for post, new in zip(posts, fresh, strict=True) if new and post["label"]]
    return additions(counted, are_new([f"{p['time'] // 86_400}:{p['story']}" for p in counted]))
