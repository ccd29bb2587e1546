"""JSON Lines, and JSON documents that hold a list or a table."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec

from eurosent.files.layouts import telegram
from eurosent.files.layouts.envelopes import Record
from eurosent.files.layouts.known import ALIASES, LAYOUTS, Layout
from eurosent.files.layouts.rows import Chunk
from eurosent.files.limits import MAX_DOCUMENT_VALUES, UnreadableError
from eurosent.files.tables.headers import SAMPLE_ROWS
from eurosent.files.tables.json_lines import (
    JSON_ERRORS,
    decoded,
    is_crowded,
    json_chunk,
    json_fault,
    values_in,
    whole_characters,
    without_nan,
)
from eurosent.files.tables.json_shapes import (
    lists_of_posts,
    records_in,
    records_under,
    sample_of_records,
    text_paths,
)
from eurosent.files.tables.table import Chunks, FileTable
from eurosent.files.unpacking.blocks import Broken, line_blocks, without_bom
from eurosent.files.unpacking.members import Member
from eurosent.files.values.labels import plain_name
from eurosent_core.errors import InputError

_DOCUMENT = re.compile(rb'\s*(?:\{\s*["}]|\[\s*[\[{\]]|\[\s*"(?:[^"\\]|\\.)*"\s*[,\]])')
_PREFACE = re.compile(rb"(?:\s*+(?:```|//|/\*|#).*+)++")
# JSON in a script: after an assignment, an export or a call, and perhaps below comments.
_SCRIPT = re.compile(
    rb"""(?:\s*+//.*+)*+\s*+(?:export default|(?:(?:export )?(?:var|let|const) )?"""
    rb"""[\w$.\[\]'"]++\s*+[=(])\s*+(?=\[\s*+[\[{\]"']|\{\s*+(?:["'}]|\w++:))"""
)
_EXPORT = re.compile(rb"(?:export default|module\.exports ?=) ?[\w$]++[;\s]*+\Z")
_LONGEST_EXPORT = 200
_SCRIPT_FIX = "Of JavaScript, only one value written as JSON is read: save it with JSON.stringify."
# An X account archive keeps likes and private messages in files of the same form.
_X_ARCHIVE = re.compile(rb"\s*window\.YTD\.(\w+)\.part\d+\s*=")
_X_ARCHIVE_POSTS = (b"tweet", b"tweets", b"community_tweet")
_ITEMS_PER_CHUNK = 2000
_BYTES_PER_VALUE = 64  # about what a decoded one takes
_TEXT_NAMES = ALIASES["text"].split()


def json_table(member: Member) -> FileTable | None:
    """None if the file is not JSON."""
    head = without_bom(member.head)
    if (part := _X_ARCHIVE.match(head)) and part[1] not in _X_ARCHIVE_POSTS:
        raise UnreadableError(f"{member.name}: holds no posts; those are in tweets.js.")
    if script := _SCRIPT.match(head):
        content = without_bom(member.whole())[script.end() :]
        export = _EXPORT.search(content, max(len(content) - _LONGEST_EXPORT, 0))
        content = content[: export.start() if export else None].rstrip(b"); \r\n")
        return _document(member, content, _SCRIPT_FIX)
    is_json = bool(_DOCUMENT.match(head))
    has_preface = bool((preface := _PREFACE.match(head)) and _DOCUMENT.match(head, preface.end()))
    if not (is_json or has_preface or b'\n{"' in head):
        return None
    if is_json and head.count(b"\n") < 2:
        # One long line: the first of many pages, or a whole document?
        blocks = line_blocks(member)
        first = [next(blocks, b""), next(blocks, b"")]
        sound = [block for block in first if isinstance(block, bytes)]
        head = b"" if isinstance(first[0], Broken) else b"".join(sound)
    lines = [line for line in head.splitlines()[: 2 * SAMPLE_ROWS] if line.strip()]
    is_lone_list = len(lines) == 1 and lines[0].lstrip()[:1] == b"["
    records = [] if is_lone_list else [_record(line) for line in lines[:SAMPLE_ROWS]]
    found = [record for record in records if record]
    opens_a_document = is_json and not (records and records[0]) and _is_opening(lines)
    are_lines = found and not opens_a_document and (is_json or len(found) >= len(records) / 2)
    if are_lines and (len(lines) > 1 or _is_posts(found[0])):
        return _table(member, "JSON Lines", found, partial(_line_chunks, member))
    if has_preface:  # as plain text, each of its lines would become a post
        raise UnreadableError(
            f"{member.name}: has a comment or a code fence above its JSON. Delete those lines."
        )
    return _document(member, without_bom(member.whole())) if is_json else None


def _is_opening(lines: list[bytes]) -> bool:
    return not lines or lines[0].lstrip()[:1] == b"[" or lines[0].rstrip()[-1:] in (b"{", b"[")


def _record(line: bytes) -> Any:
    try:
        value = decoded(line)
    except JSON_ERRORS:
        return None
    first = value[0] if type(value) is list and value else value
    return value if type(first) is dict else None


