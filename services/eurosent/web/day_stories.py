"""One UTC day's stories that a request wants, from the history and the store's examples.

A story is the earliest copy of its text in its day, as in the counts. So the whole day is read,
and the span, topic and search choose only among those copies.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import Table

from eurosent.history import rows
from eurosent.history.reader import NO_POSTS, CachingReader
from eurosent.history.snapshot import Snapshot
from eurosent.store import Store
from eurosent.store.examples import TEXT_KEPT_CHARS
from eurosent.web.query import Selection
from eurosent.web.search_terms import Term, matching
from eurosent_core.counting.counts import DAY_S, run_starts
from eurosent_core.counting.series import TONE
from eurosent_core.records import ALL_TOPICS, CLASSES, Example


@dataclass(frozen=True)
class DayStories:
    """An empty `label` means any. Without a history there is no `reader` and no `snapshot`."""

    store: Store
    latest: Sequence[Example]
    reader: CachingReader | None
    snapshot: Snapshot | None
    chosen: Selection
    terms: Sequence[Term]
    label: str

    def of(self, day: int, counted_posts: int) -> Table:
        """Those that still have their text, newest first. `counted_posts` is the store's figure."""
        if self.terms and self._has_no_match(day, counted_posts):
            return NO_POSTS
        posts = self._from_history(day)
        if not len(posts) or _posts_in_all(posts) < counted_posts:
            posts = pa.concat_tables([posts, self._from_examples(day, posts)])
        if not len(posts):
            return NO_POSTS
        stories = self._wanted(posts)
        if self.snapshot:
            stories = self.snapshot.without_deleted(stories)
        stories = stories.filter(pc.is_valid(stories["text"]))
        if self.terms:
            stories = stories.take(matching(stories["text"], self.terms))
        return stories.sort_by([("time", "descending"), ("key", "descending")])

    def _has_no_match(self, day: int, counted_posts: int) -> bool:
        """Most days of a long search have none, and a few columns are enough to tell."""
        if not (self.reader and self.snapshot):
            return False
        columns = ["text", "relevant"]
        columns += ["topics"] if self.chosen.topic != ALL_TOPICS else []
        columns += ["lang"] if self.chosen.lang else []
        columns += ["label", "signals"] if self.label else []
        read, parts = self.reader.files.read, self.snapshot.parts.get(day, ())
        tables = chain([self.snapshot.incoming(day)], (read(part.name, columns) for part in parts))
        held = 0
        for table in filter(len, tables):
            if len(matching(table["text"], self.terms, self._is_chosen(table))):
                return False
            held += _posts_in_all(table)
        return held >= max(counted_posts, 1)

    def _from_history(self, day: int) -> Table:
        if not (self.reader and self.snapshot):
            return NO_POSTS
        parts = map(self.reader.counted, self.snapshot.parts.get(day, ()))
        return pa.concat_tables([*parts, self.snapshot.incoming(day)])

    def _from_examples(self, day: int, known: Table) -> Table:
        # A busy bucket keeps only a few examples, which need not be its newest posts.
        latest = [each for each in self.latest if day <= each.time < day + DAY_S]
        if not (examples := self.store.examples(day, day + DAY_S) + latest):
            return NO_POSTS
        # The history has the last word on a post that it holds: its text may have had to go.
        held = set(zip(known["story"].to_pylist(), rows.seconds(known).tolist(), strict=True))
        return _as_table([each for each in examples if (each.story, each.time) not in held])

    def _wanted(self, posts: Table) -> Table:
        times, hashes = rows.seconds(posts), posts["story"].to_numpy()
        order = np.lexsort((posts["key"].to_numpy(), times, hashes))
        wanted = np.zeros(len(posts), bool)
        wanted[order[run_starts(hashes[order])]] = True
        wanted &= (self.chosen.start <= times) & (times < self.chosen.end) & self._is_chosen(posts)
        stories = posts.filter(wanted)
        labels = _labels_for(self.chosen.topic, stories)
        return stories.set_column(stories.schema.get_field_index("label"), "label", labels)

    def _is_chosen(self, posts: Table) -> NDArray[np.bool_]:
        """By topic, language and label. A post that was not counted is on no topic."""
        topic, lang = self.chosen.topic, self.chosen.lang
        is_all = topic == ALL_TOPICS
        chosen = _is(posts["relevant"], True) if is_all else _has(posts["topics"], topic)
        if lang:
            chosen &= _is(posts["lang"], lang)
        if self.label:
            chosen &= _is(_labels_for(topic, posts), self.label)
        return chosen


def as_examples(stories: Table) -> list[Example]:
    times = rows.seconds(stories).tolist()
    return [
        Example(
            row["key"], row["story"], time, row["label"], round(row["score"], 3),
            tuple(row["topics"]), row["source"], row["id"], row["text"][:TEXT_KEPT_CHARS],
            row["url"], row["relevant"], row["lang"], row["home"],
        )
        for time, row in zip(times, stories.drop_columns("time").to_pylist(), strict=True)
    ]  # fmt: skip


def _as_table(examples: Sequence[Example]) -> Table:
    alike = [name for name in Example.__struct_fields__ if name in NO_POSTS.column_names]
    columns = {name: [getattr(each, name) for each in examples] for name in alike}
    columns["time"] = [each.time * 1000 for each in examples]
    columns["relevant"] = [each.in_all for each in examples]
    columns["signals"] = columns["author"] = [None] * len(examples)
    return pa.table(columns, NO_POSTS.schema)


def _posts_in_all(posts: Table) -> int:
    return int(pc.sum(posts["relevant"], min_count=0).as_py())


def _is(column: pa.ChunkedArray, value: object) -> NDArray[np.bool_]:
    return np.array(pc.equal(column, value).fill_null(False).to_numpy(), bool)


def _has(lists: pa.ChunkedArray, item: str) -> NDArray[np.bool_]:
    lists, found = lists.combine_chunks(), np.zeros(len(lists), bool)
    is_item = pc.equal(pc.list_flatten(lists), item)
    found[pc.list_parent_indices(lists).filter(is_item).to_numpy()] = True
    return found


def _labels_for(topic: str, posts: Table) -> pa.ChunkedArray:
    """A post can be good news for one country and bad for another, and is counted so."""
    labels = posts["label"]
    for label in CLASSES:
        if (differs := _has(posts["signals"], f"{TONE}:{topic}:{label}")).any():
            labels = pc.if_else(differs, label, labels)
    return labels
