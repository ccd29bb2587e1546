"""Score the history's posts again, and replace their days' counts.

Days go in groups. For each, the parts are written again first, and then one transaction replaces
the counts from what the parts now say. So a day has its old counts or its new ones, and after a
crash a second run finishes the job.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import Table

from eurosent.history import rows
from eurosent.history.folder import File
from eurosent.history.history import History
from eurosent.history.lock import sole_writer
from eurosent.history.upkeep import merge
from eurosent.store.backend import Transaction
from eurosent.store.recount import NO_POSTS, Recount
from eurosent_core import Classifier
from eurosent_core.counting import tally
from eurosent_core.counting.counts import DAY_S, POSTS, Ints, bucket_start
from eurosent_core.counting.scored import KEY, STORY, TIME, Cell, score_texts
from eurosent_core.records import ALL_TOPICS

GROUP_BYTES = 8 << 20
WAIT_FOR_LOCK_S = 600
# Reading, writing and classifying all run outside Python's lock, and a bucket is slow to answer.
_THREADS = 3


@dataclass
class Outcome:
    """`lacking` has, for each day that kept its counts, how many posts the history lacks."""

    days: list[int] = field(default_factory=list)
    rescored: int = 0
    without_text: int = 0
    lacking: dict[int, int] = field(default_factory=dict)


class _Part(NamedTuple):
    """A part's counted posts with their new scores, and its stories under the old ones."""

    posts: Ints
    cells: Mapping[int, Cell]
    old_stories: Ints
    last_arrival: int
    rescored: int
    without_text: int


def rescore(
    history: History,
    classifier: Classifier,
    start: int,
    end: int,
    on_progress: Callable[[int, int], object] = lambda done, total: None,
) -> Outcome:
    """Every UTC day that the span touches. Progress is in bytes of the history."""
    outcome, start = Outcome(), bucket_start(start, DAY_S)
    with sole_writer(history, WAIT_FOR_LOCK_S):
        merge(history, [*history.committed_pieces().values()])
    sizes = {
        day: sum(part.size for part in parts)
        for day, parts in sorted(history.files.parts().items())
        if start <= day < end
    }
    done, total = 0, sum(sizes.values())

    def advance(part: File) -> None:
        nonlocal done
        done += part.size
        on_progress(min(done, total), total)

    with ThreadPoolExecutor(_THREADS) as threads:
        rescoring = _Rescoring(history, classifier, threads, outcome, advance)
        for days in _in_groups(sizes):
            with sole_writer(history, WAIT_FOR_LOCK_S):
                rescoring.replace(days)
    unknown = _stored_posts(history, start, end)
    outcome.lacking |= {day: posts for day, posts in unknown.items() if day not in sizes}
    return outcome


def _in_groups(sizes: Mapping[int, int]) -> Iterator[list[int]]:
    days, size = list[int](), 0
    for day, day_size in sizes.items():
        if days and size + day_size > GROUP_BYTES:
            yield days
            days, size = [], 0
        days.append(day)
        size += day_size
    yield from [days] * bool(days)


def _stored_posts(history: History, start: int, end: int) -> Counter[int]:
    counts = history.store.counts(start, end, DAY_S).where(lambda name: name.topic == ALL_TOPICS)
    counts = counts.by_topic()
    posts = counts.values[:, POSTS].sum(axis=1)
    return +Counter(dict(zip(counts.times.tolist(), posts.tolist(), strict=True)))


