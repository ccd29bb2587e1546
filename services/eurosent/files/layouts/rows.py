"""Turn columns of raw values into posts and rejects. Every format ends up here.

Work goes a column at a time, and only a column with something odd in it goes value by value.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import repeat
from typing import Annotated, Any, NamedTuple

import msgspec
import xxhash

from eurosent.files.unpacking.blocks import Broken
from eurosent.files.values.times import BadTimeError, TimeReader
from eurosent_core.records import MAX_TEXT_BYTES, Batch, Deletion, Post, Reject

Column = Sequence[Any]

_SURELY_FITS = MAX_TEXT_BYTES // 4
_LONGEST_DETAIL = 2048  # of an id, an author or a link
_SPREADSHEET_DIGITS = 15
_FLOAT = re.compile(r"^(?:\d(?:[.,]\d+)?[eE]\+\d+|\d+\.0+)$", re.MULTILINE)
_TEXTS = list[Annotated[str, msgspec.Meta(min_length=1, max_length=_SURELY_FITS)]]
_DETAILS = list[Annotated[str, msgspec.Meta(min_length=1, max_length=_LONGEST_DETAIL)]]
_SHORT_IDS = list[Annotated[str, msgspec.Meta(max_length=_SPREADSHEET_DIGITS)]]
_TRUE = (True, "true", "True", "TRUE")
_STATUS_LINK = re.compile(r"/status(?:es)?/(\d+)")


@dataclass
class Chunk:
    """Some rows of a file, by column. `origin(row)` gives a row's place and its raw bytes."""

    size: int = 0
    columns: Mapping[str, Column] = field(default_factory=dict)
    origin: Callable[[int], tuple[str, bytes]] = lambda _: ("", b"")
    broken: list[Broken] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    service_ids: bool = False

    def only(self, rows: list[int]) -> "Chunk":
        columns = {name: [column[row] for row in rows] for name, column in self.columns.items()}
        return Chunk(len(rows), columns, lambda row: self.origin(rows[row]), self.broken)


class Checked(NamedTuple):
    """The usable rows of a chunk whose columns are named by role, and the rest as rejects."""

    chunk: Chunk
    rejects: list[Reject]


def checked(chunk: Chunk, clock: TimeReader, source: str, *, needs_time: bool = True) -> Checked:
    faults: dict[int, str] = {}
    columns = dict(chunk.columns)
    nothing = [None] * chunk.size
    columns["text"] = _texts(columns.get("text", nothing), faults)
    times = columns.get("time", nothing)
    offsets = columns.pop("offset", nothing)
    if needs_time or "time" in columns:
        times = _times(times, offsets, clock, faults if needs_time else {})
    columns["time"] = times
    for role in ("author", "url", "lang", "source"):
        columns[role] = _details(columns.get(role, nothing))
    columns["id"] = _ids(columns.get("id", nothing), columns["url"])
    rejects = [Reject(source, each.where, each.reason, each.raw) for each in chunk.broken]
    for row in sorted(faults):
        where, raw = chunk.origin(row)
        rejects.append(Reject(columns["source"][row] or source, where, faults[row], raw))
    good = Chunk(chunk.size, columns, chunk.origin)
    if faults:
        good = good.only([row for row in range(chunk.size) if row not in faults])
    return Checked(good, rejects)


def as_batch(chunk: Chunk, clock: TimeReader, source: str) -> Batch:
    good, rejects = checked(chunk, clock, source)
    column = good.columns.__getitem__
    ids, times, texts, authors = map(column, ("id", "time", "text", "author"))
    if not all(ids):
        rows = zip(ids, times, texts, authors, strict=True)
        ids = [id or content_id(time, text, author) for id, time, text, author in rows]
    named = column("source")
    sources = [each or source for each in named] if any(named) else repeat(source)
    edited = good.columns.get("edited") or [False] * good.size
    local_ids = [not (chunk.service_ids or mark in _TRUE) for mark in edited]
    urls, langs = column("url"), column("lang")
    posts = list(map(Post, ids, times, texts, sources, authors, urls, langs, local_ids))
    return Batch(posts, rejects, [Deletion(source, id) for id in chunk.deleted])


