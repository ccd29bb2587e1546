"""From features to weighted rows of a frozen vocabulary."""

import math
from typing import NamedTuple

import numpy as np

from eurosent_core.kernels.arrays import Floats, Ids, Ints, inlined, kernel
from eurosent_core.model.recipe import Weighting
from eurosent_core.text.hashing import mixed

_KINDS = ("binary", "count", "tf", "tfidf")
_BINARY, _COUNT, _TF, _TFIDF = range(4)


class Rows(NamedTuple):
    """A sparse matrix in scipy's CSR order, without the cost of importing scipy."""

    values: Floats
    columns: Ids
    starts: Ints


class Columns:
    """Finds the column of each feature key, in a hash table whose empty slots have the key 0."""

    def __init__(self, keys: Ints) -> None:
        self._size = len(keys)
        self.keys = np.zeros(1 << (3 * len(keys)).bit_length(), np.int64)
        self.columns = np.zeros(len(self.keys), np.int32)
        _place(keys, self.keys, self.columns)

    def count(self, keys: Ints, key_starts: Ints) -> Rows:
        """Each post's count of each known feature, in order of first appearance."""
        rows = Rows(np.empty(len(keys)), np.empty(len(keys), np.int32), np.empty_like(key_starts))
        places = np.empty(self._size, np.int32)
        _count(self.keys, self.columns, places, keys, key_starts, *rows)
        return Rows(rows.values[: rows.starts[-1]], rows.columns[: rows.starts[-1]], rows.starts)


def weigh_rows(rows: Rows, weighting: Weighting, idf: Floats) -> None:
    """Turn counts into weights, in place."""
    _weigh(*rows, _KINDS.index(weighting.kind), weighting.normalise, idf)


@inlined
def slot_of(key: int, table: Ints) -> np.uint64:
    """The slot that holds this key, or the free one that would."""
    slot = mixed(key) & len(table) - 1
    # One test, since the processor could not predict which of the two ends the search.
    while min(np.uint64(table[np.uint64(slot)]), np.uint64(table[np.uint64(slot)] ^ key)):
        slot = slot + 1 & len(table) - 1
    return np.uint64(slot)


@kernel
def _place(keys: Ints, table: Ints, columns: Ids) -> None:
    for column in range(len(keys)):
        slot = slot_of(keys[column], table)
        table[slot], columns[slot] = keys[column], column


@kernel
def _count(
    slot_keys: Ints,
    slot_columns: Ids,
    places: Ids,
    keys: Ints,
    key_starts: Ints,
    values: Floats,
    columns: Ids,
    starts: Ints,
) -> None:
    size = starts[0] = 0
    for post in range(len(starts) - 1):
        first = size
        for key in keys[key_starts[post] : key_starts[post + 1]]:
            slot = slot_of(key, slot_keys)
            if slot_keys[slot] != key:
                continue
            column = slot_columns[slot]
            # `places` is never cleared: a stale place does not hold this column.
            place = places[np.uint64(column)]
            if first <= place < size and columns[np.uint64(place)] == column:
                values[np.uint64(place)] += 1
            else:
                places[np.uint64(column)] = size
                columns[np.uint64(size)], values[np.uint64(size)] = column, 1
                size += 1
        starts[post + 1] = size


@kernel
def _weigh(
    values: Floats, columns: Ids, starts: Ints, kind: int, normalise: bool, idf: Floats
) -> None:
    if kind == _BINARY:
        for at in range(len(values)):
            values[at] = 1
    for post in range(len(starts) - 1):
        row = values[starts[post] : starts[post + 1]]
        if kind >= _TF:
            total = row.sum()
            for at in range(len(row)):
                row[at] *= (idf[columns[starts[post] + at]] if kind == _TFIDF else 1) / total
        if normalise:
            square = 0.0
            for value in row:
                square += value * value
            if square > 0:
                for at in range(len(row)):
                    row[at] /= math.sqrt(square)
