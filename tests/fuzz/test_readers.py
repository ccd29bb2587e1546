"""Whatever a file holds, each reader gives a sound result or an InputError.

Refusing is not enough to pass: many files have little damage, and must be read.
"""

import json
import math
from collections import Counter
from contextlib import suppress
from datetime import UTC
from random import Random

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eurosent.files.markets.events import read_events
from eurosent.files.markets.series import read_market
from eurosent.files.options import ReadOptions
from eurosent.files.posts.archive import read_archive
from eurosent.files.posts.labelled import read_labelled
from eurosent.files.posts.texts import read_texts
from eurosent.files.survey import survey
from eurosent.files.tables.json_lines import parse_post_lines
from eurosent.files.values.numbers import number
from eurosent.files.values.times import EARLIEST, TOO_LATE, BadTimeError, TimeReader
from eurosent_core.errors import InputError
from eurosent_core.records import CLASSES, MAX_TEXT_BYTES
from tests.fuzz import files
from tests.fuzz.mutations import ODD_TEXTS, garbled, mutated

RANDOMS = st.randoms(use_true_random=True)
OPTIONS = [
    *[ReadOptions()] * 6,
    ReadOptions(day_first=True, time_zone="Pacific/Kiritimati", decimal_comma=True),
    ReadOptions(text_column="1", time_column="2", label_column="2", value_column="2"),
    ReadOptions(value_column="EA", labels={"4": "positive"}, where={"1": "7"}),
]
storable = msgspec.msgpack.encode


def check_batch(batch):
    storable(batch)
    for post in batch.posts:
        assert post.id.strip()
        assert post.text.strip()
        assert len(post.text.encode()) <= MAX_TEXT_BYTES
        assert post.time.tzinfo is UTC
        assert EARLIEST <= post.time < TOO_LATE
    assert all(type(each.raw) is bytes and each.where and each.reason for each in batch.rejects)


def as_posts(path, options):
    for batch in read_archive([path], options, on_note=storable):
        check_batch(batch)


def as_texts(path, options):
    for part in read_texts(path, options, on_note=storable):
        storable(part)
        assert len(part.ids) == len(part.times) == len(part.texts) == len(part.langs)


def as_labelled(path, options):
    storable(found := read_labelled([path], options, on_note=storable))
    assert len(found.texts) == len(found.labels) == len(found.sources) > 0
    assert set(found.labels) <= set(CLASSES)


def as_market(path, options):
    storable(market := read_market(path, options))
    assert market.dates == sorted(set(market.dates))
    assert len(market.values) == len(market.dates) > 0
    assert all(map(math.isfinite, market.values))


def as_events(path, options):
    storable(read_events(path, options))


def as_peek(path, options):
    json.dumps(survey(path, options))


READERS = [as_posts, as_texts, as_labelled, as_market, as_events, as_peek]


def read_every_way(make, random, path):
    """The readers that gave a result."""
    path.write_bytes(make(random))
    options = random.choice(OPTIONS)
    succeeded = []
    for read in [as_texts, random.choice(READERS)] if make is files.workbook else READERS:
        with suppress(InputError):
            read(path, options)
            succeeded.append(read)
    return succeeded


@pytest.mark.parametrize(
    ("make", "count", "readers"),
    [
        (files.table, 150, READERS),
        (files.json_lines, 100, [as_posts, as_texts, as_peek]),
        (files.json_document, 150, READERS),
        (files.feed, 100, [as_posts, as_texts, as_peek]),
        (files.parquet, 150, [as_posts, as_texts, as_market, as_peek]),
        (files.packed, 100, [as_posts, as_texts, as_peek]),
        (files.workbook, 10, [as_texts]),
    ],
)
def test_damaged_files_are_read_soundly_or_refused_but_not_all(make, count, readers, tmp_path):
    results = Counter()
    for seed in range(count):
        try:
            results.update(read_every_way(make, Random(seed), tmp_path / "fuzzed"))
        except Exception as error:
            error.add_note(f"The file was made from Random({seed}).")
            raise
    assert results[as_texts] >= count / 8
    assert [read.__name__ for read in readers if not results[read]] == []


@given(RANDOMS, st.sampled_from(["csv", "jsonl"]))
def test_a_damaged_line_costs_none_of_the_others(tmp_path_factory, random, format):
    texts = [f"Output grows by {n} points" for n in range(40)]
    if format == "csv":
        lines = [b"time,text", *(f"{files.ISO},{text}".encode() for text in texts)]
    else:
        lines = [json.dumps({"time": files.ISO, "text": text}).encode() for text in texts]
    # A quote can rightly join two lines of CSV, and that has tests of its own.
    damaged = garbled(lines[-1].replace(b"Output", b"Trade"), random)
    lines.insert(random.randint(1, 40), damaged.replace(b'"', b"") if format == "csv" else damaged)
    (path := tmp_path_factory.getbasetemp() / "fuzzed").write_bytes(b"\n".join(lines))
    found = [post.text for batch in read_archive([path], ReadOptions()) for post in batch.posts]
    assert [text for text in found if text.startswith("Output")] == texts


@settings(max_examples=300)
@given(RANDOMS)
def test_a_post_is_the_same_whatever_its_neighbours(random):
    line = json.dumps(mutated(files.OWN, random)).encode()
    sound = json.dumps(files.OWN).encode()
    alone = parse_post_lines(line, "s", "").posts
    assert parse_post_lines(b"\n".join([sound, line, sound]), "s", "").posts[1:-1] == alone


def spelling(random):
    written = random.choice([*ODD_TEXTS[:-1], files.ISO, "26/07/2012 10:09", "20120726"])
    return garbled(written.encode(errors="replace"), random).decode(errors="replace")


@settings(max_examples=300)
@given(RANDOMS)
def test_a_time_is_possible_and_in_utc_or_refused(random):
    clock = TimeReader(UTC, random.choice([None, True, False]))
    with suppress(BadTimeError):
        time = clock.one(spelling(random))
        assert time.tzinfo is UTC
        assert EARLIEST <= time < TOO_LATE


@settings(max_examples=300)
@given(RANDOMS, st.booleans())
def test_a_number_is_finite_or_none(random, decimal_comma):
    assert math.isfinite(number(spelling(random), decimal_comma) or 0)
