import asyncio
from contextlib import ExitStack

import pytest
from structlog.testing import capture_logs

from eurosent.runtime.outgoing import host_of
from eurosent.settings.sources import FEED_HOMES, FEEDS
from eurosent.sources.feeds import LATENESS_S, Feeds
from tests.mocks import FeedMock
from tests.mocks.feed import rss_item
from tests.sources.harness import Collecting, HastyClock, post_at
from tests.support import free_port

T = 1_693_697_100


def polling(*urls, at=T, cursors=None, timeout_s=20):
    clock = HastyClock(at)
    return Collecting(Feeds(urls, 120, clock, timeout_s), cursors=cursors, clock=clock)


def poll_again(run, feed):
    asked = len(feed.requests)
    run.until(lambda: len(feed.requests) >= asked + 3)


def test_the_backlog_lies_before_since_and_an_unchanged_feed_still_advances():
    with FeedMock([post_at(T - 9000, 1)]) as feed, polling(feed.url) as run:
        beat = run.until_covered(T + 1000)
    assert run.ids == ["1"]
    assert T <= beat.since < T + 60
    assert "If-None-Match" in feed.requests[-1].headers
    for pulse in run.got.pulses:
        [beat] = pulse.heartbeats
        assert beat.complete_to == beat.since or beat.complete_to <= pulse.at - LATENESS_S


def test_a_national_publishers_items_have_its_home(monkeypatch):
    assert FEED_HOMES.keys() <= set(map(host_of, FEEDS))
    with FeedMock([post_at(T, "bank")]) as bank, FeedMock([post_at(T, "wire")]) as wire:
        monkeypatch.setitem(FEED_HOMES, host_of(bank.url), "de")
        with polling(bank.url, wire.url) as run:
            run.until(lambda: len(run.ids) == 2)
    assert dict(zip(run.ids, [post.home for post in run.got.posts], strict=True)) == {
        "bank": "de",
        "wire": None,
    }


def test_a_server_that_never_finishes_holds_up_no_other_feed_and_is_retried():
    with ExitStack() as stack:
        stuck = stack.enter_context(FeedMock([post_at(T, "stuck")], hangs=True))
        good = [stack.enter_context(FeedMock([post_at(T - n, n)])) for n in range(1, 5)]
        run = stack.enter_context(polling(stuck.url, *(feed.url for feed in good), timeout_s=2))
        beat = run.until_beat(lambda beat: beat.detail)
        assert sorted(run.ids) == ["1", "2", "3", "4"]
        assert beat.status == "live"
        assert beat.detail == f"Cannot read feed 1 (127.0.0.1:{stuck.port}): no answer in time."
        stuck.hangs = False
        run.until(lambda: "stuck" in run.ids)
        run.until_beat(lambda beat: not beat.detail)


def test_items_with_no_guid_and_no_date_come_once_even_after_a_week_away():
    items = [rss_item(f"Euro story {n}", link=f"https://n.example/{n}") for n in range(3)]
    with FeedMock(items) as feed:
        with polling(feed.url) as first:
            first.until_covered(T)
        feed.items.append(rss_item("Euro story 3", link="https://n.example/3"))
        with polling(feed.url, at=T + 7 * 86_400, cursors=first.cursors) as second:
            beat = second.until_covered(T + 7 * 86_400)
    assert len(set(first.ids)) == len(first.ids) == 3
    assert all(post.time.timestamp() < beat.since for post in first.got.posts)
    assert [post.text for post in second.got.posts] == ["Euro story 3"]
    assert beat.since == first.beats()[-1].since


@pytest.mark.parametrize("changed", ["https://n.example/41", "urn:story:41"])
def test_changed_guids_bring_nothing_new_but_a_recurring_headline_does(changed):
    with FeedMock([post_at(T - 60, "http://n.example/41")]) as feed, polling(feed.url) as run:
        run.until_covered(T)
        feed.items = [post_at(T - 60, changed), post_at(T - 30, 42)]
        poll_again(run, feed)
    assert run.ids == ["41", "42"]


def test_a_feed_that_comes_back_empty_once_is_not_forgotten():
    items = [post_at(T - 60, 1), rss_item("", guid="no-title")]
    with FeedMock(items) as feed, polling(feed.url) as run:
        for listing in (items, [], items):
            feed.items = listing
            poll_again(run, feed)
    assert (run.ids, len(run.got.rejects)) == (["1"], 1)


def test_an_item_dated_in_the_future_lands_in_the_present_once():
    with FeedMock() as feed, polling(feed.url) as run:
        run.until_covered(T)
        feed.items = [post_at(T + 10**7, 1)]
        poll_again(run, feed)
    [post] = run.got.posts
    assert T <= post.time.timestamp() <= run.got.pulses[-1].at


def test_items_that_scrolled_off_during_an_outage_are_lost_time():
    with FeedMock([post_at(T - 60, 1)]) as feed:
        with polling(feed.url) as first:
            first.until_covered(T)
        feed.items = [post_at(T + 80_000, 99)]
        with polling(feed.url, at=T + 86_400, cursors=first.cursors) as second:
            assert second.until_covered(T + 86_400).since >= T + 86_400


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"status": 503}, "HTTP 503"),
        ({"body": b"<html><body>Are you a robot?</body></html>"}, "not RSS or Atom"),
        ({"body": b" " * (17 << 20)}, "larger than 16 MiB"),
    ],
)
def test_a_broken_feed_is_named_without_its_secret(fault, words):
    with FeedMock(**fault) as broken, FeedMock([post_at(T, 1)]) as good:
        source = Feeds([f"{broken.url}?key=secret", good.url], 120, HastyClock(T))
        failed, passed = asyncio.run(source.check())
    assert (failed.ok, passed.ok) == (False, True)
    assert words in failed.sentence
    assert "secret" not in repr(failed)


def test_with_no_feed_in_reach_it_says_so_once_and_covers_nothing():
    with capture_logs() as logs, polling(f"http://127.0.0.1:{free_port()}/") as run:
        run.until(lambda: run.got.pulses and run.got.pulses[-1].at > T + 1000)
    beat = run.beats()[-1]
    assert (beat.status, beat.complete_to, len(logs)) == ("down", None, 1)
    assert "make demo" in beat.detail


def test_once_a_feed_has_failed_the_others_are_polled_without_waiting_for_it():
    with (
        FeedMock(status=503) as stuck,
        FeedMock() as good,
        polling(stuck.url, good.url, timeout_s=600) as run,
    ):
        reached = run.until_beat(lambda beat: beat.detail and beat.complete_to).complete_to
        stuck.hangs = True
        run.until_covered(reached + 2000)


def test_two_publishers_that_number_their_items_alike_share_no_id():
    with (
        FeedMock([post_at(T, 41, "Euro rises")]) as one,
        FeedMock([post_at(T, 41, "Euro falls")]) as other,
        polling(one.url, other.url) as run,
    ):
        run.until(lambda: len(run.ids) == 2)
    assert len({post.id for post in run.got.posts}) == 2
