"""Surges: far more stories on a topic than its sources usually bring at this hour.

All stories, the negative ones and the positive ones are each counted in three exponential
windows and judged by the deviance of a negative binomial, whose burstiness is learnt.
"""

import math

import numpy as np

from eurosent_core.alerts.noise import SHARE_SD
from eurosent_core.alerts.state import (
    HOUR,
    KEPT_AN_HOUR,
    RECENT_HOURS,
    SURGE,
    SURGE_HALF_LIVES,
    SURGE_WINDOWS,
    TOTAL,
    VOLUMES,
    WEEK,
    WEEK_HOURS,
    State,
    decay_table,
)
from eurosent_core.kernels.arrays import kernel

DECAY = decay_table(SURGE_HALF_LIVES)
FILL = (1.0 - DECAY) / (1.0 - DECAY[1])  # a window's content after i buckets of one story each
COUNT_SCALE = 1.5  # a decayed count varies less than a plain one, as if it were this much larger

LEAST_BURST = 0.02
PRIOR_BURST, PRIOR_HOURS = 0.2, 24.0
SLACK = 0.2  # stories added to what is expected, so that three on a quiet topic are no surge

# Topics whose surges mostly follow a calendar of meetings and data releases.
SCHEDULED_TOPICS = frozenset({"ecb", "growth", "inflation", "jobs"})
# Weights of evidence. Shocks are mostly bad news, outlast one burst of headlines, and
# strike topics that are already in the news.
BY_VOLUME = np.array([0.77, 1.08, 1.0])
BY_WINDOW = np.array([0.77, 1.0, 1.1])
IF_SCHEDULED = 0.7
PROMINENCE_POWER = 0.3


@kernel
def fade(topic: State, now: int) -> None:
    steps = min(now - topic.volume_at, HOUR)
    topic.volume_at = now
    for volume in range(VOLUMES):
        rate = topic.rate[volume] + 1e-9  # the tiny terms keep denormal numbers away
        topic.since_expected[volume] += steps * rate
        for window in range(SURGE_WINDOWS):
            kept = DECAY[steps, window]
            topic.observed[volume, window] = kept * topic.observed[volume, window] + 1e-12
            topic.expected[volume, window] *= kept
            topic.expected[volume, window] += rate * FILL[steps, window]


@kernel
def absorb(topic: State, now: int) -> None:
    fade(topic, now)
    topic.hour_observed += topic.new_volume[TOTAL]
    for volume in range(VOLUMES):
        topic.recent[now % (RECENT_HOURS * HOUR), volume] = topic.new_volume[volume]
        topic.since_observed[volume] += topic.new_volume[volume]
        for window in range(SURGE_WINDOWS):
            topic.observed[volume, window] += topic.new_volume[volume]
        topic.new_volume[volume] = 0.0


@kernel
def _mean_ratio(topic: State, window: int) -> float:
    """The mean of observed over expected: under 1, as each source's `high` is expected."""
    total = topic.burst_mean[window] + 0.9 * PRIOR_HOURS
    return float(total / (topic.burst_weight[window] + PRIOR_HOURS))


@kernel
def burstiness(topic: State, window: int) -> float:
    """About the squared coefficient of variation of the topic's rate."""
    total = topic.burst_sum[window] + PRIOR_BURST * PRIOR_HOURS
    variance = max(total / (topic.burst_weight[window] + PRIOR_HOURS), 0.0)
    return float(variance / max(_mean_ratio(topic, window), 0.3))


