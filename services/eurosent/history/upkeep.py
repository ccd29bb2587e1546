"""Merge pieces into their days' parts, and remove the texts that must go.

Each step writes before it removes, and can be repeated: a merge leaves out the posts that a day
already has. The caller is the history's sole writer.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import Table

from eurosent.history import rows
from eurosent.history.files import DELETED, INCOMING, next_part_name
from eurosent.history.folder import UNFINISHED, File
from eurosent.history.history import History
from eurosent.store.tables import FOREVER_S
from eurosent_core.counting.counts import DAY_S, HOUR_S, Ints, bucket_start, run_starts
from eurosent_core.records import Deletion

if TYPE_CHECKING:
    from eurosent.settings import Settings

# These bound the memory of everything that reads or changes the history.
PART_POSTS = 50_000
MERGE_BYTES = 24 << 20

Key = TypeVar("Key")


def merge(
    history: History,
    pieces: Sequence[File],
    go_on: Callable[[], bool] = lambda: True,
    *,
    left_over: bool = False,
) -> None:
    """Pieces that are `left_over` may hold posts whose deletions were carried out long ago."""
    files = history.files
    for some in in_groups({piece: piece.size for piece in pieces}, MERGE_BYTES):
        posts, deletions = history.read_pieces(some)
        if left_over:
            deletions = pa.concat_tables([deletions, history.withdrawn(posts)])
        pending = pa.concat_tables([_pending_deletions(history), deletions])
        if len(deletions):
            files.write(DELETED, pending)
        _tell_store_of_deleted_accounts(history, posts, pending)
        posts = rows.without_deleted(posts, pending)
        _, firsts = np.unique(posts["key"].to_numpy(), return_index=True)
        times = rows.seconds(posts)
        order = firsts[np.lexsort((firsts, times[firsts]))]
        posts, days = posts.take(order), bucket_start(times[order], DAY_S)
        edges = [*run_starts(days).tolist(), len(days)]
        for start, end in pairwise(edges):
            if not go_on():
                return
            _add_to_day(history, int(days[start]), posts[start:end])
        for piece in some:
            if piece.name not in files.damaged:
                files.remove(piece.name)


def _pending_deletions(history: History) -> Table:
    """A damaged list is made again."""
    files = history.files
    pending = files.read(DELETED)
    if DELETED in files.damaged:
        files.write(DELETED, pending := _deletions_in_store(history))
        del files.damaged[DELETED]
    return pending


def _deletions_in_store(history: History) -> Table:
    """It reads the ids of every part, so it is only for deletions lost in a damaged file."""
    files = history.files
    parts = [part for day in files.parts().values() for part in day]
    found = [history.withdrawn(files.read(part.name, ["source", "id"])) for part in parts]
    return pa.concat_tables([rows.SCHEMA.empty_table(), *found])


def _tell_store_of_deleted_accounts(history: History, posts: Table, deletions: Table) -> None:
    """The store has texts too, and knows a post only by its id."""
    accounts = deletions.filter(pc.is_valid(deletions["author"]))
    if not len(accounts):
        return
    theirs = posts.select(["source", "id"]).filter(rows.is_deleted(posts, accounts))
    if len(theirs):
        history.records.forget_texts([Deletion(**each) for each in theirs.to_pylist()])


def in_groups(sizes: Mapping[Key, int], most: int) -> Iterator[list[Key]]:
    """In order, and each of at most that size unless one member is larger."""
    group, total = list[Key](), 0
    for key, size in sizes.items():
        if group and total + size > most:
            yield group
            group, total = [], 0
        group.append(key)
        total += size
    if group:
        yield group


def _add_to_day(history: History, day: int, posts: Table) -> None:
    files = history.files
    parts = files.parts(day).get(day, [])
    held = 0
    for part in parts:
        keys = files.read(part.name, ["key"])["key"]
        known = keys.filter(pc.is_in(keys, posts["key"]))
        if len(known):
            posts = posts.filter(pc.invert(pc.is_in(posts["key"], known)))
        held = len(keys)
    if len(posts) and 0 < held < PART_POSTS and len(last := files.read(parts[-1].name)):
        room = PART_POSTS - held
        files.write(parts[-1].name, pa.concat_tables([last, posts[:room]]))
        posts = posts[room:]
    for start in range(0, len(posts), PART_POSTS):
        parts.append(File(next_part_name(day, parts), 0, 0))
        files.write(parts[-1].name, posts[start : start + PART_POSTS])


@dataclass(frozen=True)
class Limits:
    """Seconds from a post's arrival. `by_source` is for relevant posts; `text_s` for all others."""

    text_s: int
    by_source: Mapping[str, int]
    posts_s: int

    @classmethod
    def of(cls, settings: "Settings") -> "Limits":
        posts_s = int(settings.keep_history_days * DAY_S)
        press = dict.fromkeys(settings.press_names(), FOREVER_S)  # until the whole post goes
        return cls(int(settings.keep_text_days * DAY_S), press | settings.social_text_s(), posts_s)

    def text_deadlines(self, table: Table) -> Ints:
        sources = (
            pc.coalesce(table["network"], table["source"]).combine_chunks().dictionary_encode()
        )
        limits = [self.by_source.get(name, self.text_s) for name in sources.dictionary.to_pylist()]
        limit_s = np.array(limits, np.int64)[sources.indices.to_numpy()]
        off_topic = ~rows.is_counted(table).to_numpy() & (table["story"].to_numpy() == 0)
        limit_s[off_topic] = np.minimum(limit_s[off_topic], self.text_s)
        return np.asarray(rows.seconds(table, "arrived") + limit_s)


