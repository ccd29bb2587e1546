"""The posts topic: packed posts, a collector's notes, and other producers' plain JSON."""

import re
import secrets
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple, TypeVar

import msgspec
import numpy as np

from eurosent.files.layouts.rows import home_of
from eurosent.files.tables.json_lines import JSON_ERRORS, flawless_posts, parse_post_lines
from eurosent.files.values.times import EARLIEST, TOO_LATE
from eurosent.wire.records import (
    KIND,
    MAX_RECORD_BYTES,
    Headers,
    Outgoing,
    Record,
    check_pulses,
    fitted,
    header,
    headers_for,
    kind_of,
    place_of,
)
from eurosent_core.records import MAX_TEXT_BYTES, Batch, Post, Pulse, Reject

# The source of a post that names none.
OUTSIDE_SOURCE = "outside"
POSTS_A_RECORD = 500
# Consumers' buffers count records, so their memory follows from this.
PACKED_BYTES = 256 * 1024
MAX_PLAIN_BYTES, MAX_PLAIN_LINES = 16 * 1024 * 1024, 100_000  # of another producer's record
_NOTES_BYTES = 800_000  # ours are smaller, and any part of these fits in a scored record

_COLLECTED, _SENT = "eurosent-collected", "eurosent-sent"
_SENT_VALUE = re.compile(rb"(\w{1,16}):(\d{1,15})")
_JSON = msgspec.json.Encoder()
_POSTS, _NOTES = msgspec.json.Decoder(Post), msgspec.json.Decoder(Batch)

Item = TypeVar("Item")


def pack_batch(batch: Batch, collected: float) -> Iterator[tuple[bytes, Headers]]:
    """Everything but the pulses, which go to every partition."""
    headers = [*headers_for("posts"), (_COLLECTED, b"%d" % (collected * 1000))]
    rejects = list(map(fitted, batch.rejects))
    for value in _packed(batch.posts, _JSON.encode_lines):
        if len(value) <= MAX_RECORD_BYTES:
            yield value, headers
        else:
            rejects.append(reject_post(_POSTS.decode(value), "the post is too large for a record"))
    for value in (
        *_packed(rejects, lambda part: _JSON.encode(Batch(rejects=part))),
        *_packed(batch.deletions, lambda part: _JSON.encode(Batch(deletions=part))),
    ):
        yield value, headers_for("notes")


def pack_pulses(pulses: list[Pulse], partition: int, partitions: int) -> tuple[bytes, Headers]:
    copies = [
        msgspec.structs.replace(pulse, partition=partition, partitions=partitions)
        for pulse in pulses
    ]
    return _JSON.encode(Batch(pulses=copies)), headers_for("notes")


