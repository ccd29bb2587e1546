"""Feeds that refuse, go stale or rewrite their items."""

import asyncio
from datetime import UTC, datetime
from email.utils import formatdate

import msgspec
import pytest
from structlog.testing import capture_logs

from eurosent.sources.feeds import Feeds
from tests.mocks import FeedMock
from tests.mocks.feed import rss_item
from tests.sources.harness import HastyClock, post_at
from tests.sources.test_feeds import T, poll_again, polling

DAY = 86_400


def checks(*feeds):
    return asyncio.run(Feeds([feed.url for feed in feeds], 120, HastyClock(T)).check())


@pytest.mark.parametrize(
    ("status", "headers", "most_requests"),
    [
        (429, {"Retry-After": "3600"}, 1),
        (503, {"Retry-After": formatdate(T + 3600, usegmt=True), "Date": formatdate(T)}, 1),
        (429, {}, 4),
        (429, {"Retry-After": "soon"}, 4),
    ],
)
def test_a_feed_that_asks_for_a_pause_gets_it_and_the_others_go_on(status, headers, most_requests):
    with (
        FeedMock([post_at(T, 1)], status=status, headers=headers) as busy,
        FeedMock() as other,
        polling(busy.url, other.url) as run,
    ):
        beat = run.until_covered(T + 1500)
        assert len(busy.requests) <= most_requests or run.got.pulses[-1].at > T + 3400
        assert (beat.status, f"HTTP {status}" in beat.detail) == ("live", True)
        busy.status, busy.headers = 200, {}
        run.until(lambda: run.ids == ["1"])


def test_the_only_feed_is_not_hurried_when_it_asks_for_a_pause():
    with FeedMock(status=429, headers={"Retry-After": "80000"}) as feed, polling(feed.url) as run:
        run.until(lambda: run.got.pulses and run.got.pulses[-1].at > T + 1000)
    assert (len(feed.requests), run.beats()[-1].status) == (1, "waiting")


def test_a_long_header_is_read_and_an_endless_one_is_named():
    with (
        FeedMock([post_at(T, 1)], headers={"Content-Security-Policy": "a" * 30_000}) as long,
        FeedMock(headers={"Content-Security-Policy": "a" * 300_000}) as endless,
    ):
        passed, failed = checks(long, endless)
    assert (passed.ok, failed.ok) == (True, False)
    assert "header" in failed.sentence
    assert "400" not in failed.sentence


def dated_every(gap_days, newest_days_ago):
    return [post_at(T - (newest_days_ago + n * gap_days) * DAY, n, f"Euro {n}") for n in range(5)]


@pytest.mark.parametrize(
    ("gap_days", "newest_days_ago", "ok"),
    [(0.1, 150, False), (30, 150, False), (0.1, 20, False), (1, 10, True), (30, 45, True)],
)
def test_doctor_judges_a_feeds_silence_by_its_usual_pace(gap_days, newest_days_ago, ok):
    with FeedMock(dated_every(gap_days, newest_days_ago)) as feed:
        [check] = checks(feed)
    assert (check.ok, "nothing new since" in check.sentence) == (ok, not ok)


@pytest.mark.parametrize(
    ("trouble", "words"),
    [({"items": dated_every(1, 150)}, "nothing new since 2023-04-05"), ({"status": 404}, "404")],
)
def test_one_bad_feed_among_good_ones_is_a_warning_until_it_recovers(trouble, words):
    with (
        capture_logs() as logs,
        FeedMock([post_at(T, "good")]) as good,
        FeedMock(**trouble) as bad,
        polling(good.url, bad.url) as run,
    ):
        beat = run.until_covered(T + 1000)
        assert [check.ok for check in checks(good, bad)] == [True, False]
        bad.status, bad.items = 200, [post_at(T + 900, "new", "Euro slips")]
        run.until_beat(lambda beat: not beat.detail)
    assert beat.status == "live"
    assert words in beat.detail
    assert ("feed 2" in beat.detail.lower(), "feed 1" in beat.detail) == (True, False)
    assert [words in log["event"] for log in logs if log["log_level"] == "warning"] == [True]


@pytest.mark.parametrize("items", [[], [rss_item("Euro story")], [post_at(T - 60, 1)]])
def test_a_feed_goes_stale_while_it_answers_not_modified(items):
    with FeedMock(items) as feed:
        with polling(feed.url) as first:
            assert not first.until_covered(T).detail
        with polling(feed.url, at=T + 30 * DAY, cursors=first.cursors) as second:
            assert "nothing new since" in second.until_covered(T + DAY).detail


def test_a_stale_feed_is_noticed_from_a_position_that_holds_no_dates():
    with FeedMock(dated_every(1, 150)) as feed:
        with polling(feed.url) as first:
            first.until_covered(T)
        cursor = msgspec.json.decode(first.cursors["feeds"])
        for key, memory in cursor["feeds"].items():
            cursor["feeds"][key] = {"marks": memory["marks"], "etag": memory["etag"]}
        with polling(feed.url, cursors={"feeds": msgspec.json.encode(cursor)}) as second:
            assert "nothing new since" in second.until_covered(T + 1).detail
    assert second.ids == []


def test_a_feed_that_answers_404_is_not_told_as_no_network():
    with FeedMock(status=404) as feed, polling(feed.url) as run:
        detail = run.until_status("down").detail
    assert f"feed 1 (127.0.0.1:{feed.port}): HTTP 404" in detail
    assert "network" not in detail


def item(guid, seconds, title, path):
    time = datetime.fromtimestamp(seconds, UTC)
    return rss_item(title, guid, time, None if path is None else f"https://n.example/{path}")


def new_titles(before, after, away_s=0):
    with FeedMock(before) as feed:
        with polling(feed.url) as first:
            first.until_covered(T)
        feed.items, reached = after, first.beats()[-1].complete_to
        with polling(feed.url, at=reached + 300 + away_s, cursors=first.cursors) as second:
            poll_again(second, feed)
    return [post.text for post in second.got.posts]


@pytest.mark.parametrize("away_s", [0, DAY])
@pytest.mark.parametrize(
    ("title", "path"),
    [("Euro {}", "{}"), ("Euro {}, updated", "{}"), ("Euro {}", "moved/{}"), ("Euro {}", None)],
)
def test_items_with_new_guids_and_dates_are_known_by_link_or_title(title, path, away_s):
    before = [item(f"a{n}", T - 900 - n, f"Euro {n}", n) for n in range(3)]
    after = [item(f"b{n}", T - 60, title.format(n), path and path.format(n)) for n in range(3)]
    assert new_titles(before, [item("c", T - 9, "News", "c"), *after], away_s) == ["News"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (item("a", T - 90, "Euro up", "a"), item("a", T - 9, "Euro soars", "b")),
        (item(None, T - 90, "Euro up", "a"), item(None, T - 9, "Euro soars", "a")),
        (item("a", T - 90, "Euro up", "a"), item("b", T - 9, "Euro up", "b")),
    ],
    ids=["same guid", "same link", "same title"],
)
def test_one_rewritten_item_remains_the_same_post(before, after):
    assert new_titles([before], [after]) == []


@pytest.mark.parametrize(
    ("title", "path", "listed"),
    [("Rate decision", "{}", 2), ("Euro {}", "news", 2), ("Euro {}", "", 1)],
    ids=["recurring title", "one link for all", "the home page"],
)
def test_a_title_or_link_that_items_share_hides_no_new_item(title, path, listed):
    items = [item(f"g{n}", T - 900 + n, title.format(n), path.format(n)) for n in range(listed + 1)]
    assert new_titles(items[:-1], items[1:]) == [title.format(listed)]
