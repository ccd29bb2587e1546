"""What must not alert, through the real sources, store and watcher."""

import pytest
from msgspec.structs import replace

from eurosent.runners.monitoring import Watching
from eurosent.settings import load_settings
from eurosent.settings.selections import selections
from eurosent.sources.feeds import Feeds
from eurosent.sources.jetstream import Jetstream
from eurosent.sources.keywords import Keywords, default_keywords
from eurosent.sources.source import Cursor
from eurosent.store import Store, StoreError
from eurosent.store.sqlite import SqliteBackend
from eurosent_core.records import Heartbeat
from tests.mocks import FeedMock, JetstreamMock
from tests.sources.harness import Collecting, HastyClock
from tests.web.harness import BAD, DAY, HOUR, NOW, StillClock, add, stream

START = NOW - 10 * DAY


@pytest.fixture
def store(tmp_path):
    with Store(SqliteBackend(tmp_path / "db")) as store:
        yield store


def live(store, source, posts, until, **settings):
    """Count and watch as a process that has just started would; return the kinds of alert."""
    watching = Watching(store, load_settings(**settings), StillClock(until))
    watching.step()
    posts = [replace(post, source=source) for post in posts]
    add(store, posts, [Heartbeat(source, "live", START, until)], now=until)
    watching.step()
    return [alert.kind for alert in store.alerts()]


def numbered(posts, prefix=""):
    return [replace(post, id=f"{prefix}{post.time.timestamp():.0f}") for post in posts]


def test_a_replay_that_starts_too_early_changes_no_count_and_is_no_surge(store):
    def read(host, cursor):
        source = Jetstream([host.url], Keywords(default_keywords()), StillClock(NOW + HOUR))
        with Collecting(source, cursors={"bluesky": cursor}) as run:
            run.until_covered(NOW + 1)
        return run.got.posts

    last = numbered(stream(NOW - 3000, NOW))
    with JetstreamMock(last, early_s=3000, idle_time=NOW + 60) as host:
        live(store, "bluesky", stream(START, NOW - 3000) + read(host, b""), NOW)
        counted = store.totals().counted
        again = read(host, Cursor(since=START, complete_to=NOW).as_update("", "live").cursor)

    assert len(again) == len(last)
    assert live(store, "bluesky", again, NOW + 600) == []
    assert store.totals().counted == counted


@pytest.mark.parametrize("changed", ["https://n.example/", "urn:story:"])
def test_changed_guids_are_no_new_stories_and_no_surge(store, changed):
    def poll(feed, cursors):
        clock = HastyClock(NOW)
        with Collecting(Feeds([feed.url], 120, clock), cursors=cursors, clock=clock) as run:
            run.until(lambda: len(feed.requests) > 2 and run.beats()[-1:])
        feed.requests.clear()
        return run

    listed = stream(NOW - 4 * HOUR, NOW)
    with FeedMock(numbered(listed, "http://n.example/")) as feed:
        first = poll(feed, {})
        live(store, "feeds", stream(START, NOW - 4 * HOUR) + first.got.posts, NOW)
        before = store.totals()
        feed.items = numbered(listed, changed)
        second = poll(feed, first.cursors)

    assert len(first.got.posts) == len(listed)
    assert live(store, "feeds", second.got.posts, NOW + 600) == []
    assert store.totals() == before


@pytest.mark.parametrize(
    ("settings", "alerts"),
    [
        ({}, True),
        ({"keywords": ["euro"]}, True),
        ({"topics": {"inflation": ["gas"]}}, False),
        ({"feeds": ["http://127.0.0.1:1/rss"]}, False),
    ],
)
def test_a_flood_is_no_news_if_the_sources_own_settings_brought_it(store, settings, alerts):
    assert live(store, "feeds", stream(START, NOW), NOW) == []
    flood = stream(NOW, NOW + 2 * DAY, [BAD], step_s=40)

    assert bool(live(store, "feeds", flood, NOW + 2 * DAY, **settings)) == alerts


def test_a_watcher_that_cannot_work_is_in_trouble_until_it_can(store, monkeypatch):
    def refuse(*_):
        raise StoreError("The store is damaged.")

    watching = Watching(store, load_settings(), clock := StillClock())
    with monkeypatch.context() as patch:
        patch.setattr(store, "watch", refuse)
        watching.step()
    assert watching.trouble == "The store is damaged."

    add(store, heartbeats=[Heartbeat("feeds", "live", START, NOW)])
    watching.step()
    assert watching.trouble is None

    clock.time -= 365 * DAY
    watching.step()
    assert "the clock is wrong" in watching.trouble


def test_a_store_that_was_emptied_still_notices_a_later_change_of_keywords(store, tmp_path):
    watching = Watching(store, load_settings(), StillClock(NOW))
    watching.step()
    store.backend.close()
    store.backend = SqliteBackend(tmp_path / "emptied")
    add(store, stream(NOW - HOUR, NOW), [Heartbeat("bluesky", "live", NOW - HOUR, NOW)], now=NOW)
    watching.step()

    assert store.note_selections(selections(load_settings(keywords=["euro"]))) == ["bluesky"]
