"""A clock that runs ahead must not make a source vouch for time that has not come."""

import time
from email.utils import formatdate

import pytest
from structlog.testing import capture_logs

from eurosent.settings import load_settings
from eurosent.sources.feeds import Feeds
from eurosent.sources.mastodon import Mastodon
from eurosent.sources.x import XSource
from tests.mocks import FeedMock, MastodonMock, XMock
from tests.mocks.feed import rss_item
from tests.sources.harness import Collecting, HastyClock, post_at

DAY = 86_400
SOURCES = {
    FeedMock: lambda mock, clock: Feeds([mock.url], 0.1, clock),
    MastodonMock: lambda mock, clock: Mastodon(
        load_settings(mastodon_url=mock.url, poll_seconds=0.1), clock
    ),
    XMock: lambda mock, clock: XSource(
        load_settings(x_url=mock.url, x_bearer_token=mock.token), clock
    ),
}


@pytest.mark.parametrize("server", SOURCES)
@pytest.mark.parametrize("from_the_start", [False, True])
def test_the_servers_time_is_used_until_the_clock_is_set(server, from_the_start):
    clock = HastyClock(time.time() + from_the_start * 30 * DAY)
    with server() as mock, Collecting(SOURCES[server](mock, clock), clock=clock) as run:
        run.until_covered(1)
        clock.ahead = 30 * DAY
        run.until_beat(lambda beat: "clock is 30 days ahead" in beat.detail)
        clock.ahead = 0
        run.until_beat(lambda beat: beat.status == "live" and not beat.detail)

    assert max(beat.complete_to or 0 for beat in run.beats()) < time.time() + 60


def test_an_undated_item_gets_the_servers_time_and_each_jump_is_told_once():
    clock = HastyClock()
    with (
        capture_logs() as logs,
        FeedMock() as feed,
        Collecting(Feeds([feed.url], 0.1, clock), clock=clock) as run,
    ):
        run.until_covered(1)
        clock.ahead = 30 * DAY
        feed.items = [rss_item("Euro story", link="https://n.example/1")]
        run.until(lambda: run.ids and run.got.pulses[-1].at > time.time() + DAY)
        clock.ahead = 0
        run.until(lambda: run.got.pulses[-1].at < time.time() + DAY)

    assert run.got.posts[0].time.timestamp() == pytest.approx(time.time(), abs=120)
    assert [log["event"].split(",")[0] for log in logs if "source" not in log] == [
        "The clock has jumped 30 days ahead",
        "The clock has gone back 30 days",
    ]


@pytest.mark.parametrize("slow_s", [5 * 3600, time.time()], ids=["by hours", "since 1970"])
def test_a_publishers_slow_clock_changes_no_date(slow_s):
    class Slow(FeedMock):
        async def answer(self, request):
            response = await super().answer(request)
            response.headers["Date"] = formatdate(time.time() - slow_s, usegmt=True)
            return response

    post = post_at(int(time.time()) - 60, 1, "Euro story")
    with Slow([post]) as feed, Collecting(Feeds([feed.url], 0.1, HastyClock())) as run:
        run.until_covered(1)

    assert [each.time for each in run.got.posts] == [post.time]
    assert min(beat.since for beat in run.beats() if beat.since) > time.time() - DAY
