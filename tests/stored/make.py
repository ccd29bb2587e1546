"""Write the samples of today's formats: python -m tests.stored.make RELEASE

Run it after raising a format's version. It needs Kafka and Redis, as the cluster's tests do.
Never change or delete an earlier sample: it stands for what users have stored.
"""

import csv
import lzma
import sys
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import redis

from eurosent.cluster.collector.publish import Publisher
from eurosent.history.history import keep_history
from eurosent.history.upkeep import merge
from eurosent.settings import load_settings
from eurosent.store import DATABASE_NAME, open_store
from eurosent.wire.archive import read_to_end
from eurosent.wire.rejects import list_rejects, resend
from eurosent.wire.sender import Sender
from eurosent_core import Classifier
from eurosent_core.model.file import load_model, save_model
from eurosent_core.records import Deletion, Reject
from eurosent_core.text.lexicon import Lexicon
from tests.cluster.harness import Cluster
from tests.cluster.servers import Kafka, Redis
from tests.mocks import FeedMock, JetstreamMock, MastodonMock, XMock
from tests.sources.harness import Collecting, HastyClock
from tests.stored import invented, samples
from tests.stored.invented import HOUR, START, TAKEN
from tests.support import eurosent, write_posts

# Between them they hold each family of learner and of projection.
RECIPES = {
    "default": "default",
    "thesis-nb": "thesis-nb",
    "thesis-knn": "thesis-knn",
    "rbf-on-lsa": "thesis-svm:learner.kernel=rbf,projection=lsa,projection.dimensions=6",
    "boosted-trees": "thesis-svm:learner=boosting,learner.members=3",
    "bagged-bayes": "thesis-svm:learner=bagging,learner.members=2,learner.of=naive-bayes",
    "c4.5": "thesis-svm:learner=c4.5",
    "mlp-on-pca": "thesis-svm:learner=mlp,projection=pca,projection.dimensions=6",
    "svm-knn": "thesis-svm:learner=svm-knn",
}


def write(path, value):
    data = msgspec.json.encode(value)
    if path.suffix == ".xz":
        path.write_bytes(lzma.compress(data))
    else:
        path.write_bytes(msgspec.json.format(data, indent=1) + b"\n")


def slimmed(model, texts):
    """Every model copies the built-in one's words. Keep those that the texts use."""
    used, gate = " ".join(texts).lower(), model.gate
    kept = {word: w for word, w in zip(gate.words, gate.word_weights, strict=True) if word in used}
    gate = msgspec.structs.replace(gate, words=list(kept), word_weights=list(kept.values()))
    packs = {
        code: msgspec.structs.replace(
            pack,
            lexicon=Lexicon() if model.head else pack.lexicon,
            words={word: count for word, count in pack.words.items() if word in used},
        )
        for code, pack in model.packs.items()
    }
    return replace(model, gate=gate, packs=packs)


