"""A Jetstream host whose events keep coming, but hours late."""

import asyncio
import time

from eurosent.runtime.clock import Clock
from eurosent_core.counting.progress import PATIENCE_S
from tests.mocks import FeedMock, JetstreamMock
from tests.sources.harness import Collecting, HastyClock, post_at
from tests.sources.test_jetstream import bluesky, covered

HOURS_2 = 7200


def quickly_judging(*hosts, clock=None):
    return bluesky(*(host.url for host in hosts), idle_s=1, clock=clock or Clock())


def test_a_host_that_runs_hours_behind_is_left_and_the_next_fills_in():
    now = time.time()
    with (
        JetstreamMock(behind_s=HOURS_2) as late,
        JetstreamMock([post_at(now - 3600, 1)]) as current,
        Collecting(quickly_judging(late, current)) as run,
    ):
        beat = run.until_covered(now - 60)
    assert (beat.status, beat.detail, run.ids) == ("live", "", ["1"])
    assert current.cursors[0] < now - HOURS_2
    assert any("2 hours behind" in beat.detail for beat in run.beats())


def test_when_every_host_is_behind_posts_still_come_but_hold_no_alert_back():
    with JetstreamMock(behind_s=HOURS_2) as host, Collecting(quickly_judging(host)) as run:
        stalled = run.until_status("down")
        assert "2 hours behind" in stalled.detail
        assert "network" not in stalled.detail
        host.add([post_at(time.time() - HOURS_2 + 60, 1)])
        connections = len(host.cursors)
        run.until(lambda: run.ids and len(host.cursors) > connections + 1)
        # A source that promises no new time is left out after a while.
        beats = run.beats()
        assert {beat.complete_to for beat in beats[beats.index(stalled) :]} == {stalled.complete_to}
        host.behind_s = 0
        assert run.until_covered(time.time() - PATIENCE_S).status == "live"


def test_a_replay_after_a_long_stop_is_not_taken_for_a_lagging_host():
    start = int(time.time()) - HOURS_2
    with (
        JetstreamMock([post_at(start + 30 * n, n) for n in range(100)], rate=40) as host,
        Collecting(quickly_judging(host), cursors=covered(start - 60, start)) as run,
    ):
        run.until_covered(start + HOURS_2 - 60)
    assert {beat.status for beat in run.beats()} <= {"starting", "live"}


def test_our_own_clock_running_ahead_is_not_blamed_on_the_host():
    clock = HastyClock(time.time() + HOURS_2)
    with JetstreamMock() as host, Collecting(quickly_judging(host, clock=clock)) as run:
        beat = run.until_beat(lambda beat: beat.detail)
    assert beat.status == "live"
    assert "clock is 2 hours ahead" in beat.detail


def test_doctor_fails_a_host_that_is_behind():
    with JetstreamMock(behind_s=HOURS_2) as host:
        [check] = asyncio.run(quickly_judging(host).check())
    assert not check.ok
    assert "2 hours behind" in check.sentence


def test_a_host_that_answers_404_is_not_told_as_no_network():
    with FeedMock(status=404) as host, Collecting(bluesky(host.url)) as run:
        detail = run.until_status("down").detail
    assert "HTTP 404" in detail
    assert "network" not in detail
