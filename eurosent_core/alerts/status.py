"""What the watcher knows now, for the dashboard and the metrics."""

import math

import numpy as np
from msgspec import Struct

from eurosent_core.alerts import budget, noise, shifts
from eurosent_core.alerts.state import DAY, TONE_HALF_LIVES, State
from eurosent_core.records import NEGATIVE, POSITIVE

STEADY_WINDOW = 6  # the 30-hour window, which evens out day and night
ENOUGH_STORIES = 100


class TopicStatus(Struct, frozen=True):
    """Tones run from −1 to 1.

    `detectable_shift` is the smallest change in the negative share (0.15 is 15 points) that
    would alert within about a day, or None if none would at this volume.
    """

    baseline_tone: float
    current_tone: float
    detectable_shift: float | None
    stories_a_day: float


class WatchStatus(Struct, frozen=True):
    """`learning_until` is None before the first story and once learning is over."""

    position: int
    learning: bool
    learning_until: int | None
    topics: dict[str, TopicStatus]


def stories_a_day(topic: State) -> float:
    kept = 0.5 ** (1 / TONE_HALF_LIVES[STEADY_WINDOW])
    filled = 1 - kept ** int(topic["tone_at"] - topic["started"] + 1)
    return float(topic["stories"][STEADY_WINDOW] * (1 - kept) / filled * DAY)


def topic_status(topic: State, stream: State, limits: State, single: bool) -> TopicStatus:
    """`single` is false for the topic "all"."""
    squared_z = limits["tone"][int(single), NEGATIVE] + budget.tone_penalty(stream, single)
    stories = topic["stories"]
    baseline = float(topic["usual_share"][POSITIVE] - topic["usual_share"][NEGATIVE])
    # The shortest window with enough stories to mean something.
    window = min([*np.flatnonzero(stories >= ENOUGH_STORIES), STEADY_WINDOW])
    balance = topic["excess"][POSITIVE, window] - topic["excess"][NEGATIVE, window]
    current = float(np.clip(baseline + balance / max(stories[window], 1.0), -1, 1))

    smallest = math.inf
    for window in np.flatnonzero(stories >= shifts.FEWEST_IN_WINDOW).tolist():
        limit = shifts.threshold(topic, window, squared_z[window])
        needed = math.sqrt(limit * noise.excess_variance(topic, NEGATIVE, window)) / stories[window]
        smallest = min(smallest, float(needed / (1 - 0.5 ** (DAY / TONE_HALF_LIVES[window]))))
    possible = smallest < 1 - topic["usual_share"][NEGATIVE]
    detectable = max(smallest, shifts.SMALLEST_SHIFT) if possible else None
    return TopicStatus(baseline, current, detectable, stories_a_day(topic))
