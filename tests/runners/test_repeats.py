"""A repeat is the same post: an id alone does not make one, unless a service gave it."""

import json
from datetime import UTC, datetime

import pytest

from eurosent.files.options import ReadOptions
from eurosent.runners.replay import replayed
from eurosent.settings import load_settings
from eurosent.sources.feeds import Feeds
from eurosent.store import Store
from eurosent.store.sqlite import SqliteBackend
from eurosent.wire.posts import read_plain
from eurosent_core import Classifier
from eurosent_core.counting.scored import score
from eurosent_core.records import Batch
from tests.mocks import FeedMock
from tests.mocks.feed import rss_item
from tests.sources.harness import Collecting, HastyClock
from tests.support import shared_file

TEN, ELEVEN = "2024-07-15T10:00:00Z", "2024-07-15T11:00:00Z"
GOOD, BAD = "Euro zone economy grows", "German factory orders plunge"


def counted_and_repeated(*paths):
    with replayed(list(map(str, paths)), ReadOptions(), load_settings()) as replay:
        totals = replay.store.totals()
        return totals.read - totals.repeated, totals.repeated


def saved(tmp_path, *records):
    path = tmp_path / "posts.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ({"time": ELEVEN, "text": BAD}, (2, 0)),
        ({"time": ELEVEN, "text": GOOD}, (1, 1)),
        ({"time": TEN, "text": BAD}, (1, 1)),
        ({"time": ELEVEN, "text": BAD, "edited": True}, (1, 1)),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_an_id_is_another_post_only_with_another_time_and_text(tmp_path, second, expected, order):
    records = [{"id": "7", "time": TEN, "text": GOOD}, {"id": "7", **second}][::order]

    assert counted_and_repeated(saved(tmp_path, *records)) == expected


def test_a_shared_date_with_no_time_of_day_does_not_make_a_repeat(tmp_path):
    path = tmp_path / "two-desks.csv"
    path.write_text(f"id,date,text\n1,2024-07-15,{GOOD}\n1,2024-07-15,{BAD}\n1,2024-07-15,{BAD}\n")

    assert counted_and_repeated(path) == (2, 1)


def test_an_edit_on_x_is_the_same_post(tmp_path):
    first = {"id": "5", "created_at": TEN, "text": GOOD, "edit_history_tweet_ids": ["5"]}
    edit = {"id": "6", "created_at": ELEVEN, "text": BAD, "edit_history_tweet_ids": ["5", "6"]}

    assert counted_and_repeated(saved(tmp_path, first, edit)) == (1, 1)


def test_a_feeds_retitled_item_is_the_same_post(tmp_path):
    for hour, title in (10, GOOD), (11, BAD):
        date = f"<pubDate>Mon, 15 Jul 2024 {hour}:00:00 GMT</pubDate>"
        item = f"<item><guid>news-7</guid><title>{title}</title>{date}</item>"
        (tmp_path / f"{hour}.xml").write_text(f'<rss version="2.0"><channel>{item}</channel></rss>')

    assert counted_and_repeated(tmp_path) == (1, 1)


@pytest.mark.parametrize("names", [["channel-a.json", "channel-b.json"], ["two-channels.csv"]])
def test_two_channels_that_share_their_numbers_both_count_and_a_copy_does_not(names):
    paths = [shared_file(f"faults/{name}") for name in names]

    assert counted_and_repeated(*paths) == (8, 0)
    assert counted_and_repeated(*paths, *paths) == (8, 8)


def test_outside_producers_that_all_number_from_zero_count_once_each():
    def record(producer, number):
        time = datetime(2024, 7, 15, 10, producer, number, tzinfo=UTC).isoformat()
        post = {"id": number, "time": time, "text": f"{GOOD} by {producer}.{number}%"}
        return score(read_plain(json.dumps(post).encode(), "outside", "here"), classifier)

    classifier = Classifier.load()
    records = [record(producer, number) for producer in range(3) for number in range(4)]
    with Store(SqliteBackend(None)) as store:
        for each in records * 2:
            store.commit([each], 0)

        assert (store.totals().counted, store.totals().repeated) == (12, 12)
        assert len({example.key for example in store.latest()}) == 12


def test_two_authors_who_use_one_id_in_the_same_second_both_count(tmp_path):
    ours = {"id": "7", "time": TEN, "text": GOOD, "author": "Paris desk"}
    theirs = {"id": "7", "time": TEN, "text": BAD, "author": "Rome desk"}
    corrected = ours | {"text": f"{GOOD} again"}

    assert counted_and_repeated(saved(tmp_path, ours, theirs, theirs, corrected)) == (2, 2)


def feed_file(path, site, name, items):
    items = "".join(rss_item(title, guid, datetime.fromisoformat(at)) for guid, at, title in items)
    channel = f"<title>{name}</title><link>https://{site}/</link>{items}"
    path.write_text(f'<rss version="2.0"><channel>{channel}</channel></rss>')


@pytest.mark.parametrize(
    ("guid", "site", "name", "expected"),
    [
        ("1", "b.example", "News", (2, 0)),
        ("1", "a.example", "Markets", (2, 0)),
        ("20240715", "b.example", "News", (2, 0)),
        ("20240715", "a.example", "Markets", (1, 1)),
        ("urn:story:1", "b.example", "Markets", (1, 1)),
    ],
)
def test_a_guid_names_one_post_only_as_far_as_it_is_unique(tmp_path, guid, site, name, expected):
    feed_file(tmp_path / "a.xml", "a.example", "News", [(guid, TEN, GOOD)])
    feed_file(tmp_path / "b.xml", site, name, [(guid, ELEVEN, BAD)])

    assert counted_and_repeated(tmp_path) == expected


def test_two_live_feeds_of_one_host_may_both_number_their_items_from_one():
    def polled(feed, *items):
        feed.items = [
            rss_item(title, guid, datetime.fromisoformat(at)) for guid, at, title in items
        ]
        clock = HastyClock(datetime.fromisoformat(ELEVEN).timestamp() + 600)
        with Collecting(Feeds([feed.url], 120, clock), clock=clock) as run:
            run.until(lambda: len(run.got.posts) == len(items))
        return score(Batch(run.got.posts), Classifier.load())

    in_both = ("2", TEN, "Spanish unemployment falls")
    with FeedMock() as feed, Store(SqliteBackend(None)) as store:
        store.commit([polled(feed, ("1", TEN, GOOD), in_both)], 0)
        store.commit([polled(feed, ("1", ELEVEN, BAD), in_both)], 0)

        assert (store.totals().read, store.totals().repeated) == (4, 1)
