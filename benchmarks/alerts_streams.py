"""Simulated streams with everything that should not alert, and shifts planted in them."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from eurosent_core.alerts.watcher import Watcher
from eurosent_core.counting.counts import BUCKET_S, DAY_S, HOUR_S, Counts, Series
from eurosent_core.records import ALL_TOPICS

MONDAY = 1_704_067_200  # 2024-01-01
PER_HOUR = HOUR_S // BUCKET_S
PER_DAY = DAY_S // BUCKET_S


@dataclass(frozen=True)
class World:
    """What a stream is like when nothing happens."""

    stories_a_day: float
    negative: float = 0.3
    positive: float = 0.4  # of the stories that are not negative
    stray: float = 0.03  # standard deviation of each share
    stray_hours: float = 6.0
    drift: float = 0.04  # the swing of the negative share over months
    daily: float = 0.6  # the swing of the volume over the day, 0 to 1
    weekend: float = 0.6
    burst: float = 0.3  # standard deviation of the log of the volume
    burst_hours: float = 1.0
    topic_burst: float = 0.15  # the same for each topic on its own, over six hours
    clumping: float = 1.0  # variance of a bucket's negative count over the binomial's, at most
    topics: int = 8
    first_day: int = 0

    @classmethod
    def drawn(cls, stories_a_day, seed):
        rng = np.random.default_rng(seed)
        return cls(
            stories_a_day,
            negative=rng.uniform(0.15, 0.45),
            positive=rng.uniform(0.2, 0.7),
            stray_hours=(2, 12, 4, 8, 6)[seed % 5],
            drift=rng.uniform(0.02, 0.06),
            daily=rng.uniform(0.3, 0.95),
            weekend=rng.uniform(0.3, 1.0),
            burst=rng.uniform(0.1, 0.6),
            burst_hours=rng.choice([0.1, 1, 3, 12]),
            clumping=rng.choice([1.0, 1.6, 2.6]),
            topics=(1, 8, 2, 27)[seed % 4],
            first_day=int(rng.integers(7)),
        )


def wander(rng, buckets, hours):
    """An Ornstein–Uhlenbeck process of variance 1."""
    kept = np.exp(-1 / (hours * PER_HOUR))
    steps = rng.standard_normal(buckets) * np.sqrt(1 - kept**2)
    steps[0] = rng.standard_normal()
    return lfilter([1], [1, -kept], steps)


def simulate(world, days, seed=0, shift=0.0, boost=1.0, source="sim", model="m"):
    """Counts for `days`. `shift` adds to the negative share and `boost` multiplies the volume;
    each is a number or has one for each bucket."""
    rng = np.random.default_rng([seed, 1])
    buckets = days * PER_DAY
    day = world.first_day + np.arange(buckets) / PER_DAY
    local = day + ((day % 364 >= 90) & (day % 364 < 300)) / 24  # summer time
    rate = 1 + world.daily * np.sin(2 * np.pi * (local - 0.3))
    rate *= np.where(local % 7 >= 5, world.weekend, 1.0)
    rate *= np.exp(world.burst * wander(rng, buckets, world.burst_hours))
    rate *= np.exp(0.2 * np.sin(2 * np.pi * (day / 240 + rng.random())))
    rate *= boost * world.stories_a_day / PER_DAY / rate.mean()
    negative = world.negative + world.stray * wander(rng, buckets, world.stray_hours) + shift
    negative += world.drift * np.sin(2 * np.pi * (day / rng.uniform(120, 365) + rng.random()))
    negative = negative.clip(0.01, 0.99)
    if world.clumping > 1:
        firmness = np.maximum(rate / (world.clumping - 1), 2.0)
        negative = rng.beta(negative * firmness, (1 - negative) * firmness)
    positive = world.positive + world.stray * wander(rng, buckets, world.stray_hours)

    mix = 1 / np.arange(1, world.topics + 1)
    totals = np.zeros((buckets, 1 + world.topics, 3), dtype=np.int64)
    for topic, part in enumerate(mix / mix.sum(), start=1):
        own = np.exp(world.topic_burst * wander(rng, buckets, 6)) if world.topics > 1 else 1
        stories = rng.poisson(rate * part * own)
        bad = rng.binomial(stories, negative)
        good = rng.binomial(stories - bad, positive.clip(0, 1))
        totals[:, topic] = np.column_stack((good, bad, stories - bad - good))
    totals[:, 0] = totals.sum(axis=1)

    bucket, series = np.nonzero(totals.any(axis=2))
    stories = totals[bucket, series]
    times = MONDAY + world.first_day * DAY_S + bucket * BUCKET_S
    topics = [ALL_TOPICS, *(f"t{topic:02}" for topic in range(world.topics))]
    names = [Series(source, model, topic) for topic in topics]
    return Counts(times, series, np.hstack((stories, stories)), names)


def plant(days, first_day, every_days, lasting_days, seed=0):
    """The first bucket of each planted episode, at any hour, and a mask of all their buckets."""
    starts = np.arange(first_day, days - lasting_days - 1, every_days) * PER_DAY
    starts += np.random.default_rng([seed, 2]).integers(PER_DAY, size=len(starts))
    inside = np.zeros(days * PER_DAY, dtype=bool)
    for start in starts:
        inside[start : start + lasting_days * PER_DAY] = True
    return starts, inside


def watch(counts, alerts_per_year=12, gaps=()):
    """Each alert once, as it stood at the end of the counts."""
    watcher = Watcher(counts.times[0], alerts_per_year)
    alerts = watcher.advance(counts, counts.times[-1] + BUCKET_S, gaps, lambda start, end: [])
    return list({alert.id: alert for alert in alerts}.values())
