"""Replace whole days of counts, as a rescore does, while commits go on."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from eurosent.store.backend import Transaction
from eurosent.store.commit import Ledger
from eurosent.store.counts import put_names, put_stories
from eurosent.store.seen import first_sightings
from eurosent.store.tables import MINUTE_S, Tables, load, pack, paginate
from eurosent_core.counting import tally
from eurosent_core.counting.counts import DAY_S, Ints, bucket_start
from eurosent_core.counting.repeats import fingerprints
from eurosent_core.counting.scored import ROW_WIDTH, TIME, Cell, post_keys
from eurosent_core.records import Post

NO_POSTS = np.zeros((0, ROW_WIDTH), np.int64)
# Commits wait for a recount's transaction. This is a slow machine's pace in it.
STORIES_A_SECOND = 10_000


class Recount(NamedTuple):
    """All the counted posts of some days, worked out before the transaction begins.

    The store may still remember the stories of `recent` days, as `outdated_stories` has them.
    """

    days: Collection[int]
    counts: Ints
    stories: Ints
    cells: Mapping[int, Cell]
    recent: Collection[int]
    outdated_stories: Ints
    # Posts that the store may have forgotten, as after a restore. They must not count again.
    forgotten: Sequence[Post] = ()

    @classmethod
    def of(
        cls,
        days: Collection[int],
        posts: Ints,
        cells: Mapping[int, Cell],
        recent: Collection[int],
        outdated_stories: Ints,
    ) -> "Recount":
        stories, _ = tally.earliest_copies(posts, NO_POSTS)
        counts = tally.count_changes(posts, stories, NO_POSTS, cells, MINUTE_S)
        outdated = np.setdiff1d(outdated_stories, tally.story_keys(stories))
        return cls(days, counts, stories, cells, recent, outdated)


# The days' posts that have been committed since the recount was worked out, and their cells.
LatePosts = Callable[[Transaction], tuple[Ints, Mapping[int, Cell]]]


def replace_days(tx: Transaction, tables: Tables, recount: Recount, late_posts: LatePosts) -> None:
    age = load(tx, "ledger", Ledger).age
    late, late_cells = late_posts(tx)
    cells = {**recount.cells, **late_cells}
    leading, displaced = tally.earliest_copies(late, recount.stories) if len(late) else (late, late)
    changes = tally.count_changes(late, leading, displaced, cells, MINUTE_S)
    counts = np.concatenate([recount.counts, changes])

    counted_before = tx.get(tables.counts[DAY_S], recount.days).keys()
    for width_s, table in tables.counts.items():
        pages = tx.scan(table, min(recount.days), max(recount.days) + DAY_S)
        old = np.array([time for time, _ in pages], np.int64)
        old = old[np.isin(bucket_start(old, DAY_S), list(recount.days))]
        # Fine counts that have expired do not come back.
        expired = counted_before - {*bucket_start(old, DAY_S).tolist()}
        rows = tally.add_counts(counts, width_s)
        rows = rows[~np.isin(bucket_start(rows[:, 0], DAY_S), list(expired))]
        new = paginate(rows[:, 0], rows)
        tx.delete(table, {*old.tolist()} - new.keys())
        tx.put(table, new, age)

    # A later copy of a story must meet the row that now stands for it, or it would count again.
    stories = recount.stories
    tx.delete(tables.stories, recount.outdated_stories.tolist())
    is_recent = np.isin(bucket_start(stories[:, TIME], DAY_S), list(recount.recent))
    put_stories(tx, tables, stories[is_recent], age)
    put_stories(tx, tables, leading, age)
    put_names(tx, tables, cells, age)
    if posts := recount.forgotten:
        seconds = np.array([post.time.timestamp() for post in posts])
        first_sightings(tx, tables.seen, post_keys(posts), fingerprints(posts, seconds), age)


def begun_days(tx: Transaction) -> set[int]:
    """The days that a rescore has begun to change and not finished."""
    return load(tx, "rescoring", set[int])


def note_begun(tx: Transaction, days: Collection[int]) -> None:
    tx.save("rescoring", pack(sorted(days)))
