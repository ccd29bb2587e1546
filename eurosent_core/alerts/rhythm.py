"""Each source's usual volume by hour of the week, and the silences that it makes implausible.

The profile is kept in UTC. Surges are judged against the highest of an hour and its two
neighbours, and silence against the lowest, so a change to or from summer time is neither.
"""

from eurosent_core.alerts.state import DAY, HOUR, WEEK_HOURS, State
from eurosent_core.kernels.arrays import kernel

SATURDAY = 5 * 24
PROFILE_WEEKS = 8.0
POOLING = 3.0  # the same hour on other weekdays (or weekend days) counts as this many weeks
SHORTEST_SILENCE = HOUR // 2
HOLE_STORIES = 10.0  # a quiet spell that missed this many may be a hole in the data
BATCH_STORIES = 10.0  # a backlog of this many may come all at once, as from a polled feed
CATCH_UP = 12 * HOUR
DORMANT = 30 * DAY  # a source that has been quiet for this long starts afresh


@kernel
def hour_of_week(now: int) -> int:
    """0 is Monday, 00:00 UTC."""
    return (now // HOUR + 72) % WEEK_HOURS


@kernel
def restart(source: State, model: int, now: int) -> None:
    """Begin to learn a source, or to learn it again. The shape of its week is kept."""
    source.active = source.partial_hour = True
    source.rhythm_known = source.in_surge_counts = False
    source.started, source.model = now, model
    source.level = 0.0


@kernel
def usual_at(source: State, hour: int) -> float:
    """Stories in this hour of the week, borrowing from other days while it is little known."""
    hour %= WEEK_HOURS
    stories = weeks = 0.0
    for other in range(hour % 24, WEEK_HOURS, 24):
        alike = (other < SATURDAY) == (hour < SATURDAY)
        weight = source.weeks_seen[other] * (1.0 if alike else 1e-3)
        stories += weight * source.profile[other]
        weeks += weight
    if weeks == 0.0:
        return 0.0
    own = source.weeks_seen[hour]
    return float((own * source.profile[hour] + POOLING * stories / weeks) / (own + POOLING))


@kernel
def _in_hole(source: State, now: int) -> bool:
    return bool(source.missed > HOLE_STORIES and now - source.quiet_since >= HOUR)


@kernel
def was_whole(source: State, now: int) -> bool:
    """Whether the source seems to have delivered throughout the hour."""
    return not (source.partial_hour or source.silent or _in_hole(source, now))


@kernel
def learn_hour(source: State, hour: int, stories: float, now: int) -> None:
    if source.rhythm_known:  # one wild hour must not become the rule
        stories = min(stories, 4.0 * source.high * max(source.level, 1.0) + 5.0)
    source.weeks_seen[hour] = min(source.weeks_seen[hour] + 1.0, PROFILE_WEEKS)
    source.profile[hour] += (stories - source.profile[hour]) / source.weeks_seen[hour]
    hours = min(max((now - source.started) / HOUR, 1.0), 14 * 24)
    source.stories_an_hour += (stories - source.stories_an_hour) / hours
    source.weekday_hours += hour < SATURDAY
    source.most_missed *= 1.0 - 1.0 / (60 * 24)


@kernel
def plan_hour(source: State, now: int) -> None:
    hour = hour_of_week(now)
    before, after = usual_at(source, hour - 1), usual_at(source, hour + 1)
    source.usual = usual_at(source, hour)
    source.high = max(before, source.usual, after)
    # An hour that has never been seen may be one in which the source always rests, as a wire
    # does at weekends. Only from Tuesday to Friday is the day before a guide.
    guide = hour - 24 if 24 <= hour < SATURDAY else hour
    known = source.weeks_seen[hour] > 0.0 or source.weeks_seen[guide] > 0.0
    source.low = min(before, source.usual, after) if known else 0.0
    # A weekend does not say how busy a weekday is, so weekday hours are needed.
    source.rhythm_known = source.weekday_hours >= 24 and now - source.started >= DAY
    source.partial_hour = source.paused
    source.in_surge_counts = source.rhythm_known and was_whole(source, now)


@kernel
def close_bucket(source: State, now: int, limit: float) -> bool:
    """Note whether anything came. True if a silence has just begun or ended."""
    was_silent = source.silent
    source.partial_hour |= source.paused
    if source.last_post == now:
        _note_posts(source, now)
    else:
        _note_quiet(source, now, limit)
    return bool(source.silent != was_silent)


@kernel
def _note_posts(source: State, now: int) -> None:
    """Work out how many of the bucket's stories a quiet spell had held back."""
    if source.silent or _in_hole(source, now):
        source.backlog_until = now + CATCH_UP
    source.after_pause = now >= source.backlog_until
    if source.after_pause and source.backlog < BATCH_STORIES:
        source.backlog = 0.0
    if not source.silent:
        source.most_missed = max(source.most_missed, source.missed)
    late = max(0.0, min(source.backlog, source.new_stories - source.high * source.level / HOUR))
    source.backlog = 0.0 if source.after_pause else source.backlog - late
    source.on_time_share = 1.0 - late / source.new_stories if late > 0.0 else 1.0
    source.missed = source.new_stories = 0.0
    source.silent, source.quiet_since = False, now + 1


@kernel
def _note_quiet(source: State, now: int, limit: float) -> None:
    source.backlog += 1.5 * source.high * source.level / HOUR
    if source.paused:
        source.backlog_until, source.quiet_since, source.missed = now + CATCH_UP, now + 1, 0.0
        return
    source.missed += source.low * source.level / HOUR
    if source.silent or source.minor or now + 1 - source.quiet_since < SHORTEST_SILENCE:
        return
    if source.missed >= max(limit, 2.0 * source.most_missed):
        source.silent = True
        # A source that often stops has to stop for longer each time.
        raised = min(source.missed, 1.5 * max(limit, source.most_missed))
        source.most_missed = max(source.most_missed, raised)
