"""A database and Redis keys, left in the middle of an episode, with a message still to send."""

import lzma
import uuid

import msgspec
import pytest
import redis

from eurosent.store import DATABASE_NAME
from eurosent_core.alerts.watcher import Watcher
from eurosent_core.counting.scored import score
from eurosent_core.records import CLASSES, Batch, Deletion
from tests.stored import samples
from tests.stored.invented import AWKWARD, DAY, TAKEN, hours, post
from tests.stored.samples import assert_as_written, read


def restore_keys(client, path, prefix):
    for key, kind, value in msgspec.msgpack.decode(lzma.decompress(path.read_bytes())):
        key = prefix + key
        if kind == b"string":
            client.set(key, value)
        elif kind == b"hash":
            client.hset(key, mapping=dict(value))
        else:  # some members are the names of keys
            client.zadd(key, {prefix * m.startswith(b"eurosent:") + m: at for m, at in value})


@pytest.fixture(params=["sqlite", "redis"])
def store(request, sample, tmp_path):
    if request.param == "sqlite":
        packed = (sample / f"{DATABASE_NAME}.xz").read_bytes()
        (tmp_path / DATABASE_NAME).write_bytes(lzma.decompress(packed))
        where = {"data_dir": tmp_path}
    else:
        url, test = f"redis://127.0.0.1:{request.getfixturevalue('redis_port')}", uuid.uuid4().hex
        with redis.Redis.from_url(url) as client:
            restore_keys(client, sample / "redis.msgpack.xz", test.encode())
        where = {"redis_url": url, "redis_prefix": f"{test}eurosent"}
    with samples.sample_store(**where) as opened:
        yield opened


@pytest.fixture
def expected(sample):
    return read(sample / "expected-store.json.xz")


def stories_and_posts(store):
    counts = samples.counts_of(store, DAY)
    rows = [row for series, row in counts.items() if series.endswith(" all")]
    return tuple(
        sum(row[label + kind] for row in rows for label in CLASSES) for kind in ("_stories", "")
    )


def test_it_opens_whole(store, expected):
    held = expected["held"]
    assert all(held.values())
    assert held["outbox"]["messages"]

    assert_as_written(samples.contents(store), held)


def test_a_repeat_is_still_known(store, classifier):
    (batch,) = hours(TAKEN - 3600, TAKEN)

    added = store.commit([score(batch, classifier)], TAKEN)

    assert added.repeated == added.read == len(batch.posts) + len(batch.rejects)


def test_a_story_is_still_the_same_story(store, classifier):
    stories, posts = stories_and_posts(store)
    copies = [post(f"copy-{n}", TAKEN + n, text) for n, text in enumerate(AWKWARD)]

    added = store.commit([score(Batch(copies), classifier)], TAKEN)

    assert added.counted >= 9
    assert stories_and_posts(store) == (stories, posts + added.counted)


def test_a_deletion_still_reaches_texts_before_and_after_it(store, classifier):
    gone = store.alerts()[-1].examples[0]
    overtaken = post("not-yet-seen", TAKEN, "Greek economy recovers at last")
    batch = Batch([overtaken], deletions=[Deletion(gone.source, gone.id)])

    assert store.commit([score(batch, classifier)], TAKEN).counted == 1

    shown = [*store.examples(0, TAKEN + DAY), *store.latest(), *store.alerts()[-1].examples]
    assert not {gone.id, overtaken.id} & {example.id for example in shown}


def test_text_from_x_goes_on_time_after_a_stop(store, classifier):
    def sources_after(seconds):
        store.commit([score(Batch(), classifier)], TAKEN + seconds)
        return {example.source for example in store.examples(0, 2**40)}

    before = sources_after(0)
    assert before > {"x"}
    assert sources_after(DAY) == before - {"x"}


def test_the_watcher_has_the_same_baselines(store, expected):
    watcher = Watcher.load(store.backend.read(lambda tx: tx.load("watcher")), 12)

    assert_as_written(samples.plain(watcher.status()), expected["held"]["status"])


def test_the_open_episode_ends_and_what_was_owed_is_sent_once(store, sample, classifier, expected):
    episode = store.alerts()[-1]
    assert (episode.kind, episode.end) == ("tone", None)

    later = samples.carry_on(store, sample, classifier)

    assert_as_written(later, expected["later"])
    sent = [(channel, event) for channel, id, event, _ in later["sent"] if id == episode.id]
    assert sorted(sent) == [("slack", "end"), ("slack", "start"), ("webhook", "end")]
    assert not [example for example in store.examples(0, 2**40) if example.source == "x"]
