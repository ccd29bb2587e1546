"""List and search a span's stories, newest first, a page at a time."""

import os
import re
import time
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import Table

from eurosent.history import rows
from eurosent.history.reader import NO_POSTS, CachingReader
from eurosent.reports.counts_csv import has_buckets
from eurosent.store import Store
from eurosent.web.day_stories import DayStories, as_examples
from eurosent.web.query import Selection
from eurosent.web.search_terms import compile_search
from eurosent_core import Classifier
from eurosent_core.counting.counts import (
    BUCKET_S,
    DAY_S,
    HOUR_S,
    POSTS,
    STORIES,
    Counts,
    Ints,
    bucket_start,
)
from eurosent_core.records import ALL_TOPICS, CLASSES, Example
from eurosent_core.training.uncertain import UncertainStories

LONGEST_SEARCH_S = 5.0
MOST_JUDGED = 3000
_NUMBER = re.compile(r"\d[\d.,]*")
_MOST_DAYS_A_ROUND = 32
# Reading and matching run outside Python's lock. With S3, threads mostly wait for answers.
_THREADS_ON_DISK, _THREADS_ON_S3 = min(os.cpu_count() or 1, 8), 8


class SearchResult(NamedTuple):
    """Asking again with `to` set to `more_before`, and with `skip`, goes on where this stopped."""

    stories: list[Example]
    more_before: int | None
    skip: int
    damaged: list[str]


def search(
    store: Store,
    chosen: Selection,
    typed: str,
    label: str,
    limit: int,
    *,
    reader: CachingReader | None = None,
    skip: int | None = None,
) -> SearchResult:
    """The stories with a text that matches what was typed (see `search_terms`).

    With no `skip`, a page goes on past `limit` to the end of a second.
    """
    terms, deadline = compile_search(typed), time.monotonic() + LONGEST_SEARCH_S
    # The counts come first: whatever they hold, the history then holds too.
    days = _days_with_stories(store, chosen, label)
    is_remote = reader and not reader.files.folder.local
    enough = (skip or 0) + limit
    tables, found, searched_back_to = [NO_POSTS], 0, None
    with ThreadPoolExecutor(_THREADS_ON_S3 if is_remote else _THREADS_ON_DISK) as threads:
        snapshot = reader.snapshot(threads) if reader else None
        stories = DayStories(store, store.latest(), reader, snapshot, chosen, terms, label)
        for day, table in _newest_first(stories, days, threads):
            tables += [table] if len(table) else []
            found += len(table)
            is_late = time.monotonic() > deadline and found >= (skip or 0)
            if found > enough or is_late:
                searched_back_to = day if day > min(days) else None
                break
        threads.shutdown(cancel_futures=True)

    table = pa.concat_tables(tables)
    times, end = rows.seconds(table), min(enough, found)
    more_before, to_skip = searched_back_to, 0
    if end < found:
        last = int(times[end - 1])
        if skip is None:
            end = int(np.sum(times >= last))
        if end < found and times[end] == last:
            more_before, to_skip = last + 1, int(np.sum(times[:end] == last))
        elif end < found:
            more_before = last
    damaged = reader.damage(snapshot) if reader and snapshot else []
    return SearchResult(as_examples(table[skip or 0 : end]), more_before, to_skip, damaged)


def count_stories(store: Store, chosen: Selection, label: str) -> int | None:
    """As the chart counts them, with or without a text. None if the span cuts a stored bucket."""
    total, spans = 0, [(chosen.start, chosen.end)]
    for width_s in DAY_S, HOUR_S, BUCKET_S:
        rest = []
        for start, end in spans:
            first, last = bucket_start(start + width_s - 1, width_s), bucket_start(end, width_s)
            if first >= last:
                rest.append((start, end))
                continue
            if width_s == BUCKET_S and not has_buckets(store, bucket_start(first, HOUR_S), last):
                return None
            counts = store.counts(first, last, width_s, lang=chosen.lang)
            total += int(_stories(counts, chosen.topic, label)[1].sum())
            rest += [(start, first), (last, end)]
        spans = [(start, end) for start, end in rest if start < end]
    return None if spans else total


def most_uncertain(recent: list[Example], classifier: Classifier, limit: int) -> list[Example]:
    # Posts that differ only in their numbers teach the same thing, and would fill the list.
    stories = list({_NUMBER.sub("0", story.text): story for story in recent}.values())
    uncertain = UncertainStories(classifier, limit)
    uncertain.add(
        [story.text for story in stories],
        [story.lang for story in stories],
        [story.source for story in stories],
        [story.id for story in stories],
        [story.home for story in stories],
    )
    by_text = {story.text: story for story in stories}
    return [by_text[row.text] for row in uncertain.most_uncertain()]


def _days_with_stories(store: Store, chosen: Selection, label: str) -> dict[int, int]:
    """Each, newest first, with the number of posts that it counts in all."""
    span = bucket_start(chosen.start, DAY_S), chosen.end, DAY_S
    counts = store.counts(*span)
    in_all = counts.where(lambda name: name.topic == ALL_TOPICS).by_topic()
    sums = in_all.values[:, POSTS].sum(axis=1)
    posts = dict(zip(in_all.times.tolist(), sums.tolist(), strict=True))
    counts = store.counts(*span, lang=chosen.lang) if chosen.lang else counts
    days, stories = _stories(counts, chosen.topic, label)
    return {day: posts.get(day, 0) for day in days[stories > 0][::-1].tolist()}


def _stories(counts: Counts, topic: str, label: str) -> tuple[Ints, Ints]:
    """Each bucket's time, and its number of stories."""
    counts = counts.where(lambda name: name.topic == topic).by_topic()
    by_class = counts.values[:, STORIES]
    return counts.times, by_class[:, CLASSES.index(label)] if label else by_class.sum(axis=1)


def _newest_first(
    stories: DayStories, days: dict[int, int], threads: Executor
) -> Iterator[tuple[int, Table]]:
    """One day usually fills a page, so the rounds begin with one and grow."""
    left, size = list(days), 1
    while left:
        some, left = left[:size], left[size:]
        yield from zip(some, threads.map(stories.of, some, map(days.get, some)), strict=True)
        size = min(2 * size, _MOST_DAYS_A_ROUND)
