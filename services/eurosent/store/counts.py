"""Read stored pages of counts back as one table."""

from collections.abc import Sequence

import numpy as np

from eurosent.store.backend import Transaction, damaged
from eurosent.store.tables import Tables, matrix, unpack
from eurosent_core.counting.counts import Counts, Series, distinct
from eurosent_core.counting.tally import COUNT_WIDTH


def as_counts(tx: Transaction, tables: Tables, pages: Sequence[tuple[int, bytes]]) -> Counts:
    rows = matrix([page for _, page in pages], COUNT_WIDTH)
    ids = distinct(rows[:, 1])
    stored = tx.get(tables.names, ids.tolist())
    if len(stored) < len(ids):
        raise damaged("a count belongs to no series")
    by_id = [unpack(stored[key], Series) for key in ids.tolist()]
    order = sorted(range(len(by_id)), key=by_id.__getitem__)
    rank = np.argsort(np.array(order, dtype=np.int64))
    return Counts(
        rows[:, 0].copy(),
        rank[np.searchsorted(ids, rows[:, 1])],
        rows[:, 2:].copy(),
        [by_id[index] for index in order],
    )
