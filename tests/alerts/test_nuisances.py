"""Outages, holes, new sources, new models, clock changes and storms are never a shift."""

import numpy as np
import pytest
from msgspec.structs import replace

from benchmarks.alerts_streams import World, simulate, watch
from eurosent_core.alerts.watcher import Watcher
from eurosent_core.counting.counts import BUCKET_S, DAY_S, HOUR_S, Counts
from eurosent_core.records import Gap
from tests.alerts.streams import at, between, during, keep, merged, moved, no_examples, without

DAYS = 30
each_volume = pytest.mark.parametrize("volume", [500, 200_000])


def stream(volume, seed=0, negative=0.3, **more):
    world = World(volume, negative=negative, topics=2, stray=0.01, burst=0.1)
    return simulate(world, DAYS, seed, **more)


def held_back(counts, start, end, over_s):
    """What was due from `start` to `end` is stamped within `over_s` of `end`."""
    late = (counts.times >= start) & (counts.times < end)
    stamp = end + (counts.times - start) * over_s // (end - start) // BUCKET_S * BUCKET_S
    return moved(counts, np.where(late, stamp, counts.times))


@each_volume
@pytest.mark.parametrize("over_s", [BUCKET_S, 3 * HOUR_S])
def test_a_hole_and_its_catch_up_are_one_silence(volume, over_s):
    (alert,) = watch(held_back(stream(volume), at(22.25), at(23), over_s))
    assert (alert.kind, alert.source, alert.end) == ("silence", "sim", at(23))
    assert abs(alert.start - at(22.25)) <= HOUR_S / 2
    assert alert.time < at(22.5)


@each_volume
def test_an_outage_and_its_catch_up_are_one_silence(volume):
    gap = Gap("sim", at(20.25) + 70, at(23) + 1500, outage=True)
    (alert,) = watch(held_back(stream(volume), at(20.25), at(23) + 1500, HOUR_S), gaps=[gap])
    assert (alert.kind, alert.start, alert.end) == ("silence", gap.start, gap.end)
    assert alert.time == at(20.25) + BUCKET_S


def test_counts_inside_a_gap_say_nothing():
    wild = stream(5_000, shift=during(DAYS, 20, 21, 0.6), boost=during(DAYS, 20, 21, 9.0, 1.0))
    assert watch(wild, gaps=[Gap("sim", at(20), at(21), outage=False)]) == []


def test_an_outage_whose_end_is_learnt_late_still_ends():
    watcher, gap, nothing = Watcher(at(0), 12), Gap("x", at(1), None, True), keep(stream(50), [])
    (opened,) = watcher.advance(nothing, at(2), [gap], no_examples)
    (ended,) = watcher.advance(nothing, at(3), [replace(gap, end=at(1.5))], no_examples)
    assert ended == replace(opened, end=at(1.5))


def test_a_quiet_source_that_then_goes_down_is_one_silence():
    gap = Gap("sim", at(22.5), at(23), outage=True)
    (alert,) = watch(without(stream(5_000), at(22), at(23)), gaps=[gap])
    assert alert.time < gap.start < alert.end == gap.end


def test_a_wire_that_rests_at_night_and_at_weekends_is_not_silent():
    counts = stream(3_000)
    day, hour = (counts.times - at(0)) // DAY_S, counts.times % DAY_S // HOUR_S
    assert watch(keep(counts, (day % 7 < 5) & (hour >= 7) & (hour < 18))) == []


@pytest.mark.parametrize("width_s", [HOUR_S, DAY_S])
def test_posts_stamped_to_the_hour_or_day_raise_nothing(width_s):
    counts = stream(3_000)
    assert watch(moved(counts, counts.times // width_s * width_s)) == []


def test_a_surge_is_seen_in_posts_stamped_to_the_hour():
    counts = stream(3_000, boost=during(DAYS, 22.5, 23, 8.0, 1.0))
    (alert,) = watch(moved(counts, counts.times // HOUR_S * HOUR_S))
    assert (alert.kind, alert.start) == ("surge", at(22.5))


@each_volume
def test_a_big_gloomy_new_source_is_no_shift(volume):
    newcomer = stream(5 * volume, seed=1, negative=0.7, source="new")
    assert watch(merged(stream(volume), between(newcomer, at(15.3), at(DAYS)))) == []


@each_volume
def test_a_change_of_mix_is_no_shift(volume):
    fading = stream(volume, boost=during(DAYS, 20, DAYS, 0.3, 1.0))
    gloomy = stream(volume, 1, 0.8, boost=during(DAYS, 20, DAYS, 1.7, 1.0), source="gloomy")
    assert watch(merged(fading, gloomy)) == []


@each_volume
def test_a_change_of_model_is_no_shift_and_the_next_shift_is_seen(volume):
    old = between(stream(volume, negative=0.2), 0, at(20.52))
    new = stream(3 * volume, 1, 0.5, shift=during(DAYS, 24, DAYS, 0.35), model="new")
    (alert,) = watch(merged(old, between(new, at(20.5), at(DAYS))))
    assert (alert.kind, alert.direction) == ("tone", "negative")
    assert at(24) < alert.time < at(24.5)


@pytest.mark.parametrize("change_s", [HOUR_S, -HOUR_S])
def test_summer_time_is_no_shift_even_for_a_source_that_keeps_office_hours(change_s):
    counts = stream(200_000)
    hour = counts.times % DAY_S // HOUR_S
    office = keep(counts, (hour >= 7) & (hour < 18))
    assert watch(moved(office, office.times + change_s * (office.times >= at(20)))) == []


def test_copies_of_one_post_move_nothing():
    counts = stream(500)
    values = counts.values.copy()
    values[(counts.times >= at(20)) & (counts.times < at(20.1)), 1] += 5_000
    assert watch(Counts(counts.times, counts.series, values, counts.names)) == []
