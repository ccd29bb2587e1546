"""What alerts, how soon, and how often."""

import numpy as np
import pytest

from benchmarks.alerts_streams import World, plant, simulate, watch
from eurosent_core.alerts.explain import duration
from eurosent_core.counting.counts import BUCKET_S, HOUR_S, Counts, Series
from tests.alerts.streams import at, during, merged

VOLUMES = 50, 1_000, 30_000, 1_000_000
# At this budget a few weeks hold no false alert, so a test can demand an exact list.
STRICT = 1


def kinds(alerts):
    return [(alert.kind, alert.direction) for alert in alerts]


@pytest.mark.parametrize("volume", VOLUMES)
def test_false_alerts_stay_within_the_budget(volume):
    years = [simulate(World.drawn(volume, seed), 365, seed) for seed in (200, 202, 204, 206)]
    for budget in (3, 12, 50):
        assert np.mean([len(watch(year, budget)) for year in years]) <= budget


@pytest.mark.parametrize(("volume", "within_s"), [(1_000, 6 * HOUR_S), (100_000, HOUR_S / 2)])
def test_twenty_point_shifts_are_caught_in_time(volume, within_s):
    starts, inside = plant(300, first_day=14, every_days=7, lasting_days=2)
    alerts = watch(simulate(World(volume, topics=3, clumping=1.6), 300, shift=0.2 * inside))
    times = np.array([a.time for a in alerts if (a.kind, a.direction) == ("tone", "negative")])
    began = at(0) + starts * BUCKET_S
    delays = np.append(times, np.inf)[np.searchsorted(times, began, side="right")] - began
    assert np.mean(delays <= 48 * HOUR_S) >= 0.95
    assert np.median(delays) < within_s


@pytest.mark.parametrize("volume", [300, 5_000, 500_000])
@pytest.mark.parametrize("first_day", [0, 5])
def test_a_blatant_shift_alerts_on_the_second_day(volume, first_day):
    world = World(volume, first_day=first_day)
    (alert,) = watch(simulate(world, 2, shift=during(2, 1, 2, 0.45)))
    assert (alert.kind, alert.direction) == ("tone", "negative")
    assert "still being learnt" in alert.summary


@pytest.mark.parametrize("volume", [1_000, 100_000])
@pytest.mark.parametrize(("shift", "direction"), [(0.3, "negative"), (-0.3, "positive")])
def test_a_shift_across_topics_is_one_alert_with_an_end(volume, shift, direction):
    counts = simulate(World(volume, negative=0.4), 40, shift=during(40, 22.4, 25.4, shift))
    (alert,) = watch(counts, STRICT)
    assert (alert.kind, alert.topic, alert.direction) == ("tone", "all", direction)
    assert abs(alert.start - at(22.4)) < 4 * HOUR_S
    assert at(25.4) <= alert.end < at(25.4) + 8 * HOUR_S


def test_a_fresh_shock_inside_an_episode_alerts_again():
    shift = during(30, 21.4, 26, 0.25) + during(30, 23.4, 26, 0.3)
    first, second = watch(simulate(World(10_000, negative=0.2), 30, shift=shift), STRICT)
    assert kinds([first, second]) == [("tone", "negative")] * 2
    assert at(23.4) < second.time < at(23.6) < first.end


def test_a_shift_that_stays_becomes_normal_after_a_week():
    (alert,) = watch(simulate(World(10_000), 60, shift=during(60, 21, 60, 0.3)), STRICT)
    assert at(28) <= alert.end < at(28.3)


def with_topic(calm, world, days, topic, **change):
    """Add stories on one more topic to a stream."""
    extra = simulate(world, days, seed=7, **change)
    names = [Series("sim", "m", "all"), Series("sim", "m", topic)]
    return merged(calm, Counts(extra.times, extra.series, extra.values, names))


def test_a_shift_in_one_small_topic_names_it():
    calm, small = simulate(World(20_000, topics=3), 25), World(1_000, topics=1)
    (alert,) = watch(with_topic(calm, small, 25, "gr", shift=during(25, 22, 25, 0.35)), STRICT)
    assert (alert.kind, alert.topic, alert.direction) == ("tone", "gr", "negative")
    assert alert.summary.startswith("The tone on Greece turned worse: negative stories rose from")


@pytest.mark.parametrize("volume", [30, 300, 3_000])
def test_a_surge_in_one_topic_is_one_alert_with_an_end(volume):
    calm, small = simulate(World(10 * volume, topics=3), 32), World(volume, topics=1, burst=0.1)
    boost = during(32, 22.4, 25.4, 7.0, 1.0)
    (alert,) = watch(with_topic(calm, small, 32, "es", boost=boost), STRICT)
    assert (alert.kind, alert.topic) == ("surge", "es")
    assert alert.time < at(22.4) + 4 * HOUR_S
    assert at(25.4) < alert.end < at(27)


def test_a_surge_states_the_stories_that_were_counted():
    counts = simulate(World(2_000, topics=1), 24, boost=during(24, 22.5, 23, 8.0, 1.0))
    (alert,) = watch(counts, STRICT)
    rows = (counts.times >= alert.start) & (counts.times < alert.time) & (counts.series == 0)
    stories, span = counts.values[rows, 3:].sum(), duration(alert.time - alert.start)
    assert f" to {stories:,} in {span}" in alert.summary
    assert (alert.start, alert.direction) == (at(22.5), None)


def test_a_volume_that_stays_high_is_one_alert():
    counts = simulate(World(2_000), 70, boost=during(70, 22.5, 70, 6.0, 1.0))
    assert kinds(watch(counts, STRICT)) == [("surge", None)]


def test_a_weekly_rush_is_learnt():
    boost = sum(during(140, day + 0.5, day + 0.6, 6.0) for day in range(3, 140, 7)) + 1
    alerts = watch(simulate(World(2_000), 140, boost=boost), STRICT)
    assert [alert for alert in alerts if alert.time > at(42)] == []


def test_a_stream_full_of_events_is_rationed():
    days = np.random.default_rng(0).uniform(5, 1095, 300)
    sizes = np.random.default_rng(1).uniform(2, 10, 300)
    boost = 1 + sum(during(1095, d, d + 0.1, size) for d, size in zip(days, sizes, strict=True))
    alerts = watch(simulate(World(200, topics=1, burst=0.1), 1095, boost=boost))
    assert 6 <= len([alert for alert in alerts if alert.time > at(365)]) / 2 <= 1.7 * 12


def test_a_surge_that_moves_the_tone_is_one_alert_that_tells_of_both():
    found = []
    for day in np.arange(21.3, 25, 0.5):
        calm, small = simulate(World(3_000, topics=3), 27), World(300, topics=1, burst=0.1)
        shock = {"boost": during(27, day, 27, 6.0, 1.0), "shift": during(27, day, 27, 0.4)}
        found.append(watch(with_topic(calm, small, 27, "it", **shock), STRICT))

    assert [kinds(alerts) for alerts in found] == [[("tone", "negative")]] * len(found)
    assert any("amid a surge in stories" in alert.summary for (alert,) in found)


def test_a_surge_of_the_usual_tone_is_seldom_told_as_a_shift():
    boost = during(17, 15.4, 16, 8.0, 1.0)
    streams = (
        simulate(World.drawn(1_500, seed), 17, seed, boost=boost) for seed in range(200, 240)
    )
    summaries = [alert.summary for counts in streams for alert in watch(counts)]

    assert sum("surged" in summary for summary in summaries) >= 30
    assert sum("amid a surge" in summary for summary in summaries) <= 2
