"""The band in which tone normally lies, for charts."""

import numpy as np
from numpy.typing import NDArray

from eurosent_core.counting.counts import DAY_S, Ints, tone
from eurosent_core.records import NEGATIVE, POSITIVE

Floats = NDArray[np.float64]

MEMORY_S = 28 * DAY_S
FEWEST_POINTS_REMEMBERED = 12
FEWEST_STORIES = 20
PRIOR_STRAY = 0.05  # standard deviation of the true tone's own variation, before any is seen
PRIOR_POINTS = 3.0
EDGE = 2.0  # standard deviations: about 19 points in 20 fall inside


def normal_band(times: Ints, stories_by_class: Ints, width_s: int) -> tuple[Floats, Floats]:
    """The low and high edge of normal tone at each point, from earlier points alone.

    `times` are the sorted starts of points `width_s` wide, with or without the empty ones.
    The band is the tone of the last four weeks (or twelve points, if that is longer), widened
    by the point's sampling error and by how much tone varied in that time. It is NaN until
    there is a past. It is a guide to the eye: alerts have stricter thresholds.

    >>> low, high = normal_band(np.arange(50) * 3600, np.tile([30, 30, 40], (50, 1)), 3600)
    >>> float(low[0]), round(float(low[-1]), 2), round(float(high[-1]), 2)
    (nan, -0.16, 0.16)
    """
    stories = stories_by_class.sum(axis=1)
    positive, negative = stories_by_class[:, POSITIVE], stories_by_class[:, NEGATIVE]
    oldest = np.searchsorted(times, times - max(MEMORY_S, FEWEST_POINTS_REMEMBERED * width_s))

    def past(values: NDArray[np.number]) -> Floats:
        running = np.concatenate(([0.0], np.cumsum(values, dtype=np.float64)))
        return np.asarray(running[:-1] - running[oldest])

    with np.errstate(divide="ignore", invalid="ignore"):
        known = past(stories)
        centre = np.where(known >= FEWEST_STORIES, past(positive - negative) / known, np.nan)
        per_story = np.maximum(past(positive + negative) / known - centre**2, 0.05)
        # An empty point gets the width of a usual one, so that the band runs on.
        volume = np.where(stories > 0, stories, known / past(stories > 0))
        chance = per_story * (1 / volume + 1 / known)
        beyond_chance = (tone(stories_by_class) - centre) ** 2 - chance
        # Points with few stories say little about the true tone.
        weight = np.where(np.isnan(beyond_chance), 0.0, (stories / (stories + 30)) ** 2)
        varied = past(weight * np.nan_to_num(beyond_chance)) + PRIOR_POINTS * PRIOR_STRAY**2
        reach = EDGE * np.sqrt(chance + np.maximum(varied / (past(weight) + PRIOR_POINTS), 0))
    return np.clip(centre - reach, -1, 1), np.clip(centre + reach, -1, 1)
