"""Ways to build and bend simulated counts."""

import numpy as np

from benchmarks.alerts_streams import MONDAY, PER_DAY
from eurosent_core.counting.counts import DAY_S, Counts, sum_by


def at(day):
    return MONDAY + round(day * DAY_S)


def during(days, first, last, inside, outside=0.0):
    """One value for each bucket of `days`."""
    day = np.arange(days * PER_DAY) / PER_DAY
    return np.where((day >= first) & (day < last), inside, outside)


def keep(counts, rows):
    return Counts(counts.times[rows], counts.series[rows], counts.values[rows], counts.names)


def between(counts, start, end):
    return keep(counts, (counts.times >= start) & (counts.times < end))


def without(counts, start, end):
    return keep(counts, (counts.times < start) | (counts.times >= end))


def moved(counts, times):
    return Counts(*sum_by(times, counts.series, counts.values), counts.names)


def merged(*parts):
    """Like a store's answer, it names only the series that have rows."""
    named = [part.names[index] for part in parts for index in part.series.tolist()]
    place = {name: index for index, name in enumerate(sorted(set(named)))}
    times = np.concatenate([part.times for part in parts])
    values = np.concatenate([part.values for part in parts])
    series = np.array([place[name] for name in named], dtype=np.int64)
    return Counts(*sum_by(times, series, values), list(place))


def no_examples(start, end):
    return []
