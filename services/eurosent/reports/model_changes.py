"""Which model the counts go by at each time, so that charts and exports can mark a change.

A few posts of another model change nothing: a deleted post has no text to score again, and so
keeps its old model inside a rescored day.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby, pairwise
from typing import NamedTuple

from msgspec import Struct

from eurosent.store import Store
from eurosent_core.counting.counts import BUCKET_S, DAY_S, HOUR_S, POSTS, Counts, bucket_start
from eurosent_core.records import ALL_TOPICS

# A source's unbroken run of one model counts if it has this many posts, or if that model scored
# this share of one of the run's days.
FEWEST_POSTS, LEAST_SHARE = 20, 1 / 3
# A run is judged with the days around the span, so that every span tells the same of it.
_MARGIN_S = 7 * DAY_S


class Era(Struct, frozen=True):
    """It lasts until the next. It has several models if only some sources were scored again."""

    start: int
    models: tuple[str, ...]


class _Stretch(NamedTuple):
    start: int
    end: int
    source: str
    model: str
    posts: int


def model_eras(store: Store, start: int, end: int) -> list[Era]:
    """Oldest first, for all topics and languages alike."""
    counts = store.counts(max(start - _MARGIN_S, 0), end + _MARGIN_S, DAY_S)
    models = sorted({name.model for name in counts.names})
    if len(models) < 2:
        return [Era(0, tuple(models))]
    days = _stretches(counts, DAY_S)
    posts: dict[int, Counter[str]] = defaultdict(Counter)
    for each in days:
        posts[each.start][each.model] += each.posts
    # A day that has the same models as both its neighbours has no change to look for within it.
    mixed = {
        day
        for day, own in posts.items()
        if len(own) > 1
        and any(own.keys() != posts.get(day + step, {}).keys() for step in (-DAY_S, DAY_S))
    }
    stretches = [each for each in days if each.start not in mixed]
    for day in mixed:
        stretches += _within(store, day, posts[day].total())
    return _eras(list(_runs(stretches, posts))) or [Era(0, tuple(models))]


def changes(eras: list[Era], start: int, end: int) -> list[dict[str, object]]:
    return [
        {"time": after.start, "before": before.models, "after": after.models}
        for before, after in pairwise(eras)
        if start <= after.start < end
    ]


def _stretches(counts: Counts, width_s: int) -> list[_Stretch]:
    counts = counts.where(lambda name: name.topic == ALL_TOPICS)
    names = map(counts.names.__getitem__, counts.series.tolist())
    posts = counts.values[:, POSTS].sum(axis=1).tolist()
    return [
        _Stretch(time, time + width_s, name.source, name.model, count)
        for time, name, count in zip(counts.times.tolist(), names, posts, strict=True)
    ]


def _within(store: Store, day: int, posts: int) -> list[_Stretch]:
    """The day in the finest buckets that have not expired."""
    for width_s in BUCKET_S, HOUR_S, DAY_S:
        found = _stretches(store.counts(day, day + DAY_S, width_s), width_s)
        if sum(each.posts for each in found) >= posts:
            break
    return found


def _runs(stretches: Iterable[_Stretch], posts: Mapping[int, Counter[str]]) -> Iterator[_Stretch]:
    """For each source, the runs of buckets that one model leads, if they are more than strays."""

    def has_share(each: _Stretch) -> bool:
        day = posts[bucket_start(each.start, DAY_S)]
        return day[each.model] >= LEAST_SHARE * day.total()

    by_size = sorted(stretches, key=lambda each: (each.source, each.start, each.posts, each.model))
    leading = {(each.source, each.start): each for each in by_size}.values()
    for (source, model), group in groupby(leading, lambda each: (each.source, each.model)):
        run = list(group)
        size = sum(each.posts for each in run)
        if size >= FEWEST_POSTS or any(map(has_share, run)):
            yield _Stretch(run[0].start, run[-1].end, source, model, size)


def _eras(runs: list[_Stretch]) -> list[Era]:
    steps: dict[int, Counter[str]] = defaultdict(Counter)
    for run in runs:
        steps[run.start][run.model] += 1
        steps[run.end][run.model] -= 1
    eras: list[Era] = []
    running: Counter[str] = Counter()
    for time in sorted(steps):
        running.update(steps[time])
        if not (models := tuple(sorted(+running))) or (eras and models == eras[-1].models):
            continue
        start = time
        # Sources go over to a new model some minutes or hours apart, which is one change.
        if len(eras) > 1 and len(eras[-1].models) > 1 and time - eras[-1].start < DAY_S:
            start = eras.pop().start
        if not eras or models != eras[-1].models:
            eras.append(Era(start, models))
    # Nor is it a change that one source's first post comes earlier, or its last post later.
    if len(eras) > 1 and _is_part(eras[0], eras[1]) and eras[1].start - eras[0].start < DAY_S:
        del eras[0]
    if len(eras) > 1 and _is_part(eras[-1], eras[-2]) and max(steps) - eras[-1].start < DAY_S:
        del eras[-1]
    return eras


def _is_part(era: Era, other: Era) -> bool:
    return set(era.models) < set(other.models)
