"""The turn of the hour: learn from the last one, and work out what to expect of the next."""

from eurosent_core.alerts import noise, rhythm, shifts, surges
from eurosent_core.alerts.state import ALL, DAY, HOUR, TOTAL, VOLUMES, WEEK, State, States
from eurosent_core.kernels.arrays import kernel

LEVEL_KEPT = 1.0 - 1.0 / (24 * 24)  # a topic's level is taken over about 24 days
MINOR = 0.1  # a source with less than this share of the stories is minor


@kernel
def turn_hour(
    stream: State, sources: States, topics: States, baselines: States, now: int, frozen: bool
) -> None:
    """Close the hour that ends as bucket `now` starts. If `frozen`, tone learns nothing."""
    whole, total = True, 0.0
    for slot in range(len(sources)):
        source = sources[slot]
        if source.active:
            whole &= not source.in_surge_counts or rhythm.was_whole(source, now)
            total += source.stories_an_hour

    for slot in range(len(topics)):
        topic = topics[slot]
        if not topic.seen:
            continue
        shifts.fade(topic, now - 1)
        surges.fade(topic, now - 1)
        if not frozen and now - topic.last_story <= DAY:
            noise.learn_hour(topic)
        if whole and topic.hour_expected > 0.0:
            surges.learn_hour(topic, rhythm.hour_of_week(now - 1))
        topic.hour_observed = topic.hour_expected = 0.0
        topic.rate[:] = 0.0

    stream.first_week = False
    for slot in range(len(sources)):
        source = sources[slot]
        if source.active:
            source.minor = source.stories_an_hour < MINOR * total
            _turn_source(source, baselines, slot, topics, now, frozen)
            source.active = now - source.last_post < rhythm.DORMANT
            if source.in_surge_counts and not source.minor:
                stream.first_week |= now - source.started < WEEK

    for slot in range(len(topics)):
        if topics[slot].seen:
            surges.plan_hour(topics[slot], rhythm.hour_of_week(now), now)


@kernel
def _turn_source(
    source: State, baselines: States, slot: int, topics: States, now: int, frozen: bool
) -> None:
    hour, stories = rhythm.hour_of_week(now - 1), baselines[slot, ALL].hour[TOTAL]
    learning = rhythm.was_whole(source, now) or (stories > 0.0 and not source.partial_hour)
    if learning:
        rhythm.learn_hour(source, hour, stories, now)
    was_known = source.rhythm_known
    usual = source.usual if was_known else rhythm.usual_at(source, hour)
    rhythm.plan_hour(source, now)

    for place in range(len(topics)):
        topic, baseline = topics[place], baselines[slot, place]
        if not topic.seen:
            continue
        if now % DAY == 0 and not frozen:
            shifts.forget(baseline)
        if learning:
            _learn_level(baseline, usual, was_known and now - topic.started > DAY)
        baseline.hour[:] = 0.0
        per_story = 1.0 / (baseline.predicted + 1.0)
        if place == ALL:
            source.level = baseline.counted[TOTAL] * per_story
        if source.in_surge_counts:
            topic.hour_expected += source.usual * baseline.counted[TOTAL] * per_story
            for volume in range(VOLUMES):
                topic.rate[volume] += (
                    source.high / HOUR * (baseline.counted[volume] + 0.5) * per_story
                )


@kernel
def _learn_level(baseline: State, usual: float, capped: bool) -> None:
    part = 1.0
    if capped and baseline.hour[TOTAL] > 3.0:  # one hour counts as at most 4 times the usual
        most = 4.0 * usual * baseline.counted[TOTAL] / (baseline.predicted + 1e-9) + 3.0
        part = min(1.0, most / baseline.hour[TOTAL])
    baseline.predicted = LEVEL_KEPT * baseline.predicted + usual
    for volume in range(VOLUMES):
        baseline.counted[volume] = (
            LEVEL_KEPT * baseline.counted[volume] + part * baseline.hour[volume]
        )
