"""From features to weighted rows of a frozen vocabulary."""

import math
from typing import NamedTuple

import numpy as np

from eurosent_core.kernels.arrays import Floats, Ids, Ints, inlined, kernel
from eurosent_core.kernels.instructions import trailing_zeros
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
    """Finds the column of each feature key, by a perfect hash (Belazzougui et al. 2009).

    A key's bucket holds the salt that sends it to a slot of its own, so no lookup probes or
    branches. An empty slot has the key 0.
    """

    def __init__(self, keys: Ints) -> None:
        self._size = len(keys)
        distinct, columns = np.unique(keys, return_index=True)
        self.salts = np.ones(2 << (len(keys) // 16).bit_length(), np.int64)
        buckets = np.empty(len(distinct), np.int64)
        _find_buckets(distinct, len(self.salts), buckets)
        # The fullest buckets go first, while most slots are free.
        order = np.lexsort((buckets, -np.bincount(buckets)[buckets]))
        self.keys = np.zeros(2 << (len(keys) * 5 // 8).bit_length(), np.int64)
        slots = np.empty(len(distinct), np.int64)
        _place(distinct[order], buckets[order], self.salts, self.keys, slots)
        self.columns = np.zeros(len(self.keys), np.int32)
        self.columns[slots] = columns[order]

    def count(self, keys: Ints, key_starts: Ints) -> Rows:
        """Each post's count of each known feature, in order of first appearance."""
        rows = Rows(np.empty(len(keys)), np.empty(len(keys), np.int32), np.empty_like(key_starts))
        places = np.empty(self._size, np.int32)
        _count(self.salts, self.keys, self.columns, places, keys, key_starts, *rows)
        return Rows(rows.values[: rows.starts[-1]], rows.columns[: rows.starts[-1]], rows.starts)


def weigh_rows(rows: Rows, weighting: Weighting, idf: Floats) -> None:
    """Turn counts into weights, in place."""
    _weigh(*rows, _KINDS.index(weighting.kind), weighting.normalise, idf)


@inlined
def _top_bits(value: np.uint64, size: int) -> np.uint64:
    """A place below `size`, which is a power of two."""
    return value >> np.uint64(64 - trailing_zeros(size))


@inlined
def slot_of(key: int, salts: Ints, slots: int) -> np.uint64:
    hashed = np.uint64(mixed(key))
    return _top_bits(hashed * np.uint64(salts[_top_bits(hashed, len(salts))]), slots)


@kernel
def _find_buckets(keys: Ints, size: int, buckets: Ints) -> None:
    for at in range(len(keys)):
        buckets[at] = _top_bits(np.uint64(mixed(keys[at])), size)


@kernel
def _place(keys: Ints, buckets: Ints, salts: Ints, table: Ints, slots: Ints) -> None:
    first = at = tries = 0
    while at < len(keys):
        if at == first:
            tries += 1
            salts[buckets[first]] = mixed(tries) | 1
        slots[at] = slot_of(keys[at], salts, len(table))
        if table[slots[at]]:
            for placed in range(first, at):
                table[slots[placed]] = 0
            at = first
            continue
        table[slots[at]] = keys[at]
        at += 1
        if at < len(keys) and buckets[at] != buckets[first]:
            first = at


@kernel
def _count(
    salts: Ints,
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
            slot = slot_of(key, salts, len(slot_keys))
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
