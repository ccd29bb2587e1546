"""The record formats and the scoring step, without a broker."""

from types import SimpleNamespace

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eurosent.cluster.processor import scoring
from eurosent.cluster.processor.runs import Run
from eurosent.cluster.processor.scoring import score_records
from eurosent.wire.posts import pack_batch, pack_pulses, read_records
from eurosent.wire.records import FORMAT, FORMAT_VERSION, MAX_RECORD_BYTES, headers_for
from eurosent.wire.scored import read_scored
from eurosent_core import Classifier
from eurosent_core.counting.scored import score
from eurosent_core.errors import InputError
from eurosent_core.records import Batch, Deletion, Heartbeat, Pulse, Reject
from tests.cluster.traffic import day_of_posts
from tests.support import post

GOOD = b'{"id": "7", "time": "2012-07-26T10:09:00Z", "text": "Euro zone economy grows"}'
PULSE = Pulse("collector", 100, (Heartbeat("x", "live", 1, 90),))


@pytest.fixture(scope="module")
def classifier():
    return Classifier.load()


def records(*packed):
    pairs = [each if isinstance(each, tuple) else (each, []) for each in packed]
    return [
        SimpleNamespace(topic="t", partition=2, offset=n, value=v, headers=h, timestamp=5.0)
        for n, (v, h) in enumerate(pairs)
    ]


def through_processor(packed, classifier):
    values = [value for _, value in score_records(Run(records(*packed)), classifier)]
    assert max(map(len, values)) <= MAX_RECORD_BYTES
    return list(map(read_scored, records(*[(value, headers_for("scored")) for value in values])))


def test_a_batch_comes_back_as_it_was_packed():
    posts = [*day_of_posts(0, 1200), *(post(str(n), text="\x01é\n" * 16_000) for n in range(30))]
    batch = Batch(posts, [Reject("x", "line 3", "why", b"\xff\x00")], [Deletion("x", "9")])
    packed = list(pack_batch(batch, 0))
    assert read_records(records(*packed)) == batch
    assert max(len(value) for value, _ in packed) <= MAX_RECORD_BYTES


def test_what_is_too_large_for_a_record_is_a_reject_that_says_so():
    batch = Batch([post(url="u" * 2_000_000), post("2")], [Reject("x", "1", "long", b"a" * 2**22)])
    read = read_records(records(*pack_batch(batch, 0)))
    assert read.posts == [post("2")]
    assert [reject.reason for reject in read.rejects] == [
        "long (the first 512 KiB of 4,194,304 bytes are kept)",
        "the post is too large for a record (the first 512 KiB of 2,000,098 bytes are kept)",
    ]


@pytest.mark.parametrize(
    "value",
    [
        GOOD,
        GOOD + b"\r\n",
        b"\xef\xbb\xbf" + GOOD,
        msgspec.json.format(GOOD, indent=2),
        GOOD.replace(b'"7"', b"7"),
        GOOD.replace(b"10:09:00Z", b"12:09:00+02:00"),
        GOOD.replace(b"00Z", b"00"),
    ],
)
def test_another_program_s_post_is_read_however_it_is_spelt(value):
    assert read_records(records(GOOD, value)) == Batch(
        [post("7", source="outside", local_id=True)] * 2
    )


@pytest.mark.parametrize("bad", [b'{"id":', b"", None, b"\xff\xfe", b"[" * 100_000, b"[1]", b"{}"])
def test_a_bad_record_costs_only_itself_wherever_the_batch_is_cut(bad):
    three = records(GOOD, bad, GOOD)
    batch = read_records(three)
    assert len(batch.posts) == 2
    assert [(each.where, each.raw) for each in batch.rejects] == [("t/2/1", bad or b"")]
    assert read_records(three[1:2]).rejects == read_records(three[:2]).rejects == batch.rejects


@pytest.mark.parametrize("kind", ["posts", "notes"])
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"time": "2012-07-26T10:09:00"},
        {"time": "0001-01-01T00:00:00Z"},
        {"time": "9999-12-31T23:59:59-10:00"},
        {"id": ""},
    ],
)
def test_a_post_under_copied_headers_is_read_as_it_would_be_without(kind, changes):
    value = msgspec.json.encode(
        msgspec.json.decode(GOOD) | {"source": "desk", "local_id": True} | changes
    )
    batch = read_records(records((value, headers_for(kind))))
    assert batch == read_records(records(value))
    assert len(batch.posts) + len(batch.rejects) == 1


@pytest.mark.parametrize("kind", ["posts", "notes"])
@pytest.mark.parametrize("value", [None, b"\n", b"{}"])
def test_an_empty_record_under_copied_headers_is_a_reject(kind, value):
    assert len(read_records(records((value, headers_for(kind)))).rejects) == 1


@given(
    st.lists(
        st.tuples(
            st.binary(min_size=1, max_size=20).filter(lambda value: value.strip()) | st.just(GOOD),
            st.sampled_from([[], [(FORMAT, None)], *map(headers_for, ["posts", "notes", "?"])]),
        )
    )
)
def test_no_bytes_stop_a_reader(packed):
    read_records(records(*packed))
    for record in records(*[(value, headers_for("scored")) for value, _ in packed]):
        assert len(read_scored(record).scored.rejects) == 1


@pytest.mark.parametrize("read", [read_scored, lambda record: read_records([record])])
def test_a_newer_format_is_refused_and_not_rejected(read):
    with pytest.raises(InputError, match=rf"t/2/0 is in format {FORMAT_VERSION + 1}.*Upgrade"):
        read(records((GOOD, [(FORMAT, b"%d" % (FORMAT_VERSION + 1))]))[0])


def test_scored_posts_cross_the_wire_unchanged(classifier):
    batch = Batch(day_of_posts(0, 300), deletions=[Deletion("x", "9")])
    (arrival,) = through_processor(
        [*pack_batch(batch, 12.5), pack_pulses([PULSE], 2, 3)], classifier
    )
    sent, got = score(batch, classifier), arrival.scored
    assert (got.rows.tolist(), got.scores.tolist()) == (sent.rows.tolist(), sent.scores.tolist())
    assert (list(got.posts), got.cells, got.deletions) == (sent.posts, sent.cells, sent.deletions)
    assert [(pulse.partition, pulse.partitions) for pulse in got.pulses] == [(2, 3)]
    assert (arrival.collected, arrival.outside) == (12.5, False)
    assert through_processor([GOOD], classifier)[0].outside


def test_a_record_that_swells_is_split_with_the_pulse_last(classifier):
    arrivals = through_processor([b"x\n" * 40_000 + GOOD, pack_pulses([PULSE], 0, 1)], classifier)
    assert sum(len(arrival.scored.rejects) for arrival in arrivals) == 40_000
    assert [bool(each.scored.pulses) for each in arrivals] == [False] * (len(arrivals) - 1) + [True]


def test_a_post_that_breaks_scoring_is_rejected_but_a_broken_release_stops(classifier, monkeypatch):
    def fragile(batch, classifier):
        if any(each.text == "poison" for each in batch.posts):
            raise ZeroDivisionError
        return score(batch, classifier)

    monkeypatch.setattr(scoring, "score", fragile)
    batch = Batch([post("1"), post("2", text="poison"), post("3")])
    parts = [arrival.scored for arrival in through_processor(pack_batch(batch, 0), classifier)]
    assert [each.id for part in parts for each in part.posts] == ["1", "3"]
    assert [each.where for part in parts for each in part.rejects] == ["post 2"]
    with pytest.raises(ZeroDivisionError):
        through_processor(pack_batch(Batch([post(text="poison")] * 50), 0), classifier)
