"""The turn of the hour: learn from the last one, and work out what to expect of the next."""

from eurosent_core.alerts import noise, rhythm, shifts, surges
from eurosent_core.alerts.state import ALL, DAY, HOUR, TOTAL, VOLUMES, WEEK, Record, Records
from eurosent_core.kernels.arrays import kernel

LEVEL_KEPT = 1.0 - 1.0 / (24 * 24)  # a topic's level is taken over about 24 days
MINOR = 0.1  # of the stream


@kernel
def turn_hour(
    shared: Record, sources: Records, topics: Records, cells: Records, now: int, held: bool
) -> None:
    """Close the hour that ends as bucket `now` starts. `held` keeps tone's baselines still."""
    whole, hourly = True, 0.0
    for slot in range(len(sources)):
        source = sources[slot]
        if source.awake:
            whole &= not source.trusted or rhythm.was_whole(source, now)
            hourly += source.hourly

    for slot in range(len(topics)):
        topic = topics[slot]
        if not topic.seen:
            continue
        shifts.fade(topic, now - 1)
        surges.fade(topic, now - 1)
        if not held and now - topic.touched <= DAY:
            noise.learn_hour(topic)
        if whole and topic.hour_expected > 0.0:
            surges.learn_hour(topic, rhythm.hour_of_week(now - 1))
        topic.hour_observed = topic.hour_expected = 0.0
        for volume in range(VOLUMES):
            topic.rate[volume] = 0.0

    shared.young = False
    for slot in range(len(sources)):
        source = sources[slot]
        if source.awake:
            source.minor = source.hourly < MINOR * hourly
            _turn_source(source, cells, slot, topics, now, held)
            source.awake = now - source.last_post < rhythm.DORMANT
            shared.young |= source.trusted and not source.minor and now - source.born < WEEK

    for slot in range(len(topics)):
        if topics[slot].seen:
            surges.plan_hour(topics[slot], rhythm.hour_of_week(now), now)


@kernel
def _turn_source(
    source: Record, cells: Records, slot: int, topics: Records, now: int, held: bool
) -> None:
    hour, stories = rhythm.hour_of_week(now - 1), cells[slot, ALL].hour[TOTAL]
    learning = rhythm.was_whole(source, now) or (stories > 0.0 and not source.spoilt)
    if learning:
        rhythm.learn_hour(source, hour, stories, now)
    was_ready = source.ready
    usual = source.usual if was_ready else rhythm.usual_at(source, hour)
    rhythm.plan_hour(source, now)

    for place in range(len(topics)):
        topic, cell = topics[place], cells[slot, place]
        if not topic.seen:
            continue
        if now % DAY == 0 and not held:
            shifts.forget(cell)
        if learning:
            _learn_level(cell, usual, was_ready and now - topic.born > DAY)
        for volume in range(VOLUMES):
            cell.hour[volume] = 0.0
        per_story = 1.0 / (cell.exposure + 1.0)
        if place == ALL:
            source.level = cell.seen[TOTAL] * per_story
        if source.trusted:
            topic.hour_expected += source.usual * cell.seen[TOTAL] * per_story
            for volume in range(VOLUMES):
                topic.rate[volume] += source.high / HOUR * (cell.seen[volume] + 0.5) * per_story


@kernel
def _learn_level(cell: Record, usual: float, capped: bool) -> None:
    part = 1.0
    if capped and cell.hour[TOTAL] > 3.0:  # a surge raises the level, but only so far
        most = 4.0 * usual * cell.seen[TOTAL] / (cell.exposure + 1e-9) + 3.0
        part = min(1.0, most / cell.hour[TOTAL])
    cell.exposure = LEVEL_KEPT * cell.exposure + usual
    for volume in range(VOLUMES):
        cell.seen[volume] = LEVEL_KEPT * cell.seen[volume] + part * cell.hour[volume]