def _is_posts(record: Any) -> bool:
    """Whether a lone object is itself a post or a service's page, not a wrapper round a table."""
    if type(record) is not dict:
        return False
    has_text = any(plain_name(key) in _TEXT_NAMES and type(record[key]) is str for key in record)
    return _has_a_layout(sample_of_records([record])) or (has_text and not lists_of_posts([record]))


def _has_a_layout(names: Collection[str]) -> bool:
    return any(layout.fits(names) for layout in LAYOUTS.values())


def _table(member: Member, format: str, first: list[Any], chunks: Chunks) -> FileTable:
    """A table of records like the `first`, or of the posts inside them if they are pages."""
    sample = sample_of_records(first)
    paths = [] if _has_a_layout(sample) or text_paths(first) else lists_of_posts(first)
    if not paths:
        return FileTable(member.name, format, sample, chunks, is_json=True)

    def chunks_in_pages(layout: Layout, wanted: Collection[str]) -> Iterator[Chunk]:
        def opener(page: Record) -> list[Any]:
            records = records_under(paths, page)
            return [p for r in records for p in layout.opener(r)] if layout.opener else records

        return chunks(replace(layout, opener=opener), wanted)

    sample = sample_of_records(records_under(paths, page) for page in first)
    return FileTable(member.name, format, sample, chunks_in_pages, is_json=True)


def _line_chunks(member: Member, layout: Layout, paths: Collection[str]) -> Iterator[Chunk]:
    passed = 0
    for block in line_blocks(member):
        if isinstance(block, Broken):
            passed += 1
            yield Chunk(broken=[block._replace(where=f"{member.name}:{passed}")])
        elif block.isspace():
            passed += block.count(b"\n") or block.count(b"\r")
        else:
            lines = block.splitlines()
            yield json_chunk(lines, partial(_place, f"{member.name}:", passed + 1), layout, paths)
            passed += len(lines)


def _place(file: str, first: int, number: int) -> str:
    return f"{file}{first + number}"


def _document(member: Member, content: bytes, fix: str = "Export it again.") -> FileTable:
    content = content.rstrip(b"; \r\n")
    # A value takes at least two bytes, so a small unpacked document is surely within the limit.
    if member.depth or len(content) > MAX_DOCUMENT_VALUES:
        if (values := values_in(content)) > MAX_DOCUMENT_VALUES:
            raise InputError(
                f"{member.name}: is read whole, and may hold {MAX_DOCUMENT_VALUES:,} values at "
                "most. Split it, or save it as JSON Lines or CSV, which have no limit."
            )
        member.disk.check(values * _BYTES_PER_VALUE)
    content = without_nan(whole_characters(content))
    try:
        items, remark = _items(member, content)
    except JSON_ERRORS as error:
        raise UnreadableError(f"{member.name}: {json_fault(error)}. {fix}") from None

    def chunks(layout: Layout, paths: Collection[str]) -> Iterator[Chunk]:
        for start in range(0, len(items), _ITEMS_PER_CHUNK):
            part = items[start : start + _ITEMS_PER_CHUNK]
            yield json_chunk(
                part, partial(_place, f"{member.name} item ", start + 1), layout, paths
            )

    first = [_record(bytes(item)) for item in items[:SAMPLE_ROWS]]
    return replace(_table(member, "JSON", first, chunks), remark=remark)


def _items(member: Member, content: bytes) -> tuple[Sequence[Any], str]:
    """A document's records, still encoded, and a remark on what was left out."""
    if content[:1000].lstrip()[:1] == b"[":
        with suppress(msgspec.DecodeError):
            items = msgspec.json.decode(content, type=list[msgspec.Raw])
            if items and all(memoryview(item)[0] == ord('"') for item in items):
                return [b'{"text":%s}' % bytes(item) for item in items], ""
            return items, ""
    values = msgspec.json.Decoder(msgspec.Raw).decode_lines(content)
    if len(values) != 1:
        return values, ""  # indented objects one after another, as jq prints them
    document = msgspec.json.decode(content)
    if type(document) is not dict:
        return values, ""
    if not is_crowded(content) and _is_posts(document):
        return values, ""
    found, remark = _records_to_read(member, document)
    # Repeating the column names in every record can multiply the size, as unpacking does.
    records, size = [], 0
    for record in found:
        records.append(encoded := msgspec.json.encode(record))
        member.disk.check(size := size + len(encoded))
    return records, remark


def _records_to_read(member: Member, document: Record) -> tuple[Iterable[Any], str]:
    if not (chats := telegram.chats_in(document)):
        return records_in(document), ""
    public = [chat for chat in chats if not telegram.is_private(chat)]
    if not public:
        raise UnreadableError(
            f"{member.name}: holds only private chats, which are not read from a whole account's "
            "export. To read one, export that chat by itself."
        )
    private = len(chats) - len(public)
    messages = (message for chat in public for message in chat["messages"])
    return messages, f"private chats left out: {private:,}" if private else ""
