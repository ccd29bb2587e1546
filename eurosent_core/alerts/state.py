"""What the watcher remembers, as NumPy records that compiled code changes in place.

Times here are bucket numbers (Unix seconds / 300), and a threshold is a squared z-score. A
record of zeros is a source or topic that has not been seen. Fields are stored by position, so
a change to their order or type needs a new `memory.VERSION`.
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
KEPT_AN_HOUR = 1.0 - 1.0 / (90 * 24)  # noise and burstiness are learnt over about 90 days

# Half-lives of the exponential windows, in buckets.
TONE_HALF_LIVES = np.array([1.0, 3, 9, 2 * HOUR, 5 * HOUR, 12 * HOUR, 30 * HOUR, 3 * DAY])
SURGE_HALF_LIVES = np.array([3.0, HOUR, 4 * HOUR])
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
    rhythm_known=FLAG,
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
    level=REAL,  # its recent volume, as a multiple of the profile
    stories_an_hour=REAL,  # over the last two weeks
    missed=REAL,  # stories expected since the last post
    most_missed=REAL,  # the highest that `missed` has been lately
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
    # How far the real variance exceeds the binomial one: see `noise`.
    clump_sum=REAL,
    clump_weight=REAL,
    last_offset=REAL,  # of the negative share, in the latest bucket with stories
    last_variance=REAL,
    noise_sum=(REAL, (SHARES, TONE_WINDOWS)),
    recent_noise=(REAL, (SHARES, TONE_WINDOWS)),  # its latest part, which `unlearn` removes
    noise_hours=(REAL, (TONE_WINDOWS,)),
    # The current streak above or below the baseline, which gives a shift's start and size.
    streak=(REAL, (SHARES, 2)),
    streak_start=(TIME, (SHARES, 2)),
    streak_stories=(REAL, (SHARES, 2)),
    streak_excess=(REAL, (SHARES, 2)),
    # Surge windows.
    volume_at=TIME,
    observed=(REAL, (VOLUMES, SURGE_WINDOWS)),
    expected=(REAL, (VOLUMES, SURGE_WINDOWS)),
    rate=(REAL, (VOLUMES,)),  # stories expected a bucket, going by the sources' `high`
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
    own_rhythm=(SHORT_REAL, (WEEK_HOURS,)),  # 0.5: half more than its sources' rhythm gives
    # Ring buffers of the last hours, from which a surge is described.
    recent=(SHORT_REAL, (RECENT_HOURS * HOUR, VOLUMES)),
    recent_usual=(SHORT_REAL, (RECENT_HOURS, VOLUMES)),
)

# An open episode, or a finding: the strongest candidate for one in the current bucket.
EPISODE = _layout(
    kind=INT,
    topic=INT,
    measure=INT,  # which share or volume
    sign=INT,  # 1 if that rose, -1 if it fell
    mood=INT,  # 1 if the tone got better, -1 if worse
    start=TIME,
    opened=TIME,
    score=REAL,  # evidence divided by its threshold: above 1 it alerts
    before=REAL,  # the share, in a tone shift
    after=REAL,
    recovery=REAL,  # evidence that a tone shift is over
)

STREAM = _layout(
    topics_seen=INT,
    topics_penalty=REAL,  # added to a single topic's threshold, as the topics share one budget
    first_week=FLAG,  # a source's rhythm is known, but not yet for every day of the week
    last_alert=TIME,
    last_tone=TIME,
    recent_surges=REAL,  # over about 120 days
    overspend=REAL,  # added to thresholds; below 0 it is budget saved, and adds nothing
)

# What follows from the budget. It is never stored, so the budget can change between runs.
LIMITS = _layout(
    tone=(REAL, (2, SHARES, TONE_WINDOWS)),  # for "all", then for another topic
    surge=(REAL, (SURGE_WINDOWS,)),
    silence=REAL,  # how many stories a source must have missed
    alert_cost=REAL,  # what one alert adds to `overspend`
)


def decay_table(half_lives: NDArray[np.float64]) -> NDArray[np.float64]:
    """Row i holds what is left of each window after i buckets, up to an hour."""
    return np.asarray(0.5 ** (np.arange(HOUR + 1)[:, None] / half_lives))
