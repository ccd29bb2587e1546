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
    SHARES,
    SURGE,
    TONE,
    TOTAL,
    VOLUMES,
    Record,
    Records,
)
from eurosent_core.counting.counts import STORIES, Ints
from eurosent_core.kernels.arrays import kernel
from eurosent_core.records import NEGATIVE, NEUTRAL, POSITIVE

# Columns of `places`, which has a row for each series. A series with no source is ignored.
SOURCE_SLOT, TOPIC_SLOT, MODEL = range(3)
GOOD, BAD, NEITHER = (STORIES.start + label for label in (POSITIVE, NEGATIVE, NEUTRAL))


@kernel
def fold(
    shared: Record,
    limits: Record,
    sources: Records,
    topics: Records,
    cells: Records,
    slots: Records,
    places: Ints,
    buckets: Ints,
    series: Ints,
    values: Ints,
    row: int,
    now: int,
    until: int,
) -> tuple[int, int]:
    """Fold buckets from `now`, whose first row is `row`; return the next bucket and row.

    It returns early after a bucket in which an episode or a silence began or ended. `slots`
    holds the open episodes, and then a finding.
    """
    moods, ongoing = _open_episodes(slots)
    news = False
    while now < until and not news:
        first = row
        while row < len(buckets) and buckets[row] == now:
            place = series[row]
            if places[place, SOURCE_SLOT] >= 0 and places[place, TOPIC_SLOT] == ALL:
                stories = values[row, GOOD] + values[row, BAD] + values[row, NEITHER]
                _arrive(
                    sources, cells, places[place, SOURCE_SLOT], places[place, MODEL], stories, now
                )
            row += 1

        awake = False
        for slot in range(len(sources)):
            if sources[slot].awake:
                awake = True
                news |= rhythm.close_bucket(sources[slot], now, limits.silence)
        if not awake:
            now = min(buckets[row], until) if row < len(buckets) else until
            continue

        if first < row:
            for index in range(first, row):
                place = series[index]
                slot, about = places[place, SOURCE_SLOT], places[place, TOPIC_SLOT]
                if (
                    slot < 0
                    or not sources[slot].awake
                    or sources[slot].model != places[place, MODEL]
                ):
                    continue
                source, cell = sources[slot], cells[slot, about]
                held = moods != 0 and source.born < shared.last_tone
                _count(shared, source, topics[about], cell, values, index, held, now)
            _absorb(topics, slots, moods, now)
            found = slots[MAX_EPISODES]
            episodes.find(shared, limits, topics, now, moods, ongoing, found)
            if found.kind == SURGE:
                episodes.prefer_shift(shared, limits, topics[found.topic], moods, found)
            if found.kind != FREE and episodes.begin(shared, topics, cells, slots, now, moods != 0):
                budget.spend(shared, limits, found.kind)
                news = True

        now += 1
        if now % HOUR == 0:
            hourly.turn_hour(shared, sources, topics, cells, now, moods != 0)
            budget.earn_hour(shared)
            for slot in range(MAX_EPISODES if ongoing else 0):
                episode = slots[slot]
                if episode.kind != FREE and episodes.is_over(episode, topics[episode.topic], now):
                    episodes.finish(episode, topics, cells, now)
                    news = True
    return now, row


@kernel
def _open_episodes(slots: Records) -> tuple[int, int]:
    """The moods that have an open episode, and TONE, SURGE (surges only) or FREE (none)."""
    moods, surging = 0, False
    for slot in range(MAX_EPISODES):
        surging |= slots[slot].kind == SURGE
        if slots[slot].kind == TONE:
            moods |= shifts.WORSE if slots[slot].mood < 0 else shifts.BETTER
    return moods, TONE if moods else SURGE if surging else FREE


@kernel
def _arrive(
    sources: Records, cells: Records, slot: int, model: int, stories: int, now: int
) -> None:
    """Through an overlap of models the old one is followed; then the new one starts afresh."""
    source = sources[slot]
    if not source.awake or (model != source.model and now - source.model_seen > HOUR):
        rhythm.restart(source, model, now)
        for place in range(cells.shape[1]):
            cell = cells[slot, place]
            cell.stories = cell.exposure = 0.0
            for share in range(SHARES):
                cell.labelled[share] = 0.0
            for volume in range(VOLUMES):
                cell.hour[volume] = cell.seen[volume] = 0.0
    source.last_post = now
    if model == source.model:
        source.model_seen = now
        source.arrived += stories
    else:
        source.spoilt = True


@kernel
def _count(
    shared: Record,
    source: Record,
    topic: Record,
    cell: Record,
    values: Ints,
    row: int,
    held: bool,
    now: int,
) -> None:
    positive, negative = float(values[row, GOOD]), float(values[row, BAD])
    stories = positive + negative + values[row, NEITHER]
    if stories <= 0.0:
        return
    if not topic.seen:
        topic.seen = True
        topic.born = topic.tone_at = topic.volume_at = now
        shared.topics_seen += 1
        shared.crowd = 2.0 * math.log(max(shared.topics_seen - 1, 1))
    topic.touched = now
    shifts.compare(topic, cell, positive, negative, stories, held)
    for volume in range(VOLUMES):
        count = stories if volume == TOTAL else positive if volume == POSITIVE else negative
        cell.hour[volume] += count if source.batched else source.fresh * count
        if source.trusted:
            topic.new_volume[volume] += source.fresh * count


@kernel
def _absorb(topics: Records, slots: Records, moods: int, now: int) -> None:
    for slot in range(MAX_EPISODES if moods else 0):
        if slots[slot].kind == TONE:
            episodes.follow(slots[slot], topics[slots[slot].topic])
    for slot in range(len(topics)):
        topic = topics[slot]
        if topic.seen and topic.touched == now:
            shifts.absorb(topic, now)
            surges.absorb(topic, now)