def _packed(
    items: list[Item], encode: Callable[[list[Item]], bytes], most: int = POSTS_A_RECORD
) -> Iterator[bytes]:
    for start in range(0, len(items), most):
        part = items[start : start + most]
        value = encode(part)
        if len(value) > PACKED_BYTES and len(part) > 1:
            yield from _packed(part, encode, (len(part) + 1) // 2)
        else:
            yield value


def reject_post(post: Post, reason: str) -> Reject:
    return fitted(Reject(post.source[:200], f"post {post.id[:200]}", reason, _JSON.encode(post)))


def collected_at(record: Record) -> float | None:
    stamp = header(record, _COLLECTED)[:15]
    return int(stamp) / 1000 if stamp.isdigit() else None


def sent_before(record: Record) -> tuple[str, int] | None:
    """Who sent the record, and how many posts it had sent to this partition until then."""
    match = _SENT_VALUE.fullmatch(header(record, _SENT))
    return (match[1].decode(), int(match[2])) if match else None


def posts_in(value: bytes | None, headers: Sequence[tuple[str, bytes | None]]) -> int:
    """How many posts one of our own records holds."""
    return (value or b"").count(b"\n") if (KIND, b"posts") in headers else 0


class Numbering:
    """Marks each record with a count of the posts before it, so that a loss can be sized."""

    def __init__(self) -> None:
        self._sender = secrets.token_hex(4).encode()
        self._posts: Counter[int] = Counter()

    def mark(self, record: Outgoing) -> Outgoing:
        mark = _SENT, b"%s:%d" % (self._sender, self._posts[record.partition])
        self._posts[record.partition] += posts_in(record.value, record.headers)
        return record._replace(headers=[*record.headers, mark])


class Traced(NamedTuple):
    """A batch, with the offset of the record that held each of its posts and rejects."""

    batch: Batch
    posts: list[int]
    rejects: list[int]


def read_records(records: Sequence[Record]) -> Batch:
    """Whatever cannot be read becomes a reject. Only a newer format raises."""
    return trace_records(records).batch


def trace_records(records: Sequence[Record]) -> Traced:
    whole = Traced(Batch(), [], [])
    for kind, run in groupby(records, kind_of):
        alike = list(run)
        parts = (
            _read_outside(alike)
            if kind is None
            else (_from_one(record, _read_own(record, kind)) for record in alike)
        )
        for part in parts:
            whole.batch.extend(part.batch)
            whole.posts.extend(part.posts)
            whole.rejects.extend(part.rejects)
    return whole


def _from_one(record: Record, batch: Batch) -> Traced:
    return Traced(batch, [record.offset] * len(batch.posts), [record.offset] * len(batch.rejects))


def _read_own(record: Record, kind: str) -> Batch:
    """A program that rewrites our records often copies their headers, which so prove nothing."""
    value = record.value or b""
    reason = f"a record of kind {kind[:40]!r} does not belong in a topic of posts"
    if kind == "posts":
        with suppress(*JSON_ERRORS):
            if _can_be_counted(posts := _POSTS.decode_lines(value)):
                return Batch(posts)
        return _read_plain(record)
    try:
        if kind == "notes":
            if len(value) > _NOTES_BYTES:
                raise ValueError("they are too large")
            notes = _NOTES.decode(value)
            check_pulses(notes.pulses)
            notes.rejects = list(map(fitted, notes.rejects))
            return _read_plain(record) if notes.posts or notes == Batch() else notes
    except JSON_ERRORS as error:
        reason = f"a collector's notes are damaged ({error})"
    return Batch(rejects=[fitted(Reject(OUTSIDE_SOURCE, place_of(record), reason, value))])


def _can_be_counted(posts: list[Post]) -> bool:
    if any(p.home != home_of(p.home, p.source) for p in posts if p.home is not None):
        return False
    times = [
        p.time for p in posts if p.id and p.time.tzinfo and len(p.text.encode()) <= MAX_TEXT_BYTES
    ]
    return 0 < len(times) == len(posts) and EARLIEST <= min(times) <= max(times) < TOO_LATE


def _read_outside(records: list[Record]) -> Iterator[Traced]:
    values = [(record.value or b"").strip() for record in records]
    if (posts := flawless_posts(b"\n".join(values) + b"\n", OUTSIDE_SOURCE)) is not None:
        lines = [value.count(b"\n") + 1 for value in values]
        yield Traced(Batch(posts), np.repeat([r.offset for r in records], lines).tolist(), [])
    elif len(records) == 1:
        yield _from_one(records[0], _read_plain(records[0]))
    else:
        # Halving finds a few odd records among many without reading each on its own.
        yield from _read_outside(records[: len(records) // 2])
        yield from _read_outside(records[len(records) // 2 :])


def _read_plain(record: Record) -> Batch:
    return read_plain(record.value or b"", OUTSIDE_SOURCE, place_of(record))


def read_plain(value: bytes, source: str, where: str) -> Batch:
    """One JSON post, however it is laid out, or one a line."""
    if not value.strip():
        return Batch(rejects=[Reject(source, where, "the record is empty", value)])
    if len(value) > MAX_PLAIN_BYTES or max(map(value.count, b"\r\n")) > MAX_PLAIN_LINES:
        reason = f"the record is over {MAX_PLAIN_BYTES >> 20} MiB or {MAX_PLAIN_LINES:,} lines"
        return Batch(rejects=[fitted(Reject(source, where, reason, value))])
    if len(value.strip().splitlines()) > 1:
        with suppress(*JSON_ERRORS):
            value = msgspec.json.format(value, indent=-1)
    batch = parse_post_lines(value, source, where)
    batch.rejects = list(map(fitted, batch.rejects))
    return batch