@dataclass
class _Rescoring:
    history: History
    classifier: Classifier
    threads: ThreadPoolExecutor
    outcome: Outcome
    advance: Callable[[File], None]

    def replace(self, days: Sequence[int]) -> None:
        store = self.history.store
        if not (parts := self._complete_days(days)):
            return
        store.begin_recount(parts)
        listed = [(day, part) for day in parts for part in parts[day]]
        posts, outdated, recent = [NO_POSTS], [NO_POSTS[:, STORY]], set()
        cells: dict[int, Cell] = {}
        remembered_from = store.stories_remembered_from()
        scored = self.threads.map(self._score, [part for _, part in listed])
        for (day, file), part in zip(listed, scored, strict=True):
            posts.append(part.posts)
            cells |= part.cells
            if part.last_arrival > remembered_from:
                recent.add(day)
                outdated.append(part.old_stories)
            self.outcome.rescored += part.rescored
            self.outcome.without_text += part.without_text
            self.advance(file)
        # Damage to a part's texts shows only now that it has been read in full.
        for day in {day for day, file in listed if file.name in self.history.files.damaged}:
            self.outcome.lacking[day] = 0
            del parts[day]
        if not parts:
            return
        counted = np.concatenate(posts)
        counted = counted[np.isin(bucket_start(counted[:, TIME], DAY_S), list(parts))]
        recount = Recount.of(set(parts), counted, cells, recent, np.concatenate(outdated))
        store.replace_days(recount, partial(self._late_posts, list(parts), counted[:, KEY]))
        self.outcome.days += parts

    def _complete_days(self, days: Sequence[int]) -> dict[int, list[File]]:
        """The days of which the history has every counted post. Any other would lose counts.

        A day that an earlier run began has passed this test, and its scores are now mixed.
        """
        history = self.history
        # The counts are read before the merge, so that the parts hold all that they count.
        stored = _stored_posts(history, days[0], days[-1] + DAY_S)
        merge(history, [*history.committed_pieces().values()])
        begun, listed = history.store.begun_recounts(), history.files.parts()
        parts = {day: listed[day] for day in days}
        held = self.threads.map(lambda day: sum(map(self._posts_in_all, parts[day])), days)
        for day, posts in zip(days, list(held), strict=True):
            is_damaged = any(part.name in history.files.damaged for part in parts[day])
            if is_damaged or (posts < stored[day] and day not in begun):
                self.outcome.lacking[day] = max(stored[day] - posts, 0)
                for part in parts.pop(day):
                    self.advance(part)
        return parts

    def _posts_in_all(self, part: File) -> int:
        relevant = self.history.files.read(part.name, ["relevant"])["relevant"]
        return int(pc.sum(relevant, min_count=0).as_py())

    def _score(self, part: File) -> _Part:
        table = self.history.files.read(part.name)
        has_text = pc.is_valid(table["text"])
        old, fresh, kept = table, table.filter(has_text), table.filter(pc.invert(has_text))
        texts, langs, sources = (fresh[name].to_pylist() for name in _FOR_SCORING)
        scored = score_texts(texts, langs, sources, rows.seconds(fresh), self.classifier)
        for name, column in rows.score_columns(scored).items():
            fresh = fresh.set_column(rows.SCHEMA.get_field_index(name), name, column)
        table = pa.concat_tables([kept, fresh]).sort_by("time") if len(kept) else fresh
        if not table.select(rows.SCORES).equals(old.select(rows.SCORES)):
            self.history.files.write(part.name, table)
        return _Part(
            *rows.counted_rows(table),
            _story_keys(old),
            int(rows.seconds(table, "arrived").max(initial=0)),
            len(fresh),
            len(kept),
        )

    def _late_posts(
        self, days: Sequence[int], merged_keys: Ints, tx: Transaction
    ) -> tuple[Ints, Mapping[int, Cell]]:
        """What was committed meanwhile counts with the scores that it came with."""
        pieces = self.history.files.pieces()
        committed = self.history.store.committed_pieces(pieces, tx)
        table, _ = self.history.read_pieces([pieces[number] for number in committed])
        posts, cells = rows.counted_rows(table)
        posts = posts[np.isin(bucket_start(posts[:, TIME], DAY_S), days)]
        posts = posts[np.unique(posts[:, KEY], return_index=True)[1]]
        return (posts[~np.isin(posts[:, KEY], merged_keys)] if len(posts) else posts), cells


_FOR_SCORING = "text", "stated_lang", "source"


def _story_keys(table: Table) -> Ints:
    counted = table.select(["time", "story"]).filter(rows.is_counted(table))
    posts = np.zeros((len(counted), NO_POSTS.shape[1]), np.int64)
    posts[:, TIME], posts[:, STORY] = rows.seconds(counted), counted["story"].to_numpy()
    return tally.story_keys(posts)
