import asyncio
from datetime import UTC, datetime

import pytest

from eurosent.settings import load_settings
from eurosent.sources.mastodon import Mastodon
from tests.mocks import MastodonMock
from tests.sources.harness import Collecting, HastyClock, post_at

T = 1_693_697_100


def mastodon(server, clock=None, **more):
    settings = load_settings(mastodon_url=server.url, mastodon_tags="#ECB", poll_seconds=1, **more)
    return Mastodon(settings, clock or HastyClock(T))


def test_a_restart_pages_through_all_that_it_missed():
    with MastodonMock([post_at(T - 5, "backlog", "Prices & pay ease")]) as server:
        with Collecting(mastodon(server)) as first:
            since = first.until_covered(T).since
        server.add([post_at(T + n, n) for n in range(130)])
        with Collecting(mastodon(server, HastyClock(T + 5000)), cursors=first.cursors) as second:
            assert second.until_covered(T + 4000).since == since
    assert [(post.text, post.source) for post in first.got.posts] == [
        ("Prices & pay ease", "mastodon")
    ]
    assert sorted(map(int, second.ids)) == list(range(130))


def test_a_post_that_federates_late_is_found_below_the_newest_and_none_comes_twice():
    with MastodonMock() as server, Collecting(mastodon(server)) as run:
        run.until_covered(T)
        server.add([post_at(T + 60, "newest")])
        run.until(lambda: run.ids)
        server.add([post_at(T + 5, "late")])
        asked = len(server.requests)
        run.until(lambda: len(server.requests) > asked + 6)
    assert run.ids == ["newest", "late"]


def test_the_rate_limit_is_waited_out():
    clock = HastyClock(T, frozen=100)
    with MastodonMock([post_at(T, 1)]) as server:
        reset = datetime.fromtimestamp(T + 200, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        server.refusals = [(429, {"X-RateLimit-Reset": reset})]
        with Collecting(mastodon(server, clock)) as run:
            assert run.until_status("waiting").complete_to is None
            clock.frozen = 1000
            run.until(lambda: run.ids)
    assert 150 < clock.slept[0] <= 201


def test_a_closed_timeline_is_down_and_not_quiet():
    with MastodonMock([post_at(T, 1)], access="authenticated") as server:
        with Collecting(mastodon(server)) as run:
            beat = run.until_status("down")
        assert "EUROSENT_MASTODON_TOKEN" in beat.detail
        assert beat.complete_to is None
        assert not asyncio.run(mastodon(server).check())[0].ok
        with Collecting(mastodon(server, mastodon_token=server.token)) as run:
            run.until(lambda: run.ids == ["1"])


@pytest.mark.parametrize(("status", "words"), [(403, "read:statuses"), (500, "HTTP 500")])
def test_a_refusal_is_not_told_as_no_network(status, words):
    with MastodonMock() as server:
        server.refusals = [(status, {})] * 1000
        source = mastodon(server, mastodon_token="write-only")
        [check] = asyncio.run(source.check())
        with Collecting(source) as run:
            detail = run.until_status("down").detail
    assert words in detail
    assert words in check.sentence
    assert "network" not in detail
