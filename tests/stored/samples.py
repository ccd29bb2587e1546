"""What the script that makes samples and the tests that open them share.

A sample is a folder named after the release that wrote it. Its `expected` files hold what that
release read back, and what it did next.
"""

import lzma
from math import isclose
from pathlib import Path

import msgspec

from eurosent.history import files
from eurosent.history.folder import Folder
from eurosent.settings import load_settings
from eurosent.sources import source
from eurosent.sources.registry import build_sources
from eurosent.store import backend, open_store
from eurosent.wire import records
from eurosent_core.alerts import memory
from eurosent_core.counting.counts import COLUMNS
from eurosent_core.counting.scored import score
from eurosent_core.lab import head
from eurosent_core.model import file
from eurosent_core.records import Batch

HERE = Path(__file__).parent
SAMPLES = sorted(path.parent for path in HERE.glob("*/formats.json"))
CHANNELS = ("webhook", "slack")
ARCHIVE = b"/archives/posts.jsonl"


def current_formats():
    return {
        "store": backend.FORMAT_VERSION,
        "history": files.FORMAT_VERSION,
        "cursor": source.CURSOR_VERSION,
        "watcher": memory.VERSION,
        "kafka": records.FORMAT_VERSION,
        "model": file.FORMAT_VERSION,
        "learner": head.HEAD_VERSION,
    }


def read(path, kind=object):
    data = path.read_bytes()
    return msgspec.json.decode(lzma.decompress(data) if path.suffix == ".xz" else data, type=kind)


def plain(value):
    return msgspec.json.decode(msgspec.json.encode(value))


def sample_store(**where):
    """It keeps texts for one day, so that the sample is small and has been swept."""
    return open_store(load_settings(keep_text_days=1, **where), create=True)


def one_source(name, clock, **settings):
    (built,) = build_sources(load_settings(sources=name, poll_seconds=0.1, **settings), clock)
    return built


def feed_in(store, batches, classifier, cursors=None):
    for batch in batches:
        store.commit([score(batch, classifier)], batch.pulses[-1].at, cursors)
        store.watch(12)


def send_all(store, now):
    sent = []
    while claimed := store.claim(CHANNELS, now):
        for delivery in claimed:
            sent.append([delivery.channel, delivery.alert.id, delivery.event, delivery.tries])
            store.settle(delivery)
    return sent


def counts_of(store, width_s):
    counts = store.counts(width_s=width_s)
    rows = zip(counts.times.tolist(), counts.series.tolist(), counts.values.tolist(), strict=True)
    return {
        " ".join([str(time), *counts.names[series]]): dict(zip(COLUMNS, values, strict=True))
        for time, series, values in sorted(rows, key=lambda row: (counts.names[row[1]], row[0]))
    }


def contents(store):
    """Everything that can be read from a store."""
    return plain(
        {
            "totals": store.totals(),
            "committed_at": store.committed_at(),
            "span": store.span(),
            "cursors": {name: msgspec.json.decode(c) for name, c in store.cursors().items()},
            "progress": store.progress(),
            "watched_to": store.watched_to(),
            "status": store.watch_status(),
            "alerts": store.alerts(),
            "outbox": store.outbox(),
            "rejects": list(store.rejects()),
            "latest": store.latest(),
            "examples": store.examples(0, 2**40),
            "counts": {width: counts_of(store, width) for width in (60, 300, 3600, 86_400)},
        }
    )


def counted(store):
    """The part that does not depend on the order in which partitions are read."""
    held = contents(store)
    return {name: held[name] for name in ("totals", "counts", "examples", "progress")}


def history_rows(folder):
    """Every file's rows, as eurosent reads them."""
    kept = files.ParquetFiles(Folder(str(folder)))
    names = filter(files.is_history_file, (each.name for each in kept.folder.files()))
    return plain({name: kept.read(name).to_pylist() for name in names})


def carry_on(store, sample, classifier):
    """The days after the sample was taken."""
    batches = read(sample / "later.json.xz", list[Batch])
    feed_in(store, batches, classifier)
    return plain(
        {
            "totals": store.totals(),
            "days": counts_of(store, 86_400),
            "alerts": store.alerts(),
            "sent": send_all(store, batches[-1].pulses[-1].at),
        }
    )


def readings(classifier, texts):
    result = classifier.classify(texts)
    return plain(
        {
            "id": classifier.model_id,
            "labels": result.labels,
            "scores": [round(each, 6) for each in result.scores],
            "relevant": result.relevant,
            "topics": result.topics,
            "stories": result.stories.tolist(),
        }
    )


def without_later_fields(found, expected):
    """A later release may add a field to a record. It may not add a record, or drop anything."""
    if isinstance(found, dict) and isinstance(expected, dict):
        is_record = expected and all(map(str.isidentifier, expected))
        return {
            name: without_later_fields(value, expected.get(name))
            for name, value in found.items()
            if name in expected or not is_record
        }
    if (
        isinstance(found, list)
        and isinstance(expected, list)
        and {int, str} <= {*map(type, expected)}
    ):
        found = found[: len(expected)]  # a record that is written as an array
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        return list(map(without_later_fields, found, expected))
    if isinstance(found, float) and isinstance(expected, float) and isclose(found, expected):
        return expected  # the last digits depend on the processor
    return found


def assert_as_written(found, expected):
    for part, written in expected.items():
        assert without_later_fields(found[part], written) == written, part
