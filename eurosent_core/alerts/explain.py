"""Put an episode into words."""

import math
from collections import Counter
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from eurosent_core.alerts.drivers import FEWEST_QUOTED, drivers, first_copies
from eurosent_core.alerts.names import topic_name
from eurosent_core.alerts.state import HOUR, RECENT_HOURS, TONE, TOTAL, State
from eurosent_core.counting.counts import BUCKET_S, DAY_S, HOUR_S
from eurosent_core.records import ALL_TOPICS, CLASSES, NEGATIVE, POSITIVE, Alert, Example, iso_time

ReadExamples = Callable[[int, int], list[Example]]

# Spans are cut to hold about this many stories, so that a busy stream costs no more to explain.
STORIES_READ = 100
LONGEST_READ_S = 3 * DAY_S


class Change(NamedTuple):
    start: int
    direction: Literal["positive", "negative"] | None
    words: str


def alert_id(kind: str, subject: str, start: int) -> str:
    """
    >>> alert_id("tone", "gr", 1_343_297_100)
    'tone-gr-20120726T100500Z'
    """
    return f"{kind}-{subject}-{iso_time(start).replace('-', '').replace(':', '')}"


def duration(seconds: int) -> str:
    """
    >>> duration(300), duration(3 * 3600), duration(4 * 86_400)
    ('5 minutes', '3 hours', '4 days')
    """
    if seconds < 2 * HOUR_S:
        minutes = round(seconds / 60)
        return "1 minute" if minutes == 1 else f"{minutes} minutes"
    if seconds < 2 * DAY_S:
        return f"{round(seconds / HOUR_S)} hours"
    return f"{round(seconds / DAY_S)} days"


def silence_alert(source: str, start: int, time: int, summary: str) -> Alert:
    identity = alert_id("silence", source, start)
    return Alert(identity, time, start, None, "silence", ALL_TOPICS, None, summary, source=source)


def episode_alert(
    episode: State,
    topic: State,
    name: str,
    stories_a_day: float,
    examples: ReadExamples,
    *,
    learning: bool,
) -> Alert:
    """`topic` is the record of the topic `name`; `stories_a_day` is the whole stream's."""
    time = (int(episode["opened"]) + 1) * BUCKET_S
    kind: Literal["tone", "surge"] = "tone" if episode["kind"] == TONE else "surge"
    describe = _shift if kind == "tone" else _surge
    start, direction, summary = describe(episode, topic, topic_name(name))

    reach = int(STORIES_READ * DAY_S / max(stories_a_day, 1.0)) // BUCKET_S * BUCKET_S
    reach = min(max(reach, 2 * BUCKET_S), LONGEST_READ_S)
    during = _about(name, examples(max(start, time - min(8 * reach, LONGEST_READ_S)), time))
    before = _about(name, examples(start - reach, start))
    if len(during) < FEWEST_QUOTED:  # their authors may have deleted them
        during = first_copies(before[-FEWEST_QUOTED:] + during)
    terms, stories = drivers(during[-2 * STORIES_READ :], before[-STORIES_READ:], direction)

    terms = tuple(term for term in terms if term != topic_name(name).split()[-1].lower())
    if terms:
        summary += ", led by " + ", ".join(f"“{term}”" for term in terms[:3])
    if learning:
        summary += " (the baseline was still being learnt)"
    return Alert(
        alert_id(kind, name, start),
        time,
        start,
        None,
        kind,
        name,
        direction,
        summary + ".",
        topics=_topics_spanned(name, during),
        terms=terms,
        examples=stories,
    )


def _shift(episode: State, _: State, subject: str) -> Change:
    start, better = int(episode["start"]), episode["mood"] > 0
    words = (
        f"The tone on {subject} turned {'better' if better else 'worse'}: "
        f"{CLASSES[episode['measure']]} stories {'rose' if episode['sign'] > 0 else 'fell'} "
        f"from {episode['before']:.0%} to {episode['after']:.0%} {_span_in_words(episode, start)}"
    )
    if episode["score"] <= 1:  # see `episodes.prefer_shift`
        words += ", amid a surge in stories"
    return Change(start * BUCKET_S, "positive" if better else "negative", words)


def _surge(episode: State, topic: State, subject: str) -> Change:
    """A surge is dated to the start from which its count is the most improbable."""
    measure = int(episode["measure"])
    buckets = np.arange(episode["opened"], episode["start"] - 1, -1)
    seen = topic["recent"][buckets % (RECENT_HOURS * HOUR)].cumsum(axis=0, dtype=float)
    usual = topic["recent_usual"][buckets // HOUR % RECENT_HOURS].cumsum(axis=0, dtype=float)
    count, mean = seen[:, measure] + 1e-9, usual[:, measure] + 0.2
    surprise = np.where(count > mean, count * np.log(count / mean) - count + mean, 0.0)
    best = int(np.argmax(surprise * (seen[:, TOTAL] >= min(FEWEST_QUOTED, seen[-1, TOTAL]))))
    start, seen, usual = int(buckets[best]), seen[best], usual[best]

    direction: Literal["positive", "negative"] | None = None
    # Positive less negative stories, beyond what this many stories would usually give.
    tone = topic["usual_share"][POSITIVE] - topic["usual_share"][NEGATIVE]
    lean = seen[POSITIVE] - seen[NEGATIVE] - tone * seen[TOTAL]
    if measure != TOTAL:
        direction = "positive" if measure == POSITIVE else "negative"
    if abs(lean) > max(1.5 * math.sqrt(seen[TOTAL]), 0.15 * seen[TOTAL]):
        direction = "positive" if lean > 0 else "negative"
    elif seen[TOTAL] > 50:  # many stories and no lean: every class surged alike
        measure, direction = TOTAL, None

    what = "Stories" if measure == TOTAL else f"{CLASSES[measure].capitalize()} stories"
    norm = "0 or 1" if usual[measure] < 0.95 else f"{usual[measure]:,.0f}"
    words = (
        f"{what} on {subject} surged from the usual {norm} to {seen[measure]:,.0f} "
        f"{_span_in_words(episode, start)}"
    )
    return Change(start * BUCKET_S, direction, words)


def _span_in_words(episode: State, start: int) -> str:
    """A summary is read long after it is written, so it never counts back from now."""
    return f"in {duration((int(episode['opened']) + 1 - start) * BUCKET_S)}"


def _about(topic: str, examples: list[Example]) -> list[Example]:
    return first_copies([one for one in examples if one.is_on(topic)])


def _topics_spanned(topic: str, stories: list[Example]) -> tuple[str, ...]:
    """The alert's own topic, then those that a quarter of its stories share."""
    named = Counter(name for story in stories for name in story.topics)
    common = [name for name in named if 4 * named[name] >= len(stories)]
    common.sort(key=lambda name: (-named[name], name))
    return (topic, *(name for name in common if name not in (topic, ALL_TOPICS)))
