"""The plain sentences that a page leads with."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from eurosent.reports.grid import Grid, read_grid
from eurosent.reports.names import day_name, minute_name, signed
from eurosent.store import Store
from eurosent_core.alerts.band import FEWEST_STORIES, MEMORY_S, normal_band
from eurosent_core.alerts.names import topic_name
from eurosent_core.counting.counts import DAY_S, HOUR_S, STORIES, Ints, bucket_start, tone
from eurosent_core.records import Alert

FEWEST_USUAL_DAYS = 3


class Mood(Struct, frozen=True):
    headline: str
    detail: str


def latest_mood(store: Store, topic: str, end: int, alerts: Sequence[Alert], now: int) -> Mood:
    """The 24 hours up to `end`, against the four weeks before."""
    is_live = end >= now
    end = bucket_start(min(end - 1, now), HOUR_S) + HOUR_S
    hours = read_grid(store, end - MEMORY_S - DAY_S, end, HOUR_S).layer(topic)[:, STORIES]
    days = hours.reshape(-1, 24, hours.shape[1]).sum(axis=1)
    subject, stories = topic_name(topic), int(days[-1].sum())
    when = "the last 24 hours" if is_live else f"the 24 hours to {minute_name(end)}"
    if stories < FEWEST_STORIES:
        return _too_few(subject, stories, when)

    current = float(tone(days[-1]))
    low, high = (edge[-1] for edge in normal_band(np.arange(len(days)) * DAY_S, days, DAY_S))
    detail = f"Tone is {signed(current)} over {when}, from {stories:,} stories"
    change = ""
    if not np.isnan(low) and days[:-1].any(axis=1).sum() >= FEWEST_USUAL_DAYS:
        side = "worse than" if current < low else "better than" if current > high else "much as"
        change = f", {side} usual"
        detail += f"; the usual range is {signed(low)} to {signed(high)}"
    headline = f"The mood on {subject} {'is' if is_live else 'was'} {_word(current)}{change}."
    for alert in alerts:
        if is_live and alert.kind == "tone" and alert.end is None and alert.topic == topic:
            turn = "better" if alert.direction == "positive" else "worse"
            headline = f"The mood on {subject} has turned {turn}."
    return Mood(headline, detail + ".")


def overall_mood(points: Grid, topic: str) -> Mood:
    """A whole span, with its worst and best point."""
    by_class, subject = points.layers[topic][:, STORIES], topic_name(topic)
    stories = int(by_class.sum())
    if stories < FEWEST_STORIES:
        return _too_few(subject, stories, "this period")
    overall = float(tone(by_class.sum(axis=0)))
    headline = f"The mood on {subject} was {_word(overall)} over this period."
    detail = f"Tone was {signed(overall)}, from {stories:,} stories."
    return Mood(headline, detail + _extremes(points, by_class))


def _extremes(points: Grid, by_class: Ints) -> str:
    # A thin point reaches an extreme by chance alone.
    volume = by_class.sum(axis=1)
    solid = volume >= max(FEWEST_STORIES, np.median(volume[volume > 0]) / 2)
    if solid.sum() < 2:
        return ""
    tones, times = tone(by_class[solid]), points.times[solid]
    name = minute_name if points.width_s < DAY_S else day_name
    worst, best = (
        f"{name(int(times[at]))} ({signed(tones[at])})" for at in (tones.argmin(), tones.argmax())
    )
    days = points.width_s // DAY_S
    when = f"in the {days} days from" if days > 1 else "on" if days else "around"
    return f" It was worst {when} {worst} and best {when} {best}."


def _too_few(subject: str, stories: int, when: str) -> Mood:
    if not stories:
        return Mood(f"No stories on {subject}.", f"None was counted in {when}.")
    return Mood(
        f"Too few stories on {subject} to tell the mood.",
        f"Only {stories} in {when}; it takes {FEWEST_STORIES}.",
    )


def _word(value: float) -> str:
    if abs(value) < 0.05:
        return "balanced"
    strength = "slightly " if abs(value) < 0.15 else "" if abs(value) < 0.35 else "very "
    return strength + ("positive" if value > 0 else "negative")
