import pytest
from msgspec.structs import replace
from prometheus_client import CollectorRegistry

from eurosent.health.metrics import ALERT_HOLD_S, StoreCollector
from eurosent_core.records import Alert, Heartbeat
from tests.web.harness import BAD, DAY, HOUR, NOW, StillClock, add, add_shift, story, stream


def scraper(store, clock=None):
    registry = CollectorRegistry()
    registry.register(StoreCollector(store, clock or StillClock()))
    return lambda: {
        (sample.name.removeprefix("eurosent_"), *sample.labels.values()): sample.value
        for family in registry.collect()
        for sample in family.samples
    }


def active(scrape):
    return [key[1:] for key in scrape() if key[0] == "alert_active"]


def test_an_empty_store_exports_zeros_for_all(store):
    series = scraper(store)()
    for window in ("5m", "1h", "24h"):
        assert series["posts", window, "all", "neutral"] == series["tone", window, "all"] == 0
    assert (series[("store_up",)], series[("learning",)], series["alerts_total", "tone"]) == (
        1,
        1,
        0,
    )


@pytest.mark.parametrize("now", [NOW, NOW + 50 * 60 + 59, NOW + 51 * 60, NOW + 53 * 60])
def test_each_window_holds_exactly_its_minutes(store, now):
    add(store, stream(NOW - DAY - HOUR, NOW + 2 * HOUR, [BAD], step_s=60))
    series = scraper(store, StillClock(now))()
    found = [series["posts", window, "gr", "negative"] for window in ("5m", "1h", "24h")]
    assert found == [5, 60, 1440]


def test_tone_counts_copies_once(store):
    add(store, [story(NOW), *(story(NOW, BAD, id=str(n)) for n in range(9))])
    series = scraper(store)()
    assert series["posts", "5m", "all", "negative"] == 9
    assert series["stories", "5m", "all", "negative"] == 1
    assert (series["tone", "5m", "all"], series["tone", "5m", "gr"]) == (0, -1)
    assert series[("posts_read_total",)] == series["posts_accounted_total", "counted"] == 10


def test_a_lost_store_exports_nothing_stale_and_recovers(store, break_store):
    add(store, [story(NOW)])
    scrape = scraper(store)
    before = scrape()
    mend = break_store()
    assert scrape() == {("store_up",): 0}
    mend()
    assert scrape() == before


def test_an_alert_is_active_unless_muted(store):
    alert, scrape = add_shift(store), scraper(store)
    assert ("tone", alert.topic, "negative", "") in active(scrape)
    store.mute("all", NOW + HOUR)
    assert not active(scrape)


def test_an_episode_that_came_and_went_between_scrapes_is_held(store, monkeypatch):
    old = Alert("old", NOW - DAY, NOW - DAY, NOW - DAY + 300, "surge", "it", None, "")
    alerts, clock = [old], StillClock()
    monkeypatch.setattr(store, "alerts", lambda: alerts)
    scrape = scraper(store, clock)
    assert not active(scrape)
    alerts.append(replace(old, id="caught-up", topic="gr"))
    assert active(scrape) == [("surge", "gr", "", "")]
    clock.time += ALERT_HOLD_S
    assert not active(scrape)


def test_a_source_is_down_when_it_says_so_or_its_collector_dies(store):
    add(store, heartbeats=[Heartbeat("a", "live", NOW - 60, NOW), Heartbeat("b", "down")])
    clock = StillClock()
    scrape = scraper(store, clock)
    assert (scrape()["source_up", "a"], scrape()["source_up", "b"]) == (1, 0)
    assert scrape()["source_complete_to_seconds", "a"] == NOW
    clock.time += HOUR
    assert scrape()["source_up", "a"] == 0
