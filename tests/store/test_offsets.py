"""The store as the owner of Kafka's offsets, fed by the real scoring step without a broker."""

import sqlite3
from contextlib import closing
from types import SimpleNamespace

import msgspec
import pytest

from eurosent.cluster.processor import scoring
from eurosent.cluster.processor.runs import Run
from eurosent.store import Store
from eurosent.store.backend import FORMAT_VERSION
from eurosent.store.offsets import Bookmark, Extent, ScoredRecord
from eurosent.store.redis import RedisBackend
from eurosent.store.sqlite import SqliteBackend
from eurosent.wire.posts import Numbering, pack_batch, pack_pulses
from eurosent.wire.records import Outgoing, headers_for
from eurosent.wire.scored import read_scored
from eurosent_core import Classifier
from eurosent_core.records import Batch, Gap, Heartbeat, Pulse
from tests.store.made import NOW, Made, scored
from tests.support import post

HOUR = 3600


@pytest.fixture(scope="module")
def classifier():
    return Classifier.load()


class Partition:
    """One partition of both topics. A record arrives every minute."""

    def __init__(self, classifier):
        self.posts, self.scored, self.topic_id, self.now = [], [], "first", NOW
        self._classifier, self._numbering, self._ids = classifier, Numbering(), 0

    def _append(self, value, headers):
        self.now += 60
        place = {"topic": "posts", "partition": 0, "offset": len(self.posts)}
        self.posts.append(
            SimpleNamespace(**place, value=value, headers=headers, timestamp=self.now * 1000)
        )

    def _new_posts(self, count):
        self._ids += count
        return [post(str(number)) for number in range(self._ids - count, self._ids)]

    def collect(self, count, complete_to=None):
        """Two records: the posts, and a pulse."""
        beat = Heartbeat("desk", "live", NOW, complete_to or self.now + 120)
        pulse = pack_pulses([Pulse("collector", self.now + 120, (beat,))], 0, 1)
        for packed in (*pack_batch(Batch(self._new_posts(count)), self.now), pulse):
            marked = self._numbering.mark(Outgoing("posts", 0, *packed))
            self._append(marked.value, marked.headers)

    def produce(self, count, extra=b""):
        self._append(msgspec.json.Encoder().encode_lines(self._new_posts(count)) + extra, [])

    def score(self, start, end=None, *, expected=None, with_origin=True):
        expected = start if expected is None else expected
        run = Run(self.posts[start:end], expected, start, self.topic_id)
        for _, value in scoring.score_records(run, self._classifier):
            got = read_scored(SimpleNamespace(value=value, headers=headers_for("scored")))
            origin = got.origin if with_origin else None
            stamp = self.now * 1000
            self.scored.append(
                ScoredRecord(0, len(self.scored), stamp, got.scored, got.outside, origin)
            )

    def count(self, store, oldest=0):
        """As an aggregator does, from the store's place."""
        store.begin_offsets({})
        place = store.kafka_offsets().bookmark(0)
        entries = self.scored[max(place.next - (place.stamp is not None), oldest) :]
        return store.take(entries, {0: place}, self.now)


@pytest.fixture
def partition(classifier):
    return Partition(classifier)