def make_models(out, scratch):
    with (scratch / "labelled.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *invented.labelled()])
    texts = [*invented.AWKWARD, *(text for text, _ in invented.labelled()[:6])]
    expected = {}
    for name, recipe in RECIPES.items():
        path = out / f"{name}.model"
        flags = "--recipe", recipe, "--no-check", "--out", path
        done = eurosent("train", "labelled.csv", *flags, cwd=scratch)
        assert done.returncode == 0, done.stderr
        save_model(slimmed(load_model(path), texts), path)
        expected[name] = samples.readings(Classifier.load(path), texts)
    write(out / "expected-models.json.xz", {"texts": texts, "models": expected})


def make_cursors(out, scratch):
    """Each real source reads one post from its mock."""
    posts = [invented.post(1, TAKEN - 60, "Euro zone economy grows")]
    archive = write_posts(scratch / "posts.jsonl", posts)
    cursors = {}
    with (
        JetstreamMock(posts, idle_time=TAKEN) as bluesky,
        FeedMock(posts) as feed,
        XMock(posts) as x,
        MastodonMock(posts) as mastodon,
    ):
        settings = {
            "bluesky": {"jetstream_urls": bluesky.url},
            "feeds": {"feeds": feed.url},
            "x": {"x_url": x.url, "x_bearer_token": x.token},
            "mastodon": {"mastodon_url": mastodon.url, "mastodon_tags": "euro"},
            "files": {"files": [archive]},
        }
        for name, given in settings.items():
            clock = HastyClock(TAKEN)
            with Collecting(samples.one_source(name, clock, **given), clock=clock) as run:
                run.until(lambda run=run: run.got.posts)
                run.until_covered(1)
            cursors |= run.cursors
        write(out / "collected.json", {"posts": posts, "feed": feed.url})
    cursors["archive"] = cursors["archive"].replace(bytes(archive.resolve()), samples.ARCHIVE)
    return cursors


def fill(store, classifier, cursors):
    store.note_selections({"wire": 1})
    samples.feed_in(store, invented.hours(START, TAKEN), classifier, cursors)
    store.mute("it", TAKEN + 30 * HOUR)
    # One channel has had every message, and the other has failed once.
    while claimed := store.claim(samples.CHANNELS, TAKEN):
        for delivery in claimed:
            store.settle(delivery, None if delivery.channel == "webhook" else TAKEN + 60)


def dump_redis(client):
    """By type, since the bytes of DUMP belong to one version of Redis."""
    readers = {
        b"string": client.get,
        b"hash": lambda key: sorted(client.hgetall(key).items()),
        b"zset": lambda key: client.zrange(key, 0, -1, withscores=True),
    }
    keys = {key: client.type(key) for key in sorted(client.keys())}
    return [(key, kind, readers[kind](key)) for key, kind in keys.items()]


def make_stores(out, scratch, cursors):
    classifier = Classifier.load(out / "default.model")
    write(out / "later.json.xz", list(invented.hours(TAKEN, invented.END)))
    with samples.sample_store(data_dir=scratch) as store:
        fill(store, classifier, cursors)
    (out / f"{DATABASE_NAME}.xz").write_bytes(lzma.compress((scratch / DATABASE_NAME).read_bytes()))
    with samples.sample_store(data_dir=scratch) as store:
        expected = {"held": samples.contents(store)}
        expected["later"] = samples.carry_on(store, out, classifier)
    write(out / "expected-store.json.xz", expected)
    with Redis(scratch / "redis") as server, samples.sample_store(redis_url=server.url) as store:
        fill(store, classifier, cursors)
        keys = dump_redis(redis.Redis.from_url(server.url))
    (out / "redis.msgpack.xz").write_bytes(lzma.compress(msgspec.msgpack.encode(keys)))


def make_history(out, scratch):
    """A merged part, its pending deletions, and a piece."""
    classifier, (merged, waiting) = (
        Classifier.load(out / "default.model"),
        invented.hours(TAKEN - 2 * HOUR, TAKEN),
    )
    settings = load_settings(data_dir=scratch / "with-history", history_url=str(out / "history"))
    merged.deletions.append(Deletion("wire", merged.posts[0].id))
    with open_store(settings, create=True) as store:
        history = keep_history(store, settings)
        samples.feed_in(store, [merged], classifier)
        merge(history, list(history.committed_pieces().values()))
        samples.feed_in(store, [waiting], classifier)
    write(out / "expected-history.json.xz", samples.history_rows(out / "history"))


def make_records(out, scratch, cursors):
    batch = next(invented.hours(TAKEN - HOUR, TAKEN))
    mendable = msgspec.json.encode(invented.post("resent", TAKEN - 5, "Greek economy recovers"))
    batch.rejects.append(Reject("wire", "posts.jsonl:9", "an earlier release failed", mendable))
    outside = b'{"id": "41", "time": "2021-03-07T15:15:00Z", "text": "Euro zone economy slumps"}'
    given = {"kafka_prefix": "eurosent", "kafka_partitions": 2, "model": out / "default.model"}
    with (
        Kafka(scratch / "kafka") as kafka,
        Redis(scratch / "counts") as counts,
        Cluster(scratch, kafka, counts, **given) as cluster,
    ):
        settings = cluster.settings
        with Sender(settings) as sender:
            Publisher(settings, sender, "collector").publish(batch, cursors, TAKEN)
        cluster.produce([outside, b"not a post"])
        cluster.start("processor", "aggregator")
        cluster.drain()
        list(resend(settings, list(list_rejects(settings)), TAKEN))
        cluster.drain()
        records = [
            (each.topic, each.partition, each.key, each.value, each.headers)
            for topic in cluster.names[:4]
            for run in read_to_end(settings, topic)
            for each in run
        ]
        expected = {
            "names": cluster.names._asdict(),
            "rejects": {each.id: each.reject for each in list_rejects(settings)},
            "cursors": cursors,
            "counted": samples.counted(cluster.store),
        }
    write(out / "kafka.json.xz", records)
    write(out / "expected-kafka.json.xz", expected)


def main(release):
    out = samples.HERE / release
    out.mkdir()
    with TemporaryDirectory() as folder:
        make_models(out, scratch := Path(folder))
        cursors = make_cursors(out, scratch)
        make_stores(out, scratch, cursors)
        make_history(out, scratch)
        make_records(out, scratch, cursors)
    libraries = {name: version(name) for name in ("numpy", "scikit-learn", "skops")}
    write(out / "formats.json", {"formats": samples.current_formats(), "libraries": libraries})


if __name__ == "__main__":
    main(*sys.argv[1:])
