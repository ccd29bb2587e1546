"""What the watcher remembers, as NumPy records that compiled code changes in place.

Times here are bucket numbers (Unix seconds / 300). A record of zeros is a source or topic
that has not been seen, and it affects nothing. These layouts are the stored format: a
change to one needs a new `memory.VERSION`.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from eurosent_core.counting.counts import BUCKET_S, HOUR_S

State: TypeAlias = Any  # one element of a structured array; NumPy cannot type its fields
States: TypeAlias = NDArray[Any]

HOUR = HOUR_S // BUCKET_S
DAY = 24 * HOUR
WEEK = 7 * DAY
WEEK_HOURS = 168
RECENT_HOURS = 10

# Half-lives of the exponential windows, in buckets.
TONE_HALF_LIVES = np.array(
    [1, 3, 9, 2 * HOUR, 5 * HOUR, 12 * HOUR, 30 * HOUR, 3 * DAY], dtype=float
)
SURGE_HALF_LIVES = np.array([3, HOUR, 4 * HOUR], dtype=float)
TONE_WINDOWS = len(TONE_HALF_LIVES)
SURGE_WINDOWS = len(SURGE_HALF_LIVES)

# Shares are indexed by POSITIVE and NEGATIVE; volumes by those two and TOTAL.
SHARES, VOLUMES, TOTAL = 2, 3, 2
RISE, FALL = 0, 1
FREE, TONE, SURGE = 0, 1, 2
ALL = 0  # the slot of the topic "all"
MAX_EPISODES = 12

# Flags are as wide as the rest, so that no record has padding, whose bytes would be arbitrary.
FLAG = INT = TIME = "<i8"
REAL, SHORT_REAL = "<f8", "<f4"


def _layout(**fields: str | tuple[str, tuple[int, ...]]) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


SOURCE = _layout(
    active=FLAG,
    paused=FLAG,  # inside a gap
    silent=FLAG,
    partial_hour=FLAG,  # this hour's counts are not fit to learn from
    rhythm_known=FLAG,  # its rhythm is known
    in_surge_counts=FLAG,  # its stories count towards surges in this hour
    minor=FLAG,  # too small a part of the stream for its quiet spells to alert
    started=TIME,
    model=INT,
    model_seen=TIME,
    last_post=TIME,
    quiet_since=TIME,
    weekday_hours=INT,
    profile=(SHORT_REAL, (WEEK_HOURS,)),  # mean stories in each hour of the week
    weeks_seen=(SHORT_REAL, (WEEK_HOURS,)),
    usual=REAL,  # this hour's profile, and the highest and lowest of it and its neighbours
    high=REAL,
    low=REAL,
    level=REAL,  # recent volume against the profile
    stories_an_hour=REAL,  # stories an hour over the last weeks
    missed=REAL,  # stories expected since the last post
    most_missed=REAL,  # the most that a recent quiet spell missed
    backlog=REAL,  # stories that a catch-up may still bring
    backlog_until=TIME,
    new_stories=REAL,  # stories in the current bucket
    on_time_share=REAL,  # the part of them that is not catch-up
    after_pause=FLAG,  # they came after a short pause, as from a feed that is polled
)

# One topic of one source.
BASELINE = _layout(
    stories=REAL,
    labelled=(REAL, (SHARES,)),
    hour=(REAL, (VOLUMES,)),
    counted=(REAL, (VOLUMES,)),  # stories in the last weeks
    predicted=REAL,  # what the source's profile gave for the same hours, on all topics
)

TOPIC = _layout(
    seen=FLAG,
    scheduled=FLAG,  # its surges mostly follow a calendar
    started=TIME,
    last_story=TIME,
    # The current bucket.
    new_stories=REAL,
    new_excess=(REAL, (SHARES,)),
    new_variance=(REAL, (SHARES,)),
    new_volume=(REAL, (VOLUMES,)),
    # Tone windows: stories, their excess over the sources' baselines, its binomial variance.
    tone_at=TIME,
    stories=(REAL, (TONE_WINDOWS,)),
    excess=(REAL, (SHARES, TONE_WINDOWS)),
    variance=(REAL, (SHARES, TONE_WINDOWS)),
    usual_share=(REAL, (SHARES,)),
    # How much noisier than that they are.
    clump_sum=REAL,
    clump_weight=REAL,
    last_offset=REAL,  # of the negative share, in the latest bucket with stories
    last_variance=REAL,
    noise_sum=(REAL, (SHARES, TONE_WINDOWS)),
    recent_noise=(REAL, (SHARES, TONE_WINDOWS)),  # the part of it that an alert takes back
    noise_hours=(REAL, (TONE_WINDOWS,)),
    # The current run above or below the baseline, which dates a shift and sizes it.
    streak=(REAL, (SHARES, 2)),
    streak_start=(TIME, (SHARES, 2)),
    streak_stories=(REAL, (SHARES, 2)),
    streak_excess=(REAL, (SHARES, 2)),
    # Surge windows.
    volume_at=TIME,
    observed=(REAL, (VOLUMES, SURGE_WINDOWS)),
    expected=(REAL, (VOLUMES, SURGE_WINDOWS)),
    rate=(REAL, (VOLUMES,)),  # stories a bucket, at the high edge of the profile
    hour_observed=REAL,
    hour_expected=REAL,
    burst_sum=(REAL, (SURGE_WINDOWS,)),
    burst_mean=(REAL, (SURGE_WINDOWS,)),
    burst_weight=(REAL, (SURGE_WINDOWS,)),
    recent_daily=REAL,  # stories a day, over ten days and over eight months
    usual_daily=REAL,
    # Since the latest alert: the level that a fresh shock must stand out from.
    since_stories=REAL,
    since_excess=(REAL, (SHARES,)),
    since_observed=(REAL, (VOLUMES,)),
    since_expected=(REAL, (VOLUMES,)),
    own_rhythm=(SHORT_REAL, (WEEK_HOURS,)),  # its own rhythm on top of its sources', less one
    # Rings of the last hours, from which a surge is described.
    recent=(SHORT_REAL, (RECENT_HOURS * HOUR, VOLUMES)),
    recent_usual=(SHORT_REAL, (RECENT_HOURS, VOLUMES)),
)

# A finding, or the open episode that it became.
EPISODE = _layout(
    kind=INT,
    topic=INT,
    measure=INT,  # which share or volume
    sign=INT,  # of the change in that measure
    mood=INT,  # of the change in tone
    start=TIME,
    opened=TIME,
    score=REAL,  # evidence over its threshold: above 1 it alerts
    before=REAL,  # the share, in a tone shift
    after=REAL,
    recovery=REAL,
)

STREAM = _layout(
    topics_seen=INT,
    topics_penalty=REAL,  # added to a single topic's threshold, as the topics share one budget
    first_week=FLAG,  # a source's rhythm is known, but not yet for every day of the week
    last_alert=TIME,
    last_tone=TIME,
    recent_surges=REAL,  # surges in the last months
    overspend=REAL,  # added to squared thresholds while above 0; below 0 it is savings
)

# What follows from the budget. It is never stored, so the budget can change between runs.
LIMITS = _layout(
    tone=(REAL, (2, SHARES, TONE_WINDOWS)),  # squared z: for "all", then for another topic
    surge=(REAL, (SURGE_WINDOWS,)),
    silence=REAL,  # missed stories
    alert_cost=REAL,  # in restraint
)


def decay_table(half_lives: NDArray[np.float64]) -> NDArray[np.float64]:
    """Row i holds what is left of each window after i buckets, up to an hour."""
    return np.asarray(0.5 ** (np.arange(HOUR + 1)[:, None] / half_lives))