def outlive_the_ids(store, partition):
    for _ in range(store.retention.repeats_s * 8 // 5 // HOUR):
        partition.now += HOUR
        store.commit([scored()], partition.now)


def outages(store):
    return [gap for gap in store.progress().gaps if gap.outage]


def test_a_rewind_after_the_horizon_counts_only_what_is_new(store, partition):
    partition.collect(5)
    partition.produce(3, b"no post")
    partition.score(0)
    partition.count(store)
    outlive_the_ids(store, partition)

    partition.produce(2)
    partition.collect(4)
    partition.score(0, 1)
    partition.score(1)  # old and new records together
    added = partition.count(store).added

    assert (added.counted, added.repeated, added.rejected) == (6, 9, 0)
    assert (store.totals().counted, store.totals().rejected) == (14, 1)
    assert sorted(int(each.id) for each in store.latest()) == list(range(14))
    assert not store.kafka_offsets().losses


def test_records_read_from_another_place_than_the_store_s_change_nothing(connect, partition):
    store, flushed = connect(), connect("flushed")
    for start in (0, 2):
        partition.collect(5)
        partition.score(start)
    store.begin_offsets({})
    after_first = store.take(partition.scored[:1], {0: Bookmark()}, NOW).bookmarks

    # A frozen aggregator thaws; then a running one finds the store emptied.
    assert store.take(partition.scored, {0: Bookmark()}, NOW).bookmarks == {}
    assert flushed.take(partition.scored, {0: Bookmark()}, NOW).bookmarks == {}
    flushed.begin_offsets({})
    assert flushed.take(partition.scored[1:], after_first, NOW).bookmarks == {}
    assert (store.totals().read, flushed.totals().read) == (5, 0)
    assert partition.count(flushed).added.counted == 10


def test_a_record_in_pieces_is_whole_after_a_crash_between_them(store, partition, monkeypatch):
    partition.produce(40)
    with monkeypatch.context() as patch:
        patch.setattr(scoring, "MAX_RECORD_BYTES", 2500)
        partition.score(0)
    del partition.scored[-1]
    assert 0 < partition.count(store).added.counted < 40
    partition.score(0)
    partition.count(store)
    assert store.totals().counted == 40


def test_deleted_posts_are_sized_shown_as_a_gap_and_announced_once(store, partition):
    for count in (5, 7, 11, 2):
        partition.collect(count)
    partition.score(0, 2)
    partition.score(6, expected=2)
    partition.count(store)

    (loss,) = store.kafka_offsets().losses
    assert (loss.records, loss.posts) == (4, 18)
    assert outages(store) == [Gap("desk", NOW + 120, NOW + 480, outage=True)]
    assert store.announce_losses(partition.now) is None  # other partitions may follow
    alert = store.announce_losses(partition.now + 10)
    assert "deleted 4 records, with at least 18 posts" in alert.summary
    assert store.announce_losses(partition.now + 20) is None
    assert [each.alert for each in store.claim(["hook"], partition.now + 20)] == [alert]


def test_the_gap_covers_posts_that_their_source_had_not_vouched_for_yet(store, partition):
    for count in (5, 7, 2):
        partition.collect(count, complete_to=NOW + 1)
    partition.score(0, 2)
    partition.score(4, expected=2)
    partition.count(store)
    assert outages(store) == [Gap("desk", NOW + 1, NOW + 300, outage=True)]


def test_a_rewind_of_the_processors_fills_what_the_scored_topic_lost(store, partition):
    for start in (0, 2, 4):
        partition.collect(5)
        partition.score(start)
        if not start:
            partition.count(store)
    partition.count(store, oldest=2)
    assert (store.totals().counted, len(outages(store))) == (10, 1)

    outlive_the_ids(store, partition)
    partition.score(0)
    partition.count(store)
    assert (store.totals().counted, outages(store), store.kafka_offsets().losses) == (15, [], [])


def test_a_loss_that_no_record_follows_is_found_and_counted_once(store, partition):
    for count in (5, 7, 2):
        partition.collect(count)
    partition.score(0, 2)
    store.begin_offsets({})
    store.audit({0: Extent("first", 4, 0, 1)}, partition.now)
    assert not store.kafka_offsets().losses  # the aggregator is only behind

    partition.count(store)
    for _ in range(2):
        store.audit({0: Extent("first", 4, 0, 1)}, partition.now)
    assert [loss.records for loss in store.kafka_offsets().losses] == [2]
    assert outages(store)

    partition.score(4, expected=2)
    partition.count(store)
    assert [(loss.records, loss.posts) for loss in store.kafka_offsets().losses] == [(2, 7)]
    assert outages(store) == [Gap("desk", NOW + 120, NOW + 360, outage=True)]


@pytest.mark.parametrize("kept", [0, 1])
def test_offsets_that_kafka_uses_again_hold_new_posts(store, partition, kept):
    """The topics were made again, or restored from a copy that has only their first record."""
    for start in range(3):
        partition.produce(5)
        partition.score(start)
    partition.count(store)

    del partition.posts[kept:], partition.scored[kept:]
    partition.topic_id = "first" if kept else "second"
    for start in range(kept, 5):
        partition.produce(1)
        partition.score(start)
    assert partition.count(store).bookmarks == {}
    partition.count(store)

    assert store.totals().counted == 20 - kept
    assert "made again or cut short" in store.announce_losses(partition.now + 10).summary


def test_a_store_and_records_from_before_offsets_were_kept_go_on_with_no_loss(store, partition):
    for start in (0, 2, 4):
        partition.collect(5)
        partition.score(start, with_origin=start == 4)
    store.commit([partition.scored[0].scored], NOW)

    store.begin_offsets({0: 1})
    partition.count(store)
    assert (store.totals().read, store.kafka_offsets().losses) == (15, [])

    outlive_the_ids(store, partition)
    partition.score(0)
    assert partition.count(store).added.counted == 0


def test_records_without_an_origin_are_missed_by_their_own_offsets(store, partition):
    for start in range(3):
        partition.produce(5)
        partition.score(start, with_origin=False)
    partition.count(store, oldest=2)
    assert [(each.topic, each.records) for each in store.kafka_offsets().losses] == [("scored", 2)]


def test_a_store_with_only_a_warm_up_reads_from_the_start(store):
    store.commit([scored(Made("1"))], NOW)
    store.begin_offsets({0: 70})
    assert store.kafka_offsets().bookmark(0) == Bookmark()


def test_an_older_database_is_marked_by_a_write_and_not_by_a_read(tmp_path):
    path = tmp_path / "old.sqlite"
    SqliteBackend(path).close()
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version=1")
        with Store(SqliteBackend(path)) as store:
            store.totals()
            assert db.execute("PRAGMA user_version").fetchone() == (1,)
            store.commit([scored()], NOW)
        assert db.execute("PRAGMA user_version").fetchone() == (FORMAT_VERSION,)


def test_an_older_redis_is_marked_by_a_write_and_not_by_a_read(redis_port):
    with Store(RedisBackend(f"redis://127.0.0.1:{redis_port}", "older")) as store:
        store.backend.client.set("older:format", 1)
        store.totals()
        assert store.backend.client.get("older:format") == b"1"
        store.commit([scored()], NOW)
        assert int(store.backend.client.get("older:format")) == FORMAT_VERSION