@kernel
def learn_hour(topic: State, hour: int) -> None:
    """Learn the topic's own rhythm and its burstiness from the hour that has ended."""
    usual, hours = topic.hour_expected, (topic.volume_at - topic.started) / HOUR + 1
    topic.recent_daily += (24 * topic.hour_observed - topic.recent_daily) / min(hours, 10 * 24)
    topic.usual_daily += (24 * topic.hour_observed - topic.usual_daily) / min(hours, 250 * 24)
    own_rhythm = 1.0 + topic.own_rhythm[hour]
    capped = min(topic.hour_observed, 4.0 * own_rhythm * usual + 2.0)
    topic.own_rhythm[hour] += 0.15 * (capped - own_rhythm * usual) / (usual + 1.0)
    for window in range(SURGE_WINDOWS):
        expected = topic.expected[TOTAL, window]
        if expected < 0.05:
            continue
        observed = min(topic.observed[TOTAL, window], 4.0 * expected + 4.0)
        mean = expected * _mean_ratio(topic, window)
        weight = 1.0 / (expected + 2.0) ** 2
        # Only counts above the mean: holes and holidays say nothing of how high it can go.
        squared = 2.0 * max(observed - mean, 0.0) ** 2 - 0.5 * mean
        topic.burst_sum[window] = KEPT_AN_HOUR * topic.burst_sum[window] + weight * squared
        topic.burst_mean[window] *= KEPT_AN_HOUR
        topic.burst_mean[window] += weight * expected * observed
        topic.burst_weight[window] *= KEPT_AN_HOUR
        topic.burst_weight[window] += weight * expected**2


@kernel
def plan_hour(topic: State, hour: int, now: int) -> None:
    """Scale the rates that the sources lead one to expect by the topic's own rhythm."""
    week, place = topic.own_rhythm, now // HOUR % RECENT_HOURS
    own_rhythm = 1.0 + max(week[(hour - 1) % WEEK_HOURS], week[hour], week[(hour + 1) % WEEK_HOURS])
    for volume in range(VOLUMES):
        topic.rate[volume] *= own_rhythm
        topic.recent_usual[place, volume] = topic.rate[volume]
    topic.recent[place * HOUR : (place + 1) * HOUR] = 0.0


@kernel
def deviance(observed: float, expected: float, burst: float) -> float:
    """Twice the log likelihood ratio of a negative binomial count: about a squared z.

    >>> round(deviance(30.0, 5.0, 0.1), 1)
    29.0
    """
    shape = 1.0 / burst
    pooled = (observed + shape) * math.log((observed + shape) / (expected + shape))
    return 2.0 * (observed * math.log(observed / expected) - pooled)


@kernel
def find(
    topic: State,
    overall: State,
    limits: State,
    penalty: float,
    first_week: bool,
    open_kind: int,
    found: State,
) -> None:
    """Put the topic's strongest surge in `found`, if it beats the score there.

    While an episode of `open_kind` lasts, a surge is measured from its level so far.
    """
    least = 3.0 if first_week or topic.volume_at - topic.started < WEEK else 2.0
    for window in range(SURGE_WINDOWS):
        total, usual = topic.observed[TOTAL, window], topic.expected[TOTAL, window]
        if total < 3.0 or total < 0.75 * least * usual:
            continue
        # The whole stream's burstiness is noise, and so is a busy topic's own. A small topic
        # that is far burstier than the stream is so because of real news, which should alert.
        common, own = burstiness(overall, window), burstiness(topic, window)
        busy = usual / (usual + 150.0)
        burst = LEAST_BURST + max(common * min(1.0, 1.6 * common / (own + 1e-9)) ** 3, busy * own)
        prominence = min(max((topic.recent_daily + 3.0) / (topic.usual_daily + 3.0), 0.5), 4.0)
        weight = prominence**PROMINENCE_POWER * BY_WINDOW[window]
        weight *= IF_SCHEDULED if topic.scheduled else 1.0
        for volume in range(VOLUMES):
            observed, expected = topic.observed[volume, window], topic.expected[volume, window]
            if open_kind:
                so_far = (topic.since_observed[volume] + 1.0) / (topic.since_expected[volume] + 1.0)
                # A small topic's first burst would otherwise hide the next day's.
                expected *= max(so_far * (0.5 + 0.5 * busy if open_kind == SURGE else 1.0), 1.0)
            expected += SLACK
            if observed < least * expected:
                continue
            # Ordinary variation of a few points in its share can double a rare class.
            share = topic.expected[volume, window] / usual
            variation = 0.0 if volume == TOTAL else busy * (SHARE_SD / share) ** 2
            evidence = deviance(COUNT_SCALE * observed, COUNT_SCALE * expected, burst + variation)
            score = weight * BY_VOLUME[volume] * evidence / (limits.surge[window] + penalty)
            if score > found.score:
                found.kind, found.measure, found.score = SURGE, volume, score
                found.sign, found.mood = 1, 0
                found.start = topic.volume_at - (RECENT_HOURS - 1) * HOUR
