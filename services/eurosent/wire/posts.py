"""The posts topic: packed posts, a collector's notes, and other producers' plain JSON."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import TypeVar

import msgspec

from eurosent.files.tables.json_lines import JSON_ERRORS, flawless_posts, parse_post_lines
from eurosent.files.values.times import EARLIEST, TOO_LATE
from eurosent.wire.records import (
    MAX_RECORD_BYTES,
    Headers,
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

_COLLECTED = "eurosent-collected"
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


def read_records(records: Sequence[Record]) -> Batch:
    """Whatever cannot be read becomes a reject. Only a newer format raises."""
    batch = Batch()
    for kind, run in groupby(records, kind_of):
        if kind is None:
            batch.extend(_read_outside(list(run)))
        else:
            for record in run:
                batch.extend(_read_own(record, kind))
    return batch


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
    times = [
        p.time for p in posts if p.id and p.time.tzinfo and len(p.text.encode()) <= MAX_TEXT_BYTES
    ]
    return 0 < len(times) == len(posts) and EARLIEST <= min(times) <= max(times) < TOO_LATE


def _read_outside(records: list[Record]) -> Batch:
    lines = b"\n".join([(record.value or b"").strip() for record in records])
    if (posts := flawless_posts(lines + b"\n", OUTSIDE_SOURCE)) is not None:
        return Batch(posts)
    batch = Batch()
    if len(records) == 1:
        return _read_plain(records[0])
    # Halving finds a few odd records among many without reading each on its own.
    for half in (records[: len(records) // 2], records[len(records) // 2 :]):
        batch.extend(_read_outside(half))
    return batch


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