class _PartSummary(NamedTuple):
    """Of one part: when a text is next due, its first arrival, and the sources that have texts."""

    text_due: float
    first_arrival: float
    sources: frozenset[str]


class Sweeper:
    """It remembers each part's summary, so that a sweep reads only the parts that may change."""

    def __init__(self, history: History, limits: Limits) -> None:
        self._history, self._limits = history, limits
        self.every_s = min([HOUR_S, limits.text_s / 4, *(s / 4 for s in limits.by_source.values())])
        self._summaries: dict[File, _PartSummary] = {}

    def sweep(self, now: float, go_on: Callable[[], bool] = lambda: True) -> None:
        files, limits = self._history.files, self._limits
        deletions = _pending_deletions(self._history)
        if any(piece.name in files.damaged for piece in files.folder.files(INCOMING)):
            deletions = pa.concat_tables([deletions, _deletions_in_store(self._history)])
        deleting = set(deletions["source"].unique().to_pylist())
        due_by = now + self.every_s * 1.1  # what would be overdue by the next sweep goes now
        # Like the counts, whole posts go only in a store that has run for that long. So a clock
        # that jumps ahead cannot empty the history.
        is_old = self._history.store.age_s() >= limits.posts_s
        arrived_by = now - limits.posts_s if is_old else 0

        parts = [part for day in files.parts().values() for part in day]
        self._summaries = {part: self._summaries[part] for part in parts if part in self._summaries}
        for part in parts:
            if not go_on():
                return
            if part not in self._summaries:
                self._summaries[part] = self._summary(part)
            text_due, first_arrival, sources = self._summaries[part]
            if text_due <= due_by or first_arrival < arrived_by or sources & deleting:
                self._clean(part, deletions, due_by, arrived_by)
        files.remove(DELETED)
        for draft in files.folder.files(UNFINISHED):  # left by a process that was killed
            if draft.written < time.time() - HOUR_S:
                files.remove(draft.name)

    def _summary(self, part: File) -> _PartSummary:
        table = self._history.files.read(
            part.name, ["source", "network", "label", "story", "id", "arrived"]
        )
        with_text = table.filter(pc.is_valid(table["id"]))
        return _PartSummary(
            self._limits.text_deadlines(with_text).astype(float).min(initial=np.inf),
            rows.seconds(table, "arrived").astype(float).min(initial=np.inf),
            frozenset(with_text["source"].unique().to_pylist()),
        )

    def _clean(self, part: File, deletions: Table, due_by: float, arrived_by: float) -> None:
        files = self._history.files
        before = table = files.read(part.name)
        _tell_store_of_deleted_accounts(self._history, table, deletions)
        if (too_old := rows.seconds(table, "arrived") < arrived_by).any():
            table = table.filter(~too_old)
        overdue = pa.array(self._limits.text_deadlines(table) <= due_by)
        table = rows.with_texts_gone(table, pc.and_(overdue, pc.is_valid(table["id"])))
        table = rows.without_deleted(table, deletions)
        if table is not before and len(table):
            files.write(part.name, table)
        elif table is not before:
            files.remove(part.name)
