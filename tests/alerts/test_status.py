"""What the dashboard is told: the watcher's status and the normal band."""

import msgspec
import numpy as np
import pytest

from benchmarks.alerts_streams import World, simulate
from eurosent_core.alerts.band import normal_band
from eurosent_core.alerts.watcher import Watcher, WatchStatus
from eurosent_core.counting.counts import DAY_S, HOUR_S, STORIES, bucket_start, tone
from tests.alerts.streams import at, during, no_examples


def status_after(days, volume, **change):
    watcher = Watcher(at(0), 12)
    world = World(volume, negative=0.3, positive=0.2, stray=0, drift=0, weekend=1)
    watcher.advance(simulate(world, days, **change), at(days), [], no_examples)
    return msgspec.json.decode(msgspec.json.encode(watcher.status()), type=WatchStatus)


def test_it_says_until_when_it_is_learning():
    assert Watcher(at(0), 12).status() == WatchStatus(at(0), True, None, {})
    assert status_after(2, 10_000).learning_until == at(14)
    assert not status_after(15, 10_000).learning


def test_it_gives_the_baseline_and_the_current_tone():
    overall = status_after(30, 10_000, shift=during(30, 29, 30, 0.3)).topics["all"]
    assert overall.baseline_tone == pytest.approx(0.7 * 0.2 - 0.3, abs=0.03)
    assert overall.current_tone == pytest.approx(0.4 * 0.2 - 0.6, abs=0.15)
    assert overall.stories_a_day == pytest.approx(10_000, rel=0.2)


def test_more_stories_show_smaller_shifts():
    tiny, *rest = (status_after(30, n).topics["all"].detectable_shift for n in (3, 50, 1_000))
    assert tiny is None
    assert 0.5 > rest[0] > 0.2 > rest[1] >= 0.08


def series(volume, width_s, days):
    counts = simulate(World(volume, topics=1), days).where(lambda name: name.topic == "all")
    points = counts.by_topic(bucket_start(counts.times, width_s))
    return points.times, points.values[:, STORIES]


@pytest.mark.parametrize("volume", [100, 100_000])
@pytest.mark.parametrize("width_s", [HOUR_S, DAY_S])
def test_the_band_holds_about_nineteen_points_in_twenty(volume, width_s):
    times, stories = series(volume, width_s, 365)
    low, high = normal_band(times, stories, width_s)
    inside = (low <= tone(stories)) & (tone(stories) <= high)
    assert 0.9 < inside[30:].mean() < 0.99


def test_the_band_uses_no_later_point_and_not_its_own_tone():
    times, stories = series(1_000, HOUR_S, 10)
    changed = stories[:101].copy()
    changed[100] = 0, stories[100].sum(), 0
    whole = np.array(normal_band(times, stories, HOUR_S))
    np.testing.assert_array_equal(normal_band(times[:101], changed, HOUR_S), whole[:, :101])


def test_the_band_runs_through_empty_points_and_copes_with_none():
    stories = np.array([[30, 30, 40], [0, 0, 0], [30, 30, 40]])
    low, high = normal_band(np.arange(3) * HOUR_S, stories, HOUR_S)
    assert np.isnan(low[0])
    assert (low[1:] < high[1:]).all()
    assert len(normal_band(np.arange(0), stories[:0], HOUR_S)[0]) == 0
