"""Counts of posts and stories by time and series, as every reader of a store sees them.

A bucket is half open, in UTC: a post stamped exactly on the hour belongs to the bucket
that starts then.

>>> bucket_start(1_343_297_340)  # 2012-07-26 10:09
1343297100
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from eurosent_core.records import CLASSES, NEGATIVE, POSITIVE

Ints = NDArray[np.int64]
Seconds = TypeVar("Seconds", int, Ints)

BUCKET_S = 300
HOUR_S = 3600
DAY_S = 86_400

COLUMNS = (*CLASSES, *(f"{label}_stories" for label in CLASSES))
POSTS = slice(0, 3)
STORIES = slice(3, 6)


def bucket_start(time: Seconds, width_s: int = BUCKET_S) -> Seconds:
    return time - time % width_s


def tone(by_class: Ints) -> NDArray[np.float64]:
    """(positive − negative) / all, along the last axis; NaN where nothing was counted.

    >>> tone(np.array([[1, 3, 4], [0, 0, 0]])).tolist()
    [-0.25, nan]
    """
    with np.errstate(invalid="ignore"):
        balance = by_class[..., POSITIVE] - by_class[..., NEGATIVE]
        return np.asarray(balance / by_class.sum(axis=-1), dtype=np.float64)


def run_starts(*sorted_keys: Ints) -> Ints:
    """Where each run of equal keys begins.

    >>> run_starts(np.array([4, 4, 4, 7]), np.array([0, 0, 1, 1])).tolist()
    [0, 2, 3]
    """
    first, *others = sorted_keys
    changed = np.empty(len(first), dtype=bool)
    changed[:1] = True
    later = np.not_equal(first[1:], first[:-1], out=changed[1:])
    for key in others:
        later |= key[1:] != key[:-1]
    return changed.nonzero()[0]


def distinct(keys: Ints) -> Ints:
    """The sorted, distinct keys; on hashes, several times faster than `np.unique`."""
    keys = np.sort(keys)
    return keys[run_starts(keys)]


def sum_by(times: Ints, groups: Ints, values: Ints) -> tuple[Ints, Ints, Ints]:
    """Add up the rows that share a time and a group; the result is sorted by both."""
    if not len(times):
        return times, groups, values
    order = np.lexsort((groups, times))
    times, groups = times[order], groups[order]
    starts = run_starts(times, groups)
    return times[starts], groups[starts], np.add.reduceat(values.take(order, 0), starts)


class Series(NamedTuple):
    source: str
    model: str
    topic: str


@dataclass(frozen=True)
class Counts:
    """A long table, sorted by time, with no row for an empty bucket.

    Row i holds `values[i]` (see COLUMNS) for `names[series[i]]` in the bucket that starts
    at `times[i]`. `names` is sorted.
    """

    times: Ints
    series: Ints
    values: Ints
    names: Sequence[Series]

    def __len__(self) -> int:
        return len(self.times)

    def where(self, wanted: Callable[[Series], bool]) -> "Counts":
        rows = np.array([wanted(name) for name in self.names], dtype=bool)[self.series]
        return Counts(self.times[rows], self.series[rows], self.values[rows], self.names)

    def by_topic(self, times: Ints | None = None) -> "Counts":
        """Add up sources and models. `times` gives each row a new, coarser time."""
        topics = sorted({name.topic for name in self.names})
        topic_of = np.array([topics.index(name.topic) for name in self.names], dtype=np.int64)
        summed = sum_by(self.times if times is None else times, topic_of[self.series], self.values)
        return Counts(*summed, [Series("", "", topic) for topic in topics])
