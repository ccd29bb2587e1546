"""Scored posts made to order, so that the store's tests do not depend on a model."""

from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from eurosent_core.counting.counts import BUCKET_S, COLUMNS
from eurosent_core.counting.scored import ROW_WIDTH, Cell, Scored, post_keys, stable_id
from eurosent_core.records import LABELS, Post

DAY = 1_343_260_800  # 2012-07-26
NOW = 1_800_000_000
OUTCOMES = (*LABELS, "irrelevant")


def at(clock_time):
    hours, minutes = clock_time.split(":")
    return DAY + int(hours) * 3600 + int(minutes) * 60


class Made(NamedTuple):
    id: str
    time: int = at("09:10")
    story: str = ""
    label: str = "negative"
    topics: tuple = ()
    source: str = "test"
    model: str = "m1"
    lang: str = "en"
    readings: tuple = ()


def scored(*made, **carried):
    posts = [
        Post(m.id, datetime.fromtimestamp(m.time, UTC), m.story or f"text {m.id}", m.source)
        for m in made
    ]
    cells = [Cell(m.source, m.model, m.topics, m.lang, m.readings) for m in made]
    rows = [
        (key, m.time, stable_id(post.text), stable_id(cell), OUTCOMES.index(m.label))
        for key, m, post, cell in zip(post_keys(posts), made, posts, cells, strict=True)
    ]
    return Scored(
        np.array(rows, dtype=np.int64).reshape(-1, ROW_WIDTH),
        posts,
        np.zeros(len(posts), np.float32),
        {stable_id(cell): cell for cell in cells},
        **carried,
    )


def table(store, width_s=BUCKET_S):
    """{(time, topic): {column: count}}, without zeros."""
    counts = store.counts(width_s=width_s).by_topic()
    return {
        (time, counts.names[series].topic): {
            c: n for c, n in zip(COLUMNS, values, strict=True) if n
        }
        for time, series, values in zip(
            counts.times.tolist(), counts.series.tolist(), counts.values.tolist(), strict=True
        )
    }
