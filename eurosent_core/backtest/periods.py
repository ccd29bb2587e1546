"""Cut time into the periods of a series, and give each its change and its stories.

A period runs from one value of the series to the next, so the file's own rows are the
calendar: a weekend, a holiday or a missing row lengthens the next period, for the change
and for tone alike. A bucket that straddles a cut goes to the later period, which keeps
everything written after a close out of that close's tone.
"""

from calendar import monthrange
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Literal
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from eurosent_core.counting.counts import BUCKET_S, DAY_S, Ints, tone
from eurosent_core.errors import InputError
from eurosent_core.records import iso_time

Floats = NDArray[np.float64]
Frequency = Literal["daily", "monthly"]
Change = Literal["percent", "difference", "as-is"]

UNIT = {"daily": "session", "monthly": "month"}
FEWEST_PERIODS = {"daily": 30, "monthly": 20}
FEWEST_PAIRS = 12
# Midnight here is just before currency files begin their day, and before most exchanges open.
DAY_START_ZONE = "Europe/Berlin"
# A longer period is a hole in the file, and its change is not comparable with the others.
_LONGEST_S = {"daily": 10 * DAY_S, "monthly": 35 * DAY_S}
_SATURDAY = 5
_DATED_SHARE = 0.05
# If the usual change is this many times the smallest, a value rarely repeats by chance.
_FINE_TICKS = 100


def varies(values: Floats) -> bool:
    known = values[np.isfinite(values)]
    return len(known) >= FEWEST_PAIRS and bool(np.ptp(known) > 1e-9 * np.abs(known).max())


@dataclass(frozen=True)
class Timing:
    """When a row's value is set: at `close` on its day, or as day `cut_day` of its month ends.

    The rows dated `set_at_start` are the exception: theirs is set as their day or month begins.
    """

    frequency: Frequency = "daily"
    close: time = time(17, 30)
    zone: str = "Europe/Berlin"
    cut_day: int = 31
    set_at_start: frozenset[date] = frozenset()
    is_average: bool = False

    def cut(self, day: date) -> int:
        """
        >>> [iso_time(Timing().cut(date(2012, month, 2))) for month in (1, 7)]
        ['2012-01-02T16:30:00Z', '2012-07-02T15:30:00Z']
        >>> iso_time(Timing("monthly", zone="UTC").cut(date(2012, 2, 1)))
        '2012-03-01T00:00:00Z'
        """
        close = self.close
        if day in self.set_at_start:
            first = day.replace(day=1) if self.frequency == "monthly" else day
            return int(datetime.combine(first, time(), ZoneInfo(DAY_START_ZONE)).timestamp())
        if self.frequency == "monthly":
            last = min(self.cut_day, monthrange(day.year, day.month)[1])
            day, close = day.replace(day=last) + timedelta(days=1), time()
        return int(datetime.combine(day, close, ZoneInfo(self.zone)).timestamp())


@dataclass(frozen=True)
class Stories:
    """Stories by class in the five-minute buckets that start at the sorted `times`."""

    times: Ints
    by_class: Ints

    def without(self, part: "Stories") -> "Stories":
        rest = self.by_class.copy()
        np.subtract.at(rest, np.searchsorted(self.times, part.times), part.by_class)
        return Stories(self.times, np.maximum(rest, 0))

    def bare_dates(self, zone: tzinfo) -> Ints:
        """The buckets at midnight, in UTC or `zone`, if they hold too many stories to be real.

        Such stories come from posts that had a date but no time.
        """
        first, last = (datetime.fromtimestamp(self.times[end], zone).date() for end in (0, -1))
        days = (first + timedelta(days) for days in range((last - first).days + 1))
        local = [datetime.combine(day, time(), zone).timestamp() for day in days]
        at_midnight = (self.times % DAY_S == 0) | np.isin(self.times, local)
        weights = self.by_class.sum(axis=1)
        by_clock = np.bincount(self.times[~at_midnight] % DAY_S, weights[~at_midnight])
        usual = np.median(by_clock[by_clock > 0]) if by_clock.any() else 0
        least = min(max(2 * usual, _DATED_SHARE * weights.sum()), weights.sum() / 2)
        return self.times.compress(at_midnight & (weights[at_midnight].sum() > least))

    def a_day_later(self, at: Ints) -> "Stories":
        """The same, with the buckets that start at these times moved to the end of their day."""
        moved = self.times + DAY_S * np.isin(self.times, at)
        times, rows = np.unique(moved, return_inverse=True)
        by_class = np.zeros((len(times), 3), dtype=np.int64)
        np.add.at(by_class, rows, self.by_class)
        return Stories(times, by_class)


