"""One alert an episode: when a finding opens one, and when it is over.

While a tone episode is open the baselines are frozen. Otherwise they would follow the shift, and
the return to normal would alert as a shift the other way. A level that lasts a week is normal.
"""

from eurosent_core.alerts import budget, noise, shifts, surges
from eurosent_core.alerts.state import (
    ALL,
    DAY,
    FREE,
    HOUR,
    MAX_EPISODES,
    SHARES,
    SURGE,
    SURGE_WINDOWS,
    TONE,
    TOTAL,
    VOLUMES,
    WEEK,
    State,
    States,
)
from eurosent_core.kernels.arrays import kernel

SHORTEST, LONGEST = 2 * HOUR, WEEK
COOLDOWN = 6 * HOUR  # no surge this soon after an alert, and no shift this soon after a shift
# For this long after an alert, the next needs more evidence. It is a little under a day, or
# news that returns each morning would alert later each day.
SAME_NEWS = 22 * HOUR
REPEAT_SCORE = 1.8  # the score that a surge needs within that time
SCORE_AMID_SURGE = 0.5  # the score that a shift needs on a topic that has just surged
RECOVERED = 6.0  # log likelihood ratio for "back to normal" against "still shifted"
CALM = 1.3  # a surge is over below this multiple of the usual volume
TWO_HOUR_WINDOW = 3  # its index in TONE_HALF_LIVES


@kernel
def find(
    stream: State, limits: State, topics: States, now: int, moods: int, open_kind: int, found: State
) -> None:
    """Leave in `found` this bucket's strongest tone shift or, if none, its strongest surge."""
    since = now - stream.last_alert
    found.kind, found.score = FREE, 1.0
    if since < SAME_NEWS:
        found.score += 1.5 * budget.surge_frequency(stream)
    if now - stream.last_tone >= COOLDOWN:
        for slot in range(len(topics)):
            topic, score = topics[slot], found.score
            if topic.seen and topic.last_story == now:
                penalty = budget.tone_penalty(stream, slot != ALL)
                shifts.find(topic, limits, int(slot != ALL), penalty, moods, found)
                if found.score > score:
                    found.topic = slot
    if found.kind == FREE and since >= COOLDOWN:
        found.score = REPEAT_SCORE if since < SAME_NEWS else 1.0
        penalty, first_week = budget.surge_penalty(stream), stream.first_week > 0
        for slot in range(len(topics)):
            topic, score = topics[slot], found.score
            if topic.seen and topic.last_story == now and now - topic.started > DAY:
                surges.find(topic, topics[ALL], limits, penalty, first_week, open_kind, found)
                if found.score > score:
                    found.topic = slot


@kernel
def prefer_shift(stream: State, limits: State, topic: State, moods: int, found: State) -> None:
    """If the surging topic's tone is shifting too, report the shift, so that it pages only once.

    This replaces an alert and adds none, so less evidence will do.
    """
    single = found.topic != ALL
    found.score = SCORE_AMID_SURGE + 1.5 * budget.surge_frequency(stream)
    shifts.find(topic, limits, int(single), budget.tone_penalty(stream, single), moods, found)


@kernel
def begin(
    stream: State, topics: States, baselines: States, episodes: States, now: int, frozen: bool
) -> bool:
    """Give the finding, which is the last of `episodes`, a slot. False if none is free."""
    found, place = episodes[MAX_EPISODES], 0
    while place < MAX_EPISODES and episodes[place].kind != FREE:
        place += 1
    if place == MAX_EPISODES:
        return False
    found.opened, found.recovery = now, 0.0
    earliest = (stream.last_tone if found.kind == TONE else stream.last_alert) + 1
    found.start = min(max(found.start, earliest, topics[found.topic].started), now)
    episodes[place] = found
    stream.last_alert = now
    if found.kind == TONE:
        stream.last_tone = now
    for slot in range(len(topics)):
        topic = topics[slot]
        topic.since_observed[:] = topic.since_expected[:] = 0.0
        if found.kind == TONE:
            if not frozen:
                shifts.unlearn(topic, baselines, slot, found.mood)
            topic.since_stories = topic.since_excess[:] = 0.0
    return True


@kernel
def follow(episode: State, topic: State) -> None:
    """Weigh the current bucket as evidence that a tone episode is over (Page's CUSUM)."""
    share = episode.measure
    size = min(abs(episode.after - episode.before), 0.2)
    shortfall = 0.4 * size * topic.new_stories - episode.sign * topic.new_excess[share]
    # Shares vary by themselves, so even a huge bucket counts as at most 25 stories.
    worth = 1.0 / (1.0 + topic.new_stories / 25.0)
    scale = max(1.0, noise.learnt_scale(topic, share, TWO_HOUR_WINDOW))
    per_story = 0.22 * noise.clumping(topic) * scale
    episode.recovery = max(0.0, episode.recovery + worth * size * shortfall / per_story)


@kernel
def is_over(episode: State, topic: State, now: int) -> bool:
    age = now - episode.opened
    if age < SHORTEST or age >= LONGEST:
        return bool(age >= LONGEST)
    if episode.kind == TONE:
        return bool(episode.recovery > RECOVERED)
    window = SURGE_WINDOWS - 1
    return bool(topic.observed[TOTAL, window] < CALM * topic.expected[TOTAL, window] + 1.0)


@kernel
def finish(episode: State, topics: States, baselines: States, now: int) -> None:
    for slot in range(len(topics)):
        topic = topics[slot]
        if episode.kind == TONE:
            shifts.clear(topic, episode.mood)
        if now - episode.opened >= LONGEST:
            _accept_as_normal(episode.kind, topic, baselines, slot)
    episode.kind = FREE


@kernel
def _accept_as_normal(kind: int, topic: State, baselines: States, slot: int) -> None:
    if kind == SURGE:  # let the level that lasted outweigh the old one
        for source in range(len(baselines)):
            baseline = baselines[source, slot]
            baseline.predicted *= 0.05
            for volume in range(VOLUMES):
                baseline.counted[volume] *= 0.05
        return
    for share in range(SHARES):
        offset = topic.since_excess[share] / (topic.since_stories + 30.0)
        topic.since_excess[share] = 0.0
        for source in range(len(baselines)):
            shifts.move(baselines[source, slot], share, offset)
