"""Decode lines of JSON. A bad line is rejected, and its neighbours are read."""

import codecs
import re
from collections.abc import Callable, Collection, Sequence
from datetime import UTC
from typing import Any

import msgspec

from eurosent.files.layouts.known import OWN, OWN_FIELDS, Layout, record_chunk
from eurosent.files.layouts.rows import Chunk, as_batch
from eurosent.files.limits import MAX_LINE_VALUES
from eurosent.files.unpacking.blocks import Broken
from eurosent.files.values.times import TimeReader
from eurosent_core.records import Batch, Post

JSON_ERRORS = (ValueError, RecursionError)  # msgspec's errors and bad UTF-8 are ValueErrors

_ESCAPES = re.compile(rb"(\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\\\)|\\u[dD][89a-fA-F][0-9a-fA-F]{2}")
_NAN = re.compile(rb'("(?:[^"\\]++|\\.)*+"?)|NaN|-?Infinity')


class _CrowdedError(ValueError):
    pass


def parse_post_lines(data: bytes, source: str, where: str) -> Batch:
    """Lines of our own layout; `source` is for posts that name none. Never raises."""
    lines = data.splitlines()

    def place(line: int) -> str:
        return f"{where}:{line + 1}" if len(lines) > 1 else where

    return as_batch(json_chunk(lines, place, OWN, OWN_FIELDS), TimeReader(UTC), source)


def flawless_posts(data: bytes, source: str) -> list[Post] | None:
    """The posts in lines of our own layout, or None if any line is not one sound post."""
    if data.count(b'"text"') < data.count(b"\n"):
        return None  # without making a reject of each line, of which there may be millions
    batch = parse_post_lines(data, source, "")
    return None if batch.rejects else batch.posts


def values_in(data: bytes) -> int:
    """At least the number of values, each of which takes far more memory once it is decoded."""
    return sum(map(data.count, b",[{"))


def is_crowded(line: Any) -> bool:
    return len(line) > MAX_LINE_VALUES and values_in(bytes(line)) > MAX_LINE_VALUES


def json_chunk(
    lines: Sequence[Any], place: Callable[[int], str], layout: Layout, paths: Collection[str]
) -> Chunk:
    """`lines` are bytes or `msgspec.Raw`, each of them one JSON value."""
    numbers = [number for number, line in enumerate(lines) if bytes(line).strip()]
    records = []
    for number in numbers:
        try:
            records.append(decoded(lines[number]))
        except JSON_ERRORS as error:
            records.append(Broken(place(number), json_fault(error), bytes(lines[number])))

    def origin(row: int) -> tuple[str, bytes]:
        return place(numbers[row]), bytes(lines[numbers[row]])

    return record_chunk(records, origin, layout, paths)


def decoded(line: Any) -> Any:
    """Any JSON value, also behind a byte order mark, or with the NaN that Python writes."""
    if is_crowded(line):
        raise _CrowdedError
    try:
        return msgspec.json.decode(line)
    except ValueError:
        return msgspec.json.decode(without_nan(bytes(line).removeprefix(codecs.BOM_UTF8)))


def without_nan(data: bytes) -> bytes:
    return _NAN.sub(lambda found: found[1] or b"null", data) if b"NaN" in data else data


def whole_characters(data: bytes) -> bytes:
    """A text that was cut to length may end in half of an emoji, which must not cost a document."""
    return _ESCAPES.sub(lambda escape: escape[1] or rb"\ufffd", data)


def json_fault(error: Exception) -> str:
    if isinstance(error, _CrowdedError):
        return f"the line holds over {MAX_LINE_VALUES:,} values; put each post on a line of its own"
    if isinstance(error, RecursionError):
        return "the JSON is nested too deeply"
    if "utf-8" in str(error).lower():
        return "not UTF-8, which JSON must be"
    return f"broken JSON ({str(error).removeprefix('JSON is malformed: ')})"
