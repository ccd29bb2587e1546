"""Turn new posts into changes to the counts, whatever order they arrive in.

Everything here works on integer matrices, so that each store only has to keep them.
Repeated ids are the store's business, not this module's.
"""

from collections.abc import Mapping, Sequence
from itertools import chain, count

import numpy as np

from eurosent_core.counting.counts import (
    COLUMNS,
    DAY_S,
    POSTS,
    STORIES,
    Ints,
    bucket_start,
    run_starts,
    sum_by,
)
from eurosent_core.counting.scored import CELL, KEY, OUTCOME, STORY, TIME, Cell
from eurosent_core.counting.series import OWN_LABEL, targets
from eurosent_core.records import CLASSES

EXAMPLES_KEPT = 5

# A count row is a bucket, a series id and the COLUMNS.
COUNT_WIDTH = 2 + len(COLUMNS)
# An example row is a bucket, a group (topic and label), a story, a time and a post's key.
EXAMPLE_WIDTH = 5
EXAMPLE_KEY = 4

_ODD_64_BIT = np.int64(-0x61C8864680B583EB)


def story_keys(rows: Ints) -> Ints:
    """Copies count once a UTC day, so the day is part of what a story is known by."""
    return rows[:, STORY] + rows[:, TIME] // DAY_S * _ODD_64_BIT


def earliest_copies(fresh: Ints, held: Ints) -> tuple[Ints, Ints]:
    """The fresh posts that are their story's earliest, and the stored ones that no longer are."""
    rows = np.concatenate([held, fresh])
    stories = story_keys(rows)
    order = np.lexsort((rows[:, KEY], rows[:, TIME], stories))
    leads = np.zeros(len(rows), dtype=bool)
    leads[order[run_starts(stories[order])]] = True
    return fresh[leads[len(held) :]], held[~leads[: len(held)]]


def expand_cells(cells: Ints, members: Mapping[int, Sequence[int]]) -> tuple[Ints, Ints]:
    """Pair each row's index with each id that its cell has in `members`.

    >>> rows, ids = expand_cells(np.array([7, 9, 7]), {7: [1, 2], 9: [1]})
    >>> rows.tolist(), ids.tolist()
    ([0, 0, 1, 2, 2], [1, 2, 1, 1, 2])
    """
    lists = list(map(members.__getitem__, cells.tolist()))
    rows = np.arange(len(lists)).repeat(np.fromiter(map(len, lists), np.int64, len(lists)))
    return rows, np.fromiter(chain.from_iterable(lists), np.int64, len(rows))


def count_changes(
    posts: Ints, stories: Ints, displaced: Ints, cells: Mapping[int, Cell], width_s: int
) -> Ints:
    """The count rows to add."""
    rows = np.concatenate([posts, stories, displaced])
    column = rows[:, OUTCOME].copy()
    column[len(posts) :] += len(CLASSES)
    values = np.zeros((len(rows), len(COLUMNS)), dtype=np.int64)
    values[np.arange(len(rows)), column] = 1
    values[len(posts) + len(stories) :] *= -1
    times, keys, values = sum_by(bucket_start(rows[:, TIME], width_s), rows[:, CELL], values)

    found = {key: targets(cell) for key, cell in cells.items()}
    numbers = count()
    index, target = expand_cells(keys, {key: [next(numbers) for _ in found[key]] for key in found})
    pairs = [(each.id, each.class_code) for key in found for each in found[key]]
    ids, classes = np.array(pairs, np.int64).reshape(-1, 2)[target].T
    values = values[index]
    # Where a cell gives the class, all its posts go under that one, whatever their labels.
    given = np.flatnonzero(classes != OWN_LABEL)
    for part in (POSTS, STORIES):
        totals = values[given, part].sum(axis=1)
        values[given, part] = 0
        values[given, part.start + classes[given]] = totals
    return np.column_stack([times[index], ids, values])


def add_counts(rows: Ints, width_s: int) -> Ints:
    """One count row for each bucket and series, sorted by both."""
    return np.column_stack(sum_by(bucket_start(rows[:, 0], width_s), rows[:, 1], rows[:, 2:]))


def example_candidates(posts: Ints, topics: Mapping[int, Sequence[int]]) -> Ints:
    index, topic = expand_cells(posts[:, CELL], topics)
    rows = posts[index]
    return np.column_stack(
        [bucket_start(rows[:, TIME]), topic ^ rows[:, OUTCOME], rows[:, [STORY, TIME, KEY]]]
    )


def lowest_stories(rows: Ints) -> Ints:
    """Keep EXAMPLES_KEPT stories a bucket and group: by hash, so that order cannot matter."""
    rows = rows[np.lexsort(rows.T[::-1])]
    rows = rows[run_starts(rows[:, 0], rows[:, 1], rows[:, 2])]
    kept = np.ones(len(rows), dtype=bool)
    kept[EXAMPLES_KEPT:] = (rows[EXAMPLES_KEPT:, :2] != rows[:-EXAMPLES_KEPT, :2]).any(axis=1)
    return rows[kept]
