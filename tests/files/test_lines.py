import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eurosent.files.layouts.known import LAYOUTS, batch_from
from eurosent.files.tables.feeds import parse_feed
from eurosent.files.tables.json_lines import parse_post_lines
from eurosent_core.errors import InputError
from eurosent_core.records import MAX_TEXT_BYTES, Batch, Deletion
from tests.support import post

TIME = "2012-07-26T10:09:00Z"
NOW = datetime(2026, 11, 3, tzinfo=UTC)


def line(**fields):
    return json.dumps({"id": "1", "time": TIME, "text": "Bonds rally", **fields}).encode()


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (b'{"id":', "broken JSON"),
        (line() + line(), "broken JSON"),
        (line().replace(b"rally", b"\xff"), "not UTF-8"),
        (line(text="\ud800"), "broken JSON"),
        (b'{"a":' * 50_000, "nested too deeply"),
        (b"17", "not in the layout"),
        (line(text=" "), "no text"),
        (line(text=17), "not a string"),
        (line(text="é" * (MAX_TEXT_BYTES // 2 + 1)), "over 64 KiB"),
        (line(time=None), "no time"),
        (line(time="1970-01-01T00:00:00Z"), "impossible time"),
        (line(time="2100-01-01T00:00:00Z"), "impossible time"),
        (line(time="0001-01-01T00:00:00+01:00"), "impossible time"),
        (line(time="2012-02-30T10:00:00Z"), "unreadable time"),
        (line(time="03/04/2012"), "the day or the month"),
        (line(time=10**400), "time"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_bad_line_is_rejected_with_its_bytes_and_costs_no_neighbour(bad, reason, read):
    data = b"\n".join([line(id="a"), bad, line(id="b")])
    for batch in (parse_post_lines(data, "test", "file"), read(data)):
        assert [each.id for each in batch.posts] == ["a", "b"]
        (reject,) = batch.rejects
        assert reason in reject.reason
        assert reject.raw == bad
        assert reject.where.endswith("file:2")


def test_a_post_that_names_no_source_gets_the_readers():
    data = line(source="wire") + b"\n" + line(id="2") + b"\n"
    assert [each.source for each in parse_post_lines(data, "test", "").posts] == ["wire", "test"]


def test_integer_ids_local_times_and_the_longest_text_are_fine():
    text = "a" * MAX_TEXT_BYTES
    data = line(id=867471562613575681, time="2012-07-26T12:09:00+02:00", text=text)
    assert parse_post_lines(data, "test", "here").posts == [
        post("867471562613575681", text=text, local_id=True)
    ]


def test_rounded_ids_do_not_merge_posts_in_json_either():
    data = line(id="8.55029E+17") + b"\n" + line(id="8.55029E+17", text="Bonds fall")
    assert len({each.id for each in parse_post_lines(data, "test", "here").posts}) == 2


OPENED = (
    "data meta errors includes tweets referenced_tweets type payload commit collection rkey did"
)
PATHS = [OPENED, *(paths for layout in LAYOUTS.values() for paths in layout.paths.values())]
KEYS = st.sampled_from(sorted({*" ".join(PATHS).replace(".", " ").split(), "operation", "time_us"}))
VALUES = st.recursive(
    st.sampled_from([None, True, 0, 1.5, 10**30, "", "a", TIME, "app.bsky.feed.post", "retweeted"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=6),
)


@given(st.dictionaries(KEYS, VALUES), st.sampled_from(["x-v2", "jetstream", "mastodon"]))
def test_no_record_raises(record, layout):
    batch = parse_post_lines(json.dumps(record).encode(), "test", "here")
    assert len(batch.posts) + len(batch.rejects) == 1
    assert isinstance(batch_from(record, layout, "test", "here"), Batch)


@pytest.mark.parametrize("word", ["tweet", "post"])
def test_x_gives_the_long_text_under_the_first_id_in_both_spellings(word, read):
    data = {
        "id": "1902",
        f"edit_history_{word}_ids": ["1901", "1902"],
        "created_at": TIME,
        "text": "Hopes were high, but…",
        f"note_{word}": {"text": "S&amp;P says &amp;lt; x?a=1&para=2"},
    }
    repost = {"id": "7", "created_at": TIME, "text": "RT @a: Hopes…"}
    repost[f"referenced_{word}s"] = [{"type": "retweeted", "id": "1902"}]
    page = {"data": [data, repost], "includes": {f"{word}s": [data]}}
    text = "S&P says &lt; x?a=1&para=2"
    right = [post(id, text=text, source="archive", network="x") for id in ("1901", "7")]
    assert read(json.dumps(page)).posts == right
    assert batch_from(page, "x-v2", "archive", "here").posts == right


def test_an_x_post_without_a_time_has_the_one_in_its_id():
    (found,) = batch_from(
        {"data": {"id": "1377650090978992134", "text": "a"}}, "x-v2", "x", ""
    ).posts
    assert f"{found.time:%F %T}" == "2021-04-01 15:52:31"


@pytest.mark.parametrize("record", [{"meta": {"result_count": 0}}, {"errors": [{"title": "a"}]}])
def test_x_notices_are_not_posts(record):
    assert batch_from(record, "x-v2", "x", "here") == Batch()


@pytest.mark.parametrize("version", [1, 2])
def test_jetstream_uses_the_service_time_and_passes_on_deletes(version, read):
    def frame(**commit):
        commit |= {"collection": "app.bsky.feed.post", "rkey": "3mk"}
        if version == 1:
            return {
                "did": "did:a",
                "time_us": 1343297340_000000,
                "kind": "commit",
                "commit": commit,
            }
        return {"$type": "message", "payload": {"did": "did:a", "time": TIME, **commit}}

    record = {"text": "Output grows", "langs": ["en"], "createdAt": "2014-05-01T00:00:00Z"}
    frames = [frame(record=record), frame(record={"text": 17}), frame(operation="delete")]
    live = Batch()
    for each in [*frames, {"did": "did:a", "kind": "account"}]:
        live.extend(batch_from(each, "jetstream", "archive", "here"))
    for batch in (live, read("\n".join(map(json.dumps, frames)))):
        (found,) = batch.posts
        assert (found.time, found.lang) == (post().time, "en")
        assert batch.deletions == [Deletion("archive", "at://did:a/app.bsky.feed.post/3mk")]
        assert len(batch.rejects) == 1


def test_a_filter_keeps_a_files_deletions(read):
    commit = {"collection": "app.bsky.feed.post", "rkey": "3mk", "record": {"text": "Up"}}
    frames = [
        {"did": "did:a", "time_us": 1343297340_000000, "kind": "commit", "commit": each}
        for each in (commit, commit | {"operation": "delete"})
    ]
    assert len(read("\n".join(map(json.dumps, frames)), where={"did": "did:a"}).deletions) == 1


def test_a_live_mastodon_status_is_keyed_by_its_uri():
    status = {
        "id": "5",
        "uri": "https://a.example/9",
        "created_at": TIME,
        "content": "<p>a<br>b</p>",
    }
    right = post("https://a.example/9", text="a\nb", network="mastodon")
    assert batch_from(status, "mastodon", "test", "here").posts == [right]


def feed(item, at=NOW):
    body = f'<rss version="2.0"><channel><item>{item}</item></channel></rss>'
    return parse_feed(body.encode(), "feeds", "here", at).posts[0]


def test_a_feed_item_keeps_its_id_across_polls_and_a_change_to_https():
    bare = "<title>Rates &amp; pay</title><link>{}://n.example/41</link>"
    first, later = feed(bare.format("http")), feed(bare.format("https"), NOW.replace(day=4))
    assert (first.id, first.time, first.text) == (later.id, NOW, "Rates & pay")
    guid = "<title>a</title><guid>{}://n.example/41</guid>"
    assert feed(guid.format("http")).id == feed(guid.format("https")).id


@pytest.mark.parametrize("clock", ["12:09:00 CEST", "11:09:00 CET", "10:09 GMT", "12:09:00 +0200"])
def test_feed_zones(clock):
    assert feed(f"<title>a</title><pubDate>Thu, 26 Jul 2012 {clock}</pubDate>").time == post().time


def test_a_web_page_is_no_feed():
    with pytest.raises(InputError, match="not an RSS or Atom feed"):
        parse_feed(b"<html><body>Blocked</body></html>", "feeds", "here", NOW)
