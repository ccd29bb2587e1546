"""Real files of other producers read right with no flags."""

import json
from collections import Counter
from datetime import date, time

import pytest

from eurosent.files.markets.events import read_events
from eurosent.files.markets.series import read_market
from eurosent.files.options import ReadOptions
from eurosent.files.posts.archive import read_archive
from eurosent.files.posts.labelled import read_labelled
from eurosent.files.survey import survey
from eurosent_core.errors import InputError
from tests.support import SHARED, shared_file

INDEX = SHARED / "formats/expected.json"
EXPECTED = json.loads(INDEX.read_text()) if INDEX.exists() else {}
PLAIN = ReadOptions()


def samples(*kinds):
    return [name for name, right in EXPECTED.items() if right["kind"] in kinds]


@pytest.mark.parametrize("name", EXPECTED)
def test_peek_knows_the_kind_and_the_rows(name):
    facts, right = survey(shared_file(f"formats/{name}"), PLAIN), EXPECTED[name]
    assert (facts["kind"], facts["rows"]) == (right["kind"], right["rows"])
    if right["kind"] != "market":
        assert facts["first"]["id"] == right["first"]["id"]
        assert facts["first"]["time"] == right["first"]["time"]
        assert facts["first"]["text"].strip()[:40].strip() == right["first"]["text"].strip()


@pytest.mark.parametrize("name", samples("posts", "feed"))
def test_every_post_is_read_in_full_and_keeps_an_id_of_its_own(name):
    (batch,), right = read_archive([shared_file(f"formats/{name}")], PLAIN), EXPECTED[name]
    empty = right.get("rows_with_empty_text", 0)
    texts = {post.id: post.text for post in batch.posts}
    assert len(texts) == right["rows"] - empty
    assert len(batch.rejects) == empty + right.get("broken_lines", 0)
    assert {post.source for post in batch.posts} == {"archive"}
    assert not any("&amp;" in text for text in texts.values())
    for long in right.get("full_text", []):
        assert texts[long["id"]].endswith(long["ends_with"])


@pytest.mark.parametrize("name", samples("labelled"))
def test_labels(name):
    names = {"0": "negative", "2": "neutral", "4": "positive"}
    right = {names.get(key, key): count for key, count in EXPECTED[name]["labels"].items()}
    assert Counter(read_labelled([shared_file(f"formats/{name}")], PLAIN).labels) == right


@pytest.mark.parametrize("name", samples("market"))
def test_markets(name):
    path, right, options = shared_file(f"formats/{name}"), EXPECTED[name], PLAIN
    if "must choose" in right.get("note", ""):
        with pytest.raises(InputError, match="--value-column"):
            read_market(path, options)
        options = ReadOptions(value_column=right["column"])
    market = read_market(path, options)
    ends = sorted((right[end]["date"], right[end]["close"]) for end in ("first", "last"))
    assert [(str(market.dates[end]), market.values[end]) for end in (0, -1)] == ends
    assert market.column == right["column"]
    assert market.rows_without_value == right["rows_without_value"]


@pytest.mark.parametrize(
    ("file", "name", "rows", "first", "frequency", "close"),
    [
        ("eurofxref-hist.csv", "EUR/USD", 6983, date(1999, 1, 4), "daily", time(14, 15)),
        ("^STOXX50E.csv", "^STOXX50E", 3907 - 14, date(2007, 3, 30), "daily", None),
        ("^GDAXI.csv", "^GDAXI", 8957 - 168, date(1987, 12, 30), "daily", None),
        ("vix-daily.csv", "vix-daily", 9235, date(1990, 1, 2), "daily", time(16, 15)),
        ("data_esi_values.csv", "ESI EA", 260, date(2004, 1, 31), "monthly", None),
    ],
)
def test_published_series(file, name, rows, first, frequency, close):
    market = read_market(shared_file(f"data/markets/{file}"), PLAIN)
    assert (market.name, len(market.values), market.dates[0]) == (name, rows, first)
    assert (market.frequency, market.close_time) == (frequency, close)


def test_the_events():
    events = read_events(shared_file("data/streams/events-2009-2013.csv"))
    assert Counter(event.direction for event in events) == {"negative": 28, "positive": 8}
    assert {"gr", "ecb", "all"} <= {event.topic for event in events}