@dataclass(frozen=True)
class Periods:
    """Period i is `starts[i]` to `ends[i]`. `changes` is NaN across a hole in the series."""

    frequency: Frequency
    dates: list[date]
    starts: Ints
    ends: Ints
    levels: Floats
    changes: Floats
    is_average: bool = False

    def __len__(self) -> int:
        return len(self.dates)

    def index_of(self, times: Ints) -> Ints:
        """The period that holds each time, or -1."""
        index = np.searchsorted(self.ends, times, side="right")
        return np.where((times >= self.starts[0]) & (index < len(self)), index, -1)

    def count(self, stories: Stories, blind_s: int = 0) -> Ints:
        """Stories by period and class, leaving out the last `blind_s` seconds of each."""
        last_moments = stories.times + BUCKET_S - 1
        index = self.index_of(last_moments)
        kept = (index >= 0) & (last_moments < self.ends[index] - blind_s)
        counts = np.zeros((len(self), 3), dtype=np.int64)
        np.add.at(counts, index[kept], stories.by_class[kept])
        return counts

    def tone(self, stories: Stories, blind_s: int = 0) -> Floats:
        """NaN for a period with no story: a gap in the archive is not a neutral day."""
        return tone(self.count(stories, blind_s))

    def shared_with(self, stories: Stories) -> "Periods":
        """From the first period with a story to the last. Too few is an error."""
        held = np.flatnonzero(self.count(stories).any(axis=1))
        if self.frequency == "monthly":  # a few days at an archive's edge are not a month
            middles = (self.starts[held] + self.ends[held]) // 2
            held = held[(middles >= stories.times[0]) & (middles <= stories.times[-1] + DAY_S)]
        usable, fewest = np.isfinite(self.changes[held]).sum(), FEWEST_PERIODS[self.frequency]
        if usable < fewest:
            first, last = (iso_time(stories.times[end])[:10] for end in (0, -1))
            raise InputError(
                f"The archive ({first} to {last}) and the series ({self.dates[0]} to "
                f"{self.dates[-1]}) share {usable} {UNIT[self.frequency]}s with both stories and "
                f"a change, and a backtest needs {fewest}. Give files that overlap for longer."
            )
        span = slice(held[0], held[-1] + 1)
        starts, ends = self.starts[span], self.ends[span]
        levels, changes = self.levels[span], self.changes[span]
        return Periods(
            self.frequency, self.dates[span], starts, ends, levels, changes, self.is_average
        )


def _sessions(dates: Sequence[date], values: Sequence[float], change: Change) -> Sequence[int]:
    """The rows of days with trading: some exports repeat the last value on all the others.

    If a holiday counted as a session, its news would seem to predict the next day's move.
    """
    steps = np.abs(np.diff(values))
    moves = steps[steps > 0]
    is_fine = change != "as-is" and len(moves) and np.median(moves) > _FINE_TICKS * moves.min()
    return [
        row
        for row, day in enumerate(dates)
        if row == 0 or steps[row - 1] or (day.weekday() < _SATURDAY and not is_fine)
    ]


def periods_of(
    dates: Sequence[date], values: Sequence[float], timing: Timing, change: Change
) -> Periods:
    """`percent` is 100 times the change in the logarithm; `as-is` is for a series of changes."""
    rows = range(len(dates)) if timing.frequency == "monthly" else _sessions(dates, values, change)
    # Of two rows in one month, as when a download ends with today's quote, the later stands.
    row_at = {timing.cut(dates[row]): row for row in rows}
    if len(row_at) < 2:
        raise InputError("The series has one value, so it has no change. Give a longer series.")
    # A late close can fall after the next day's start, but periods must not overlap.
    cuts = np.minimum.accumulate(np.array(list(row_at), dtype=np.int64)[::-1])[::-1]
    levels = np.array([values[row] for row in row_at.values()], dtype=np.float64)
    if change == "percent" and levels.min() <= 0:
        raise InputError(
            f"The series reaches {levels.min():g}, so it has no change in per cent. "
            "Use --change difference."
        )
    if change == "as-is":
        changes = levels[1:].copy()
    else:
        changes = np.diff(100 * np.log(levels) if change == "percent" else levels)
    changes[np.diff(cuts) > _LONGEST_S[timing.frequency]] = np.nan
    kept_dates = [dates[row] for row in row_at.values()]
    return Periods(
        timing.frequency,
        kept_dates[1:],
        cuts[:-1],
        cuts[1:],
        levels[1:],
        changes,
        timing.is_average,
    )