def content_id(time: datetime | None, text: str, author: str | None) -> str:
    """The same for the same post in any file. It is stored, so it must never change."""
    content = f"{int(time.timestamp()) if time else ''}\n{author or ''}\n{text.strip()}"
    return "h" + xxhash.xxh3_64_hexdigest(content.encode())


def _are(kind: Any, values: Column) -> bool:
    try:
        msgspec.convert(values, kind)
    except msgspec.ValidationError:
        return False
    return True


def _are_trim(values: Column) -> bool:
    return _are(_DETAILS, values) and list(map(str.strip, values)) == values


def _ids_are_sound(ids: Column) -> bool:
    """Whether all can be taken as they stand: none is padded, or was once a float."""
    if not _are_trim(ids):
        return False
    joined = "\n".join(ids)
    return not (("+" in joined or ".0" in joined) and _FLOAT.search(joined))


def _texts(texts: Column, faults: dict[int, str]) -> Column:
    if _are(_TEXTS, texts) and not any(map(str.isspace, texts)):
        return texts
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            faults[row] = "no text" if text is None else "the text is not a string"
        elif not text.strip():
            faults[row] = "no text"
        elif len(text) > _SURELY_FITS and len(text.encode()) > MAX_TEXT_BYTES:
            faults[row] = f"the text is over {MAX_TEXT_BYTES // 1024} KiB"
    return texts


def _times(values: Column, offsets: Column, clock: TimeReader, faults: dict[int, str]) -> Column:
    times: list[datetime | None] = []
    for row, (value, offset) in enumerate(zip(values, offsets, strict=True)):
        try:
            times.append(clock.one(value, offset))
        except BadTimeError as error:
            times.append(None)
            faults.setdefault(row, str(error))
    return times


def _details(values: Column) -> Column:
    if values.count(None) == len(values):
        return [None] * len(values)
    if _are_trim(values):
        return values
    return [
        str(each).strip()[:_LONGEST_DETAIL] or None if type(each) in (str, int) else None
        for each in values
    ]


def _ids(values: Column, urls: Column) -> Column:
    """None where a post has no id, or only what a spreadsheet left of one."""
    if _ids_are_sound(values):
        return values
    if set(map(type, values)) == {int}:
        return list(map(str, values))
    return [_id(value) or _id_in(url) for value, url in zip(values, urls, strict=True)]


def _id(value: Any) -> str | None:
    if type(value) is int:
        return str(value)
    if isinstance(value, str):
        value = value.strip()
        if len(value) > _LONGEST_DETAIL:
            return content_id(None, value, None)
        if not _FLOAT.fullmatch(value):
            return value or None
        if "+" in value:
            return None
        whole: str = value.partition(".")[0]
        if int(float(whole[:300])) != int(whole):
            return whole  # no float could have printed these digits
        value = float(value)
    if type(value) is float and abs(value) < 10**_SPREADSHEET_DIGITS:
        return str(int(value) if value.is_integer() else value)
    return None


def _id_in(url: str | None) -> str | None:
    return match[1] if url and (match := _STATUS_LINK.search(url)) else None


def without_rounded(ids: Column) -> Column:
    """Drop long ids if all end in the zeros that a spreadsheet puts after its 15 digits."""
    if _are(_SHORT_IDS, ids):
        return ids
    long = (text for text in map(str, ids) if len(text) > _SPREADSHEET_DIGITS)
    first = next(long, None)
    if first is None or not _ends_in_zeros(first) or not all(map(_ends_in_zeros, long)):
        return ids
    return [None if len(str(each)) > _SPREADSHEET_DIGITS else each for each in ids]


def _ends_in_zeros(id: str) -> bool:
    return id.isdigit() and not id[_SPREADSHEET_DIGITS:].strip("0")
