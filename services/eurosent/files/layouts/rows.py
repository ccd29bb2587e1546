"""Turn columns of raw values into posts and rejects. Every format ends up here."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

import xxhash

from eurosent.files.unpacking.blocks import Broken
from eurosent.files.values.countries import country_code
from eurosent.files.values.times import BadTimeError, TimeReader
from eurosent_core.records import MAX_TEXT_BYTES, SOCIAL_SOURCES, Batch, Deletion, Post, Reject

Column = Sequence[Any]

_SURELY_FITS = MAX_TEXT_BYTES // 4  # a character takes four bytes at most
_LONGEST_DETAIL = 2048  # of an id, an author or a link
_SPREADSHEET_DIGITS = 15
_FLOAT = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+|\d+\.0+")
_TRUE = (True, "true", "True", "TRUE")
_STATUS_LINK = re.compile(r"/status(?:es)?/(\d+)")


@dataclass
class Chunk:
    """Some rows of a file, by column. `origin(row)` gives a row's place and its raw bytes."""

    size: int = 0
    columns: Mapping[str, Column] = field(default_factory=dict)
    origin: Callable[[int], tuple[str, bytes]] = lambda _: ("", b"")
    broken: list[Broken] = field(default_factory=list)
    deleted: list[Deletion] = field(default_factory=list)
    service_ids: bool = False
    network: str | None = None

    def only(self, rows: list[int]) -> "Chunk":
        columns = {name: [column[row] for row in rows] for name, column in self.columns.items()}
        return replace(
            self, size=len(rows), columns=columns, origin=lambda at: self.origin(rows[at])
        )


def checked(
    chunk: Chunk, clock: TimeReader, source: str, *, needs_time: bool = True
) -> tuple[Chunk, list[Reject]]:
    """The usable rows of a chunk whose columns are named by role, and the rest as rejects."""
    columns = dict(chunk.columns)
    nothing = [None] * chunk.size
    texts = columns.setdefault("text", nothing)
    faults = {row: fault for row, fault in enumerate(map(_fault_of_text, texts)) if fault}
    times, offsets = columns.get("time", nothing), columns.pop("offset", nothing)
    if needs_time or "time" in columns:
        times = _times(times, offsets, clock, faults if needs_time else {})
    columns["time"] = times
    for role in ("author", "url", "lang", "source"):
        columns[role] = list(map(_detail, columns[role])) if role in columns else nothing
    columns["home"] = _homes(columns["home"], columns["source"]) if "home" in columns else nothing
    ids = zip(columns.get("id", nothing), columns["url"], strict=True)
    columns["id"] = [_id(id) or _id_in(url) for id, url in ids]
    rejects = [Reject(source, each.where, each.reason, each.raw) for each in chunk.broken]
    for row in sorted(faults):
        where, raw = chunk.origin(row)
        rejects.append(Reject(columns["source"][row] or source, where, faults[row], raw))
    good = Chunk(chunk.size, columns, chunk.origin)
    if faults:
        good = good.only([row for row in range(chunk.size) if row not in faults])
    return good, rejects


def as_batch(chunk: Chunk, clock: TimeReader, source: str) -> Batch:
    good, rejects = checked(chunk, clock, source)
    roles = "id", "time", "text", "author", "source", "url", "lang"
    ids, times, texts, authors, sources, urls, langs = (good.columns[role] for role in roles)
    ids = [id or content_id(times[row], texts[row], authors[row]) for row, id in enumerate(ids)]
    sources = [each or source for each in sources]
    edited = good.columns.get("edited") or [False] * good.size
    local_ids = [not (chunk.service_ids or mark in _TRUE) for mark in edited]
    homes = good.columns["home"]
    networks = [None if chunk.network == source else chunk.network] * good.size
    fields = ids, times, texts, sources, authors, urls, langs, local_ids, homes, networks
    deletions = [Deletion(source, each.id, each.author) for each in chunk.deleted]
    return Batch(list(map(Post, *fields)), rejects, deletions)


def content_id(time: datetime | None, text: str, author: str | None) -> str:
    """The same for the same post in any file. It is stored, so it must never change."""
    content = f"{int(time.timestamp()) if time else ''}\n{author or ''}\n{text.strip()}"
    return "h" + xxhash.xxh3_64_hexdigest(content.encode())


def _fault_of_text(text: Any) -> str | None:
    if not isinstance(text, str):
        return "no text" if text is None else "the text is not a string"
    if len(text) > _SURELY_FITS and len(text.encode()) > MAX_TEXT_BYTES:
        return f"the text is over {MAX_TEXT_BYTES // 1024} KiB"
    return None if text.strip() else "no text"


def _times(values: Column, offsets: Column, clock: TimeReader, faults: dict[int, str]) -> Column:
    times: list[datetime | None] = []
    for row, (value, offset) in enumerate(zip(values, offsets, strict=True)):
        try:
            times.append(clock.one(value, offset))
        except BadTimeError as error:
            times.append(None)
            faults.setdefault(row, str(error))
    return times


def _homes(values: Column, sources: Column) -> Column:
    return [home_of(value, source) for value, source in zip(values, sources, strict=True)]


def home_of(value: Any, source: str | None) -> str | None:
    """The country that a value names. A person's post has none, whatever is said of it."""
    return None if source and source.lower() in SOCIAL_SOURCES else country_code(value)


def _detail(value: Any) -> str | None:
    return str(value).strip()[:_LONGEST_DETAIL] or None if type(value) in (str, int) else None


def _id(value: Any) -> str | None:
    """None if a post has no id, or only what a spreadsheet left of one."""
    if type(value) is int:
        return str(value)
    if isinstance(value, str):
        value = value.strip()
        if len(value) > _LONGEST_DETAIL:
            return content_id(None, value, None)
        if value.isalnum() or not _FLOAT.fullmatch(value):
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
    long = (text for text in map(str, ids) if len(text) > _SPREADSHEET_DIGITS)
    first = next(long, None)
    if first is None or not _ends_in_zeros(first) or not all(map(_ends_in_zeros, long)):
        return ids
    return [None if len(str(each)) > _SPREADSHEET_DIGITS else each for each in ids]


def _ends_in_zeros(id: str) -> bool:
    return id.isdigit() and not id[_SPREADSHEET_DIGITS:].strip("0")
