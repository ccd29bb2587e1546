"""Score the history's posts again, and replace their days' counts.

Days go in groups. For each, the parts are written again first, and then one transaction replaces
the counts from what the parts now say. So a day has its old counts or its new ones, and after a
crash a second run finishes the job.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import Table

from eurosent.history import rows
from eurosent.history.folder import File
from eurosent.history.history import History
from eurosent.history.lock import sole_writer
from eurosent.history.upkeep import in_groups, merge
from eurosent.store.backend import Transaction
from eurosent.store.recount import NO_POSTS, Recount
from eurosent_core import Classifier
from eurosent_core.counting import tally
from eurosent_core.counting.counts import DAY_S, POSTS, Ints, bucket_start, distinct
from eurosent_core.counting.scored import KEY, STORY, TIME, Cell, score_texts
from eurosent_core.records import ALL_TOPICS, Post

# Of the files: one transaction's days, and the parts that are classified in one call.
GROUP_BYTES, CALL_BYTES = 3 << 20, 1 << 19
WAIT_FOR_LOCK_S = 600
# Reading, writing and classifying all run outside Python's lock, and a bucket is slow to answer.
_THREADS = 2
_FOR_SCORING = "text", "stated_lang", "home", "source"

Read = Callable[[str], Table]


@dataclass
class RescoreResult:
    """`lacking` has, for each day that kept its counts, how many posts the history lacks."""

    days: list[int] = field(default_factory=list)
    rescored: int = 0
    without_text: int = 0
    lacking: dict[int, int] = field(default_factory=dict)


class _RescoredParts(NamedTuple):
    """Some parts' counted posts with their new scores, and their stories under the old ones."""

    posts: Ints
    cells: Mapping[int, Cell]
    recent_days: list[int]
    old_recent_stories: Ints
    rescored: int
    without_text: int


def rescore(
    history: History,
    classifier: Classifier,
    start: int,
    end: int,
    on_progress: Callable[[int, int], object] = lambda done, total: None,
    *,
    force: bool = False,
) -> RescoreResult:
    """Every UTC day that the span touches. Progress is in bytes of the history.

    `force` also replaces the days of which the store has counted more than the history holds.
    """
    outcome, start = RescoreResult(), bucket_start(start, DAY_S)
    with sole_writer(history, WAIT_FOR_LOCK_S):
        merge(history, [*history.committed_pieces().values()])
    sizes = {
        day: sum(part.size for part in parts)
        for day, parts in sorted(history.files.parts().items())
        if start <= day < end
    }
    done, total = 0, sum(sizes.values())

    def advance(parts: Sequence[File]) -> None:
        nonlocal done
        done += sum(part.size for part in parts)
        on_progress(min(done, total), total)

    with ThreadPoolExecutor(_THREADS) as threads:
        rescoring = _Rescoring(history, classifier, force, threads, outcome, advance)
        for days in in_groups(sizes, GROUP_BYTES):
            with sole_writer(history, WAIT_FOR_LOCK_S):
                rescoring.replace(days)
    unknown = _stored_posts(history, start, end)
    outcome.lacking |= {day: posts for day, posts in unknown.items() if day not in sizes}
    return outcome


def _stored_posts(history: History, start: int, end: int) -> Counter[int]:
    counts = history.store.counts(start, end, DAY_S).where(lambda name: name.topic == ALL_TOPICS)
    counts = counts.by_topic()
    posts = counts.values[:, POSTS].sum(axis=1)
    return +Counter(dict(zip(counts.times.tolist(), posts.tolist(), strict=True)))


