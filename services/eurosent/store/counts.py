"""Add posts to the stored pages of counts, and read those pages back as one table."""

from collections.abc import Mapping, Sequence

import numpy as np

from eurosent.store.backend import Transaction, damaged
from eurosent.store.tables import Tables, matrix, pack, paginate, unpack
from eurosent_core.counting import tally
from eurosent_core.counting.counts import Counts, Ints, bucket_start, distinct, sum_by
from eurosent_core.counting.scored import CELL, ROW_WIDTH, Cell
from eurosent_core.counting.series import TONE, StoredSeries, targets


def add_posts(
    tx: Transaction, tables: Tables, posts: Ints, cells: Mapping[int, Cell], age: int
) -> None:
    held = tx.get(tables.stories, distinct(tally.story_keys(posts)).tolist())
    stories, displaced = tally.earliest_copies(posts, matrix(held.values(), ROW_WIDTH))
    put_stories(tx, tables, stories, age)

    # A displaced story may have been scored by an earlier model, into another cell.
    earlier = tx.get(tables.names, set(displaced[:, CELL].tolist()) - cells.keys())
    cells = {**cells, **{key: unpack(value, Cell) for key, value in earlier.items()}}
    put_names(tx, tables, cells, age)

    changes = tally.count_changes(posts, stories, displaced, cells, min(tables.counts))
    for width_s, table in tables.counts.items():
        pages = tx.get(table, distinct(bucket_start(changes[:, 0], width_s)).tolist())
        before = matrix(pages.values(), tally.COUNT_WIDTH)
        after = tally.add_counts(np.concatenate([before, changes]), width_s)
        tx.put(table, paginate(after[:, 0], after), age)


def put_stories(tx: Transaction, tables: Tables, stories: Ints, age: int) -> None:
    keys = tally.story_keys(stories)
    order = np.argsort(keys)
    tx.put(tables.stories, paginate(keys[order], stories[order]), age)


def put_names(tx: Transaction, tables: Tables, cells: Mapping[int, Cell], age: int) -> None:
    """Rows hold only the ids of cells and series, so each id's meaning is stored once."""
    names: dict[int, Cell | StoredSeries] = {**cells}
    names |= {target.id: target.series for cell in cells.values() for target in targets(cell)}
    unnamed = names.keys() - tx.get(tables.names, names).keys()
    tx.put(tables.names, {key: pack(names[key]) for key in unnamed}, age)


def as_counts(
    tx: Transaction,
    tables: Tables,
    pages: Sequence[tuple[int, bytes]],
    signal: str = TONE,
    lang: str | None = None,
) -> Counts:
    """One signal's counts, in one language or added up over all."""
    rows = matrix([page for _, page in pages], tally.COUNT_WIDTH)
    ids = distinct(rows[:, 1])
    stored = tx.get(tables.names, ids.tolist())
    if len(stored) < len(ids):
        raise damaged("a count belongs to no series")
    found = [unpack(stored[key], StoredSeries) for key in ids.tolist()]
    wanted = [s.series if s.signal == signal and lang in (None, s.lang) else None for s in found]
    names = sorted({name for name in wanted if name})
    ranks = {name: rank for rank, name in enumerate(names)}
    series = np.array([ranks[name] if name else -1 for name in wanted], dtype=np.int64)
    series = series[np.searchsorted(ids, rows[:, 1])]
    if len(names) == len(ids):  # nothing to leave out or to add up
        return Counts(rows[:, 0].copy(), series, rows[:, 2:].copy(), names)
    chosen = series >= 0
    return Counts(*sum_by(rows[chosen, 0], series[chosen], rows[chosen, 2:]), names)
