"""Remove the texts of social posts when their time is up, wherever the store has them.

A service may report no deletions, or report them while nothing is listening. So each such text
is treated as deleted after its source's limit. The limit runs on the calendar, also during a stop.
"""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from eurosent.store.backend import Transaction
from eurosent.store.tables import MINUTE_S, Tables, matrix
from eurosent_core.counting.counts import bucket_start


def take_overdue(tx: Transaction, tables: Tables, now: int) -> list[int]:
    """The keys of the posts, and the numbers of the rejects, whose texts must go now."""
    due = dict(tx.scan(tables.deadlines, 0, now + 1))
    tx.delete(tables.deadlines, due)
    keys: list[int] = matrix(due.values(), 1).ravel().tolist()
    return keys


def set_deadlines(
    tx: Transaction, tables: Tables, kept: Iterable[tuple[str, int]], now: int, age: int
) -> None:
    """`kept` has the source and the key of each text that is stored now."""
    limits = tables.social_text_s
    add_deadlines(
        tx, tables, [(now + limits[source], key) for source, key in kept if source in limits], age
    )


def add_deadlines(
    tx: Transaction, tables: Tables, deadlines: Iterable[tuple[int, int]], age: int
) -> None:
    by_minute = defaultdict(list)
    for time, key in deadlines:
        by_minute[bucket_start(time, MINUTE_S)].append(key)
    earlier = tx.get(tables.deadlines, by_minute)
    pages = {
        minute: earlier.get(minute, b"") + np.array(keys, "<i8").tobytes()
        for minute, keys in by_minute.items()
    }
    tx.put(tables.deadlines, pages, age)
