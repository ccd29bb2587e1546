"""The compiled loop over buckets. It stops whenever there is something to tell.

A topic is only worked on in buckets in which it has stories, and once an hour. Where the loop
starts and stops leaves no trace in the state.
"""

import math

from eurosent_core.alerts import budget, episodes, hourly, rhythm, shifts, surges
from eurosent_core.alerts.state import (
    ALL,
    FREE,
    HOUR,
    MAX_EPISODES,
    SURGE,
    TONE,
    TOTAL,
    VOLUMES,
    State,
    States,
)
from eurosent_core.counting.counts import STORIES, Ints
from eurosent_core.kernels.arrays import kernel
from eurosent_core.records import NEGATIVE, NEUTRAL, POSITIVE

# Columns of `series_slots`, which has a row for each series. A series with no source is ignored.
SOURCE_SLOT, TOPIC_SLOT, MODEL = range(3)
GOOD, BAD, NEITHER = (STORIES.start + label for label in (POSITIVE, NEGATIVE, NEUTRAL))


@kernel
def watch_buckets(
    stream: State,
    limits: State,
    sources: States,
    topics: States,
    baselines: States,
    episode_slots: States,
    series_slots: Ints,
    buckets: Ints,
    series: Ints,
    values: Ints,
    row: int,
    now: int,
    until: int,
) -> tuple[int, int]:
    """Watch buckets from `now`, whose first row is `row`; return the next bucket and row.

    It returns early after a bucket in which an episode or a silence began or ended. The last
    of `episode_slots` holds the finding, and the others the open episodes.
    """
    moods, open_kind = _open_episodes(episode_slots)
    to_tell = False
    while now < until and not to_tell:
        first = row
        while row < len(buckets) and buckets[row] == now:
            slots = series_slots[series[row]]
            if slots[SOURCE_SLOT] >= 0 and slots[TOPIC_SLOT] == ALL:
                stories = values[row, GOOD] + values[row, BAD] + values[row, NEITHER]
                _arrive(sources, baselines, slots[SOURCE_SLOT], slots[MODEL], stories, now)
            row += 1

        active = False
        for slot in range(len(sources)):
            if sources[slot].active:
                active = True
                to_tell |= rhythm.close_bucket(sources[slot], now, limits.silence)
        if not active:
            now = min(buckets[row], until) if row < len(buckets) else until
            continue

        if first < row:
            for index in range(first, row):
                slots = series_slots[series[index]]
                slot, about = slots[SOURCE_SLOT], slots[TOPIC_SLOT]
                if slot < 0 or not sources[slot].active or sources[slot].model != slots[MODEL]:
                    continue
                source, baseline = sources[slot], baselines[slot, about]
                frozen = moods != 0 and source.started < stream.last_tone
                _count(stream, source, topics[about], baseline, values, index, frozen, now)
            _absorb(topics, episode_slots, moods, now)
            found = episode_slots[MAX_EPISODES]
            episodes.find(stream, limits, topics, now, moods, open_kind, found)
            if found.kind == SURGE:
                episodes.prefer_shift(stream, limits, topics[found.topic], moods, found)
            if found.kind != FREE and episodes.begin(
                stream, topics, baselines, episode_slots, now, moods != 0
            ):
                budget.spend(stream, limits, found.kind)
                to_tell = True

        now += 1
        if now % HOUR == 0:
            hourly.turn_hour(stream, sources, topics, baselines, now, moods != 0)
            budget.earn_hour(stream)
            for slot in range(MAX_EPISODES if open_kind else 0):
                episode = episode_slots[slot]
                if episode.kind != FREE and episodes.is_over(episode, topics[episode.topic], now):
                    episodes.finish(episode, topics, baselines, now)
                    to_tell = True
    return now, row


@kernel
def _open_episodes(episode_slots: States) -> tuple[int, int]:
    """The moods with an open episode, as bits; and TONE if there is one, else SURGE or FREE."""
    moods, surging = 0, False
    for slot in range(MAX_EPISODES):
        surging |= episode_slots[slot].kind == SURGE
        if episode_slots[slot].kind == TONE:
            moods |= shifts.WORSE if episode_slots[slot].mood < 0 else shifts.BETTER
    return moods, TONE if moods else SURGE if surging else FREE


@kernel
def _arrive(
    sources: States, baselines: States, slot: int, model: int, stories: int, now: int
) -> None:
    """Note a source's stories. A new model takes over an hour after the old one's last post."""
    source = sources[slot]
    if not source.active or (model != source.model and now - source.model_seen > HOUR):
        rhythm.restart(source, model, now)
        for place in range(baselines.shape[1]):
            baseline = baselines[slot, place]
            baseline.stories = baseline.predicted = 0.0
            baseline.labelled[:] = baseline.hour[:] = baseline.counted[:] = 0.0
    source.last_post = now
    if model == source.model:
        source.model_seen = now
        source.new_stories += stories
    else:
        source.partial_hour = True


@kernel
def _count(
    stream: State,
    source: State,
    topic: State,
    baseline: State,
    values: Ints,
    row: int,
    frozen: bool,
    now: int,
) -> None:
    positive, negative = float(values[row, GOOD]), float(values[row, BAD])
    stories = positive + negative + values[row, NEITHER]
    if stories <= 0.0:
        return
    if not topic.seen:
        topic.seen = True
        topic.started = topic.tone_at = topic.volume_at = now
        stream.topics_seen += 1
        stream.topics_penalty = 2.0 * math.log(max(stream.topics_seen - 1, 1))
    topic.last_story = now
    shifts.compare(topic, baseline, positive, negative, stories, frozen)
    for volume in range(VOLUMES):
        count = stories if volume == TOTAL else positive if volume == POSITIVE else negative
        baseline.hour[volume] += count if source.after_pause else source.on_time_share * count
        if source.in_surge_counts:
            topic.new_volume[volume] += source.on_time_share * count


@kernel
def _absorb(topics: States, episode_slots: States, moods: int, now: int) -> None:
    for slot in range(MAX_EPISODES if moods else 0):
        if episode_slots[slot].kind == TONE:
            episodes.follow(episode_slots[slot], topics[episode_slots[slot].topic])
    for slot in range(len(topics)):
        topic = topics[slot]
        if topic.seen and topic.last_story == now:
            shifts.absorb(topic, now)
            surges.absorb(topic, now)
