import asyncio
import time

import pytest
from structlog.testing import capture_logs

from eurosent.sources.jetstream import LATENESS_S, REWIND_S, Jetstream
from eurosent.sources.keywords import Keywords, default_keywords
from eurosent.sources.source import Cursor
from tests.mocks import JetstreamMock
from tests.mocks.jetstream import account_event, commit_event, post_uri
from tests.sources.harness import Collecting, HastyClock, post_at
from tests.support import free_port

T = 1_793_697_000


def bluesky(*urls, idle_s=30, clock=None):
    return Jetstream(urls, Keywords(default_keywords()), clock or HastyClock(T + 7200), idle_s)


def covered(since, complete_to):
    return {"bluesky": Cursor(since=since, complete_to=complete_to).as_update("", "live").cursor}


@pytest.mark.parametrize("address", ["url", "v2_url"])
def test_matching_posts_pass_and_coverage_follows_every_event(address):
    posts = [post_at(T, 1), post_at(T + 1, 2, "A neuron fired"), post_at(T + 2, 3, "Greece’s debt")]
    with (
        JetstreamMock(posts, idle_time=T + 600) as host,
        Collecting(bluesky(getattr(host, address))) as run,
    ):
        beat = run.until_covered(T + 1)
    assert run.ids == ["1", "3"]
    assert (run.got.posts[0].time, run.got.posts[0].source) == (posts[0].time, "bluesky")
    assert (beat.status, beat.since, beat.complete_to) == ("live", T, T + 600 - LATENESS_S)


def test_a_silent_host_is_left_for_the_next_and_its_silence_is_not_covered():
    posts = [post_at(T, 1), post_at(T + 100, 2)]
    with (
        JetstreamMock(posts[:1], silent=True) as silent,
        JetstreamMock(posts, silent=True) as other,
        Collecting(bluesky(silent.url, other.url, idle_s=0.5)) as run,
    ):
        run.until(lambda: "2" in run.ids)
        run.until_status("down")
    assert other.cursors[0] == T - REWIND_S
    assert max(beat.complete_to or 0 for beat in run.beats()) <= T + 100 - LATENESS_S


def test_disorder_at_the_end_of_a_replay_loses_nothing_and_vouches_for_nothing_unseen():
    posts = [post_at(T + n * 10, n) for n in (100, 101, 140, 102, 103)]
    with JetstreamMock(posts, silent=True) as host, Collecting(bluesky(host.url)) as run:
        run.until_covered(T)
        host.hang_up()
        run.until(lambda: len(run.ids) == 10)
    assert run.ids[:5] == ["100", "101", "140", "102", "103"]
    assert host.cursors[1] < T + 1020


def test_a_replay_that_starts_too_early_never_moves_the_cursor_back():
    posts = [post_at(T + minute * 60, minute) for minute in range(50)]
    with (
        JetstreamMock(posts, early_s=3000, idle_time=T + 3100) as host,
        Collecting(bluesky(host.url), cursors=covered(T, T + 3000)) as run,
    ):
        run.until_covered(T + 3001)
    assert run.ids == [post.id for post in posts]  # as before, so the store drops them
    assert {beat.since for beat in run.beats()} - {None} == {T}
    assert min(beat.complete_to for beat in run.beats() if beat.complete_to) >= T + 3000


def test_a_cursor_that_the_host_no_longer_holds_is_lost_time():
    with (
        JetstreamMock([post_at(T, 1)], silent=True) as host,
        Collecting(bluesky(host.url), cursors=covered(T - 400_000, T - 300_000)) as run,
    ):
        assert run.until_covered(T).since == T


def test_a_restart_keeps_the_coverage_unbroken():
    with JetstreamMock([post_at(T, 1)], idle_time=T + 600) as host:
        with Collecting(bluesky(host.url)) as first:
            first.until_covered(T + 1)
        host.add([post_at(T + 5000, 2)])
        host.idle_time = T + 6000
        with Collecting(bluesky(host.url), cursors=first.cursors) as second:
            assert second.until_covered(T + 5001).since == T
    assert second.ids == ["2"]


@pytest.mark.parametrize("claimed", ["2026-11-03T00:10:00Z", "2026-11-03T18:10:00"])
def test_the_authors_clock_is_ignored(claimed):
    event = commit_event("1", T, {"text": "Euro falls", "createdAt": claimed})
    with JetstreamMock([event], silent=True) as host, Collecting(bluesky(host.url)) as run:
        assert run.until_covered(T).complete_to == T
    assert [post.time.timestamp() for post in run.got.posts] == [T]


def test_an_event_from_the_future_covers_nothing_beyond_now():
    with JetstreamMock(idle_time=time.time() + 86_400) as host:
        source = bluesky(host.url, clock=HastyClock())
        with Collecting(source) as run:
            assert run.until_covered(1).complete_to <= time.time()


@pytest.mark.parametrize(
    "odd",
    [commit_event("x", T, {"text": 17}), '{"did":', "[1]", '{"commit":' * 50_000],
    ids=["number", "cut", "list", "deep"],
)
def test_one_odd_event_is_rejected_and_the_socket_stays_open(odd):
    with (
        JetstreamMock([post_at(T, 1), odd, post_at(T, 2)]) as host,
        Collecting(bluesky(host.url)) as run,
    ):
        run.until(lambda: run.ids == ["1", "2"])
    [reject] = run.got.rejects
    assert reject.reason
    assert reject.raw
    assert len(host.requests) == 1


def test_deleted_posts_and_the_posts_of_deleted_accounts_are_withdrawn():
    events = [
        commit_event("1", T, {"text": "Euro up"}, did="did:plc:gone"),
        commit_event("2", T, {"text": "Euro down"}, did="did:plc:away"),
        commit_event("old", T),
        account_event(T, "deactivated", did="did:plc:away"),
        account_event(T, "deleted", did="did:plc:gone"),
    ]
    with JetstreamMock(events) as host, Collecting(bluesky(host.url)) as run:
        run.until_covered(T)
    assert [gone.id or gone.author for gone in run.got.deletions] == [
        post_uri("old"),
        post_uri("1", "did:plc:gone"),
        "did:plc:gone",
    ]


def test_with_no_host_it_says_so_once_keeps_trying_and_recovers():
    clock, ports = HastyClock(), [free_port(), free_port()]
    source = bluesky(*(f"ws://127.0.0.1:{port}/subscribe" for port in ports), clock=clock)
    with capture_logs() as logs, Collecting(source) as run:
        run.until(lambda: 60 in clock.slept)
        assert "make demo" in run.until_status("down").detail
        assert len(logs) == 1
        assert not asyncio.run(source.check())[0].ok
        with JetstreamMock(port=ports[1]):
            run.until_status("live")
            assert asyncio.run(source.check())[0].ok
