"""Search the stories whose text the store keeps, newest first, a bounded amount at a time."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from eurosent.store import Store
from eurosent.store.examples import in_time_order
from eurosent.web.query import Selection
from eurosent.web.search_terms import compile_search, matching
from eurosent_core import Classifier
from eurosent_core.counting.counts import BUCKET_S, DAY_S, HOUR_S, bucket_start
from eurosent_core.records import Example
from eurosent_core.training.uncertain import UncertainStories

MOST_SEARCHED = 40_000
MOST_JUDGED = 3000
_NUMBER = re.compile(r"\d[\d.,]*")
_STORIES_A_READ = 2000
_LONGEST_READ_S = 16 * DAY_S


class SearchResult(NamedTuple):
    """Asking again with `to` set to `more_before` goes on where this stopped."""

    stories: list[Example]
    more_before: int | None


def search(store: Store, chosen: Selection, typed: str, label: str, limit: int) -> SearchResult:
    """The stories that match what was typed (see `search_terms`). Each is listed once."""
    patterns = compile_search(typed)
    found: dict[int, Example] = {}
    searched, latest_time = 0, chosen.end
    for examples in _newest_first(store, chosen):
        matches = set(matching([example.text for example in examples], patterns))
        for index, example in enumerate(examples):
            # Stop only between two seconds, so that going on from there skips nothing.
            if example.time < latest_time and (len(found) >= limit or searched >= MOST_SEARCHED):
                return SearchResult(list(found.values()), latest_time)
            searched, latest_time = searched + 1, example.time
            if index in matches and label in ("", example.label) and example.is_on(chosen.topic):
                found.setdefault(example.story, example)
    return SearchResult(list(found.values()), None)


def most_uncertain(
    store: Store, chosen: Selection, classifier: Classifier, limit: int
) -> list[Example]:
    recent = search(store, chosen, "", "", MOST_JUDGED).stories
    # Posts that differ only in their numbers teach the same thing, and would fill the list.
    stories = list({_NUMBER.sub("0", story.text): story for story in recent}.values())
    uncertain = UncertainStories(classifier, limit)
    uncertain.add(
        [story.text for story in stories],
        [None] * len(stories),
        [story.source for story in stories],
        [story.id for story in stories],
    )
    by_name = {(story.source, story.id): story for story in stories}
    return [by_name[to_check.source, to_check.id] for to_check in uncertain.most_uncertain()]


def _newest_first(store: Store, chosen: Selection) -> Iterator[list[Example]]:
    """The span's stories, in steps that widen or narrow to hold about the same number each."""
    first, last = store.span() or (0, 0)
    start, end, step_s = max(chosen.start, first), min(chosen.end, last), HOUR_S
    # A busy bucket keeps only a few examples, which need not be its newest posts.
    latest = store.latest()
    while end > start:
        since = max(bucket_start(end - step_s), start)
        examples = store.examples(since, end)
        if newest := [e for e in latest if since <= e.time < end]:
            examples = sorted({e.key: e for e in examples + newest}.values(), key=in_time_order)
        yield examples[::-1]
        step_s = step_s * 2 if len(examples) < _STORIES_A_READ else step_s // 2
        end, step_s = since, min(max(step_s, BUCKET_S), _LONGEST_READ_S)