@dataclass
class _Rescoring:
    history: History
    classifier: Classifier
    force: bool
    threads: ThreadPoolExecutor
    outcome: RescoreResult
    advance: Callable[[Sequence[File]], None]

    def replace(self, days: Sequence[int]) -> None:
        records, files = self.history.records, self.history.files
        # Each part is looked at twice. Only a single day can be too large to hold meanwhile.
        read: Read = cache(files.read) if len(days) > 1 else files.read
        parts, ahead = self._complete_days(days, read)
        if not parts:
            return
        records.begin_recount(parts)
        calls = [*in_groups({part: part.size for day in parts for part in parts[day]}, CALL_BYTES)]
        score, done = partial(self._score, read, records.stories_remembered_from()), []
        for some, scored in zip(calls, self.threads.map(score, calls), strict=True):
            done.append(scored)
            self.advance(some)
        posts = np.concatenate([each.posts for each in done])
        recount = Recount.of(
            set(parts),
            posts,
            {key: cell for each in done for key, cell in each.cells.items()},
            {day for each in done for day in each.recent_days},
            np.concatenate([each.old_recent_stories for each in done]),
        )
        forgotten = [
            post for day in ahead for part in parts[day] for post in self._recent(read(part.name))
        ]
        records.replace_days(
            recount._replace(forgotten=forgotten),
            partial(self._late_posts, list(parts), posts[:, KEY]),
        )
        self.outcome.days += parts
        self.outcome.rescored += sum(each.rescored for each in done)
        self.outcome.without_text += sum(each.without_text for each in done)

    def _complete_days(
        self, days: Sequence[int], read: Read
    ) -> tuple[dict[int, list[File]], list[int]]:
        """The days of which the history has every counted post. Any other would lose counts.

        A day that an earlier run began has passed this test, and its scores are now mixed. Also
        returns those of which the history is ahead: it has posts that the store has not counted.
        """

        def posts_in_all(day: int) -> int:
            relevant = (read(part.name)["relevant"] for part in parts[day])
            return sum(pc.sum(column, min_count=0).as_py() for column in relevant)

        history = self.history
        # The counts are read before the merge, so that the parts hold all that they count.
        stored = _stored_posts(history, days[0], days[-1] + DAY_S)
        merge(history, [*history.committed_pieces().values()])
        begun, listed = history.records.begun_recounts(), history.files.parts()
        parts = {day: listed[day] for day in days if day in listed}
        ahead = []
        for day, posts in list(zip(parts, self.threads.map(posts_in_all, parts), strict=True)):
            is_damaged = any(part.name in history.files.damaged for part in parts[day])
            if is_damaged or (posts < stored[day] and day not in begun and not self.force):
                self.outcome.lacking[day] = max(stored[day] - posts, 0)
                self.advance(parts.pop(day))
            elif posts > stored[day]:
                ahead.append(day)
        return parts, ahead

    def _recent(self, table: Table) -> list[Post]:
        """The posts that a source or Kafka may yet deliver again."""
        store = self.history.store
        since = store.committed_at() - store.retention.repeats_s
        table = table.filter(rows.seconds(table, "arrived") > since)
        found = table.select(["id", "time", "text", "source"]).drop_null().to_pylist()
        return [Post(**each, local_id=True) for each in found]

    def _score(self, read: Read, remembered_from: int, parts: Sequence[File]) -> _RescoredParts:
        tables = [read(part.name) for part in parts]
        old = pa.concat_tables(tables).combine_chunks()
        new, start = _with_new_scores(old, self.classifier), 0
        for part, table in zip(parts, tables, strict=True):
            start, rewritten = start + len(table), new[start : start + len(table)]
            if not rewritten.select(rows.SCORES).equals(table.select(rows.SCORES)):
                self.history.files.write(part.name, rewritten)
        days = bucket_start(rows.seconds(old), DAY_S)
        recent = distinct(days[rows.seconds(old, "arrived") > remembered_from])
        return _RescoredParts(
            *rows.counted_rows(new),
            recent.tolist(),
            _story_keys(old.select(["time", "story", "label"]).filter(np.isin(days, recent))),
            len(old) - old["text"].null_count,
            old["text"].null_count,
        )

    def _late_posts(
        self, days: Sequence[int], merged_keys: Ints, tx: Transaction
    ) -> tuple[Ints, Mapping[int, Cell]]:
        """What was committed meanwhile counts with the scores that it came with."""
        pieces = self.history.files.pieces()
        committed = self.history.records.committed_pieces(pieces, tx)
        table, _ = self.history.read_pieces([pieces[number] for number in committed])
        posts, cells = rows.counted_rows(table)
        posts = posts[np.isin(bucket_start(posts[:, TIME], DAY_S), days)]
        posts = posts[np.unique(posts[:, KEY], return_index=True)[1]]
        return (posts[~np.isin(posts[:, KEY], merged_keys)] if len(posts) else posts), cells


def _with_new_scores(table: Table, classifier: Classifier) -> Table:
    """In the same order. A post that has lost its text keeps its scores."""
    has_text = pc.is_valid(table["text"]).to_numpy()
    fresh = table.filter(has_text)
    texts, langs, homes, sources = (fresh[name].to_numpy().tolist() for name in _FOR_SCORING)
    scored = score_texts(texts, langs, homes, sources, rows.seconds(fresh), classifier)
    # A post that has once counted keeps its story, by which the sweep knows not to drop a headline.
    stories = scored.rows[:, STORY]
    stories[stories == 0] = fresh["story"].to_numpy()[stories == 0]
    for name, column in rows.score_columns(scored).items():
        fresh = fresh.set_column(rows.SCHEMA.get_field_index(name), name, column)
    if has_text.all():
        return fresh
    places = np.argsort(~has_text, kind="stable")
    return pa.concat_tables([fresh, table.filter(~has_text)]).take(np.argsort(places))


def _story_keys(table: Table) -> Ints:
    counted = table.select(["time", "story"]).filter(rows.is_counted(table))
    posts = np.zeros((len(counted), NO_POSTS.shape[1]), np.int64)
    posts[:, TIME], posts[:, STORY] = rows.seconds(counted), counted["story"].to_numpy()
    return tally.story_keys(posts)
