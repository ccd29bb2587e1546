"""RSS and Atom. An item's text is its title."""

import calendar
import io
import re
from datetime import UTC, datetime
from typing import Any

from xxhash import xxh32_hexdigest

from eurosent.files.layouts.rows import Chunk, as_batch, content_id
from eurosent.files.limits import (
    MAX_FEED_BYTES,
    MAX_FEED_PROLOGUE_BYTES,
    MAX_FEED_TAGS,
    MIB,
    UnreadableError,
)
from eurosent.files.values.markup import without_html, without_outlet
from eurosent.files.values.times import BadTimeError, TimeReader
from eurosent_core.records import Batch

FEED_FIELDS = ("id", "time", "text", "url", "lang")
# Some publishers write an emoji as its two UTF-16 halves, on which feedparser gives up.
_NEAR_SURROGATE = re.compile(rb"&#(?:x0*(d[\da-f]{3})|0*(5\d{4}));", re.IGNORECASE)
_ENTITY = re.compile(rb'<!ENTITY\s++\w++\s++"([^"]*+)')
_ELEMENT = re.compile(rb"<\w")
# Categories and people are not used, and cost the square of their number or length.
_UNREAD = re.compile(
    rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|(</?)(?:\w++:)?(?:category|subject|keywords|tags|author|creator|"
    rb"publisher|contributor|managingEditor|webMaster|owner)(?=[\s/>])",
    re.IGNORECASE | re.DOTALL,
)
_SCHEME = re.compile(r"^http://", re.IGNORECASE)
_HOST = re.compile(r"//([^/?#]+)")
_LONG_NUMBER = re.compile(r"[\da-f]{6}", re.IGNORECASE)


def is_a_count(guid: str) -> bool:
    """Whether a guid may only number one feed's items, and not all of its publisher's.

    >>> [is_a_count(guid) for guid in ("1", "item-12", "108123456", "urn:story:1")]
    [True, True, False, False]
    """
    return ":" not in guid and not _LONG_NUMBER.search(guid)


def parse_feed(body: bytes, source: str, where: str, fetched_at: datetime) -> Batch:
    """Items with no usable date get `fetched_at`. Raises InputError for a page that is no feed."""
    return as_batch(feed_chunk(body, where, fetched_at), TimeReader(UTC), source)


def feed_chunk(body: bytes, where: str, fetched_at: datetime | None) -> Chunk:
    """`fetched_at` is None for a saved file, which only its own content tells from other feeds."""
    import feedparser

    try:
        body = _tamed(feedparser.encodings.convert_to_utf8({}, body, {}))
        # Bare bytes would first be tried as a file name.
        feed = feedparser.parse(io.BytesIO(body), sanitize_html=False, resolve_relative_uris=False)
    except Exception as error:  # its lenient parser fails in many ways on odd input
        raise UnreadableError(f"{where}: cannot be read as a feed ({error}).") from None
    if not feed.get("version"):
        raise UnreadableError(f"{where}: is not an RSS or Atom feed. Is it a web page?")
    items = [_item(entry, feed.feed.get("language"), fetched_at) for entry in feed.entries]
    for item, entry in zip(items, feed.entries, strict=True):
        if fetched_at is None and entry.get("id"):
            item["id"] = _among_all_feeds(item["id"], feed.feed, item["url"])
    columns = {name: [item[name] for item in items] for name in FEED_FIELDS}

    def origin(row: int) -> tuple[str, bytes]:
        return f"{where} item {row + 1}", repr(dict(feed.entries[row])).encode(errors="replace")

    return Chunk(len(items), columns, origin, service_ids=True)


def _among_all_feeds(guid: str, channel: Any, link: str | None) -> str:
    if ":" in guid:
        return guid
    host = _HOST.search(channel.get("link") or link or "")
    title = channel.get("title") if is_a_count(guid) else None
    section = title and xxh32_hexdigest(title.encode(errors="replace"))
    return "/".join(filter(None, [host and host[1], section, guid]))


def _tamed(body: bytes) -> bytes:
    """Without what makes feedparser's time or memory grow faster than the feed."""
    start = first.start() if (first := _ELEMENT.search(body)) else 0
    prologue = b"\n".join(filter(None, map(bytes.strip, body[:start].splitlines())))
    if len(prologue) > MAX_FEED_PROLOGUE_BYTES:
        raise ValueError(f"over {MAX_FEED_PROLOGUE_BYTES >> 10} KiB stand before its first element")
    if body.count(b"<") > MAX_FEED_TAGS:
        raise ValueError(f"it has over {MAX_FEED_TAGS:,} tags")
    # feedparser itself drops entities that name other entities.
    longest = max(map(len, _ENTITY.findall(prologue)), default=0)
    if len(body) + longest * body.count(b"&") > MAX_FEED_BYTES:
        raise ValueError(f"it is over {MAX_FEED_BYTES // MIB} MiB with its entities spelt out")
    rest = _UNREAD.sub(lambda tag: tag[1] + b"unread" if tag[1] else tag[0], body[start:])
    return _NEAR_SURROGATE.sub(_without_surrogate, prologue + rest)


def _without_surrogate(reference: re.Match[bytes]) -> bytes:
    point = int(reference[1], 16) if reference[1] else int(reference[2])
    return b"&#xFFFD;" if 0xD800 <= point <= 0xDFFF else reference[0]


def _item(entry: Any, language: str | None, fetched_at: datetime | None) -> dict[str, Any]:
    title = entry.get("title") or ""
    if "html" in entry.get("title_detail", {}).get("type", ""):
        title = without_html(title)
    title = " ".join(title.encode(errors="replace").decode().split())
    link = _SCHEME.sub("https://", entry.get("link") or "")
    # Some feeds give every item the same link, so without a guid the title counts too.
    key = _SCHEME.sub("https://", entry.get("id") or "") or content_id(None, title, link)
    return {
        "id": key,
        "time": _published(entry) or fetched_at,
        "text": without_outlet(title, _outlet(entry, title, link)),
        "url": entry.get("link"),
        "lang": language.partition("-")[0].lower() if language else None,
    }


def _outlet(entry: Any, title: str, link: str) -> str:
    if name := entry.get("source", {}).get("title"):
        return " ".join(name.split())
    return title.rpartition(" - ")[2] if link.startswith("https://news.google.") else ""


def _published(entry: Any) -> datetime | None:
    for name in ("published", "updated"):
        if name not in entry.keys():  # noqa: SIM118 - `in entry` warns about a legacy alias
            continue
        try:
            return TimeReader(UTC).one(entry[name])  # feedparser takes CET and CEST for UTC
        except BadTimeError:
            if (parts := entry.get(f"{name}_parsed")) and 1970 < parts.tm_year < 2100:
                return datetime.fromtimestamp(calendar.timegm(parts), UTC)
    return None
