"""No Kafka record stops a consumer: all that is read from one can be scored and committed."""

import json
from contextlib import closing
from functools import cache
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eurosent.cluster.processor.runs import Run
from eurosent.cluster.processor.scoring import score_records
from eurosent.store import Store
from eurosent.store.sqlite import SqliteBackend
from eurosent.wire.posts import MAX_PLAIN_BYTES, MAX_PLAIN_LINES, read_records
from eurosent.wire.records import MAX_PARTITIONS, MAX_REJECT_BYTES, headers_for
from eurosent.wire.scored import Arrival, pack_scored, read_scored
from eurosent_core import Classifier
from eurosent_core.counting.scored import score
from eurosent_core.records import MAX_TEXT_BYTES, Batch, Deletion, Heartbeat, Pulse, Reject
from tests.fuzz import files
from tests.fuzz.mutations import ODD_NUMBERS, garbled, mutated, odd_value
from tests.support import post

NOW = 1_343_297_400
NOTES = {
    "rejects": [Reject("x", "here", "why", b"raw")],
    "deletions": [Deletion("test", "1")],
    "pulses": [Pulse("collector", NOW, (Heartbeat("x", "live", NOW - 900, NOW),))],
}
classifier = cache(Classifier.load)


def record(value, kind=None):
    headers = headers_for(kind) if kind else []
    return SimpleNamespace(
        topic="t", partition=0, offset=0, value=value, headers=headers, timestamp=NOW
    )


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with closing(SqliteBackend(tmp_path_factory.mktemp("store") / "s.sqlite")) as backend:
        yield Store(backend)


def number_or_any(random):
    return random.choice(ODD_NUMBERS) if random.random() < 0.5 else odd_value(random)


def posts_record(random):
    if random.random() < 0.5:
        notes = json.loads(msgspec.json.encode(NOTES))
        return record(json.dumps(mutated(notes, random, number_or_any)).encode(), "notes")
    value = json.dumps(mutated(files.OWN, random), indent=random.choice([None, 1])).encode()
    value = random.choice([value, value, garbled(value, random), files.json_lines(random), None])
    return record(value, random.choice([None, "posts", "posts", "notes", "other"]))


def scored_record(random):
    posts = [post(str(n), text=f"Euro zone economy grows by {n}%") for n in range(2)]
    value = pack_scored(Arrival(score(Batch(posts, **NOTES), classifier()), NOW))
    layout, roll = msgspec.msgpack.decode(value), random.random()
    if roll < 0.2:
        return record(garbled(value, random), "scored")
    if roll < 0.4:
        rows = np.frombuffer(layout["rows"], "<i8").copy()
        rows[random.randrange(len(rows))] = random.choice(ODD_NUMBERS[:9])
        layout["rows"] = rows.tobytes()
    else:
        layout = mutated(layout, random, number_or_any)
    try:
        return record(msgspec.msgpack.encode(layout), "scored")
    except UnicodeEncodeError:
        return record(None, "scored")


def commit(store, scored):
    added = store.commit([scored], NOW)
    assert added.read == len(scored.rows) + len(scored.rejects)


@settings(max_examples=150)
@given(random=st.randoms(use_true_random=True))
def test_the_posts_topic(store, random):
    records = [posts_record(random) for _ in range(random.randint(1, 3))]
    assert all(len(p.text.encode()) <= MAX_TEXT_BYTES for p in read_records(records).posts)
    for scored, value in score_records(Run(records), classifier()):
        arrived = read_scored(record(value, "scored")).scored
        assert arrived.rejects == scored.rejects
        commit(store, arrived)


@settings(max_examples=150)
@given(random=st.randoms(use_true_random=True))
def test_the_scored_topic(store, random):
    commit(store, read_scored(scored_record(random)).scored)


@pytest.mark.parametrize(
    ("make", "kind", "reason"),
    [
        (lambda: b" x" * (MAX_PLAIN_BYTES // 2 + 1), None, "over 16 MiB"),
        (lambda: b"x\n" * (MAX_PLAIN_LINES + 1), None, "100,000 lines"),
        (lambda: b"[\n" * 50_000 + b"]\n", None, None),
        (lambda: json.dumps(files.OWN | {"text": "a" * 65_537}).encode(), "posts", "over 64 KiB"),
        (lambda: pulse(partitions=MAX_PARTITIONS + 1), "notes", "impossible partition"),
        (lambda: pulse(at=2**70), "notes", "impossible time"),
        (lambda: pulse(collector="a" * 900_000), "notes", "too large"),
    ],
)
def test_a_record_past_a_limit_is_rejected(make, kind, reason):
    batch = read_records([record(make(), kind)])
    assert (batch.posts, batch.pulses) == ([], [])
    assert len(batch.rejects[0].raw) <= MAX_REJECT_BYTES
    assert not reason or [reason in each.reason for each in batch.rejects] == [True]


def pulse(**changes):
    fields = {"collector": "c", "at": NOW, "heartbeats": [], **changes}
    return json.dumps({"pulses": [fields]}).encode()
