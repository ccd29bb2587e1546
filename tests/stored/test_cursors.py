"""Each source goes on from where an earlier release left it, after it had read one post."""

import asyncio
from datetime import datetime

import msgspec
import pytest

from eurosent_core.records import Post
from tests.mocks import FeedMock, JetstreamMock, MastodonMock, XMock
from tests.mocks.x import SEARCH
from tests.sources.harness import Collecting, HastyClock
from tests.stored.invented import TAKEN, post
from tests.stored.samples import ARCHIVE, one_source, read
from tests.support import write_posts

RESTART = TAKEN + 600
MISSED = post(2, TAKEN + 300, "Euro zone economy shrinks")
LONG_BEFORE = post(0, TAKEN - 3000, "Euro zone economy stalls")


@pytest.fixture
def cursors(sample):
    return read(sample / "expected-store.json.xz")["held"]["cursors"]


@pytest.fixture
def collected(sample):
    return read(sample / "collected.json")


@pytest.fixture
def known(collected):
    return msgspec.convert(collected["posts"], list[Post])


def hurry(clock):
    """X is searched only once its index has had time to catch up."""
    clock.ahead += 0.2


def resume(name, cursor, **settings):
    clock = HastyClock(RESTART)
    source = one_source(name, clock, **settings)
    cursors = {source.name: msgspec.json.encode(cursor)} if cursor else {}
    with Collecting(source, cursors=cursors, clock=clock) as run:
        run.until(lambda: run.got.posts or hurry(clock))
        beat = run.until_covered(cursor["complete_to"] + 1 if cursor else 1)
    assert not cursor or beat.since == cursor["since"], "its cover is broken"
    return run.ids, msgspec.json.decode(run.cursors[source.name])


def test_bluesky_asks_for_what_it_missed(cursors):
    cursor = cursors["bluesky"]
    next_event = post(1, cursor["complete_to"] + 1, "Euro zone economy grows")
    with JetstreamMock([LONG_BEFORE, next_event, MISSED], idle_time=RESTART) as mock:
        ids, _ = resume("bluesky", cursor, jetstream_urls=mock.url)

    assert ids == ["1", "2"]


def test_x_searches_the_gap_and_remembers_what_it_spent(cursors):
    cursor = cursors["x"]
    with XMock(now=lambda: RESTART + 3600) as mock:
        mock.add([LONG_BEFORE, MISSED], streamed=False)
        ids, after = resume("x", cursor, x_url=mock.url, x_bearer_token=mock.token)

    asked_from = datetime.fromisoformat(mock.calls(SEARCH)[0].query["start_time"]).timestamp()
    assert cursor["complete_to"] - 120 <= asked_from <= cursor["complete_to"]
    assert ids == ["2"]
    assert after["posts_read"] == cursor["posts_read"] + 1 == 2


def test_mastodon_pages_on_from_its_last_status(cursors, known):
    with MastodonMock([*known, LONG_BEFORE, MISSED]) as mock:
        ids, _ = resume(
            "mastodon", cursors["mastodon"], mastodon_url=mock.url, mastodon_tags="euro"
        )

    assert ids == ["2"]


def test_a_feed_is_still_known_by_its_address(cursors, collected):
    async def first_update():  # it comes before any request
        source = one_source("feeds", HastyClock(RESTART), feeds=collected["feed"])
        return await anext(source.updates(msgspec.json.encode(cursors["feeds"])))

    kept = msgspec.json.decode(asyncio.run(first_update()).cursor)["feeds"]

    assert kept.keys() == cursors["feeds"]["feeds"].keys()


def test_a_feed_gives_only_its_new_items(cursors, known):
    cursor = cursors["feeds"]
    with FeedMock([MISSED, *known]) as mock:
        both, fresh = resume("feeds", None, feeds=mock.url)
        # The mock has another port by now.
        cursor["feeds"] = dict(zip(fresh["feeds"], cursor["feeds"].values(), strict=True))
        new, _ = resume("feeds", cursor, feeds=mock.url)

    assert len(both) == 2
    assert len(new) == 1


def test_a_file_that_has_grown_gives_only_its_new_posts(cursors, known, tmp_path):
    path = write_posts(tmp_path / "posts.jsonl", [*known, MISSED])
    saved = msgspec.json.encode(cursors["archive"])
    assert ARCHIVE in saved
    cursor = msgspec.json.decode(saved.replace(ARCHIVE, bytes(path.resolve())))

    assert resume("files", cursor, files=[path])[0] == ["2"]
